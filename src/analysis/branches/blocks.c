#include "analysis/branches/blocks.h"

#include "file/taken_branches.h"
#include "resolve/source_text.h"

static bool count_block(struct block_counter *counter, const struct visit *visit, const struct taken_branch *end,
			const struct taken_branch *before)
{
	struct block_count block = { before ? visit_frame_any_mode(visit, before->branch.to) : NULL,
				     visit_frame_any_mode(visit, end->branch.from), visit->event };
	if (!block.end || (before && !block.start))
		return false;
	if (!block.end->symbol)
		return true;
	if (block.start && (block.start->symbol != block.end->symbol || block.start->object != block.end->object ||
			    block.start->address > block.end->address))
		block.start = NULL;
	union table_value *place = table_put(&counter->events.items[visit->event->index].places, (uintptr_t)block.end,
					     (uintptr_t)block.start);
	if (!place || (!place->number && !vec_append(&counter->list, block)))
		return false;
	place->number = place->number ?: counter->list.count;
	struct block_count *sum = &counter->list.items[place->number - 1];
	sum->runs++;
	sum->predicted += end->branch.predicted;
	sum->mispredicted += end->branch.mispredicted;
	sum->timed_runs += end->cycles != 0;
	sum->cycles += end->cycles;
	return true;
}

bool block_counter_add(struct block_counter *counter, const struct visit *visit)
{
	const struct branch_stack *stack = &visit->sample.branches;
	if (LIKELY(!stack->count) || !records_every_branch(&visit->event->attr))
		return true;
	if (!vec_extend_to(&counter->events, (size_t)visit->event->index + 1))
		return false;
	struct block_totals *totals = &counter->events.items[visit->event->index].totals;
	totals->samples++;
	totals->branches += stack->count;
	struct taken_branch end, before;
	uint32_t index = 0;
	for (bool more = next_taken_branch(stack, &index, &before); more;) {
		end = before;
		more = next_taken_branch(stack, &index, &before);
		totals->cycles += end.cycles;
		if (!visit->filtered && !count_block(counter, visit, &end, more ? &before : NULL))
			return false;
	}
	return true;
}

static enum sift_status count_sample(void *counter, const struct visit *visit, struct out *text, struct sift_error *err)
{
	(void)text;
	TRY_ALLOC(block_counter_add(counter, visit), err);
	return SIFT_OK;
}

bool blocks_start(struct blocks *blocks, uint32_t jobs, struct consumer *consumer)
{
	if (!vec_extend_to(&blocks->counters, jobs))
		return false;
	*consumer = (struct consumer){ blocks->counters.items, sizeof(struct block_counter), .sample = count_sample,
				       .any_order = true };
	return true;
}

static int compare_functions(const struct frame *frame, const struct object *object, const struct symbol *symbol)
{
	return COMPARE((uintptr_t)frame->object, (uintptr_t)object)
		       ?: COMPARE((uintptr_t)frame->symbol, (uintptr_t)symbol);
}

static int compare_ends(const struct frame *a, const struct frame *b)
{
	return compare_functions(a, b->object, b->symbol) ?: COMPARE(a->address, b->address);
}

static int compare_blocks(const void *left, const void *right)
{
	const struct block_count *a = left, *b = right;
	int order = compare_ends(a->end, b->end);
	if (!order)
		order = a->start && b->start ? COMPARE(a->start->address, b->start->address)
					     : COMPARE(!a->start, !b->start);
	return order ?: COMPARE(a->event->index, b->event->index);
}

static void add_block(struct block_count *sum, const struct block_count *part)
{
	sum->runs += part->runs;
	sum->predicted += part->predicted;
	sum->mispredicted += part->mispredicted;
	sum->timed_runs += part->timed_runs;
	sum->cycles += part->cycles;
}

static void free_counters(struct blocks *blocks)
{
	vec_each(counter, &blocks->counters) {
		vec_each(event, &counter->events)
			table_free(&event->places);
		vec_free(&counter->events);
		vec_free(&counter->list);
	}
	vec_free(&blocks->counters);
}

bool blocks_finish(struct blocks *blocks)
{
	vec_each(counter, &blocks->counters) {
		if (!vec_extend_to(&blocks->totals, counter->events.count))
			return false;
		vec_each(event, &counter->events) {
			struct block_totals *sum = &blocks->totals.items[event - counter->events.items];
			sum->samples += event->totals.samples;
			sum->branches += event->totals.branches;
			sum->cycles += event->totals.cycles;
		}
		vec_each(block, &counter->list)
			if (!vec_append(&blocks->list, *block))
				return false;
	}
	free_counters(blocks);
	vec_sort_and_join(&blocks->list, compare_blocks, add_block);
	return true;
}

enum sift_status blocks_finish_timed(struct blocks *blocks, struct notes *notes, struct sift_error *err)
{
	TRY_ALLOC(blocks_finish(blocks), err);
	uint64_t branches = 0, cycles = 0;
	vec_each(totals, &blocks->totals) {
		branches += totals->branches;
		cycles += totals->cycles;
	}
	if (branches && !cycles)
		notes_add(notes, NOTE_WARNING,
			  "the branches have no cycle counts: the recording CPU does not keep them");
	return SIFT_OK;
}

void blocks_free(struct blocks *blocks)
{
	free_counters(blocks);
	vec_free(&blocks->list);
	vec_free(&blocks->totals);
}

enum sift_status check_has_blocks(const struct recording *recording, struct sift_error *err)
{
	vec_each(event, &recording->events.list)
		if (records_every_branch(&(*event)->attr))
			return SIFT_OK;
	return fail(err, SIFT_UNSUPPORTED, "%s has no stacks of all branches; record with -b or -j any",
		    recording->path);
}

struct block_span blocks_of_function(const struct blocks *blocks, const struct object *object,
				     const struct symbol *symbol)
{
	const struct block_count *list = blocks->list.items;
	size_t first = 0, end = blocks->list.count;
	while (first < end) {
		size_t middle = first + (end - first) / 2;
		if (compare_functions(list[middle].end, object, symbol) < 0)
			first = middle + 1;
		else
			end = middle;
	}
	while (end < blocks->list.count && !compare_functions(list[end].end, object, symbol))
		end++;
	return (struct block_span){ end > first ? list + first : NULL, end - first };
}

bool take_timed_block(struct block_span *rest, const struct event *event, struct timed_block *block)
{
	*block = (struct timed_block){ 0 };
	for (; rest->count && !(block->end && compare_ends(rest->list->end, block->end)); rest->list++, rest->count--) {
		const struct block_count *part = rest->list;
		if (!part->timed_runs || (event && part->event != event))
			continue;
		if (!block->end)
			*block = (struct timed_block){ part->start, part->end };
		block->runs += part->timed_runs;
		block->cycles += part->cycles;
		if (part->start && part->start->address == block->start->address) {
			block->whole_runs += part->timed_runs;
			block->whole_cycles += part->cycles;
		}
	}
	return block->end;
}

static void print_block_end(struct out *out, const struct frame *frame, bool by_line)
{
	if (!frame) {
		out_text(out, "??");
	} else if (by_line) {
		print_source_line(out, frame, FALLBACK_SYMBOL);
	} else {
		out_name(out, frame->name, 0);
		out_char(out, '+');
		out_unsigned(out, frame->address - frame->symbol->start, 0);
	}
}

void print_block_range(struct out *out, const struct timed_block *block)
{
	bool by_line = frame_source_line(block->end).path && (!block->start || frame_source_line(block->start).path);
	out_char(out, '[');
	print_block_end(out, block->start, by_line);
	out_text(out, " -> ");
	print_block_end(out, block->end, by_line);
	out_char(out, ']');
}
