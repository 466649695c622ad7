/* The sums and the order of the rows. */
#include "analysis/locks/lock_stats.h"

void lock_row_add_waits(struct lock_row *row, uint64_t count, uint64_t total, uint64_t least, uint64_t most)
{
	uint64_t *figures = row->figures;
	if (!count)
		return;
	figures[WAIT_MIN] = row->timed ? MIN(figures[WAIT_MIN], least) : least;
	figures[WAIT_MAX] = MAX(figures[WAIT_MAX], most);
	figures[WAIT_TOTAL] += MIN(total, UINT64_MAX - figures[WAIT_TOTAL]);
	row->timed += count;
	figures[AVG_WAIT] = figures[WAIT_TOTAL] / row->timed;
}

const char *lock_row_name(const struct lock_stats *stats, const struct lock_row *row)
{
	return stats->options->grouping == BY_THREAD ? row->task->thread->last_name : row->name;
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(((const struct lock_row *)left)->name, ((const struct lock_row *)right)->name);
}

static void join_rows(struct lock_row *row, const struct lock_row *other)
{
	const uint64_t *figures = other->figures;
	row->figures[ACQUIRED] += figures[ACQUIRED];
	row->figures[CONTENDED] += figures[CONTENDED];
	lock_row_add_waits(row, other->timed, figures[WAIT_TOTAL], figures[WAIT_MIN], figures[WAIT_MAX]);
	row->number = MIN(row->number, other->number);
	row->broken |= other->broken;
}

void lock_stats_combine(struct lock_stats *stats)
{
	vec_each(row, &stats->rows)
		row->name = lock_row_name(stats, row);
	vec_sort_and_join(&stats->rows, compare_names, join_rows);
}

static int compare_figures(const void *left, const void *right, void *figure)
{
	const struct lock_row *a = left, *b = right;
	enum lock_figure key = *(enum lock_figure *)figure;
	return COMPARE(b->figures[key], a->figures[key]) ?: COMPARE(b->figures[WAIT_TOTAL], a->figures[WAIT_TOTAL]) ?: COMPARE(a->number, b->number);
}

void lock_stats_sort(struct lock_stats *stats, enum lock_figure key)
{
	if (stats->rows.count > 1)
		qsort_r(stats->rows.items, stats->rows.count, sizeof *stats->rows.items, compare_figures, &key);
}

static int compare_locks(const void *left, const void *right)
{
	const struct lock_row *a = left, *b = right;
	return compare_names(a, b) ?: COMPARE(a->address, b->address);
}

static int compare_threads(const void *left, const void *right)
{
	return COMPARE((*(const struct task *const *)left)->tid, (*(const struct task *const *)right)->tid);
}

void lock_stats_sort_for_listing(struct lock_stats *stats)
{
	vec_sort(&stats->rows, compare_locks);
	vec_sort(&stats->threads, compare_threads);
}
