#include "cli/allocator.h"

#include <malloc.h>

#include "base/pages.h"

enum { HUGE_HEAP_SIZE = 128 << 20, THREADS_PER_HEAP = 4, USUAL_MMAP_MAX = 65536 };

/*
 * Page faults take a fifth of a short run. So the heap is grown once, by a block that is never touched, and keeps that
 * block's advice after it is freed.
 */
void tune_allocator(void)
{
	mallopt(M_ARENA_MAX, (int)howmany(sysconf(_SC_NPROCESSORS_ONLN), THREADS_PER_HEAP));
	mallopt(M_TRIM_THRESHOLD, 2 * HUGE_HEAP_SIZE);
	mallopt(M_MMAP_THRESHOLD, HUGE_PAGE_SIZE);
	mallopt(M_MMAP_MAX, 0);
	free(with_huge_pages(malloc(HUGE_HEAP_SIZE)));
	mallopt(M_MMAP_MAX, USUAL_MMAP_MAX);
}
