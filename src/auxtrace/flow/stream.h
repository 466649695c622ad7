/*
 * The runs of one CPU or thread, a page at a time. Workers decode the next few sections while this one is merged, so
 * that all cores serve even a single stream, and memory does not follow its size.
 */
#pragma once

#include "auxtrace/flow/sections.h"
#include "base/pool.h"

/* What all streams share. */
struct flow_workshop {
	const struct flow_trace *trace;
	struct pool *pool;
	struct flow_world **worlds; /* one for each worker */
	bool may_fold;
	size_t page_room;
	uint32_t sections_ahead; /* of each stream */
};

struct flow_stream {
	const struct flow_workshop *workshop;
	int32_t cpu, tid;
	struct section_reader reader;
	struct section_job *jobs; /* a ring, of which `count` from `first` on are in use */
	uint32_t first, count;
	bool holds_page;
};

/* False when memory runs out. Free it then too. */
MUST_CHECK bool flow_stream_open(struct flow_stream *stream, const struct flow_workshop *workshop,
				 const struct flow_stream_plan *plan);
/* Sets workers going. */
MUST_CHECK enum sift_status flow_stream_decode_ahead(struct flow_stream *stream, struct sift_error *err);
/* The next page, which is valid until the next call; NULL at the end. A mark comes before its first run. */
MUST_CHECK enum sift_status flow_stream_turn_page(struct flow_stream *stream, const struct flow_page **page,
						  struct sift_error *err);
/* No job of it may be at work. */
void flow_stream_free(struct flow_stream *stream);
