/* Machine code. The setting gives the architecture and the byte order. */
#include "arch/instruction.h"
#include "fuzz/targets.h"

static void require_registers_exist(const struct instruction *instruction)
{
	require(instruction->step_count <= MAX_STEPS && instruction->target_register <= REG_UNKNOWN);
	require(instruction->memory.base <= REG_UNKNOWN && instruction->memory.index <= REG_UNKNOWN);
	for (uint32_t i = 0; i < instruction->step_count; i++) {
		const struct step *step = &instruction->steps[i];
		require(step->target <= REG_UNKNOWN && step->a <= REG_UNKNOWN && step->b <= REG_UNKNOWN);
		if (step->kind == STEP_BITS || step->kind == STEP_SIGNED)
			require(step->factor > -64 && step->factor < 64);
	}
}

static void run(struct span input, uint8_t setting)
{
	static const enum arch arches[] = { ARCH_X86, ARCH_ARM64, ARCH_POWERPC, ARCH_POWERPC };
	const struct instruction_decoder *set = decoder_of(arches[setting & 3]);
	for (size_t at = 0; at < input.size;) {
		struct instruction instruction;
		decode_instruction(set, (struct span){ input.data + at, input.size - at }, (setting & 3) == 3,
				   (setting & 4 ? UINT64_MAX - 15 : 0x1000) + at, &instruction);
		require(instruction.size && instruction.size <= input.size - at);
		require(memchr(instruction.mnemonic, 0, MNEMONIC_SIZE));
		require_registers_exist(&instruction);
		at += instruction.size;
	}
}

static void make_seeds(seed_taker *take)
{
	const char *section = temp_path("text");
	tool_output("objcopy", "-O", "binary", "-j", ".text", EXAMPLE_BINARY, section);
	struct span code = read_bytes(section);
	for (size_t at = 0; at + 64 <= code.size; at += 64)
		for (uint8_t setting = 0; setting < 4; setting++)
			take((struct span){ code.data + at, 64 }, setting);
}

const struct fuzz_target fuzz_instructions = { "instructions", run, make_seeds };
