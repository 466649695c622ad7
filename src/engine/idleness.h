/* Tells from a plain profile whether its threads mostly waited, as its samples then explain little of their time. */
#pragma once

#include "engine/worker.h"

/* After the run. False when memory runs out. */
MUST_CHECK bool note_idleness(const struct recording *recording, const struct worker *workers, uint32_t count);
