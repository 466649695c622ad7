#include "export/html/spots.h"

static int compare_functions(const struct frame *a, const struct frame *b)
{
	int order = COMPARE(a->object ? a->object->id : UINT64_MAX, b->object ? b->object->id : UINT64_MAX);
	order = order ?: COMPARE(a->symbol ? a->symbol->start : UINT64_MAX, b->symbol ? b->symbol->start : UINT64_MAX);
	return order ?: COMPARE((uintptr_t)a->symbol, (uintptr_t)b->symbol) ?: COMPARE(a->mode, b->mode);
}

static int compare_instructions(const void *left, const void *right)
{
	const struct spot *a = left, *b = right;
	int order = compare_functions(a->frame, b->frame) ?: COMPARE(a->frame->address, b->frame->address);
	return order ?: COMPARE(a->has_skid, b->has_skid) ?: COMPARE(a->frame->id, b->frame->id);
}

static int compare_measures(const void *left, const void *right)
{
	const struct spot *a = left, *b = right;
	return compare_instructions(a, b) ?: COMPARE(a->measure, b->measure);
}

static int compare_runs(const void *left, const void *right)
{
	const struct spot_run *a = left, *b = right;
	return COMPARE(b->heat, a->heat) ?: COMPARE(a->first, b->first);
}

static void add_spot(struct spot *sum, const struct spot *part)
{
	sum->sampled |= part->sampled;
	sum->weight += part->weight;
	sum->heat += part->heat;
}

static bool find_heats(struct spots *spots)
{
	AUTO(table_free) struct table totals = { 0 };
	vec_sort_and_join(&spots->list, compare_measures, add_spot);
	vec_each(spot, &spots->list) {
		union table_value *total = table_put(&totals, spot->measure, 0);
		if (!total)
			return false;
		total->number += spot->weight;
	}
	/* They are joined in this order, as a sum of fractions depends on it. */
	size_t kept = 0;
	vec_each(spot, &spots->list) {
		spot->heat = (double)spot->weight / (double)(table_get(&totals, spot->measure, 0).number ?: 1);
		spot->touch = spot->site = NO_NUMBER;
		if (kept && !compare_instructions(&spots->list.items[kept - 1], spot))
			add_spot(&spots->list.items[kept - 1], spot);
		else
			spots->list.items[kept++] = *spot;
	}
	spots->list.count = kept;
	return true;
}

bool spots_rank(struct spots *spots)
{
	if (!find_heats(spots))
		return false;
	vec_each(spot, &spots->list) {
		bool starts_run = !spots->runs.count || compare_functions(spot[-1].frame, spot->frame);
		union table_value *place = table_put(&spots->by_frame, spot->frame->id, spot->has_skid);
		if (!place || (starts_run && !vec_append(&spots->runs, (struct spot_run){ spot })))
			return false;
		place->pointer = spot;
		vec_last(&spots->runs).count++;
		vec_last(&spots->runs).heat += spot->heat;
	}
	vec_sort(&spots->runs, compare_runs);
	return true;
}

struct spot *spot_of(const struct spots *spots, const struct frame *frame, bool has_skid)
{
	return table_get(&spots->by_frame, frame->id, has_skid).pointer;
}

void spots_free(struct spots *spots)
{
	vec_free(&spots->list);
	vec_free(&spots->runs);
	table_free(&spots->by_frame);
}
