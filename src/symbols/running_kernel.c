#include "symbols/running_kernel.h"

#include <limits.h>
#include <stdio.h>

#include "symbols/files.h"
#include "symbols/image.h"

static struct blob read_under(const char *root, const char *path)
{
	char whole[PATH_MAX];
	snprintf(whole, sizeof whole, "%s%s", root, path);
	return read_regular_file(whole);
}

static struct build_id build_id_from_notes(const char *root, const char *path)
{
	AUTO_BLOB struct blob notes = read_under(root, path);
	return build_id_in_notes(cursor_over(blob_span(notes), HOST_BIG_ENDIAN));
}

struct build_id running_kernel_build_id(const char *root)
{
	return build_id_from_notes(root, "/sys/kernel/notes");
}

static struct kernel_part kernel_text(const char *root)
{
	struct kernel_part kernel = { "[kernel.kallsyms]", running_kernel_build_id(root), .first_symbol = "_text" };
	AUTO_BLOB struct blob kallsyms = read_under(root, "/proc/kallsyms");
	struct line_reader lines = lines_of(kallsyms);
	for (const char *line; (line = next_line(&lines));) {
		if (ends_with(line, " _text") || (!kernel.start && ends_with(line, " _stext"))) {
			kernel.start = strtoull(line, NULL, 16);
			kernel.first_symbol = ends_with(line, " _text") ? "_text" : "_stext";
		} else if (ends_with(line, " _etext")) {
			kernel.end = strtoull(line, NULL, 16);
		}
	}
	return kernel;
}

/* A line of /proc/modules is the name, the size, three more fields and the address. */
static enum sift_status add_module(const char *root, char *line, struct arena *arena, kernel_parts *parts,
				   struct sift_error *err)
{
	const char *name = strsep(&line, " "), *address = line ? strstr(line, " 0x") : NULL;
	if (!address)
		return SIFT_OK;
	const char *notes = arena_printf(arena, "/sys/module/%s/notes/.note.gnu.build-id", name);
	struct kernel_part module = { arena_printf(arena, "[%s]", name), .start = strtoull(address, NULL, 16) };
	TRY_ALLOC(notes && module.name, err);
	module.build_id = build_id_from_notes(root, notes);
	module.end = module.start ? module.start + strtoull(line, NULL, 10) : 0;
	TRY_ALLOC(vec_append(parts, module), err);
	return SIFT_OK;
}

enum sift_status list_running_kernel(const char *root, struct arena *arena, kernel_parts *parts, struct sift_error *err)
{
	TRY_ALLOC(vec_append(parts, kernel_text(root)), err);
	AUTO_BLOB struct blob modules = read_under(root, "/proc/modules");
	struct line_reader lines = lines_of(modules);
	for (char *line; (line = next_line(&lines));)
		TRY(add_module(root, line, arena, parts, err));
	return SIFT_OK;
}
