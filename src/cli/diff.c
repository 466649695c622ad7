#include "text/report/diff.h"

#include "analysis/profile/build.h"
#include "cli/commands.h"
#include "cli/flag_values.h"
#include "cli/profile_inputs.h"

struct diff_request {
	struct profile_options profile;
	struct diff_style style;
	struct operands files;
	const char *times;
	enum choice colour;
};

static bool parse_weight(const char **text, char end, uint32_t *weight)
{
	char *rest;
	uint64_t number = strtoull(*text, &rest, 10);
	*weight = (uint32_t)number;
	*text = rest + (*rest != '\0');
	return number && number <= UINT32_MAX && *rest == end;
}

static enum sift_status parse_method(void *target, const char *text, struct sift_error *err)
{
	static const char *const names[] = { "delta", "delta-abs", "ratio", "cycles", "amount" };
	struct comparison_options *options = target;
	for (options->method = 0; options->method < COUNT_OF(names); options->method++)
		if (same_text(text, names[options->method]))
			return SIFT_OK;
	const char *weights = starts_with(text, "wdiff:") ? strchr(text, ':') + 1 : "";
	if (parse_weight(&weights, ',', &options->baseline_weight) && parse_weight(&weights, '\0', &options->weight))
		return SIFT_OK;
	return fail(err, SIFT_INVALID,
		    "--compute wants amount, delta, delta-abs, ratio, cycles or wdiff:WEIGHT,WEIGHT, not '%s'", text);
}

static const char examples[] =
	"  perfsift diff                             perf.data against perf.data.old\n"
	"  perfsift diff old.data new.data           the largest changes in each function's share\n"
	"  perfsift diff -c amount old.data new.data what became faster or slower, and by how much\n"
	"  perfsift diff -c ratio -p a.data b.data   each function's new period over its old one\n"
	"  perfsift diff -s dso -o 2 a.data b.data c.data\n";

static enum sift_status parse_diff_flags(struct diff_request *request, struct run *run, int argc, char **argv,
					 struct sift_error *err)
{
	struct diff_style *style = &request->style;
	struct filter_options *filters = &run->options.filters;
	const struct flag flags[] = {
		{ FLAG_CALL, 'c', "compute", &style->comparison, "HOW",
		  "delta-abs (default) or delta of shares; amount or ratio of periods;\ncycles (of blocks); or "
		  "wdiff:OLD,NEW with a weight for each",
		  parse_method },
		{ FLAG_NUMBER, 'o', "order", &style->comparison.order, "N",
		  "sort by the result for file N (default 1); 0 for the baseline" },
		{ FLAG_TEXT, 's', "sort", &request->profile.layout.sort, "KEY,...",
		  "what tells rows apart, as in report (default dso,sym)" },
		{ FLAG_SWITCH, 'b', "baseline-only", &style->comparison.only_pairs, NULL,
		  "only rows that the baseline and another file both have" },
		{ FLAG_SWITCH, 'p', "period", &style->periods, NULL, "add the periods" },
		{ FLAG_SWITCH, 'F', "formula", &style->formula, NULL, "add how each result comes about" },
		{ FLAG_TEXT, 'C', "comms", &filters->comms, "NAME,...", "only these commands (or file://LIST)" },
		{ FLAG_TEXT, 'd', "dsos", &filters->dsos, "NAME,...", "only these binaries" },
		{ FLAG_TEXT, 'S', "symbols", &filters->symbols, "NAME,...", "only these symbols" },
		{ FLAG_TEXT, 0, "pid", &filters->pids, "PID,...", "only these processes" },
		{ FLAG_TEXT, 0, "tid", &filters->tids, "TID,...", "only these threads" },
		{ FLAG_TEXT, 0, "cpu", &filters->cpus, "CPU,...", "only these CPUs, such as 0,4-7" },
		{ FLAG_TEXT, 0, "time", &request->times, "RANGE", "as in report; RANGE:RANGE gives each file its own" },
		{ FLAG_CALL, 0, "percentage", &request->profile.relative, "HOW",
		  "absolute (default), or relative to what filters keep", parse_percentage },
		{ FLAG_TEXT, 't', "field-separator", &style->table.separator, "TEXT", "put this between the columns" },
		{ FLAG_SWITCH, 'q', "quiet", &style->table.quiet, NULL, "print only the rows" },
		{ FLAG_SWITCH, 'v', "verbose", &request->profile.keys.verbose, NULL, "show addresses and whole paths" },
		{ FLAG_CALL_LOOSE, 0, "stdio-color", &request->colour, "WHEN", "always, never or auto (default)",
		  parse_colour },
		{ FLAG_GROUP, .target = run->reading_flags },
		{ FLAG_GROUP, .target = run->symbol_flags },
		{ FLAG_GROUP, .target = run->trace_flags },
		{ 0 },
	};
	const struct syntax syntax = { "diff [FLAGS] [BASELINE] [FILE...]", examples, flags, &request->files };
	return parse_flags(&syntax, argc, argv, &run->out, err);
}

/* As in perf, a single name is that of the new file. */
static bool list_inputs(struct run *run, struct operands files)
{
	bool listed = files.count > 1 || vec_append(&run->inputs, "perf.data.old");
	for (int i = 0; listed && i < files.count; i++)
		listed = vec_append(&run->inputs, files.words[i]);
	return listed && (files.count || vec_append(&run->inputs, "perf.data"));
}

/* `times` is cut at its colons. */
static enum sift_status open_inputs(struct run *run, char *times, struct sift_error *err)
{
	bool shared = !times || !strchr(times, ':');
	run->merges_inputs = true;
	run->options.keep_exited = true;
	run->wall_clock_from = OFF_CPU_TRACED;
	vec_each(path, &run->inputs) {
		const char *time = shared ? times : strsep(&times, ":");
		run->options.filters.time = time && *time ? time : NULL;
		if (path != run->inputs.items) {
			TRY(run_start_further(run, *path, err));
			continue;
		}
		run->input = *path;
		TRY(run_open(run, err));
		TRY(run_start_session(run, err));
	}
	return shared || !times ? SIFT_OK : fail(err, SIFT_INVALID, "--time has more ranges than there are files");
}

static void note_lone_events(struct run *run, const struct profile *profile)
{
	vec_each(histogram, &profile->histograms) {
		const struct member *member = histogram->members.items;
		if (!baseline_event(profile, histogram))
			notes_add(&run->notes, NOTE_WARNING,
				  "the baseline has no event like %s of %s, so it is left out", member->event->name,
				  run->inputs.items[member->input]);
		else if (histogram->members.count == 1)
			notes_add(&run->notes, NOTE_WARNING, "only %s has samples of %s",
				  run->inputs.items[member->input], member->event->name);
	}
	if (!profile->histograms.count)
		notes_add(&run->notes, NOTE_WARNING, "there are no samples to compare");
}

static enum sift_status present(struct diff_request *request, struct run *run, const struct profile *profile,
				struct sift_error *err)
{
	for (uint32_t i = 1; i < profile->layout.count; i++)
		if (profile->layout.columns[i].measure)
			return fail(err, SIFT_INVALID, "diff cannot sort by %s",
				    profile->layout.columns[i].measure->name);
	if (request->style.blocks && !layout_find_key(&profile->layout, "symbol"))
		return fail(err, SIFT_INVALID, "--compute cycles needs the sort key sym");
	request->style.paths = run->inputs.items;
	style_for_run(&request->style.table, request->colour, run);
	note_lone_events(run, profile);
	return print_diff(&run->out, profile, &request->style, err);
}

/* `blocks` is NULL unless they are being counted. */
static enum sift_status compare(struct diff_request *request, struct run *run, struct blocks *blocks,
				struct sift_error *err)
{
	struct profile *profile;
	enum sift_status status = profile_inputs(run, &request->profile, &profile, err);
	if (status == SIFT_OK && blocks)
		status = blocks_finish_timed(blocks, &run->notes, err);
	if (status == SIFT_OK)
		status = present(request, run, profile, err);
	profile_free(profile);
	return status;
}

static enum sift_status compare_cycles(struct diff_request request, struct run *run, struct sift_error *err)
{
	if (request.style.formula)
		return fail(err, SIFT_INVALID, "--formula does not go with --compute cycles");
	AUTO_VEC VEC(const struct recording *) recordings = { 0 };
	TRY_ALLOC(vec_append(&recordings, run->recording), err);
	vec_each(input, &run->further)
		TRY_ALLOC(vec_append(&recordings, input->recording), err);
	vec_each(recording, &recordings)
		TRY(check_has_blocks(*recording, err));
	AUTO(blocks_free) struct blocks blocks = { 0 };
	struct consumer of_blocks;
	TRY_ALLOC(blocks_start(&blocks, session_jobs(run->session), &of_blocks), err);
	request.profile.also = &of_blocks;
	request.style.blocks = &blocks;
	request.style.recordings = recordings.items;
	return compare(&request, run, &blocks, err);
}

enum sift_status command_diff(struct run *run, int argc, char **argv, struct sift_error *err)
{
	struct diff_request request = {
		.profile = { .layout.sort = "dso,sym",
			     .keys = { .time_quantum = USUAL_TIME_QUANTUM, .unknown_as_one = true },
			     .grouping = GROUP_INPUTS },
		.style.comparison = { COMPARE_DELTA_SIZE, .order = 1 },
	};
	TRY(parse_diff_flags(&request, run, argc, argv, err));
	TRY(check_separator(&request.style.table, err));
	TRY_ALLOC(list_inputs(run, request.files), err);
	if (request.style.comparison.order >= run->inputs.count)
		return fail(err, SIFT_INVALID, "--order wants a number below %zu, that of the files",
			    run->inputs.count);
	request.profile.keys.verbose &= !request.style.table.quiet;
	AUTO_FREE char *times = request.times ? strdup(request.times) : NULL;
	TRY_ALLOC(times || !request.times, err);
	TRY(open_inputs(run, times, err));
	return request.style.comparison.method == COMPARE_CYCLES ? compare_cycles(request, run, err)
								 : compare(&request, run, NULL, err);
}
