#include "symbols/downloads.h"

#include <stdio.h>

#include "base/io.h"
#include "symbols/store.h"

bool download_directory(char path[PATH_MAX])
{
	const char *chosen = getenv("DEBUGINFOD_CACHE_PATH");
	if (chosen && *chosen)
		return snprintf(path, PATH_MAX, "%s", chosen) < PATH_MAX;
	return user_cache_path("debuginfod_client", path);
}

bool download_path(const struct build_id *id, const char *kind, char path[PATH_MAX])
{
	char directory[PATH_MAX], hex[BUILD_ID_TEXT_SIZE];
	return download_directory(directory) &&
	       snprintf(path, PATH_MAX, "%s/%s/%s", directory, build_id_text(id, hex), kind) < PATH_MAX;
}

struct image *open_download(const struct object *object, const struct build_id *id, const char *kind)
{
	const struct symbol_options *options = &object->contents->store->options;
	char path[PATH_MAX];
	struct stat status;
	if (!id->size || !download_path(id, kind, path))
		return NULL;
	if (options->download && (stat(path, &status) != 0 || !status.st_size))
		options->download(options->download_context, id, kind, object->path);
	/* An empty file, which may have no permissions, says that a server lacked it. */
	return stat(path, &status) == 0 && status.st_size ? open_image_with_id(object, id, "%s", path) : NULL;
}
