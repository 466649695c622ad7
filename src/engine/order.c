#include "engine/order.h"

#include <fcntl.h>

#include "base/io.h"
#include "file/read/reader.h"

enum {
	SPILL_REGION = 4 << 20,
	RELOADS_PER_JOB = 16,
	/* A slice costs the sequencer a little for each block that it cuts, so with many CPUs it is made larger. */
	WEIGHT_PER_PIECE_RATIO = 8,
	MOST_PIECES = 1 << 15,
};

static size_t memory_of(const struct block *block)
{
	return block->size + block->count * sizeof(struct stamp);
}

static bool enqueue(struct heap *heap, struct block *block, uint64_t time)
{
	if (!vec_reserve(heap, heap->count + 1))
		return false;
	heap_push(heap, (struct heap_item){ time, block->number, block });
	return true;
}

static enum sift_status spill(struct order *order, struct block *block, struct sift_error *err)
{
	if (!order->spill_fd)
		order->spill_fd = open_scratch_file();
	if (order->spill_size % SPILL_REGION + block->size > SPILL_REGION)
		order->spill_size = round_up(order->spill_size, SPILL_REGION);
	if (order->spill_fd < 0 || !write_fully_at(order->spill_fd, block->first.data, block->size, order->spill_size))
		return fail_scratch(err, "for sorting");
	size_t region = (size_t)(order->spill_size / SPILL_REGION);
	TRY_ALLOC(vec_extend_to(&order->region_users, region + 1), err);
	order->region_users.items[region]++;
	block->fd = order->spill_fd;
	block->position = order->spill_size;
	order->spill_size += block->size;
	return SIFT_OK;
}

/* Only to save space, so a failure does no harm. */
static void leave_spill_file(struct order *order, const struct block *block)
{
	uint64_t region = block->position / SPILL_REGION;
	if (--order->region_users.items[region] == 0)
		(void)!fallocate(block->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)(region * SPILL_REGION),
				 SPILL_REGION);
}

static const struct stream *source_of(const struct order *order, const struct block *block)
{
	return &order->rules->recording->reader->parts.items[block->first.part]->stream;
}

static enum sift_status evict(struct order *order, struct block *block, struct sift_error *err)
{
	const struct stream *source = source_of(order, block);
	if (block->first.unpacked || !stream_is_file(source)) {
		TRY(spill(order, block, err));
	} else {
		block->fd = source->fd;
		block->position = block->first.offset;
	}
	block->owner = order;
	block_unload(block);
	TRY_ALLOC(enqueue(&order->evicted, block, block->first_time), err);
	return SIFT_OK;
}

enum sift_status order_add(struct order *order, struct block *block, struct sift_error *err)
{
	block->number = order->arrivals++;
	if (!enqueue(&order->waiting, block, block->first_time)) {
		block_release(block);
		return no_memory(err);
	}
	order->latest = MAX(order->latest, block->last_time);
	if (order->memory > order->memory_limit)
		return evict(order, block, err);
	order->memory += memory_of(block);
	return SIFT_OK;
}

static void reload(struct job *job, uint32_t worker)
{
	struct block *block = (struct block *)job;
	struct chunk *chunk = block->first.chunk = chunk_of_its_own(block->size);
	(void)worker;
	int64_t count = chunk ? read_fully_at(block->fd, chunk->data, block->size, block->position) : -1;
	if (count >= 0) {
		block->first.data = chunk->data;
		block->size = (uint32_t)count;
	}
	block->failure = count < 0 ? errno : block_index(block, block->owner->rules) ? 0 : ENOMEM;
}

/* They will be needed in this order. */
static void start_reloads(struct order *order, const struct block *needed, uint64_t limit)
{
	while (order->evicted.count && order->evicted.items[0].key <= limit &&
	       (!needed->reloading || order->reloading < (size_t)order->pool->jobs * RELOADS_PER_JOB)) {
		struct block *block = order->evicted.items[0].item;
		heap_pop(&order->evicted);
		block->reload.run = reload;
		block->reloading = true;
		order->reloading++;
		pool_submit(order->pool, &block->reload, URGENT);
	}
}

static enum sift_status finish_reload(struct order *order, struct block *block, struct sift_error *err)
{
	pool_wait(order->pool, &block->reload);
	block->owner = NULL;
	order->reloading--;
	if (block->failure) {
		block->count = 0;
		errno = block->failure;
		return errno == ENOMEM ? no_memory(err)
				       : fail_at(err, SIFT_IO, block->first.offset, "cannot read again: %m");
	}
	if (block->fd == order->spill_fd)
		leave_spill_file(order, block);
	else if (!file_is_intact(source_of(order, block)->watched, block->position))
		block->count = 0;
	order->memory += memory_of(block);
	return SIFT_OK;
}

/* Ends each piece after `time`, and gives their weight. */
static size_t cut_after(piece_list *slice, uint64_t time)
{
	size_t weight = 0;
	vec_each(piece, slice) {
		const struct block *block = piece->block;
		uint32_t low = block->last_time <= time ? block->count : piece->first, high = block->count;
		while (low < high) {
			uint32_t middle = (low + high) / 2;
			if (block->stamps[middle].time <= time)
				low = middle + 1;
			else
				high = middle;
		}
		piece->end = low;
		weight += (size_t)(low - piece->first) * block_record_weight(block);
	}
	return weight;
}

/* For records that all have one time. The pieces are in the order of arrival. */
static void cut_to_weight(piece_list *slice, size_t weight)
{
	vec_each(piece, slice) {
		size_t each = block_record_weight(piece->block),
		       count = MIN(piece->end - piece->first, howmany(weight, each));
		piece->end = piece->first + (uint32_t)count;
		weight -= MIN(weight, count * each);
	}
}

static size_t weight_for(const piece_list *slice, size_t weight)
{
	return MAX(weight, slice->count * (weight / WEIGHT_PER_PIECE_RATIO));
}

/* Takes the blocks that begin by time `until`, or fewer that weigh enough, and lowers `until` to match. */
static enum sift_status take_blocks(struct order *order, uint64_t limit, size_t weight, piece_list *slice,
				    uint64_t *until, struct sift_error *err)
{
	struct heap *waiting = &order->waiting;
	for (uint64_t start = waiting->items[0].key; waiting->count && waiting->items[0].key <= *until;) {
		uint64_t before = MAX(waiting->items[0].key, start + 1) - 1;
		if (count_bits(slice->count) == 1 &&
		    (slice->count == MOST_PIECES || cut_after(slice, before) >= weight_for(slice, weight))) {
			*until = before;
			break;
		}
		struct block *block = waiting->items[0].item;
		TRY_ALLOC(vec_append(slice, (struct piece){ block, block->next, block->next }), err);
		heap_pop(waiting);
		if (block->owner) {
			start_reloads(order, block, limit);
			TRY(finish_reload(order, block, err));
		}
	}
	return SIFT_OK;
}

/* Blocks with records left go on waiting. */
static void settle(struct order *order, piece_list *slice)
{
	size_t kept = 0;
	vec_each(piece, slice) {
		struct block *block = piece->block;
		if (piece->end > piece->first) {
			block->users++;
			slice->items[kept++] = *piece;
		}
		block->next = piece->end;
		if (block->next < block->count) {
			heap_push(&order->waiting,
				  (struct heap_item){ block->stamps[block->next].time, block->number, block });
		} else {
			order->memory -= memory_of(block);
			block_release(block);
		}
	}
	slice->count = kept;
}

static enum sift_status cut_slice(struct order *order, uint64_t limit, size_t weight, piece_list *slice,
				  struct sift_error *err)
{
	enum { MOST_GROWTH = 8 };
	uint64_t start = order->waiting.items[0].key, until = start + MIN(order->span, limit - start);
	enum sift_status status = take_blocks(order, limit, weight, slice, &until, err);
	weight = weight_for(slice, weight);
	size_t found = cut_after(slice, until);
	while (found > 2 * weight && until > start) {
		until = start + (until - start) / (found / weight);
		found = cut_after(slice, until);
	}
	if (found > 2 * weight)
		cut_to_weight(slice, weight);
	double span = ((double)(until - start) + 1) * MIN((double)weight / (double)MAX(found, 1), MOST_GROWTH);
	if (until < limit || found > weight)
		order->span = (uint64_t)MIN(span, (double)INT64_MAX);
	settle(order, slice);
	return status;
}

enum sift_status order_next_slice(struct order *order, uint64_t limit, size_t weight, piece_list *slice,
				  struct sift_error *err)
{
	slice->count = 0;
	while (!slice->count && order->waiting.count && order->waiting.items[0].key <= limit)
		TRY(cut_slice(order, limit, weight, slice, err));
	if (!order->waiting.count)
		order->latest = 0;
	return SIFT_OK;
}

void order_free(struct order *order)
{
	vec_each(waiting, &order->waiting)
		block_release(waiting->item);
	if (order->spill_fd > 0)
		close(order->spill_fd);
	vec_free(&order->waiting);
	vec_free(&order->evicted);
	vec_free(&order->region_users);
}
