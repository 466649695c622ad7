/* CoreSight's ETMv4 and ETE, as the engine sees them. */
#pragma once

#include "auxtrace/flow/decoder.h"

extern const struct flow_decoder etm_source;
