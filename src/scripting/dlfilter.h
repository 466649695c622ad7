/*
 * `script --dlfilter`: a shared object that sees each sample and may drop it. Filters keep state and print, so one job
 * shows them the samples in order, and what they write to stdout joins the lines where they wrote it.
 */
#pragma once

#include "text/script/script.h"

struct dlfilter;

/* `arguments` must outlive it. Calls the filter's start(). Call dlfilter_end() even after a failure. */
MUST_CHECK enum sift_status dlfilter_start(const char *name, char **arguments, size_t count, struct out *out,
					   struct dlfilter **filter, struct sift_error *err);
/* Its context is the filter. */
sample_judge dlfilter_judge;
/* Calls stop(). Gives `status`, unless that is good and stop() fails. `filter` may be NULL. */
MUST_CHECK enum sift_status dlfilter_end(struct dlfilter *filter, enum sift_status status, struct sift_error *err);

/* Those of this folder and of perf's. It loads each, to ask it. */
void print_dlfilters(struct out *out, bool at_length);
