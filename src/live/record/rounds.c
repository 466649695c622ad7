#include "live/record/rounds.h"

#include "live/record/trace_info.h"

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

enum sift_status recorder_drain(struct recorder *recorder, struct sift_error *err)
{
	for (uint32_t slot = 0; !recorder->options->threads && slot < recorder->counters.rings.count; slot++)
		TRY(drain_slot(recorder, slot, err));
	return output_put(&recorder->output, &recorder->traced.out, err);
}

enum sift_status recorder_look_at_waits(struct recorder *recorder, struct sift_error *err)
{
	TRY(recorder_drain(recorder, err));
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

enum sift_status recorder_end_round(struct recorder *recorder, bool with_snapshot, struct sift_error *err)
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
	TRY(recorder_drain(recorder, err));
	/* A snapshot brings samples from long ago, which must meet the maps of their own time. */
	if (with_snapshot || !(options->overwrite || options->aux_snapshots))
		output_end_round(&recorder->output);
	return writer_flush(recorder->output.writer, err);
}
