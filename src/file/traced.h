/* What a hardware trace says about a sampled operation. No SAMPLE record stores any of this. */
#pragma once

#include "base/util.h"

/* perf's letters for the bits of `branch_flags`, lowest first. */
#define TRACED_FLAG_LETTERS "bcrosyiABExghDtmn"

enum {
	TRACED_BRANCH = 1 << 0,
	TRACED_CALL = 1 << 1,
	TRACED_RETURN = 1 << 2,
	TRACED_CONDITIONAL = 1 << 3,
	TRACED_IN_TRANSACTION = 1 << 10,
	TRACED_MISPREDICTED = 1 << 15,
	TRACED_NOT_TAKEN = 1 << 16,
};

/* What kind of load or store it was. */
enum mem_op { MEM_OP_PLAIN, MEM_OP_MTE, MEM_OP_NV, MEM_OP_MEMCPY, MEM_OP_MEMSET, MEM_OP_SIMD, MEM_OP_GCS };

enum {
	MEM_AFF_DATA_PROCESSING = 1 << 0,
	MEM_AFF_FLOATING_POINT = 1 << 1,
	MEM_AFF_PREDICATED = 1 << 2,
	MEM_AFF_ATOMIC = 1 << 3,
	MEM_AFF_EXCLUSIVE = 1 << 4,
	MEM_AFF_ACQUIRE_RELEASE = 1 << 5,
	MEM_AFF_SCATTER_GATHER = 1 << 6,
	MEM_AFF_CONDITIONAL = 1 << 7,
};

enum simd_kind { SIMD_NONE, SIMD_ASE, SIMD_SVE, SIMD_SME };
enum simd_predicate { PREDICATE_NONE, PREDICATE_DISABLED, PREDICATE_PARTIAL, PREDICATE_EMPTY, PREDICATE_FULL };

/* NULL for SIMD_NONE. */
static inline const char *simd_kind_name(enum simd_kind kind)
{
	static const char *const names[] = { [SIMD_ASE] = "ASE", [SIMD_SVE] = "SVE", [SIMD_SME] = "SME" };
	return NAME_AT(names, kind, NULL);
}

struct traced {
	uint32_t branch_flags;			     /* TRACED_* */
	uint16_t issue_latency, translation_latency; /* in cycles; the total is the sample's weight */
	uint8_t mem_op;				     /* enum mem_op */
	uint8_t mem_aff;			     /* MEM_AFF_* */
	uint8_t simd;				     /* enum simd_kind */
	uint8_t predicate;			     /* enum simd_predicate */
};
