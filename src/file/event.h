/* The events of a recording, and which of them a record belongs to. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/table.h"
#include "base/vec.h"
#include "file/attr.h"
#include "file/limits.h"
#include "file/record.h"

struct event {
	struct attr attr;
	uint32_t index;	  /* in events.list */
	const char *name; /* as recorded, else built from the attr; never NULL */
	bool named;	  /* the name was recorded */
	VEC(uint64_t) ids;
	uint64_t known_after; /* in a pipe, the offset of its ATTR record; else 0 */

	const struct event *leader; /* itself unless it is a member of a group */
	const char *group_name;	    /* of a leader, or NULL */
	uint32_t group_size;	    /* of a leader, itself included; else 0 */

	bool branch_counters; /* its branch stacks carry counter words, since some event of its group asked */
	bool off_cpu;	      /* its samples are written by perf's off-CPU BPF program */
	bool synthetic;	      /* made by the reader from trace data; the file does not list it */
	uint8_t wall_clock;   /* made by the reader from context switches: see resolve/stretch.h; else 0 */
};

struct events {
	VEC(struct event *) list; /* an event never moves */
	struct table by_id;
	uint32_t id_count;
	/* The kernel counts ids up, so most need no hashing. Empty unless samples start with their id. */
	uint64_t first_id;
	VEC(const struct event *) near_ids;
	struct arena arena;
};

MUST_CHECK enum sift_status events_add(struct events *events, const struct attr *attr, struct words ids,
				       struct event **added, struct sift_error *err);
MUST_CHECK enum sift_status events_rename(struct events *events, struct event *event, const char *name,
					  struct sift_error *err);
/* Makes the `size` events from index `first` on a group. False if there are not that many. */
bool events_group(struct events *events, uint32_t first, uint32_t size, const char *name);
struct event *events_find(const struct events *events, uint64_t id);
/* The first with this name. NULL if there is none, or if the name is NULL. */
const struct event *events_named(const struct events *events, const char *name);
const struct event *events_look_owner_up(const struct events *events, const struct record *record);
/* The union of all events' sample_type. */
uint64_t events_sample_types(const struct events *events);
void events_free(struct events *events);

static inline bool event_is_dummy(const struct event *event)
{
	return event->attr.type == EVENT_SOFTWARE && event->attr.config == SOFTWARE_DUMMY;
}

/* The event of a kernel record, or NULL if its id is in no event's list. */
static inline const struct event *events_owner(const struct events *events, const struct record *record)
{
	if (events->near_ids.count && record->type == RECORD_SAMPLE) {
		struct cursor in = record_body(record);
		uint64_t place = cursor_u64(&in) - events->first_id;
		if (LIKELY(place < events->near_ids.count && events->near_ids.items[place]))
			return events->near_ids.items[place];
	}
	return events_look_owner_up(events, record);
}
