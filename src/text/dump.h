/* The two reports that show records, not samples. Each runs the session. */
#pragma once

#include "engine/session.h"
#include "text/registers.h"

/* The line with which perf starts the dump of a file that cannot be put in order; else nothing. */
void print_dump_order_warning(struct out *out, const struct recording *recording);
/* `report -D`: every record as bytes and as text. */
MUST_CHECK enum sift_status print_dump(struct out *out, const struct recording *recording, struct session *session,
				       enum lanes lanes, struct sift_error *err);
/* `report --stats`: how many records there are of each type. */
MUST_CHECK enum sift_status print_stats(struct out *out, const struct recording *recording, struct session *session,
					struct sift_error *err);
