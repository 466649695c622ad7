#include "live/stat/metrics.h"

#include <math.h>

#define CLOCK "clock"

static const struct metric metrics[] = {
	{ "cs_per_second", "cs/sec", "Context switches for each second on a CPU", 0, "context-switches", NULL, CLOCK,
	  1e3 },
	{ "migrations_per_second", "migrations/sec", "Moves to another CPU for each second on one", 0, "cpu-migrations",
	  NULL, CLOCK, 1e3 },
	{ "page_faults_per_second", "faults/sec", "Page faults for each second on a CPU", 0, "page-faults", NULL, CLOCK,
	  1e3 },
	{ "CPUs_utilized", "CPUs", "How many CPUs were busy, on average", 0, CLOCK, NULL, "duration_time", 1e6 },
	{ "l1d_miss_rate", "%", "The share of loads that missed the first cache", 1, "L1-dcache-load-misses", NULL,
	  "L1-dcache-loads", 100 },
	{ "llc_miss_rate", "%", "The share of the last cache's loads that missed it", 1, "LLC-load-misses", NULL,
	  "LLC-loads", 100 },
	{ "branch_miss_rate", "%", "The share of branches that were predicted wrongly", 0, "branch-misses", NULL,
	  "branches", 100 },
	{ "branch_frequency", "M/sec", "Branches for each second on a CPU", 0, "branches", NULL, CLOCK, 1e-3 },
	{ "cycles_frequency", "GHz", "The mean rate of the core's clock", 0, "cpu-cycles", NULL, CLOCK, 1e-6 },
	{ "insn_per_cycle", "instructions", "Instructions completed in a cycle", 0, "instructions", NULL, "cpu-cycles",
	  1 },
	{ "frontend_cycles_idle", "", "The part of the cycles that lacked instructions", 0, "stalled-cycles-frontend",
	  NULL, "cpu-cycles", 1 },
	{ "backend_cycles_idle", "", "The part of the cycles in which instructions waited", 0, "stalled-cycles-backend",
	  NULL, "cpu-cycles", 1 },
	{ "stalled_cycles_per_instruction", "", "The more frequent kind of stall, for each instruction", 0,
	  "stalled-cycles-backend", "stalled-cycles-frontend", "instructions", 1 },
	{ "l1i_miss_rate", "%", "The share of fetches that missed the first cache", 2, "L1-icache-load-misses", NULL,
	  "L1-icache-loads", 100 },
	{ "dtlb_miss_rate", "%", "The share of loads that missed the TLB", 2, "dTLB-load-misses", NULL, "dTLB-loads",
	  100 },
	{ "itlb_miss_rate", "%", "The share of fetches that missed the TLB", 2, "iTLB-load-misses", NULL, "iTLB-loads",
	  100 },
	{ "l1_prefetch_miss_rate", "%", "The share of prefetches that missed the first cache", 3,
	  "L1-dcache-prefetch-misses", NULL, "L1-dcache-prefetches", 100 },
};

const struct metric *metric_at(size_t index)
{
	return index < COUNT_OF(metrics) ? &metrics[index] : NULL;
}

enum sift_status choose_metrics(bool usual, uint32_t detail, const char *names, uint64_t *chosen,
				struct sift_error *err)
{
	for (size_t i = 0; i < COUNT_OF(metrics); i++)
		*chosen |= (metrics[i].detail ? metrics[i].detail <= detail : usual) ? BIT(i) : 0;
	for (const char *name = names; name; name = *name ? name + 1 : NULL) {
		size_t length = strcspn(name, ","), i = 0;
		while (i < COUNT_OF(metrics) &&
		       (strlen(metrics[i].name) != length || strncasecmp(metrics[i].name, name, length) != 0))
			i++;
		if (i == COUNT_OF(metrics))
			return fail(err, SIFT_INVALID,
				    "there is no metric '%.*s'; `perfsift list metric` shows those that there are",
				    (int)length, name);
		*chosen |= BIT(i);
		name += length;
	}
	return SIFT_OK;
}

void print_metric_events(struct out *out, uint64_t chosen, bool system_wide)
{
	const char *names[3 * COUNT_OF(metrics)];
	size_t count = 0;
	/* Those that have a metric beside them come first. */
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		const struct metric *metric = &metrics[i % COUNT_OF(metrics)];
		const char *name = (const char *[]){ metric->dividend, metric->other_dividend,
						     metric->divisor }[i / COUNT_OF(metrics)];
		bool needless =
			!name || !(chosen & BIT(metric - metrics)) || same_text(name, tool_event_name(TOOL_DURATION));
		for (size_t j = 0; !needless && j < count; j++)
			needless = same_text(names[j], name);
		if (needless)
			continue;
		out_printf(out, "%s%s", count ? "," : "",
			   !same_text(name, CLOCK) ? name
			   : system_wide	   ? "cpu-clock"
						   : "task-clock");
		names[count++] = name;
	}
}

static bool is_named(const struct planned_event *event, const char *name)
{
	struct attr attr = { 0 };
	if (same_text(name, CLOCK))
		return is_clock(event);
	/* The upper half of a config names the kind of core. */
	return !event->tool && find_generic_event(name, &attr) && attr.type == event->attr.type &&
	       attr.config == (uint32_t)event->attr.config;
}

bool metric_is_of(const struct metric *metric, const struct planned_event *event)
{
	return is_named(event, metric->dividend);
}

/* Of the last event of that name which counts where `peer` does: those of a metric come after those of -e. */
static double value_of(const struct count_table *table, const char *name, const struct planned_event *peer,
		       size_t place)
{
	if (same_text(name, tool_event_name(TOOL_DURATION)))
		return (double)table->times[TOOL_DURATION];
	for (size_t i = table->plan->events.count; i--;) {
		const struct planned_event *event = &table->plan->events.items[i];
		if (is_named(event, name) && (is_clock(event) || event->attr.config >> 32 == peer->attr.config >> 32) &&
		    same_text(event->cgroup ?: "", peer->cgroup ?: ""))
			return is_uncounted(count_at(table, i, place)) ? NAN : count_at(table, i, place)->value;
	}
	return NAN;
}

double metric_value(const struct metric *metric, const struct count_table *table, size_t event, size_t place)
{
	const struct planned_event *own = &table->plan->events.items[event];
	double dividend = value_of(table, metric->dividend, own, place),
	       divisor = value_of(table, metric->divisor, own, place);
	if (same_text(metric->divisor, CLOCK) && counts_on_some_cores(table->plan, own))
		divisor = (double)count_at(table, event, place)->running / 1e6;
	if (metric->other_dividend)
		dividend = fmax(dividend, value_of(table, metric->other_dividend, own, place));
	return divisor > 0 ? dividend / divisor * metric->factor : NAN;
}
