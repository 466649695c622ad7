/*
 * A machine that a test makes: a tree of /sys and /proc files, and a kernel that only takes notes. Its events are
 * memory files, so the recorder runs from start to end and nothing is really sampled.
 */
#pragma once

#include <linux/perf_event.h>

#include "live/events/plan.h"
#include "support/programs.h"

/* The attr is seen through the system's header, not through our own structure. */
struct opening {
	union {
		struct perf_event_attr attr;
		uint8_t bytes[256];
	};
	int32_t pid, cpu;
	int group_fd, fd;
	int output_fd; /* as PERF_EVENT_IOC_SET_OUTPUT set it, else -1 */
	uint32_t flags;
	const char *filter;
	bool enabled;
};

struct made_host {
	const char *root, *machine;
	int (*refusal)(const struct opening *opening); /* gives an errno, or 0 to accept; NULL accepts all */
	struct span records, trace;		       /* what waits in CPU 0's buffers, across their ends */

	/* Of the last recording. Trial events, which have no CPU, are left out. */
	struct opening opened[64];
	size_t count;
	const char *path, *messages;
};

/* It has two CPUs and no PMU, and replaces the one before. `machine` is as uname gives it. */
struct made_host *make_host(const char *machine);
/* For the calls that take one. */
struct host as_host(void);
void host_file(const char *path, const char *text);
/* A directory of the PMU with its type, and then pairs of a file's name and text. */
#define host_pmu(name, type, ...) host_pmu_from(name, type, STRINGS(__VA_ARGS__))
void host_pmu_from(const char *name, uint32_t type, const char *const *files);

/* Records `true` by default. `event` is for -e, or NULL; the other arguments are members of struct live_options. */
#define record_there(event, ...) record_with(event, (struct live_options){ __VA_ARGS__ })
enum sift_status record_with(const char *event, struct live_options options);
/* As -e takes them, or the message of the refusal. */
const char *access_events_there(bool loads, bool stores);
/* What -I? or --user-regs=? would list. */
const char *registers_there(bool at_interrupt);
