/* What the linker decided: the code, the contents of the GOT and TOC, and where thread-local variables lie. */
#pragma once

#include "base/table.h"
#include "symbols/elf/image.h"
#include "symbols/object.h"

#define PER_CPU_SECTION ".data..percpu"
#define OWN_CPU_OFFSET "this_cpu_off"

struct linkage {
	struct object *object;
	struct image *image;
	bool is_kernel;	      /* or a module */
	bool in_memory;	      /* the image is the kernel's memory, which has no sections */
	uint64_t shift;	      /* of a kernel: an address plus this is an address of the object */
	bool fixed;	      /* the binary cannot move, so a number may be an address in it */
	uint64_t toc;	      /* powerpc's TOC pointer */
	uint64_t thread_bias; /* from the thread pointer to the binary's thread-local block */
	const struct image_section *tables[3];
	struct table kinds, values; /* of the relocated entries, by address */

	/* Where a kernel keeps REG_CPU for this CPU, and for each; 0 if it is unknown. */
	uint64_t own_cpu_offset, cpu_offsets;

	/* Of a module */
	struct blob linked;
	uint64_t data_bias; /* added to the addresses of its data, which would else look like small numbers */
};

enum entry_kind {
	ENTRY_UNKNOWN,
	ENTRY_ADDRESS,
	ENTRY_IMPORT,		 /* the address of another binary's symbol; the value is its number */
	ENTRY_NUMBER,		 /* such as a distance from the thread pointer */
	ENTRY_THREAD_ARGUMENT,	 /* given this entry, __tls_get_addr() returns the thread pointer plus the value */
	ENTRY_THREAD_DESCRIPTOR, /* given this entry, its function returns the value */
	ENTRY_BLOCK_OFFSET,	 /* the second word of an argument */
};

struct table_entry {
	enum entry_kind kind;
	uint64_t value;
};

/* False when memory runs out. */
MUST_CHECK bool linkage_read(struct linkage *linkage, struct object *object, struct image *image);
void linkage_of_memory(struct linkage *linkage, struct object *object, struct image *memory, uint64_t start);
void linkage_free(struct linkage *linkage);

bool linkage_in_table(const struct linkage *linkage, uint64_t address);
struct table_entry linkage_entry(const struct linkage *linkage, uint64_t address);
/* The name of what an entry imports, or NULL. */
const char *linkage_import(const struct linkage *linkage, uint64_t address);
/* Whether the address lies in a section that the program may write. */
bool linkage_is_writable(const struct linkage *linkage, uint64_t address);
/* Whether it lies in any section. */
bool linkage_is_loaded(const struct linkage *linkage, uint64_t address);

/* From an address of the object. */
bool linkage_address(const struct linkage *linkage, uint64_t in_object, uint64_t *address);
/* At most `size` bytes, which may be copied into the arena. */
struct span linkage_code(const struct linkage *linkage, uint64_t address, uint64_t size, struct arena *arena);

/* kernel.c */
void find_cpu_offsets(struct linkage *linkage);
/* The name and the range of a kernel's function, or NULL. */
const char *linkage_symbol(const struct linkage *linkage, uint64_t address, uint64_t *start, uint64_t *end);
/* Where the per-CPU variables of the kernel, or of this module, are addressed. False if it is unknown. */
bool linkage_per_cpu_start(const struct linkage *linkage, bool of_module, uint64_t *start);

/* module.c */
/* False when memory runs out. */
MUST_CHECK bool link_module(struct linkage *linkage);
/* What a module imports is given addresses of its own. These give NULL or 0 for anything else. */
const char *module_import(const struct linkage *linkage, uint64_t address, uint64_t *start);
const char *module_callee(const struct linkage *linkage, uint64_t address);
uint64_t module_import_address(const struct linkage *linkage, const char *name);
