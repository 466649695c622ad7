/* The DWARF sections that give the lines of one piece of JIT code. Each call appends a whole section. */
#pragma once

#include "file/write/packer.h"
#include "symbols/jit/jit.h"

struct jit_unit {
	const struct jit_code *code;
	uint64_t address, line_bias;
	uint32_t word_size;
};

/* Lines that lie outside the code, or before an earlier one, do not count. */
bool jit_unit_has_lines(const struct jit_unit *unit);
void pack_line_table(struct packer *file, const struct jit_unit *unit);
void pack_unit_info(struct packer *file, const struct jit_unit *unit);
void pack_unit_abbreviations(struct packer *file);
void pack_unit_ranges(struct packer *file, const struct jit_unit *unit);

static inline void pack_address(struct packer *file, uint64_t value, uint32_t word_size)
{
	if (word_size == 8)
		pack_u64(file, value);
	else
		pack_u32(file, (uint32_t)value);
}

static inline void pack_cstring(struct packer *file, const char *text)
{
	pack_padded(file, text, strlen(text) + 1);
}
