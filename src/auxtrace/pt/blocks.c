#include "auxtrace/pt/blocks.h"

#include "arch/arch.h"
#include "arch/instruction_size.h"

enum { MOST_INSTRUCTIONS = 255 };

static const struct {
	uint8_t end;
	uint16_t flags;
} transfers[] = {
	[X86_CONDITIONAL] = { END_CONDITIONAL, TRACED_BRANCH | TRACED_CONDITIONAL },
	[X86_JUMP] = { END_JUMP, TRACED_BRANCH },
	[X86_CALL] = { END_CALL, TRACED_BRANCH | TRACED_CALL },
	[X86_RETURN] = { END_RETURN, TRACED_BRANCH | TRACED_RETURN },
	[X86_INDIRECT_JUMP] = { END_INDIRECT, TRACED_BRANCH },
	[X86_INDIRECT_CALL] = { END_INDIRECT_CALL, TRACED_BRANCH | TRACED_CALL },
	[X86_FAR_CALL] = { END_INDIRECT, TRACED_BRANCH | TRACED_CALL },
	[X86_FAR_RETURN] = { END_INDIRECT, TRACED_BRANCH | TRACED_RETURN },
	[X86_INTERRUPT] = { END_INDIRECT, TRACED_BRANCH | TRACED_CALL | TRACED_INTERRUPT },
	[X86_INTERRUPT_RETURN] = { END_INDIRECT, TRACED_BRANCH | TRACED_RETURN | TRACED_INTERRUPT },
	[X86_SYSTEM_CALL] = { END_INDIRECT, TRACED_BRANCH | TRACED_CALL | TRACED_SYSTEM },
	[X86_SYSTEM_RETURN] = { END_INDIRECT, TRACED_BRANCH | TRACED_RETURN | TRACED_SYSTEM },
	[X86_VM_ENTRY] = { END_INDIRECT, TRACED_BRANCH | TRACED_CALL | TRACED_VM_ENTRY },
};

static struct pt_block decode_block(struct span code, enum instruction_set set)
{
	struct pt_block block = { .code = code.data, .run.set = (uint8_t)set };
	while (HOST_DECODES_X86 && set != SET_NONE && !block.run.flags && block.run.instructions < MOST_INSTRUCTIONS) {
		struct x86_step step = x86_step_at(
			(struct span){ code.data + block.run.size, code.size - block.run.size }, set == SET_X86_64);
		if (!step.size)
			break;
		block.run.size += (uint16_t)step.size;
		block.run.instructions++;
		block.run.last_size = (uint8_t)step.size;
		block.run.flags = transfers[step.transfer].flags;
		block.end = transfers[step.transfer].end;
		block.distance = block.run.flags ? step.distance : 0;
	}
	/* The CPU does not expect a call of the next instruction to return. */
	if (block.end == END_CALL && !block.distance)
		block.end = END_JUMP;
	return block;
}

struct pt_block *find_block(struct pt_blocks *blocks, struct flow_writer *writer, uint64_t address,
			    enum instruction_set set)
{
	struct flow_code code = flow_find_code(writer, address);
	if (!code.bytes.size)
		return NULL;
	union table_value *known = table_put(&blocks->by_code, (uintptr_t)code.bytes.data, set);
	if (known && !known->pointer && (known->pointer = arena_new(&blocks->arena, struct pt_block)))
		*(struct pt_block *)known->pointer = decode_block(code.bytes, set);
	struct pt_block *block = known ? known->pointer : NULL;
	writer->out_of_memory |= !block;
	if (!block || !block->run.instructions) {
		writer->world->missing = NULL;
		return NULL;
	}
	if (!code.changes)
		*recent_block_at(blocks, address) =
			(struct recent_block){ address, space_of(&writer->view, address), block };
	return block;
}

struct pt_block *link_ahead(struct pt_block *block, bool taken)
{
	enum { MOST_JUMPS = 16 };
	struct pt_block *next = block->next[taken];
	block->jumped[taken] = 0;
	for (uint32_t jumps = 0; next && is_mere_jump(next); jumps++) {
		block->jumped[taken] += next->run.instructions;
		next = jumps < MOST_JUMPS ? next->next[true] : NULL;
	}
	block->passed[taken] = block->run.instructions + block->jumped[taken];
	return block->ahead[taken] = next;
}

bool count_first_instructions(const struct pt_block *block, uint32_t size, uint16_t *count)
{
	uint32_t at = 0;
	for (*count = 0; at < size; ++*count)
		at += MAX(instruction_size(block->run.set, (struct span){ block->code + at, block->run.size - at }), 1);
	return at == size;
}

void pt_blocks_free(struct pt_blocks *blocks)
{
	table_free(&blocks->by_code);
	arena_free(&blocks->arena);
	free(blocks);
}
