/* Narrows a finished histogram to some of its rows, without reading the recording again. */
#pragma once

#include "analysis/profile/profile.h"

/* Keeps the rows that have this label in this column. */
struct label_match {
	const struct column *column;
	const struct label *label;
};

struct selection {
	const struct label_match *matches;
	size_t match_count;
	/* Keeps the rows that have this in a name; NULL for all. Commands and binaries count only if there is no other.
	 */
	const char *text;
	bool relative; /* the totals become those of the rows that are kept */
};

/* `part` comes zeroed, and is ended with histogram_free() in any case. False when memory runs out. */
MUST_CHECK bool histogram_select(const struct profile *profile, const struct histogram *whole,
				 const struct selection *selection, struct histogram *part);
