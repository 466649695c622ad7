/* The names that CPU makers give their events. libpfm4 knows them; without it there are none. */
#pragma once

#include "base/arena.h"
#include "file/attr.h"
#include "live/events/listed_event.h"

/* Sets the type and the configs. A unit mask follows a dot, as in "mem_load_retired.l3_miss". */
bool find_vendor_event(const char *name, struct attr *attr);
/* Those of this machine's PMUs. False without memory. */
bool list_vendor_events(struct arena *arena, struct event_catalog *catalog);
