/* The syntax of -e, on a made machine. */
#include "fuzz/targets.h"
#include "support/made_host.h"

static void run(struct span input, uint8_t setting)
{
	static bool made;
	(void)setting;
	if (!made) {
		made = make_host("x86_64");
		host_pmu("cpu", 4, "format/event", "config:0-7,32-35", "format/ldlat", "config1:0-15", "events/loads",
			 "event=0xcd,ldlat=3", "events/loads.scale", "0.5");
		host_file("sys/kernel/tracing/events/sched/sched_switch/id", "7");
	}
	AUTO(host_free) struct host host = as_host();
	AUTO_VEC struct planned_events events = { 0 };
	AUTO_FREE char *text = strndup((const char *)input.data, input.size);
	struct sift_error err;
	if (parse_events(&host, text, &events, &err) != SIFT_OK)
		require(err.message[0]);
	else
		vec_each(event, &events)
			require(event->leader < events.count);
}

static void make_seeds(seed_taker *take)
{
	static const char *const seeds[] = { "cycles:uP,L1-dcache-load-misses,r1a8:k",
					     "name{faults,cpu/loads,period=5/pp}:S",
					     "cpu/event=0x1c0,name='a b',call-graph=dwarf/u",
					     "sched:sched_*,mem:0x1000/8:rw", "duration_time,loads" };
	for (size_t i = 0; i < COUNT_OF(seeds); i++)
		take((struct span){ (const uint8_t *)seeds[i], strlen(seeds[i]) }, 0);
}

const struct fuzz_target fuzz_events = { "events", run, make_seeds };
