#include "engine/batch.h"

/* Small batches come in greater numbers, which keep the workers fed while the sequencer is busy with a round. */
enum { BATCHES_PER_JOB = 4, SMALL_BATCHES = 32 };
enum { ITEM_WEIGHT = 64, LEAST_WEIGHT = 2 * 1024, MOST_WEIGHT = 128 * 1024, USUAL_TEXT_SIZE = 384 * 1024 };
enum { RETIRED_PER_BATCH = 256, ITEMS_AHEAD = 16 };

static bool writes_text(const struct batches *batches)
{
	return batches->consumer->output || batches->consumer->take;
}

static void run_batch(struct job *job, uint32_t worker)
{
	struct batch *batch = (struct batch *)job;
	struct batches *batches = batch->owner;
	struct out *text = writes_text(batches) ? ordered_text_begin(&batches->text, worker) : NULL;
	batches->run(batches->context, worker, batch, text);
	if (!text)
		return;
	batch->text_size = text->size;
	if (batches->consumer->take && batch->status != SIFT_OK)
		text->size = 0;
	ordered_text_finish(&batches->text, text, batch->number, batch->status != SIFT_OK);
}

enum sift_status batches_open(struct batches *batches, struct sift_error *err)
{
	const struct consumer *consumer = batches->consumer;
	uint32_t jobs = batches->pool->jobs,
		 count = jobs == 1 ? 1 : MAX(jobs * BATCHES_PER_JOB, (uint32_t)SMALL_BATCHES);
	TRY_ALLOC(consumer->take ? ordered_text_open(&batches->text, jobs, consumer->take, consumer->take_context)
				 : ordered_text_open(&batches->text, jobs, append_to_out, consumer->output),
		  err);
	batches->open = batches->all = calloc(count, sizeof *batches->all);
	TRY_ALLOC(batches->all, err);
	batches->count = count;
	batches->weight_limit = writes_text(batches) ? MOST_WEIGHT / 8 : MOST_WEIGHT;
	return SIFT_OK;
}

static void empty_batch(struct batches *batches, struct batch *batch)
{
	vec_each(chunk, &batch->chunks)
		chunk_release(*chunk);
	vec_each(piece, &batch->pieces)
		block_release(piece->block);
	vec_each(version, &batch->retired)
		history_release(&batches->machine->history, *version);
	batch->items.count = batch->slices.count = batch->pieces.count = batch->marks.count = 0;
	batch->chunks.count = batch->retired.count = batch->weight = batch->most_visits = 0;
	arena_reset(&batch->arena);
}

/* A stack of C++ names takes a hundred times the room of its record. Smaller batches keep such text in the cache. */
static size_t weight_limit_after(const struct batch *batch)
{
	uint64_t fitting =
		batch->text_size ? (uint64_t)batch->weight * USUAL_TEXT_SIZE / batch->text_size : MOST_WEIGHT;
	return (size_t)MIN(MAX(fitting, LEAST_WEIGHT), MOST_WEIGHT);
}

static enum sift_status retire(struct batches *batches, uint32_t may_remain, struct sift_error *err)
{
	while (batches->retired < batches->submitted) {
		struct batch *batch = &batches->all[batches->retired % batches->count];
		if (batches->submitted - batches->retired > may_remain)
			pool_wait(batches->pool, &batch->job);
		else if (!pool_has_finished(batches->pool, &batch->job))
			break;
		batches->retired++;
		batches->weight_limit = weight_limit_after(batch);
		empty_batch(batches, batch);
		if (batch->status != SIFT_OK) {
			*err = batch->error;
			return batch->status;
		}
	}
	return ordered_text_check(&batches->text, err);
}

static enum sift_status submit(struct batches *batches, uint32_t may_remain, struct sift_error *err)
{
	struct batch *batch = batches->open;
	/* This is the last batch that can show a space which was replaced until now. */
	space_versions *retired = &batches->machine->history.retired, none = batch->retired;
	batch->retired = *retired;
	*retired = none;

	uint64_t visits = batch->first_visit + batch->most_visits;
	batch->job.run = run_batch;
	batch->owner = batches;
	batch->number = batches->submitted++;
	pool_submit(batches->pool, &batch->job, ROUTINE);
	TRY(retire(batches, may_remain, err));
	batches->open = &batches->all[batches->submitted % batches->count];
	batches->open->first_visit = visits;
	return batches->goes_on(batches->context) ? SIFT_OK : fail(err, SIFT_CANCELLED, "cancelled");
}

enum sift_status batches_submit_if_full(struct batches *batches, struct sift_error *err)
{
	size_t weight = batches->open->weight;
	if (LIKELY(weight < batches->weight_limit && batches->machine->history.retired.count < RETIRED_PER_BATCH) ||
	    batches->in_slice || batches->holds)
		return SIFT_OK;
	bool large = weight > (size_t)2 * MOST_WEIGHT;
	return submit(batches, MIN(batches->count - 1, large ? batches->pool->jobs * BATCHES_PER_JOB : UINT32_MAX),
		      err);
}

enum sift_status batches_drain(struct batches *batches, struct sift_error *err)
{
	return batches->holds ? SIFT_OK : submit(batches, 0, err);
}

/* A chunk may be mostly trace data, which a held item would keep in memory to the end. */
static bool copy_record(struct batch *batch, struct record *record)
{
	record->extra_size = record->type == RECORD_AUXTRACE ? 0 : record->extra_size;
	record->chunk = NULL;
	return (record->data = arena_copy(&batch->arena, record->data, (size_t)record->size + record->extra_size));
}

enum sift_status batches_add_item(struct batches *batches, item_visitor *show, const struct record *record,
				  const struct live_thread *thread, size_t weight, struct item **added,
				  struct sift_error *err)
{
	TRY(batches_submit_if_full(batches, err));
	struct batch *batch = batches->open;
	struct record copy;
	if (UNLIKELY(batches->holds)) {
		copy = *record;
		TRY_ALLOC(copy_record(batch, &copy), err);
		record = &copy;
	}
	if (!batch->chunks.count || vec_last(&batch->chunks) != record->chunk) {
		TRY_ALLOC(vec_append(&batch->chunks, record->chunk), err);
		chunk_hold(record->chunk);
	}
	TRY_ALLOC(vec_reserve(&batch->items, batch->items.count + 1), err);
	*added = &batch->items.items[batch->items.count++];
	/* Another core read this memory last, and stores would queue up waiting for it. */
	__builtin_prefetch(*added + ITEMS_AHEAD, 1);
	__builtin_prefetch((char *)(*added + ITEMS_AHEAD) + sizeof **added / 2, 1);
	**added = (struct item){ .show = show,
				 .record = *record,
				 .task = thread ? thread->task : NULL,
				 .user_space = thread ? thread->process->space : NULL,
				 .kernel_space = batches->machine->history.kernel.space,
				 .carry = batches->carry,
				 .most_visits = 1 };
	batch->most_visits++;
	batch->weight += ITEM_WEIGHT + weight;
	return SIFT_OK;
}

enum sift_status batches_add_made_item(struct batches *batches, item_visitor *show, size_t weight, uint64_t most_visits,
				       struct item **added, struct sift_error *err)
{
	static const uint8_t no_bytes[RECORD_HEADER_SIZE];
	const struct record stand_in = { .data = no_bytes, .type = RECORD_SAMPLE, .size = sizeof no_bytes };
	TRY(batches_add_item(batches, show, &stand_in, NULL, weight, added, err));
	(*added)->most_visits += most_visits;
	batches->open->most_visits += most_visits;
	return SIFT_OK;
}

void batches_take_held(struct batches *batches, struct batch *held)
{
	batches->holds = false;
	/* Slices, of records that came before the trace was announced, cannot be taken apart. */
	if (!batches->open->slices.count) {
		held->first_visit = batches->open->first_visit;
		SWAP(*held, *batches->open);
	}
	SWAP(held->retired, batches->machine->history.retired);
}

enum sift_status batches_add_held_item(struct batches *batches, const struct item *item, struct sift_error *err)
{
	struct item *added;
	TRY(batches_add_made_item(batches, item->show, item->record.size, item->most_visits, &added, err));
	*added = *item;
	return SIFT_OK;
}

bool batches_mark(struct batches *batches)
{
	struct batch *batch = batches->open;
	return !batches->in_slice || vec_append(&batch->marks, (struct mark){ batches->machine->history.epoch,
									      batches->carry, batch->items.count });
}

static void spread_if_possible(const struct batches *batches, struct slice *slice, const piece_list *pieces)
{
	/* Sorted slices may still need as many again. */
	const uint64_t most_numbers = MOST_SEQUENCE_NUMBERS / 2,
		       used = batches->open->first_visit + batches->open->most_visits;
	uint64_t start = UINT64_MAX, end = 0;
	if (!batches->consumer->any_order || batches->consumer->raw_samples || used >= most_numbers)
		return;
	vec_each(piece, pieces) {
		if (piece->block->has_ties || serial_count(piece))
			return;
		start = MIN(start, piece->block->stamps[piece->first].time);
		end = MAX(end, piece->block->stamps[piece->end - 1].time);
	}
	if (end - start < (most_numbers - used) / MAX(pieces->count, 1)) {
		slice->spread = (end - start + 1) * pieces->count;
		slice->start_time = start;
	}
}

enum sift_status batches_begin_slice(struct batches *batches, const piece_list *pieces, struct sift_error *err)
{
	struct batch *batch = batches->open;
	struct slice slice = { batch->pieces.count, pieces->count, batch->marks.count };
	spread_if_possible(batches, &slice, pieces);
	batch->most_visits += slice.spread;
	batches->in_slice = true;
	TRY_ALLOC(vec_append(&batch->slices, slice) && batches_mark(batches) &&
			  vec_reserve(&batch->pieces, batch->pieces.count + pieces->count),
		  err);
	vec_each(piece, pieces) {
		batch->pieces.items[batch->pieces.count++] = *piece;
		piece->block->users++;
		batch->most_visits += slice.spread ? 0 : piece->end - piece->first;
		batch->weight += (size_t)(piece->end - piece->first) * block_record_weight(piece->block);
	}
	return SIFT_OK;
}

void batches_end_slice(struct batches *batches)
{
	batches->in_slice = false;
}

void batch_free(struct batches *batches, struct batch *batch)
{
	empty_batch(batches, batch);
	vec_free(&batch->items);
	vec_free(&batch->slices);
	vec_free(&batch->pieces);
	vec_free(&batch->marks);
	vec_free(&batch->chunks);
	vec_free(&batch->retired);
	arena_free(&batch->arena);
}

void batches_free(struct batches *batches)
{
	for (struct batch *batch = batches->all; batch && batch < batches->all + batches->count; batch++)
		batch_free(batches, batch);
	free(batches->all);
	ordered_text_close(&batches->text);
}
