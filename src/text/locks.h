/* The text of `lock report`, `lock contention` and `lock info`. */
#pragma once

#include "analysis/locks/lock_stats.h"

struct lock_style {
	enum lock_figure columns[LOCK_FIGURES];
	uint32_t column_count;
	uint32_t most_rows;
	const char *separator; /* NULL for aligned columns */
	bool quiet, verbose, stacks;
};

/* Its name in -k and -F. */
const char *lock_figure_name(enum lock_figure figure);

void print_lock_report(struct out *out, const struct lock_stats *stats, const struct lock_style *style);
void print_lock_contention(struct out *out, const struct lock_stats *stats, const struct lock_style *style);
void print_lock_threads(struct out *out, const struct lock_stats *stats);
void print_lock_addresses(struct out *out, const struct lock_stats *stats);
