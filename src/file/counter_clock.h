/* Converts between the CPU's counter, which hardware traces use, and the nanoseconds of records: a TIME_CONV record. */
#pragma once

#include "file/record.h"

struct counter_clock {
	uint64_t shift, multiplier, zero;
	uint64_t base, mask; /* a counter narrower than 64 bits wraps, and is counted from `base` */
};

static inline bool counter_clock_is_usable(const struct counter_clock *clock)
{
	return clock->shift <= 32 && clock->multiplier && clock->multiplier <= UINT32_MAX;
}

/* False if the record is too short or its numbers are of no use. */
static inline bool counter_clock_parse(const struct record *record, struct counter_clock *clock)
{
	struct cursor in = record_body(record);
	struct counter_clock parsed = { .mask = UINT64_MAX };
	parsed.shift = cursor_u64(&in);
	parsed.multiplier = cursor_u64(&in);
	parsed.zero = cursor_u64(&in);
	if (cursor_overran(&in) || !counter_clock_is_usable(&parsed))
		return false;

	/* Older records end here, which reads as a counter that is not narrow. */
	uint64_t base = cursor_u64(&in), mask = cursor_u64(&in);
	cursor_skip(&in, 1);
	if (cursor_u8(&in)) {
		parsed.base = base;
		parsed.mask = mask;
	}
	*clock = parsed;
	return true;
}

/* Both work in two parts, as the plain products exceed 64 bits. */
static inline uint64_t counter_to_time(const struct counter_clock *clock, uint64_t counter)
{
	counter = clock->base + ((counter - clock->base) & clock->mask);
	return clock->zero + (counter >> clock->shift) * clock->multiplier +
	       ((counter & (BIT(clock->shift) - 1)) * clock->multiplier >> clock->shift);
}

static inline uint64_t time_to_counter(const struct counter_clock *clock, uint64_t time)
{
	time -= clock->zero;
	return (time / clock->multiplier << clock->shift) +
	       (time % clock->multiplier << clock->shift) / clock->multiplier;
}
