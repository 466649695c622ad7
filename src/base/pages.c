#include "base/pages.h"

#include <sys/mman.h>

/* Only advice, and only for the whole huge pages within. */
static void prefer_huge_pages(void *start, size_t size)
{
	size_t before = (size_t)(round_up((uintptr_t)start, HUGE_PAGE_SIZE) - (uintptr_t)start);
	if (size >= before + HUGE_PAGE_SIZE)
		madvise((char *)start + before, (size - before) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE, MADV_HUGEPAGE);
}

void *allocate_huge_pages(size_t size)
{
	void *pages = aligned_alloc(HUGE_PAGE_SIZE, size);
	if (pages)
		prefer_huge_pages(pages, size);
	return pages;
}

void *calloc_scattered(size_t count, size_t size)
{
	void *slots = calloc(count, size);
	if (slots)
		prefer_huge_pages(slots, count * size);
	return slots;
}
