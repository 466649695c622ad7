/* Which CPUs belong together. */
#pragma once

#include "live/events/host.h"

enum cpu_group { GROUP_CPU, GROUP_CORE, GROUP_CLUSTER, GROUP_CACHE, GROUP_DIE, GROUP_SOCKET, GROUP_NODE };

/* perf's name of the CPU's group, such as "S0-D0-C3". `cache_level` 0 means the last. NULL without memory. */
const char *cpu_group_name(struct host *host, int32_t cpu, enum cpu_group group, uint32_t cache_level);
