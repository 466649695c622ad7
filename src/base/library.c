#include "base/library.h"

#include <dlfcn.h>
#include <errno.h>

/* The loader tells its cause in words alone. One that it cannot map lacks address space. */
static enum sift_status explain(const char *file, const char *remedy, struct sift_error *err)
{
	const char *cause = dlerror();
	if (strstr(cause, "failed to map") || strstr(cause, "cannot map") || strstr(cause, strerror(ENOMEM)))
		return fail(err, SIFT_NO_MEMORY, "out of memory while loading %s", file);
	if (strstr(cause, strerror(EMFILE)) || strstr(cause, strerror(EACCES)))
		return fail(err, SIFT_IO, "%s", cause);
	return fail(err, SIFT_UNSUPPORTED, "%s; install %s", cause, remedy);
}

enum sift_status library_load(const char *file, const char *remedy, const char *names, void *functions,
			      struct sift_error *err)
{
	void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
	if (!library)
		return explain(file, remedy, err);
	for (uint8_t *slot = functions; *names; names += strlen(names) + 1, slot += sizeof(void *)) {
		void *function = dlsym(library, names);
		if (!function)
			return fail(err, SIFT_UNSUPPORTED, "%s lacks %s; install %s", file, names, remedy);
		memcpy(slot, &function, sizeof function);
	}
	return SIFT_OK;
}
