/* Decodes a function and joins its basic blocks. */

#include "types/flow/function.h"

enum { MAX_INSTRUCTIONS = 1 << 18, MAX_BLOCKS = 1 << 15, EPILOGUE_LENGTH = 12 };

static bool decode_ranges(struct function *function)
{
	struct program *program = function->program;
	vec_each(range, &function->ranges) {
		struct span bytes =
			linkage_code(&program->linkage, range->start, range->end - range->start, &function->arena);
		size_t size = bytes.size;
		for (size_t at = 0; at < size; at += vec_last(&function->code).size) {
			if (function->code.count == MAX_INSTRUCTIONS ||
			    !function_allocated(function, vec_reserve(&function->code, function->code.count + 1)))
				return false;
			decode_instruction(program->instructions, (struct span){ bytes.data + at, size - at },
					   function->lane->catalog.big_endian, range->start + at,
					   &function->code.items[function->code.count++]);
		}
	}
	return function_allocated(function, vec_extend_to(&function->sites, function->code.count));
}

uint32_t instruction_from(const struct function *function, uint64_t address)
{
	size_t low = 0, high = function->code.count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (function->code.items[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return (uint32_t)low;
}

static uint32_t instruction_at(const struct function *function, uint64_t address)
{
	uint32_t index = instruction_from(function, address);
	return index < function->code.count && function->code.items[index].address == address ? index : NO_INDEX;
}

uint32_t block_of(const struct function *function, uint32_t instruction)
{
	size_t low = 0, high = function->blocks.count - 1;
	while (high - low > 1) {
		size_t middle = (low + high) / 2;
		if (function->blocks.items[middle].first <= instruction)
			low = middle;
		else
			high = middle;
	}
	return (uint32_t)low;
}

/* A kernel calls a tracer from each function, and hides its returns and indirect calls from the branch predictor. */
static void see_through_thunk(struct instruction *instruction, const char *name)
{
	static const char indirect[] = "__x86_indirect_thunk_";
	static const char *const registers[] = { "rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp",
						 "r8",	"r9",  "r10", "r11", "r12", "r13", "r14", "r15" };
	if (same_text(name, "__fentry__") || same_text(name, "_mcount"))
		instruction->control = CONTROL_NEXT;
	if (ends_with(name, "_return_thunk") && instruction->control == CONTROL_JUMP)
		instruction->control = CONTROL_RETURN;
	for (size_t reg = 0;
	     starts_with(name, indirect) && instruction->control == CONTROL_CALL && reg < COUNT_OF(registers); reg++)
		if (same_text(name + strlen(indirect), registers[reg]))
			instruction->target_register = (uint8_t)reg;
}

static void find_callee(struct function *function, uint32_t index)
{
	struct instruction *call = &function->code.items[index];
	const struct program *program = function->program;
	const char *name = NULL;
	struct routine callee = { 0 };
	uint64_t start = call->target, end;
	if (program->linkage.is_kernel && call->target_register == REG_IMAGE)
		name = module_callee(&program->linkage, call->target)
			       ?: linkage_symbol(&program->linkage, call->target, &start, &end);
	if (name)
		see_through_thunk(call, name);
	/* A jump may also lead to a cold part of this function. powerpc has a second entry after two instructions. */
	bool enters = call->control == CONTROL_CALL ||
		      (call->control == CONTROL_JUMP && name && call->target - start <= 2 * sizeof(uint32_t));
	if (!enters)
		return;
	if (call->target_register != REG_IMAGE || !program->format->find_routine(function->lane, call->target, &callee))
		callee.ref = program->format->find_callee(function, call->address + call->size, name);
	function->sites.items[index].callee = catalog_signature(&function->lane->catalog, callee.ref);
}

static bool jumps(const struct instruction *instruction)
{
	return instruction->control == CONTROL_JUMP || instruction->control == CONTROL_BRANCH;
}

static uint32_t jump_target(const struct function *function, const struct instruction *instruction)
{
	bool direct = jumps(instruction) && instruction->target_register == REG_IMAGE;
	return direct ? instruction_at(function, instruction->target) : NO_INDEX;
}

static bool falls_through(const struct function *function, uint32_t index)
{
	const struct instruction *instruction = &function->code.items[index];
	const struct signature *callee = function->sites.items[index].callee;
	if (index + 1 == function->code.count || instruction[1].address != instruction->address + instruction->size)
		return false;
	if (instruction->control == CONTROL_CALL)
		return !callee || !callee->never_returns;
	return instruction->control != CONTROL_JUMP && instruction->control != CONTROL_RETURN &&
	       instruction->control != CONTROL_STOP;
}

static bool split_blocks(struct function *function, uint32_t entry)
{
	uint32_t count = (uint32_t)function->code.count;
	AUTO_FREE bool *starts = calloc(count + 1, sizeof *starts);
	if (!function_allocated(function, starts))
		return false;
	starts[entry] = starts[count] = true;
	for (uint32_t i = 0; i < count; i++) {
		const struct instruction *instruction = &function->code.items[i];
		uint32_t target = jump_target(function, instruction);
		if (instruction->control == CONTROL_CALL ||
		    (instruction->control == CONTROL_JUMP && target == NO_INDEX))
			find_callee(function, i);
		if (target != NO_INDEX)
			starts[target] = true;
		starts[i + 1] |= jumps(instruction) || !falls_through(function, i);
	}
	for (uint32_t first = 0, end = 1; end <= count; end++) {
		if (!starts[end])
			continue;
		if (!function_allocated(function, vec_append(&function->blocks, (struct block){ first, end })))
			return false;
		first = end;
	}
	struct block dispatch = { count, count, { NO_INDEX, NO_INDEX } };
	return function_allocated(function, vec_append(&function->blocks, dispatch)) &&
	       function->blocks.count <= MAX_BLOCKS;
}

/* An indirect jump just after the frame was released is a call in tail position. */
static bool uses_jump_table(const struct function *function, const struct block *block)
{
	const struct instruction *last = &function->code.items[block->end - 1];
	if (!jumps(last) || last->target_register == REG_IMAGE)
		return false;
	for (uint32_t i = block->end; i-- > block->first && block->end - i < EPILOGUE_LENGTH;) {
		const struct instruction *instruction = &function->code.items[i];
		for (const struct step *step = instruction->steps; step < instruction->steps + instruction->step_count;
		     step++)
			if (step->kind == STEP_SUM && step->target == function->abi->stack_pointer)
				return step->constant < 0;
	}
	return true;
}

static bool only_pads(const struct function *function, const struct block *block)
{
	for (uint32_t i = block->first; i < block->end; i++)
		if (function->code.items[i].control != CONTROL_PADDING)
			return false;
	return true;
}

/* Jump tables are not read: every block that nothing else leads to may be the target of any of them. */
static void link_blocks(struct function *function, uint32_t entry)
{
	struct block *blocks = function->blocks.items;
	uint32_t dispatch = (uint32_t)function->blocks.count - 1;
	for (uint32_t i = 0; i < dispatch; i++) {
		uint32_t last = blocks[i].end - 1, target = jump_target(function, &function->code.items[last]);
		blocks[i].next[0] = target != NO_INDEX			    ? block_of(function, target)
				    : uses_jump_table(function, &blocks[i]) ? dispatch
									    : NO_INDEX;
		blocks[i].next[1] = NO_INDEX;
		if (blocks[i].next[0] != NO_INDEX)
			blocks[blocks[i].next[0]].source_count++;
	}
	for (uint32_t i = 0; i < dispatch; i++) {
		bool orphan = !blocks[i].source_count && i != entry;
		if (orphan && only_pads(function, &blocks[i]))
			continue;
		blocks[i].dispatched = orphan && blocks[dispatch].source_count;
		blocks[i].source_count += blocks[i].dispatched;
		if (falls_through(function, blocks[i].end - 1)) {
			blocks[i].next[1] = i + 1;
			blocks[i + 1].source_count++;
		}
	}
}

static void add_source(struct function *function, uint32_t block, uint32_t source)
{
	if (block == NO_INDEX)
		return;
	struct block *to = &function->blocks.items[block];
	function->sources.items[to->first_source + to->source_count++] = source;
}

static bool list_sources(struct function *function)
{
	uint32_t total = 0, count = (uint32_t)function->blocks.count;
	vec_each(block, &function->blocks) {
		block->first_source = total;
		total += block->source_count;
		block->source_count = 0;
	}
	if (!function_allocated(function, vec_extend_to(&function->sources, total + 1)))
		return false;
	for (uint32_t i = 0; i < count; i++) {
		add_source(function, function->blocks.items[i].next[0], i);
		add_source(function, function->blocks.items[i].next[1], i);
		if (function->blocks.items[i].dispatched)
			add_source(function, i, count - 1);
	}
	return true;
}

struct visit_point {
	uint32_t block, edge;
};

/* Takes the next successor of a block in a depth-first search; NO_INDEX after the last. */
static uint32_t next_successor(const struct function *function, struct visit_point *point)
{
	const struct block *blocks = function->blocks.items;
	bool dispatches = point->block == function->blocks.count - 1;
	while (point->edge < (dispatches ? point->block : 2)) {
		uint32_t edge = point->edge++;
		uint32_t next = !dispatches		  ? blocks[point->block].next[edge]
				: blocks[edge].dispatched ? edge
							  : NO_INDEX;
		if (next != NO_INDEX)
			return next;
	}
	return NO_INDEX;
}

/* Appends what a root reaches, in reverse postorder. Blocks that were seen have a rank other than 0 meanwhile. */
static void order_from(struct function *function, uint32_t root, struct visit_point *stack)
{
	struct block *blocks = function->blocks.items;
	size_t depth = 0, start = function->order.count;
	if (blocks[root].rank)
		return;
	blocks[root].rank = 1;
	stack[depth++] = (struct visit_point){ root };
	while (depth) {
		uint32_t next = next_successor(function, &stack[depth - 1]);
		if (next == NO_INDEX) {
			function->order.items[function->order.count++] = stack[--depth].block;
		} else if (!blocks[next].rank) {
			blocks[next].rank = 1;
			stack[depth++] = (struct visit_point){ next };
		}
	}
	for (size_t low = start, high = function->order.count - 1; low < high; low++, high--)
		SWAP(function->order.items[low], function->order.items[high]);
}

/* Code that the entry does not reach, such as exception handlers, comes last. It is not let back into the rest. */
static bool order_blocks(struct function *function, uint32_t entry)
{
	uint32_t count = (uint32_t)function->blocks.count;
	struct block *blocks = function->blocks.items;
	AUTO_FREE struct visit_point *stack = calloc(count, sizeof *stack);
	if (!function_allocated(function, stack && vec_reserve(&function->order, count)))
		return false;
	order_from(function, entry, stack);
	size_t reached = function->reached = function->order.count;
	for (uint32_t i = 0; i < count; i++)
		order_from(function, i, stack);
	for (uint32_t rank = 0; rank < count; rank++)
		blocks[function->order.items[rank]].rank = rank;
	vec_each(block, &function->blocks) {
		uint32_t *sources = &function->sources.items[block->first_source], kept = 0;
		for (uint32_t i = 0; i < block->source_count; i++)
			if (block->rank >= reached || blocks[sources[i]].rank < reached)
				sources[kept++] = sources[i];
		block->source_count = kept;
	}
	return true;
}

/* Only the ways that are no loops count, and those come from blocks of lower rank. */
static void find_dominators(struct function *function)
{
	struct block *blocks = function->blocks.items;
	vec_each(number, &function->order) {
		struct block *block = &blocks[*number];
		uint32_t common = NO_INDEX;
		for (uint32_t i = 0; i < block->source_count; i++) {
			uint32_t other = function->sources.items[block->first_source + i];
			if (blocks[other].rank >= block->rank)
				continue;
			while (common != NO_INDEX && common != other) {
				uint32_t *later = blocks[common].rank > blocks[other].rank ? &common : &other;
				uint32_t earlier = later == &common ? other : common;
				*later = blocks[*later].dominator == *later ? earlier : blocks[*later].dominator;
			}
			common = other;
		}
		block->dominator = common == NO_INDEX ? *number : common;
	}
}

bool dominates(const struct function *function, uint32_t earlier, uint32_t block)
{
	const struct block *blocks = function->blocks.items;
	while (blocks[block].rank > blocks[earlier].rank && blocks[block].dominator != block)
		block = blocks[block].dominator;
	return block == earlier;
}

bool read_code(struct function *function)
{
	if (!decode_ranges(function))
		return false;
	uint32_t entry = instruction_at(function, function->entry);
	if (entry == NO_INDEX || !split_blocks(function, entry))
		return false;
	link_blocks(function, block_of(function, entry));
	if (!list_sources(function) || !order_blocks(function, block_of(function, entry)))
		return false;
	find_dominators(function);
	return true;
}
