/* The text of `annotate --stdio`. */
#pragma once

#include "analysis/annotate/annotation.h"
#include "text/annotate/style.h"

/* The same as the browser has it, for --stdio2: jumps have arrows, and only their targets have addresses. */
void print_compact_annotation(struct out *out, const struct annotation *annotation, const struct hits *hits,
			      const struct annotate_style *style);
void print_annotation(struct out *out, const struct annotation *annotation, const struct hits *hits,
		      const struct annotate_style *style);
