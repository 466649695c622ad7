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
	walk->block = find_recent_block(walk->blocks, walk->writer, walk->ip, walk->set)
			      ?: find_block(walk->blocks, walk->writer, walk->ip, walk->set);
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

/* Whether the maps stay, and with them the links between blocks. */
static bool change_time(struct pt_walk *walk)
{
	const struct flow_view *view = &walk->writer->view;
	const void *user_space = view->user_space, *kernel_space = view->kernel_space;
	flow_set_time(walk->writer, walk->clock.shown, walk->clock.cycles);
	if (LIKELY(user_space == view->user_space && kernel_space == view->kernel_space))
		return true;
	forget_blocks(walk);
	return false;
}

void walk_show_time(struct pt_walk *walk)
{
	if (!time_is_shown(walk))
		change_time(walk);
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

void walk_past(struct pt_walk *walk, struct pt_block *block, uint64_t end, bool taken)
{
	follow(walk, block, end, taken);
}

/* Of a block or its last instructions. */
static inline __attribute__((always_inline)) void add_run(struct pt_walk *walk, const struct flow_run *shape,
							  uint64_t target, uint32_t flags)
{
	walk->instructions += shape->instructions;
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
static bool add_run_with_new_time(struct pt_walk *walk, const struct pt_block *block, uint64_t target, uint32_t flags)
{
	stop_before_branch(walk, block);
	bool maps_stay = change_time(walk);
	add_run(walk, &(struct flow_run){ .size = block->run.last_size, 1, block->run.last_size, block->run.set },
		target, flags);
	return maps_stay;
}

/* Whether the maps stay. */
static inline __attribute__((always_inline)) bool add_decided_run(struct pt_walk *walk, const struct pt_block *block,
								  uint64_t target, uint32_t flags)
{
	if (UNLIKELY(!time_is_shown(walk)))
		return add_run_with_new_time(walk, block, target, flags);
	add_run(walk, &block->run, target, flags);
	return true;
}

/*
 * Passes the branches that the trace is silent about. It stops at a block that holds `stop` or leads to `exit`, and
 * needs no code if it is at the former.
 */
static inline __attribute__((always_inline)) uint32_t walk_on(struct pt_walk *walk, uint64_t stop, uint64_t exit)
{
	for (struct circle_finder finder = { 0 }; stop == NOWHERE || walk->ip != stop;) {
		struct pt_block *block = current_block(walk);
		if (UNLIKELY(!block))
			return GAP_NO_CODE;
		if (block->end >= END_CONDITIONAL || (stop != NOWHERE && stop - walk->ip < block->run.size))
			break;
		uint64_t start = walk->ip, end = start + block->run.size,
			 target = end + (uint64_t)(int64_t)block->distance;
		if (exit != NOWHERE && target == exit)
			break;
		if (UNLIKELY(closes_circle(&finder, start)))
			return GAP_ENDLESS_LOOP;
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

uint32_t walk_outcomes(struct pt_walk *walk, struct pt_outcomes *tnt)
{
	uint64_t bits = tnt->bits;
	for (uint32_t left = tnt->count; left; left--) {
		uint32_t gap = walk_on(walk, NOWHERE, NOWHERE);
		if (UNLIKELY(gap))
			return gap;
		struct pt_block *block = walk->block;
		bool taken = bits >> (left - 1) & 1;
		uint64_t end = walk->ip + block->run.size;
		if (block->end == END_CONDITIONAL) {
			uint64_t target = end + (uint64_t)(int64_t)block->distance;
			if (LIKELY(add_decided_run(walk, block, target,
						   TRACED_CONDITIONAL | (taken ? TRACED_BRANCH : 0U))))
				follow(walk, block, end, taken);
			else
				walk_jump(walk, taken ? target : end);
		} else if (block->end != END_RETURN) {
			tnt->count = left;
			return WALKED;
		} else if (UNLIKELY(!taken || !walk->call_count)) {
			return mismatch(walk);
		} else {
			struct pt_call call = pop_call(walk);
			if (LIKELY(add_decided_run(walk, block, call.return_address, block->run.flags) && call.block))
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
	uint32_t gap = walk_on(walk, NOWHERE, NOWHERE);
	if (UNLIKELY(gap || walk->block->end == END_CONDITIONAL))
		return gap ?: mismatch(walk);
	leave_block(walk, target, 0);
	return WALKED;
}

uint32_t walk_to_end(struct pt_walk *walk, uint64_t target)
{
	uint32_t gap = walk_on(walk, NOWHERE, target ?: NOWHERE);
	if (!gap)
		leave_block(walk, target, TRACED_BRANCH | TRACED_END);
	return gap;
}

uint32_t walk_to_address(struct pt_walk *walk, uint64_t ip)
{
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
