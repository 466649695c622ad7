/*
 * An unwind table, which serves as the stack too. The setting gives the architecture, the byte order and the kind of
 * table. Every rule that compiles is applied.
 */
#include <elf.h>

#include "fuzz/targets.h"
#include "unwind/arm_index.h"
#include "unwind/cfi.h"
#include "unwind/walk.h"

enum { TABLE_ADDRESS = 0x402000, STACK_ADDRESS = 0x7000 };
enum table_kind { EH_FRAME, INDEXED_EH_FRAME, DEBUG_FRAME, ARM_INDEX };

static const uint32_t machines[8] = { EM_X86_64, EM_386, EM_AARCH64, EM_ARM, EM_PPC64, EM_S390, EM_X86_64, EM_ARM };

static bool is_even(const void *context __attribute__((unused)), uint64_t address)
{
	return address % 2 == 0;
}

static void apply(const struct unwind_rule *rule, const struct stack_abi *abi, struct span stack)
{
	uint64_t values[63];
	for (size_t i = 0; i < COUNT_OF(values); i++)
		values[i] = STACK_ADDRESS + (i % 3) * 8;
	struct sample sample = { .stack = stack,
				 .user_regs = { REGS_ABI_64, BIT(63) - 1, host_words(values, COUNT_OF(values)) } };
	struct walk walk;
	require(walk_start(&walk, abi, &sample, (uint32_t)stack.size, (struct code_test){ is_even }));
	for (int step = 0; step < 3 && walk_step(&walk, rule) == UNWIND_OK; step++)
		continue;
}

static void try_address(const struct cfi_table *table, const struct stack_abi *abi, uint64_t address)
{
	struct unwind_rule rule;
	if (cfi_compile(table, abi, address, &rule) == TABLE_FOUND)
		apply(&rule, abi, table->section.bytes);
}

static void run(struct span input, uint8_t setting)
{
	const struct stack_abi *abi = stack_abi_of_binary(machines[setting & 7]);
	enum table_kind kind = setting >> 3 & 3;
	struct unwind_section section = { input, TABLE_ADDRESS, setting >> 5 & 1, abi->word_size };
	if (kind == ARM_INDEX) {
		struct unwind_rule rule;
		abi = stack_abi_of_binary(EM_ARM);
		for (uint64_t address = TABLE_ADDRESS; address < TABLE_ADDRESS + 0x100; address += 0x10)
			if (arm_index_compile(&section, &section, abi, address, &rule) == TABLE_FOUND)
				apply(&rule, abi, input);
		return;
	}

	struct unwind_section header = section;
	header.bytes.size = kind == INDEXED_EH_FRAME ? MIN(input.size, 28) : 0;
	AUTO(cfi_table_free) struct cfi_table table = { 0 };
	require(kind == DEBUG_FRAME ? cfi_table_from_debug_frame(&table, section)
				    : cfi_table_from_eh_frame(&table, section, header));
	try_address(&table, abi, TABLE_ADDRESS + 0x100);
	for (size_t i = 0; i < MIN(table.starts.count, 8); i++)
		for (uint64_t offset = 0; offset < 64; offset += 9)
			try_address(&table, abi, table.starts.items[i].address + offset);
}

static void make_seeds(seed_taker *take)
{
	const char *section = temp_path("eh_frame");
	tool_output("objcopy", "-O", "binary", "-j", ".eh_frame", EXAMPLE_BINARY, section);
	/* A common entry, and an entry whose frame address and return address are expressions. */
	struct span debug_frame = BYTES(12, 0, 0, 0, 0xff, 0xff, 0xff, 0xff, 1, 0, 1, 0x78, 16, 0x0c, 7, 8, 36, 0, 0, 0,
					0, 0, 0, 0, 0, 0x10, 0, 0, 0, 0, 0, 0, 0x40, 0, 0, 0, 0, 0, 0, 0, 0x0a, 0x41,
					0x0f, 5, 0x77, 8, 0x31, 0x22, 0x06, 0x10, 16, 2, 0x38, 0x1c, 0x50, 0x0b);
	struct span arm_index =
		BYTES(0, 0, 0, 0, 0xb0, 0xb0, 0xa8, 0x80, 0x20, 0, 0, 0, 4, 0, 0, 0, 0x84, 0x02, 1, 0x81);
	struct span indexed =
		BYTES(1, 0x1b, 3, 0x3b, 24, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 52, 0, 0, 0, 0, 2, 0, 0, 52, 0);
	for (uint8_t machine = 0; machine < 6; machine++) {
		take(read_bytes(section), EH_FRAME << 3 | machine);
		take(debug_frame, DEBUG_FRAME << 3 | machine);
	}
	take(indexed, INDEXED_EH_FRAME << 3);
	take(arm_index, ARM_INDEX << 3);
}

const struct fuzz_target fuzz_cfi = { "cfi", run, make_seeds };
