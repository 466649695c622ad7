/* The kernel answers with an errno alone. This finds what to leave out, or else what the user has to change. */
#include <errno.h>
#include <inttypes.h>

#include "live/events/plan.h"

static bool is_denial(int refusal)
{
	return refusal == EACCES || refusal == EPERM;
}

static bool is_lack(int refusal)
{
	return refusal == ENOENT || refusal == ENODEV || refusal == ENXIO || refusal == EOPNOTSUPP;
}

/* The kernel's own events exist everywhere, so it must be the cgroup that does not. */
static bool lacks_controller(const struct planned_event *event, int refusal)
{
	return refusal == ENOENT && event->cgroup && (event->attr.type == EVENT_SOFTWARE || event->tracepoint);
}

static bool leave_out_kernel(struct plan *plan, struct planned_event *event)
{
	if (event->privilege_chosen || plan->system_wide || event->attr.type == EVENT_TRACEPOINT)
		return false;
	event->privilege_chosen = true;
	event->attr.flags |= BIT(ATTR_EXCLUDE_KERNEL) | BIT(ATTR_EXCLUDE_HV);
	const char *separator = strpbrk(event->name, ":/") && !starts_with(event->name, "mem:") ? "" : ":";
	event->name = arena_printf(&plan->host->arena, "%s%su", event->name, separator) ?: event->name;
	notes_add(plan->notes, NOTE_WARNING,
		  "only user code was %s; the kernel's takes CAP_PERFMON or kernel.perf_event_paranoid 1 or less",
		  plan_counts(plan) ? "counted" : "sampled");
	return true;
}

/* Newer kernels guard their part of a call stack even when they are not sampled. */
static bool leave_out_kernel_frames(struct attr *attr)
{
	if (!(attr->sample_type & SAMPLE_CALLCHAIN) || !attr_has(attr, ATTR_EXCLUDE_KERNEL) ||
	    attr_has(attr, ATTR_EXCLUDE_CALLCHAIN_KERNEL))
		return false;
	attr_set_flag(attr, ATTR_EXCLUDE_CALLCHAIN_KERNEL, true);
	return true;
}

static bool lower_precision(struct planned_event *event)
{
	uint32_t level = attr_precise_ip(&event->attr);
	if (event->most_precise && level)
		attr_set_precise_ip(&event->attr, level - 1);
	return event->most_precise && level;
}

/* Some PMUs, such as Apple's, cannot count in guests and want to be told not to. It is undone if it does not help. */
static bool leave_out_guests(struct planned_event *event)
{
	struct attr *attr = &event->attr;
	if (event->guests_left_out) {
		attr_set_flag(attr, ATTR_EXCLUDE_GUEST, false);
		return event->guests_left_out = false;
	}
	if (attr_has(attr, ATTR_EXCLUDE_GUEST) || attr_has(attr, ATTR_EXCLUDE_HOST))
		return false;
	attr_set_flag(attr, ATTR_EXCLUDE_GUEST, true);
	return event->guests_left_out = true;
}

static bool use_timer(struct plan *plan, struct planned_event *event)
{
	struct attr *attr = &event->attr;
	if (attr->type != EVENT_HARDWARE || attr->config != HARDWARE_CYCLES || attr->branch_sample_type)
		return false;
	attr->type = EVENT_SOFTWARE;
	attr->config = SOFTWARE_CPU_CLOCK;
	forgo_precision(event);
	event->name = attr_has(attr, ATTR_EXCLUDE_KERNEL) ? "cpu-clock:u"
		      : attr_has(attr, ATTR_EXCLUDE_USER) ? "cpu-clock:k"
							  : "cpu-clock";
	if (plan->options->events.count)
		notes_add(plan->notes, NOTE_WARNING,
			  "this machine cannot sample cycles, so cpu-clock was sampled instead");
	return true;
}

/* What older kernels lack, newest first: 6.12, 6.0, 5.12 and 5.1. */
static bool leave_out_newest(struct plan *plan, struct attr *refused)
{
	bool inherited_reads = attr_has(refused, ATTR_INHERIT) && refused->sample_type & SAMPLE_READ;
	bool lost = refused->read_format & READ_LOST, weights = refused->sample_type & SAMPLE_WEIGHT_STRUCT;
	bool build_id = attr_has(refused, ATTR_BUILD_ID), ksymbol = attr_has(refused, ATTR_KSYMBOL);
	vec_each(event, &plan->events) {
		struct attr *attr = &event->attr;
		/* Precision was given up first, in vain. */
		if (event->most_precise)
			attr_set_precise_ip(attr, MOST_PRECISE);
		if (inherited_reads) {
			attr_set_flag(attr, ATTR_INHERIT, false);
		} else if (lost) {
			attr->read_format &= ~(uint64_t)READ_LOST;
		} else if (build_id || weights) {
			attr_set_flag(attr, ATTR_BUILD_ID, false);
			attr->sample_type ^=
				attr->sample_type & SAMPLE_WEIGHT_STRUCT ? SAMPLE_WEIGHT_STRUCT | SAMPLE_WEIGHT : 0;
		} else {
			attr_set_flag(attr, ATTR_KSYMBOL, false);
		}
	}
	if (inherited_reads)
		notes_add(plan->notes, NOTE_WARNING,
			  "new threads and children are left out, as :S follows them only from Linux 6.12 on");
	return inherited_reads || lost || build_id || weights || ksymbol;
}

static const char *explain_denial(struct plan *plan, const struct planned_event *event)
{
	const struct attr *attr = &event->attr;
	static const char *const allowances[] = { "read tracepoints' data", "measure all tasks",
						  "measure the kernel's work for their own tasks",
						  "measure the user code of their own tasks" };
	int64_t level = host_number(plan->host, 2, "/proc/sys/kernel/perf_event_paranoid");
	bool kernel = !attr_has(attr, ATTR_EXCLUDE_KERNEL) || attr->sample_type & SAMPLE_PHYS_ADDR;
	int32_t needed = attr->sample_type & SAMPLE_RAW ? -1 : plan->system_wide ? 0 : kernel ? 1 : 2;
	if (level > needed)
		return arena_printf(&plan->host->arena,
				    "kernel.perf_event_paranoid is %" PRId64
				    ", and this takes %d or less, or CAP_PERFMON; `sysctl "
				    "kernel.perf_event_paranoid=%d` lets every user %s",
				    level, needed, needed, allowances[needed + 1]);
	return plan->threads.count
		       ? "another user's task takes CAP_PERFMON or CAP_SYS_PTRACE"
		       : "a seccomp filter or a security module forbids perf_event_open, as containers often do";
}

static const char *explain_unsupported(const struct planned_event *event)
{
	const struct attr *attr = &event->attr;
	if (attr->branch_sample_type)
		return "branch stacks take a hardware event on a CPU that has them (Intel LBR, AMD LbrExtV2, Arm BRBE, "
		       "POWER BHRB)";
	if (attr_precise_ip(attr) && attr->type != EVENT_SOFTWARE)
		return "this PMU is not that precise; try fewer p modifiers, or P";
	if (attr->sample_regs_user || attr->sample_regs_intr)
		return "the PMU cannot sample this event, or not with these registers; -I? lists them";
	return "the PMU can count this event but not sample it, or not with these terms, modifiers and targets";
}

static const char *explain(struct plan *plan, const struct planned_event *event, int refusal)
{
	if (lacks_controller(event, refusal))
		return "its cgroup lacks the perf_event controller, which appears once any is enabled in the root's "
		       "cgroup.subtree_control";
	switch (refusal) {
	case EACCES:
	case EPERM:
		return explain_denial(plan, event);
	case ENOENT:
	case ENODEV:
	case ENXIO:
		return event->attr.branch_sample_type ? explain_unsupported(event)
						      : "no PMU here has this event; a virtual machine often has none, "
							"but cpu-clock always works";
	case EOPNOTSUPP:
	case EINVAL:
		return explain_unsupported(event);
	case E2BIG:
		return "this kernel is too old for one of its terms or registers";
	case EMFILE:
		return "it takes one descriptor for each event, thread and CPU; raise the hard limit of `ulimit -n`";
	case EOVERFLOW:
		return "the depth of --call-graph is above kernel.perf_event_max_stack";
	case ENOSPC:
		return "the CPU has no breakpoint register left";
	case EBUSY:
		return "another program has the PMU to itself";
	case ENOSYS:
		return "the kernel was built without CONFIG_PERF_EVENTS";
	default:
		return NULL;
	}
}

/* Counting goes on without an event. Its group is taken apart first, as the PMU may only lack room for all at once. */
static void do_without(struct plan *plan, struct planned_event *refused, int refusal)
{
	uint32_t leader = refused->leader;
	refused->unsupported = is_lack(refusal) || refused == &plan->events.items[leader];
	if (refused->unsupported && refused != &plan->events.items[leader])
		return;
	if (!refused->unsupported)
		notes_add(plan->notes, NOTE_WARNING,
			  "the PMU cannot count the group of %s at once, so its events take turns",
			  plan->events.items[leader].name);
	for (uint32_t i = leader; i < plan->events.count && plan->events.items[i].leader == leader; i++)
		plan->events.items[i].leader = i;
	plan_start(plan);
}

enum sift_status plan_relax(struct plan *plan, struct planned_event *event, int refusal, struct sift_error *err)
{
	if (is_denial(refusal) && (leave_out_kernel(plan, event) || leave_out_kernel_frames(&event->attr)))
		return SIFT_OK;
	if (refusal == EOPNOTSUPP && leave_out_guests(event))
		return SIFT_OK;
	if ((is_lack(refusal) || refusal == EINVAL) && lower_precision(event))
		return SIFT_OK;
	if (plan_counts(plan) && !lacks_controller(event, refusal) && (is_lack(refusal) || refusal == EINVAL)) {
		do_without(plan, event, refusal);
		return SIFT_OK;
	}
	bool only_too_precise = refusal == EOPNOTSUPP && attr_precise_ip(&event->attr);
	if (is_lack(refusal) && !only_too_precise && use_timer(plan, event))
		return SIFT_OK;
	if (refusal == EINVAL && leave_out_newest(plan, &event->attr))
		return SIFT_OK;
	const char *reason = explain(plan, event, refusal);
	/* What was given up on the way no longer matters. */
	notes_free(plan->notes);
	errno = refusal;
	return fail(err, SIFT_IO, "the kernel refused the event %s (%m)%s%s", event->name, reason ? ": " : "",
		    reason ?: "");
}
