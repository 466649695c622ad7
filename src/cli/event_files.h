/* `script --per-event-dump`: a file for the lines of each event, named RECORDING.EVENT.dump. */
#pragma once

#include "base/interner.h"
#include "base/out.h"
#include "file/recording.h"

/* Zeroed but for the recording, it is ready. */
struct event_files {
	const struct recording *recording;
	VEC(struct event_file *) by_event; /* events of one name share a file */
	struct interner paths;
	VEC(struct event_file *) by_path;
	struct arena arena;
};

/* For struct event_outputs. */
MUST_CHECK enum sift_status event_file_for_sample(void *files, uint32_t event_index, struct out **out,
						  struct sift_error *err);
/* Completes the files, those of events without samples too, and says what each holds. */
MUST_CHECK enum sift_status event_files_finish(struct event_files *files, struct out *out, struct sift_error *err);
void event_files_free(struct event_files *files);
