/* The argument of --time: "START,STOP" in seconds, several with spaces between, or shares: "10%/2", "0%-10%,30%-40%".
 */
#pragma once

#include "base/ranges.h"
#include "file/recording.h"

MUST_CHECK enum sift_status parse_time_ranges(const char *text, bool relative, const struct recording *recording,
					      struct ranges *ranges, struct sift_error *err);
