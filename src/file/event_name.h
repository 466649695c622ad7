#pragma once

#include "base/out.h"
#include "file/attr.h"

/* The name that perf gives an event whose name was not recorded, such as "cycles:upp". */
void print_default_event_name(struct out *out, const struct attr *attr);
