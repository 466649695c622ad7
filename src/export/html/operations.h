/* The sections that need only the sample: its instruction, memory access, branches and vector lanes. */
#pragma once

#include "analysis/simd/simd.h"
#include "export/html/sections.h"

/* Levels and accesses are both made from what count_access() counts. Their amounts are latencies. */
extern const struct section_kind code_section, level_section, access_section, branch_section, lane_section;

/* Whether the sample says anything of a memory access, if only its latency. */
bool is_memory_access(const struct visit *visit);
bool has_branches(const struct visit *visit);
/* An item at the sampled instruction. */
struct counted_item item_of_sample(const struct visit *visit);

/* Callers mean nothing to a section. The counter's `pair` has the first stack of this thread that ended in this frame.
 */
MUST_CHECK enum sift_status count_code(struct section_counter *counter, const struct counted_sample *sample,
				       uint32_t *pair, struct sift_error *err);
MUST_CHECK enum sift_status count_access(struct section_counter *counter, const struct counted_sample *sample,
					 struct sift_error *err);
/* Those of its branch stack, or itself if it is a branch of a trace. */
MUST_CHECK enum sift_status count_branches(struct section_counter *counter, const struct counted_sample *sample,
					   struct sift_error *err);
MUST_CHECK enum sift_status count_lanes(struct section_counter *counter, struct simd_worker *decoder,
					const struct counted_sample *sample, struct sift_error *err);
