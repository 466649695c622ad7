/* From Intel PT packets to runs: which packets belong together, and where to go on after a gap. */
#pragma once

#include "auxtrace/flow/decoder.h"
#include "auxtrace/pt/skim.h"

/* The kernel has stopped tracing here for a while, as the buffer was full. */
struct pt_loss {
	int32_t cpu, tid;
	uint64_t offset;
};

struct pt_trace {
	struct pt_rates rates;
	uint32_t bus_khz;
	uint32_t quickness; /* 1: only the addresses that packets hold; 2: only those of PSBs */
	VEC(struct pt_loss) losses;
};

enum pt_phase {
	PHASE_UNSYNCED, /* no packet can be trusted before the next PSB */
	PHASE_OFF,	/* no code is being traced */
	PHASE_ON,
	PHASE_LOST,
	PHASE_OVERFLOWED,
};

/* What waits for a FUP to say where it happened. */
struct pt_event {
	uint8_t event; /* enum flow_event */
	uint32_t flags;
	uint64_t payload;
};

/* Of one section. Zeroed, it is at the start. */
struct pt_decoder {
	const struct pt_trace *trace;
	const struct flow_section *section;
	size_t position;
	pt_item_size item_size;
	enum pt_phase phase;
	uint64_t last_ip;
	enum instruction_set next_set; /* from the next address on */
	struct pt_outcomes outcomes;   /* of a TNT, as far as they wait for a TIP that the CPU has put off */

	bool fup_is_bound;    /* the next one is no interrupt */
	bool interrupted;     /* the next TIP is the target of one */
	bool resumed_at_fup;  /* after a gap, and nothing has been walked since */
	bool has_transaction; /* a MODE.TSX waits for its FUP */
	uint8_t transaction;
	struct pt_event events[4];
	uint32_t event_count;

	size_t psb_position; /* while the packets that belong to it are read */
	bool in_psb;
	uint64_t psb_ip;
	uint32_t shown_bus_ratio;

	struct pt_skimmer skimmer;
	struct pt_walk walk;
};

/* For struct flow_decoder. */
bool pt_decode(const void *trace, void *state, const struct flow_section *section, struct flow_writer *writer);
