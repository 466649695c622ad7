#include "live/record/jit_files.h"

#include <errno.h>
#include <fcntl.h>

#include "symbols/live_process.h"

/* A process that ended before its map was seen has no root any more. Ours is where a reader would look. */
static int open_folder(struct jit_files *files, const char *root, int32_t pid, const char *path)
{
	const char *own = arena_printf(&files->arena, "%s/proc/%d/root", root, pid);
	const char *folder = own ? arena_printf(&files->arena, "%s%.*s", own, directory_length(path), path) : NULL;
	int fd = folder ? open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	if (fd >= 0 || !folder || access(own, F_OK) == 0 || errno != ENOENT)
		return fd;
	folder = arena_printf(&files->arena, "%s%s", root, folder + strlen(own));
	return folder ? open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
}

/* A link that a container has laid would be followed in our root, with our rights. */
static void look_for(struct jit_file *file)
{
	struct stat status;
	if (file->folder < 0 || fstatat(file->folder, file->name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
	    !S_ISREG(status.st_mode))
		return;
	int fd = openat(file->folder, file->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd >= 0) {
		close_pointee(&file->fd);
		file->fd = fd;
	}
}

bool jit_files_expect(struct jit_files *files, const char *root, const struct mmap_record *map)
{
	struct jit_file file = { map->pid, .fd = -1 };
	if (is_jitdump_path(map->path)) {
		file.path = arena_string(&files->arena, map->path);
		file.name = file.path ? base_name(file.path) : NULL;
	} else {
		union table_value *known = table_put(&files->with_map, (uint32_t)map->pid, 0);
		if (!known || known->number)
			return known;
		known->number = files->list.count + 1;
		file.path = arena_printf(&files->arena, "/tmp/perf-%d.map", map->pid);
		file.name = arena_printf(&files->arena, "perf-%d.map", own_process_id(root, map->pid));
	}
	if (!file.path || !file.name || !vec_reserve(&files->list, files->list.count + 1))
		return false;
	file.folder = open_folder(files, root, map->pid, file.path);
	look_for(&file);
	return vec_append(&files->list, file);
}

bool jit_files_expect_of_child(struct jit_files *files, int32_t pid, int32_t ancestor)
{
	uint64_t place = table_get(&files->with_map, (uint32_t)ancestor, 0).number;
	if (!place || place > files->list.count)
		return false;
	struct jit_file model = files->list.items[place - 1];
	/* In a namespace of its own, the child's id there is not known any more. */
	if (pid == ancestor || !same_text(model.name, base_name(model.path)))
		return true;
	struct jit_file file = { pid, arena_printf(&files->arena, "/tmp/perf-%d.map", pid), .folder = model.folder,
				 .fd = -1 };
	file.name = file.path ? base_name(file.path) : "";
	look_for(&file);
	file.folder = -1;
	if (file.fd >= 0 && !vec_append(&files->list, file))
		close(file.fd);
	return true;
}

void jit_files_look(struct jit_files *files, bool again)
{
	vec_each(file, &files->list)
		if (again || file->fd < 0)
			look_for(file);
}

bool jit_file_as_cached(const struct jit_file *file, struct cached_file *copy)
{
	struct stat status;
	if (file->fd < 0 || fstat(file->fd, &status) != 0 || !S_ISREG(status.st_mode))
		return false;
	*copy = (struct cached_file){ copy->id, file->path, "jit", .fd = file->fd, .size = (uint64_t)status.st_size };
	return copy->size;
}

void jit_files_free(struct jit_files *files)
{
	vec_each(file, &files->list) {
		close_pointee(&file->folder);
		close_pointee(&file->fd);
	}
	vec_free(&files->list);
	table_free(&files->with_map);
	arena_free(&files->arena);
}
