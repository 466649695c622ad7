/*
 * `script`: a line for each sample, and for the other records that were asked for. Every worker formats its own
 * batches. It works out once for each event which fields to print, and once for each task and frame their text, so
 * that most of a line is copied.
 */
#pragma once

#include "engine/session.h"
#include "resolve/event_switch.h"
#include "text/registers.h"
#include "text/script/fields.h"

enum time_style { TIME_ABSOLUTE, TIME_SINCE_FIRST, TIME_SINCE_PREVIOUS };

/* Which samples show the extended memory operations of Arm SPE. */
enum extended_memory { EXTENDED_FOR_TRACED, EXTENDED_ALWAYS, EXTENDED_NEVER };

/* Decides on each sample, first before the filters and then after them. What it writes comes before the line. */
typedef enum sift_status sample_judge(void *context, const struct visit *visit, bool early, struct out *text,
				      bool *keeps, struct sift_error *err);

/* Where the line of an event's sample goes. It is asked once for each line, in their order. */
struct event_outputs {
	enum sift_status (*for_sample)(void *context, uint32_t event_index, struct out **out, struct sift_error *err);
	void *context;
};

/* The kind of parcel that holds text. */
enum { PARCEL_OF_LINES };

struct script_options {
	struct field_request fields;
	uint64_t shown_records; /* a bit for each kernel record type */
	bool show_rounds;
	bool hide_stacks;
	bool kernel_paths;
	bool nanoseconds;
	bool pads_objects;
	bool narrow; /* short thread names and CPU numbers, as in the kernel's latency format */
	enum time_style time_style;
	enum extended_memory extended_memory;
	enum lanes lanes;
	uint32_t max_blocks; /* of a branch stack whose instructions are printed; 0 for all */
	struct type_finder *types;
	const char *stop_at; /* function names, with commas between, that end a stack; or NULL */
	const char *graphed; /* the same for the functions whose calls alone are shown */
	struct switch_options window;
	sample_judge *judge; /* or NULL */
	void *judge_context;

	/* At most one of these. */
	struct event_outputs event_outputs;
	const struct consumer *dump; /* its `sample` and `record` write before each line */
	/*
	 * Its `sample` runs in place of a sample's line, and its `record` before that of a record. They write parcels
	 * (base/parcels.h), and its `take` gets those with the remaining lines.
	 */
	const struct consumer *handler;
};

/* Whether `addr` is an address in the program, which has a name like the ip. */
bool has_program_addr(const struct attr *attr);

/* Changes the session's options to suit the script's. Call it before session_new(). */
void script_prepare(const struct script_options *options, const struct recording *recording,
		    struct session_options *session_options);
/* Runs the session, which was made from `session_options`. Their max_stack must be set: 0 prints empty stacks. */
MUST_CHECK enum sift_status print_script(struct out *out, const struct script_options *options,
					 const struct recording *recording, struct session *session,
					 const struct session_options *session_options, struct sift_error *err);
