/* cmocka, with the headers that it needs first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
/* Our own fail() takes that name; tests use fail_msg(). */
#undef fail
#undef fail_msg
#define fail_msg(format, ...) (print_error("ERROR: " format "\n", ##__VA_ARGS__), _fail(__FILE__, __LINE__))

#include "base/error.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* `call` reports into a variable named err. */
#define assert_ok(call)                                                                                                \
	do {                                                                                                           \
		struct sift_error err;                                                                                 \
		if ((call) != SIFT_OK)                                                                                 \
			fail_msg("%s: %s", #call, err.message);                                                        \
	} while (0)

/* The next of a seeded, repeatable series. */
uint64_t next_random(uint64_t *seed);
