#include "cli/newer_demangler.h"

#include "cli/allocator.h"
#include "symbols/names/demangle.h"

/* LLVM's parser is recursive, and has no limit of its own. */
enum { LONGEST_NAME = 16384 };

struct reading {
	llvm_demangle *demangle;
	const char *name;
	char *readable;
};

static void read_name(void *context)
{
	struct reading *reading = context;
	reading->readable = reading->demangle((struct llvm_text){ strlen(reading->name), reading->name }, true);
}

char *read_newer_name(void *newer_demangler, const char *name)
{
	struct newer_demangler *newer = newer_demangler;
	if (once_begin(&newer->loading)) {
		newer->demangle = llvm_load_demangler();
		if (!newer->demangle)
			notes_add(newer->notes, NOTE_WARNING,
				  "some C++ names stay mangled; those of C++20 and later need the library of LLVM 18 "
				  "or later, such as the package libllvm19");
		once_end(&newer->loading);
	}
	struct reading reading = { newer->demangle, name };
	if (newer->demangle && strlen(name) <= LONGEST_NAME)
		allocator_bound_growth(2 * (size_t)MAX_DEMANGLED_SIZE, read_name, &reading);
	return reading.readable;
}
