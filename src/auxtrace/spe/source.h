/* Arm SPE as the engine sees it. */
#pragma once

#include "auxtrace/decoder.h"
#include "auxtrace/spe/info.h"

extern const struct aux_decoder spe_source;

const struct spe_models *spe_models_of(const void *trace);
