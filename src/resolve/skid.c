#include "resolve/resolver.h"

#include "file/data_src.h"

enum { BREAK_ON_EXECUTION = 4, NO_SKID_REQUESTED = 2, POWER_MARKED_EVENT = 1 << 8 };

/* A kprobe or uprobe of its own PMU. */
static bool is_probe(const struct attr *attr)
{
	return attr->type > EVENT_BREAKPOINT && attr->sample_type & SAMPLE_RAW;
}

/* A powerpc kernel takes the address that the PMU has latched for a marked event, and for any sample of itself. */
static bool is_latched(const struct attr *attr, enum cpu_mode mode)
{
	return mode != MODE_USER || (attr->type >= EVENT_RAW && attr->config & POWER_MARKED_EVENT);
}

bool visit_has_skid(const struct visit *visit)
{
	const struct event *event = visit->event;
	enum arch arch = visit->resolver->recording->arch;
	const struct attr *attr = &event->attr;
	if (visit->sample.misc & MISC_EXACT_IP || event->synthetic || event->off_cpu ||
	    (visit->stretch && visit->stretch->state != STATE_RUNNING))
		return false;
	/* Only hardware that has followed an access can say what it was. */
	if (attr->type != EVENT_SOFTWARE && visit->sample.data_src & (ACCESS_LOAD | ACCESS_STORE))
		return false;
	switch (attr->type) {
	case EVENT_SOFTWARE:
		/* The kernel takes a request for precision with a timer too, and does nothing about it. */
		return attr_is_clock(attr);
	case EVENT_TRACEPOINT:
		return false;
	case EVENT_BREAKPOINT:
		return arch == ARCH_X86 && attr->bp_type != BREAK_ON_EXECUTION;
	default:
		return attr_precise_ip(attr) < NO_SKID_REQUESTED && !is_probe(attr) &&
		       !(arch == ARCH_POWERPC && is_latched(attr, visit->sample.mode));
	}
}
