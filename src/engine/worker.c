#include "engine/worker.h"

/* Far enough for look_ahead() to find them in the cache. */
enum { ITEMS_AHEAD = 3 * MAX_RESOLVED_TOGETHER };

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
	/* Generated code may turn out to belong to a jitdump. */
	const struct object *object = visit_object(visit);
	return object && object->kind == OBJECT_JIT ? 0 : filter_object(worker->filter, object);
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
}

static bool parse_or_note(const struct worker *worker, struct visit *visit)
{
	if (LIKELY(sample_parse(visit->event, visit->record, &visit->sample)))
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

enum sift_status show_record_and_sample(struct worker *worker, const struct item *item, struct visit *visit,
					struct sift_error *err)
{
	(void)item;
	if (!parse_or_note(worker, visit))
		return SIFT_OK;
	TRY(worker->consumer->record(worker->state, visit, worker->text, err));
	return worker_deliver_sample(worker, visit, err);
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
static void look_ahead(struct worker *worker, const struct item *items, size_t left)
{
	struct code_address addresses[MAX_RESOLVED_TOGETHER];
	size_t found = 0, count = MIN(left, (size_t)MAX_RESOLVED_TOGETHER);
	for (size_t i = count; i < MIN(left, 2 * count); i++) {
		__builtin_prefetch(items[i].record.data);
		__builtin_prefetch(items[i].record.data + MIN(items[i].record.size, CACHE_LINE) - 1);
	}
	for (const struct item *item = items; item < items + count; item++) {
		enum cpu_mode mode = record_mode(&item->record);
		uint64_t ip = item->show == show_sample ? sample_peek_ip(item->event, &item->record) : 0;
		if (ip && (mode == MODE_USER || mode == MODE_KERNEL))
			addresses[found++] =
				(struct code_address){ mode == MODE_USER ? item->user_space : item->kernel_space, ip,
						       mode };
	}
	resolve_ahead(&worker->resolver, addresses, found);
	if (worker->consumer->prefetch)
		prefetch(worker, addresses, found);
}

void worker_run(struct worker *worker, struct batch *batch)
{
	struct visit visit = { .resolver = &worker->resolver };
	/* Looking ahead would read symbols for samples that are then left out. */
	bool leaves_out =
		worker->filter && (worker->consumer->ignores_filtered || filter_drops_samples(worker->filter));
	bool looks_ahead = !leaves_out && !worker->consumer->raw_samples;
	worker->text = &batch->text;
	batch->status = SIFT_OK;
	for (size_t i = 0; i < batch->items.count && batch->status == SIFT_OK; i++) {
		const struct item *item = &batch->items.items[i];
		if (i % MAX_RESOLVED_TOGETHER == 0 && looks_ahead)
			look_ahead(worker, item, batch->items.count - i);
		if (i + 2 < batch->items.count)
			__builtin_prefetch(item[2].record.data);
		if (i + ITEMS_AHEAD < batch->items.count) {
			__builtin_prefetch(item + ITEMS_AHEAD);
			__builtin_prefetch(&item[ITEMS_AHEAD].task);
		}
		visit.record = &item->record;
		visit.event = item->event;
		visit.task = item->task;
		visit.frame = NULL;
		visit.cgroup = item->cgroup;
		visit.sequence = (batch->first_item + i) * VISITS_PER_ITEM;
		visit.carry = item->carry;
		visit.filtered = 0;
		visit.likeness = UNRELATED;
		visit.user_space = item->user_space;
		visit.kernel_space = item->kernel_space;
		batch->status = item->show(worker, item, &visit, &batch->error);
	}
	/* Text that may lack names must not get out. */
	enum sift_status failure = notes_check(worker->resolver.recording->notes, &batch->error);
	if (failure != SIFT_OK) {
		batch->status = failure;
		batch->text.size = 0;
	}
}

void worker_free(struct worker *worker)
{
	vec_free(&worker->unnamed_samples);
	vec_free(&worker->linkages);
	resolver_free(&worker->resolver);
}
