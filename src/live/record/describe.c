#include "live/record/describe.h"

#include <inttypes.h>
#include <time.h>

#include <perfsift/perfsift.h>

#include "base/interner.h"

#define NODE_DIRECTORY "/sys/devices/system/node"

static void put_text(struct writer *writer, enum feature feature, const char *text)
{
	if (text && *text)
		pack_feature_string(writer_feature(writer, feature), text);
}

static void describe_cpu_model(struct host *host, struct writer *writer)
{
	const char *info = host_text(host, "/proc/cpuinfo"), *name = host_field(host, info, "model name");
	put_text(writer, FEATURE_CPUDESC, *name ? name : host_field(host, info, "cpu"));
	if (host->arch == ARCH_X86)
		put_text(writer, FEATURE_CPUID,
			 arena_printf(&host->arena, "%s,%s,%s,%s", host_field(host, info, "vendor_id"),
				      host_field(host, info, "cpu family"), host_field(host, info, "model"),
				      host_field(host, info, "stepping")));
	else
		put_text(writer, FEATURE_CPUID, host_text(host, CPU_DIRECTORY "/cpu0/regs/identification/midr_el1"));
}

static void describe_command_line(char *const *words, struct writer *writer)
{
	/* In a pipe it has to fit one record. */
	enum { MOST_SIZE = 60000, MOST_PADDING = 68 };
	uint32_t count = 0;
	for (size_t size = 0; words[count] && (size += strlen(words[count]) + MOST_PADDING) < MOST_SIZE;)
		count++;
	struct packer *packer = writer_feature(writer, FEATURE_CMDLINE);
	pack_u32(packer, count + 1);
	pack_feature_string(packer, "perfsift");
	for (size_t i = 0; i < count; i++)
		pack_feature_string(packer, words[i]);
}

static void pack_sibling_lists(const struct plan *plan, const char *file, struct packer *packer)
{
	AUTO(interner_free) struct interner lists = { 0 };
	vec_each(cpu, &plan->cpus)
		intern_string(&lists, host_text(plan->host, CPU_DIRECTORY "/cpu%d/topology/%s", *cpu, file));
	pack_u32(packer, (uint32_t)lists.entries.count);
	vec_each(list, &lists.entries)
		pack_feature_string(packer, (const char *)list->data);
}

static void describe_cpus(const struct plan *plan, struct writer *writer)
{
	struct host *host = plan->host;
	AUTO_VEC struct ranges present = { 0 };
	struct sift_error unread;
	uint32_t count = (uint32_t)vec_last(&plan->cpus) + 1;
	if (parse_ranges("", host_text(host, CPU_DIRECTORY "/present"), &present, &unread) == SIFT_OK && present.count)
		count = MAX(count, (uint32_t)vec_last(&present).last + 1);
	pack_u32(writer_feature(writer, FEATURE_NRCPUS), count);
	pack_u32(writer_feature(writer, FEATURE_NRCPUS), (uint32_t)plan->cpus.count);

	struct packer *packer = writer_feature(writer, FEATURE_CPU_TOPOLOGY);
	pack_sibling_lists(plan, "core_siblings_list", packer);
	pack_sibling_lists(plan, "thread_siblings_list", packer);
	for (uint32_t cpu = 0; cpu < count; cpu++) {
		pack_s32(packer, (int32_t)host_number(host, -1, CPU_DIRECTORY "/cpu%u/topology/core_id", cpu));
		pack_s32(packer,
			 (int32_t)host_number(host, -1, CPU_DIRECTORY "/cpu%u/topology/physical_package_id", cpu));
	}
}

/* A cache that several CPUs share is listed once, under the first of them. */
static void describe_caches(const struct plan *plan, struct writer *writer)
{
	static const char *const numbers[] = { "level", "coherency_line_size", "number_of_sets",
					       "ways_of_associativity" };
	static const char *const texts[] = { "type", "size", "shared_cpu_list" };
	struct host *host = plan->host;
	AUTO(packer_free) struct packer caches = { .big_endian = HOST_BIG_ENDIAN };
	uint32_t count = 0;
	vec_each(cpu, &plan->cpus) {
		struct name_list found = host_glob(host, CPU_DIRECTORY "/cpu%d/cache/index[0-9]*", *cpu);
		for (size_t i = 0; i < found.count; i++) {
			const char *cache =
				arena_printf(&host->arena, CPU_DIRECTORY "/cpu%d/cache/%s", *cpu, found.names[i]);
			if (!cache || strtol(host_text(host, "%s/shared_cpu_list", cache), NULL, 10) != *cpu)
				continue;
			for (size_t j = 0; j < COUNT_OF(numbers); j++)
				pack_u32(&caches, (uint32_t)host_number(host, 0, "%s/%s", cache, numbers[j]));
			for (size_t j = 0; j < COUNT_OF(texts); j++)
				pack_feature_string(&caches, host_text(host, "%s/%s", cache, texts[j]));
			count++;
		}
	}
	if (!count)
		return;
	struct packer *packer = writer_feature(writer, FEATURE_CACHE);
	pack_u32(packer, 1);
	pack_u32(packer, count);
	out_append(&packer->out, &caches.out);
}

static uint64_t number_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);
	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

static void describe_memory(struct host *host, struct writer *writer)
{
	pack_u64(writer_feature(writer, FEATURE_TOTAL_MEM),
		 number_after(host_text(host, "/proc/meminfo"), "MemTotal:"));
	struct name_list nodes = host_glob(host, NODE_DIRECTORY "/node[0-9]*");
	if (!nodes.count)
		return;
	struct packer *packer = writer_feature(writer, FEATURE_NUMA_TOPOLOGY);
	pack_u32(packer, (uint32_t)nodes.count);
	for (size_t i = 0; i < nodes.count; i++) {
		const char *memory = host_text(host, NODE_DIRECTORY "/%s/meminfo", nodes.names[i]);
		pack_u32(packer, (uint32_t)number_after(nodes.names[i], "node"));
		pack_u64(packer, number_after(memory, "MemTotal:"));
		pack_u64(packer, number_after(memory, "MemFree:"));
		pack_feature_string(packer, host_text(host, NODE_DIRECTORY "/%s/cpulist", nodes.names[i]));
	}
}

/* False, with nothing packed, if the PMU tells none. */
static bool pack_capabilities(struct host *host, const char *pmu, struct packer *packer)
{
	struct name_list caps = host_glob(host, PMU_DIRECTORY "/%s/caps/*", pmu);
	if (caps.count)
		pack_u32(packer, (uint32_t)caps.count);
	for (size_t i = 0; i < caps.count; i++) {
		pack_feature_string(packer, caps.names[i]);
		pack_feature_string(packer, host_text(host, PMU_DIRECTORY "/%s/caps/%s", pmu, caps.names[i]));
	}
	return caps.count;
}

static void put_list(struct writer *writer, enum feature feature, uint32_t count, const struct packer *entries)
{
	pack_u32(writer_feature(writer, feature), count);
	out_append(&writer_feature(writer, feature)->out, &entries->out);
}

static void describe_capabilities(struct host *host, struct name_list pmus, struct writer *writer)
{
	AUTO(packer_free) struct packer core = { .big_endian = HOST_BIG_ENDIAN }, others = core;
	uint32_t count = 0;
	if (pack_capabilities(host, "cpu", &core))
		out_append(&writer_feature(writer, FEATURE_CPU_PMU_CAPS)->out, &core.out);
	for (size_t i = 0; i < pmus.count; i++) {
		if (!same_text(pmus.names[i], "cpu") && pack_capabilities(host, pmus.names[i], &others)) {
			pack_feature_string(&others, pmus.names[i]);
			count++;
		}
	}
	if (count)
		put_list(writer, FEATURE_PMU_CAPS, count, &others);
}

static void describe_kinds_of_core(struct host *host, struct name_list pmus, struct writer *writer)
{
	AUTO(packer_free) struct packer kinds = { .big_endian = HOST_BIG_ENDIAN };
	uint32_t count = 0;
	for (size_t i = 0; i < pmus.count; i++) {
		const char *cpus = host_text(host, PMU_DIRECTORY "/%s/cpus", pmus.names[i]);
		if (!*cpus)
			continue;
		pack_feature_string(&kinds, pmus.names[i]);
		pack_feature_string(&kinds, cpus);
		count++;
	}
	if (count > 1)
		put_list(writer, FEATURE_HYBRID_TOPOLOGY, count, &kinds);
}

static void describe_pmus(struct host *host, struct writer *writer)
{
	struct name_list pmus = host_glob(host, PMU_DIRECTORY "/*");
	struct packer *packer = writer_feature(writer, FEATURE_PMU_MAPPINGS);
	pack_u32(packer, (uint32_t)pmus.count);
	for (size_t i = 0; i < pmus.count; i++) {
		pack_u32(packer, (uint32_t)host_number(host, -1, PMU_DIRECTORY "/%s/type", pmus.names[i]));
		pack_feature_string(packer, pmus.names[i]);
	}
	describe_capabilities(host, pmus, writer);
	describe_kinds_of_core(host, pmus, writer);
}

static void describe_clock(int32_t clock, struct writer *writer)
{
	struct timespec resolution, wall, own;
	if (clock_getres(clock, &resolution) || clock_gettime(CLOCK_REALTIME, &wall) || clock_gettime(clock, &own))
		return;
	pack_u64(writer_feature(writer, FEATURE_CLOCKID), nanoseconds(resolution));
	struct packer *packer = writer_feature(writer, FEATURE_CLOCK_DATA);
	pack_u32(packer, 1);
	pack_s32(packer, clock);
	pack_u64(packer, nanoseconds(wall));
	pack_u64(packer, nanoseconds(own));
}

void describe_host(const struct plan *plan, bool piped, struct writer *writer)
{
	struct host *host = plan->host;
	put_text(writer, FEATURE_HOSTNAME, host_text(host, "/proc/sys/kernel/hostname"));
	put_text(writer, FEATURE_OSRELEASE, host_text(host, "/proc/sys/kernel/osrelease"));
	put_text(writer, FEATURE_VERSION, arena_printf(&host->arena, "perfsift %s", sift_version()));
	put_text(writer, FEATURE_ARCH, host->machine);
	describe_command_line(plan->options->command_line, writer);
	describe_cpu_model(host, writer);
	describe_cpus(plan, writer);
	describe_caches(plan, writer);
	/* An older perf skips a feature that it does not know in a file, but fails on it in a pipe. */
	int64_t line_size = host_number(host, 0, CPU_DIRECTORY "/cpu0/cache/index0/coherency_line_size");
	if (line_size && !piped)
		pack_u32(writer_feature(writer, FEATURE_CLN_SIZE), (uint32_t)line_size);
	describe_memory(host, writer);
	describe_pmus(host, writer);
	if (plan->options->clock)
		describe_clock(plan->events.items[0].attr.clockid, writer);
	if (plan->options->branch_filter)
		writer_feature(writer, FEATURE_BRANCH_STACK);
}

static void pack_name(struct packer *packer, const char *name)
{
	out_bytes(&packer->out, name, strlen(name) + 1);
}

static void pack_counted(struct packer *packer, struct span text)
{
	pack_u64(packer, text.size);
	pack_bytes(packer, text);
}

void describe_tracepoints(const struct plan *plan, struct writer *writer)
{
	uint32_t count = 0;
	vec_each(event, &plan->events)
		count += event->tracepoint != NULL;
	if (!count)
		return;
	struct host *host = plan->host;
	const char *tracefs = host_tracefs(host) ?: "";
	struct packer *packer = writer_feature(writer, FEATURE_TRACING_DATA);
	out_text(&packer->out, "\x17\x08\x44tracing");
	pack_name(packer, "0.6");
	pack_u8(packer, HOST_BIG_ENDIAN);
	pack_u8(packer, sizeof(long));
	pack_s32(packer, getpagesize());
	pack_name(packer, "header_page");
	pack_counted(packer, host_bytes(host, "%s/events/header_page", tracefs));
	pack_name(packer, "header_event");
	pack_counted(packer, host_bytes(host, "%s/events/header_event", tracefs));
	pack_u32(packer, 0); /* ftrace's own events */
	/* A system may be listed more than once, so each tracepoint gets an entry of its own. */
	pack_u32(packer, count);
	vec_each(event, &plan->events) {
		if (!event->tracepoint)
			continue;
		pack_name(packer, event->tracepoint_system);
		pack_u32(packer, 1);
		pack_counted(packer, host_bytes(host, "%s/events/%s/%s/format", tracefs, event->tracepoint_system,
						event->tracepoint));
	}
	struct span formats = host_bytes(host, "%s/printk_formats", tracefs);
	pack_u32(packer, 0); /* kallsyms */
	pack_u32(packer, (uint32_t)formats.size);
	pack_bytes(packer, formats);
	pack_u64(packer, 0); /* the names of tasks */
}
