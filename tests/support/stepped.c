#include "support/stepped.h"

#ifndef MAKE_PT_PROGRAM
#define MAKE_PT_PROGRAM ""
#endif

static const char macros[] = ".macro function name; .globl \\name; .type \\name, @function; \\name:; .endm\n"
			     ".macro end name; .size \\name, . - \\name; .endm\n"
			     ".macro exit; mov $60, %eax; xor %edi, %edi; syscall; .endm\n"
			     ".section .note.GNU-stack; .text\n";

struct stepped step_source(const char *assembly, const char *const *flags)
{
	if (!*MAKE_PT_PROGRAM)
		skip_because("make-pt steps only x86-64 programs");
	const char *program = compile("gcc", "traced.s", textf("%s%s\n", macros, assembly), "-nostdlib", "-static");
	struct stepped stepped = { program, textf("%s.data", program), textf("%s.truth", program) };
	const char *argv[32] = { MAKE_PT_PROGRAM, "-o", stepped.recording, "-b", stepped.truth };
	size_t count = 5;
	while (*flags && count + 2 < COUNT_OF(argv))
		argv[count++] = *flags++;
	argv[count] = program;
	output_of((struct command){ .argv = argv });
	return stepped;
}
