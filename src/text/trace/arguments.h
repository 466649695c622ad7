/* The arguments of a system call as text. What each call's arguments mean is worked out once. */
#pragma once

#include "analysis/syscalls/calls.h"
#include "arch/syscall_arguments.h"

enum result_style { RESULT_NUMBER, RESULT_ADDRESS, RESULT_THREAD, RESULT_OR_TIMEOUT };

struct compiled_rule {
	uint32_t argument;
	const struct argument_rule *rule;
	size_t first_constant, constant_count;
};

struct call_form {
	bool made;
	bool never_returns;
	enum result_style result;
	size_t first_rule, rule_count; /* by rising argument */
};

/* Zeroed, it is empty. */
struct call_forms {
	VEC(struct call_form) by_call;
	VEC(struct compiled_rule) rules;
	VEC(struct constant) constants;
};

/* Valid until the next call. NULL when memory runs out. */
const struct call_form *call_form_of(struct call_forms *forms, const struct known_call *call);
void call_forms_free(struct call_forms *forms);

/* "name(fd: 3, count: 8)" of the call that the thread is in, after call_form_of(). As in perf, zeros are left out. */
void print_call(struct out *out, const struct call_forms *forms, const struct calls *calls,
		const struct calling_thread *thread);
/* Of the same call, whose arguments may tell what its result means. */
void print_call_result(struct out *out, const struct call_forms *forms, const struct calls *calls,
		       const struct calling_thread *thread, int64_t result);
/* "7 (make)", or "7" if the recording has no such thread now. */
void print_thread_number(struct out *out, const struct calls *calls, int64_t tid);
