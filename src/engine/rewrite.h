/* A recording's records on their way to another, in order of time. */
#pragma once

#include "engine/session.h"
#include "file/write/writer.h"

/* The attr whose samples hold a call chain in place of the stack copy. The registers go too, unless they are kept. */
struct attr attr_without_stack_copy(struct attr attr, bool keeps_registers);

/* Runs the session, and puts its kernel records to a writer that has been started with `events`, by their indexes. */
MUST_CHECK enum sift_status rewrite_records(struct session *session, const struct writer_event *events,
					    struct writer *writer, struct sift_error *err);

/* Lists the recording's events as a writer takes them. False without memory. */
bool list_recorded_events(const struct recording *recording, struct arena *arena, struct writer_event **events);
/* Gives the writer those of the recording's features that it does not make itself. */
void copy_features(const struct recording *recording, struct writer *writer);
/* Puts all records but those of the header, in the order of the file and uncompressed. */
MUST_CHECK enum sift_status copy_records(struct recording *recording, struct writer *writer, struct sift_error *err);
