/* For an analysis of certain tracepoints: which of them a sample is, and where it has the fields that are wanted. */
#pragma once

#include "tracepoint/tracepoints.h"

enum { MOST_WANTED_FIELDS = 8, NOT_WANTED = -1 };

struct wanted_tracepoint {
	const char *system, *name;
	const char *fields[MOST_WANTED_FIELDS]; /* one that starts with ? is lacking in some kernels */
};

struct trace_match {
	int32_t wanted; /* its index in the table, or NOT_WANTED */
	const struct trace_field *fields[MOST_WANTED_FIELDS];
	const struct tracepoint *tracepoint;
	bool settled;
};

/* Each worker has its own. */
struct trace_matcher {
	struct tracepoints *tracepoints;
	const struct wanted_tracepoint *wanted; /* ends with a zeroed row */
	VEC(struct trace_match) by_event;
};

MUST_CHECK enum sift_status trace_match_anew(struct trace_matcher *matcher, const struct event *event,
					     const struct trace_match **match, struct sift_error *err);

/* The result lasts until the next call. It fails if a wanted tracepoint lacks a field. */
MUST_CHECK static inline enum sift_status trace_match(struct trace_matcher *matcher, const struct event *event,
						      const struct trace_match **match, struct sift_error *err)
{
	if (UNLIKELY(event->index >= matcher->by_event.count || !matcher->by_event.items[event->index].settled))
		return trace_match_anew(matcher, event, match, err);
	*match = &matcher->by_event.items[event->index];
	return SIFT_OK;
}

void trace_matcher_free(struct trace_matcher *matcher);
