/*
 * A script that sets perf_db_export_mode gets the rows of a database in place of dictionaries. Each thread, name,
 * binary, symbol and call path gets its number and its row just before the first row that refers to it.
 */
#pragma once

#include "scripting/objects.h"
#include "scripting/packing.h"

enum table_kind {
	TABLE_EVENT,
	TABLE_MACHINE,
	TABLE_THREAD,
	TABLE_COMM,
	TABLE_COMM_THREAD,
	TABLE_OBJECT,
	TABLE_SYMBOL,
	TABLE_CALL_PATH,
	TABLE_SAMPLE,
	TABLE_SWITCH,
	TABLE_BRANCH_TYPE,
	TABLE_SYNTHESIZED,
	TABLE_KINDS,
};

/* Zeroed but for the first three, it is ready. */
struct tables {
	struct objects *objects;
	py_object *globals;
	bool with_call_paths;
	int64_t last_id[TABLE_KINDS];
	struct table ids[TABLE_KINDS];
	struct table threads; /* by tid */
	struct arena arena;
};

/* Each gives false if an exception has been raised. */
bool add_branch_type_rows(struct tables *tables);
bool add_sample_rows(struct tables *tables, const struct packed_sample *sample);
bool add_switch_rows(struct tables *tables, const struct packed_record *record);
bool note_thread_name(struct tables *tables, const struct packed_record *record);

void tables_free(struct tables *tables);
