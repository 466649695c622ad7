/* Made-up programs whose functions have names, for the tests of profiles. */
#pragma once

#include "support/builder.h"

/* An address inside the function with this index. */
#define IN_FUNCTION(index) (0x10010 + 0x100 * (uint64_t)(index))

/* Adds a process "demo" with generated code, and gives a new --symfs whose perf map names the functions in order. */
const char *build_functions(struct builder *builder, int32_t pid, const char *const *names);

/* The rows that `perfsift report -q ...` prints, with runs of blanks made one. */
#define report_rows(...) squeeze(without_comments(perfsift_output("report", "-q", __VA_ARGS__)))
