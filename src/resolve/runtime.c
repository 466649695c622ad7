#include "resolve/runtime.h"

static bool starts_with_any(const char *text, const char *const *starts)
{
	while (*starts && !starts_with(text, *starts))
		starts++;
	return *starts;
}

bool is_c_library(const struct object *object)
{
	static const char *const names[] = { "libc.", "libc-", "libpthread", "ld-musl", NULL };
	return starts_with_any(object->short_name, names);
}

bool is_runtime_library(const struct object *object)
{
	static const char *const names[] = { "libstdc++", "libc++", "ld-", "[vdso]", NULL };
	return is_c_library(object) || starts_with_any(object->short_name, names);
}

bool is_runtime(const struct frame *frame)
{
	static const char *const functions[] = { "__",	  "_start", "futex",	"pthread_", "start_thread",
						 "std::", "core::", "runtime.", NULL };
	return (frame->object && is_runtime_library(frame->object)) ||
	       (frame->name && starts_with_any(frame->name, functions));
}

bool is_stack_root(const struct frame *frame)
{
	static const char *const roots[] = { "_start",
					     "libc_start_main",
					     "libc_start_call_main",
					     "libc_start_main_impl",
					     "start_thread",
					     "clone",
					     "clone3",
					     "start_context",
					     "startcontext",
					     "make_fcontext",
					     "runtime.goexit",
					     "runtime.goexit.abi0" };
	const char *name = frame->name ?: "";
	name += starts_with(name, "__GI_") ? strlen("__GI_") : 0;
	name += starts_with(name, "__") ? strspn(name, "_") : 0;
	for (size_t i = 0; i < COUNT_OF(roots); i++)
		if (starts_with(name, roots[i]) && (!name[strlen(roots[i])] || name[strlen(roots[i])] == '@'))
			return true;
	return false;
}
