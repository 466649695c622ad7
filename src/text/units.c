#include "text/units.h"

#include <time.h>

void print_byte_size(struct out *out, uint64_t bytes)
{
	const char *unit = "BKMG";
	for (; unit[1] && bytes / 1024 > 1; unit++)
		bytes /= 1024;
	out_unsigned(out, bytes, 0);
	out_char(out, *unit);
}

void print_local_time(struct out *out, const char *format, int64_t seconds)
{
	char text[64];
	struct tm fields;
	time_t time = (time_t)seconds;
	if (localtime_r(&time, &fields))
		out_bytes(out, text, strftime(text, sizeof text, format, &fields));
}

void range_list_add(struct range_list *list, int64_t number)
{
	if (!list->count || number != list->last + 1) {
		range_list_finish(list);
		if (list->count)
			out_char(list->out, ',');
		out_signed(list->out, number, 0);
		list->first = number;
	}
	list->last = number;
	list->count++;
}

void range_list_add_bits(struct range_list *list, uint64_t bits, int64_t base)
{
	for (; bits; bits &= bits - 1)
		range_list_add(list, base + __builtin_ctzll(bits));
}

void range_list_finish(const struct range_list *list)
{
	if (list->last != list->first) {
		out_char(list->out, '-');
		out_signed(list->out, list->last, 0);
	}
}
