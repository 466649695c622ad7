#include "live/record/recordings.h"

#include <inttypes.h>

#include "live/record/kcore.h"
#include "live/record/trace_info.h"

enum sift_status recorder_start_file(struct recorder *recorder, struct sift_error *err)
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

enum sift_status recorder_hand_over(struct recorder *recorder, struct sift_error *err)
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
enum sift_status recorder_switch_output(struct recorder *recorder, struct sift_error *err)
{
	struct output *output = &recorder->output;
	AUTO_VEC task_ids processes = { 0 };
	AUTO(packer_free) struct packer tasks = { .big_endian = HOST_BIG_ENDIAN };
	TRY_ALLOC(binaries_list_processes(&output->binaries, &processes), err);
	pack_running_tasks(recorder->plan, &processes, &tasks);
	TRY(output_finish(output, err));
	enum sift_status status = recorder_hand_over(recorder, err);
	output_free(output);
	TRY(status);
	TRY(output_open(output, recorder->plan, err));
	TRY(recorder_start_file(recorder, err));
	TRY(destination_take_place(&output->destination, err));
	return output_put(output, &tasks.out, err);
}

void recorder_salvage(struct recorder *recorder, bool finished, struct sift_error *err)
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

void recorder_note_losses(const struct recorder *recorder, uint64_t lost_by_count)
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
