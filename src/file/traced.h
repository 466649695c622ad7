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
	TRACED_SYSTEM = 1 << 4,
	TRACED_ASYNC = 1 << 5,
	TRACED_INTERRUPT = 1 << 6,
	TRACED_ABORT = 1 << 7,
	TRACED_BEGIN = 1 << 8,
	TRACED_END = 1 << 9,
	TRACED_IN_TRANSACTION = 1 << 10,
	TRACED_VM_ENTRY = 1 << 11,
	TRACED_VM_EXIT = 1 << 12,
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

/* How far a thread has come in an instruction trace. */
struct traced_progress {
	uint64_t time; /* 0 if the trace has none */
	uint64_t instructions, cycles;
};

/* A call that has not returned. Interrupts and system calls are calls too. */
struct traced_call {
	uint64_t target, return_address;
	struct traced_progress entered; /* the call itself is counted already */
};

/* What an instruction trace adds to a sample. visit_code() gives the instruction's bytes. */
struct executed {
	struct traced_progress progress; /* with this instruction */
	/* Since the last sample of this event and CPU that had them; both are 0 unless a cycle count is new here. */
	uint64_t ipc_instructions, ipc_cycles;
	/* Of a return: the call that it ends, or NULL if the trace has not shown it. Calls inside that one end too. */
	const struct traced_call *ended;
	const struct flow_passage *passage; /* or NULL; see auxtrace/flow/passage.h */
	uint32_t depth;			    /* the thread's open calls, after this instruction */
	uint8_t size;			    /* of the instruction; 0 for a branch that none made */
	uint8_t set;			    /* enum instruction_set */
};

/*
 * The attr type of events that only a trace yields, and their configs. A sample's `raw` is 32 bits of flags and, but
 * for EXSTOP, a payload of 64 bits.
 */
#define EVENT_SYNTHESIZED UINT32_C(0x80000000)
enum synthesized { SYNTH_PTWRITE, SYNTH_MWAIT, SYNTH_PWRE, SYNTH_EXSTOP, SYNTH_PWRX, SYNTH_CBR, SYNTH_PSB };

struct traced {
	const struct executed *executed;	     /* NULL unless it is from an instruction trace */
	uint32_t branch_flags;			     /* TRACED_* */
	uint16_t issue_latency, translation_latency; /* in cycles; the total is the sample's weight */
	uint8_t mem_op;				     /* enum mem_op */
	uint8_t mem_aff;			     /* MEM_AFF_* */
	uint8_t simd;				     /* enum simd_kind */
	uint8_t predicate;			     /* enum simd_predicate */
};
