#include "live/events/plan.h"

#include <sys/resource.h>

enum { DEFAULT_RING_SIZE = 512 * 1024, DEFAULT_AUX_SIZE = 4 * 1024 * 1024, UNPRIVILEGED_AUX_SIZE = 128 * 1024 };

enum { ROOMY_RING_SIZE = 4 * 1024 * 1024 };

#define MOST_BUFFER_SIZE BIT(30)

/* A number of pages, or of bytes if B, K, M or G follows. It is rounded up to a power of two. */
static enum sift_status parse_buffer_size(const char *text, size_t length, size_t *size, struct sift_error *err)
{
	static const char units[] = "BKMG";
	if (!length)
		return SIFT_OK;
	char *end;
	uint64_t page = (uint64_t)getpagesize(), number = strtoull(text, &end, 10);
	const char *unit = end < text + length ? strchr(units, *end++) : NULL;
	uint64_t bytes = MIN(number, MOST_BUFFER_SIZE + 1) * (unit ? BIT(10 * (unit - units)) : page);
	if (end != text + length || !bytes || bytes > MOST_BUFFER_SIZE || (!unit && !strchr("0123456789", end[-1])))
		return fail(err, SIFT_INVALID, "-m wants a number of pages, or a size up to 1G, not '%.*s'",
			    (int)length, text);
	for (*size = page; *size < bytes;)
		*size *= 2;
	return SIFT_OK;
}

/* Stack copies fill the usual buffer in 15 ms, which is less than a busy machine may keep the recorder waiting. */
static size_t roomy_ring_size(const struct plan *plan)
{
	struct rlimit locked = { 0 };
	size_t size = ROOMY_RING_SIZE;
	getrlimit(RLIMIT_MEMLOCK, &locked);
	while (size > DEFAULT_RING_SIZE &&
	       (size - DEFAULT_RING_SIZE) * plan->cpus.count > MIN(locked.rlim_cur, MOST_BUFFER_SIZE))
		size /= 2;
	return size;
}

static enum sift_status plan_buffers(struct plan *plan, struct sift_error *err)
{
	const char *text = plan->options->mmap_pages ?: "", *comma = strchrnul(text, ',');
	bool aux = false;
	vec_each(event, &plan->events)
		aux |= event->traces != 0;
	/* An ordinary user may lock about DEFAULT_RING_SIZE for each CPU, and all buffers must share that. */
	bool frugal = geteuid() != 0 && (aux || plan_traces(plan));
	plan->ring_size = frugal ? DEFAULT_RING_SIZE / 2 : DEFAULT_RING_SIZE;
	if ((plan->options->unwind || plan->options->in_bursts) && !plan_traces(plan) && !plan->options->per_thread)
		plan->ring_size = roomy_ring_size(plan);
	plan->aux_size = frugal ? UNPRIVILEGED_AUX_SIZE : DEFAULT_AUX_SIZE;
	if (*comma && !aux)
		return fail(err, SIFT_INVALID,
			    "the second size of -m is for the buffer of a hardware trace, and there is none");
	TRY(parse_buffer_size(text, (size_t)(comma - text), &plan->ring_size, err));
	if (*comma)
		TRY(parse_buffer_size(comma + 1, strlen(comma + 1), &plan->aux_size, err));
	/* Intel PT fills its buffer so fast that the recorder must wake before the usual half is full. */
	vec_each(event, &plan->events)
		if (event->traces == AUX_INTEL_PT && !plan->options->aux_snapshots)
			event->attr.aux_watermark = (uint32_t)(plan->aux_size / 4);
	return SIFT_OK;
}

static enum sift_status check_trace_events(const struct plan *plan, struct sift_error *err)
{
	static const char *const other_tracers[] = { "intel_bts", "hisi_ptt", "vpa_dtl" };
	size_t count = 0;
	vec_each(event, &plan->events) {
		count += event->traces != 0;
		for (size_t i = 0; event->pmu && i < COUNT_OF(other_tracers); i++) {
			if (starts_with(event->pmu, other_tracers[i]))
				return fail(err, SIFT_UNSUPPORTED,
					    "%s: the traces that perfsift records are Arm SPE, CoreSight and Intel PT",
					    event->pmu);
		}
	}
	const struct live_options *options = plan->options;
	if (count == plan->events.count &&
	    (options->call_graph || options->branch_filter || options->intr_registers || options->user_registers))
		return fail(
			err, SIFT_INVALID,
			"a hardware trace records no call stacks, branch stacks or registers; add an event that does");
	return count > 1 ? fail(err, SIFT_INVALID, "a CPU has one AUX buffer, so name one tracing event only")
			 : SIFT_OK;
}

static enum sift_status check_events(const struct plan *plan, struct sift_error *err)
{
	const struct live_options *options = plan->options;
	bool trace = false;
	vec_each(event, &plan->events) {
		trace |= event->traces != 0;
		if (event->tool)
			return fail(err, SIFT_INVALID, "%s cannot be sampled; it is for `stat`", event->name);
		if (options->unwind && (event->reads || event->traces))
			return fail(err, SIFT_INVALID, "--unwind does not go with :S or a hardware trace");
	}
	if (options->aux_snapshots && !trace)
		return fail(err, SIFT_INVALID,
			    "-S takes snapshots of a hardware trace; for samples there is --overwrite");
	if (options->threads && trace)
		return fail(err, SIFT_INVALID, "--threads does not go with a hardware trace");
	if (options->threads &&
	    (options->unwind || options->overwrite || options->per_thread || switches_output(options)))
		return fail(err, SIFT_INVALID,
			    "--threads does not go with --unwind, --overwrite, --per-thread or --switch-output");
	if (options->unwind && options->overwrite)
		return fail(err, SIFT_INVALID, "--unwind does not go with --overwrite");
	return check_trace_events(plan, err);
}

/* Threads and maps must be followed on every CPU and in every task, which the first event may not do. */
static enum sift_status choose_tracker(struct plan *plan, struct sift_error *err)
{
	const struct live_options *options = plan->options;
	const struct planned_event *first = &plan->events.items[0];
	bool trace = false, rewrites = false, data = options->data || options->data_maps;
	vec_each(event, &plan->events) {
		trace |= event->traces != 0;
		rewrites |= event->traces == AUX_INTEL_PT && !attr_has(&event->attr, ATTR_EXCLUDE_KERNEL);
		data |= event->traces == AUX_ARM_SPE || event->attr.sample_type & SAMPLE_STACK_USER;
	}
	bool has_gaps = options->delay || options->control || options->overwrite;
	if (trace || has_gaps || first->cpus || first->traced || first->filter || plan->system_wide ||
	    options->off_cpu) {
		plan->tracker = (uint32_t)plan->events.count;
		struct attr attr = { .type = EVENT_SOFTWARE,
				     .config = SOFTWARE_DUMMY,
				     .sample_period = 1,
				     .sample_type = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME |
						    (first->attr.sample_type & SAMPLE_CPU),
				     .read_format = READ_ID | READ_LOST,
				     .flags = BIT(ATTR_EXCLUDE_KERNEL) | BIT(ATTR_EXCLUDE_HV) |
					      (first->attr.flags & BIT(ATTR_USE_CLOCKID)),
				     .clockid = first->attr.clockid };
		attr.sample_type |= trace ? SAMPLE_CPU : 0;
		TRY_ALLOC(vec_append(&plan->events, (struct planned_event){ attr, "dummy:u", .leader = plan->tracker,
									    .privilege_chosen = true }),
			  err);
	}
	struct attr *attr = &plan->events.items[plan->tracker].attr;
	attr->flags |= BIT(ATTR_MMAP) | BIT(ATTR_MMAP2) | BIT(ATTR_COMM) | BIT(ATTR_COMM_EXEC) | BIT(ATTR_TASK) |
		       BIT(ATTR_KSYMBOL);
	attr_set_flag(attr, ATTR_BUILD_ID, !plan->options->no_build_ids);
	attr_set_flag(attr, ATTR_MMAP_DATA, data);
	attr_set_flag(attr, ATTR_TEXT_POKE, rewrites);
	attr_set_flag(attr, ATTR_CONTEXT_SWITCH, trace || options->switch_events);
	attr_set_flag(attr, ATTR_NAMESPACES, options->namespaces);
	attr_set_flag(attr, ATTR_CGROUP, options->all_cgroups);
	return SIFT_OK;
}

static void set_common_flags(struct plan *plan)
{
	for (uint32_t i = 0; i < plan->events.count; i++) {
		struct attr *attr = &plan->events.items[i].attr;
		attr_set_flag(attr, ATTR_SAMPLE_ID_ALL, true);
		attr_set_flag(attr, ATTR_WRITE_BACKWARD,
			      plan->options->overwrite && i != plan->tracker && !plan->events.items[i].traces);
		attr->sample_type |= plan->events.count > 1 ? SAMPLE_IDENTIFIER : 0;
	}
}

enum sift_status plan_make(struct plan *plan, struct sift_error *err)
{
	bool off_cpu = plan->options->off_cpu;
	TRY(plan_events(plan, off_cpu ? "cpu-clock" : "cycles:P", err));
	TRY(check_events(plan, err));
	if (off_cpu)
		TRY(plan_wait_events(plan, err));
	TRY(plan_targets(plan, err));
	TRY(plan_sampling(plan, err));
	TRY(plan_privilege(plan, err));
	TRY(plan_registers(plan, err));
	if (plan_traces(plan) && (plan->options->overwrite || plan->options->threads || plan->options->per_thread))
		return fail(err, SIFT_INVALID,
			    "vector registers that are read by tracing do not go with --overwrite, --threads or "
			    "--per-thread");
	TRY(choose_tracker(plan, err));
	if (off_cpu)
		plan_wait_stacks(plan);
	set_common_flags(plan);
	plan_start(plan);
	return plan_buffers(plan, err);
}

void plan_free(struct plan *plan)
{
	vec_each(event, &plan->events)
		if (event->cgroup)
			close(event->cgroup_fd);
	vec_free(&plan->events);
	vec_free(&plan->cpus);
	vec_free(&plan->chosen);
	vec_free(&plan->threads);
	vec_free(&plan->processes);
}
