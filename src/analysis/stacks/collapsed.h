/*
 * The samples of one or more recordings, counted by distinct stack, for the formats that other tools read. It copies
 * all that it keeps, so a recording may be closed once it is added.
 *
 * Everything is numbered in order of first appearance, whatever the number of threads. Texts are valid UTF-8 without
 * control characters, and equal texts have equal pointers.
 */
#pragma once

#include "analysis/event_total.h"
#include "analysis/stacks/time_slots.h"
#include "engine/session.h"

struct collapsed_options {
	const char *event; /* count only the events of this name; NULL for all */
	bool inlines;	   /* locations list the calls that were inlined there */
	bool addresses;	   /* each address is a location of its own, with source lines; else a function's are one */
	bool threads;	   /* threads are told apart; else those of one name are one, with pid and tid -1 */
	bool moments;	   /* keep a slot for each sample, input after input, as delivered */
	bool slots;	   /* keep sums by slot of time */
	bool waits_beside; /* the wall clock only stands beside the recorded events, so it is not the main one */
};

struct collapsed_input {
	const char *path;
	const char *host;    /* NULL if not recorded */
	uint64_t start, end; /* the times of its first and last counted samples; both 0 if they have none */
	uint64_t wall_clock; /* what to add to a time to get nanoseconds since 1970, or 0 if that is unknown */
	bool untimed_samples;
};

/* Events of one name are one. They are in the recordings' order, and some may have no samples. */
struct collapsed_event {
	const char *name;
	bool nanoseconds; /* its periods are times */
	bool off_cpu;
	uint8_t wall_clock; /* as in struct event */
	bool traced;	    /* one of the several that a hardware trace gives */
	uint64_t samples, period;
};

struct collapsed_thread {
	const char *comm;
	uint32_t input;
	int32_t pid, tid;
};

struct collapsed_binary {
	const char *path, *short_name; /* "[unknown]" stands for all that is not mapped */
	const char *build_id;	       /* in hex; empty if there is none */
	enum object_kind kind;
};

struct collapsed_function {
	const char *name; /* NULL for all the code of its binary that has no symbol */
	const char *file; /* NULL unless `addresses` is set and the source is known */
	uint64_t start;	  /* tells functions of one name apart; 0 if it is inlined */
	uint32_t binary;
	bool inlined, kernel;
	bool of_wait; /* it is no code, but ends a stack of a wall-clock profile: "[blocked]", "[woke NAME]" */
};

struct collapsed_line {
	uint32_t function;
	uint32_t line; /* 0 if unknown */
};

struct collapsed_location {
	uint64_t address; /* in the binary, as `script` gives dsoff; 0 unless `addresses` is set */
	uint32_t binary;
	uint32_t count;
	struct collapsed_line lines[]; /* the inlined calls from the inside out, then the function that holds them */
};

struct collapsed_stack {
	uint32_t event, thread;
	uint32_t depth;
	uint32_t locations[]; /* innermost first; the first is where the sample was taken */
};

/* Zeroed but for its options, it is empty. */
struct collapsed {
	struct collapsed_options options;
	uint32_t jobs; /* of its sessions, for those who sort it */
	VEC(struct collapsed_input) inputs;
	VEC(struct collapsed_event) events;
	struct interner threads, binaries, functions, locations, stacks; /* read them with the calls below */
	VEC(struct event_total) counts;					 /* by stack */
	struct time_slots slots; /* with `slots`: in any order, none wider than time_slot_width() of its input */

	struct interner texts, event_names;
	struct out scratch;
};

struct counted_sample {
	const struct visit *visit;
	uint32_t worker, stack;	  /* the stack as that worker numbers them */
	uint64_t start, duration; /* for time_slots_spread() */
};

/* For one who counts more of the same samples, in the same pass. It needs `slots` or `moments`. */
struct collapsed_watcher {
	void *context;
	enum sift_status (*sample)(void *context, const struct counted_sample *sample, struct sift_error *err);
	/* At the end: for each of a worker's stacks, the collapsed one. The list lasts for the call. May be NULL. */
	void (*merged)(void *context, uint32_t worker, const uint32_t *stacks);
};

/* Runs the session and adds the samples that pass its filters. `also` may be NULL. */
MUST_CHECK enum sift_status collapsed_add(struct collapsed *collapsed, const struct recording *recording,
					  struct session *session, const struct collapsed_watcher *also,
					  struct sift_error *err);
/* The wall clock, or the first that has samples; of a trace, the one that stands for most of its operations. NULL if
 * there is none. */
const struct collapsed_event *collapsed_main_event(const struct collapsed *collapsed);
void collapsed_free(struct collapsed *collapsed);

/* collapsed_thread_at(collapsed, id) and collapsed_thread_count(collapsed), and the same for the others. */
#define COLLAPSED_LIST(item, list)                                                                                     \
	static inline const struct collapsed_##item *collapsed_##item##_at(const struct collapsed *collapsed,          \
									   uint32_t id)                                \
	{                                                                                                              \
		return (const struct collapsed_##item *)collapsed->list.entries.items[id].data;                        \
	}                                                                                                              \
	static inline uint32_t collapsed_##item##_count(const struct collapsed *collapsed)                             \
	{                                                                                                              \
		return (uint32_t)collapsed->list.entries.count;                                                        \
	}

COLLAPSED_LIST(thread, threads)
COLLAPSED_LIST(binary, binaries)
COLLAPSED_LIST(function, functions)
COLLAPSED_LIST(location, locations)
COLLAPSED_LIST(stack, stacks)

static inline bool collapsed_stack_waits(const struct collapsed *collapsed, uint32_t stack)
{
	const struct collapsed_location *innermost =
		collapsed_location_at(collapsed, collapsed_stack_at(collapsed, stack)->locations[0]);
	return collapsed_function_at(collapsed, innermost->lines[0].function)->of_wait;
}

/* The function's name, or else its binary's in brackets. */
void print_collapsed_function(struct out *out, const struct collapsed *collapsed, uint32_t function);
