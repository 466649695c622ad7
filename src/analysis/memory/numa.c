#include "analysis/memory/numa.h"

#include "file/features.h"

/* `list` is like "0-3,8". */
static bool assign_cpus(struct numa *numa, const char *list, uint32_t node)
{
	for (char *end; *list; list = end + (*end != '\0')) {
		uint64_t first = strtoull(list, &end, 10), last = *end == '-' ? strtoull(end + 1, &end, 10) : first;
		if (end == list || last >= MAX_NUMA_CPUS || first > last)
			break;
		if (!vec_extend_to(&numa->node_by_cpu, (size_t)last + 1))
			return false;
		memset(numa->node_by_cpu.items + first, (int)node + 1, (size_t)(last - first + 1));
	}
	return true;
}

static bool read_cpus(struct numa *numa, struct cursor in)
{
	for (uint32_t left = cursor_u32(&in); left; left--) {
		uint32_t node = cursor_u32(&in);
		cursor_skip(&in, 16); /* total and free memory */
		const char *cpus = cursor_feature_string(&in);
		if (cursor_overran(&in))
			break;
		if (node >= MAX_NODES)
			continue;
		numa->cpu_nodes |= BIT(node);
		if (!assign_cpus(numa, cpus, node))
			return false;
	}
	return true;
}

static bool read_memory(struct numa *numa, struct cursor in)
{
	if (cursor_u64(&in) != 1)
		return true;
	numa->block_size = cursor_u64(&in);
	for (uint64_t left = cursor_u64(&in); left && numa->block_size && numa->memory.count < MAX_NODES; left--) {
		uint64_t node = cursor_u64(&in);
		cursor_skip(&in, 8); /* the count of bits stands twice */
		struct words blocks = cursor_words(&in, round_up(cursor_u64(&in), 64) / 64);
		if (cursor_overran(&in))
			break;
		if (node < MAX_NODES && !vec_append(&numa->memory, (struct memory_node){ (int32_t)node, blocks }))
			return false;
	}
	return true;
}

bool numa_read(struct numa *numa, const struct recording *recording)
{
	if (!read_cpus(numa, feature_cursor(recording, FEATURE_NUMA_TOPOLOGY)))
		return false;
	if (!numa->node_by_cpu.count)
		numa->cpu_nodes = BIT(0);
	return read_memory(numa, feature_cursor(recording, FEATURE_MEM_TOPOLOGY));
}

void numa_free(struct numa *numa)
{
	vec_free(&numa->node_by_cpu);
	vec_free(&numa->memory);
}

int32_t numa_node_of_cpu(const struct numa *numa, int32_t cpu)
{
	if (!numa->node_by_cpu.count)
		return 0;
	return (uint32_t)cpu < numa->node_by_cpu.count ? numa->node_by_cpu.items[cpu] - 1 : NO_NODE;
}

int32_t numa_node_of_address(const struct numa *numa, uint64_t physical_address)
{
	vec_each(memory, &numa->memory) {
		uint64_t block = physical_address / numa->block_size;
		if (block / 64 < memory->blocks.count &&
		    words_at(memory->blocks, (size_t)(block / 64)) & BIT(block % 64))
			return memory->node;
	}
	return NO_NODE;
}
