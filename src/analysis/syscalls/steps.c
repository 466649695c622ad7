#include "analysis/syscalls/steps.h"

enum { FIELD_NUMBER, FIELD_VALUES };

static const struct wanted_tracepoint wanted[] = {
	[STEP_ENTRY] = { "raw_syscalls", "sys_enter", { "id", "args" } },
	[STEP_EXIT] = { "raw_syscalls", "sys_exit", { "id", "ret" } },
	{ 0 },
};

struct step_maker step_maker_new(const struct call_options *options, struct tracepoints *tracepoints)
{
	return (struct step_maker){ options, { tracepoints, wanted } };
}

uint32_t fault_kind(const struct event *event)
{
	if (event->attr.type != EVENT_SOFTWARE)
		return 0;
	return event->attr.config == SOFTWARE_MAJOR_FAULTS   ? MAJOR_FAULTS
	       : event->attr.config == SOFTWARE_MINOR_FAULTS ? MINOR_FAULTS
							     : 0;
}

/*
 * No sample says that its task is a 32-bit one, but its maps do: a 64-bit kernel puts such a task's stack and vdso just
 * below 4 GiB, and those of other tasks far above.
 */
static bool is_narrow(struct step_maker *maker, const struct space *space)
{
	if (space && space->serial != maker->space_serial) {
		maker->space_serial = space->serial;
		maker->space_is_narrow = !space_next(space, UINT32_MAX) && space_next(space, INT32_MAX);
	}
	return space && maker->space_is_narrow;
}

static struct step step_at(enum step_kind kind, const struct visit *visit)
{
	return (struct step){ kind, .cpu = visit->sample.cpu, .task = visit->task, .time = visit->sample.time };
}

static enum sift_status put_step(const struct step_maker *maker, const struct visit *visit, struct step *step,
				 const struct page_fault *fault, struct out *steps, struct sift_error *err)
{
	struct stack stack = { 0 };
	if (maker->options->stacks && step->kind != STEP_ENTRY &&
	    (visit->sample.chain.count || visit->sample.stack.size))
		TRY(visit_stack(visit, &stack, err));
	step->depth = stack.count;
	out_bytes(steps, step, sizeof *step);
	out_bytes(steps, fault, fault ? sizeof *fault : 0);
	out_bytes(steps, stack.entries, stack.count * sizeof *stack.entries);
	return SIFT_OK;
}

static enum sift_status put_fault(const struct step_maker *maker, const struct visit *visit, struct out *steps,
				  struct sift_error *err)
{
	const struct sample *sample = &visit->sample;
	struct page_fault fault = { .major = fault_kind(visit->event) == MAJOR_FAULTS,
				    .time = sample->time,
				    .ip = sample->ip,
				    .address = sample->addr,
				    .cpu = sample->cpu,
				    .frame = visit->frame,
				    .place = visit_place(visit, sample->addr) };
	struct step step = step_at(STEP_FAULT, visit);
	return put_step(maker, visit, &step, &fault, steps, err);
}

enum sift_status step_of_sample(void *state, const struct visit *visit, struct out *steps, struct sift_error *err)
{
	struct step_maker *maker = state;
	if (visit->filtered)
		return SIFT_OK;
	if (fault_kind(visit->event) & maker->options->faults)
		return put_fault(maker, visit, steps, err);
	const struct trace_match *match;
	TRY(trace_match(&maker->matcher, visit->event, &match, err));
	if (match->wanted == NOT_WANTED || maker->options->without_calls) {
		/* Times count from the first sample, of whatever event. */
		struct step other = step_at(STEP_OTHER_SAMPLE, visit);
		out_bytes(steps, &other, sizeof other);
		return SIFT_OK;
	}

	const struct trace_field *number = match->fields[FIELD_NUMBER], *values = match->fields[FIELD_VALUES];
	struct span payload = visit->sample.raw;
	if (payload.size < (uint64_t)values->offset + values->size) {
		recording_note_damage(tracepoints_recording(maker->matcher.tracepoints), visit->record,
				      "is too short for a system call");
		return put_step(maker, visit, &(struct step){ STEP_LOSS }, NULL, steps, err);
	}
	struct step step = step_at((enum step_kind)match->wanted, visit);
	step.narrow = number->size == sizeof(uint32_t) || is_narrow(maker, visit->user_space);
	step.number = (int32_t)trace_number(number, payload);
	if (step.kind == STEP_EXIT)
		step.values[0] = trace_number(values, payload);
	else
		for (size_t i = 0; i < MOST_ARGUMENTS; i++)
			step.values[i] = trace_item(values, payload, i);
	return put_step(maker, visit, &step, NULL, steps, err);
}

enum sift_status step_of_record(void *state, const struct visit *visit, struct out *steps, struct sift_error *err)
{
	(void)state, (void)err;
	uint32_t type = visit->record->type;
	struct step step = step_at(type == RECORD_EXIT ? STEP_END : STEP_NAME, visit);
	/* A throttled event drops samples too. LOST_SAMPLES is a sum that the recorder writes at the end. */
	if (type == RECORD_LOST || type == RECORD_THROTTLE)
		step.kind = STEP_LOSS;
	else if (!visit->task || (type != RECORD_COMM && type != RECORD_FORK && type != RECORD_EXIT))
		return SIFT_OK;
	out_bytes(steps, &step, sizeof step);
	return SIFT_OK;
}
