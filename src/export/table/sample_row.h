/* Fills the row of a sample. It works out only what the wanted columns need. */
#pragma once

#include "export/table/sample_table.h"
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

/* One worker's own. Zero it but for the first members. The texts that it makes last until it is freed. */
struct row_maker {
	const struct sample_table *table;
	const struct sample_table_options *options;
	const struct recording *recording;
	const char *host;
	uint64_t wall_clock;
	struct key_texts key_texts;

	struct typed_row row;
	struct interner trace_texts;
	struct table build_ids, flag_texts;
	struct arena arena;
	bool failed;
	char cache_line_gap[CACHE_LINE];
};

/* Its state is a row_maker. */
visit_callback make_sample_row;
void row_maker_free(struct row_maker *maker);
