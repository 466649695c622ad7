/*
 * The threads of a trace, and the slices on their tracks. Slices of one track must nest, so each kind of slice has a
 * track of its own, which is described when it is first used.
 */
#pragma once

#include "export/perfetto/packets.h"

enum thread_track { TRACK_OF_THREAD, TRACK_OF_WAITS, TRACK_OF_CALLS, TRACK_COUNT };

struct trace_thread {
	const struct task *task; /* as it was last seen */
	uint64_t first_time;
	uint32_t number; /* in order of first sight */
	bool described[TRACK_COUNT];
};

/* Zeroed but for `packets`, it knows no thread. */
struct trace_threads {
	struct packets *packets;
	struct table by_thread;
	VEC(struct trace_thread *) list;
};

struct slice {
	const char *name, *category; /* valid UTF-8 */
	struct frame_list stack;     /* may be empty */
	Perfetto__Argument **arguments;
	size_t argument_count;
};

/* NULL when memory runs out. */
struct trace_thread *trace_thread_of(struct trace_threads *threads, const struct task *task, uint64_t time);
void begin_slice(struct packets *packets, struct sequence *sequence, struct trace_thread *thread,
		 enum thread_track track, uint64_t time, const struct slice *slice);
/* Ends the innermost open one, and adds the arguments of `ending` to it. */
void end_slice(struct packets *packets, const struct sequence *sequence, struct trace_thread *thread,
	       enum thread_track track, uint64_t time, const struct slice *ending);
/* After the run, when the threads have their last names. */
void write_process_tree(const struct trace_threads *threads);
void trace_threads_free(struct trace_threads *threads);

/* A thread whose process was not recorded stands alone. */
static inline int32_t pid_of(const struct task *task)
{
	return task->pid < 0 ? task->tid : task->pid;
}
