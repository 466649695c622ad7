#include "export/html/latencies.h"

#include "fields/data_source.h"

enum { EVENT_SHIFT = 8 };

bool is_memory_access(const struct sample *sample)
{
	struct data_source source = data_source_decode(sample->data_src);
	return (source.access & ~ACCESS_NA) || (source.level & ~LEVEL_NA) ||
	       (source.level_number != LEVEL_NUMBER_UNSET && source.level_number != LEVEL_NUMBER_NA);
}

bool latency_counter_add(struct latency_counter *counter, const struct visit *visit)
{
	const struct sample *sample = &visit->sample;
	union table_value *index =
		table_put(&counter->by_source, (uint64_t)visit->event->index << EVENT_SHIFT | sample->traced.mem_op,
			  sample->data_src);
	if (!index || (!index->number && !vec_extend_to(&counter->sums, counter->sums.count + 1)))
		return false;
	index->number = index->number ?: counter->sums.count;
	struct latency_sums *sums = &counter->sums.items[index->number - 1];
	sums->samples++;
	if (sample->weight) {
		sums->timed++;
		sums->latency += sample->weight;
		sums->longest = MAX(sums->longest, sample->weight);
		sums->spread[LATENCY_POWERS - 1 - __builtin_clzll(sample->weight)]++;
	}
	return true;
}

static void add_row(struct latency_row *row, const struct latency_row *other)
{
	struct latency_sums *sums = &row->sums;
	const struct latency_sums *part = &other->sums;
	sums->samples += part->samples;
	sums->timed += part->timed;
	sums->latency += part->latency;
	sums->longest = MAX(sums->longest, part->longest);
	for (size_t power = 0; power < LATENCY_POWERS; power++)
		sums->spread[power] += part->spread[power];
}

static int compare_rows(const void *left, const void *right)
{
	const struct latency_row *a = left, *b = right;
	return COMPARE(a->event, b->event) ?: strcmp(a->operation, b->operation) ?: strcmp(a->level, b->level);
}

bool latencies_merge(latency_rows *rows, const struct latency_counter *counter, const struct page_input *input)
{
	for (size_t i = 0; i < counter->by_source.capacity; i++) {
		const struct table_slot *slot = &counter->by_source.slots[i];
		if (!slot->used)
			continue;
		struct latency_row row = { input->events[slot->key >> EVENT_SHIFT],
					   .sums = counter->sums.items[slot->value.number - 1] };
		print_memory_op(&input->texts->draft, slot->subkey, (uint8_t)slot->key);
		row.operation = page_keep_draft(input->texts);
		print_memory_level(&input->texts->draft, slot->subkey);
		row.level = page_keep_draft(input->texts);
		if (!vec_append(rows, row))
			return false;
	}
	vec_sort_and_join(rows, compare_rows, add_row);
	return true;
}

void latency_counter_free(struct latency_counter *counter)
{
	table_free(&counter->by_source);
	vec_free(&counter->sums);
}

void latencies_write(struct json *json, const latency_rows *rows, uint32_t event)
{
	json_open_array(json, "memory");
	vec_each(row, rows) {
		if (row->event != event)
			continue;
		json_open_object(json, NULL);
		json_text(json, "operation", row->operation);
		json_text(json, "level", row->level);
		json_unsigned(json, "samples", row->sums.samples);
		json_unsigned(json, "timed", row->sums.timed);
		json_unsigned(json, "latency", row->sums.latency);
		json_unsigned(json, "longest", row->sums.longest);
		json_open_array(json, "spread");
		for (size_t power = 0; power < LATENCY_POWERS && row->sums.longest >> power; power++)
			json_unsigned(json, NULL, row->sums.spread[power]);
		json_close_array(json);
		json_close_object(json);
	}
	json_close_array(json);
}
