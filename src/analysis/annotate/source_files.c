#include "analysis/annotate/source_files.h"

#include "base/io.h"
#include "symbols/dwarf/source.h"

/* Lines lose their indentation, and their tabs become blanks. */
static bool split_lines(struct source_file *file)
{
	char *end = (char *)file->text.data + file->text.size;
	for (char *line = (char *)file->text.data, *stop; line < end; line = stop + 1) {
		stop = memchr(line, '\n', (size_t)(end - line)) ?: end;
		*stop = '\0';
		for (char *last = stop; last > line && is_blank(last[-1]);)
			*--last = '\0';
		while (is_blank(*line))
			line++;
		for (char *tab = line; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		if (!vec_append(&file->lines, line))
			return false;
	}
	return true;
}

static const char *full_path(struct source_files *files, const char *directory, const char *name)
{
	const struct source_search *search = &files->search;
	/* A relative directory, as reproducible builds have, may be part of the name already. */
	if (directory && starts_with(name, directory) && name[strlen(directory)] == '/')
		directory = NULL;
	while (starts_with(name, "./"))
		name += 2;
	const char *path = directory ? arena_printf(&files->arena, "%s/%s", directory, name) : name;
	if (!path || !search->prefix)
		return path;
	for (uint32_t i = 0; i < search->strip && *path && strchr(path + 1, '/'); i++)
		path = strchr(path + 1, '/');
	return arena_printf(&files->arena, "%s%s%s", search->prefix, *path == '/' ? "" : "/", path);
}

static struct blob read_text(const struct object *object, const char *path)
{
	struct blob text = read_regular_file(path);
	if (!text.data && !is_absence(errno))
		notes_unreadable(object_notes(object), path);
	return text;
}

static struct source_file *read_file(struct source_files *files, const struct object *object, const char *path)
{
	uint32_t id = intern(&files->paths, path, strlen(path));
	if (id < files->by_path.count)
		return files->by_path.items[id];
	struct source_file *file = arena_new(&files->arena, struct source_file);
	if (id == INTERN_FAILED || !file || !vec_append(&files->by_path, file))
		return NULL;
	file->path = path;
	file->text = read_text(object, path);
	if (!file->text.data && files->search.symfs) {
		const char *rooted = arena_printf(&files->arena, "%s/%s", files->search.symfs, path);
		if (!rooted)
			return NULL;
		file->text = read_text(object, rooted);
	}
	return !file->text.data || split_lines(file) ? file : NULL;
}

const struct source_file *find_source_file(struct source_files *files, struct object *object, uint64_t address,
					   const char *name)
{
	union table_value *known = table_put(&files->by_name, (uintptr_t)name, 0);
	if (known && !known->pointer) {
		const char *path =
			full_path(files, *name == '/' ? NULL : object_source_directory(object, address), name);
		known->pointer = path ? read_file(files, object, path) : NULL;
	}
	return known ? known->pointer : NULL;
}

void source_files_free(struct source_files *files)
{
	vec_each(file, &files->by_path) {
		free((*file)->text.data);
		vec_free(&(*file)->lines);
	}
	vec_free(&files->by_path);
	table_free(&files->by_name);
	interner_free(&files->paths);
	arena_free(&files->arena);
}
