#include "live/record/output.h"

#include <errno.h>

#include "live/record/describe.h"

enum { FLUSH_SIZE = 128 * 1024 };

enum sift_status output_open(struct output *output, const struct plan *plan, struct sift_error *err)
{
	const struct record_options *options = plan->options;
	output->plan = output->binaries.plan = plan;
	output->binaries.unheard = (struct notes)NOTES_EMPTY;
	if (!options->no_build_ids && !options->no_cache)
		output->binaries.cache.directory = cache_directory(&plan->host->arena, options->cache_directory, NULL);
	return destination_open(&output->destination, options->output, &plan->host->arena, err);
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
		const uint64_t *kept = arena_copy(&plan->host->arena, ids.items, ids.count * sizeof *ids.items);
		struct writer_event listed = { event->attr, event->name, host_words(kept, ids.count), event->group_size,
					       event->group_name };
		if (!kept || !vec_append(&output->events, listed))
			return false;
	}
	return true;
}

enum sift_status output_start(struct output *output, const struct counters *counters, struct sift_error *err)
{
	const struct plan *plan = output->plan;
	TRY_ALLOC(list_events(output, counters), err);
	output->writer =
		writer_new(output->destination.fd,
			   &(struct writer_options){ .events = output->events.items,
						     .event_count = (uint32_t)output->events.count,
						     .big_endian = HOST_BIG_ENDIAN,
						     .piped = output->destination.piped,
						     .compression_level = (int32_t)plan->options->compression_level });
	TRY_ALLOC(output->writer, err);
	describe_host(plan, output->destination.piped, output->writer);
	describe_tracepoints(plan, output->writer);
	vec_each(event, &plan->events) {
		if (event->traces)
			writer_feature(output->writer, FEATURE_AUXTRACE);
	}
	return writer_start(output->writer, err);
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
	output->first_time = output->samples++ ? MIN(output->first_time, time) : time;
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
		output->lost += words_at(cursor_words(&body, 2), 1);
		break;
	case RECORD_AUX:
		output->truncated_traces += words_at(cursor_words(&body, 3), 2) & AUX_TRUNCATED;
		break;
	case RECORD_THROTTLE:
		output->throttles++;
		break;
	default:
		break;
	}
}

static enum sift_status flush_if_full(struct output *output, struct sift_error *err)
{
	output->round_open = true;
	return writer_records(output->writer)->out.size >= FLUSH_SIZE ? writer_flush(output->writer, err) : SIFT_OK;
}

enum sift_status output_put(struct output *output, struct out *records, struct sift_error *err)
{
	TRY_ALLOC(!records->failure, err);
	if (!records->size)
		return SIFT_OK;
	struct cursor in = taken_records(records);
	for (struct record record; next_taken_record(&in, &record);)
		note_record(output, &record);
	TRY(writer_put(output->writer, (struct span){ in.start, records->size }, err));
	records->size = 0;
	return flush_if_full(output, err);
}

enum sift_status output_put_trace(struct output *output, struct aux_piece piece, struct out *trace,
				  struct sift_error *err)
{
	TRY_ALLOC(!trace->failure, err);
	if (!trace->size)
		return SIFT_OK;
	struct packer *records = writer_records(output->writer);
	piece.size = round_up(trace->size, 8);
	piece.reference = output->trace_bytes;
	writer_index_aux(output->writer);
	pack_aux_piece(records, &piece);
	out_append(&records->out, trace);
	pack_zeros(records, piece.size - trace->size);
	output->trace_bytes += trace->size;
	trace->size = 0;
	return flush_if_full(output, err);
}

enum sift_status output_end_round(struct output *output, struct sift_error *err)
{
	struct packer *records = writer_records(output->writer);
	if (output->round_open)
		pack_record_end(records, pack_record_begin(records, RECORD_FINISHED_ROUND, 0));
	output->round_open = false;
	return writer_flush(output->writer, err);
}

enum sift_status output_finish(struct output *output, struct sift_error *err)
{
	TRY(binaries_describe(&output->binaries, output->writer, err));
	pack_u64(writer_feature(output->writer, FEATURE_SAMPLE_TIME), output->first_time);
	pack_u64(writer_feature(output->writer, FEATURE_SAMPLE_TIME), output->last_time);
	return writer_finish(output->writer, err);
}

void output_free(struct output *output)
{
	writer_free(output->writer);
	destination_close(&output->destination);
	vec_free(&output->events);
	binaries_free(&output->binaries);
}
