#include "analysis/syscalls/totals.h"

#include <math.h>

struct call_total *call_total_of(struct call_totals *totals, uint32_t name_id, const struct syscall *syscall)
{
	union table_value *place = table_put(&totals->by_name, name_id, 0);
	if (place && !place->number && vec_append(&totals->list, (struct call_total){ syscall }))
		place->number = totals->list.count;
	return place && place->number ? &totals->list.items[place->number - 1] : NULL;
}

bool call_total_count(struct call_total *total, uint32_t error)
{
	total->calls++;
	if (!error)
		return true;
	total->failures++;
	vec_each(known, &total->errors)
		if (known->error == error) {
			known->count++;
			return true;
		}
	return vec_append(&total->errors, (struct error_count){ error, 1 });
}

void call_total_time(struct call_total *total, uint64_t duration)
{
	total->shortest = total->timed++ ? MIN(total->shortest, duration) : duration;
	total->longest = MAX(total->longest, duration);
	total->sum += duration;
	/* Welford's method. */
	double deviation = (double)duration - total->mean;
	total->mean += deviation / (double)total->timed;
	total->squared_deviations += deviation * ((double)duration - total->mean);
}

double call_total_spread(const struct call_total *total)
{
	double count = (double)total->timed;
	return count > 1 && total->mean > 0 ? 100 * sqrt(total->squared_deviations / (count - 1) / count) / total->mean
					    : 0;
}

static int compare_totals(const void *left, const void *right)
{
	const struct call_total *a = left, *b = right;
	return COMPARE(b->sum, a->sum) ?: COMPARE(a->syscall->number, b->syscall->number) ?: strcmp(a->syscall->name, b->syscall->name);
}

static int compare_errors(const void *left, const void *right)
{
	const struct error_count *a = left, *b = right;
	return COMPARE(a->error, b->error);
}

void call_totals_rank(struct call_totals *totals)
{
	vec_sort(&totals->list, compare_totals);
	vec_each(total, &totals->list)
		vec_sort(&total->errors, compare_errors);
}

void call_totals_free(struct call_totals *totals)
{
	vec_each(total, &totals->list)
		vec_free(&total->errors);
	vec_free(&totals->list);
	table_free(&totals->by_name);
}
