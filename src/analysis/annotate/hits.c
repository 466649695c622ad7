#include "analysis/annotate/hits.h"

#include <ctype.h>

#include "symbols/names/brief.h"

bool hit_counter_add_as(struct hit_counter *counter, const struct visit *visit, const struct event *as, uint64_t period)
{
	if (!vec_extend_to(&counter->events, (size_t)as->index + 1))
		return false;
	struct event_hits *event = &counter->events.items[as->index];
	struct event_total sample = { 1, period };
	event_total_add(&event->total, sample);
	if (visit->filtered || !visit->frame->symbol)
		return true;
	bool has_skid = visit_has_skid(visit);
	size_t index = 2 * (size_t)visit->frame->id + has_skid;
	if (!vec_extend_to(&event->places, index + 1))
		return false;
	uint32_t *place = &event->places.items[index];
	if (!*place) {
		if (!vec_append(&counter->list, (struct hit_count){ visit->frame, as, has_skid }))
			return false;
		*place = (uint32_t)counter->list.count;
	}
	event_total_add(&counter->list.items[*place - 1].total, sample);
	return true;
}

void hit_counter_free(struct hit_counter *counter)
{
	vec_each(event, &counter->events)
		vec_free(&event->places);
	vec_free(&counter->list);
	vec_free(&counter->events);
}

/* Two symbols of JIT code may have one start; they lie in one array, so their pointers order them the same each run. */
static int compare_functions(const struct frame *frame, const struct object *object, const struct symbol *symbol)
{
	return COMPARE(frame->object->id, object->id) ?: COMPARE((uintptr_t)frame->symbol, (uintptr_t)symbol);
}

static int compare_hits(const void *left, const void *right)
{
	const struct hit_count *a = left, *b = right;
	int order = compare_functions(a->frame, b->frame->object, b->frame->symbol);
	return order ?: COMPARE(a->frame->address, b->frame->address) ?: COMPARE(a->event->index, b->event->index) ?: COMPARE(a->has_skid, b->has_skid);
}

static bool take_counts(struct hits *hits, const struct hit_counter *counter)
{
	if (!vec_extend_to(&hits->totals, counter->events.count))
		return false;
	vec_each(event, &counter->events)
		event_total_add(&hits->totals.items[event - counter->events.items], event->total);
	vec_each(hit, &counter->list)
		if (!vec_append(&hits->list, *hit))
			return false;
	return true;
}

static void add_hit(struct hit_count *sum, const struct hit_count *part)
{
	event_total_add(&sum->total, part->total);
	outcomes_add(&sum->outcomes, part->outcomes);
}

bool hits_merge(struct hits *hits, const struct hit_counter *counter)
{
	bool taken = take_counts(hits, counter);
	vec_sort_and_join(&hits->list, compare_hits, add_hit);
	return taken;
}

struct collector {
	struct hit_counter hits;
	struct block_counter *blocks;
};

static enum sift_status count_sample(void *state, const struct visit *visit, struct out *text, struct sift_error *err)
{
	(void)text;
	struct collector *collector = state;
	TRY_ALLOC(hit_counter_add(&collector->hits, visit) && block_counter_add(collector->blocks, visit), err);
	return SIFT_OK;
}

enum sift_status hits_collect(struct hits *hits, struct session *session, struct sift_error *err)
{
	AUTO_VEC VEC(struct collector) collectors = { 0 };
	struct consumer of_blocks;
	TRY_ALLOC(vec_extend_to(&collectors, session_jobs(session)) &&
			  blocks_start(&hits->blocks, session_jobs(session), &of_blocks),
		  err);
	for (size_t i = 0; i < collectors.count; i++)
		collectors.items[i].blocks = consumer_state(&of_blocks, i);
	struct consumer consumer = { collectors.items, sizeof *collectors.items, .sample = count_sample,
				     .ignores_filtered = true };
	enum sift_status status = session_run(session, &consumer, err);
	vec_each(collector, &collectors) {
		if (status == SIFT_OK && !take_counts(hits, &collector->hits))
			status = no_memory(err);
		hit_counter_free(&collector->hits);
	}
	vec_sort_and_join(&hits->list, compare_hits, add_hit);
	TRY(status);
	TRY_ALLOC(blocks_finish(&hits->blocks), err);
	return SIFT_OK;
}

void hits_free(struct hits *hits)
{
	vec_free(&hits->list);
	vec_free(&hits->totals);
	blocks_free(&hits->blocks);
}

struct function_hits hits_of_function(const struct hits *hits, struct object *object, const struct symbol *symbol)
{
	const struct hit_count *list = hits->list.items;
	size_t first = 0, end = hits->list.count;
	while (first < end) {
		size_t middle = first + (end - first) / 2;
		if (compare_functions(list[middle].frame, object, symbol) < 0)
			first = middle + 1;
		else
			end = middle;
	}
	while (end < hits->list.count && !compare_functions(list[end].frame, object, symbol))
		end++;
	return (struct function_hits){ object, symbol, end > first ? list + first : NULL, end - first,
				       blocks_of_function(&hits->blocks, object, symbol) };
}

uint32_t column_of_event(struct event_columns columns, const struct event *event)
{
	uint32_t column = 0;
	while (column < columns.count && columns.events[column] != event)
		column++;
	return column;
}

void sum_function_hits(struct function_hits function, struct event_columns columns, struct event_total *totals)
{
	for (size_t i = 0; i < function.count; i++) {
		uint32_t column = column_of_event(columns, function.list[i].event);
		if (column < columns.count)
			event_total_add(&totals[column], function.list[i].total);
	}
}

int compare_heat(const struct event_total *a, const struct event_total *b, uint32_t column_count)
{
	for (uint32_t column = 0; column < column_count; column++)
		if (a[column].period != b[column].period)
			return COMPARE(b[column].period, a[column].period);
	return 0;
}

static int compare_ranks(const void *left, const void *right, void *column_count)
{
	const struct ranked_function *a = left, *b = right;
	return compare_heat(a->totals, b->totals, *(uint32_t *)column_count)
		       ?: COMPARE((uintptr_t)a->hits.list, (uintptr_t)b->hits.list);
}

bool rank_functions(const struct hits *hits, struct event_columns columns, struct arena *arena,
		    ranked_functions *functions)
{
	for (size_t i = 0; i < hits->list.count; i++) {
		const struct hit_count *hit = &hits->list.items[i];
		if (column_of_event(columns, hit->event) == columns.count)
			continue;
		struct ranked_function function = { hits_of_function(hits, hit->frame->object, hit->frame->symbol),
						    arena_array(arena, struct event_total, columns.count) };
		if (!function.totals || !vec_append(functions, function))
			return false;
		sum_function_hits(function.hits, columns, function.totals);
		i = (size_t)(function.hits.list - hits->list.items) + function.hits.count - 1;
	}
	if (functions->count > 1)
		qsort_r(functions->items, functions->count, sizeof *functions->items, compare_ranks, &columns.count);
	return true;
}

struct event_total hits_total(const struct hits *hits, const struct event *event)
{
	return event->index < hits->totals.count ? hits->totals.items[event->index] : (struct event_total){ 0 };
}

static enum name_match match_function(const struct frame *frame, const char *typed)
{
	/* The compiler's copies of a C function, such as "parse.isra.0". */
	bool is_copy = starts_with(frame->name, typed) && frame->name[strlen(typed)] == '.' &&
		       (isdigit((uint8_t)*last_part(frame->name)) || ends_with(frame->name, ".cold"));
	return is_copy ? NAME_SHORTENED : match_name(frame->name, typed);
}

bool hits_keep_function(struct hits *hits, const char *typed)
{
	enum name_match best = NAME_ENDS_SO, match = NAME_DIFFERS;
	const char *matched = NULL;
	size_t kept = 0;
	vec_each(hit, &hits->list) {
		if (hit->frame->name != matched)
			match = match_function(hit->frame, typed);
		matched = hit->frame->name;
		kept = match > best ? 0 : kept;
		best = MAX(best, match);
		if (match == best)
			hits->list.items[kept++] = *hit;
	}
	hits->list.count = kept ?: hits->list.count;
	return kept;
}
