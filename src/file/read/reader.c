#include "file/read/reader.h"

#include <poll.h>

#include "file/features.h"
#include "file/limits.h"
#include "file/read/header_records.h"

enum {
	TURN_SIZE = 2 << 20, /* what perf reads of one file of a directory before it goes on to the next */
	MAX_READ_AHEAD = 32 << 20,
	PIPE_PATIENCE_MS = 20,
};

enum sift_status reader_own(struct reader *reader, int fd, struct sift_error *err)
{
	if (vec_append(&reader->descriptors, fd))
		return SIFT_OK;
	close(fd);
	return no_memory(err);
}

enum sift_status reader_add_part(struct recording *recording, const char *path, struct stream *stream,
				 uint64_t promised_end, struct sift_error *err)
{
	struct reader *reader = recording->reader;
	if (reader->parts.count >= MAX_PARTS)
		return fail(err, SIFT_UNSUPPORTED, "there are more than %d data files, which is the limit", MAX_PARTS);
	struct part *part = arena_new(&recording->arena, struct part);
	TRY_ALLOC(part && vec_append(&recording->part_paths, path) && vec_append(&reader->unfinished, part) &&
			  vec_append(&reader->parts, part),
		  err);
	*part = (struct part){ .recording = recording,
			       .path = path,
			       .index = (uint16_t)(reader->parts.count - 1),
			       .stream = *stream,
			       .promised_end = promised_end };
	stream->chunk = NULL;
	if (stream->watched)
		stream->watched->may_grow = !promised_end;
	reader->total_size += stream->end;
	if (reader->parts.count == 1)
		reader->turn_end = stream->offset + TURN_SIZE;
	return SIFT_OK;
}

static void pass_turn(struct reader *reader, bool finished)
{
	struct part **current = reader->unfinished.items + reader->turn;
	if (finished) {
		part_close(*current);
		memmove(current, current + 1, (--reader->unfinished.count - reader->turn) * sizeof(struct part *));
	} else {
		reader->turn++;
	}
	if (reader->turn >= reader->unfinished.count)
		reader->turn = 0;
	if (reader->unfinished.count)
		reader->turn_end = reader->unfinished.items[reader->turn]->stream.offset + TURN_SIZE;
}

static inline struct part *part_in_turn(struct reader *reader)
{
	while (reader->unfinished.count) {
		struct part *part = reader->unfinished.items[reader->turn];
		if (LIKELY(part->stream.offset < reader->turn_end) || part->payload.size)
			return part;
		pass_turn(reader, false);
	}
	return NULL;
}

static inline enum sift_status read_record(struct reader *reader, struct record *record, struct sift_error *err)
{
	record->data = NULL;
	for (struct part *part; (part = part_in_turn(reader));) {
		enum sift_status status = part_next(part, record, err);
		if (UNLIKELY(status != SIFT_OK))
			error_prefix(err, part->path);
		if (LIKELY(status != SIFT_OK || record->data))
			return status;
		pass_turn(reader, true);
	}
	return SIFT_OK;
}

static bool ends_header(uint32_t type)
{
	return type == RECORD_SAMPLE || type == RECORD_FINISHED_INIT || type == RECORD_FINISHED_ROUND ||
	       type == RECORD_AUXTRACE || is_compressed_record(type);
}

enum sift_status reader_read_ahead(struct recording *recording, struct sift_error *err)
{
	struct reader *reader = recording->reader;
	struct record record;
	do {
		TRY(read_record(reader, &record, err));
		if (!record.data)
			break;
		record.adopted = true;
		TRY_ALLOC(vec_append(&reader->read_ahead, record), err);
		chunk_hold(record.chunk);
	} while (!ends_header(record.type) && record.offset < MAX_READ_AHEAD);

	/* Some recorders send the features that describe events before the events. */
	vec_each(early, &reader->read_ahead)
		if (early->type == RECORD_ATTR)
			TRY(header_record_adopt(recording, early, err));
	vec_each(early, &reader->read_ahead)
		if (early->type != RECORD_ATTR && is_header_record(early->type))
			TRY(header_record_adopt(recording, early, err));
	return SIFT_OK;
}

static void drop_read_ahead(struct reader *reader)
{
	vec_each(record, &reader->read_ahead)
		chunk_release(record->chunk);
	vec_free(&reader->read_ahead);
}

enum sift_status reader_next(struct reader *reader, struct record *record, struct sift_error *err)
{
	if (UNLIKELY(reader->read_ahead.count)) {
		if (reader->replayed < reader->read_ahead.count) {
			*record = reader->read_ahead.items[reader->replayed++];
			return SIFT_OK;
		}
		drop_read_ahead(reader);
	}
	return read_record(reader, record, err);
}

enum sift_status reader_current_part(struct reader *reader, struct part **current, struct sift_error *err)
{
	*current = NULL;
	for (struct part *part; !reader->read_ahead.count && (part = part_in_turn(reader)); pass_turn(reader, true)) {
		if (!stream_is_file(&part->stream) || part->stream.offset < part->stream.end || part->payload.size) {
			*current = part;
			break;
		}
		/* It says if more was promised. */
		struct record none;
		TRY(part_next(part, &none, err));
	}
	return SIFT_OK;
}

const struct part *reader_coming_turn(const struct reader *reader, size_t ahead, uint64_t *end)
{
	size_t count = reader->unfinished.count;
	const struct part *part = ahead < count ? reader->unfinished.items[(reader->turn + ahead) % count] : NULL;
	if (!part || (count > 1 && part->decoder))
		return NULL;
	*end = MIN(count == 1 ? UINT64_MAX
		   : ahead    ? part->stream.offset + TURN_SIZE
			      : reader->turn_end,
		   part->stream.end);
	return part;
}

uint64_t reader_bytes_done(const struct reader *reader)
{
	uint64_t done = 0;
	vec_each(part, &reader->parts)
		done += (*part)->stream.offset;
	return done;
}

bool reader_would_wait(const struct reader *reader)
{
	struct pollfd pipe = { .fd = reader->live_fd, .events = POLLIN };
	return pipe.fd >= 0 && reader->parts.items[0]->stream.ready.size == 0 && poll(&pipe, 1, PIPE_PATIENCE_MS) == 0;
}

void reader_free(struct reader *reader)
{
	drop_read_ahead(reader);
	vec_each(part, &reader->parts)
		part_close(*part);
	decompressor_free(&reader->decompressor);

	vec_each(fd, &reader->descriptors)
		close(*fd);
	vec_free(&reader->parts);
	vec_free(&reader->unfinished);
	vec_free(&reader->descriptors);
	chunk_pool_free(&reader->chunks);
}
