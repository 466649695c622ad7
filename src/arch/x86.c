/* x86-64. Zydis finds the operands; this gives the common integer instructions their meaning. */
#include <Zydis/Zydis.h>

#include "arch/decoder.h"

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11 };

struct decoded {
	ZydisDecodedInstruction zydis;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	struct instruction *out;
};

static uint8_t dwarf_number(ZydisRegister reg)
{
	static const uint8_t by_encoding[] = { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI };
	if (reg == ZYDIS_REGISTER_NONE)
		return REG_ZERO;
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return REG_UNKNOWN;
	uint8_t encoding = (uint8_t)(whole - ZYDIS_REGISTER_RAX);
	return encoding < COUNT_OF(by_encoding) ? by_encoding[encoding] : encoding;
}

/* 8 for ah, ch, dh and bh. */
static int32_t lowest_bit(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value >= ZYDIS_REGISTER_AH &&
			       operand->reg.value <= ZYDIS_REGISTER_BH
		       ? 8
		       : 0;
}

static struct memory_operand address_of(const struct decoded *in, const ZydisDecodedOperand *operand)
{
	struct memory_operand memory = {
		.base = dwarf_number(operand->mem.base),
		.index = dwarf_number(operand->mem.index),
		.scale = MAX(operand->mem.scale, 1),
		.width = MAX(operand->size / 8U, 1),
		.displacement = operand->mem.disp.value,
	};
	if (operand->mem.base == ZYDIS_REGISTER_RIP) {
		memory.base = REG_IMAGE;
		memory.displacement = (int64_t)(in->out->address + in->out->size + (uint64_t)memory.displacement);
	}
	if (operand->mem.segment == ZYDIS_REGISTER_FS)
		memory.flags = MEMORY_THREAD;
	if (operand->mem.segment == ZYDIS_REGISTER_GS)
		memory.flags = MEMORY_CPU;
	return memory;
}

static bool only_hints(const struct decoded *in)
{
	ZydisInstructionCategory category = in->zydis.meta.category;
	return category == ZYDIS_CATEGORY_WIDENOP || category == ZYDIS_CATEGORY_NOP ||
	       category == ZYDIS_CATEGORY_PREFETCH || category == ZYDIS_CATEGORY_PREFETCHWT1;
}

static uint8_t value_flags(const struct decoded *in)
{
	if (in->zydis.mnemonic == ZYDIS_MNEMONIC_MOVSX || in->zydis.mnemonic == ZYDIS_MNEMONIC_MOVSXD)
		return MEMORY_SIGNED;
	bool converts_integer = strstr(in->out->mnemonic, "cvtsi2");
	for (size_t i = 0; i < in->zydis.operand_count && !converts_integer; i++) {
		if (in->operands[i].type != ZYDIS_OPERAND_TYPE_REGISTER)
			continue;
		ZydisRegister reg = in->operands[i].reg.value;
		if (reg >= ZYDIS_REGISTER_ST0 && reg <= ZYDIS_REGISTER_ZMM31)
			return MEMORY_FLOAT;
	}
	return 0;
}

/* Explicit operands come first, so they win over the stack slot of a push or a call. */
static void find_memory_operand(const struct decoded *in)
{
	for (size_t i = 0; i < in->zydis.operand_count; i++) {
		const ZydisDecodedOperand *operand = &in->operands[i];
		if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || !operand->actions ||
		    operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
			continue;
		struct memory_operand memory = address_of(in, operand);
		spell(in->out, ZydisMnemonicGetString(in->zydis.mnemonic));
		memory.flags |= value_flags(in);
		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
			memory.flags |= MEMORY_READ;
		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			memory.flags |= MEMORY_WRITE;
		if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
		    (memory.base == RSP || memory.base == RBP)) {
			memory.flags |= MEMORY_STACK;
			memory.displacement = memory.flags & MEMORY_WRITE ? -(int64_t)memory.width : 0;
		}
		in->out->memory = memory;
		return;
	}
}

static bool is_constant(const struct decoded *in, size_t index)
{
	return in->operands[index].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
}

/* The register that an operand is in, or that stands in for it. */
static uint8_t place_of(const struct decoded *in, size_t index)
{
	const ZydisDecodedOperand *operand = &in->operands[index];
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? dwarf_number(operand->reg.value)
	       : operand->type == ZYDIS_OPERAND_TYPE_MEMORY ? REG_TEMP
							    : REG_TEMP2;
}

static uint8_t fetch(const struct decoded *in, size_t index)
{
	if (in->operands[index].type == ZYDIS_OPERAND_TYPE_MEMORY)
		emit_load(in->out, REG_TEMP, in->out->memory.width, 0);
	else if (is_constant(in, index))
		emit_add(in->out, REG_TEMP2, REG_ZERO, in->operands[index].imm.value.s);
	return place_of(in, index);
}

static void shift(const struct decoded *in)
{
	uint32_t bits = in->operands[0].size, count = (uint32_t)(in->operands[1].imm.value.u % bits);
	uint8_t reg = fetch(in, 0);
	if (in->zydis.mnemonic == ZYDIS_MNEMONIC_SHL)
		emit_bits(in->out, reg, reg, (int32_t)count, low_bits(bits) & ~low_bits(count));
	else if (in->zydis.mnemonic == ZYDIS_MNEMONIC_SHR)
		emit_bits(in->out, reg, reg, -(int32_t)count, low_bits(bits - count));
	else
		emit_signed(in->out, reg, reg, -(int32_t)count, low_bits(bits - count));
}

/* The instructions that take a constant as their second operand, on any part of a register. */
static bool decode_with_constant(const struct decoded *in)
{
	uint32_t bits = in->operands[0].size;
	int32_t lowest = lowest_bit(&in->operands[0]);
	uint64_t part = low_bits(bits) << lowest, constant = in->operands[1].imm.value.u << lowest & part;
	uint8_t target = place_of(in, 0);
	switch (in->zydis.mnemonic) {
	case ZYDIS_MNEMONIC_AND:
		emit_bits(in->out, target, fetch(in, 0), 0, bits < 32 ? constant | ~part : constant);
		return true;
	case ZYDIS_MNEMONIC_TEST:
		emit_bits(in->out, REG_TEMP2, fetch(in, 0), 0, constant);
		return true;
	case ZYDIS_MNEMONIC_BT:
		emit_bits(in->out, REG_TEMP2, fetch(in, 0), 0, BIT(constant % bits));
		return true;
	case ZYDIS_MNEMONIC_OR:
	case ZYDIS_MNEMONIC_XOR:
		emit_mix(in->out, target, fetch(in, 0), REG_ZERO, constant);
		return true;
	case ZYDIS_MNEMONIC_SHL:
	case ZYDIS_MNEMONIC_SHR:
	case ZYDIS_MNEMONIC_SAR:
		if (!lowest)
			shift(in);
		return !lowest;
	default:
		return false;
	}
}

static bool decode_binary(const struct decoded *in)
{
	uint8_t target = place_of(in, 0);
	ZydisMnemonic mnemonic = in->zydis.mnemonic;
	bool sums = mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB;
	bool mixes = mnemonic == ZYDIS_MNEMONIC_OR || mnemonic == ZYDIS_MNEMONIC_XOR;
	bool selects = in->zydis.meta.category == ZYDIS_CATEGORY_CMOV;
	if (!sums && !mixes && !selects && mnemonic != ZYDIS_MNEMONIC_AND && mnemonic != ZYDIS_MNEMONIC_IMUL)
		return false;
	uint8_t a = fetch(in, 0), b = fetch(in, 1);
	if (sums)
		emit_sum(in->out, target, a, b, mnemonic == ZYDIS_MNEMONIC_ADD ? 1 : -1, 0);
	else if (mnemonic == ZYDIS_MNEMONIC_XOR && a == b)
		emit_add(in->out, target, REG_ZERO, 0);
	else if (mnemonic == ZYDIS_MNEMONIC_AND)
		emit_pair(in->out, STEP_AND, target, a, b);
	else if (mixes)
		emit_mix(in->out, target, a, b, 0);
	else
		emit_pair(in->out, selects ? STEP_SELECT : STEP_MULTIPLY, target, a, b);
	return true;
}

/* Leaves the result in the place of the first operand. False if the instruction is not understood. */
static bool decode_operation(const struct decoded *in)
{
	struct instruction *out = in->out;
	size_t count = in->zydis.operand_count_visible;
	uint8_t target = place_of(in, 0);
	if (count == 2 && is_constant(in, 1) && decode_with_constant(in))
		return true;
	if (lowest_bit(&in->operands[0]))
		return false;
	switch (in->zydis.mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
		if (lowest_bit(&in->operands[1]))
			return false;
		emit_add(out, target, fetch(in, 1), 0);
		return true;
	case ZYDIS_MNEMONIC_MOVZX:
		emit_bits(out, target, fetch(in, 1), -lowest_bit(&in->operands[1]), low_bits(in->operands[1].size));
		return true;
	case ZYDIS_MNEMONIC_MOVSX:
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_CDQE:
		emit_signed(out, target, fetch(in, 1), -lowest_bit(&in->operands[1]), low_bits(in->operands[1].size));
		return true;
	case ZYDIS_MNEMONIC_LEA: {
		struct memory_operand address = address_of(in, &in->operands[1]);
		emit_sum(out, target, address.base, address.index, address.scale, address.displacement);
		return true;
	}
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_DEC:
		emit_add(out, target, fetch(in, 0), in->zydis.mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1);
		return true;
	case ZYDIS_MNEMONIC_NEG:
	case ZYDIS_MNEMONIC_NOT:
		emit_sum(out, target, REG_ZERO, fetch(in, 0), -1, in->zydis.mnemonic == ZYDIS_MNEMONIC_NOT ? -1 : 0);
		return true;
	default:
		if (in->zydis.mnemonic != ZYDIS_MNEMONIC_IMUL || count != 3)
			return count == 2 && decode_binary(in);
		emit_sum(out, target, REG_ZERO, fetch(in, 1), (int32_t)in->operands[2].imm.value.s, 0);
		return true;
	}
}

/* The instructions that move the stack pointer or write both their operands. */
static bool decode_special(const struct decoded *in)
{
	struct instruction *out = in->out;
	switch (in->zydis.mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
		if (out->memory.flags & MEMORY_STACK)
			emit_store(out, fetch(in, 0), 8, 0);
		emit_add(out, RSP, RSP, -8);
		return true;
	case ZYDIS_MNEMONIC_POP:
		emit_add(out, RSP, RSP, 8);
		emit_load(out, place_of(in, 0), 8, 0);
		return true;
	case ZYDIS_MNEMONIC_LEAVE:
		emit_add(out, RSP, RBP, 8);
		emit_load(out, RBP, 8, 0);
		return true;
	case ZYDIS_MNEMONIC_XCHG: {
		/* Zydis puts a memory operand first. */
		uint8_t first = fetch(in, 0), second = place_of(in, 1);
		if (first != REG_TEMP)
			emit_add(out, REG_TEMP, first, 0);
		if (first != REG_TEMP)
			emit_add(out, first, second, 0);
		emit_add(out, second, REG_TEMP, 0);
		return true;
	}
	case ZYDIS_MNEMONIC_SYSCALL:
		out->clobbers = BIT(RAX) | BIT(RCX) | BIT(R11);
		return true;
	default:
		return false;
	}
}

static void clobber_written_registers(const struct decoded *in)
{
	for (size_t i = 0; i < in->zydis.operand_count; i++) {
		const ZydisDecodedOperand *operand = &in->operands[i];
		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			clobber(in->out, dwarf_number(operand->reg.value));
	}
}

static enum control control_of(const struct decoded *in)
{
	switch (in->zydis.meta.category) {
	case ZYDIS_CATEGORY_CALL:
		return CONTROL_CALL;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return in->zydis.mnemonic == ZYDIS_MNEMONIC_JMP ? CONTROL_JUMP : CONTROL_NEXT;
	case ZYDIS_CATEGORY_COND_BR:
		return is_constant(in, 0) ? CONTROL_BRANCH : CONTROL_NEXT;
	case ZYDIS_CATEGORY_RET:
		return CONTROL_RETURN;
	case ZYDIS_CATEGORY_NOP:
	case ZYDIS_CATEGORY_WIDENOP:
		return CONTROL_PADDING;
	default:
		return in->zydis.mnemonic == ZYDIS_MNEMONIC_UD2 || in->zydis.mnemonic == ZYDIS_MNEMONIC_INT3
			       ? CONTROL_STOP
			       : CONTROL_NEXT;
	}
}

static void decode_effects(const struct decoded *in)
{
	struct instruction *out = in->out;
	const ZydisDecodedOperand *first = &in->operands[0];
	enum control control = control_of(in);
	if (control == CONTROL_CALL || control == CONTROL_JUMP || control == CONTROL_BRANCH) {
		if (is_constant(in, 0))
			go_relative(out, control, out->size + first->imm.value.s);
		else
			go_indirect(out, control, fetch(in, 0));
	} else if (control != CONTROL_NEXT) {
		out->control = (uint8_t)control;
	} else if (decode_special(in)) {
		return;
	} else if (!decode_operation(in)) {
		clobber_written_registers(in);
	} else if (first->type == ZYDIS_OPERAND_TYPE_MEMORY && out->memory.flags & MEMORY_WRITE) {
		emit_store(out, REG_TEMP, out->memory.width, 0);
	}
}

static void decode(struct span code, bool big_endian, struct instruction *instruction)
{
	(void)big_endian;
	ZydisDecoder decoder;
	struct decoded in;
	in.out = instruction;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code.data, code.size, &in.zydis, in.operands))) {
		instruction->size = 1;
		instruction->control = CONTROL_STOP;
		return;
	}
	instruction->size = in.zydis.length;
	if (!only_hints(&in))
		find_memory_operand(&in);
	decode_effects(&in);
}

static bool fuses_with_branch(const struct instruction *access)
{
	static const char *const fusing[] = { "cmp", "test", "add", "sub", "and" };
	for (size_t i = 0; i < COUNT_OF(fusing); i++)
		if (same_text(access->mnemonic, fusing[i]))
			return !(access->memory.flags & MEMORY_WRITE);
	return false;
}

const struct instruction_decoder x86_instructions = {
	.decode = decode,
	.abi = {
		.stack_pointer = RSP,
		.results = { RAX, RDX },
		.arguments = { RDI, RSI, RDX, RCX, R8, R9 },
		.argument_count = 6,
		.return_address_size = 8,
		.toc = REG_ZERO,
		.entry = REG_ZERO,
		.thread = REG_ZERO,
		.canary = 0x28,
	},
	.fuses_with_branch = fuses_with_branch,
};
