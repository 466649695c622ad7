/*
 * An ELF file of any class, byte order and machine. Its headers are read when it is opened, and each section on first
 * use. Bytes are copied, never mapped, so a file that shrinks or is replaced meanwhile just has empty sections. That,
 * and any other failure to read one, goes to the notes that the image was opened with.
 *
 * Any number of threads may use an image at once. Spans and names live as long as the image. An "address" here is an
 * ELF virtual address; in a relocatable file, such as a kernel module, each section is given its file offset as one.
 */
#pragma once

#include <elf.h>

#include "base/build_id.h"
#include "base/cursor.h"
#include "base/notes.h"
#include "symbols/build_id_cache.h"
#include "symbols/files.h"

struct image_section {
	const char *name;
	uint32_t type; /* SHT_* */
	uint32_t link, info;
	uint64_t flags; /* SHF_* */
	uint64_t address, offset;
	uint64_t size; /* in the file, so perhaps compressed */
	uint64_t alignment, entry_size;
};

struct image_segment {
	uint32_t type;	/* PT_* */
	uint32_t flags; /* PF_* */
	uint64_t address, offset, file_size, memory_size;
};

struct image {
	const char *path;
	uint16_t type;	  /* ET_* */
	uint16_t machine; /* EM_* */
	uint32_t flags;	  /* e_flags */
	bool wide;	  /* 64-bit */
	bool big_endian;
	struct build_id build_id;

	struct image_section *sections;
	struct image_segment *segments;
	uint32_t section_count, segment_count;
	struct image_source *source;
};

/*
 * NULL, with errno, unless the path is a regular file that holds ELF. It may be compressed whole if its name ends in
 * .ko.*
 */
struct image *image_open(const char *path, struct notes *notes);
/* The same for a path that may soon lead elsewhere: the file is held open. */
struct image *image_open_held(const char *path, struct notes *notes);
/* The same for bytes from malloc(), which now belong to the image and are freed even on failure. */
struct image *image_adopt(const char *name, uint8_t *bytes, size_t size, struct notes *notes);
/* The vdso that the running kernel gave this process, or NULL. */
struct image *image_of_own_vdso(struct notes *notes);
void image_close(struct image *image);
/* Whether a read has failed for a cause that the notes give. */
bool image_has_failed(const struct image *image);

/* Of its file, as it was opened; zeroed if it has none. */
const struct stat *image_status(const struct image *image);
/* Sets the contents of `file` to the whole image, which it holds open from now on. False if the file has changed. */
bool image_as_cached_file(struct image *image, struct cached_file *file);
/* A separate debug file keeps the headers of the code's sections, but not their bytes. */
bool image_holds_code(const struct image *image);
/* The name and the checksum of the debug file that .gnu_debuglink gives, or NULL. */
const char *image_debug_link(struct image *image, uint32_t *crc);
/* That file, held open, if it lies in the folder of `path` or in .debug there: where the next build replaces it. */
struct image *image_open_debug_file_beside(struct image *image, const char *path, struct notes *notes);

/* The section of this name if the file holds its bytes, else NULL. ".debug_x" also finds ".zdebug_x". */
const struct image_section *image_find_section(const struct image *image, const char *name);
/* Decompressed if need be (zlib, zstd). Empty if `section` is NULL or unreadable. */
struct span image_section_bytes(struct image *image, const struct image_section *section);
/* The same for one use. Unless the image has them already, they are in `copy`, which the caller frees. */
struct span image_borrow_section(struct image *image, const struct image_section *section, struct blob *copy);
/* The same into a buffer: `size` is what image_section_size() gave. */
size_t image_section_size(const struct image *image, const struct image_section *section);
bool image_copy_section(const struct image *image, const struct image_section *section, uint8_t *buffer, size_t size);
/* The bytes from an address to the end of its section, or of its segment if there are no sections; else empty. */
struct span image_bytes_at(struct image *image, uint64_t address);

/* The GNU build id among ELF notes. */
struct build_id build_id_in_notes(struct cursor notes);
/* Copies a few bytes without loading their section. False unless the file holds them all. */
bool image_peek(const struct image *image, uint64_t address, uint8_t *bytes, size_t size);

/* Both go through the load segment that really holds the place, not one that merely shares its page. */
bool image_offset_to_address(const struct image *image, uint64_t offset, uint64_t *address);
bool image_address_to_offset(const struct image *image, uint64_t address, uint64_t *offset);

static inline const struct image_section *image_section_at(const struct image *image, uint32_t index)
{
	return index && index < image->section_count ? &image->sections[index] : NULL;
}

/* Text at an offset into what image_section_bytes() gave, which always has a NUL after it; "" if it is outside. */
static inline const char *section_string(struct span strings, uint64_t offset)
{
	return offset < strings.size ? (const char *)strings.data + offset : "";
}

static inline struct cursor image_cursor(const struct image *image, struct span bytes)
{
	return cursor_over(bytes, image->big_endian);
}

/* Takes an address or a size of the image's class. */
static inline uint64_t image_word(const struct image *image, struct cursor *in)
{
	return image->wide ? cursor_u64(in) : cursor_u32(in);
}

/* An entry of .symtab or .dynsym as it stands in the file. */
struct image_symbol {
	const char *name;
	uint64_t address, size;
	uint16_t section; /* an index, or SHN_* */
	uint8_t type;	  /* STT_* */
	uint8_t binding;  /* STB_* */
	uint8_t other;
};

struct image_symbols {
	const struct image *image;
	struct span entries, names;
	size_t count;
	struct blob own_entries, own_names;
};

/* The first section of this type, or NULL. */
const struct image_section *image_section_of_type(const struct image *image, uint32_t type);
/* The table of type SHT_SYMTAB or SHT_DYNSYM; its count is 0 if there is none. */
struct image_symbols image_symbols(struct image *image, uint32_t type);
/* The same for one use, as a large program's tables take many megabytes. The names stay with the image if asked. */
struct image_symbols image_read_symbols(struct image *image, uint32_t type, bool keep_names);
void image_symbols_free(struct image_symbols *symbols);
struct image_symbol image_symbol_at(const struct image_symbols *symbols, size_t index);
/* Searches both tables, entry by entry, for a defined symbol. */
bool image_find_symbol(struct image *image, const char *name, struct image_symbol *found);

struct image_relocation {
	uint64_t place, addend; /* the addend is 0 in an SHT_REL section */
	uint32_t symbol, type;
};

/* Takes the next entry of an SHT_REL or SHT_RELA section's bytes; false at their end. */
bool image_next_relocation(const struct image *image, const struct image_section *section, struct cursor *in,
			   struct image_relocation *relocation);
