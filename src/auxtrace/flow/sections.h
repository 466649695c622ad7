/* Reads a stream's bytes and cuts them into sections. Where the cuts fall depends on the bytes alone. */
#pragma once

#include "auxtrace/flow/settings.h"
#include "file/read/watched_file.h"

/* An instruction trace, as the engine has opened it. */
struct flow_trace {
	const struct flow_decoder *decoder;
	void *trace; /* the decoder's */
	struct flow_settings settings;
	struct watched_file *watched; /* or NULL */
};

typedef VEC(uint8_t) flow_bytes;

/* Zeroed but for its first two members, it is at the start. */
struct section_reader {
	const struct flow_trace *trace;
	const flow_extents *extents;
	size_t next_extent;
	uint64_t read_of_extent;
	flow_bytes waiting; /* read, and from `taken` on in no section yet */
	size_t taken;
	uint64_t offset;     /* of the first of those in the stream */
	size_t first_extent; /* in which it lies */
	uint64_t first_extent_offset;
};

/* The section's bytes are copied to `bytes`. There are none once the stream has ended. */
MUST_CHECK enum sift_status next_section(struct section_reader *reader, flow_bytes *bytes, struct flow_section *section,
					 struct sift_error *err);
/* Where buffers are snapshots: takes from each what the one before has already, and settles which continue. */
MUST_CHECK enum sift_status trim_overlaps(const struct flow_trace *trace, flow_extents *extents,
					  struct sift_error *err);
