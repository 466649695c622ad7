/* Which samples to make from a trace: perf's --itrace. */
#pragma once

#include "base/error.h"

/* In the order in which perf lists them, and in which one record's samples come. */
enum spe_event {
	SPE_EVENT_L1D_MISS,
	SPE_EVENT_L1D_ACCESS,
	SPE_EVENT_LLC_MISS,
	SPE_EVENT_LLC_ACCESS,
	SPE_EVENT_TLB_MISS,
	SPE_EVENT_TLB_ACCESS,
	SPE_EVENT_BRANCH,
	SPE_EVENT_REMOTE_ACCESS,
	SPE_EVENT_MEMORY,
	SPE_EVENT_INSTRUCTIONS,
	SPE_EVENT_COUNT,
};

enum { SPE_ALL_EVENTS = (1 << SPE_EVENT_COUNT) - 1 };

enum itrace_unit { PERIOD_USUAL, PERIOD_INSTRUCTIONS, PERIOD_TICKS, PERIOD_NANOSECONDS };

/* An instruction trace yields other samples by default for each of these. */
enum itrace_purpose { ITRACE_FOR_PROFILE, ITRACE_FOR_SCRIPT, ITRACE_FOR_INJECT };

/* Zeroed, it asks for every event of every SPE record, without branch stacks, and for a profile of instructions. */
struct itrace {
	enum itrace_purpose purpose; /* the command's; parsing leaves it alone */
	bool chosen;		     /* `letters` hold, and not the purpose's */
	uint64_t letters;	     /* see itrace_has() */
	enum itrace_unit unit;	     /* of `interval` */
	uint32_t chain_depth;	     /* with g */
	uint32_t quickness;	     /* how many q */
	uint64_t skipped;	     /* samples to leave out at the start */
	bool hides_overflows, hides_losses;
	uint32_t omitted;      /* a bit for each enum spe_event */
	uint32_t branch_depth; /* 0 for no branch stacks */
	uint64_t interval;     /* the period; of SPE, use only every so-manyth record. 0 is like 1 */
	bool given;	       /* by a flag */
	bool without_chains;   /* a profile needs none, unless the letters ask for them */
	bool passages;	       /* of an instruction trace: only those, as in flow/passage.h */
};

/* `letters` is NULL for the bare flag. */
MUST_CHECK enum sift_status itrace_parse(const char *letters, struct itrace *itrace, struct sift_error *err);

/* Keeps the letters that were chosen before. */
MUST_CHECK enum sift_status itrace_add(const char *letters, struct itrace *itrace, struct sift_error *err);

/* Whether an instruction trace is asked for what this letter stands for, by the flag or by default. */
bool itrace_has(const struct itrace *itrace, char letter);
