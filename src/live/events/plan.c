#include "live/events/plan.h"

#include <inttypes.h>

enum { DEFAULT_RING_SIZE = 512 * 1024, DEFAULT_AUX_SIZE = 4 * 1024 * 1024, UNPRIVILEGED_AUX_SIZE = 128 * 1024 };

#define MOST_BUFFER_SIZE BIT(30)

static bool add_thread(struct plan *plan, int32_t tid)
{
	vec_each(known, &plan->threads) {
		if (*known == tid)
			return true;
	}
	return vec_append(&plan->threads, tid);
}

bool plan_list_threads(struct plan *plan, int32_t pid)
{
	struct name_list tasks = host_glob(plan->host, "/proc/%d/task/[0-9]*", pid);
	for (size_t i = 0; i < tasks.count; i++) {
		if (!add_thread(plan, (int32_t)strtol(tasks.names[i], NULL, 10)))
			return false;
	}
	return true;
}

static enum sift_status add_task(struct plan *plan, uint64_t id, bool whole_process, struct sift_error *err)
{
	const char *status = host_text(plan->host, "/proc/%" PRIu64 "/status", id);
	int32_t pid = (int32_t)strtol(host_field(plan->host, status, "Tgid"), NULL, 10);
	if (!pid)
		return fail(err, SIFT_IO, "there is no %s %" PRIu64, whole_process ? "process" : "thread", id);
	TRY_ALLOC(whole_process ? plan_list_threads(plan, pid) : add_thread(plan, (int32_t)id), err);
	if (!plan->threads.count)
		return fail(err, SIFT_IO, "the process %d has ended", pid);
	vec_each(known, &plan->processes) {
		if (*known == pid)
			return SIFT_OK;
	}
	TRY_ALLOC(vec_append(&plan->processes, pid), err);
	return SIFT_OK;
}

static enum sift_status add_tasks(struct plan *plan, const char *list, bool whole_processes, struct sift_error *err)
{
	AUTO_VEC struct ranges ids = { 0 };
	TRY(parse_ranges(whole_processes ? "--pid" : "--tid", list, &ids, err));
	vec_each(range, &ids) {
		for (uint64_t id = range->first; id <= range->last; id++)
			TRY(add_task(plan, id, whole_processes, err));
	}
	return SIFT_OK;
}

static enum sift_status list_cpus(struct plan *plan, struct sift_error *err)
{
	AUTO_VEC struct ranges online = { 0 };
	plan->online = host_text(plan->host, CPU_DIRECTORY "/online");
	TRY(parse_ranges(CPU_DIRECTORY "/online", plan->online, &online, err));
	vec_each(range, &online) {
		for (uint64_t cpu = range->first; cpu <= MIN(range->last, MOST_CPUS); cpu++)
			TRY_ALLOC(vec_append(&plan->cpus, (int32_t)cpu), err);
	}
	if (!plan->cpus.count)
		return fail(err, SIFT_IO, "cannot read " CPU_DIRECTORY "/online; is sysfs mounted?");
	TRY(parse_ranges("--cpu", plan->options->cpus, &plan->chosen, err));
	vec_each(range, &plan->chosen) {
		for (uint64_t cpu = range->first; cpu <= range->last; cpu++) {
			if (!ranges_hold(&online, cpu))
				return fail(err, SIFT_INVALID, "CPU %" PRIu64 " is not online", cpu);
		}
	}
	return SIFT_OK;
}

static bool is_empty(const char *list)
{
	return list && !*list;
}

static enum sift_status plan_targets(struct plan *plan, struct sift_error *err)
{
	const struct record_options *options = plan->options;
	/* An unset shell variable must not change what is recorded. */
	if (is_empty(options->pids) || is_empty(options->tids) || is_empty(options->cpus))
		return fail(err, SIFT_INVALID, "the list after -p, -t or -C is empty");
	plan->system_wide = options->all_cpus || options->cpus;
	if (plan->system_wide && (options->pids || options->tids))
		return fail(err, SIFT_INVALID, "-a and -C record every task, so they do not go with -p or -t");
	TRY(add_tasks(plan, options->pids, true, err));
	TRY(add_tasks(plan, options->tids, false, err));
	if (plan_follows_command(plan) && !options->command[0])
		return fail(err, SIFT_INVALID, "say what to record: a command, -p PID, -t TID, -a or -C CPU");
	return list_cpus(plan, err);
}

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

static enum sift_status plan_buffers(struct plan *plan, struct sift_error *err)
{
	const char *text = plan->options->mmap_pages ?: "", *comma = strchrnul(text, ',');
	bool aux = false;
	vec_each(event, &plan->events)
		aux |= event->traces;
	/* An ordinary user may lock about DEFAULT_RING_SIZE for each CPU, and all buffers must share that. */
	bool frugal = geteuid() != 0 && (aux || plan_traces(plan));
	plan->ring_size = frugal ? DEFAULT_RING_SIZE / 2 : DEFAULT_RING_SIZE;
	plan->aux_size = frugal ? UNPRIVILEGED_AUX_SIZE : DEFAULT_AUX_SIZE;
	if (*comma && !aux)
		return fail(err, SIFT_INVALID,
			    "the second size of -m is for the buffer of an Arm SPE event, and there is none");
	TRY(parse_buffer_size(text, (size_t)(comma - text), &plan->ring_size, err));
	return *comma ? parse_buffer_size(comma + 1, strlen(comma + 1), &plan->aux_size, err) : SIFT_OK;
}

static enum sift_status check_trace_events(const struct plan *plan, struct sift_error *err)
{
	static const char *const other_tracers[] = { "intel_pt", "intel_bts", "cs_etm", "hisi_ptt", "vpa_dtl" };
	size_t count = 0;
	vec_each(event, &plan->events) {
		count += event->traces;
		for (size_t i = 0; event->pmu && i < COUNT_OF(other_tracers); i++) {
			if (starts_with(event->pmu, other_tracers[i]))
				return fail(err, SIFT_UNSUPPORTED,
					    "%s: the only trace that perfsift records is Arm SPE", event->pmu);
		}
	}
	const struct record_options *options = plan->options;
	if (count == plan->events.count &&
	    (options->call_graph || options->branch_filter || options->intr_registers || options->user_registers))
		return fail(err, SIFT_INVALID,
			    "Arm SPE records no call stacks, branch stacks or registers; add an event that does");
	return count > 1 ? fail(err, SIFT_INVALID, "a CPU has one AUX buffer, so name one Arm SPE event only")
			 : SIFT_OK;
}

static enum sift_status choose_events(struct plan *plan, struct sift_error *err)
{
	vec_each(text, &plan->options->events)
		TRY(parse_events(plan->host, *text, &plan->events, err));
	if (!plan->events.count)
		TRY(parse_events(plan->host, "cycles:P", &plan->events, err));
	return check_trace_events(plan, err);
}

/* Threads and maps must be followed on every CPU and in every task, which the first event may not do. */
static enum sift_status choose_tracker(struct plan *plan, struct sift_error *err)
{
	const struct planned_event *first = &plan->events.items[0];
	bool trace = false, data = plan->options->data;
	vec_each(event, &plan->events) {
		trace |= event->traces;
		data |= event->traces || event->attr.sample_type & SAMPLE_STACK_USER;
	}
	if (trace || first->cpus || first->traced || plan->system_wide) {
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
	attr_set(attr, ATTR_BUILD_ID, !plan->options->no_build_ids);
	attr_set(attr, ATTR_MMAP_DATA, data);
	attr_set(attr, ATTR_CONTEXT_SWITCH, trace || plan->options->switch_events);
	return SIFT_OK;
}

static void set_common_flags(struct plan *plan)
{
	bool inherit = !plan->system_wide && !plan->options->no_inherit && !plan->options->tids;
	for (uint32_t i = 0; i < plan->events.count; i++) {
		struct attr *attr = &plan->events.items[i].attr;
		bool leads = plan->events.items[i].leader == i;
		attr_set(attr, ATTR_SAMPLE_ID_ALL, true);
		attr_set(attr, ATTR_INHERIT, inherit);
		attr_set(attr, ATTR_DISABLED, leads);
		attr_set(attr, ATTR_ENABLE_ON_EXEC, leads && plan_follows_command(plan));
		attr->sample_type |= plan->events.count > 1 ? SAMPLE_IDENTIFIER : 0;
	}
}

enum sift_status plan_make(struct plan *plan, struct sift_error *err)
{
	TRY(choose_events(plan, err));
	TRY(plan_targets(plan, err));
	TRY(plan_sampling(plan, err));
	TRY(plan_registers(plan, err));
	TRY(choose_tracker(plan, err));
	set_common_flags(plan);
	return plan_buffers(plan, err);
}

void plan_free(struct plan *plan)
{
	vec_free(&plan->events);
	vec_free(&plan->cpus);
	vec_free(&plan->chosen);
	vec_free(&plan->threads);
	vec_free(&plan->processes);
}
