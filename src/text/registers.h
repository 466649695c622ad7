/*
 * The text of a sample's register block: scalar, vector and predicate registers. Vectors follow the perf patches that
 * go with the file's layout (v4 or v11), except that `script`, for which v4 has no text, always follows v11.
 */
#pragma once

#include "base/out.h"
#include "file/sample.h"

/* How to show a vector: as 64-bit words in hex, like perf, or as a list of numbers. */
enum lanes { LANES_NONE, LANES_F32, LANES_F64, LANES_I8, LANES_I16, LANES_I32, LANES_I64 };

struct register_style {
	enum arch arch;
	enum lanes lanes;
};

/* For --lanes: `target` is an enum lanes, and `name` is "f32" or the like. */
MUST_CHECK enum sift_status parse_lanes(void *target, const char *name, struct sift_error *err);

/* These print nothing if the sample has no registers. */

/* For `report -D`: a heading that starts with `kind` ("user" or "intr"), then a line for each register. */
void print_registers_listed(struct out *out, struct register_style style, const char *kind,
			    const struct registers *registers);
/* For `script -F iregs,uregs`: " ABI:2    AX:0x1 " and so on. */
void print_registers_inline(struct out *out, struct register_style style, const struct registers *registers);
/* The same without the ABI. */
void print_register_values(struct out *out, struct register_style style, const struct registers *registers);
