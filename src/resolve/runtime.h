/* Which code is not the program's own, but that of the C library or of a language's runtime. Only names can tell. */
#pragma once

#include "resolve/visit.h"

bool is_c_library(const struct object *object);
/* The C and C++ libraries, the dynamic linker and the vdso. */
bool is_runtime_library(const struct object *object);
/* Those, and the functions of a runtime that is linked in. */
bool is_runtime(const struct frame *frame);
/* Threads and coroutines start in these, whatever their tables say. */
bool is_stack_root(const struct frame *frame);
