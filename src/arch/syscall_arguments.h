/* What the numbers in a system call's arguments mean, on the recording's architecture. */
#pragma once

#include "arch/syscalls.h"

enum argument_style {
	AS_DECIMAL,
	AS_HEX,
	AS_INT,	   /* though it is declared wider */
	AS_THREAD, /* a pid or a tid */
	AS_UNUSED, /* the register holds whatever it held before */
};

/* Rules treat a call's result as a further argument, named "=". */
enum { RESULT_INDEX = MOST_ARGUMENTS };

struct argument_rule {
	const char *calls;     /* with spaces between; NULL for any */
	const char *arguments; /* their names */
	enum argument_style style;
	const char *constants; /* for next_constant(), or NULL; `style` is for what they leave */
	bool shows_zero;
	/* The rule holds only if these bits of that argument have this value. */
	struct {
		uint32_t index, mask, value;
	} when;
	uint32_t arches; /* a bit for each; 0 for all */
};

/* The rules of one argument, of which the first that holds decides. Start with NULL; NULL at their end. */
const struct argument_rule *next_argument_rule(const struct syscall *call, uint32_t index,
					       const struct argument_rule *previous);

/* It names an argument's bits under `mask` if they equal `value`, unless an earlier constant has named any of them. */
struct constant {
	uint32_t mask, value;
	const char *name;
	uint32_t length;
};

struct constant_reader {
	const char *text;
	uint32_t field, next; /* start with zeros */
};

bool next_constant(struct constant_reader *reader, struct constant *constant);
