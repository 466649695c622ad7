/* The tables of a recording's threads and of its maps. docs/reference/library.md has their columns. */
#pragma once

#include "engine/session.h"
#include "export/table/row_group.h"

struct machine_table {
	const struct typed_column *columns;
	uint32_t column_count;
	/* Runs the session, which must have one job and keep exited threads. The group has the columns. */
	enum sift_status (*fill)(struct row_group *rows, const struct recording *recording, struct session *session,
				 struct sift_error *err);
};

extern const struct machine_table thread_table, map_table;
