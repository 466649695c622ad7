/* The text of a sample's register block: scalar, vector and predicate registers. */
#pragma once

#include "arch/arch.h"
#include "base/out.h"
#include "file/sample.h"

/* For `report -D`: a heading that starts with `kind` ("user" or "intr"), then a line for each register. */
void print_registers_listed(struct out *out, enum arch arch, const char *kind, const struct registers *registers);
/* For `script -F iregs,uregs`: " ABI:2    AX:0x1 " and so on. Nothing if the sample has no registers. */
void print_registers_inline(struct out *out, enum arch arch, const struct registers *registers);
