#pragma once

#include "engine/session.h"

/* The counts of records by type and of samples by event. `report --stats` has each event's losses; `-D` has not. */
void print_tally(struct out *out, const struct recording *recording, const struct tally *tally, bool with_losses);
