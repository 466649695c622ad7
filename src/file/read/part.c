#include "file/read/part.h"

#include <inttypes.h>
#include <zstd_errors.h>

#include "file/limits.h"

enum {
	LARGEST_FUTURE_TYPE = 255,
	SIMPLEPERF_FIRST_TYPE = 32768,
	/* After damage, this many known records in a row show where the records go on. */
	RECORDS_TO_REGAIN_TRUST = 4,
};

static inline struct record header_at(const struct part *part, const struct stream *stream, size_t position)
{
	bool unpacked = stream != &part->stream;
	struct record record = { .chunk = stream->chunk,
				 .offset = unpacked ? part->payload_offset : stream->offset,
				 .part = part->index,
				 .big_endian = part->recording->big_endian,
				 .unpacked = unpacked };
	position = MIN(position, stream->ready.size);
	record_read_header(&record, (struct span){ position ? stream->ready.data + position : stream->ready.data,
						   stream->ready.size - position });
	return record;
}

static inline bool is_plausible(const struct part *part, const struct record *record)
{
	if (record->size < RECORD_HEADER_SIZE || record->type == 0)
		return false;
	return record->type <= LARGEST_FUTURE_TYPE ||
	       (part->recording->recorder != RECORDER_PERF && record->type >= SIMPLEPERF_FIRST_TYPE);
}

/* Whether `count` known records, or fewer and the end of the data, start `position` bytes ahead. */
static enum sift_status known_records_follow(const struct part *part, struct stream *stream, size_t position,
					     uint32_t count, bool *follow, struct sift_error *err)
{
	*follow = false;
	for (uint32_t i = 0; i < count; i++) {
		TRY(stream_want(stream, position + RECORD_HEADER_SIZE, err));
		if (position && stream->ready.size == position)
			break;
		struct record next = header_at(part, stream, position);
		if (!is_known_record(next.type) || next.size < RECORD_HEADER_SIZE)
			return SIFT_OK;
		if (next.type == RECORD_AUXTRACE && i > 0)
			break;
		position += next.size;
	}
	*follow = true;
	return SIFT_OK;
}

/*
 * Equal samples repeat their bytes, so a false record among them is followed by more. But it is large, and real ones
 * lie within it.
 */
static enum sift_status holds_records(const struct part *part, struct stream *stream, bool *holds,
				      struct sift_error *err)
{
	size_t size = header_at(part, stream, 0).size;
	*holds = false;
	TRY(stream_want(stream, size, err));
	for (size_t start = 1; !*holds && start < size; start++) {
		size_t at = start, count = 0;
		for (struct record inner;
		     count < RECORDS_TO_REGAIN_TRUST &&
		     (inner = header_at(part, stream, at)).size >= RECORD_HEADER_SIZE && is_known_record(inner.type);
		     count++)
			at += inner.size;
		*holds = count == RECORDS_TO_REGAIN_TRUST && at <= size;
	}
	return SIFT_OK;
}

/* A tentative part leaves the telling to the real one. The failure ends its reading, and goes no further. */
static enum sift_status give_up_if_tentative(const struct part *part, struct sift_error *err)
{

	return part->tentative ? fail(err, SIFT_CORRUPT, "not a plain record") : SIFT_OK;
}

static enum sift_status skip_damage(const struct part *part, struct stream *stream, struct sift_error *err)
{
	TRY(give_up_if_tentative(part, err));
	struct record bad = header_at(part, stream, 0);
	uint64_t start = stream->offset;
	for (bool found = false; !found && stream->ready.size;) {
		stream_take(stream, 1);
		TRY(known_records_follow(part, stream, 0, RECORDS_TO_REGAIN_TRUST, &found, err));
		bool is_false = false;
		if (found)
			TRY(holds_records(part, stream, &is_false, err));
		found &= !is_false;
	}
	notes_count(part->recording->notes, NOTE_DAMAGE,
		    "%s: offset %#" PRIx64 ": a record's type (%" PRIu32 ") or size (%u) is wrong; skipped %" PRIu64
		    " bytes",
		    part->path, bad.offset, bad.type, bad.size, stream->offset - start);
	return SIFT_OK;
}

/* A record whose size is wrong would swallow those after it. If what follows it is no record, look for some inside. */
static enum sift_status swallows_records(const struct part *part, struct stream *stream, const struct record *header,
					 bool *swallows, struct sift_error *err)
{
	*swallows = false;
	if (!is_kernel_record(header->type) || stream != &part->stream)
		return SIFT_OK;
	/* A live pipe is not waited for. */
	TRY(stream_want(stream, (size_t)header->size + (stream->end ? RECORD_HEADER_SIZE : 0), err));
	struct record next = header_at(part, stream, header->size);
	if (is_plausible(part, &next) || stream->ready.size - header->size < RECORD_HEADER_SIZE)
		return SIFT_OK;
	for (size_t at = RECORD_HEADER_SIZE; !*swallows && at < MIN(header->size, stream->ready.size); at += 8)
		TRY(known_records_follow(part, stream, at, RECORDS_TO_REGAIN_TRUST, swallows, err));
	return SIFT_OK;
}

/* Steps over damage until a believable header is ready, or too few bytes for one. */
static enum sift_status find_header(const struct part *part, struct stream *stream, struct sift_error *err)
{
	for (;;) {
		TRY(stream_want(stream, RECORD_HEADER_SIZE, err));
		if (stream->ready.size < RECORD_HEADER_SIZE)
			return SIFT_OK;
		struct record header = header_at(part, stream, 0);
		bool believable = is_plausible(part, &header), swallows = false;
		if (believable)
			TRY(swallows_records(part, stream, &header, &swallows, err));
		else if (header.size >= RECORD_HEADER_SIZE)
			TRY(known_records_follow(part, stream, header.size, 1, &believable, err));
		if (believable && !swallows)
			return SIFT_OK;
		TRY(skip_damage(part, stream, err));
	}
}

/* The usual case: a kernel record that is at hand, with a plausible header after it. */
static inline bool take_plain_record(const struct part *part, struct stream *stream, struct record *record)
{
	struct record next;
	next.big_endian = record->big_endian = part->recording->big_endian;
	record_read_header(record, stream->ready);
	size_t size = record->size;
	if (size < RECORD_HEADER_SIZE || size > stream->ready.size || !record->type || !is_kernel_record(record->type))
		return false;
	record_read_header(&next, (struct span){ stream->ready.data + size, stream->ready.size - size });
	if (!is_plausible(part, &next))
		return false;
	record->chunk = stream->chunk;
	record->unpacked = stream != &part->stream;
	record->offset = record->unpacked ? part->payload_offset : stream->offset;
	record->part = part->index;
	record->extra_size = 0;
	record->adopted = false;
	stream_take(stream, size);
	return true;
}

/* Takes the next record if the stream has all of it. */
static enum sift_status take_record(const struct part *part, struct stream *stream, struct record *record,
				    struct sift_error *err)
{
	*record = header_at(part, stream, 0);
	struct record next = header_at(part, stream, record->size);
	if (UNLIKELY(!is_plausible(part, record) || !is_plausible(part, &next))) {
		TRY(find_header(part, stream, err));
		TRY(stream_want(stream, header_at(part, stream, 0).size, err));
		*record = header_at(part, stream, 0);
	}
	uint64_t size = MAX(record->size, (uint64_t)RECORD_HEADER_SIZE);
	if (UNLIKELY(record->type == RECORD_AUXTRACE || record->type == RECORD_TRACING_DATA) &&
	    size <= stream->ready.size && !part->tentative) {
		uint64_t extra = record_extra_size(record);
		if (extra > MAX_SECTION_SIZE) {
			recording_note_damage(part->recording, record,
					      "announces more than the limit of 1 GiB of data");
			extra = 0;
		}
		size += extra;
		TRY(stream_want(stream, (size_t)size, err));
		*record = header_at(part, stream, 0);
		record->extra_size = (uint32_t)extra;
	}
	if (UNLIKELY(size > stream->ready.size))
		record->data = NULL;
	else
		stream_take(stream, (size_t)size);
	return SIFT_OK;
}

static enum sift_status unpack(struct stream *stream, uint8_t *buffer, size_t room, size_t *filled,
			       struct sift_error *err)
{
	struct part *part = stream->context;

	ZSTD_outBuffer output = { buffer, room, 0 };
	/* A call without input may still have output left from the one before. */
	for (bool more = !part->undecodable; more; more = output.pos == 0 && part->payload.pos < part->payload.size) {
		size_t taken = part->payload.pos,
		       result = ZSTD_decompressStream(part->decoder, &output, &part->payload);
		if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
			return no_memory(err);
		if (output.pos || part->payload.pos > taken)
			part->in_frame = result != 0;
		if (ZSTD_isError(result)) {
			TRY(give_up_if_tentative(part, err));
			notes_add(part->recording->notes, NOTE_DAMAGE,
				  "%s: offset %#" PRIx64 ": compressed data is damaged (%s); the compressed records "
				  "from here on depend on it and are lost",
				  part->path, part->payload_offset, ZSTD_getErrorName(result));
			part->undecodable = true;
			break;
		}
	}
	*filled = output.pos;
	return SIFT_OK;
}

static enum sift_status start_payload(struct part *part, const struct record *record, struct sift_error *err)
{
	if (!part->decoder) {
		part->decoder = ZSTD_createDStream();
		TRY_ALLOC(part->decoder, err);
		part->unpacked = (struct stream){ .pool = part->stream.pool, .source = unpack, .context = part };
	}
	struct cursor in = record_body(record);
	struct span payload =
		cursor_bytes(&in, record->type == RECORD_COMPRESSED2 ? cursor_u64(&in) : cursor_left(&in));
	if (cursor_overran(&in)) {
		TRY(give_up_if_tentative(part, err));
		recording_note_damage(part->recording, record, "is shorter than its compressed data");
	}
	part->payload = (ZSTD_inBuffer){ payload.data, payload.size, 0 };
	part->payload_offset = record->offset;

	return SIFT_OK;
}

static void note_early_end(const struct part *part)
{
	const struct stream *stream = &part->stream;
	struct notes *notes = part->recording->notes;
	if (part->tentative || (stream->watched && stream->watched->overwritten))
		return;
	if (part->promised_end > stream->offset + stream->ready.size)
		notes_add(notes, NOTE_DAMAGE,
			  "%s: offset %#" PRIx64 ": the file is cut short; the last %" PRIu64
			  " bytes of records are missing",
			  part->path, stream->offset, part->promised_end - stream->offset);
	else if (stream->ready.size || (part->unpacked.ready.size && !part->undecodable))
		notes_add(notes, NOTE_DAMAGE,
			  "%s: offset %#" PRIx64 ": the data is cut short inside a record, which is missing",
			  part->path, stream->offset);
}

static __attribute__((noinline)) enum sift_status take_any_record(struct part *part, struct record *record,
								  struct sift_error *err)
{
	if (part->payload.size) {
		TRY(take_record(part, &part->unpacked, record, err));
		if (record->data)
			return SIFT_OK;
		part->payload = (ZSTD_inBuffer){ 0 };
	}
	TRY(take_record(part, &part->stream, record, err));
	if (UNLIKELY(!record->data))
		note_early_end(part);
	else if (UNLIKELY(is_compressed_record(record->type)))
		return start_payload(part, record, err);
	return SIFT_OK;
}

enum sift_status part_next(struct part *part, struct record *record, struct sift_error *err)
{
	return LIKELY(take_plain_record(part, part->payload.size ? &part->unpacked : &part->stream, record))
		       ? SIFT_OK
		       : take_any_record(part, record, err);
}

void part_close(struct part *part)
{
	stream_close(&part->stream);
	stream_close(&part->unpacked);
	ZSTD_freeDStream(TAKE(part->decoder));
	part->closed = true;
}

struct part part_ahead(const struct part *part, uint64_t from, uint64_t limit)
{
	struct stream stream = stream_of_range(part->stream.pool, part->stream.fd, from, part->stream.end);
	stream.likely_end = limit;
	return (struct part){ part->recording, part->path, part->index, stream, .tentative = true };
}

static bool starts_frame(const struct record *record, struct span bytes)
{
	struct cursor in = cursor_over(bytes, false);
	cursor_skip(&in, record->type == RECORD_COMPRESSED2 ? 2 * RECORD_HEADER_SIZE : RECORD_HEADER_SIZE);
	return is_compressed_record(record->type) && cursor_u32(&in) == ZSTD_MAGICNUMBER;
}

bool part_guess_start(struct part *part, uint64_t limit, bool compressed)
{
	enum { ENOUGH_TO_TELL = 24 };
	size_t step = compressed ? 1 : sizeof(uint64_t);
	struct stream *stream = &part->stream;
	struct sift_error unheard;
	for (bool found = false; stream->offset < limit; stream_take(stream, MIN(step, stream->ready.size))) {
		if (stream_want(stream, ENOUGH_TO_TELL, &unheard) != SIFT_OK || !stream->ready.size)
			return false;
		struct record record = header_at(part, stream, 0);
		if (!is_known_record(record.type) || (compressed && !starts_frame(&record, stream->ready)))
			continue;
		if (known_records_follow(part, stream, 0, RECORDS_TO_REGAIN_TRUST, &found, &unheard) != SIFT_OK ||
		    found)
			return found;
	}
	return false;
}

void part_restart_at(struct part *part, uint64_t offset)
{
	part->payload = (ZSTD_inBuffer){ 0 };
	stream_close(&part->stream);
	part->stream.offset = offset;
}
