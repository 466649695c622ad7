#include "live/record/recorder.h"

#include <inttypes.h>

#include "live/counters/hotplug.h"
#include "live/counters/supervisor.h"
#include "live/counters/tracer.h"
#include "live/record/drainers.h"
#include "live/record/kcore.h"
#include "live/record/prelude.h"
#include "live/record/trace_info.h"
#include "live/record/wait_watcher.h"

enum { VIEWER_TIME = 50 }; /* in milliseconds: both its sweep and its round */

struct recorder {
	struct plan *plan;
	const struct live_options *options;
	struct supervisor supervisor;
	struct counters counters;
	struct tracer *tracer;
	struct drainers drainers;
	struct wait_watcher waits;
	struct output output;
	struct module_watch modules;
	struct packer records, traced; /* on their way to the output */

	/* Of the recordings that are finished. */
	struct output_tally tally;
	uint64_t bytes;
	VEC(char *) dumps;

	int32_t first_pid; /* of the command, even after it has ended */

	int64_t next_round, next_sweep, next_switch;
	bool paused, nearly_overflowed, stopped;
};

static uint64_t recorded_size(const struct recorder *recorder)
{
	return writer_size(recorder->output.file) + drainers_size(&recorder->drainers);
}

static enum sift_status drain_trace(struct recorder *recorder, uint32_t slot, struct sift_error *err)
{
	const struct plan *plan = recorder->plan;
	bool per_task = plan_is_per_task(plan);
	struct aux_piece piece = { .offset =
					   ring_take_aux(&recorder->counters.rings.items[slot], &recorder->records.out),
				   .reference = trace_reference(plan, recorder->output.trace_bytes),
				   .index = (int32_t)slot,
				   .tid = !per_task		? -1
					  : plan->threads.count ? plan->threads.items[slot]
								: recorder->first_pid,
				   .cpu = per_task ? -1 : plan->cpus.items[slot] };
	return output_put_trace(&recorder->output, piece, &recorder->records.out, err);
}

static enum sift_status drain_slot(struct recorder *recorder, uint32_t slot, struct sift_error *err)
{
	struct out *bytes = &recorder->records.out;
	struct ring *ring = &recorder->counters.rings.items[slot];
	uint64_t truncated = recorder->output.tally.truncated_traces;
	counters_take(&recorder->counters, slot, bytes);
	recorder->nearly_overflowed |= bytes->size > ring->size / 4 * 3;
	TRY_ALLOC(!recorder->plan->watches_waits || wait_watcher_read(&recorder->waits, bytes), err);
	TRY(output_put(&recorder->output, bytes, err));
	if (ring->aux_overwritten)
		return SIFT_OK;
	TRY(drain_trace(recorder, slot, err));
	/* The kernel disables an event whose trace overflows. It writes the record first, so once may be too early. */
	bool overflowed = recorder->output.tally.truncated_traces > truncated;
	if ((overflowed || ring->overflowed) && !recorder->stopped && !recorder->paused)
		counters_enable_trace(&recorder->counters, slot, true);
	ring->overflowed = overflowed;
	return SIFT_OK;
}

static enum sift_status drain(struct recorder *recorder, struct sift_error *err)
{
	for (uint32_t slot = 0; !recorder->options->threads && slot < recorder->counters.rings.count; slot++)
		TRY(drain_slot(recorder, slot, err));
	return output_put(&recorder->output, &recorder->traced.out, err);
}

static enum sift_status look_at_waits(struct recorder *recorder, struct sift_error *err)
{
	TRY(drain(recorder, err));
	wait_watcher_look(&recorder->waits, &recorder->records);
	return output_put(&recorder->output, &recorder->records.out, err);
}

/* What is left in the buffers that are overwritten. */
static enum sift_status take_snapshot(struct recorder *recorder, struct sift_error *err)
{
	struct counters *counters = &recorder->counters;
	for (uint32_t slot = 0; slot < counters->rings.count; slot++) {
		counters_take_overwritten(counters, slot, &recorder->records.out);
		TRY(output_put(&recorder->output, &recorder->records.out, err));
		if (!counters->rings.items[slot].aux_overwritten)
			continue;
		/* The head of a trace is published only when its event stops. */
		counters_enable_trace(counters, slot, false);
		TRY(drain_trace(recorder, slot, err));
		counters_enable_trace(counters, slot, !recorder->stopped && !recorder->paused);
	}
	return SIFT_OK;
}

static enum sift_status look_around(struct recorder *recorder, struct sift_error *err)
{
	struct output *output = &recorder->output;
	pthread_mutex_lock(&output->lock);
	uint64_t time = output->last_time;
	jit_files_look(&output->binaries.jit, false);
	if (recorder->options->for_viewer)
		binaries_forget_processes(&output->binaries);
	pthread_mutex_unlock(&output->lock);
	TRY(pack_new_modules(recorder->plan, &recorder->modules, time, &recorder->records, err));
	return output_put(output, &recorder->records.out, err);
}

static enum sift_status end_round(struct recorder *recorder, bool with_snapshot, struct sift_error *err)
{
	const struct live_options *options = recorder->options;
	if (recorder->tracer)
		tracer_end_round(recorder->tracer);
	if (with_snapshot)
		TRY(take_snapshot(recorder, err));
	if (with_snapshot || milliseconds() >= recorder->next_round) {
		TRY(look_around(recorder, err));
		recorder->next_round = milliseconds() + ROUND_TIME;
	}
	TRY(drain(recorder, err));
	/* A snapshot brings samples from long ago, which must meet the maps of their own time. */
	if (with_snapshot || !(options->overwrite || options->aux_snapshots))
		output_end_round(&recorder->output);
	return writer_flush(recorder->output.writer, err);
}

/* The header, and what was there before the first sample, but for the tasks. */
static enum sift_status start_file(struct recorder *recorder, struct sift_error *err)
{
	TRY(output_start(&recorder->output, &recorder->counters, err));
	pack_trace_info(&recorder->counters, writer_records(recorder->output.writer));
	recorder->modules.looked = false;
	recorder->next_switch = milliseconds() + (int64_t)recorder->options->switch_time;
	TRY(pack_kernel_maps(recorder->plan, &recorder->modules.first, &recorder->records, err));
	return output_put(&recorder->output, &recorder->records.out, err);
}

/* The recording is whole and in its place, so nothing here may fail it. */
static void keep_binaries(struct recorder *recorder)
{
	struct sift_error err;
	struct output *output = &recorder->output;
	struct running_kernel *kernel = &recorder->modules.first;
	if (recorder->modules.changed && output->binaries.cache.directory) {
		running_kernel_free(kernel);
		*kernel = (struct running_kernel){ 0 };
		if (running_kernel_read(kernel, recorder->plan->host->root, &err) != SIFT_OK)
			notes_add(recorder->plan->notes, NOTE_WARNING, "the kernel's symbols were not kept: %s",
				  err.message);
	}
	/* A pipe does not carry the times that a file without a build id would be found by. */
	binaries_keep(&output->binaries, kernel, output->destination.piped ? 0 : output->first_time, output->last_time);
}

static enum sift_status dump(struct recorder *recorder, struct sift_error *err)
{
	const struct live_options *options = recorder->options;
	struct output *output = &recorder->output;
	TRY(destination_add_timestamp(&output->destination, &output->host.arena, err));
	if (options->on_dump)
		options->on_dump(output->destination.path);
	if (!options->most_files)
		return SIFT_OK;
	AUTO_FREE char *path = strdup(output->destination.path);
	TRY_ALLOC(path && vec_reserve(&recorder->dumps, recorder->dumps.count + 1), err);
	if (recorder->dumps.count == options->most_files) {
		remove_recording(recorder->dumps.items[0]);
		free(recorder->dumps.items[0]);
		memmove(recorder->dumps.items, recorder->dumps.items + 1, --recorder->dumps.count * sizeof(char *));
	}
	recorder->dumps.items[recorder->dumps.count++] = TAKE(path);
	return SIFT_OK;
}

/* Once the recording is whole. */
static enum sift_status hand_over(struct recorder *recorder, struct sift_error *err)
{
	struct output *output = &recorder->output;
	struct output_tally *sum = &recorder->tally, part = output->tally;
	*sum = (struct output_tally){ sum->samples + part.samples, sum->lost + part.lost,
				      sum->truncated_traces + part.truncated_traces, sum->throttles + part.throttles };
	recorder->bytes += recorded_size(recorder);
	destination_commit(&output->destination);
	keep_binaries(recorder);
	if (recorder->options->kcore)
		TRY(copy_kcore(&output->host, &output->destination, recorder->plan->notes, err));
	return switches_output(recorder->options) || recorder->options->timestamp_filename ? dump(recorder, err)
											   : SIFT_OK;
}

/* The tasks are described before anything slow is done, as those that end meanwhile have samples in the next file. */
static enum sift_status switch_output(struct recorder *recorder, struct sift_error *err)
{
	struct output *output = &recorder->output;
	AUTO_VEC task_ids processes = { 0 };
	AUTO(packer_free) struct packer tasks = { .big_endian = HOST_BIG_ENDIAN };
	TRY_ALLOC(binaries_list_processes(&output->binaries, &processes), err);
	pack_running_tasks(recorder->plan, &processes, &tasks);
	TRY(output_finish(output, err));
	enum sift_status status = hand_over(recorder, err);
	output_free(output);
	TRY(status);
	TRY(output_open(output, recorder->plan, err));
	TRY(start_file(recorder, err));
	TRY(destination_take_place(&output->destination, err));
	return output_put(output, &tasks.out, err);
}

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
	TRY(drain(recorder, err));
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
		TRY(end_round(recorder, false, err));
	if (options->for_viewer)
		return SIFT_OK;
	for (size_t slot = 0; !options->threads && slot < recorder->counters.rings.count; slot++)
		output_peek_at_maps(&recorder->output, &recorder->counters.rings.items[slot]);
	if (!recorder->tracer)
		return SIFT_OK;
	tracer_sweep(recorder->tracer);
	return drain(recorder, err);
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
		TRY(end_round(recorder, true, err));
	return switches ? switch_output(recorder, err) : SIFT_OK;
}

static enum sift_status follow(struct recorder *recorder, struct sift_error *err)
{
	TRY(watch_trackers(recorder, err));
	for (bool busy = false; !is_over(recorder);) {
		int64_t next_look = recorder->plan->watches_waits ? recorder->waits.next_look : INT64_MAX;
		bool filling = supervisor_wait(&recorder->supervisor, busy ? 0 : MIN(recorder->next_sweep, next_look));
		if (milliseconds() >= next_look)
			TRY(look_at_waits(recorder, err));
		if (recorder->tracer)
			busy = tracer_serve(recorder->tracer);
		else
			supervisor_reap(&recorder->supervisor);
		if (milliseconds() >= recorder->next_sweep || !recorder->output.destination.in_place)
			TRY(sweep(recorder, err));
		if (filling || milliseconds() >= recorder->next_round)
			TRY(end_round(recorder, false, err));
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
	TRY(start_file(recorder, err));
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
		TRY(look_at_waits(recorder, err));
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

static void note_losses(const struct recorder *recorder, uint64_t lost_by_count)
{
	const struct output_tally *tally = &recorder->tally;
	struct notes *notes = recorder->plan->notes;
	uint64_t lost = MAX(lost_by_count, tally->lost);
	uint64_t bare = recorder->tracer ? tracer_samples_without_vectors(recorder->tracer) : 0;
	/* Newer kernels also count the ticks that a late timer missed, and no buffer helps with those. */
	if (lost)
		notes_add(notes, NOTE_WARNING, "%" PRIu64 " records were lost (%.1f%%) because %s sample less often",
			  lost, 100.0 * (double)lost / (double)(lost + tally->samples),
			  tally->lost || recorder->nearly_overflowed ? "a buffer was full; raise -m, or"
								     : "the kernel could not take them in time;");
	if (tally->truncated_traces)
		notes_add(notes, NOTE_WARNING,
			  "the trace has %" PRIu64 " gaps because its buffer was full; raise -m ,SIZE or trace less",
			  tally->truncated_traces);
	if (tally->throttles)
		notes_add(notes, NOTE_WARNING,
			  "the kernel paused the sampling %" PRIu64
			  " times, at kernel.perf_event_max_sample_rate; sample less often",
			  tally->throttles);
	if (bare)
		notes_add(notes, NOTE_WARNING,
			  "%" PRIu64 " of %" PRIu64
			  " samples have no vector registers, as their thread did not stop for them",
			  bare, tally->samples);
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
	TRY(end_round(recorder, true, err));
	*lost = counters_pack_losses(&recorder->counters, writer_records(recorder->output.writer));
	return SIFT_OK;
}

/* What was written before a failure is kept, though not in an earlier recording's place. */
static void salvage(struct recorder *recorder, bool finished, struct sift_error *err)
{
	struct output *output = &recorder->output;
	struct sift_error second_failure;
	(void)!drainers_stop(&recorder->drainers, &second_failure);
	if (output->destination.piped)
		return;
	if (!finished && output_finish(output, &second_failure) != SIFT_OK && output->unwinder.status != SIFT_OK)
		*err = output->unwinder.error;
	destination_roll_back(&output->destination, false);
	notes_add(recorder->plan->notes, NOTE_WARNING, "%s holds the first %.1f MB of the recording, and can be read",
		  output->destination.path, (double)recorded_size(recorder) / (1024 * 1024));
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
		salvage(recorder, finished, err);
		return status;
	}
	TRY(hand_over(recorder, err));
	note_losses(recorder, lost);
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
