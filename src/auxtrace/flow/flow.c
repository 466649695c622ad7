#include "auxtrace/flow/flow.h"

/* A mark that only tells the time or the thread has nothing to say once another does so at the same place. */
static bool replaces(const struct flow_mark *mark, const struct flow_mark *last)
{
	return last->runs_before == mark->runs_before &&
	       (last->kind == MARK_TIME || (last->kind == MARK_THREAD && mark->kind == MARK_THREAD));
}

static inline __attribute__((always_inline)) void add_mark(struct flow_writer *writer, struct flow_mark mark)
{
	struct flow_page *page = &writer->page;
	mark.time = writer->time;
	mark.cycles = writer->cycles;
	mark.runs_before = (uint32_t)page->runs.count;
	if (page->marks.count && replaces(&mark, &vec_last(&page->marks)))
		page->marks.count--;
	if (!vec_append(&page->marks, mark))
		writer->out_of_memory = true;
}

static void change_view(struct flow_writer *writer)
{
	const struct flow_view *view = &writer->view;
	writer->world->find_view(writer->world, writer);
	add_mark(writer, (struct flow_mark){ .kind = MARK_THREAD,
					     .ip = view->epoch,
					     .payload = (uint64_t)(uint32_t)view->pid << 32 | (uint32_t)view->tid });
}

void flow_set_time(struct flow_writer *writer, uint64_t time, uint64_t cycles)
{
	bool view_holds = time < writer->view.until && time >= writer->time;
	writer->time = time;
	writer->cycles = cycles;
	if (LIKELY(view_holds))
		add_mark(writer, (struct flow_mark){ .kind = MARK_TIME });
	else
		change_view(writer);
}

void flow_set_thread(struct flow_writer *writer, int32_t tid)
{
	if (tid == writer->traced_tid)
		return;
	writer->traced_tid = tid;
	change_view(writer);
}

void flow_expect_time(struct flow_writer *writer, uint64_t time, uint64_t instructions_since)
{
	if (writer->sampling_ticks)
		add_mark(writer, (struct flow_mark){ .kind = MARK_HORIZON, .ip = instructions_since, .payload = time });
}

void flow_add_gap(struct flow_writer *writer, enum flow_gap cause, uint64_t ip)
{
	uintptr_t binary = cause == GAP_NO_CODE || cause == GAP_NONE ? (uintptr_t)writer->world->missing : 0;
	add_mark(writer, (struct flow_mark){ .kind = MARK_GAP, .detail = (uint8_t)cause, .ip = ip, .payload = binary });
}

void flow_add_event(struct flow_writer *writer, enum flow_event event, uint64_t ip, uint32_t flags, uint64_t payload)
{
	add_mark(writer,
		 (struct flow_mark){
			 .kind = MARK_EVENT, .detail = (uint8_t)event, .ip = ip, .flags = flags, .payload = payload });
}

const char *flow_gap_text(enum flow_gap cause)
{
	static const char *const texts[] = {
		[GAP_BAD_PACKET] = "Bad packet",
		[GAP_NO_CODE] = "Failed to get instruction",
		[GAP_MISMATCH] = "Trace doesn't match instruction",
		[GAP_OVERFLOW] = "Overflow packet",
		[GAP_LOST_DATA] = "Lost trace data",
		[GAP_ENDLESS_LOOP] = "Never-ending loop (refer perf config intel-pt.max-loops)",
	};
	return NAME_AT(texts, cause, "Unknown error!");
}
