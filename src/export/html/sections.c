#include "export/html/sections.h"

uint32_t section_enter(struct section_counter *counter, const struct counted_item *item)
{
	uint32_t id = intern(&counter->counter.items, item, sizeof *item);
	return id != INTERN_FAILED && vec_extend_to(&counter->weights, (size_t)id + 1) ? id : INTERN_FAILED;
}

enum sift_status section_count(struct section_counter *counter, const struct counted_sample *sample,
			       const struct counted_item *item, uint64_t amount, uint64_t weight,
			       struct sift_error *err)
{
	uint32_t id = section_enter(counter, item);
	TRY_ALLOC(id != INTERN_FAILED, err);
	counter->weights.items[id] += weight;
	return breakdown_count_item(&counter->counter, sample, id, amount, err);
}

static const struct counted_item *counted_at(const struct section_counter *counter, size_t id)
{
	return (const struct counted_item *)counter->counter.items.entries.items[id].data;
}

bool section_list_spots(const struct section_counter *counter, uint32_t number, bool sampled, struct spots *spots)
{
	for (size_t id = 0; id < counter->weights.count; id++) {
		const struct counted_item *item = counted_at(counter, id);
		struct spot spot = { item->frame, item->has_skid, sampled, (uint64_t)number << 32 | item->event,
				     counter->weights.items[id] };
		if (item->frame && !vec_append(&spots->list, spot))
			return false;
	}
	return true;
}

void section_counter_free(struct section_counter *counter)
{
	breakdown_counter_free(&counter->counter);
	vec_free(&counter->weights);
}

enum sift_status section_merge(struct section *section, const struct section_kind *kind,
			       const struct section_counter *counter, const struct spots *spots,
			       struct page_texts *texts, struct sift_error *err)
{
	AUTO_VEC VEC(uint32_t) numbers = { 0 };
	for (size_t id = 0; id < counter->weights.count; id++) {
		const struct counted_item *counted = counted_at(counter, id);
		struct section_item item = { .site = counted->frame
							     ? spot_of(spots, counted->frame, counted->has_skid)->site
							     : NO_NUMBER };
		for (size_t i = 0; i < ITEM_NUMBERS; i++)
			item.numbers[i] = counted->numbers[i];
		bool kept = !kind->describe || kind->describe(&item, counted, texts);
		uint32_t number = kept ? intern(&section->items, &item, sizeof item) : NO_ITEM;
		TRY_ALLOC((!kept || number != INTERN_FAILED) && vec_append(&numbers, number), err);
	}
	return breakdown_merge(&section->breakdown, &counter->counter, numbers.items, err);
}

static int compare_items(const void *left, const void *right)
{
	const struct section_item *a = left, *b = right;
	int order = COMPARE(a->site, b->site);
	for (size_t i = 0; i < ITEM_TEXTS; i++)
		order = order ?: strcmp(a->texts[i] ?: "", b->texts[i] ?: "");
	for (size_t i = 0; i < ITEM_NUMBERS; i++)
		order = order ?: COMPARE(a->numbers[i], b->numbers[i]);
	return order;
}

static bool put_in_order(struct section *section)
{
	listed_items *items = &section->listed;
	AUTO_VEC VEC(uint32_t) numbers = { 0 };
	vec_each(entry, &section->items.entries)
		if (!vec_append(items, (struct listed_item){ *(const struct section_item *)entry->data,
							     (uint32_t)items->count }))
			return false;
	if (!vec_extend_to(&numbers, items->count))
		return false;
	vec_sort(items, compare_items);
	vec_each(item, items)
		numbers.items[item->id] = (uint32_t)(item - items->items);
	breakdown_renumber(&section->breakdown, numbers.items);
	return true;
}

static void write_items(struct json *json, const struct section_kind *kind, const listed_items *items)
{
	JSON_COLUMN(json, "site", items->count, json_signed(json, NULL, items->items[i].is.site));
	for (size_t text = 0; text < ITEM_TEXTS && kind->texts[text]; text++)
		JSON_COLUMN(json, kind->texts[text], items->count,
			    json_text(json, NULL, items->items[i].is.texts[text] ?: ""));
	for (size_t number = 0; number < ITEM_NUMBERS && kind->numbers[number]; number++)
		JSON_COLUMN(json, kind->numbers[number], items->count,
			    json_unsigned(json, NULL, items->items[i].is.numbers[number]));
}

enum sift_status section_finish(struct section *section, const struct section_kind *kind,
				const struct page_stacks *stacks, struct sift_error *err)
{
	TRY_ALLOC(put_in_order(section), err);
	section->breakdown.by_binary = kind->by_binary;
	return section_cells_build(&section->built, &section->breakdown, section->listed.count, stacks, err);
}

void section_write(struct json *json, const struct section *section, const struct section_kind *kind,
		   const struct page_stacks *stacks)
{
	json_open_object(json, kind->name);
	json_unsigned(json, "dropped", section->built.dropped);
	json_bool(json, "byName", section->built.by_name);
	write_items(json, kind, &section->listed);
	json_open_array(json, "counts");
	for (uint32_t event = 0; event < stacks->collapsed->events.count; event++)
		if (cells_total(stacks->cells, event, false).samples)
			cells_write(json, NULL, &section->built.cells, event, false);
	json_close_array(json);
	json_close_object(json);
}

void section_free(struct section *section)
{
	breakdown_free(&section->breakdown);
	interner_free(&section->items);
	vec_free(&section->listed);
	section_cells_free(&section->built);
}
