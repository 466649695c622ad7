/* Which columns a profile has, from -s and -F, and where a row keeps the value of each. */
#pragma once

#include "fields/measure.h"
#include "fields/trace_keys.h"

enum profile_mode {
	PROFILE_CODE,	/* a sample counts its period */
	PROFILE_BRANCH, /* each entry of its branch stack counts 1 */
	PROFILE_MEMORY, /* a sample counts its weight */
};

enum latency_columns {
	LATENCY_UNASKED,
	LATENCY_IF_TELLING, /* after those of the overhead; a profile drops them if they would say the same */
	LATENCY_FIRST,
};

struct layout_options {
	enum profile_mode mode;
	const char *sort, *fields; /* as -s and -F take them; NULL for the mode's usual ones */
	bool children;
	bool parent; /* add the parent key */
	bool cpu_utilization, samples, period;
	bool hierarchy;
	bool branch_history; /* it has usual keys of its own */
	enum latency_columns latency;
};

enum { MAX_COLUMNS = 64, MAX_KEY_WORDS = 5 * MAX_COLUMNS };

/* Either a key or a measure. */
struct column {
	const struct sort_key *key;
	const struct measure *measure;
	const char *header;
	uint16_t place; /* a key's first word in row.keys; a measure's first slot in row.counts */
	uint8_t level;	/* of a key, in a hierarchy */
	bool optional;	/* nobody asked for it by name */
};

/* A slot that no row has. */
enum { NO_SLOT = 0 };

struct layout {
	struct column columns[MAX_COLUMNS]; /* rows are ordered by the first, then by the second, and so on */
	uint8_t shown[MAX_COLUMNS];	    /* indexes of the columns from left to right */
	uint32_t count;
	uint32_t levels;   /* of a hierarchy; else 1 */
	uint32_t subjects; /* a bit for each key_subject in use */
	char sort[512];	   /* the sort keys as given, defaults filled in */

	uint32_t key_words;
	uint32_t sum_slots, slots; /* the slots after the sums hold facts of a row's first sample */
	uint32_t children_slot, latency_slot, children_latency_slot, task_slot, address_slot;

	struct trace_keys trace_keys; /* columns point here, so a layout stays in its place */
};

MUST_CHECK enum sift_status layout_make(struct layout *layout, const struct layout_options *options,
					const struct key_settings *settings, struct sift_error *err);
/* Whether some key is about what a sample accessed, so that callers can have no rows. */
bool layout_is_of_accesses(const struct layout_options *options);
bool layout_needs_parallelism(const struct layout *layout);
/* Rows keep their slots. */
void layout_drop_optional(struct layout *layout);
/* Whether it will have the IPC of each function. */
bool layout_has_ipc(const struct layout_options *options);
/* The column of the key with this exact name, or NULL. */
const struct column *layout_find_key(const struct layout *layout, const char *name);
/* How many words of row.keys the key takes. */
uint32_t key_words(const struct sort_key *key);

/* Whether a row sums more than samples, period and Children. */
static inline bool has_own_measures(const struct layout *layout)
{
	return layout->sum_slots > FIXED_SLOTS + (layout->children_slot != NO_SLOT);
}
