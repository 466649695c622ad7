/*
 * A wall-clock profile by thread: how long each ran, where it waited and who ended those waits. An idle pool has most
 * of the time, so threads are ranked by how long they ran, and those of one name that wait in one place are one.
 */
#pragma once

#include "analysis/waits/site.h"
#include "base/interner.h"
#include "engine/consumer.h"

struct crew;

/* A place where a crew waited; below that, one from which a crew woke it. */
struct wait {
	const struct crew *waker; /* NULL for a wait, and for an interrupt */
	struct site site;
	uint64_t time, count;
	VEC(struct wait *) parts; /* the longest first */
};

/* Like threads. */
struct crew {
	const char *name;
	int32_t tid; /* the lowest */
	uint32_t size;
	uint64_t times[STATE_COUNT];
	struct wait blocked;
};

/* Zeroed, it is empty. Its names live as long as the session. */
struct waits {
	VEC(struct crew *) crews; /* the busiest first */

	VEC(struct wait_counter) counters;
	VEC(struct wait *) all;
	struct interner keys; /* of `all` */
	struct arena arena;
};

/* Gives the consumer that fills them from a wall-clock session. */
MUST_CHECK enum sift_status waits_start(struct waits *waits, uint32_t jobs, struct consumer *consumer,
					struct sift_error *err);
MUST_CHECK enum sift_status waits_finish(struct waits *waits, struct sift_error *err);
void waits_free(struct waits *waits);
