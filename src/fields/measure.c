#include "fields/measure.h"

#include "fields/branch_outcome.h"
#include "fields/data_source.h"
#include "fields/quantities.h"
#include "file/taken_branches.h"

#define DEFINE_AMOUNT(name, value)                                                                                     \
	static uint64_t name(const struct key_input *input, uint64_t period)                                           \
	{                                                                                                              \
		(void)period;                                                                                          \
		return value;                                                                                          \
	}
#define SAMPLE (input->visit->sample)

DEFINE_AMOUNT(in_kernel, SAMPLE.mode == MODE_KERNEL ? period : 0)
DEFINE_AMOUNT(in_user, SAMPLE.mode == MODE_USER ? period : 0)
DEFINE_AMOUNT(in_guest_kernel, SAMPLE.mode == MODE_GUEST_KERNEL ? period : 0)
DEFINE_AMOUNT(in_guest_user, SAMPLE.mode == MODE_GUEST_USER ? period : 0)
#define DEFINE_LATENCY(id, name, value, ...)                                                                           \
	DEFINE_AMOUNT(name, ({                                                                                         \
			      const struct sample *sample = &SAMPLE;                                                   \
			      value;                                                                                   \
		      }))
LATENCIES(DEFINE_LATENCY)
DEFINE_AMOUNT(taken, branch_outcome_of(input).known && !branch_outcome_of(input).not_taken)
DEFINE_AMOUNT(not_taken, branch_outcome_of(input).not_taken)
DEFINE_AMOUNT(mispredicted, branch_outcome_of(input).mispredicted)

#define DEFINE_BRANCH_SUM(name, value)                                                                                 \
	DEFINE_AMOUNT(name, ({                                                                                         \
			      uint64_t sum = 0;                                                                        \
			      struct taken_branch each;                                                                \
			      for (uint32_t index = 0; next_taken_branch(&SAMPLE.branches, &index, &each);)            \
				      sum += (value);                                                                  \
			      sum;                                                                                     \
		      }))
DEFINE_BRANCH_SUM(predicted_branches, each.branch.predicted)
DEFINE_BRANCH_SUM(judged_branches, each.branch.predicted || each.branch.mispredicted)
DEFINE_BRANCH_SUM(aborts, each.branch.abort)
DEFINE_BRANCH_SUM(branch_cycles, each.cycles)
DEFINE_BRANCH_SUM(timed_branches, each.cycles != 0)

enum { OTHER = BREAKDOWN_PARTS - 1 };

static uint32_t part_among(uint32_t value, const uint8_t *values, uint32_t count)
{
	for (uint32_t part = 0; part < count; part++)
		if (values[part] == value)
			return part;
	return OTHER;
}

static uint32_t operation_part(const struct key_input *input)
{
	static const uint8_t plain[] = { ACCESS_LOAD, ACCESS_STORE, ACCESS_LOAD | ACCESS_STORE };
	uint8_t access = data_source_decode(SAMPLE.data_src).access;
	if (access & (ACCESS_PREFETCH | ACCESS_EXECUTE))
		return COUNT_OF(plain) + !(access & ACCESS_PREFETCH);
	return part_among(access, plain, COUNT_OF(plain));
}

static uint32_t cache_part(const struct key_input *input)
{
	static const uint8_t levels[] = { LEVEL_NUMBER_L1, LEVEL_NUMBER_L2,	     LEVEL_NUMBER_L3,
					  LEVEL_NUMBER_L4, LEVEL_NUMBER_FILL_BUFFER, LEVEL_NUMBER_L2_MISS_BUFFER };
	return part_among(data_source_decode(SAMPLE.data_src).level_number, levels, COUNT_OF(levels));
}

static uint32_t memory_part(const struct key_input *input)
{
	static const uint8_t levels[] = { LEVEL_NUMBER_RAM,	 LEVEL_NUMBER_MEMORY_SIDE_CACHE,
					  LEVEL_NUMBER_UNCACHED, LEVEL_NUMBER_CXL,
					  LEVEL_NUMBER_IO,	 LEVEL_NUMBER_PERSISTENT };
	return part_among(data_source_decode(SAMPLE.data_src).level_number, levels, COUNT_OF(levels));
}

static uint32_t snoop_part(const struct key_input *input)
{
	static const uint8_t results[] = { SNOOP_HIT, SNOOP_HIT_MODIFIED, SNOOP_MISS };
	return part_among(data_source_decode(SAMPLE.data_src).snoop, results, COUNT_OF(results));
}

static uint32_t tlb_part(const struct key_input *input)
{
	static const uint8_t hits[] = { TLB_HIT | TLB_L1, TLB_HIT | TLB_L2, TLB_HIT | TLB_L1 | TLB_L2 };
	uint8_t tlb = data_source_decode(SAMPLE.data_src).tlb;
	return tlb & TLB_MISS ? COUNT_OF(hits) : part_among(tlb, hits, COUNT_OF(hits));
}

#define BREAKDOWN(function, ...) MEASURE_BREAKDOWN, 7, .part = function, .parts = { __VA_ARGS__, [OTHER] = "Other" }

#define MEAN_OF_LATENCY(id, name, value, types, text, style, type, flags, title, mean, heading)                        \
	{ mean, heading, MEASURE_AVERAGE, 8, .amount = name },

const struct measure measures[] = {
	{ "overhead", "Overhead", MEASURE_SHARE, 8, SLOT_PERIOD },
	{ "overhead_sys", "sys", MEASURE_SHARE, 8, .amount = in_kernel },
	{ "overhead_us", "usr", MEASURE_SHARE, 8, .amount = in_user },
	{ "overhead_guest_sys", "guest sys", MEASURE_SHARE, 9, .amount = in_guest_kernel },
	{ "overhead_guest_us", "guest usr", MEASURE_SHARE, 9, .amount = in_guest_user },
	{ "overhead_children", "Children", MEASURE_CHILDREN, 8 },
	{ "latency", "Latency", MEASURE_SHARE, 8, .of_latency = true },
	{ "latency_children", "Latency", MEASURE_CHILDREN, 7, .of_latency = true },
	{ "sample", "Samples", MEASURE_COUNT, 12, SLOT_SAMPLES },
	{ "period", "Period", MEASURE_COUNT, 12, SLOT_PERIOD },
	/* clang-format off */
	LATENCIES(MEAN_OF_LATENCY)
	{ "ins_lat", "Weight2", MEASURE_AVERAGE, 8, .amount = ins_lat },
	/* clang-format on */
	{ "retire_lat", "Weight3", MEASURE_AVERAGE, 8, .amount = retire_lat },
	{ "p_stage_cyc", "Weight3", MEASURE_AVERAGE, 8, .amount = retire_lat },
	{ "op", "Mem Op", BREAKDOWN(operation_part, "Load", "Store", "Ld+St", "Pfetch", "Exec") },
	{ "cache", "Cache", BREAKDOWN(cache_part, "L1", "L2", "L3", "L4", "L1-buf", "L2-buf") },
	{ "memory", "Memory", BREAKDOWN(memory_part, "RAM", "MSC", "Uncach", "CXL", "IO", "PMEM") },
	{ "snoop", "Snoop", BREAKDOWN(snoop_part, "Hit", "HitM", "Miss") },
	{ "dtlb", "D-TLB", BREAKDOWN(tlb_part, "L1-Hit", "L2-Hit", "L?-Hit", "Miss") },
	{ "taken", "Taken", MEASURE_COUNT, 12, .amount = taken },
	{ "not_taken", "Not Taken", MEASURE_COUNT, 12, .amount = not_taken },
	{ "mispredicted", "Mispredicted", MEASURE_COUNT, 12, .amount = mispredicted },
	{ "callchain_branch_predicted", "Predicted", MEASURE_RATE, 9, .amount = predicted_branches,
	  .whole = judged_branches },
	{ "callchain_branch_abort", "Abort", MEASURE_QUOTIENT, 5, .amount = aborts },
	{ "callchain_branch_cycles", "Cycles", MEASURE_QUOTIENT, 6, .amount = branch_cycles, .whole = timed_branches },
	{ 0 },
};
