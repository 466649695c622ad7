#pragma once

#include "base/util.h"

typedef int item_comparer(const void *left, const void *right, void *context);

/* qsort_r() on up to `jobs` threads. It is as stable as that is. */
void parallel_sort(uint32_t jobs, void *items, size_t count, size_t size, item_comparer *compare, void *context);
