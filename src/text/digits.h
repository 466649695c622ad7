/* For the fractions of times, which lines of text have by the million. */
#pragma once

#include "base/util.h"

/* `value` is below 1000. */
static inline void put_three_digits(char *to, size_t value)
{
	/* clang-format off */
#define TEN(a) a "0" a "1" a "2" a "3" a "4" a "5" a "6" a "7" a "8" a "9"
#define HUNDRED(a) \
	TEN(a "0") TEN(a "1") TEN(a "2") TEN(a "3") TEN(a "4") TEN(a "5") TEN(a "6") TEN(a "7") TEN(a "8") TEN(a "9")
	static const char threes[] = HUNDRED("0") HUNDRED("1") HUNDRED("2") HUNDRED("3") HUNDRED("4")
				     HUNDRED("5") HUNDRED("6") HUNDRED("7") HUNDRED("8") HUNDRED("9");
	/* clang-format on */
	memcpy(to, threes + 3 * value, 3);
#undef HUNDRED
#undef TEN
}
