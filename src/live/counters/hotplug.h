/* CPUs that come online during a recording. */
#pragma once

#include "live/counters/counters.h"

/* A task's events may be opened on a CPU that is offline, and then wait for it. */
void cover_offline_cpus(struct counters *counters, int32_t command_pid);
/*
 * A CPU's own events may not, and those that it had end when it goes offline. Gives the CPUs that have come online
 * since the last look.
 */
MUST_CHECK enum sift_status find_new_cpus(struct plan *plan, struct ranges *arrived, struct sift_error *err);
/* Opens and enables their events. What fails goes to the plan's notes. */
void cover_new_cpus(struct counters *counters, const struct ranges *arrived, bool paused);
