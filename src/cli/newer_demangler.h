/* C++20 and C++23 names, which LLVM reads. Only the program's allocator can bound that, so the library goes without. */
#pragma once

#include "arch/llvm.h"
#include "base/notes.h"
#include "base/once.h"

/* Zeroed but for its notes, it is ready. */
struct newer_demangler {
	struct notes *notes;
	struct once loading;
	llvm_demangle *demangle;
};

/* For a struct demangler. */
char *read_newer_name(void *newer_demangler, const char *name);
