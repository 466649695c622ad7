/* The table of `report --threads`. */
#pragma once

#include "analysis/thread_counts.h"
#include "base/out.h"

void print_thread_counts(struct out *out, const struct thread_counts *counts);
