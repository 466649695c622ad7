/* Memory accesses and their latencies, by event, operation and level. */
#pragma once

#include "export/html/page_input.h"
#include "resolve/visit.h"
#include "text/json.h"

enum { LATENCY_POWERS = 64 };

struct latency_sums {
	uint64_t samples, timed; /* the second counts those that have a latency */
	uint64_t latency, longest;
	uint64_t spread[LATENCY_POWERS]; /* by the latency's highest bit */
};

/* One worker's counts. Zeroed, it is empty. */
struct latency_counter {
	struct table by_source; /* the index plus one, by event and extended operation, and by data source */
	VEC(struct latency_sums) sums;
};

struct latency_row {
	uint32_t event;
	const char *operation, *level;
	struct latency_sums sums;
};

typedef VEC(struct latency_row) latency_rows;

/* Whether the sample says anything of a memory access. */
bool is_memory_access(const struct sample *sample);

/* These give false when memory runs out. */
MUST_CHECK bool latency_counter_add(struct latency_counter *counter, const struct visit *visit);
MUST_CHECK bool latencies_merge(latency_rows *rows, const struct latency_counter *counter,
				const struct page_input *input);
void latency_counter_free(struct latency_counter *counter);

void latencies_write(struct json *json, const latency_rows *rows, uint32_t event);
