/*
 * Call frame information: the entries of .eh_frame and .debug_frame (cfi_table.c) and the programs in them
 * (cfi_program.c). An entry is parsed when an address asks for it. With .eh_frame_hdr nothing else is read; without
 * it the section is indexed once.
 */
#pragma once

#include "base/vec.h"
#include "unwind/section.h"

enum { CFI_MAX_REMEMBERED_STATES = 32 };

struct cfi_start {
	uint64_t address, offset;
};

struct cfi_table {
	struct unwind_section section;
	bool is_debug_frame;
	struct span sorted; /* the linker's index: pairs of s32, counted from `sorted_base` */
	uint64_t sorted_base;
	VEC(struct cfi_start) starts; /* our own, if there is none */
	bool damaged;		      /* some entry could not be indexed */
};

/* One function's entry, joined with the common entry that it refers to. */
struct cfi_entry {
	uint64_t start, size;
	uint64_t code_alignment, data_alignment, return_register;
	uint8_t pointer_encoding, address_size;
	bool is_signal_frame, has_augmentation_data;
	struct cursor common_program, program;
};

/* `header` is .eh_frame_hdr, which may be empty. These give false when memory runs out. */
MUST_CHECK bool cfi_table_from_eh_frame(struct cfi_table *table, struct unwind_section section,
					struct unwind_section header);
MUST_CHECK bool cfi_table_from_debug_frame(struct cfi_table *table, struct unwind_section section);
void cfi_table_free(struct cfi_table *table);
/* The address of .eh_frame according to its header, or 0. */
uint64_t cfi_header_frame_address(struct unwind_section header);

size_t cfi_table_count(const struct cfi_table *table);
/* Where the function of an entry starts, in the order of addresses. */
uint64_t cfi_table_start(const struct cfi_table *table, size_t index);
enum table_result cfi_table_find(const struct cfi_table *table, uint64_t address, struct cfi_entry *entry);
/* Takes an address in the entry's encoding. `in` must lie within the table's section. */
uint64_t cfi_read_address(const struct cfi_table *table, const struct cfi_entry *entry, struct cursor *in);

/* Makes the packed rule for an address. */
enum table_result cfi_compile(const struct cfi_table *table, const struct stack_abi *abi, uint64_t address,
			      struct unwind_rule *rule);
