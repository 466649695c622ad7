/* Sizes, dates and sets of numbers, as the header and the dump write them. */
#pragma once

#include "base/out.h"

/* "4K", "1536B", "32G". It rounds down. */
void print_byte_size(struct out *out, uint64_t bytes);
/* Seconds since 1970 in the local time zone, in a format of strftime(). */
void print_local_time(struct out *out, const char *format, int64_t seconds);

/* Writes rising numbers as "0-3,8". Start from a zeroed one with `out` set. */
struct range_list {
	struct out *out;
	int64_t first, last;
	uint64_t count; /* of the numbers added */
};

void range_list_add(struct range_list *list, int64_t number);
/* Adds the numbers of the set bits, counting from `base`. */
void range_list_add_bits(struct range_list *list, uint64_t bits, int64_t base);
void range_list_finish(const struct range_list *list);
