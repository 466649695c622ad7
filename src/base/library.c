#include "base/library.h"

#include <dlfcn.h>

enum sift_status library_load(const char *file, const char *remedy, const char *names, void *functions,
			      struct sift_error *err)
{
	void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
	if (!library)
		return fail(err, SIFT_UNSUPPORTED, "%s; install %s", dlerror(), remedy);
	for (uint8_t *slot = functions; *names; names += strlen(names) + 1, slot += sizeof(void *)) {
		void *function = dlsym(library, names);
		if (!function)
			return fail(err, SIFT_UNSUPPORTED, "%s lacks %s; install %s", file, names, remedy);
		memcpy(slot, &function, sizeof function);
	}
	return SIFT_OK;
}
