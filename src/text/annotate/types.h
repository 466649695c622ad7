/* The text of `annotate --data-type`, --type-stat and --insn-stat. */
#pragma once

#include "analysis/annotate/access_stats.h"
#include "analysis/annotate/type_profile.h"
#include "text/annotate/style.h"

void print_sampled_type(struct out *out, const struct sampled_type *type, struct event_columns columns,
			const struct hits *hits, const struct annotate_style *style);
void print_outcome_counts(struct out *out, const struct access_stats *stats);
void print_mnemonic_counts(struct out *out, const struct access_stats *stats);
