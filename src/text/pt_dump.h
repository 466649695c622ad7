/* What `report -D` says about an Intel PT trace. */
#pragma once

#include "base/out.h"
#include "file/record.h"

void print_pt_info(struct out *out, const struct record *record);
void print_pt_packets(struct out *out, struct span trace);
