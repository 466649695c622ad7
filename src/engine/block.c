#include "engine/block.h"

/* A copied stack is mostly never looked at. */
enum { RECORD_WEIGHT = 64, MOST_BYTES_THAT_WEIGH = 1536 };

uint32_t block_record_weight(const struct block *block)
{
	return RECORD_WEIGHT + MIN(block->size / MAX(block->count, 1), (uint32_t)MOST_BYTES_THAT_WEIGH);
}

void block_unload(struct block *block)
{
	chunk_release(TAKE(block->first.chunk));
	free(TAKE(block->stamps));
}

void block_release(struct block *block)
{
	if (block && --block->users == 0) {
		block_unload(block);
		free(block);
	}
}

static size_t end_of_rise(const struct stamp *stamps, size_t at, size_t count)
{
	while (++at < count && stamps[at - 1].time <= stamps[at].time)
		continue;
	return MIN(at, count);
}

/*
 * Which side is next is a matter of chance, so it is chosen without a branch. Each choice then waits for the one
 * before, which leaves time to merge from the other end too.
 */
static void merge_two(struct stamp *to, const struct stamp *left, const struct stamp *middle, const struct stamp *end)
{
	const struct stamp *right = middle;
	struct stamp *back = to + (end - left);
	for (size_t steps; (steps = (size_t)MIN(middle - left, end - right) / 2);) {
		while (steps--) {
			size_t from_right = right->time < left->time, from_left = end[-1].time < middle[-1].time;
			*to++ = *(from_right ? right : left);
			right += from_right;
			left += 1 - from_right;
			*--back = (from_left ? middle : end)[-1];
			middle -= from_left;
			end -= 1 - from_left;
		}
	}
	while (left < middle && right < end)
		*to++ = right->time < left->time ? *right++ : *left++;
	memcpy(to, left < middle ? left : right, (size_t)(back - to) * sizeof *to);
}

/* Each CPU's records are in order already, so there are few rises to merge. Equal times keep their order. */
static bool sort_stamps(stamp_list *stamps, stamp_list *scratch)
{
	size_t count = stamps->count;
	for (bool sorted = end_of_rise(stamps->items, 0, count) == count; !sorted;) {
		if (!vec_reserve(scratch, count))
			return false;
		const struct stamp *from = stamps->items;
		for (size_t start = 0, end; start < count; start = end) {
			size_t middle = end_of_rise(from, start, count);
			end = end_of_rise(from, middle, count);
			merge_two(scratch->items + start, from + start, from + middle, from + end);
			sorted = start == 0;
		}
		stamp_list merged = *scratch;
		*scratch = *stamps;
		*stamps = merged;
		stamps->count = count;
	}
	return true;
}

static inline bool is_serial_event(const struct scan_rules *rules, const struct event *event)
{
	return rules->serial_samples || event->attr.sample_type & (SAMPLE_READ | SAMPLE_CGROUP) || event->off_cpu ||
	       (rules->joins_deferred && attr_has(&event->attr, ATTR_DEFER_CALLCHAIN));
}

/* Its time is 0 if the record takes effect as it arrives. */
static inline __attribute__((always_inline)) struct stamp stamp_of(const struct scan_rules *rules,
								   const struct record *record)
{
	const struct events *events = &rules->recording->events;
	const struct event *event = events_owner(events, record);
	bool is_sample = record->type == RECORD_SAMPLE;
	if (UNLIKELY(!event) && (is_sample || !events->list.count))
		return (struct stamp){ .serial = true, .orphan = true };
	/* What the other records say about threads and maps holds, whichever event reported it. */
	event = event ?: events->list.items[0];
	uint64_t time = record_peek(event, record).time;
	bool timed = time != NO_TIME && !rules->file_order && attr_has(&event->attr, ATTR_SAMPLE_ID_ALL);
	return (struct stamp){ timed ? time : 0, .event = (uint16_t)event->index,
			       .serial = !is_sample || is_serial_event(rules, event) };
}

static bool finish_index(struct block *block, stamp_list *stamps, stamp_list *scratch)
{
	if (!sort_stamps(stamps, scratch) || !(block->stamps = malloc(MAX(stamps->count, 1) * sizeof *block->stamps)))
		return false;
	uint16_t serial = 0;
	for (size_t i = 0; i < stamps->count; i++) {
		block->stamps[i] = stamps->items[i];
		block->stamps[i].tag = serial;
		serial += stamps->items[i].serial;
		block->has_ties |= i && stamps->items[i].time == stamps->items[i - 1].time;
	}
	block->count = (uint32_t)stamps->count;
	return true;
}

bool block_index(struct block *block, const struct scan_rules *rules)
{
	AUTO_VEC stamp_list stamps = { 0 }, scratch = { 0 };
	if (!vec_reserve(&stamps, block->count))
		return false;
	for (uint32_t offset = 0; stamps.count < block->count && offset < MIN(block->size, UINT16_MAX + 1);) {
		struct record record;
		block_record(block, (struct stamp){ .offset = (uint16_t)offset }, &record);
		if (!is_kernel_record(record.type) || record.size < RECORD_HEADER_SIZE ||
		    record.size > block->size - offset)
			break;
		stamps.items[stamps.count] = stamp_of(rules, &record);
		stamps.items[stamps.count++].offset = (uint16_t)offset;
		offset += record.size;
	}
	return finish_index(block, &stamps, &scratch);
}

bool builder_close(struct block_builder *builder, struct block **closed)
{
	*closed = NULL;
	if (!builder->stamps.count)
		return true;
	struct block *block = malloc(sizeof *block);
	if (!block || !finish_index(&builder->open, &builder->stamps, &builder->scratch)) {
		free(block);
		return false;
	}
	*block = builder->open;
	block->first_time = block->stamps[0].time;
	block->last_time = block->stamps[block->count - 1].time;
	builder->open = (struct block){ 0 };
	builder->stamps.count = 0;
	*closed = block;
	return true;
}

bool builder_add(struct block_builder *builder, const struct scan_rules *rules, const struct record *record,
		 struct block **closed)
{
	struct block *open = &builder->open;
	struct stamp stamp = stamp_of(rules, record);
	*closed = NULL;
	if (UNLIKELY(record->chunk != open->first.chunk || record->data != open->first.data + open->size ||
		     open->size > UINT16_MAX || open->untimed != !stamp.time)) {
		if (!builder_close(builder, closed))
			return false;
		chunk_release(open->first.chunk);
		*open = (struct block){ .first = *record, .users = 1, .untimed = !stamp.time, .fd = -1 };
		chunk_hold(record->chunk);
	}
	stamp.offset = (uint16_t)open->size;
	open->size += record->size;
	open->samples += record->type == RECORD_SAMPLE;
	return vec_append(&builder->stamps, stamp);
}

void builder_free(struct block_builder *builder)
{
	block_unload(&builder->open);
	vec_free(&builder->stamps);
	vec_free(&builder->scratch);
}

static int compare_arrivals(const void *left, const void *right)
{
	return COMPARE(((const struct piece *)left)->block->number, ((const struct piece *)right)->block->number);
}

void sort_pieces_by_arrival(struct piece *pieces, size_t count)
{
	qsort(pieces, count, sizeof *pieces, compare_arrivals);
}

bool merge_pieces(struct piece *pieces, size_t count, bool only_serial, stamp_list *merged, stamp_list *scratch)
{
	sort_pieces_by_arrival(pieces, count);
	merged->count = 0;
	for (const struct piece *piece = pieces; piece < pieces + count; piece++) {
		if (only_serial && !serial_count(piece))
			continue;
		if (!vec_reserve(merged, merged->count + piece->end - piece->first))
			return false;
		struct stamp *to = merged->items + merged->count;
		for (const struct stamp *from = piece->block->stamps + piece->first,
					*end = piece->block->stamps + piece->end;
		     from < end; from++) {
			*to = *from;
			to->tag = (uint16_t)(piece - pieces);
			to += from->serial || !only_serial;
		}
		merged->count = (size_t)(to - merged->items);
	}
	return sort_stamps(merged, scratch);
}
