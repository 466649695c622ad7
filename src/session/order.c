#include "session/order.h"

#include "base/io.h"
#include "base/out.h"

static size_t end_of_rise(const struct order_key *keys, size_t start, size_t count)
{
	size_t end = MIN(start + 1, count);
	while (end < count && keys[end - 1].time <= keys[end].time)
		end++;
	return end;
}

/* Each CPU's records are already in order, so merging the stretches that rise takes few passes. */
static bool sort_keys(struct order *order)
{
	size_t count = order->waiting.count;
	if (!vec_reserve(&order->keys, count) || !vec_reserve(&order->spare_keys, count))
		return false;
	for (size_t i = 0; i < count; i++)
		order->keys.items[i] = (struct order_key){ order->waiting.items[i].stamp.time, i };

	while (end_of_rise(order->keys.items, 0, count) < count) {
		const struct order_key *from = order->keys.items;
		struct order_key *to = order->spare_keys.items;
		for (size_t start = 0; start < count;) {
			size_t middle = end_of_rise(from, start, count), end = end_of_rise(from, middle, count);
			size_t left = start, right = middle;
			while (left < middle && right < end)
				to[start++] = from[from[right].time < from[left].time ? right++ : left++];
			while (left < middle)
				to[start++] = from[left++];
			while (right < end)
				to[start++] = from[right++];
		}
		SWAP(order->keys, order->spare_keys);
	}
	return true;
}

static void count_memory(struct order *order, const struct timed_record *waiting)
{
	order->memory += 2 * (sizeof *waiting + sizeof(struct order_key)) + waiting->record.size;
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
		return fail(err, SIFT_IO, "cannot make a temporary file for sorting: %m");
	TRY_ALLOC(sort_keys(order), err);

	uint64_t start = order->spill_size;
	AUTO(out_free) struct out file = out_to_fd(order->spill_fd);
	for (size_t i = 0; i < order->waiting.count; i++) {
		const struct timed_record *waiting = &order->waiting.items[order->keys.items[i].index];
		out_bytes(&file, waiting, sizeof *waiting);
		out_bytes(&file, waiting->record.data, waiting->record.size);
		order->spill_size += sizeof *waiting + waiting->record.size;
	}
	if (out_flush(&file, err) != SIFT_OK) {
		error_prefix(err, "a temporary file for sorting, in $TMPDIR or /tmp");
		return SIFT_IO;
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
	TRY_ALLOC(sort_keys(order), err);
	size_t next = 0, count = order->waiting.count;
	for (; next < count && order->keys.items[next].time <= limit; next++) {
		if (UNLIKELY(order->runs.count))
			TRY(flush_runs(order, order->keys.items[next].time, receive, context, err));
		TRY(receive(context, &order->waiting.items[order->keys.items[next].index], err));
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
	vec_free(&order->keys);
	vec_free(&order->spare_keys);
	vec_free(&order->runs);
}
