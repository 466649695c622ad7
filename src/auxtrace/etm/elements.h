/*
 * What a section's packets say, as a queue of elements (ETMv4 Architecture Specification, "Descriptions of Trace
 * Elements"). A unit may trace ahead of what the CPU has committed, so elements wait here until they are certain.
 */
#pragma once

#include "auxtrace/etm/frames.h"
#include "auxtrace/etm/packets.h"
#include "auxtrace/flow/flow.h"

enum etm_element_kind {
	/* Each of these stands for one instruction or event that can be committed or cancelled, or for `count`. */
	ETM_ATOMS,     /* `value` has a bit for each, the oldest lowest, set if the branch was taken */
	ETM_EXCEPTION, /* `value` is where to return; `detail` is its type */
	ETM_SOURCE,    /* the next branch that was taken is at `value` */
	ETM_UNTOLD,    /* instructions whose path the trace leaves out */
	ETM_TRANSACTION,
	/* These are cancelled with the one before them. */
	ETM_ADDRESS, /* execution goes on at `value`; `detail` is 1 for Thumb */
	ETM_CONTEXT, /* `value` is the thread, or ETM_SAME_THREAD; `detail` is the exception level and ETM_64_BIT */
	ETM_TRACE_ON,
	/* These stay. */
	ETM_TRACE_INFO,
	ETM_TIME,
	ETM_GAP,      /* `detail` is an enum flow_gap. Nothing is known until the next trace info */
	ETM_HANDOVER, /* the next section starts to listen here */
};

enum { ETM_LEVEL_MASK = 3, ETM_64_BIT = 4 };
#define ETM_SAME_THREAD UINT64_MAX

struct etm_element {
	uint64_t value;
	uint16_t detail;
	uint8_t count;
	uint8_t kind;
};

struct etm_elements {
	struct etm_packets packets;
	struct etm_sieve sieve;
	struct span unread, lookahead;

	VEC(struct etm_element) queue;
	size_t next, certain; /* places in the queue */
	uint32_t uncommitted; /* of those from `certain` on */
	uint32_t unseen;      /* uncommitted ones from before the trace info */
	bool listening;	      /* there has been a trace info since the last gap */
	bool out_of_memory;
	struct etm_element exception; /* that waits for its address, if its `count` is set */
	bool exception_is_at_target;
};

/* `elements` is zeroed, and must not move afterwards. `lookahead` is empty, or starts where etm_find_sync() said. */
void etm_elements_start(struct etm_elements *elements, const struct opencsd *library, const struct etm_unit *unit,
			struct etm_sieve sieve, struct span bytes, struct span lookahead);
void etm_elements_free(struct etm_elements *elements);

/* Reads more bytes. False if there are none. */
bool etm_elements_read(struct etm_elements *elements);

/* The next element, valid until the next call, or NULL at the end. Add 1 to `next` to pass it. */
static inline struct etm_element *etm_peek(struct etm_elements *elements)
{
	while (UNLIKELY(elements->next == elements->certain))
		if (!etm_elements_read(elements))
			return NULL;
	return &elements->queue.items[elements->next];
}

/* The next timestamp, if one comes soon; else 0. */
uint64_t etm_coming_time(struct etm_elements *elements);
