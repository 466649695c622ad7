#pragma once

#include "engine/session.h"
#include "text/report/style.h"

/* The table of `report --simd`. It runs the session. `sort` is as -s takes it, or NULL. */
MUST_CHECK enum sift_status print_simd_report(struct out *out, const struct recording *recording,
					      struct session *session, const char *sort,
					      const struct report_style *style, struct sift_error *err);
