#include "base/pages.h"

#include <malloc.h>
#include <sys/mman.h>

/* The advice covers the whole block, as a mapping that it had split could no longer grow without being copied. */
void *with_huge_pages(void *block)
{
	size_t size = malloc_usable_size(block);
	if (size >= HUGE_PAGE_SIZE) {
		size_t before = (uintptr_t)block % (size_t)getpagesize();
		madvise((char *)block - before, before + size, MADV_HUGEPAGE);
	}
	return block;
}

void *allocate_huge_pages(size_t size)
{
	return with_huge_pages(aligned_alloc(HUGE_PAGE_SIZE, size));
}

/* Fresh memory that is read before it is written faults twice, and the second time interrupts every other thread. */
void *calloc_scattered(size_t count, size_t size)
{
	void *block = with_huge_pages(reallocarray(NULL, count, size));
	return block ? memset(block, 0, count * size) : NULL;
}
