#include "live/record/recorder.h"

#include "live/counters/hotplug.h"
#include "live/record/kcore.h"
#include "live/record/recordings.h"
#include "live/record/rounds.h"

enum { VIEWER_TIME = 50 }; /* in milliseconds: both its sweep and its round */

static bool is_over(const struct recorder *recorder)
{
	const struct supervisor *supervisor = &recorder->supervisor;
	if (supervisor_is_done(supervisor) || recorder->drainers.failed)
		return true;
	if (!recorder->plan->threads.count)
		return false;
	return recorder->tracer		    ? !tracer_thread_count(recorder->tracer)
	       : recorder->options->threads ? !supervisor_tasks_run(supervisor)
					    : supervisor->watched.count == WATCHED_BUFFERS;
}

/* Until the command is known to run, the earlier recordings stay where they are. */
static enum sift_status check_command(struct recorder *recorder, bool ended, struct sift_error *err)
{
	struct destination *destination = &recorder->output.destination;
	bool running = true;
	if (!destination->in_place)
		TRY(command_check(&recorder->supervisor.command, &running, err));
	return running || ended ? destination_take_place(destination, err) : SIFT_OK;
}

static enum sift_status watch_trackers(struct recorder *recorder, struct sift_error *err)
{
	struct supervisor *supervisor = &recorder->supervisor;
	supervisor->watched.count = WATCHED_BUFFERS;
	vec_each(counter, &recorder->counters.list)
		if (counter->event == recorder->plan->tracker && !recorder->tracer && !recorder->options->threads)
			TRY_ALLOC(vec_append(&supervisor->watched,
					     (struct pollfd){ .fd = counter->fd, .events = POLLIN }),
				  err);
	return SIFT_OK;
}

static enum sift_status follow_cpus(struct recorder *recorder, struct sift_error *err)
{
	AUTO_VEC struct ranges arrived = { 0 };
	TRY(find_new_cpus(recorder->plan, &arrived, err));
	if (arrived.count && recorder->options->threads)
		notes_add(recorder->plan->notes, NOTE_WARNING, "a CPU came online, which --threads does not sample");
	if (!arrived.count || recorder->options->threads)
		return SIFT_OK;
	TRY(recorder_drain(recorder, err));
	cover_new_cpus(&recorder->counters, &arrived, recorder->paused);
	return watch_trackers(recorder, err);
}

/* A traced thread stands still while we wake up, so its buffers are looked at by the clock alone. */
static enum sift_status sweep(struct recorder *recorder, struct sift_error *err)
{
	const struct live_options *options = recorder->options;
	recorder->next_sweep = milliseconds() + (options->for_viewer ? VIEWER_TIME : SWEEP_TIME);
	TRY(check_command(recorder, false, err));
	if (recorder->plan->system_wide)
		TRY(follow_cpus(recorder, err));
	/* A limit that the buffers alone could pass needs a closer look. */
	uint64_t limit = MIN(options->max_size ?: UINT64_MAX, options->switch_size ?: UINT64_MAX);
	if (options->for_viewer || limit / 4 < recorder->plan->ring_size * recorder->counters.rings.count)
		TRY(recorder_end_round(recorder, false, err));
	if (options->for_viewer)
		return SIFT_OK;
	for (size_t slot = 0; !options->threads && slot < recorder->counters.rings.count; slot++)
		output_peek_at_maps(&recorder->output, &recorder->counters.rings.items[slot]);
	if (!recorder->tracer)
		return SIFT_OK;
	tracer_sweep(recorder->tracer);
	return recorder_drain(recorder, err);
}

/* What the user has asked for since the last look, by a signal, a word or a limit. */
static enum sift_status obey(struct recorder *recorder, struct sift_error *err)
{
	const struct live_options *options = recorder->options;
	struct supervisor *supervisor = &recorder->supervisor;
	if (recorder->paused != supervisor->paused) {
		counters_enable(&recorder->counters, !(recorder->paused = supervisor->paused));
		if (recorder->tracer)
			tracer_pause(recorder->tracer, recorder->paused);
	}
	if (options->max_size && recorder->bytes + recorded_size(recorder) >= options->max_size &&
	    !supervisor->deadline) {
		notes_add(recorder->plan->notes, NOTE_WARNING, "the recording was stopped at the size of --max-size");
		supervisor_stop(supervisor, SIGTERM);
		supervisor->deadline = milliseconds();
	}
	if (!recorder->output.destination.in_place)
		return SIFT_OK;
	bool triggered = TAKE(supervisor->triggered);
	bool switches = (triggered && options->switch_on_signal) ||
			(options->switch_size && recorded_size(recorder) >= options->switch_size &&
			 recorder->output.tally.samples) ||
			(options->switch_time && milliseconds() >= recorder->next_switch);
	if (triggered || switches)
		TRY(recorder_end_round(recorder, true, err));
	return switches ? recorder_switch_output(recorder, err) : SIFT_OK;
}

static enum sift_status follow(struct recorder *recorder, struct sift_error *err)
{
	TRY(watch_trackers(recorder, err));
	for (bool busy = false; !is_over(recorder);) {
		int64_t next_look = recorder->plan->watches_waits ? recorder->waits.next_look : INT64_MAX;
		bool filling = supervisor_wait(&recorder->supervisor, busy ? 0 : MIN(recorder->next_sweep, next_look));
		if (milliseconds() >= next_look)
			TRY(recorder_look_at_waits(recorder, err));
		if (recorder->tracer)
			busy = tracer_serve(recorder->tracer);
		else
			supervisor_reap(&recorder->supervisor);
		if (milliseconds() >= recorder->next_sweep || !recorder->output.destination.in_place)
			TRY(sweep(recorder, err));
		if (filling || milliseconds() >= recorder->next_round)
			TRY(recorder_end_round(recorder, false, err));
		TRY(obey(recorder, err));
	}
	return SIFT_OK;
}

static enum sift_status open_all(struct recorder *recorder, struct sift_error *err)
{
	struct plan *plan = recorder->plan;
	struct supervisor *supervisor = &recorder->supervisor;
	if (recorder->options->kcore)
		TRY(check_kcore(plan->host, err));
	TRY(supervisor_open(supervisor, plan, err));
	TRY(supervisor_prepare(supervisor, recorder->options->command, same_text(recorder->options->output, "-"), err));
	recorder->first_pid = supervisor->command.pid;
	recorder->paused = supervisor->paused;
	TRY(counters_open(&recorder->counters, recorder->first_pid, err));
	TRY(output_open(&recorder->output, plan, err));
	return supervisor_catch_signals(supervisor, err);
}

static enum sift_status start(struct recorder *recorder, struct sift_error *err)
{
	struct plan *plan = recorder->plan;
	TRY(open_all(recorder, err));
	TRY(recorder_start_file(recorder, err));
	if (!plan->system_wide && !plan_is_per_task(plan))
		cover_offline_cpus(&recorder->counters, recorder->first_pid);
	/* In this order, a map that is made meanwhile is reported twice at worst, and no sample lacks its maps. */
	if (!plan_follows_command(plan)) {
		counters_track(&recorder->counters, true);
		counters_enable(&recorder->counters, !recorder->paused);
	}
	pack_running_tasks(plan, &plan->processes, &recorder->records);
	TRY(output_put(&recorder->output, &recorder->records.out, err));
	if (recorder->options->off_cpu) {
		TRY_ALLOC(wait_watcher_add_targets(&recorder->waits), err);
		TRY(recorder_look_at_waits(recorder, err));
	}
	output_end_round(&recorder->output);
	TRY(writer_flush(recorder->output.writer, err));
	if (recorder->options->threads)
		TRY(drainers_start(&recorder->drainers, err));
	if (plan_traces(plan))
		TRY(tracer_start(plan, &recorder->supervisor.command, &recorder->traced, &recorder->tracer, err));
	supervisor_begin(&recorder->supervisor);
	recorder->next_round = milliseconds() + ROUND_TIME;
	return SIFT_OK;
}

static enum sift_status stop(struct recorder *recorder, uint64_t *lost, struct sift_error *err)
{
	if (recorder->tracer)
		tracer_finish(recorder->tracer);
	if (recorder->options->off_cpu) {
		wait_watcher_end(&recorder->waits, &recorder->records);
		TRY(output_put(&recorder->output, &recorder->records.out, err));
	}
	counters_enable(&recorder->counters, false);
	counters_track(&recorder->counters, false);
	recorder->stopped = true;
	TRY(drainers_stop(&recorder->drainers, err));
	TRY(recorder_end_round(recorder, true, err));
	*lost = counters_pack_losses(&recorder->counters, writer_records(recorder->output.writer));
	return SIFT_OK;
}

static enum sift_status run(struct recorder *recorder, struct sift_error *err)
{
	struct destination *destination = &recorder->output.destination;
	uint64_t lost = 0;
	enum sift_status status = start(recorder, err);
	if (status == SIFT_OK)
		status = follow(recorder, err);
	if (status == SIFT_OK)
		status = check_command(recorder, true, err);
	if (!destination->in_place) {
		destination_roll_back(destination, true);
		return status;
	}
	if (status == SIFT_OK)
		status = stop(recorder, &lost, err);
	bool finished = status == SIFT_OK;
	if (finished)
		status = output_finish(&recorder->output, err);
	if (status != SIFT_OK) {
		recorder_salvage(recorder, finished, err);
		return status;
	}
	TRY(recorder_hand_over(recorder, err));
	recorder_note_losses(recorder, lost);
	return SIFT_OK;
}

static void recorder_free(struct recorder *recorder)
{
	tracer_free(recorder->tracer);
	drainers_free(&recorder->drainers);
	wait_watcher_free(&recorder->waits);
	counters_close(&recorder->counters);
	output_free(&recorder->output);
	running_kernel_free(&recorder->modules.first);
	running_kernel_free(&recorder->modules.last);
	packer_free(&recorder->records);
	packer_free(&recorder->traced);
	vec_each(path, &recorder->dumps)
		free(*path);
	vec_free(&recorder->dumps);
	supervisor_free(&recorder->supervisor);
}

enum sift_status record(struct plan *plan, struct record_summary *summary, struct sift_error *err)
{
	AUTO(recorder_free)
	struct recorder recorder = { plan,
				     plan->options,
				     .counters.plan = plan,
				     .waits.counters = &recorder.counters,
				     .drainers = { &recorder.counters, &recorder.output },
				     .records.big_endian = HOST_BIG_ENDIAN,
				     .traced.big_endian = HOST_BIG_ENDIAN };
	TRY(run(&recorder, err));
	bool at_limit =
		plan->options->max_size && recorder.bytes >= plan->options->max_size && recorder.supervisor.command.pid;
	*summary = (struct record_summary){ recorder.tally.samples, recorder.bytes,
					    at_limit ? 0 : supervisor_command_status(&recorder.supervisor) };
	return SIFT_OK;
}
