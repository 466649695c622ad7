/*
 * Finds the cache lines that CPUs contend for. Samples are counted by line, and within a line by site: an offset and
 * whatever else the caller wants told apart. A line of a shared file is one line wherever processes map it.
 */
#pragma once

#include "analysis/memory/access_kind.h"
#include "analysis/memory/numa.h"
#include "analysis/stacks/small_tree.h"
#include "engine/session.h"
#include "types/data_type.h"

enum site_key { SITE_BY_PID = 1, SITE_BY_TID = 2, SITE_BY_CODE = 4, SITE_BY_OBJECT = 8 };

/* The loads whose latencies a site keeps apart. A load is in the first that applies. */
enum load_group { LOADS_REMOTE_HITM, LOADS_LOCAL_HITM, LOADS_REMOTE_PEER, LOADS_LOCAL_PEER, LOADS_OTHER, LOAD_GROUPS };

struct cache_line_options {
	uint32_t line_size; /* a power of two */
	uint32_t site_keys; /* enum site_key */
	uint32_t ranking;   /* the kinds of access by which lines and sites are ordered */
	bool show_all;	    /* else only lines with at least 0.1% of those */
	bool stacks;
};

/* Where the data lay in physical memory. */
struct residence {
	uint64_t nodes; /* a bit for each */
	uint64_t last_address;
	uint64_t address_changes; /* from one sample to the next; the first counts */
};

struct cache_line {
	uint64_t address; /* as its first sample saw it */
	struct access_counts counts;
	struct residence residence;
	struct line_site *sites; /* once ranked: by offset, the most contended first */
	uint64_t period;
	uint32_t id;
};

struct site_cpu {
	struct site_cpu *next; /* by rising number */
	int32_t cpu;
	uint64_t ranked, stores;
};

/* The members that are no key are those of its first sample. */
struct line_site {
	struct line_site *next;
	uint32_t offset;
	uint64_t ip;
	const struct frame *frame;
	const struct task *task;
	const struct data_access *access; /* NULL unless its type was asked for and found */
	struct access_counts counts;
	struct residence residence;
	struct {
		uint64_t count, cycles;
	} loads[LOAD_GROUPS];
	struct site_cpu *cpus;
	struct weighted_stack *stacks;
};

struct cache_lines {
	struct cache_line_options options;
	struct numa numa;
	struct access_counts total;
	struct access_counts shared; /* of the lines with a HITM or a peer hit */
	uint64_t shared_line_count;
	bool has_members;		/* some site has an access */
	VEC(struct cache_line *) shown; /* the most contended first */

	struct interner line_keys, site_keys, stacks;
	struct table site_stacks; /* by site and stack */
	VEC(struct cache_line *) lines;
	VEC(struct line_site *) sites;
	struct arena arena;
};

/* What tells lines apart. It may be compared as bytes. */
struct line_key {
	uint64_t address; /* in the object */
	uint64_t object;  /* its id plus one, or 0 */
	uint64_t owner;	  /* the process, if no other can map it */
};

/* The line that a sample touches, and the kinds of its access. */
struct line_key line_of_sample(const struct visit *visit, uint32_t line_size, uint32_t *kinds);
/* The kinds that mean contention on the recording's machine. */
uint32_t usual_ranking(const struct recording *recording);
/* Whether a line has enough of all the ranked accesses to be shown. */
bool is_contended(uint64_t ranked, uint64_t all);

/* Runs the session. */
MUST_CHECK enum sift_status cache_lines_collect(struct cache_lines *lines, const struct cache_line_options *options,
						const struct recording *recording, struct session *session,
						struct sift_error *err);
/* Gives the sites of the shown lines their accesses. False when memory runs out. */
MUST_CHECK bool cache_lines_find_members(struct cache_lines *lines, struct type_finder *finder);
void cache_lines_free(struct cache_lines *lines);
