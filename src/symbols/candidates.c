/*
 * Most places where a file may be hold nothing, and that is no news. A file that could not be read matters only if no
 * other stands in for it, so it is remembered until something is missed.
 */
#include <stdio.h>

#include "file/features.h"
#include "symbols/store.h"

void remember_unreadable(const struct object *object, const char *path)
{
	char *text, *none = NULL;
	if (is_absence(errno))
		return;
	if (is_exhaustion(errno))
		notes_unreadable(object_notes(object), path);
	else if (asprintf(&text, "cannot read %s: %m", path) < 0)
		note_no_memory(object);
	else if (!atomic_compare_exchange_strong(&object->contents->unreadable, &none, text))
		free(text);
}

/* A folder that may not be entered is no sign that a file which we merely guess at is in it. */
static void remember_guess(const struct object *object, const char *path)
{
	if (errno != EACCES || access(path, F_OK) == 0)
		remember_unreadable(object, path);
}

bool note_unreadable_file(const struct object *object)
{
	const char *cause = object->contents->unreadable;
	if (cause)
		notes_add(object_notes(object), NOTE_DAMAGE, "%s", cause);
	return cause;
}

struct image *open_image_with_id_v(const struct object *object, const struct build_id *id, const char *format,
				   va_list arguments)
{
	char path[PATH_SIZE];
	if (vsnprintf(path, sizeof path, format, arguments) >= PATH_SIZE)
		return NULL;
	struct image *image = image_open(path, object_notes(object));
	if (!image)
		remember_guess(object, path);
	else if (id->size && !build_id_equal(id, &image->build_id))
		image_close(TAKE(image));
	return image;
}

struct image *open_image_with_id(const struct object *object, const struct build_id *id, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	struct image *image = open_image_with_id_v(object, id, format, arguments);
	va_end(arguments);
	return image;
}

struct blob read_candidate(const struct object *object, const char *format, ...)
{
	char path[PATH_SIZE];
	va_list arguments;
	va_start(arguments, format);
	bool fits = vsnprintf(path, sizeof path, format, arguments) < PATH_SIZE;
	va_end(arguments);
	struct blob file = fits ? read_regular_file(path) : (struct blob){ 0 };
	if (fits && !file.data)
		remember_guess(object, path);
	return file;
}

struct blob read_bundled_text(const struct object *object, const char *kind)
{
	struct build_id key = object_key(object);
	const char *path = bundle_find(object->contents->store->recording->bundle, &key, kind);
	return path ? read_candidate(object, "%s", path) : (struct blob){ 0 };
}

bool path_in_cache(const struct object *object, const char *kind, char path[PATH_SIZE])
{
	const struct object_store *store = object->contents->store;
	struct cursor times = feature_cursor(store->recording, FEATURE_SAMPLE_TIME);
	/* Without the times, a stand-in id is the same for all recordings. */
	if (!store->cache || (!recorded_build_id(object).size && !cursor_u64(&times)))
		return false;
	struct build_id key = object_key(object);
	char hex[BUILD_ID_TEXT_SIZE];
	build_id_text(&key, hex);
	return snprintf(path, PATH_SIZE, "%s/.build-id/%.2s/%s/%s", store->cache, hex, hex + 2, kind) < PATH_SIZE;
}

struct blob read_cached_text(const struct object *object, const char *kind)
{
	char path[PATH_SIZE];
	return path_in_cache(object, kind, path) ? read_candidate(object, "%s", path) : (struct blob){ 0 };
}
