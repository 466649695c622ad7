#include "base/parallel_sort.h"

#include "base/parallel.h"

/* Fewer items are sorted sooner than a thread starts. */
enum { LEAST_PIECE = 2048 };

struct sorting {
	uint8_t *items, *spare;
	size_t count, size;
	size_t piece; /* how many items are in order together, once the pieces are sorted */
	item_comparer *compare;
	void *context;
};

static uint8_t *piece_start(const struct sorting *sorting, size_t index)
{
	return sorting->items + MIN(index * sorting->piece, sorting->count) * sorting->size;
}

static bool sort_piece(void *context, size_t index, uint32_t worker)
{
	(void)worker;
	const struct sorting *sorting = context;
	uint8_t *start = piece_start(sorting, index), *end = piece_start(sorting, index + 1);
	qsort_r(start, (size_t)(end - start) / sorting->size, sorting->size, sorting->compare, sorting->context);
	return true;
}

static bool merge_pair(void *context, size_t index, uint32_t worker)
{
	(void)worker;
	const struct sorting *sorting = context;
	uint8_t *to = piece_start(sorting, 2 * index), *right = piece_start(sorting, 2 * index + 1);
	const uint8_t *right_end = piece_start(sorting, 2 * index + 2);
	uint8_t *left = sorting->spare + (to - sorting->items);
	const uint8_t *left_end = mempcpy(left, to, (size_t)(right - to));
	while (left < left_end) {
		uint8_t **from =
			right < right_end && sorting->compare(right, left, sorting->context) < 0 ? &right : &left;
		to = mempcpy(to, *from, sorting->size);
		*from += sorting->size;
	}
	return true;
}

void parallel_sort(uint32_t jobs, void *items, size_t count, size_t size, item_comparer *compare, void *context)
{
	size_t pieces = MIN(jobs, count / LEAST_PIECE);
	AUTO_FREE uint8_t *spare = pieces > 1 ? reallocarray(NULL, count, size) : NULL;
	if (!spare) {
		if (count > 1)
			qsort_r(items, count, size, compare, context);
		return;
	}
	struct sorting sorting = { items, spare, count, size, howmany(count, pieces), compare, context };
	(void)!parallel_for(jobs, pieces, sort_piece, &sorting);
	for (; sorting.piece < count; sorting.piece *= 2)
		(void)!parallel_for(jobs, howmany(count, 2 * sorting.piece), merge_pair, &sorting);
}
