/* The header's features: what the machine is like, and what is needed to read tracepoints. */
#pragma once

#include "file/write/writer.h"
#include "live/events/plan.h"

void describe_host(const struct plan *plan, bool piped, struct writer *writer);
void describe_tracepoints(const struct plan *plan, struct writer *writer);
