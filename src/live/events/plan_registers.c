/* Vector and extended registers come from the kernel where it can sample them, and else from the tracer. */
#include "live/counters/xsave.h"
#include "live/events/plan.h"

/* The size of a record has 16 bits, and what the tracer adds must fit beside the stack. */
enum { MOST_TRACED_STACK = 56 * 1024 };

static bool is_counted_by_cpu(const struct attr *attr)
{
	return attr->type != EVENT_SOFTWARE && attr->type != EVENT_TRACEPOINT && attr->type != EVENT_BREAKPOINT;
}

static struct register_set tracer_registers(const struct host *host)
{
	struct xsave_layout layout = host->arch == ARCH_X86 ? xsave_layout_of_cpu() : (struct xsave_layout){ 0 };
	return xsave_registers(&layout);
}

struct register_set available_registers(struct host *host, bool at_interrupt)
{
	struct register_set others =
		at_interrupt ? (struct register_set){ .vector_widths = probe_xmm_halves(host) ? XMM_WORDS : 0 }
			     : tracer_registers(host);
	return registers_together(probe_kernel_registers(host, at_interrupt), others);
}

/* The part that needs the kernel's newer layout or the tracer. */
static struct register_set simd_part(const struct host *host, struct register_set set)
{
	set.scalars &= host->arch == ARCH_X86 ? X86_EXTENDED_REGISTERS | BIT(X86_SSP) : 0;
	return set;
}

static void request_scalars(struct plan *plan, uint64_t user, uint64_t intr)
{
	vec_each(event, &plan->events) {
		if (event->traces)
			continue;
		event->attr.sample_regs_user |= user;
		event->attr.sample_regs_intr |= intr;
		event->attr.sample_type |= (user ? SAMPLE_REGS_USER : 0) | (intr ? SAMPLE_REGS_INTR : 0);
	}
}

static bool kernel_serves(struct host *host, struct register_set wanted, bool at_interrupt)
{
	return !registers_any(wanted) ||
	       !registers_any(registers_without(wanted, probe_kernel_registers(host, at_interrupt)));
}

static enum sift_status refuse(const struct host *host, struct register_set set, const char *reason,
			       struct sift_error *err)
{
	AUTO(out_free) struct out names = { 0 };
	print_register_set(&names, host, set);
	return fail(err, SIFT_UNSUPPORTED, "cannot record%s: %s", out_string(&names), reason);
}

#define KERNEL_WAY "a hardware event, Linux 7.4 or later and an Intel CPU that samples them"

static const char *why_not_traced(const struct plan *plan)
{
	if (plan->system_wide)
		return "with -a or -C that takes " KERNEL_WAY
		       "; for a command, -p or -t, perfsift can capture them itself";
	vec_each(event, &plan->events) {
		if (event->traces || event->attr.type == EVENT_TRACEPOINT ||
		    attr_has(&event->attr, ATTR_EXCLUDE_USER) || event->attr.sample_type & SAMPLE_READ)
			return "with a tracepoint, :k or :S that takes " KERNEL_WAY
			       "; perfsift can capture them itself with plain events such as cycles or cpu-clock";
	}
	return NULL;
}

static enum sift_status use_tracer(struct plan *plan, struct register_set wanted, struct sift_error *err)
{
	struct register_set lacking = registers_without(wanted, tracer_registers(plan->host));
	if (registers_any(lacking))
		return refuse(plan->host, lacking, "this CPU does not have them; --user-regs=? lists what it has", err);
	if (why_not_traced(plan))
		return refuse(plan->host, wanted, why_not_traced(plan), err);
	plan->traced_registers = wanted;
	/* The ip shows that a stop belongs to a sample. A precise event reports an earlier one, so it never would. */
	request_scalars(plan, BIT(X86_IP), 0);
	vec_each(event, &plan->events) {
		event->traced = event->privilege_chosen = true;
		event->attr.flags |= BIT(ATTR_EXCLUDE_KERNEL) | BIT(ATTR_EXCLUDE_HV);
		event->attr.sample_stack_user = MIN(event->attr.sample_stack_user, MOST_TRACED_STACK);
		forgo_precision(event);
		request_simd_registers(&event->attr, wanted, (struct register_set){ 0 });
	}
	return SIFT_OK;
}

static enum sift_status request_simd(struct plan *plan, struct register_set user, struct register_set intr,
				     struct sift_error *err)
{
	bool hardware = true;
	vec_each(event, &plan->events)
		hardware &= is_counted_by_cpu(&event->attr) && !event->traces;
	if (hardware && kernel_serves(plan->host, user, false) && kernel_serves(plan->host, intr, true)) {
		vec_each(event, &plan->events)
			request_simd_registers(&event->attr, user, intr);
		return SIFT_OK;
	}
	if (!registers_any(intr))
		return use_tracer(plan, user, err);
	struct register_set beyond_xmm = registers_without(intr, (struct register_set){ .vector_widths = XMM_WORDS });
	if (!hardware || registers_any(beyond_xmm) || registers_any(user) || !probe_xmm_halves(plan->host))
		return refuse(plan->host, intr, "with -I that takes " KERNEL_WAY "; --user-regs works without them",
			      err);
	request_scalars(plan, 0, X86_XMM_HALVES);
	return SIFT_OK;
}

enum sift_status plan_registers(struct plan *plan, struct sift_error *err)
{
	struct register_set user = { 0 }, intr = { 0 };
	if (plan->options->user_registers)
		TRY(parse_register_set(plan->host, plan->options->user_registers, &user, err));
	if (plan->options->intr_registers)
		TRY(parse_register_set(plan->host, plan->options->intr_registers, &intr, err));
	struct register_set simd_user = simd_part(plan->host, user), simd_intr = simd_part(plan->host, intr);
	request_scalars(plan, user.scalars & ~simd_user.scalars, intr.scalars & ~simd_intr.scalars);
	return registers_any(simd_user) || registers_any(simd_intr) ? request_simd(plan, simd_user, simd_intr, err)
								    : SIFT_OK;
}
