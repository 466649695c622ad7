/* collapsed_add(): runs the talliers, and moves their counts into the collapsed stacks. */
#include "analysis/stacks/tallier.h"
#include "fields/key_parts.h"
#include "file/features.h"
#include "file/off_cpu.h"
#include "symbols/binary.h"

/* Moves one session's counts into the collapsed stacks. Its caches hold ids plus one. */
struct merger {
	struct collapsed *collapsed;
	const struct session *session;
	VEC(struct tallier) talliers;
	VEC(uint32_t) events, binaries, locations; /* by event index, object id plus one, and frame id */
	VEC(uint32_t) scratch;
	struct time_slots moments; /* each with the number of its tallier above that one's id of its stack */
	struct table texts;	   /* by the session's pointer */
	bool failed;
};

/* After a failure, this and the calls below give values that are safe to store but not to follow. */
static uint32_t enter(struct merger *merger, struct interner *list, const void *item, size_t size)
{
	uint32_t id = intern(list, item, size);
	merger->failed |= id == INTERN_FAILED;
	return id;
}

static const char *copy_text(struct merger *merger, const char *text)
{
	struct collapsed *collapsed = merger->collapsed;
	collapsed->scratch.size = 0;
	out_unicode_name(&collapsed->scratch, text);
	const char *copy = intern_string(&collapsed->texts, out_string(&collapsed->scratch));
	merger->failed |= !copy || collapsed->scratch.failure;
	return copy;
}

/* For texts that live as long as the session, or NULL. */
static const char *keep_text(struct merger *merger, const char *text)
{
	union table_value *known = text ? table_put(&merger->texts, (uintptr_t)text, 0) : NULL;
	merger->failed |= text && !known;
	if (known && !known->pointer)
		known->pointer = (void *)copy_text(merger, text);
	return known ? known->pointer : NULL;
}

/* Items are compared as bytes, so their padding is zeroed. */
static uint32_t binary_of(struct merger *merger, const struct frame *frame)
{
	struct object *object = frame->object;
	size_t index = object ? (size_t)object->id + 1 : 0;
	if (!vec_extend_to(&merger->binaries, index + 1))
		return merger->failed = true;
	if (!merger->binaries.items[index]) {
		char hex[BUILD_ID_TEXT_SIZE];
		struct build_id id = object ? known_build_id(object) : (struct build_id){ 0 };
		struct collapsed_binary binary;
		memset(&binary, 0, sizeof binary);
		binary.path = keep_text(merger, object ? object->path : "[unknown]");
		binary.short_name = object ? keep_text(merger, object->short_name) : binary.path;
		binary.build_id = copy_text(merger, build_id_text(&id, hex));
		binary.kind = object ? object->kind : OBJECT_ANONYMOUS;
		merger->binaries.items[index] = enter(merger, &merger->collapsed->binaries, &binary, sizeof binary) + 1;
	}
	return merger->binaries.items[index] - 1;
}

static struct collapsed_line line_of(struct merger *merger, const struct frame *frame, const struct symbol *symbol,
				     uint32_t depth)
{
	struct source_line source = { 0 };
	if (symbol && merger->collapsed->options.addresses)
		source = object_source_line(frame->object, frame_code_address(frame), depth);
	struct collapsed_function function;
	memset(&function, 0, sizeof function);
	function.name = symbol ? keep_text(merger, symbol_name(frame->object, symbol)) : NULL;
	function.file = keep_text(merger, source.path);
	function.binary = binary_of(merger, frame);
	function.inlined = symbol != frame->symbol;
	function.start = symbol && !function.inlined ? symbol->start : 0;
	function.kernel = frame->mode == MODE_KERNEL || frame->mode == MODE_GUEST_KERNEL;
	return (struct collapsed_line){ enter(merger, &merger->collapsed->functions, &function, sizeof function),
					source.line };
}

static uint32_t locate(struct merger *merger, const struct frame *frame)
{
	const struct collapsed_options *options = &merger->collapsed->options;
	const struct symbol *calls[MAX_INLINE_DEPTH];
	uint32_t inlined = wanted_inlined_calls(options, frame, calls);

	uint64_t room[sizeof(struct collapsed_location) / sizeof(uint64_t) + MAX_INLINE_DEPTH + 1];
	struct collapsed_location *location = (struct collapsed_location *)room;
	*location = (struct collapsed_location){ options->addresses ? frame_code_address(frame) : 0,
						 binary_of(merger, frame) };
	for (uint32_t depth = options->inlines ? 0 : inlined; depth <= inlined; depth++)
		location->lines[location->count++] =
			line_of(merger, frame, depth < inlined ? calls[depth] : frame->symbol, depth);
	return enter(merger, &merger->collapsed->locations, location,
		     sizeof *location + location->count * sizeof *location->lines);
}

static uint32_t locate_wait(struct merger *merger, const char *label, bool of_wake_up)
{
	AUTO(out_free) struct out name = { 0 };
	out_printf(&name, of_wake_up ? "[woke %s]" : same_text(label, "unknown") ? "[%s state]" : "[%s]", label);
	struct collapsed_function function;
	memset(&function, 0, sizeof function);
	function.name = copy_text(merger, out_string(&name));
	function.binary = binary_of(merger, &(struct frame){ 0 });
	function.of_wait = true;
	merger->failed |= name.failure != 0;

	uint64_t room[sizeof(struct collapsed_location) / sizeof(uint64_t) + 1];
	struct collapsed_location *location = (struct collapsed_location *)room;
	*location = (struct collapsed_location){ 0, function.binary, 1 };
	location->lines[0] =
		(struct collapsed_line){ enter(merger, &merger->collapsed->functions, &function, sizeof function) };
	return enter(merger, &merger->collapsed->locations, location, sizeof room);
}

static uint32_t thread_of(struct merger *merger, const struct task *task)
{
	struct collapsed *collapsed = merger->collapsed;
	struct collapsed_thread thread;
	memset(&thread, 0, sizeof thread);
	thread.comm = keep_text(merger, command_of(task));
	thread.input = (uint32_t)collapsed->inputs.count - 1;
	thread.pid = collapsed->options.threads ? task->pid : -1;
	thread.tid = collapsed->options.threads ? task->tid : -1;
	return enter(merger, &collapsed->threads, &thread, sizeof thread);
}

static bool merge_next_stack(struct merger *merger, struct tallier *tallier)
{
	struct collapsed *collapsed = merger->collapsed;
	struct span bytes = tallier->stacks.bytes.entries.items[tallier->merged.count];
	struct stack_counts counts = tallier->stacks.counts.items[tallier->merged.count];
	const struct raw_stack *raw = (const struct raw_stack *)bytes.data;
	uint8_t wall_clock = collapsed->events.items[merger->events.items[raw->event]].wall_clock;
	const char *label = NULL;
	if (wall_clock)
		memcpy(&label, bytes.data + (bytes.size -= sizeof label), sizeof label);
	uint32_t frames = (uint32_t)((bytes.size - offsetof(struct raw_stack, frames)) / sizeof(uint32_t));
	uint32_t depth = frames + (label != NULL);
	size_t words = sizeof(struct collapsed_stack) / sizeof(uint32_t) + depth;
	if (!vec_reserve(&merger->scratch, words))
		return false;

	struct collapsed_stack *stack = (struct collapsed_stack *)merger->scratch.items;
	*stack = (struct collapsed_stack){ merger->events.items[raw->event], thread_of(merger, raw->task), depth };
	if (label)
		stack->locations[0] = locate_wait(merger, label, wall_clock == EVENT_OF_WAKE_UPS);
	for (uint32_t i = 0; i < frames; i++) {
		uint32_t *known = &merger->locations.items[raw->frames[i]];
		if (!*known)
			*known = locate(merger, session_frame(merger->session, raw->frames[i])) + 1;
		stack->locations[depth - frames + i] = *known - 1;
	}
	uint32_t id = enter(merger, &collapsed->stacks, stack, words * sizeof(uint32_t));
	if (merger->failed || !vec_extend_to(&collapsed->counts, (size_t)id + 1))
		return false;
	event_total_add(&collapsed->counts.items[id], (struct event_total){ counts.samples, counts.period });
	collapsed->events.items[stack->event].samples += counts.samples;
	collapsed->events.items[stack->event].period += counts.period;
	return vec_append(&tallier->merged, id);
}

/* Each worker met its stacks in delivery order, so the earliest of their next ones is the earliest of all. */
static bool merge_stacks(struct merger *merger)
{
	vec_each(tallier, &merger->talliers)
		if (!stack_table_flush(&tallier->stacks))
			return false;
	for (;;) {
		struct tallier *earliest = NULL;
		uint64_t first = UINT64_MAX;
		vec_each(tallier, &merger->talliers) {
			const __auto_type counts = &tallier->stacks.counts;
			if (tallier->merged.count < counts->count &&
			    counts->items[tallier->merged.count].first <= first) {
				first = counts->items[tallier->merged.count].first;
				earliest = tallier;
			}
		}
		if (!earliest)
			return true;
		if (!merge_next_stack(merger, earliest))
			return false;
	}
}

static enum sift_status keep_moments(void *context, const struct out *moments, struct sift_error *err)
{
	struct merger *merger = context;
	TRY_ALLOC(!moments->failure, err);
	for (size_t at = 0; at < moments->size; at += sizeof(struct time_slot))
		TRY(time_slots_put(&merger->moments, *(const struct time_slot *)(moments->data + at), err));
	return SIFT_OK;
}

static enum sift_status move_moment(void *context, struct time_slot moment, struct sift_error *err)
{
	const struct merger *merger = context;
	moment.stack = merger->talliers.items[moment.stack >> 32].merged.items[(uint32_t)moment.stack];
	return time_slots_put(&merger->collapsed->slots, moment, err);
}

struct slot_mover {
	const struct tallier *from;
	struct time_slots *to;
};

static enum sift_status move_slot(void *context, struct time_slot slot, struct sift_error *err)
{
	const struct slot_mover *mover = context;
	slot.stack = mover->from->merged.items[slot.stack];
	return time_slots_put(mover->to, slot, err);
}

static enum sift_status merge_slots(struct merger *merger, struct sift_error *err)
{
	vec_each(tallier, &merger->talliers) {
		TRY(time_slots_each(&tallier->slots, move_slot,
				    &(struct slot_mover){ tallier, &merger->collapsed->slots }, err));
		time_slots_free(&tallier->slots);
	}
	return SIFT_OK;
}

static bool merge_event(struct merger *merger, const struct event *event)
{
	__auto_type events = &merger->collapsed->events;
	const char *name = keep_text(merger, event->name);
	const uintptr_t key[] = { (uintptr_t)name, event->wall_clock };
	uint32_t index = enter(merger, &merger->collapsed->event_names, key, sizeof key);
	if (merger->failed)
		return false;
	return (index < events->count ||
		vec_append(events, (struct collapsed_event){ name, event_counts_time(event), event->off_cpu,
							     event->wall_clock, event->synthetic })) &&
	       vec_append(&merger->events, index);
}

static bool merge(struct merger *merger, const struct recording *recording)
{
	struct collapsed_input input = { keep_text(merger, recording->path),
					 keep_text(merger, feature_string(recording, FEATURE_HOSTNAME)), UINT64_MAX,
					 .wall_clock = wall_clock_offset(recording) };
	vec_each(tallier, &merger->talliers) {
		input.start = MIN(input.start, tallier->start);
		input.end = MAX(input.end, tallier->end);
		input.untimed_samples |= tallier->untimed_samples;
	}
	input.start = MIN(input.start, input.end);
	vec_each(event, &recording->events.list)
		if (!merge_event(merger, *event))
			return false;
	return vec_append(&merger->collapsed->inputs, input) &&
	       vec_extend_to(&merger->locations, session_frame_count(merger->session)) && merge_stacks(merger) &&
	       !merger->failed;
}

static void merger_free(struct merger *merger)
{
	vec_each(tallier, &merger->talliers)
		tallier_free(tallier);
	vec_free(&merger->talliers);
	vec_free(&merger->events);
	vec_free(&merger->binaries);
	vec_free(&merger->locations);
	vec_free(&merger->scratch);
	table_free(&merger->texts);
	time_slots_free(&merger->moments);
}

enum sift_status collapsed_add(struct collapsed *collapsed, const struct recording *recording, struct session *session,
			       const struct collapsed_watcher *also, struct sift_error *err)
{
	AUTO(merger_free) struct merger merger = { collapsed, session };
	collapsed->jobs = session_jobs(session);
	for (uint32_t i = 0; i < collapsed->jobs; i++) {
		TRY_ALLOC(vec_append(&merger.talliers,
				     (struct tallier){ &collapsed->options, also, .number = i, .start = UINT64_MAX }),
			  err);
	}
	struct consumer consumer = { merger.talliers.items, sizeof(struct tallier), .sample = tallier_count,
				     .take = collapsed->options.moments ? keep_moments : NULL,
				     .take_context = &merger };
	TRY(session_run(session, &consumer, err));
	TRY_ALLOC(merge(&merger, recording), err);
	TRY(time_slots_each(&merger.moments, move_moment, &merger, err));
	TRY(merge_slots(&merger, err));
	for (uint32_t i = 0; also && also->merged && i < collapsed->jobs; i++)
		also->merged(also->context, i, merger.talliers.items[i].merged.items);
	return SIFT_OK;
}
