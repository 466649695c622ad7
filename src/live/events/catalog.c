#include "live/events/catalog.h"

#include "live/events/generic.h"
#include "live/events/vendor.h"
#include "symbols/names/nearest.h"

static const struct listed_event named_events[] = {
	{ KIND_HARDWARE, "branch-misses", .description = "Branches that were predicted wrongly" },
	{ KIND_HARDWARE, "branches", .description = "Branch instructions that completed" },
	{ KIND_HARDWARE, "bus-cycles", .description = "Ticks of the bus clock" },
	{ KIND_HARDWARE, "cache-misses", .description = "Misses, on most CPUs of the last cache level" },
	{ KIND_HARDWARE, "cache-references", .description = "Accesses, on most CPUs to the last cache level" },
	{ KIND_HARDWARE, "cycles", .description = "Ticks of the core's clock, whose rate may change" },
	{ KIND_HARDWARE, "instructions", .description = "Instructions that completed" },
	{ KIND_HARDWARE, "ref-cycles", .description = "Ticks at a fixed rate while the core runs" },
	{ KIND_HARDWARE, "stalled-cycles-backend", .description = "Cycles in which instructions waited to execute" },
	{ KIND_HARDWARE, "stalled-cycles-frontend", .description = "Cycles in which no instruction was supplied" },
	{ KIND_SOFTWARE, "alignment-faults", .description = "Unaligned accesses that the kernel had to complete" },
	{ KIND_SOFTWARE, "cgroup-switches", .description = "Switches to a task of another cgroup" },
	{ KIND_SOFTWARE, "context-switches", .description = "Times that a task left its CPU" },
	{ KIND_SOFTWARE, "cpu-clock", .description = "Time, by a timer of each CPU" },
	{ KIND_SOFTWARE, "cpu-migrations", .description = "Times that a task moved to another CPU" },
	{ KIND_SOFTWARE, "dummy", .description = "Never happens; it carries the records of threads and maps" },
	{ KIND_SOFTWARE, "emulation-faults", .description = "Instructions that the kernel had to emulate" },
	{ KIND_SOFTWARE, "major-faults", .description = "Page faults that waited for a device" },
	{ KIND_SOFTWARE, "minor-faults", .description = "Page faults that did not wait for a device" },
	{ KIND_SOFTWARE, "page-faults", .description = "Page faults of both kinds" },
	{ KIND_SOFTWARE, "task-clock", .description = "Time that a task ran" },
	{ KIND_TOOL, "duration_time", .description = "Nanoseconds that the measurement took" },
	{ KIND_TOOL, "system_time", .description = "Nanoseconds that the command ran in the kernel" },
	{ KIND_TOOL, "user_time", .description = "Nanoseconds that the command ran in user code" },
};

bool host_has_event(const struct host *host, const struct listed_event *event)
{
	struct attr attr = { 0 };
	if ((event->kind != KIND_HARDWARE && event->kind != KIND_CACHE) || !find_generic_event(event->name, &attr))
		return true;
	/* Some PMUs want to be told what to leave out, and others cannot leave anything out. */
	struct attr of_user = attr;
	of_user.flags = BIT(ATTR_EXCLUDE_KERNEL) | BIT(ATTR_EXCLUDE_HV) | BIT(ATTR_EXCLUDE_GUEST);
	return host_accepts(host, of_user) || host_accepts(host, attr);
}

static bool add_generic(struct listed_event event, struct event_catalog *catalog)
{
	if (!event.name)
		return false;
	event.alias = generic_event_alias(event.name);
	event.pmu = event.kind == KIND_SOFTWARE ? "software" : event.kind == KIND_TOOL ? "tool" : "cpu";
	return vec_append(catalog, event);
}

static bool list_cache_events(struct host *host, struct event_catalog *catalog)
{
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "branch", "dTLB", "iTLB", "node" };
	static const char *const accesses[] = { "loads",	"load-misses", "stores",
						"store-misses", "prefetches",  "prefetch-misses" };
	for (size_t i = 0; i < COUNT_OF(caches) * COUNT_OF(accesses); i++) {
		const char *name = arena_printf(&host->arena, "%s-%s", caches[i / COUNT_OF(accesses)],
						accesses[i % COUNT_OF(accesses)]);
		if (!add_generic((struct listed_event){ KIND_CACHE, name }, catalog))
			return false;
	}
	return true;
}

static bool list_pmu_events(struct host *host, struct event_catalog *catalog)
{
	struct name_list pmus = host_glob(host, PMU_DIRECTORY "/*");
	for (size_t i = 0; i < pmus.count; i++) {
		struct name_list aliases = host_glob(host, PMU_DIRECTORY "/%s/events/*", pmus.names[i]);
		/* A PMU that traces has terms but no events. */
		for (size_t j = 0; j < MAX(aliases.count, (size_t)(trace_kind_of(pmus.names[i]) != 0)); j++) {
			const char *alias = aliases.count ? aliases.names[j] : "";
			struct listed_event event = { KIND_PMU,
						      arena_printf(&host->arena, "%s/%s/", pmus.names[i], alias),
						      *alias ? alias : NULL, pmus.names[i] };
			/* NAME.scale and the like describe NAME. */
			if (!strchr(alias, '.') && !(event.name && vec_append(catalog, event)))
				return false;
		}
	}
	return true;
}

static bool list_tracepoints(struct host *host, struct event_catalog *catalog)
{
	const char *tracefs = host_tracefs(host);
	struct name_list systems = tracefs ? host_glob(host, "%s/events/*", tracefs) : (struct name_list){ 0 };
	for (size_t i = 0; i < systems.count; i++) {
		struct name_list names = host_glob(host, "%s/events/%s/*", tracefs, systems.names[i]);
		for (size_t j = 0; j < names.count; j++) {
			if (same_text(names.names[j], "enable") || same_text(names.names[j], "filter"))
				continue;
			const char *name = arena_printf(&host->arena, "%s:%s", systems.names[i], names.names[j]);
			if (!name ||
			    !vec_append(catalog, (struct listed_event){ KIND_TRACEPOINT, name, .pmu = "tracepoint" }))
				return false;
		}
	}
	return true;
}

static bool list_kind(struct host *host, enum event_kind kind, struct event_catalog *catalog)
{
	for (size_t i = 0; i < COUNT_OF(named_events); i++)
		if (named_events[i].kind == kind && !add_generic(named_events[i], catalog))
			return false;
	switch (kind) {
	case KIND_TRACEPOINT:
		return list_tracepoints(host, catalog);
	case KIND_CACHE:
		return list_cache_events(host, catalog);
	case KIND_PMU:
		return list_pmu_events(host, catalog);
	case KIND_VENDOR:
		return list_vendor_events(&host->arena, catalog);
	default:
		return true;
	}
}

bool catalog_events(struct host *host, uint64_t kinds, struct event_catalog *catalog)
{
	for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++)
		if (kinds & BIT(kind) && !list_kind(host, kind, catalog))
			return false;
	return true;
}

/* People also leave out a tracepoint's system, or get it wrong. */
static size_t distance_to(const struct listed_event *event, const char *name)
{
	size_t distance =
		MIN(edit_distance(name, event->name), event->alias ? edit_distance(name, event->alias) : SIZE_MAX);
	const char *own = strchr(event->name, ':'), *asked = strchr(name, ':');
	return own ? MIN(distance, edit_distance(asked ? asked + 1 : name, own + 1) + 1) : distance;
}

void print_nearest_events(struct out *out, struct host *host, const char *name)
{
	AUTO_VEC struct event_catalog catalog = { 0 };
	if (!catalog_events(host, UINT64_MAX, &catalog))
		return;
	size_t least = strlen(name) / 3 + 1, count = 0;
	vec_each(event, &catalog)
		least = MIN(least, distance_to(event, name));
	vec_each(event, &catalog)
		if (count < MOST_NEAREST && distance_to(event, name) == least)
			out_printf(out, "%s%s", count++ ? ", " : "", event->name);
}
