#pragma once

/* The readable form of a C++, Rust or OCaml name, without parameters or hash, from malloc(). NULL for other names. */
char *demangle(const char *name);
