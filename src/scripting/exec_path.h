/* perf's folder of scripts and filters, of which perfsift has none of its own. */
#pragma once

#include <limits.h>

#include "base/out.h"

/* Scripts find their modules by PERF_EXEC_PATH. If it is not set, this sets it to where perf is installed. */
const char *settle_exec_path(void);

/* `name` as it is, if it has a slash or such a file is here, or if `folder` of perf's has no such file. */
const char *find_installed(const char *folder, const char *name, char path[PATH_MAX]);

typedef void installed_file_receiver(void *context, const char *path, const char *name);
/* Gives the files of a folder whose names have this ending, by name. */
void list_files(const char *folder, const char *ending, installed_file_receiver *receive, void *context);

/* `script -l` */
void print_installed_scripts(struct out *out);

/*
 * For `script record NAME ...`, `script report NAME ...` and `script NAME COMMAND...`: replaces the process with the
 * shell scripts that come with a Python script. Returns SIFT_OK if the words are none of those.
 */
MUST_CHECK enum sift_status run_installed_script(char **words, struct sift_error *err);
