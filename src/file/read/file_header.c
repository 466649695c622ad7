#include "file/read/file_header.h"

#include <inttypes.h>

#include "base/io.h"
#include "file/features.h"
#include "file/limits.h"
#include "file/read/header_records.h"

/* Feature numbers that only these recorders write. */
enum { SIMPLEPERF_FIRST_FEATURE = 128, HIPERF_FIRST_FEATURE = 192 };

struct section {
	uint64_t offset, size;
};

struct file {
	struct recording *recording;
	int fd;
	uint64_t size;
	uint64_t loaded; /* sections do not overlap, so all of them together fit into the file */
};

static struct section cursor_section(struct cursor *in)
{
	uint64_t offset = cursor_u64(in);
	return (struct section){ offset, cursor_u64(in) };
}

static bool lies_within(const struct file *file, struct section section)
{
	return section.offset <= file->size && section.size <= file->size - section.offset;
}

/* SIFT_CORRUPT if the file does not hold the section. */
static enum sift_status load(struct file *file, struct section section, const char *what, struct span *bytes,
			     struct sift_error *err)
{
	*bytes = (struct span){ 0 };
	if (section.size == 0)
		return SIFT_OK;
	if (!lies_within(file, section))
		return fail_at(err, SIFT_CORRUPT, section.offset, "the file ends before the end of %s", what);
	if (section.size > MAX_SECTION_SIZE || file->loaded + section.size > 2 * file->size)
		return fail_at(err, SIFT_CORRUPT, section.offset, "the size of %s is beyond belief", what);
	file->loaded += section.size;

	uint8_t *data = arena_alloc(&file->recording->arena, (size_t)section.size);
	TRY_ALLOC(data, err);
	int64_t count = read_fully_at(file->fd, data, (size_t)section.size, section.offset);
	if (count < 0)
		return fail_at(err, SIFT_IO, section.offset, "cannot read %s: %m", what);
	*bytes = (struct span){ data, (size_t)count };
	return SIFT_OK;
}

/* For the sections without which the samples can still be read. */
static enum sift_status tolerate(const struct file *file, enum sift_status status, const char *loss,
				 const struct sift_error *err)
{
	if (status != SIFT_CORRUPT)
		return status;
	notes_count(file->recording->notes, NOTE_DAMAGE, "%s: %s; %s", file->recording->path, err->message, loss);
	return SIFT_OK;
}

static enum sift_status read_events(struct file *file, struct section table, uint64_t entry_size,
				    struct sift_error *err)
{
	bool big_endian = file->recording->big_endian;
	if (entry_size < ATTR_FIRST_SIZE + SECTION_SIZE || table.size < entry_size)
		return fail_at(err, SIFT_CORRUPT, 16, "the header lists no events");
	struct span bytes;
	TRY(load(file, table, "the event table", &bytes, err));

	for (struct cursor in = cursor_over(bytes, big_endian); cursor_left(&in) >= entry_size;) {
		uint64_t offset = table.offset + cursor_position(&in);
		struct cursor entry = cursor_slice(&in, entry_size);
		struct attr attr;
		attr_read(&entry, &attr);
		if (cursor_overran(&entry))
			return fail_at(err, SIFT_CORRUPT, offset, "an event's attributes have an impossible size");
		cursor_seek(&entry, entry_size - SECTION_SIZE);

		struct span id_bytes;
		TRY(tolerate(file, load(file, cursor_section(&entry), "an event's ids", &id_bytes, err),
			     "its samples may be lost", err));
		struct cursor ids = cursor_over(id_bytes, big_endian);
		TRY(events_add(&file->recording->events, &attr, cursor_words(&ids, id_bytes.size / sizeof(uint64_t)),
			       NULL, err));
	}
	return SIFT_OK;
}

static void read_feature_bitmap(struct cursor *in, bool big_endian, uint64_t bitmap[FEATURE_BITS / 64])
{
	for (size_t i = 0; i < FEATURE_BITS / 64; i++)
		bitmap[i] = cursor_u64(in);
	/* A 32-bit writer stores 32-bit words, which in its byte order puts the usual features into the high half. */
	if (big_endian && !(bitmap[0] & BIT(FEATURE_HOSTNAME)) && bitmap[0] & BIT(32 + FEATURE_HOSTNAME))
		for (size_t i = 0; i < FEATURE_BITS / 64; i++)
			bitmap[i] = bitmap[i] << 32 | bitmap[i] >> 32;
}

static enum sift_status read_features(struct file *file, const uint64_t bitmap[FEATURE_BITS / 64], uint64_t offset,
				      struct sift_error *err)
{
	static const char loss[] = "header features such as event names and build ids are missing";
	struct recording *recording = file->recording;
	for (uint32_t feature = 0; feature < FEATURE_BITS; feature++) {
		if (!(bitmap[feature / 64] & BIT(feature % 64)))
			continue;
		struct span entry, bytes;
		enum sift_status status =
			load(file, (struct section){ offset, SECTION_SIZE }, "the feature table", &entry, err);
		if (status != SIFT_OK)
			return tolerate(file, status, loss, err);
		offset += SECTION_SIZE;

		struct cursor in = cursor_over(entry, recording->big_endian);
		struct section section = cursor_section(&in);
		status = load(file, section, "a feature section", &bytes, err);
		if (status == SIFT_OK) {
			recording->features[feature] = (struct feature_section){ true, section.offset, bytes };
			TRY(feature_adopt(recording, feature, err));
		}
		TRY(tolerate(file, status, loss, err));
	}
	return SIFT_OK;
}

enum sift_status file_header_read(struct recording *recording, int fd, uint64_t size, bool *finished,
				  struct sift_error *err)
{
	struct file file = { .recording = recording, .fd = fd, .size = size };
	struct span bytes;
	TRY(load(&file, (struct section){ 0, FILE_HEADER_SIZE }, "its header", &bytes, err));
	struct cursor in = cursor_over(bytes, recording->big_endian);
	cursor_skip(&in, sizeof(uint64_t));
	uint64_t header_size = cursor_u64(&in), entry_size = cursor_u64(&in);
	struct section attrs = cursor_section(&in), data = cursor_section(&in);
	cursor_section(&in);
	if (header_size < OLD_FILE_HEADER_SIZE)
		return fail_at(err, SIFT_CORRUPT, 8, "the header claims to be %" PRIu64 " bytes long", header_size);
	if (data.offset < OLD_FILE_HEADER_SIZE || data.offset > INT64_MAX)
		return fail_at(err, SIFT_CORRUPT, 40, "the header puts the records at offset %#" PRIx64, data.offset);

	uint64_t bitmap[FEATURE_BITS / 64] = { 0 };
	if (header_size >= FILE_HEADER_SIZE)
		read_feature_bitmap(&in, recording->big_endian, bitmap);
	if (bitmap[HIPERF_FIRST_FEATURE / 64])
		recording->recorder = RECORDER_HIPERF;
	else if (bitmap[SIMPLEPERF_FIRST_FEATURE / 64])
		recording->recorder = RECORDER_SIMPLEPERF;

	TRY(read_events(&file, attrs, entry_size, err));
	recording->data_offset = data.offset;
	recording->data_size = MIN(data.size, INT64_MAX - data.offset);
	*finished = data.size != 0;
	return *finished ? read_features(&file, bitmap, data.offset + recording->data_size, err) : SIFT_OK;
}
