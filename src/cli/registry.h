/* The commands by name. The usage text, the manual's reference and the shells' completion all come from here. */
#pragma once

#include "cli/commands.h"

struct command {
	const char *name; /* with its subcommand, which the function checks among its flags */
	command_function *function;
	const char *summary;
};

void print_usage(struct out *out);
/* The command that the words ask for, which has a function. */
MUST_CHECK enum sift_status choose_command(const struct operands *words, const struct command **command,
					   struct sift_error *err);
/* What the last word may become: a line for each choice, with a tab and what it means. None if it is a file's name. */
MUST_CHECK enum sift_status print_completions(struct run *run, const struct operands *words, struct sift_error *err);
