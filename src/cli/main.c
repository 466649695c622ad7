#include <perfsift/perfsift.h>

#include "base/io.h"
#include "cli/allocator.h"
#include "cli/commands.h"
#include "cli/settings.h"

enum { EXIT_USAGE = 2, EXIT_DAMAGED_INPUT = 3 };

struct command {
	const char *name; /* with its subcommand, which the function checks among its flags */
	command_function *function;
	const char *summary;
};

/* A row without a function is a subcommand that only perf has, so that `sched stats record` does not record. */
static const struct command commands[] = {
	{ "record", command_record, "make a recording, with vector registers if you wish" },
	{ "stat", command_stat, "count events, or compare two commands" },
	{ "top", command_top, "where the time goes now" },
	{ "list", command_list, "the events that this machine has" },
	{ "report", command_report, "where the time went, by function, binary, thread or call path" },
	{ "script", command_script, "every sample, as text" },
	{ "annotate", command_annotate, "the samples of each instruction, source line or struct member" },
	{ "layout", command_layout, "a struct by cache lines, with a better order or a split" },
	{ "mem record", command_record_accesses, "record memory accesses, with Arm SPE, PEBS or IBS" },
	{ "mem report", command_mem, "memory accesses, by level, latency and address" },
	{ "c2c record", command_record_accesses, "the same, with what finds contended cache lines" },
	{ "c2c report", command_c2c, "the cache lines that CPUs contend for" },
	{ "sched record", command_record_tracepoints, "record the scheduler's switches and wake-ups" },
	{ "sched latency", command_sched_latency, "how long each thread waited for a CPU" },
	{ "sched timehist", command_sched_timehist, "each run of a thread, with the wait before it" },
	{ "sched map", command_sched_map, "what each CPU ran, switch by switch" },
	{ "sched replay" },
	{ "sched stats" },
	{ "sched script", command_sched_script, "the same as script" },
	{ "lock record", command_record_tracepoints, "record waits for the kernel's locks" },
	{ "lock script", command_lock_script, "the same as script" },
	{ "lock info", command_lock_info, "the threads and the locks in a recording" },
	{ "lock report", command_lock_report, "how often each kernel lock was taken and waited for" },
	{ "lock contention", command_lock_contention, "the waits for kernel locks, by caller, thread or lock" },
	{ "trace record", command_record_tracepoints, "record system calls" },
	{ "trace", command_trace, "the system calls in such a recording, or their totals" },
	{ "diff", command_diff, "what changed between recordings" },
	{ "export", command_export, "the samples in another tool's format" },
	{ "inject", command_inject, "a plain copy of a recording, or one with its stacks unwound" },
	{ "evlist", command_evlist, "the events in a recording" },
	{ "buildid-list", command_buildid_list, "the binaries in a recording, with their build ids" },
	{ "buildid-cache", command_buildid_cache, "add, list and remove the binaries that recordings are read with" },
	{ "kallsyms", command_kallsyms, "where the running kernel has a symbol" },
	{ "archive", command_archive, "a recording and its binaries as one file, for another machine" },
};

static void print_usage(struct out *out)
{
	out_text(out, "Usage: perfsift [--buildid-dir DIR] COMMAND [FLAGS]\n\n"
		      "Makes and reads Linux perf.data recordings, with perf's flags and perf's text.\n\nCommands:\n");
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		if (commands[i].function)
			out_printf(out, "  %-17s%s\n", commands[i].name, commands[i].summary);
	out_text(out, "\nExamples:\n"
		      "  perfsift report --stdio                  the hottest functions in ./perf.data\n"
		      "  perfsift script -i a.data --symfs root/  another machine's samples, with its binaries\n"
		      "  perfsift report --help                   a command's flags\n"
		      "\nExit status: 0 complete, 1 failed, 2 wrong usage, 3 part of the input was unreadable.\n");
}

/* Through a link named perf, other programs may ask for any of perf's commands. */
static enum sift_status refuse_command(const char *name, struct sift_error *err)
{
	static const char *const perf_commands[] = {
		"bench", "check", "config", "daemon", "data", "ftrace",	   "iostat",
		"kmem",	 "kvm",	  "kwork",  "probe",  "test", "timechart",
	};
	for (size_t i = 0; i < COUNT_OF(perf_commands); i++)
		if (same_text(name, perf_commands[i]))
			return fail(err, SIFT_INVALID,
				    "this is perfsift, which lacks perf's command '%s'; run Linux perf for it", name);
	return fail(err, SIFT_INVALID, "there is no command '%s'", name);
}

/* Where the subcommand, cut to three letters or more, stands among the words; INT_MAX if nowhere. */
static int subcommand_position(const struct operands *words, const char *name)
{
	for (int at = 1; words->words[at] && !same_text(words->words[at], "--"); at++)
		if (strlen(words->words[at]) >= 3 && starts_with(name, words->words[at]))
			return at;
	return INT_MAX;
}

/*
 * Of those with one first word, the one whose subcommand comes first, as a later word may be a flag's argument. The
 * last is for whatever the others do not take. NULL if there is none.
 */
static const struct command *find_command(const struct operands *words)
{
	const struct command *found = NULL;
	int first = INT_MAX;
	size_t length = strlen(words->words[0]);
	for (const struct command *command = commands; command < commands + COUNT_OF(commands); command++) {
		if (strcspn(command->name, " ") != length || !starts_with(command->name, words->words[0]))
			continue;
		int position = command->name[length] ? subcommand_position(words, command->name + length + 1) : INT_MAX;
		if (position <= first) {
			found = command;
			first = position;
		}
	}
	return found;
}

static enum sift_status dispatch(struct run *run, int argc, char **argv, struct sift_error *err)
{
	bool version = false;
	struct operands words;
	const struct flag flags[] = {
		{ FLAG_SWITCH, 'v', "version", &version },
		{ FLAG_TEXT, 0, "buildid-dir", &run->options.symbols.buildid_dir },
		{ FLAG_SWITCH, 0, "no-pager" },
		{ 0 },
	};
	AUTO(out_free) struct out unused_help = { 0 };
	const struct syntax syntax = { .usage = "", .flags = flags, .operands = &words, .flags_first = true };
	TRY(load_user_settings(&run->notes, err));
	TRY(use_settings_for("", err));
	enum sift_status status = parse_flags(&syntax, argc, argv, &unused_help, err);
	if (status == SIFT_CANCELLED || (status == SIFT_OK && words.count == 1 && same_text(words.words[0], "help"))) {
		print_usage(&run->out);
		return SIFT_OK;
	}
	TRY(status);
	if (version || (words.count && same_text(words.words[0], "version"))) {
		out_printf(&run->out, "perfsift version %s\n", sift_version());
		return SIFT_OK;
	}
	if (words.count == 0) {
		print_usage(&run->out);
		return fail(err, SIFT_INVALID, "a command is needed");
	}
	if (same_text(words.words[0], "help")) {
		words.words[0] = words.words[1];
		words.words[1] = "--help";
	}
	const struct command *command = find_command(&words);
	if (command && !command->function)
		return fail(err, SIFT_INVALID, "this is perfsift, which lacks `%s`; run Linux perf for it",
			    command->name);
	if (!command)
		return refuse_command(words.words[0], err);
	TRY(use_settings_for(command->name, err));
	return command->function(run, words.count, words.words, err);
}

static void print_message(struct out *out, const char *text)
{
	out_text(out, "perfsift: ");
	out_name(out, text, 0);
	out_char(out, '\n');
}

static void print_messages(const struct notes *notes, enum sift_status status, const struct sift_error *err)
{
	AUTO(out_free) struct out out = out_to_fd(STDERR_FILENO);
	notes_print(notes, "perfsift: ", &out);
	if (status != SIFT_OK)
		print_message(&out, err->message);
	if (status == SIFT_INVALID)
		print_message(&out, "--help lists what is supported");
	struct sift_error nowhere_to_report;
	(void)!out_flush(&out, &nowhere_to_report);
}

/* It needs no memory. */
static void print_failure(const struct run *run, const struct sift_error *cause)
{
	char line[4 * sizeof cause->message + 64];
	struct out out = { line, .capacity = sizeof line };
	struct sift_error placed = *cause;
	if (run->input && same_text(cause->message, "out of memory"))
		error_set(&placed, "out of memory while working on %s", run->input);
	print_message(&out, placed.message);
	write_fully(STDERR_FILENO, line, out.size);
}

int main(int argc, char **argv)
{
	struct sift_error err, output_err;
	enum sift_status status = allocator_start(&err);
	AUTO(run_free) struct run run;
	run_init(&run);
	if (status == SIFT_OK)
		status = dispatch(&run, argc, argv, &err);
	if (status == SIFT_CANCELLED)
		status = SIFT_OK;
	progress_erase(&run.progress);

	/* Whatever else went wrong since the system failed us may only follow from that, and would mislead. */
	struct sift_error cause;
	enum sift_status failure = run_check(&run, &cause);
	if (failure == SIFT_OK && out_flush(&run.out, &output_err) != SIFT_OK && status == SIFT_OK) {
		status = SIFT_IO;
		err = output_err;
	}
	if (failure == SIFT_OK)
		print_messages(&run.notes, status, &err);
	if (failure != SIFT_OK || run_check(&run, &cause) != SIFT_OK) {
		print_failure(&run, &cause);
		return EXIT_FAILURE;
	}
	run_finish(&run);
	if (status != SIFT_OK)
		return status == SIFT_INVALID ? EXIT_USAGE : EXIT_FAILURE;
	return run.notes.damaged ? EXIT_DAMAGED_INPUT : run.exit_status;
}
