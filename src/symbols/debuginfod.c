/* Files from the servers that DEBUGINFOD_URLS names. The client library keeps a cache of its own. */
#include <elfutils/debuginfod.h>
#include <errno.h>

#include "base/library.h"
#include "symbols/store.h"

#define CLIENT_FUNCTIONS(X)                                                                                            \
	X(debuginfod_begin) X(debuginfod_end) X(debuginfod_find_debuginfo) X(debuginfod_find_executable)

struct client_library {
	CLIENT_FUNCTIONS(LIBRARY_MEMBER)
};

struct image *fetch_image(const struct object *object, const struct build_id *id, enum wanted_file wanted)
{
	const struct object_store *store = object->contents->store;
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);
	if (!id->size || !urls || !urls[strspn(urls, " ")])
		return NULL;
	struct client_library library;
	struct sift_error err;
	if (library_load(DEBUGINFOD_SONAME, "the libdebuginfod1 package", CLIENT_FUNCTIONS(LIBRARY_NAME), &library,
			 &err) != SIFT_OK) {
		notes_count(store->recording->notes, NOTE_WARNING, "DEBUGINFOD_URLS is not used: %s", err.message);
		return NULL;
	}
	debuginfod_client *client = library.debuginfod_begin();
	if (!client)
		return NULL;
	AUTO_FREE char *path = NULL;
	AUTO_CLOSE int fd =
		(wanted == WANT_DEBUG_FILE ? library.debuginfod_find_debuginfo
					   : library.debuginfod_find_executable)(client, id->bytes, id->size, &path);
	library.debuginfod_end(client);
	if (fd >= 0)
		return open_image_with_id(object, id, "%s", path);
	if (fd != -ENOENT) {
		errno = -fd;
		notes_add(store->recording->notes, NOTE_WARNING, "a query to DEBUGINFOD_URLS failed: %m");
	}
	return NULL;
}
