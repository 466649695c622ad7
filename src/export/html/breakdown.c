#include "export/html/breakdown.h"

enum sift_status breakdown_count(struct breakdown_counter *counter, const struct counted_sample *sample,
				 const void *item, size_t size, uint64_t amount, struct sift_error *err)
{
	uint32_t id = intern(&counter->items, item, size);
	TRY_ALLOC(id != INTERN_FAILED, err);
	return breakdown_count_item(counter, sample, id, amount, err);
}

enum sift_status breakdown_count_item(struct breakdown_counter *counter, const struct counted_sample *sample,
				      uint32_t item, uint64_t amount, struct sift_error *err)
{
	__auto_type pairs = &counter->counted.pairs;
	union table_value *place = table_put(&counter->places, sample->stack, item);
	TRY_ALLOC(place && (place->number || vec_append(pairs, (struct breakdown_pair){ sample->stack, item })), err);
	place->number = place->number ?: pairs->count;
	return breakdown_count_pair(counter, sample, (uint32_t)place->number - 1, amount, err);
}

enum sift_status breakdown_count_pair(struct breakdown_counter *counter, const struct counted_sample *sample,
				      uint32_t pair, uint64_t amount, struct sift_error *err)
{
	const struct sample *own = &sample->visit->sample;
	/* Only a stretch's own length can be spread over its time. */
	return time_slots_spread(&counter->counted.slots, amount == own->period ? sample->start : own->time,
				 (struct time_slot){ own->time, 1, amount, pair }, sample->duration, err);
}

void breakdown_counter_settle(struct breakdown_counter *counter, const uint32_t *stacks)
{
	vec_each(pair, &counter->counted.pairs)
		pair->stack = stacks[pair->stack];
}

void breakdown_counter_free(struct breakdown_counter *counter)
{
	interner_free(&counter->items);
	table_free(&counter->places);
	breakdown_free(&counter->counted);
}

struct move {
	struct breakdown *to;
	size_t first_pair; /* of the worker's, which go after those that were there */
};

static enum sift_status move_slot(void *context, struct time_slot slot, struct sift_error *err)
{
	const struct move *move = context;
	slot.stack += move->first_pair;
	return move->to->pairs.items[slot.stack].item == NO_ITEM ? SIFT_OK
								 : time_slots_put(&move->to->slots, slot, err);
}

enum sift_status breakdown_merge(struct breakdown *breakdown, const struct breakdown_counter *counter,
				 const uint32_t *numbers, struct sift_error *err)
{
	struct move move = { breakdown, breakdown->pairs.count };
	vec_each(pair, &counter->counted.pairs)
		TRY_ALLOC(vec_append(&breakdown->pairs, (struct breakdown_pair){ pair->stack, numbers[pair->item] }),
			  err);
	return time_slots_each(&counter->counted.slots, move_slot, &move, err);
}

void breakdown_renumber(struct breakdown *breakdown, const uint32_t *numbers)
{
	vec_each(pair, &breakdown->pairs)
		pair->item = pair->item == NO_ITEM ? NO_ITEM : numbers[pair->item];
}

void breakdown_free(struct breakdown *breakdown)
{
	vec_free(&breakdown->pairs);
	time_slots_free(&breakdown->slots);
}
