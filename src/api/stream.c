#include "api/stream.h"

#include <errno.h>
#include <signal.h>

#include "file/read/reader.h"

/* sift_cancel() may run in a signal handler, so it cannot wake anyone. */
enum { CANCEL_CHECK_MS = 50 };

static enum sift_status queue_batch(void *context, struct ArrowArray *batch, struct sift_error *err)
{
	struct stream_source *source = context;
	pthread_mutex_lock(&source->lock);
	while (source->made - source->taken == BATCHES_AHEAD && !is_cancelled(source->handle))
		pthread_cond_wait(&source->changed, &source->lock);
	bool wanted = !is_cancelled(source->handle);
	if (wanted)
		source->waiting[source->made++ % BATCHES_AHEAD] = *batch;
	pthread_cond_broadcast(&source->changed);
	pthread_mutex_unlock(&source->lock);
	if (wanted)
		return SIFT_OK;
	batch->release(batch);
	return fail(err, SIFT_CANCELLED, "cancelled");
}

void *stream_source_new(struct sift_recording *handle, size_t size)
{
	struct stream_source *source = calloc(1, size);
	if (!source)
		return NULL;
	*source = (struct stream_source){ handle, .users = 1, .is_live = handle->recording->reader->live_fd >= 0,
					  .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER };
	handle->users++;
	arrow_table_start(&source->table, queue_batch, source);
	return source;
}

static void leave_source(struct stream_source *source)
{
	if (--source->users)
		return;
	for (; source->taken < source->made; source->taken++) {
		struct ArrowArray *batch = &source->waiting[source->taken % BATCHES_AHEAD];
		batch->release(batch);
	}
	if (source->clean_up)
		source->clean_up(source);
	arrow_table_free(&source->table);
	sift_close(source->handle);
	free(source);
}

static void end_source(struct stream_source *source, enum sift_status status)
{
	pthread_mutex_lock(&source->lock);
	source->status = status;
	source->ended = true;
	pthread_cond_broadcast(&source->changed);
	pthread_mutex_unlock(&source->lock);
}

static void *produce(void *context)
{
	struct stream_source *source = context;
	enum sift_status status = source->fill(source, &source->error);
	if (status == SIFT_OK)
		session_save_indexes(source->handle->session);
	end_source(source, status);
	leave_source(source);
	return NULL;
}

/* Signals are for the program's own threads. start_thread() would keep this one, and so its workers, off one core. */
static void start_producer(struct stream_source *source)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL };
	sigset_t blocked, usual;
	sigfillset(&blocked);
	for (size_t i = 0; i < COUNT_OF(faults); i++)
		sigdelset(&blocked, faults[i]);
	pthread_sigmask(SIG_BLOCK, &blocked, &usual);
	source->users++;
	source->started = (errno = pthread_create(&source->thread, NULL, produce, source)) == 0;
	if (!source->started) {
		source->users--;
		end_source(source, fail(&source->error, SIFT_IO, "cannot start a thread: %m"));
	}
	pthread_sigmask(SIG_SETMASK, &usual, NULL);
}

static bool has_answer(const struct stream_source *source)
{
	return source->taken < source->made || source->ended || is_cancelled(source->handle);
}

bool sift_stream_wait(struct ArrowArrayStream *stream, uint32_t milliseconds)
{
	const uint64_t ns_per_ms = NS_PER_SECOND / 1000;
	struct stream_source *source = stream->private_data;
	if (!source->started && !has_answer(source))
		start_producer(source);
	uint64_t now = read_clock(CLOCK_MONOTONIC), end = now + milliseconds * ns_per_ms;
	pthread_mutex_lock(&source->lock);
	for (; !has_answer(source) && now < end; now = read_clock(CLOCK_MONOTONIC)) {
		uint64_t next = MIN(end, now + CANCEL_CHECK_MS * ns_per_ms);
		const struct timespec until = { (time_t)(next / NS_PER_SECOND), (long)(next % NS_PER_SECOND) };
		pthread_cond_clockwait(&source->changed, &source->lock, CLOCK_MONOTONIC, &until);
	}
	bool ready = has_answer(source);
	pthread_mutex_unlock(&source->lock);
	return ready;
}

static int report(struct stream_source *source, enum sift_status status, const char *message)
{
	static const int numbers[] = {
		[SIFT_IO] = EIO,
		[SIFT_FOREIGN] = EBADMSG,
		[SIFT_CORRUPT] = EBADMSG,
		[SIFT_UNSUPPORTED] = ENOTSUP,
		[SIFT_INVALID] = EINVAL,
		[SIFT_NO_MEMORY] = ENOMEM,
		[SIFT_CANCELLED] = ECANCELED,
	};
	source->last_error = status == SIFT_OK ? NULL : message;
	return numbers[status];
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *batch)
{
	struct stream_source *source = stream->private_data;
	*batch = (struct ArrowArray){ 0 };
	while (!sift_stream_wait(stream, UINT32_MAX))
		continue;
	int result = 0;
	pthread_mutex_lock(&source->lock);
	if (is_cancelled(source->handle))
		result = report(source, SIFT_CANCELLED, "cancelled");
	else if (source->taken < source->made)
		*batch = source->waiting[source->taken++ % BATCHES_AHEAD];
	else
		result = report(source, source->status, source->error.message);
	pthread_cond_broadcast(&source->changed);
	pthread_mutex_unlock(&source->lock);
	return result;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema)
{
	struct stream_source *source = stream->private_data;
	return report(source, arrow_table_schema(&source->table, schema) ? SIFT_OK : SIFT_NO_MEMORY, "out of memory");
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
	const struct stream_source *source = stream->private_data;
	return source->last_error;
}

static void release_stream(struct ArrowArrayStream *stream)
{
	struct stream_source *source = stream->private_data;
	pthread_mutex_lock(&source->lock);
	sift_cancel(source->handle);
	bool may_hang = source->is_live && !source->ended;
	pthread_cond_broadcast(&source->changed);
	pthread_mutex_unlock(&source->lock);
	if (source->started && may_hang)
		pthread_detach(source->thread);
	else if (source->started)
		pthread_join(source->thread, NULL);
	stream->release = NULL;
	leave_source(source);
}

enum sift_status stream_source_publish(struct stream_source *source, enum sift_status status,
				       struct ArrowArrayStream *stream)
{
	if (status == SIFT_OK)
		*stream = (struct ArrowArrayStream){ get_schema, get_next, get_last_error, release_stream, source };
	else
		leave_source(source);
	return status;
}
