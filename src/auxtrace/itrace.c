#include "auxtrace/itrace.h"

#include <ctype.h>

enum { DEFAULT_BRANCH_DEPTH = 64, DEFAULT_CHAIN_DEPTH = 16, MAX_DEPTH = 1024 };

/* As in perf, those that a kind of trace has no use for add no samples. */
#define LETTERS "fmtbcraMilyxwpoIedgGLsqAZT"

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

static enum sift_status take_period(const char **at, struct itrace *itrace, struct sift_error *err)
{
	static const struct {
		const char *name;
		enum itrace_unit unit;
		uint64_t factor;
	} units[] = {
		{ "i", PERIOD_INSTRUCTIONS, 1 },       { "t", PERIOD_TICKS, 1 },
		{ "ms", PERIOD_NANOSECONDS, 1000000 }, { "us", PERIOD_NANOSECONDS, 1000 },
		{ "ns", PERIOD_NANOSECONDS, 1 },
	};
	uint64_t number;
	if (!take_number(at, &number))
		return SIFT_OK;
	for (size_t i = 0; i < COUNT_OF(units); i++) {
		if (starts_with(*at, units[i].name) &&
		    !__builtin_mul_overflow(number, units[i].factor, &itrace->interval)) {
			*at += strlen(units[i].name);
			itrace->unit = units[i].unit;
			return SIFT_OK;
		}
	}
	itrace->unit = PERIOD_INSTRUCTIONS;
	itrace->interval = 0;
	return number ? fail(err, SIFT_INVALID, "--itrace: a period needs the unit i, t, ms, us or ns, as in i100us")
		      : SIFT_OK;
}

static enum sift_status take_depth(const char **at, uint64_t usual, uint32_t *depth, struct sift_error *err)
{
	if (take_number(at, &usual) && (usual < 1 || usual > MAX_DEPTH))
		return fail(err, SIFT_INVALID, "--itrace: a branch stack or call chain has 1 to %d entries", MAX_DEPTH);
	*depth = (uint32_t)usual;
	return SIFT_OK;
}

static void take_switches(const char **at, char letter, struct itrace *itrace)
{
	for (; (**at == '+' || **at == '-') && isalpha((unsigned char)(*at)[1]); *at += 2) {
		itrace->hides_overflows |= letter == 'e' && starts_with(*at, "-o");
		itrace->hides_losses |= letter == 'e' && starts_with(*at, "-l");
	}
}

static enum sift_status take_arguments(const char **at, char letter, struct itrace *itrace, struct sift_error *err)
{
	uint64_t unused;
	switch (letter) {
	case 'i':
	case 'y':
		return take_period(at, itrace, err);
	case 'l':
		return take_depth(at, DEFAULT_BRANCH_DEPTH, &itrace->branch_depth, err);
	case 'g':
		return take_depth(at, DEFAULT_CHAIN_DEPTH, &itrace->chain_depth, err);
	case 's':
		take_number(at, &itrace->skipped);
		return SIFT_OK;
	case 'q':
		itrace->quickness++;
		return SIFT_OK;
	default:
		take_number(at, &unused);
		take_switches(at, letter, itrace);
		return SIFT_OK;
	}
}

static enum sift_status add_letters(const char *letters, struct itrace *itrace, struct sift_error *err)
{
	for (const char *at = letters; at && *at;) {
		char letter = *at++;
		if (letter == ',' || letter == ' ')
			continue;
		if (!strchr(LETTERS, letter))
			return fail(err, SIFT_INVALID, "--itrace: unknown letter '%c'; there are %s", letter, LETTERS);
		itrace->letters |= BIT(letter - 'A');
		itrace->omitted &= ~events_of_letter(letter);
		TRY(take_arguments(&at, letter, itrace, err));
	}
	return SIFT_OK;
}

enum sift_status itrace_parse(const char *letters, struct itrace *itrace, struct sift_error *err)
{
	*itrace = (struct itrace){ .purpose = itrace->purpose,
				   .chosen = letters,
				   .omitted = letters ? SPE_ALL_EVENTS : 1 << SPE_EVENT_INSTRUCTIONS,
				   .given = true };
	return add_letters(letters, itrace, err);
}

enum sift_status itrace_add(const char *letters, struct itrace *itrace, struct sift_error *err)
{
	return itrace->chosen ? add_letters(letters, itrace, err) : itrace_parse(letters, itrace, err);
}

bool itrace_has(const struct itrace *itrace, char letter)
{
	static const char *const usual[] = {
		[ITRACE_FOR_PROFILE] = "iyxwpe",
		[ITRACE_FOR_SCRIPT] = "cxwpe",
		[ITRACE_FOR_INJECT] = "biyxwpe",
	};
	if (itrace->chosen)
		return itrace->letters & BIT(letter - 'A');
	return strchr(usual[itrace->purpose], letter) ||
	       ((letter == 'g' || letter == 'G') && itrace->purpose == ITRACE_FOR_PROFILE && !itrace->given &&
		!itrace->without_chains);
}
