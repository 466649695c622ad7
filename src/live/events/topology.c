#include "live/events/topology.h"

static int32_t topology_number(struct host *host, int32_t cpu, const char *file)
{
	return (int32_t)MAX(host_number(host, 0, CPU_DIRECTORY "/cpu%d/topology/%s", cpu, file), 0);
}

/* A cache is known by the first CPU that shares it. */
static const char *cache_name(struct host *host, int32_t cpu, const char *die, uint32_t wanted)
{
	struct name_list caches = host_glob(host, CPU_DIRECTORY "/cpu%d/cache/index[0-9]*", cpu);
	int32_t level = 0, first = 0;
	for (size_t i = 0; i < caches.count; i++) {
		int64_t own = host_number(host, 0, CPU_DIRECTORY "/cpu%d/cache/%s/level", cpu, caches.names[i]);
		if (own <= level || (wanted && own > wanted))
			continue;
		level = (int32_t)own;
		first = (int32_t)host_number(host, cpu, CPU_DIRECTORY "/cpu%d/cache/%s/shared_cpu_list", cpu,
					     caches.names[i]);
	}
	return arena_printf(&host->arena, "%s-L%d-ID%d", die, level, first);
}

const char *cpu_group_name(struct host *host, int32_t cpu, enum cpu_group group, uint32_t cache_level)
{
	struct arena *arena = &host->arena;
	if (group == GROUP_CPU)
		return arena_printf(arena, "CPU%d", cpu);
	if (group == GROUP_NODE) {
		struct name_list nodes = host_glob(host, CPU_DIRECTORY "/cpu%d/node[0-9]*", cpu);
		return arena_printf(arena, "N%s", nodes.count ? nodes.names[0] + strlen("node") : "0");
	}
	int32_t socket = topology_number(host, cpu, "physical_package_id");
	if (group == GROUP_SOCKET)
		return arena_printf(arena, "S%d", socket);
	const char *die = arena_printf(arena, "S%d-D%d", socket, topology_number(host, cpu, "die_id"));
	if (!die || group == GROUP_DIE)
		return die;
	if (group == GROUP_CACHE)
		return cache_name(host, cpu, die, cache_level);
	return group == GROUP_CORE ? arena_printf(arena, "%s-C%d", die, topology_number(host, cpu, "core_id"))
				   : arena_printf(arena, "%s-CLS%d", die, topology_number(host, cpu, "cluster_id"));
}
