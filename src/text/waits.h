/* The threads of a wall-clock profile, each with where it waited and who ended that. */
#pragma once

#include "analysis/waits/waits.h"

/* `briefly`, it gives only the busiest threads and their longest waits, as comment lines. */
void print_waits(struct out *out, const struct waits *waits, bool briefly);
