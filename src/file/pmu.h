/* What the header says about the recording machine's PMUs. */
#pragma once

#include "file/recording.h"

bool has_pmu(const struct recording *recording, const char *name);
/* The value of a capability such as "max_precise": the core PMU's, else that of the first PMU to have it, else NULL. */
const char *pmu_capability(const struct recording *recording, const char *name);
/* Takes one PMU's capabilities, which are a u32 count and that many names and values, as a cursor of their own. */
struct cursor take_pmu_capabilities(struct cursor *in);
