/* The instructions from an address up to the next waypoint. Each worker keeps those that it has read. */
#pragma once

#include "auxtrace/etm/waypoint.h"
#include "auxtrace/flow/flow.h"

/* A block that is too long, or meets the end of its map, has no waypoint. One without code has no size. */
struct etm_code_block {
	uint64_t start;
	const void *space;  /* NULL if it is not to be kept */
	const void *binary; /* as the world names it if the code is missing */
	struct waypoint waypoint;
	uint16_t size, instructions;
	uint8_t last_size;
	uint8_t set;
	bool with_waits;
};

enum { ETM_KEPT_BLOCKS = 1 << 15 };

struct etm_code_blocks {
	struct etm_code_block slots[ETM_KEPT_BLOCKS];
};

/* Reads no more than `most` bytes. */
struct etm_code_block etm_read_block(const struct flow_writer *writer, uint64_t start, enum instruction_set set,
				     bool with_waits, uint64_t most);

static inline const void *etm_space_of(const struct flow_writer *writer, uint64_t address)
{
	return address >> 63 ? writer->view.kernel_space : writer->view.user_space;
}

/* Valid until the next call. */
static inline const struct etm_code_block *etm_block_at(struct etm_code_blocks *blocks,
							const struct flow_writer *writer, uint64_t start,
							enum instruction_set set, bool with_waits)
{
	const void *space = etm_space_of(writer, start);
	struct etm_code_block *block = &blocks->slots[hash_u64(start ^ (uintptr_t)space) % ETM_KEPT_BLOCKS];
	if (UNLIKELY(block->start != start || block->space != space || !space || block->set != set ||
		     block->with_waits != with_waits))
		*block = etm_read_block(writer, start, set, with_waits, FLOW_MOST_RUN_SIZE);
	return block;
}

bool etm_follows_supervisor_call(const struct flow_writer *writer, uint64_t address, enum instruction_set set);
