/* Intel PT recordings of small x86-64 programs, from tools/make-pt. The test is skipped on other hosts. */
#pragma once

#include "support/programs.h"

struct stepped {
	const char *program, *recording;
	const char *truth; /* a file with the branches */
};

/*
 * step_assembly(text, "-T", "none"). The text may use the macros `function NAME`, `end NAME` and `exit`, which is three
 * instructions. It starts at _start.
 */
#define step_assembly(text, ...) step_source(text, STRINGS(__VA_ARGS__))
struct stepped step_source(const char *assembly, const char *const *flags);
