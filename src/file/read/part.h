/* Cuts the data of one file into records, unpacks the compressed ones, and finds its way past damage. */
#pragma once

#include <zstd.h>

#include "file/read/stream.h"
#include "file/recording.h"

struct part {
	const struct recording *recording;
	const char *path;
	uint16_t index;
	struct stream stream;
	uint64_t promised_end; /* where the header says that the data ends; 0 if it does not say */

	/* The compressed records of a file are pieces of one zstd stream. perf makes it one frame, and perfsift many.
	 */
	ZSTD_DStream *decoder;
	struct stream unpacked;
	ZSTD_inBuffer payload;
	uint64_t payload_offset;
	bool undecodable, in_frame;

	bool closed;
	bool tentative; /* it reads ahead of the real one, and gives up where that would note damage */
};

/* `record->data` is NULL after the last record. A compressed record comes before those in it. */
MUST_CHECK enum sift_status part_next(struct part *part, struct record *record, struct sift_error *err);
void part_close(struct part *part);

/* Whether what follows can be read without knowing what came before. */
static inline bool part_can_restart(const struct part *part)
{
	return LIKELY(!part->decoder) || (part->payload.pos == part->payload.size && !part->unpacked.ready.size &&
					  !part->in_frame && !part->undecodable);
}

/* A tentative part for another thread, which will read from `from` to about `limit`. */
struct part part_ahead(const struct part *part, uint64_t from, uint64_t limit);
/* Moves on to what looks like a record, or like a compressed one that starts a frame. False if none is before `limit`.
 */
bool part_guess_start(struct part *part, uint64_t limit, bool compressed);
/* Goes on after what a tentative part has read. */
void part_restart_at(struct part *part, uint64_t offset);
