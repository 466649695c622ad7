/* Small helpers that every layer uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
/* An entry of an array of names, or `fallback` past its end and in its gaps. */
#define NAME_AT(names, index, fallback) name_at(names, COUNT_OF(names), index, fallback)
#define BIT(n) (UINT64_C(1) << (n))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define MUST_CHECK __attribute__((warn_unused_result))
/* -1, 0 or 1, for sort callbacks. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define SWAP(a, b)                                                                                                     \
	do {                                                                                                           \
		__auto_type swapped_ = (a);                                                                            \
		(a) = (b);                                                                                             \
		(b) = swapped_;                                                                                        \
	} while (0)

#define NS_PER_SECOND UINT64_C(1000000000)

/* Calls `function` with the variable's address when the scope ends. */
#define AUTO(function) __attribute__((cleanup(function)))
#define AUTO_FREE AUTO(free_pointee)
#define AUTO_CLOSE AUTO(close_pointee)
/* Moves a pointer out of a variable, so that its cleanup does nothing. */
#define TAKE(pointer)                                                                                                  \
	({                                                                                                             \
		__auto_type taken_ = (pointer);                                                                        \
		(pointer) = (__typeof__(taken_))0;                                                                     \
		taken_;                                                                                                \
	})

static inline void free_pointee(void *pointer)
{
	void *pointee;
	memcpy(&pointee, pointer, sizeof pointee);
	free(pointee);
}

static inline void close_pointee(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

/* Bytes that belong to someone else. */
struct span {
	const uint8_t *data;
	size_t size;
};

/* `multiple` is a power of two. */
static inline uint64_t round_up(uint64_t value, uint64_t multiple)
{
	return (value + multiple - 1) & ~(multiple - 1);
}

/* The `width` bits (1 to 63) of `value` that start at bit `lowest`. */
static inline uint64_t bit_field(uint64_t value, uint32_t lowest, uint32_t width)
{
	return value >> lowest & (BIT(width) - 1);
}

static inline uint32_t count_bits(uint64_t value)
{
	return (uint32_t)__builtin_popcountll(value);
}

static inline const char *name_at(const char *const *names, size_t count, uint64_t index, const char *fallback)
{
	return index < count && names[index] ? names[index] : fallback;
}

static inline bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool span_starts_with(struct span bytes, const char *prefix)
{
	return bytes.size >= strlen(prefix) && memcmp(bytes.data, prefix, strlen(prefix)) == 0;
}

static inline bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), tail = strlen(suffix);
	return length >= tail && memcmp(text + length - tail, suffix, tail) == 0;
}

static inline bool same_text(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline uint64_t nanoseconds(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t read_clock(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return nanoseconds(now);
}

/* Spreads an integer over all 64 bits; use the high or the low ones. */
static inline uint64_t hash_u64(uint64_t value)
{
	value *= UINT64_C(0x9e3779b97f4a7c15);
	return value ^ value >> 32;
}

/* Of the hosts that matter, for prefetching and for keeping threads apart. */
enum { CACHE_LINE = 64 };

static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

static inline int compare_u64(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static inline bool is_blank(int character)
{
	return character == ' ' || character == '\t' || character == '\r';
}
