#include "text/report/report.h"

#include "analysis/profile/build.h"
#include "cli/commands.h"
#include "cli/flag_values.h"
#include "cli/profile_inputs.h"
#include "cli/report_blocks.h"
#include "cli/report_browser.h"
#include "cli/report_modes.h"
#include "file/features.h"
#include "text/dump.h"
#include "text/header.h"
#include "text/thread_counts.h"
#include "text/waits.h"

static bool chosen(enum choice choice, bool otherwise)
{
	return choice == CHOICE_UNSET ? otherwise : choice == CHOICE_YES;
}

static bool records_call_stacks_as_branches(const struct recording *recording)
{
	vec_each(event, &recording->events.list)
		if (((*event)->attr.sample_type & SAMPLE_BRANCH_STACK) &&
		    ((*event)->attr.branch_sample_type & BRANCH_SAMPLE_CALL_STACK))
			return true;
	return false;
}

static enum sift_status check_mode(enum profile_mode mode, const struct recording *recording, struct sift_error *err)
{
	uint64_t sampled = events_sample_types(&recording->events);
	if (mode == PROFILE_BRANCH && !(sampled & SAMPLE_BRANCH_STACK))
		return fail(err, SIFT_UNSUPPORTED, "%s has no branch stacks; record with -b", recording->path);
	if (mode != PROFILE_MEMORY || (sampled & SAMPLE_DATA_SRC))
		return SIFT_OK;
	error_set(err, "%s has no memory accesses; record with -d or `perf mem record`", recording->path);
	/* A pipe may still bring more events. */
	if (recording->piped)
		notes_add(recording->notes, NOTE_WARNING, "%s", err->message);
	return recording->piped ? SIFT_OK : SIFT_UNSUPPORTED;
}

static bool is_for_branches(const struct recording *recording)
{
	return has_feature(recording, FEATURE_BRANCH_STACK) && !records_call_stacks_as_branches(recording);
}

static enum sift_status choose_mode(struct report_request *request, const struct run *run, struct sift_error *err)
{
	if (request->memory && request->branches == CHOICE_YES)
		return fail(err, SIFT_INVALID, "--mem-mode and -b exclude each other");
	bool usual = is_for_branches(run->recording);
	vec_each(input, &run->further)
		usual &= is_for_branches(input->recording);
	usual |= run->options.itrace.branch_depth != 0;
	/* Editors give `-g ...,branch` for any recording. */
	if (!request->profile.layout.branch_history &&
	    !(events_sample_types(&run->recording->events) & SAMPLE_BRANCH_STACK))
		request->profile.history = NO_HISTORY;
	if (request->profile.history) {
		TRY(check_mode(PROFILE_BRANCH, run->recording, err));
		request->branches = CHOICE_NO;
	}
	enum profile_mode mode = request->memory		    ? PROFILE_MEMORY
				 : chosen(request->branches, usual) ? PROFILE_BRANCH
								    : PROFILE_CODE;
	request->profile.layout.mode = mode;
	TRY(check_mode(mode, run->recording, err));
	vec_each(input, &run->further)
		TRY(check_mode(mode, input->recording, err));
	return SIFT_OK;
}

static bool has_chains(const struct run *run)
{
	uint64_t sampled = events_sample_types(&run->recording->events);
	vec_each(input, &run->further)
		sampled |= events_sample_types(&input->recording->events);
	return sampled & SAMPLE_CALLCHAIN;
}

/* NULL if there can be a Children column. */
static const char *what_excludes_children(const struct report_request *request)
{
	const struct layout_options *layout = &request->profile.layout;
	return request->memory		       ? "--mem-mode"
	       : request->profile.history      ? "branch history"
	       : layout->hierarchy	       ? "-H"
	       : layout_is_of_accesses(layout) ? "a data type key"
					       : NULL;
}

static void choose_chains(struct report_request *request, struct run *run)
{
	struct profile_options *profile = &request->profile;
	struct layout_options *layout = &profile->layout;
	bool recorded = has_chains(run) || profile->history;
	bool wanted = request->style.chains.form != CHAIN_NONE;
	layout->parent = profile->parent || profile->hide_orphans;
	if (recorded && request->chains_given && wanted && layout->mode == PROFILE_BRANCH)
		notes_add(&run->notes, NOTE_WARNING, "rows of branches have no call chains; give --no-branch-stack");
	bool declined = run->options.itrace.without_chains && session_flow_trace(run->session);
	if (!recorded && !declined &&
	    ((request->chains_given && wanted) || layout->parent || request->children == CHOICE_YES))
		notes_add(&run->notes, NOTE_WARNING, "%s has no call chains; record with -g", run->recording->path);

	/* perf expects call chains from any trace, though SPE and CoreSight have none by default. */
	bool traced = session_spe_models(run->session) || session_flow_trace(run->session);
	bool expected = recorded || (traced && !run->options.itrace.given);
	layout->children = expected && layout->mode == PROFILE_CODE && !what_excludes_children(request) &&
			   chosen(request->children, true);
	profile->call_trees = recorded && wanted && layout->mode != PROFILE_BRANCH;
}

/* In caller order perf takes --max-stack from the outer end of a recorded chain, unless it is perf's default. */
static void choose_order(struct report_request *request, struct run *run)
{
	struct profile_options *profile = &request->profile;
	bool children = chosen(request->children, true) && !what_excludes_children(request);
	bool unwound = events_sample_types(&run->recording->events) & SAMPLE_STACK_USER;
	profile->callers_first = chosen(request->callers_first, children);
	profile->outermost =
		profile->callers_first && !unwound && request->max_stack != USUAL_CHAIN_LIMIT ? request->max_stack : 0;
	profile->without_stacks = !request->max_stack;
	run->options.max_stack = profile->outermost ? ALL_FRAMES : request->max_stack;
}

/* A trace of whole CPUs has switches only to name its threads, and counting by them would cost a fifth more. */
static bool tells_parallelism(const struct recording *recording)
{
	bool follows_command = false;
	vec_each(event, &recording->events.list)
		follows_command |= attr_has(&(*event)->attr, ATTR_ENABLE_ON_EXEC);
	return has_switch_records(recording) && (follows_command || !has_feature(recording, FEATURE_AUXTRACE));
}

static enum latency_columns choose_latency(const struct report_request *request, const struct run *run)
{
	bool known = tells_parallelism(run->recording) && !run->options.wall_clock;
	vec_each(input, &run->further)
		known &= tells_parallelism(input->recording);
	return request->latency					       ? LATENCY_FIRST
	       : known && request->profile.layout.mode == PROFILE_CODE ? LATENCY_IF_TELLING
								       : LATENCY_UNASKED;
}

static void drop_widths_of_hierarchy(struct report_request *request, struct run *run)
{
	static const uint32_t fitted[COUNT_OF(request->style.widths)];
	if (!request->profile.layout.hierarchy || memcmp(request->style.widths, fitted, sizeof fitted) == 0)
		return;
	notes_add(&run->notes, NOTE_WARNING, "the levels of -H are no columns, so -w does not apply");
	memcpy(request->style.widths, fitted, sizeof fitted);
}

static enum sift_status present(const struct report_request *request, struct run *run, const struct profile *profile,
				struct waits *waits, struct sift_error *err)
{
	if (!profile->histograms.count) {
		notes_add(&run->notes, NOTE_WARNING, "%s has no samples to report%s", run->recording->path,
			  run->further.count ? ", nor has any other input" : "");
		return SIFT_OK;
	}
	if (waits)
		TRY(waits_finish(waits, err));
	if (request->tui)
		return open_browser(request, run, profile, waits, err);
	timings_enter(run->options.timings, PHASE_PRINT);
	print_header_hint(&run->out, request);
	if (waits)
		print_waits(&run->out, waits, true);
	return print_report(&run->out, profile, &request->style, err);
}

static void present_threads(struct run *run, const struct thread_counts *counts)
{
	if (!counts->threads.count)
		notes_add(&run->notes, NOTE_WARNING, "%s has no counts of threads; record with -s",
			  run->recording->path);
	print_thread_counts(&run->out, counts);
}

/* A wall-clock profile would take their place. */
static bool needs_recorded_samples(const struct report_request *request)
{
	const struct profile_options *profile = &request->profile;
	return request->latency || request->threads || profile->parallelism.count || profile->keys.raw_trace ||
	       has_switch(&profile->window);
}

static enum sift_status start_session(struct report_request *request, struct run *run, struct sift_error *err)
{
	bool of_code = !request->memory && request->branches != CHOICE_YES && !request->profile.history;
	run->options.notes_idleness = of_code && !request->style.quiet;
	if (has_switch(&request->profile.window))
		run->options.jobs = 1;
	run->wall_clock_from = of_code && !needs_recorded_samples(request) ? OFF_CPU_TRACED : OFF_CPU_NONE;
	choose_order(request, run);
	run->options.itrace.without_chains = request->style.chains.form == CHAIN_NONE && !request->profile.parent &&
					     !request->profile.hide_orphans && !request->profile.history;
	return run_start_session(run, err);
}

static enum sift_status show_profile(struct report_request *request, struct run *run, struct sift_error *err)
{
	struct profile_options *options = &request->profile;
	TRY(start_session(request, run, err));
	for (size_t i = 1; i < run->inputs.count; i++)
		TRY(run_start_further(run, run->inputs.items[i], err));
	TRY(choose_mode(request, run, err));
	const char *obstacle = request->branches == CHOICE_YES ? "-b" : what_excludes_children(request);
	if (request->children == CHOICE_YES && obstacle)
		return fail(err, SIFT_INVALID, "--children does not go with %s", obstacle);
	choose_chains(request, run);
	options->layout.latency = choose_latency(request, run);
	drop_widths_of_hierarchy(request, run);
	options->thread_counts = request->threads ? &request->thread_counts : NULL;
	options->keys.verbose &= !request->style.quiet;
	options->grouping = choose_grouping(request->group, run->recording);

	AUTO(waits_free) struct waits waits = { 0 };
	struct consumer of_waits;
	if (run->options.wall_clock && !run->further.count && !request->style.quiet && !request->style.separator) {
		TRY(waits_start(&waits, session_jobs(run->session), &of_waits, err));
		options->also = &of_waits;
	}

	/* A row of several inputs is of a function in several builds. */
	AUTO(function_ipcs_free) struct function_ipcs ipcs = { 0 };
	bool with_ipc = layout_has_ipc(&options->layout) && !run->further.count && !options->also;
	if (with_ipc)
		TRY(function_ipcs_start(&ipcs, options, run, err));

	struct profile *profile;
	enum sift_status status = profile_inputs(run, options, &profile, err);
	if (status == SIFT_OK && with_ipc)
		status = function_ipcs_finish(&ipcs, &run->notes, err);
	style_for_run(&request->style, request->colour, run);
	if (status == SIFT_OK)
		status = present(request, run, profile, options->also == &of_waits ? &waits : NULL, err);
	if (status == SIFT_OK && request->threads)
		present_threads(run, &request->thread_counts);
	profile_free(profile);
	options->also = NULL;
	options->keys.ipc_texts = NULL;
	return status;
}

static enum sift_status report(struct report_request *request, struct run *run, int argc, char **argv,
			       struct sift_error *err)
{
	TRY(parse_report_flags(request, run, argc, argv, err));
	TRY(check_report_mode(request, run, err));
	TRY(check_separator(&request->style, err));
	run->merges_inputs = true;
	run->options.keep_exited = true;
	if (run->inputs.count)
		run->input = run->inputs.items[0];
	TRY(choose_browser(request, run, err));
	TRY(run_open(run, err));
	if (request->dump && !run->options.file_order)
		print_dump_order_warning(&run->out, run->recording);
	if (request->header_only || (request->header && !request->style.quiet))
		print_header(&run->out, run->recording, request->full_header);
	return request->header_only ? SIFT_OK : (report_mode_of(request).show ?: show_profile)(request, run, err);
}

static void request_free(struct report_request *request)
{
	vec_free(&request->profile.parallelism);
	thread_counts_free(&request->thread_counts);
}

enum sift_status command_report(struct run *run, int argc, char **argv, struct sift_error *err)
{
	AUTO(request_free) struct report_request request = { 0 };
	return report(&request, run, argc, argv, err);
}

/* perf takes the flags of `mem report` before the word "report" too. */
enum sift_status command_mem(struct run *run, int argc, char **argv, struct sift_error *err)
{
	AUTO(request_free) struct report_request request = { .memory = true, .profile.layout.samples = true };
	return report(&request, run, argc, argv, err);
}
