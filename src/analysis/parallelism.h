/*
 * How many threads are on a CPU, by the records of context switches. It keeps who runs, not just a count, so that a
 * recording that starts with running threads or has lost records does not stay wrong to its end.
 */
#pragma once

#include "base/table.h"
#include "file/recording.h"

/* Zeroed, nothing runs. */
struct parallelism {
	struct table running; /* by thread and, in a system-wide recording, by CPU */
	uint64_t threads, cpus;
	bool system_wide;
};

/* Takes the records other than samples, in order. False when memory runs out. */
MUST_CHECK bool parallelism_follow(struct parallelism *parallelism, const struct event *event,
				   const struct record *record);

static inline uint64_t parallelism_now(const struct parallelism *parallelism)
{
	return parallelism->system_wide ? parallelism->cpus : parallelism->threads;
}

static inline void parallelism_free(struct parallelism *parallelism)
{
	table_free(&parallelism->running);
}
