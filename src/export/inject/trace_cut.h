/*
 * Which buffers of a hardware trace a cut needs. A buffer has no time, but the kernel's AUX records say how far each
 * CPU's or thread's trace had come at theirs. What they do not show to lie outside is kept.
 */
#pragma once

#include "base/ranges.h"
#include "resolve/visit.h"

struct aux_mark {
	struct range bytes;
	uint64_t time;
	int32_t cpu, tid;
};

/* Zeroed, it is empty. */
struct trace_cut {
	VEC(struct aux_mark) marks;
	VEC(struct aux_piece) pieces;
	struct table queues; /* by CPU or thread */
	struct arena arena;
	uint64_t end; /* no kept buffer goes on after this time; 0 if none is kept */
};

/* Each gives false when memory runs out. */
bool trace_cut_take(struct trace_cut *cut, const struct visit *visit);
bool trace_cut_merge(struct trace_cut *cut, const struct trace_cut *other);
/* `threads` holds the tids whose own buffers are wanted. */
bool trace_cut_choose(struct trace_cut *cut, struct range times, const struct table *threads);

/* Of an AUXTRACE or an AUX record. */
bool trace_cut_keeps(const struct trace_cut *cut, const struct visit *visit);
void trace_cut_free(struct trace_cut *cut);
