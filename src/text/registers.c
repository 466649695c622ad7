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

void print_registers_listed(struct out *out, enum arch arch, const char *kind, const struct registers *registers)
{
	static const char *const abi_names[] = { [REGS_ABI_32] = "32-bit", [REGS_ABI_64] = "64-bit" };
	if (!registers->abi)
		return;
	out_text(out, "... ");
	out_text(out, kind);
	out_text(out, " regs: mask 0x");
	out_hex(out, registers->mask, 0);
	out_text(out, " ABI ");
	out_text(out, NAME_AT(abi_names, registers->abi, "unknown"));
	out_char(out, '\n');
	uint32_t index = 0;
	for (uint64_t left = registers->mask; left; left &= left - 1) {
		out_text(out, ".... ");
		out_padded(out, register_name(arch, registers->abi, (uint32_t)__builtin_ctzll(left)), -5);
		out_text(out, " 0x");
		out_hex_zeros(out, words_at(registers->values, index++), 16);
		out_char(out, '\n');
	}
}
