#include "live/counters/ring.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/vec.h"

static enum sift_status refuse_mapping(size_t size, struct sift_error *err)
{
	return fail(err, SIFT_IO, "cannot map a buffer of %zu KiB (%m)%s", size / 1024,
		    errno == EPERM ? ": ask for less with -m, or raise kernel.perf_event_mlock_kb or `ulimit -l`" : "");
}

static void *map_buffer(int fd, size_t offset, size_t size, bool overwritten)
{
	return mmap(NULL, size, PROT_READ | (overwritten ? 0 : PROT_WRITE), MAP_SHARED, fd, (off_t)offset);
}

enum sift_status ring_map(struct ring *ring, int fd, size_t size, bool overwritten, struct sift_error *err)
{
	void *memory = map_buffer(fd, 0, (size_t)getpagesize() + size, overwritten);
	if (memory == MAP_FAILED)
		return refuse_mapping(size, err);
	*ring = (struct ring){ memory, size, fd };
	return SIFT_OK;
}

enum sift_status ring_map_aux(struct ring *ring, size_t size, bool overwritten, struct sift_error *err)
{
	ring->page->aux_offset = (size_t)getpagesize() + ring->size;
	ring->page->aux_size = size;
	void *memory = map_buffer(ring->fd, (size_t)ring->page->aux_offset, size, overwritten);
	if (memory == MAP_FAILED)
		return refuse_mapping(size, err);
	ring->aux = memory;
	ring->aux_size = size;
	ring->aux_overwritten = overwritten;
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

/* The head counts down, and the newest record starts there. The oldest may be partly overwritten. */
void ring_take_backward(struct ring *ring, struct out *into)
{
	const uint8_t *buffer = (uint8_t *)ring->page + getpagesize();
	uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	uint64_t fresh = MIN(ring->taken - head, ring->size);
	AUTO_VEC VEC(uint64_t) ends = { 0 };
	struct perf_event_header header;
	for (uint64_t at = 0; at < fresh; at += header.size) {
		memcpy(&header, buffer + ((head + at) & (ring->size - 1)), sizeof header);
		if (!header.size || at + header.size > fresh)
			break;
		if (!vec_append(&ends, at + header.size))
			into->failure = ENOMEM;
	}
	for (size_t i = ends.count; i--;) {
		uint64_t start = i ? ends.items[i - 1] : 0;
		copy_around(buffer, ring->size, head + start, (size_t)(ends.items[i] - start), into);
	}
	ring->taken = head;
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

/* Intel PT's head starts again from 0 at the buffer's end, so only bytes beyond the head show that it has been there.
 */
static bool has_wrapped_unseen(const struct ring *ring, uint64_t head)
{
	enum { TELLING_BYTES = 4096 };
	for (size_t at = MAX(head, ring->aux_size - TELLING_BYTES); at < ring->aux_size; at++)
		if (ring->aux[at])
			return true;
	return false;
}

uint64_t ring_take_aux(struct ring *ring, struct out *into)
{
	if (!ring->aux_overwritten)
		return ring->aux ? take(ring->aux, ring->aux_size, &ring->page->aux_head, &ring->page->aux_tail, into)
				 : 0;
	uint64_t head = __atomic_load_n(&ring->page->aux_head, __ATOMIC_ACQUIRE);
	if (head < ring->aux_size && has_wrapped_unseen(ring, head))
		head += round_up(ring->taken, ring->aux_size) + ring->aux_size;
	uint64_t count = MIN(head - ring->taken, ring->aux_size);
	copy_around(ring->aux, ring->aux_size, head - count, (size_t)count, into);
	ring->taken = head;
	return head - count;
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
