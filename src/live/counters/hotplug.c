#include "live/counters/hotplug.h"

#include <inttypes.h>

/* Adds the CPUs of one list that the other lacks. */
static enum sift_status subtract(const char *list, const char *less, struct ranges *rest, struct sift_error *err)
{
	AUTO_VEC struct ranges all = { 0 };
	AUTO_VEC struct ranges known = { 0 };
	TRY(parse_ranges(CPU_DIRECTORY, *list ? list : NULL, &all, err));
	TRY(parse_ranges(CPU_DIRECTORY, *less ? less : NULL, &known, err));
	vec_each(range, &all)
		for (uint64_t cpu = range->first; cpu <= MIN(range->last, MOST_CPUS); cpu++)
			TRY_ALLOC(ranges_hold(&known, cpu) || vec_append(rest, (struct range){ cpu, cpu }), err);
	return SIFT_OK;
}

void cover_offline_cpus(struct counters *counters, int32_t command_pid)
{
	const struct plan *plan = counters->plan;
	AUTO_VEC struct ranges offline = { 0 };
	struct sift_error err;
	/* They most likely stay offline, so a failure, as for locked memory, is not worth a word. */
	enum sift_status status =
		subtract(host_text(plan->host, CPU_DIRECTORY "/present"), plan->online, &offline, &err);
	for (size_t i = 0; status == SIFT_OK && i < offline.count; i++)
		status = counters_add_cpu(counters, (int32_t)offline.items[i].first, command_pid, &err);
}

enum sift_status find_new_cpus(struct plan *plan, struct ranges *arrived, struct sift_error *err)
{
	AUTO(host_free) struct host host = host_for_a_moment(plan->host);
	const char *online = host_text(&host, CPU_DIRECTORY "/online");
	if (!*online || same_text(online, plan->online))
		return SIFT_OK;
	TRY(subtract(online, plan->online, arrived, err));
	TRY_ALLOC(plan->online = arena_string(&plan->host->arena, online), err);
	return SIFT_OK;
}

void cover_new_cpus(struct counters *counters, const struct ranges *arrived, bool paused)
{
	struct sift_error err;
	vec_each(cpu, arrived)
		if (counters_add_cpu(counters, (int32_t)cpu->first, 0, &err) != SIFT_OK)
			notes_add(counters->plan->notes, NOTE_WARNING,
				  "CPU %" PRIu64 " came online, but was not sampled: %s", cpu->first, err.message);
	counters_track(counters, true);
	counters_enable(counters, !paused);
}
