/* The names that -e takes on this machine. */
#pragma once

#include "base/out.h"
#include "live/events/host.h"
#include "live/events/listed_event.h"

/* `kinds` has a bit for each that is wanted. Texts live in the host's arena. False without memory. */
bool catalog_events(struct host *host, uint64_t kinds, struct event_catalog *catalog);
/* The catalog has all generic events. This asks the kernel whether a PMU counts one. */
bool host_has_event(const struct host *host, const struct listed_event *event);
/* A few names that `name` may be a slip for, with commas between; perhaps none. */
void print_nearest_events(struct out *out, struct host *host, const char *name);
