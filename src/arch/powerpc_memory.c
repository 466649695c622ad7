/* powerpc's loads and stores, as tables by instruction form. */
#include "arch/powerpc.h"

enum {
	LOAD = MEMORY_READ,
	STORE = MEMORY_WRITE,
	LOAD_SIGNED = MEMORY_READ | MEMORY_SIGNED,
	LOAD_FLOAT = MEMORY_READ | MEMORY_FLOAT,
	STORE_FLOAT = MEMORY_WRITE | MEMORY_FLOAT,
};

enum variant {
	PLAIN,
	UPDATE,	  /* RA gets the address */
	SWAPPED,  /* the register's bytes are not in the memory's order */
	PAIR,	  /* RT and the next register */
	MULTIPLE, /* RT up to r31 */
	NO_INDEX, /* RB is a length or a function code */
};

struct form {
	const char *name;
	uint8_t flags, width, variant;
};

static const struct form d_forms[56] = {
	[32] = { "lwz", LOAD, 4 },	     [33] = { "lwzu", LOAD, 4, UPDATE },
	[34] = { "lbz", LOAD, 1 },	     [35] = { "lbzu", LOAD, 1, UPDATE },
	[36] = { "stw", STORE, 4 },	     [37] = { "stwu", STORE, 4, UPDATE },
	[38] = { "stb", STORE, 1 },	     [39] = { "stbu", STORE, 1, UPDATE },
	[40] = { "lhz", LOAD, 2 },	     [41] = { "lhzu", LOAD, 2, UPDATE },
	[42] = { "lha", LOAD_SIGNED, 2 },    [43] = { "lhau", LOAD_SIGNED, 2, UPDATE },
	[44] = { "sth", STORE, 2 },	     [45] = { "sthu", STORE, 2, UPDATE },
	[46] = { "lmw", LOAD, 4, MULTIPLE }, [47] = { "stmw", STORE, 4, MULTIPLE },
	[48] = { "lfs", LOAD_FLOAT, 4 },     [49] = { "lfsu", LOAD_FLOAT, 4, UPDATE },
	[50] = { "lfd", LOAD_FLOAT, 8 },     [51] = { "lfdu", LOAD_FLOAT, 8, UPDATE },
	[52] = { "stfs", STORE_FLOAT, 4 },   [53] = { "stfsu", STORE_FLOAT, 4, UPDATE },
	[54] = { "stfd", STORE_FLOAT, 8 },   [55] = { "stfdu", STORE_FLOAT, 8, UPDATE },
};

/* DS and DQ forms: the displacement's low bits choose the instruction. */
static const struct scaled_form {
	uint8_t opcode, selector_mask, selector, unused_bits;
	struct form form;
} scaled_forms[] = {
	{ 58, 3, 0, 3, { "ld", LOAD, 8 } },
	{ 58, 3, 1, 3, { "ldu", LOAD, 8, UPDATE } },
	{ 58, 3, 2, 3, { "lwa", LOAD_SIGNED, 4 } },
	{ 62, 3, 0, 3, { "std", STORE, 8 } },
	{ 62, 3, 1, 3, { "stdu", STORE, 8, UPDATE } },
	{ 62, 3, 2, 3, { "stq", STORE, 16, PAIR } },
	{ 57, 3, 0, 3, { "lfdp", LOAD_FLOAT, 16 } },
	{ 57, 3, 2, 3, { "lxsd", LOAD_FLOAT, 8 } },
	{ 57, 3, 3, 3, { "lxssp", LOAD_FLOAT, 4 } },
	{ 61, 3, 0, 3, { "stfdp", STORE_FLOAT, 16 } },
	{ 61, 3, 2, 3, { "stxsd", STORE_FLOAT, 8 } },
	{ 61, 3, 3, 3, { "stxssp", STORE_FLOAT, 4 } },
	{ 61, 7, 1, 15, { "lxv", LOAD_FLOAT, 16 } },
	{ 61, 7, 5, 15, { "stxv", STORE_FLOAT, 16 } },
	{ 56, 0, 0, 15, { "lq", LOAD, 16, PAIR } },
	{ 6, 15, 0, 15, { "lxvp", LOAD_FLOAT, 32 } },
	{ 6, 15, 1, 15, { "stxvp", STORE_FLOAT, 32 } },
};

/* By extended opcode, without the twins of the D forms. */
static const struct x_form {
	uint16_t extended;
	struct form form;
} x_forms[] = {
	{ 21, { "ldx", LOAD, 8 } },
	{ 53, { "ldux", LOAD, 8, UPDATE } },
	{ 149, { "stdx", STORE, 8 } },
	{ 181, { "stdux", STORE, 8, UPDATE } },
	{ 341, { "lwax", LOAD_SIGNED, 4 } },
	{ 373, { "lwaux", LOAD_SIGNED, 4, UPDATE } },

	{ 52, { "lbarx", LOAD, 1 } },
	{ 116, { "lharx", LOAD, 2 } },
	{ 20, { "lwarx", LOAD, 4 } },
	{ 84, { "ldarx", LOAD, 8 } },
	{ 276, { "lqarx", LOAD, 16, PAIR } },
	{ 694, { "stbcx.", STORE, 1 } },
	{ 726, { "sthcx.", STORE, 2 } },
	{ 150, { "stwcx.", STORE, 4 } },
	{ 214, { "stdcx.", STORE, 8 } },
	{ 182, { "stqcx.", STORE, 16, PAIR } },
	{ 582, { "lwat", LOAD | STORE, 4, NO_INDEX } },
	{ 614, { "ldat", LOAD | STORE, 8, NO_INDEX } },
	{ 710, { "stwat", STORE, 4, NO_INDEX } },
	{ 742, { "stdat", STORE, 8, NO_INDEX } },

	{ 790, { "lhbrx", LOAD, 2, SWAPPED } },
	{ 534, { "lwbrx", LOAD, 4, SWAPPED } },
	{ 532, { "ldbrx", LOAD, 8, SWAPPED } },
	{ 918, { "sthbrx", STORE, 2, SWAPPED } },
	{ 662, { "stwbrx", STORE, 4, SWAPPED } },
	{ 660, { "stdbrx", STORE, 8, SWAPPED } },

	{ 855, { "lfiwax", LOAD_FLOAT, 4 } },
	{ 887, { "lfiwzx", LOAD_FLOAT, 4 } },
	{ 983, { "stfiwx", STORE_FLOAT, 4 } },
	{ 791, { "lfdpx", LOAD_FLOAT, 16 } },
	{ 919, { "stfdpx", STORE_FLOAT, 16 } },
	{ 781, { "lxsibzx", LOAD_FLOAT, 1 } },
	{ 813, { "lxsihzx", LOAD_FLOAT, 2 } },
	{ 12, { "lxsiwzx", LOAD_FLOAT, 4 } },
	{ 76, { "lxsiwax", LOAD_FLOAT, 4 } },
	{ 524, { "lxsspx", LOAD_FLOAT, 4 } },
	{ 588, { "lxsdx", LOAD_FLOAT, 8 } },
	{ 909, { "stxsibx", STORE_FLOAT, 1 } },
	{ 941, { "stxsihx", STORE_FLOAT, 2 } },
	{ 140, { "stxsiwx", STORE_FLOAT, 4 } },
	{ 652, { "stxsspx", STORE_FLOAT, 4 } },
	{ 716, { "stxsdx", STORE_FLOAT, 8 } },

	{ 7, { "lvebx", LOAD_FLOAT, 1 } },
	{ 39, { "lvehx", LOAD_FLOAT, 2 } },
	{ 71, { "lvewx", LOAD_FLOAT, 4 } },
	{ 103, { "lvx", LOAD_FLOAT, 16 } },
	{ 359, { "lvxl", LOAD_FLOAT, 16 } },
	{ 135, { "stvebx", STORE_FLOAT, 1 } },
	{ 167, { "stvehx", STORE_FLOAT, 2 } },
	{ 199, { "stvewx", STORE_FLOAT, 4 } },
	{ 231, { "stvx", STORE_FLOAT, 16 } },
	{ 487, { "stvxl", STORE_FLOAT, 16 } },
	{ 268, { "lxvx", LOAD_FLOAT, 16 } },
	{ 269, { "lxvl", LOAD_FLOAT, 16, NO_INDEX } },
	{ 301, { "lxvll", LOAD_FLOAT, 16, NO_INDEX } },
	{ 332, { "lxvdsx", LOAD_FLOAT, 8 } },
	{ 333, { "lxvpx", LOAD_FLOAT, 32 } },
	{ 364, { "lxvwsx", LOAD_FLOAT, 4 } },
	{ 780, { "lxvw4x", LOAD_FLOAT, 16 } },
	{ 812, { "lxvh8x", LOAD_FLOAT, 16 } },
	{ 844, { "lxvd2x", LOAD_FLOAT, 16 } },
	{ 876, { "lxvb16x", LOAD_FLOAT, 16 } },
	{ 13, { "lxvrbx", LOAD_FLOAT, 1 } },
	{ 45, { "lxvrhx", LOAD_FLOAT, 2 } },
	{ 77, { "lxvrwx", LOAD_FLOAT, 4 } },
	{ 109, { "lxvrdx", LOAD_FLOAT, 8 } },
	{ 396, { "stxvx", STORE_FLOAT, 16 } },
	{ 397, { "stxvl", STORE_FLOAT, 16, NO_INDEX } },
	{ 429, { "stxvll", STORE_FLOAT, 16, NO_INDEX } },
	{ 461, { "stxvpx", STORE_FLOAT, 32 } },
	{ 908, { "stxvw4x", STORE_FLOAT, 16 } },
	{ 940, { "stxvh8x", STORE_FLOAT, 16 } },
	{ 972, { "stxvd2x", STORE_FLOAT, 16 } },
	{ 1004, { "stxvb16x", STORE_FLOAT, 16 } },
	{ 141, { "stxvrbx", STORE_FLOAT, 1 } },
	{ 173, { "stxvrhx", STORE_FLOAT, 2 } },
	{ 205, { "stxvrwx", STORE_FLOAT, 4 } },
	{ 237, { "stxvrdx", STORE_FLOAT, 8 } },
};

/* What may follow the prefix of an eight-byte load or store, by opcode. */
static const struct form eight_byte_forms[64] = {
	[41] = { "lwa", LOAD_SIGNED, 4 },
	[42] = { "lxsd", LOAD_FLOAT, 8 },
	[43] = { "lxssp", LOAD_FLOAT, 4 },
	[46] = { "stxsd", STORE_FLOAT, 8 },
	[47] = { "stxssp", STORE_FLOAT, 4 },
	[50] = { "lxv", LOAD_FLOAT, 16 },
	[51] = { "lxv", LOAD_FLOAT, 16 },
	[54] = { "stxv", STORE_FLOAT, 16 },
	[55] = { "stxv", STORE_FLOAT, 16 },
	[56] = { "lq", LOAD, 16, PAIR },
	[57] = { "ld", LOAD, 8 },
	[58] = { "lxvp", LOAD_FLOAT, 32 },
	[60] = { "stq", STORE, 16, PAIR },
	[61] = { "std", STORE, 8 },
	[62] = { "stxvp", STORE_FLOAT, 32 },
};

/* A call to another module is followed by this reload of the TOC pointer, which leaves it as it was. */
static bool restores_toc(const struct memory_operand *memory, uint8_t rt)
{
	return rt == POWERPC_TOC && memory->base == POWERPC_SP &&
	       (memory->displacement == 24 || memory->displacement == 40);
}

static void load(const struct form *form, uint8_t rt, struct instruction *instruction)
{
	if (form->variant == MULTIPLE)
		instruction->clobbers |= low_bits(32) & ~low_bits(rt);
	else if (form->variant == PAIR)
		instruction->clobbers |= BIT(rt) | BIT(rt | 1);
	else if (form->variant == SWAPPED)
		clobber(instruction, rt);
	else if (!restores_toc(&instruction->memory, rt))
		emit_load(instruction, rt, form->width, 0);
}

/* The caller has set the operand's registers and displacement. */
static bool transfer(const struct form *form, uint8_t rt, struct instruction *instruction)
{
	struct memory_operand *memory = &instruction->memory;
	bool general = !(form->flags & MEMORY_FLOAT);
	spell(instruction, form->name);
	memory->flags = form->flags;
	memory->width = form->variant == MULTIPLE ? 4U * (32U - rt) : form->width;
	if (form->variant == NO_INDEX)
		memory->index = REG_ZERO;

	if (general && form->flags == STORE && form->variant <= UPDATE)
		emit_store(instruction, rt, form->width, 0);
	if (form->variant == UPDATE)
		emit_sum(instruction, memory->base, memory->base, memory->index, 1, memory->displacement);
	if (general && form->flags & MEMORY_READ)
		load(form, rt, instruction);
	return true;
}

static const struct form *find_d_form(uint32_t opcode)
{
	return opcode < COUNT_OF(d_forms) && d_forms[opcode].name ? &d_forms[opcode] : NULL;
}

static bool decode_indexed(struct powerpc_fields fields, struct instruction *instruction)
{
	const struct form *twin = fields.extended % 32 == 23 ? find_d_form(32 + fields.extended / 32) : NULL;
	const struct form *form = twin && twin->variant != MULTIPLE ? twin : NULL;
	for (size_t i = 0; !form && i < COUNT_OF(x_forms); i++)
		if (x_forms[i].extended == fields.extended)
			form = &x_forms[i].form;
	if (!form)
		return false;
	instruction->memory.base = fields.base;
	instruction->memory.index = fields.rb;
	transfer(form, fields.rt, instruction);
	if (form == twin)
		spell(instruction, "x");
	return true;
}

bool powerpc_decode_memory(uint32_t word, struct instruction *instruction)
{
	struct powerpc_fields fields = powerpc_fields(word);
	if (fields.opcode == 31)
		return decode_indexed(fields, instruction);

	const struct form *form = find_d_form(fields.opcode);
	for (size_t i = 0; !form && i < COUNT_OF(scaled_forms); i++) {
		const struct scaled_form *scaled = &scaled_forms[i];
		if (scaled->opcode == fields.opcode && (word & scaled->selector_mask) == scaled->selector) {
			form = &scaled->form;
			word &= ~(uint32_t)scaled->unused_bits;
		}
	}
	if (!form)
		return false;
	instruction->memory.base = fields.base;
	instruction->memory.displacement = signed_field(word, 0, 16);
	return transfer(form, fields.rt, instruction);
}

void powerpc_decode_prefixed(uint32_t prefix, uint32_t word, struct instruction *instruction)
{
	enum { EIGHT_BYTE = 0x04, MODIFIED = 0x06, ADDI = 14 };
	struct powerpc_fields fields = powerpc_fields(word);
	uint32_t type = prefix >> 24;
	int64_t displacement = signed_field((uint64_t)prefix << 16 | (word & 0xffff), 0, 34);
	if (prefix & BIT(20)) {
		fields.base = REG_IMAGE;
		displacement = (int64_t)(instruction->address + (uint64_t)displacement);
	}
	if (type == MODIFIED && fields.opcode == ADDI)
		emit_add(instruction, fields.rt, fields.base, displacement);

	const struct form *form = type == EIGHT_BYTE ? &eight_byte_forms[fields.opcode]
				  : type == MODIFIED ? find_d_form(fields.opcode)
						     : NULL;
	if (!form || !form->name)
		return;
	instruction->memory.base = fields.base;
	instruction->memory.displacement = displacement;
	spell(instruction, "p");
	transfer(form, fields.rt, instruction);
}
