#include "export/perfetto/perfetto.h"

#include <inttypes.h>

#include "analysis/stacks/sampled_stack.h"
#include "export/perfetto/call_slices.h"
#include "export/perfetto/switches.h"
#include "file/off_cpu.h"
#include "resolve/runtime.h"

enum { UNTIMED_STEP = 1000000 };

/* A sample or a stretch, and then its frames, innermost first. Or a passage, and then its struct call_steps. */
struct moment {
	const struct event *event;
	const struct task *task;
	struct placed_stretch at; /* of a sample, `end` is its time */
	uint64_t period;
	enum cpu_mode mode;
	uint32_t depth;
	bool is_passage;
};

struct describer {
	const struct perfetto_options *options;
	int32_t waker_cpu; /* of the stretch that comes next */
};

struct trace {
	struct packets packets;
	struct trace_threads threads;
	struct switches switches;
	struct call_profile calls;
	struct call_slices call_slices;
	bool by_whole_waits; /* so its running stretches are only estimates */
	uint64_t untimed_samples, untimed_waits;
	struct out name;
};

static void put_frames(struct out *text, struct stack stack)
{
	for (uint32_t i = 0; i < stack.count; i++)
		out_bytes(text, &stack.entries[i].frame, sizeof(const struct frame *));
}

static bool describe_passage(const struct visit *visit, const char *event, struct out *text)
{
	if (visit->filtered & FILTERED_THREAD || (event && !same_text(event, visit->event->name)))
		return true;
	out_bytes(text, &(struct moment){ visit->event, .is_passage = true }, sizeof(struct moment));
	return write_call_steps(visit, text);
}

static enum sift_status describe_sample(void *state, const struct visit *visit, struct out *text,
					struct sift_error *err)
{
	struct describer *describer = state;
	const struct sample *sample = &visit->sample;
	if (passage_of(sample))
		return describe_passage(visit, describer->options->event, text) ? SIFT_OK : no_memory(err);
	struct moment moment = { visit->event,
				 visit->task,
				 { .end = sample->time, .cpu = sample->cpu, .waker_cpu = describer->waker_cpu },
				 sample->period,
				 sample->mode };
	bool wakes = visit->event->wall_clock == EVENT_OF_WAKE_UPS;
	describer->waker_cpu = wakes ? sample->cpu : -1;
	if (wakes || !visit_is_chosen(visit, describer->options->event))
		return SIFT_OK;
	if (visit->stretch) {
		moment.at.stretch = *visit->stretch;
		moment.at.start = sample->time - sample->period;
	}
	if (visit->stretch && (visit->stretch->state != STATE_BLOCKED || !visit->stretch->source)) {
		out_bytes(text, &moment, sizeof moment);
		return SIFT_OK;
	}
	struct sampled_stack stack;
	TRY(visit_sampled_stack(visit, describer->options->inlines, &stack, err));
	moment.depth = stack.inlined.count + 1 + stack.callers.count;
	out_bytes(text, &moment, sizeof moment);
	put_frames(text, stack.inlined);
	out_bytes(text, &visit->frame, sizeof(const struct frame *));
	put_frames(text, stack.callers);
	return SIFT_OK;
}

static struct frame_list stack_of(const struct moment *moment)
{
	return (struct frame_list){ (const struct frame *const *)(moment + 1), moment->depth };
}

/* Perfetto's times are signed. */
static bool is_timed(const struct moment *moment)
{
	return moment->at.end <= INT64_MAX;
}

static bool add_sample(struct trace *trace, struct sequence *sequence, const struct moment *moment)
{
	uint64_t time = is_timed(moment) ? moment->at.end : trace->untimed_samples++ * UNTIMED_STEP;
	bool has_cpu = is_perfetto_cpu(moment->at.cpu);
	uint32_t cpu = has_cpu ? (uint32_t)moment->at.cpu : 0;
	union table_value *count = table_put(&sequence->counts, cpu, 0);
	if (!count || !trace_thread_of(&trace->threads, moment->task, time))
		return false;
	count->number += moment->period;
	uint64_t stack = stack_id(&trace->packets, sequence, time, stack_of(moment));
	/* Perfetto numbers the modes as the kernel does. */
	put_packet(&trace->packets, sequence, .time = time,
		   .sample = MESSAGE(Sample, sample, has_cpu, cpu, (uint32_t)pid_of(moment->task),
				     (uint32_t)moment->task->tid, stack, moment->mode, count->number));
	return true;
}

/* All waits pass through the same few functions of the kernel and the C library, so the program's own says most. */
static const struct frame *where_it_waited(struct frame_list stack)
{
	/* Without a call chain there is only the scheduler itself. */
	if (stack.count == 1 && stack.frames[0]->mode == MODE_KERNEL)
		return NULL;
	const struct frame *best = NULL;
	for (uint32_t i = 0; i < stack.count; i++) {
		const struct frame *frame = stack.frames[i];
		if (frame->name && frame->mode == MODE_USER && !is_runtime_library(frame->object))
			return frame;
		if (frame->name && (!best || (best->mode != MODE_USER && frame->mode == MODE_USER)))
			best = frame;
	}
	return best;
}

static void add_slice(struct trace *trace, struct sequence *sequence, struct trace_thread *thread,
		      const struct moment *moment)
{
	const struct stretch *stretch = &moment->at.stretch;
	struct slice slice = { .category = run_state_name(stretch->state), .stack = stack_of(moment) };
	const struct frame *place = where_it_waited(slice.stack);
	trace->name.size = 0;
	out_text(&trace->name, slice.category);
	if (place) {
		out_text(&trace->name, " in ");
		out_unicode_name(&trace->name, place->name);
	}
	slice.name = out_string(&trace->name);

	Perfetto__Argument name = PERFETTO__ARGUMENT__INIT, tid = name, *arguments[] = { &name, &tid };
	if (stretch->waker && stretch->state == STATE_BLOCKED) {

		name.name = (char *)"waited for";
		name.text = packet_text(&trace->packets, stretch->by_interrupt ? "an interrupt" : stretch->waker->comm);
		tid = *MESSAGE(Argument, argument, true, stretch->waker->tid, .name = (char *)"waited for tid");
		slice.arguments = arguments;
		slice.argument_count = stretch->by_interrupt ? 1 : 2;
	}
	begin_slice(&trace->packets, sequence, thread, TRACK_OF_WAITS, moment->at.start, &slice);
	end_slice(&trace->packets, sequence, thread, TRACK_OF_WAITS, moment->at.end, &(struct slice){ 0 });
}

static bool add_stretch(struct trace *trace, struct sequence *sequence, const struct moment *moment)
{
	if (trace->by_whole_waits && moment->at.stretch.state == STATE_RUNNING)
		return true;
	if (!is_timed(moment)) {
		trace->untimed_waits++;
		return true;
	}
	bool on_cpu = false;
	struct trace_thread *thread = trace_thread_of(&trace->threads, moment->task, moment->at.start);
	if (!thread || (!trace->by_whole_waits && !switches_add(&trace->switches, thread, &moment->at, &on_cpu)))
		return false;
	if (!on_cpu)
		add_slice(trace, sequence, thread, moment);
	return !trace->name.failure;
}

static const struct call_steps *steps_of(const struct moment *moment)
{
	return (const struct call_steps *)(moment + 1);
}

static bool add_moment(struct trace *trace, struct sequence *sequence, const struct moment *moment)
{
	if (!moment->is_passage)
		return (moment->event->wall_clock ? add_stretch : add_sample)(trace, sequence, moment);
	trace->call_slices.sequence = sequence;
	return call_profile_take(&trace->calls, steps_of(moment));
}

static enum sift_status take_moments(void *context, const struct out *moments, struct sift_error *err)
{
	struct trace *trace = context;
	TRY_ALLOC(!moments->failure, err);
	for (size_t at = 0; at < moments->size;) {
		const struct moment *moment = (const struct moment *)(moments->data + at);
		struct sequence *sequence = sequence_of(&trace->packets, moment->event);
		TRY_ALLOC(sequence && add_moment(trace, sequence, moment), err);
		at += sizeof *moment + (moment->is_passage ? call_steps_size(steps_of(moment))
							   : moment->depth * sizeof(const struct frame *));
	}
	TRY_ALLOC(!trace->packets.failed, err);
	return trace->packets.out->failure ? out_flush(trace->packets.out, err) : SIFT_OK;
}

static void note_untimed(const struct trace *trace, const struct recording *recording)
{
	if (trace->untimed_samples)
		notes_add(recording->notes, NOTE_WARNING,
			  "%s: %" PRIu64 " samples have no time, and are shown 1 ms apart", recording->path,
			  trace->untimed_samples);
	if (trace->calls.functions.count && !trace->calls.timed)
		notes_add(recording->notes, NOTE_WARNING,
			  "%s: the trace has no time, so each instruction is shown as 1 ns", recording->path);
	if (trace->untimed_waits)
		notes_add(recording->notes, NOTE_WARNING,
			  "%s: %" PRIu64 " waits have no time, and are left out; --format folded has them",
			  recording->path, trace->untimed_waits);
}

static void trace_free(struct trace *trace)
{
	switches_free(&trace->switches);
	call_profile_free(&trace->calls);
	out_free(&trace->call_slices.name);
	trace_threads_free(&trace->threads);
	packets_free(&trace->packets);
	out_free(&trace->name);
}

enum sift_status write_perfetto(struct out *out, const struct perfetto_options *options,
				const struct recording *recording, struct session *session, bool *any,
				struct sift_error *err)
{
	AUTO(trace_free)
	struct trace trace = { { out }, .by_whole_waits = off_cpu_kind_of(recording) == OFF_CPU_BY_PERF };
	trace.threads.packets = trace.switches.packets = &trace.packets;
	trace.call_slices.threads = &trace.threads;
	trace.calls = (struct call_profile){ add_call_edge, &trace.call_slices };
	struct describer describers[MAX_JOBS];
	for (uint32_t i = 0; i < session_jobs(session); i++)
		describers[i] = (struct describer){ options, -1 };
	struct consumer consumer = { describers,	   sizeof *describers,
				     describe_sample,	   .keeps_cpu_samples = true,
				     .take = take_moments, .take_context = &trace };
	TRY(session_run(session, &consumer, err));
	switches_finish(&trace.switches);
	TRY_ALLOC(call_profile_finish(&trace.calls), err);
	write_process_tree(&trace.threads);
	TRY_ALLOC(!trace.packets.failed, err);
	note_untimed(&trace, recording);
	*any = trace.threads.list.count;
	return SIFT_OK;
}
