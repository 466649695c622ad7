/* What counters have counted, as a table of events by places. A place is a CPU, a group of CPUs, a thread, or all. */
#pragma once

#include "live/counters/counters.h"
#include "live/events/topology.h"

struct places_wanted {
	enum { PLACES_NONE, PLACES_CPUS, PLACES_THREADS } kind;
	enum cpu_group group;
	uint32_t cache_level;
};

/* The mean and spread of a quantity over runs. Zeroed, it has none. */
struct series {
	uint32_t count;
	double mean, squares;
};

struct count {
	double value; /* in the event's unit, and made up for the time that it had to wait for a counter */
	uint64_t enabled, running;
	uint32_t counters;
	struct series runs;
};

struct count_place {
	const char *name;
	int32_t tid;
};

struct count_table {
	const struct plan *plan;
	struct places_wanted wanted;
	bool unscaled;
	bool is_partial; /* the command has yet to end, and only then tells its times */
	VEC(struct count_place) places;
	VEC(uint32_t) place_of_slot;
	VEC(uint32_t) row_of_event;	   /* itself, or the first of its family */
	VEC(struct count) counts;	   /* by event, then place */
	VEC(struct counter_value) earlier; /* by counter */
	uint64_t times[TOOL_EVENTS];	   /* in nanoseconds; the caller's to set before a reading */
};

/* Start from a table with its first three members set. False without memory, here and below. */
bool count_table_start(struct count_table *table);
/* Sets the counts to what has been counted since the last reading, or else since the counters were opened. */
bool count_table_read(struct count_table *table, const struct counters *counters, bool since_last);
/* Adds the counts to their series. */
void count_table_keep_run(struct count_table *table);
/* Sets the counts to the means of their series. */
void count_table_average(struct count_table *table);
void count_table_free(struct count_table *table);

static inline struct count *count_at(const struct count_table *table, size_t event, size_t place)
{
	return &table->counts.items[event * table->places.count + place];
}

/* Whether the event could have counted but never got its turn, or its task never ran. */
static inline bool is_uncounted(const struct count *count)
{
	return !count->running;
}

/* An event of one kind of core is idle while its task is on another. It has missed nothing there. */
static inline bool counts_on_some_cores(const struct plan *plan, const struct planned_event *event)
{
	return !plan->system_wide && event->cpus && !same_text(event->cpus, plan->online);
}

static inline bool is_clock(const struct planned_event *event)
{
	return attr_is_clock(&event->attr);
}

void series_add(struct series *series, double value);
/* The standard error of its mean. */
double series_error(const struct series *series);
/* Half the width of the mean's 95% confidence interval, by Student's t. */
double series_margin(const struct series *series);
