/* The calls of an instruction trace as nested slices, on a track for each thread. */
#pragma once

#include "analysis/calls/call_profile.h"
#include "export/perfetto/threads.h"

struct call_slices {
	struct trace_threads *threads;
	struct sequence *sequence;
	struct out name;
};

/* A listener for struct call_profile, with the above as its context. */
bool add_call_edge(void *slices, const struct call_edge *edge);
