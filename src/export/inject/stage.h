/*
 * What the stages of inject.h share. One that must know the whole recording before it writes first surveys it, and then
 * reads it again. All that a stage holds is freed by stage_free().
 */
#pragma once

#include "export/inject/options.h"
#include "file/write/encode.h"
#include "file/write/writer.h"

struct stage {
	const struct inject_options *options;
	struct recording *recording;
	const char *path; /* under which it can be opened again, or NULL */
	int fd;		  /* of the output */
	bool piped;

	struct session *session;
	struct recording *again; /* after a survey */
	struct notes unheard;	 /* the second reading's, which would say the same */
	struct writer_event *events;
	uint32_t event_count;
	struct writer *writer;
};

typedef enum sift_status stage_work(struct stage *stage, struct sift_error *err);

stage_work copy_recording, write_trace_samples, cut_recording, convert_stacks, add_jit_code, add_build_ids;

/* Options for a session that leaves a trace alone and filters nothing. */
MUST_CHECK enum sift_status stage_plain_options(const struct stage *stage, struct session_options *options,
						struct sift_error *err);
/* Makes stage->session with those. */
MUST_CHECK enum sift_status stage_start_session(struct stage *stage, struct sift_error *err);
/* Runs that session, and opens stage->again. */
MUST_CHECK enum sift_status stage_survey(struct stage *stage, const struct consumer *consumer, struct sift_error *err);

/* Fills stage->events, for a stage that changes them before it makes its writer. */
MUST_CHECK enum sift_status stage_list_events(struct stage *stage, struct sift_error *err);
/* Makes stage->writer, with the recording's events and features. */
MUST_CHECK enum sift_status stage_make_writer(struct stage *stage, struct sift_error *err);

/* Whether a record has a place in the output, which has its own header and is not compressed. */
bool stage_passes_on(const struct stage *stage, const struct record *record);

/* Adds to `records` whatever takes the place of a kernel record, which may be the record itself. */
typedef enum sift_status record_editor(void *context, const struct record *record, struct packer *records,
				       struct sift_error *err);

/* Starts the writer, and puts the records in the order of the file. `edit` may be NULL. */
MUST_CHECK enum sift_status stage_copy_records(struct stage *stage, record_editor *edit, void *context,
					       struct sift_error *err);
void stage_free(struct stage *stage);

static inline struct span record_bytes(const struct record *record)
{
	return (struct span){ record->data, (size_t)record->size + record->extra_size };
}

/* The trailer of a kernel record, for one that is to stand beside it or in its place. False if it has no event. */

bool trailer_like(const struct recording *recording, const struct record *record, struct trailer *trailer);
