/* What `report -D` says about a record after its bytes and its name. */
#pragma once

#include "base/out.h"
#include "file/recording.h"
#include "text/registers.h"

/* perf's remark on a record that its report has no use for. */
#define UNHANDLED ": unhandled!\n"

/* What is the same for all records. */
struct dump_setting {
	const struct recording *recording;
	struct register_style registers;
	uint64_t branch_counter_width, branch_counter_count;
	bool for_script;
};

void dump_sample(struct out *out, const struct dump_setting *setting, const struct attr *attr,
		 const struct sample *sample);
/* Two pieces of that, which a deferred call chain has too. */
void dump_sample_origin(struct out *out, const struct sample *sample, uint64_t address);
void dump_chain(struct out *out, struct words chain);

/* One of the recorder's own records, of a known type. As in perf, the text need not end its line. */
void dump_tool_record(struct out *out, const struct dump_setting *setting, const struct record *record);
