#include "file/write/writer.h"

#include <errno.h>
#include <zstd.h>

#include "base/io.h"
#include "base/spool.h"
#include "file/write/encode.h"

enum {
	/* So little that it fits one record even if it does not shrink. */
	COMPRESSION_CHUNK = 60 * 1024,
	/* What a reader must allow a payload to expand to. */
	DECOMPRESSION_BUFFER = 129 * 4096,
	COMPRESSION_ZSTD = 1,
	/* A reader can unpack frames side by side. Each starts without history, which costs a little room. */
	FRAME_SIZE = 1 << 20,
	MOST_BACKLOG = 256 << 20,
};

struct writer {
	int fd;
	struct writer_options options;
	uint32_t attr_size;

	struct packer pending;
	struct spool *spool;
	_Atomic uint64_t written;
	uint64_t attrs_offset, data_offset;

	uint64_t feature_bits[FEATURE_BITS / 64];
	struct packer features[FEATURE_BITS];
	struct packer aux_index;
	size_t aux_index_written; /* the bytes of it that point to flushed records */

	ZSTD_CCtx *compressor;
	size_t in_frame; /* bytes */
	uint64_t bytes_before_compression, bytes_after_compression;
	uint8_t payload[ZSTD_COMPRESSBOUND(COMPRESSION_CHUNK) + 64];
};

uint32_t attr_smallest_size(const struct attr *attr)
{
	static const uint8_t sizes[] = { ATTR_FIRST_SIZE, 72, 80, 96, 104, 112, 120, 128, 136, 144, ATTR_KNOWN_SIZE };
	const uint8_t *bytes = (const uint8_t *)attr;
	size_t used = ATTR_KNOWN_SIZE, index = 0;
	while (used > ATTR_FIRST_SIZE && !bytes[used - 1])
		used--;
	while (sizes[index] < used)
		index++;
	return sizes[index];
}

struct writer *writer_new(int fd, const struct writer_options *options)
{
	struct writer *writer = calloc(1, sizeof *writer);
	if (!writer)
		return NULL;
	writer->fd = fd;
	writer->options = *options;
	writer->pending.big_endian = writer->aux_index.big_endian = options->big_endian;
	writer->attr_size = ATTR_FIRST_SIZE;
	for (size_t i = 0; i < options->event_count; i++) {
		const struct attr *attr = &options->events[i].attr;
		writer->attr_size = MAX(writer->attr_size, attr->size ?: attr_smallest_size(attr));
	}
	if ((options->compression_level && !(writer->compressor = ZSTD_createCCtx())) ||
	    (options->asynchronous && !(writer->spool = spool_new(fd)))) {
		writer_free(writer);
		return NULL;
	}
	if (writer->compressor)
		ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, options->compression_level);
	return writer;
}

void writer_free(struct writer *writer)
{
	if (!writer)
		return;
	if (writer->spool)
		spool_end(writer->spool);
	for (size_t i = 0; i < FEATURE_BITS; i++)
		packer_free(&writer->features[i]);
	packer_free(&writer->pending);
	packer_free(&writer->aux_index);
	ZSTD_freeCCtx(writer->compressor);
	free(writer);
}

struct packer *writer_feature(struct writer *writer, uint32_t feature)
{
	writer->feature_bits[feature / 64] |= BIT(feature % 64);
	writer->features[feature].big_endian = writer->options.big_endian;
	return &writer->features[feature];
}

static bool is_present(const struct writer *writer, uint32_t feature)
{
	return writer->feature_bits[feature / 64] & BIT(feature % 64);
}

struct packer *writer_records(struct writer *writer)
{
	return &writer->pending;
}

uint64_t writer_size(const struct writer *writer)
{
	return writer->written;
}

size_t writer_backlog(const struct writer *writer)
{
	return writer->spool ? spool_backlog(writer->spool) : 0;
}

/* All attrs of a recording have one size. */
static void pack_attr(const struct writer *writer, struct packer *packer, struct attr attr)
{
	uint8_t bytes[ATTR_KNOWN_SIZE];
	size_t known = MIN(writer->attr_size, sizeof bytes);
	attr.size = writer->attr_size;
	attr_encode(&attr, packer->big_endian, bytes);
	pack_bytes(packer, (struct span){ bytes, known });
	pack_zeros(packer, writer->attr_size - known);
}

static void describe_events(struct writer *writer)
{
	const struct writer_options *options = &writer->options;
	if (!options->event_count || !options->events[0].name)
		return;
	struct packer *packer = writer_feature(writer, FEATURE_EVENT_DESC);
	pack_u32(packer, options->event_count);
	pack_u32(packer, writer->attr_size);
	for (size_t i = 0; i < options->event_count; i++) {
		const struct writer_event *event = &options->events[i];
		pack_attr(writer, packer, event->attr);
		pack_u32(packer, event->ids.count);
		pack_feature_string(packer, event->name ?: "");
		pack_words(packer, event->ids);
	}
}

static void describe_groups(struct writer *writer)
{
	const struct writer_options *options = &writer->options;
	uint32_t count = 0;
	for (size_t i = 0; i < options->event_count; i++)
		count += options->events[i].group_size > 1;
	if (!count)
		return;
	struct packer *packer = writer_feature(writer, FEATURE_GROUP_DESC);
	pack_u32(packer, count);
	for (uint32_t i = 0; i < options->event_count; i++) {
		const struct writer_event *event = &options->events[i];
		if (event->group_size <= 1)
			continue;
		pack_feature_string(packer, event->group_name ?: "{anon_group}");
		pack_u32(packer, i);
		pack_u32(packer, event->group_size);
	}
}

static void describe_compression(struct writer *writer)
{
	if (!writer->compressor)
		return;
	struct packer *packer = writer_feature(writer, FEATURE_COMPRESSED);
	uint64_t after = MAX(writer->bytes_after_compression, 1);
	pack_u32(packer, 0);
	pack_u32(packer, COMPRESSION_ZSTD);
	pack_s32(packer, writer->options.compression_level);
	pack_u32(packer, (uint32_t)((writer->bytes_before_compression + after / 2) / after));
	pack_u32(packer, DECOMPRESSION_BUFFER);
}

static void describe_aux_index(struct writer *writer)
{
	if (!writer->aux_index.out.size && !is_present(writer, FEATURE_AUXTRACE))
		return;
	struct packer *packer = writer_feature(writer, FEATURE_AUXTRACE);
	pack_u64(packer, writer->aux_index.out.size / SECTION_SIZE);
	out_append(&packer->out, &writer->aux_index.out);
}

static void pack_section(struct packer *packer, uint64_t offset, uint64_t size)
{
	pack_u64(packer, offset);
	pack_u64(packer, size);
}

void writer_index_aux(struct writer *writer)
{
	if (!writer->options.piped)
		pack_section(&writer->aux_index, writer->written + writer->pending.out.size, AUXTRACE_RECORD_SIZE);
}

static void pack_file_header(const struct writer *writer, struct packer *packer, uint64_t data_size, bool features)
{
	pack_u64(packer, FILE_MAGIC);
	pack_u64(packer, FILE_HEADER_SIZE);
	pack_u64(packer, writer->attr_size + SECTION_SIZE);
	pack_section(packer, writer->attrs_offset, writer->data_offset - writer->attrs_offset);
	pack_section(packer, writer->data_offset, data_size);
	pack_section(packer, 0, 0);
	for (size_t i = 0; i < COUNT_OF(writer->feature_bits); i++)
		pack_u64(packer, features ? writer->feature_bits[i] : 0);
}

static void pack_file_start(struct writer *writer)
{
	const struct writer_options *options = &writer->options;
	writer->attrs_offset = FILE_HEADER_SIZE;
	for (size_t i = 0; i < options->event_count; i++)
		writer->attrs_offset += options->events[i].ids.count * sizeof(uint64_t);
	writer->data_offset =
		writer->attrs_offset + (uint64_t)options->event_count * (writer->attr_size + SECTION_SIZE);

	pack_file_header(writer, &writer->pending, 0, false);
	for (size_t i = 0; i < options->event_count; i++)
		pack_words(&writer->pending, options->events[i].ids);
	for (size_t i = 0, offset = FILE_HEADER_SIZE; i < options->event_count; i++) {
		size_t size = options->events[i].ids.count * sizeof(uint64_t);
		pack_attr(writer, &writer->pending, options->events[i].attr);
		pack_section(&writer->pending, offset, size);
		offset += size;
	}
}

static void pack_feature_record(struct packer *packer, uint32_t feature, const struct out *payload)
{
	size_t start = pack_record_begin(packer, RECORD_FEATURE, 0);
	pack_u64(packer, feature);
	out_append(&packer->out, payload);
	pack_record_end(packer, start);
}

static void pack_tracing_data(struct packer *packer, const struct out *payload)
{
	size_t start = pack_record_begin(packer, RECORD_TRACING_DATA, 0), size = round_up(payload->size, 8);
	pack_u32(packer, (uint32_t)size);
	pack_u32(packer, 0);
	pack_record_end(packer, start);
	out_append(&packer->out, payload);
	pack_zeros(packer, size - payload->size);
}

static bool travels_as_feature_record(uint32_t feature)
{
	const uint64_t never = BIT(FEATURE_TRACING_DATA) | BIT(FEATURE_BUILD_ID) | BIT(FEATURE_BRANCH_STACK) |
			       BIT(FEATURE_AUXTRACE) | BIT(FEATURE_STAT) | BIT(FEATURE_CACHE) |
			       BIT(FEATURE_DIR_FORMAT) | BIT(FEATURE_HYBRID_TOPOLOGY);
	return feature >= 64 || !(never & BIT(feature));
}

/* For events whose ids are too many for one record to describe them all. */
static void pack_name_updates(struct packer *packer, const struct writer_options *options)
{
	for (const struct writer_event *event = options->events; event < options->events + options->event_count;
	     event++) {
		if (!event->name || !event->ids.count)
			continue;
		size_t start = pack_record_begin(packer, RECORD_EVENT_UPDATE, 0);
		pack_u64(packer, UPDATE_NAME);
		pack_u64(packer, words_at(event->ids, 0));
		pack_string(packer, event->name);
		pack_record_end(packer, start);
	}
}

static void pack_pipe_start(struct writer *writer)
{
	struct packer *packer = &writer->pending;
	pack_u64(packer, FILE_MAGIC);
	pack_u64(packer, PIPE_HEADER_SIZE);
	for (size_t i = 0; i < writer->options.event_count; i++) {
		size_t start = pack_record_begin(packer, RECORD_ATTR, 0);
		pack_attr(writer, packer, writer->options.events[i].attr);
		pack_words(packer, writer->options.events[i].ids);
		pack_record_end(packer, start);
	}
	describe_compression(writer);
	for (uint32_t feature = 0; feature < FEATURE_BITS; feature++) {
		const struct out *payload = &writer->features[feature].out;
		if (is_present(writer, feature) && travels_as_feature_record(feature) &&
		    payload->size <= MOST_PIPED_FEATURE)
			pack_feature_record(packer, feature, payload);
	}
	if (writer->features[FEATURE_EVENT_DESC].out.size > MOST_PIPED_FEATURE)
		pack_name_updates(packer, &writer->options);
	/* No empty feature marks their end, as its number must be that of the very perf that reads it. */
	if (is_present(writer, FEATURE_TRACING_DATA))
		pack_tracing_data(packer, &writer->features[FEATURE_TRACING_DATA].out);
	out_append(&packer->out, &writer->features[FEATURE_BUILD_ID].out);
}

enum sift_status writer_start(struct writer *writer, struct sift_error *err)
{
	describe_events(writer);
	describe_groups(writer);
	if (writer->options.piped)
		pack_pipe_start(writer);
	else
		pack_file_start(writer);
	return writer_flush(writer, err);
}

static enum sift_status put_compressed(struct writer *writer, struct span chunk, bool may_end_frame,
				       struct sift_error *err)
{
	ZSTD_inBuffer input = { chunk.data, chunk.size, 0 };
	ZSTD_outBuffer output = { writer->payload, sizeof writer->payload, 0 };
	bool ends_frame = may_end_frame && writer->in_frame + chunk.size >= FRAME_SIZE;
	writer->in_frame = ends_frame ? 0 : writer->in_frame + chunk.size;
	size_t left = ZSTD_compressStream2(writer->compressor, &output, &input, ends_frame ? ZSTD_e_end : ZSTD_e_flush);
	if (left)
		return fail(err, SIFT_IO, "cannot compress the records: %s", ZSTD_getErrorName(left));
	writer->bytes_before_compression += chunk.size;
	writer->bytes_after_compression += output.pos;

	struct packer *packer = &writer->pending;
	bool aligned = writer->options.aligned_compression;
	size_t start = pack_record_begin(packer, aligned ? RECORD_COMPRESSED2 : RECORD_COMPRESSED, 0);
	if (aligned)
		pack_u64(packer, output.pos);
	pack_bytes(packer, (struct span){ writer->payload, output.pos });
	if (aligned)
		pack_zeros(packer, round_up(output.pos, 8) - output.pos);
	pack_record_end(packer, start);
	return SIFT_OK;
}

enum sift_status writer_put(struct writer *writer, struct span bytes, struct sift_error *err)
{
	if (!writer->compressor) {
		pack_bytes(&writer->pending, bytes);
		return SIFT_OK;
	}
	for (size_t at = 0; at < bytes.size; at += COMPRESSION_CHUNK)
		TRY(put_compressed(writer, (struct span){ bytes.data + at, MIN(bytes.size - at, COMPRESSION_CHUNK) },
				   bytes.size - at <= COMPRESSION_CHUNK, err));
	return SIFT_OK;
}

static bool rewrite_header(struct writer *writer, uint64_t data_end, bool features)
{
	AUTO(packer_free) struct packer header = { .big_endian = writer->options.big_endian };
	pack_file_header(writer, &header, data_end - writer->data_offset, features);
	return pwrite(writer->fd, header.out.data, header.out.size, 0) == FILE_HEADER_SIZE;
}

/* Cuts a file back to its last whole flush. The room that this frees is usually enough for the features. */
static void salvage(struct writer *writer)
{
	if (writer->spool) {
		writer->written = spool_end(TAKE(writer->spool));
		writer->aux_index_written = 0;
	}
	writer->aux_index.out.size = writer->aux_index_written;
	if (!writer->options.piped && writer->written && ftruncate(writer->fd, (off_t)writer->written) == 0) {
		lseek(writer->fd, (off_t)writer->written, SEEK_SET);
		if (!writer->options.bare)
			rewrite_header(writer, writer->written, false);
	}
}

static enum sift_status flush(struct writer *writer, size_t most_backlog, struct sift_error *err)
{
	struct out *pending = &writer->pending.out;
	size_t size = pending->size;
	int failure = pending->failure;
	if (!failure && writer->spool)
		failure = spool_put(writer->spool, pending, most_backlog);
	else if (!failure && !write_fully(writer->fd, pending->data, size))
		failure = errno;
	pending->size = 0;
	pending->failure = 0;
	if (failure) {
		salvage(writer);
		errno = failure;
		return fail(err, SIFT_IO, "cannot write the recording: %m");
	}
	writer->written += size;
	writer->aux_index_written = writer->aux_index.out.size;
	return SIFT_OK;
}

enum sift_status writer_flush(struct writer *writer, struct sift_error *err)
{
	return flush(writer, MOST_BACKLOG, err);
}

enum sift_status writer_finish(struct writer *writer, struct sift_error *err)
{
	/* A data size of 0 would say that the recorder was killed. */
	if (writer->written + writer->pending.out.size == writer->data_offset)
		pack_record_end(&writer->pending, pack_record_begin(&writer->pending, RECORD_FINISHED_ROUND, 0));
	TRY(flush(writer, 0, err));
	if (writer->options.piped)
		return SIFT_OK;
	describe_compression(writer);
	describe_aux_index(writer);
	uint64_t data_end = writer->written, offset = data_end;
	for (size_t i = 0; i < COUNT_OF(writer->feature_bits); i++)
		offset += (uint64_t)count_bits(writer->feature_bits[i]) * SECTION_SIZE;
	for (uint32_t feature = 0; feature < FEATURE_BITS; feature++) {
		if (is_present(writer, feature))
			pack_section(&writer->pending, offset, writer->features[feature].out.size);
		offset += writer->features[feature].out.size;
	}
	for (size_t feature = 0; feature < FEATURE_BITS; feature++)
		out_append(&writer->pending.out, &writer->features[feature].out);
	TRY(flush(writer, 0, err));
	return rewrite_header(writer, data_end, true) ? SIFT_OK : fail(err, SIFT_IO, "cannot write the recording: %m");
}
