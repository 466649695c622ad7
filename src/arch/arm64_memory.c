/* arm64's loads and stores, by the classes of the manual's encoding index. */
#include "arch/arm64.h"

static const char *const size_letters[] = { "b", "h", "", "" };

static void set_operand(uint32_t word, uint32_t flags, uint32_t width, struct instruction *instruction)
{
	instruction->memory.flags |= (uint8_t)flags;
	instruction->memory.width = width;
	instruction->memory.base = small_field(word, 5, 5);
}

/* Moves one general register, whose field starts at bit `lowest`, in the operand's direction. */
static void transfer(uint32_t word, uint32_t lowest, uint32_t width, int64_t offset, struct instruction *instruction)
{
	if (instruction->memory.flags & MEMORY_FLOAT)
		return;
	if (instruction->memory.flags & MEMORY_READ)
		emit_load(instruction, register_or_zero(word, lowest), width, offset);
	else
		emit_store(instruction, register_or_zero(word, lowest), width, offset);
}

/* Indexing modes as both pairs and single registers encode them. */
static void apply_offset(uint32_t mode, int64_t offset, struct instruction *instruction)
{
	enum { POST_INDEX = 1, PRE_INDEX = 3 };
	if (mode != POST_INDEX)
		instruction->memory.displacement = offset;
	if (mode == POST_INDEX || mode == PRE_INDEX)
		emit_add(instruction, instruction->memory.base, instruction->memory.base, offset);
}

/* Takes size, V and opc. Gives the log2 of the width, or -1 for a prefetch. */
static int32_t single_register(uint32_t word, const char *load, const char *store, struct instruction *instruction)
{
	uint32_t size = word >> 30, opc = small_field(word, 22, 2);
	bool vector = word & BIT(26), extends = !vector && opc >= 2, reads = extends || opc & 1;
	if (extends && size == 3)
		return -1;
	if (vector && opc >= 2)
		size = 4;
	set_operand(word,
		    (reads ? MEMORY_READ : MEMORY_WRITE) | (vector ? MEMORY_FLOAT : 0) | (extends ? MEMORY_SIGNED : 0),
		    1U << size, instruction);
	spell(instruction, reads ? load : store);
	if (extends)
		spell(instruction, size == 2 ? "sw" : "s");
	if (!vector)
		spell(instruction, size_letters[size]);
	transfer(word, 0, 1U << size, 0, instruction);
	return (int32_t)size;
}

static void spell_ordering(bool acquires, bool releases, uint32_t size, struct instruction *instruction)
{
	spell(instruction, acquires ? "a" : "");
	spell(instruction, releases ? "l" : "");
	spell(instruction, size_letters[size]);
}

static void decode_atomic(uint32_t word, struct instruction *instruction)
{
	enum { LDAPR = 12 };
	static const char *const names[16] = { "ldadd",	 "ldclr",  "ldeor",  "ldset", "ldsmax",
					       "ldsmin", "ldumax", "ldumin", "swp",   [LDAPR] = "ldapr" };
	uint32_t size = word >> 30, operation = small_field(word, 12, 4);
	bool plain = operation == LDAPR;
	if (!names[operation])
		return clobber(instruction, register_or_zero(word, 0));
	set_operand(word, plain ? MEMORY_READ : MEMORY_READ | MEMORY_WRITE, 1U << size, instruction);
	spell(instruction, names[operation]);
	spell_ordering(!plain && word & BIT(23), word & BIT(22), size, instruction);
	transfer(word, 0, 1U << size, 0, instruction);
}

static void decode_register_offset(uint32_t word, struct instruction *instruction)
{
	int32_t size = single_register(word, "ldr", "str", instruction);
	if (size < 0)
		return;
	instruction->memory.index = register_or_zero(word, 16);
	instruction->memory.scale = (uint8_t)(word & BIT(12) ? 1 << size : 1);
	if (!(word & BIT(13)))
		instruction->memory.flags |= MEMORY_NARROW_INDEX;
}

static void decode_authenticated(uint32_t word, struct instruction *instruction)
{
	set_operand(word, MEMORY_READ, 8, instruction);
	spell(instruction, word & BIT(23) ? "ldrab" : "ldraa");
	transfer(word, 0, 8, 0, instruction);
	int64_t offset = signed_field(bit_field(word, 22, 1) << 9 | bit_field(word, 12, 9), 0, 10) * 8;
	apply_offset(word & BIT(11) ? 3 : 0, offset, instruction);
}

static void decode_single(uint32_t word, struct instruction *instruction)
{
	static const char *const loads[] = { "ldur", "ldr", "ldtr", "ldr" };
	static const char *const stores[] = { "stur", "str", "sttr", "str" };
	uint32_t mode = small_field(word, 10, 2);
	if (word & BIT(24)) {
		int32_t size = single_register(word, "ldr", "str", instruction);
		if (size >= 0)
			instruction->memory.displacement = (int64_t)bit_field(word, 10, 12) << size;
	} else if (!(word & BIT(21))) {
		if (single_register(word, loads[mode], stores[mode], instruction) >= 0)
			apply_offset(mode, signed_field(word, 12, 9), instruction);
	} else if (mode == 0) {
		decode_atomic(word, instruction);
	} else if (mode == 2) {
		decode_register_offset(word, instruction);
	} else {
		decode_authenticated(word, instruction);
	}
}

static void decode_pair(uint32_t word, struct instruction *instruction)
{
	uint32_t opc = word >> 30, mode = small_field(word, 23, 2);
	bool vector = word & BIT(26), reads = word & BIT(22), special = !vector && opc == 1, tags = special && !reads;
	uint32_t width = vector ? 4U << opc : opc >= 2 || tags ? 8 : 4;
	set_operand(word,
		    (reads ? MEMORY_READ : MEMORY_WRITE) | (vector ? MEMORY_FLOAT : 0) |
			    (special && reads ? MEMORY_SIGNED : 0),
		    2 * width, instruction);
	spell(instruction, reads ? "ld" : "st");
	spell(instruction, tags ? "gp" : special ? "psw" : mode == 0 ? "np" : "p");
	transfer(word, 0, width, 0, instruction);
	transfer(word, 10, width, width, instruction);
	apply_offset(mode, signed_field(word, 15, 7) * (tags ? 16 : width), instruction);
}

static void decode_literal(uint32_t word, struct instruction *instruction)
{
	uint32_t opc = word >> 30;
	bool vector = word & BIT(26), extends = !vector && opc == 2;
	if (opc == 3)
		return;
	set_operand(word, MEMORY_READ | (vector ? MEMORY_FLOAT : 0) | (extends ? MEMORY_SIGNED : 0),
		    extends ? 4 : 4U << opc, instruction);
	spell(instruction, extends ? "ldrsw" : "ldr");
	instruction->memory.base = REG_IMAGE;
	instruction->memory.displacement = (int64_t)(instruction->address + (uint64_t)signed_field(word, 5, 19) * 4);
	transfer(word, 0, instruction->memory.width, 0, instruction);
}

static void decode_compare_and_swap(uint32_t word, struct instruction *instruction)
{
	uint32_t size = word >> 30;
	bool pair = !(word & BIT(23));
	set_operand(word, MEMORY_READ | MEMORY_WRITE, (pair ? 8U : 1U) << size, instruction);
	spell(instruction, pair ? "casp" : "cas");
	spell_ordering(word & BIT(22), word & BIT(15), pair ? 3 : size, instruction);
	transfer(word, 16, pair ? 4U << size : 1U << size, 0, instruction);
	if (pair)
		clobber(instruction, register_or_zero(word | (uint32_t)BIT(16), 16));
}

static void decode_exclusive(uint32_t word, struct instruction *instruction)
{
	uint32_t size = word >> 30;
	bool exclusive = !(word & BIT(23)), reads = word & BIT(22), pair = word & BIT(21), ordered = word & BIT(15);
	if (pair && (!exclusive || size < 2))
		return decode_compare_and_swap(word, instruction);
	set_operand(word, reads ? MEMORY_READ : MEMORY_WRITE, (pair ? 2U : 1U) << size, instruction);
	spell(instruction, reads ? "ld" : "st");
	spell(instruction, !exclusive && !ordered ? "l" : "");
	spell(instruction, exclusive && !ordered ? "" : reads ? "a" : "l");
	spell(instruction, pair ? "xp" : exclusive ? "xr" : "r");
	spell(instruction, size_letters[size]);
	transfer(word, 0, 1U << size, 0, instruction);
	if (pair)
		transfer(word, 10, 1U << size, 1 << size, instruction);
	if (exclusive && !reads)
		clobber(instruction, register_or_zero(word, 16));
}

/* ld1 to ld4 and st1 to st4, of whole registers or of one lane. */
static void decode_structures(uint32_t word, struct instruction *instruction)
{
	static const uint8_t registers[16] = { 4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2 };
	static const char *const digits[] = { "", "1", "2", "3", "4" };
	uint32_t opcode = small_field(word, 12, 4), size = small_field(word, 10, 2), elements, width;
	bool reads = word & BIT(22), replicates = false;
	if (word & BIT(24)) {
		uint32_t scale = opcode >> 2;
		replicates = scale == 3;
		elements = ((opcode & 2) | small_field(word, 21, 1)) + 1;
		width = elements << (replicates ? size : scale == 2 ? 2 + (size & 1) : scale);
	} else {
		elements = opcode & 2 ? 1 : registers[opcode];
		width = registers[opcode] * (word & BIT(30) ? 16U : 8U);
	}
	if (!width)
		return;
	set_operand(word, (reads ? MEMORY_READ : MEMORY_WRITE) | MEMORY_FLOAT, width, instruction);
	spell(instruction, reads ? "ld" : "st");
	spell(instruction, digits[elements]);
	spell(instruction, replicates ? "r" : "");
	uint8_t base = instruction->memory.base, step = register_or_zero(word, 16);
	if (word & BIT(23))
		emit_sum(instruction, base, base, step, 1, step == REG_ZERO ? width : 0);
}

/* Ordered accesses with an offset share their class with memory tags and with the copy and set instructions. */
static void decode_ordered_or_tag(uint32_t word, struct instruction *instruction)
{
	uint32_t mode = small_field(word, 10, 2);
	if (word & BIT(21)) {
		instruction->memory.base = small_field(word, 5, 5);
		apply_offset(mode, signed_field(word, 12, 9) * 16, instruction);
		if (mode == 0 && word & BIT(22))
			clobber(instruction, register_or_zero(word, 0));
	} else if (mode != 0) {
		clobber(instruction, register_or_zero(word, 0));
		clobber(instruction, register_or_zero(word, 5));
		clobber(instruction, register_or_zero(word, 16));
	} else if (single_register(word, "ldapur", "stlur", instruction) >= 0) {
		instruction->memory.displacement = signed_field(word, 12, 9);
	}
}

void arm64_decode_memory(uint32_t word, struct instruction *instruction)
{
	switch (small_field(word, 28, 2)) {
	case 0:
		return word & BIT(26) ? decode_structures(word, instruction) : decode_exclusive(word, instruction);
	case 1:
		return word & BIT(24) ? decode_ordered_or_tag(word, instruction) : decode_literal(word, instruction);
	case 2:
		return decode_pair(word, instruction);
	default:
		return decode_single(word, instruction);
	}
}

/* The vector length is not in the code, so the width is that of an element. Only contiguous forms get an address. */
void arm64_decode_sve_memory(uint32_t word, struct instruction *instruction)
{
	static const char *const letters[] = { "b", "h", "w", "d" };
	bool reads = word >> 29 != 7;
	bool indexed = (word & 0xbe00e000) == 0xa4004000 && (word & 0xffc00000) != 0xe5800000;
	bool offset = (word & 0xfe10e000) == (reads ? 0xa400a000 : 0xe400e000);
	uint32_t size = small_field(word, 23, 2), direction = reads ? MEMORY_READ : MEMORY_WRITE;
	if (!(indexed && word >> 29 != 4) && !offset) {
		set_operand(word, direction | MEMORY_FLOAT, 1, instruction);
		instruction->memory.base = REG_UNKNOWN;
		return spell(instruction, reads ? "ld (sve)" : "st (sve)");
	}
	bool extends = reads && size > small_field(word, 21, 2);
	if (extends)
		size = 3 - size;
	set_operand(word, direction | MEMORY_FLOAT, 1U << size, instruction);
	spell(instruction, !reads ? "st1" : extends ? "ld1s" : "ld1");
	spell(instruction, letters[size]);
	instruction->memory.scale = (uint8_t)(1 << size);
	if (!offset)
		instruction->memory.index = register_or_zero(word, 16);
	else if (small_field(word, 16, 4))
		instruction->memory.index = REG_UNKNOWN;
}
