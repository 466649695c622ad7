#include "live/counters/counters.h"

#include <errno.h>

#include "arch/registers.h"
#include "base/io.h"

enum { MOST_READ_WORDS = 1024 };

struct attr attr_for_tracer(struct attr attr)
{
	attr.flags &= ~(BIT(ATTR_INHERIT) | BIT(ATTR_ENABLE_ON_EXEC));
	/* A signal as a fault begins would make it start over. The minor and the major ones are counted as they end. */
	if (attr.type == EVENT_SOFTWARE && attr.config == SOFTWARE_FAULTS)
		attr.config = SOFTWARE_MINOR_FAULTS;
	attr.sample_regs_user &= BIT(X86_FIRST_EXTENDED_REGISTER) - 1;
	memset(&attr.simd_regs_enabled, 0, sizeof attr - offsetof(struct attr, simd_regs_enabled));
	return attr;
}

/* Reading a group gives all its members, each with its id. */
static struct counter_reads read_counter(int fd, uint64_t read_format, uint64_t words[MOST_READ_WORDS])
{
	ssize_t size = read(fd, words, MOST_READ_WORDS * sizeof *words);
	struct cursor in = cursor_over((struct span){ (uint8_t *)words, (size_t)MAX(size, 0) }, HOST_BIG_ENDIAN);
	struct counter_reads reads = { 0 };
	counter_reads_parse(&in, read_format, &reads);
	return cursor_overran(&in) ? (struct counter_reads){ 0 } : reads;
}

/* Just after it was opened, a counter is the last of its group. */
uint64_t counter_id(int fd, uint64_t read_format)
{
	uint64_t words[MOST_READ_WORDS];
	struct counter_reads reads = read_counter(fd, read_format, words);
	return reads.count ? counter_read_at(&reads, reads.count - 1).id : 0;
}

static bool runs_on(const struct plan *plan, uint32_t index, int32_t cpu)
{
	const struct planned_event *event = &plan->events.items[index];
	AUTO_VEC struct ranges own = { 0 };
	struct sift_error unread;
	if (event->unsupported || event->tool)
		return false;
	if (cpu < 0)
		return true;
	if (index != plan->tracker && plan->chosen.count && !ranges_hold(&plan->chosen, (uint64_t)cpu))
		return false;
	if (event->leader != index && !runs_on(plan, event->leader, cpu))
		return false;
	return !event->cpus || parse_ranges("", event->cpus, &own, &unread) != SIFT_OK ||
	       ranges_hold(&own, (uint64_t)cpu);
}

/* Gives 0 or the errno, with the event that the kernel refused. */
static int open_events(struct counters *counters, int32_t tid, uint32_t slot, struct planned_event **refused)
{
	struct plan *plan = counters->plan;
	int32_t cpu = plan_is_per_task(plan) ? -1 : plan->cpus.items[slot];
	for (uint32_t i = 0, leader = 0; i < plan->events.count; i++) {
		struct planned_event *event = *refused = &plan->events.items[i];
		if (event->traced || !runs_on(plan, i, cpu))
			continue;
		if (!vec_reserve(&counters->list, counters->list.count + 1))
			return ENOMEM;
		leader = event->leader == i ? (uint32_t)counters->list.count : leader;
		struct event_target target = { event->cgroup ? event->cgroup_fd : tid, cpu, event->cgroup };
		int fd = host_open_event(plan->host, event->attr, target,
					 event->leader == i ? -1 : counters->list.items[leader].fd);
		/* A thread may end at any time, and some of a user's may guard themselves, as key agents do. */
		if (fd < 0)
			return (errno == ESRCH && plan->threads.count) ||
					       (errno == EACCES && plan->options->user && counters->list.count)
				       ? 0
				       : errno;
		counters->list.items[counters->list.count++] =
			(struct counter){ fd, i, slot, counter_id(fd, event->attr.read_format) };
	}
	return 0;
}

static int32_t task_at(const struct plan *plan, size_t index, int32_t command_pid)
{
	return plan->system_wide ? -1 : plan->threads.count ? plan->threads.items[index] : command_pid;
}

static int open_everywhere(struct counters *counters, int32_t command_pid, struct planned_event **refused)
{
	struct plan *plan = counters->plan;
	vec_each(event, &plan->events) {
		*refused = event;
		struct attr trial = attr_for_tracer(event->attr);
		attr_set_flag(&trial, ATTR_DISABLED, true);
		if (event->traced && !host_accepts(plan->host, trial))
			return errno;
	}
	for (uint32_t task = 0; task < MAX(plan->threads.count, 1); task++) {
		size_t end = plan_is_per_task(plan) ? task + 1 : plan->cpus.count;
		for (uint32_t slot = plan_is_per_task(plan) ? task : 0; slot < end; slot++) {
			int refusal = open_events(counters, task_at(plan, task, command_pid), slot, refused);
			if (refusal)
				return refusal;
		}
	}
	return 0;
}

static enum sift_status join_ring(struct counters *counters, const struct counter *counter, struct sift_error *err)
{
	const struct plan *plan = counters->plan;
	const struct planned_event *event = &plan->events.items[counter->event];
	bool backward = attr_has(&event->attr, ATTR_WRITE_BACKWARD);
	struct ring *ring =
		backward ? &counters->overwritten.items[counter->slot] : &counters->rings.items[counter->slot];
	if (ring->page)
		return plan->host->control(counter->fd, PERF_EVENT_IOC_SET_OUTPUT, (uintptr_t)ring->fd) == 0
			       ? SIFT_OK
			       : fail(err, SIFT_IO, "cannot make the events of a CPU share a buffer: %m");
	TRY(ring_map(ring, counter->fd, plan->ring_size, backward, err));
	return event->traces ? ring_map_aux(ring, plan->aux_size,
					    plan->options->aux_snapshots || plan->options->overwrite, err)
			     : SIFT_OK;
}

static enum sift_status set_filter(const struct plan *plan, const struct counter *counter, struct sift_error *err)
{
	const struct planned_event *event = &plan->events.items[counter->event];
	if (!event->filter ||
	    plan->host->control(counter->fd, PERF_EVENT_IOC_SET_FILTER, (uintptr_t)event->filter) == 0)
		return SIFT_OK;
	return fail(err, SIFT_INVALID,
		    "the kernel refused the filter '%s' of %s (%m); `perfsift list --details %s` shows its fields",
		    event->filter, event->name, event->name);
}

static bool make_slots(struct counters *counters)
{
	const struct plan *plan = counters->plan;
	size_t count = plan_is_per_task(plan) ? MAX(plan->threads.count, 1) : plan->cpus.count;
	return vec_extend_to(&counters->rings, count) && vec_extend_to(&counters->overwritten, count);
}

/* Gives the counters from index `first` on their filters and rings. */
static enum sift_status equip(struct counters *counters, size_t first, struct sift_error *err)
{
	const struct plan *plan = counters->plan;
	TRY_ALLOC(make_slots(counters), err);
	for (size_t i = first; i < counters->list.count; i++)
		TRY(set_filter(plan, &counters->list.items[i], err));
	/* Only the event that traces can have an AUX buffer, so it maps the ring if it is in that slot. */
	for (int traces = 1; traces >= 0 && !plan_counts(plan); traces--)
		for (size_t i = first; i < counters->list.count; i++)
			if ((plan->events.items[counters->list.items[i].event].traces != 0) == traces)
				TRY(join_ring(counters, &counters->list.items[i], err));
	return SIFT_OK;
}

static enum sift_status check_all_opened(const struct counters *counters, struct sift_error *err)
{
	const struct plan *plan = counters->plan;
	if (plan_counts(plan))
		return SIFT_OK;
	if (!counters->list.count && plan->threads.count)
		return fail(err, SIFT_IO, "the task ended before it could be recorded");
	for (uint32_t i = 0; i < plan->events.count; i++) {
		bool somewhere = false;
		vec_each(cpu, &plan->cpus)
			somewhere = somewhere || runs_on(plan, i, *cpu);
		if (!somewhere)
			return fail(err, SIFT_INVALID, "none of these CPUs has the event %s",
				    plan->events.items[i].name);
	}
	return SIFT_OK;
}

enum sift_status counters_open(struct counters *counters, int32_t command_pid, struct sift_error *err)
{
	raise_open_file_limit();
	struct planned_event *refused = NULL;
	for (int refusal; (refusal = open_everywhere(counters, command_pid, &refused));) {
		counters_close(counters);
		TRY(plan_relax(counters->plan, refused, refusal, err));
	}
	TRY(check_all_opened(counters, err));
	TRY_ALLOC(vec_extend_to(&counters->listed_ids, counters->plan->events.count), err);
	vec_each(counter, &counters->list)
		counters->listed_ids.items[counter->event] = counter->id;
	return equip(counters, 0, err);
}

static enum sift_status open_late(struct counters *counters, uint32_t slot, int32_t command_pid, struct sift_error *err)
{
	struct plan *plan = counters->plan;
	vec_each(event, &plan->events) {
		if (event->attr.sample_type & SAMPLE_READ)
			return fail(err, SIFT_UNSUPPORTED,
				    "the counts of :S need ids that the recording does not list");
		/* A PMU lists only the CPUs that are online. */
		struct planned_event now = { 0 };
		if (event->pmu && choose_pmu(plan->host, event->pmu, &now))
			event->cpus = now.cpus;
	}
	size_t first = counters->list.count;
	struct planned_event *refused;
	for (size_t task = 0; task < MAX(plan->threads.count, 1); task++)
		if ((errno = open_events(counters, task_at(plan, task, command_pid), slot, &refused)))
			return fail(err, SIFT_IO, "the kernel refused the event %s: %m", refused->name);
	TRY(equip(counters, first, err));
	counters->rings.items[slot].late = true;
	return SIFT_OK;
}

static void drop_cpu(struct counters *counters, uint32_t slot)
{
	size_t kept = 0;
	ring_unmap(&counters->rings.items[slot]);
	ring_unmap(&counters->overwritten.items[slot]);
	vec_each(counter, &counters->list) {
		if (counter->slot == slot)
			close(counter->fd);
		else
			counters->list.items[kept++] = *counter;
	}
	counters->list.count = kept;
}

enum sift_status counters_add_cpu(struct counters *counters, int32_t cpu, int32_t command_pid, struct sift_error *err)
{
	struct plan *plan = counters->plan;
	uint32_t index = 0;
	while (index < plan->cpus.count && plan->cpus.items[index] != cpu)
		index++;
	TRY_ALLOC((index < plan->cpus.count || vec_append(&plan->cpus, cpu)) && make_slots(counters), err);
	drop_cpu(counters, index);
	enum sift_status status = open_late(counters, index, command_pid, err);
	if (status != SIFT_OK)
		drop_cpu(counters, index);
	return status;
}

static uint64_t listed_id(const struct counters *counters, uint64_t id)
{
	/* The late ones come last. */
	for (size_t i = counters->list.count; i--;)
		if (counters->list.items[i].id == id)
			return counters->listed_ids.items[counters->list.items[i].event];
	return id;
}

static void relabel_if_late(const struct counters *counters, uint32_t slot, struct out *records)
{
	if (!counters->rings.items[slot].late || counters->plan->events.count == 1)
		return;
	struct cursor in = taken_records(records);
	for (struct record record; next_taken_record(&in, &record);) {
		uint64_t *words = (uint64_t *)(record.data + RECORD_HEADER_SIZE);
		for (size_t i = 0, count = (record.size - RECORD_HEADER_SIZE) / sizeof *words; i < count; i++)
			words[i] = is_id_word(record.type, i, count) ? listed_id(counters, words[i]) : words[i];
	}
}

void counters_take(struct counters *counters, uint32_t slot, struct out *records)
{
	ring_take(&counters->rings.items[slot], records);
	relabel_if_late(counters, slot, records);
}

void counters_take_overwritten(struct counters *counters, uint32_t slot, struct out *records)
{
	struct ring *ring = &counters->overwritten.items[slot];
	if (!ring->page)
		return;
	counters->plan->host->control(ring->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1);
	ring_take_backward(ring, records);
	counters->plan->host->control(ring->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 0);
	relabel_if_late(counters, slot, records);
}

void counters_enable_trace(const struct counters *counters, uint32_t slot, bool enabled)
{
	const struct ring *ring = &counters->rings.items[slot];
	if (ring->aux)
		counters->plan->host->control(ring->fd, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void counters_close(struct counters *counters)
{
	vec_each(ring, &counters->rings)
		ring_unmap(ring);
	vec_each(ring, &counters->overwritten)
		ring_unmap(ring);
	vec_each(counter, &counters->list)
		close(counter->fd);
	vec_free(&counters->rings);
	vec_free(&counters->overwritten);
	vec_free(&counters->listed_ids);
	vec_free(&counters->list);
}

static void switch_counters(const struct counters *counters, bool tracker, bool enabled)
{
	const struct plan *plan = counters->plan;
	vec_each(counter, &counters->list)
		if ((counter->event == plan->tracker) == tracker)
			plan->host->control(counter->fd, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void counters_track(const struct counters *counters, bool enabled)
{
	switch_counters(counters, true, enabled);
}

void counters_enable(const struct counters *counters, bool enabled)
{
	switch_counters(counters, false, enabled);
}

struct counter_value counter_value(const struct counters *counters, const struct counter *counter)
{
	uint64_t words[MOST_READ_WORDS];
	struct counter_reads reads =
		read_counter(counter->fd, counters->plan->events.items[counter->event].attr.read_format, words);
	return (struct counter_value){ reads.count ? counter_read_at(&reads, 0).value : 0, reads.time_enabled,
				       reads.time_running };
}

static uint64_t lost_by(const struct counter *counter, uint64_t read_format)
{
	uint64_t words[MOST_READ_WORDS];
	struct counter_reads reads = read_counter(counter->fd, read_format, words);
	for (uint32_t i = 0; i < reads.count; i++) {
		if (counter_read_at(&reads, i).id == counter->id)
			return counter_read_at(&reads, i).lost;
	}
	return 0;
}

uint64_t counters_pack_losses(const struct counters *counters, struct packer *records)
{
	uint64_t total = 0;
	vec_each(counter, &counters->list) {
		const struct attr *attr = &counters->plan->events.items[counter->event].attr;
		uint64_t lost = lost_by(counter, attr->read_format);
		if (!lost)
			continue;
		size_t start = pack_record_begin(records, RECORD_LOST_SAMPLES, 0);
		pack_u64(records, lost);
		pack_trailer(records, &(struct trailer){ .attr = attr,
							 .id = counters->rings.items[counter->slot].late
								       ? listed_id(counters, counter->id)
								       : counter->id });
		pack_record_end(records, start);
		total += lost;
	}
	return total;
}
