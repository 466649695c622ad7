#include "text/registers.h"

#include "arch/registers.h"

void print_registers_inline(struct out *out, enum arch arch, const struct registers *registers)
{
	if (!registers->abi)
		return;
	out_text(out, " ABI:");
	out_unsigned(out, registers->abi, 0);
	out_char(out, ' ');
	uint32_t index = 0;
	for (uint64_t left = registers->mask; left; left &= left - 1) {
		out_padded(out, register_name(arch, registers->abi, (uint32_t)__builtin_ctzll(left)), 5);
		out_text(out, ":0x");
		out_hex(out, words_at(registers->values, index++), 0);
		out_char(out, ' ');
	}
}
