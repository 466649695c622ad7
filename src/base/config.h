/*
 * perf's configuration files, which have the syntax of git's: [section] or [section "part"], then `name = value`, with
 * comments after # or ;, quotes, backslash escapes, and lines that go on after a backslash. A name alone means true.
 */
#pragma once

#include "base/arena.h"
#include "base/notes.h"

struct setting {
	const char *key; /* section.name */
	const char *value;
	const char *path;
	uint32_t line;
};

/* Zeroed, it is empty. */
struct config {
	VEC(struct setting) settings;
	struct arena arena;
};

/* Adds a file's settings. A line that cannot be read is left out, with a note that names its place. */
MUST_CHECK enum sift_status config_parse(struct config *config, const char *path, struct span text, struct notes *notes,
					 struct sift_error *err);
/* The last setting of a key, or NULL. Capitals do not matter, and - is the same as _. */
const struct setting *config_find(const struct config *config, const char *key);
void config_free(struct config *config);
