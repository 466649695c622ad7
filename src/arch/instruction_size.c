#include "arch/instruction_size.h"

#include "arch/arch.h"

uint32_t instruction_size(enum instruction_set set, struct span code)
{
	enum { FIRST_WIDE_THUMB = 0xe8 };
	if (set == SET_X86_64 || set == SET_I386)
		return HOST_DECODES_X86 ? x86_step_at(code, set == SET_X86_64).size : 0;
	uint32_t size = set == SET_THUMB && code.size >= 2 && code.data[1] < FIRST_WIDE_THUMB ? 2 : 4;
	return size <= code.size ? size : 0;
}
