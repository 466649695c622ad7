/* The text of `annotate --stdio`. */
#pragma once

#include "analysis/annotate/annotation.h"
#include "text/annotate/style.h"

void print_annotation(struct out *out, const struct annotation *annotation, const struct hits *hits,
		      const struct annotate_style *style);
