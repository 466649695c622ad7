/*
 * The fields of tracepoints as the typed columns of a table, whatever its format. A column is named EVENT__FIELD, so
 * it means the same in every file. Should a kernel give a field another type, that gets a column of its own.
 */
#pragma once

#include "base/interner.h"
#include "fields/typed_column.h"
#include "tracepoint/tracepoints.h"

/* Of all inputs so far; they are only ever appended. Zeroed, it is empty. */
struct trace_columns {
	VEC(struct typed_column) list;
	struct interner names; /* a name's id is its column's index */
};

struct trace_source {
	const struct trace_field *field;
	uint32_t column;
};

typedef VEC(struct trace_source) event_sources;

/* Which fields of one recording fill which columns. */
struct trace_sources {
	struct tracepoints *tracepoints;
	VEC(event_sources) by_event;
};

/* Adds the columns that the recording needs. `sources` comes zeroed, and is to be freed after a failure too. */
MUST_CHECK enum sift_status trace_columns_add(struct trace_columns *columns, const struct recording *recording,
					      struct trace_sources *sources, struct sift_error *err);
void trace_columns_free(struct trace_columns *columns);
void trace_sources_free(struct trace_sources *sources);

static inline event_sources trace_sources_of(const struct trace_sources *sources, const struct event *event)
{
	return event->index < sources->by_event.count ? sources->by_event.items[event->index] : (event_sources){ 0 };
}
