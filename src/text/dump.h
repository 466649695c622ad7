/* The two reports that show records, not samples. Each runs the session. */
#pragma once

#include "engine/session.h"
#include "text/registers.h"

/* The line with which perf starts the dump of a file that cannot be put in order; else nothing. */
void print_dump_order_warning(struct out *out, const struct recording *recording);
/* `report -D`: every record as bytes and as text. */
MUST_CHECK enum sift_status print_dump(struct out *out, const struct recording *recording, struct session *session,
				       enum lanes lanes, struct sift_error *err);
struct dump_style {
	enum lanes lanes;
	bool for_script; /* which has a use for other records than `report` has */
};

typedef enum sift_status dump_runner(void *context, struct session *session, struct consumer *dump,
				     struct sift_error *err);
/* For `script -D`: hands `run` a consumer that writes the same text, and has no output yet. */
MUST_CHECK enum sift_status with_dump(const struct recording *recording, struct session *session,
				      struct dump_style style, dump_runner *run, void *context, struct sift_error *err);

/* `report --stats`: how many records there are of each type. */
MUST_CHECK enum sift_status print_stats(struct out *out, const struct recording *recording, struct session *session,
					struct sift_error *err);
