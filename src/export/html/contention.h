/*
 * The section of the cache lines that CPUs contend for, chosen as `c2c report` chooses them. Which they are is known
 * only at the end, and a program may touch a new line in every sample. So workers log the accesses, which may go to a
 * scratch file, and those of the chosen lines are counted afterwards.
 */
#pragma once

#include "analysis/memory/cache_lines.h"
#include "export/html/sections.h"

struct contended_line {
	struct line_key key;
	uint64_t hits;
	uint64_t address; /* the lowest at which a process had it */
	const char *object;
	const char *texts[ITEM_TEXTS]; /* once it is chosen */
};

/* One worker's. Zeroed, it is empty. */
struct access_log {
	struct interner contexts;  /* all but the address, the time and the latency */
	VEC(uint32_t) stacks;	   /* by context */
	struct time_slots entries; /* an access each: `stack` is its context, and `samples` its address in the object */
	struct interner line_keys;
	VEC(struct contended_line) lines;
};

/* Zeroed but for the first two, it is empty. */
struct contention {
	uint32_t line_size, ranking;
	VEC(struct contended_line) lines;
	struct interner chosen; /* the keys of the first lines */
};

extern const struct section_kind line_section;

/* For a sample that is_memory_access(). */
MUST_CHECK enum sift_status log_access(struct access_log *log, const struct contention *contention,
				       const struct counted_sample *sample, struct sift_error *err);
/* As breakdown_counter_settle(). */
void access_log_settle(struct access_log *log, const uint32_t *stacks);
void access_log_free(struct access_log *log);

/* These give false when memory runs out. */
MUST_CHECK bool contention_take_lines(struct contention *contention, const struct access_log *log);
MUST_CHECK bool contention_choose_lines(struct contention *contention, struct page_texts *texts);
/* The counter needs no settling, and points into the contention. `duration` is that of the recording. */
MUST_CHECK enum sift_status contention_count(const struct contention *contention, const struct access_log *log,
					     uint64_t duration, struct section_counter *counter,
					     struct sift_error *err);
void contention_free(struct contention *contention);
