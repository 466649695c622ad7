#pragma once

#include "base/out.h"
#include "file/event.h"

/* A group as it is written on a command line: "name{cycles,instructions}". */
void print_event_group(struct out *out, const struct events *events, const struct event *leader);
