#include <dwarf.h>

#include "base/numbers.h"
#include "unwind/cfi.h"

enum {
	OPCODE_MASK = 0xc0,
	CFA_ARM64_NEGATE_RA_STATE_WITH_PC = 0x2c,
	CFA_ARM64_NEGATE_RA_STATE = 0x2d,
	ARM64_RA_SIGN_STATE = 34,
};

/* The return address has a column of its own, because its register need not have a slot. */
struct row {
	struct recovery cfa, return_address, saved[SLOT_COUNT];
	/* It hides `cfa` without replacing it: hand-written code later names a register and expects the old offset. */
	struct recovery cfa_expression;
};

struct interpreter {
	const struct cfi_table *table;
	const struct cfi_entry *entry;
	const struct stack_abi *abi;
	uint64_t location;
	bool return_is_signed; /* never cleared: stripping an unsigned address does no harm */
	uint32_t depth;
	struct row row, initial, remembered[CFI_MAX_REMEMBERED_STATES];
};

static void set_column(struct interpreter *run, uint64_t column, struct recovery recovery)
{
	uint8_t slot = stack_abi_slot(run->abi, column);
	if (slot != NO_SLOT)
		run->row.saved[slot] = recovery;
	if (column == run->entry->return_register)
		run->row.return_address = recovery;
	run->return_is_signed |= column == ARM64_RA_SIGN_STATE;
}

static void set_offset(struct interpreter *run, uint64_t column, enum recovery_kind kind, uint64_t factor)
{
	set_column(run, column, recovery_by_offset(kind, 0, factor * run->entry->data_alignment));
}

static void restore_column(struct interpreter *run, uint64_t column)
{
	uint8_t slot = stack_abi_slot(run->abi, column);
	if (slot != NO_SLOT)
		run->row.saved[slot] = run->initial.saved[slot];
	if (column == run->entry->return_register)
		run->row.return_address = run->initial.return_address;
}

static struct recovery in_register(const struct interpreter *run, uint64_t column, uint64_t offset)
{
	return recovery_by_offset(RECOVER_IS_REGISTER, stack_abi_slot(run->abi, column), offset);
}

static void set_cfa(struct interpreter *run, uint64_t column, uint64_t offset)
{
	run->row.cfa = in_register(run, column, offset);
	run->row.cfa_expression.kind = RECOVER_SAME;
}

static struct recovery read_expression(struct cursor *in, enum recovery_kind kind)
{
	struct span bytes = cursor_bytes(in, cursor_uleb128(in));
	struct recovery recovery = recovery_by_offset(kind, 0, 0);
	recovery.expression = bytes.data;
	recovery.expression_size = (uint32_t)bytes.size;
	return recovery;
}

/* The instructions whose first operand is a register. */
static bool run_column_instruction(struct interpreter *run, uint8_t opcode, struct cursor *in)
{
	uint64_t column = cursor_uleb128(in);
	switch (opcode) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		set_offset(run, column, RECOVER_AT_CFA, cursor_leb128(in, opcode == DW_CFA_offset_extended_sf));
		return true;
	case DW_CFA_GNU_negative_offset_extended:
		set_offset(run, column, RECOVER_AT_CFA, -cursor_uleb128(in));
		return true;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		set_offset(run, column, RECOVER_IS_CFA, cursor_leb128(in, opcode == DW_CFA_val_offset_sf));
		return true;
	case DW_CFA_restore_extended:
		restore_column(run, column);
		return true;
	case DW_CFA_undefined:
		set_offset(run, column, RECOVER_NOTHING, 0);
		return true;
	case DW_CFA_same_value:
		set_offset(run, column, RECOVER_SAME, 0);
		return true;
	case DW_CFA_register:
		set_column(run, column, in_register(run, cursor_uleb128(in), 0));
		return true;
	case DW_CFA_expression:
		set_column(run, column, read_expression(in, RECOVER_AT_EXPRESSION));
		return true;
	case DW_CFA_val_expression:
		set_column(run, column, read_expression(in, RECOVER_IS_EXPRESSION));
		return true;
	case DW_CFA_def_cfa:
		set_cfa(run, column, cursor_uleb128(in));
		return true;
	case DW_CFA_def_cfa_sf:
		set_cfa(run, column, cursor_sleb128(in) * run->entry->data_alignment);
		return true;
	default:
		return false;
	}
}

static bool run_instruction(struct interpreter *run, uint8_t opcode, struct cursor *in)
{
	switch (opcode) {
	case DW_CFA_nop:
		return true;
	case DW_CFA_set_loc:
		run->location = cfi_read_address(run->table, run->entry, in);
		return true;
	case DW_CFA_advance_loc1:
		run->location += cursor_u8(in) * run->entry->code_alignment;
		return true;
	case DW_CFA_advance_loc2:
		run->location += cursor_u16(in) * run->entry->code_alignment;
		return true;
	case DW_CFA_advance_loc4:
		run->location += cursor_u32(in) * run->entry->code_alignment;
		return true;
	case DW_CFA_remember_state:
		if (run->depth == CFI_MAX_REMEMBERED_STATES)
			return false;
		run->remembered[run->depth++] = run->row;
		return true;
	case DW_CFA_restore_state:
		if (!run->depth)
			return false;
		run->row = run->remembered[--run->depth];
		return true;
	case DW_CFA_def_cfa_register:
		set_cfa(run, cursor_uleb128(in), run->row.cfa.offset);
		return true;
	case DW_CFA_def_cfa_offset:
		run->row.cfa.offset = cursor_uleb128(in);
		return true;
	case DW_CFA_def_cfa_offset_sf:
		run->row.cfa.offset = cursor_sleb128(in) * run->entry->data_alignment;
		return true;
	case DW_CFA_def_cfa_expression:
		run->row.cfa_expression = read_expression(in, RECOVER_IS_EXPRESSION);
		return true;
	case DW_CFA_GNU_args_size:
		cursor_uleb128(in);
		return true;
	case CFA_ARM64_NEGATE_RA_STATE:
	case CFA_ARM64_NEGATE_RA_STATE_WITH_PC:
		run->return_is_signed = true;
		return true;
	default:
		return run_column_instruction(run, opcode, in);
	}
}

static bool run_program(struct interpreter *run, struct cursor in, uint64_t address)
{
	while (cursor_left(&in) && run->location <= address) {
		uint8_t opcode = cursor_u8(&in), operand = opcode & (uint8_t)~OPCODE_MASK;
		switch (opcode & OPCODE_MASK) {
		case DW_CFA_advance_loc:
			run->location += operand * run->entry->code_alignment;
			break;
		case DW_CFA_offset:
			set_offset(run, operand, RECOVER_AT_CFA, cursor_uleb128(&in));
			break;
		case DW_CFA_restore:
			restore_column(run, operand);
			break;
		default:
			if (!run_instruction(run, opcode, &in))
				return false;
		}
	}
	return !cursor_overran(&in);
}

static bool run_entry(struct interpreter *run, uint64_t address)
{
	run->location = run->entry->start;
	run->return_is_signed = false;
	run->depth = 0;
	run->row = run->initial = (struct row){ 0 };
	if (!run_program(run, run->entry->common_program, address))
		return false;
	run->initial = run->row;
	return run_program(run, run->entry->program, address);
}

enum table_result cfi_compile(const struct cfi_table *table, const struct stack_abi *abi, uint64_t address,
			      struct unwind_rule *rule)
{
	struct cfi_entry entry;
	enum table_result found = cfi_table_find(table, address, &entry);
	if (found != TABLE_FOUND)
		return found;

	struct interpreter run; /* too large to clear for every address */
	run.table = table;
	run.entry = &entry;
	run.abi = abi;
	if (!run_entry(&run, address))
		return TABLE_BROKEN;

	const struct row *row = &run.row;
	*rule = (struct unwind_rule){
		.kind = entry.is_signal_frame ? RULE_SIGNAL : RULE_CALL,
		.return_is_signed = abi->signs_returns && run.return_is_signed,
		.cfa = row->cfa_expression.kind == RECOVER_SAME ? row->cfa : row->cfa_expression,
		.return_address = row->return_address.kind == RECOVER_SAME ? in_register(&run, entry.return_register, 0)
									   : row->return_address,
	};
	memcpy(rule->saved, row->saved, sizeof rule->saved);
	rule_pack(rule, abi);
	return rule->cfa.kind == RECOVER_SAME ? TABLE_BROKEN : TABLE_FOUND;
}
