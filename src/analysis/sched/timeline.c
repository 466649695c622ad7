#include "analysis/sched/timeline.h"

#include <inttypes.h>
#include <math.h>

static bool admits(const struct ranges *ranges, int32_t number)
{
	return !ranges->count || ranges_hold(ranges, (uint64_t)number);
}

static bool admits_ids(const struct timeline_options *options, int32_t pid, int32_t tid)
{
	return admits(&options->pids, pid) && admits(&options->tids, tid);
}

static void count_run(struct run_totals *totals, uint64_t run)
{
	totals->count++;
	if (run == UNKNOWN_TIME)
		return;
	if (!totals->known++)
		totals->first = totals->least = run;
	totals->sum += run;
	totals->least = MIN(totals->least, run);
	totals->most = MAX(totals->most, run);
	double difference = (double)run - (double)totals->first;
	totals->squares += difference * difference;
}

double run_spread(const struct run_totals *totals)
{
	if (totals->known < 2 || !totals->sum)
		return 0;
	double count = (double)totals->known, mean = (double)totals->sum / count, shift = mean - (double)totals->first;
	return 100 * sqrt(fmax(totals->squares - count * shift * shift, 0) / (count - 1) / count) / mean;
}

static void count_wait(struct run_totals *totals, const struct sched_wait *wait)
{
	uint64_t *kind = wait->state == 'R'   ? &totals->preempted
			 : wait->state == 'D' ? &totals->iowait
					      : &totals->sleep;
	*kind += known_or_zero(wait->total);
	totals->delay += known_or_zero(wait->delay);
}

static bool find_idle_stack(struct timeline *timeline, const struct sched_event *event, uint32_t *number)
{
	const char *text = intern_string(&timeline->stack_texts, sched_event_stack(event));
	union table_value *slot =
		text ? table_put(&timeline->stack_indexes, (uintptr_t)text, (uint64_t)event->cpu) : NULL;
	if (!slot || (!slot->number && !vec_append(&timeline->idle_stacks, (struct idle_stack){ event->cpu, text })))
		return false;
	slot->number = slot->number ?: timeline->idle_stacks.count;
	*number = (uint32_t)slot->number;
	return true;
}

/* Gives what came before the subject's run, and remembers the same for the next one. */
static bool pass_on_cause(struct timeline *timeline, const struct sched_step *step, struct before_idle *cause)
{
	if (!vec_extend_to(&timeline->before_idle, timeline->tracker.cpus.count))
		return false;
	struct before_idle *kept = &timeline->before_idle.items[step->event->cpu];
	*cause = *kept;
	*kept = (struct before_idle){ 0 };
	if (step->next->id || !step->subject->id)
		return true;
	kept->thread = step->subject;
	return !*sched_event_stack(step->event) || find_idle_stack(timeline, step->event, &kept->stack);
}

static void charge_idle_time(struct timeline *timeline, struct before_idle cause, uint64_t time)
{
	count_run(&timeline->totals.items[cause.thread->index], time);
	if (cause.stack && time != UNKNOWN_TIME) {
		timeline->idle_stacks.items[cause.stack - 1].time += time;
		timeline->idle_stacks.items[cause.stack - 1].count++;
	}
}

/* False if the run lies outside. One without a known start is inside only if it ends there. */
static bool cut_to_window(struct range window, struct timeline_entry *entry)
{
	uint64_t start = entry->step->run_start;
	if (entry->time < window.first || (entry->time > window.last && start > window.last))
		return false;
	entry->time = MIN(entry->time, window.last);
	entry->run = start == UNKNOWN_TIME ? UNKNOWN_TIME : entry->time - MAX(start, window.first);
	return true;
}

static enum sift_status show(const struct timeline *timeline, const struct timeline_entry *entry,
			     struct sift_error *err)
{
	return timeline->show ? timeline->show(timeline->context, entry, err) : SIFT_OK;
}

static enum sift_status follow_switch(struct timeline *timeline, struct timeline_entry *entry, struct sift_error *err)
{
	const struct timeline_options *options = timeline->options;
	const struct sched_step *step = entry->step;
	const struct sched_thread *thread = step->subject;
	struct before_idle cause = { 0 };
	TRY_ALLOC(!options->only_idle || pass_on_cause(timeline, step, &cause), err);
	if (!cut_to_window(options->window, entry))
		return SIFT_OK;
	timeline->span.first = MIN(timeline->span.first, entry->time);
	timeline->span.last = MAX(timeline->span.last, entry->time);
	const struct sched_thread *charged = cause.thread ?: thread;
	if (!admits(&options->cpus, step->event->cpu) || !admits(&options->priorities, step->priority) ||
	    !admits_ids(options, charged->pid, charged->tid) || (options->only_idle && thread->id))
		return SIFT_OK;

	count_run(&timeline->totals.items[thread->index], entry->run);
	count_wait(&timeline->totals.items[thread->index], &step->wait);
	timeline->runs++;
	timeline->unknown_runs += entry->run == UNKNOWN_TIME;
	timeline->unknown_delays += thread->id && step->wait.delay == UNKNOWN_TIME;
	if (cause.thread)
		charge_idle_time(timeline, cause, entry->run);
	return options->only_idle && !cause.thread ? SIFT_OK : show(timeline, entry, err);
}

static enum sift_status follow_step(void *context, const struct sched_step *step, struct sift_error *err)
{
	struct timeline *timeline = context;
	const struct timeline_options *options = timeline->options;
	const struct sched_event *event = step->event;
	if (event->kind == SCHED_RUNTIME)
		return SIFT_OK;
	TRY_ALLOC(vec_extend_to(&timeline->totals, timeline->tracker.threads.count), err);
	struct timeline_entry entry = { step, event->time };
	if (event->kind == SCHED_SWITCH)
		return follow_switch(timeline, &entry, err);
	if (event->time < options->window.first || event->time > options->window.last)
		return SIFT_OK;
	if (event->kind == SCHED_LOST)
		return show(timeline, &entry, err);
	timeline->totals.items[step->subject->index].migrations += event->kind == SCHED_MIGRATE;
	bool admitted = admits_ids(options, step->subject->pid, step->subject->tid) ||
			admits_ids(options, event->pid, event->tid);
	return admitted && !options->only_idle ? show(timeline, &entry, err) : SIFT_OK;
}

static int compare_idle_stacks(const void *left, const void *right)
{
	const struct idle_stack *a = left, *b = right;
	return COMPARE(a->cpu, b->cpu) ?: COMPARE(b->time, a->time) ?: strcmp(a->text, b->text);
}

enum sift_status timeline_run(struct timeline *timeline, const struct sched_source *source, struct sift_error *err)
{
	timeline->span.first = UINT64_MAX;
	TRY(sched_track(&timeline->tracker, source, follow_step, timeline, err));
	TRY_ALLOC(vec_extend_to(&timeline->totals, timeline->tracker.threads.count), err);
	timeline->span.first = MIN(timeline->span.first, timeline->span.last);
	vec_sort(&timeline->idle_stacks, compare_idle_stacks);
	if (timeline->unknown_runs || timeline->unknown_delays)
		notes_add(source->recording->notes, NOTE_WARNING,
			  "%s: of %" PRIu64 " runs, %" PRIu64 " have no known start and %" PRIu64
			  " no known delay; those times show as 0.000 and count in no average",
			  source->recording->path, timeline->runs, timeline->unknown_runs, timeline->unknown_delays);
	return SIFT_OK;
}

void timeline_free(struct timeline *timeline)
{
	sched_tracker_free(&timeline->tracker);
	vec_free(&timeline->totals);
	vec_free(&timeline->idle_stacks);
	vec_free(&timeline->before_idle);
	interner_free(&timeline->stack_texts);
	table_free(&timeline->stack_indexes);
}
