#include "live/stat/counting.h"

#include <time.h>

enum { LOOK_TIME = 20 }; /* in milliseconds, for the end of tasks that are not our children */

static enum sift_status choose_events(struct counting *counting, struct sift_error *err)
{
	struct plan *plan = counting->plan;
	const struct counting_options *options = counting->options;
	AUTO(out_free) struct out needed = { 0 };
	if (options->no_events)
		return SIFT_OK;
	TRY(choose_metrics(!plan->options->events.count && !options->metrics, options->detail, options->metrics,
			   &counting->metrics, err));
	print_metric_events(&needed, counting->metrics, plan->system_wide);
	TRY(plan_events(plan, out_string(&needed), err));
	if (!plan->options->events.count)
		return SIFT_OK;
	counting->first_for_metrics = plan->events.count;
	return needed.size ? parse_events(plan->host, out_string(&needed), &plan->events, err) : SIFT_OK;
}

static enum sift_status check_places(const struct plan *plan, struct places_wanted places, struct sift_error *err)
{
	if (places.kind == PLACES_CPUS && !plan->system_wide)
		return fail(err, SIFT_INVALID, "-A and the --per- flags of CPUs go with -a or -C");
	if (places.kind == PLACES_THREADS && !plan->threads.count)
		return fail(err, SIFT_INVALID, "--per-thread goes with -p, -t or -a");
	return SIFT_OK;
}

/* Every thread that runs now takes the place of the CPUs. */
static enum sift_status split_by_thread(struct plan *plan, struct sift_error *err)
{
	if (plan->chosen.count || plan->options->qualifiers.count)
		return fail(err, SIFT_INVALID, "--per-thread of all threads does not go with -C, -G or --filter");
	struct id_list all = host_processes(plan->host);
	plan->system_wide = false;
	for (size_t i = 0; i < all.count; i++)
		TRY_ALLOC(plan_list_threads(plan, all.items[i]), err);
	return SIFT_OK;
}

enum sift_status counting_start(struct counting *counting, struct sift_error *err)
{
	struct plan *plan = counting->counters.plan = counting->plan;
	const struct counting_options *options = counting->options;
	plan->tracker = NO_TRACKER;
	TRY(plan_targets(plan, err));
	TRY(choose_events(counting, err));
	if (options->places.kind == PLACES_THREADS && plan->system_wide)
		TRY(split_by_thread(plan, err));
	TRY(check_places(plan, options->places, err));
	TRY(plan_privilege(plan, err));
	vec_each(event, &plan->events) {
		if (event->traces)
			return fail(err, SIFT_INVALID, "%s is a trace, which cannot be counted; it is for `record`",
				    event->name);
		event->attr.read_format = READ_TIME_ENABLED | READ_TIME_RUNNING;
		event->attr.sample_period = 0;
		attr_set_flag(&event->attr, ATTR_FREQ, false);
		event->unit = is_clock(event) ? "msec" : event->tool ? "ns" : event->unit;
		event->scale = is_clock(event) ? 1e-6 : event->scale;
	}
	plan_start(plan);
	counting->table = (struct count_table){ plan, options->places, options->unscaled };
	TRY_ALLOC(count_table_start(&counting->table), err);
	TRY(supervisor_open(&counting->supervisor, plan, err));
	return supervisor_catch_signals(&counting->supervisor, err);
}

static bool supports_any(const struct plan *plan)
{
	vec_each(event, &plan->events)
		if (!event->unsupported)
			return true;
	return !plan->events.count;
}

/* The time in which the events were enabled. */
struct stopwatch {
	uint64_t total, since; /* `since` is 0 while it stands */
};

static uint64_t stopwatch_time(const struct stopwatch *watch)
{
	return watch->total + (watch->since ? read_clock(CLOCK_MONOTONIC) - watch->since : 0);
}

static void enable(struct counting *counting, struct stopwatch *watch, bool enabled)
{
	uint64_t before = enabled ? read_clock(CLOCK_MONOTONIC) : 0;
	counters_enable(&counting->counters, enabled);
	*watch = (struct stopwatch){ stopwatch_time(watch), before };
}

static uint64_t timeval_nanoseconds(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}

static enum sift_status read_counts(struct counting *counting, uint64_t duration, bool since_last,
				    struct sift_error *err)
{
	const struct rusage *usage = &counting->supervisor.command.usage;
	uint64_t *times = counting->table.times;
	times[TOOL_DURATION] = duration;
	times[TOOL_USER_TIME] = timeval_nanoseconds(usage->ru_utime);
	times[TOOL_SYSTEM_TIME] = timeval_nanoseconds(usage->ru_stime);
	TRY_ALLOC(count_table_read(&counting->table, &counting->counters, since_last), err);
	return SIFT_OK;
}

static enum sift_status follow(struct counting *counting, struct stopwatch *watch, struct sift_error *err)
{
	const struct counting_options *options = counting->options;
	struct supervisor *supervisor = &counting->supervisor;
	uint64_t start = read_clock(CLOCK_MONOTONIC), shown = 0;
	bool has_tasks = counting->plan->threads.count, paused = supervisor->paused;
	int64_t end = options->timeout ? supervisor->started + options->timeout : INT64_MAX;
	int64_t next_tick = options->interval ? supervisor->started + options->interval + 1 : INT64_MAX;
	for (uint32_t ticks = 0, over = false; !over;) {
		supervisor_wait(supervisor,
				MIN(MIN(end, next_tick), has_tasks ? milliseconds() + LOOK_TIME : INT64_MAX));
		supervisor_reap(supervisor);
		if (paused != supervisor->paused)
			enable(counting, watch, !(paused = supervisor->paused));
		over = supervisor_is_done(supervisor) || milliseconds() >= end ||
		       (has_tasks && !supervisor_tasks_run(supervisor));
		if (!options->interval || (!over && milliseconds() < next_tick))
			continue;
		uint64_t counted = stopwatch_time(watch);
		counting->table.is_partial = true;
		TRY(read_counts(counting, counted - shown, ticks, err));
		TRY(counting->tick(counting->context, read_clock(CLOCK_MONOTONIC) - start, err));
		shown = counted;
		next_tick += ((milliseconds() - next_tick) / options->interval + 1) * options->interval;
		over |= ++ticks == options->intervals;
	}
	counting->interrupted = supervisor->deadline;
	return SIFT_OK;
}

static void await_command(struct supervisor *supervisor)
{
	while (!supervisor_is_done(supervisor)) {
		supervisor_wait(supervisor, INT64_MAX);
		supervisor_reap(supervisor);
	}
}

/* After the last of --interval-count it may finish. One that only said for how long has not failed if we end it. */
static void end_command(struct counting *counting)
{
	struct supervisor *supervisor = &counting->supervisor;
	struct launched *command = &supervisor->command;
	bool follows = plan_follows_command(counting->plan);
	bool timed_out =
		counting->options->timeout && milliseconds() >= supervisor->started + counting->options->timeout;
	bool ends_it = command->pid && !counting->interrupted && (timed_out || !follows);
	if (ends_it)
		supervisor_stop(supervisor, SIGTERM);
	if (command->pid)
		await_command(supervisor);
	if (ends_it)
		supervisor->deadline = 0;
	if (ends_it && !follows)
		command->status = 0;
	else if (command->signal && !counting->interrupted)
		notes_add(counting->plan->notes, NOTE_WARNING, "%s: %s", command->name, strsignal(command->signal));
}

enum sift_status counting_run(struct counting *counting, char *const *command, struct sift_error *err)
{
	struct supervisor *supervisor = &counting->supervisor;
	struct stopwatch watch = { 0 };
	bool running;
	counters_close(&counting->counters);
	TRY(supervisor_prepare(supervisor, command, false, err));
	TRY(counters_open(&counting->counters, supervisor->command.pid, err));
	if (!supports_any(counting->plan))
		return fail(err, SIFT_UNSUPPORTED,
			    "this machine can count none of these events; a virtual machine often has no PMU. "
			    "`perfsift list` shows what it has");
	if (!supervisor->paused && plan_follows_command(counting->plan))
		watch.since = read_clock(CLOCK_MONOTONIC);
	else if (!supervisor->paused)
		enable(counting, &watch, true);
	supervisor_begin(supervisor);
	counting->runs++;
	TRY(follow(counting, &watch, err));
	enable(counting, &watch, false);
	end_command(counting);
	TRY(command_check(&supervisor->command, &running, err));
	counting->table.is_partial = false;
	return read_counts(counting, watch.total, false, err);
}

enum sift_status counting_run_aside(struct counting *counting, const char *flag, const char *line,
				    struct sift_error *err)
{
	struct supervisor *supervisor = &counting->supervisor;
	if (!line || counting->interrupted)
		return SIFT_OK;
	TRY(supervisor_prepare(supervisor, (char *const[]){ "/bin/sh", "-c", (char *)line, NULL }, false, err));
	command_release(&supervisor->command);
	supervisor->turns_taken = supervisor->turns.count;
	await_command(supervisor);
	counting->interrupted = supervisor->deadline;
	if (supervisor->command.status && !counting->interrupted)
		return fail(err, SIFT_IO, "the command of %s ended with status %d", flag, supervisor->command.status);
	return SIFT_OK;
}

void counting_free(struct counting *counting)
{
	counters_close(&counting->counters);
	supervisor_free(&counting->supervisor);
	count_table_free(&counting->table);
}
