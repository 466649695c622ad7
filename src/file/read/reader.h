/* The records of a recording in file order, from all the files that make it up. For one thread. */
#pragma once

#include "file/read/decompress.h"
#include "file/read/part.h"

struct reader {
	struct chunk_pool chunks;
	VEC(struct part *) parts;
	VEC(int) descriptors;

	struct decompressor *decompressor; /* of a main file that is compressed as a whole */
	uint64_t total_size;		   /* of all parts' records; 0 if they come through a pipe */
	int live_fd;			   /* of a pipe whose writer may still be at work, else -1 */

	VEC(struct part *) unfinished;
	size_t turn;
	uint64_t turn_end;

	VEC(struct record) read_ahead;
	size_t replayed;
};

/* The reader closes the descriptor, at once if this fails. */
MUST_CHECK enum sift_status reader_own(struct reader *reader, int fd, struct sift_error *err);
/* The reader takes the stream over. */
MUST_CHECK enum sift_status reader_add_part(struct recording *recording, const char *path, struct stream *stream,
					    uint64_t promised_end, struct sift_error *err);
/* Adopts the header records at the start of a pipe. They will still be given by reader_next(). */
MUST_CHECK enum sift_status reader_read_ahead(struct recording *recording, struct sift_error *err);

/* `record->data` is NULL after the last record. It stays valid until the next call, or while its chunk is held. */
MUST_CHECK enum sift_status reader_next(struct reader *reader, struct record *record, struct sift_error *err);
/* The part that is read next; NULL at the end, or if the next record is at hand already. */
MUST_CHECK enum sift_status reader_current_part(struct reader *reader, struct part **current, struct sift_error *err);
/* The part that is read `ahead` turns from now, and where that turn ends. NULL if that is not known yet. */
const struct part *reader_coming_turn(const struct reader *reader, size_t ahead, uint64_t *end);
uint64_t reader_bytes_done(const struct reader *reader);
/* Whether the next record has yet to be written into the pipe. */
bool reader_would_wait(const struct reader *reader);
void reader_free(struct reader *reader);
