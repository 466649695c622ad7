#include "file/read/decompress.h"

#include <bzlib.h>
#include <inttypes.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>
#define ZLIB_CONST
#include <zlib.h>

enum { LONGEST_MAGIC = 6, GZIP_WINDOW_BITS = 16 + MAX_WBITS };
#define XZ_MEMORY_LIMIT (UINT64_C(1) << 30)

enum step { GOES_ON, MEMBER_ENDED, BROKEN, NO_MEMORY };

/* Each size is lowered by what a step uses. They fit 32 bits. */
struct buffers {
	const uint8_t *input;
	uint8_t *output;
	size_t input_left, output_left;
};

union state {
	z_stream gzip;
	lzma_stream xz;
	ZSTD_DStream *zstd;
	bz_stream bzip2;
};

struct codec {
	const char *magic;
	bool (*begin)(union state *state);
	enum step (*step)(union state *state, struct buffers *buffers);
	void (*end)(union state *state);
};

struct decompressor {
	struct stream input;
	const char *path;
	struct notes *notes;
	const struct codec
		*codec; /* NULL between the members of a file, which `cat` or a parallel tool may have joined */
	union state state;
	bool ended;
};

static bool begin_gzip(union state *state)
{
	return inflateInit2(&state->gzip, GZIP_WINDOW_BITS) == Z_OK;
}

static enum step step_gzip(union state *state, struct buffers *buffers)
{
	z_stream *z = &state->gzip;
	z->next_in = buffers->input;
	z->avail_in = (uint32_t)buffers->input_left;
	z->next_out = buffers->output;
	z->avail_out = (uint32_t)buffers->output_left;
	int result = inflate(z, Z_NO_FLUSH);
	buffers->input_left = z->avail_in;
	buffers->output_left = z->avail_out;
	if (result == Z_OK || result == Z_BUF_ERROR)
		return GOES_ON;
	return result == Z_STREAM_END ? MEMBER_ENDED : result == Z_MEM_ERROR ? NO_MEMORY : BROKEN;
}

static void end_gzip(union state *state)
{
	inflateEnd(&state->gzip);
}

static bool begin_xz(union state *state)
{
	return lzma_stream_decoder(&state->xz, XZ_MEMORY_LIMIT, 0) == LZMA_OK;
}

static enum step step_xz(union state *state, struct buffers *buffers)
{
	lzma_stream *z = &state->xz;
	z->next_in = buffers->input;
	z->avail_in = buffers->input_left;
	z->next_out = buffers->output;
	z->avail_out = buffers->output_left;
	lzma_ret result = lzma_code(z, LZMA_RUN);
	buffers->input_left = z->avail_in;
	buffers->output_left = z->avail_out;
	if (result == LZMA_OK || result == LZMA_BUF_ERROR)
		return GOES_ON;
	return result == LZMA_STREAM_END ? MEMBER_ENDED : result == LZMA_MEM_ERROR ? NO_MEMORY : BROKEN;
}

static void end_xz(union state *state)
{
	lzma_end(&state->xz);
}

static bool begin_zstd(union state *state)
{
	return (state->zstd = ZSTD_createDStream());
}

static enum step step_zstd(union state *state, struct buffers *buffers)
{
	ZSTD_inBuffer input = { buffers->input, buffers->input_left, 0 };
	ZSTD_outBuffer output = { buffers->output, buffers->output_left, 0 };
	size_t result = ZSTD_decompressStream(state->zstd, &output, &input);
	buffers->input_left -= input.pos;
	buffers->output_left -= output.pos;
	if (!ZSTD_isError(result))
		return result ? GOES_ON : MEMBER_ENDED;
	return ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation ? NO_MEMORY : BROKEN;
}

static void end_zstd(union state *state)
{
	ZSTD_freeDStream(state->zstd);
}

static bool begin_bzip2(union state *state)
{
	return BZ2_bzDecompressInit(&state->bzip2, 0, false) == BZ_OK;
}

static enum step step_bzip2(union state *state, struct buffers *buffers)
{
	bz_stream *z = &state->bzip2;
	z->next_in = (char *)buffers->input;
	z->avail_in = (uint32_t)buffers->input_left;
	z->next_out = (char *)buffers->output;
	z->avail_out = (uint32_t)buffers->output_left;
	int result = BZ2_bzDecompress(z);
	buffers->input_left = z->avail_in;
	buffers->output_left = z->avail_out;
	if (result == BZ_OK)
		return GOES_ON;
	return result == BZ_STREAM_END ? MEMBER_ENDED : result == BZ_MEM_ERROR ? NO_MEMORY : BROKEN;
}

static void end_bzip2(union state *state)
{
	BZ2_bzDecompressEnd(&state->bzip2);
}

static const struct codec codecs[] = {
	{ "\x1f\x8b", begin_gzip, step_gzip, end_gzip },
	{ "\3757zXZ", begin_xz, step_xz, end_xz },
	{ "\x28\xb5\x2f\xfd", begin_zstd, step_zstd, end_zstd },
	{ "P*M\x18", begin_zstd, step_zstd, end_zstd }, /* a skippable frame, with which pzstd starts */
	{ "BZh", begin_bzip2, step_bzip2, end_bzip2 },
};

/* NULL if the stream starts with nothing known. */
static enum sift_status find_codec(struct stream *input, const struct codec **found, struct sift_error *err)
{
	TRY(stream_want(input, LONGEST_MAGIC, err));
	*found = NULL;
	for (const struct codec *codec = codecs; codec < codecs + COUNT_OF(codecs); codec++)
		if (span_starts_with(input->ready, codec->magic))
			*found = codec;
	return SIFT_OK;
}

static void end_member(struct decompressor *decompressor)
{
	if (decompressor->codec)
		TAKE(decompressor->codec)->end(&decompressor->state);
}

static void give_up(struct decompressor *decompressor, const char *problem)
{
	notes_add(decompressor->notes, NOTE_DAMAGE,
		  "%s: offset %#" PRIx64 ": the compressed data %s; the rest is missing", decompressor->path,
		  decompressor->input.offset, problem);
	decompressor->ended = true;
}

/* Zeros may pad a member. */
static enum sift_status begin_member(struct decompressor *decompressor, struct sift_error *err)
{
	struct stream *input = &decompressor->input;
	TRY(find_codec(input, &decompressor->codec, err));
	memset(&decompressor->state, 0, sizeof decompressor->state);
	if (decompressor->codec)
		TRY_ALLOC(decompressor->codec->begin(&decompressor->state), err);
	else if (!input->ready.size)
		decompressor->ended = true;
	else if (input->ready.data[0] == 0)
		stream_take(input, 1);
	else
		give_up(decompressor, "is followed by something else");
	return SIFT_OK;
}

static enum sift_status take_step(struct decompressor *decompressor, uint8_t *buffer, size_t room, size_t *filled,
				  struct sift_error *err)
{
	struct stream *input = &decompressor->input;
	TRY(stream_want(input, 1, err));
	size_t offered = input->ready.size;
	struct buffers buffers = { input->ready.data, buffer, offered, room };
	enum step step = decompressor->codec->step(&decompressor->state, &buffers);
	stream_take(input, offered - buffers.input_left);
	*filled = room - buffers.output_left;
	TRY_ALLOC(step != NO_MEMORY, err);
	if (step == MEMBER_ENDED)
		end_member(decompressor);
	else if (step == BROKEN)
		give_up(decompressor, "is damaged");
	else if (!offered && !*filled)
		give_up(decompressor, "is cut short");
	return SIFT_OK;
}

static enum sift_status read_contents(struct stream *stream, uint8_t *buffer, size_t room, size_t *filled,
				      struct sift_error *err)
{
	struct decompressor *decompressor = stream->context;
	for (*filled = 0; !*filled && !decompressor->ended;)
		TRY(decompressor->codec ? take_step(decompressor, buffer, MIN(room, UINT32_MAX), filled, err)
					: begin_member(decompressor, err));
	return SIFT_OK;
}

enum sift_status decompress_stream(struct stream *stream, const char *path, struct notes *notes,
				   struct decompressor **made, struct sift_error *err)
{
	const struct codec *codec;
	*made = NULL;
	TRY(find_codec(stream, &codec, err));
	if (!codec)
		return SIFT_OK;
	TRY_ALLOC(*made = malloc(sizeof **made), err);
	**made = (struct decompressor){ *stream, path, notes };
	*stream = (struct stream){ .pool = stream->pool, .source = read_contents, .context = *made, .fd = -1 };
	return SIFT_OK;
}

void decompressor_free(struct decompressor **decompressor)
{
	if (!*decompressor)
		return;
	end_member(*decompressor);
	stream_close(&(*decompressor)->input);
	free(TAKE(*decompressor));
}
