/* perf's configuration, whose keys become the defaults of flags. Keys that stand for no flag of ours are passed over.
 */
#pragma once

#include "base/config.h"

/* Reads the file in PERF_CONFIG, or else /etc/perfconfig and then ~/.perfconfig. */
MUST_CHECK enum sift_status load_user_settings(struct notes *notes, struct sift_error *err);
const struct config *user_settings(void);
/* Gives the next parse_flags() the defaults of a command, such as "report"; "" stands for the flags before it. */
MUST_CHECK enum sift_status use_settings_for(const char *command, struct sift_error *err);
