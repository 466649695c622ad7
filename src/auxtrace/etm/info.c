#include "auxtrace/etm/info.h"

/* Version 0 does not count a block's parameters. */
enum { FIRST_V3_PARAMETERS = 4, FIRST_V4_PARAMETERS = 7 };

struct etm_info etm_info_start(const struct record *record)
{
	struct etm_info info = { .in = record_body(record) };
	cursor_skip(&info.in, 8);
	for (size_t i = 0; i < ETM_HEADER_WORDS; i++)
		info.header[i] = cursor_u64(&info.in);
	info.blocks_left = (uint32_t)info.header[ETM_WORD_PMU_AND_CPUS];
	if (info.header[ETM_WORD_VERSION] > ETM_NEWEST_VERSION)
		cursor_abandon(&info.in);
	return info;
}

bool etm_info_next(struct etm_info *info, struct etm_block *block)
{
	struct cursor *in = &info->in;
	if (!next_entry(in, &info->blocks_left))
		return false;
	block->magic = cursor_u64(in);
	block->cpu = cursor_u64(in);
	uint64_t usual = block->magic == ETM_MAGIC_V3 ? FIRST_V3_PARAMETERS : FIRST_V4_PARAMETERS;
	block->parameters = cursor_words(in, info->header[ETM_WORD_VERSION] ? cursor_u64(in) : usual);
	if (block->magic != ETM_MAGIC_V3 && block->magic != ETM_MAGIC_V4 && block->magic != ETM_MAGIC_ETE)
		cursor_abandon(in);
	return !cursor_overran(in);
}

enum etm_register etm_register_at(uint64_t magic, uint32_t place)
{
	return MIN(place + (magic == ETM_MAGIC_V4 && place >= ETM_DEVARCH), ETM_REGISTERS);
}
