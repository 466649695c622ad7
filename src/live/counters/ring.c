#include "live/counters/ring.h"

#include <errno.h>
#include <sys/mman.h>

static enum sift_status refuse_mapping(size_t size, struct sift_error *err)
{
	return fail(err, SIFT_IO, "cannot map a buffer of %zu KiB (%m)%s", size / 1024,
		    errno == EPERM ? ": ask for less with -m, or raise kernel.perf_event_mlock_kb or `ulimit -l`" : "");
}

enum sift_status ring_map(struct ring *ring, int fd, size_t size, size_t aux_size, struct sift_error *err)
{
	size_t total = (size_t)getpagesize() + size;
	void *memory = mmap(NULL, total, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		return refuse_mapping(size, err);
	*ring = (struct ring){ .page = memory, .size = size };
	if (!aux_size)
		return SIFT_OK;
	ring->page->aux_offset = total;
	ring->page->aux_size = aux_size;
	memory = mmap(NULL, aux_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)total);
	if (memory == MAP_FAILED)
		return refuse_mapping(aux_size, err);
	ring->aux = memory;
	ring->aux_size = aux_size;
	return SIFT_OK;
}

void ring_unmap(struct ring *ring)
{
	if (ring->aux)
		munmap(ring->aux, ring->aux_size);
	if (ring->page)
		munmap(ring->page, (size_t)getpagesize() + ring->size);
	*ring = (struct ring){ 0 };
}

static void copy_around(const uint8_t *buffer, size_t size, uint64_t from, size_t count, struct out *into)
{
	size_t start = (size_t)from & (size - 1), first = MIN(count, size - start);
	out_bytes(into, buffer + start, first);
	out_bytes(into, buffer, count - first);
}

/* The kernel publishes `head` after the bytes, and reuses none of them until `tail` has passed. */
static uint64_t take(const uint8_t *buffer, size_t size, const __u64 *head, __u64 *tail, struct out *into)
{
	uint64_t from = *tail, to = __atomic_load_n(head, __ATOMIC_ACQUIRE);
	copy_around(buffer, size, from, (size_t)MIN(to - from, size), into);
	__atomic_store_n(tail, to, __ATOMIC_RELEASE);
	return from;
}

void ring_take(struct ring *ring, struct out *into)
{
	if (ring->page)
		take((uint8_t *)ring->page + getpagesize(), ring->size, &ring->page->data_head, &ring->page->data_tail,
		     into);
}

void ring_peek(struct ring *ring, uint32_t type, struct out *into)
{
	if (!ring->page)
		return;
	const uint8_t *buffer = (uint8_t *)ring->page + getpagesize();
	uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	struct perf_event_header header = { .size = 1 };
	/* Records are aligned, so a header never wraps. */
	for (ring->peeked = MAX(ring->peeked, ring->page->data_tail); ring->peeked < head && header.size;
	     ring->peeked += header.size) {
		memcpy(&header, buffer + (ring->peeked & (ring->size - 1)), sizeof header);
		if (header.type == type)
			copy_around(buffer, ring->size, ring->peeked, MIN(header.size, ring->size), into);
	}
}

uint64_t ring_take_aux(struct ring *ring, struct out *into)
{
	return ring->aux ? take(ring->aux, ring->aux_size, &ring->page->aux_head, &ring->page->aux_tail, into) : 0;
}

bool next_taken_record(struct cursor *in, struct record *record)
{
	*record = (struct record){ .data = in->at, .big_endian = HOST_BIG_ENDIAN };
	record->type = cursor_u32(in);
	record->misc = cursor_u16(in);
	record->size = cursor_u16(in);
	cursor_skip(in, (uint64_t)record->size - RECORD_HEADER_SIZE);
	return !cursor_overran(in);
}
