/* arm64: arithmetic and branches. Instructions are little-endian, whatever the order of the data. */
#include "arch/arm64.h"

static uint32_t register_bits(uint32_t word)
{
	return word >> 31 ? 64 : 32;
}

/* The repeating pattern of a logical instruction's constant. */
static uint64_t logical_constant(uint32_t word)
{
	uint32_t rotation = small_field(word, 16, 6), ones = small_field(word, 10, 6);
	uint32_t size_code = (uint32_t)bit_field(word, 22, 1) << 6 | (~ones & 63);
	if (size_code < 2)
		return 0;
	uint32_t size = 1U << (31 - __builtin_clz(size_code));
	uint64_t pattern = low_bits(ones % size + 1);
	if (rotation % size)
		pattern = (pattern >> rotation % size | pattern << (size - rotation % size)) & low_bits(size);
	for (; size < 64; size *= 2)
		pattern |= pattern << size;
	return pattern & low_bits(register_bits(word));
}

static void decode_logical_constant(uint32_t word, struct instruction *instruction)
{
	enum { AND, ORR, EOR, ANDS };
	uint32_t operation = small_field(word, 29, 2);
	uint8_t target = operation == ANDS ? register_or_zero(word, 0) : small_field(word, 0, 5);
	if (operation == ORR || operation == EOR)
		emit_mix(instruction, target, register_or_zero(word, 5), REG_ZERO, logical_constant(word));
	else
		emit_bits(instruction, target, register_or_zero(word, 5), 0, logical_constant(word));
}

static void decode_move_wide(uint32_t word, struct instruction *instruction)
{
	enum { MOVN = 0, MOVK = 3 };
	uint32_t operation = small_field(word, 29, 2), shift = 16U * small_field(word, 21, 2);
	uint64_t constant = bit_field(word, 5, 16) << shift;
	uint8_t target = register_or_zero(word, 0);
	emit_add(instruction, operation == MOVK ? REG_TEMP : target, REG_ZERO,
		 (int64_t)(operation == MOVN ? ~constant : constant));
	if (operation == MOVK)
		emit_insert(instruction, target, (uint64_t)UINT16_MAX << shift);
}

/* Shifts, extensions, and the extraction and insertion of fields. */
static void decode_bit_field(uint32_t word, struct instruction *instruction)
{
	enum { SBFM, BFM };
	uint32_t operation = small_field(word, 29, 2), bits = register_bits(word);
	uint32_t rotation = small_field(word, 16, 6) % bits, top = small_field(word, 10, 6) % bits;
	uint8_t target = register_or_zero(word, 0), source = register_or_zero(word, 5);
	int32_t shift = top >= rotation ? -(int32_t)rotation : (int32_t)(bits - rotation);
	uint64_t mask = shift <= 0 ? low_bits(top - rotation + 1) : low_bits(top + 1) << shift;
	if (operation == SBFM)
		return emit_signed(instruction, target, source, shift, mask);
	emit_bits(instruction, operation == BFM ? REG_TEMP : target, source, shift, mask);
	if (operation == BFM)
		emit_insert(instruction, target, mask);
}

static void decode_immediate(uint32_t word, struct instruction *instruction)
{
	uint8_t target = register_or_zero(word, 0);
	switch (small_field(word, 23, 3)) {
	case 0: /* adr, adrp */
	case 1: {
		uint64_t offset = (uint64_t)signed_field(word, 5, 19) * 4 + bit_field(word, 29, 2);
		uint64_t page = instruction->address & ~low_bits(12);
		return emit_add(instruction, target, REG_IMAGE,
				(int64_t)(word >> 31 ? page + (offset << 12) : instruction->address + offset));
	}
	case 2: { /* add, sub */
		int64_t constant = (int64_t)bit_field(word, 10, 12) << (word & BIT(22) ? 12 : 0);
		return emit_add(instruction, word & BIT(29) ? target : small_field(word, 0, 5), small_field(word, 5, 5),
				word & BIT(30) ? -constant : constant);
	}
	case 4:
		return decode_logical_constant(word, instruction);
	case 5:
		return decode_move_wide(word, instruction);
	case 6:
		return decode_bit_field(word, instruction);
	default:
		return clobber(instruction, target);
	}
}

/* Gives the register that holds the shifted second operand. */
static uint8_t shifted_operand(uint32_t word, struct instruction *instruction)
{
	enum { LSL, LSR, ASR };
	uint32_t bits = register_bits(word), kind = small_field(word, 22, 2), count = small_field(word, 10, 6) % bits;
	uint8_t source = register_or_zero(word, 16);
	if (!count)
		return source;
	if (kind == LSL)
		emit_bits(instruction, REG_TEMP, source, (int32_t)count, low_bits(bits) & ~low_bits(count));
	else if (kind == LSR || kind == ASR)
		emit_bits(instruction, REG_TEMP, source, -(int32_t)count, low_bits(bits - count));
	else
		return REG_UNKNOWN;
	return REG_TEMP;
}

static void decode_logical(uint32_t word, struct instruction *instruction)
{
	enum { ORR = 1, EOR = 2 };
	uint32_t operation = small_field(word, 29, 2);
	uint8_t target = register_or_zero(word, 0), first = register_or_zero(word, 5);
	bool inverts = word & BIT(21);
	bool mixes = operation == ORR || operation == EOR;
	if (inverts && (!mixes || first != REG_ZERO))
		return clobber(instruction, target);
	uint8_t second = shifted_operand(word, instruction);
	if (!mixes)
		emit_pair(instruction, STEP_AND, target, first, second);
	else if (first == REG_ZERO)
		emit_sum(instruction, target, REG_ZERO, second, inverts ? -1 : 1, inverts ? -1 : 0);
	else
		emit_mix(instruction, target, first, second, 0);
}

static void decode_add(uint32_t word, struct instruction *instruction)
{
	int32_t sign = word & BIT(30) ? -1 : 1;
	uint8_t target = register_or_zero(word, 0);
	if (!(word & BIT(21))) {
		uint8_t second = shifted_operand(word, instruction);
		return emit_sum(instruction, target, register_or_zero(word, 5), second, sign, 0);
	}
	uint8_t second = register_or_zero(word, 16);
	uint32_t bits = 8U << small_field(word, 13, 2);
	if (bits < 64) {
		(word & BIT(15) ? emit_signed : emit_bits)(instruction, REG_TEMP, second, 0, low_bits(bits));
		second = REG_TEMP;
	}
	emit_sum(instruction, word & BIT(29) ? target : small_field(word, 0, 5), small_field(word, 5, 5), second,
		 sign * (1 << small_field(word, 10, 3)), 0);
}

static void decode_multiply(uint32_t word, struct instruction *instruction)
{
	uint8_t target = register_or_zero(word, 0), a = register_or_zero(word, 5), b = register_or_zero(word, 16);
	bool high_half = word & BIT(22), widens = word & BIT(21);
	if (high_half)
		return clobber(instruction, target);
	if (widens) {
		emit_signed(instruction, REG_TEMP, a, 0, UINT32_MAX);
		emit_signed(instruction, REG_TEMP2, b, 0, UINT32_MAX);
	}
	emit_pair(instruction, STEP_MULTIPLY, REG_TEMP, widens ? REG_TEMP : a, widens ? REG_TEMP2 : b);
	emit_sum(instruction, target, register_or_zero(word, 10), REG_TEMP, word & BIT(15) ? -1 : 1, 0);
}

static void decode_register(uint32_t word, struct instruction *instruction)
{
	enum { CONDITIONAL_COMPARE = 2, CONDITIONAL_SELECT = 4 };
	uint32_t group = small_field(word, 21, 4);
	uint8_t target = register_or_zero(word, 0);
	if (!(word & BIT(28)))
		return word & BIT(24) ? decode_add(word, instruction) : decode_logical(word, instruction);
	if (word & BIT(24))
		return decode_multiply(word, instruction);
	if (group == CONDITIONAL_SELECT && !(word & BIT(30))) {
		emit_add(instruction, REG_TEMP, register_or_zero(word, 16), small_field(word, 10, 1));
		emit_pair(instruction, STEP_SELECT, target, register_or_zero(word, 5), REG_TEMP);
	} else if (group != CONDITIONAL_COMPARE) {
		clobber(instruction, target);
	}
}

static void decode_system(uint32_t word, struct instruction *instruction)
{
	uint8_t target = register_or_zero(word, 0);
	if (word == 0xd503201f)
		instruction->control = CONTROL_PADDING;
	else if ((word & 0xffffffe0) == 0xd53bd040 ||
		 (word & 0xffffffe0) == 0xd5384100) /* mrs from tpidr_el0, sp_el0 */
		emit_add(instruction, target, REG_THREAD, 0);
	else if ((word & 0xffffffe0) == 0xd538d080 || (word & 0xffffffe0) == 0xd53cd040) /* from tpidr_el1, tpidr_el2 */
		emit_add(instruction, target, REG_CPU, 0);
	else if ((word & 0xffe00000) == 0xd5200000) /* mrs, sysl */
		clobber(instruction, target);
	else if ((word & 0xffe00000) == 0xd4000000) /* svc */
		clobber(instruction, 0);
	else if ((word & 0xffe00000) == 0xd4200000) /* brk */
		instruction->control = CONTROL_STOP;
}

static void decode_control(uint32_t word, struct instruction *instruction)
{
	static const enum control by_register[] = { CONTROL_JUMP, CONTROL_CALL, CONTROL_RETURN, CONTROL_STOP };
	if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
		go_relative(instruction, word >> 31 ? CONTROL_CALL : CONTROL_JUMP, signed_field(word, 0, 26) * 4);
	} else if ((word & 0x7e000000) == 0x34000000 || word >> 24 == 0x54) { /* cbz, cbnz, b.cond */
		go_relative(instruction, CONTROL_BRANCH, signed_field(word, 5, 19) * 4);
	} else if ((word & 0x7e000000) == 0x36000000) { /* tbz, tbnz */
		emit_bits(instruction, REG_TEMP, register_or_zero(word, 0), 0,
			  BIT(small_field(word, 19, 5) + 32 * (word >> 31)));
		go_relative(instruction, CONTROL_BRANCH, signed_field(word, 5, 14) * 4);
	} else if (word >> 25 == 0x6b) {
		go_indirect(instruction, word & BIT(23) ? CONTROL_RETURN : by_register[small_field(word, 21, 2)],
			    register_or_zero(word, 5));
	} else {
		decode_system(word, instruction);
	}
}

/* Floating-point, vector and SVE instructions whose result goes to a general register. */
static void decode_vector(uint32_t word, struct instruction *instruction)
{
	static const struct {
		uint32_t mask, value;
	} writers[] = {
		{ 0x5f26fc00, 0x1e200000 }, /* fcvtns and its kin */
		{ 0x5f26fc00, 0x1e240000 }, /* fcvtas, fcvtau */
		{ 0x5f27fc00, 0x1e260000 }, /* fmov, fjcvtzs */
		{ 0x5f3e0000, 0x1e180000 }, /* fcvtzs to fixed point */
		{ 0xbfe0ec00, 0x0e002c00 }, /* smov, umov */
		{ 0xff20e000, 0x0420e000 }, /* cntb, incb, sqincb */
		{ 0xff20f000, 0x04205000 }, /* addvl, addpl, rdvl */
		{ 0xff2ee000, 0x0520a000 }, /* lasta, clasta */
		{ 0xff3fc000, 0x25208000 }, /* cntp */
		{ 0xff38f800, 0x25288800 }, /* incp, sqincp */
	};
	for (size_t i = 0; i < COUNT_OF(writers); i++)
		if ((word & writers[i].mask) == writers[i].value)
			clobber(instruction, (word & 0xff20f000) == 0x04205000 ? small_field(word, 0, 5)
									       : register_or_zero(word, 0));
}

static void decode(struct span code, bool big_endian, struct instruction *instruction)
{
	(void)big_endian;
	uint32_t word;
	if (!take_word(code, false, instruction, &word))
		return;
	uint32_t class = small_field(word, 25, 4);
	if (word >> 16 == 0) /* udf */
		instruction->control = CONTROL_STOP;
	else if ((class & 14) == 8)
		decode_immediate(word, instruction);
	else if ((class & 14) == 10)
		decode_control(word, instruction);
	else if ((class & 5) == 4)
		arm64_decode_memory(word, instruction);
	else if ((class & 7) == 5)
		decode_register(word, instruction);
	else if (class == 2 && word >> 31)
		arm64_decode_sve_memory(word, instruction);
	else
		decode_vector(word, instruction);
}

const struct instruction_decoder arm64_instructions = {
	.decode = decode,
	.abi = {
		.stack_pointer = ARM64_SP,
		.results = { 0, 1 },
		.arguments = { 0, 1, 2, 3, 4, 5, 6, 7 },
		.argument_count = 8,
		.toc = REG_ZERO,
		.entry = REG_ZERO,
		.thread = REG_ZERO,
	},
};
