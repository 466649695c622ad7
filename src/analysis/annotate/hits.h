/* The samples of each event at each code address: what annotation and type profiles are made from. */
#pragma once

#include "analysis/branches/blocks.h"
#include "analysis/profile/profile.h"
#include "engine/session.h"

struct event_hits {
	struct event_total total; /* filtered samples too */
	VEC(uint32_t) places;	  /* by frame id and skid: in the counter's list, plus one */
};

/* Of a conditional branch in an instruction trace. */
struct outcomes {
	uint64_t taken, not_taken;
};

static inline void outcomes_add(struct outcomes *sum, struct outcomes part)
{
	sum->taken += part.taken;
	sum->not_taken += part.not_taken;
}

struct hit_count {
	const struct frame *frame;
	const struct event *event;
	bool has_skid;
	struct event_total total;
	struct outcomes outcomes;
};

/* One worker's counts. Zeroed, it is empty. */
struct hit_counter {
	VEC(struct event_hits) events;
	VEC(struct hit_count) list;
};

/* Zeroed, it is empty. */
struct hits {
	VEC(struct hit_count) list;	/* of the frames that have a symbol: by object, symbol, address and event */
	VEC(struct event_total) totals; /* by event index, of all samples; it ends with the last event that has any */
	struct blocks blocks;		/* only hits_collect() counts them */
};

/* Events that are shown side by side. */
struct event_columns {
	const struct event *const *events;
	uint32_t count;
};

/* The hits of one function, of all events. */
struct function_hits {
	struct object *object;
	const struct symbol *symbol;
	const struct hit_count *list;
	size_t count;
	struct block_span blocks;
};

struct ranked_function {
	struct function_hits hits;
	struct event_total *totals; /* one for each column */
};

typedef VEC(struct ranked_function) ranked_functions;

/* For a consumer that does other work in the same pass. These give false when memory runs out. */
MUST_CHECK bool hit_counter_add_as(struct hit_counter *counter, const struct visit *visit, const struct event *as,
				   uint64_t period);

MUST_CHECK static inline bool hit_counter_add(struct hit_counter *counter, const struct visit *visit)
{
	return hit_counter_add_as(counter, visit, visit->event, visit->sample.period);
}
void hit_counter_free(struct hit_counter *counter);
/* Adds a counter's samples. The hits point into the session. */
MUST_CHECK bool hits_merge(struct hits *hits, const struct hit_counter *counter);

/* Runs the session and counts alone. */
MUST_CHECK enum sift_status hits_collect(struct hits *hits, struct session *session, struct sift_error *err);
void hits_free(struct hits *hits);
/* Drops all but the functions that this name fits best; the totals stay. False, and none is dropped, if it fits none.
 */
bool hits_keep_function(struct hits *hits, const char *typed);

/* Its count is 0 if the function has no samples. */
struct function_hits hits_of_function(const struct hits *hits, struct object *object, const struct symbol *symbol);
/* Adds to a total for each column. */
void sum_function_hits(struct function_hits function, struct event_columns columns, struct event_total *totals);
/* The functions that have samples in these columns, the hottest first. Their totals go into `arena`. */
MUST_CHECK bool rank_functions(const struct hits *hits, struct event_columns columns, struct arena *arena,
			       ranked_functions *functions);
/* Orders rows of totals by falling period, column by column. */
int compare_heat(const struct event_total *a, const struct event_total *b, uint32_t column_count);
/* Of all the event's samples. */
struct event_total hits_total(const struct hits *hits, const struct event *event);
/* The event's place among the columns, or their count if it has none. */
uint32_t column_of_event(struct event_columns columns, const struct event *event);
