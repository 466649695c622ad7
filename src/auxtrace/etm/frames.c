#include "auxtrace/etm/frames.h"

/* Frames are read straight from their bytes, of which there are always ETM_FRAME_SIZE. */
enum { FLAGS_PLACE = ETM_FRAME_SIZE - 1 };
/* Trace info, an address with its context, and the atoms that may come before those. */
enum { SYNC_SEQUENCE_SIZE = 48 };

static const uint8_t alignment[12] = { [11] = 0x80 };

static bool is_barrier(const uint8_t bytes[ETM_FRAME_SIZE])
{
	return memcmp(bytes, "\xff\xff\xff\x7f\xff\xff\xff\x7f\xff\xff\xff\x7f\xff\xff\xff\x7f", ETM_FRAME_SIZE) == 0;
}

/* An even byte is an id if its lowest bit is set. Its bit among the flags then delays the id by one byte. */
bool etm_unpack_frame(const uint8_t bytes[ETM_FRAME_SIZE], uint8_t *id, struct etm_frame *frame)
{
	if (UNLIKELY(is_barrier(bytes))) {
		*id = ETM_NO_ID;
		frame->count = 0;
		return false;
	}
	struct etm_frame_part *part = frame->parts;
	uint8_t size = 0;
	*part = (struct etm_frame_part){ .id = *id };
	for (uint32_t at = 0; at < ETM_FRAME_SIZE; at += 2) {
		bool flag = bytes[FLAGS_PLACE] >> at / 2 & 1, has_next = at + 1 < FLAGS_PLACE;
		bool changes = bytes[at] & 1 && bytes[at] >> 1 != part->id;
		uint8_t before = size;
		if (!(bytes[at] & 1))
			frame->data[size++] = bytes[at] | flag;
		if (has_next)
			frame->data[size++] = bytes[at + 1];
		if (changes) {
			uint8_t start = flag ? size : before;
			part->size = start - part->start;
			*++part = (struct etm_frame_part){ bytes[at] >> 1, (uint8_t)at, start };
		}
	}
	part->size = size - part->start;
	frame->count = (uint32_t)(part - frame->parts) + 1;
	*id = part->id;
	return true;
}

static bool is_wanted(const struct etm_sieve *sieve, uint8_t id)
{
	return id != ETM_NO_ID && id < ETM_ID_LIMIT && (id == sieve->wanted || sieve->wanted == ETM_ANY_ID);
}

static bool has_ids(const uint8_t bytes[ETM_FRAME_SIZE])
{
	return (bytes[0] | bytes[2] | bytes[4] | bytes[6] | bytes[8] | bytes[10] | bytes[12] | bytes[14]) & 1;
}

size_t etm_sift(struct etm_sieve *sieve, struct span *bytes, uint8_t *into)
{
	size_t size = 0, used = 0;
	sieve->at_barrier = false;
	if (!sieve->framed)
		memcpy(into, bytes->data, size = used = bytes->size);
	for (; bytes->size - used >= ETM_FRAME_SIZE && !sieve->at_barrier; used += ETM_FRAME_SIZE) {
		if (!is_wanted(sieve, sieve->id) && !has_ids(bytes->data + used))
			continue;
		struct etm_frame frame;
		sieve->at_barrier = !etm_unpack_frame(bytes->data + used, &sieve->id, &frame);
		for (const struct etm_frame_part *part = frame.parts; part < frame.parts + frame.count; part++) {
			if (!is_wanted(sieve, part->id))
				continue;
			memcpy(into + size, frame.data + part->start, part->size);
			size += part->size;
		}
	}
	bytes->size = sieve->at_barrier ? used : bytes->size;
	return size;
}

ptrdiff_t etm_bytes_after_alignment(struct span bytes)
{
	const uint8_t *found = memmem(bytes.data, bytes.size, alignment, sizeof alignment);
	return found ? bytes.data + bytes.size - found - (ptrdiff_t)sizeof alignment : -1;
}

static bool starts_afresh(struct etm_sieve sieve, struct span reach)
{
	uint8_t own[ETM_SYNC_REACH];
	sieve.id = ETM_NO_ID;
	size_t size = etm_sift(&sieve, &reach, own);
	return !sieve.at_barrier && etm_bytes_after_alignment((struct span){ own, size }) >= SYNC_SEQUENCE_SIZE;
}

size_t etm_find_sync(struct etm_sieve sieve, struct span bytes)
{
	if (!sieve.framed) {
		ptrdiff_t after = etm_bytes_after_alignment(bytes);
		return after < SYNC_SEQUENCE_SIZE ? bytes.size : bytes.size - (size_t)after - sizeof alignment;
	}
	for (size_t at = 0; at + ETM_SYNC_REACH <= bytes.size; at += ETM_SYNC_REACH / 2)
		if (starts_afresh(sieve, (struct span){ bytes.data + at, ETM_SYNC_REACH }))
			return at;
	return bytes.size;
}
