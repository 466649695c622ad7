#pragma once

#include "base/out.h"
#include "file/recording.h"

/* perf's summary of a record, "PERF_RECORD_COMM: bash:12/12\n" and the like, for `report -D` and `script`. */
void print_record_line(struct out *out, const struct recording *recording, const struct record *record);
