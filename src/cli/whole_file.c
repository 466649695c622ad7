#include "cli/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/io.h"

/* For the signal handler. */
static char draft_path[PATH_MAX];
static atomic_bool draft_exists;

void whole_file_remove_draft(void)
{
	if (draft_exists)
		unlink(draft_path);
	draft_exists = false;
}

static void end_by_signal(int number)
{
	whole_file_remove_draft();
	signal(number, SIG_DFL);
	raise(number);
}

/* Gives the signals that it watches. One that the caller ignores, as nohup does, stays ignored. */
static sigset_t watch_signals(void)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXCPU, SIGABRT, SIGBUS, SIGSEGV };
	sigset_t watched;
	sigemptyset(&watched);
	for (size_t i = 0; i < COUNT_OF(fatal); i++) {
		struct sigaction action;
		if (sigaction(fatal[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL) {
			signal(fatal[i], end_by_signal);
			sigaddset(&watched, fatal[i]);
		}
	}
	/* A size limit then fails the write, like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
	return watched;
}

static mode_t usual_permissions(void)
{
	mode_t mask = umask(0);
	umask(mask);
	return 0666 & ~mask;
}

static int open_draft(const char *target)
{
	const char *slash = strrchr(target, '/');
	int folder = slash ? (int)(slash - target + 1) : 0;
	if (snprintf(draft_path, sizeof draft_path, "%.*s.perfsift-XXXXXX", folder, target) >= PATH_MAX) {
		errno = ENAMETOOLONG;
		return -1;
	}
	sigset_t watched = watch_signals(), before;
	pthread_sigmask(SIG_BLOCK, &watched, &before);
	int fd = mkostemp(draft_path, O_CLOEXEC);
	draft_exists = fd >= 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);

	return fd;
}

static bool is_standard_output(const struct stat *status)
{
	struct stat output;
	return fstat(STDOUT_FILENO, &output) == 0 && is_same_file(&output, status);
}

static int open_destination(struct whole_file *file, const char *path)
{
	struct stat status;
	bool exists = stat(path, &status) == 0;
	if (same_text(path, "-") || (exists && is_standard_output(&status)))
		return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (exists && !S_ISREG(status.st_mode))
		return open(path, O_WRONLY | O_CLOEXEC);
	if (exists && access(path, W_OK) != 0)
		return -1;
	file->target = exists ? realpath(path, NULL) : strdup(path);
	file->mode = exists ? status.st_mode & 0777 : usual_permissions();
	return file->target ? open_draft(file->target) : -1;
}

static enum sift_status cannot_write(const char *path, struct sift_error *err)
{
	return fail(err, SIFT_IO, "cannot write %s: %m", same_text(path, "-") ? "the output" : path);
}

enum sift_status whole_file_open(struct whole_file *file, const char *path, struct sift_error *err)
{
	int fd = open_destination(file, path);
	if (fd < 0)
		return cannot_write(path, err);
	file->path = path;
	file->out = out_to_fd(fd);
	return SIFT_OK;
}

void whole_file_share_like(struct whole_file *file, const struct stat *source)
{
	struct stat own;
	mode_t shared = S_ISREG(source->st_mode) ? source->st_mode : 0;
	if (!(shared & S_IROTH) && (fstat(file->out.fd, &own) != 0 || own.st_gid != source->st_gid))
		shared = 0;
	file->mode &= shared | S_IRWXU;
}

enum sift_status whole_file_commit(struct whole_file *file, struct sift_error *err)
{
	if (out_flush(&file->out, err) != SIFT_OK) {
		errno = file->out.failure;
		return cannot_write(file->path, err);
	}
	/* Some file systems have no permissions. */
	if (file->target)
		(void)fchmod(file->out.fd, file->mode);
	/* A network file system may tell of a full disk only now. */
	const char *path = TAKE(file->path);
	if (close(file->out.fd) != 0 || (file->target && rename(draft_path, file->target) != 0))
		return cannot_write(path, err);
	draft_exists = false;
	return SIFT_OK;
}

void whole_file_close(struct whole_file *file)
{
	if (file->path)
		close(file->out.fd);
	whole_file_remove_draft();
	free(file->target);
	out_free(&file->out);
	*file = (struct whole_file){ 0 };
}
