/* Runs the library's engine over a recording, with a callback that turns each sample into text. */
#pragma once

#include "engine/session.h"
#include "support/builder.h"

struct replayed {
	const char *text;
	const char *notes; /* one a line */
	bool damaged;
};

/* Workers call `describe`, so it must not assert. No binaries are found unless the options name a symfs. */
struct replayed replay(const char *path, struct session_options options, visit_callback *describe);
/* The text alone, of a recording that must be undamaged. */
const char *replay_text(const char *path, visit_callback *describe);

/* Defines a callback for replay(); its body writes about `visit` to `text`. */
#define DESCRIBER(name)                                                                                                \
	static void name##_body(const struct visit *visit, struct out *text);                                          \
	static enum sift_status name(void *state __attribute__((unused)), const struct visit *visit, struct out *text, \
				     struct sift_error *err __attribute__((unused)))                                   \
	{                                                                                                              \
		name##_body(visit, text);                                                                              \
		return SIFT_OK;                                                                                        \
	}                                                                                                              \
	static void name##_body(const struct visit *visit, struct out *text)
