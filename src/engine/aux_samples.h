/* From a trace's records to the consumer's samples. A record may yield several, but is resolved once. */
#pragma once

#include "engine/auxtrace.h"
#include "engine/worker.h"

enum { AUX_GROUP_SIZE = MAX_RESOLVED_TOGETHER };

/* A record on its way to a worker. */
struct aux_entry {
	struct aux_record record;
	const void *payload;
	const struct task *task;
	const struct space *space;
	int32_t cpu;
};

/* Adds the items that show these entries. */
MUST_CHECK enum sift_status add_aux_items(struct batches *batches, const struct auxtrace *aux,
					  const struct aux_entry *entries, uint32_t count, struct sift_error *err);
