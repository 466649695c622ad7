#include "auxtrace/spe/data_source.h"

#include "file/data_src.h"

enum origin {
	UNKNOWN_ORIGIN,
	OWN_L1,
	OWN_L2,
	PEER_CORE,
	PEER_CLUSTER,
	SYSTEM_CACHE,
	FAR_CLUSTER,
	OTHER_SOCKET,
	OTHER_SOCKET_CACHE,
	LOCAL_MEMORY,
	REMOTE_MEMORY,
	DEVICE,
	DIRTY = 0x10, /* added to any of those */
};

#define SERVED_BY(mask, number) .level = (mask), .level_number = LEVEL_NUMBER_##number

static const struct data_source origins[] = {
	[OWN_L1] = { SERVED_BY(LEVEL_L1 | LEVEL_HIT, L1), .snoop = SNOOP_NONE },
	[OWN_L2] = { SERVED_BY(LEVEL_L2 | LEVEL_HIT, L2), .snoop = SNOOP_NONE },
	[PEER_CORE] = { SERVED_BY(LEVEL_L2 | LEVEL_HIT, L2), .snoopx = SNOOPX_PEER },
	[PEER_CLUSTER] = { SERVED_BY(LEVEL_L3 | LEVEL_HIT, L3), .snoopx = SNOOPX_PEER },
	[SYSTEM_CACHE] = { SERVED_BY(LEVEL_L3 | LEVEL_HIT, L3), .snoop = SNOOP_HIT },
	[FAR_CLUSTER] = { SERVED_BY(LEVEL_REMOTE_CACHE_1 | LEVEL_HIT, L3), .snoopx = SNOOPX_PEER },
	[OTHER_SOCKET] = { SERVED_BY(LEVEL_NA, NA), .snoopx = SNOOPX_PEER, .remote = true },
	[OTHER_SOCKET_CACHE] = { SERVED_BY(LEVEL_REMOTE_CACHE_2, ANY_CACHE), .snoopx = SNOOPX_PEER, .remote = true },
	[LOCAL_MEMORY] = { SERVED_BY(LEVEL_LOCAL_RAM | LEVEL_HIT, RAM), .snoop = SNOOP_NONE },
	[REMOTE_MEMORY] = { SERVED_BY(LEVEL_REMOTE_RAM_1 | LEVEL_HIT, RAM), .remote = true },
	[DEVICE] = { SERVED_BY(LEVEL_IO | LEVEL_HIT, IO), .snoop = SNOOP_NONE },
};

/* clang-format off */
static const uint8_t origin_by_value[][19] = {
	[SPE_FAMILY_COMMON] = {
		[0] = OWN_L1, [8] = OWN_L2, [9] = PEER_CORE, [10] = PEER_CLUSTER, [11] = SYSTEM_CACHE,
		[12] = PEER_CLUSTER, [13] = OTHER_SOCKET, [14] = LOCAL_MEMORY,
	},
	[SPE_FAMILY_AMPEREONE] = {
		[0] = PEER_CORE, [3] = SYSTEM_CACHE, [5] = OTHER_SOCKET, [7] = LOCAL_MEMORY, [8] = OWN_L1, [9] = OWN_L2,
	},
	[SPE_FAMILY_HISILICON] = {
		[0] = PEER_CORE, [1] = PEER_CORE | DIRTY, [2] = SYSTEM_CACHE, [3] = SYSTEM_CACHE | DIRTY,
		[4] = FAR_CLUSTER, [5] = FAR_CLUSTER | DIRTY, [6] = OTHER_SOCKET_CACHE, [7] = OTHER_SOCKET_CACHE | DIRTY,
		[8] = LOCAL_MEMORY, [9] = REMOTE_MEMORY, [13] = DEVICE, [16] = OWN_L2, [17] = OWN_L2 | DIRTY,
		[18] = OWN_L1,
	},
};
/* clang-format on */

static struct data_source from_packet(const struct spe_record *record, enum spe_access access, enum spe_family family)
{
	uint32_t value = record->data_source;
	uint32_t origin = value < COUNT_OF(*origin_by_value) ? origin_by_value[family][value] : UNKNOWN_ORIGIN;

	if (family == SPE_FAMILY_UNKNOWN || (family == SPE_FAMILY_AMPEREONE && origin == UNKNOWN_ORIGIN))
		return origins[UNKNOWN_ORIGIN];
	/* The packet describes loads only. */
	if (access == SPE_STORE)
		return (struct data_source){ SERVED_BY(LEVEL_NA, NA), .snoop = SNOOP_NA };
	/* Arithmetic has no such packet, and taking that for the value 0 would make it a cache hit. */
	if (access == SPE_NO_ACCESS && !spe_record_has(record, SPE_FIELD_DATA_SOURCE))
		return origins[UNKNOWN_ORIGIN];

	struct data_source source = origins[origin % DIRTY];
	if (origin & DIRTY)
		source.snoop = SNOOP_HIT_MODIFIED;
	return source;
}

/* The level of a record that has the events in `set` and lacks those in `clear`. */
struct level_rule {
	uint32_t set, clear;
	uint16_t level;
	uint8_t level_number;
};

#define HIT_IN(events, level)                                                                                          \
	SPE_##events##_ACCESS, SPE_##events##_MISS, LEVEL_##level | LEVEL_HIT, LEVEL_NUMBER_##level
#define MISS_IN(events, level) SPE_##events##_MISS, 0, LEVEL_##level | LEVEL_MISS, LEVEL_NUMBER_##level
#define OTHERWISE 0, 0, LEVEL_NA, LEVEL_NUMBER_NA

/* A load is served by the nearest level that hits; a store is judged by the farthest that it reaches. */
static const struct level_rule level_rules[][8] = {
	[SPE_NO_ACCESS] = { { OTHERWISE } },
	[SPE_LOAD] = { { HIT_IN(L1, L1) },
		       { SPE_RECENTLY_FETCHED, 0, LEVEL_FILL_BUFFER | LEVEL_HIT, LEVEL_NUMBER_FILL_BUFFER },
		       { HIT_IN(L2, L2) },
		       { HIT_IN(LLC, L3) },
		       { MISS_IN(LLC, L3) },
		       { MISS_IN(L2, L2) },
		       { MISS_IN(L1, L1) },
		       { OTHERWISE } },
	[SPE_STORE] = { { MISS_IN(LLC, L3) },
			{ HIT_IN(LLC, L3) },
			{ MISS_IN(L2, L2) },
			{ HIT_IN(L2, L2) },
			{ MISS_IN(L1, L1) },
			{ HIT_IN(L1, L1) },
			{ OTHERWISE } },
};

static uint8_t snoop_from_events(uint32_t events, struct spe_model model)
{
	if (events & SPE_SNOOPED)
		return events & SPE_MODIFIED ? SNOOP_HIT_MODIFIED : SNOOP_HIT;
	return model.reports_snoops ? SNOOP_NONE : SNOOP_NA;
}

uint64_t spe_data_source(const struct spe_record *record, const struct spe_operation *operation, struct spe_model model)
{
	static const uint8_t ops[] = {
		[SPE_NO_ACCESS] = ACCESS_NA, [SPE_LOAD] = ACCESS_LOAD, [SPE_STORE] = ACCESS_STORE
	};
	if (!spe_is_memory_operation(*operation))
		return 0;

	uint32_t events = record->events;
	struct data_source source = from_packet(record, operation->access, model.family);
	source.access = ops[operation->access];
	if (!source.level) {
		const struct level_rule *rule = level_rules[operation->access];
		while ((events & (rule->set | rule->clear)) != rule->set)
			rule++;
		source.level = rule->level;
		source.level_number = rule->level_number;
	}
	if (!source.snoop)
		source.snoop = snoop_from_events(events, model);
	if (events & SPE_REMOTE_ACCESS)
		source.remote = true;
	if (events & (SPE_TLB_ACCESS | SPE_TLB_MISS))
		source.tlb = TLB_WALKER | (events & SPE_TLB_MISS ? TLB_MISS : TLB_HIT);
	return data_source_encode(source);
}
