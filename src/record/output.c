#include "record/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "record/describe.h"
#include "symbols/image.h"

enum { AUX_TRUNCATED = 1, FLUSH_SIZE = 128 * 1024 };

struct binary_key {
	struct build_id id; /* none if the kernel gave none */
	uint8_t mode;
};

enum sift_status output_open(struct output *output, const struct plan *plan, struct sift_error *err)
{
	output->plan = plan;
	const char *path = output->path = plan->options->output;
	struct stat status;
	bool standard = same_text(path, "-"), exists = !standard && stat(path, &status) == 0;
	output->piped = standard || (exists && !S_ISREG(status.st_mode));
	if (exists && !output->piped && status.st_size) {
		const char *old_path = arena_printf(&plan->host->arena, "%s.old", path);
		TRY_ALLOC(old_path, err);
		if (rename(path, old_path) != 0)
			return fail(err, SIFT_IO, "cannot keep the earlier recording as %s: %m", old_path);
		output->old_path = old_path;
	}
	output->fd = standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
			      : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	output->opened = output->fd >= 0;
	if (!output->opened)
		return fail(err, SIFT_IO, "cannot write %s: %m", path);
	return isatty(output->fd) ? fail(err, SIFT_INVALID, "a recording is not text; send it to a file or a pipe")
				  : SIFT_OK;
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
	output->writer = writer_new(
		output->fd, &(struct writer_options){ .events = output->events.items,
						      .event_count = (uint32_t)output->events.count,
						      .big_endian = HOST_BIG_ENDIAN,
						      .piped = output->piped,
						      .compression_level = (int32_t)plan->options->compression_level });
	TRY_ALLOC(output->writer, err);
	describe_host(plan, output->piped, output->writer);
	describe_tracepoints(plan, output->writer);
	vec_each(event, &plan->events) {
		if (event->traces)
			writer_feature(output->writer, FEATURE_AUXTRACE);
	}
	return writer_start(output->writer, err);
}

static void note_binary(struct output *output, const struct record *record)
{
	struct mmap_record map;
	if (!parse_mmap(record, &map) || !(map.protection & MAP_PROT_EXEC) || output->plan->options->no_build_ids)
		return;
	AUTO(out_free) struct out key = { 0 };
	out_bytes(&key, &(struct binary_key){ map.build_id, (uint8_t)record_mode(record) }, sizeof(struct binary_key));
	out_text(&key, starts_with(map.path, "[kernel.kallsyms]") ? "[kernel.kallsyms]" : map.path);
	if (!key.failure)
		intern(&output->binaries, key.data, key.size);
}

static void note_sample(struct output *output, struct cursor body)
{
	/* Every event's samples start with the same fields: perhaps the id, then the ip, the task and the time. */
	cursor_skip(&body, output->events.count > 1 ? 24 : 16);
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
		note_binary(output, record);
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

static struct build_id read_build_id(const char *path, struct notes *notes)
{
	struct image *image = same_text(path, "[vdso]") ? image_of_own_vdso(notes)
			      : path[0] == '/'		? image_open(path, notes)
							: NULL;
	struct build_id id = image ? image->build_id : (struct build_id){ 0 };
	if (image)
		image_close(image);
	return id;
}

static void describe_binaries(struct output *output)
{
	AUTO(interner_free) struct interner written = { 0 };
	vec_each(entry, &output->binaries.entries) {
		const struct binary_key *key = (const void *)entry->data;
		struct build_id_record binary = { -1, key->mode, key->id, (const char *)(key + 1) };
		size_t before = written.entries.count;
		if (!binary.id.size)
			binary.id = read_build_id(binary.path, output->plan->notes);
		if (binary.id.size && intern_string(&written, binary.path) && written.entries.count > before)
			pack_build_id(writer_feature(output->writer, FEATURE_BUILD_ID), &binary);
	}
}

enum sift_status output_finish(struct output *output, struct sift_error *err)
{
	describe_binaries(output);
	pack_u64(writer_feature(output->writer, FEATURE_SAMPLE_TIME), output->first_time);
	pack_u64(writer_feature(output->writer, FEATURE_SAMPLE_TIME), output->last_time);
	return writer_finish(output->writer, err);
}

void output_discard(const struct output *output)
{
	if (output->old_path)
		rename(output->old_path, output->path);
	else if (output->opened && !output->piped)
		unlink(output->path);
}

void output_free(struct output *output)
{
	writer_free(output->writer);
	if (output->opened)
		close(output->fd);
	vec_free(&output->events);
	interner_free(&output->binaries);
}
