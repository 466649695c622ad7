/*
 * Vector and predicate registers in samples. Three layouts of the kernel's patches were published, and nothing in a
 * file names its own:
 *
 *	A (v3 to v5)	attr fields from offset 136, a sample's counts in four u16
 *	B (v6, v7)	attr fields from offset 144, the same counts
 *	C (merged)	attr fields from offset 144 in another order, counts in four u64
 *
 * `struct attr` and `struct registers` always hold the merged form. Before any of them, XMM registers took two bits
 * each of the scalar mask; the accessors serve those too.
 */
#pragma once

#include "arch/arch.h"
#include "file/attr.h"
#include "file/registers.h"

enum register_block { USER_REGISTERS, INTERRUPT_REGISTERS };

/* Takes the part of a register block that follows the scalars. More than the attr asked for is an overrun. */
void simd_parse(struct cursor *in, const struct attr *attr, enum register_block block, struct registers *registers);

/* Whether samples of this event may have vector or predicate registers in that block. */
bool simd_requested(const struct attr *attr, enum arch arch, enum register_block block);
/* The recorded words of a register, least significant first; none if it was not recorded. */
struct words simd_vector(const struct registers *registers, enum arch arch, uint32_t number);
struct words simd_predicate(const struct registers *registers, uint32_t number);

/* Lane `index` of a register that is split into lanes of 8, 16, 32 or 64 bits. */
static inline uint64_t simd_lane(struct words vector, uint32_t bits, uint32_t index)
{
	uint64_t word = words_at(vector, index * bits / 64);
	return bits == 64 ? word : bit_field(word, index * bits % 64, bits);
}
