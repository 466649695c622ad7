/* What --off-cpu adds to a plan. */
#include "arch/stack_abi.h"
#include "file/off_cpu.h"
#include "live/events/plan.h"
#include "live/events/trace_events.h"

enum { WATCHED_STACK_SIZE = 32 << 10 };

static bool may_sample_kernel(const struct plan *plan, uint32_t type, uint64_t config)
{
	struct attr attr = { type, .config = config, .sample_period = 1, .flags = BIT(ATTR_DISABLED),
			     .sample_type = SAMPLE_CALLCHAIN | (type == EVENT_TRACEPOINT ? SAMPLE_RAW : 0) };
	return !plan->options->all_user && host_accepts(plan->host, attr);
}

static bool may_trace(const struct plan *plan)
{
	int64_t id = plan->options->all_user ? -1 : host_tracepoint_id(plan->host, "sched", "sched_waking");
	return id >= 0 && may_sample_kernel(plan, EVENT_TRACEPOINT, (uint64_t)id);
}

enum sift_status plan_wait_events(struct plan *plan, struct sift_error *err)
{
	const struct live_options *options = plan->options;
	size_t first = plan->events.count;
	if (options->delay || options->control || options->overwrite || options->threads || options->per_thread ||
	    options->all_kernel)
		return fail(err, SIFT_INVALID,
			    "--off-cpu follows threads throughout, so it does not go with -D, --control, --overwrite, "
			    "--threads, --per-thread or --all-kernel");
	if (may_trace(plan))
		TRY(parse_events(plan->host, "sched:sched_switch,sched:sched_waking", &plan->events, err));
	else if (may_sample_kernel(plan, EVENT_SOFTWARE, SOFTWARE_SWITCHES))
		TRY(parse_events(plan->host, "context-switches", &plan->events, err));
	else
		plan->watches_waits = true;
	for (size_t i = first; i < plan->events.count; i++) {
		plan->events.items[i].of_waits = true;
		plan->events.items[i].attr.sample_period = 1;
	}
	return SIFT_OK;
}

/* Threads block in the C library, which seldom keeps frame pointers, so their stacks are always unwound by tables. */
void plan_wait_stacks(struct plan *plan)
{
	vec_each(event, &plan->events) {
		struct attr *attr = &event->attr;
		if (!event->of_waits)
			continue;
		attr->sample_type =
			(attr->sample_type & ~(uint64_t)SAMPLE_BRANCH_STACK) | SAMPLE_REGS_USER | SAMPLE_STACK_USER;
		attr->branch_sample_type = 0;
		attr->sample_regs_user = general_registers(plan->host);
		attr->sample_stack_user = attr->sample_stack_user ?: DEFAULT_STACK_SIZE;
		attr_set_flag(attr, ATTR_EXCLUDE_CALLCHAIN_USER, true);
	}

	struct planned_event *tracker = &plan->events.items[plan->tracker];
	const struct stack_abi *abi = stack_abi_of_task(plan->host->arch, sizeof(void *) == 4);
	tracker->name = BLOCKED_THREAD_EVENT;
	tracker->attr.sample_type |= SAMPLE_CPU | SAMPLE_RAW | (abi ? SAMPLE_REGS_USER | SAMPLE_STACK_USER : 0);
	tracker->attr.sample_regs_user = abi ? BIT(abi->sampled[abi->sp]) | BIT(abi->sampled_pc) : 0;
	tracker->attr.sample_stack_user = !abi			  ? 0
					  : plan->options->unwind ? WATCHED_STACK_SIZE
								  : plan->events.items[0].attr.sample_stack_user;
	tracker->attr.flags |= BIT(ATTR_EXCLUDE_CALLCHAIN_KERNEL) | BIT(ATTR_EXCLUDE_CALLCHAIN_USER);
}
