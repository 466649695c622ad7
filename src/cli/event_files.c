#include "cli/event_files.h"

#include <fcntl.h>
#include <inttypes.h>

struct event_file {
	const char *path;
	struct out out;
	uint64_t samples;
};

/* NULL when memory runs out. */
static const char *path_for(struct event_files *files, const struct event *event)
{
	char *name = arena_string(&files->arena, event->name);
	for (char *slash = name; slash && (slash = strchr(slash, '/'));)
		*slash = '_';
	return name ? arena_printf(&files->arena, "%s.%s.dump", files->recording->path, name) : NULL;
}

static enum sift_status open_file(struct event_files *files, uint32_t event_index, struct sift_error *err)
{
	TRY_ALLOC(vec_extend_to(&files->by_event, (size_t)event_index + 1), err);
	if (files->by_event.items[event_index])
		return SIFT_OK;
	const char *path = path_for(files, files->recording->events.list.items[event_index]);
	uint32_t id = path ? intern(&files->paths, path, strlen(path)) : INTERN_FAILED;
	TRY_ALLOC(id != INTERN_FAILED && vec_extend_to(&files->by_path, (size_t)id + 1), err);
	if (!files->by_path.items[id]) {
		struct event_file *file = arena_new(&files->arena, struct event_file);
		TRY_ALLOC(file, err);
		/* No one may read it who may not read the recording. */
		int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
			      0600 | (files->recording->status.st_mode & 044));
		if (fd < 0)
			return fail(err, SIFT_IO, "cannot write %s: %m", path);
		*file = (struct event_file){ path, out_to_fd(fd) };
		files->by_path.items[id] = file;
	}
	files->by_event.items[event_index] = files->by_path.items[id];
	return SIFT_OK;
}

enum sift_status event_file_for_sample(void *context, uint32_t event_index, struct out **out, struct sift_error *err)
{
	struct event_files *files = context;
	TRY(open_file(files, event_index, err));
	files->by_event.items[event_index]->samples++;
	*out = &files->by_event.items[event_index]->out;
	return SIFT_OK;
}

enum sift_status event_files_finish(struct event_files *files, struct out *out, struct sift_error *err)
{
	vec_each(event, &files->recording->events.list)
		TRY(open_file(files, (*event)->index, err));
	for (size_t i = 0; i < files->by_event.count; i++) {
		struct event_file *file = files->by_event.items[i];
		if (!file->path)
			continue;
		enum sift_status status = out_flush(&file->out, err);
		if (status != SIFT_OK) {
			error_prefix(err, file->path);
			return status;
		}
		out_printf(out, "[ perf script: Wrote %.3f MB ", (double)lseek(file->out.fd, 0, SEEK_CUR) / (1 << 20));
		out_name(out, TAKE(file->path), 0);
		out_printf(out, " (%" PRIu64 " samples) ]\n", file->samples);
	}
	return SIFT_OK;
}

void event_files_free(struct event_files *files)
{
	vec_each(file, &files->by_path) {
		if (*file) {
			close((*file)->out.fd);
			out_free(&(*file)->out);
		}
	}
	vec_free(&files->by_path);
	vec_free(&files->by_event);
	interner_free(&files->paths);
	arena_free(&files->arena);
}
