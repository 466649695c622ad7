#include "file/off_cpu.h"

#include "file/features.h"

/* A hybrid CPU's PMU is in the upper half. */
static bool counts_cycles(const struct attr *attr)
{
	return attr->type == EVENT_HARDWARE && (uint32_t)attr->config == HARDWARE_CYCLES;
}

/* It records the tracepoint without its payload or its format. */
static bool is_simpleperf_switch(const struct recording *recording, const struct attr *attr)
{
	static const char setting[] = "trace_offcpu\0true";
	if (recording->recorder != RECORDER_SIMPLEPERF || attr->type != EVENT_TRACEPOINT)
		return false;
	struct span settings = recording->features[FEATURE_SIMPLEPERF_META_INFO].bytes;
	return settings.size && memmem(settings.data, settings.size, setting, sizeof setting);
}

enum event_role role_of_event(const struct recording *recording, const struct event *event)
{
	const struct attr *attr = &event->attr;
	if (event->synthetic || event->wall_clock)
		return ROLE_NONE;
	if (attr_is_clock(attr) || counts_cycles(attr))
		return ROLE_CPU;
	if (attr->type == EVENT_TRACEPOINT)
		return is_simpleperf_switch(recording, attr) ? ROLE_SWITCH : ROLE_TRACEPOINT;
	if (attr->type != EVENT_SOFTWARE)
		return ROLE_NONE;
	if (attr->config == SOFTWARE_SWITCHES)
		return attr->sample_period == 1 && !attr_has(attr, ATTR_FREQ) ? ROLE_SWITCH : ROLE_NONE;
	if (event_is_dummy(event))
		return same_text(event->name, BLOCKED_THREAD_EVENT) ? ROLE_BLOCKED : ROLE_NONE;
	return attr->config == SOFTWARE_BPF_OUTPUT && same_text(event->name, "offcpu-time") ? ROLE_WHOLE_WAIT
											    : ROLE_NONE;
}

uint64_t cpu_time_of_sample(const struct attr *attr, uint64_t period)
{
	if (attr_has(attr, ATTR_FREQ))
		return attr->sample_period ? NS_PER_SECOND / attr->sample_period : 0;
	return attr_is_clock(attr) ? period : 0;
}

bool has_switch_records(const struct recording *recording)
{
	vec_each(event, &recording->events.list)
		if (attr_has(&(*event)->attr, ATTR_CONTEXT_SWITCH))
			return true;
	return false;
}

static enum off_cpu_kind kind_by_event(const struct recording *recording, const struct event *event)
{
	enum event_role role = role_of_event(recording, event);
	if (role == ROLE_BLOCKED || is_simpleperf_switch(recording, &event->attr))
		return OFF_CPU_TRACED;
	if (role == ROLE_WHOLE_WAIT)
		return OFF_CPU_BY_PERF;
	/* Of single tasks, the tracepoint tells when they leave a CPU, but not when they come back. */
	bool sees_all = role == ROLE_TRACEPOINT && ends_with(event->name, ":sched_switch") &&
			!attr_has(&event->attr, ATTR_ENABLE_ON_EXEC) && !attr_has(&event->attr, ATTR_INHERIT);
	bool timed = event->attr.sample_type & SAMPLE_TIME;
	return timed && (sees_all || attr_has(&event->attr, ATTR_CONTEXT_SWITCH)) ? OFF_CPU_POSSIBLE : OFF_CPU_NONE;
}

enum off_cpu_kind off_cpu_kind_of(const struct recording *recording)
{
	enum off_cpu_kind kind = OFF_CPU_NONE;
	vec_each(event, &recording->events.list)
		kind = MAX(kind, kind_by_event(recording, *event));
	return kind;
}
