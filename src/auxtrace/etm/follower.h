/*
 * Follows a section's elements through the code, and writes the runs. How a run ends is known only when the next one
 * starts, or tracing stops, so the last run in the page stays open until then.
 */
#pragma once

#include "auxtrace/etm/blocks.h"
#include "auxtrace/etm/elements.h"

enum { ETM_RETURN_STACK_SIZE = 16 };

struct etm_place {
	uint64_t address;
	bool thumb;
};

/* Start its elements and set the members up to `ends_stream`; the rest is zeroed. */
struct etm_follower {
	struct etm_elements elements;
	bool uses_timestamps;
	uint64_t end_time; /* for a section in which no timestamp comes soon */
	bool takes_over;   /* at its first address, to which the section before has led */
	bool ends_stream;

	struct flow_writer *writer;
	struct etm_code_blocks *blocks;
	struct etm_place place;
	enum { PLACE_UNKNOWN, PLACE_KNOWN, PLACE_AFTER_INDIRECT } knowledge;
	uint16_t context; /* as an ETM_CONTEXT has it */
	bool has_context;
	bool has_open_run;

	bool in_gap;	     /* that has been counted */
	const void *missing; /* the binary of that gap */
	enum { HANDOVER_FAR, HANDOVER_AT_INFO, HANDOVER_AT_ADDRESS, HANDOVER_DONE } handover;
	struct flow_run carried; /* the open run, between pages */

	struct etm_place returns[ETM_RETURN_STACK_SIZE]; /* a ring, as the unit keeps it */
	uint32_t return_top, return_count;
	struct etm_place link; /* of an indirect call whose target is awaited */
};

/* As the `decode` of a struct flow_decoder. The world's workspace becomes memory to be freed. */
bool etm_follow(struct etm_follower *follower, struct flow_writer *writer);
