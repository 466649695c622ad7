/* Which NUMA node a CPU or a physical address belonged to on the recorded machine. */
#pragma once

#include "file/recording.h"

enum { MAX_NODES = 64, MAX_NUMA_CPUS = 65536, NO_NODE = -1 }; /* later nodes and CPUs count as unknown */

struct memory_node {
	int32_t node;
	struct words blocks; /* a bit for each block of physical memory */
};

struct numa {
	uint64_t cpu_nodes;	  /* a bit for each node that is listed with its CPUs */
	VEC(uint8_t) node_by_cpu; /* plus one */
	uint64_t block_size;
	VEC(struct memory_node) memory;
};

/* Without a topology all CPUs are on node 0. False when memory runs out. The recording must outlive the result. */
MUST_CHECK bool numa_read(struct numa *numa, const struct recording *recording);
void numa_free(struct numa *numa);

int32_t numa_node_of_cpu(const struct numa *numa, int32_t cpu);
int32_t numa_node_of_address(const struct numa *numa, uint64_t physical_address);
