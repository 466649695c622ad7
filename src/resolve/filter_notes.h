/* What a run has to say of its filters: that one matched nothing, or that a short name stood for several. */
#pragma once

#include "machine/machine.h"
#include "resolve/resolver.h"

/* After the run. */
void note_filter_matches(const struct filter_options *options, const struct frames *frames,
			 const struct machine *machine, struct notes *notes);
/* Whether --symbols matched no function under another name than its own text. */
bool symbols_matched_as_typed(const struct filter_options *options, const struct frames *frames);
