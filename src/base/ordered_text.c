#include "base/ordered_text.h"

#include <errno.h>

#include "base/parallel.h"

/* A thread goes on to its next piece without waiting for its turn, since waking it may take longer than a piece. */
enum { PIECES_PER_JOB = 4 };

struct text_piece {
	struct out text; /* first, as the caller holds its address */
	bool taken, last;
	char cache_line_gap[CACHE_LINE];
};

enum sift_status append_to_out(void *context, const struct out *text, struct sift_error *err)
{
	struct out *out = context;
	out_append(out, text);
	return out->failure ? out_flush(out, err) : SIFT_OK;
}

bool ordered_text_open(struct ordered_text *ordered, uint32_t jobs, text_sink *sink, void *context)
{
	*ordered = (struct ordered_text){ sink, context, .lock = BUSY_LOCK, .piece_freed = PTHREAD_COND_INITIALIZER };
	size_t count = (size_t)MAX(jobs, 1) * PIECES_PER_JOB;
	/* A thread may have one more number than it has pieces for. */
	ordered->window = count + jobs;
	ordered->pieces = calloc(count, sizeof *ordered->pieces);
	ordered->finished = calloc(ordered->window, sizeof(struct text_piece *));
	ordered->piece_count = ordered->pieces ? count : 0;
	return ordered->pieces && ordered->finished;
}

void ordered_text_close(struct ordered_text *ordered)
{
	for (size_t i = 0; i < ordered->piece_count; i++)
		out_free(&ordered->pieces[i].text);
	free(ordered->pieces);
	free(ordered->finished);
}

struct out *ordered_text_begin(struct ordered_text *ordered, uint32_t worker)
{
	struct text_piece *first = &ordered->pieces[(size_t)worker * PIECES_PER_JOB], *piece = first;
	pthread_mutex_lock(&ordered->lock);
	while (piece->taken) {
		if (++piece == first + PIECES_PER_JOB) {
			pthread_cond_wait(&ordered->piece_freed, &ordered->lock);
			piece = first;
		}
	}
	piece->taken = true;
	pthread_mutex_unlock(&ordered->lock);
	return &piece->text;
}

/* Called and returns with the lock held. */
static void write_due_pieces(struct ordered_text *ordered)
{
	ordered->writing = true;
	for (struct text_piece *next; (next = TAKE(ordered->finished[ordered->written % ordered->window]));) {
		enum sift_status status = ordered->status;
		pthread_mutex_unlock(&ordered->lock);
		if (!ordered->ended)
			status = ordered->sink(ordered->context, &next->text, &ordered->error);
		ordered->ended |= next->last || status != SIFT_OK;
		next->text.size = 0;
		pthread_mutex_lock(&ordered->lock);
		next->taken = false;
		ordered->status = status;
		ordered->written++;
		pthread_cond_broadcast(&ordered->piece_freed);
	}
	ordered->writing = false;
}

void ordered_text_finish(struct ordered_text *ordered, struct out *text, uint64_t number, bool last)
{
	struct text_piece *piece = (struct text_piece *)text;
	piece->last = last;
	pthread_mutex_lock(&ordered->lock);
	ordered->finished[number % ordered->window] = piece;
	if (!ordered->writing)
		write_due_pieces(ordered);
	pthread_mutex_unlock(&ordered->lock);
}

enum sift_status ordered_text_check(struct ordered_text *ordered, struct sift_error *err)
{
	pthread_mutex_lock(&ordered->lock);
	enum sift_status status = ordered->status;
	pthread_mutex_unlock(&ordered->lock);
	if (status != SIFT_OK)
		*err = ordered->error;
	return status;
}

struct piecework {
	struct ordered_text ordered;
	piece_writer *write_piece;
	void *context;
};

static bool make_piece(void *context, size_t number, uint32_t worker)
{
	struct piecework *work = context;
	struct sift_error kept_in_out;
	struct out *text = ordered_text_begin(&work->ordered, worker);
	work->write_piece(work->context, number, worker, text);
	ordered_text_finish(&work->ordered, text, number, false);
	return ordered_text_check(&work->ordered, &kept_in_out) == SIFT_OK;
}

void write_in_order(struct out *out, uint32_t jobs, size_t count, piece_writer *write_piece, void *context)
{
	struct piecework work = { .write_piece = write_piece, .context = context };
	if (ordered_text_open(&work.ordered, jobs, append_to_out, out))
		(void)!parallel_for(jobs, count, make_piece, &work);
	else
		out->failure = ENOMEM;
	ordered_text_close(&work.ordered);
}
