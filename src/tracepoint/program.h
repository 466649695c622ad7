/* A tracepoint's print format, compiled into steps. A program never changes, so any thread may run it. */
#pragma once

#include "tracepoint/phrase.h"

struct program;

/* Gives the name of the kernel function that holds an address, and its start; or NULL. */
struct function_finder {
	const char *(*find)(const void *context, uint64_t address, uint64_t *start);
	const void *context;
};

/* NULL if the format needs more than the steps can do, or when memory runs out. The event must outlive it. */
const struct program *program_compile(struct tep_event *event, struct arena *arena);
/* Appends what libtraceevent would print, unescaped. `out` must be a buffer in memory. */
void program_run(const struct program *program, const struct cursor *payload, const struct function_finder *functions,
		 struct out *out);
