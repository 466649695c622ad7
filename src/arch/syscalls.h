/*
 * System calls and errors by number, on the recording's architecture. A recording holds only numbers, and the reading
 * host's tracefs is another kernel's, so the names are built in. A lookup scans a text: do it once per distinct number.
 */
#pragma once

#include "arch/arch.h"

enum { MOST_ARGUMENTS = 6, MOST_ERRNO = 4095, SYSCALL_NAME_SIZE = 32 };

struct syscall_abi {
	enum arch arch;
	bool narrow; /* of a 32-bit task */
};

enum argument_kind {
	ARGUMENT_POINTER = 'p',
	ARGUMENT_INT = 'i',
	ARGUMENT_UNSIGNED = 'u',
	ARGUMENT_LONG = 'l',
	ARGUMENT_SIZE = 'z',
	ARGUMENT_64_BITS = 'q',
};

struct syscall {
	struct syscall_abi abi;
	uint64_t number;
	char name[SYSCALL_NAME_SIZE]; /* "syscall_NUMBER" if it is unknown */
	uint32_t argument_count;
	struct syscall_argument {
		char name[SYSCALL_NAME_SIZE]; /* "arg0" and so on if they are unknown */
		enum argument_kind kind;
	} arguments[MOST_ARGUMENTS];
};

void syscall_describe(struct syscall_abi abi, uint64_t number, struct syscall *call);
bool syscall_names_known(struct syscall_abi abi);
/* Whether a shell pattern fits a call of 64-bit or 32-bit tasks. */
bool syscall_exists(enum arch arch, const char *pattern);
/* `names` have spaces between. */
bool is_among(const char *name, const char *names);

struct syscall_error {
	char name[SYSCALL_NAME_SIZE]; /* such as "ENOENT"; "errno_NUMBER" if it is unknown */
	const char *meaning;
};

void syscall_error_describe(enum arch arch, uint32_t number, struct syscall_error *error);
