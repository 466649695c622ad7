/* Which samples to make from a trace: perf's --itrace. */
#pragma once

#include "base/error.h"

/* In the order in which perf lists them, and in which one record's samples come. */
enum spe_event {
	SPE_EVENT_L1D_MISS,
	SPE_EVENT_L1D_ACCESS,
	SPE_EVENT_LLC_MISS,
	SPE_EVENT_LLC_ACCESS,
	SPE_EVENT_TLB_MISS,
	SPE_EVENT_TLB_ACCESS,
	SPE_EVENT_BRANCH,
	SPE_EVENT_REMOTE_ACCESS,
	SPE_EVENT_MEMORY,
	SPE_EVENT_INSTRUCTIONS,
	SPE_EVENT_COUNT,
};

enum { SPE_ALL_EVENTS = (1 << SPE_EVENT_COUNT) - 1 };

/* Zeroed, it asks for every event of every record, without branch stacks. */
struct itrace {
	uint32_t omitted;      /* a bit for each enum spe_event */
	uint32_t branch_depth; /* 0 for no branch stacks */
	uint64_t interval;     /* use only every so-manyth record; 0 is like 1 */
	bool given;	       /* by a flag */
};

/* `letters` is NULL for the bare flag. */
MUST_CHECK enum sift_status itrace_parse(const char *letters, struct itrace *itrace, struct sift_error *err);
