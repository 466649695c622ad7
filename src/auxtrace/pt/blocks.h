/*
 * Basic blocks of x86 code. Each is decoded once from its binary's bytes, whatever address those have in whichever
 * process, and then leads straight to the blocks that may follow it. One thread's own.
 */
#pragma once

#include "auxtrace/flow/flow.h"
#include "base/arena.h"
#include "base/table.h"

/* What the trace says of a block's last instruction. */
enum block_end {
	END_PLAIN, /* nothing, as it is no branch; the block is long enough, or the code ends */
	END_JUMP,
	END_CALL,
	END_CONDITIONAL, /* a TNT bit */
	END_RETURN,	 /* a TNT bit or a TIP */
	END_INDIRECT_CALL,
	END_INDIRECT,
};

struct pt_block {
	/* Of a conditional branch, by its outcome: the first block after any jumps, and the instructions up to there.
	 */
	struct pt_block *ahead[2];
	uint16_t passed[2], jumped[2]; /* the latter are those of the jumps */
	uint8_t end;		       /* enum block_end */
	struct pt_block *next[2]; /* the one after it and the one at its target, once known to be of the same binary */
	const uint8_t *code;
	int32_t distance;    /* from its end to its target */
	struct flow_run run; /* without its addresses, and as if taken */
};

/* It leads on by itself, and calls nothing. */
static inline bool is_mere_jump(const struct pt_block *block)
{
	return block->end <= END_JUMP && !(block->run.flags & TRACED_CALL);
}

enum { RECENT_BLOCK_BITS = 14 };

/* Zeroed, it is empty. */
struct pt_blocks {
	struct recent_block {
		uint64_t address;
		const void *space;
		struct pt_block *block;
	} recent[1 << RECENT_BLOCK_BITS];
	struct table by_code;
	struct arena arena;
};

static inline struct recent_block *recent_block_at(struct pt_blocks *blocks, uint64_t address)
{
	return &blocks->recent[hash_u64(address) >> (64 - RECENT_BLOCK_BITS)];
}

static inline const void *space_of(const struct flow_view *view, uint64_t address)
{
	return address >> 63 ? view->kernel_space : view->user_space;
}

/* In the writer's view. NULL if there is no code, or when memory runs out. */
struct pt_block *find_block(struct pt_blocks *blocks, struct flow_writer *writer, uint64_t address,
			    enum instruction_set set);

/* In the writer's view. NULL if it has not been found there lately. */
static inline struct pt_block *find_recent_block(struct pt_blocks *blocks, const struct flow_writer *writer,
						 uint64_t address, enum instruction_set set)
{
	const struct recent_block *recent = recent_block_at(blocks, address);
	return LIKELY(recent->address == address && recent->space == space_of(&writer->view, address) &&
		      recent->block && recent->block->run.set == set)
		       ? recent->block
		       : NULL;
}

/* Sets a conditional branch's `ahead` for an outcome, and gives it. NULL if the jumps are not linked, or too many. */
struct pt_block *link_ahead(struct pt_block *block, bool taken);
/* How many instructions its first `size` bytes hold, which are fewer than all. False if one goes on past them. */
bool count_first_instructions(const struct pt_block *block, uint32_t size, uint16_t *count);
void pt_blocks_free(struct pt_blocks *blocks);
