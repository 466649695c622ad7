#include "text/sched/parts.h"

#include <inttypes.h>

enum { WIDEST_NUMBER = 32 };

/* A row has several of these, so each is written in one go. */
static inline void print_decimal(struct out *out, uint64_t value, int32_t decimals, int32_t width)
{
	char text[2 * WIDEST_NUMBER], *end = text + WIDEST_NUMBER, *at = end;
	memset(text, ' ', sizeof text);
	for (int32_t i = 0; i < decimals; i++, value /= 10)
		*--at = (char)('0' + value % 10);
	*--at = '.';
	do
		*--at = (char)('0' + value % 10);
	while (value /= 10);
	at = MIN(at, end - width);
	if (out_room(out, WIDEST_NUMBER)) {
		memcpy(out->data + out->size, at, WIDEST_NUMBER);
		out->size += (size_t)(end - at);
	}
}

void print_seconds(struct out *out, uint64_t time, int32_t width)
{
	print_decimal(out, time / 1000, 6, width);
}

void print_milliseconds(struct out *out, uint64_t time, int32_t width)
{
	print_decimal(out, known_or_zero(time) / 1000, 3, width);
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
