#include "text/sched/parts.h"

#include <inttypes.h>

#include "text/digits.h"

/* Writes the whole part and the point, and gives the place for the decimals. A row has several, so it is one step. */
static inline char *start_decimal(struct out *out, uint64_t whole, int32_t decimals, int32_t width)
{
	enum { WIDEST = 32 };
	if (!out_room(out, WIDEST))
		return NULL;
	int32_t digits = 1;
	for (uint64_t rest = whole; rest >= 10; rest /= 10)
		digits++;
	char *start = out->data + out->size, *point = start + MAX(digits, width - decimals - 1);
	memset(start, ' ', WIDEST);
	for (char *at = point; at > point - digits; whole /= 10)
		*--at = (char)('0' + whole % 10);
	*point = '.';
	out->size += (size_t)(point - start + 1 + decimals);
	return point + 1;
}

void print_seconds(struct out *out, uint64_t time, int32_t width)
{
	uint32_t microseconds = (uint32_t)(time % NS_PER_SECOND) / 1000;
	char *decimals = start_decimal(out, time / NS_PER_SECOND, 6, width);
	if (decimals) {
		put_three_digits(decimals, microseconds / 1000);
		put_three_digits(decimals + 3, microseconds % 1000);
	}
}

void print_milliseconds(struct out *out, uint64_t time, int32_t width)
{
	uint64_t microseconds = known_or_zero(time) / 1000;
	char *decimals = start_decimal(out, microseconds / 1000, 3, width);
	if (decimals)
		put_three_digits(decimals, (uint32_t)(microseconds % 1000));
	out_char(out, ' ');
}

void print_thread_label(struct out *out, const char *name, int32_t pid, int32_t tid)
{
	out_name(out, name, 0);
	if (!tid)
		return;
	out_char(out, '[');
	out_signed(out, tid, 0);
	if (pid != tid && pid != -1) {
		out_char(out, '/');
		out_signed(out, pid, 0);
	}
	out_char(out, ']');
}

void print_lost_share(struct out *out, const struct tally *tally)
{
	if (tally->lost_records)
		out_printf(out, "  INFO: %.3f%% lost events (%" PRIu64 " out of %" PRIu64 ", in %" PRIu64 " chunks)\n",
			   percent_of(tally->lost_records, tally->records), tally->lost_records, tally->records,
			   tally->by_type[RECORD_LOST]);
}
