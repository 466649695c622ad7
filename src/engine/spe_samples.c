/* From the trace's queues, in order, to items for the workers; and from those to the consumer's samples. */
#include "engine/sequencer.h"

#include "symbols/binary.h"

enum { ENTRY_WEIGHT = 96, MAX_TRACED_CPUS = 65536 };

/* An item's detail. */
struct trace_group {
	const struct trace *trace;
	uint32_t count;
	struct trace_entry entries[];
};

static void fill_sample(const struct trace *trace, const struct trace_entry *entry, struct sample *sample,
			struct spe_variants *variants)
{
	spe_fill_sample(&trace->synthesis, &entry->record, entry->model, sample, variants);
	sample->time = trace->timed ? counter_to_time(&trace->clock, entry->record.timestamp) : NO_TIME;
	sample->pid = entry->task->pid;
	sample->tid = entry->task->tid;
	sample->cpu = entry->cpu;
}

static const struct event *select_event(const struct trace *trace, uint32_t events, const struct spe_variants *variants,
					struct sample *sample)
{
	enum spe_event kind = (enum spe_event)__builtin_ctz(events);
	const struct event *event = trace->synthesis.events[kind];
	spe_select_event(variants, kind, sample);
	sample->id = sample->stream_id = trace->synthesis.ids[kind];
	return event;
}

static bool resolve_group(struct worker *worker, const struct item *item, const struct frame **frames)
{
	const struct trace_group *group = item->detail;
	struct code_address addresses[TRACE_GROUP_SIZE];
	/* Another core wrote them. */
	for (size_t at = 0; at < group->count * sizeof *group->entries; at += CACHE_LINE)
		__builtin_prefetch((const uint8_t *)group->entries + at);
	for (uint32_t i = 0; i < group->count; i++) {
		uint64_t ip = spe_code_address(group->entries[i].record.addresses[SPE_PC]);
		enum cpu_mode mode = spe_mode(ip);
		addresses[i] = (struct code_address){ mode == MODE_USER ? group->entries[i].space : item->kernel_space,
						      ip, mode };
	}
	if (!resolve_together(&worker->resolver, addresses, group->count, frames))
		return false;
	if (worker->consumer->prefetch)
		worker->consumer->prefetch(worker->state, frames, group->count);
	return true;
}

static enum spe_linkage linkage_at(const struct frame *frame)
{
	struct image *image = frame->object ? object_runtime_image(frame->object) : NULL;
	uint8_t code[4];
	uint64_t address;
	if (!image || image->machine != EM_AARCH64 || !object_to_elf_address(frame->object, frame->address, &address) ||
	    !image_peek(image, address, code, sizeof code))
		return LINKAGE_UNKNOWN;
	struct cursor in = cursor_over((struct span){ code, sizeof code }, false);
	return spe_linkage_of_instruction(cursor_u32(&in));
}

static inline bool lacks_linkage(const struct spe_record *record)
{
	return (record->op_class == SPE_BRANCH) & !(record->operation & SPE_BRANCH_CONDITIONAL) &
	       (spe_linkage_of(record->operation) == LINKAGE_UNKNOWN);
}

/* Where the CPU does not say whether a branch calls or returns, the binary does. False when memory runs out. */
static bool add_linkage(struct worker *worker, const struct frame *frame, struct spe_record *record)
{
	if (!frame->symbol)
		return true;
	if (!vec_extend_to(&worker->linkages, (size_t)frame->id + 1))
		return false;
	uint8_t *known = &worker->linkages.items[frame->id];
	*known = *known ?: (uint8_t)(linkage_at(frame) + 1);
	record->operation |= (uint8_t)((*known - 1) << SPE_LINKAGE_SHIFT);
	return true;
}

static enum sift_status show_group(struct worker *worker, const struct item *item, struct visit *visit,
				   struct sift_error *err)
{
	struct trace_group *group = (struct trace_group *)item->detail;
	const struct frame *frames[TRACE_GROUP_SIZE];
	struct spe_variants variants;
	TRY_ALLOC(resolve_group(worker, item, frames), err);
	visit->sample = (struct sample){ 0 };
	for (struct trace_entry *entry = group->entries; entry < group->entries + group->count; entry++) {
		visit->task = entry->task;
		visit->user_space = entry->space;
		visit->frame = frames[entry - group->entries];
		if (UNLIKELY(lacks_linkage(&entry->record)))
			TRY_ALLOC(add_linkage(worker, visit->frame, &entry->record), err);
		fill_sample(group->trace, entry, &visit->sample, &variants);
		for (uint32_t events = entry->events, before = 0; events; events &= events - 1) {
			uint32_t event = events & -events;
			visit->event = select_event(group->trace, events, &variants, &visit->sample);
			visit->likeness = !before				  ? UNRELATED
					  : (before | event) & SPE_CONTROL_EVENTS ? SAME_OPERATION
										  : SAME_FIELDS;
			TRY(worker_deliver_sample(worker, visit, err));
			before = event;
		}
	}
	return SIFT_OK;
}

static enum sift_status add_group(struct sequencer *sequencer, const struct trace_entry *entries, uint32_t count,
				  struct item **item, struct sift_error *err)
{
	static const uint8_t no_bytes[RECORD_HEADER_SIZE];
	const struct record stand_in = { .data = no_bytes, .type = RECORD_SAMPLE, .size = sizeof no_bytes };
	TRY(sequencer_add_item(sequencer, show_group, &stand_in, NULL, (size_t)count * ENTRY_WEIGHT, item, err));

	struct trace_group *group = arena_alloc(&sequencer->ring.open->arena, sizeof *group + count * sizeof *entries);
	TRY_ALLOC(group, err);
	*group = (struct trace_group){ sequencer->trace, count };
	memcpy(group->entries, entries, count * sizeof *entries);
	(*item)->detail = group;
	return SIFT_OK;
}

/* An item has one carry, so each sample gets its own. */
static enum sift_status add_previewed(struct sequencer *sequencer, const struct trace_entry *entry,
				      struct sift_error *err)
{
	const struct consumer *consumer = sequencer->consumer;
	struct trace_entry single = *entry;
	struct sample sample = { 0 };
	struct spe_variants variants;
	fill_sample(sequencer->trace, entry, &sample, &variants);
	for (uint32_t events = entry->events; events; events &= events - 1) {
		struct item *item;
		single.events = (uint16_t)(events & -events);
		TRY(add_group(sequencer, &single, 1, &item, err));
		const struct event *event = select_event(sequencer->trace, events, &variants, &sample);
		item->carry = consumer->preview(consumer->preview_context, event, &sample);
	}
	return SIFT_OK;
}

static enum sift_status flush_group(struct sequencer *sequencer, struct sift_error *err)
{
	struct trace *trace = sequencer->trace;
	uint32_t count = trace->group_size;
	struct item *item;
	trace->group_size = 0;
	if (!count)
		return SIFT_OK;
	if (!sequencer->consumer->preview)
		return add_group(sequencer, trace->group, count, &item, err);
	for (uint32_t i = 0; i < count; i++)
		TRY(add_previewed(sequencer, &trace->group[i], err));
	return SIFT_OK;
}

static struct live_thread *thread_of_next(struct sequencer *sequencer, struct trace_queue *queue)
{
	struct trace *trace = sequencer->trace;
	struct running *running = queue->running;
	if (trace->records_have_time && spe_record_has(&queue->spe.next, SPE_FIELD_CONTEXT)) {
		trace->saw_context = true;
		running->pid = -1;
		running->tid = (int32_t)queue->spe.next.context;
	}
	return running->tid == -1 ? machine_thread(sequencer->machine, -1, queue->spe.tid)
				  : machine_thread(sequencer->machine, running->pid, running->tid);
}

static enum sift_status deliver_next(struct sequencer *sequencer, struct trace_queue *queue, struct sift_error *err)
{
	struct trace *trace = sequencer->trace;
	const struct live_thread *thread = thread_of_next(sequencer, queue);
	TRY_ALLOC(thread, err);
	if (++queue->skipped < trace->itrace->interval)
		return SIFT_OK;
	queue->skipped = 0;

	uint32_t events = spe_events_of(&trace->synthesis, &queue->spe.next);
	trace->records_by_events[events]++;
	trace->group[trace->group_size] =
		(struct trace_entry){ queue->spe.next, thread->task,	 thread->process->space,
				      queue->spe.cpu,  (uint16_t)events, queue->model };
	trace->group_size += events != 0;
	return trace->group_size == TRACE_GROUP_SIZE ? flush_group(sequencer, err) : SIFT_OK;
}

/* Delivers the waiting record, and those after it up to and including key `limit`. */
static enum sift_status run_queue(struct sequencer *sequencer, struct trace_queue *queue, uint64_t limit,
				  struct sift_error *err)
{
	do {
		TRY(deliver_next(sequencer, queue, err));
		TRY(spe_queue_advance(&queue->spe, err));
	} while (queue->spe.waiting && queue->spe.key <= limit);
	return SIFT_OK;
}

static enum sift_status wake_queues(struct trace *trace, struct sift_error *err)
{
	trace->new_buffers = false;
	vec_each(entry, &trace->queues) {
		struct spe_queue *queue = &(*entry)->spe;
		if (queue->waiting || !queue->buffers.count)
			continue;
		TRY(spe_queue_advance(queue, err));
		TRY_ALLOC(!queue->waiting || spe_heap_push(&trace->heap, queue), err);
	}
	return SIFT_OK;
}

static enum sift_status merge_queues(struct sequencer *sequencer, uint64_t limit, struct sift_error *err)
{
	struct spe_heap *heap = &sequencer->trace->heap;
	if (sequencer->trace->new_buffers)
		TRY(wake_queues(sequencer->trace, err));
	while (heap->queues.count && heap->queues.items[0]->key <= limit) {
		struct spe_queue *queue = spe_heap_pop(heap);
		uint64_t turn_end = heap->queues.count ? MIN(limit, heap->queues.items[0]->key) : limit;
		TRY(run_queue(sequencer, (struct trace_queue *)queue, turn_end, err));
		TRY_ALLOC(!queue->waiting || spe_heap_push(heap, queue), err);
	}
	return flush_group(sequencer, err);
}

/* A CPU-wide record names the next thread as the last one leaves. A plain one is only ever about its own thread. */
static enum sift_status take_switch(struct trace *trace, const struct timed_record *timed, struct sift_error *err)
{
	const struct record *record = &timed->record;
	bool cpu_wide = record->type == RECORD_SWITCH_CPU_WIDE, leaving = record->misc & MISC_SWITCH_OUT;
	struct sample trailer;
	if (leaving != cpu_wide || !sample_parse_trailer(timed->event, record, &trailer) ||
	    (uint32_t)trailer.cpu >= MAX_TRACED_CPUS)
		return SIFT_OK;

	struct running next = { trailer.pid, trailer.tid };
	if (cpu_wide) {
		struct cursor in = record_body(record);
		next.pid = cursor_s32(&in);
		next.tid = cursor_s32(&in);
	}
	struct running *running = trace_running_on(trace, trailer.cpu);
	TRY_ALLOC(running, err);
	*running = next;
	trace->saw_switch = true;
	return SIFT_OK;
}

static void count_aux_flags(struct trace *trace, const struct record *record)
{
	struct cursor in = record_body(record);
	cursor_skip(&in, 2 * sizeof(uint64_t));
	uint64_t flags = cursor_u64(&in);
	trace->aux_records++;
	trace->truncated += !!(flags & AUX_TRUNCATED);
	trace->gapped += !!(flags & AUX_PARTIAL);
	trace->collided += !!(flags & AUX_COLLISION);
}

enum sift_status trace_reach(struct sequencer *sequencer, const struct timed_record *timed, struct sift_error *err)
{
	struct trace *trace = sequencer->trace;
	uint32_t type = timed->record.type;
	if (type == RECORD_AUX)
		count_aux_flags(trace, &timed->record);
	if (!trace->timed || timed->stamp.time == 0 || timed->stamp.time == NO_TIME)
		return SIFT_OK;

	uint64_t counter = time_to_counter(&trace->clock, timed->stamp.time);
	if (counter)
		TRY(merge_queues(sequencer, counter - 1, err));
	bool is_switch = type == RECORD_SWITCH || type == RECORD_SWITCH_CPU_WIDE;
	return is_switch && !trace->saw_context ? take_switch(trace, timed, err) : SIFT_OK;
}

static enum sift_status tally_samples(struct sequencer *sequencer, struct sift_error *err)
{
	const struct trace *trace = sequencer->trace;
	for (enum spe_event kind = 0; kind < SPE_EVENT_COUNT; kind++) {
		if (!trace->synthesis.events[kind])
			continue;
		struct event_tally *tally = sequencer_event_tally(sequencer, trace->synthesis.events[kind]);
		TRY_ALLOC(tally, err);
		for (uint32_t events = 0; events <= SPE_ALL_EVENTS; events++)
			tally->samples += events & BIT(kind) ? trace->records_by_events[events] : 0;
	}
	return SIFT_OK;
}

static enum sift_status run_queues_in_turn(struct sequencer *sequencer, struct sift_error *err)
{
	vec_each(queue, &sequencer->trace->queues) {
		TRY(spe_queue_advance(&(*queue)->spe, err));
		if ((*queue)->spe.waiting)
			TRY(run_queue(sequencer, *queue, UINT64_MAX, err));
	}
	return flush_group(sequencer, err);
}

enum sift_status trace_finish(struct sequencer *sequencer, struct sift_error *err)
{
	TRY(sequencer->trace->timed ? merge_queues(sequencer, UINT64_MAX, err) : run_queues_in_turn(sequencer, err));
	trace_add_notes(sequencer->trace);
	return tally_samples(sequencer, err);
}
