#include "analysis/memory/access_kind.h"

#include "file/data_src.h"

static uint32_t when(bool condition, uint32_t kinds)
{
	return condition ? kinds : 0;
}

/* With a count of hops, "remote" may be as near as the next core. */
static bool is_remote(struct data_source source)
{
	return source.remote && !source.hops;
}

static uint32_t hit_kinds(struct data_source source)
{
	bool modified = source.snoop & SNOOP_HIT_MODIFIED;
	uint32_t peer = when(source.snoopx & SNOOPX_PEER, KIND(LOCAL_PEER));
	uint32_t state = source.snoop & SNOOP_HIT ? KIND(DRAM_SHARED) : KIND(DRAM_EXCLUSIVE);
	bool remote_ram = source.level & (LEVEL_REMOTE_RAM_1 | LEVEL_REMOTE_RAM_2) || is_remote(source);

	return when(source.level & LEVEL_UNCACHED, KIND(LOAD_UNCACHED)) | when(source.level & LEVEL_IO, KIND(LOAD_IO)) |
	       when(source.level & LEVEL_FILL_BUFFER, KIND(FILL_BUFFER_HIT)) |
	       when(source.level & LEVEL_L1, KIND(L1_HIT)) |
	       when(source.level & LEVEL_L2, (modified ? KIND(LOCAL_HITM) : KIND(L2_HIT)) | peer) |
	       when(source.level & LEVEL_L3, (modified ? KIND(LOCAL_HITM) : KIND(LLC_HIT)) | peer) |
	       when(source.level & LEVEL_LOCAL_RAM, KIND(LOCAL_DRAM) | state) |
	       when(remote_ram, KIND(REMOTE_DRAM) | state);
}

static uint32_t remote_cache_kinds(struct data_source source)
{
	if (!(source.level & (LEVEL_REMOTE_CACHE_1 | LEVEL_REMOTE_CACHE_2)) && !is_remote(source))
		return 0;
	if (source.snoop & SNOOP_HIT)
		return KIND(REMOTE_HIT);
	if (source.snoop & SNOOP_HIT_MODIFIED)
		return KIND(REMOTE_HITM);
	return when(source.snoopx & SNOOPX_PEER, KIND(REMOTE_HIT) | KIND(REMOTE_PEER));
}

static uint32_t load_kinds(struct data_source source)
{
	return when(source.level & LEVEL_HIT, hit_kinds(source)) | remote_cache_kinds(source) |
	       when(source.level & LEVEL_MISS, KIND(LOAD_MISS));
}

static uint32_t store_kinds(struct data_source source)
{
	bool hit = source.level & LEVEL_HIT, first_level = source.level & LEVEL_L1;
	return when(hit && source.level & LEVEL_UNCACHED, KIND(STORE_UNCACHED)) |
	       when(hit && first_level, KIND(STORE_L1_HIT)) |
	       when(source.level & LEVEL_MISS && first_level, KIND(STORE_L1_MISS)) |
	       when(source.level & LEVEL_NA, KIND(STORE_NO_LEVEL));
}

uint32_t access_kinds(uint64_t data_src, bool has_address, bool mapped)
{
	struct data_source source = data_source_decode(data_src);
	uint32_t kinds = KIND(ANY) | when(source.lock & LOCK_LOCKED, KIND(LOCKED)) |
			 when(source.blocked & BLOCKED_DATA, KIND(BLOCKED_BY_DATA)) |
			 when(source.blocked & BLOCKED_ADDRESS, KIND(BLOCKED_BY_ADDRESS));
	uint32_t unmapped = when(!mapped, KIND(UNMAPPED));

	if (source.access & ACCESS_LOAD)
		return kinds | KIND(LOAD) | (has_address ? load_kinds(source) | unmapped : KIND(LOAD_NO_ADDRESS));
	if (source.access & ACCESS_STORE)
		return kinds | KIND(STORE) | (has_address ? store_kinds(source) | unmapped : KIND(STORE_NO_ADDRESS));
	return kinds | KIND(NEITHER);
}
