#include "analysis/stacks/tallier.h"

#include "analysis/stacks/sampled_stack.h"
#include "symbols/binary.h"

uint32_t wanted_inlined_calls(const struct collapsed_options *options, const struct frame *frame,
			      const struct symbol *calls[MAX_INLINE_DEPTH])
{
	bool wanted = frame->symbol && (options->inlines || options->addresses);
	return wanted ? object_inlined_calls(frame->object, frame_code_address(frame), frame->symbol, calls) : 0;
}

/* This is also where debug information is read, on all workers at once. */
static bool find_stand_in(struct tallier *tallier, const struct frame *frame)
{
	struct {
		const struct object *object;
		uint64_t mode;
		const struct symbol *function, *calls[MAX_INLINE_DEPTH];
	} key;
	if (!vec_extend_to(&tallier->stand_ins, (size_t)frame->id + 1))
		return false;
	uint32_t count = wanted_inlined_calls(tallier->options, frame, key.calls);
	tallier->stand_ins.items[frame->id] = frame->id + 1;
	if (tallier->options->addresses)
		return true;
	key.object = frame->object;
	key.mode = frame->mode;
	key.function = frame->symbol;
	uint32_t id = intern(&tallier->locations, &key, (size_t)((uint8_t *)&key.calls[count] - (uint8_t *)&key));
	if (id == INTERN_FAILED ||
	    (id == tallier->first_frames.count && !vec_append(&tallier->first_frames, frame->id)))
		return false;
	tallier->stand_ins.items[frame->id] = tallier->first_frames.items[id] + 1;
	return true;
}

static inline bool take_frame(struct tallier *tallier, const struct frame *frame, uint32_t *id)
{
	bool known = frame->id < tallier->stand_ins.count && tallier->stand_ins.items[frame->id];
	if (UNLIKELY(!known) && !find_stand_in(tallier, frame))
		return false;
	*id = tallier->stand_ins.items[frame->id] - 1;
	return true;
}

/* NULL when memory runs out. */
static const struct task *first_of_its_name(struct tallier *tallier, const struct task *task)
{
	union table_value *first =
		table_put(&tallier->tasks_by_name, task->named ? (uintptr_t)task->comm : (uintptr_t)task->thread, 0);
	return first ? first->pointer = first->pointer ?: (void *)task : NULL;
}

/* The state, or whom it woke. NULL if it ran. */
static const char *wait_label(const struct visit *visit)
{
	const struct stretch *stretch = visit->stretch;
	if (visit->event->wall_clock == EVENT_OF_WAKE_UPS)
		return stretch->task->comm;
	return stretch->state == STATE_RUNNING ? NULL : run_state_name(stretch->state);
}

enum sift_status tallier_count(void *state, const struct visit *visit, struct out *text, struct sift_error *err)
{
	struct tallier *tallier = state;
	const struct sample *sample = &visit->sample;
	if (!visit_is_chosen(visit, tallier->options->event))
		return SIFT_OK;
	struct sampled_stack stack;
	TRY(visit_sampled_stack(visit, false, &stack, err));
	struct stack callers = stack.callers;
	size_t size = offsetof(struct raw_stack, frames) + ((size_t)callers.count + 1) * sizeof(uint32_t);
	TRY_ALLOC(vec_reserve(&tallier->scratch, size / sizeof(uint64_t) + 2), err);
	struct raw_stack *raw = (struct raw_stack *)tallier->scratch.items;
	TRY_ALLOC(raw->task = tallier->options->threads ? visit->task : first_of_its_name(tallier, visit->task), err);
	raw->event = visit->event->index;
	TRY_ALLOC(take_frame(tallier, visit->frame, raw->frames), err);
	for (uint32_t i = 0; i < callers.count; i++)
		TRY_ALLOC(take_frame(tallier, callers.entries[i].frame, &raw->frames[i + 1]), err);

	uint64_t start = sample->time;
	if (UNLIKELY(visit->stretch)) {
		const char *label = wait_label(visit);
		memcpy((uint8_t *)raw + size, &label, sizeof label);
		size += sizeof label;
		start -= sample->time == NO_TIME ? 0 : sample->period;
	}

	struct span bytes = { (const uint8_t *)raw, size };
	struct stack_counts counts = { 1, sample->period, visit->sequence };
	uint32_t id = 0;
	if (tallier->options->moments || tallier->options->slots)
		TRY_ALLOC((id = stack_table_count(&tallier->stacks, bytes, counts)) != INTERN_FAILED, err);
	else
		TRY_ALLOC(stack_table_queue(&tallier->stacks, bytes, counts), err);
	tallier->untimed_samples |= sample->time == NO_TIME;
	if (sample->time != NO_TIME) {
		tallier->start = MIN(tallier->start, start);
		tallier->end = MAX(tallier->end, sample->time);
	}
	if (tallier->options->moments)
		out_bytes(text,
			  &(struct time_slot){ sample->time, 1, sample->period, (uint64_t)tallier->number << 32 | id },
			  sizeof(struct time_slot));
	uint64_t duration = tallier->end - MIN(tallier->start, tallier->end);
	if (tallier->options->slots)
		TRY(time_slots_spread(&tallier->slots, start, (struct time_slot){ sample->time, 1, sample->period, id },
				      duration, err));
	struct counted_sample counted = { visit, tallier->number, id, start, duration };
	return tallier->also ? tallier->also->sample(tallier->also->context, &counted, err) : SIFT_OK;
}

void tallier_free(struct tallier *tallier)
{
	stack_table_free(&tallier->stacks);
	time_slots_free(&tallier->slots);
	vec_free(&tallier->scratch);
	table_free(&tallier->tasks_by_name);
	vec_free(&tallier->stand_ins);
	interner_free(&tallier->locations);
	vec_free(&tallier->first_frames);
	vec_free(&tallier->merged);
}
