/*
 * The web page: the files in page/ with a profile in them as JSON, whose shape page/profile.js describes.
 * The stacks come from collapsed stacks. The details and the timeline's marks are counted in the same pass.
 */
#pragma once

#include "export/html/details.h"
#include "export/html/marks.h"
#include "export/html/traced_calls.h"

struct page_recording {
	bool baseline;
	text_list header; /* lines of `report --header` */
};

/* Zeroed but for the collapsed stacks's options, which must ask for threads and slots, it is empty. */
struct page {
	struct collapsed collapsed;
	struct page_options options;
	struct profile_extent profile;
	VEC(struct page_recording) recordings; /* by the collapsed stacks's input */
	const char *main_event;		       /* of the profile without its baseline, or NULL */

	struct page_texts texts;
	struct details details;
	struct marks marks;
	struct traced_calls calls;
};

/* Runs the session. The recordings of the baseline come after all the others. */
MUST_CHECK enum sift_status page_add(struct page *page, const struct recording *recording, struct session *session,
				     bool baseline, struct sift_error *err);
/* For the page of one recording: runs a second session of it, whose itrace options ask for passages. */
MUST_CHECK enum sift_status page_add_calls(struct page *page, struct session *session, struct sift_error *err);
/* The page shows the filters, as they were given, and the notes, to which it may add. */
MUST_CHECK enum sift_status page_write(struct out *out, struct page *page, const char *filters, struct notes *notes,
				       struct sift_error *err);
void page_free(struct page *page);
