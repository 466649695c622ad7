/* An x86 and an Arm machine as made hosts, and short ways to record there. */
#pragma once

#include "support/made_host.h"

enum { SPE_TYPE = 10 };

static struct made_host *host;

static inline struct perf_event_attr attr_of(size_t index)
{
	assert_in_range(index + 1, 1, host->count);
	return host->opened[index].attr;
}

/* Gives the first event's attr. */
#define recorded(...)                                                                                                  \
	({                                                                                                             \
		if (record_there(__VA_ARGS__) != SIFT_OK)                                                              \
			fail_msg("%s", host->messages);                                                                \
		attr_of(0);                                                                                            \
	})

#define assert_refused(words, ...)                                                                                     \
	do {                                                                                                           \
		assert_int_not_equal(record_there(__VA_ARGS__), SIFT_OK);                                              \
		assert_contains(host->messages, words);                                                                \
	} while (0)

static inline void make_x86(void)
{
	host = make_host("x86_64");
	host_pmu("cpu", PERF_TYPE_RAW, "format/event", "config:0-7,32-35", "format/umask", "config:8-15", "format/inv",
		 "config:23", "format/ldlat", "config1:0-15", "events/mem-loads", "event=0xcd,umask=0x1,ldlat=3",
		 "caps/branches", "32");
}

static inline void make_arm(void)
{
	host = make_host("aarch64");
	host_pmu("arm_spe_0", SPE_TYPE, "format/ts_enable", "config:0", "format/pa_enable", "config:1",
		 "format/load_filter", "config:33", "format/min_latency", "config2:0-11", "format/inv_event_filter",
		 "config3:0-63", "caps/min_interval", "1024", "cpumask", "0-1");
	for (int cpu = 0; cpu < 2; cpu++)
		host_file(textf(CPU_DIRECTORY "/cpu%d/regs/identification/midr_el1", cpu), "0x00000000413fd0c1");
}

/* Each opening but the tracker's, as "CPU type config", with a + before a member of a group. */
static inline const char *openings(void)
{
	const char *text = "";
	for (const struct opening *at = host->opened; at < host->opened + host->count; at++)
		if (at->attr.type != PERF_TYPE_SOFTWARE || at->attr.config != PERF_COUNT_SW_DUMMY)
			text = textf("%s%s%d %u %llx\n", text, at->group_fd < 0 ? "" : "+", at->cpu, at->attr.type,
				     at->attr.config);
	return text;
}
