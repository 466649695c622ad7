#include "analysis/traces.h"

static uint32_t count_hashed(struct traces *traces, struct span bytes, uint32_t hash, struct trace_counts counts)
{
	uint32_t id = intern_hashed(&traces->bytes, bytes.data, bytes.size, hash);
	if (id == INTERN_FAILED)
		return id;
	if (id == traces->counts.count)
		return vec_append(&traces->counts, counts) ? id : INTERN_FAILED;
	struct trace_counts *sum = &traces->counts.items[id];
	sum->samples += counts.samples;
	sum->period += counts.period;
	sum->first = MIN(sum->first, counts.first);
	return id;
}

uint32_t traces_count(struct traces *traces, struct span bytes, struct trace_counts counts)
{
	return count_hashed(traces, bytes, interner_hash(bytes.data, bytes.size), counts);
}

bool traces_queue(struct traces *traces, struct span bytes, struct trace_counts counts)
{
	uint32_t hash = interner_hash(bytes.data, bytes.size);
	interner_prefetch(&traces->bytes, hash);
	traces->queue[traces->queued++] = (struct queued_trace){ counts, traces->queued_bytes.size, bytes.size, hash };
	out_bytes(&traces->queued_bytes, bytes.data, bytes.size);
	return traces->queued < TRACE_QUEUE_SIZE || traces_flush(traces);
}

bool traces_flush(struct traces *traces)
{
	enum { MOST_PREFETCHED = 6 * CACHE_LINE };
	uint32_t ids[TRACE_QUEUE_SIZE], count = traces->queued, known = 0;
	traces->queued = 0;
	for (uint32_t i = 0; i < count; i++) {
		if ((ids[known] = interner_guess(&traces->bytes, traces->queue[i].hash)) >= traces->counts.count)
			continue;
		__builtin_prefetch(&traces->bytes.entries.items[ids[known]]);
		__builtin_prefetch(&traces->counts.items[ids[known++]], 1);
	}
	for (uint32_t i = 0; i < known; i++) {
		struct span twin = traces->bytes.entries.items[ids[i]];
		for (size_t at = 0; at < MIN(twin.size + CACHE_LINE / 2, (size_t)MOST_PREFETCHED); at += CACHE_LINE)
			__builtin_prefetch(twin.data + at);
	}
	bool counted = !traces->queued_bytes.failure;
	for (const struct queued_trace *trace = traces->queue; counted && trace < traces->queue + count; trace++) {
		struct span bytes = { (const uint8_t *)traces->queued_bytes.data + trace->start, trace->size };
		counted = count_hashed(traces, bytes, trace->hash, trace->counts) != INTERN_FAILED;
	}
	traces->queued_bytes.size = 0;
	return counted;
}

void traces_free(struct traces *traces)
{
	out_free(&traces->queued_bytes);
	interner_free(&traces->bytes);
	vec_free(&traces->counts);
}
