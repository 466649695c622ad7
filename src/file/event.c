#include "file/event.h"

#include "file/event_name.h"

static void set_name(struct event *event, const char *name)
{
	event->name = name;
	event->off_cpu = event->attr.type == EVENT_SOFTWARE && event->attr.config == SOFTWARE_BPF_OUTPUT &&
			 event->attr.sample_type & SAMPLE_RAW && same_text(name, "offcpu-time");
}

static bool list_near_id(struct events *events, uint64_t id, const struct event *event)
{
	enum { MOST_NEAR_IDS = 1 << 16 };
	if (!events->near_ids.count)
		events->first_id = id;
	uint64_t place = id - events->first_id;
	if (!id || place >= MOST_NEAR_IDS || !(events->list.items[0]->attr.sample_type & SAMPLE_IDENTIFIER))
		return true;
	if (!vec_extend_to(&events->near_ids, place + 1))
		return false;
	events->near_ids.items[place] = event;
	return true;
}

enum sift_status events_add(struct events *events, const struct attr *attr, struct words ids, struct event **added,
			    struct sift_error *err)
{
	if (events->list.count >= MAX_EVENTS)
		return fail(err, SIFT_UNSUPPORTED, "there are more than %d events, which is the limit", MAX_EVENTS);
	if (ids.count > MAX_EVENT_IDS - events->id_count)
		return fail(err, SIFT_UNSUPPORTED, "there are more than %d event ids, which is the limit",
			    MAX_EVENT_IDS);
	events->id_count += ids.count;

	AUTO(out_free) struct out text = { 0 };
	print_default_event_name(&text, attr);
	const char *name = arena_string(&events->arena, out_string(&text));
	struct event *event = arena_new(&events->arena, struct event);
	TRY_ALLOC(name && event && vec_append(&events->list, event), err);

	event->attr = *attr;
	event->index = (uint32_t)events->list.count - 1;
	event->leader = event;
	event->branch_counters = attr->branch_sample_type & BRANCH_SAMPLE_COUNTERS;
	set_name(event, name);
	for (uint32_t i = 0; i < ids.count; i++) {
		union table_value *owner = table_put(&events->by_id, words_at(ids, i), 0);
		TRY_ALLOC(owner && vec_append(&event->ids, words_at(ids, i)), err);
		owner->pointer = event;
		TRY_ALLOC(list_near_id(events, words_at(ids, i), event), err);
	}
	if (added)
		*added = event;
	return SIFT_OK;
}

enum sift_status events_rename(struct events *events, struct event *event, const char *name, struct sift_error *err)
{
	const char *copy = arena_string(&events->arena, name);
	TRY_ALLOC(copy, err);
	set_name(event, copy);
	event->named = true;
	return SIFT_OK;
}

bool events_group(struct events *events, uint32_t first, uint32_t size, const char *name)
{
	if (size == 0 || first >= events->list.count || size > events->list.count - first)
		return false;
	struct event **members = events->list.items + first;
	bool branch_counters = false;
	for (uint32_t i = 0; i < size; i++) {
		if (members[i]->group_size || members[i]->leader != members[i])
			return false;
		branch_counters |= members[i]->branch_counters;
	}
	for (uint32_t i = 0; i < size; i++) {
		members[i]->leader = members[0];
		members[i]->branch_counters = branch_counters;
	}
	members[0]->group_name = name;
	members[0]->group_size = size;
	return true;
}

struct event *events_find(const struct events *events, uint64_t id)
{
	return table_get(&events->by_id, id, 0).pointer;
}

const struct event *events_named(const struct events *events, const char *name)
{
	vec_each(event, &events->list)
		if (name && same_text((*event)->name, name))
			return *event;
	return NULL;
}

/* All events keep the id in the same place, so the first one's layout serves. 0 if there is none. */
static uint64_t record_event_id(const struct attr *attr, const struct record *record)
{
	uint64_t type = attr->sample_type;
	if (!(type & (SAMPLE_IDENTIFIER | SAMPLE_ID)))
		return 0;

	struct cursor in = record_body(record);
	if (record->type == RECORD_SAMPLE) {
		uint64_t before = type & SAMPLE_IDENTIFIER ? 0 : SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ADDR;
		cursor_skip(&in, sizeof(uint64_t) * count_bits(type & before));
	} else if (attr_has(attr, ATTR_SAMPLE_ID_ALL)) {
		uint64_t after = type & SAMPLE_IDENTIFIER ? 0 : SAMPLE_STREAM_ID | SAMPLE_CPU;
		cursor_skip(&in, cursor_left(&in) - sizeof(uint64_t) * (1 + count_bits(type & after)));
	} else {
		return 0;
	}
	return cursor_u64(&in);
}

const struct event *events_look_owner_up(const struct events *events, const struct record *record)
{
	if (events->list.count == 0)
		return NULL;
	const struct event *first = events->list.items[0];
	if (events->list.count == 1 || events->list.items[1]->synthetic || events->list.items[1]->wall_clock)
		return first;
	uint64_t id = record_event_id(&first->attr, record);
	return id ? events_find(events, id) : first;
}

uint64_t events_sample_types(const struct events *events)
{
	uint64_t types = 0;
	vec_each(event, &events->list)
		types |= (*event)->attr.sample_type;
	return types;
}

void events_free(struct events *events)
{
	vec_each(event, &events->list)
		vec_free(&(*event)->ids);
	vec_free(&events->list);
	vec_free(&events->near_ids);
	table_free(&events->by_id);
	arena_free(&events->arena);
}
