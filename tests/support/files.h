/* Files and text for tests. All that these give lives until the program ends; a failure fails the test. */
#pragma once

#include "base/arena.h"
#include "support/test.h"

/* Memory that needs no freeing. */
struct arena *test_arena(void);
const char *textf(const char *format, ...) PRINTF_LIKE(1);

/* A path in the program's own temporary directory, which is removed at the end. Its parents are made. */
const char *temp_path(const char *name);
/* A new, empty directory in there. */
const char *temp_directory(void);
/* A path under tests/. */
const char *fixture_path(const char *name);

/* These give `path`. */
const char *write_bytes(const char *path, struct span bytes);
const char *write_text(const char *path, const char *text);
/* A NUL follows the bytes. */
struct span read_bytes(const char *path);
const char *read_text(const char *path);

size_t count_occurrences(const char *text, const char *part);
/* With runs of blanks made one, and none at the ends of lines. */
const char *squeeze(const char *text);
/* Without empty lines and those that start with '#'. */
const char *without_comments(const char *text);

void check_contains(const char *text, const char *part, bool wanted, const char *file, int line);
void check_text(const char *actual, const char *expected, const char *file, int line);

#define assert_contains(text, part) check_contains(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) check_contains(text, part, false, __FILE__, __LINE__)
/* Shows the first line that differs. */
#define assert_text(actual, expected) check_text(actual, expected, __FILE__, __LINE__)
/* `name` is a path under tests/. */
#define assert_stored_text(actual, name) assert_text(actual, read_text(fixture_path(name)))

/* Ends the test as skipped, and says why. */
#define skip_because(format, ...) (print_message("SKIPPED: " format "\n", ##__VA_ARGS__), skip())
