/* The terminal browser of a profile. It shows what the text report would, and computes nothing of its own. */
#pragma once

#include "text/report/style.h"

/*
 * Runs until the user quits. The screen must be open. The profile must have a histogram.
 * `filter` is the one to start with, and `symfs` is where else sources may lie. `waits` is the text to lead with, of a
 * wall-clock profile. Each may be NULL.
 */
MUST_CHECK enum sift_status browse(const struct profile *profile, const struct report_style *style, const char *filter,
				   const char *symfs, const char *waits, struct sift_error *err);

/* The same for a live profile, a step at a time. NULL when memory runs out. */
struct browser *browser_new(const struct profile *profile, const struct report_style *style, const char *filter,
			    const char *symfs);
/* Takes the keys that wait. SIFT_CANCELLED once the user has quit. */
MUST_CHECK enum sift_status browser_serve(struct browser *browser, struct sift_error *err);
/* Lets the counts fade, and shows them anew unless the user is looking closely. */
MUST_CHECK enum sift_status browser_refresh(struct browser *browser, struct profile *profile, double kept,
					    struct sift_error *err);
void browser_free(struct browser *browser);
