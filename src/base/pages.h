/* Memory that is large and soon used all over, for which huge pages save most page faults and TLB misses. */
#pragma once

#include "base/util.h"

enum { HUGE_PAGE_SIZE = 2 * 1024 * 1024 };

/* Asks for them under a block from malloc(), if it is large. Gives the block, which may be NULL. */
void *with_huge_pages(void *block);
/* Like malloc(), for a multiple of HUGE_PAGE_SIZE. */
void *allocate_huge_pages(size_t size);
/* calloc() for the slots of a hash table. */
void *calloc_scattered(size_t count, size_t size);
