#include "auxtrace/itrace.h"

#include <ctype.h>

enum { DEFAULT_BRANCH_DEPTH = 64, MAX_BRANCH_DEPTH = 1024 };

/* These ask for what other kinds of trace have. As in perf, they add no samples. */
#define OTHER_LETTERS "yxwpoIedgGLsqAZT, "

static uint32_t events_of_letter(char letter)
{
	switch (letter) {
	case 'f':
		return 1 << SPE_EVENT_L1D_MISS | 1 << SPE_EVENT_L1D_ACCESS;
	case 'm':
		return 1 << SPE_EVENT_LLC_MISS | 1 << SPE_EVENT_LLC_ACCESS;
	case 't':
		return 1 << SPE_EVENT_TLB_MISS | 1 << SPE_EVENT_TLB_ACCESS;
	case 'b':
	case 'c':
	case 'r':
		return 1 << SPE_EVENT_BRANCH;
	case 'a':
		return 1 << SPE_EVENT_REMOTE_ACCESS;
	case 'M':
		return 1 << SPE_EVENT_MEMORY;
	case 'i':
		return 1 << SPE_EVENT_INSTRUCTIONS;
	default:
		return 0;
	}
}

static bool take_number(const char **at, uint64_t *number)
{
	char *end;
	if (!isdigit((unsigned char)**at))
		return false;
	*number = strtoull(*at, &end, 10);
	*at = end;
	return true;
}

static enum sift_status take_interval(const char **at, struct itrace *itrace, struct sift_error *err)
{
	if (!take_number(at, &itrace->interval))
		return SIFT_OK;
	if (**at != 'i')
		return fail(err, SIFT_INVALID,
			    "--itrace: Arm SPE takes a period only in the unit i, as in --itrace=i1i");
	++*at;
	return SIFT_OK;
}

static enum sift_status take_branch_depth(const char **at, struct itrace *itrace, struct sift_error *err)
{
	uint64_t depth = DEFAULT_BRANCH_DEPTH;
	if (take_number(at, &depth) && (depth < 1 || depth > MAX_BRANCH_DEPTH))
		return fail(err, SIFT_INVALID, "--itrace: a branch stack has 1 to %d entries", MAX_BRANCH_DEPTH);
	itrace->branch_depth = (uint32_t)depth;
	return SIFT_OK;
}

static void skip_arguments(const char **at)
{
	uint64_t number;
	take_number(at, &number);
	while ((**at == '+' || **at == '-') && isalpha((unsigned char)(*at)[1]))
		*at += 2;
}

enum sift_status itrace_parse(const char *letters, struct itrace *itrace, struct sift_error *err)
{
	*itrace = (struct itrace){ .omitted = letters ? SPE_ALL_EVENTS : 1 << SPE_EVENT_INSTRUCTIONS, .given = true };
	for (const char *at = letters; at && *at;) {
		char letter = *at++;
		itrace->omitted &= ~events_of_letter(letter);
		if (letter == 'i')
			TRY(take_interval(&at, itrace, err));
		else if (letter == 'l')
			TRY(take_branch_depth(&at, itrace, err));
		else if (strchr(OTHER_LETTERS, letter))
			skip_arguments(&at);
		else if (!events_of_letter(letter))
			return fail(err, SIFT_INVALID,
				    "--itrace: unknown letter '%c'; Arm SPE has f, m, t, b, a, M, i and l", letter);
	}
	return SIFT_OK;
}
