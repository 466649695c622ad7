/* The machine code of functions: from an ELF file, from the kernel's memory or a --kcore directory, or from a jitdump.
 */
#pragma once

#include "arch/disassembler.h"
#include "base/table.h"
#include "symbols/elf/image.h"
#include "symbols/object.h"

enum { MAX_FUNCTION_SIZE = 16 << 20 };

struct function_code {
	struct span bytes;
	uint64_t address; /* in the ELF file if it comes from one, else in memory */
	const char *section;
	bool in_elf_file;
	enum instruction_set set;      /* where no mark tells another */
	const struct range_map *marks; /* instruction sets by address, or NULL */
};

/* Zeroed, it is ready. One thread may use it at a time, for the objects of one store. */
struct code_reader {

	struct table marks; /* by object */
};

/* SIFT_UNSUPPORTED, with the reason and the remedy, if the code is not at hand. Bytes may be copied into `arena`. */
MUST_CHECK enum sift_status read_function_code(struct code_reader *reader, struct object *object,
					       const struct symbol *symbol, struct arena *arena,
					       struct function_code *code, struct sift_error *err);
/* At an address of the object; SET_NONE if it is unknown. False when memory runs out. */
MUST_CHECK bool find_instruction_set(struct code_reader *reader, struct object *object, uint64_t address,
				     enum instruction_set *set);
enum instruction_set code_set_at(const struct function_code *code, uint64_t address);
void code_reader_free(struct code_reader *reader);

/*
 * The code from an address of the object on, at least to its function's end; empty if it is not at hand. It lives as
 * long as the store, and any thread may ask.
 */
struct span object_code_at(struct object *object, uint64_t address);

const char *remedy_for_missing_code(const struct object *object);
