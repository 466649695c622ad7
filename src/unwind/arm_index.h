/*
 * The exception tables of 32-bit Arm, which its libraries carry in place of .eh_frame. They describe a function's body
 * only, so in a prologue or an epilogue their answer is wrong and the stack usually ends.
 */
#pragma once

#include "unwind/section.h"

/* Makes the packed rule for an address from .ARM.exidx and .ARM.extab. */
enum table_result arm_index_compile(const struct unwind_section *index, const struct unwind_section *details,
				    const struct stack_abi *abi, uint64_t address, struct unwind_rule *rule);
