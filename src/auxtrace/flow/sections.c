#include "auxtrace/flow/sections.h"

#include "base/io.h"

/* A longer section is cut anyway, and the rest is lost up to the next place to start at. */
enum { LEAST_SECTION = 8 << 10, MOST_SECTION = 64 << 20, READ_SIZE = 64 << 10 };

/* Appends bytes of an extent. A file that has shrunk gives fewer. */
static enum sift_status read_extent(const struct flow_trace *trace, const struct flow_extent *extent, uint64_t from,
				    size_t size, flow_bytes *bytes, struct sift_error *err)
{
	TRY_ALLOC(vec_reserve(bytes, bytes->count + size + 1), err);
	int64_t count = read_fully_at(extent->fd, bytes->items + bytes->count, size, extent->position + from);
	if (count < 0)
		return fail_at(err, SIFT_IO, extent->position + from, "cannot read the trace: %m");
	if (!trace->watched || trace->watched->fd != extent->fd ||
	    file_is_intact(trace->watched, extent->position + from))
		bytes->count += (size_t)count;
	return SIFT_OK;
}

static size_t waiting_size(const struct section_reader *reader)
{
	return reader->waiting.count - reader->taken;
}

static bool can_read_on(const struct section_reader *reader)
{
	return reader->next_extent < reader->extents->count && (reader->read_of_extent || !waiting_size(reader) ||
								reader->extents->items[reader->next_extent].continues);
}

static enum sift_status read_on(struct section_reader *reader, struct sift_error *err)
{
	const struct flow_extent *extent = &reader->extents->items[reader->next_extent];
	size_t size = (size_t)MIN(extent->size - reader->read_of_extent, (uint64_t)READ_SIZE);
	if (reader->taken) {
		reader->waiting.count = waiting_size(reader);
		memmove(reader->waiting.items, reader->waiting.items + reader->taken, reader->waiting.count);
		reader->taken = 0;
	}
	TRY(read_extent(reader->trace, extent, reader->read_of_extent, size, &reader->waiting, err));
	reader->read_of_extent += size;
	if (reader->read_of_extent == extent->size) {
		reader->next_extent++;
		reader->read_of_extent = 0;
	}
	return SIFT_OK;
}

static const struct flow_extent *first_extent(struct section_reader *reader)
{
	const struct flow_extent *extents = reader->extents->items;
	while (reader->first_extent + 1 < reader->extents->count &&
	       reader->offset - reader->first_extent_offset >= extents[reader->first_extent].size)
		reader->first_extent_offset += extents[reader->first_extent++].size;
	return &extents[reader->first_extent];
}

/* The first cut from `from` on in the waiting bytes, or their size. */
static size_t find_cut(struct section_reader *reader, size_t from)
{
	const struct flow_trace *trace = reader->trace;
	size_t size = waiting_size(reader);
	if (!trace->decoder->find_sync || from >= size)
		return size;
	return from +
	       trace->decoder->find_sync(trace->trace, first_extent(reader),
					 (struct span){ reader->waiting.items + reader->taken + from, size - from });
}

enum sift_status next_section(struct section_reader *reader, flow_bytes *bytes, struct flow_section *section,
			      struct sift_error *err)
{
	size_t cut = find_cut(reader, LEAST_SECTION);
	while (cut + FLOW_LOOKAHEAD > waiting_size(reader) && cut < MOST_SECTION && can_read_on(reader)) {
		TRY(read_on(reader, err));
		/* A place to start at may have been only partly read. */
		cut = find_cut(reader, MAX(cut, LEAST_SECTION + FLOW_LOOKAHEAD) - FLOW_LOOKAHEAD);
	}
	*section = (struct flow_section){ 0 };
	if (!cut)
		return SIFT_OK;
	size_t size = MIN(cut + FLOW_LOOKAHEAD, waiting_size(reader));
	TRY_ALLOC(vec_reserve(bytes, size), err);
	memcpy(bytes->items, reader->waiting.items + reader->taken, size);
	*section = (struct flow_section){ { bytes->items, cut }, size - cut, reader->offset, first_extent(reader) };
	reader->taken += cut;
	reader->offset += cut;
	return SIFT_OK;
}

/* From the last place to start at, which has a time and so occurs only once; without the padding. */
static struct span telling_end(const struct flow_trace *trace, const struct flow_extent *extent,
			       const flow_bytes *bytes)
{
	struct span end = { 0 };
	for (size_t at = 0; at < bytes->count; at++) {
		at += trace->decoder->find_sync(trace->trace, extent,
						(struct span){ bytes->items + at, bytes->count - at });
		if (at < bytes->count)
			end = (struct span){ bytes->items + at, bytes->count - at };
	}
	for (uint32_t padding = 0; padding < 7 && end.size && !end.data[end.size - 1]; padding++)
		end.size--;
	return end;
}

enum sift_status trim_overlaps(const struct flow_trace *trace, flow_extents *extents, struct sift_error *err)
{
	AUTO_VEC flow_bytes earlier = { 0 }, later = { 0 };
	for (size_t i = 0; i < extents->count && trace->decoder->find_sync; i++) {
		struct flow_extent *extent = &extents->items[i];
		SWAP(earlier, later);
		later.count = 0;
		TRY(read_extent(trace, extent, 0, (size_t)extent->size, &later, err));
		struct span end = telling_end(trace, extent, &earlier);
		const uint8_t *found = end.size ? memmem(later.items, later.count, end.data, end.size) : NULL;
		extent->continues = found;
		if (!found)
			continue;
		size_t repeated = (size_t)(found - later.items) + end.size;
		uint64_t padding = (uint64_t)(earlier.items + earlier.count - (end.data + end.size));
		extent[-1].size -= MIN(padding, extent[-1].size);
		extent->position += repeated;
		extent->size -= repeated;
	}
	return SIFT_OK;
}
