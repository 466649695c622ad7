/*
 * libdw would map the file, decompress every section for every handle, and fail on zstd. So it is given a small ELF
 * file in memory instead, which holds just the debug sections, plain and relocated, and which all handles share.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/once.h"
#include "symbols/elf/image.h"

enum debug_section {
	DEBUG_INFO,
	DEBUG_ABBREV,
	DEBUG_STR,
	DEBUG_LINE_STR,
	DEBUG_STR_OFFSETS,
	DEBUG_ADDR,
	DEBUG_RANGES,
	DEBUG_RNGLISTS,
	DEBUG_LINE,
	DEBUG_TYPES,
	DEBUG_LOC,
	DEBUG_LOCLISTS,
	DEBUG_SECTION_COUNT,
};

/* A bit for each section that some work needs. */
#define SECTIONS_OF_INLINES (BIT(DEBUG_LINE) - 1)
#define SECTIONS_OF_LINES BIT(DEBUG_LINE)
#define SECTIONS_OF_TYPES ((BIT(DEBUG_SECTION_COUNT) - 1) & ~SECTIONS_OF_LINES)

struct debug_file {
	struct image *image;
	uint8_t *bytes; /* from malloc(); NULL if there is no image or no memory */
	size_t size;
	const struct image_section *sources[DEBUG_SECTION_COUNT];
	struct span sections[DEBUG_SECTION_COUNT];
	struct once fillings[DEBUG_SECTION_COUNT];
};

/* Makes room for the sections whose names end in `suffix`. They read as zeros until filled. `image` may be NULL. */
void debug_file_prepare(struct debug_file *file, struct image *image, const char *suffix);
/* Threads that call this at once share the work. False if a section that this one has read is unreadable. */
bool debug_file_fill(struct debug_file *file, uint64_t sections);

/*
 * A handle that sees these bytes as the sections. NULL on failure, which debug_file_close() ignores. Use it under
 * guard_dwarf().
 */
Dwarf *debug_file_open(const struct debug_file *file, const struct span parts[DEBUG_SECTION_COUNT]);
void debug_file_close(Dwarf *dwarf);

/*
 * Runs work that calls libdw, which would end the process when it has no memory. False if it had none or the work gave
 * false; the handles that were in use may then only be closed.
 */
MUST_CHECK bool guard_dwarf(bool (*work)(void *context), void *context);
