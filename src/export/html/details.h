/*
 * All that the page says below the level of functions: the sections, and the code and structs that they lead to. They
 * are counted in the same pass as the stacks. page/details.js describes what is written.
 */
#pragma once

#include "export/html/contention.h"
#include "export/html/sites.h"
#include "export/html/structs.h"

enum { SECTION_COUNT = 6 };

/* Zeroed, it is empty. */
struct details {
	struct section sections[SECTION_COUNT];
	struct sites sites;
	struct page_structs structs;
	bool peer_hits; /* contention is counted in these, not in HITMs */
};

/* One recording's, while its session runs. */
struct detail_counters {
	VEC(struct detail_counter) workers;
	struct contention contention;
	const struct event *traced_accesses; /* a trace shows one access as several events, of which this one counts */
	bool has_vectors;
};

/* `event` is the only one to be counted, or NULL. False when memory runs out. Free them in any case. */
MUST_CHECK bool detail_counters_start(struct detail_counters *counters, const struct recording *recording,
				      const char *event, uint32_t jobs);
/* The two calls of a collapsed_watcher. */
MUST_CHECK enum sift_status detail_counters_add(struct detail_counters *counters, const struct counted_sample *sample,
						struct sift_error *err);
void detail_counters_settle(struct detail_counters *counters, uint32_t worker, const uint32_t *stacks);
void detail_counters_free(struct detail_counters *counters);

/* While the session is still open. */
MUST_CHECK enum sift_status details_merge(struct details *details, struct detail_counters *counters,
					  const struct page_input *input, struct sift_error *err);
/* Once the sites are linked. */
MUST_CHECK enum sift_status details_write(struct json *json, struct details *details, const struct page_stacks *stacks,
					  struct sift_error *err);
void details_free(struct details *details);
