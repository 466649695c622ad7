#include "export/table/sample_columns.h"

#include "export/table/sample_column_ids.h"
#include "fields/catalog.h"

#define COLUMN_OF_QUANTITY(id, name, value, types, text, style, type, flags, ...) [id] = { #name, type, flags },

/* A sort key that has a field fills the column of that name, which comes last unless it has a place here. */
static const struct typed_column columns[COLUMN_COUNT] = {
	[HOST] = { "host", TYPED_TEXT },
	[RECORDING] = { "recording", TYPED_TEXT },
	[EVENT] = { "event", TYPED_TEXT },
	[TIME] = { "time", TYPED_INT64, TYPED_VARIED },
	[TOD] = { "tod", TYPED_TIMESTAMP, TYPED_VARIED },
	[PERIOD] = { "period", TYPED_INT64 },
	[COMM] = { "comm", TYPED_TEXT },
	[PID] = { "pid", TYPED_INT32 },
	[TID] = { "tid", TYPED_INT32 },
	[CPU] = { "cpu", TYPED_INT32 },
	[CGROUP] = { "cgroup", TYPED_TEXT },
	[MODE] = { "mode", TYPED_TEXT },
	[IP] = { "ip", TYPED_UINT64 },
	[SYM] = { "sym", TYPED_TEXT },
	[SYMOFF] = { "symoff", TYPED_INT64 },
	[DSO] = { "dso", TYPED_TEXT },
	[DSOFF] = { "dsoff", TYPED_UINT64 },
	[BUILD_ID] = { "build_id", TYPED_TEXT },
	[LINE] = { "line", TYPED_INT32 },
	[STACK] = { "stack", TYPED_TEXT, TYPED_LIST },
	[STACK_DSO] = { "stack_dso", TYPED_TEXT, TYPED_LIST },
	[STACK_IP] = { "stack_ip", TYPED_UINT64, TYPED_LIST },
	[ADDR] = { "addr", TYPED_UINT64, TYPED_VARIED },
	[ADDR_SYM] = { "addr_sym", TYPED_TEXT },
	[ADDR_DSO] = { "addr_dso", TYPED_TEXT },
	[DATA_SRC] = { "data_src", TYPED_UINT64 },
	[MEM_OP] = { "mem_op" },
	[MEM_LEVEL] = { "mem_level" },
	[MEM_SNOOP] = { "mem_snoop" },
	[MEM_TLB] = { "mem_tlb" },
	[MEM_LOCKED] = { "mem_locked", TYPED_BOOLEAN },
	[MEM_BLOCKED] = { "mem_blocked" },
	[MEM_AFF] = { "mem_aff" },
	[SIMD] = { "simd", TYPED_TEXT },
	[SIMD_PREDICATE] = { "simd_predicate", TYPED_TEXT },
	[FLAGS] = { "flags", TYPED_TEXT },
	[MISPREDICTED] = { "mispredicted", TYPED_BOOLEAN },
	[TAKEN] = { "taken", TYPED_BOOLEAN },
	[FROM_IP] = { "brstack", TYPED_UINT64, TYPED_LIST, "from_ip" },
	[FROM_SYM] = { "brstack", TYPED_TEXT, TYPED_LIST, "from_sym" },
	[FROM_DSO] = { "brstack", TYPED_TEXT, TYPED_LIST, "from_dso" },
	[TO_IP] = { "brstack", TYPED_UINT64, TYPED_LIST, "to_ip" },
	[TO_SYM] = { "brstack", TYPED_TEXT, TYPED_LIST, "to_sym" },
	[TO_DSO] = { "brstack", TYPED_TEXT, TYPED_LIST, "to_dso" },
	[BRANCH_TYPE] = { "brstack", TYPED_TEXT, TYPED_LIST, "type" },
	[BRANCH_MISPREDICTED] = { "brstack", TYPED_BOOLEAN, TYPED_LIST, "mispredicted" },
	[BRANCH_TAKEN] = { "brstack", TYPED_BOOLEAN, TYPED_LIST, "taken" },
	[BRANCH_CYCLES] = { "brstack", TYPED_INT32, TYPED_LIST, "cycles" },
	PLACEMENTS(COLUMN_OF_QUANTITY) LATENCIES(COLUMN_OF_QUANTITY)
};

_Static_assert((int)COLUMN_COUNT + 7 <= (int)MAX_DENSE_COLUMNS, "a row has one bit for each column");

static uint32_t column_of_key(struct sample_table *table, const struct sort_key *key)
{
	uint32_t column = 0;
	while (column < table->rows->column_count && !same_text(table->columns[column].name, key->field))
		column++;
	table->rows->column_count = MAX(table->rows->column_count, column + 1);
	table->columns[column].name = key->field;
	return column;
}

static void add_key(struct sample_table *table, const struct sort_key *key)
{
	uint32_t column = table->keyed_columns[table->keyed.count] = column_of_key(table, key);
	key_fields_add(&table->keyed, key);
	table->of_keys |= BIT(column);
	if (key->flags & KEY_ACCESS)
		table->of_types |= BIT(column);
	else if (key->subject == SUBJECT_CODE)
		table->of_lines |= BIT(column);
}

void sample_table_start(struct sample_table *table, struct row_group *rows)
{
	*table = (struct sample_table){ rows };
	memcpy(table->columns, columns, sizeof columns);
	rows->columns = table->columns;
	rows->column_count = COLUMN_COUNT;
	for_each_key(key)
		if (key->field)
			add_key(table, key);
	table->wanted = (BIT(rows->column_count) - 1) & ~(table->of_lines | table->of_types);
}

void sample_table_end_input(struct sample_table *table)
{
	trace_sources_free(&table->sources);
	table->sources = (struct trace_sources){ 0 };
}

void sample_table_free(struct sample_table *table)
{
	sample_table_end_input(table);
	trace_columns_free(&table->traced);
	vec_free(&table->wanted_traced);
}

enum sift_status sample_table_prepare(struct sample_table *table, const struct recording *recording,
				      struct sift_error *err)
{
	TRY(trace_columns_add(&table->traced, recording, &table->sources, err));
	for (size_t i = table->rows->sparse.count; i < table->traced.list.count; i++)
		TRY_ALLOC(vec_append(&table->wanted_traced, true) &&
				  row_group_add_sparse(table->rows, table->traced.list.items[i]),
			  err);
	return SIFT_OK;
}

bool sample_table_wants(const struct sample_table *table, uint32_t column)
{
	uint32_t dense = table->rows->column_count;
	return column < dense ? table->wanted & BIT(column) : table->wanted_traced.items[column - dense];
}

void sample_table_want(struct sample_table *table, uint32_t column, bool wanted)
{
	uint32_t dense = table->rows->column_count;
	if (column < dense)
		table->wanted = wanted ? table->wanted | BIT(column) : table->wanted & ~BIT(column);
	else
		table->wanted_traced.items[column - dense] = wanted;
}
