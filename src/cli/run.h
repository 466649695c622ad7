/* What the commands share: standard output, the common flags, the recording and its session. main() ends it all. */
#pragma once

#include "cli/debuginfod.h"
#include "cli/flags.h"
#include "cli/newer_demangler.h"
#include "cli/progress.h"
#include "engine/session.h"
#include "file/off_cpu.h"
#include "symbols/index/place.h"

struct open_input {
	struct recording *recording;
	struct session *session;
	struct type_finder *types;
};

struct run {
	struct out out; /* standard output */
	struct notes notes;
	struct progress progress;
	struct debuginfod *debuginfod; /* NULL unless the network may be used */
	struct newer_demangler demangler;
	bool without_cache;
	struct timings timings;
	struct index_place index_place;
	int exit_status; /* if all went well; `record` passes on its command's */

	VEC(const char *) inputs; /* every -i, for the commands that merge them */
	bool merges_inputs;
	const char *input; /* the one to open; at first the last of them */
	struct session_options options;
	enum choice wall_clock;
	enum off_cpu_kind wall_clock_from; /* the least kind of recording that gets such a profile unasked, if any */
	uint32_t sessions;		   /* so far */
	struct recording *recording;
	struct session *session;
	struct type_finder *types;	/* of the session */
	VEC(struct open_input) further; /* for the commands that keep several open */

	/* Tables for FLAG_GROUP rows. */
	struct flag input_flags[3];   /* -i, and reading_flags */
	struct flag reading_flags[4]; /* -f, --jobs, --timings */
	struct flag place_flags[7];   /* --symfs, --kallsyms, --vmlinux, --buildid-dir, --debuginfod, --cache */
	struct flag symbol_flags[6];  /* place_flags, --demangle, --inline */
	struct flag filter_flags[8];  /* --comms, --dsos, --symbols, --pid, --tid, --cpu, --time */
	struct flag trace_flags[4];   /* --itrace, --no-itrace, --wall-clock */
};

void run_init(struct run *run);
/* What remains to do after the output and the messages. */
void run_finish(struct run *run);
void run_free(struct run *run);

/* Fails if the system ran out of something, so that a result may lack parts. */
MUST_CHECK enum sift_status run_check(const struct run *run, struct sift_error *err);

/* Opens the input as run->recording. */
MUST_CHECK enum sift_status run_open(struct run *run, struct sift_error *err);
/* Adds the index cache and the progress bar to run->options, for a command that makes its own sessions. */
void run_prepare_options(struct run *run);
/* Makes run->session from run->options, after run_open(). */
MUST_CHECK enum sift_status run_start_session(struct run *run, struct sift_error *err);
/* Adds to run->further, with a session from run->options as they are now. */
MUST_CHECK enum sift_status run_start_further(struct run *run, const char *path, struct sift_error *err);
/* Ends the session and the recording, so that another input can be opened. */
void run_close_input(struct run *run);
/* Whether standard output is a terminal and NO_COLOR is not set. */
bool run_wants_colour(void);

/* As shells give it; 0 for none. */
static inline int exit_status_of_signal(int number)
{
	return number ? 128 + number : 0;
}
