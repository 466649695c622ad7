#include "live/stat/comparison.h"

#include <math.h>

static enum sift_status run_side(struct command_comparison *comparison, struct counting *counting, size_t side,
				 struct sift_error *err)
{
	const struct count_table *table = &counting->table;
	TRY(counting_run_aside(counting, "--pre", comparison->before, err));
	if (counting->interrupted)
		return SIFT_OK;
	TRY(counting_run(counting, (char *const[]){ "/bin/sh", "-c", (char *)comparison->lines[side], NULL }, err));
	if (counting->supervisor.command.status && !counting->interrupted)
		return fail(err, SIFT_IO,
			    "'%s' ended with status %d, so its counts would mislead; add '|| true' if that is meant",
			    comparison->lines[side], counting->supervisor.command.status);
	for (size_t i = 0; i < table->plan->events.count; i++)
		comparison->rows.items[i].latest[side] =
			is_uncounted(count_at(table, i, 0)) ? NAN : count_at(table, i, 0)->value;
	vec_last(&comparison->rows).latest[side] = (double)table->times[TOOL_DURATION] / 1e6;
	return counting_run_aside(counting, "--post", comparison->after, err);
}

enum sift_status compare_commands(struct command_comparison *comparison, struct counting *counting,
				  struct sift_error *err)
{
	TRY_ALLOC(vec_extend_to(&comparison->rows, counting->plan->events.count + 1), err);
	for (uint32_t pair = 0; pair <= comparison->pairs && !counting->interrupted; pair++) {
		/* Each goes first in every other pair, as the second may find the caches warm. */
		TRY(run_side(comparison, counting, pair % 2, err));
		TRY(run_side(comparison, counting, !(pair % 2), err));
		vec_each(row, &comparison->rows) {
			if (!pair || counting->interrupted || isnan(row->latest[0] + row->latest[1]))
				continue;
			series_add(&row->sides[0], row->latest[0]);
			series_add(&row->sides[1], row->latest[1]);
			series_add(&row->difference, row->latest[1] - row->latest[0]);
		}
	}
	return vec_last(&comparison->rows).difference.count > 1
		       ? SIFT_OK
		       : fail(err, SIFT_IO, "a comparison needs two whole pairs of runs");
}
