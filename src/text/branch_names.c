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
