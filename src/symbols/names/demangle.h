#pragma once

#include "base/out.h"

enum { MAX_DEMANGLED_SIZE = 1 << 20 };

/* Zeroed, it knows all but the newest C++. */
struct demangler {
	/* For a C++ name that libiberty cannot read: the readable one from malloc(), or NULL. Any thread may call it.
	 */
	char *(*read_newer)(void *context, const char *name);
	void *context;
};

/*
 * The readable form of a C++, Rust, Java or OCaml name, without a Rust name's hash, from malloc(). NULL for other
 * names, and for one that would grow past MAX_DEMANGLED_SIZE. False when memory runs out.
 */
bool demangle(const struct demangler *demangler, const char *name, char **readable);

/* Another run may be able to read such a name, so it is not kept for one. */
static inline bool stayed_mangled(const char *name)
{
	return starts_with(name, "_Z");
}

/* java.c: false, whatever it has written, unless the name is a class, a method and a descriptor. */
bool print_java_name(struct out *out, const char *name);
