/* perf's syntax for events, as -e takes it: names, PMU terms from sysfs, tracepoints, modifiers and groups. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "file/format.h"
#include "live/events/generic.h"
#include "live/events/host.h"

enum { MOST_PRECISE = 3 };

/* Events that `stat` measures itself. */
enum tool_event { NO_TOOL, TOOL_DURATION, TOOL_USER_TIME, TOOL_SYSTEM_TIME, TOOL_EVENTS };

struct planned_event {
	struct attr attr; /* as the file will give it */
	const char *name;
	const char *pmu;	       /* its directory in sysfs, or NULL */
	const char *cpus;	       /* the only CPUs that have it, as a list; or NULL */
	const char *tracepoint_system; /* of a tracepoint, with the next */
	const char *tracepoint;
	const char *filter; /* for the kernel, or NULL */
	const char *cgroup; /* the only one that it counts in, or NULL */
	int cgroup_fd;

	const char *unit; /* of a count times `scale`, or NULL */
	double scale;	  /* 0 for none */
	enum tool_event tool;
	const char *family; /* of an event that several PMUs have: the name that it was asked for by */

	uint32_t leader;     /* an index; its own unless it is a member of a group */
	uint32_t group_size; /* of a leader */
	const char *group_name;

	bool privilege_chosen; /* by u, k or h */
	bool most_precise;     /* P: precise_ip is lowered until the kernel agrees */
	bool guests_left_out;  /* on trial, after a refusal */
	bool unsupported;      /* `stat` goes on without it */
	bool reads;	       /* S */
	uint8_t traces;	       /* the enum aux_kind that it writes to an AUX buffer, or 0 */
	bool of_waits;	       /* added for --off-cpu */
	bool traced;	       /* the tracer opens it, thread by thread */
};

struct planned_events {
	struct planned_event *items;
	size_t count, capacity;
};

/* Appends the events of one -e argument. Their texts live in the host's arena. */
MUST_CHECK enum sift_status parse_events(struct host *host, const char *text, struct planned_events *events,
					 struct sift_error *err);

const char *tool_event_name(enum tool_event tool);
/* Makes this an event of the PMU. False if there is no such PMU. */
bool choose_pmu(struct host *host, const char *name, struct planned_event *event);
/* Applies terms such as "event=0x3c,inv,period=100", and cuts up their text. */
MUST_CHECK enum sift_status apply_terms(struct host *host, char *terms, struct planned_event *event,
					struct sift_error *err);
/* The bits of `config` that a term sets; 0 if the PMU lacks it. */
uint64_t term_bits(struct host *host, const struct planned_event *event, const char *term);
/* A file in the PMU's directory with a number in hex; 0 if it is absent. */
uint64_t pmu_hex(struct host *host, const struct planned_event *event, const char *file);

/* Before the user's terms: those of a trace that perf sets unless they are turned off. */
void apply_usual_trace_terms(struct host *host, struct planned_event *event);
/* CoreSight's term "@SINK". */
MUST_CHECK enum sift_status choose_sink(struct host *host, const char *sink, struct planned_event *event,
					struct sift_error *err);
/* After them: refuses what the hardware cannot do, and adds what a reader will need. */
MUST_CHECK enum sift_status finish_instruction_trace(struct host *host, bool per_cpu, struct planned_event *event,
						     struct sift_error *err);

/* Whether all of `text` is a number in this base; 0 allows decimal and 0x. */
bool parse_whole_number(const char *text, int base, uint64_t *number);

static inline void attr_set_flag(struct attr *attr, enum attr_flag flag, bool value)
{
	attr->flags = (attr->flags & ~BIT(flag)) | (uint64_t)value << flag;
}

static inline void attr_set_precise_ip(struct attr *attr, uint32_t level)
{
	attr->flags = (attr->flags & ~(UINT64_C(3) << ATTR_PRECISE_IP)) | (uint64_t)level << ATTR_PRECISE_IP;
}

static inline void forgo_precision(struct planned_event *event)
{
	event->most_precise = false;
	attr_set_precise_ip(&event->attr, 0);
}
