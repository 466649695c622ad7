#pragma once

#include "session/session.h"

/* `report --simd`: runs the session and prints a table for each event, without rows below `percent_limit`. */
MUST_CHECK enum sift_status print_simd_report(struct out *out, const struct recording *recording,
					      struct session *session, double percent_limit, struct sift_error *err);
