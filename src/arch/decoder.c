#include "arch/decoder.h"

#include "base/cursor.h"

const struct instruction_decoder *decoder_of(enum arch arch)
{
	switch (arch) {
	case ARCH_POWERPC:
		return &powerpc_instructions;
	case ARCH_X86:
		return HOST_DECODES_X86 ? &x86_instructions : NULL;
	case ARCH_ARM64:
		return &arm64_instructions;
	default:
		return NULL;
	}
}

void decode_instruction(const struct instruction_decoder *set, struct span code, bool big_endian, uint64_t address,
			struct instruction *instruction)
{
	*instruction = (struct instruction){
		.address = address,
		.target_register = REG_UNKNOWN,
		.memory = { .base = REG_ZERO, .index = REG_ZERO, .scale = 1 },
	};
	set->decode(code, big_endian, instruction);
}

void emit_insert(struct instruction *instruction, uint8_t target, uint64_t mask)
{
	emit_bits(instruction, REG_TEMP2, target, 0, ~mask);
	emit_mix(instruction, target, REG_TEMP2, REG_TEMP, 0);
}

void go_relative(struct instruction *instruction, enum control control, int64_t distance)
{
	go_indirect(instruction, control, REG_IMAGE);
	instruction->target = instruction->address + (uint64_t)distance;
}

void go_indirect(struct instruction *instruction, enum control control, uint8_t reg)
{
	instruction->control = (uint8_t)control;
	instruction->target_register = reg;
}

void spell(struct instruction *instruction, const char *text)
{
	strncat(instruction->mnemonic, text, MNEMONIC_SIZE - 1 - strlen(instruction->mnemonic));
}

bool take_word(struct span code, bool big_endian, struct instruction *instruction, uint32_t *word)
{
	struct cursor in = cursor_over(code, big_endian);
	cursor_skip(&in, instruction->size);
	*word = cursor_u32(&in);
	instruction->size = (uint8_t)cursor_position(&in);
	if (cursor_overran(&in))
		instruction->control = CONTROL_STOP;
	return !cursor_overran(&in);
}
