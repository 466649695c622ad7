/* Call frame information written by hand: the forms that compilers rarely emit, the limits, and damage. */
#include <dwarf.h>
#include <elf.h>

#include "support/builder.h"
#include "unwind/arm_index.h"
#include "unwind/cfi.h"

enum { START = 0x1000, SIZE = 0x20000, SECTION_ADDRESS = 0x80000, RETURN = 16, RBX = 3, RBP = 6, RSP = 7 };

struct layout {
	bool big_endian, debug_frame, long_form;
	uint8_t version;
};

static void pack_entry(struct packer *section, struct layout layout, uint64_t id, struct packer *body)
{
	bool long_id = layout.long_form && layout.debug_frame;
	uint64_t length = body->out.size + (long_id ? 8 : 4);
	pack_u32(section, layout.long_form ? UINT32_MAX : length);
	if (layout.long_form)
		pack_u64(section, length);
	if (long_id)
		pack_u64(section, id);
	else
		pack_u32(section, id);
	pack_bytes(section, packer_bytes(body));
	packer_free(body);
}

/* One x86-64 function at START, whose code is counted in twos and data in minus eights. */
static struct span section_with(struct layout layout, struct span program)
{
	struct packer section = { .big_endian = layout.big_endian }, common = section, own = section;
	pack_u8(&common, layout.version);
	pack_bytes(&common, layout.debug_frame ? BYTES(0) : BYTES('z', 'P', 'L', 'R', 0));
	if (layout.version == 4)
		pack_bytes(&common, BYTES(8, 0));
	pack_bytes(&common, BYTES(2, 0x78, RETURN));
	if (!layout.debug_frame)
		pack_bytes(&common, BYTES(5, DW_EH_PE_udata2, 0, 0, DW_EH_PE_omit, DW_EH_PE_pcrel | DW_EH_PE_sdata8));
	pack_bytes(&common, BYTES(DW_CFA_def_cfa, RSP, 8, DW_CFA_offset | RETURN, 1));
	pack_entry(&section, layout, layout.debug_frame ? UINT64_MAX : 0, &common);

	uint64_t id_offset = section.out.size + (layout.long_form ? 12 : 4);
	pack_u64(&own, layout.debug_frame ? START : START - (SECTION_ADDRESS + id_offset + 4));
	pack_u64(&own, SIZE);
	if (!layout.debug_frame)
		pack_u8(&own, 0);
	pack_bytes(&own, program);
	pack_entry(&section, layout, layout.debug_frame ? 0 : id_offset, &own);
	struct span bytes = { arena_copy(test_arena(), section.out.data, section.out.size), section.out.size };
	packer_free(&section);
	return bytes;
}

static enum table_result compile_at(struct layout layout, struct span bytes, uint64_t address, struct unwind_rule *rule)
{
	struct unwind_section section = { bytes, SECTION_ADDRESS, layout.big_endian, 8 };
	AUTO(cfi_table_free) struct cfi_table table;
	assert_true(layout.debug_frame ? cfi_table_from_debug_frame(&table, section)
				       : cfi_table_from_eh_frame(&table, section, (struct unwind_section){ 0 }));
	return cfi_compile(&table, stack_abi_of_binary(EM_X86_64), address, rule);
}

static const char *describe_recovery(struct recovery how)
{
	const char *base = how.kind >= RECOVER_AT_REGISTER ? textf("r%d", how.base) : "cfa";
	const char *place = how.kind >= RECOVER_AT_EXPRESSION ? textf("op%x", how.expression[0])
							      : textf("%s%+d", base, (int)how.offset);
	bool at = how.kind == RECOVER_AT_CFA || how.kind == RECOVER_AT_REGISTER || how.kind == RECOVER_AT_EXPRESSION;
	return how.kind == RECOVER_NOTHING ? "none" : at ? textf("[%s]", place) : place;
}

/* The frame address, the return address, and the other registers. */
static const char *describe(enum table_result result, const struct unwind_rule *rule)
{
	if (result != TABLE_FOUND)
		return result == TABLE_BROKEN ? "broken" : "no entry";
	const char *text = textf("%s %s", describe_recovery(rule->cfa), describe_recovery(rule->return_address));
	for (uint32_t i = 0; i < rule->count; i++)
		if (rule->saved[i].slot != RETURN)
			text = textf("%s r%d=%s", text, rule->saved[i].slot, describe_recovery(rule->saved[i]));
	return text;
}

static const char *rule_in(struct layout layout, struct span program, int64_t offset)
{
	struct unwind_rule rule;
	return describe(compile_at(layout, section_with(layout, program), START + offset, &rule), &rule);
}

static const struct layout usual = { .version = 1 };

#define assert_rule(expected, ...) assert_string_equal(rule_in(usual, BYTES(__VA_ARGS__), 0), expected)

TEST(every_layout_gives_the_same_rules)
{
	for (int bits = 0; bits < 16; bits++) {
		struct layout layout = { bits & 1, bits & 2, bits & 4, !(bits & 8) ? 1 : bits & 2 ? 4 : 3 };
		struct span program = BYTES(DW_CFA_advance_loc | 2, DW_CFA_def_cfa_offset, 16, DW_CFA_offset | RBP, 2,
					    DW_CFA_advance_loc2, 1, 1, DW_CFA_def_cfa_register, RBP);
		assert_string_equal(rule_in(layout, program, -1), "no entry");
		assert_string_equal(rule_in(layout, program, 3), "r7+8 [cfa-8]");
		assert_string_equal(rule_in(layout, program, 4), "r7+16 [cfa-8] r6=[cfa-16]");
		assert_string_equal(rule_in(layout, program, 4 + 2 * 257 - 1), "r7+16 [cfa-8] r6=[cfa-16]");
		assert_string_equal(rule_in(layout, program, SIZE - 1), "r6+16 [cfa-8] r6=[cfa-16]");
		assert_string_equal(rule_in(layout, program, SIZE), "no entry");
	}
}

TEST(rare_instructions)
{
	assert_rule("r7+8 [cfa-8] r3=[cfa+16]", DW_CFA_offset_extended_sf, RBX, 0x7e);
	assert_rule("r7+8 [cfa-8] r3=[cfa+24]", DW_CFA_GNU_negative_offset_extended, RBX, 3);
	assert_rule("r7+8 [cfa-8] r3=cfa-8 r6=cfa+8", DW_CFA_val_offset, RBX, 1, DW_CFA_val_offset_sf, RBP, 0x7f);
	assert_rule("r7+8 r3+0", DW_CFA_register, RETURN, RBX, DW_CFA_GNU_args_size, 9);
	assert_rule("r7+8 none", DW_CFA_undefined, RETURN);
	assert_rule("r7+8 [cfa-8]", DW_CFA_undefined, RETURN, DW_CFA_restore_extended, RETURN);
	assert_rule("r7+8 [cfa-8]", DW_CFA_offset | RBX, 2, DW_CFA_same_value, RBX, DW_CFA_offset_extended, 99, 1);
	assert_rule("r6+16 [cfa-8]", DW_CFA_def_cfa_sf, RBP, 0x7e);
	assert_rule("r7+24 [cfa-8]", DW_CFA_def_cfa_offset_sf, 0x7d);
	assert_rule("op31 [op32] r3=op33", DW_CFA_def_cfa_expression, 1, 0x31, DW_CFA_expression, RETURN, 1, 0x32,
		    DW_CFA_val_expression, RBX, 1, 0x33);
	assert_rule("r6+8 [cfa-8]", DW_CFA_def_cfa_expression, 1, 0x31, DW_CFA_def_cfa_register, RBP);
	assert_rule("r7+8 [cfa-8]", DW_CFA_remember_state, DW_CFA_def_cfa, RBP, 0, DW_CFA_restore_state);

	struct layout debug = { .debug_frame = true, .version = 1 };
	struct span program = BYTES(DW_CFA_set_loc, 0x10, 0x10, 0, 0, 0, 0, 0, 0, DW_CFA_def_cfa_offset, 16);
	assert_string_equal(rule_in(debug, program, 15), "r7+8 [cfa-8]");
	assert_string_equal(rule_in(debug, program, 16), "r7+16 [cfa-8]");
}

TEST(bad_programs_and_the_limit_on_states)
{
	assert_rule("broken", DW_CFA_restore_state);
	assert_rule("broken", 0x17, 0);
	assert_rule("broken", DW_CFA_def_cfa, RBP);
	assert_rule("broken", DW_CFA_def_cfa_expression, 9, 0);
	uint8_t program[CFI_MAX_REMEMBERED_STATES + 1];
	memset(program, DW_CFA_remember_state, sizeof program);
	assert_string_equal(rule_in(usual, (struct span){ program, sizeof program - 1 }, 0), "r7+8 [cfa-8]");
	assert_string_equal(rule_in(usual, (struct span){ program, sizeof program }, 0), "broken");
}

TEST(damaged_sections_are_survived)
{
	uint64_t seed = 1;
	uint32_t results[3] = { 0 };
	struct span sound =
		section_with(usual, BYTES(DW_CFA_advance_loc | 2, DW_CFA_remember_state, DW_CFA_expression, RBX, 1,
					  DW_OP_lit0, DW_CFA_restore_state, DW_CFA_offset | RBP, 2));
	for (int round = 0; round < 50000; round++) {
		size_t size = sound.size - (round % 8 ? 0 : next_random(&seed) % sound.size);
		AUTO_FREE uint8_t *bytes = memcpy(malloc(size), sound.data, size);
		for (int i = 0; i < 2; i++)
			bytes[next_random(&seed) % size] = next_random(&seed);
		struct unwind_rule rule;
		results[compile_at(usual, (struct span){ bytes, size }, START + 9, &rule)]++;
	}
	assert_true(results[TABLE_FOUND] && results[TABLE_NO_ENTRY] && results[TABLE_BROKEN]);
}

/* `word` is the index's; if it is 0, it points at the details. */
static const char *arm_rule(uint32_t word, uint32_t first_detail, uint32_t second_detail)
{
	const uint32_t entry[] = { (START - SECTION_ADDRESS) & INT32_MAX, word ? word : 0x100 - 4 };
	const uint32_t words[] = { first_detail, second_detail };
	struct unwind_section index = { { (const void *)entry, sizeof entry }, SECTION_ADDRESS, HOST_BIG_ENDIAN, 4 };
	struct unwind_section details = {
		{ (const void *)words, sizeof words }, SECTION_ADDRESS + 0x100, HOST_BIG_ENDIAN, 4
	};
	struct unwind_rule rule;
	const struct stack_abi *abi = stack_abi_of_binary(EM_ARM);
	assert_int_equal(arm_index_compile(&index, &details, abi, START - 1, &rule), TABLE_NO_ENTRY);
	return describe(arm_index_compile(&index, &details, abi, START, &rule), &rule);
}

TEST(arm_exception_tables)
{
	assert_string_equal(arm_rule(1, 0, 0), "no entry");
	assert_string_equal(arm_rule(0x80b0b0b0, 0, 0), "r13+0 r14+0");
	assert_string_equal(arm_rule(0x8001a8b0, 0, 0), "r13+16 [r13+12] r4=[r13+8] r14=[r13+12]");
	assert_string_equal(arm_rule(0, 0x81019741, 0xd1840800), "r7+20 [r7+12] r7=[r7+8] r14=[r7+12]");
	assert_string_equal(arm_rule(0, 0x1234, 0x00b201b0), "r13+520 r14+0");
	assert_string_equal(arm_rule(0x808000b0, 0, 0), "broken");
	assert_string_equal(arm_rule(0, 0x8102b0b0, 0), "broken");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_layout_gives_the_same_rules),
		cmocka_unit_test(rare_instructions),
		cmocka_unit_test(bad_programs_and_the_limit_on_states),
		cmocka_unit_test(damaged_sections_are_survived),
		cmocka_unit_test(arm_exception_tables),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
