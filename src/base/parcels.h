/* Pieces of different kinds in one buffer, for a worker whose text is more than lines. Each is aligned to 8 bytes. */
#pragma once

#include "base/out.h"

struct parcel {
	uint32_t kind, size;
	char bytes[];
};

/* Whatever is written from here on is in the parcel. Give the result to end_parcel(). */
static inline size_t begin_parcel(struct out *out, uint32_t kind)
{
	size_t start = out->size;
	out_bytes(out, &(struct parcel){ kind }, sizeof(struct parcel));
	return start;
}

/* An empty one is taken back. */
static inline void end_parcel(struct out *out, size_t start)
{
	if (out->failure)
		return;
	size_t size = out->size - start - sizeof(struct parcel);
	((struct parcel *)(out->data + start))->size = (uint32_t)size;
	out_repeat(out, '\0', (int64_t)(round_up(size, 8) - size));
	if (!size)
		out->size = start;
}

/* `*at` starts as 0. NULL after the last. The buffer must not have failed. */
static inline const struct parcel *next_parcel(const struct out *parcels, size_t *at)
{
	if (*at >= parcels->size)
		return NULL;
	const struct parcel *parcel = (const struct parcel *)(parcels->data + *at);
	*at += sizeof *parcel + round_up(parcel->size, 8);
	return parcel;
}
