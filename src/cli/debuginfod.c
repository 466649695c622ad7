/*
 * The client library asks all servers at once, and waits for the slowest whenever none has the file. So they are asked
 * in turn, through the environment as it has no other way, and one that fails is not asked again.
 */
#include "cli/debuginfod.h"

#include <elfutils/debuginfod.h>
#include <stdio.h>

#include "base/io.h"
#include "base/library.h"
#include "symbols/downloads.h"

enum { USUAL_PATIENCE_SECONDS = 5 };

/* clang-format off */
#define CLIENT_FUNCTIONS(X) \
	X(debuginfod_begin) X(debuginfod_end) X(debuginfod_find_debuginfo) X(debuginfod_find_executable) \
	X(debuginfod_set_progressfn)
/* clang-format on */

struct client_library {
	CLIENT_FUNCTIONS(LIBRARY_MEMBER)
};

struct debuginfod {
	pthread_mutex_t lock;
	struct notes *notes;
	struct client_library call;
	debuginfod_client *client;
	VEC(const char *) servers; /* NULL for one that has failed */
	uint64_t patience;	   /* in nanoseconds without a new byte */
	struct arena arena;
};

/* The query under way, for the library's callback. */
static struct {
	uint64_t patience, last_news, last_drawing;
	long received;
	bool stalled;
} query;

static uint64_t now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return nanoseconds(time);
}

static int watch_progress(debuginfod_client *client, long received, long size)
{
	(void)client;
	/* Until the first byte comes, the library counts its calls in its place. */
	if (received > query.received + 1)
		query.last_news = now();
	query.received = received;
	if (received > 0 && size > 0 && isatty(STDERR_FILENO) && now() - query.last_drawing > NS_PER_SECOND / 4) {
		query.last_drawing = now();
		fprintf(stderr, "\r%ld of %ld KiB\033[K\r", received / 1024, size / 1024);
	}
	query.stalled = now() - query.last_news > query.patience;
	return query.stalled;
}

static void announce(const char *server, const char *kind, const char *binary)
{
	AUTO(out_free) struct out line = out_to_fd(STDERR_FILENO);
	struct sift_error nowhere_to_report;
	out_printf(&line, "%sperfsift: asking %s for the %s of ", isatty(STDERR_FILENO) ? "\r\033[K" : "", server,
		   kind);
	out_name(&line, binary, 0);
	out_char(&line, '\n');
	(void)!out_flush(&line, &nowhere_to_report);
}

/* Gives 0 or an errno. */
static int ask(struct debuginfod *debuginfod, const char *server, const struct build_id *id, const char *kind)
{
	const struct client_library *call = &debuginfod->call;
	AUTO_FREE char *path = NULL;
	query = (__typeof__(query)){ debuginfod->patience, now() };
	if (setenv(DEBUGINFOD_URLS_ENV_VAR, server, true) != 0)
		return errno;
	AUTO_CLOSE int fd =
		(same_text(kind, "debuginfo") ? call->debuginfod_find_debuginfo : call->debuginfod_find_executable)(
			debuginfod->client, id->bytes, id->size, &path);
	return fd >= 0 ? 0 : query.stalled ? ETIMEDOUT : -fd;
}

void debuginfod_download(void *context, const struct build_id *id, const char *kind, const char *binary)
{
	struct debuginfod *debuginfod = context;
	char path[PATH_MAX];
	if (!download_path(id, kind, path))
		return;
	pthread_mutex_lock(&debuginfod->lock);
	vec_each(server, &debuginfod->servers) {
		struct stat status;
		/* The library's record of a miss would keep it from asking the next server. */
		if (stat(path, &status) == 0 && (status.st_size || unlink(path) != 0))
			break;
		if (!*server)
			continue;
		announce(*server, kind, binary);
		errno = ask(debuginfod, *server, id, kind);
		if (errno && errno != ENOENT)
			notes_add(debuginfod->notes, NOTE_WARNING, "%s: %m; it was not asked again", TAKE(*server));
	}
	pthread_mutex_unlock(&debuginfod->lock);
}

static enum sift_status set_up(struct debuginfod *debuginfod, const char *urls, struct sift_error *err)
{
	char *rest = arena_string(&debuginfod->arena, urls ?: getenv(DEBUGINFOD_URLS_ENV_VAR) ?: "");
	TRY_ALLOC(rest, err);
	for (const char *url; (url = strsep(&rest, " ,\n"));)
		TRY_ALLOC(!*url || vec_append(&debuginfod->servers, url), err);
	if (!debuginfod->servers.count)
		return fail(err, SIFT_INVALID,
			    "--debuginfod needs a server: give --debuginfod=URL, or set DEBUGINFOD_URLS");
	char directory[PATH_MAX];
	if (!download_directory(directory) || !make_folders(directory))
		return fail(err, SIFT_IO, "--debuginfod has no folder to download to; set DEBUGINFOD_CACHE_PATH");
	uint64_t seconds = strtoull(getenv(DEBUGINFOD_TIMEOUT_ENV_VAR) ?: "", NULL, 10);
	debuginfod->patience = MIN(seconds ?: USUAL_PATIENCE_SECONDS, UINT32_MAX) * NS_PER_SECOND;

	/* Setting a variable that is there already leaves `environ` in place, which other threads may be reading. */
	TRY_ALLOC(!setenv(DEBUGINFOD_URLS_ENV_VAR, "", true) &&
			  !setenv(DEBUGINFOD_CACHE_PATH_ENV_VAR, directory, true) &&
			  !setenv(DEBUGINFOD_TIMEOUT_ENV_VAR, "0", true) &&
			  !setenv(DEBUGINFOD_RETRY_LIMIT_ENV_VAR, "0", true),
		  err);
	TRY(library_load(DEBUGINFOD_SONAME, "the libdebuginfod1 package", CLIENT_FUNCTIONS(LIBRARY_NAME),
			 &debuginfod->call, err));
	TRY_ALLOC(debuginfod->client = debuginfod->call.debuginfod_begin(), err);
	debuginfod->call.debuginfod_set_progressfn(debuginfod->client, watch_progress);
	return SIFT_OK;
}

enum sift_status debuginfod_new(const char *urls, struct notes *notes, struct debuginfod **made, struct sift_error *err)
{
	TRY_ALLOC(*made = malloc(sizeof **made), err);
	**made = (struct debuginfod){ PTHREAD_MUTEX_INITIALIZER, notes };
	return set_up(*made, urls, err);
}

void debuginfod_free(struct debuginfod *debuginfod)
{
	if (!debuginfod)
		return;
	if (debuginfod->client)
		debuginfod->call.debuginfod_end(debuginfod->client);
	vec_free(&debuginfod->servers);
	arena_free(&debuginfod->arena);
	free(debuginfod);
}
