#include "export/inject/trace_cut.h"

/* A snapshot's buffers do not count bytes as its AUX records do. */
enum { AUX_OVERWRITTEN = 2 };

struct queue {
	struct range wanted; /* the bytes that may lie within the times */
	struct range kept;   /* those of the buffers that hold any of them */
	bool has_kept, end_known;
};

static struct range bytes_at(uint64_t offset, uint64_t size)
{
	return (struct range){ offset, offset + MAX(size, 1) - 1 };
}

static bool overlap(struct range a, struct range b)
{
	return a.first <= b.last && b.first <= a.last;
}

static bool parse_mark(const struct visit *visit, struct aux_mark *mark)
{
	struct cursor in = record_body(visit->record);
	uint64_t offset = cursor_u64(&in), size = cursor_u64(&in), flags = cursor_u64(&in);
	*mark = (struct aux_mark){ bytes_at(offset, size), visit->sample.time, visit->sample.cpu, visit->sample.tid };
	return size && !(flags & AUX_OVERWRITTEN) && mark->time && mark->time != NO_TIME;
}

static struct queue *find_queue(const struct trace_cut *cut, int32_t cpu, int32_t tid)
{
	struct queue *of_cpu = table_get(&cut->queues, (uint32_t)cpu, true).pointer;
	return of_cpu ?: table_get(&cut->queues, (uint32_t)tid, false).pointer;
}

bool trace_cut_take(struct trace_cut *cut, const struct visit *visit)
{
	struct aux_mark mark;
	struct aux_piece piece;
	if (visit->record->type == RECORD_AUX)
		return !parse_mark(visit, &mark) || vec_append(&cut->marks, mark);
	return !parse_aux_piece(visit->record, &piece) || vec_append(&cut->pieces, piece);
}

bool trace_cut_merge(struct trace_cut *cut, const struct trace_cut *other)
{
	vec_each(mark, &other->marks)
		if (!vec_append(&cut->marks, *mark))
			return false;
	vec_each(piece, &other->pieces)
		if (!vec_append(&cut->pieces, *piece))
			return false;
	return true;
}

static bool add_queues(struct trace_cut *cut)
{
	const struct queue whole = { { 0, UINT64_MAX }, { UINT64_MAX, 0 } };
	vec_each(piece, &cut->pieces) {
		bool of_cpu = piece->cpu >= 0;
		union table_value *queue =
			table_put(&cut->queues, (uint32_t)(of_cpu ? piece->cpu : piece->tid), of_cpu);
		if (!queue || !(queue->pointer = queue->pointer ?: arena_copy(&cut->arena, &whole, sizeof whole)))
			return false;
	}
	return true;
}

static void narrow_queues(struct trace_cut *cut, struct range times)
{
	vec_each(mark, &cut->marks) {
		struct queue *queue = find_queue(cut, mark->cpu, mark->tid);
		if (queue && mark->time < times.first)
			queue->wanted.first = MAX(queue->wanted.first, mark->bytes.last + 1);
		if (queue && mark->time > times.last)
			queue->wanted.last = MIN(queue->wanted.last, mark->bytes.last);
	}
}

static void find_end(struct trace_cut *cut)
{
	vec_each(mark, &cut->marks) {
		struct queue *queue = find_queue(cut, mark->cpu, mark->tid);
		if (!queue || !queue->has_kept || !overlap(mark->bytes, queue->kept))
			continue;
		cut->end = MAX(cut->end, mark->time);
		/* A buffer is padded to 8 bytes, which the AUX records do not count. */
		queue->end_known |= mark->bytes.last + sizeof(uint64_t) > queue->kept.last;
	}
	vec_each(piece, &cut->pieces) {
		const struct queue *queue = find_queue(cut, piece->cpu, piece->tid);
		if (queue->has_kept && !queue->end_known)
			cut->end = UINT64_MAX;
	}
}

bool trace_cut_choose(struct trace_cut *cut, struct range times, const struct table *threads)
{
	if (!add_queues(cut))
		return false;
	narrow_queues(cut, times);
	vec_each(piece, &cut->pieces) {
		struct queue *queue = find_queue(cut, piece->cpu, piece->tid);
		struct range bytes = bytes_at(piece->offset, piece->size);
		bool is_others =
			piece->cpu < 0 && piece->tid >= 0 && !table_get(threads, (uint32_t)piece->tid, 0).number;
		if (is_others || !overlap(bytes, queue->wanted))
			continue;
		queue->kept = (struct range){ MIN(queue->kept.first, bytes.first), MAX(queue->kept.last, bytes.last) };
		queue->has_kept = true;
	}
	find_end(cut);
	return true;
}

bool trace_cut_keeps(const struct trace_cut *cut, const struct visit *visit)
{
	struct aux_mark mark;
	struct aux_piece piece;
	if (visit->record->type == RECORD_AUXTRACE) {
		const struct queue *queue =
			parse_aux_piece(visit->record, &piece) ? find_queue(cut, piece.cpu, piece.tid) : NULL;
		return queue && queue->has_kept && piece.offset >= queue->kept.first &&
		       piece.offset <= queue->kept.last;
	}
	bool is_placed = parse_mark(visit, &mark);
	const struct queue *queue = find_queue(cut, mark.cpu, mark.tid);
	return !queue || (queue->has_kept && (!is_placed || overlap(mark.bytes, queue->kept)));
}

void trace_cut_free(struct trace_cut *cut)
{
	vec_free(&cut->marks);
	vec_free(&cut->pieces);
	table_free(&cut->queues);
	arena_free(&cut->arena);
}
