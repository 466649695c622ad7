#include "cli/registry.h"

#include <stdio.h>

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
	{ "inject", command_inject, "a copy of a recording: cut, unwound, or with JIT code or a trace as samples" },
	{ "evlist", command_evlist, "the events in a recording" },
	{ "buildid-list", command_buildid_list, "the binaries in a recording, with their build ids" },
	{ "buildid-cache", command_buildid_cache, "add, list and remove the binaries that recordings are read with" },
	{ "kallsyms", command_kallsyms, "where the running kernel has a symbol" },
	{ "archive", command_archive, "a recording and its binaries as one file, for another machine" },
	{ "version", command_version, "this program's version, and its optional parts" },
};

void print_usage(struct out *out)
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
		      "  perfsift help missing                    perf's flags that it lacks, and why\n"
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

enum sift_status choose_command(const struct operands *words, const struct command **command, struct sift_error *err)
{
	*command = find_command(words);
	if (!*command)
		return refuse_command(words->words[0], err);
	if (!(*command)->function)
		return fail(err, SIFT_INVALID, "this is perfsift, which lacks `%s`; run Linux perf for it",
			    (*command)->name);
	return SIFT_OK;
}

/* The words that follow `start` in the names of commands, if they begin with `typed`. */
static void complete_name(struct out *out, const char *start, const char *typed)
{
	const char *before = "";
	for (const struct command *command = commands; command < commands + COUNT_OF(commands); command++) {
		if (!command->function || !starts_with(command->name, start))
			continue;
		const char *word = command->name + strlen(start);
		size_t length = strcspn(word, " ");
		bool repeats = strcspn(before, " ") == length && strncmp(before, word, length) == 0;
		if (starts_with(word, typed) && !repeats)
			out_printf(out, "%.*s\t%s\n", (int)length, word, word[length] ? "" : command->summary);
		before = word;
	}
}

static enum sift_status complete_flag(struct run *run, const struct command *command, const char *typed,
				      struct sift_error *err)
{
	char name[32], list[] = "--list-flags", *subcommand = name;
	snprintf(name, sizeof name, "%s", command->name);
	strsep(&subcommand, " ");
	char *argv[] = { name, subcommand ?: list, subcommand ? list : NULL, NULL };
	struct out terminal = run->out;
	run->out = (struct out){ 0 };
	enum sift_status status = command->function(run, subcommand ? 3 : 2, argv, err);
	AUTO(out_free) struct out flags = run->out;
	run->out = terminal;
	for (const char *line = out_string(&flags), *end; (end = strchr(line, '\n')); line = end + 1)
		if (starts_with(line, typed) && end[-1] != '\t')
			out_bytes(&run->out, line, (size_t)(end + 1 - line));
	return status;
}

enum sift_status print_completions(struct run *run, const struct operands *words, struct sift_error *err)
{
	const char *typed = words->count ? words->words[words->count - 1] : "";
	const struct command *command = words->count > 1 ? find_command(words) : NULL;
	char start[32];
	snprintf(start, sizeof start, "%s ", words->count == 2 ? words->words[0] : "");
	if (command && command->function && *typed == '-')
		return complete_flag(run, command, typed, err);
	if (words->count <= 2)
		complete_name(&run->out, words->count == 2 ? start : "", typed);
	return SIFT_OK;
}
