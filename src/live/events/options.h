/* What the flags of `record`, `stat` and `top` ask for. Texts are as perf's flags take them, or NULL. */
#pragma once

#include "base/vec.h"
#include "live/events/topology.h"

/* --filter and -G are about the events before them. */
struct event_qualifier {
	enum { QUALIFY_FILTER, QUALIFY_CGROUPS } kind;
	size_t after; /* so many -e */
	const char *text;
};

struct live_options {
	VEC(const char *) events;
	VEC(struct event_qualifier) qualifiers;
	bool all_user, all_kernel;

	char *const *command; /* ends with NULL; may be empty */
	const char *pids, *tids, *cpus, *user;
	bool all_cpus, no_inherit;
	bool per_thread; /* an event for each thread on any CPU, not one for each CPU */

	const char *delay, *control;
	void (*on_turn)(bool paused); /* told when they pause or resume; may be NULL */

	const char *frequency, *period;
	const char *call_graph;
	const char *branch_filter;
	const char *intr_registers, *user_registers; /* "" for the general ones */
	const char *clock;
	bool user_chains, kernel_chains, unwind;
	bool data, data_maps, physical_data, data_page_size, code_page_size, weight, sample_cpu;
	bool off_cpu, switch_events, namespaces, all_cgroups;

	const char *mmap_pages;
	bool in_bursts; /* the events come at no fixed rate, so the buffers had better be large */
	bool overwrite, aux_snapshots;
	bool threads;
	enum cpu_group thread_group; /* what shares a thread and a file */

	const char *output; /* "-" for standard output */
	uint32_t compression_level;
	bool for_viewer; /* the output is watched as it comes */
	bool asynchronous, kcore, timestamp_filename;
	bool switch_on_signal;
	uint64_t switch_size, switch_time, max_size; /* bytes and milliseconds; 0 for none */
	uint32_t most_files;
	void (*on_dump)(const char *path); /* told of each recording that got a timestamp; may be NULL */

	bool no_build_ids, all_build_ids, no_cache;
	const char *cache_directory; /* NULL for ~/.debug */
	uint64_t cache_limit;	     /* in bytes */
	char *const *command_line;   /* the recorder's own arguments, for the header; ends with NULL */
};

static inline bool switches_output(const struct live_options *options)
{
	return options->switch_on_signal || options->switch_size || options->switch_time;
}

static inline void live_options_free(struct live_options *options)
{
	vec_free(&options->events);
	vec_free(&options->qualifiers);
}
