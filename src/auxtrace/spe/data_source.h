/* Where a record's access was served: by the data source packet if the CPU's values are known, else by the events. */
#pragma once

#include "auxtrace/spe/decoder.h"
#include "auxtrace/spe/info.h"
#include "auxtrace/spe/operation.h"

/* A sample's `data_src`; 0 unless the record is of a memory operation. */
uint64_t spe_data_source(const struct spe_record *record, const struct spe_operation *operation,
			 struct spe_model model);
