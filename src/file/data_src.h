/*
 * A sample's data_src: what kind of access it was and which part of the memory system served it. The word's bits lie
 * alike in both byte orders.
 */
#pragma once

#include "base/util.h"

/* Masks, except for the level number. */
enum { ACCESS_NA = 1, ACCESS_LOAD = 2, ACCESS_STORE = 4, ACCESS_PREFETCH = 8, ACCESS_EXECUTE = 0x10 };

enum {
	LEVEL_NA = 1,
	LEVEL_HIT = 2,
	LEVEL_MISS = 4,
	LEVEL_L1 = 8,
	LEVEL_FILL_BUFFER = 0x10,
	LEVEL_L2 = 0x20,
	LEVEL_L3 = 0x40,
	LEVEL_LOCAL_RAM = 0x80,
	LEVEL_REMOTE_RAM_1 = 0x100,
	LEVEL_REMOTE_RAM_2 = 0x200,
	LEVEL_REMOTE_CACHE_1 = 0x400,
	LEVEL_REMOTE_CACHE_2 = 0x800,
	LEVEL_IO = 0x1000,
	LEVEL_UNCACHED = 0x2000,
};

enum level_number {
	LEVEL_NUMBER_UNSET,
	LEVEL_NUMBER_L1,
	LEVEL_NUMBER_L2,
	LEVEL_NUMBER_L3,
	LEVEL_NUMBER_L4,
	LEVEL_NUMBER_L2_MISS_BUFFER,
	LEVEL_NUMBER_MEMORY_SIDE_CACHE,
	LEVEL_NUMBER_L0,
	LEVEL_NUMBER_UNCACHED,
	LEVEL_NUMBER_CXL,
	LEVEL_NUMBER_IO,
	LEVEL_NUMBER_ANY_CACHE,
	LEVEL_NUMBER_FILL_BUFFER,
	LEVEL_NUMBER_RAM,
	LEVEL_NUMBER_PERSISTENT,
	LEVEL_NUMBER_NA,
};

enum { SNOOP_NA = 1, SNOOP_NONE = 2, SNOOP_HIT = 4, SNOOP_MISS = 8, SNOOP_HIT_MODIFIED = 0x10 };
enum { SNOOPX_FORWARD = 1, SNOOPX_PEER = 2 };
enum { LOCK_NA = 1, LOCK_LOCKED = 2 };
enum { TLB_NA = 1, TLB_HIT = 2, TLB_MISS = 4, TLB_L1 = 8, TLB_L2 = 0x10, TLB_WALKER = 0x20, TLB_FAULT = 0x40 };
enum { BLOCKED_NA = 1, BLOCKED_DATA = 2, BLOCKED_ADDRESS = 4 };

struct data_source {
	uint8_t access;	      /* ACCESS_* */
	uint16_t level;	      /* LEVEL_* */
	uint8_t level_number; /* enum level_number; where it is set, it overrides the levels of `level` */
	bool remote;
	uint8_t hops;
	uint8_t snoop, snoopx, lock, tlb, blocked;
};

static inline struct data_source data_source_decode(uint64_t word)
{
	return (struct data_source){
		.access = (uint8_t)bit_field(word, 0, 5),
		.level = (uint16_t)bit_field(word, 5, 14),
		.snoop = (uint8_t)bit_field(word, 19, 5),
		.lock = (uint8_t)bit_field(word, 24, 2),
		.tlb = (uint8_t)bit_field(word, 26, 7),
		.level_number = (uint8_t)bit_field(word, 33, 4),
		.remote = bit_field(word, 37, 1),
		.snoopx = (uint8_t)bit_field(word, 38, 2),
		.blocked = (uint8_t)bit_field(word, 40, 3),
		.hops = (uint8_t)bit_field(word, 43, 3),
	};
}

static inline uint64_t data_source_encode(struct data_source source)
{
	return source.access | (uint64_t)source.level << 5 | (uint64_t)source.snoop << 19 |
	       (uint64_t)source.lock << 24 | (uint64_t)source.tlb << 26 | (uint64_t)source.level_number << 33 |
	       (uint64_t)source.remote << 37 | (uint64_t)source.snoopx << 38 | (uint64_t)source.blocked << 40 |
	       (uint64_t)source.hops << 43;
}
