/* What the user should be told at the end: once per cause, with a count. Any thread may add to the notes. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/interner.h"
#include "base/out.h"

enum note_kind {
	NOTE_WARNING, /* the result is complete, but may not be what the user hoped for */
	NOTE_DAMAGE,  /* part of the input was unreadable */
};

struct note {
	const char *text; /* one line, of the first occurrence; it may hold any bytes from a recording */
	uint64_t count;
	uint64_t position;
};

struct notes {
	pthread_mutex_t lock;
	struct interner causes;
	VEC(struct note) list; /* by cause id */
	bool damaged;
	_Atomic(enum sift_status) failure; /* the first that notes_fail() was told of */
	struct sift_error failure_cause;
};

#define NOTES_EMPTY                                                                                                    \
	{                                                                                                              \
		.lock = PTHREAD_MUTEX_INITIALIZER                                                                      \
	}

/* Notes with the same format have the same cause: the first one's text is kept, and the rest are counted. */
void notes_count(struct notes *notes, enum note_kind kind, const char *format, ...) PRINTF_LIKE(3);
/* For workers, which meet records in any order: of the notes with one `cause`, the lowest position's text is kept. */
void notes_count_at(struct notes *notes, enum note_kind kind, const char *cause, uint64_t position, const char *format,
		    ...) PRINTF_LIKE(5);
/* Every distinct text is its own cause. */
void notes_add(struct notes *notes, enum note_kind kind, const char *format, ...) PRINTF_LIKE(3);
/*
 * For work that has no way to fail, such as a lookup: the system ran out of something, so whatever is made from here
 * on may lack parts. Whoever has a result to hand out asks notes_check() first.
 */
void notes_fail(struct notes *notes, enum sift_status status, const char *format, ...) PRINTF_LIKE(3);
MUST_CHECK enum sift_status notes_check(const struct notes *notes, struct sift_error *err);
/* After a file could not be read: a failure if errno says that the system ran out of something, else damage. */
void notes_unreadable(struct notes *notes, const char *path);

/* A line for each, after `prefix`. Not while another thread adds notes. */
void notes_print(const struct notes *notes, const char *prefix, struct out *out);
void notes_free(struct notes *notes);
