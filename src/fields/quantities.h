/*
 * The numbers that a sample holds as they are. One row here gives a number its `script` field, its column in tables and
 * its help, and a latency also its two sort keys and its column of means. In a row:
 *
 *	ID, name	for enums, and as users write it
 *	value		of `sample`
 *	types, text	the event has one of these sample types, which perf calls so; 0 for a number of a trace
 *	style		how `script` prints it
 *	column		its type and flags: see typed_column.h
 *	title, mean	of its sort keys; the name and the heading of its mean
 */
#pragma once

/* clang-format off */
#define LATENCIES(X) \
	X(WEIGHT, weight, sample->weight, SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT, "WEIGHT", decimal, TYPED_INT64, 0, \
	  "Weight", "weight1", "Weight1") \
	X(INS_LAT, ins_lat, sample->instruction_latency, SAMPLE_WEIGHT_STRUCT, "WEIGHT_STRUCT", decimal, TYPED_INT32, 0, \
	  "INSTR Latency", "weight2", "Weight2") \
	X(RETIRE_LAT, retire_lat, sample->weight3, SAMPLE_WEIGHT_STRUCT, "WEIGHT_STRUCT", decimal, TYPED_INT32, 0, \
	  "Pipeline Stage Cycle", "weight3", "Weight3") \
	X(ISSUE_LAT, issue_lat, sample->traced.issue_latency, 0, NULL, decimal, TYPED_INT32, 0, \
	  "Issue Latency", "issue_lat", "Issue") \
	X(TRANS_LAT, trans_lat, sample->traced.translation_latency, 0, NULL, decimal, TYPED_INT32, 0, \
	  "Translation Latency", "trans_lat", "Trans")

/* For these, 0 means that there is none. */
#define PLACEMENTS(X) \
	X(PHYS_ADDR, phys_addr, sample->phys_addr, SAMPLE_PHYS_ADDR, "PHYS_ADDR", hex, TYPED_UINT64, TYPED_VARIED, ) \
	X(DATA_PAGE_SIZE, data_page_size, sample->data_page_size, SAMPLE_DATA_PAGE_SIZE, "DATA_PAGE_SIZE", page_size, \
	  TYPED_INT64, 0, ) \
	X(CODE_PAGE_SIZE, code_page_size, sample->code_page_size, SAMPLE_CODE_PAGE_SIZE, "CODE_PAGE_SIZE", page_size, \
	  TYPED_INT64, 0, )
/* clang-format on */
