/*
 * The frames in which a sink mixes the bytes of several trace units (CoreSight Architecture Specification, "Trace
 * Formatter"), and the places in a unit's bytes at which decoding can start.
 */
#pragma once

#include "base/util.h"

enum { ETM_FRAME_SIZE = 16, ETM_ID_MASK = 0x7f };
/* Ids from 1 up to ETM_ID_LIMIT name units. The others mark padding and the like. */
enum { ETM_NO_ID = 0, ETM_ID_LIMIT = 0x70, ETM_ANY_ID = 0xff };

/* Bytes of one unit. */
struct etm_frame_part {
	uint8_t id;
	uint8_t place;	     /* of its id in the frame, or 0 */
	uint8_t start, size; /* in the frame's `data` */
};

struct etm_frame {
	uint8_t data[ETM_FRAME_SIZE];
	struct etm_frame_part parts[ETM_FRAME_SIZE / 2 + 1];
	uint32_t count;
};

/*
 * `id` is that of the bytes before, and is updated. False for the barrier that a driver writes where its buffer has
 * wrapped: bytes are missing there.
 */
bool etm_unpack_frame(const uint8_t bytes[ETM_FRAME_SIZE], uint8_t *id, struct etm_frame *frame);

/* Takes one unit's bytes out of a trace. */
struct etm_sieve {
	bool framed;
	uint8_t wanted; /* a trace id, or ETM_ANY_ID */
	uint8_t id;	/* at first ETM_NO_ID */
	bool at_barrier;
};

/* Copies to `into`, which has room for all of `bytes`, and gives how many. Stops after a barrier, and cuts `bytes`. */
size_t etm_sift(struct etm_sieve *sieve, struct span *bytes, uint8_t *into);

/* So many bytes from a place at which decoding can start hold its alignment packet and what follows that. */
enum { ETM_SYNC_REACH = 256 };

/* How many bytes follow the first alignment packet, or -1 if there is none. */
ptrdiff_t etm_bytes_after_alignment(struct span bytes);
/* An early place from which a new sieve yields an alignment packet within reach, or the size. */
size_t etm_find_sync(struct etm_sieve sieve, struct span bytes);
