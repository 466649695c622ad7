/* The table by which Go's runtime names its own stacks, and which stripping therefore leaves. Go 1.18 and later. */
#pragma once

#include "symbols/index/memo.h"

struct go_table;

/* Each fills in an empty answer about an ELF address, as source.c would from DWARF. */
typedef void go_question(const struct go_table *table, uint64_t address, uint32_t depth, struct answer *answer);
go_question go_inlined_calls, go_source_line;
