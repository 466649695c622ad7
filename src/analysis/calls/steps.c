#include "analysis/calls/steps.h"

/* The function that is running, with its addresses in the process. Most jumps stay within them. */
struct whereabouts {
	const struct frame *frame;
	uint64_t start, size;
};

static struct whereabouts whereabouts_of(const struct frame *frame, uint64_t ip)
{
	const struct symbol *symbol = frame->symbol;
	return symbol ? (struct whereabouts){ frame, ip - (frame->address - symbol->start),
					      symbol->end - symbol->start }
		      : (struct whereabouts){ frame };
}

static enum call_step_kind kind_of(const struct flow_run *run)
{
	/* A call of the next instruction only finds out its address. */
	if (run->flags & TRACED_CALL && run->target != flow_run_end(run))
		return STEP_CALLS;
	return run->flags & TRACED_RETURN ? STEP_RETURNS : run->flags & TRACED_BEGIN ? STEP_RESUMES : STEP_JUMPS;
}

static bool add_step(const struct visit *visit, const struct flow_run *run, struct whereabouts *now,
		     struct call_steps *steps)
{
	enum call_step_kind kind = kind_of(run);
	if (kind == STEP_JUMPS && run->target - now->start < now->size)
		return true;
	const struct frame *from = now->frame, *target = NULL;
	if (run->target) {
		if (!(target = visit_frame_any_mode(visit, run->target)))
			return false;
		*now = whereabouts_of(target, run->target);
	}
	if (!target && kind != STEP_RETURNS)
		return true;
	if (kind != STEP_JUMPS || target->symbol != from->symbol || target->object != from->object)
		steps->list[steps->count++] =
			(struct call_step){ target, kind == STEP_CALLS ? flow_run_end(run) : run->target,
					    steps->instructions, kind };
	return true;
}

bool write_call_steps(const struct visit *visit, struct out *text)
{
	const struct flow_passage *passage = passage_of(&visit->sample);
	const struct traced_progress *progress = &visit->sample.traced.executed->progress;
	if (!out_room(text, sizeof(struct call_steps) + passage->count * sizeof(struct call_step)))
		return false;
	struct call_steps *steps = (struct call_steps *)(text->data + text->size);
	*steps = (struct call_steps){ visit->task,
				      visit->frame,
				      progress->time,
				      passage->traced_time,
				      progress->instructions,
				      .cpu = visit->sample.cpu,
				      .after_gap = passage->after_gap };
	struct whereabouts now = whereabouts_of(visit->frame, visit->sample.ip);
	for (const struct flow_run *run = passage->runs; run < passage->runs + passage->count; run++) {
		steps->instructions += run->instructions;
		if (run->flags & TRACED_BRANCH && !add_step(visit, run, &now, steps))
			return false;
	}
	text->size += call_steps_size(steps);
	return true;
}
