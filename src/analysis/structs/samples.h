/* What advice on a struct is made from: the samples at each instruction, and who touched which address. */
#pragma once

#include "analysis/annotate/type_profile.h"

struct data_sample {
	const struct frame *frame;
	uint64_t address; /* 0 if the event has none */
	int32_t pid;
	int32_t agent; /* the thread, or else the CPU */
	bool has_skid;

	uint64_t count;
	uint64_t contended; /* those that found the line in another core's cache */
	uint64_t cpus;	    /* a bit for each, modulo 64 */
};

/* Zeroed, it is empty. */
struct struct_samples {
	struct hits hits; /* their period is the cost: the latency where the event tells it */
	const struct data_access **accesses;
	struct event_columns columns; /* the first has the cost */
	struct type_finder *finder;
	uint32_t line_size;

	struct table sampled_blocks; /* by object and address */
	VEC(struct data_sample) data;
	const struct event *event; /* which all chosen events are counted as */
	bool costs_latency;
};

/*
 * Runs the session, for the event of this name; without one for all that have data sources, or else for the first.
 * SIFT_INVALID if there is no such event.
 */
MUST_CHECK enum sift_status struct_samples_collect(struct struct_samples *samples, const struct recording *recording,
						   struct session *session, const char *event_name,
						   struct sift_error *err);
/* Once there are hits and a finder. False when memory runs out. */
MUST_CHECK bool struct_samples_find_types(struct struct_samples *samples, uint32_t jobs);
void struct_samples_free(struct struct_samples *samples);
