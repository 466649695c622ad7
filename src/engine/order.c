#include "engine/order.h"

#include "base/io.h"
#include "base/out.h"

/* Each CPU's records are already in order, so there are few stretches to merge. */
static bool start_merge(struct order *order)
{
	const struct timed_record *waiting = order->waiting.items;
	order->rises.count = 0;
	for (size_t i = 0; i < order->waiting.count; i++) {
		if (i && waiting[i - 1].stamp.time <= waiting[i].stamp.time)
			continue;
		if (!vec_reserve(&order->rises, order->rises.count + 1))
			return false;
		heap_push(&order->rises, (struct heap_item){ waiting[i].stamp.time, i });
	}
	return true;
}

/* NULL if no more records are due by `limit`. */
static inline const struct timed_record *next_merged(struct order *order, uint64_t limit)
{
	if (!order->rises.count || order->rises.items[0].key > limit)
		return NULL;
	size_t index = order->rises.items[0].value;
	const struct timed_record *next = &order->waiting.items[index];
	if (index + 1 < order->waiting.count && next->stamp.time <= next[1].stamp.time)
		heap_replace_top(&order->rises, (struct heap_item){ next[1].stamp.time, index + 1 });
	else
		heap_pop(&order->rises);
	return next;
}

static void count_memory(struct order *order, const struct timed_record *waiting)
{
	order->memory += 2 * (sizeof *waiting + sizeof(struct heap_item)) + waiting->record.size;
}

static void drop_waiting(struct order *order)
{
	vec_each(waiting, &order->waiting)
		chunk_release(waiting->record.chunk);
	order->waiting.count = 0;
	order->memory = 0;
}

static enum sift_status spill(struct order *order, struct sift_error *err)
{
	if (!order->spill_fd)
		order->spill_fd = open_scratch_file();
	if (order->spill_fd < 0)
		return fail_scratch(err, "for sorting");
	TRY_ALLOC(start_merge(order), err);

	uint64_t start = order->spill_size;
	AUTO(out_free) struct out file = out_to_fd(order->spill_fd);
	for (const struct timed_record *waiting; (waiting = next_merged(order, NO_TIME));) {
		out_bytes(&file, waiting, sizeof *waiting);
		out_bytes(&file, waiting->record.data, waiting->record.size);
		order->spill_size += sizeof *waiting + waiting->record.size;
	}
	if (out_flush(&file, err) != SIFT_OK) {
		errno = file.failure;
		return fail_scratch(err, "for sorting");
	}
	struct spilled_run run = { .stream = stream_of_range(order->chunks, order->spill_fd, start, order->spill_size),
				   .left = order->waiting.count };
	TRY_ALLOC(vec_append(&order->runs, run), err);
	drop_waiting(order);
	return SIFT_OK;
}

enum sift_status order_add(struct order *order, const struct timed_record *record, struct sift_error *err)
{
	TRY_ALLOC(vec_append(&order->waiting, *record), err);
	chunk_hold(record->record.chunk);
	count_memory(order, record);
	order->latest = MAX(order->latest, record->stamp.time);
	return UNLIKELY(order->memory > order->memory_limit) ? spill(order, err) : SIFT_OK;
}

static enum sift_status read_head(struct spilled_run *run, struct sift_error *err)
{
	struct stream *stream = &run->stream;
	TRY(stream_want(stream, sizeof run->head + UINT16_MAX, err));
	if (stream->ready.size < sizeof run->head)
		return fail(err, SIFT_IO, "a temporary file for sorting has shrunk");
	memcpy(&run->head, stream->ready.data, sizeof run->head);
	run->head.record.data = stream->ready.data + sizeof run->head;
	run->head.record.chunk = stream->chunk;
	stream_take(stream, MIN(stream->ready.size, sizeof run->head + run->head.record.size));
	return SIFT_OK;
}

/* The run whose head comes next, or NULL; and the time up to which it may go on without a look at the others. */
static enum sift_status earliest_run(struct order *order, struct spilled_run **earliest, uint64_t *until,
				     struct sift_error *err)
{
	*earliest = NULL;
	*until = NO_TIME;
	vec_each(run, &order->runs) {
		if (!run->left)
			continue;
		if (!run->head.record.data)
			TRY(read_head(run, err));
		if (*earliest && run->head.stamp.time >= (*earliest)->head.stamp.time) {
			*until = MIN(*until, run->head.stamp.time);
			continue;
		}
		if (*earliest)
			*until = (*earliest)->head.stamp.time - 1;
		*earliest = run;
	}
	return SIFT_OK;
}

static enum sift_status flush_runs(struct order *order, uint64_t limit, order_receiver *receive, void *context,
				   struct sift_error *err)
{
	for (;;) {
		struct spilled_run *run;
		uint64_t until;
		TRY(earliest_run(order, &run, &until, err));
		if (!run)
			order->runs.count = 0;
		if (!run || run->head.stamp.time > limit)
			return SIFT_OK;
		while (run->left && run->head.stamp.time <= MIN(until, limit)) {
			TRY(receive(context, &run->head, err));
			if (--run->left)
				TRY(read_head(run, err));
			else
				stream_close(&run->stream);
		}
	}
}

enum sift_status order_flush(struct order *order, uint64_t limit, order_receiver *receive, void *context,
			     struct sift_error *err)
{
	TRY_ALLOC(start_merge(order), err);
	for (const struct timed_record *next; (next = next_merged(order, limit));) {
		if (UNLIKELY(order->runs.count))
			TRY(flush_runs(order, next->stamp.time, receive, context, err));
		TRY(receive(context, next, err));
	}
	TRY(flush_runs(order, limit, receive, context, err));

	size_t kept = 0;
	order->memory = 0;
	vec_each(waiting, &order->waiting) {
		if (waiting->stamp.time <= limit) {
			chunk_release(waiting->record.chunk);
		} else {
			count_memory(order, waiting);
			order->waiting.items[kept++] = *waiting;
		}
	}
	order->waiting.count = kept;
	if (order->latest <= limit)
		order->latest = 0;
	return SIFT_OK;
}

void order_free(struct order *order)
{
	drop_waiting(order);
	vec_each(run, &order->runs)
		stream_close(&run->stream);
	if (order->spill_fd > 0)
		close(order->spill_fd);
	vec_free(&order->waiting);
	vec_free(&order->rises);
	vec_free(&order->runs);
}
