/* The Arm SPE parts of `report -D`. */
#pragma once

#include "base/out.h"
#include "spe/info.h"

/* The lines that follow the line of an AUXTRACE_INFO record. */
void print_spe_info(struct out *out, const struct spe_info *info);
/* Every packet of a buffer that lies at `offset` in the file. */
void print_spe_packets(struct out *out, struct span trace, uint64_t offset, struct spe_model model);
