/*
 * A profile: for each event, the samples summed into ordered rows, with the call trees behind them. It knows nothing
 * of how it is shown.
 *
 * Workers count samples into private tables of rows and of distinct stacks. The tables are merged, the rows that
 * Children adds are derived from the distinct stacks, and the rows are sorted. A call tree is built only when someone
 * asks for it (call_tree.h). Once built, a profile changes only if it is live, and any thread may read it.
 */
#pragma once

#include "analysis/event_total.h"
#include "analysis/profile/key_reader.h"
#include "analysis/profile/row_table.h"
#include "analysis/thread_counts.h"
#include "base/ranges.h"
#include "resolve/event_switch.h"

enum event_grouping {
	GROUP_AS_RECORDED,
	GROUP_NONE,
	GROUP_ALL,
	GROUP_INPUTS, /* an event's counts in each input stand side by side; the others add them up */
};

/* What call trees tell apart. */
enum call_sites { SITES_BY_FUNCTION, SITES_BY_ADDRESS, SITES_BY_LINE };

/* Whether a sample's last branches come before its call chain. */
enum history_detail { NO_HISTORY, HISTORY_STEPS, HISTORY_WITH_NOTES };

struct consumer;
struct profile;

struct profile_options {
	struct layout_options layout;
	struct key_settings keys;

	bool call_trees;
	bool without_stacks; /* every sample is taken to have none */
	bool callers_first;  /* stacks are read from the outermost caller */
	enum call_sites call_sites;
	enum history_detail history;
	uint32_t outermost;	  /* keep only so many of the outermost frames; 0 for all */
	const char *parent;	  /* a regular expression for the parent key; NULL for perf's */
	const char *stop_callees; /* a regular expression: what these functions call counts as their own */

	/* Of a live profile: called between rounds, when it may call profile_refresh(). Else NULL. */
	enum sift_status (*watch)(void *context, struct profile *profile, struct sift_error *err);
	void *watch_context;

	const struct consumer *also; /* or NULL: its `sample` sees every sample too, with its own states */
	bool count_hits;	     /* also count by instruction, for hits_of_profile() */

	struct thread_counts *thread_counts; /* to be filled too, or NULL */

	struct switch_options window; /* needs a session of one job */
	struct ranges parallelism;    /* keep only the samples of these levels; empty for all */
	bool hide_unresolved;
	bool hide_orphans;	 /* samples without a parent */
	const char *symbol_part; /* keep only the rows whose symbol has this in its name */
	bool relative;		 /* totals leave out what is filtered */
	enum event_grouping grouping;
	uint32_t group_sort_member;
};

struct event_counts {
	struct event_total all; /* before any filter */
	uint64_t kept_samples;
	uint64_t latency, parallel_samples; /* before any filter, if rows have a latency */
};

/* An event of the first input is the recording's own. One that a later input brings is a copy with a new index. */
struct profile_event {
	const struct event *event;
	const struct event *peer; /* the first event of its kind in any input */
	uint32_t input;
	struct event_counts counts;
};

struct member {
	const struct event *event;
	struct event_total total;
	uint32_t input; /* the first that has the event */
	uint64_t latency;
};

/* The rows of one event, or of a group of events side by side. */
struct histogram {
	VEC(struct member) members;
	/* In order. Each stands for its peers: row_of_event() gives a member's counts. */
	VEC(const struct row *) rows;
	/* In a hierarchy: the level of each row, whose keys below that level are unset. Its parts follow it. */
	VEC(uint8_t) levels;
	struct row_table upper_rows;
	/* For each column: the widest label of a key, or a bit for each part of a breakdown that is in use. */
	uint32_t extents[MAX_COLUMNS];
};

struct profile {
	struct profile_options options;
	struct layout layout;
	struct labels labels;
	VEC(struct histogram) histograms; /* of the events that have samples */
	uint64_t lost_samples;

	struct row_table table;
	struct stacks *stacks;		  /* NULL if no stack was needed */
	struct steps *steps;		  /* those of the stacks */
	VEC(struct row_counter) counters; /* of the last input */
	VEC(struct profile_event) events; /* by index */
	uint32_t inputs, jobs;
	bool system_wide;     /* by its context switches */
	uint64_t random;      /* for fading */
	uint64_t appearances; /* where those of the next input start */
	struct arena arena;
};

static inline struct event_total histogram_total(const struct histogram *histogram)
{
	struct event_total total = { 0 };
	vec_each(member, &histogram->members)
		total = (struct event_total){ total.samples + member->total.samples,
					      total.period + member->total.period };
	return total;
}

/* A sum of the row for one member of its histogram. */
static inline uint64_t row_count(const struct row *row, const struct member *member, uint32_t slot)
{
	row = row_of_event(row, member->event->index);
	return row ? row->counts[slot] : 0;
}

/* Adds a row to the totals that its shares are of. */
static inline void add_periods(const struct layout *layout, struct member *member, const struct row *row)
{
	member->total.period += row_count(row, member, SLOT_PERIOD);
	member->latency += layout->latency_slot ? row_count(row, member, layout->latency_slot) : 0;
}

/* The period of a row with its children if they are counted, else its own. */
static inline uint64_t row_full_period(const struct profile *profile, const struct row *row,
				       const struct member *member)
{
	return row_count(row, member, profile->layout.children_slot ? profile->layout.children_slot : SLOT_PERIOD);
}

static inline struct key_value row_value(const struct profile *profile, const struct row *row,
					 const struct column *column)
{
	struct key_value value = key_value_in(row->keys, column, &profile->labels);
	value.samples = row->counts[SLOT_SAMPLES];
	return value;
}

/* The text of a key in a row, not padded. */
static inline void print_key_value(struct out *out, const struct profile *profile, const struct row *row,
				   const struct column *column)
{
	struct key_value value = row_value(profile, row, column);
	if (value.label)
		out_bytes(out, value.label->text, value.label->size);
	if (column->key->print)
		column->key->print(out, &value, &profile->options.keys);
	else if (column->key->number)
		out_unsigned(out, value.number, 0);
}
