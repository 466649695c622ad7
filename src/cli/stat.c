#include <fcntl.h>
#include <locale.h>
#include <math.h>
#include <time.h>

#include "cli/commands.h"
#include "cli/live_flags.h"
#include "cli/stat_flags.h"
#include "text/stat/comparison.h"

enum { LINES_PER_HEADING = 25, LONGEST_BAR = 40 };

struct stat_run {
	struct stat_request request;
	struct counting counting;
	struct out out;
	uint32_t ticks;
	struct series times[TOOL_EVENTS]; /* in seconds */
	VEC(double) elapsed;
};

static void stat_run_free(struct stat_run *stat)
{
	counting_free(&stat->counting);
	vec_free(&stat->elapsed);
	out_free(&stat->out);
}

static enum sift_status open_output(struct stat_run *stat, struct sift_error *err)
{
	const struct stat_request *request = &stat->request;
	int fd = request->log_fd == NO_LOG_FD ? STDERR_FILENO : (int)request->log_fd;
	if (request->output && !same_text(request->output, "-"))
		fd = open(request->output, O_WRONLY | O_CREAT | O_CLOEXEC | (request->append ? O_APPEND : O_TRUNC),
			  0666);
	if (fd < 0 || fcntl(fd, F_GETFL) < 0)
		return fail(err, SIFT_IO, "cannot write %s: %m", request->output ?: "to the descriptor of --log-fd");
	stat->out = out_to_fd(fd);
	char date[32];
	if (fd != STDERR_FILENO && request->output && !request->style.json && !request->quiet &&
	    ctime_r(&(time_t){ time(NULL) }, date))
		out_printf(&stat->out, "# started on %s\n", date);
	/* Other programs read the other forms, and expect a point. */
	if (is_plain(&request->style) && request->style.grouped_digits)
		setlocale(LC_NUMERIC, "");
	return SIFT_OK;
}

static enum sift_status print_interval(void *context, uint64_t time, struct sift_error *err)
{
	struct stat_run *stat = context;
	const struct count_style *style = &stat->request.style;
	if (stat->request.quiet)
		return SIFT_OK;
	if (stat->request.clear)
		out_text(&stat->out, "\033[H\033[2J");
	if (!stat->ticks || (is_plain(style) && (stat->request.clear || stat->ticks % LINES_PER_HEADING == 0)))
		print_count_heading(&stat->out, &stat->counting, style, true);
	stat->ticks++;
	print_counts(&stat->out, &stat->counting, style, time);
	return out_flush(&stat->out, err);
}

static void print_subject(struct out *out, const struct live_options *live)
{
	const char *list = live->cpus ?: live->pids ?: live->tids ?: live->user;
	if (list) {
		out_text(out, live->cpus   ? "'CPU(s) "
			      : live->pids ? "process id '"
			      : live->tids ? "thread id '"
					   : "user '");
		out_name(out, list, 0);
	} else if (live->all_cpus) {
		out_text(out, "'system wide");
	}
	for (char *const *word = live->command; !list && !live->all_cpus && *word; word++) {
		out_char(out, word == live->command ? '\'' : ' ');
		out_name(out, *word, 0);
	}
	out_char(out, '\'');
}

static void print_table_of_runs(struct stat_run *stat)
{
	double mean = stat->times[TOOL_DURATION].mean;
	out_text(&stat->out, "       # Table of individual measurements:\n");
	vec_each(time, &stat->elapsed) {
		out_printf(&stat->out, "%18.9f (%+.9f) ", *time, *time - mean);
		out_repeat(&stat->out, '#', 1 + (int64_t)MIN(20 * fabs(*time - mean) / *time, LONGEST_BAR));
		out_char(&stat->out, '\n');
	}
	out_text(&stat->out, "\n       # Final result:\n");
}

static void print_times(struct stat_run *stat)
{
	struct out *out = &stat->out;
	const struct series *times = stat->times, *elapsed = &times[TOOL_DURATION];
	out_char(out, '\n');
	if (stat->request.table)
		print_table_of_runs(stat);
	if (elapsed->count > 1) {
		out_printf(out, "%18.9f +- %.9f seconds time elapsed  ( +-%6.2f%% )\n\n", elapsed->mean,
			   series_error(elapsed), 100 * series_error(elapsed) / elapsed->mean);
		return;
	}
	out_printf(out, "%18.9f seconds time elapsed\n\n", elapsed->mean);
	if (plan_follows_command(stat->counting.plan))
		out_printf(out, "%18.9f seconds user\n%18.9f seconds sys\n\n\n", times[TOOL_USER_TIME].mean,
			   times[TOOL_SYSTEM_TIME].mean);
}

static enum sift_status print_result(struct stat_run *stat, struct sift_error *err)
{
	const struct stat_request *request = &stat->request;
	bool timed = request->counting.interval;
	if (request->quiet || (timed && !request->summary) || !stat->elapsed.count)
		return out_flush(&stat->out, err);
	if (is_plain(&request->style) && !timed) {
		out_text(&stat->out, "\n Performance counter stats for ");
		print_subject(&stat->out, &request->live);
		out_printf(&stat->out, stat->elapsed.count > 1 ? " (%zu runs):\n\n" : ":\n\n", stat->elapsed.count);
	}
	count_table_average(&stat->counting.table);
	stat->counting.table.times[TOOL_DURATION] = (uint64_t)(stat->times[TOOL_DURATION].mean * 1e9);
	print_count_heading(&stat->out, &stat->counting, &request->style, false);
	print_counts(&stat->out, &stat->counting, &request->style, 0);
	if (is_plain(&request->style))
		print_times(stat);
	return out_flush(&stat->out, err);
}

static enum sift_status keep_run(struct stat_run *stat, struct sift_error *err)
{
	struct count_table *table = &stat->counting.table;
	count_table_keep_run(table);
	for (enum tool_event tool = TOOL_DURATION; tool < TOOL_EVENTS; tool++)
		series_add(&stat->times[tool], (double)table->times[tool] / 1e9);
	TRY_ALLOC(vec_append(&stat->elapsed, (double)table->times[TOOL_DURATION] / 1e9), err);
	return SIFT_OK;
}

static void forget_runs(struct stat_run *stat)
{
	vec_each(count, &stat->counting.table.counts)
		count->runs = (struct series){ 0 };
	memset(stat->times, 0, sizeof stat->times);
	stat->elapsed.count = stat->counting.runs = 0;
}

static enum sift_status repeat(struct stat_run *stat, int *exit_status, struct sift_error *err)
{
	const struct stat_request *request = &stat->request;
	struct counting *counting = &stat->counting;
	while (!request->repeats || counting->runs < request->repeats) {
		if (request->sync)
			sync();
		TRY(counting_run_aside(counting, "--pre", request->before, err));
		if (counting->interrupted)
			break;
		TRY(counting_run(counting, request->live.command, err));
		/* A later run that succeeds must not hide one that failed. */
		*exit_status = *exit_status ?: supervisor_command_status(&counting->supervisor);
		/* One that was cut short would pull the means down. */
		if (!counting->interrupted || !stat->elapsed.count)
			TRY(keep_run(stat, err));
		enum sift_status status = counting_run_aside(counting, "--post", request->after, err);
		if (status != SIFT_OK) {
			TRY(print_result(stat, err));
			return status;
		}
		if (!request->repeats) {
			TRY(print_result(stat, err));
			forget_runs(stat);
		}
	}
	return print_result(stat, err);
}

static enum sift_status compare(struct stat_run *stat, struct sift_error *err)
{
	const struct stat_request *request = &stat->request;
	AUTO(command_comparison_free)
	struct command_comparison comparison = { { request->live.command[0], request->live.command[1] },
						 request->before,
						 request->after,
						 request->repeats };
	TRY(compare_commands(&comparison, &stat->counting, err));
	print_command_comparison(&stat->out, &comparison, &stat->counting, &request->style);
	return out_flush(&stat->out, err);
}

enum sift_status command_stat(struct run *run, int argc, char **argv, struct sift_error *err)
{
	struct stat_run stat = { 0 };
	AUTO(host_free) struct host host = this_host();
	AUTO(plan_free) struct plan plan = { &stat.request.live, &host, &run->notes };
	stat.counting = (struct counting){ &plan, &stat.request.counting, print_interval, &stat };
	enum sift_status status = parse_stat_flags(&stat.request, run, argc, argv, err);
	stat.request.live.on_turn = stat.request.quiet ? NULL : announce_turn;
	if (status == SIFT_OK)
		status = counting_start(&stat.counting, err);
	if (status == SIFT_OK)
		status = open_output(&stat, err);
	if (status == SIFT_OK)
		status = stat.request.compare ? compare(&stat, err) : repeat(&stat, &run->exit_status, err);
	stat_run_free(&stat);
	live_options_free(&stat.request.live);
	return status;
}
