#include <dwarf.h>
#include <elf.h>

#include "support/builder.h"
#include "unwind/expression.h"

static const uint8_t memory[16] = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16 };

/* Register N holds 0x1000 + N, but register 9 is unknown; the stack copy starts at 0x1000. */
static struct frame_state state_of(uint16_t elf_machine)
{
	struct frame_state frame = {
		.abi = stack_abi_of_binary(elf_machine),
		.stack = cursor_over((struct span){ memory, sizeof memory }, elf_machine == EM_S390),
		.stack_address = 0x1000,
		.copy_is_full = true,
		.status[9] = UNWIND_REGISTER_LOST,
	};
	for (uint32_t slot = 0; slot < SLOT_COUNT; slot++)
		frame.values[slot] = 0x1000 + slot;
	return frame;
}

static uint64_t value_on(uint16_t elf_machine, struct span bytes)
{
	struct frame_state frame = state_of(elf_machine);
	uint64_t value;
	assert_int_equal(expression_evaluate(bytes, &frame, NULL, &value), UNWIND_OK);
	return value;
}

static enum unwind_status status_of(struct span bytes)
{
	struct frame_state frame = state_of(EM_X86_64);
	uint64_t value;
	return expression_evaluate(bytes, &frame, NULL, &value);
}

#define assert_value(expected, ...) assert_int_equal(value_on(EM_X86_64, BYTES(__VA_ARGS__)), (uint64_t)(expected))
#define assert_status(expected, ...) assert_int_equal(status_of(BYTES(__VA_ARGS__)), expected)

TEST(constants)
{
	assert_value(31, DW_OP_lit31);
	assert_value(0xfe, DW_OP_const1u, 0xfe);
	assert_value(-2, DW_OP_const1s, 0xfe);
	assert_value(0xff01, DW_OP_const2u, 1, 0xff);
	assert_value(-255, DW_OP_const2s, 1, 0xff);
	assert_value(0x80000000, DW_OP_const4u, 0, 0, 0, 0x80);
	assert_value(INT32_MIN, DW_OP_const4s, 0, 0, 0, 0x80);
	assert_value(0x0807060504030201, DW_OP_const8u, 1, 2, 3, 4, 5, 6, 7, 8);
	assert_value(12857, DW_OP_constu, 57 + 0x80, 100);
	assert_value(-129, DW_OP_consts, 0xff, 0x7e);
}

TEST(binary_operations)
{
	static const struct {
		int8_t a, b;
		uint8_t opcode;
		int64_t result;
	} cases[] = {
		{ 12, 10, DW_OP_and, 8 },   { 12, 10, DW_OP_or, 14 },	{ 12, 10, DW_OP_xor, 6 },
		{ 7, -9, DW_OP_plus, -2 },  { 7, 9, DW_OP_minus, -2 },	{ -3, 5, DW_OP_mul, -15 },
		{ -7, 2, DW_OP_div, -3 },   { 7, -1, DW_OP_div, -7 },	{ 7, 4, DW_OP_mod, 3 },
		{ 3, 4, DW_OP_shl, 48 },    { 3, 64, DW_OP_shl, 0 },	{ -1, 60, DW_OP_shr, 15 },
		{ -32, 2, DW_OP_shra, -8 }, { -1, 99, DW_OP_shra, -1 }, { 2, 2, DW_OP_eq, 1 },
		{ 2, 2, DW_OP_ne, 0 },	    { -1, 1, DW_OP_lt, 1 },	{ 1, 1, DW_OP_le, 1 },
		{ -1, 1, DW_OP_gt, 0 },	    { 1, 1, DW_OP_ge, 1 },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_value(cases[i].result, DW_OP_const1s, cases[i].a, DW_OP_const1s, cases[i].b, cases[i].opcode);
}

TEST(unary_and_stack_operations)
{
	assert_value(5, DW_OP_lit5, DW_OP_neg, DW_OP_abs);
	assert_value(-6, DW_OP_lit5, DW_OP_not, DW_OP_nop);
	assert_value(133, DW_OP_lit5, DW_OP_plus_uconst, 0x80, 1);
	assert_value(25, DW_OP_lit5, DW_OP_dup, DW_OP_mul);
	assert_value(1, DW_OP_lit1, DW_OP_lit2, DW_OP_over);
	assert_value(1, DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_pick, 2);
	assert_value(1, DW_OP_lit1, DW_OP_lit2, DW_OP_swap, DW_OP_minus);
	assert_value(2, DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot);
	assert_value(3, DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot, DW_OP_drop, DW_OP_drop);
}

TEST(branches)
{
	assert_value(1, DW_OP_lit1, DW_OP_skip, 1, 0, DW_OP_lit2);
	/* Doubles 1 while counting 5 down. */
	assert_value(32, DW_OP_lit1, DW_OP_lit5, DW_OP_swap, DW_OP_dup, DW_OP_plus, DW_OP_swap, DW_OP_lit1, DW_OP_minus,
		     DW_OP_dup, DW_OP_bra, 0xf6, 0xff, DW_OP_drop);
}

TEST(registers_and_memory_follow_the_target)
{
	assert_value(0x1006, DW_OP_breg7, 0x7f);
	assert_value(0x100f0e0d0c0b0a09, DW_OP_breg8, 0, DW_OP_deref);
	assert_value(0x0302, DW_OP_bregx, 1, 0, DW_OP_deref_size, 2);
	assert_int_equal(value_on(EM_S390, BYTES(DW_OP_breg0, 0, DW_OP_deref)), 0x0102030405060708);
	assert_int_equal(value_on(EM_386, BYTES(DW_OP_breg0, 0, DW_OP_deref)), 0x04030201);
	assert_int_equal(value_on(EM_386, BYTES(DW_OP_lit1, DW_OP_neg)), UINT32_MAX);
	assert_int_equal(value_on(EM_386, BYTES(DW_OP_lit1, DW_OP_neg, DW_OP_lit0, DW_OP_lt)), 1);
	assert_int_equal(value_on(EM_AARCH64, BYTES(DW_OP_bregx, 46, 0)), 0x1000 + SLOT_EXTRA);
}

TEST(failures_give_their_cause)
{
	assert_status(UNWIND_REGISTER_LOST, DW_OP_breg9, 0);
	assert_status(UNWIND_REGISTER_LOST, DW_OP_bregx, 99, 0);
	assert_status(UNWIND_PAST_COPY, DW_OP_breg8, 1, DW_OP_deref);
	assert_status(UNWIND_OTHER_STACK, DW_OP_lit8, DW_OP_deref);
	assert_status(UNWIND_BROKEN_TABLES, DW_OP_nop);
	assert_status(UNWIND_BROKEN_TABLES, DW_OP_lit1, DW_OP_plus);
	assert_status(UNWIND_BROKEN_TABLES, DW_OP_lit1, DW_OP_lit0, DW_OP_div);
	assert_status(UNWIND_BROKEN_TABLES, DW_OP_breg0, 0, DW_OP_deref_size, 3);
	assert_status(UNWIND_BROKEN_TABLES, DW_OP_const4u, 1);
	assert_status(UNWIND_BROKEN_TABLES, DW_OP_lit1, DW_OP_skip, 9, 0);
	assert_status(UNWIND_BROKEN_TABLES, DW_OP_lit1, DW_OP_lit1, DW_OP_call_frame_cfa);
}

TEST(steps_and_depth_are_limited)
{
	assert_status(UNWIND_BROKEN_TABLES, DW_OP_lit1, DW_OP_skip, 0xfd, 0xff);
	uint8_t bytes[EXPRESSION_MAX_STEPS + 1];
	memset(bytes, DW_OP_lit1, sizeof bytes);
	assert_int_equal(status_of((struct span){ bytes, EXPRESSION_MAX_DEPTH }), UNWIND_OK);
	assert_int_equal(status_of((struct span){ bytes, EXPRESSION_MAX_DEPTH + 1 }), UNWIND_BROKEN_TABLES);
	memset(bytes + 1, DW_OP_nop, EXPRESSION_MAX_STEPS);
	assert_int_equal(status_of((struct span){ bytes, EXPRESSION_MAX_STEPS }), UNWIND_OK);
	assert_int_equal(status_of((struct span){ bytes, EXPRESSION_MAX_STEPS + 1 }), UNWIND_BROKEN_TABLES);
}

TEST(random_expressions_end)
{
	uint64_t seed = 1;
	uint32_t evaluated = 0;
	for (int round = 0; round < 200000; round++) {
		uint8_t bytes[8] = { DW_OP_breg0, 0, DW_OP_lit3 };
		size_t size = 4 + next_random(&seed) % 5;
		for (size_t i = 3; i < size; i++)
			bytes[i] = next_random(&seed) % 0x98;
		evaluated += status_of((struct span){ bytes, size }) == UNWIND_OK;
	}
	assert_in_range(evaluated, 1000, 199000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(constants),
		cmocka_unit_test(binary_operations),
		cmocka_unit_test(unary_and_stack_operations),
		cmocka_unit_test(branches),
		cmocka_unit_test(registers_and_memory_follow_the_target),
		cmocka_unit_test(failures_give_their_cause),
		cmocka_unit_test(steps_and_depth_are_limited),
		cmocka_unit_test(random_expressions_end),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
