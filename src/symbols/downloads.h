/* The folder in which the debuginfod client keeps what it has fetched, for any tool. Reading it takes no network. */
#pragma once

#include <limits.h>

#include "base/build_id.h"

/* These give false if there is no such folder. */
bool download_directory(char path[PATH_MAX]);
bool download_path(const struct build_id *id, const char *kind, char path[PATH_MAX]);
