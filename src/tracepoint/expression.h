/*
 * The numeric C expressions of a tracepoint's print format. They are computed as libtraceevent computes them, in
 * unsigned 64-bit arithmetic, but constants are folded, and a read outside the payload or a division by zero gives 0.
 */
#pragma once

#include <event-parse.h>

#include "base/arena.h"
#include "base/cursor.h"

struct expression;

/* NULL if it holds something that we do not compute, or when memory runs out. */
const struct expression *expression_compile(const struct tep_print_arg *arg, struct arena *arena);
uint64_t expression_value(const struct expression *expression, const struct cursor *payload);

/* An integer of 1, 2, 4 or 8 bytes. */
uint64_t payload_number(const struct cursor *payload, uint64_t offset, uint32_t size);
