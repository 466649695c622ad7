/* The tasks and CPUs that are measured. */
#include <inttypes.h>
#include <pwd.h>

#include "live/events/plan.h"

static bool add_thread(struct plan *plan, int32_t tid)
{
	vec_each(known, &plan->threads) {
		if (*known == tid)
			return true;
	}
	return vec_append(&plan->threads, tid);
}

bool plan_list_threads(struct plan *plan, int32_t pid)
{
	struct id_list tasks = host_threads(plan->host, pid);
	for (size_t i = 0; i < tasks.count; i++) {
		if (!add_thread(plan, tasks.items[i]))
			return false;
	}
	return true;
}

static enum sift_status add_task(struct plan *plan, uint64_t id, bool whole_process, struct sift_error *err)
{
	const char *status = host_text(plan->host, "/proc/%" PRIu64 "/status", id);
	int32_t pid = (int32_t)strtol(host_field(plan->host, status, "Tgid"), NULL, 10);
	if (!pid)
		return fail(err, SIFT_IO, "there is no %s %" PRIu64, whole_process ? "process" : "thread", id);
	TRY_ALLOC(whole_process ? plan_list_threads(plan, pid) : add_thread(plan, (int32_t)id), err);
	if (!plan->threads.count)
		return fail(err, SIFT_IO, "the process %d has ended", pid);
	vec_each(known, &plan->processes) {
		if (*known == pid)
			return SIFT_OK;
	}
	TRY_ALLOC(vec_append(&plan->processes, pid), err);
	return SIFT_OK;
}

static enum sift_status add_tasks(struct plan *plan, const char *list, bool whole_processes, struct sift_error *err)
{
	AUTO_VEC struct ranges ids = { 0 };
	TRY(parse_ranges(whole_processes ? "--pid" : "--tid", list, &ids, err));
	vec_each(range, &ids) {
		for (uint64_t id = range->first; id <= range->last; id++)
			TRY(add_task(plan, id, whole_processes, err));
	}
	return SIFT_OK;
}

static enum sift_status list_cpus(struct plan *plan, struct sift_error *err)
{
	AUTO_VEC struct ranges online = { 0 };
	plan->online = host_text(plan->host, CPU_DIRECTORY "/online");
	TRY(parse_ranges(CPU_DIRECTORY "/online", plan->online, &online, err));
	vec_each(range, &online) {
		for (uint64_t cpu = range->first; cpu <= MIN(range->last, MOST_CPUS); cpu++)
			TRY_ALLOC(vec_append(&plan->cpus, (int32_t)cpu), err);
	}
	if (!plan->cpus.count)
		return fail(err, SIFT_IO, "cannot read " CPU_DIRECTORY "/online; is sysfs mounted?");
	TRY(parse_ranges("--cpu", plan->options->cpus, &plan->chosen, err));
	vec_each(range, &plan->chosen) {
		for (uint64_t cpu = range->first; cpu <= range->last; cpu++) {
			if (!ranges_hold(&online, cpu))
				return fail(err, SIFT_INVALID, "CPU %" PRIu64 " is not online", cpu);
		}
	}
	return SIFT_OK;
}

static bool is_empty(const char *list)
{
	return list && !*list;
}

static enum sift_status add_tasks_of_user(struct plan *plan, const char *user, struct sift_error *err)
{
	uint64_t uid;
	if (!parse_whole_number(user, 10, &uid)) {
		const struct passwd *entry = getpwnam(user);
		if (!entry)
			return fail(err, SIFT_INVALID, "there is no user '%s'", user);
		uid = entry->pw_uid;
	}
	struct id_list all = host_processes(plan->host);
	for (size_t i = 0; i < all.count; i++) {
		int32_t pid = all.items[i];
		const char *owner = host_task_field(plan->host, pid, "Uid");
		if (*owner && strtoull(owner, NULL, 10) == uid && pid != getpid())
			TRY_ALLOC(plan_list_threads(plan, pid) && vec_append(&plan->processes, pid), err);
	}
	return plan->threads.count ? SIFT_OK : fail(err, SIFT_IO, "the user %s has no process", user);
}

static bool has_cgroups(const struct live_options *options)
{
	vec_each(qualifier, &options->qualifiers)
		if (qualifier->kind == QUALIFY_CGROUPS)
			return true;
	return false;
}

enum sift_status plan_targets(struct plan *plan, struct sift_error *err)
{
	const struct live_options *options = plan->options;
	/* An unset shell variable must not change what is recorded. */
	if (is_empty(options->pids) || is_empty(options->tids) || is_empty(options->cpus) || is_empty(options->user))
		return fail(err, SIFT_INVALID, "the list after -p, -t, -u or -C is empty");
	plan->system_wide = options->all_cpus || options->cpus || has_cgroups(options);
	if (plan->system_wide && (options->pids || options->tids || options->user || options->per_thread))
		return fail(err, SIFT_INVALID,
			    "-a, -C and -G take every task, so they do not go with -p, -t, -u or --per-thread");
	TRY(add_tasks(plan, options->pids, true, err));
	TRY(add_tasks(plan, options->tids, false, err));
	if (options->user)
		TRY(add_tasks_of_user(plan, options->user, err));
	if (plan_follows_command(plan) && !options->command[0])
		return fail(err, SIFT_INVALID, "say what to record: a command, -p PID, -t TID, -a or -C CPU");
	return list_cpus(plan, err);
}
