#include "resolve/time_ranges.h"

#include <ctype.h>
#include <math.h>

#include "file/features.h"

static bool take(const char **text, char character)
{
	bool found = **text == character;
	*text += found;
	return found;
}

/* Without digits the time is 0, which stands for an open end. */
static uint64_t take_seconds(const char **text)
{
	uint64_t time = 0;
	for (; isdigit((uint8_t) * *text); ++*text)
		time = time * 10 + (uint64_t)(**text - '0') * NS_PER_SECOND;
	if (take(text, '.'))
		for (uint64_t unit = NS_PER_SECOND / 10; unit && isdigit((uint8_t) * *text); unit /= 10, ++*text)
			time += (uint64_t)(**text - '0') * unit;
	return time;
}

static bool take_absolute(const char **text, uint64_t origin, struct range *range)
{
	const char *start = *text;
	range->first = origin + take_seconds(text);
	range->last = take(text, ',') ? take_seconds(text) : 0;
	range->last = range->last ? origin + range->last : UINT64_MAX;
	return *text != start && range->first <= range->last;
}

static bool take_percent(const char **text, double *share)
{
	char *end;
	*share = strtod(*text, &end) / 100;
	bool has_digits = end != *text;
	*text = end;
	return has_digits && take(text, '%');
}

static bool take_share(const char **text, struct range whole, struct range *range)
{
	double from = 0, to;
	if (!take_percent(text, &to))
		return false;
	if (take(text, '/')) {
		char *end;
		double slice = (double)strtoul(*text, &end, 10);
		*text = end;
		from = to * (slice - 1);
		to *= slice;
	} else if (take(text, '-')) {
		from = to;
		if (!take_percent(text, &to))
			return false;
	}
	if (!(from >= 0 && from <= to && to <= 1))
		return false;
	double length = (double)MIN(whole.last - whole.first, (uint64_t)INT64_MAX);
	range->first = whole.first + (uint64_t)round(from * length);
	range->last = whole.first + (uint64_t)round(to * length);
	if (range->last > range->first && range->last != whole.last)
		range->last--;
	return true;
}

enum sift_status parse_time_ranges(const char *text, bool relative, const struct recording *recording,
				   struct ranges *ranges, struct sift_error *err)
{
	bool shares = strchr(text, '%');
	struct cursor in = feature_cursor(recording, FEATURE_SAMPLE_TIME);
	struct range whole = { .first = cursor_u64(&in) };
	whole.last = cursor_u64(&in);
	if ((shares || relative) && (!whole.last || whole.last < whole.first))
		return fail(err, SIFT_UNSUPPORTED,
			    "%s does not say when its first and last samples were taken; give --time in seconds%s",
			    recording->path, relative ? ", without --reltime" : "");

	const char *separators = shares ? ", " : " ";
	for (const char *rest = text + strspn(text, " "); *rest; rest += strspn(rest, separators)) {
		struct range range;
		if (!(shares ? take_share(&rest, whole, &range)
			     : take_absolute(&rest, relative ? whole.first : 0, &range)) ||
		    !strchr(separators, *rest))
			return fail(err, SIFT_INVALID, "--time '%s' is not of the form START,STOP, 10%%/2 or 0%%-10%%",
				    text);
		TRY_ALLOC(vec_append(ranges, range), err);
	}
	return SIFT_OK;
}
