#include "live/record/recorder.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>

#include "live/counters/hotplug.h"
#include "live/counters/tracer.h"
#include "live/record/output.h"
#include "live/record/prelude.h"

/* In milliseconds. A round at least this often also limits what a recorder that is killed can lose. */
enum { ROUND_TIME = 500, SWEEP_TIME = 10, GRACE_TIME = 1000 };

struct recorder {
	struct plan *plan;
	struct launched command;
	struct counters counters;
	struct tracer *tracer;
	struct output output;
	struct module_watch modules;
	struct packer records, traced; /* on their way to the output */

	sigset_t old_mask;
	VEC(struct pollfd) watched; /* the signals, then the tracker's counters whose tasks still run */
	int64_t next_round, next_sweep;
	int64_t deadline; /* 0 until a signal asks to stop */
	bool nearly_overflowed, stopped;
};

static int64_t milliseconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* SIGPIPE and SIGXFSZ are among them so that a write fails, which can be reported. */
static enum sift_status catch_signals(struct recorder *recorder, struct sift_error *err)
{
	static const int caught[] = { SIGINT, SIGTERM, SIGCHLD, SIGPIPE, SIGXFSZ };
	struct sigaction hangup;
	sigset_t set;
	sigemptyset(&set);
	for (size_t i = 0; i < COUNT_OF(caught); i++)
		sigaddset(&set, caught[i]);
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);
	TRY_ALLOC(vec_append(&recorder->watched, (struct pollfd){ .fd = -1, .events = POLLIN }), err);
	sigprocmask(SIG_BLOCK, &set, &recorder->old_mask);
	recorder->watched.items[0].fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	return recorder->watched.items[0].fd >= 0 ? SIFT_OK : fail(err, SIFT_IO, "cannot wait for signals: %m");
}

/* The command gets a moment to end in its own way. The terminal sends Ctrl-C to it too; other signals we pass on. */
static void ask_to_stop(struct recorder *recorder, const struct signalfd_siginfo *signal)
{
	bool waits = recorder->command.pid && !recorder->deadline;
	if (waits && signal->ssi_code != SI_KERNEL)
		kill(recorder->command.pid, (int)signal->ssi_signo);
	recorder->deadline = milliseconds() + (waits ? GRACE_TIME : 0);
}

static void take_signals(struct recorder *recorder)
{
	struct signalfd_siginfo signals[8];
	ssize_t size = read(recorder->watched.items[0].fd, signals, sizeof signals);
	for (size_t i = 0; size > 0 && i < (size_t)size / sizeof *signals; i++) {
		uint32_t number = signals[i].ssi_signo;
		if (number == SIGINT || number == SIGTERM || number == SIGHUP)
			ask_to_stop(recorder, &signals[i]);
	}
}

static enum sift_status drain_cpu(struct recorder *recorder, uint32_t index, struct sift_error *err)
{
	struct out *bytes = &recorder->records.out;
	struct ring *ring = &recorder->counters.rings.items[index];
	uint64_t truncated = recorder->output.truncated_traces;
	counters_take(&recorder->counters, index, bytes);
	recorder->nearly_overflowed |= bytes->size > ring->size / 4 * 3;
	TRY(output_put(&recorder->output, bytes, err));
	struct aux_piece piece = { .offset = ring_take_aux(ring, bytes),
				   .index = (int32_t)index,
				   .tid = -1,
				   .cpu = recorder->plan->cpus.items[index] };
	/* The kernel writes the record before it disables the event, so once may be too early. */
	bool overflowed = recorder->output.truncated_traces > truncated;
	if ((overflowed || ring->overflowed) && !recorder->stopped)
		counters_resume_trace(&recorder->counters, index);
	ring->overflowed = overflowed;
	return output_put_trace(&recorder->output, piece, bytes, err);
}

static enum sift_status drain(struct recorder *recorder, struct sift_error *err)
{
	for (uint32_t i = 0; i < recorder->counters.rings.count; i++)
		TRY(drain_cpu(recorder, i, err));
	return output_put(&recorder->output, &recorder->traced.out, err);
}

static enum sift_status end_round(struct recorder *recorder, struct sift_error *err)
{
	if (recorder->tracer)
		tracer_end_round(recorder->tracer);
	TRY(pack_new_modules(recorder->plan, &recorder->modules, recorder->output.last_time, &recorder->records, err));
	TRY(output_put(&recorder->output, &recorder->records.out, err));
	jit_files_look(&recorder->output.binaries.jit, false);
	TRY(drain(recorder, err));
	recorder->next_round = milliseconds() + ROUND_TIME;
	return output_end_round(&recorder->output, err);
}

/* Gives whether a buffer wants draining. */
static bool wait_for_work(struct recorder *recorder, int64_t until)
{
	struct pollfd *watched = recorder->watched.items;
	until = recorder->deadline ? MIN(until, recorder->deadline) : until;
	if (poll(watched, recorder->watched.count, (int)MAX(until - milliseconds(), 0)) <= 0)
		return false;
	if (watched[0].revents)
		take_signals(recorder);
	bool filling = false;
	for (size_t i = recorder->watched.count - 1; i > 0; i--) {
		filling |= watched[i].revents & POLLIN;
		if (watched[i].revents & ~POLLIN)
			watched[i] = watched[--recorder->watched.count];
	}
	return filling;
}

static bool is_over(const struct recorder *recorder)
{
	if ((recorder->command.name && !recorder->command.pid) ||
	    (recorder->deadline && milliseconds() >= recorder->deadline))
		return true;
	bool tasks_run = recorder->tracer ? tracer_thread_count(recorder->tracer) > 0 : recorder->watched.count > 1;
	return recorder->plan->threads.count && !tasks_run;
}

/* Until the command is known to run, the earlier recordings stay where they are. */
static enum sift_status check_command(struct recorder *recorder, bool ended, struct sift_error *err)
{
	struct destination *destination = &recorder->output.destination;
	bool running = true;
	if (!destination->in_place)
		TRY(command_check(&recorder->command, &running, err));
	return running || ended ? destination_take_place(destination, err) : SIFT_OK;
}

/* A process in a container may be gone by the end of the round, and its files with it. */
static void peek_at_maps(struct recorder *recorder)
{
	struct out *maps = &recorder->records.out;
	vec_each(ring, &recorder->counters.rings)
		ring_peek(ring, RECORD_MMAP2, maps);
	struct cursor in = taken_records(maps);
	for (struct record record; next_taken_record(&in, &record);)
		binaries_take_map(&recorder->output.binaries, &record);
	maps->size = 0;
}

static enum sift_status watch_trackers(struct recorder *recorder, struct sift_error *err)
{
	recorder->watched.count = 1;
	vec_each(counter, &recorder->counters.list) {
		if (counter->event == recorder->plan->tracker)
			TRY_ALLOC(
				vec_append(&recorder->watched, (struct pollfd){ .fd = counter->fd, .events = POLLIN }),
				err);
	}
	return SIFT_OK;
}

static enum sift_status follow_cpus(struct recorder *recorder, struct sift_error *err)
{
	AUTO_VEC struct ranges arrived = { 0 };
	TRY(find_new_cpus(recorder->plan, &arrived, err));
	if (!arrived.count)
		return SIFT_OK;
	TRY(drain(recorder, err));
	cover_new_cpus(&recorder->counters, &arrived);
	return watch_trackers(recorder, err);
}

static enum sift_status sweep(struct recorder *recorder, struct sift_error *err)
{
	recorder->next_sweep = milliseconds() + SWEEP_TIME;
	TRY(check_command(recorder, false, err));
	peek_at_maps(recorder);
	return recorder->plan->system_wide ? follow_cpus(recorder, err) : SIFT_OK;
}

static enum sift_status follow(struct recorder *recorder, struct sift_error *err)
{
	TRY(watch_trackers(recorder, err));
	while (!is_over(recorder)) {
		int status;
		bool filling = wait_for_work(recorder, recorder->next_sweep);
		if (milliseconds() >= recorder->next_sweep || !recorder->output.destination.in_place)
			TRY(sweep(recorder, err));
		if (filling || milliseconds() >= recorder->next_round)
			TRY(end_round(recorder, err));
		if (recorder->command.pid && waitpid(recorder->command.pid, &status, WNOHANG) > 0)
			command_observe(&recorder->command, recorder->command.pid, status);
	}
	return SIFT_OK;
}

/* A thread stands still while we wake up, so this waits for signals alone and looks at the buffers by the clock. */
static enum sift_status follow_traced(struct recorder *recorder, struct sift_error *err)
{
	for (bool busy = false; !is_over(recorder); busy = tracer_serve(recorder->tracer)) {
		int64_t now = milliseconds();
		if (now >= recorder->next_sweep) {
			TRY(sweep(recorder, err));
			tracer_sweep(recorder->tracer);
			TRY(now >= recorder->next_round ? end_round(recorder, err) : drain(recorder, err));
		}
		wait_for_work(recorder, busy ? 0 : recorder->next_sweep);
	}
	return SIFT_OK;
}

static enum sift_status start(struct recorder *recorder, struct sift_error *err)
{
	struct plan *plan = recorder->plan;
	const struct record_options *options = plan->options;
	if (options->command[0])
		TRY(command_prepare(&recorder->command, options->command, same_text(options->output, "-"), err));
	/* If it were ignored, there would be neither a signal nor a status when the command ends. */
	signal(SIGCHLD, SIG_DFL);
	TRY(counters_open(&recorder->counters, recorder->command.pid, err));
	TRY(output_open(&recorder->output, plan, err));
	TRY(catch_signals(recorder, err));
	TRY(output_start(&recorder->output, &recorder->counters, err));
	pack_trace_info(&recorder->counters, writer_records(recorder->output.writer));
	TRY(pack_kernel_maps(plan, &recorder->modules.first, &recorder->records, err));
	if (!plan->system_wide)
		cover_offline_cpus(&recorder->counters, recorder->command.pid);
	/* In this order, a map that is made meanwhile is reported twice at worst. */
	if (!plan_follows_command(plan))
		counters_enable(&recorder->counters, true);
	pack_running_tasks(plan, &recorder->records);
	TRY(output_put(&recorder->output, &recorder->records.out, err));
	TRY(output_end_round(&recorder->output, err));
	if (plan_traces(plan))
		TRY(tracer_start(plan, &recorder->command, &recorder->traced, &recorder->tracer, err));
	command_release(&recorder->command);
	recorder->next_round = milliseconds() + ROUND_TIME;
	return SIFT_OK;
}

static void note_losses(const struct recorder *recorder, uint64_t lost_by_count)
{
	const struct output *output = &recorder->output;
	struct notes *notes = recorder->plan->notes;
	uint64_t lost = MAX(lost_by_count, output->lost);
	uint64_t bare = recorder->tracer ? tracer_samples_without_vectors(recorder->tracer) : 0;
	/* Newer kernels also count the ticks that a late timer missed, and no buffer helps with those. */
	if (lost)
		notes_add(notes, NOTE_WARNING, "%" PRIu64 " records were lost (%.1f%%) because %s sample less often",
			  lost, 100.0 * (double)lost / (double)(lost + output->samples),
			  output->lost || recorder->nearly_overflowed ? "a buffer was full; raise -m, or"
								      : "the kernel could not take them in time;");
	if (output->truncated_traces)
		notes_add(notes, NOTE_WARNING,
			  "the trace has %" PRIu64 " gaps because its buffer was full; raise -m ,SIZE or -c",
			  output->truncated_traces);
	if (output->throttles)
		notes_add(notes, NOTE_WARNING,
			  "the kernel paused the sampling %" PRIu64
			  " times, at kernel.perf_event_max_sample_rate; sample less often",
			  output->throttles);
	if (bare)
		notes_add(notes, NOTE_WARNING,
			  "%" PRIu64 " of %" PRIu64
			  " samples have no vector registers, as their thread did not stop for them",
			  bare, output->samples);
}

static enum sift_status stop(struct recorder *recorder, struct sift_error *err)
{
	if (recorder->tracer)
		tracer_finish(recorder->tracer);
	counters_enable(&recorder->counters, false);
	recorder->stopped = true;
	TRY(end_round(recorder, err));
	note_losses(recorder, counters_pack_losses(&recorder->counters, writer_records(recorder->output.writer)));
	return SIFT_OK;
}

/* What was written before a failure is kept, though not in an earlier recording's place. */
static void salvage(struct recorder *recorder, bool finished)
{
	struct output *output = &recorder->output;
	struct sift_error second_failure;
	if (output->destination.piped)
		return;
	if (!finished)
		(void)!output_finish(output, &second_failure);
	destination_roll_back(&output->destination, false);
	notes_add(recorder->plan->notes, NOTE_WARNING, "%s holds the first %.1f MB of the recording, and can be read",
		  output->destination.path, (double)writer_size(output->writer) / (1024 * 1024));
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

static enum sift_status run(struct recorder *recorder, struct sift_error *err)
{
	struct destination *destination = &recorder->output.destination;
	enum sift_status status = start(recorder, err);
	if (status == SIFT_OK)
		status = recorder->tracer ? follow_traced(recorder, err) : follow(recorder, err);
	if (status == SIFT_OK)
		status = check_command(recorder, true, err);
	if (!destination->in_place) {
		destination_roll_back(destination, true);
		return status;
	}
	if (status == SIFT_OK)
		status = stop(recorder, err);
	bool finished = status == SIFT_OK;
	if (finished)
		status = output_finish(&recorder->output, err);
	if (status != SIFT_OK) {
		salvage(recorder, finished);
		return status;
	}
	destination_commit(destination);
	keep_binaries(recorder);
	return SIFT_OK;
}

/* A command that only said for how long to record has not failed if we end it. */
static int command_status(const struct recorder *recorder)
{
	if (!recorder->command.pid)
		return recorder->command.status;
	return plan_follows_command(recorder->plan) ? SIGNALLED + SIGTERM : 0;
}

static void recorder_free(struct recorder *recorder)
{
	tracer_free(recorder->tracer);
	counters_close(&recorder->counters);
	output_free(&recorder->output);
	running_kernel_free(&recorder->modules.first);
	running_kernel_free(&recorder->modules.last);
	packer_free(&recorder->records);
	packer_free(&recorder->traced);
	if (recorder->watched.count) {
		/* Those that are still pending would end the process as soon as they are unblocked. */
		take_signals(recorder);
		close_pointee(&recorder->watched.items[0].fd);
		sigprocmask(SIG_SETMASK, &recorder->old_mask, NULL);
	}
	command_free(&recorder->command);
	vec_free(&recorder->watched);
}

enum sift_status record(struct plan *plan, struct record_summary *summary, struct sift_error *err)
{
	AUTO(recorder_free)
	struct recorder recorder = { .plan = plan,
				     .counters.plan = plan,
				     .records.big_endian = HOST_BIG_ENDIAN,
				     .traced.big_endian = HOST_BIG_ENDIAN };
	TRY(run(&recorder, err));
	*summary = (struct record_summary){ .samples = recorder.output.samples,
					    .bytes = writer_size(recorder.output.writer),
					    .command_status = command_status(&recorder) };
	return SIFT_OK;
}
