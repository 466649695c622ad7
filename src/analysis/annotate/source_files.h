/* The text of the source files that DWARF names, each read once. */
#pragma once

#include "base/interner.h"
#include "base/table.h"
#include "symbols/files.h"
#include "symbols/object.h"

/* For sources that are not where they were compiled. */
struct source_search {
	uint32_t strip;	    /* leading directories that a path loses, if there is a prefix */
	const char *prefix; /* or NULL */
	const char *symfs;  /* tried after the path itself; or NULL */
};

struct source_file {
	const char *path; /* where it was looked for */
	struct blob text; /* no data if it is missing */
	VEC(const char *) lines;
};

/* Zeroed but for `search`, it is ready. One thread may use it at a time. */
struct source_files {
	struct source_search search;
	struct table by_name; /* the pointer that DWARF gave */
	struct interner paths;
	VEC(struct source_file *) by_path;
	struct arena arena;
};

/* `name` is the path of the source line at this address. NULL when memory runs out. */
const struct source_file *find_source_file(struct source_files *files, struct object *object, uint64_t address,
					   const char *name);
void source_files_free(struct source_files *files);
