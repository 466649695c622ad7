/* Downloads from debuginfod servers: the only use of the network, and only after --debuginfod. */
#pragma once

#include "base/build_id.h"
#include "base/notes.h"

struct debuginfod;

/* The caller frees it, even on failure. `urls` are separated by blanks or commas; NULL means those in DEBUGINFOD_URLS.
 * Call it before there are threads. */
MUST_CHECK enum sift_status debuginfod_new(const char *urls, struct notes *notes, struct debuginfod **made,
					   struct sift_error *err);
/* For symbol_options. It tells standard error what it is waiting for. */
void debuginfod_download(void *context, const struct build_id *id, const char *kind, const char *binary);
void debuginfod_free(struct debuginfod *debuginfod);
