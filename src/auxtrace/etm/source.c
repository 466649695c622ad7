#include "auxtrace/etm/source.h"

#include "auxtrace/etm/follower.h"
#include "auxtrace/synthetic.h"

/* A fragment as one stream reads it. An extent's tag is the index of its share. */
struct share {
	const struct etm_unit *unit;
	struct etm_sieve sieve;
	uint64_t offset; /* among the stream's bytes */
	uint64_t time;
	int32_t tid;
	bool ends_stream;
};

struct etm_trace {
	struct opencsd library;
	struct etm_layout layout;
	VEC(struct share) shares;
	const struct counter_clock *clock;
	bool timed;
	bool uses_timestamps; /* else the times of the AUX records stand in */
};

struct placed_fragment {
	struct etm_fragment fragment;
	struct flow_extent extent;
	size_t order;
};

typedef VEC(struct placed_fragment) placed_fragments;

static void choose_clock(struct etm_trace *trace, const struct recording *recording, const struct itrace *itrace,
			 struct flow_format *format)
{
	bool stamped = true, by_counter = format->clock.multiplier;
	vec_each(unit, &trace->layout.units) {
		stamped &= (unit->registers[ETM_CONFIGR] & ETM_STAMPS_TIME) != 0;
		by_counter &= unit->registers[ETM_TS_SOURCE] == ETM_VIRTUAL_TIME;
	}
	format->timeless = !stamped;
	trace->clock = &format->clock;
	trace->timed = stamped && !itrace_has(itrace, 'Z');
	trace->uses_timestamps = trace->timed && (by_counter || itrace_has(itrace, 'T'));
	if (!by_counter)
		format->clock = (struct counter_clock){ .multiplier = 1, .mask = UINT64_MAX };
	if (trace->timed && !trace->uses_timestamps)
		notes_add(recording->notes, NOTE_WARNING,
			  "%s: the CoreSight trace has a clock of its own, so each sample has the time at which its "
			  "buffer ended; if that clock is the kernel's, add T to --itrace",
			  recording->path);
}

static enum sift_status open_trace(struct recording *recording, const struct record *info, const struct itrace *itrace,
				   struct flow_format *format, void **opened, struct sift_error *err)
{
	struct etm_trace *trace = *opened = arena_new(&recording->arena, struct etm_trace);
	TRY_ALLOC(trace, err);
	TRY(etm_layout_read(&trace->layout, recording, info, err));
	format->source = event_of_pmu(&recording->events, trace->layout.pmu_type);
	if (!trace->layout.units.count)
		return SIFT_OK;
	format->events = BIT(FLOW_BRANCHES) | BIT(FLOW_INSTRUCTIONS);

	format->is_coresight = true;
	choose_clock(trace, recording, itrace, format);
	return SIFT_OK;
}

static void close_trace(void *opened)
{
	struct etm_trace *trace = opened;
	etm_layout_free(&trace->layout);
	vec_free(&trace->shares);
}

static enum sift_status take_record(void *opened, const struct record *record, const struct sample *trailer,
				    struct sift_error *err)
{
	TRY_ALLOC(etm_layout_take(&((struct etm_trace *)opened)->layout, record, trailer), err);
	return SIFT_OK;
}

/* Snapshots may hold a fragment several times. It is taken from the first. */
static bool place_fragments(struct etm_trace *trace, const struct flow_stream_plan *stream, placed_fragments *placed)
{
	uint64_t taken = 0;
	struct etm_unit *unit = etm_unit_of(&trace->layout, stream->cpu);
	if (unit)
		unit->was_used = true;
	vec_each(buffer, &stream->extents) {
		struct aux_piece piece = buffer->piece;
		piece.size = buffer->size;
		struct etm_fragments walk = etm_fragments_of(&trace->layout, piece);
		bool listed = !walk.unlisted;
		for (struct etm_fragment fragment; etm_next_fragment(&walk, &fragment);) {
			if (!fragment.size || (listed && fragment.offset < taken))
				continue;
			taken = fragment.offset + fragment.size;
			struct flow_extent extent = { buffer->fd, buffer->position + (fragment.offset - piece.offset),
						      fragment.size, piece };
			if (!vec_append(placed, (struct placed_fragment){ fragment, extent, placed->count }))
				return false;
		}
	}
	return true;
}

static int compare_by_time(const void *left, const void *right)
{
	const struct placed_fragment *a = left, *b = right;
	return COMPARE(a->fragment.time, b->fragment.time) ?: COMPARE(a->order, b->order);
}

static bool add_share(struct etm_trace *trace, struct flow_stream_plan *stream, const struct placed_fragment *placed,
		      const struct etm_unit *unit, uint8_t id)
{
	const struct etm_fragment *fragment = &placed->fragment;
	struct flow_extent extent = placed->extent;
	struct share share = { unit,
			       { fragment->framed, id },
			       .time = fragment->time == NO_TIME ? 0 : fragment->time,
			       .tid = fragment->cpu == unit->cpu ? fragment->tid : -1,
			       .ends_stream = true };
	if (stream->extents.count) {
		struct share *last = &trace->shares.items[vec_last(&stream->extents).tag];
		last->ends_stream = false;
		share.offset = last->offset + vec_last(&stream->extents).size;
	}
	extent.tag = trace->shares.count;
	return vec_append(&trace->shares, share) && vec_append(&stream->extents, extent);
}

/* A thread is on one CPU at a time, so all that its buffer holds is its own. */
static bool plan_threads(struct etm_trace *trace, flow_plan *plan)
{
	vec_each(stream, plan) {
		AUTO_VEC placed_fragments placed = { 0 };
		if (!place_fragments(trace, stream, &placed))
			return false;
		stream->extents.count = 0;
		vec_each(one, &placed)
			if (!add_share(trace, stream, one, etm_likely_unit(&trace->layout, one->fragment.cpu),
				       ETM_ANY_ID))
				return false;
	}
	return true;
}

/* A CPU's frames may be in the buffer of any CPU that has its sink. Of those with the same id, only the owner counts.
 */
static bool plan_cpu(struct etm_trace *trace, const struct etm_unit *unit, bool id_is_taken,
		     const placed_fragments *placed, struct flow_stream_plan *stream)
{
	vec_each(one, placed) {
		const struct etm_unit *owner = etm_likely_unit(&trace->layout, one->fragment.owner);
		bool shared = one->fragment.framed && owner->sink == unit->sink && owner->trace_id != unit->trace_id;
		if ((owner == unit || (shared && !id_is_taken)) && !add_share(trace, stream, one, unit, unit->trace_id))
			return false;
	}
	return true;
}

static bool plan_cpus(struct etm_trace *trace, flow_plan *plan)
{
	AUTO_VEC placed_fragments placed = { 0 };
	AUTO(table_free) struct table taken_ids = { 0 };
	vec_each(stream, plan) {
		if (!place_fragments(trace, stream, &placed))
			return false;
		vec_free(&stream->extents);
	}
	vec_sort(&placed, compare_by_time);
	plan->count = 0;
	vec_each(unit, &trace->layout.units) {
		if (!unit->was_used)
			continue;
		union table_value *users = table_put(&taken_ids, unit->sink, unit->trace_id);
		if (!users || !vec_append(plan, (struct flow_stream_plan){ unit->cpu, -1 }) ||
		    !plan_cpu(trace, unit, users->number++, &placed, &vec_last(plan)))
			return false;
		plan->count -= !vec_last(plan).extents.count;
	}
	return true;
}

static enum sift_status plan_streams(void *opened, flow_plan *plan, struct sift_error *err)
{
	struct etm_trace *trace = opened;
	while (plan->count && !trace->layout.units.count) {
		vec_free(&vec_last(plan).extents);
		plan->count--;
	}
	if (!plan->count)
		return SIFT_OK;
	TRY(opencsd_load(&trace->library, err));
	bool per_thread = plan->items[0].cpu < 0;
	etm_layout_finish(&trace->layout, per_thread);
	TRY_ALLOC(per_thread ? plan_threads(trace, plan) : plan_cpus(trace, plan), err);
	return SIFT_OK;
}

/* What a unit traces ahead of the CPU may be cancelled long after, so its trace is not cut. */
static size_t find_sync(const void *opened, const struct flow_extent *extent, struct span bytes)
{
	const struct share *share = &((const struct etm_trace *)opened)->shares.items[extent->tag];
	return share->unit->registers[ETM_IDR8] ? bytes.size : etm_find_sync(share->sieve, bytes);
}

static void start_section(const struct etm_trace *trace, struct etm_follower *follower,
			  const struct flow_section *section, struct flow_writer *writer)
{
	const struct share *share = &trace->shares.items[section->extent->tag];
	struct span lookahead = { section->bytes.data + section->bytes.size, section->lookahead };
	etm_elements_start(&follower->elements, &trace->library, share->unit, share->sieve, section->bytes, lookahead);
	follower->uses_timestamps = trace->uses_timestamps;
	follower->end_time = trace->timed && share->time ? time_to_counter(trace->clock, share->time) : 0;
	follower->takes_over = section->offset != share->offset;
	follower->ends_stream = share->ends_stream && !section->lookahead;
	/* Without times, the switch records cannot tell the thread. */
	if (!trace->timed && share->tid > 0)
		flow_set_thread(writer, share->tid);
}

static bool decode(const void *trace, void *state, const struct flow_section *section, struct flow_writer *writer)
{
	struct etm_follower *follower = state;
	if (!follower->writer)
		start_section(trace, follower, section, writer);
	return etm_follow(follower, writer);
}

static void free_state(void *state)
{
	etm_elements_free(&((struct etm_follower *)state)->elements);
}

const struct flow_decoder etm_source = {
	.kind = AUX_CORESIGHT,
	.name = "CoreSight",
	.state_size = sizeof(struct etm_follower),
	.open = open_trace,
	.close = close_trace,
	.free_workspace = free,
	.take_record = take_record,
	.plan = plan_streams,

	.find_sync = find_sync,
	.decode = decode,
	.free_state = free_state,
};
