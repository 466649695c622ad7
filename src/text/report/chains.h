/* The call tree under a row, in the forms of -g. */
#pragma once

#include "text/report/style.h"

/* `scratch` is emptied and used for the tree. A lack of memory is left in `out` as its failure. */
void print_chains(struct out *out, const struct profile *profile, const struct report_style *style,
		  const struct member *member, const struct row *row, struct arena *scratch);
