#include "live/record/unwinder.h"

#include <fcntl.h>

#include "base/parallel.h"
#include "file/read/open.h"

enum { PIPE_SIZE = 1 << 20, CPUS_PER_JOB = 16 };

static enum sift_status unwind_all(const struct unwinder *unwinder, struct sift_error *err)
{
	const struct plan *plan = unwinder->plan;
	char path[32];
	snprintf(path, sizeof path, "/proc/self/fd/%d", unwinder->ends[0]);
	/* Stack copies that wait for their turn must not spill into a file. */
	struct session_options options = { .symbols.buildid_dir = plan->options->cache_directory,
					   .jobs = unwinder->jobs,
					   .order_memory = SIZE_MAX / 2,
					   .keep_exited = true };
	struct recording *recording = NULL;
	struct session *session = NULL;
	enum sift_status status = recording_open(path, plan->notes, &recording, err);
	if (status == SIFT_OK)
		status = session_new(recording, &options, &session, err);
	if (status == SIFT_OK)
		status = rewrite_records(session, unwinder->events, false, unwinder->file, err);
	session_free(session);
	recording_close(recording);
	return status;
}

static void *run(void *context)
{
	struct unwinder *unwinder = context;
	unwinder->status = unwind_all(unwinder, &unwinder->error);
	/* After a failure, this makes the recorder's next write fail too. */
	close(unwinder->ends[0]);
	return NULL;
}

enum sift_status unwinder_start(struct unwinder *unwinder, struct sift_error *err)
{
	if (pipe2(unwinder->ends, O_CLOEXEC) != 0)
		return fail(err, SIFT_IO, "cannot start unwinding: %m");
	fcntl(unwinder->ends[1], F_SETPIPE_SZ, PIPE_SIZE);
	unwinder->jobs = 1 + (uint32_t)unwinder->plan->cpus.count / CPUS_PER_JOB;
	if ((unwinder->running = start_thread(&unwinder->thread, run, unwinder)))
		return SIFT_OK;
	close(unwinder->ends[0]);
	close(unwinder->ends[1]);
	return fail(err, SIFT_IO, "cannot start a thread to unwind with");
}

enum sift_status unwinder_finish(struct unwinder *unwinder, struct sift_error *err)
{
	if (!TAKE(unwinder->running))
		return SIFT_OK;
	close(unwinder->ends[1]);
	pthread_join(unwinder->thread, NULL);
	if (unwinder->status != SIFT_OK)
		*err = unwinder->error;
	return unwinder->status;
}
