/* The filters that commands share: --comms, --dsos, --symbols, --pid, --tid, --cpu and --time. */
#pragma once

#include "base/ranges.h"
#include "resolve/visit.h"

/* Each is the flag's text as perf takes it, or NULL. */
struct filter_options {
	const char *comms, *dsos, *symbols, *pids, *tids, *cpus, *time;
	uint32_t operations;   /* only these ACCESS_* bits of a data source; 0 for all samples */
	bool time_is_relative; /* its seconds count from the first sample */
};

struct filter;

/* Gives NULL if there is nothing to filter by. */
MUST_CHECK enum sift_status filter_new(const struct filter_options *options, const struct recording *recording,
				       struct filter **made, struct sift_error *err);
void filter_free(struct filter *filter);

/* Any thread may ask these. */
bool filter_admits_cpu(const struct filter *filter, int32_t cpu);
/* Those of --time; none if it was not given. */
const struct ranges *filter_times(const struct filter *filter);
/* By its time, CPU and operation. */
bool filter_admits_sample(const struct filter *filter, const struct sample *sample);
/* Whether that can say no. */
bool filter_drops_samples(const struct filter *filter);
bool filter_admits_comm(const struct filter *filter, const char *comm);
/* FILTERED_THREAD or 0 */
uint8_t filter_task(const struct filter *filter, const struct task *task);
bool filter_lists_objects(const struct filter *filter);
/* FILTERED_DSO or 0 */
uint8_t filter_object(const struct filter *filter, const struct object *object);
/* FILTERED_DSO and FILTERED_SYMBOL */
uint8_t filter_frame(const struct filter *filter, const struct frame *frame);
/* The same for a sample at `ip`: --symbols may also give that address, or the one at which its symbol starts. */
uint8_t filter_sample_frame(const struct filter *filter, const struct frame *frame, uint64_t ip);
