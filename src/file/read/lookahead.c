#include "file/read/lookahead.h"

#include "base/io.h"
#include "file/limits.h"
#include "file/read/reader.h"

/* Few records lie between two trace buffers, so reads start small and grow while they are used up. */
enum { FIRST_READ_SIZE = 4096 };

void lookahead_start(struct lookahead *ahead, const struct recording *recording)
{
	const struct stream *stream = &recording->reader->parts.items[0]->stream;
	ahead->fd = recording->reader->live_fd < 0 ? stream->fd : -1;
	ahead->watched = stream->watched;
	ahead->big_endian = recording->big_endian;
	ahead->offset = recording->piped ? PIPE_HEADER_SIZE : recording->data_offset;
	ahead->end = ahead->fd < 0 ? 0 : stream->end;
	ahead->window_start = ahead->window_size = ahead->read_size = 0;
}

/* The next `size` bytes, or fewer. */
static struct span peek(struct lookahead *ahead, size_t size)
{
	uint64_t window_end = ahead->window_start + ahead->window_size;
	if (ahead->offset + size > window_end) {
		ahead->read_size =
			ahead->offset > window_end ? FIRST_READ_SIZE : MIN(2 * ahead->read_size, sizeof ahead->window);
		uint64_t wanted = MIN(MAX(ahead->read_size, size), ahead->end - ahead->offset);
		int64_t count = read_fully_at(ahead->fd, ahead->window, (size_t)wanted, ahead->offset);
		ahead->window_start = ahead->offset;
		ahead->window_size = count > 0 ? (uint64_t)count : 0;
	}
	size_t position = (size_t)(ahead->offset - ahead->window_start);
	return (struct span){ ahead->window + position, MIN(size, (size_t)ahead->window_size - position) };
}

bool lookahead_next(struct lookahead *ahead, struct record *record)
{
	if (ahead->offset >= ahead->end)
		return false;
	*record = (struct record){ .offset = ahead->offset, .big_endian = ahead->big_endian };
	record_read_header(record, peek(ahead, RECORD_HEADER_SIZE));
	struct span bytes = peek(ahead, record->size);
	if (!is_known_record(record->type) || record->size < RECORD_HEADER_SIZE || bytes.size < record->size)
		return false;
	record->data = bytes.data;

	uint64_t extra = record_extra_size(record);
	if (extra > MAX_SECTION_SIZE)
		return false;
	ahead->offset += record->size;
	record->extra_size = (uint32_t)MIN(extra, ahead->end - ahead->offset);
	ahead->offset += extra;
	return true;
}
