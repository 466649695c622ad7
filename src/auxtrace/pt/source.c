#include "auxtrace/pt/source.h"

#include "auxtrace/pt/decoder.h"
#include "auxtrace/pt/info.h"
#include "auxtrace/synthetic.h"

/* Bits of the event's config that the info record does not name. */
enum { CONFIG_POWER_EVENTS = 1 << 4 };

static struct pt_rates rates_of(const struct pt_info *info, uint64_t config)
{
	uint64_t period_bits = info->words[PT_MTC_PERIOD_BITS];
	return (struct pt_rates){
		period_bits ? (uint32_t)((config & period_bits) >> __builtin_ctzll(period_bits)) & 15 : 0,
		(uint32_t)info->words[PT_TSC_CTC_NUMERATOR],
		(uint32_t)info->words[PT_TSC_CTC_DENOMINATOR],
		(uint8_t)info->words[PT_NOMINAL_RATIO],
		config & info->words[PT_CYC_BIT],
	};
}

/* As perf rounds them. Where the recording lacks the nominal ratio, the bus is taken to run at about 100 MHz. */
static void find_bus_speed(struct pt_trace *trace, const struct counter_clock *clock)
{
	enum { USUAL_BUS_HERTZ = 100000000 };
	uint64_t tsc_hertz = clock->multiplier ? time_to_counter(clock, clock->zero + NS_PER_SECOND) : 0;
	uint32_t ratio = trace->rates.nominal_ratio ?: (uint8_t)((tsc_hertz + USUAL_BUS_HERTZ / 2) / USUAL_BUS_HERTZ);
	trace->rates.nominal_ratio = ratio;
	trace->bus_khz = ratio ? (uint32_t)((tsc_hertz + ratio / 2) / ratio / 1000) : 0;
	trace->bus_khz = trace->bus_khz ?: USUAL_BUS_HERTZ / 1000;
}

static enum sift_status open_trace(struct recording *recording, const struct record *record,
				   const struct itrace *itrace, struct flow_format *format, void **opened,
				   struct sift_error *err)
{
	struct pt_trace *trace = *opened = arena_new(&recording->arena, struct pt_trace);
	struct pt_info info = pt_info_of(record);
	TRY_ALLOC(trace, err);
	if (itrace_has(itrace, 'o') || itrace_has(itrace, 'I'))
		return fail(err, SIFT_INVALID,
			    "--itrace: PEBS records (o) and event trace (I) within Intel PT are not supported");
	if (info.count <= PT_PER_CPU)
		recording_note_damage(recording, record, "has too few words");
	format->source = event_of_pmu(&recording->events, (uint32_t)info.words[PT_PMU_TYPE]);
	uint64_t config = format->source->attr.config;
	struct counter_clock clock = { info.words[PT_TIME_SHIFT], info.words[PT_TIME_MULTIPLIER],
				       info.words[PT_TIME_ZERO], .mask = UINT64_MAX };
	if (counter_clock_is_usable(&clock))
		format->clock = clock;
	format->timeless = !(config & info.words[PT_TSC_BIT]) || !info.words[PT_HAS_TIME_ZERO];
	format->per_thread = !info.words[PT_PER_CPU];
	format->overlaps = info.words[PT_SNAPSHOT_MODE];
	format->events = (uint32_t)BIT(config & CONFIG_POWER_EVENTS ? FLOW_EVENT_COUNT : FLOW_MWAIT) - 1;
	trace->rates = rates_of(&info, config);
	format->counts_cycles = trace->rates.counts_cycles;
	find_bus_speed(trace, &format->clock);
	trace->quickness = itrace->quickness;
	return SIFT_OK;
}

static void close_trace(void *trace)
{
	vec_free(&((struct pt_trace *)trace)->losses);
}

static void free_workspace(void *blocks)
{
	pt_blocks_free(blocks);
}

static enum sift_status take_record(void *opened, const struct record *record, const struct sample *trailer,
				    struct sift_error *err)
{
	struct pt_trace *trace = opened;
	struct aux_update update;
	if (record->type == RECORD_AUX && parse_aux_update(record, &update) && update.flags & AUX_TRUNCATED)
		TRY_ALLOC(vec_append(&trace->losses,
				     (struct pt_loss){ trailer->cpu, trailer->tid, update.offset + update.size }),
			  err);
	return SIFT_OK;
}

/* The flow must not be followed across a loss. They come in the order of their offsets. */
static bool cut_at_losses(const struct pt_trace *trace, struct flow_stream_plan *stream)
{
	AUTO_VEC flow_extents uncut = { 0 };
	SWAP(uncut, stream->extents);
	size_t next = 0;
	vec_each(loss, &trace->losses) {
		if (stream->cpu >= 0 ? loss->cpu != stream->cpu : loss->tid != stream->tid)
			continue;
		for (; next < uncut.count && uncut.items[next].piece.offset + uncut.items[next].size <= loss->offset;
		     next++)
			if (!vec_append(&stream->extents, uncut.items[next]))
				return false;
		if (next == uncut.count)
			break;
		struct flow_extent *rest = &uncut.items[next], front = *rest;
		front.size = loss->offset - MIN(rest->piece.offset, loss->offset);
		if (front.size && !vec_append(&stream->extents, front))
			return false;
		rest->position += front.size;
		rest->piece.offset += front.size;
		rest->size -= front.size;
		rest->continues = false;
	}
	for (; next < uncut.count; next++)
		if (!vec_append(&stream->extents, uncut.items[next]))
			return false;
	return true;
}

static enum sift_status plan(void *trace, flow_plan *streams, struct sift_error *err)
{
	vec_each(stream, streams)
		TRY_ALLOC(cut_at_losses(trace, stream), err);
	return SIFT_OK;
}

static size_t find_sync(const void *trace, const struct flow_extent *extent, struct span bytes)
{
	(void)trace, (void)extent;
	return pt_find_psb(bytes);
}

const struct flow_decoder pt_source = {
	.kind = AUX_INTEL_PT,
	.name = "Intel PT",
	.state_size = sizeof(struct pt_decoder),
	.open = open_trace,
	.close = close_trace,
	.free_workspace = free_workspace,
	.take_record = take_record,
	.plan = plan,
	.find_sync = find_sync,
	.decode = pt_decode,
};
