/* The tracepoints that `sched record`, `lock record` and `trace record` take. */
#pragma once

#include "base/error.h"
#include "live/events/host.h"

/* -1 if the kernel lacks it, or tracefs may not be read. */
int64_t host_tracepoint_id(struct host *host, const char *system, const char *name);

/* Each gives those that this kernel has, as -e takes them. The text lives in the host's arena. */
typedef enum sift_status tracepoint_chooser(struct host *host, const char **events, struct sift_error *err);
MUST_CHECK tracepoint_chooser choose_scheduler_events, choose_lock_events, choose_syscall_events;
