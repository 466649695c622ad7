#pragma once

#include "base/out.h"
#include "file/record.h"

/* perf's summary of a record, "PERF_RECORD_COMM: bash:12/12\n" and the like, for `report -D` and `script`. */
void print_record_line(struct out *out, const struct record *record);
/* Its two halves: "PERF_RECORD_COMM", and the rest with the newline. */
void print_record_name(struct out *out, const struct record *record);
void print_record_summary(struct out *out, const struct record *record);

/* The line that `script` prints for an AUXTRACE_ERROR record. */
void print_trace_error(struct out *out, const struct record *record);
