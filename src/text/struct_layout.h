/* The text of `layout`. A lack of memory is left in `out` as its failure. */
#pragma once

#include "analysis/structs/samples.h"

/* The struct by cache lines, its uses, and the advice. */
void print_struct_layout(struct out *out, const struct struct_samples *samples, const struct sampled_type *sampled);
/* The proposed definition alone, or a comment that says why there is none. */
void print_proposed_code(struct out *out, const struct struct_samples *samples, const struct sampled_type *sampled);
