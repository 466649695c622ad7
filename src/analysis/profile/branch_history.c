#include "analysis/profile/branch_history.h"

#include "resolve/resolver.h"

static bool is_same_branch(const struct taken_branch *a, const struct taken_branch *b)
{
	return a->branch.from == b->branch.from && a->branch.to == b->branch.to;
}

/* How many branches from `at` on repeat the last ones that were kept; 0 if none do. */
static size_t repeated_round(const struct branch_history *history, size_t at)
{
	for (size_t length = 1; length <= MIN(history->kept.count, history->taken.count - at); length++) {
		const struct kept_branch *round = history->kept.items + history->kept.count - length;
		size_t same = 0;
		while (same < length && is_same_branch(&round[same].taken, &history->taken.items[at + same]))
			same++;
		if (same == length)
			return length;
	}
	return 0;
}

/* As in perf, the branch that comes next tells of the rounds that were left out. */
static bool remove_loops(struct branch_history *history)
{
	struct kept_branch next = { 0 };
	history->kept.count = 0;
	for (size_t at = 0; at < history->taken.count;) {
		size_t end = at + repeated_round(history, at);
		if (end == at) {
			next.taken = history->taken.items[at++];
			if (!vec_append(&history->kept, next))
				return false;
			next = (struct kept_branch){ 0 };
			continue;
		}
		for (next.rounds++; at < end; at++)
			next.round_cycles += history->taken.items[at].cycles;
	}
	if (next.rounds) {
		vec_last(&history->kept).rounds += next.rounds;
		vec_last(&history->kept).round_cycles += next.round_cycles;
	}
	return true;
}

static bool add_step(struct branch_history *history, struct stack_entry entry, struct step_notes notes,
		     bool only_resolved)
{
	if (!entry.frame || (only_resolved && !entry.frame->symbol))
		return entry.frame;
	return vec_append(&history->entries, entry) && vec_append(&history->notes, notes);
}

static bool add_branch(struct branch_history *history, const struct visit *visit, const struct kept_branch *kept,
		       bool only_resolved)
{
	const struct branch *branch = &kept->taken.branch;
	struct stack_entry target = { visit_frame_any_mode(visit, branch->to), branch->to };
	struct stack_entry source = { visit_frame_any_mode(visit, branch->from), branch->from };
	struct step_notes of_target = { 1, branch->predicted, branch->mispredicted, branch->abort };
	struct step_notes of_source = {
		.sources = 1, kept->taken.cycles != 0, kept->taken.cycles, kept->rounds, kept->round_cycles
	};
	return add_step(history, target, of_target, only_resolved) &&
	       add_step(history, source, of_source, only_resolved);
}

bool branch_history_read(struct branch_history *history, const struct visit *visit, bool only_resolved,
			 struct stack *stack)
{
	/* Such a stack has become the call chain already. */
	bool of_open_calls = visit->event->attr.branch_sample_type & BRANCH_SAMPLE_CALL_STACK;
	struct taken_branch taken;
	history->taken.count = history->entries.count = history->notes.count = 0;
	for (uint32_t index = 0; !of_open_calls && history->taken.count < visit->resolver->max_stack &&
				 next_taken_branch(&visit->sample.branches, &index, &taken);)
		if (!vec_append(&history->taken, taken))
			return false;
	bool read = remove_loops(history);
	vec_each(kept, &history->kept)
		read = read && add_branch(history, visit, kept, only_resolved);
	for (uint32_t i = 0; read && i < stack->count; i++)
		read = add_step(history, stack->entries[i], (struct step_notes){ 0 }, only_resolved);
	*stack = (struct stack){ history->entries.items, (uint32_t)history->entries.count };
	return read;
}

void step_notes_add(struct step_notes *sum, const struct step_notes *part)
{
	sum->targets += part->targets;
	sum->predicted += part->predicted;
	sum->mispredicted += part->mispredicted;
	sum->aborts += part->aborts;
	sum->sources += part->sources;
	sum->timed += part->timed;
	sum->cycles += part->cycles;
	sum->rounds += part->rounds;
	sum->round_cycles += part->round_cycles;
}

bool branch_history_count(struct branch_history *history, const uint32_t *steps, bool reversed)
{
	size_t count = history->notes.count;
	union table_value *place = table_put(&history->sums, (uintptr_t)steps, 0);
	if (!place || (!place->pointer && !(place->pointer = arena_array(&history->arena, struct step_notes, count))))
		return false;
	struct step_notes *sums = place->pointer;
	for (size_t i = 0; i < count; i++)
		step_notes_add(&sums[reversed ? count - 1 - i : i], &history->notes.items[i]);
	return true;
}

bool branch_history_hand_over(struct branch_history *history, struct table *sums, struct arena *arena)
{
	arena_adopt(arena, &history->arena);
	for (size_t i = 0; i < history->sums.capacity; i++) {
		const struct table_slot *slot = &history->sums.slots[i];
		union table_value *place = slot->used ? table_put(sums, slot->key, 0) : NULL;
		if (place)
			*place = slot->value;
		else if (slot->used)
			return false;
	}
	table_free(&history->sums);
	return true;
}

void branch_history_free(struct branch_history *history)
{
	vec_free(&history->taken);
	vec_free(&history->kept);
	vec_free(&history->entries);
	vec_free(&history->notes);
	table_free(&history->sums);
	arena_free(&history->arena);
}
