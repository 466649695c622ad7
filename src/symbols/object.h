/*
 * An object is anything that addresses can be looked up in: a program, a library, the kernel, a module, the vdso, a
 * BPF program, JIT code. The store makes objects as maps name them, which costs nothing; symbols are read on the first
 * lookup and never change after it.
 *
 * One thread adds objects. Any number may look up symbols meanwhile.
 */
#pragma once

#include "base/build_id.h"
#include "base/error.h"
#include "file/recording.h"
#include "symbols/build_id_cache.h"
#include "symbols/names/demangle.h"
#include "symbols/symbol.h"

struct symbol_options {
	const char *symfs;	 /* prefix for recorded paths; NULL for this host */
	const char *kallsyms;	 /* NULL to search */
	const char *vmlinux;	 /* NULL to search */
	const char *buildid_dir; /* NULL for ~/.debug */
	/* Where indexes are kept between runs, or NULL; and what tells this build's from those of any other. */
	const char *index_dir, *index_version;
	struct demangler demangler;
	bool keep_mangled;
	bool demangle_kernel;
	bool without_inlines;
	bool full_source_paths;
	bool names_sources; /* in the closing notes */
	/*
	 * Gets a file onto its download_path(), on any thread. `kind` is "debuginfo" or "executable", and `binary` says
	 * what it is for. NULL keeps the network out of it.
	 */
	void (*download)(void *context, const struct build_id *id, const char *kind, const char *binary);
	void *download_context;
};

enum object_kind {
	OBJECT_FILE, /* an ELF file mapped by a process */
	OBJECT_VDSO,
	OBJECT_JIT,	  /* anonymous executable memory */
	OBJECT_JITDUMP,	  /* the file in which a JIT logs its code, with times */
	OBJECT_ANONYMOUS, /* other memory without a file; it has no symbols */
	OBJECT_KERNEL,
	OBJECT_MODULE,
	OBJECT_KSYMBOL, /* a BPF program or a trampoline, announced by a KSYMBOL record */
};

struct object {
	uint32_t id; /* dense, in order of first mention */
	enum object_kind kind;
	const char *path;	  /* what `script` prints */
	const char *short_name;	  /* what `report` prints */
	struct build_id build_id; /* as recorded */
	bool may_be_generated;	  /* a file that a JIT may have written code into */
	bool unlisted_module;	  /* not in the header's list of binaries, so `script` prints the short name */
	struct object_contents *contents;
};

static inline bool is_kernel_code(const struct object *object)
{
	return object->kind == OBJECT_KERNEL || object->kind == OBJECT_MODULE;
}

/* The kernel's addresses are not offsets into any file. */
static inline bool object_has_offsets(const struct object *object)
{
	return object->kind != OBJECT_KERNEL && object->kind != OBJECT_KSYMBOL;
}

/* How a range of a process or of the kernel shows an object. */
struct map {
	uint64_t start, end;
	uint64_t bias; /* an address in the range, minus this, is an address of the object */
	struct object *object;
	uint32_t protection, flags; /* MAP_PROT_* and MAP_FLAG_* */
	struct object
		*jit; /* the process's OBJECT_JIT if a JIT may have put code here, whatever `object` is; else NULL */
};

struct object_store;

/* Fails if a file that the options name cannot be read. */
MUST_CHECK enum sift_status symbol_options_check(const struct symbol_options *options, struct sift_error *err);

/* The options' texts and the recording must outlive the store. NULL when memory runs out. */
struct object_store *object_store_new(const struct recording *recording, const struct symbol_options *options);
/* Keeps what this run has worked out, for later ones. No lookup may be under way. */
void object_store_save_indexes(struct object_store *store, uint32_t jobs);
void object_store_free(struct object_store *store);

/*
 * Between these calls, a thread starts on the running kernel's symbols as soon as a map names it. The kernel takes
 * some 60 ms to list them, for which all workers would otherwise wait. The second call waits for that thread, and
 * must come before the recording's header changes.
 */
void object_store_read_kernel_ahead(struct object_store *store);
void object_store_stop_reading_ahead(struct object_store *store);

/* The map that an MMAP or MMAP2 record makes. Its object is NULL if the record is to be ignored. */
MUST_CHECK enum sift_status object_store_map(struct object_store *store, const struct mmap_record *mmap,
					     enum cpu_mode mode, struct map *map, struct sift_error *err);
MUST_CHECK enum sift_status object_store_map_ksymbol(struct object_store *store, const struct ksymbol_record *ksymbol,
						     struct map *map, struct sift_error *err);

/*
 * Which map holds a kernel address. `recorded` is the recording's map for it, or NULL; once the kernel's symbols are
 * read they say where the kernel really starts and ends. False if no map does. Any thread may call this.
 */
bool object_store_kernel_map(struct object_store *store, uint64_t address, const struct map *recorded, struct map *map);

/* NULL past the last. Not while objects are being added. */
struct object *object_with_id(const struct object_store *store, uint32_t id);
/* Those of its recording. */
struct notes *object_notes(const struct object *object);
/* In the header's list, for a path or, given NULL, for the kernel. Its size is 0 if there is none. */
struct build_id listed_build_id(const struct recording *recording, const char *path);
/* The id in the object's map record, else in the header's list. Its size is 0 if the recording has neither. */
struct build_id recorded_build_id(const struct object *object);

/* The symbol that holds an address of the object, or NULL. The same symbol always has the same pointer. */
const struct symbol *object_find_symbol(struct object *object, uint64_t address);
/* Demangled on first use, unless the options say otherwise. It lives as long as the store. */
const char *symbol_name(struct object *object, const struct symbol *symbol);

/* What, beside its name, tells a function from all others in any build of its binary. */
void print_lasting_identity(struct out *out, struct object *object, const struct symbol *symbol);

/* Notes which objects lacked symbols, what share of all samples that cost, and how to supply them. */
void object_store_note_missing(struct object_store *store, const uint64_t *unnamed_samples_by_id, size_t id_count,
			       uint64_t all_samples);

typedef enum sift_status cached_file_receiver(void *context, const struct cached_file *file, struct sift_error *err);

/* Gives the files of each object that has been looked into, as a build-id cache would hold them. Some may come twice.
 */
MUST_CHECK enum sift_status object_store_list_used_files(struct object_store *store, cached_file_receiver *receive,
							 void *context, struct sift_error *err);
