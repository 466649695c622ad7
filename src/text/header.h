#pragma once

#include "base/out.h"
#include "file/recording.h"

/* The comment block of --header and --header-only. `full` is -I: topology, caches and the like. */
void print_header(struct out *out, const struct recording *recording, bool full);
