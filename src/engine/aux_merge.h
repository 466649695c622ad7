/* From a trace's queues, merged by time with each other and with the file's records, to items for the workers. */
#pragma once

#include "engine/aux_samples.h"

/* Zeroed but for its first two members, it is at the start. */
struct aux_merge {
	struct auxtrace *aux;
	struct batches *batches;
	struct aux_heap heap;
	struct aux_entry group[AUX_GROUP_SIZE];
	uint32_t group_size;
};

/* Before a kernel record takes effect, delivers the trace up to its time. */
MUST_CHECK enum sift_status aux_merge_reach(struct aux_merge *merge, const struct timed_record *timed,
					    struct sift_error *err);
/* After the last record. */
MUST_CHECK enum sift_status aux_merge_finish(struct aux_merge *merge, struct sift_error *err);
void aux_merge_free(struct aux_merge *merge);
