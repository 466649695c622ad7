/* What a kernel tells of itself beside its symbols. Any thread may call all of this. */
#pragma once

#include "symbols/elf/image.h"
#include "symbols/object.h"

/* NULL if the recording has no map of the kernel itself. */
struct object *kernel_of(const struct object *object);
/*
 * The kernel's memory from a --kcore directory, or else /proc/kcore if the object still lies where it was recorded; or
 * NULL. `start` is where the object's address 0 is in it.
 */
struct image *object_kernel_memory(const struct object *object, uint64_t *start);
/* From sys/kernel/btf under --symfs, from beside a recorded kcore, from the running kernel, or from its ELF file. */
struct blob object_btf(struct object *object);
/* It walks all symbols. */
bool object_symbol_address(struct object *object, const char *name, uint64_t *address);
