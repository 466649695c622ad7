/* Memory that is large and used at random, for which huge pages save most page faults and TLB misses. */
#pragma once

#include "base/util.h"

enum { HUGE_PAGE_SIZE = 2 * 1024 * 1024 };

/* Like malloc(), for a multiple of HUGE_PAGE_SIZE. */
void *allocate_huge_pages(size_t size);
/* calloc() for the slots of a hash table. */
void *calloc_scattered(size_t count, size_t size);
