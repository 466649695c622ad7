#include "unwind/arm_index.h"

#include "base/numbers.h"

enum { ENTRY_SIZE = 8, CANNOT_UNWIND = 1, ARM_PC = 15, MAX_OPCODES = 3 + 4 * UINT8_MAX };
#define INLINE_FORM UINT32_C(0x80000000)

struct opcodes {
	uint8_t bytes[MAX_OPCODES];
	size_t count;
};

static struct cursor cursor_at(const struct unwind_section *section, uint64_t offset)
{
	struct cursor in = cursor_over(section->bytes, section->big_endian);
	cursor_skip(&in, offset);
	return in;
}

/* The address that the 31-bit distance at `offset` leads to. */
static uint32_t target_at(const struct unwind_section *section, uint64_t offset)
{
	struct cursor in = cursor_at(section, offset);
	return (uint32_t)(section->address + offset + extend_sign(cursor_u32(&in), 31));
}

static void take_opcodes(struct opcodes *opcodes, uint32_t word, uint32_t count)
{
	while (count--)
		opcodes->bytes[opcodes->count++] = (uint8_t)(word >> count * 8);
}

static bool read_opcodes(struct cursor in, struct opcodes *opcodes)
{
	uint32_t word = cursor_u32(&in), more_words = 0;
	opcodes->count = 0;
	if (!(word & INLINE_FORM)) { /* a personality routine, which lays its data out as GCC's do */
		word = cursor_u32(&in);
		more_words = word >> 24;
		take_opcodes(opcodes, word, 3);
	} else if (bit_field(word, 24, 7) == 0) {
		take_opcodes(opcodes, word, 3);
	} else {
		more_words = (uint8_t)(word >> 16);
		take_opcodes(opcodes, word, 2);
	}
	while (more_words--)
		take_opcodes(opcodes, cursor_u32(&in), 4);
	return !cursor_overran(&in);
}

/* The rule's `cfa` stands for the stack pointer as the opcodes move it. */
static void pop_registers(struct unwind_rule *rule, uint32_t mask)
{
	for (; mask; mask &= mask - 1) {
		rule->saved[__builtin_ctz(mask)] =
			recovery_by_offset(RECOVER_AT_REGISTER, rule->cfa.base, rule->cfa.offset);
		rule->cfa.offset += 4;
	}
}

/* Gives false for an opcode that is reserved or refuses to unwind. */
static bool run_opcode(struct unwind_rule *rule, uint8_t opcode, struct cursor *in)
{
	uint64_t *sp = &rule->cfa.offset;
	uint32_t mask;
	switch (opcode) {
	case 0x00 ... 0x3f:
		*sp += opcode * 4u + 4;
		return true;
	case 0x40 ... 0x7f:
		*sp -= (opcode & 0x3fu) * 4 + 4;
		return true;
	case 0x80 ... 0x8f:
		mask = (opcode & 0xfu) << 12 | (uint32_t)cursor_u8(in) << 4;
		pop_registers(rule, mask);
		return mask != 0;
	case 0x90 ... 0x9c:
	case 0x9e:
		rule->cfa = recovery_by_offset(RECOVER_IS_REGISTER, opcode & 0xf, 0);
		return rule->saved[rule->cfa.base].kind == RECOVER_SAME;
	case 0xa0 ... 0xaf: /* r4 and up, and perhaps the link register */
		pop_registers(rule, ((2u << (opcode & 7)) - 1) << 4 | (opcode & 8u) << 11);
		return true;
	case 0xb0: /* the end */
		cursor_skip(in, cursor_left(in));
		return true;
	case 0xb1:
		mask = cursor_u8(in);
		pop_registers(rule, mask);
		return mask != 0 && mask < 16;
	case 0xb2:
		*sp += 0x204 + cursor_uleb128(in) * 4;
		return true;
	case 0xb3: /* from here on floating-point registers, whose older form takes a word more */
	case 0xc8 ... 0xc9:
		*sp += (cursor_u8(in) & 0xfu) * 8 + (opcode == 0xb3 ? 12 : 8);
		return true;
	case 0xb8 ... 0xbf:
	case 0xd0 ... 0xd7:
		*sp += (opcode & 7u) * 8 + (opcode < 0xd0 ? 12 : 8);
		return true;
	default:
		return false;
	}
}

static bool compile_opcodes(const struct opcodes *opcodes, const struct stack_abi *abi, struct unwind_rule *rule)
{
	*rule = (struct unwind_rule){ .cfa = recovery_by_offset(RECOVER_IS_REGISTER, abi->sp, 0) };
	struct cursor in = cursor_over((struct span){ opcodes->bytes, opcodes->count }, false);
	while (cursor_left(&in))
		if (!run_opcode(rule, cursor_u8(&in), &in))
			return false;
	rule->return_address = rule->saved[rule->saved[ARM_PC].kind == RECOVER_SAME ? abi->link : ARM_PC];
	if (rule->return_address.kind == RECOVER_SAME)
		rule->return_address = recovery_by_offset(RECOVER_IS_REGISTER, abi->link, 0);
	rule_pack(rule, abi);
	return !cursor_overran(&in);
}

enum table_result arm_index_compile(const struct unwind_section *index, const struct unwind_section *details,
				    const struct stack_abi *abi, uint64_t address, struct unwind_rule *rule)
{
	size_t low = 0, high = index->bytes.size / ENTRY_SIZE;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (target_at(index, middle * ENTRY_SIZE) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return TABLE_NO_ENTRY;

	uint64_t offset = low * ENTRY_SIZE - 4;
	struct cursor in = cursor_at(index, offset), data = cursor_slice(&in, 4), peek = data;
	uint32_t word = cursor_u32(&peek);
	if (word == CANNOT_UNWIND)
		return TABLE_NO_ENTRY;
	if (!(word & INLINE_FORM))
		data = cursor_at(details, target_at(index, offset) - details->address);
	struct opcodes opcodes;
	return read_opcodes(data, &opcodes) && compile_opcodes(&opcodes, abi, rule) ? TABLE_FOUND : TABLE_BROKEN;
}
