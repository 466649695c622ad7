/* What a reader needs to decode a hardware trace. */
#pragma once

#include "file/write/encode.h"
#include "live/counters/counters.h"

/* The TIME_CONV and AUXTRACE_INFO records, if an event writes a trace. */
void pack_trace_info(const struct counters *counters, struct packer *records);
/* For an AUXTRACE record. A reader takes the bits that Intel PT's timestamps lack from it; others only must differ. */
uint64_t trace_reference(const struct plan *plan, uint64_t bytes_before);
