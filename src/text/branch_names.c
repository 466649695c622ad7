#include "text/branch_names.h"

enum { BRANCH_TYPE_EXTENDED = 15 };

const char *branch_type_name(const struct branch *branch)
{
	static const char *const types[] = {
		"",	  "COND",      "UNCOND",   "IND",  "CALL", "IND_CALL", "RET",	"SYSCALL",
		"SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ",  "SERROR",   "NO_TX",
	};
	static const char *const extended_types[] = {
		"FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1", "ARCH_2", "ARCH_3", "ARCH_4", "ARCH_5",
	};
	if (branch->type == BRANCH_TYPE_EXTENDED)
		return NAME_AT(extended_types, branch->new_type, "(null)");
	return NAME_AT(types, branch->type, "");
}

const char *branch_speculation_name(const struct branch *branch)
{
	static const char *const names[] = { "", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH", "SPEC_CORRECT_PATH" };
	return NAME_AT(names, branch->speculation, "");
}

static const char *branch_kind_name(uint32_t kind)
{
	switch (kind) {
	case TRACED_BRANCH:
		return "jmp";
	case TRACED_BRANCH | TRACED_CONDITIONAL:
		return "jcc";
	case TRACED_BRANCH | TRACED_CALL:
		return "call";
	case TRACED_BRANCH | TRACED_RETURN:
		return "return";
	case TRACED_BRANCH | TRACED_CALL | TRACED_INTERRUPT:
		return "int";
	case TRACED_BRANCH | TRACED_RETURN | TRACED_INTERRUPT:
		return "iret";
	case TRACED_BRANCH | TRACED_CALL | TRACED_SYSTEM:
		return "syscall";
	case TRACED_BRANCH | TRACED_RETURN | TRACED_SYSTEM:
		return "sysret";
	case TRACED_BRANCH | TRACED_ASYNC:
		return "async";
	case TRACED_BRANCH | TRACED_CALL | TRACED_ASYNC | TRACED_INTERRUPT:
		return "hw int";
	case TRACED_BRANCH | TRACED_ABORT:
		return "tx abrt";
	case TRACED_BRANCH | TRACED_CALL | TRACED_VM_ENTRY:
		return "vmentry";
	case TRACED_BRANCH | TRACED_CALL | TRACED_VM_EXIT:
		return "vmexit";
	default:
		return NULL;
	}
}

static const char *branch_events_text(uint32_t flags)
{
	if (flags & TRACED_MISPREDICTED)
		return flags & TRACED_NOT_TAKEN ? "/miss,not_taken/" : "/miss/";
	return flags & TRACED_NOT_TAKEN ? "/not_taken/" : "";
}

const char *traced_flags_text(uint32_t flags, char text[TRACED_FLAGS_TEXT_SIZE])
{
	uint32_t kind = flags & ~(uint32_t)(TRACED_MISPREDICTED | TRACED_NOT_TAKEN | TRACED_IN_TRANSACTION);
	const char *name = branch_kind_name(kind & ~(uint32_t)(TRACED_BEGIN | TRACED_END));

	char *end = text;
	if (name)
		end = stpcpy(stpcpy(end, kind & TRACED_BEGIN ? "tr strt " : kind & TRACED_END ? "tr end  " : ""), name);
	for (size_t bit = 0; !name && kind >> bit && bit < strlen(TRACED_FLAG_LETTERS); bit++) {
		if (kind & BIT(bit))
			*end++ = TRACED_FLAG_LETTERS[bit];
	}
	return stpcpy(end, branch_events_text(flags));
}
