/*
 * For analyses that want all of an instruction trace, and cannot afford a sample for each branch. With the itrace
 * option `passages` the only samples are of the instructions event, and each holds the runs between two marks: its
 * period is the number of their instructions, and its progress is that before them.
 */
#pragma once

#include "auxtrace/flow/flow.h"
#include "file/sample.h"

struct flow_passage {
	uint64_t traced_time; /* nanoseconds for which the thread has been traced so far */
	bool after_gap;	      /* the thread may have executed more than the trace shows */
	uint32_t count;
	struct flow_run runs[];
};

/* NULL for any other sample. */
static inline const struct flow_passage *passage_of(const struct sample *sample)
{
	return sample->traced.executed ? sample->traced.executed->passage : NULL;
}
