/* Reads Parquet files for tests, by the format's specification and with none of the writer's code. */
#pragma once

#include "support/files.h"

/* A Thrift value: a number, bytes, a list, or a struct whose `items` are its fields by id. */
struct thrift_value {
	bool present;
	uint64_t number;
	struct span bytes;
	struct thrift_value *items;
	size_t count;
};

struct parquet_file {
	struct span bytes;
	struct thrift_value footer;
};

struct parquet_file parquet_open(const char *path);
/* A line for each column, such as "stack.list.element text". */
const char *parquet_schema(const struct parquet_file *file);
/* A line for each row of the column with that path: "NULL", a value, or "[a, NULL]". Unsigned numbers are in hex. */
const char *parquet_column(const struct parquet_file *file, const char *path);
