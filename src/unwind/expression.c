#include "unwind/expression.h"

#include <dwarf.h>

/* Like a cursor, it remembers its first failure and goes on with zeros. */
struct evaluation {
	const struct frame_state *state;
	struct cursor in;
	enum unwind_status status;
	uint32_t depth;
	uint64_t stack[EXPRESSION_MAX_DEPTH];
};

static void note_status(struct evaluation *run, enum unwind_status status)
{
	if (run->status == UNWIND_OK)
		run->status = status;
}

static uint64_t reject(struct evaluation *run)
{
	note_status(run, UNWIND_BROKEN_TABLES);
	return 0;
}

static void push(struct evaluation *run, uint64_t value)
{
	if (run->depth == EXPRESSION_MAX_DEPTH)
		reject(run);
	else
		run->stack[run->depth++] = cut_to_word(value, run->state->abi->word_size);
}

static uint64_t pop(struct evaluation *run)
{
	return run->depth ? run->stack[--run->depth] : reject(run);
}

static uint64_t pick(struct evaluation *run, uint32_t below_top)
{
	return below_top < run->depth ? run->stack[run->depth - 1 - below_top] : reject(run);
}

static int64_t as_signed(const struct evaluation *run, uint64_t value)
{
	return (int64_t)extend_sign(value, run->state->abi->word_size * 8u);
}

static uint64_t register_plus_operand(struct evaluation *run, uint64_t dwarf_register)
{
	uint64_t value = 0;
	note_status(run, state_register(run->state, stack_abi_slot(run->state->abi, dwarf_register), &value));
	return value + cursor_sleb128(&run->in);
}

static uint64_t load(struct evaluation *run, uint32_t size)
{
	if (count_bits(size) != 1 || size > run->state->abi->word_size)
		return reject(run);
	uint64_t value;
	note_status(run, state_read(run->state, pop(run), size, &value));
	return value;
}

static uint64_t combine(struct evaluation *run, uint8_t opcode)
{
	uint64_t b = pop(run), a = pop(run);
	int64_t signed_a = as_signed(run, a), signed_b = as_signed(run, b);
	switch (opcode) {
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_div:
		return !b ? reject(run) : signed_b == -1 ? -a : (uint64_t)(signed_a / signed_b);
	case DW_OP_mod:
		return b ? a % b : reject(run);
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_shra:
		return (uint64_t)(signed_a >> MIN(b, 63));
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_lt:
		return signed_a < signed_b;
	case DW_OP_le:
		return signed_a <= signed_b;
	case DW_OP_gt:
		return signed_a > signed_b;
	case DW_OP_ge:
		return signed_a >= signed_b;
	default:
		return reject(run);
	}
}

/* The operations that push one value. */
static uint64_t compute(struct evaluation *run, uint8_t opcode)
{
	struct cursor *in = &run->in;
	switch (opcode) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return opcode - (uint64_t)DW_OP_lit0;
	case DW_OP_breg0 ... DW_OP_breg31:
		return register_plus_operand(run, opcode - (uint64_t)DW_OP_breg0);
	case DW_OP_bregx:
		return register_plus_operand(run, cursor_uleb128(in));
	case DW_OP_const1u:
		return cursor_u8(in);
	case DW_OP_const1s:
		return extend_sign(cursor_u8(in), 8);
	case DW_OP_const2u:
		return cursor_u16(in);
	case DW_OP_const2s:
		return extend_sign(cursor_u16(in), 16);
	case DW_OP_const4u:
		return cursor_u32(in);
	case DW_OP_const4s:
		return extend_sign(cursor_u32(in), 32);
	case DW_OP_const8u:
	case DW_OP_const8s:
		return cursor_u64(in);
	case DW_OP_constu:
	case DW_OP_consts:
		return cursor_leb128(in, opcode == DW_OP_consts);
	case DW_OP_dup:
		return pick(run, 0);
	case DW_OP_over:
		return pick(run, 1);
	case DW_OP_pick:
		return pick(run, cursor_u8(in));
	case DW_OP_deref:
		return load(run, run->state->abi->word_size);
	case DW_OP_deref_size:
		return load(run, cursor_u8(in));
	case DW_OP_abs:
		return as_signed(run, pick(run, 0)) < 0 ? -pop(run) : pop(run);
	case DW_OP_neg:
		return -pop(run);
	case DW_OP_not:
		return ~pop(run);
	case DW_OP_plus_uconst:
		return pop(run) + cursor_uleb128(in);
	default:
		return combine(run, opcode);
	}
}

/* Moves the top value under the next `count`. */
static void bury_top(struct evaluation *run, uint32_t count)
{
	if (count >= run->depth) {
		reject(run);
		return;
	}
	uint64_t *lowest = &run->stack[run->depth - 1 - count], top = lowest[count];
	memmove(lowest + 1, lowest, count * sizeof *lowest);
	*lowest = top;
}

static void branch_if(struct evaluation *run, bool taken)
{
	uint64_t distance = extend_sign(cursor_u16(&run->in), 16);
	if (taken)
		cursor_seek(&run->in, cursor_position(&run->in) + distance);
}

static void run_operation(struct evaluation *run)
{
	uint8_t opcode = cursor_u8(&run->in);
	switch (opcode) {
	case DW_OP_nop:
		break;
	case DW_OP_drop:
		pop(run);
		break;
	case DW_OP_swap:
		bury_top(run, 1);
		break;
	case DW_OP_rot:
		bury_top(run, 2);
		break;
	case DW_OP_skip:
		branch_if(run, true);
		break;
	case DW_OP_bra:
		branch_if(run, pop(run) != 0);
		break;
	default:
		push(run, compute(run, opcode));
	}
}

enum unwind_status expression_evaluate(struct span bytes, const struct frame_state *state, const uint64_t *first,
				       uint64_t *result)
{
	struct evaluation run = { .state = state };
	run.in = cursor_over(bytes, state->stack.swapped != HOST_BIG_ENDIAN);
	if (first)
		push(&run, *first);
	for (uint32_t steps = 0; cursor_left(&run.in) && run.status == UNWIND_OK; steps++) {
		run_operation(&run);
		if (steps == EXPRESSION_MAX_STEPS || cursor_overran(&run.in))
			return UNWIND_BROKEN_TABLES;
	}
	*result = pop(&run);
	return run.status;
}
