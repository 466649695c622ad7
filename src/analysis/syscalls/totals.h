/* How often each system call was made, how it failed and how long it took. */
#pragma once

#include "arch/syscalls.h"
#include "base/table.h"
#include "base/vec.h"

struct error_count {
	uint32_t error;
	uint64_t count;
};

struct call_total {
	const struct syscall *syscall;
	uint64_t calls, failures;
	VEC(struct error_count) errors;

	/* Of the calls that have a duration, in nanoseconds. */
	uint64_t timed, sum, shortest, longest;
	double mean, squared_deviations;
};

/* Zeroed, it is empty. */
struct call_totals {
	VEC(struct call_total) list;
	struct table by_name;
};

/* Added if new, and valid until the next call. NULL or false when memory runs out. */
struct call_total *call_total_of(struct call_totals *totals, uint32_t name_id, const struct syscall *syscall);
MUST_CHECK bool call_total_count(struct call_total *total, uint32_t error);
void call_total_time(struct call_total *total, uint64_t duration);
/* The standard error of the mean, in percent of the mean. */
double call_total_spread(const struct call_total *total);
/* The most time first, and errors by number. Nothing may be added after it. */
void call_totals_rank(struct call_totals *totals);
void call_totals_free(struct call_totals *totals);
