#include <errno.h>
#include <inttypes.h>

#include "text/sched/parts.h"

enum { RULE_WIDTH = 117 };

struct layout {
	const char *title, *columns, *units;
	void (*print_columns)(struct out *out, const struct run_totals *totals);
};

static void print_run_columns(struct out *out, const struct run_totals *totals)
{
	print_milliseconds(out, totals->least, 10);
	print_milliseconds(out, totals->known ? totals->sum / totals->known : 0, 11);
	print_milliseconds(out, totals->most, 11);
	out_printf(out, "  %5.2f   %5" PRIu64 "\n", run_spread(totals), totals->migrations);
}

static void print_wait_columns(struct out *out, const struct run_totals *totals)
{
	print_milliseconds(out, totals->sleep, 10);
	print_milliseconds(out, totals->iowait, 11);
	print_milliseconds(out, totals->preempted, 11);
	print_milliseconds(out, totals->delay, 11);
	out_char(out, '\n');
}

static const struct layout run_layout = {
	"Runtime",
	" sched-in     run-time    min-run     avg-run     max-run  stddev  migrations",
	"%",
	print_run_columns,
};
static const struct layout idle_layout = {
	"Idle-time",
	"sched-out    idle-time   min-idle    avg-idle    max-idle  stddev  migrations",
	"%",
	print_run_columns,
};
static const struct layout wait_layout = {
	"Wait-time",
	" sched-in     run-time      sleep      iowait     preempt       delay",
	"(msec)",
	print_wait_columns,
};

static int compare_threads(const void *left, const void *right)
{
	const struct sched_thread *a = *(const struct sched_thread *const *)left,
				  *b = *(const struct sched_thread *const *)right;
	return COMPARE(a->tid, b->tid) ?: COMPARE(a->index, b->index);
}

struct grand_total {
	uint64_t threads, switches, time;
};

static void print_threads(struct out *out, const struct timeline *timeline, const struct layout *layout,
			  int32_t label_width, struct grand_total *total)
{
	AUTO_VEC VEC(const struct sched_thread *) threads = { 0 };
	vec_each(thread, &timeline->tracker.threads)
		if ((*thread)->id && timeline->totals.items[(*thread)->index].count && !vec_append(&threads, *thread))
			out->failure = ENOMEM;
	vec_sort(&threads, compare_threads);
	AUTO(out_free) struct out label = { 0 };
	vec_each(item, &threads) {
		const struct sched_thread *thread = *item;
		const struct run_totals *totals = &timeline->totals.items[thread->index];
		label.size = 0;
		print_thread_label(&label, thread->name, thread->pid, thread->tid);
		out_repeat(out, ' ', label_width - (int64_t)label.size);
		out_append(out, &label);
		out_printf(out, "   %5" PRId32 "  %9" PRIu64 " ", thread->parent, totals->count);
		print_milliseconds(out, totals->sum, 12);
		layout->print_columns(out, totals);
		total->threads++;
		total->switches += totals->count;
		total->time += totals->sum;
	}
	if (!threads.count)
		out_text(out, "<no still running tasks>\n");
}

static struct run_totals idle_totals(const struct timeline *timeline, size_t cpu)
{
	const struct sched_thread *idle = timeline->tracker.cpus.items[cpu].idle;
	return idle ? timeline->totals.items[idle->index] : (struct run_totals){ 0 };
}

static void print_idle_cpus(struct out *out, const struct timeline *timeline, struct grand_total *total)
{
	const struct ranges *wanted = &timeline->options->cpus;
	out_text(out, "\nIdle stats:\n");
	for (size_t cpu = 0; cpu < timeline->tracker.cpus.count; cpu++) {
		if (wanted->count && !ranges_hold(wanted, cpu))
			continue;
		if (!timeline->tracker.cpus.items[cpu].was_busy) {
			out_printf(out, "    CPU %2zu idle entire time window\n", cpu);
			continue;
		}
		struct run_totals idle = idle_totals(timeline, cpu);
		total->switches += idle.count;
		out_printf(out, "    CPU %2zu idle for ", cpu);
		print_milliseconds(out, idle.sum, 10);
		out_printf(out, " msec  (%6.2f%%)\n", percent_of(idle.sum, timeline->span.last - timeline->span.first));
	}
}

static void print_idle_stacks(struct out *out, const struct timeline *timeline)
{
	out_text(out, "\nIdle stats by callchain:\n");
	int32_t cpu = -1;
	vec_each(stack, &timeline->idle_stacks) {
		if (!stack->count)
			continue;
		if (stack->cpu != cpu) {
			out_printf(out, "%s  CPU %2" PRId32 ":", cpu < 0 ? "" : "\n", stack->cpu);
			cpu = stack->cpu;
			print_milliseconds(out, idle_totals(timeline, (size_t)cpu).sum, 10);
			out_text(out, " msec\n  Idle time (msec)     Count  Callchains\n"
				      "  ----------------  --------  "
				      "--------------------------------------------------\n");
		}
		print_milliseconds(out, stack->time, 18);
		out_printf(out, "%9" PRIu64 "  %s\n", stack->count, stack->text);
	}
	out_char(out, '\n');
}

void print_timeline_summary(struct out *out, const struct timeline *timeline, bool by_state, int32_t label_width)
{
	const struct timeline_options *options = timeline->options;
	const struct layout *layout = options->only_idle ? &idle_layout : by_state ? &wait_layout : &run_layout;
	out_printf(out, "\n%s summary\n%*s  parent  %s\n", layout->title, label_width, "comm", layout->columns);
	out_printf(out, "%*s            (count)       (msec)     (msec)      (msec)      (msec)       %s\n",
		   label_width, "", layout->units);
	out_repeat(out, '-', RULE_WIDTH);
	out_char(out, '\n');
	struct grand_total total = { 0 };
	print_threads(out, timeline, layout, label_width, &total);
	/* Of some threads only, the rest would say nothing. */
	if (options->pids.count || options->tids.count)
		return;
	print_idle_cpus(out, timeline, &total);
	if (timeline->idle_stacks.count)
		print_idle_stacks(out, timeline);
	out_printf(out,
		   "\n    Total number of unique tasks: %" PRIu64 "\nTotal number of context switches: %" PRIu64
		   "\n           Total run time (msec): ",
		   total.threads, total.switches);
	print_milliseconds(out, total.time, 6);
	out_text(out, "\n    Total scheduling time (msec): ");
	print_milliseconds(out, timeline->span.last - timeline->span.first, 6);
	out_printf(out, " (x %zu)\n", timeline->tracker.cpus.count);
}
