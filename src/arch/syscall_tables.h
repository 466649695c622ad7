/* The kernel's tables as words, each followed by a space. Only syscalls.c reads them. */
#pragma once

/* "NUMBER=name", or "name" for the next number. */
extern const char x86_64_calls[], i386_calls[], arm64_calls[], arm_calls[], powerpc64_calls[], powerpc_calls[],
	s390x_calls[], riscv64_calls[], shared_calls[], error_names[];
/* "call(argument:KIND,...)", as on x86-64, with the letters of enum argument_kind. */
extern const char call_signatures[];
