/* `top` is a recorder in a child process, whose pipe is read into a live profile. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "analysis/profile/build.h"
#include "cli/commands.h"
#include "cli/flag_values.h"
#include "cli/live_flags.h"
#include "cli/profile_inputs.h"
#include "live/counters/supervisor.h"
#include "live/record/recorder.h"
#include "text/report/report.h"
#include "tui/browser.h"
#include "tui/screen.h"

enum { FIRST_PICTURE = 500, USUAL_ROWS = 22, OTHER_LINES = 7, RULE_WIDTH = 79, PIPE_SIZE = 1 << 20 };

#define KEPT_EACH_TIME (7.0 / 8)

static const char examples[] = "  perfsift top                      the whole machine\n"
			       "  perfsift top -g -p 1234           one process, with call stacks\n"
			       "  perfsift top --stdio -d 5 -E 10   ten rows of text every five seconds\n";

struct top {
	struct run *run;
	struct live_options live;
	struct profile_options profile;
	struct report_style style;
	uint32_t seconds, rows;
	bool stdio, zero;

	pid_t recorder;
	char source[32];
	int64_t next_picture;
	uint64_t lost; /* by the last picture */
	struct browser *browser;
	bool on_screen;
};

static enum sift_status parse_top_flags(struct top *top, int argc, char **argv, struct sift_error *err)
{
	struct run *run = top->run;
	struct layout_options *layout = &top->profile.layout;
	struct filter_options *filters = &run->options.filters;
	struct live_flags shared;
	live_flags_init(&shared, &top->live);
	bool children = true, tui = false;
	top->seconds = 2;
	top->style.chains.least_percent = USUAL_CHAIN_PERCENT;
	top->profile.keys.time_quantum = USUAL_TIME_QUANTUM;
	const struct flag flags[] = {
		{ FLAG_GROUP, .target = shared.events },
		{ FLAG_SWITCH, 0, "force" },
		{ FLAG_GROUP, .target = shared.targets },
		{ FLAG_GROUP, .target = shared.sampling },
		{ FLAG_NUMBER, 'd', "delay", &top->seconds, "SECONDS", "between pictures (default 2)" },
		{ FLAG_SWITCH, 'z', "zero", &top->zero, NULL,
		  "each picture stands alone (default: the past fades by an eighth)" },
		{ FLAG_TEXT, 's', "sort", &layout->sort, "KEY,...",
		  "what tells rows apart, as in `report` (default dso,sym)" },
		{ FLAG_SWITCH, 'n', "show-nr-samples", &layout->samples, NULL, "add the number of samples" },
		{ FLAG_SWITCH, 0, "show-total-period", &layout->period, NULL, "add the sum of periods" },
		{ FLAG_SWITCH, 'H', "hierarchy", &layout->hierarchy, NULL, "nest the rows, one level for each key" },
		{ FLAG_SWITCH, 0, "children", &children, NULL,
		  "with stacks, also count a sample for its callers (default)" },
		{ FLAG_NUMBER, 0, "max-stack", &run->options.max_stack, "N", "use at most N frames of a stack" },
		{ FLAG_SWITCH, 'K', "hide_kernel_symbols", &top->live.all_user, NULL, "the same as --all-user" },
		{ FLAG_SWITCH, 'U', "hide_user_symbols", &top->live.all_kernel, NULL, "the same as --all-kernel" },
		{ FLAG_TEXT, 0, "comms", &filters->comms, "NAME,...", "only these commands" },
		{ FLAG_TEXT, 0, "dsos", &filters->dsos, "NAME,...", "only these binaries" },
		{ FLAG_TEXT, 0, "symbols", &filters->symbols, "NAME,...", "only these symbols" },
		{ FLAG_CALL, 0, "percent-limit", &top->style.least_percent, "PERCENT", "hide rows below this",
		  parse_percent_limit },
		{ FLAG_CALL, 0, "percentage", &top->profile.relative, "HOW",
		  "absolute (default), or relative to what filters keep", parse_percentage },
		{ FLAG_SWITCH, 0, "stdio", &top->stdio, NULL, "print text (default unless the output is a terminal)" },
		{ FLAG_SWITCH, 0, "tui", &tui, NULL, "browse on the terminal; ? lists the keys" },
		{ FLAG_NUMBER, 'E', "entries", &top->rows, "N", "the rows of text (default: what fits)" },
		{ FLAG_GROUP, .target = run->symbol_flags },
		{ 0 },
	};
	TRY(parse_flags(&(struct syntax){ "top [FLAGS]", examples, flags }, argc, argv, &run->out, err));
	if (!top->seconds)
		return fail(err, SIFT_INVALID, "-d wants a second or more");
	if (tui && !top->stdio)
		TRY(screen_check(err));
	else
		top->stdio |= !isatty(STDOUT_FILENO) || screen_check(err) != SIFT_OK;
	layout->sort = layout->sort ?: "dso,sym";
	layout->children = top->live.call_graph && children && !layout->hierarchy;
	top->profile.callers_first = layout->children;
	top->profile.call_trees = top->live.call_graph;
	top->profile.count_hits = !top->stdio;
	return SIFT_OK;
}

static void print_target(struct out *out, const struct live_options *live)
{
	const char *list = live->pids ?: live->tids ?: live->user ?: live->cpus;
	out_text(out, live->pids ? "(target_pid: " : live->tids ? "(target_tid: " : live->user ? "(uid: " : "(all, ");
	out_text(out, !live->cpus ? "" : strpbrk(live->cpus, ",-") ? "CPUs: " : "CPU: ");
	if (list)
		out_name(out, list, 0);
	else
		out_printf(out, "%ld CPUs", sysconf(_SC_NPROCESSORS_ONLN));
	out_text(out, ")\n");
}

static void print_heading(struct top *top, struct profile *profile, struct out *out)
{
	const struct attr *attr = &top->run->recording->events.list.items[0]->attr;
	struct intake intake = profile_take_intake(profile);
	uint64_t lost = session_tally(top->run->session)->lost_records;
	double percent = intake.samples ? 100 / (double)intake.samples : 0;
	out_printf(out,
		   "\n   PerfTop:%8" PRIu64 " irqs/sec  kernel:%4.1f%%  exact: %4.1f%% lost: %" PRIu64 "/%" PRIu64
		   " drop: 0/0 [%" PRIu64 "%s ",
		   intake.samples / top->seconds, (double)intake.in_kernel * percent, (double)intake.exact * percent,
		   lost - top->lost, lost, attr->sample_period, attr_has(attr, ATTR_FREQ) ? "Hz" : "");
	top->lost = lost;
	vec_each(histogram, &profile->histograms) {
		out_text(out, histogram > profile->histograms.items ? "/" : "");
		print_group_name(out, profile, histogram);
	}
	out_text(out, "],  ");
	print_target(out, &top->live);
	out_repeat(out, '-', RULE_WIDTH);
	out_text(out, "\n\n");
}

static enum sift_status print_picture(struct top *top, struct profile *profile, struct sift_error *err)
{
	struct out *out = &top->run->out;
	struct winsize window = { 0 };
	bool on_terminal = ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_row > OTHER_LINES;
	vec_each(histogram, &profile->histograms)
		histogram->rows.count =
			MIN(histogram->rows.count, top->rows
							   ?: on_terminal ? (uint32_t)window.ws_row - OTHER_LINES
									  : USUAL_ROWS);
	out_text(out, on_terminal ? "\033[H\033[2J" : "");
	print_heading(top, profile, out);
	top->style.quiet = profile->histograms.count == 1;
	TRY(print_report(out, profile, &top->style, err));
	return out_flush(out, err);
}

static enum sift_status watch(void *context, struct profile *profile, struct sift_error *err)
{
	struct top *top = context;
	double kept = top->zero ? 0 : KEPT_EACH_TIME;
	if (top->browser)
		TRY(browser_serve(top->browser, err));
	if (milliseconds() < top->next_picture)
		return SIFT_OK;
	top->next_picture = milliseconds() + (int64_t)top->seconds * 1000;
	if (top->browser)
		return browser_refresh(top->browser, profile, kept, err);
	TRY(profile_refresh(profile, true, kept, err));
	if (top->stdio)
		return print_picture(top, profile, err);
	if (!profile->histograms.count)
		return fail(err, SIFT_INVALID, "the event dummy has no samples to show");
	TRY(screen_open(top->style.colour, err));
	top->on_screen = true;
	TRY_ALLOC(top->browser = browser_new(profile, &top->style, NULL, top->run->options.symbols.symfs), err);
	return SIFT_OK;
}

static bool show_no_progress(void *unused, uint64_t done, uint64_t total)
{
	(void)unused, (void)done, (void)total;
	return true;
}

static enum sift_status view(struct top *top, struct sift_error *err)
{
	struct run *run = top->run;
	run->options.progress = show_no_progress;
	run->options.jobs = 1 + (uint32_t)sysconf(_SC_NPROCESSORS_ONLN) / 32;
	TRY(run_open(run, err));
	TRY(run_start_session(run, err));
	style_for_run(&top->style, CHOICE_UNSET, run);
	top->profile.watch = watch;
	top->profile.watch_context = top;
	top->next_picture = milliseconds() + (top->stdio ? (int64_t)top->seconds * 1000 : FIRST_PICTURE);
	struct profile *profile;
	enum sift_status status = profile_inputs(run, &top->profile, &profile, err);
	/* The tasks have ended. */
	if (status == SIFT_OK && top->stdio && (status = profile_refresh(profile, true, 0, err)) == SIFT_OK)
		status = print_picture(top, profile, err);
	browser_free(top->browser);
	if (top->on_screen)
		run->exit_status = exit_status_of_signal(screen_close());
	profile_free(profile);
	return status;
}

/* The keys of the terminal are for the viewer, and it has nobody to write to without one. */
static enum sift_status be_recorder(struct plan *plan, const int ends[2], struct sift_error *err)
{
	struct record_summary summary;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setpgid(0, 0);
	signal(SIGTTOU, SIG_IGN);
	dup2(ends[1], STDOUT_FILENO);
	close(ends[0]);
	close(ends[1]);
	return record(plan, &summary, err);
}

static enum sift_status run_top(struct top *top, int argc, char **argv, struct sift_error *err)
{
	struct live_options *live = &top->live;
	TRY(parse_top_flags(top, argc, argv, err));
	live->all_cpus |= !live->pids && !live->tids && !live->user;
	live->command = argv + argc;
	live->command_line = argv;
	live->output = "-";
	live->for_viewer = live->no_cache = true;
	AUTO(host_free) struct host host = this_host();
	AUTO(plan_free) struct plan plan = { live, &host, &top->run->notes };
	TRY(plan_make(&plan, err));
	int ends[2], status = 0;
	if (pipe2(ends, O_CLOEXEC) != 0 || (top->recorder = fork()) < 0)
		return fail(err, SIFT_IO, "cannot start the recorder: %m");
	if (!top->recorder)
		return be_recorder(&plan, ends, err);
	close(ends[1]);
	fcntl(ends[0], F_SETPIPE_SZ, PIPE_SIZE);
	struct pollfd first = { ends[0], POLLIN };
	snprintf(top->source, sizeof top->source, "/proc/self/fd/%d", ends[0]);
	top->run->input = top->source;
	/* A recorder that ends before its first byte says why itself. */
	enum sift_status viewed =
		TEMP_FAILURE_RETRY(poll(&first, 1, -1)) > 0 && first.revents & POLLIN ? view(top, err) : SIFT_OK;
	if (viewed != SIFT_OK)
		kill(top->recorder, SIGKILL);
	waitpid(top->recorder, &status, 0);
	top->run->input = NULL;
	top->run->exit_status = top->run->exit_status ?: WIFEXITED(status) ? WEXITSTATUS(status) : 0;
	return viewed;
}

enum sift_status command_top(struct run *run, int argc, char **argv, struct sift_error *err)
{
	struct top top = { run };
	enum sift_status status = run_top(&top, argc, argv, err);
	live_options_free(&top.live);
	return status;
}
