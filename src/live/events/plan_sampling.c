/* How often each event is sampled, and what a sample holds. */
#include <inttypes.h>
#include <time.h>

#include "file/sample.h"
#include "live/events/plan.h"

enum { DEFAULT_FREQUENCY = 4000, DEFAULT_TRACE_PERIOD = 4096, ARM64_LINK_REGISTER = 30 };
enum { MOST_STACK_SIZE = 65528 };
enum { BRANCH_USER = 1, BRANCH_PRIVILEGES = 7, BRANCH_NO_FLAGS = 1 << 14, BRANCH_NO_CYCLES = 1 << 15 };

/* By bit number in attr.branch_sample_type. */
static const char *const branch_filters[] = {
	"u",	"k",	 "hv",	    "any",  "any_call", "any_ret",   "ind_call",  "abort_tx", "in_tx", "no_tx",
	"cond", "stack", "ind_jmp", "call", "no_flags", "no_cycles", "save_type", "hw_index", "priv",  "counter",
};

static const char *const clock_names[] = {
	[CLOCK_REALTIME] = "realtime",
	[CLOCK_MONOTONIC] = "monotonic",
	[CLOCK_MONOTONIC_RAW] = "monotonic_raw",
	[CLOCK_BOOTTIME] = "boottime",
	[CLOCK_TAI] = "tai",
};
static const char *const short_clock_names[] = {
	[CLOCK_REALTIME] = "real",
	[CLOCK_MONOTONIC] = "mono",
	[CLOCK_MONOTONIC_RAW] = "raw",
	[CLOCK_BOOTTIME] = "boot",
};

static int32_t find_name(const char *const *names, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++) {
		if (names[i] && strcasecmp(names[i], name) == 0)
			return (int32_t)i;
	}
	return -1;
}

static enum sift_status parse_clock(const char *text, struct attr *attr, struct sift_error *err)
{
	const char *name = text + (strncasecmp(text, "CLOCK_", 6) == 0 ? 6 : 0);
	uint64_t number;
	attr->clockid = parse_whole_number(text, 10, &number)
				? (int32_t)MIN(number, INT32_MAX)
				: MAX(find_name(clock_names, COUNT_OF(clock_names), name),
				      find_name(short_clock_names, COUNT_OF(short_clock_names), name));
	attr_set_flag(attr, ATTR_USE_CLOCKID, true);
	if (!NAME_AT(clock_names, (uint64_t)attr->clockid, NULL))
		return fail(err, SIFT_INVALID, "there is no clock '%s'; there are mono, raw, real, boot and tai", text);
	return SIFT_OK;
}

static enum sift_status parse_branch_filter(struct host *host, const char *text, struct attr *attr,
					    struct sift_error *err)
{
	char *rest = arena_string(&host->arena, text);
	TRY_ALLOC(rest, err);
	for (const char *name; (name = strsep(&rest, ","));) {
		int32_t bit = find_name(branch_filters, COUNT_OF(branch_filters), name);
		if (bit < 0)
			return fail(err, SIFT_INVALID, "there is no branch filter '%s'", name);
		attr->branch_sample_type |= BIT(bit);
	}
	if (!(attr->branch_sample_type & ~(uint64_t)BRANCH_PRIVILEGES))
		attr->branch_sample_type |= BRANCH_SAMPLE_ANY;
	attr->sample_type |= SAMPLE_BRANCH_STACK;
	return SIFT_OK;
}

/* fp[,DEPTH], dwarf[,STACK SIZE] or lbr */
static enum sift_status parse_call_graph(struct host *host, const char *text, struct attr *attr, struct sift_error *err)
{
	char *size = arena_string(&host->arena, text);
	TRY_ALLOC(size, err);
	const char *method = strsep(&size, ",");
	uint64_t number = 0;
	if (size && (!parse_whole_number(size, 0, &number) || !number || number > MOST_STACK_SIZE))
		return fail(err, SIFT_INVALID, "--call-graph wants a size from 1 to %d, not '%s'", MOST_STACK_SIZE,
			    size);
	attr->sample_type |= SAMPLE_CALLCHAIN;
	if (same_text(method, "fp")) {
		/* A reader can tell a cut chain only if it knows the limit. */
		int64_t limit = host_number(host, USUAL_CHAIN_LIMIT, "/proc/sys/kernel/perf_event_max_stack");
		attr->sample_max_stack =
			(uint16_t)(number
					   ?: limit == USUAL_CHAIN_LIMIT ? 0
									 : (uint64_t)MIN(limit, UINT16_MAX));
		/* A leaf function on arm64 leaves its caller in the link register. */
		attr->sample_regs_user = host->arch == ARCH_ARM64 ? BIT(ARM64_LINK_REGISTER) : 0;
	} else if (same_text(method, "dwarf")) {
		attr->sample_type |= SAMPLE_STACK_USER;
		attr->sample_regs_user = general_registers(host);
		attr->sample_stack_user = (uint32_t)round_up(number ?: DEFAULT_STACK_SIZE, 8);
		attr_set_flag(attr, ATTR_EXCLUDE_CALLCHAIN_USER, true);
	} else if (same_text(method, "lbr") && !size && !attr->branch_sample_type) {
		attr->sample_type |= SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = BRANCH_USER | BRANCH_SAMPLE_CALL_STACK | BRANCH_NO_FLAGS | BRANCH_NO_CYCLES;
	} else {
		return fail(err, SIFT_INVALID, "--call-graph takes fp[,DEPTH], dwarf[,SIZE], or lbr without -b and -j");
	}
	attr->sample_type |= attr->sample_regs_user ? SAMPLE_REGS_USER : 0;
	return SIFT_OK;
}

static enum sift_status parse_rate(const struct live_options *options, struct attr *attr, struct sift_error *err)
{
	const char *text = options->period ?: options->frequency;
	if (options->period && options->frequency)
		return fail(err, SIFT_INVALID, "give a frequency with -F or a period with -c, not both");
	attr_set_flag(attr, ATTR_FREQ, options->frequency);
	if (options->frequency && same_text(text, "max"))
		attr->sample_period = UINT64_MAX;
	else if (text && (!parse_whole_number(text, 0, &attr->sample_period) || !attr->sample_period))
		return fail(err, SIFT_INVALID, "%s wants a number above 0, not '%s'", options->period ? "-c" : "-F",
			    text);
	return SIFT_OK;
}

/* What the flags ask of every event. */
static enum sift_status parse_template(struct plan *plan, struct attr *attr, struct sift_error *err)
{
	const struct live_options *options = plan->options;
	attr->sample_type = (options->data ? SAMPLE_ADDR | SAMPLE_DATA_SRC : 0) |
			    (options->physical_data ? SAMPLE_PHYS_ADDR : 0) |
			    (options->weight ? SAMPLE_WEIGHT_STRUCT : 0) |
			    (options->sample_cpu || plan->system_wide ? SAMPLE_CPU : 0);
	attr->sample_type |= (options->all_cgroups ? SAMPLE_CGROUP : 0) |
			     (options->data_page_size ? SAMPLE_DATA_PAGE_SIZE : 0) |
			     (options->code_page_size ? SAMPLE_CODE_PAGE_SIZE : 0);
	attr_set_flag(attr, ATTR_EXCLUDE_CALLCHAIN_KERNEL, options->user_chains);
	attr_set_flag(attr, ATTR_EXCLUDE_CALLCHAIN_USER, options->kernel_chains);
	if (options->branch_filter)
		TRY(parse_branch_filter(plan->host, options->branch_filter, attr, err));
	if (options->call_graph)
		TRY(parse_call_graph(plan->host, options->call_graph, attr, err));
	if (options->unwind && !options->off_cpu && !(attr->sample_type & SAMPLE_STACK_USER))
		return fail(err, SIFT_INVALID, "--unwind goes with --call-graph dwarf");
	if (options->clock)
		TRY(parse_clock(options->clock, attr, err));
	return parse_rate(options, attr, err);
}

static void set_rate(struct plan *plan, const struct attr *template, struct planned_event *event)
{
	struct attr *attr = &event->attr;
	if (!attr->sample_period && event->traces) {
		int64_t least = host_number(plan->host, 0, PMU_DIRECTORY "/%s/caps/min_interval", event->pmu);
		attr->sample_period =
			plan->options->period ? template->sample_period : (uint64_t)MAX(least, DEFAULT_TRACE_PERIOD);
	} else if (!attr->sample_period) {
		bool every_time = attr->type == EVENT_TRACEPOINT || attr->type == EVENT_BREAKPOINT;
		attr->sample_period = template->sample_period ?: every_time ? 1 : DEFAULT_FREQUENCY;
		attr_set_flag(attr, ATTR_FREQ, template->sample_period ? attr_has(template, ATTR_FREQ) : !every_time);
	}
	if (!attr_has(attr, ATTR_FREQ))
		return;
	uint64_t most = (uint64_t)host_number(plan->host, INT32_MAX, "/proc/sys/kernel/perf_event_max_sample_rate");
	if (attr->sample_period > most && attr->sample_period != UINT64_MAX)
		notes_add(plan->notes, NOTE_WARNING,
			  "sampled at %" PRIu64 " Hz, the most that kernel.perf_event_max_sample_rate allows", most);
	attr->sample_period = MIN(attr->sample_period, most);
	attr->sample_type |= SAMPLE_PERIOD;
}

/* A trace needs time stamps to be merged with the other CPUs' and with the changes of task. */
static enum sift_status set_spe_fields(struct plan *plan, struct planned_event *event, struct sift_error *err)
{
	char stamps[] = "ts_enable=1", physical[] = "pa_enable=1";
	if (attr_has(&event->attr, ATTR_FREQ) || plan->options->frequency)
		return fail(err, SIFT_INVALID, "Arm SPE has no frequency; give a period with -c");

	TRY(apply_terms(plan->host, stamps, event, err));
	struct planned_event with_addresses = *event;
	if (apply_terms(plan->host, physical, &with_addresses, err) == SIFT_OK &&
	    (plan->options->physical_data || with_addresses.attr.config == event->attr.config)) {
		*event = with_addresses;
		event->attr.sample_type |= SAMPLE_PHYS_ADDR;
	}
	event->attr.sample_type |= SAMPLE_CPU | SAMPLE_DATA_SRC;
	return SIFT_OK;
}

static enum sift_status set_trace_fields(struct plan *plan, struct planned_event *event, struct sift_error *err)
{
	if (plan->options->clock)
		return fail(err, SIFT_INVALID, "a hardware trace is stamped by its own clock, so -k cannot be used");
	if (event->traces == AUX_ARM_SPE)
		return set_spe_fields(plan, event, err);
	attr_set_flag(&event->attr, ATTR_FREQ, false);
	return finish_instruction_trace(plan->host, !plan_is_per_task(plan), event, err);
}

static void set_fields(const struct attr *template, struct attr *attr)
{
	attr->sample_type |=
		template->sample_type | (attr->type == EVENT_TRACEPOINT ? SAMPLE_RAW | SAMPLE_CPU | SAMPLE_PERIOD : 0);
	attr->flags |= template->flags & ~BIT(ATTR_FREQ);
	attr->branch_sample_type = template->branch_sample_type;
	attr->sample_regs_user = template->sample_regs_user;
	attr->sample_stack_user = template->sample_stack_user;
	attr->sample_max_stack = template->sample_max_stack;
	attr->clockid = template->clockid;
}

/* With S, a group's leader samples for all: its samples hold the members' counts. */
static void set_reads(const struct planned_event *leader, struct planned_event *event)
{
	struct attr *attr = &event->attr;
	if (!event->reads && !leader->reads)
		return;
	attr->sample_type |= SAMPLE_READ;
	attr->read_format |= leader->group_size > 1 ? READ_GROUP : 0;
	if (event != leader && leader->reads) {
		attr->sample_period = 0;
		attr_set_flag(attr, ATTR_FREQ, false);
		attr->sample_type |= leader->attr.sample_type;
	}
}

enum sift_status plan_sampling(struct plan *plan, struct sift_error *err)
{
	struct attr template = { 0 };
	TRY(parse_template(plan, &template, err));
	vec_each(event, &plan->events) {
		event->attr.sample_type = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME;
		event->attr.read_format = READ_ID | READ_LOST;
		set_rate(plan, &template, event);
		if (event->traces)
			TRY(set_trace_fields(plan, event, err));
		else
			set_fields(&template, &event->attr);
		set_reads(&plan->events.items[event->leader], event);
	}
	return SIFT_OK;
}
