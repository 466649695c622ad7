#include "cli/report_modes.h"

#include "cli/passages.h"
#include "cli/report_blocks.h"
#include "text/call_table.h"
#include "text/dump.h"
#include "text/simd_report.h"
#include "text/tasks.h"
#include "text/waits.h"

void print_header_hint(struct out *out, const struct report_request *request)
{
	if (!request->header && !request->style.quiet)
		out_text(out,
			 "# To display the perf.data header info, please use --header/--header-only options.\n#\n");
}

static enum sift_status show_intervals(struct report_request *request, struct run *run, struct sift_error *err)
{
	run->options.max_stack = MAX(request->max_stack, 1);
	return report_between(&request->between, run, err);
}

static enum sift_status show_dump(struct report_request *request, struct run *run, struct sift_error *err)
{
	TRY(run_start_session(run, err));
	print_header_hint(&run->out, request);
	return print_dump(&run->out, run->recording, run->session, request->lanes, err);
}

static enum sift_status show_tasks(struct report_request *request, struct run *run, struct sift_error *err)
{
	TRY(run_start_session(run, err));
	return print_tasks(&run->out, run->session, request->mmaps, err);
}

static enum sift_status show_simd(struct report_request *request, struct run *run, struct sift_error *err)
{
	TRY(run_start_session(run, err));
	return print_simd_report(&run->out, run->recording, run->session, request->profile.layout.sort, &request->style,
				 err);
}

static enum sift_status show_blocks(struct report_request *request, struct run *run, struct sift_error *err)
{
	TRY(run_start_session(run, err));
	print_header_hint(&run->out, request);
	return show_total_cycles(request, run, err);
}

static enum sift_status show_calls(struct report_request *request, struct run *run, struct sift_error *err)
{
	AUTO(call_profile_free) struct call_profile calls = { 0 };
	TRY(run_start_passages(run, "--calls", err));
	TRY(call_profile_collect(&calls, run->session, err));
	if (calls.functions.count)
		print_call_table(&run->out, &calls, &request->style);
	else
		notes_add(&run->notes, NOTE_WARNING, "%s has no calls to report", run->recording->path);
	return SIFT_OK;
}

static enum sift_status show_waits(struct report_request *request, struct run *run, struct sift_error *err)
{
	(void)request;
	AUTO(waits_free) struct waits waits = { 0 };
	struct consumer consumer;
	run->wall_clock = CHOICE_YES;
	TRY(run_start_session(run, err));
	TRY(waits_start(&waits, session_jobs(run->session), &consumer, err));
	TRY(session_run(run->session, &consumer, err));
	TRY(waits_finish(&waits, err));
	print_waits(&run->out, &waits, false);
	return SIFT_OK;
}

static enum sift_status show_stats(struct report_request *request, struct run *run, struct sift_error *err)
{
	(void)request;
	TRY(run_start_session(run, err));
	return print_stats(&run->out, run->recording, run->session, err);
}

#define HEADER_FLAGS "stdio quiet header show-info "

struct report_mode report_mode_of(const struct report_request *request)
{
	const struct {
		bool asked;
		struct report_mode mode;
	} modes[] = {
		{ request->between.events != NULL,
		  { "between", "slowest nested stdio header show-info filters max-stack", show_intervals } },
		{ request->header_only, { "header-only", HEADER_FLAGS } },
		{ request->dump, { "dump-raw-trace", HEADER_FLAGS "lanes disable-order", show_dump } },
		{ request->mmaps, { "mmaps", HEADER_FLAGS "tasks disable-order", show_tasks } },
		{ request->tasks, { "tasks", HEADER_FLAGS "disable-order", show_tasks } },
		{ request->simd,
		  { "simd", HEADER_FLAGS "sort filters percent-limit show-nr-samples disable-order", show_simd } },
		{ request->total_cycles,
		  { "total-cycles", HEADER_FLAGS "filters branch-stack percent-limit field-separator stdio-color",
		    show_blocks } },
		{ request->calls, { "calls", HEADER_FLAGS "filters percent-limit field-separator", show_calls } },
		{ request->waits, { "waits", HEADER_FLAGS "filters", show_waits } },
		{ request->stats, { "stats", HEADER_FLAGS "disable-order", show_stats } },
	};
	for (size_t i = 0; i < COUNT_OF(modes); i++)
		if (modes[i].asked)
			return modes[i].mode;
	return (struct report_mode){ 0 };
}

enum sift_status check_report_mode(const struct report_request *request, const struct run *run, struct sift_error *err)
{
	const struct given_flags *given = &request->given;
	struct report_mode mode = report_mode_of(request);
	if (mode.flag)
		TRY(take_only(given, mode.flag, mode.takes, err));
	if (!request->between.events && (was_given(given, "slowest") || request->between.nested != CHOICE_UNSET))
		return fail(err, SIFT_INVALID, "--slowest and --nested are for --between");
	if (request->lanes && !request->dump)
		return fail(err, SIFT_INVALID, "--lanes is for -D");
	if (request->profile.window.shows_both && !has_switch(&request->profile.window))
		return fail(err, SIFT_INVALID, "--show-on-off-events is for --switch-on and --switch-off");
	if (request->waits && run->wall_clock == CHOICE_NO)
		return fail(err, SIFT_INVALID, "--no-wall-clock does not go with --waits");
	const char *of_one_input = mode.flag ?: request->header ? "header" : request->threads ? "threads" : NULL;
	if (of_one_input && run->inputs.count > 1)
		return fail(err, SIFT_INVALID, "--%s takes only one -i", of_one_input);
	return SIFT_OK;
}
