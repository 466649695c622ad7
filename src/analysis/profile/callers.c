#include "analysis/profile/callers.h"

#include "analysis/profile/row_counter.h"
#include "base/parallel_sort.h"

/* The row that a step last led to. It serves again for a stack with the same context. */
struct caller {
	struct row *row;
	uint32_t context; /* plus one */
};

struct counted_stack {
	uint32_t *keys; /* the steps follow them */
	uint32_t context, depth;
	const struct stack_counts *counts;
};

struct deriver {
	struct profile *profile;
	bool of_code[MAX_KEY_WORDS];
	struct interner contexts;   /* an event, and the keys that a sample's callers share with it */
	VEC(struct caller) callers; /* by step */
	VEC(struct counted_stack) stacks;

	/* Of the stack that is being added. */
	uint32_t event;
	uint32_t shared; /* its steps that the one before has too */
	const uint32_t *steps;
	const struct row *own;
};

/* NULL when memory runs out. */
static struct row *row_of(struct profile *profile, const uint32_t *keys, uint32_t event)
{
	struct row *row = row_table_row(&profile->table, keys, event);
	if (!row || row->calls)
		return row;
	if (!vec_append(&profile->stacks->rows, (struct row_calls){ 0 }))
		return NULL;
	row->calls = (uint32_t)profile->stacks->rows.count;
	return row;
}

static bool add_passage(struct deriver *deriver, const struct counted_stack *stack, const struct row *row,
			uint32_t start)
{
	struct profile *profile = deriver->profile;
	struct stacks *stacks = profile->stacks;
	struct row_calls *calls = &stacks->rows.items[row->calls - 1];
	uint32_t path = stacks->trace_count - 1;
	bool follows = calls->passages && calls->last_trace == path && deriver->shared > start;
	calls->last_trace = stacks->trace_count;
	if (!profile->options.call_trees)
		return true;
	calls->depth = MAX(calls->depth, stack->depth - start);
	if (follows && stacks->passages.items[calls->passages - 1].tails.start == start) {
		stacks->passages.items[calls->passages - 1].tails.high++;
		return true;
	}
	if (stacks->passages.count == UINT32_MAX ||
	    !vec_append(&stacks->passages, (struct passage){ { path, path + 1, start }, calls->passages }))
		return false;
	calls->passages = (uint32_t)stacks->passages.count;
	return true;
}

static struct row *row_of_caller(struct deriver *deriver, const struct counted_stack *stack, const struct step *step)
{
	uint32_t keys[MAX_KEY_WORDS];
	for (uint32_t at = 0; at < deriver->profile->layout.key_words; at++)
		keys[at] = deriver->of_code[at] ? step->keys[at] : stack->keys[at];
	return row_of(deriver->profile, keys, deriver->event);
}

static void add_to_caller(const struct deriver *deriver, const struct counted_stack *stack, uint32_t position,
			  struct row *row)
{
	const struct layout *layout = &deriver->profile->layout;
	row->counts[layout->children_slot] += stack->counts->period;
	uint64_t appearance = stack->counts->first + MIN(position + 1, APPEARANCES_PER_SAMPLE - 1);
	if (row->counts[SLOT_SAMPLES] || appearance >= row->first)
		return;
	row->first = appearance;
	if (layout->task_slot)
		row->counts[layout->task_slot] = deriver->own->counts[layout->task_slot];
	if (layout->address_slot)
		row->counts[layout->address_slot] =
			step_at(&deriver->profile->stacks->steps, deriver->steps[position])->ip;
}

static bool add_callers(struct deriver *deriver, const struct counted_stack *stack)
{
	struct profile *profile = deriver->profile;
	for (uint32_t position = 0; position < stack->depth; position++) {
		struct caller *caller = &deriver->callers.items[deriver->steps[position]];
		if (caller->context != stack->context) {
			const struct step *step = step_at(&profile->stacks->steps, deriver->steps[position]);
			*caller = (struct caller){ row_of_caller(deriver, stack, step), stack->context };
			if (!caller->row)
				return false;
		}
		if (row_calls_of(profile, caller->row).last_trace == profile->stacks->trace_count)
			continue;
		add_to_caller(deriver, stack, position, caller->row);
		if (!add_passage(deriver, stack, caller->row, position))
			return false;
	}
	return true;
}

static bool add_path(struct stacks *stacks, const uint32_t *steps, const struct counted_stack *stack)
{
	struct path before = stacks->paths.count ? vec_last(&stacks->paths) : (struct path){ 0 };
	return vec_append(&stacks->paths, (struct path){ steps, stack->depth, before.samples + stack->counts->samples,
							 before.period + stack->counts->period });
}

static bool sorts_stacks(const struct profile *profile)
{
	return profile->options.call_trees && profile->layout.children_slot;
}

static bool add_stack(struct deriver *deriver, const struct counted_stack *stack)
{
	struct profile *profile = deriver->profile;
	const uint32_t *steps = stack->keys + profile->layout.key_words;
	bool continues = sorts_stacks(profile) && stack > deriver->stacks.items && stack[-1].context == stack->context;
	deriver->shared = continues ? common_steps(deriver->steps, steps, MIN(stack[-1].depth, stack->depth)) : 0;
	deriver->steps = steps;
	deriver->event = stack->keys[-1];
	profile->stacks->trace_count++;
	if (profile->options.call_trees && !add_path(profile->stacks, steps, stack))
		return false;
	deriver->own = row_of(profile, stack->keys, deriver->event);
	return deriver->own && add_passage(deriver, stack, deriver->own, 0) &&
	       (!profile->layout.children_slot || add_callers(deriver, stack));
}

/* Its id plus one, or 0 when memory runs out. */
static uint32_t context_of(struct deriver *deriver, const uint32_t *head)
{
	uint32_t words[MAX_KEY_WORDS + 1], count = deriver->profile->layout.key_words;
	words[0] = head[0];
	for (uint32_t at = 0; at < count; at++)
		words[at + 1] = deriver->of_code[at] ? 0 : head[at + 1];
	return intern(&deriver->contexts, words, (count + 1) * sizeof *words) + 1;
}

/* The words are changed in place, as nothing is looked up in their interner any more. */
static bool list_stacks(struct deriver *deriver, struct row_counter *counter, const uint32_t *event_indexes)
{
	const struct layout *layout = &deriver->profile->layout;
	for (size_t id = 0; id < counter->stacks.counts.count; id++) {
		struct span bytes = counter->stacks.bytes.entries.items[id];
		uint32_t *words = (uint32_t *)bytes.data;
		words[0] = event_indexes[words[0]];
		if (!key_reader_settle(&counter->reader, words + 1))
			return false;
		struct counted_stack stack = { words + 1, layout->children_slot ? context_of(deriver, words) : 1,
					       (uint32_t)(bytes.size / sizeof *words) - stack_head_words(layout),
					       &counter->stacks.counts.items[id] };
		if (!stack.context || !vec_append(&deriver->stacks, stack))
			return false;
	}
	return true;
}

/* Any order serves that keeps equal beginnings together, and puts a stack before those that go on from it. */
static int compare_stacks(const void *left, const void *right, void *key_words)
{
	const struct counted_stack *a = left, *b = right;
	if (a->context != b->context)
		return COMPARE(a->context, b->context);
	uint32_t skipped = *(const uint32_t *)key_words;
	int order = memcmp(a->keys + skipped, b->keys + skipped, MIN(a->depth, b->depth) * sizeof *a->keys);
	return order ? order : COMPARE(a->depth, b->depth);
}

static bool list_sites(struct stacks *stacks)
{
	size_t count = stacks->steps.bytes.entries.count;
	if (count && !vec_extend_to(&stacks->sites, count + 1))
		return false;
	for (uint32_t id = 1; id <= count; id++)
		stacks->sites.items[id] = step_at(&stacks->steps, id)->site;
	return true;
}

static bool derive(struct deriver *deriver, const uint32_t *event_indexes)
{
	struct profile *profile = deriver->profile;
	if (!list_sites(profile->stacks) || !vec_extend_to(&deriver->callers, profile->stacks->sites.count))
		return false;
	vec_each(counter, &profile->counters)
		if (!list_stacks(deriver, counter, event_indexes))
			return false;
	if (sorts_stacks(profile))
		parallel_sort(profile->jobs, deriver->stacks.items, deriver->stacks.count, sizeof(struct counted_stack),
			      compare_stacks, &profile->layout.key_words);
	vec_each(stack, &deriver->stacks)
		if (!add_stack(deriver, stack))
			return false;
	return true;
}

bool stacks_derive(struct profile *profile, const uint32_t *event_indexes)
{
	const struct layout *layout = &profile->layout;
	struct deriver deriver = { profile };
	for (const struct column *column = layout->columns; column < layout->columns + layout->count; column++)
		if (column->key && column->key->subject == SUBJECT_CODE)
			memset(deriver.of_code + column->place, true, key_words(column->key));
	bool done = derive(&deriver, event_indexes);
	vec_each(counter, &profile->counters) {
		if (profile->options.call_trees)
			arena_adopt(&profile->arena, &counter->stacks.bytes.arena);
		stack_table_free(&counter->stacks);
	}
	interner_free(&deriver.contexts);
	vec_free(&deriver.callers);
	vec_free(&deriver.stacks);
	return done;
}

struct stacks *stacks_new(void)
{
	struct stacks *stacks = malloc(sizeof *stacks);
	if (stacks)
		*stacks = (struct stacks){ .steps.lock = BUSY_LOCK };
	return stacks;
}

void stacks_free(struct stacks *stacks)
{
	if (!stacks)
		return;
	interner_free(&stacks->steps.bytes);
	vec_free(&stacks->sites);
	vec_free(&stacks->paths);
	vec_free(&stacks->passages);
	vec_free(&stacks->rows);
	free(stacks);
}
