#include "analysis/traces.h"

uint32_t traces_count(struct traces *traces, struct span bytes, struct trace_counts counts)
{
	uint32_t id = intern(&traces->bytes, bytes.data, bytes.size);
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

void traces_free(struct traces *traces)
{
	interner_free(&traces->bytes);
	vec_free(&traces->counts);
}
