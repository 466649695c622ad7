#include "cli/run.h"

#include <sys/stat.h>

#include "base/io.h"
#include "cli/allocator.h"
#include "file/read/open.h"
#include "types/data_type.h"

#define SET_TABLE(table, ...)                                                                                          \
	do {                                                                                                           \
		const struct flag rows_[] = { __VA_ARGS__ };                                                           \
		_Static_assert(sizeof rows_ < sizeof(table), "the table needs room for its last, zeroed row");         \
		memcpy(table, rows_, sizeof rows_);                                                                    \
	} while (0)

static enum sift_status parse_itrace(void *itrace, const char *letters, struct sift_error *err)
{
	return itrace_parse(letters, itrace, err);
}

static enum sift_status parse_no_itrace(void *itrace, const char *unused, struct sift_error *err)
{
	(void)unused;
	return itrace_parse("", itrace, err);
}

static enum sift_status add_input(void *target, const char *path, struct sift_error *err)
{
	struct run *run = target;
	run->input = path;
	TRY_ALLOC(vec_append(&run->inputs, path), err);
	return SIFT_OK;
}

static enum sift_status use_debuginfod(void *target, const char *urls, struct sift_error *err)
{
	struct run *run = target;
	debuginfod_free(TAKE(run->debuginfod));
	TRY(debuginfod_new(urls, &run->notes, &run->debuginfod, err));
	run->options.symbols.download = debuginfod_download;
	run->options.symbols.download_context = run->debuginfod;
	return SIFT_OK;
}

static enum sift_status start_timings(void *target, const char *unused, struct sift_error *err)
{
	struct run *run = target;
	(void)unused, (void)err;
	timings_enter(run->options.timings = &run->timings, PHASE_OPEN);
	return SIFT_OK;
}

void run_init(struct run *run)
{
	*run = (struct run){ .out = out_to_fd(STDOUT_FILENO), .notes = NOTES_EMPTY };
	struct symbol_options *symbols = &run->options.symbols;
	struct filter_options *filters = &run->options.filters;
	run->demangler.notes = &run->notes;
	symbols->demangler = (struct demangler){ read_newer_name, &run->demangler };
	SET_TABLE(run->input_flags,
		  { FLAG_CALL, 'i', "input", run, "FILE", "the recording (default perf.data; - for stdin)", add_input },
		  { FLAG_GROUP, .target = run->reading_flags });
	SET_TABLE(run->reading_flags, { FLAG_SWITCH, 'f', "force", NULL, NULL, "read files of any owner (always so)" },
		  { FLAG_NUMBER, 0, "jobs", &run->options.jobs, "N", "threads to use (default: one per core)" },
		  { FLAG_CALL, 0, "timings", run, NULL, "say where the time of this run went", start_timings });
	SET_TABLE(run->place_flags,
		  { FLAG_TEXT, 0, "symfs", &symbols->symfs, "DIR", "look for binaries under this directory" },
		  { FLAG_TEXT, 0, "kallsyms", &symbols->kallsyms, "FILE", "the recorded machine's /proc/kallsyms" },
		  { FLAG_TEXT, 'k', "vmlinux", &symbols->vmlinux, "FILE", "the recorded kernel's image" },
		  { FLAG_TEXT, 0, "buildid-dir", &symbols->buildid_dir, "DIR",
		    "the build-id cache (default ~/.debug), or a `perf archive` file" },
		  { FLAG_CALL_MAYBE, 0, "debuginfod", run, "URLS",
		    "ask these servers, or those in DEBUGINFOD_URLS, for what is missing", use_debuginfod },
		  { FLAG_INVERSE, 0, "cache", &run->without_cache, NULL,
		    "keep indexes in ~/.cache/perfsift (default; or --no-cache)" });
	SET_TABLE(run->symbol_flags, { FLAG_GROUP, .target = run->place_flags },
		  { FLAG_INVERSE, 0, "demangle", &symbols->keep_mangled, NULL,
		    "demangle names (default; --no-demangle keeps them raw)" },
		  { FLAG_SWITCH, 0, "demangle-kernel", &symbols->demangle_kernel, NULL,
		    "demangle the kernel's names too" },
		  { FLAG_INVERSE, 0, "inline", &symbols->without_inlines, NULL,
		    "show inlined calls in stacks (default; --no-inline is faster)" },
		  { FLAG_SWITCH, 0, "full-source-path", &symbols->full_source_paths, NULL,
		    "show source files with their directories" });
	SET_TABLE(run->trace_flags,
		  { FLAG_CALL_MAYBE, 0, "itrace", &run->options.itrace, "LETTERS",
		    "samples of Intel PT or CoreSight: i b c r g l e and more; of Arm SPE: f m t b a M i l",
		    parse_itrace },
		  { FLAG_CALL, 0, "no-itrace", &run->options.itrace, NULL, "make no samples from a hardware trace",
		    parse_no_itrace },
		  { FLAG_CHOICE, 0, "wall-clock", &run->wall_clock, NULL,
		    "count the time that threads ran, were runnable or were blocked\n(default for profiles of `record "
		    "--off-cpu`)" });
	SET_TABLE(run->filter_flags,
		  { FLAG_TEXT, 'c', "comms", &filters->comms, "NAME,...", "only these commands (or file://LIST)" },
		  { FLAG_TEXT, 'd', "dsos", &filters->dsos, "NAME,...", "only these binaries" },
		  { FLAG_TEXT, 'S', "symbols", &filters->symbols, "NAME,...", "only these symbols" },
		  { FLAG_TEXT, 0, "pid", &filters->pids, "PID,...", "only these processes" },
		  { FLAG_TEXT, 0, "tid", &filters->tids, "TID,...", "only these threads" },
		  { FLAG_TEXT, 'C', "cpu", &filters->cpus, "CPU,...", "only these CPUs, such as 0,4-7" },
		  { FLAG_TEXT, 0, "time", &filters->time, "RANGE", "only this time: START,STOP or 10%/2 or 0%-10%" });
}

void run_close_input(struct run *run)
{
	session_save_indexes(run->session);
	timings_enter(run->options.timings, PHASE_OPEN);
	type_finder_free(TAKE(run->types));
	session_free(TAKE(run->session));
	recording_close(TAKE(run->recording));
}

void run_finish(struct run *run)
{
	session_save_indexes(run->session);
	vec_each(input, &run->further)
		session_save_indexes(input->session);
	AUTO(out_free) struct out out = out_to_fd(STDERR_FILENO);
	struct sift_error nowhere_to_report;
	if (run->options.timings)
		print_timings(&out, run->options.timings);
	(void)!out_flush(&out, &nowhere_to_report);
}

void run_free(struct run *run)
{
	debuginfod_free(run->debuginfod);
	/* The rest is memory and unnamed files, which the kernel takes back many times faster. */
	if (!SANITIZED)
		return;
	type_finder_free(run->types);
	session_free(run->session);
	recording_close(run->recording);
	vec_each(input, &run->further) {
		type_finder_free(input->types);
		session_free(input->session);
		recording_close(input->recording);
	}
	vec_free(&run->further);
	vec_free(&run->inputs);
	notes_free(&run->notes);
	out_free(&run->out);
}

enum sift_status run_check(const struct run *run, struct sift_error *err)
{
	TRY(notes_check(&run->notes, err));
	return allocator_check(err);
}

enum sift_status run_open(struct run *run, struct sift_error *err)
{
	struct stat input;
	if (run->inputs.count > 1 && !run->merges_inputs)
		return fail(err, SIFT_INVALID, "this command reads one recording, so it takes one -i");
	raise_open_file_limit();
	if (!run->input || !*run->input)
		run->input = fstat(STDIN_FILENO, &input) == 0 && S_ISFIFO(input.st_mode) ? "-" : "perf.data";
	return recording_open(run->input, &run->notes, &run->recording, err);
}

/* The bar goes as soon as the input is read, and never shares a terminal with text that is being written. */
static bool show_progress(void *context, uint64_t done, uint64_t total)
{
	struct run *run = context;
	if ((total && done >= total) || (run->out.capacity && isatty(STDOUT_FILENO)))
		progress_erase(&run->progress);
	else
		progress_update(&run->progress, done, total);
	return true;
}

static enum sift_status start_session(struct run *run, struct recording *recording, struct session **session,
				      struct sift_error *err)
{
	enum off_cpu_kind kind = off_cpu_kind_of(recording);
	bool usual = run->wall_clock_from && run->wall_clock == CHOICE_UNSET;
	bool is_first = !run->sessions++;
	/* Time on the CPU and time by the clock can be neither added nor compared, so the first input decides. */
	if (!usual || is_first)
		run->options.wall_clock = usual ? kind >= run->wall_clock_from : run->wall_clock == CHOICE_YES;
	else if (run->options.wall_clock && kind < run->wall_clock_from)
		return fail(err, SIFT_UNSUPPORTED,
			    "%s was recorded without --off-cpu, unlike the first input; give --no-wall-clock for the "
			    "CPU time of all",
			    recording->path);
	if (usual && !run->options.wall_clock && kind == OFF_CPU_BY_PERF)
		notes_add(&run->notes, NOTE_WARNING,
			  "--wall-clock shows the running and the waiting of %s in one profile", recording->path);
	return session_new(recording, &run->options, session, err);
}

void run_prepare_options(struct run *run)
{
	if (!run->without_cache)
		use_index_cache(&run->options.symbols, &run->index_place, "/proc/self/exe");
	if (!run->options.progress && isatty(STDERR_FILENO)) {
		run->options.progress = show_progress;
		run->options.progress_context = run;
	}
}

enum sift_status run_start_session(struct run *run, struct sift_error *err)
{
	run_prepare_options(run);
	TRY_ALLOC(run->types = type_finder_new(&run->notes), err);
	return start_session(run, run->recording, &run->session, err);
}

enum sift_status run_start_further(struct run *run, const char *path, struct sift_error *err)
{
	TRY_ALLOC(vec_append(&run->further, (struct open_input){ 0 }), err);
	struct open_input *input = &vec_last(&run->further);
	TRY(recording_open(path, &run->notes, &input->recording, err));
	TRY_ALLOC(input->types = type_finder_new(&run->notes), err);
	return start_session(run, input->recording, &input->session, err);
}

bool run_wants_colour(void)
{
	const char *no_colour = getenv("NO_COLOR");
	return isatty(STDOUT_FILENO) && !(no_colour && *no_colour);
}
