/* What the linker decided: the contents of the GOT and TOC, and where thread-local variables lie. */
#pragma once

#include "base/table.h"
#include "symbols/elf/image.h"

struct linkage {
	struct image *image;
	bool fixed;	      /* the binary cannot move, so a number may be an address in it */
	uint64_t toc;	      /* powerpc's TOC pointer */
	uint64_t thread_bias; /* from the thread pointer to the binary's thread-local block */
	const struct image_section *tables[3];
	struct table kinds, values; /* of the relocated entries, by address */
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
MUST_CHECK bool linkage_read(struct linkage *linkage, struct image *image);
void linkage_free(struct linkage *linkage);

bool linkage_in_table(const struct linkage *linkage, uint64_t address);
struct table_entry linkage_entry(const struct linkage *linkage, uint64_t address);
/* The name of what an entry imports, or NULL. */
const char *linkage_import(const struct linkage *linkage, uint64_t address);
/* Whether the address lies in a section that the program may write. */
bool linkage_is_writable(const struct linkage *linkage, uint64_t address);
/* Whether it lies in any section. */
bool linkage_is_loaded(const struct linkage *linkage, uint64_t address);
