#include "live/events/trace_events.h"

int64_t host_tracepoint_id(struct host *host, const char *system, const char *name)
{
	const char *tracefs = host_tracefs(host);
	return tracefs ? host_number(host, -1, "%s/events/%s/%s/id", tracefs, system, name) : -1;
}

static bool host_has_tracepoint(struct host *host, const char *system, const char *name)
{
	return host_tracepoint_id(host, system, name) >= 0;
}

enum sift_status choose_scheduler_events(struct host *host, const char **events, struct sift_error *err)
{
	*events = arena_printf(&host->arena,
			       "sched:sched_switch,sched:sched_stat_runtime,sched:sched_process_fork,"
			       "sched:sched_wakeup_new,sched:sched_migrate_task,sched:sched_%s%s",
			       host_has_tracepoint(host, "sched", "sched_waking") ? "waking" : "wakeup",
			       host_has_tracepoint(host, "sched", "sched_stat_wait")
				       ? ",sched:sched_stat_wait,sched:sched_stat_sleep,sched:sched_stat_iowait"
				       : "");
	TRY_ALLOC(*events, err);
	return SIFT_OK;
}

enum sift_status choose_lock_events(struct host *host, const char **events, struct sift_error *err)
{
	bool has_lockdep = host_has_tracepoint(host, "lock", "lock_contended");
	if (!has_lockdep && host_tracefs(host) && !host_has_tracepoint(host, "lock", "contention_begin"))
		return fail(err, SIFT_UNSUPPORTED,
			    "this kernel has no tracepoints for locks; they take Linux 5.19, or CONFIG_LOCK_STAT");
	*events = has_lockdep ? "lock:lock_acquire,lock:lock_acquired,lock:lock_contended,lock:lock_release"
			      : "lock:contention_begin,lock:contention_end";
	return SIFT_OK;
}

enum sift_status choose_syscall_events(struct host *host, const char **events, struct sift_error *err)
{
	(void)host, (void)err;
	*events = "raw_syscalls:sys_enter,raw_syscalls:sys_exit";
	return SIFT_OK;
}
