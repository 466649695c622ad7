/* What `report -D` says about a hardware trace. The packets of an instruction trace have a file of their own. */
#pragma once

#include "auxtrace/spe/info.h"
#include "base/out.h"

/* An AUXTRACE_INFO record. */
void dump_trace_info(struct out *out, const struct record *record);
/* An AUXTRACE record, and its packets unless `models` is NULL. */
void dump_trace_buffer(struct out *out, const struct record *record, const struct spe_models *models);
