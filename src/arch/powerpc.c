/* 64-bit powerpc up to POWER10, in either byte order: arithmetic and branches. */
#include "arch/powerpc.h"

enum { NOP = 0x60000000, GROUP_ENDING_NOP = 0x60420000, TRAP = 0x7fe00008, SPR_LINK = 8, SPR_COUNTER = 9 };

/* The manual numbers bits from the top. The mask wraps around if it begins after its end. */
static uint64_t mask_between(uint32_t begin, uint32_t end, uint32_t size)
{
	uint64_t from_begin = low_bits(size - begin), to_end = low_bits(size) & ~low_bits(size - 1 - end);
	return begin <= end ? from_begin & to_end : from_begin | to_end;
}

/* A rotation is a shift if the mask keeps only the bits that moved up, or only those that came round. */
static void rotate(struct instruction *instruction, uint8_t target, uint8_t source, uint32_t count, uint32_t size,
		   uint64_t mask)
{
	if (!(mask & low_bits(count)))
		emit_bits(instruction, target, source, (int32_t)count, mask);
	else if (!(mask & ~low_bits(count)))
		emit_bits(instruction, target, source, (int32_t)count - (int32_t)size, mask);
	else
		emit_bits(instruction, target, REG_UNKNOWN, 0, mask);
}

static void rotate_word(uint32_t word, struct powerpc_fields fields, struct instruction *instruction)
{
	uint64_t mask = mask_between(small_field(word, 6, 5), small_field(word, 1, 5), 32);
	bool inserts = fields.opcode == 20;
	rotate(instruction, inserts ? REG_TEMP : fields.ra, fields.rt, fields.rb, 32, mask);
	if (inserts)
		emit_insert(instruction, fields.ra, mask);
}

static uint32_t long_shift(uint32_t word)
{
	return small_field(word, 11, 5) | (word & 2) << 4;
}

static void rotate_doubleword(uint32_t word, struct powerpc_fields fields, struct instruction *instruction)
{
	enum { CLEAR_LEFT, CLEAR_RIGHT, CLEAR_BOTH, INSERT };
	uint32_t kind = small_field(word, 2, 3), count = long_shift(word), edge = small_field(word, 6, 5) | (word & 32);
	if (kind > INSERT) {
		clobber(instruction, fields.ra);
		return;
	}
	uint64_t mask = kind == CLEAR_LEFT    ? mask_between(edge, 63, 64)
			: kind == CLEAR_RIGHT ? mask_between(0, edge, 64)
					      : mask_between(edge, 63 - count, 64);
	rotate(instruction, kind == INSERT ? REG_TEMP : fields.ra, fields.rt, count, 64, mask);
	if (kind == INSERT)
		emit_insert(instruction, fields.ra, mask);
}

static bool listed(uint32_t code, const uint16_t *list, size_t count)
{
	while (count && list[count - 1] != code)
		count--;
	return count;
}

/* The forms that may record an overflow, whose opcodes have nine bits. */
static bool decode_arithmetic(struct powerpc_fields fields, struct instruction *instruction)
{
	/* Sums with a carry, high products and quotients. */
	static const uint16_t others[] = { 136, 138, 200, 202, 232, 234, 9,   11,  73,
					   75,	393, 395, 425, 427, 457, 459, 489, 491 };
	switch (fields.extended & 511) {
	case 266: /* add */
	case 10:  /* addc */
		emit_sum(instruction, fields.rt, fields.ra, fields.rb, 1, 0);
		return true;
	case 40: /* subf */
	case 8:	 /* subfc */
		emit_sum(instruction, fields.rt, fields.rb, fields.ra, -1, 0);
		return true;
	case 104: /* neg */
		emit_sum(instruction, fields.rt, REG_ZERO, fields.ra, -1, 0);
		return true;
	case 233: /* mulld */
	case 235: /* mullw */
		emit_pair(instruction, STEP_MULTIPLY, fields.rt, fields.ra, fields.rb);
		return true;
	default:
		if (!listed(fields.extended & 511, others, COUNT_OF(others)))
			return false;
		clobber(instruction, fields.rt);
		return true;
	}
}

static uint8_t special_register(struct powerpc_fields fields)
{
	uint32_t number = fields.ra | (uint32_t)fields.rb << 5;
	return number == SPR_LINK ? REG_LINK : number == SPR_COUNTER ? REG_COUNTER : REG_UNKNOWN;
}

static void decode_other_extended(struct powerpc_fields fields, struct instruction *instruction)
{
	/* Logic, shifts by a register, bit counts and permutations, and moves from vector registers. */
	static const uint16_t write_ra[] = { 60,  284, 412, 476, 24,  27,  536, 539, 792, 794, 26,  58,
					     538, 570, 122, 378, 506, 154, 186, 508, 252, 51,  115, 307,
					     59,  571, 155, 187, 219, 156, 188, 220, 282, 314 };
	/* Moves from special registers, remainders, conditions as numbers, and random numbers. */
	static const uint16_t write_rt[] = { 19, 83, 371, 265, 267, 777, 779, 128, 384, 416, 448, 480, 755, 170, 74 };
	if (fields.extended % 32 == 15)
		emit_pair(instruction, STEP_SELECT, fields.rt, fields.base, fields.rb);
	else if (listed(fields.extended, write_ra, COUNT_OF(write_ra)))
		clobber(instruction, fields.ra);
	else if (listed(fields.extended, write_rt, COUNT_OF(write_rt)))
		clobber(instruction, fields.rt);
	else
		decode_arithmetic(fields, instruction);
}

static void decode_extended(uint32_t word, struct powerpc_fields fields, struct instruction *instruction)
{
	uint8_t target = fields.ra, source = fields.rt;
	switch (fields.extended) {
	case 444: /* or */
		if (source == fields.rb)
			return emit_add(instruction, target, source, 0);
		/* fall through */
	case 316: /* xor */
		return emit_mix(instruction, target, source, fields.rb, 0);
	case 28: /* and */
		return emit_pair(instruction, STEP_AND, target, source, fields.rb);
	case 124: /* nor */
		if (source == fields.rb)
			return emit_sum(instruction, target, REG_ZERO, source, -1, -1);
		return clobber(instruction, target);
	case 954: /* extsb */
		return emit_signed(instruction, target, source, 0, UINT8_MAX);
	case 922: /* extsh */
		return emit_signed(instruction, target, source, 0, UINT16_MAX);
	case 986: /* extsw */
		return emit_signed(instruction, target, source, 0, UINT32_MAX);
	case 824: /* srawi */
		return emit_signed(instruction, target, source, -fields.rb, low_bits(32U - fields.rb));
	case 826: /* sradi */
	case 827:
		return emit_signed(instruction, target, source, -(int32_t)long_shift(word),
				   low_bits(64 - long_shift(word)));
	case 890: /* extswsli */
	case 891:
		emit_signed(instruction, target, source, 0, UINT32_MAX);
		return emit_bits(instruction, target, target, (int32_t)long_shift(word), ~low_bits(long_shift(word)));
	case 339: /* mfspr */
		return emit_add(instruction, fields.rt, special_register(fields), 0);
	case 467: /* mtspr */
		return emit_add(instruction, special_register(fields), source, 0);
	default:
		decode_other_extended(fields, instruction);
	}
}

/* Among the vector instructions are a few that write a general register. */
static void decode_vector(uint32_t word, struct powerpc_fields fields, struct instruction *instruction)
{
	enum { MADDHD = 48, MADDHDU = 49, MADDLD = 51, COUNT_BYTES = 1538, MASKS = 1602, FIRST_EXTRACT_MASK = 8 };
	static const uint16_t extractions[] = { 1549, 1613, 1677, 1805, 1869, 1933, 1228 };
	uint32_t short_code = word & 63, code = word & 2047;
	if (short_code == MADDLD) {
		emit_pair(instruction, STEP_MULTIPLY, REG_TEMP, fields.ra, fields.rb);
		emit_sum(instruction, fields.rt, small_field(word, 6, 5), REG_TEMP, 1, 0);
	} else if (short_code == MADDHD || short_code == MADDHDU || (code == COUNT_BYTES && fields.ra <= 1) ||
		   (code == MASKS && fields.ra & FIRST_EXTRACT_MASK) ||
		   listed(code, extractions, COUNT_OF(extractions))) {
		clobber(instruction, fields.rt);
	}
}

static bool always_taken(struct powerpc_fields fields)
{
	return (fields.rt & 0x14) == 0x14;
}

static void branch(uint32_t word, bool always, int64_t distance, struct instruction *instruction)
{
	bool links = word & 1, absolute = word & 2;
	if (links && distance == 4)
		emit_add(instruction, REG_LINK, REG_IMAGE, (int64_t)(instruction->address + 4));
	else
		go_relative(instruction,
			    links    ? CONTROL_CALL
			    : always ? CONTROL_JUMP
				     : CONTROL_BRANCH,
			    absolute ? (int64_t)((uint64_t)distance - instruction->address) : distance);
}

static void decode_register_branch(uint32_t word, struct powerpc_fields fields, struct instruction *instruction)
{
	enum { BCLR = 16, BCCTR = 528, ADDPCIS = 2 };
	bool always = always_taken(fields);
	if (fields.extended % 32 == ADDPCIS) {
		int64_t high = signed_field((word & 0xffc1) | (uint32_t)fields.ra << 1, 0, 16) * 65536;
		emit_add(instruction, fields.rt, REG_IMAGE, (int64_t)(instruction->address + 4 + (uint64_t)high));
	} else if (fields.extended == BCCTR) {
		go_indirect(instruction, word & 1 ? CONTROL_CALL : always ? CONTROL_JUMP : CONTROL_BRANCH, REG_COUNTER);
	} else if (fields.extended == BCLR) {
		go_indirect(instruction,
			    word & 1 ? CONTROL_CALL
			    : always ? CONTROL_RETURN
				     : CONTROL_RETURN_MAYBE,
			    REG_LINK);
	}
}

static void decode_operation(uint32_t word, struct instruction *instruction)
{
	struct powerpc_fields fields = powerpc_fields(word);
	int64_t immediate = signed_field(word, 0, 16);
	/* The logical instructions come in pairs; the odd one shifts its constant. */
	uint64_t logical = (uint64_t)(word & 0xffff) << (fields.opcode & 1 ? 16 : 0);
	switch (fields.opcode) {
	case 0: /* the zero word that starts a traceback table */
		instruction->control = CONTROL_STOP;
		return;
	case 4:
		return decode_vector(word, fields, instruction);
	case 7: /* mulli */
		return emit_sum(instruction, fields.rt, REG_ZERO, fields.ra, (int32_t)immediate, 0);
	case 8: /* subfic */
		return emit_sum(instruction, fields.rt, REG_ZERO, fields.ra, -1, immediate);
	case 12: /* addic */
	case 13: /* addic. */
		return emit_add(instruction, fields.rt, fields.ra, immediate);
	case 14: /* addi */
		return emit_add(instruction, fields.rt, fields.base, immediate);
	case 15: /* addis */
		return emit_add(instruction, fields.rt, fields.base, immediate * 65536);
	case 16: /* bc */
		return branch(word, always_taken(fields), immediate & ~3, instruction);
	case 17: /* sc */
		instruction->clobbers = BIT(0) | (low_bits(13) & ~low_bits(3));
		return;
	case 18: /* b */
		return branch(word, true, signed_field(word, 0, 26) & ~3, instruction);
	case 19:
		return decode_register_branch(word, fields, instruction);
	case 20: /* rlwimi */
	case 21: /* rlwinm */
		return rotate_word(word, fields, instruction);
	case 23: /* rlwnm */
		return clobber(instruction, fields.ra);
	case 24: /* ori */
	case 25: /* oris */
	case 26: /* xori */
	case 27: /* xoris */
		return emit_mix(instruction, fields.ra, fields.rt, REG_ZERO, logical);
	case 28: /* andi. */
	case 29: /* andis. */
		return emit_bits(instruction, fields.ra, fields.rt, 0, logical);
	case 30:
		return rotate_doubleword(word, fields, instruction);
	case 31:
		return decode_extended(word, fields, instruction);
	case 60: /* xsxexpdp and xsxsigdp take a double apart */
		if (bit_field(word, 2, 9) == 347 && fields.ra <= 1)
			clobber(instruction, fields.rt);
		return;
	default:
		return;
	}
}

static void decode(struct span code, bool big_endian, struct instruction *instruction)
{
	enum { PREFIX = 1 };
	uint32_t word, suffix;
	if (!take_word(code, big_endian, instruction, &word))
		return;
	if (word == NOP || word == GROUP_ENDING_NOP) {
		instruction->control = CONTROL_PADDING;
	} else if (word == TRAP) {
		instruction->control = CONTROL_STOP;
	} else if (word >> 26 == PREFIX) {
		if (take_word(code, big_endian, instruction, &suffix))
			powerpc_decode_prefixed(word, suffix, instruction);
	} else if (!powerpc_decode_memory(word, instruction)) {
		decode_operation(word, instruction);
	}
}

const struct instruction_decoder powerpc_instructions = {
	.decode = decode,
	.abi = {
		.stack_pointer = POWERPC_SP,
		.results = { 3, 4 },
		.arguments = { 3, 4, 5, 6, 7, 8, 9, 10 },
		.argument_count = 8,
		.floats_take_slots = true,
		.toc = POWERPC_TOC,
		.entry = 12,
		.thread = 13,
		.canary = -0x7010,
	},
};
