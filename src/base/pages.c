#include "base/pages.h"

#include <sys/mman.h>

void prefer_huge_pages(void *start, size_t size)
{
	size_t before = (size_t)(round_up((uintptr_t)start, HUGE_PAGE_SIZE) - (uintptr_t)start);
	if (size >= before + HUGE_PAGE_SIZE)
		madvise((char *)start + before, (size - before) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE, MADV_HUGEPAGE);
}

void *calloc_scattered(size_t count, size_t size)
{
	void *slots = calloc(count, size);
	if (slots)
		prefer_huge_pages(slots, count * size);
	return slots;
}
