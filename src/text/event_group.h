#pragma once

#include "base/out.h"
#include "file/event.h"

/* A group as it is written on a command line: "name{cycles,instructions}". */
void print_event_group(struct out *out, const struct events *events, const struct event *leader);
/* One event's part of a heading over `count` of them: "a, b", or "anon group { a, b }" if they were recorded so. */
void print_event_among(struct out *out, const struct event *event, size_t place, size_t count, bool as_recorded);
