/* Runs and compiles programs for tests. HOME is an empty directory, so no cache of the user's is seen. */
#pragma once

#include "support/files.h"

#define STRINGS(...) ((const char *const[]){ __VA_ARGS__, NULL })

struct command {
	const char *const *argv;	/* argv[0] is looked up in PATH */
	const char *const *environment; /* NAME=VALUE, added to ours */
	const char *directory;		/* to run in */
	const char *input;		/* a file whose bytes come through a pipe; else standard input is empty */
	const char *output;		/* a file to take standard output, which is then not captured */
};

struct outcome {
	int status; /* the exit status, or 128 plus the signal */
	const char *out, *err;
	size_t out_size;
};

struct child {
	pid_t pid, feeder;
	const char *out_path, *err_path;
};

/* A report by a sanitizer fails the test, whatever the status. */
struct outcome run_command(struct command command);
/* The same in two steps. */
struct child start_command(struct command command);
struct outcome finish_command(struct child child);
/* Standard output of a command that must succeed. */
const char *output_of(struct command command);

/* run_perfsift("report", "-i", path) */
#define run_perfsift(...) run_command((struct command){ .argv = STRINGS(PERFSIFT_PROGRAM, __VA_ARGS__) })
#define perfsift_output(...) output_of((struct command){ .argv = STRINGS(PERFSIFT_PROGRAM, __VA_ARGS__) })
/* perfsift_output_from(path, "script", "-i", "-") */
#define perfsift_output_from(path, ...)                                                                                \
	output_of((struct command){ .argv = STRINGS(PERFSIFT_PROGRAM, __VA_ARGS__), .input = (path) })
/* tool_output("objcopy", "--strip-all", path); the test is skipped if the tool is absent. */
#define tool_output(tool, ...) output_of((struct command){ .argv = STRINGS(need_tool(tool), __VA_ARGS__) })

/* Skips the test, saying why, unless the tool is in PATH. Gives `name`. */
const char *need_tool(const char *name);

/*
 * compile("gcc", "demo.c", text, "-O2", "-g") writes the source to a temporary directory and gives the path of what
 * the compiler made of it, there named "demo". The test is skipped if the compiler is absent.
 */
#define compile(compiler, file_name, source, ...) compile_source(compiler, file_name, source, STRINGS(__VA_ARGS__))
const char *compile_source(const char *compiler, const char *file_name, const char *source, const char *const *flags);
