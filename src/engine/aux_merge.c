#include "engine/aux_merge.h"

static enum sift_status flush_group(struct aux_merge *merge, struct sift_error *err)
{
	uint32_t count = merge->group_size;
	merge->group_size = 0;
	return add_aux_items(merge->batches, merge->aux, merge->group, count, err);
}

static inline struct live_thread *thread_of(struct aux_merge *merge, struct trace_queue *queue,
					    const struct aux_record *record)
{
	struct running *running = queue->running;
	if (merge->aux->records_have_time && record->has_tid) {
		merge->aux->saw_context = true;
		*running = (struct running){ -1, record->tid };
	}
	return running->tid == -1 ? machine_thread(merge->batches->machine, -1, queue->aux.tid)
				  : machine_thread(merge->batches->machine, running->pid, running->tid);
}

static inline enum sift_status deliver_next(struct aux_merge *merge, struct trace_queue *queue, struct sift_error *err)
{
	const struct aux_page *page = &queue->aux.page;
	uint32_t next = queue->aux.next++;
	const struct aux_record *record = &page->records[next];
	const struct live_thread *thread = thread_of(merge, queue, record);
	TRY_ALLOC(thread, err);
	if (++queue->skipped < merge->aux->itrace->interval)
		return SIFT_OK;
	queue->skipped = 0;
	merge->group[merge->group_size] =
		(struct aux_entry){ *record, page->payloads + next * queue->aux.decoder->payload_size, thread->task,
				    thread->process->space, queue->aux.cpu };
	merge->group_size += record->events != 0;
	return merge->group_size == AUX_GROUP_SIZE ? flush_group(merge, err) : SIFT_OK;
}

/* Two pages of each queue are in memory. */
static uint32_t page_room(const struct auxtrace *aux)
{
	enum { RECORDS_IN_ALL = 1 << 16, LEAST = 16, MOST = 2048 };
	return (uint32_t)MIN(MAX(RECORDS_IN_ALL / aux->queues.count, LEAST), MOST);
}

static enum sift_status turn_page(struct aux_merge *merge, struct aux_queue *queue, struct sift_error *err)
{
	/* The open batch is then the last that needs the page. */
	if (queue->page.chunk) {
		TRY(flush_group(merge, err));
		TRY_ALLOC(vec_append(&merge->batches->open->chunks, queue->page.chunk), err);
	}
	return aux_queue_turn_page(queue, merge->aux->pool, page_room(merge->aux), err);
}

static inline enum sift_status find_next(struct aux_merge *merge, struct aux_queue *queue, struct sift_error *err)
{
	if (UNLIKELY(!aux_queue_has_record(queue)))
		TRY(turn_page(merge, queue, err));
	if (LIKELY(aux_queue_has_record(queue)))
		queue->key = MAX(queue->key, queue->page.records[queue->next].timestamp);
	return SIFT_OK;
}

/* Delivers the waiting record, and those after it up to and including key `limit`. */
static enum sift_status run_queue(struct aux_merge *merge, struct aux_queue *queue, uint64_t limit,
				  struct sift_error *err)
{
	do {
		TRY(deliver_next(merge, (struct trace_queue *)queue, err));
		TRY(find_next(merge, queue, err));
	} while (aux_queue_has_record(queue) && queue->key <= limit);
	return SIFT_OK;
}

static enum sift_status wake_queues(struct aux_merge *merge, struct sift_error *err)
{
	struct auxtrace *aux = merge->aux;
	aux->new_buffers = false;
	vec_each(queue, &aux->queues)
		TRY_ALLOC(aux_queue_decode_ahead(&(*queue)->aux, aux->pool, page_room(aux)), err);
	vec_each(entry, &aux->queues) {
		struct aux_queue *queue = &(*entry)->aux;
		if (aux_queue_has_record(queue))
			continue;
		TRY(find_next(merge, queue, err));
		TRY_ALLOC(!aux_queue_has_record(queue) || aux_heap_push(&merge->heap, queue), err);
	}
	return SIFT_OK;
}

static enum sift_status merge_queues(struct aux_merge *merge, uint64_t limit, struct sift_error *err)
{
	struct aux_heap *heap = &merge->heap;
	if (merge->aux->new_buffers)
		TRY(wake_queues(merge, err));
	while (heap->queues.count && heap->queues.items[0]->key <= limit) {
		struct aux_queue *queue = aux_heap_pop(heap);
		TRY(run_queue(merge, queue, heap->queues.count ? MIN(limit, heap->queues.items[0]->key) : limit, err));
		TRY_ALLOC(!aux_queue_has_record(queue) || aux_heap_push(heap, queue), err);
	}
	return flush_group(merge, err);
}

static enum sift_status take_switch(struct auxtrace *aux, const struct timed_record *timed, struct sift_error *err)
{
	struct sample trailer;
	struct running next;
	if (!sample_parse_trailer(timed->event, &timed->record, &trailer) ||
	    !find_next_thread(&timed->record, &trailer, &next))
		return SIFT_OK;
	struct running *running = auxtrace_running_on(aux, trailer.cpu);
	TRY_ALLOC(running, err);
	*running = next;
	aux->saw_switch = true;
	return SIFT_OK;
}

static void count_aux_flags(struct auxtrace *aux, const struct record *record)
{
	struct aux_update update;
	uint64_t flags = parse_aux_update(record, &update) ? update.flags : 0;
	aux->aux_records++;
	aux->truncated += !!(flags & AUX_TRUNCATED);
	aux->gapped += !!(flags & AUX_PARTIAL);
	aux->collided += !!(flags & AUX_COLLISION);
}

enum sift_status aux_merge_reach(struct aux_merge *merge, const struct timed_record *timed, struct sift_error *err)
{
	struct auxtrace *aux = merge->aux;
	uint32_t type = timed->record.type;
	if (type == RECORD_AUX)
		count_aux_flags(aux, &timed->record);
	if (!aux->timed || timed->stamp.time == 0 || timed->stamp.time == NO_TIME)
		return SIFT_OK;

	uint64_t counter = time_to_counter(&aux->clock, timed->stamp.time);
	if (counter)
		TRY(merge_queues(merge, counter - 1, err));
	bool is_switch = type == RECORD_SWITCH || type == RECORD_SWITCH_CPU_WIDE;
	return is_switch && !aux->saw_context ? take_switch(aux, timed, err) : SIFT_OK;
}

static enum sift_status run_queues_in_turn(struct aux_merge *merge, struct sift_error *err)
{
	vec_each(queue, &merge->aux->queues) {
		TRY(find_next(merge, &(*queue)->aux, err));
		if (aux_queue_has_record(&(*queue)->aux))
			TRY(run_queue(merge, &(*queue)->aux, UINT64_MAX, err));
	}
	return flush_group(merge, err);
}

enum sift_status aux_merge_finish(struct aux_merge *merge, struct sift_error *err)
{
	TRY(merge->aux->timed ? merge_queues(merge, UINT64_MAX, err) : run_queues_in_turn(merge, err));
	return auxtrace_add_notes(merge->aux, err);
}

void aux_merge_free(struct aux_merge *merge)
{
	vec_free(&merge->heap.queues);
}
