/*
 * The text of tracepoint payloads. libtraceevent parses each format. It can print them too, but slowly and on one
 * thread at a time, so the usual formats are compiled into a program (program.h) that any thread runs by itself. The
 * library prints only the rest.
 */
#pragma once

#include "base/out.h"
#include "resolve/visit.h"
#include "tracepoint/fields.h"

struct tracepoints;
struct tracepoint;

/* Nothing is parsed until it is needed. NULL when memory runs out. */
struct tracepoints *tracepoints_new(const struct recording *recording);
void tracepoints_free(struct tracepoints *tracepoints);

const struct recording *tracepoints_recording(const struct tracepoints *tracepoints);

/* Gives NULL, with a note, if the recording lacks the event's format. Any thread may call this and the next two. */
MUST_CHECK enum sift_status tracepoints_find(struct tracepoints *tracepoints, const struct event *event,
					     const struct tracepoint **found, struct sift_error *err);
const struct trace_fields *tracepoint_fields(const struct tracepoint *tracepoint);
/* `scratch` is a buffer of the caller's thread; its text is lost. */
void print_tracepoint(struct out *out, const struct tracepoint *tracepoint, const struct visit *visit,
		      struct out *scratch);

/* Without the tracepoint's own wording: one field's value, or for NULL all fields with their names. */
void print_raw_fields(struct out *out, const struct tracepoint *tracepoint, const struct trace_field *field,
		      const struct visit *visit);
