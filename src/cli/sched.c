#include "text/sched/sched.h"

#include "cli/commands.h"
#include "cli/flag_values.h"
#include "resolve/time_ranges.h"

enum { USUAL_STACK_DEPTH = 5 };

static enum sift_status open_source(struct run *run, const char *time, struct range *window,
				    struct sched_source *source, struct sift_error *err)
{
	TRY(run_open(run, err));
	AUTO_VEC struct ranges ranges = { 0 };
	if (time)
		TRY(parse_time_ranges(time, false, run->recording, &ranges, err));
	if (ranges.count > 1)
		return fail(err, SIFT_INVALID, "--time '%s': sched takes one span of time", time);
	if (window)
		*window = ranges.count ? ranges.items[0] : (struct range){ 0, UINT64_MAX };
	/* A thread still runs for a while after its EXIT record. */
	run->options.keep_exited = true;
	TRY(run_start_session(run, err));
	*source = (struct sched_source){ run->recording, run->session };
	return SIFT_OK;
}

static enum sift_status parse_latency_keys(const char *text, struct latency_options *options, struct sift_error *err)
{
	static const char *const names[LATENCY_KEYS] = { "avg", "max", "switch", "runtime", "pid" };
	uint64_t seen = 0;
	while (*(text += strspn(text, ", "))) {
		size_t length = strcspn(text, ", ");
		enum latency_key key = 0;
		while (key < LATENCY_KEYS && (strlen(names[key]) != length || !starts_with(text, names[key])))
			key++;
		if (key == LATENCY_KEYS)
			return fail(err, SIFT_INVALID, "--sort: '%.*s' is none of avg, max, switch, runtime and pid",
				    (int)length, text);
		if (!(seen & BIT(key)))
			options->keys[options->key_count++] = key;
		seen |= BIT(key);
		text += length;
	}
	return SIFT_OK;
}

static void latency_options_free(struct latency_options *options)
{
	vec_free(&options->cpus);
}

enum sift_status command_sched_latency(struct run *run, int argc, char **argv, struct sift_error *err)
{
	AUTO(latency_options_free) struct latency_options options = { 0 };
	const char *keys = "avg,max,switch,runtime", *cpus = NULL, *time = NULL, *mode = NULL;
	bool histogram = false;
	const struct flag flags[] = {
		{ FLAG_GROUP, 0, "input", run->input_flags },
		{ FLAG_TEXT, 's', "sort", &keys, "KEY,...",
		  "avg, max, switch, runtime or pid (default: the first four)" },
		{ FLAG_SWITCH, 'p', "pids", &options.per_thread, NULL, "a row for each thread, not for each name" },
		{ FLAG_TEXT, 'C', "CPU", &cpus, "LIST", "only what ran on these CPUs" },
		{ FLAG_TEXT, 0, "time", &time, "START,STOP", "only delays that end in this span, in seconds" },
		{ FLAG_SWITCH, 'H', "histogram", &histogram, NULL, "add a histogram of the delays" },
		{ FLAG_TEXT, 0, "hist-mode", &mode, "MODE", "the histogram's buckets: log (default) or linear" },
		{ 0 },
	};
	const struct syntax syntax = {
		"sched latency [FLAGS]",
		"  perfsift sched latency              who waited longest for a CPU\n"
		"  perfsift sched latency -p -s max -H each thread, by its worst delay, with a histogram\n",
		flags,
		.subcommand = "latency",
	};
	TRY(parse_flags(&syntax, argc, argv, &run->out, err));
	TRY(parse_latency_keys(keys, &options, err));
	TRY(parse_ranges("--CPU", cpus, &options.cpus, err));
	options.linear = mode && same_text(mode, "linear");
	if (mode && !options.linear && !same_text(mode, "log"))
		return fail(err, SIFT_INVALID, "--hist-mode: '%s' is neither log nor linear", mode);

	struct sched_source source;
	TRY(open_source(run, time, &options.window, &source, err));
	AUTO(latencies_free) struct latencies latencies = { &options };
	TRY(latencies_collect(&latencies, &source, err));
	print_latencies(&run->out, &latencies, session_tally(run->session), histogram || mode);
	return SIFT_OK;
}

struct timehist_command {
	struct timeline_options options;
	struct timehist_style style;
	const char *time;
	uint32_t depth;
	bool without_stacks;
};

static void timehist_command_free(struct timehist_command *command)
{
	vec_free(&command->options.cpus);
	vec_free(&command->options.pids);
	vec_free(&command->options.tids);
	vec_free(&command->options.priorities);
}

static enum sift_status parse_timehist_flags(struct run *run, struct timehist_command *command, int argc, char **argv,
					     struct sift_error *err)
{
	struct timehist_style *style = &command->style;
	const char *cpus = NULL, *pids = NULL, *tids = NULL, *priorities = NULL;
	bool only_summary = false;
	const struct flag flags[] = {
		{ FLAG_GROUP, 0, "input", run->input_flags },
		{ FLAG_SWITCH, 's', "summary", &only_summary, NULL, "only the sums for each thread and CPU" },
		{ FLAG_SWITCH, 'S', "with-summary", &style->summary, NULL, "the rows, and then those sums" },
		{ FLAG_SWITCH, 'w', "wakeups", &style->wakeups, NULL, "add a row for each wake-up" },
		{ FLAG_SWITCH, 'M', "migrations", &style->migrations, NULL, "add a row for each migration" },
		{ FLAG_SWITCH, 'n', "next", &style->next, NULL, "add the thread that runs next" },
		{ FLAG_SWITCH, 0, "state", &style->state, NULL,
		  "add the state in which a thread left; sum waits by it" },
		{ FLAG_SWITCH, 0, "show-prio", &style->priority, NULL, "add priorities" },
		{ FLAG_SWITCH, 'P', "pre-migrations", &style->pre_migration, NULL,
		  "add the part of a delay before a migration" },
		{ FLAG_SWITCH, 'V', "cpu-visual", &style->cpu_marks, NULL, "mark each row in a column for its CPU" },
		{ FLAG_SWITCH, 'I', "idle-hist", &command->options.only_idle, NULL,
		  "only idle time, charged to what ran before it" },
		{ FLAG_INVERSE, 'g', "call-graph", &command->without_stacks, NULL,
		  "show recorded call stacks (the default)" },
		{ FLAG_NUMBER, 0, "max-stack", &command->depth, "N", "about how many frames (default: 5)" },
		{ FLAG_TEXT, 'C', "cpu", &cpus, "LIST", "only runs on these CPUs" },
		{ FLAG_TEXT, 'p', "pid", &pids, "LIST", "only these processes" },
		{ FLAG_TEXT, 't', "tid", &tids, "LIST", "only these threads" },
		{ FLAG_TEXT, 0, "prio", &priorities, "LIST", "only runs at these priorities, such as 0,120-129" },
		{ FLAG_TEXT, 0, "time", &command->time, "START,STOP", "only this span, in seconds" },
		{ FLAG_GROUP, 0, "input", run->symbol_flags },
		{ 0 },
	};
	const struct syntax syntax = {
		"sched timehist [FLAGS]",
		"  perfsift sched timehist -w --state   each run, who woke whom, and why it ended\n"
		"  perfsift sched timehist -s           run time by thread, and idle time by CPU\n",
		flags,
		.subcommand = "timehist",
	};
	TRY(parse_flags(&syntax, argc, argv, &run->out, err));
	if (only_summary && (style->wakeups || style->next))
		return fail(err, SIFT_INVALID, "--summary prints no rows for --%s to add to; use -S",
			    style->wakeups ? "wakeups" : "next");
	style->rows = !only_summary;
	style->summary |= only_summary;
	TRY(parse_ranges("--cpu", cpus, &command->options.cpus, err));
	TRY(parse_ranges("--pid", pids, &command->options.pids, err));
	TRY(parse_ranges("--tid", tids, &command->options.tids, err));
	return parse_ranges("--prio", priorities, &command->options.priorities, err);
}

enum sift_status command_sched_timehist(struct run *run, int argc, char **argv, struct sift_error *err)
{
	AUTO(timehist_command_free) struct timehist_command command = { .depth = USUAL_STACK_DEPTH };
	TRY(parse_timehist_flags(run, &command, argc, argv, err));
	run->options.max_stack = MIN(command.depth, ALL_FRAMES - SCHEDULER_FRAMES) + SCHEDULER_FRAMES;
	struct sched_source source;
	TRY(open_source(run, command.time, &command.options.window, &source, err));
	if (events_sample_types(&run->recording->events) & SAMPLE_CALLCHAIN && !command.without_stacks &&
	    (command.style.rows || command.options.only_idle))
		source.describe_stack = describe_switch_stack;
	source.without_runtimes = !command.style.summary;
	return print_timehist(&run->out, &source, &command.options, &command.style, err);
}

static void cpu_map_style_free(struct cpu_map_style *style)
{
	vec_free(&style->cpus);
	vec_free(&style->coloured_cpus);
	vec_free(&style->coloured_pids);
}

enum sift_status command_sched_map(struct run *run, int argc, char **argv, struct sift_error *err)
{
	AUTO(cpu_map_style_free) struct cpu_map_style style = { 0 };
	const char *cpus = NULL, *coloured_cpus = NULL, *coloured_pids = NULL;
	const struct flag flags[] = {
		{ FLAG_GROUP, 0, "input", run->input_flags },
		{ FLAG_SWITCH, 0, "compact", &style.compact, NULL, "columns only for CPUs that switch" },
		{ FLAG_TEXT, 0, "cpus", &cpus, "LIST", "only the switches of these CPUs" },
		{ FLAG_TEXT, 0, "task-name", &style.names, "NAME,...", "only where these threads start and stop" },
		{ FLAG_SWITCH, 0, "fuzzy-name", &style.parts_of_names, NULL, "those may be parts of names" },
		{ FLAG_TEXT, 0, "color-cpus", &coloured_cpus, "LIST", "highlight these CPUs on a terminal" },
		{ FLAG_TEXT, 0, "color-pids", &coloured_pids, "LIST", "highlight these threads on a terminal" },
		{ 0 },
	};
	const struct syntax syntax = {
		"sched map [FLAGS]",
		"  perfsift sched map --compact   what each CPU runs, a line for each switch\n",
		flags,
		.subcommand = "map",
	};
	TRY(parse_flags(&syntax, argc, argv, &run->out, err));
	if (style.parts_of_names && !style.names)
		return fail(err, SIFT_INVALID, "--fuzzy-name needs --task-name");
	TRY(parse_ranges("--cpus", cpus, &style.cpus, err));
	TRY(parse_ranges("--color-cpus", coloured_cpus, &style.coloured_cpus, err));
	TRY(parse_ranges("--color-pids", coloured_pids, &style.coloured_pids, err));
	if (!run_wants_colour())
		style.coloured_cpus.count = style.coloured_pids.count = 0;
	struct sched_source source;
	TRY(open_source(run, NULL, NULL, &source, err));
	source.without_runtimes = true;
	return print_cpu_map(&run->out, &source, &style, err);
}

/* It is the last of the `sched` commands, and so also gets what is none of them. */
enum sift_status command_sched_script(struct run *run, int argc, char **argv, struct sift_error *err)
{
	int rest = drop_subcommand(argc, argv, "script");
	if (rest < argc)
		return command_script(run, rest, argv, err);
	if (argc != 2 || (!same_text(argv[1], "--help") && !same_text(argv[1], "-h")))
		return fail(err, SIFT_INVALID, "sched needs one of record, latency, timehist, map and script");
	out_text(&run->out, "Usage: perfsift sched {record|latency|timehist|map|script} [FLAGS]\n\n"
			    "Each lists its flags with --help.\n");
	return SIFT_OK;
}
