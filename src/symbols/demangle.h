#pragma once

/* The readable form of a C++, Rust or OCaml name, without a Rust name's hash, from malloc(). NULL for other names. */
char *demangle(const char *name);
