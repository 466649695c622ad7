/* The places of the columns that sample_columns.c names and sample_table.c fills. */
#pragma once

#include "base/util.h"
#include "fields/quantities.h"

#define ID_OF_QUANTITY(id, ...) id,

/* clang-format off */
enum column_id {
	HOST, RECORDING, EVENT, TIME, TOD, PERIOD, COMM, PID, TID, CPU, CGROUP,
	MODE, IP, SYM, SYMOFF, DSO, DSOFF, BUILD_ID, LINE,
	STACK, STACK_DSO, STACK_IP,
	ADDR, ADDR_SYM, ADDR_DSO,
	PLACEMENTS(ID_OF_QUANTITY) LATENCIES(ID_OF_QUANTITY)
	DATA_SRC, MEM_OP, MEM_LEVEL, MEM_SNOOP, MEM_TLB, MEM_LOCKED, MEM_BLOCKED, MEM_AFF, SIMD, SIMD_PREDICATE,
	FLAGS, MISPREDICTED, TAKEN,
	FROM_IP, FROM_SYM, FROM_DSO, TO_IP, TO_SYM, TO_DSO, BRANCH_TYPE, BRANCH_MISPREDICTED, BRANCH_TAKEN, BRANCH_CYCLES,
	COLUMN_COUNT,
};
/* clang-format on */

/* The bits of the columns from `first` to `last`. */
#define COLUMNS(first, last) (BIT((last) + 1) - BIT(first))
