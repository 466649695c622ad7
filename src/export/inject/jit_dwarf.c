#include "export/inject/jit_dwarf.h"

#include <dwarf.h>
#include <errno.h>

#include "base/interner.h"
#include "base/numbers.h"

enum { VERSION = 3, UNIT_ABBREVIATION = 1, FUNCTION_ABBREVIATION };

struct line_walk {
	const struct jit_unit *unit;
	struct jit_code code;
	struct jit_line line;
	uint64_t offset;
};

static struct line_walk start_walk(const struct jit_unit *unit)
{
	return (struct line_walk){ unit, *unit->code };
}

static bool next_sound_line(struct line_walk *walk)
{
	while (jit_code_next_line(&walk->code, &walk->line)) {
		uint64_t offset = walk->line.offset - walk->unit->line_bias;
		if (offset >= walk->offset && offset < walk->code.bytes.size && *walk->line.file) {
			walk->offset = offset;
			return true;
		}
	}
	return false;
}

bool jit_unit_has_lines(const struct jit_unit *unit)
{
	struct line_walk walk = start_walk(unit);
	return next_sound_line(&walk);
}

static size_t start_length(struct packer *file)
{
	pack_u32(file, 0);
	return file->out.size;
}

static void end_length(struct packer *file, size_t start)
{
	size_t end = file->out.size;
	if (file->out.failure)
		return;
	file->out.size = start - sizeof(uint32_t);
	pack_u32(file, (uint32_t)(end - start));
	file->out.size = end;
}

static void put_signed_varint(struct out *out, int64_t value)
{
	for (; value < -0x40 || value >= 0x40; value >>= 7)
		out_char(out, (char)(value | 0x80));
	out_char(out, (char)(value & 0x7f));
}

static void pack_line_header(struct packer *file, const struct jit_unit *unit, struct interner *files)
{
	/* Instructions of any size, all of them statements; one special opcode; the operands of the standard ones. */
	static const uint8_t fixed[] = { 1, true, 0, 1, DW_LNS_set_isa + 1, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1 };
	pack_u16(file, VERSION);
	size_t start = start_length(file);
	pack_bytes(file, (struct span){ fixed, sizeof fixed });
	pack_u8(file, 0);
	for (struct line_walk walk = start_walk(unit); next_sound_line(&walk);)
		if (!intern_string(files, walk.line.file))
			file->out.failure = ENOMEM;
	vec_each(name, &files->entries) {
		pack_bytes(file, *name);
		pack_zeros(file, 4); /* its end, and no folder, time or size */
	}
	pack_u8(file, 0);
	end_length(file, start);
}

static void pack_operation(struct packer *file, uint8_t opcode, uint64_t operand)
{
	pack_u8(file, opcode);
	put_varint(&file->out, operand);
}

static void pack_extended_opcode(struct packer *file, uint8_t opcode, uint32_t operand_size)
{
	pack_operation(file, 0, 1 + operand_size);
	pack_u8(file, opcode);
}

void pack_line_table(struct packer *file, const struct jit_unit *unit)
{
	AUTO(interner_free) struct interner files = { 0 };
	size_t start = start_length(file);
	pack_line_header(file, unit, &files);
	pack_extended_opcode(file, DW_LNE_set_address, unit->word_size);
	pack_address(file, unit->address, unit->word_size);
	uint64_t offset = 0;
	int64_t number = 1;
	for (struct line_walk walk = start_walk(unit); next_sound_line(&walk);) {
		pack_operation(file, DW_LNS_set_file,
			       interner_find(&files, walk.line.file, strlen(walk.line.file)) + 1);
		pack_operation(file, DW_LNS_advance_pc, walk.offset - offset);
		pack_u8(file, DW_LNS_advance_line);
		put_signed_varint(&file->out, walk.line.number - number);
		pack_u8(file, DW_LNS_copy);
		offset = walk.offset;
		number = walk.line.number;
	}
	pack_operation(file, DW_LNS_advance_pc, unit->code->bytes.size - offset);
	pack_extended_opcode(file, DW_LNE_end_sequence, 0);
	end_length(file, start);
}

static void pack_named_range(struct packer *file, uint8_t abbreviation, const char *name, const struct jit_unit *unit)
{
	pack_u8(file, abbreviation);
	pack_cstring(file, name);
	pack_address(file, unit->address, unit->word_size);
	pack_address(file, unit->address + unit->code->bytes.size, unit->word_size);
}

void pack_unit_info(struct packer *file, const struct jit_unit *unit)
{
	struct line_walk walk = start_walk(unit);
	size_t start = start_length(file);
	pack_u16(file, VERSION);
	pack_u32(file, 0);
	pack_u8(file, (uint8_t)unit->word_size);
	pack_named_range(file, UNIT_ABBREVIATION, next_sound_line(&walk) ? walk.line.file : "", unit);
	pack_u32(file, 0);
	pack_named_range(file, FUNCTION_ABBREVIATION, unit->code->name, unit);
	pack_u8(file, 0);
	end_length(file, start);
}

void pack_unit_abbreviations(struct packer *file)
{
	static const uint8_t range[] = { DW_AT_name,   DW_FORM_string, DW_AT_low_pc,
					 DW_FORM_addr, DW_AT_high_pc,  DW_FORM_addr };
	pack_bytes(file,
		   (struct span){ (const uint8_t[]){ UNIT_ABBREVIATION, DW_TAG_compile_unit, DW_CHILDREN_yes }, 3 });
	pack_bytes(file, (struct span){ range, sizeof range });
	pack_operation(file, DW_AT_stmt_list, DW_FORM_data4);
	pack_zeros(file, 2);
	pack_bytes(file,
		   (struct span){ (const uint8_t[]){ FUNCTION_ABBREVIATION, DW_TAG_subprogram, DW_CHILDREN_no }, 3 });
	pack_bytes(file, (struct span){ range, sizeof range });
	pack_zeros(file, 3);
}

void pack_unit_ranges(struct packer *file, const struct jit_unit *unit)
{
	size_t start = start_length(file);
	pack_u16(file, 2);
	pack_u32(file, 0);
	pack_u8(file, (uint8_t)unit->word_size);
	pack_zeros(file, 5); /* no segments, and padding up to a multiple of a pair's size */
	pack_address(file, unit->address, unit->word_size);
	pack_address(file, unit->code->bytes.size, unit->word_size);
	pack_zeros(file, 2 * (size_t)unit->word_size);
	end_length(file, start);
}
