#include "analysis/profile/callers.h"

#include "analysis/profile/row_counter.h"
#include "base/parallel_sort.h"

enum { STACKS_AHEAD = 4 };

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

/* What the stacks through one call add up to. */
struct call_sums {
	uint64_t period, first;
	const struct row *own; /* of the stack that appeared first */
	uint32_t depth;	       /* of the deepest */
	uint64_t latency;
};

/* A position in the beginning that the last stacks have shared. It is settled once for all of them. */
struct open_call {
	struct row *row; /* NULL if that is counted further out, or is the stack's own */
	uint32_t step, first_path;
	bool continues; /* the stack before `first_path` came here the same way */
	struct call_sums sums;
};

struct deriver {
	struct profile *profile;
	bool of_code[MAX_KEY_WORDS];
	struct interner contexts;   /* an event, and the keys that a sample's callers share with it */
	VEC(struct caller) callers; /* by step */
	VEC(struct counted_stack) stacks;

	VEC(struct open_call) open;
	uint32_t path_count;
	uint32_t own_position; /* where the last stack's own row first came up as a caller */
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

/* `continues`: the path before `tails` has the same steps up to and including their start. */
static bool add_passage(struct profile *profile, const struct row *row, struct tails tails, uint32_t depth,
			bool continues)
{
	struct stacks *stacks = profile->stacks;
	struct row_calls *calls = &stacks->rows.items[row->calls - 1];
	if (!profile->options.call_trees)
		return true;
	calls->depth = MAX(calls->depth, depth - tails.start);
	struct tails *last = continues && calls->passages ? &stacks->passages.items[calls->passages - 1].tails : NULL;
	if (last && last->high == tails.low && last->start == tails.start) {
		last->high = tails.high;
		return true;
	}
	if (stacks->passages.count == UINT32_MAX ||
	    !vec_append(&stacks->passages, (struct passage){ tails, calls->passages }))
		return false;
	calls->passages = (uint32_t)stacks->passages.count;
	return true;
}

static void add_sums(struct call_sums *sums, struct call_sums more)
{
	*sums = (struct call_sums){ sums->period + more.period, MIN(sums->first, more.first),
				    more.first < sums->first ? more.own : sums->own, MAX(sums->depth, more.depth),
				    sums->latency + more.latency };
}

static void add_to_caller(const struct profile *profile, const struct open_call *call, uint32_t position)
{
	const struct layout *layout = &profile->layout;
	struct row *row = call->row;
	row->counts[layout->children_slot] += call->sums.period;
	if (layout->children_latency_slot)
		row->counts[layout->children_latency_slot] += call->sums.latency;
	uint64_t appearance = call->sums.first + MIN(position + 1, APPEARANCES_PER_SAMPLE - 1);
	if (row->counts[SLOT_SAMPLES] || appearance >= row->first)
		return;
	row->first = appearance;
	if (layout->task_slot)
		row->counts[layout->task_slot] = call->sums.own->counts[layout->task_slot];
	if (layout->address_slot)
		row->counts[layout->address_slot] = step_at(&profile->stacks->steps, call->step)->ip;
}

/* Settles the calls from this position on. */
static bool close_calls(struct deriver *deriver, uint32_t kept)
{
	struct profile *profile = deriver->profile;
	while (deriver->open.count > kept) {
		uint32_t position = (uint32_t)--deriver->open.count;
		const struct open_call *call = &deriver->open.items[position];
		if (position)
			add_sums(&deriver->open.items[position - 1].sums, call->sums);
		if (!call->row)
			continue;
		profile->stacks->rows.items[call->row->calls - 1].open_at = 0;
		add_to_caller(profile, call, position);
		if (!add_passage(profile, call->row, (struct tails){ call->first_path, deriver->path_count, position },
				 call->sums.depth, call->continues))
			return false;
	}
	return true;
}

/* NULL when memory runs out. */
static struct row *row_of_caller(struct deriver *deriver, const struct counted_stack *stack, uint32_t id)
{
	struct caller *caller = &deriver->callers.items[id];
	if (caller->context == stack->context)
		return caller->row;
	const struct step *step = step_at(&deriver->profile->stacks->steps, id);
	uint32_t keys[MAX_KEY_WORDS];
	for (uint32_t at = 0; at < deriver->profile->layout.key_words; at++)
		keys[at] = deriver->of_code[at] ? step->keys[at] : stack->keys[at];
	*caller = (struct caller){ row_of(deriver->profile, keys, stack->keys[-1]), stack->context };
	return caller->row;
}

/* `shared` of its steps are those of the stack before. */
static bool open_calls(struct deriver *deriver, const struct counted_stack *stack, const struct row *own,
		       uint32_t shared)
{
	struct profile *profile = deriver->profile;
	const uint32_t *steps = stack->keys + profile->layout.key_words;
	if (!vec_reserve(&deriver->open, stack->depth))
		return false;
	deriver->own_position = UINT32_MAX;
	for (uint32_t position = (uint32_t)deriver->open.count; position < stack->depth; position++) {
		struct row *row = row_of_caller(deriver, stack, steps[position]);
		if (!row)
			return false;
		struct row_calls *calls = &profile->stacks->rows.items[row->calls - 1];
		bool counts_here = row != own && !calls->open_at;
		if (row == own)
			deriver->own_position = MIN(deriver->own_position, position);
		if (counts_here)
			calls->open_at = position + 1;
		deriver->open.items[deriver->open.count++] = (struct open_call){ counts_here ? row : NULL,
										 steps[position],
										 deriver->path_count,
										 shared > position,
										 { .first = UINT64_MAX } };
	}
	add_sums(&vec_last(&deriver->open).sums, (struct call_sums){ stack->counts->period, stack->counts->first, own,
								     stack->depth, stack->counts->latency });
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
	uint32_t skipped = profile->layout.key_words, path = deriver->path_count;
	bool continues = sorts_stacks(profile) && stack > deriver->stacks.items && stack[-1].context == stack->context;
	uint32_t shared = continues ? common_steps(stack[-1].keys + skipped, stack->keys + skipped,
						   MIN(stack[-1].depth, stack->depth))
				    : 0;
	const struct row *own = row_of(profile, stack->keys, stack->keys[-1]);
	if (!own || (profile->options.call_trees && !add_path(profile->stacks, stack->keys + skipped, stack)))
		return false;
	/* A stack does not count for its own row as a caller, so it shares no call of that row with its neighbours. */
	uint32_t kept = MIN(MIN(shared, deriver->own_position), row_calls_of(profile, own).open_at - 1);
	if (!close_calls(deriver, kept) ||
	    !add_passage(profile, own, (struct tails){ path, path + 1 }, stack->depth, shared) ||
	    (profile->layout.children_slot && !open_calls(deriver, stack, own, shared)))
		return false;
	deriver->path_count++;
	return true;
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
		if (!list_stacks(deriver, counter, event_indexes) ||
		    !branch_history_hand_over(&counter->history, &profile->stacks->notes, &profile->arena))
			return false;
	if (sorts_stacks(profile))
		parallel_sort(profile->jobs, deriver->stacks.items, deriver->stacks.count, sizeof(struct counted_stack),
			      compare_stacks, &profile->layout.key_words);
	vec_each(stack, &deriver->stacks) {
		if (stack + STACKS_AHEAD < deriver->stacks.items + deriver->stacks.count) {
			__builtin_prefetch(stack[STACKS_AHEAD].counts);
			for (uint32_t at = 0; at < stack[STACKS_AHEAD].depth; at += CACHE_LINE / sizeof *stack->keys)
				__builtin_prefetch(stack[STACKS_AHEAD].keys + at);
		}
		if (!add_stack(deriver, stack))
			return false;
	}
	return close_calls(deriver, 0);
}

bool stacks_derive(struct profile *profile, const uint32_t *event_indexes)
{
	const struct layout *layout = &profile->layout;
	struct deriver deriver = { profile, .path_count = (uint32_t)profile->stacks->paths.count };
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
	vec_free(&deriver.open);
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
	table_free(&stacks->notes);
	free(stacks);
}
