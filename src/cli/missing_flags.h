/* The flags of perf that perfsift's commands lack, and why. tools/check-flags holds them against perf's help. */
#pragma once

#include "base/out.h"

struct missing_flags {
	const char *commands; /* with commas between */
	const char *flags;    /* as the help has them, with commas between: "-v --verbose,--synth" */
	const char *reason;
};

/* It ends with a zeroed row. */
extern const struct missing_flags missing_flags[];

/* Whether the row is about the command whose usage line this is. */
bool missing_flags_apply(const struct missing_flags *row, const char *usage);
/* As a Markdown table. */
void print_missing_flags(struct out *out);
