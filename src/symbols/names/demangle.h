#pragma once

#include <stdbool.h>

enum { MAX_DEMANGLED_SIZE = 1 << 20 };

/*
 * The readable form of a C++, Rust or OCaml name, without a Rust name's hash, from malloc(). NULL for other names,
 * and for a C++ or Rust name that would grow past MAX_DEMANGLED_SIZE. False when memory runs out.
 */
bool demangle(const char *name, char **readable);
