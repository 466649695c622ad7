/* What the workers make of samples and records, for calls.c to follow in order. */
#pragma once

#include "analysis/syscalls/calls.h"
#include "tracepoint/matcher.h"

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
