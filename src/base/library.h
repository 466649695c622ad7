/*
 * Heavy libraries are loaded by the command that needs them, so that the others start fast. List the functions once:
 *
 *	#define FOO_FUNCTIONS(X) X(foo_open) X(foo_close)
 *	struct foo_library { FOO_FUNCTIONS(LIBRARY_MEMBER) };
 *	library_load("libfoo.so.1", "the libfoo1 package", FOO_FUNCTIONS(LIBRARY_NAME), &foo, err);
 */
#pragma once

#include "base/error.h"

#define LIBRARY_MEMBER(function) __typeof__(function) *(function);
#define LIBRARY_NAME(function) #function "\0"

/*
 * Fills a struct of function pointers, in the order of `names`. The library stays loaded. SIFT_UNSUPPORTED if it is not
 * installed.
 */
MUST_CHECK enum sift_status library_load(const char *file, const char *remedy, const char *names, void *functions,
					 struct sift_error *err);
