#include "export/perfetto/threads.h"

enum { SLICE_BEGINS = 1, SLICE_ENDS };

struct trace_thread *trace_thread_of(struct trace_threads *threads, const struct task *task, uint64_t time)
{
	union table_value *known = table_put(&threads->by_thread, (uintptr_t)task->thread, 0);
	if (!known)
		return NULL;
	struct trace_thread *thread = known->pointer;
	if (!thread) {
		thread = arena_new(&threads->packets->arena, struct trace_thread);
		if (!thread || !vec_append(&threads->list, thread))
			return NULL;
		*thread = (struct trace_thread){ task, time, (uint32_t)threads->list.count - 1 };
		known->pointer = thread;
	}
	thread->task = task;
	thread->first_time = MIN(thread->first_time, time);
	return thread;
}

static uint64_t track_id(const struct trace_thread *thread, enum thread_track track)
{
	return (uint64_t)thread->number * TRACK_COUNT + track + 1;
}

static void describe_track(struct packets *packets, struct trace_thread *thread, enum thread_track track, uint64_t time)
{
	static const char *const names[TRACK_COUNT] = { [TRACK_OF_WAITS] = "Waits", [TRACK_OF_CALLS] = "Calls" };
	if (thread->described[track])
		return;
	thread->described[track] = true;
	Perfetto__TrackOwner *owner = MESSAGE(TrackOwner, track_owner, pid_of(thread->task), thread->task->tid);
	put_packet(packets, NULL, .time = time,
		   .track = MESSAGE(Track, track, track_id(thread, track), (char *)names[track],
				    track == TRACK_OF_THREAD ? owner : NULL, .has_parent_id = track != TRACK_OF_THREAD,
				    .parent_id = track_id(thread, TRACK_OF_THREAD)));
}

void begin_slice(struct packets *packets, struct sequence *sequence, struct trace_thread *thread,
		 enum thread_track track, uint64_t time, const struct slice *slice)
{
	describe_track(packets, thread, TRACK_OF_THREAD, time);
	describe_track(packets, thread, track, time);
	uint64_t name = slice_name_id(packets, sequence, time, slice->name);
	uint64_t stack = slice->stack.count ? stack_id(packets, sequence, time, slice->stack) : 0;
	put_packet(packets, sequence, .time = time,
		   .slice_edge =
			   MESSAGE(SliceEdge, slice_edge, slice->argument_count, slice->arguments, SLICE_BEGINS,
				   .has_name_id = true, .name_id = name, .track_id = track_id(thread, track),
				   .category = (char *)slice->category, .has_stack_id = stack != 0, .stack_id = stack));
}

void end_slice(struct packets *packets, const struct sequence *sequence, struct trace_thread *thread,
	       enum thread_track track, uint64_t time, const struct slice *ending)
{
	put_packet(packets, sequence, .time = time,
		   .slice_edge = MESSAGE(SliceEdge, slice_edge, ending->argument_count, ending->arguments, SLICE_ENDS,
					 .track_id = track_id(thread, track)));
}

void write_process_tree(const struct trace_threads *threads)
{
	struct packets *packets = threads->packets;
	vec_each(thread, &threads->list) {
		const struct task *task = (*thread)->task;
		char *name = packet_text(packets, task->thread->last_name);
		Perfetto__Process *process = MESSAGE(Process, process, task->tid, name);
		if (task->tid > 0)
			put_packet(packets, NULL, .time = (*thread)->first_time,
				   .tasks = MESSAGE(Tasks, tasks, pid_of(task) == task->tid ? process : NULL,
						    MESSAGE(Thread, thread, task->tid, name, pid_of(task))));
	}
}

void trace_threads_free(struct trace_threads *threads)
{
	table_free(&threads->by_thread);
	vec_free(&threads->list);
}
