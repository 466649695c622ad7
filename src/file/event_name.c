#include "file/event_name.h"

#include <inttypes.h>

#include "file/format.h"

enum { CACHE_READ = 1, CACHE_WRITE = 2, CACHE_PREFETCH = 4, CACHE_ANY = 7 };

static const char *const hardware_names[] = {
	"cycles",	 "instructions", "cache-references",	    "cache-misses",	      "branches",
	"branch-misses", "bus-cycles",	 "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles",
};

static const char *const software_names[] = {
	"cpu-clock",	"task-clock",	"page-faults",	    "context-switches", "cpu-migrations",
	"minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy",
};

static const struct {
	const char *name;
	uint8_t operations;
} caches[] = {
	{ "L1-dcache", CACHE_ANY }, { "L1-icache", CACHE_READ | CACHE_PREFETCH },
	{ "LLC", CACHE_ANY },	    { "dTLB", CACHE_ANY },
	{ "iTLB", CACHE_READ },	    { "branch", CACHE_READ },
	{ "node", CACHE_ANY },
};

/* By operation, then by result. */
static const char *const cache_outcomes[][2] = {
	{ "loads", "load-misses" },
	{ "stores", "store-misses" },
	{ "prefetches", "prefetch-misses" },
};

/* On a hybrid CPU the upper half of the config chooses the PMU. */
static void print_hardware_name(struct out *out, uint64_t config)
{
	const char *name = NAME_AT(hardware_names, (uint32_t)config, "unknown-hardware");
	out_printf(out, config >> 32 ? "cpu/%s/" : "%s", name);
}

static void print_cache_name(struct out *out, uint64_t config)
{
	uint64_t cache = bit_field(config, 0, 8), operation = bit_field(config, 8, 8),
		 result = bit_field(config, 16, 8);
	if (cache >= COUNT_OF(caches))
		out_text(out, "unknown-ext-hardware-cache-type");
	else if (operation >= COUNT_OF(cache_outcomes))
		out_text(out, "unknown-ext-hardware-cache-op");
	else if (result >= COUNT_OF(cache_outcomes[0]))
		out_text(out, "unknown-ext-hardware-cache-result");
	else if (!(caches[cache].operations & BIT(operation)))
		out_text(out, "invalid-cache");
	else
		out_printf(out, "%s-%s", caches[cache].name, cache_outcomes[operation][result]);
}

static void print_breakpoint_name(struct out *out, const struct attr *attr)
{
	out_text(out, "mem:0x");
	out_hex(out, attr->config1, 0);
	out_char(out, ':');
	for (uint32_t bit = 0; bit < 3; bit++)
		if (attr->bp_type & BIT(bit))
			out_char(out, "rwx"[bit]);
}

static void print_modifiers(struct out *out, const struct attr *attr)
{
	bool kernel = !attr_has(attr, ATTR_EXCLUDE_KERNEL), user = !attr_has(attr, ATTR_EXCLUDE_USER);
	bool hypervisor = !attr_has(attr, ATTR_EXCLUDE_HV);
	bool host = !attr_has(attr, ATTR_EXCLUDE_HOST), guest = !attr_has(attr, ATTR_EXCLUDE_GUEST);
	bool some_levels = kernel != user || user != hypervisor;

	if (some_levels || attr_precise_ip(attr) || host != guest)
		out_char(out, ':');
	if (some_levels)
		out_printf(out, "%s%s%s", kernel ? "k" : "", user ? "u" : "", hypervisor ? "h" : "");
	out_repeat(out, 'p', attr_precise_ip(attr));
	if (host != guest)
		out_char(out, host ? 'H' : 'G');
}

void print_default_event_name(struct out *out, const struct attr *attr)
{
	switch (attr->type) {
	case EVENT_HARDWARE:
		print_hardware_name(out, attr->config);
		break;
	case EVENT_SOFTWARE:
		out_text(out, NAME_AT(software_names, attr->config, "unknown-software"));
		break;
	case EVENT_TRACEPOINT:
		out_text(out, "unknown tracepoint");
		return;
	case EVENT_HW_CACHE:
		print_cache_name(out, attr->config);
		break;
	case EVENT_RAW:
		out_printf(out, "raw 0x%" PRIx64, attr->config);
		break;
	case EVENT_BREAKPOINT:
		print_breakpoint_name(out, attr);
		break;
	default:
		out_printf(out, "unknown event PMU=%" PRIu32 " config=0x%" PRIx64, attr->type, attr->config);
		return;
	}
	print_modifiers(out, attr);
}
