/*
 * Whose trace lies where in a CoreSight recording. Each CPU has a trace unit, which writes to a sink. A sink that
 * several units share mixes their bytes in frames, marked by trace ids, and hands them to whichever CPU stops last. An
 * AUXTRACE record holds what a sink handed over on many occasions, and the AUX records say where each such fragment
 * starts. Nothing carries over from one fragment to the next.
 */
#pragma once

#include "auxtrace/etm/info.h"
#include "base/table.h"
#include "file/recording.h"
#include "file/sample.h"

struct etm_unit {
	int32_t cpu;
	bool is_ete;
	bool was_used; /* a record shows that it has traced */
	uint8_t trace_id;
	uint32_t sink; /* 0 in recordings that do not tell them apart */
	uint32_t registers[ETM_REGISTERS];
};

struct etm_fragment {
	int32_t owner;	       /* the CPU or thread whose buffer it is in */
	uint64_t offset, size; /* as an AUXTRACE record counts */
	uint64_t time;	       /* of its end */
	int32_t cpu, tid;      /* that it ended on, or -1 */
	bool framed;
};

/* Zeroed, it is empty. */
struct etm_layout {
	uint32_t pmu_type;
	VEC(struct etm_unit) units;
	struct table unit_by_cpu;
	VEC(struct etm_fragment) fragments;
};

/* A trace that cannot be decoded gets a note and no units. Then only the next three may be called. */
MUST_CHECK enum sift_status etm_layout_read(struct etm_layout *layout, const struct recording *recording,
					    const struct record *info, struct sift_error *err);
/* Takes any kernel record. False without memory. */
MUST_CHECK bool etm_layout_take(struct etm_layout *layout, const struct record *record, const struct sample *trailer);
/* After the last record. `per_thread` if the buffers belong to threads and not to CPUs. */
void etm_layout_finish(struct etm_layout *layout, bool per_thread);
void etm_layout_free(struct etm_layout *layout);

/* NULL if there is none. */
struct etm_unit *etm_unit_of(const struct etm_layout *layout, int32_t cpu);
/* The same, but any unit stands in for an unknown one. */
const struct etm_unit *etm_likely_unit(const struct etm_layout *layout, int32_t cpu);

/* Walks the fragments in one AUXTRACE record. */
struct etm_fragments {
	const struct etm_layout *layout;
	struct aux_piece piece;
	size_t next;
	bool unlisted; /* no AUX record speaks of its CPU or thread, so it is one fragment */
};

struct etm_fragments etm_fragments_of(const struct etm_layout *layout, struct aux_piece piece);
/* A fragment whose start a snapshot has lost is cut to what the record holds. */
bool etm_next_fragment(struct etm_fragments *walk, struct etm_fragment *fragment);
