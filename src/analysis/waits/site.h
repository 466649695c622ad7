/* The few functions that tell a reader where a thread waited, or from where it woke another. */
#pragma once

#include "resolve/visit.h"

enum { SITE_DEPTH = 4 };

/* Innermost first, and NULL where there are no more. The names live as long as the session. */
struct site {
	const char *names[SITE_DEPTH];
};

/* The call that the program made into its runtime, and its callers; without user code, the kernel's functions. */
MUST_CHECK enum sift_status site_of_visit(const struct visit *visit, struct site *site, struct sift_error *err);
int compare_sites(const struct site *a, const struct site *b);
/* Whether the wait is for a lock, so that whoever ends it has held that. */
bool site_takes_lock(const struct site *site);
