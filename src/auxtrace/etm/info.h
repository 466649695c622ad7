/* The words of a CoreSight recording's AUXTRACE_INFO record: the registers of each CPU's trace unit. */
#pragma once

#include "file/record.h"

#define ETM_MAGIC_V3 UINT64_C(0x3030303030303030)
#define ETM_MAGIC_V4 UINT64_C(0x4040404040404040)
#define ETM_MAGIC_ETE UINT64_C(0x5050505050505050)

enum { ETM_NEWEST_VERSION = 2 };

/* The PMU's type is in the upper half of its word, and the number of CPUs in the lower. */
enum etm_header_word { ETM_WORD_VERSION, ETM_WORD_PMU_AND_CPUS, ETM_WORD_SNAPSHOT, ETM_HEADER_WORDS };

/* In the order of a block, which for ETMv4 lacks ETM_DEVARCH. Older blocks end early. */
enum etm_register {
	ETM_CONFIGR,
	ETM_TRACEIDR,
	ETM_IDR0,
	ETM_IDR1,
	ETM_IDR2,
	ETM_IDR8,
	ETM_AUTHSTATUS,
	ETM_DEVARCH,
	ETM_TS_SOURCE,
	ETM_REGISTERS,
};

/* Bits of ETM_CONFIGR. */
enum {
	ETM_BROADCASTS_BRANCHES = 1 << 3,
	ETM_COUNTS_CYCLES = 1 << 4,
	ETM_TRACES_CONTEXT_ID = 1 << 6,
	ETM_TRACES_VMID = 1 << 7,
	ETM_STAMPS_TIME = 1 << 11,
	ETM_HAS_RETURN_STACK = 1 << 12,
	ETM_VMID_IS_CONTEXT_ID = 1 << 15, /* CONTEXTIDR_EL2, where a kernel at EL2 keeps the thread */
};

/* The value of ETM_TS_SOURCE for stamps by the CPU's own counter, which TIME_CONV describes. */
enum { ETM_VIRTUAL_TIME = 1 };

/* One CPU's part. It points into the record. */
struct etm_block {
	uint64_t magic, cpu;
	struct words parameters;
};

/* Walks the blocks. */
struct etm_info {
	uint64_t header[ETM_HEADER_WORDS];
	struct cursor in;
	uint64_t blocks_left;
};

struct etm_info etm_info_start(const struct record *record);
/* False after the last. The cursor has then overrun if the record is damaged or of an unknown version. */
bool etm_info_next(struct etm_info *info, struct etm_block *block);

/* Which register is at this place of an ETMv4 or ETE block; ETM_REGISTERS for none. */
enum etm_register etm_register_at(uint64_t magic, uint32_t place);
