/*
 * Tells the analyses that pair a thread's events which pairs a loss of records may have come between.
 *
 * The kernel reports a loss only once the CPU's buffer has room again. Meanwhile a thread may have lost an end and the
 * next start there, and have moved on to a CPU that recorded the second end. So the steps that workers write are held
 * back for a while, and a loss opens a gap from its CPU's last record before it. Each step in a gap starts a new era,
 * and only two steps of one era are known to have nothing missing between them.
 */
#pragma once

#include "base/out.h"
#include "base/table.h"
#include "resolve/visit.h"

/* How many bytes of steps are held back. */
enum { HINDSIGHT_REACH = 8 << 20 };

/* For workers. What they write between the first two is one step, which gets a NUL after it. */
size_t step_begin(struct out *steps);
void step_end(struct out *steps, size_t begin, const struct visit *visit);
/* For a sample or record that is no step: it shows that its CPU was being recorded, or tells of a loss. */
void step_skip(struct out *steps, const struct visit *visit);
/* For a sample that cannot be read, which is as good as lost. */
void step_lose(struct out *steps, const struct visit *visit);

/* Zeroed but for its first two members, it has seen nothing. */
struct hindsight {
	bool (*follow)(void *context, const void *step); /* in order of time; false means that memory ran out */
	void *context;
	uint64_t era; /* of the step that is being followed; 0 until the first loss */

	struct out held;
	uint64_t held_from, followed; /* places in the series of all steps */
	uint64_t open_gaps, gaps_out_of_reach;
	struct table last_places; /* by CPU */
};

/* A consumer's `take`. */
MUST_CHECK enum sift_status hindsight_take(void *hindsight, const struct out *steps, struct sift_error *err);
/* Follows the steps that are still held. */
MUST_CHECK enum sift_status hindsight_finish(struct hindsight *hindsight, const struct recording *recording,
					     struct sift_error *err);
void hindsight_free(struct hindsight *hindsight);

/* Whether the time from an earlier step to the one that is being followed is known. */
static inline bool hindsight_vouches(const struct hindsight *hindsight, uint64_t start_era, uint64_t start,
				     uint64_t end)
{
	return start_era == hindsight->era && start <= end && end != NO_TIME;
}
