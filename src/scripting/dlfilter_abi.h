/* The structures that a filter shares with us, laid out as the manual page perf-dlfilter(1) describes them. */
#pragma once

#include <stdint.h>

struct dl_sample {
	uint32_t size;
	uint16_t instruction_latency, pipeline_latency;
	uint64_t ip;
	int32_t pid, tid;
	uint64_t time, addr, id, stream_id, period, weight, transaction, instructions, cycles;
	int32_t cpu;
	uint32_t flags;
	uint64_t data_src, phys_addr, data_page_size, code_page_size, cgroup;
	uint8_t mode, names_addr;
	uint16_t misc;
	uint32_t raw_size;
	const void *raw;
	uint64_t branch_count;
	const void *branches;
	uint64_t chain_length;
	const uint64_t *chain;
	const char *event;
	int32_t machine_pid, vcpu;
};

struct dl_place {
	uint32_t size; /* filters of the first version have no `reserved` */
	uint32_t symbol_offset;
	const char *symbol;
	uint64_t address, symbol_start, symbol_end;
	const char *object;
	uint8_t binding, is_64_bit, is_kernel;
	uint32_t build_id_size;
	const uint8_t *build_id;
	uint8_t filtered;
	const char *comm;
	void *reserved;
};

/* The start of a filter's perf_dlfilter_fns. Each takes the context that the filter's functions were given. */
struct dl_services {
	const struct dl_place *(*place_of_ip)(void *context);
	const struct dl_place *(*place_of_addr)(void *context);
	char **(*arguments)(void *context, int *count);
	int32_t (*find_place)(void *context, uint64_t address, struct dl_place *place);
	const uint8_t *(*instruction)(void *context, uint32_t *size);
	const char *(*source_line)(void *context, uint32_t *line);
	void *(*attr)(void *context);
	int32_t (*read_code)(void *context, uint64_t ip, void *buffer, uint32_t size);
	void (*release_place)(void *context, struct dl_place *place);
};

/* A negative result is an error. A judge gives 0 to keep the sample, and 1 to drop it. */
typedef int dl_start(void **data, void *context);
typedef int dl_stop(void *data, void *context);
typedef int dl_judge(void *data, const struct dl_sample *sample, void *context);
typedef const char *dl_describe(const char **at_length);
