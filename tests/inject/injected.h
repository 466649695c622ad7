/* Runs `inject` in all the ways that must give the same recording. */
#pragma once

#include "support/builder.h"

static inline const char *new_output(void)
{
	return textf("%s/out.data", temp_directory());
}

/* From a file to a file, or else from a pipe to a pipe. Gives the output's path. */
static inline const char *inject_with(const char *input, bool piped, const char *const *flags)
{
	const char *output = new_output();
	const char *argv[24] = { PERFSIFT_PROGRAM, "inject", "-i", piped ? "-" : input, "-o", piped ? "-" : output };
	for (size_t count = 6; *flags;)
		argv[count++] = *flags++;
	struct outcome outcome =
		run_command((struct command){ argv, .input = piped ? input : NULL, .output = piped ? output : NULL });
	if (outcome.status)
		fail_msg("inject: %s", outcome.err);
	return output;
}

#define injected(input, ...) inject_with(input, false, STRINGS(__VA_ARGS__))
#define injected_by_pipe(input, ...) inject_with(input, true, STRINGS(__VA_ARGS__))
#define fields_of(path, ...) squeeze(perfsift_output("script", "-i", path, "-F", __VA_ARGS__))
