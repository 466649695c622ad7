/* The tracing-data feature: the kernel's description of each tracepoint's payload, as text. */
#pragma once

#include "file/recording.h"

struct trace_format {
	uint64_t id;	    /* the config of an attr that records it */
	const char *system; /* such as "sched" */
	struct span name;   /* such as "sched_switch" */
	struct span text;
};

/* Everything points into the recording. */
struct tracing_data {
	bool big_endian;
	uint8_t long_size;
	VEC(struct trace_format) formats; /* by rising id */
	struct span constant_strings;	  /* the kernel's printk_formats file */
};

/* A recording without the feature has no formats. Damage is noted, and what comes before it is kept. */
MUST_CHECK enum sift_status tracing_data_read(const struct recording *recording, struct tracing_data *data,
					      struct sift_error *err);
const struct trace_format *tracing_data_find(const struct tracing_data *data, uint64_t id);
void tracing_data_free(struct tracing_data *data);

/* Names the tracepoint events whose names were not recorded. */
MUST_CHECK enum sift_status name_tracepoints(struct recording *recording, struct sift_error *err);
