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

static struct step step_at(enum step_kind kind, const struct visit *visit)
{
	return (struct step){ kind, .cpu = visit->sample.cpu, .task = visit->task, .time = visit->sample.time };
}

static void put_bare_step(const struct visit *visit, const struct step *step, struct out *steps)
{
	size_t begin = step_begin(steps);
	out_bytes(steps, step, sizeof *step);
	step_end(steps, begin, visit);
}

static enum sift_status put_step(const struct step_maker *maker, const struct visit *visit, struct step *step,
				 const struct page_fault *fault, struct out *steps, struct sift_error *err)
{
	struct stack stack = { 0 };
	if (maker->options->stacks && step->kind != STEP_ENTRY &&
	    (visit->sample.chain.count || visit->sample.stack.size))
		TRY(visit_stack(visit, &stack, err));
	step->depth = stack.count;
	size_t begin = step_begin(steps);
	out_bytes(steps, step, sizeof *step);
	out_bytes(steps, fault, fault ? sizeof *fault : 0);
	out_bytes(steps, stack.entries, stack.count * sizeof *stack.entries);
	step_end(steps, begin, visit);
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
	if (visit->filtered) {
		step_skip(steps, visit);
		return SIFT_OK;
	}
	if (fault_kind(visit->event) & maker->options->faults)
		return put_fault(maker, visit, steps, err);
	const struct trace_match *match;
	TRY(trace_match(&maker->matcher, visit->event, &match, err));
	if (match->wanted == NOT_WANTED || maker->options->without_calls) {
		/* Times count from the first sample, of whatever event. */
		struct step other = step_at(STEP_OTHER_SAMPLE, visit);
		put_bare_step(visit, &other, steps);
		return SIFT_OK;
	}

	const struct trace_field *number = match->fields[FIELD_NUMBER], *values = match->fields[FIELD_VALUES];
	struct span payload = visit->sample.raw;
	if (payload.size < (uint64_t)values->offset + values->size) {
		recording_note_damage(tracepoints_recording(maker->matcher.tracepoints), visit->record,
				      "is too short for a system call");
		step_lose(steps, visit);
		return SIFT_OK;
	}
	struct step step = step_at((enum step_kind)match->wanted, visit);
	step.narrow = number->size == sizeof(uint32_t);
	step.number = (int32_t)trace_number(number, payload);
	if (step.kind == STEP_EXIT)
		step.values[0] = trace_number(values, payload);
	else
		for (size_t i = 0; i < MOST_ARGUMENTS; i++)
			step.values[i] = trace_item(values, payload, i);
	return put_step(maker, visit, &step, NULL, steps, err);
}

/*
 * No sample says that its task is a 32-bit one, but the kernel maps code of its own into each new program, and only for
 * those does it choose a place below 4 GiB.
 */
static bool tells_width(const struct record *record, bool *narrow)
{
	struct mmap_record map;
	if (!parse_mmap(record, &map))
		return false;
	*narrow = map.start <= UINT32_MAX;
	return is_among(map.path, "[vdso] [sigpage]");
}

/* False if the record has no bearing on calls. */
static bool describe_record(const struct visit *visit, struct step *step)
{
	struct task_record fork;
	switch (visit->record->type) {
	case RECORD_MMAP:
	case RECORD_MMAP2:
		step->kind = STEP_WIDTH;
		return visit->task && tells_width(visit->record, &step->narrow);
	case RECORD_FORK:
		step->kind = STEP_FORK;
		step->number = parse_task(visit->record, &fork) ? fork.parent_pid : -1;
		return visit->task != NULL;
	case RECORD_EXIT:
		step->kind = STEP_END;
		return visit->task != NULL;
	default:
		return visit->record->type == RECORD_COMM && visit->task;
	}
}

enum sift_status step_of_record(void *state, const struct visit *visit, struct out *steps, struct sift_error *err)
{
	(void)state, (void)err;
	struct step step = step_at(STEP_NAME, visit);
	if (describe_record(visit, &step))
		put_bare_step(visit, &step, steps);
	else
		step_skip(steps, visit);
	return SIFT_OK;
}
