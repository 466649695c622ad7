/* The insides of the store and its objects, shared by the files of this folder alone. */
#pragma once

#include <stdarg.h>

#include "base/io.h"
#include "base/once.h"
#include "file/read/bundle.h"
#include "symbols/binary.h"
#include "symbols/files.h"
#include "symbols/kernel/running_kernel.h"
#include "symbols/symbol_table.h"

enum { PATH_SIZE = 4096 };

/* What a map record tells of a file that it gives no build id for. All zero if it tells nothing. */
struct file_identity {
	uint64_t inode, generation;
	uint32_t major, minor;
};

/* Why the file at an object's path was not used. */
enum refusal { NOT_REFUSED, REFUSED_BUILD_ID, REFUSED_CHANGED, REFUSED_OTHER_HOST };

/* Each may be NULL, and several may be the same. */
struct object_images {
	struct image *runtime, *symbols, *debug;
	struct image *layout; /* whose segments give file offsets; NULL only if all are */
	VEC(struct image *) owned;
	struct build_id build_id; /* the recorded one, else that of the file at the path */
	enum refusal refusal;
	bool is_go;
	bool mini;	/* `symbols` is MiniDebugInfo */
	uint64_t shift; /* for the kernel and modules: an ELF address plus this is an address of the object */
};

struct object_contents {
	struct object_store *store;
	const char *file_path;
	struct file_identity identity;
	struct {
		uint64_t start, length, file_offset;
		int32_t pid;
	} first_map;
	bool announced; /* of a jitdump: it has been mapped, and first at this time */
	uint64_t announced_at;
	bool has_own_id;   /* in its map record, not just in the header */
	bool replaced;	   /* another file took its path during the recording */
	const char *doubt; /* why the file that is used may not be the recorded one, or NULL */

	/* The first file for it that may exist but could not be read, and why; or NULL. */
	_Atomic(char *) unreadable;

	struct once images_once;
	struct object_images images;

	struct once symbols_once;
	struct symbol_table symbols;
	struct blob text; /* the file that the names point into, unless an image or the arena holds them */
	struct arena arena;

	struct index_key symbols_key; /* under which the table is to be saved */

	struct once memos_once;
	struct memo *memos; /* one of each kind, or NULL if none are kept */
	atomic_bool memos_distrusted;

	struct once namesakes_once;
	uint32_t *namesakes; /* by symbol */

	struct once dwarf_once;
	struct dwarf_sections *dwarf;

	struct once source_once;
	struct source_index *source;
	struct inlined_names *inlined_names;
	pthread_mutex_t inlined_names_lock;

	_Atomic(struct object *) jitdump; /* of JIT code: the dump that its process writes */
	struct jit_index *jit;		  /* of that dump */
	struct object *jit_parent;	  /* of JIT code: that of the process which forked this one, at this time */
	uint64_t forked_at;
	const char *flaw; /* of a text of symbols: what is wrong with it, or NULL */

	struct once go_once;
	struct go_table *go;
};

/* The lines of kallsyms that belong to one module. */
struct module_lines {
	const char *name; /* in brackets */
	VEC(struct symbol_entry) entries;
	uint64_t text_start;
};

struct kernel {
	_Atomic(struct object *) object;
	const char *anchor; /* the symbol whose address was recorded, such as "_text" */

	bool reads_ahead, reader_started;
	pthread_t reader;

	struct once host_once;
	struct index_key boot_key, modules_key; /* what the running kernel's kallsyms depends on */
	struct once kallsyms_once;
	struct blob kallsyms;
	struct symbol_table core; /* unfinished, until the kernel's object takes it */
	VEC(struct module_lines) modules;
	enum { FROM_USER, FROM_HOST, FROM_CACHE } source;
	const char *cut_path; /* of the kallsyms in use, if it ends before the kernel's code does */
	bool ends_in_a_line;
	bool hidden; /* a kallsyms was found, but all its addresses were zero */

	struct once recorded_memory_once, live_memory_once;
	struct image *recorded_memory, *live_memory;
	struct running_kernel running; /* where its parts lie in the live memory */
};

struct object_store {
	const struct recording *recording;
	struct symbol_options options;
	const char *root;  /* what goes before recorded paths; "" for this host */
	const char *cache; /* the build-id cache, or NULL */

	struct interner keys; /* what tells objects apart; a key's id is its object's */
	struct interner paths;
	VEC(struct object *) objects;
	VEC(struct object *) latest_by_path;
	struct arena arena;
	struct kernel kernel;
};

/* store.c */
/* The object for a process's anonymous code. NULL when memory runs out. */
struct object *jit_object(struct object_store *store, int32_t pid);

/* What its files are kept under in a cache or a bundle: the recorded build id, else a stand-in. */
struct build_id object_key(const struct object *object);

/* object.c */
const struct object_images *object_images(struct object *object);
struct symbol_table *object_table(struct object *object);
void object_contents_free(struct object_contents *contents);

/* candidates.c: the places where one of an object's files may be. */
/* Opens the file at the formatted path if it is ELF and has this build id. With an empty id any will do. */
struct image *open_image_with_id(const struct object *object, const struct build_id *id, const char *format, ...)
	PRINTF_LIKE(3);
struct image *open_image_with_id_v(const struct object *object, const struct build_id *id, const char *format,
				   va_list arguments);
struct blob read_candidate(const struct object *object, const char *format, ...) PRINTF_LIKE(2);
/* Where the cache would have the object's file of this kind. False if it cannot have one. */
bool path_in_cache(const struct object *object, const char *kind, char path[PATH_SIZE]);
/* The text of this kind that the bundle or the cache has for the object. */
struct blob read_bundled_text(const struct object *object, const char *kind);
struct blob read_cached_text(const struct object *object, const char *kind);
/* Takes errno as the reason why the file that the recording itself names was not read. */
void remember_unreadable(const struct object *object, const char *path);
/* For what turns out to be missing: notes the file that could not be read, or gives false if there was none. */
bool note_unreadable_file(const struct object *object);

/* locate.c */
void locate_images(struct object *object, struct object_images *images);

struct image *open_bundled_debug_file(const struct object *object, const struct build_id *key,
				      const struct build_id *id);
/* Looks in the build-id cache and under /usr/lib/debug/.build-id, then asks debuginfod. */
struct image *open_debug_file_by_id(const struct object *object, const struct build_id *id);

/* host.c */
bool is_host_kernel(const struct object_store *store);
struct image *open_host_vdso(const struct object *vdso, const struct build_id *id);
bool is_after_recording(struct timespec time, const struct recording *recording);
/* Whether nothing says that the recording was made elsewhere. */
bool is_recording_host(const struct object_store *store);
/* Whether the process that first mapped the object still runs. */
bool is_process_alive(const struct object *object);
/* For a file without a recorded build id: why it is not the one that ran. If it may be, this may set `doubt`. */
enum refusal check_unidentified_file(const struct object *object, const struct image *binary);
/* Whether another file took the place of the mapped one before the recording ended. */
bool was_replaced_while_recording(const struct object *object, const struct stat *file);

/* The readers add to the object's table and finish it. They give false when memory runs out. */
bool read_elf_symbols(struct object *object);
bool add_plt_symbols(struct object *object, struct image *runtime);
bool read_kernel_symbols(struct object *object);
bool read_module_symbols(struct object *object);
bool read_perf_map(struct object *object);
bool read_jitdump(struct object *object);

/* object_index.c: each fills the object's table from an earlier run, or gives false and has this run's table saved. */
bool load_indexed_elf_symbols(struct object *object);
/* For what the running kernel's kallsyms would give. */
bool load_indexed_host_symbols(struct object *object);

/* perf_map.c */
/* A perf map or a jitdump. */
struct blob read_jit_file(const struct object *object);

/* jitdump.c */
/* Turns an address in memory into the place of that code in the dump. False if the dump does not know the code. */
bool jitdump_find_code(struct object *dump, uint64_t *address, uint64_t time);
void jit_index_free(struct jit_index *index);
/* The address at which the code at this offset of the dump was first loaded. */
uint64_t jitdump_load_address(const struct object *dump, uint64_t offset);

/* downloads.c */
/* What debuginfod has given before or, if the options allow, gives now. `kind` is "debuginfo" or "executable". */
struct image *open_download(const struct object *object, const struct build_id *id, const char *kind);

/* go_table.c */
/* NULL unless it is a Go program. */
const struct go_table *object_go_table(struct object *object);
bool add_go_symbols(struct object *object);

/* source.c */
void source_index_free(struct source_index *index);

/* inlined_symbols.c */
/* The one symbol for calls of this name in this function. NULL when memory runs out. */
const struct symbol *inlined_symbol(struct object *object, const struct symbol *function, const char *name);
void inlined_names_free(struct inlined_names *names);
/* The name of a symbol that object_inlined_calls() gave. */
const char *inlined_symbol_name(const struct symbol *symbol);

/* kallsyms.c */
void kernel_free(struct kernel *kernel);
/* Where in its map kallsyms has it. */
bool find_first_module_function(struct object *object, uint64_t *offset);
/* The symbols of the kernel or a module as kallsyms had them when it was recorded. */
void print_kallsyms(struct out *out, struct object *object);

/* kernel_files.c */
/* Each is NULL unless it shows the object as it was recorded. */
struct image *recorded_kernel_memory(const struct object *object);
struct image *live_kernel_memory(const struct object *object);
/* Where the object's address 0 is in those. */
uint64_t start_in_kernel_memory(const struct object *object);
void kernel_files_free(struct kernel *kernel);

/* dwarf.c */
/* The file that dwz made of what this debug file has in common with others, or NULL. */
struct image *open_shared_file(const struct object *object, struct image *debug);
/* What a bundle keeps that file under. */
struct build_id shared_file_key(struct image *shared);
void dwarf_sections_free(struct dwarf_sections *sections);

/* NULL if its names stay raw. */
static inline const struct demangler *object_demangler(const struct object *object)
{
	const struct symbol_options *options = &object->contents->store->options;
	bool demangles = is_kernel_code(object) ? options->demangle_kernel : !options->keep_mangled;
	return demangles ? &options->demangler : NULL;
}

static inline void note_no_memory(const struct object *object)
{
	errno = ENOMEM;
	notes_unreadable(object_notes(object), object->path);
}
