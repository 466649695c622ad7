#pragma once

#include "session/session.h"

/* The counts of records by type and of samples by event, which end `report -D` and are all of `report --stats`. */
void print_tally(struct out *out, const struct recording *recording, const struct tally *tally);
