/* Intel PT as a kind of instruction trace. */
#pragma once

#include "auxtrace/flow/decoder.h"

extern const struct flow_decoder pt_source;
