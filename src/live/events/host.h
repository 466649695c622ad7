/* The machine that records. All that the recorder asks of it goes through here, so that a test can stand in for it. */
#pragma once

#include <stdio.h>

#include "arch/arch.h"
#include "base/arena.h"
#include "base/ranges.h"
#include "file/attr.h"

#define PMU_DIRECTORY "/sys/bus/event_source/devices"
#define CPU_DIRECTORY "/sys/devices/system/cpu"

struct host {
	const char *root; /* goes before /sys and /proc */
	const char *machine;
	enum arch arch;
	/* perf_event_open() and ioctl() */
	int (*open_event)(uint8_t attr[ATTR_KNOWN_SIZE], int32_t pid, int32_t cpu, int group_fd, uint32_t flags);
	int (*control)(int fd, unsigned long request, uintptr_t argument);
	struct arena arena; /* holds all that the functions below give */
};

struct name_list {
	const char **names;
	size_t count;
};

struct id_list {
	int32_t *items;
	size_t count;
};

struct host this_host(void);
/* The same host with an arena of its own, for texts that are soon done with. */
struct host host_for_a_moment(const struct host *host);
void host_free(struct host *host);

struct event_target {
	int32_t task, cpu; /* -1 for any */
	bool is_cgroup;	   /* `task` is a descriptor of a cgroup's directory */
};

/* A descriptor, or -1 and errno. The attr is sent at its smallest size. */
int host_open_event(const struct host *host, struct attr attr, struct event_target target, int group_fd);
/* Whether the kernel accepts this event on the calling thread. */
bool host_accepts(const struct host *host, struct attr attr);

/* Each takes a path as a printf format. A file that cannot be read is empty. */
struct span host_bytes(struct host *host, const char *format, ...) PRINTF_LIKE(2);
/* Without the last newline. */
char *host_text(struct host *host, const char *format, ...) PRINTF_LIKE(2);
/* `absent` unless the file starts with a number. */
int64_t host_number(struct host *host, int64_t absent, const char *format, ...) PRINTF_LIKE(3);
/* The last parts of the paths that match a pattern, sorted. */
struct name_list host_glob(struct host *host, const char *format, ...) PRINTF_LIKE(2);

/* What follows "KEY:" at the start of a line, as in /proc/cpuinfo; "" if there is no such line. */
const char *host_field(struct host *host, const char *text, const char *key);
/* Where tracefs is mounted, or NULL if it is not or may not be read. */
const char *host_tracefs(struct host *host);

/* Where the cgroups that events can be tied to are mounted, or NULL. */
const char *host_cgroup_root(struct host *host);

struct id_list host_processes(struct host *host);
struct id_list host_threads(struct host *host, int32_t pid);
/* A field of the thread's status file; "" if it has none or is gone. */
const char *host_task_field(struct host *host, int32_t tid, const char *key);
/* False once the thread has ended, even if nobody has waited for it. */
bool host_task_runs(const struct host *host, int32_t tid);
