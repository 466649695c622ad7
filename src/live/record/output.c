#include "live/record/output.h"

#include <errno.h>

#include "live/record/describe.h"

enum { FLUSH_SIZE = 128 * 1024, MOST_UNSEEN = 16 << 20 };

enum sift_status output_open(struct output *output, const struct plan *plan, struct sift_error *err)
{
	const struct live_options *options = plan->options;
	output->plan = output->binaries.plan = plan;
	output->host = host_for_a_moment(plan->host);
	output->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	output->binaries.unheard = (struct notes)NOTES_EMPTY;
	if (!options->no_build_ids && !options->no_cache)
		output->binaries.cache.directory = cache_directory(&output->host.arena, options->cache_directory, NULL);
	bool is_directory = options->threads || options->kcore;
	TRY(destination_open(&output->destination, options->output, is_directory, &output->host.arena, err));
	if (output->destination.piped && (is_directory || switches_output(options) || options->timestamp_filename))
		return fail(err, SIFT_INVALID,
			    "--threads, --kcore, --switch-output and --timestamp-filename need a file, not a pipe");
	return SIFT_OK;
}

static bool list_events(struct output *output, const struct counters *counters)
{
	const struct plan *plan = output->plan;
	for (uint32_t i = 0; i < plan->events.count; i++) {
		const struct planned_event *event = &plan->events.items[i];
		AUTO_VEC VEC(uint64_t) ids = { 0 };
		if (event->traced && !vec_append(&ids, traced_event_id(i)))
			return false;
		vec_each(counter, &counters->list) {
			if (counter->event == i && !vec_append(&ids, counter->id))
				return false;
		}
		const uint64_t *kept = arena_copy(&output->host.arena, ids.items, ids.count * sizeof *ids.items);
		struct writer_event listed = { event->attr, event->name, host_words(kept, ids.count), event->group_size,
					       event->group_name };
		if (!kept || !vec_append(&output->events, listed))
			return false;
		if (plan->options->unwind)
			listed.attr = attr_without_stack_copy(listed.attr, plan->options->user_registers);
		if (!vec_append(&output->file_events, listed))
			return false;
	}
	return true;
}

static enum sift_status start_writer(struct output *output, int fd, struct writer_options options,
				     struct writer **writer, struct sift_error *err)
{
	struct plan plan = *output->plan;
	plan.host = &output->host;
	options.event_count = (uint32_t)plan.events.count;
	options.big_endian = HOST_BIG_ENDIAN;
	TRY_ALLOC(*writer = writer_new(fd, &options), err);
	describe_host(&plan, options.piped, *writer);
	describe_tracepoints(&plan, *writer);
	if (plan.options->threads)
		pack_u64(writer_feature(*writer, FEATURE_DIR_FORMAT), 1);
	vec_each(event, &plan.events) {
		if (event->traces)
			writer_feature(*writer, FEATURE_AUXTRACE);
	}
	return writer_start(*writer, err);
}

enum sift_status output_start(struct output *output, const struct counters *counters, struct sift_error *err)
{
	const struct live_options *options = output->plan->options;
	TRY_ALLOC(list_events(output, counters), err);
	TRY(start_writer(output, output->destination.fd,
			 (struct writer_options){ output->file_events.items, .piped = output->destination.piped,
						  .asynchronous = options->asynchronous || options->for_viewer,
						  .compression_level = (int32_t)options->compression_level },
			 &output->file, err));
	if (!options->unwind) {
		output->writer = output->file;
		return SIFT_OK;
	}
	output->unwinder = (struct unwinder){ output->plan, output->file_events.items, output->file };
	TRY(unwinder_start(&output->unwinder, err));
	/* The buffers must be drained even while the unwinder reads the tables of a large binary. */
	return start_writer(output, output->unwinder.ends[1],
			    (struct writer_options){ output->events.items, .piped = true, .asynchronous = true },
			    &output->writer, err);
}

/* The kernel gives no build id for a map that was there before, or if the page that holds it is not in memory. */
static void complete_map(struct output *output, const struct record *record)
{
	enum { MISC_OFFSET = 4, ID_OFFSET = 40, ID_FIELD_SIZE = 24 };
	struct build_id id = binaries_take_map(&output->binaries, record);
	if (!id.size)
		return;
	uint8_t *bytes = (uint8_t *)record->data, field[ID_FIELD_SIZE] = { id.size };
	memcpy(field + sizeof field - sizeof id.bytes, id.bytes, sizeof id.bytes);
	memcpy(bytes + ID_OFFSET, field, sizeof field);
	memcpy(bytes + MISC_OFFSET, &(uint16_t){ record->misc | MISC_MMAP_BUILD_ID }, sizeof record->misc);
}

static void note_sample(struct output *output, struct cursor body)
{
	/* Every event's samples start with the same fields: perhaps the id, then the ip, the task and the time. */
	cursor_skip(&body, output->events.count > 1 ? 16 : 8);
	binaries_take_sampled_process(&output->binaries, cursor_s32(&body));
	cursor_skip(&body, 4);
	uint64_t time = cursor_u64(&body);
	output->first_time = output->tally.samples++ ? MIN(output->first_time, time) : time;
	output->last_time = MAX(output->last_time, time);
}

static void note_record(struct output *output, const struct record *record)
{
	struct cursor body = record_body(record);
	switch (record->type) {
	case RECORD_SAMPLE:
		note_sample(output, body);
		break;
	case RECORD_MMAP2:
		complete_map(output, record);
		break;
	case RECORD_FORK:
		binaries_take_fork(&output->binaries, record);
		break;
	case RECORD_LOST:
		output->tally.lost += words_at(cursor_words(&body, 2), 1);
		break;
	case RECORD_AUX:
		output->tally.truncated_traces += words_at(cursor_words(&body, 3), 2) & AUX_TRUNCATED;
		break;
	case RECORD_THROTTLE:
		output->tally.throttles++;
		break;
	default:
		break;
	}
}

static enum sift_status flush_if_full(struct writer *writer, struct sift_error *err)
{
	return writer_records(writer)->out.size >= FLUSH_SIZE ? writer_flush(writer, err) : SIFT_OK;
}

enum sift_status output_put_in_part(struct output *output, struct writer *part, struct out *records,
				    struct sift_error *err)
{
	TRY_ALLOC(!records->failure, err);
	if (!records->size)
		return SIFT_OK;
	struct cursor in = taken_records(records);
	pthread_mutex_lock(&output->lock);
	for (struct record record; next_taken_record(&in, &record);)
		note_record(output, &record);
	pthread_mutex_unlock(&output->lock);
	TRY(writer_put(part, (struct span){ in.start, records->size }, err));
	records->size = 0;
	return flush_if_full(part, err);
}

static void drop_samples(struct out *records)
{
	struct cursor in = taken_records(records);
	records->size = 0;
	for (struct record record; next_taken_record(&in, &record);) {
		if (record.type == RECORD_SAMPLE)
			continue;
		memmove(records->data + records->size, record.data, record.size);
		records->size += record.size;
	}
}

enum sift_status output_put(struct output *output, struct out *records, struct sift_error *err)
{
	/* A viewer that has looked away wants the present when it looks again, but must not miss a map. */
	if (output->plan->options->for_viewer && writer_backlog(output->writer) > MOST_UNSEEN)
		drop_samples(records);
	output->round_open |= records->size != 0;
	return output_put_in_part(output, output->writer, records, err);
}

void output_peek_at_maps(struct output *output, struct ring *ring)
{
	AUTO(out_free) struct out maps = { 0 };
	ring_peek(ring, RECORD_MMAP2, &maps);
	struct cursor in = taken_records(&maps);
	for (struct record record; next_taken_record(&in, &record);) {
		pthread_mutex_lock(&output->lock);
		binaries_take_map(&output->binaries, &record);
		pthread_mutex_unlock(&output->lock);
	}
}

enum sift_status output_put_trace(struct output *output, struct aux_piece piece, struct out *trace,
				  struct sift_error *err)
{
	TRY_ALLOC(!trace->failure, err);
	if (!trace->size)
		return SIFT_OK;
	struct packer *records = writer_records(output->writer);
	piece.size = round_up(trace->size, 8);

	writer_index_aux(output->writer);
	pack_aux_piece(records, &piece);
	out_append(&records->out, trace);
	pack_zeros(records, piece.size - trace->size);
	output->trace_bytes += trace->size;
	trace->size = 0;
	output->round_open = true;
	return flush_if_full(output->writer, err);
}

void output_end_round(struct output *output)
{
	const struct live_options *options = output->plan->options;
	struct packer *records = writer_records(output->writer);
	/* Nothing can be promised across the parts of a directory. A viewer looks at its keys between rounds. */
	if ((TAKE(output->round_open) && !options->threads) || options->for_viewer)
		pack_record_end(records, pack_record_begin(records, RECORD_FINISHED_ROUND, 0));
}

/* Its own failure explains more than that of the pipe to it. */
static enum sift_status end_unwinding(struct output *output, struct sift_error *err)
{
	if (output->writer == output->file)
		return SIFT_OK;
	enum sift_status fed = output->writer ? writer_finish(output->writer, err) : SIFT_OK;
	writer_free(output->writer);
	output->writer = output->file;
	TRY(unwinder_finish(&output->unwinder, err));
	return fed;
}

enum sift_status output_finish(struct output *output, struct sift_error *err)
{
	enum sift_status unwound = end_unwinding(output, err);
	TRY(binaries_describe(&output->binaries, output->file, err));
	pack_u64(writer_feature(output->file, FEATURE_SAMPLE_TIME), output->first_time);
	pack_u64(writer_feature(output->file, FEATURE_SAMPLE_TIME), output->last_time);
	TRY(writer_finish(output->file, err));
	return unwound;
}

void output_free(struct output *output)
{
	struct sift_error too_late;
	(void)!end_unwinding(output, &too_late);
	writer_free(output->file);
	destination_close(&output->destination);
	vec_free(&output->events);
	vec_free(&output->file_events);
	binaries_free(&output->binaries);
	host_free(&output->host);
	*output = (struct output){ 0 };
}
