/*
 * When the machine changed, and which thread each CPU ran, by an instruction trace's counter. It is complete before any
 * of the trace is decoded, so workers can start anywhere and still find the code that ran.
 */
#pragma once

#include "auxtrace/flow/settings.h"
#include "machine/machine.h"

/* A value that holds from some time on. */
struct dated {
	uint64_t since, value;
};

typedef VEC(struct dated) dated_values;

/* Zeroed, it is empty. */
struct flow_timeline {
	dated_values epochs;
	VEC(dated_values) threads; /* by CPU: pid and tid */
};

/* These take times in rising order, and give false when memory runs out. */
MUST_CHECK bool set_dated(dated_values *values, uint64_t since, uint64_t value);
MUST_CHECK bool flow_timeline_set_epoch(struct flow_timeline *timeline, uint64_t since, uint64_t epoch);
MUST_CHECK bool flow_timeline_set_thread(struct flow_timeline *timeline, uint64_t since, uint32_t cpu, int32_t pid,
					 int32_t tid);
void flow_timeline_free(struct flow_timeline *timeline);

/* What answers a decoder on one worker. */
struct timeline_reader {
	struct flow_world world; /* first, as the decoder points here */
	const struct flow_timeline *timeline;
	const struct flow_settings *settings;
	struct object_store *objects;
	struct history_reader threads;
};

/* `reader` is zeroed. */
void timeline_reader_open(struct timeline_reader *reader, const struct flow_timeline *timeline,
			  const struct flow_settings *settings, struct machine *machine);
