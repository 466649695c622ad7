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

void walk_show_time(struct pt_walk *walk)
{
	struct flow_view before = walk->writer->view;
	if (time_is_shown(walk))
		return;
	flow_set_time(walk->writer, walk->clock.shown, walk->clock.cycles);
	if (UNLIKELY(before.user_space != walk->writer->view.user_space ||
		     before.kernel_space != walk->writer->view.kernel_space))
		forget_blocks(walk);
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

static inline void add_run(struct pt_walk *walk, struct flow_run run, uint64_t start, uint64_t target)
{
	run.start = start;
	run.target = target;
	run.flags |= walk->lasting_flags;
	walk->instructions += run.instructions;
	flow_add_run(walk->writer, run);
}

static void add_first_instructions(struct pt_walk *walk, const struct pt_block *block, uint16_t size, uint16_t count)
{
	if (count)
		add_run(walk, (struct flow_run){ .size = size, count, .set = block->run.set }, walk->ip, 0);
	walk_jump(walk, walk->ip + size);
}

static void stop_before_branch(struct pt_walk *walk, const struct pt_block *block)
{
	add_first_instructions(walk, block, block->run.size - block->run.last_size, block->run.instructions - 1);
}

/* The block whose branch a packet is about. The packet's time is that branch's, and not that of the code before. */
static inline void add_decided_run(struct pt_walk *walk, const struct pt_block *block, uint64_t target, uint32_t flags)
{
	struct flow_run run = block->run;
	run.flags = (uint16_t)flags;
	if (UNLIKELY(!time_is_shown(walk))) {
		stop_before_branch(walk, block);
		walk_show_time(walk);
		run.size = run.last_size;
		run.instructions = 1;
	}
	add_run(walk, run, walk->ip, target);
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
		add_run(walk, block->run, start, target);
		follow(walk, block, end, true);
	}
	return WALKED;
}

static uint32_t mismatch(struct pt_walk *walk)
{
	stop_before_branch(walk, walk->block);
	return GAP_MISMATCH;
}

uint32_t walk_outcomes(struct pt_walk *walk, struct pt_packet *tnt)
{
	for (uint32_t left = tnt->count; left; left--) {
		uint32_t gap = walk_on(walk, NOWHERE, NOWHERE);
		if (UNLIKELY(gap))
			return gap;
		struct pt_block *block = walk->block;
		bool taken = tnt->payload >> (left - 1) & 1;
		uint64_t end = walk->ip + block->run.size;
		if (block->end == END_CONDITIONAL) {
			add_decided_run(walk, block, end + (uint64_t)(int64_t)block->distance,
					TRACED_CONDITIONAL | (taken ? TRACED_BRANCH : 0U));
			follow(walk, block, end, taken);
		} else if (block->end != END_RETURN) {
			tnt->count = (uint16_t)left;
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
