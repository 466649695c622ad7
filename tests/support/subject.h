/* For tests that make real recordings of tests/record/programs/subject.c. */
#pragma once

#include "support/programs.h"

/* Its path. The test is skipped without the right to record. */
const char *subject(void);

/* run_record(path, "-g", subject(), "spin"). It leaves out the kernel, whose symbols take long to read. */
#define RECORD(path, ...) STRINGS(PERFSIFT_PROGRAM, "record", "--all-user", "-o", path, __VA_ARGS__)
#define run_record(path, ...) run_command((struct command){ .argv = RECORD(path, __VA_ARGS__) })
#define start_record(path, ...) start_command((struct command){ .argv = RECORD(path, __VA_ARGS__) })

/* A path where nothing is yet. */
const char *fresh_path(void);
/* The subject's step "while=PATH" spins until this file is removed. */
const char *new_gate(void);
/* Waits until the file exists and has this size or more. */
void await_file(const char *path, int64_t size);

void check_status(struct outcome outcome, int expected, const char *file, int line);
/* Shows standard error if the status is another. */
#define assert_status(outcome, expected) check_status(outcome, expected, __FILE__, __LINE__)
