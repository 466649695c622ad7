#include "auxtrace/pt/walk.h"

#define NOWHERE UINT64_MAX

void walk_jump(struct pt_walk *walk, uint64_t ip)
{
	walk->ip = ip;
	walk->block = NULL;
	walk->link = NULL;
}

static void forget_blocks(struct pt_walk *walk)
{
	walk_jump(walk, walk->ip);
	for (size_t i = 0; i < RETURN_STACK_SIZE; i++)
		walk->calls[i].block = NULL;
}

bool walk_resume(struct pt_walk *walk, struct flow_writer *writer)
{
	struct flow_world *world = writer->world;
	walk->writer = writer;
	walk->blocks = world->workspace = world->workspace ?: calloc(1, sizeof *walk->blocks);
	forget_blocks(walk);
	writer->out_of_memory |= !walk->blocks;
	return walk->blocks;
}

static inline struct pt_block *current_block(struct pt_walk *walk)
{
	if (LIKELY(walk->block))
		return walk->block;
	walk->block = find_block(walk->blocks, walk->writer, walk->ip, walk->set);
	if (walk->block && walk->link && (uintptr_t)walk->block->code == walk->linked_code)
		*walk->link = walk->block;
	return walk->block;
}

bool walk_has_code(struct pt_walk *walk)
{
	return current_block(walk);
}

static inline bool time_is_shown(const struct pt_walk *walk)
{
	return walk->writer->time == walk->clock.shown && walk->writer->cycles == walk->clock.cycles;
}

static void set_time(struct pt_walk *walk, uint64_t time, uint64_t cycles)
{
	const struct flow_view *view = &walk->writer->view;
	const void *user_space = view->user_space, *kernel_space = view->kernel_space;
	flow_set_time(walk->writer, time, cycles);
	if (UNLIKELY(user_space != view->user_space || kernel_space != view->kernel_space))
		forget_blocks(walk);
}

/* Leaves so many instructions for a later run. */
static void add_folded_runs(struct pt_walk *walk, uint64_t left)
{
	while (walk->fold.instructions > left) {
		uint16_t count = (uint16_t)MIN(walk->fold.instructions - left, UINT16_MAX);
		flow_add_run(walk->writer, (struct flow_run){ .instructions = count, .flags = FLOW_FOLDED });
		walk->fold.instructions -= count;
	}
}

void walk_unfold(struct pt_walk *walk)
{
	if (!TAKE(walk->fold.until))
		return;
	/* The cycles were not counted at the next instruction. */
	add_folded_runs(walk, 1);
	set_time(walk, walk->fold.time, walk->fold.cycles);
	add_folded_runs(walk, 0);
	flow_expect_time(walk->writer, walk->clock.time, walk->instructions);
}

static void try_folding(struct pt_walk *walk, uint64_t now)
{
	/* More than nearly any packet leads through. Should one do, the sample comes a little late. */
	enum { MARGIN = 2048 };
	const struct flow_writer *writer = walk->writer;
	uint64_t period_end = now | (writer->sampling_ticks - 1);
	walk_unfold(walk);
	/* Without any time, only the instructions of all earlier sections tell where a period ends. */
	if (writer->sampling_ticks && !walk->clock.time)
		return;
	if (period_end == walk->fold.sampled_period && period_end - now > MARGIN &&
	    MAX(now, walk->clock.shown) < writer->view.until)
		walk->fold = (struct pt_fold){ MIN(period_end - MARGIN, writer->view.until),
					       .first_run = writer->page.runs.count };
	walk->fold.sampled_period = period_end;
}

/* Before the walk for a packet. */
static inline void choose_detail(struct pt_walk *walk)
{
	uint64_t now = walk->clock.time + walk->instructions;
	if (walk->writer->may_fold && UNLIKELY(now >= walk->fold.until))
		try_folding(walk, now);
	walk->fold.time = walk->clock.shown;
	walk->fold.cycles = walk->clock.cycles;
}

/* Whether it ends the call of the last run, which is then taken back. */
static inline bool fold_return(struct pt_walk *walk, uint64_t target)
{
	struct flow_page *page = &walk->writer->page;
	const struct flow_run *last = page->runs.count > walk->fold.first_run ? &vec_last(&page->runs) : NULL;
	if (!last || !(last->flags & TRACED_CALL) || flow_run_end(last) != target || last->target == target)
		return false;
	walk->fold.instructions += last->instructions;
	page->runs.count--;
	return true;
}

static inline void add_folded_branch(struct pt_walk *walk, const struct flow_run *shape, uint64_t target,
				     uint32_t flags)
{
	if (UNLIKELY(walk->fold.instructions > UINT16_MAX))
		add_folded_runs(walk, 0);
	*flow_new_run(walk->writer) =
		(struct flow_run){ walk->ip, target, shape->size, (uint16_t)TAKE(walk->fold.instructions),
				   .flags = (uint16_t)(flags | FLOW_FOLDED) };
}

void walk_show_time(struct pt_walk *walk)
{
	walk_unfold(walk);
	if (!time_is_shown(walk))
		set_time(walk, walk->clock.shown, walk->clock.cycles);
}

void walk_add_branch(struct pt_walk *walk, uint64_t from, uint64_t to, uint32_t flags)
{
	walk_show_time(walk);
	flow_add_run(walk->writer, (struct flow_run){ from, to, .set = (uint8_t)walk->set,
						      (uint16_t)(TRACED_BRANCH | flags | walk->lasting_flags) });
}

/* Goes on at the block after one that ends at `end`, or at its target. */
static inline void follow(struct pt_walk *walk, struct pt_block *block, uint64_t end, bool taken)
{
	int64_t distance = block->distance & -(int32_t)taken;
	walk->ip = end + (uint64_t)distance;
	walk->block = block->next[taken];
	if (LIKELY(walk->block))
		return;
	walk->link = &block->next[taken];
	walk->linked_code = (uintptr_t)block->code + block->run.size + (uintptr_t)distance;
}

static inline void push_call(struct pt_walk *walk, struct pt_block *block, uint64_t return_address)
{
	walk->calls[++walk->call_top % RETURN_STACK_SIZE] = (struct pt_call){ return_address, block };
	walk->call_count += walk->call_count < RETURN_STACK_SIZE;
}

static inline struct pt_call pop_call(struct pt_walk *walk)
{
	walk->call_count--;
	return walk->calls[walk->call_top-- % RETURN_STACK_SIZE];
}

/* Of a block or its last instructions. */
static inline __attribute__((always_inline)) void add_run(struct pt_walk *walk, const struct flow_run *shape,
							  uint64_t target, uint32_t flags)
{
	walk->instructions += shape->instructions;
	if (walk->fold.until) {
		walk->fold.instructions += shape->instructions;
		if (flags & TRACED_CALL || (flags & TRACED_RETURN && !fold_return(walk, target)))
			add_folded_branch(walk, shape, target, flags);
		return;
	}
	struct flow_run *run = flow_new_run(walk->writer);
	*run = *shape;
	run->start = walk->ip;
	run->target = target;
	run->flags = (uint16_t)(flags | walk->lasting_flags);
}

static void add_first_instructions(struct pt_walk *walk, const struct pt_block *block, uint16_t size, uint16_t count)
{
	if (count)
		add_run(walk, &(struct flow_run){ .size = size, count, .set = block->run.set }, 0, 0);
	walk_jump(walk, walk->ip + size);
}

static void stop_before_branch(struct pt_walk *walk, const struct pt_block *block)
{
	add_first_instructions(walk, block, block->run.size - block->run.last_size, block->run.instructions - 1);
}

/* A packet's time is that of the branch which it is about, and not that of the code before. */
static void add_run_with_new_time(struct pt_walk *walk, const struct pt_block *block, uint64_t target, uint32_t flags)
{
	stop_before_branch(walk, block);
	walk_show_time(walk);
	add_run(walk, &(struct flow_run){ .size = block->run.last_size, 1, block->run.last_size, block->run.set },
		target, flags);
}

static inline __attribute__((always_inline)) void add_decided_run(struct pt_walk *walk, const struct pt_block *block,
								  uint64_t target, uint32_t flags)
{
	if (walk->fold.until || LIKELY(time_is_shown(walk)))
		add_run(walk, &block->run, target, flags);
	else
		add_run_with_new_time(walk, block, target, flags);
}

/*
 * Passes the branches that the trace is silent about. It stops at a block that holds `stop` or leads to `exit`, and
 * needs no code if it is at the former.
 */
static inline __attribute__((always_inline)) uint32_t walk_on(struct pt_walk *walk, uint64_t stop, uint64_t exit)
{
	/* A circle is found by coming back to the place that was reached after a power of two steps. */
	uint64_t landmark = NOWHERE;
	for (uint64_t steps = 1; stop == NOWHERE || walk->ip != stop; steps++) {
		struct pt_block *block = current_block(walk);
		if (UNLIKELY(!block))
			return GAP_NO_CODE;
		if (block->end >= END_CONDITIONAL || (stop != NOWHERE && stop - walk->ip < block->run.size))
			break;
		uint64_t start = walk->ip, end = start + block->run.size,
			 target = end + (uint64_t)(int64_t)block->distance;
		if (exit != NOWHERE && target == exit)
			break;
		if (UNLIKELY(start == landmark))
			return GAP_ENDLESS_LOOP;
		landmark = steps & (steps - 1) ? landmark : start;
		if (block->end == END_CALL)
			push_call(walk, block, end);
		add_run(walk, &block->run, target, block->run.flags);
		follow(walk, block, end, true);
	}
	return WALKED;
}

static uint32_t mismatch(struct pt_walk *walk)
{
	stop_before_branch(walk, walk->block);
	return GAP_MISMATCH;
}

/*
 * While folding: passes linked blocks up to one that calls, returns or needs a TIP, and gives how many outcomes are
 * left. It has no branch on their kinds, which the host's CPU would keep guessing wrong.
 */
static inline uint32_t pass_jumps(struct pt_walk *walk, uint64_t bits, uint32_t left)
{
	enum { MOST_BLOCKS = 64 };
	struct pt_block *block = walk->block;
	uint64_t instructions = 0;
	for (uint32_t i = 0;
	     i < MOST_BLOCKS && left && BIT(block->end) & (BIT(END_PLAIN) | BIT(END_JUMP) | BIT(END_CONDITIONAL));
	     i++) {
		uint32_t decides = block->end == END_CONDITIONAL;
		struct pt_block *next = block->next[(bits >> (left - 1) | ~decides) & 1];
		if (UNLIKELY(!next))
			break;
		instructions += block->run.instructions;
		left -= decides;
		block = next;
	}
	/* Linked blocks lie as far apart in memory as in their binary. */
	walk->ip += (uint64_t)(intptr_t)((uintptr_t)block->code - (uintptr_t)walk->block->code);
	walk->block = block;
	walk->instructions += instructions;
	walk->fold.instructions += instructions;
	return left;
}

uint32_t walk_outcomes(struct pt_walk *walk, struct pt_outcomes *tnt)
{
	choose_detail(walk);
	uint64_t bits = tnt->bits;
	for (uint32_t left = tnt->count; left; left--) {
		if (walk->fold.until && walk->block && !(left = pass_jumps(walk, bits, left)))
			break;
		uint32_t gap = walk_on(walk, NOWHERE, NOWHERE);
		if (UNLIKELY(gap))
			return gap;
		struct pt_block *block = walk->block;
		bool taken = bits >> (left - 1) & 1;
		uint64_t end = walk->ip + block->run.size;
		if (block->end == END_CONDITIONAL) {
			add_decided_run(walk, block, end + (uint64_t)(int64_t)block->distance,
					TRACED_CONDITIONAL | (taken ? TRACED_BRANCH : 0U));
			follow(walk, block, end, taken);
		} else if (block->end != END_RETURN) {
			tnt->count = left;
			return WALKED;
		} else if (UNLIKELY(!taken || !walk->call_count)) {
			return mismatch(walk);
		} else {
			struct pt_call call = pop_call(walk);
			add_decided_run(walk, block, call.return_address, block->run.flags);
			if (LIKELY(call.block))
				follow(walk, call.block, call.return_address, false);
			else
				walk_jump(walk, call.return_address);
		}
	}
	tnt->count = 0;
	return WALKED;
}

static void leave_block(struct pt_walk *walk, uint64_t target, uint32_t more_flags)
{
	struct pt_block *block = walk->block;
	if (block->end == END_INDIRECT_CALL || block->end == END_CALL)
		push_call(walk, block, walk->ip + block->run.size);
	if (block->end == END_RETURN && walk->call_count)
		pop_call(walk);
	add_decided_run(walk, block, target, block->run.flags | more_flags);
	walk_jump(walk, target);
}

uint32_t walk_to_target(struct pt_walk *walk, uint64_t target)
{
	choose_detail(walk);
	uint32_t gap = walk_on(walk, NOWHERE, NOWHERE);
	if (UNLIKELY(gap || walk->block->end == END_CONDITIONAL))
		return gap ?: mismatch(walk);
	leave_block(walk, target, 0);
	return WALKED;
}

uint32_t walk_to_end(struct pt_walk *walk, uint64_t target)
{
	walk_unfold(walk);
	uint32_t gap = walk_on(walk, NOWHERE, target ?: NOWHERE);
	if (!gap)
		leave_block(walk, target, TRACED_BRANCH | TRACED_END);
	return gap;
}

uint32_t walk_to_address(struct pt_walk *walk, uint64_t ip)
{
	walk_unfold(walk);
	uint32_t gap = walk_on(walk, ip, NOWHERE);
	uint64_t size = ip - walk->ip;
	uint16_t count;
	if (gap || !size)
		return gap;
	if (size >= walk->block->run.size || !count_first_instructions(walk->block, (uint32_t)size, &count))
		return mismatch(walk);
	add_first_instructions(walk, walk->block, (uint16_t)size, count);
	return WALKED;
}
