/* A recording's records on their way to another, in order of time. */
#pragma once

#include "engine/session.h"
#include "file/write/writer.h"

/* The attr whose samples hold a call chain in place of the stack copy. The registers go too, unless they are kept. */
struct attr attr_without_stack_copy(struct attr attr, bool keeps_registers);

/* Runs the session, and puts its kernel records to a writer that has been started with `events`, by their indexes.
 * Say `reads_counters` if samples may have SAMPLE_READ, as such a record yields any number of them. */
MUST_CHECK enum sift_status rewrite_records(struct session *session, const struct writer_event *events,
					    bool reads_counters, struct writer *writer, struct sift_error *err);

enum record_order {
	IN_ORDER,	      /* so a round may end anywhere */
	IN_ANY_ORDER,	      /* there are no rounds, and a reader sorts them all */
	SAMPLES_WITHOUT_TIME, /* a reader takes those as they come, so all before them must have been let through */
};

/* Zeroed but for its first two members, it is ready. */
struct record_sink {
	struct writer *writer;
	enum record_order order;
	size_t in_round; /* bytes */
	uint32_t last_type;
};

/* The `take` of a consumer that writes whole records, with a struct record_sink as its context. */
MUST_CHECK enum sift_status record_sink_take(void *context, const struct out *bytes, struct sift_error *err);
