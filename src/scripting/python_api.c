#include "scripting/python_api.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

#include "symbols/files.h"

enum { OLDEST_MINOR = 8, NEWEST_MINOR = 30 };

struct python_api py;

/* Extension modules take Python's functions from the global scope. */
static bool opens(const char *file)
{
	return dlopen(file, RTLD_LAZY | RTLD_GLOBAL);
}

static bool find_in_path(const char *name, char found[PATH_MAX])
{
	for (const char *at = getenv("PATH") ?: ""; *at; at += *at == ':') {
		char path[PATH_MAX];
		size_t length = strcspn(at, ":");
		snprintf(path, sizeof path, "%.*s/%s", (int)length, at, name);
		if (length && access(path, X_OK) == 0 && realpath(path, found))
			return true;
		at += length;
	}
	return false;
}

/* Python looks for its modules beside that program, so a virtual or conda environment works as it does there. */
static bool open_library_of_program(char file[PATH_MAX])
{
	char program[PATH_MAX];
	if (!find_in_path("python3", program) || !starts_with(base_name(program), "python3."))
		return false;
	snprintf(file, PATH_MAX, "%.*s/../lib/lib%.20s.so.1.0", directory_length(program), program, base_name(program));
	if (opens(file))
		return true;
	snprintf(file, PATH_MAX, "lib%.20s.so.1.0", base_name(program));
	return opens(file);
}

static bool open_newest_library(char file[PATH_MAX])
{
	for (int minor = NEWEST_MINOR; minor >= OLDEST_MINOR; minor--) {
		snprintf(file, PATH_MAX, "libpython3.%d.so.1.0", minor);
		if (opens(file))
			return true;
	}
	return false;
}

#define FUNCTION_NAME(result, name, ...) #name "\0"

enum sift_status load_python(struct sift_error *err)
{
	char found[PATH_MAX];
	const char *file = getenv("PERFSIFT_LIBPYTHON");
	if (file && *file)
		opens(file);
	else if (open_library_of_program(found) || open_newest_library(found))
		file = found;
	else
		return fail(err, SIFT_UNSUPPORTED,
			    "scripts need libpython3; install that package, or name the library in PERFSIFT_LIBPYTHON");
	return library_load(file, "Python 3.8 or later",
			    PYTHON_FUNCTIONS(FUNCTION_NAME) PYTHON_EXCEPTIONS(LIBRARY_NAME), &py, err);
}
