/* What the payload of an operation packet means. One table of bit patterns gives both the meaning and the text. */
#pragma once

#include "auxtrace/spe/packet.h"
#include "base/out.h"
#include "file/traced.h"

enum spe_access { SPE_NO_ACCESS, SPE_LOAD, SPE_STORE };

struct spe_operation {
	uint8_t access;	      /* enum spe_access */
	uint8_t simd;	      /* enum simd_kind */
	uint8_t mem_op;	      /* enum mem_op */
	uint8_t mem_aff;      /* MEM_AFF_* */
	uint8_t branch_flags; /* the TRACED_* bits that tell the kind of a branch */
	uint8_t branch_type;  /* as in a branch stack */
};

/* Bits 4:3 of a branch's payload. Older CPUs leave them zero. */
enum spe_linkage { LINKAGE_UNKNOWN, LINKAGE_CALL, LINKAGE_RETURN, LINKAGE_NEITHER };
enum { SPE_LINKAGE_SHIFT = 3, SPE_BRANCH_CONDITIONAL = 1 };

static inline enum spe_linkage spe_linkage_of(uint8_t payload)
{
	return (enum spe_linkage)bit_field(payload, SPE_LINKAGE_SHIFT, 2);
}

/* What a newer CPU would say of this A64 instruction. */
enum spe_linkage spe_linkage_of_instruction(uint32_t word);
struct spe_operation spe_operation_of(enum spe_class op_class, uint8_t payload);
/* As `report -D` shows it. `op_class` is the packet's index, so it may be the invalid 3. */
void print_spe_operation(struct out *out, uint32_t op_class, uint8_t payload);

/* perf counts vector arithmetic as well as loads and stores. */
static inline bool spe_is_memory_operation(struct spe_operation operation)
{
	return operation.access | operation.simd;
}
