/*
 * The calls of an instruction trace, for the timeline. If there are too many, the shortest are left out. A call is no
 * longer than its caller, so those that are kept still nest.
 */
#pragma once

#include "analysis/calls/call_profile.h"
#include "export/html/page_input.h"
#include "text/json.h"

/* Zeroed, it is empty. */
struct traced_calls {
	VEC(struct timed_call) list;
	VEC(struct timed_function) functions;
	VEC(struct timed_thread) threads;
	uint64_t start, end; /* of those in the list, if there are any */
	uint64_t shortest, omitted;
};

/* Runs a session whose itrace options ask for passages. A trace without time gives no calls. */
MUST_CHECK enum sift_status traced_calls_collect(struct traced_calls *calls, struct session *session,
						 struct page_texts *texts, struct sift_error *err);
/* As the `Calls` of page/calls.js, unless there are none. */
void traced_calls_write(struct json *json, const struct traced_calls *calls, uint64_t origin);
void traced_calls_free(struct traced_calls *calls);
