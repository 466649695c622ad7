#include "engine/flow_merge.h"

#include "base/heap.h"

enum { GROUP_WEIGHT = 256 };

struct merged_stream {
	struct flow_stream stream;
	struct flow_lane lane;
	const struct flow_page *page; /* NULL once it has ended */
	size_t next_mark;
	uint64_t key; /* the latest time up to that mark */
};

/* What has changed since the last record was that record's doing. */
static bool date_changes(struct flow_merge *merge)
{
	size_t items = merge->batches->open->items.count;
	return flow_timeline_set_epoch(&merge->timeline, merge->aux->flow.settings.timed ? merge->now : 0,
				       merge->batches->machine->history.epoch) &&
	       set_dated(&merge->held_counts, merge->now, items);
}

static enum sift_status show_gap(struct flow_merge *merge, struct trace_error error, const void *binary,
				 struct sift_error *err)
{
	bool is_news;
	TRY_ALLOC(flow_gaps_count(&merge->gaps, error.code, binary, &is_news), err);
	if (!is_news || !(merge->aux->flow.settings.shown_gaps & BIT(error.code)))
		return SIFT_OK;
	error.type = TRACE_ERROR_OF_INSTRUCTIONS;
	error.message = flow_gap_text(error.code);
	TRY(add_flow_items(merge->batches, &merge->synthesis, err));
	return add_trace_error(merge->batches, &error, err);
}

/* Without times, a thread's trace comes just before its EXIT record, and those are the ticks of the clock. */
static bool count_exit(struct flow_merge *merge, const struct record *record)
{
	struct task_record task;
	if (record->type != RECORD_EXIT || !parse_task(record, &task))
		return true;
	union table_value *exit = table_put(&merge->exits, (uint32_t)task.tid, 0);
	if (exit)
		exit->number = ++merge->now;
	return exit;
}

enum sift_status flow_merge_reach(struct flow_merge *merge, const struct timed_record *timed, struct sift_error *err)
{
	const struct flow_trace *trace = &merge->aux->flow;
	const struct record *record = &timed->record;
	bool has_time = trace->settings.timed && timed->stamp.time && timed->stamp.time != NO_TIME;
	TRY_ALLOC(date_changes(merge), err);
	if (has_time)
		merge->now = MAX(merge->now, time_to_counter(&trace->settings.format.clock, timed->stamp.time));
	TRY_ALLOC(trace->settings.timed || count_exit(merge, record), err);
	struct sample trailer;
	if (record->type == RECORD_SAMPLE || !sample_parse_trailer(timed->event, record, &trailer))
		return SIFT_OK;

	struct running next;
	if (trace->settings.timed && find_next_thread(record, &trailer, &next))
		TRY_ALLOC(flow_timeline_set_thread(&merge->timeline, merge->now, (uint32_t)trailer.cpu, next.pid,
						   next.tid),
			  err);
	struct aux_update update;
	if (record->type == RECORD_AUX && parse_aux_update(record, &update) && update.flags & AUX_TRUNCATED)
		TRY(show_gap(merge,
			     (struct trace_error){ .code = GAP_LOST_DATA,
						   trailer.cpu,
						   trailer.pid,
						   trailer.tid,
						   .time = trailer.time == NO_TIME ? 0 : trailer.time },
			     NULL, err));
	return trace->decoder->take_record ? trace->decoder->take_record(trace->trace, record, &trailer, err) : SIFT_OK;
}

static uint64_t next_held_time(const struct flow_merge *merge)
{
	return merge->next_count < merge->held_counts.count ? merge->held_counts.items[merge->next_count].since
							    : UINT64_MAX;
}

static bool borrows_chain(const struct flow_settings *settings, const struct item *item)
{
	return settings->lends_chains && item->show == show_sample &&
	       !(item->event->attr.sample_type & SAMPLE_CALLCHAIN);
}

static enum sift_status show_held_item(struct flow_merge *merge, struct sift_error *err)
{
	static const struct flow_thread unseen;
	struct batches *batches = merge->batches;
	TRY(batches_add_held_item(batches, &merge->held.items.items[merge->held_shown++], err));
	struct item *item = &vec_last(&batches->open->items);
	if (!borrows_chain(merge->synthesis.settings, item))
		return SIFT_OK;
	merge->synthesis.arena = &batches->open->arena;
	TRY_ALLOC(lend_chain(&merge->synthesis,
			     table_get(&merge->threads, (uintptr_t)item->task->thread, 0).pointer ?: &unseen, item),
		  err);
	return SIFT_OK;
}

static enum sift_status show_held_items(struct flow_merge *merge, uint64_t time, struct sift_error *err)
{
	while (merge->next_count < merge->held_counts.count && next_held_time(merge) <= time) {
		size_t count = (size_t)MIN(merge->held_counts.items[merge->next_count].value, merge->held.items.count);
		merge->next_count++;
		if (merge->held_shown < count)
			TRY(add_flow_items(merge->batches, &merge->synthesis, err));
		while (merge->held_shown < count)
			TRY(show_held_item(merge, err));
	}
	return SIFT_OK;
}

/* False when memory runs out. */
static bool enter_thread(struct flow_merge *merge, struct merged_stream *stream, int32_t pid, int32_t tid,
			 uint64_t epoch)
{
	struct history_reader *threads = &merge->readers[merge->batches->pool->jobs].threads;
	const struct thread_state *state = thread_at(threads, pid, tid, epoch);
	if (!state)
		return false;
	struct flow_lane *lane = &stream->lane;
	const struct flow_place *last = lane->place;
	struct flow_place place = { state->task, state->space, space_at(&threads->history->kernel, epoch),
				    stream->stream.cpu };
	if (last && last->task == place.task && last->user_space == place.user_space &&
	    last->kernel_space == place.kernel_space)
		return true;
	/* Each CPU has an idle thread, and an unknown one, of its own. */
	union table_value *slot =
		table_put(&merge->threads, (uintptr_t)place.task->thread, tid > 0 ? 0 : (uintptr_t)stream);
	if (slot && !slot->pointer)
		slot->pointer = arena_new(&merge->arena, struct flow_thread);
	return slot && (lane->thread = slot->pointer) &&
	       (lane->place = arena_copy(&merge->arena, &place, sizeof place));
}

static enum sift_status take_mark(struct flow_merge *merge, struct merged_stream *stream, const struct flow_mark *mark,
				  struct sift_error *err)
{
	if (mark->kind == MARK_THREAD)
		TRY_ALLOC(enter_thread(merge, stream, (int32_t)(mark->payload >> 32), (int32_t)mark->payload, mark->ip),
			  err);
	merge->synthesis.arena = &merge->batches->open->arena;
	synthesize_mark(&merge->synthesis, &stream->lane, mark);
	if (LIKELY(mark->kind != MARK_GAP))
		return SIFT_OK;
	const struct task *task = ((const struct flow_place *)stream->lane.place)->task;
	return show_gap(
		merge,
		(struct trace_error){
			.code = mark->detail, stream->stream.cpu, task->pid, task->tid, mark->ip, stream->lane.time },
		(const void *)(uintptr_t)mark->payload, err);
}

/* The next mark and the runs after it. */
static enum sift_status take_stretch(struct flow_merge *merge, struct merged_stream *stream, struct sift_error *err)
{
	const struct flow_page *page = stream->page;
	const struct flow_mark *mark = &page->marks.items[stream->next_mark++];
	size_t at = mark->runs_before,
	       end = stream->next_mark < page->marks.count ? mark[1].runs_before : page->runs.count;
	struct flow_synthesis *synthesis = &merge->synthesis;
	TRY(take_mark(merge, stream, mark, err));
	do {
		if (synthesis->weight >= GROUP_WEIGHT)
			TRY(add_flow_items(merge->batches, synthesis, err));
		synthesis->arena = &merge->batches->open->arena;
		if (at < end)
			at += synthesize_runs(synthesis, &stream->lane, page->runs.items + at, end - at, GROUP_WEIGHT);
	} while (at < end);
	return SIFT_OK;
}

static inline enum sift_status find_next_mark(struct flow_merge *merge, struct merged_stream *stream,
					      struct sift_error *err)
{
	if (!stream->page || stream->next_mark == stream->page->marks.count) {
		stream->next_mark = 0;
		TRY(flow_stream_turn_page(&stream->stream, &stream->page, err));
		if (!merge->batches->goes_on(merge->batches->context))
			return fail(err, SIFT_CANCELLED, "cancelled");
	}
	if (stream->page && merge->aux->flow.settings.timed)
		stream->key = MAX(stream->key, stream->page->marks.items[stream->next_mark].time);
	return SIFT_OK;
}

static enum sift_status merge_streams(struct flow_merge *merge, struct sift_error *err)
{
	AUTO_VEC struct heap heap = { 0 };
	TRY_ALLOC(vec_reserve(&heap, merge->stream_count + 1), err);
	for (size_t i = 0; i < merge->stream_count; i++) {
		TRY(find_next_mark(merge, &merge->streams[i], err));
		if (merge->streams[i].page)
			heap_push(&heap, (struct heap_item){ merge->streams[i].key, i });
	}
	while (heap.count) {
		uint64_t index = heap.items[0].value;
		struct merged_stream *stream = &merge->streams[index];
		uint64_t limit = MIN(heap.count > 1 ? heap.items[1].key : UINT64_MAX,
				     heap.count > 2 ? heap.items[2].key : UINT64_MAX);
		do {
			if (UNLIKELY(next_held_time(merge) <= stream->key))
				TRY(show_held_items(merge, stream->key, err));
			TRY(take_stretch(merge, stream, err));
			TRY(find_next_mark(merge, stream, err));
		} while (stream->page && stream->key <= limit);
		if (stream->page)
			heap_replace_top(&heap, (struct heap_item){ stream->key, index });
		else
			heap_pop(&heap);
	}
	TRY(add_flow_items(merge->batches, &merge->synthesis, err));
	return show_held_items(merge, UINT64_MAX, err);
}

static bool needs_few_runs(const struct flow_merge *merge)
{
	const struct flow_settings *settings = merge->synthesis.settings;
	vec_each(item, &merge->held.items)
		if (borrows_chain(settings, item))
			return false;
	if (settings->branch_mask & TRACED_BRANCH || settings->branch_depth || settings->period_instructions)
		return false;
	return !settings->branch_mask || !settings->period_ticks;
}

/* False when memory runs out. */
static bool open_workshop(struct flow_merge *merge, size_t streams)
{
	enum { RUNS_IN_ALL = 1 << 21, LEAST_RUNS = 1 << 8, MOST_RUNS = 1 << 17 };
	const struct flow_trace *trace = &merge->aux->flow;
	struct pool *pool = merge->batches->pool;
	uint32_t jobs = pool->jobs, ahead = (uint32_t)MIN(MAX(4 * (size_t)jobs / streams, 2), 2 * (size_t)jobs);
	merge->workshop = (struct flow_workshop){ trace,
						  pool,
						  arena_array(&merge->arena, struct flow_world *, jobs + 1),
						  needs_few_runs(merge),
						  MIN(MAX(RUNS_IN_ALL / streams, LEAST_RUNS), MOST_RUNS),
						  jobs == 1 ? 1 : ahead };
	if (!merge->workshop.worlds || !(merge->readers = arena_array(&merge->arena, struct timeline_reader, jobs + 1)))
		return false;
	for (uint32_t i = 0; i <= jobs; i++) {
		timeline_reader_open(&merge->readers[i], &merge->timeline, &trace->settings, merge->batches->machine);
		merge->workshop.worlds[i] = &merge->readers[i].world;
	}
	return true;
}

static enum sift_status open_streams(struct flow_merge *merge, struct sift_error *err)
{
	const struct flow_trace *trace = &merge->aux->flow;
	flow_plan *plan = &merge->aux->plan;
	if (trace->settings.format.overlaps)
		vec_each(stream, plan)
			TRY(trim_overlaps(trace, &stream->extents, err));
	if (trace->decoder->plan)
		TRY(trace->decoder->plan(trace->trace, plan, err));
	TRY_ALLOC(open_workshop(merge, MAX(plan->count, 1)), err);
	TRY_ALLOC(merge->streams = arena_array(&merge->arena, struct merged_stream, plan->count), err);
	vec_each(planned, plan) {
		if (!trace->settings.timed)
			merge->streams[merge->stream_count].key =
				table_get(&merge->exits, (uint32_t)planned->tid, 0).number - 1;
		struct flow_stream *stream = &merge->streams[merge->stream_count++].stream;
		TRY_ALLOC(flow_stream_open(stream, &merge->workshop, planned), err);
		TRY(flow_stream_decode_ahead(stream, err));
	}
	return SIFT_OK;
}

enum sift_status flow_merge_finish(struct flow_merge *merge, struct sift_error *err)
{
	merge->synthesis.settings = &merge->aux->flow.settings;
	TRY_ALLOC(date_changes(merge), err);
	batches_take_held(merge->batches, &merge->held);
	TRY(open_streams(merge, err));
	TRY(merge_streams(merge, err));
	flow_gaps_add_notes(&merge->gaps, merge->aux->flow.decoder->name, merge->aux->recording);
	return SIFT_OK;
}

void flow_merge_free(struct flow_merge *merge)
{
	for (size_t i = 0; i < merge->stream_count; i++)
		flow_stream_free(&merge->streams[i].stream);
	for (uint32_t i = 0; merge->readers && i <= merge->batches->pool->jobs; i++) {
		history_reader_free(&merge->readers[i].threads);
		if (merge->readers[i].world.workspace)
			merge->aux->flow.decoder->free_workspace(merge->readers[i].world.workspace);
	}
	for (size_t i = 0; i < merge->threads.capacity; i++)
		if (merge->threads.slots[i].value.pointer)
			flow_thread_free(merge->threads.slots[i].value.pointer);
	if (merge->batches)
		batch_free(merge->batches, &merge->held);
	table_free(&merge->threads);
	table_free(&merge->exits);
	flow_gaps_free(&merge->gaps);
	vec_free(&merge->synthesis.samples);
	vec_free(&merge->held_counts);
	flow_timeline_free(&merge->timeline);
	arena_free(&merge->arena);
}
