/* How long each thread waited for a CPU while it could have run. Only delays whose start is known are counted. */
#pragma once

#include "analysis/sched/tracker.h"
#include "base/ranges.h"

enum latency_key { LATENCY_AVERAGE, LATENCY_MAX, LATENCY_COUNT, LATENCY_RUNTIME, LATENCY_PID, LATENCY_KEYS };
/* Buckets double from 1 us, or are LINEAR_BUCKET_NS wide. The last has no upper end. */
enum { LATENCY_BUCKETS = 22, LINEAR_BUCKET_NS = 100000 };

struct latency_options {
	bool per_thread; /* else threads of one name share a row */
	bool linear;
	struct ranges cpus; /* empty for all */
	struct range window;
	enum latency_key keys[LATENCY_KEYS];
	size_t key_count;
};

struct latency_row {
	const struct sched_thread *thread;
	uint32_t threads; /* 0 until it gets a CPU */
	uint64_t runtime, count, total_delay, max_delay, max_end;
};

struct latencies {
	const struct latency_options *options;
	struct sched_tracker tracker;
	VEC(struct latency_row) rows; /* by thread during the run, then in the order of the table */
	uint64_t buckets[LATENCY_BUCKETS];
	uint64_t runtime, count, unknown;
};

static inline uint64_t average_delay(const struct latency_row *row)
{
	return row->count ? row->total_delay / row->count : 0;
}

/* `latencies` is zeroed but for its options. */
MUST_CHECK enum sift_status latencies_collect(struct latencies *latencies, const struct sched_source *source,
					      struct sift_error *err);
void latencies_free(struct latencies *latencies);
