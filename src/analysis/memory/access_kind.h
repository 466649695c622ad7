/* The kinds of memory access that `c2c` counts. One access is of several kinds at once. */
#pragma once

#include "base/util.h"

enum access_kind {
	KIND_ANY,
	KIND_LOCKED,
	KIND_BLOCKED_BY_DATA,
	KIND_BLOCKED_BY_ADDRESS,
	KIND_UNMAPPED, /* its code or its data */
	KIND_NEITHER,  /* neither a load nor a store */

	KIND_LOAD,
	KIND_LOAD_NO_ADDRESS,
	KIND_LOAD_UNCACHED,
	KIND_LOAD_IO,
	KIND_LOAD_MISS,
	KIND_FILL_BUFFER_HIT,
	KIND_L1_HIT,
	KIND_L2_HIT,
	KIND_LLC_HIT,
	KIND_REMOTE_HIT,
	KIND_LOCAL_HITM, /* found modified in another core's cache */
	KIND_REMOTE_HITM,
	KIND_LOCAL_PEER, /* found in another core's cache, modified or not */
	KIND_REMOTE_PEER,
	KIND_LOCAL_DRAM,
	KIND_REMOTE_DRAM,
	KIND_DRAM_EXCLUSIVE,
	KIND_DRAM_SHARED,

	KIND_STORE,
	KIND_STORE_NO_ADDRESS,
	KIND_STORE_UNCACHED,
	KIND_STORE_L1_HIT,
	KIND_STORE_L1_MISS,
	KIND_STORE_NO_LEVEL,
	KIND_COUNT,
};

/* Sets of kinds. */
#define KIND(name) (UINT32_C(1) << KIND_##name)
#define HITM_KINDS (KIND(LOCAL_HITM) | KIND(REMOTE_HITM))
#define PEER_KINDS (KIND(LOCAL_PEER) | KIND(REMOTE_PEER))
#define LLC_MISS_KINDS (KIND(LOCAL_DRAM) | KIND(REMOTE_DRAM) | KIND(REMOTE_HIT) | KIND(REMOTE_HITM))
#define LLC_HIT_KINDS (KIND(LLC_HIT) | KIND(LOCAL_HITM))
#define SERVED_LOAD_KINDS (KIND(FILL_BUFFER_HIT) | KIND(L1_HIT) | KIND(L2_HIT) | LLC_HIT_KINDS | LLC_MISS_KINDS)
#define SERVED_STORE_KINDS (KIND(STORE_L1_HIT) | KIND(STORE_L1_MISS) | KIND(STORE_NO_LEVEL))

struct access_counts {
	uint64_t of[KIND_COUNT];
};

/* The kinds of an access, as perf tells them apart. */
uint32_t access_kinds(uint64_t data_src, bool has_address, bool mapped);

static inline void access_counts_add(struct access_counts *counts, uint32_t kinds)
{
	for (; kinds; kinds &= kinds - 1)
		counts->of[__builtin_ctz(kinds)]++;
}

static inline uint64_t access_counts_sum(const struct access_counts *counts, uint32_t kinds)
{
	uint64_t sum = 0;
	for (; kinds; kinds &= kinds - 1)
		sum += counts->of[__builtin_ctz(kinds)];
	return sum;
}
