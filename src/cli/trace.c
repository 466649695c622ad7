#include "text/trace/trace.h"

#include "cli/commands.h"
#include "cli/flag_values.h"
#include "cli/output_file.h"

struct trace_request {
	struct call_options options;
	struct trace_style style;
	struct out names; /* of every -e */
	bool only_summary, with_summary;
	const char *output;
};

static enum sift_status parse_duration(void *least, const char *text, struct sift_error *err)
{
	char *end;
	double milliseconds = strtod(text, &end);
	if (end == text || *end || !(milliseconds >= 0 && milliseconds < 1e12))
		return fail(err, SIFT_INVALID, "--duration: '%s' is no number of milliseconds", text);
	*(uint64_t *)least = (uint64_t)(milliseconds * 1e6 + 0.5);
	return SIFT_OK;
}

static enum sift_status parse_faults(void *target, const char *text, struct sift_error *err)
{
	static const uint32_t kinds[] = { MAJOR_FAULTS, MINOR_FAULTS, MAJOR_FAULTS | MINOR_FAULTS };
	struct call_options *options = target;
	int word = FIND_WORD(text ?: "maj", "maj", "min", "all");
	if (word < 0)
		return fail(err, SIFT_INVALID, "--pf: '%s' is none of all, maj and min", text);
	options->faults = kinds[word] | (options->needs_faults ? options->faults : 0);
	options->needs_faults = true;
	return SIFT_OK;
}

static enum sift_status parse_summary_mode(void *together, const char *text, struct sift_error *err)
{
	if (same_text(text, "cgroup"))
		return fail(err, SIFT_INVALID,
			    "--summary-mode cgroup is for live tracing with BPF; use thread or total");
	if (!same_text(text, "thread") && !same_text(text, "total"))
		return fail(err, SIFT_INVALID, "--summary-mode: '%s' is neither thread nor total", text);
	*(bool *)together = same_text(text, "total");
	return SIFT_OK;
}

static enum sift_status add_names(void *target, const char *text, struct sift_error *err)
{
	struct out *names = target;
	if (names->size && text[0] == '!')
		return fail(err, SIFT_INVALID, "-e: a ! turns the whole list round, so it must come first");
	out_text(names, names->size ? "," : "");
	out_text(names, text);
	return out_flush(names, err);
}

static enum sift_status print_trace(struct run *run, struct trace_request *request, struct out *out,
				    struct sift_error *err)
{
	run->options.keep_exited = true;
	TRY(run_start_session(run, err));
	AUTO(calls_free) struct calls calls = { request->options };
	TRY(request->only_summary ? calls_follow(&calls, run->recording, run->session, NULL, err)
				  : print_trace_lines(out, &request->style, &calls, run->recording, run->session, err));
	if (calls.options.totals)
		print_trace_summary(out, &request->style, &calls);
	return SIFT_OK;
}

static enum sift_status settle_request(struct run *run, struct trace_request *request, struct sift_error *err)
{
	struct call_options *options = &request->options;
	const struct trace_style *style = &request->style;
	request->only_summary |= style->errors && !request->with_summary;
	options->totals = request->only_summary || request->with_summary;
	options->stacks = !request->only_summary;
	options->names = request->names.size ? out_string(&request->names) : NULL;
	if (!options->totals && (options->threads_together || style->most_rows))
		return fail(err, SIFT_INVALID, "--summary-mode and --max-summary need -s or -S");
	if (options->totals &&
	    (style->only_failures || style->least_duration || style->most_events || style->min_stack))
		notes_add(&run->notes, NOTE_WARNING,
			  "--failure, --duration, --max-events and --min-stack choose lines; the summary counts all "
			  "calls");
	return SIFT_OK;
}

static enum sift_status serve(struct run *run, struct trace_request *request, struct sift_error *err)
{
	TRY(settle_request(run, request, err));
	TRY(run_open(run, err));
	if (!request->output)
		return print_trace(run, request, &run->out, err);
	struct whole_file file = { 0 };
	enum sift_status status = open_output(run, request->output, NULL, &file, err);
	if (status == SIFT_OK) {
		whole_file_share_like(&file, &run->recording->status);
		status = print_trace(run, request, &file.out, err);
	}
	return end_output(run, &file, status, err);
}

static void request_free(struct trace_request *request)
{
	out_free(&request->names);
}

enum sift_status command_trace(struct run *run, int argc, char **argv, struct sift_error *err)
{
	AUTO(request_free)
	struct trace_request request = { .options.faults = MAJOR_FAULTS | MINOR_FAULTS, .style.comms = true };
	struct call_options *options = &request.options;
	struct trace_style *style = &request.style;
	struct operands command;
	const struct flag flags[] = {
		{ FLAG_GROUP, 0, "input", run->input_flags },
		{ FLAG_TEXT, 'o', "output", &request.output, "FILE", "write there, not to standard output" },
		{ FLAG_SWITCH, 's', "summary", &request.only_summary, NULL, "only each thread's totals" },
		{ FLAG_SWITCH, 'S', "with-summary", &request.with_summary, NULL, "the calls, and then the totals" },
		{ FLAG_SWITCH, 0, "errno-summary", &style->errors, NULL, "totals, with each call's errors" },
		{ FLAG_CALL, 0, "summary-mode", &options->threads_together, "MODE", "thread (default) or total",
		  parse_summary_mode },
		{ FLAG_NUMBER, 0, "max-summary", &style->most_rows, "N", "only the first rows of each table" },
		{ FLAG_CALL, 'e', "event", &request.names, "CALL,...",
		  "only these calls, such as 'open*'; after !, all others", add_names },
		{ FLAG_CALL, 0, "expr", &request.names, "CALL,...", NULL, add_names },
		{ FLAG_TEXT, 'p', "pid", &run->options.filters.pids, "PID,...", "only these processes" },
		{ FLAG_TEXT, 't', "tid", &run->options.filters.tids, "TID,...", "only these threads" },
		{ FLAG_CALL, 0, "duration", &style->least_duration, "MS", "only calls that took this long",
		  parse_duration },
		{ FLAG_SWITCH, 0, "failure", &style->only_failures, NULL, "only calls that failed" },
		{ FLAG_NUMBER, 0, "max-events", &style->most_events, "N", "only the first lines" },
		{ FLAG_CALL_LOOSE, 'F', "pf", options, "KIND", "of the recorded page faults, maj, min or all",
		  parse_faults },
		{ FLAG_INVERSE, 0, "syscalls", &options->without_calls, NULL,
		  "the calls (the default); --no-syscalls leaves only page faults" },
		{ FLAG_SWITCH, 'T', "time", &style->full_times, NULL, "the recorded times, not those since the first" },
		{ FLAG_SWITCH, 0, "show-cpu", &style->cpus, NULL, "each line's CPU" },
		{ FLAG_SWITCH, 0, "comm", &style->comms, NULL, "thread names (the default)" },
		{ FLAG_NUMBER, 0, "max-stack", &style->max_stack, "N", "cut recorded stacks to this depth" },
		{ FLAG_NUMBER, 0, "min-stack", &style->min_stack, "N", "only lines whose stack is this deep" },
		{ FLAG_SWITCH, 0, "kernel-syscall-graph" },
		{ FLAG_SWITCH, 0, "sort-events" },
		{ FLAG_GROUP, 0, "input", run->symbol_flags },
		{ 0 },
	};
	const struct syntax syntax = {
		.usage = "trace -i FILE [FLAGS]",
		.examples = "  perfsift trace record -- make                 record system calls\n"
			    "  perfsift trace -i perf.data -s                each thread's time in each call\n"
			    "  perfsift trace -i perf.data --duration 10     the calls that took 10 ms or more\n",
		.flags = flags,
		.operands = &command,
		.flags_first = true,
	};
	TRY(parse_flags(&syntax, argc, argv, &run->out, err));
	if (command.count || !run->inputs.count)
		return fail(err, SIFT_INVALID,
			    "there is no live tracing; run `perfsift trace record`, and then `perfsift trace -i "
			    "perf.data`");
	return serve(run, &request, err);
}
