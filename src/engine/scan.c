#include "engine/scan.h"

enum {
	SEGMENT_SIZE = 480 * 1024,
	COMPRESSED_SEGMENT_SIZE = 96 * 1024,
	SEGMENTS_PER_JOB = 4,
	/* Guessing starts after this much, and so never in a file that is mostly of unusual records. */
	TRUST_AFTER = 64 * 1024,
	MOST_UNPACKED = 16 << 20,
};

/* The records that start between `from` and `limit`. */
struct segment {
	struct job job; /* first, as the pool points here */
	struct segment *next;
	const struct scan_rules *rules;
	const struct part *origin;
	struct part part;
	uint64_t from, limit;
	bool compressed;

	uint64_t start, end; /* both 0 if the scan came to nothing */
	struct arrivals arrivals;
};

static bool add_block(struct arrivals *arrivals, struct block *block)
{
	if (!block || vec_append(&arrivals->list, (struct arrival){ block }))
		return true;
	block_release(block);
	return false;
}

static bool close_block(struct arrivals *arrivals)
{
	struct block *closed;
	return builder_close(&arrivals->builder, &closed) && add_block(arrivals, closed);
}

static inline bool add_record(struct arrivals *arrivals, const struct scan_rules *rules, const struct record *record)
{
	if (LIKELY(is_kernel_record(record->type))) {
		struct block *closed;
		bool added = builder_add(&arrivals->builder, rules, record, &closed);
		return add_block(arrivals, closed) && added;
	}
	if (!close_block(arrivals) || !vec_append(&arrivals->list, (struct arrival){ .record = *record }))
		return false;
	chunk_hold(record->chunk);
	return true;
}

static void free_arrivals(struct arrivals *arrivals)
{
	for (size_t i = arrivals->taken; i < arrivals->list.count; i++) {
		block_release(arrivals->list.items[i].block);
		chunk_release(arrivals->list.items[i].record.chunk);
	}
	vec_free(&arrivals->list);
	builder_free(&arrivals->builder);
	*arrivals = (struct arrivals){ 0 };
}

/* One that changes nothing about how later records are read. */
static bool is_usual(uint32_t type)
{
	return is_kernel_record(type) || type == RECORD_FINISHED_ROUND || is_compressed_record(type);
}

/* Gives where it ends, or 0. Whatever goes wrong, the reader will meet it again and say so. */
static uint64_t read_segment(struct segment *segment)
{
	struct part *part = &segment->part;
	struct sift_error unheard;
	for (uint64_t unpacked = 0; unpacked < MOST_UNPACKED;) {
		uint64_t end = part_can_restart(part) ? part->stream.offset : 0;
		struct record record;
		if (end >= segment->limit || (end && unpacked > MOST_UNPACKED / 2))
			return end;
		if (part_next(part, &record, &unheard) != SIFT_OK)
			return 0;
		if (!record.data || !is_usual(record.type))
			return end;
		if (!add_record(&segment->arrivals, segment->rules, &record))
			return 0;
		unpacked += record.unpacked ? record.size : 0;
	}
	return 0;
}

static void scan_segment(struct job *job, uint32_t worker)
{
	struct segment *segment = (struct segment *)job;
	(void)worker;
	if (part_guess_start(&segment->part, segment->limit, segment->compressed)) {
		uint64_t start = segment->part.stream.offset, end = read_segment(segment);
		if (end > start && close_block(&segment->arrivals)) {
			segment->start = start;
			segment->end = end;
		}
	}
	part_close(&segment->part);
}

static bool start_segment(struct scan *scan, const struct part *part, uint64_t from, uint64_t limit)
{
	struct segment *segment = malloc(sizeof *segment);
	if (!segment)
		return false;
	*segment =
		(struct segment){ { scan_segment }, NULL, scan->rules, part, part_ahead(part, from, limit), from, limit,
				  part->decoder };
	*(scan->first ? &scan->last->next : &scan->first) = segment;
	scan->last = segment;
	scan->segment_count++;
	pool_submit(scan->pool, &segment->job, URGENT);
	return true;
}

/* Without memory the reader just goes on by itself. */
static void plan_segments(struct scan *scan)
{
	uint32_t most = scan->pool->jobs * SEGMENTS_PER_JOB;
	uint64_t turn_end;
	if (scan->pool->jobs == 1 || !vec_extend_to(&scan->planned, scan->reader->parts.count))
		return;
	for (size_t turn = 0; scan->segment_count < most; turn++) {
		const struct part *part = reader_coming_turn(scan->reader, turn, &turn_end);
		if (!part || !stream_is_file(&part->stream) || !part_can_restart(part))
			return;
		uint64_t *from = &scan->planned.items[part->index];
		*from = MAX(*from, part->stream.offset);
		while (*from < turn_end && scan->segment_count < most) {
			uint64_t limit =
				MIN(*from + (part->decoder ? COMPRESSED_SEGMENT_SIZE : SEGMENT_SIZE), turn_end);
			if (!start_segment(scan, part, *from, limit))
				return;
			*from = limit;
		}
	}
}

static void drop_first_segment(struct scan *scan)
{
	struct segment *segment = scan->first;
	scan->first = segment->next;
	scan->segment_count--;
	free_arrivals(&segment->arrivals);
	part_close(&segment->part);
	free(segment);
}

/* Whether the reader is where a scanned segment starts. */
static bool is_at_segment(struct scan *scan, const struct part *part)
{
	for (struct segment *segment; (segment = scan->first); drop_first_segment(scan)) {
		uint64_t offset = segment->origin->stream.offset;
		if (!segment->origin->closed && offset < segment->limit &&
		    (segment->origin != part || offset < segment->from))
			return false;
		pool_wait(scan->pool, &segment->job);
		if (segment->origin == part && offset <= segment->start)
			return offset == segment->start && file_is_intact(part->stream.watched, offset);
	}
	return false;
}

static enum sift_status read_more(struct scan *scan, struct sift_error *err)
{
	struct arrivals *arrivals = &scan->arrivals;
	struct part *part = NULL;
	if (scan->first || scan->usual_bytes >= TRUST_AFTER)
		TRY(reader_current_part(scan->reader, &part, err));
	if (part && part_can_restart(part)) {
		if (!scan->first)
			plan_segments(scan);
		if (is_at_segment(scan, part)) {
			TRY_ALLOC(close_block(arrivals), err);
			if (arrivals->list.count)
				return SIFT_OK;
			struct arrivals spent = *arrivals;
			*arrivals = scan->first->arrivals;
			scan->first->arrivals = spent;
			part_restart_at(part, scan->first->end);
			drop_first_segment(scan);
			plan_segments(scan);
			return SIFT_OK;
		}
	}
	struct record record;
	TRY(reader_next(scan->reader, &record, err));
	scan->ended = !record.data;
	TRY_ALLOC(scan->ended ? close_block(arrivals) : add_record(arrivals, scan->rules, &record), err);
	scan->usual_bytes =
		!scan->ended && is_usual(record.type) && scan->pool->jobs > 1 ? scan->usual_bytes + record.size : 0;
	return SIFT_OK;
}

bool scan_has_more(const struct scan *scan)
{
	return scan->arrivals.taken < scan->arrivals.list.count;
}

enum sift_status scan_next(struct scan *scan, struct arrival *arrival, struct sift_error *err)
{
	struct arrivals *arrivals = &scan->arrivals;
	chunk_release(TAKE(scan->last_chunk));
	if (!scan_has_more(scan))
		arrivals->taken = arrivals->list.count = 0;
	while (!arrivals->list.count && !scan->ended)
		TRY(read_more(scan, err));
	*arrival = arrivals->list.count ? arrivals->list.items[arrivals->taken++] : (struct arrival){ 0 };
	scan->last_chunk = arrival->record.chunk;
	return SIFT_OK;
}

void scan_forget_segments(struct scan *scan)
{
	for (; scan->first; drop_first_segment(scan))
		pool_wait(scan->pool, &scan->first->job);
	scan->planned.count = 0;
}

void scan_free(struct scan *scan)
{
	while (scan->first)
		drop_first_segment(scan);
	free_arrivals(&scan->arrivals);
	chunk_release(scan->last_chunk);
	vec_free(&scan->planned);
}
