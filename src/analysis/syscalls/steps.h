/* What the workers make of samples and records, for calls.c to follow in order. */
#pragma once

#include "analysis/hindsight.h"
#include "arch/syscalls.h"
#include "engine/consumer.h"
#include "tracepoint/matcher.h"

enum { MAJOR_FAULTS = 1, MINOR_FAULTS = 2 };

struct call_options {
	const char *names; /* patterns with commas between, after ! for all others; NULL for all calls */
	uint32_t faults;   /* the kinds to follow */
	bool needs_faults; /* a recording without them is refused */
	bool without_calls;
	bool stacks;
	bool totals;
	bool threads_together; /* the totals go to `all`, not to each thread */
};

struct page_fault {
	bool major;
	uint64_t time, ip, address;
	int32_t cpu;
	const struct frame *frame;
	struct place place;
	struct stack stack;
};

enum step_kind {
	STEP_ENTRY,
	STEP_EXIT,
	STEP_FAULT,
	STEP_OTHER_SAMPLE,
	STEP_NAME,
	STEP_FORK,  /* `number` is the parent's pid */
	STEP_WIDTH, /* `narrow` holds for the process from now on */
	STEP_END,
};

/* A fault's `struct page_fault` follows it, and then `depth` stack entries. */
struct step {
	enum step_kind kind;
	bool narrow; /* of a call: the kernel is a 32-bit one */
	int32_t cpu;
	uint32_t depth;
	const struct task *task;
	uint64_t time;
	int64_t number;
	uint64_t values[MOST_ARGUMENTS]; /* an exit's first is its result */
};

struct step_maker {
	const struct call_options *options;
	struct trace_matcher matcher;
};

struct step_maker step_maker_new(const struct call_options *options, struct tracepoints *tracepoints);
visit_callback step_of_sample, step_of_record;

/* MAJOR_FAULTS, MINOR_FAULTS or 0. */
uint32_t fault_kind(const struct event *event);
