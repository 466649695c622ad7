/* Makes samples of SPE records. One record yields a sample for each of perf's ten events that it is an instance of. */
#pragma once

#include "auxtrace/itrace.h"
#include "auxtrace/spe/data_source.h"
#include "file/sample.h"

/* It does not change once it is set up, so any thread may use it. */
struct spe_synthesis {
	struct itrace itrace;
	struct spe_operation operations[SPE_CLASS_COUNT][256];
	const struct event *events[SPE_EVENT_COUNT]; /* NULL for those left out */
	uint64_t ids[SPE_EVENT_COUNT];
};

/* Appends the events that `itrace` asks for. `source` is the event that made the trace. */
MUST_CHECK enum sift_status spe_synthesis_init(struct spe_synthesis *synthesis, const struct itrace *itrace,
					       const struct event *source, bool timed, struct events *events,
					       struct sift_error *err);

/* A bit for each enum spe_event that this record yields a sample of. */
static inline uint32_t spe_events_of(const struct spe_synthesis *synthesis, const struct spe_record *record)
{
	uint32_t events = record->events;
	bool memory = spe_is_memory_operation(synthesis->operations[record->op_class][record->operation]);
	int all =
		!!(events & SPE_L1_MISS) << SPE_EVENT_L1D_MISS | !!(events & SPE_L1_ACCESS) << SPE_EVENT_L1D_ACCESS |
		!!(events & SPE_LLC_MISS) << SPE_EVENT_LLC_MISS | !!(events & SPE_LLC_ACCESS) << SPE_EVENT_LLC_ACCESS |
		!!(events & SPE_TLB_MISS) << SPE_EVENT_TLB_MISS | !!(events & SPE_TLB_ACCESS) << SPE_EVENT_TLB_ACCESS |
		(record->op_class == SPE_BRANCH) << SPE_EVENT_BRANCH |
		!!(events & SPE_REMOTE_ACCESS) << SPE_EVENT_REMOTE_ACCESS | memory << SPE_EVENT_MEMORY |
		1 << SPE_EVENT_INSTRUCTIONS;
	return (uint32_t)all & ~synthesis->itrace.omitted;
}

/* The packets leave out an address's top byte. A kernel runs at level 1, or at 2 if it hosts guests. */
static inline uint64_t spe_code_address(uint64_t payload)
{
	bool kernel = (int)spe_non_secure(payload) & (spe_exception_level(payload) - 1 < 2);
	return spe_address_bits(payload) | (uint64_t)(0xff * kernel) << 56;
}

static inline enum cpu_mode spe_mode(uint64_t ip)
{
	return ip >> 63 ? MODE_KERNEL : MODE_USER;
}

/* The events whose samples have a branch's target for an address. The samples of all others are alike. */
enum { SPE_CONTROL_EVENTS = 1 << SPE_EVENT_BRANCH | 1 << SPE_EVENT_INSTRUCTIONS };

/* What differs between the samples of one record. */
struct spe_variants {
	uint64_t target, virtual_address, physical_address, data_src;
	uint32_t branch_flags, branch_count;
	uint64_t branches[2 * 3];
};

/* Sets the fields that all of a record's samples share, but for time, thread and CPU. Others stay as they are. */
void spe_fill_sample(const struct spe_synthesis *synthesis, const struct spe_record *record, struct spe_model model,
		     struct sample *sample, struct spe_variants *variants);

/* Makes it the sample of one event. It may then point into `variants`. */
static inline void spe_select_event(const struct spe_variants *variants, enum spe_event event, struct sample *sample)
{
	bool branch = event == SPE_EVENT_BRANCH, control = SPE_CONTROL_EVENTS >> event & 1;
	uint32_t branch_count = control ? variants->branch_count : 0;

	sample->addr = control ? variants->target : variants->virtual_address;
	sample->phys_addr = branch ? 0 : variants->physical_address;
	sample->data_src = branch ? 0 : variants->data_src;
	sample->traced.branch_flags = control ? variants->branch_flags : 0;
	sample->branches.count = branch_count;
	sample->branches.entries = (struct words){ (const uint8_t *)variants->branches, 3 * branch_count };
}
