#include "engine/worker.h"

enum { GROUP_SIZE = MAX_RESOLVED_TOGETHER };

static uint8_t task_filtered(struct worker *worker, const struct task *task)
{
	if (task != worker->last_task) {
		worker->last_task = task;
		worker->last_task_filtered = filter_task(worker->filter, task);
	}
	return worker->last_task_filtered;
}

static uint8_t filtered_without_frame(struct worker *worker, const struct visit *visit)
{
	if (task_filtered(worker, visit->task))
		return FILTERED_THREAD;
	if (!filter_lists_objects(worker->filter))
		return 0;
	/* Generated code may turn out to belong to another object. */
	struct map map = visit_map(visit);
	return map.jit ? 0 : filter_object(worker->filter, map.object);
}

enum sift_status worker_deliver_sample(struct worker *worker, struct visit *visit, struct sift_error *err)
{
	const struct sample *sample = &visit->sample;
	const struct filter *filter = worker->filter;
	if (filter && !filter_admits_sample(filter, sample))
		return SIFT_OK;
	if (UNLIKELY(worker->consumer->raw_samples))
		return worker->consumer->sample(worker->state, visit, worker->text, err);
	worker->samples++;
	if (filter && worker->consumer->ignores_filtered && !visit->frame &&
	    (visit->filtered = filtered_without_frame(worker, visit)))
		return worker->consumer->sample(worker->state, visit, worker->text, err);
	if (!visit->frame)
		visit->frame = resolve_frame(visit, sample->mode, sample->ip);
	const struct frame *frame = visit->frame;
	TRY_ALLOC(frame, err);
	if (filter)
		visit->filtered = filter_sample_frame(filter, frame, sample->ip) | task_filtered(worker, visit->task);

	if (UNLIKELY(!frame->symbol) && frame->object && !visit->filtered) {
		TRY_ALLOC(vec_extend_to(&worker->unnamed_samples, (size_t)frame->object->id + 1), err);
		worker->unnamed_samples.items[frame->object->id]++;
	}
	TRY(worker->consumer->sample(worker->state, visit, worker->text, err));
	visit->sequence++;
	return SIFT_OK;
}

void amend_sample(const struct amendment *amendment, const struct event **event, struct sample *sample)
{
	if (amendment->event) {
		*event = amendment->event;
		sample->id = amendment->id;
		sample->period = amendment->period;
	}
	if (amendment->chain.count)
		sample->chain = amendment->chain;
	if (amendment->open_calls.count)
		sample->branches.entries = amendment->open_calls;
}

/* Whether a sample of the one overwrites all that a sample of the other has set. Tracepoints come in turns. */
static inline bool parse_alike(const struct event *event, const struct event *other)
{
	uint64_t type = event->attr.sample_type;
	return event == other || (other && type == other->attr.sample_type && !other->off_cpu &&
				  (type & (SAMPLE_PERIOD | SAMPLE_BRANCH_STACK)) == SAMPLE_PERIOD);
}

static inline bool parse_or_note(struct worker *worker, struct visit *visit)
{
	bool another = parse_alike(visit->event, worker->parsed_event);
	worker->parsed_event = visit->event;
	if (LIKELY(another ? sample_parse_another(visit->event, visit->record, &visit->sample)
			   : sample_parse(visit->event, visit->record, &visit->sample)))
		return true;
	recording_note_damage(worker->resolver.recording, visit->record, "is too short for its fields");
	return false;
}

enum sift_status show_sample(struct worker *worker, const struct item *item, struct visit *visit,
			     struct sift_error *err)
{
	if (!parse_or_note(worker, visit))
		return SIFT_OK;
	if (UNLIKELY(item->detail))
		amend_sample(item->detail, &visit->event, &visit->sample);
	return worker_deliver_sample(worker, visit, err);
}

enum sift_status show_record(struct worker *worker, const struct item *item, struct visit *visit,
			     struct sift_error *err)
{
	const struct record *record = &item->record;
	struct deferred_chain_record deferred;
	if (!item->event)
		visit->sample = (struct sample){ .time = NO_TIME, .pid = -1, .tid = -1, .cpu = -1 };
	else if (record->type != RECORD_SAMPLE)
		sample_parse_trailer(item->event, record, &visit->sample);
	else if (!parse_or_note(worker, visit))
		return SIFT_OK;
	if (record->type == RECORD_CALLCHAIN_DEFERRED && parse_deferred_chain(record, &deferred))
		visit->sample.chain = deferred.chain;
	if (worker->filter && item->task)
		visit->filtered = task_filtered(worker, item->task);
	return worker->consumer->record(worker->state, visit, worker->text, err);
}

/* For a consumer that wants no samples. */
static enum sift_status check_sample(struct worker *worker, const struct item *item, struct visit *visit,
				     struct sift_error *err)
{
	(void)err;
	worker->event_samples.items[item->event->index] -= !parse_or_note(worker, visit);
	return SIFT_OK;
}

static void prefetch(struct worker *worker, const struct code_address *addresses, size_t count)
{
	const struct frame *frames[MAX_RESOLVED_TOGETHER];
	size_t known = 0;
	for (const struct code_address *at = addresses; at < addresses + count; at++) {
		frames[known] = cache_place(&worker->resolver, view_of(at->space, at->mode), at->ip)->frame;
		known += frames[known] != NULL;
	}
	worker->consumer->prefetch(worker->state, frames, known);
}

/* One at a time, each sample would wait for its own cache misses. */
static void look_ahead(struct worker *worker, const struct item *items, size_t count)
{
	struct code_address addresses[GROUP_SIZE];
	size_t found = 0;
	for (const struct item *item = items; item < items + count; item++) {
		enum cpu_mode mode = record_mode(&item->record);
		uint64_t ip = item->show == show_sample ? sample_peek_ip(item->event, &item->record) : 0;
		if (ip && (mode == MODE_USER || mode == MODE_KERNEL))
			addresses[found++] =
				(struct code_address){ mode == MODE_USER ? item->user_space : item->kernel_space, ip,
						       mode };
	}
	if (!found)
		return;
	resolve_ahead(&worker->resolver, addresses, found);
	if (worker->consumer->prefetch)
		prefetch(worker, addresses, found);
}

static bool looks_ahead(const struct worker *worker)
{
	/* It would read symbols for samples that are then left out. */
	bool leaves_out =
		worker->filter && (worker->consumer->ignores_filtered || filter_drops_samples(worker->filter));
	return !leaves_out && !worker->consumer->raw_samples;
}

static inline void start_visit(struct worker *worker, const struct item *item)
{
	struct visit *visit = &worker->visit;
	visit->record = &item->record;
	visit->event = item->event;
	visit->task = item->task;
	visit->frame = NULL;
	visit->cgroup = item->cgroup;
	visit->sequence = worker->next_sequence;
	visit->carry = item->carry;
	visit->filtered = 0;
	visit->likeness = UNRELATED;
	visit->user_space = item->user_space;
	visit->kernel_space = item->kernel_space;
}

static enum sift_status show_items(struct worker *worker, const struct item *items, size_t count,
				   struct sift_error *err)
{
	struct visit *visit = &worker->visit;
	for (size_t i = 0; i < count; i++) {
		const struct item *item = &items[i];
		if (i % GROUP_SIZE == 0 && looks_ahead(worker))
			look_ahead(worker, item, MIN(count - i, (size_t)GROUP_SIZE));
		start_visit(worker, item);
		worker->next_sequence += item->most_visits;
		TRY(item->show(worker, item, visit, err));
		/* Any other item may have left its own marks in the sample. */
		if (item->show != show_sample || item->detail)
			worker->parsed_event = NULL;
	}
	return SIFT_OK;
}

static inline void prefetch_sample(const struct piece *piece, struct stamp stamp)
{
	const uint8_t *data = piece->block->first.data + stamp.offset;
	__builtin_prefetch(data);
	__builtin_prefetch(data + CACHE_LINE / 2);
}

/* No frames are looked up together, so one item serves them all. */
static enum sift_status show_raw_samples(struct worker *worker, const struct piece *pieces, const struct stamp *stamps,
					 size_t count, const struct mark *mark, struct item *item,
					 struct sift_error *err)
{
	uint64_t epoch = mark->epoch;
	const struct consumer *consumer = worker->consumer;
	struct event *const *events = worker->resolver.recording->events.list.items;
	struct visit *visit = &worker->visit;
	*item = (struct item){ .kernel_space = space_at(&worker->threads.history->kernel, epoch),
			       .carry = mark->carry };
	start_visit(worker, item);
	for (size_t i = 0; i < count; i++) {
		if (i + GROUP_SIZE < count)
			prefetch_sample(&pieces[stamps[i + GROUP_SIZE].tag], stamps[i + GROUP_SIZE]);
		block_record(pieces[stamps[i].tag].block, stamps[i], &item->record);
		visit->event = events[stamps[i].event];
		visit->sequence = worker->next_sequence++;
		worker->event_samples.items[stamps[i].event]++;
		if (!parse_or_note(worker, visit))
			continue;
		const struct thread_state *thread =
			thread_at(&worker->threads, visit->sample.pid, visit->sample.tid, epoch);
		TRY_ALLOC(thread, err);
		visit->task = thread->task;
		visit->user_space = thread->space;
		if (!consumer->without_sample_records)
			TRY(consumer->record(worker->state, visit, worker->text, err));
		if (consumer->sample && (!worker->filter || filter_admits_sample(worker->filter, &visit->sample)))
			TRY(consumer->sample(worker->state, visit, worker->text, err));
	}
	return SIFT_OK;
}

/*
 * A run of plain samples at one epoch. With a `spread` they are all of the first piece, and their sequence numbers are
 * that far apart for each nanosecond.
 */
static enum sift_status show_samples(struct worker *worker, const struct piece *pieces, const struct stamp *stamps,
				     size_t count, const struct mark *mark, uint64_t spread, struct sift_error *err)
{
	uint64_t epoch = mark->epoch;
	const struct consumer *consumer = worker->consumer;
	struct event *const *events = worker->resolver.recording->events.list.items;
	const struct space *kernel = space_at(&worker->threads.history->kernel, epoch);
	item_visitor *show = consumer->sample ? show_sample : check_sample;
	struct item group[GROUP_SIZE];
	for (size_t i = 0; i < MIN(count, (size_t)GROUP_SIZE); i++)
		group[i] = (struct item){ show, .kernel_space = kernel, .carry = mark->carry, .most_visits = 1 };
	for (size_t size; count; count -= size, stamps += size) {
		size = MIN(count, (size_t)GROUP_SIZE);
		for (size_t i = size; i < MIN(count, 2 * size); i++)
			prefetch_sample(&pieces[spread ? 0 : stamps[i].tag], stamps[i]);
		for (size_t i = 0; i < size; i++) {
			struct item *item = &group[i];
			block_record(pieces[spread ? 0 : stamps[i].tag].block, stamps[i], &item->record);
			item->event = events[stamps[i].event];
			struct record_stamp whose = record_peek(item->event, &item->record);
			struct thread_state *thread = thread_at(&worker->threads, whose.pid, whose.tid, epoch);
			TRY_ALLOC(thread, err);
			if (UNLIKELY(!thread->samples++))
				thread->first_time = stamps[i].time;
			thread->last_time = stamps[i].time;
			if (spread && i + 1 < count)
				item->most_visits = (stamps[i + 1].time - stamps[i].time) * spread;
			item->task = thread->task;
			item->user_space = thread->space;
			worker->event_samples.items[stamps[i].event]++;
		}
		TRY(show_items(worker, group, size, err));
	}
	return SIFT_OK;
}

static enum sift_status show_unsorted(struct worker *worker, struct piece *pieces, const struct slice *slice,
				      const struct mark *mark, struct sift_error *err)
{
	uint64_t base = worker->next_sequence;
	sort_pieces_by_arrival(pieces, slice->piece_count);
	for (size_t i = 0; i < slice->piece_count; i++) {
		const struct stamp *stamps = pieces[i].block->stamps + pieces[i].first;
		worker->next_sequence = base + (stamps->time - slice->start_time) * slice->piece_count + i;
		TRY(show_samples(worker, &pieces[i], stamps, pieces[i].end - pieces[i].first, mark, slice->piece_count,
				 err));
	}
	worker->next_sequence = base + slice->spread;
	return SIFT_OK;
}

/* `shown` counts the batch's items. Those of a serial record take its place among the samples. */
static enum sift_status show_slice(struct worker *worker, struct batch *batch, const struct slice *slice, size_t *shown,
				   struct sift_error *err)
{
	struct piece *pieces = batch->pieces.items + slice->first_piece;
	const struct mark *mark = batch->marks.items + slice->first_mark;
	if (slice->spread) {
		TRY(show_items(worker, batch->items.items + *shown, mark->items - *shown, err));
		*shown = mark->items;
		return show_unsorted(worker, pieces, slice, mark, err);
	}
	TRY_ALLOC(merge_pieces(pieces, slice->piece_count, false, &worker->stamps, &worker->scratch), err);
	for (const struct stamp *at = worker->stamps.items, *end = at + worker->stamps.count;; at++, mark++) {
		TRY(show_items(worker, batch->items.items + *shown, mark->items - *shown, err));
		*shown = mark->items;
		const struct stamp *first = at;
		while (at < end && !at->serial)
			at++;
		if (at > first && worker->consumer->raw_samples)
			TRY(show_raw_samples(worker, pieces, first, (size_t)(at - first), mark,
					     batch->items.items + batch->items.count, err));
		else if (at > first)
			TRY(show_samples(worker, pieces, first, (size_t)(at - first), mark, 0, err));
		if (at == end)
			break;
	}
	return SIFT_OK;
}

static enum sift_status show_batch(struct worker *worker, struct batch *batch, struct sift_error *err)
{
	size_t shown = 0;
	worker->next_sequence = batch->first_visit;
	TRY_ALLOC(vec_extend_to(&worker->event_samples, worker->resolver.recording->events.list.count) &&
			  vec_reserve(&batch->items, batch->items.count + 1), /* a spare, for raw samples */
		  err);
	vec_each(slice, &batch->slices)
		TRY(show_slice(worker, batch, slice, &shown, err));
	return show_items(worker, batch->items.items + shown, batch->items.count - shown, err);
}

void worker_run(struct worker *worker, struct batch *batch, struct out *text)
{
	worker->text = text;
	worker->parsed_event = NULL;
	worker->visit.resolver = &worker->resolver;
	batch->status = show_batch(worker, batch, &batch->error);
	/* Text that may lack names must not get out. */
	enum sift_status failure = notes_check(worker->resolver.recording->notes, &batch->error);
	if (failure != SIFT_OK)
		batch->status = failure;
	if (failure != SIFT_OK && text)
		text->size = 0;
}

void worker_free(struct worker *worker)
{
	vec_free(&worker->unnamed_samples);
	vec_free(&worker->event_samples);
	vec_free(&worker->instructions);
	vec_free(&worker->stamps);
	vec_free(&worker->scratch);
	history_reader_free(&worker->threads);
	resolver_free(&worker->resolver);
}
