#include "text/sched/parts.h"

#include <stdio.h>

enum { LEAST_LABEL_WIDTH = 30, TIMES_WIDTH = 34, TIME_WIDTH = 15, PRIORITY_WIDTH = 9 };

struct label {
	struct out text;
	uint32_t renames;
};

struct timehist {
	struct out *out;
	const struct timehist_style *style;
	struct timeline timeline;
	VEC(struct label) labels; /* by thread */
	struct out scratch;
	size_t label_width; /* grows with the longest label so far */
	bool started;
};

static bool is_scheduler(const char *name)
{
	return name &&
	       (same_text(name, "schedule") || same_text(name, "__schedule") || same_text(name, "preempt_schedule"));
}

enum sift_status describe_switch_stack(void *state, const struct visit *visit, struct out *text, struct sift_error *err)
{
	(void)state;
	struct stack stack;
	TRY(visit_stack(visit, &stack, err));
	const char *separator = "";
	for (const struct stack_entry *entry = stack.entries; entry < stack.entries + stack.count; entry++) {
		if (is_scheduler(entry->frame->name))
			continue;
		out_text(text, separator);
		out_name(text, entry->frame->name ?: "[unknown]", 0);
		if (entry->frame->inlined)
			out_text(text, " (inlined)");
		separator = " <- ";
	}
	return SIFT_OK;
}

static int64_t mark_columns(const struct timehist *hist)
{
	return hist->timeline.tracker.online_cpus + 1;
}

static void print_heading(const struct timehist *hist)
{
	const struct timehist_style *style = hist->style;
	struct out *out = hist->out;
	int64_t marks = style->cpu_marks ? mark_columns(hist) : 0;
	const char *gap = marks ? "  " : "";
	out_text(out, "           time    cpu  ");
	for (int64_t cpu = 0; cpu < marks; cpu++)
		out_hex(out, (uint64_t)cpu % 16, 0);
	out_printf(out, "%stask name                       %swait time  sch delay   run time%s%s\n", gap,
		   style->priority ? "prio      " : "", style->pre_migration ? "  pre-mig time" : "",
		   style->state ? "  state" : "");
	out_repeat(out, ' ', 24 + marks);
	out_printf(out, "%s[tid/pid]                       %s   (msec)     (msec)     (msec)%s\n", gap,
		   style->priority ? "          " : "", style->pre_migration ? "     (msec)" : "");
	out_text(out, "--------------- ------  ");
	out_repeat(out, '-', marks);
	out_printf(out, "%s------------------------------  %s---------  ---------  ---------%s%s\n", gap,
		   style->priority ? "--------  " : "", style->pre_migration ? "  ---------" : "",
		   style->state ? "  -----" : "");
}

static const struct out *label_of(struct timehist *hist, const struct sched_thread *thread)
{
	struct label *label = &hist->labels.items[thread->index];
	if (label->renames != thread->renames) {
		label->renames = thread->renames;
		label->text.size = 0;
		print_thread_label(&label->text, thread->id ? thread->name : "<idle>", thread->pid, thread->tid);
	}
	return &label->text;
}

/* Of the thread that was running when it woke or moved another. */
static const struct out *label_of_task(struct timehist *hist, const struct task *task)
{
	const struct sched_thread *thread = task->named ? NULL : sched_thread_of_task(&hist->timeline.tracker, task);
	hist->scratch.size = 0;
	print_thread_label(&hist->scratch, thread && *thread->name ? thread->name : task->comm, task->pid, task->tid);
	return &hist->scratch;
}

/* A migration's mark and label stand a little further right. */
static void start_row(struct timehist *hist, const struct timeline_entry *entry, char mark, const struct out *label)
{
	struct out *out = hist->out;
	int32_t cpu = entry->step->event->cpu;
	print_seconds(out, entry->time, TIME_WIDTH);
	out_text(out, " [");
	out_unsigned_zeros(out, (uint64_t)cpu, 4);
	out_text(out, "]  ");
	if (hist->style->cpu_marks) {
		int64_t column = MIN(cpu, mark_columns(hist) - 1), indent = mark == 'm';
		out_repeat(out, ' ', column + indent);
		out_char(out, mark);
		out_repeat(out, ' ', mark_columns(hist) - column + 1 + indent);
	}
	hist->label_width = MAX(hist->label_width, label->size);
	out_append(out, label);
	out_repeat(out, ' ', (int64_t)(hist->label_width - label->size) + 1);
}

static void print_next(struct timehist *hist, const struct sched_party *next)
{
	struct out *text = &hist->scratch;
	text->size = 0;
	out_text(text, "next: ");
	out_name(text, next->comm, 0);
	out_char(text, '[');
	out_signed(text, next->id, 0);
	out_char(text, ']');
	out_char(hist->out, ' ');
	out_append(hist->out, text);
	out_repeat(hist->out, ' ', (int64_t)hist->label_width - (int64_t)text->size);
}

static void print_priority(struct out *out, int32_t at_start, int32_t at_end)
{
	char text[32];
	out_char(out, ' ');
	if (LIKELY(at_start == at_end)) {
		out_signed(out, at_end, -PRIORITY_WIDTH);
		return;
	}
	snprintf(text, sizeof text, "%d->%d", at_start, at_end);
	out_name(out, text, -PRIORITY_WIDTH);
}

static void print_switch(struct timehist *hist, const struct timeline_entry *entry)
{
	const struct timehist_style *style = hist->style;
	const struct sched_step *step = entry->step;
	const struct sched_event *event = step->event;
	struct out *out = hist->out;
	start_row(hist, entry, step->subject->id ? 's' : 'i', label_of(hist, step->subject));
	if (style->priority)
		print_priority(out, step->priority, event->subject.priority);
	print_milliseconds(out, step->wait.total, 10);
	print_milliseconds(out, step->wait.delay, 10);
	print_milliseconds(out, entry->run, 10);
	if (style->pre_migration)
		print_milliseconds(out, step->wait.before_migration, 10);
	if (style->state) {
		out_text(out, "     ");
		out_char(out, (char)(step->subject->id ? event->state : 'I'));
		out_char(out, ' ');
	}
	if (style->next)
		print_next(hist, &event->next);
	else if (style->wakeups)
		out_repeat(out, ' ', (int64_t)hist->label_width + 2);
	if (*sched_event_stack(event)) {
		out_text(out, "   ");
		out_text(out, sched_event_stack(event));
	}
	out_char(out, '\n');
}

static void print_wakeup_or_migration(struct timehist *hist, const struct timeline_entry *entry)
{
	const struct sched_event *event = entry->step->event;
	bool migrates = event->kind == SCHED_MIGRATE;
	struct out *out = hist->out;
	start_row(hist, entry, migrates ? 'm' : ' ', label_of_task(hist, event->task));
	out_repeat(out, ' ', TIMES_WIDTH);
	out_text(out, migrates ? "migrated: " : "awakened: ");
	out_append(out, label_of(hist, entry->step->subject));
	if (migrates) {
		out_text(out, " cpu ");
		out_signed(out, event->from_cpu, 0);
		out_text(out, " => ");
		out_signed(out, event->to_cpu, 0);
	}
	out_char(out, '\n');
}

static void print_loss(struct out *out, const struct sched_event *event)
{
	print_seconds(out, known_or_zero(event->time), TIME_WIDTH);
	out_text(out, " lost ");
	out_unsigned(out, event->amount, 0);
	out_text(out, " events on cpu ");
	out_signed(out, event->cpu, 0);
	out_char(out, '\n');
}

static void start_table(struct timehist *hist)
{
	if (!hist->started)
		print_heading(hist);
	hist->started = true;
}

static enum sift_status print_entry(void *context, const struct timeline_entry *entry, struct sift_error *err)
{
	struct timehist *hist = context;
	const struct sched_event *event = entry->step->event;
	bool is_always_shown = event->kind == SCHED_SWITCH || event->kind == SCHED_LOST;
	if (!is_always_shown && !(event->kind == SCHED_MIGRATE ? hist->style->migrations : hist->style->wakeups))
		return SIFT_OK;
	TRY_ALLOC(vec_extend_to(&hist->labels, hist->timeline.tracker.threads.count), err);
	start_table(hist);
	if (event->kind == SCHED_SWITCH)
		print_switch(hist, entry);
	else if (event->kind == SCHED_LOST)
		print_loss(hist->out, event);
	else
		print_wakeup_or_migration(hist, entry);
	return hist->out->failure ? out_flush(hist->out, err) : SIFT_OK;
}

static void timehist_free(struct timehist *hist)
{
	vec_each(label, &hist->labels)
		out_free(&label->text);
	vec_free(&hist->labels);
	out_free(&hist->scratch);
	timeline_free(&hist->timeline);
}

enum sift_status print_timehist(struct out *out, const struct sched_source *source,
				const struct timeline_options *options, const struct timehist_style *style,
				struct sift_error *err)
{
	AUTO(timehist_free) struct timehist hist = { out, style, .label_width = LEAST_LABEL_WIDTH };
	hist.timeline = (struct timeline){ options, style->rows ? print_entry : NULL, &hist };
	TRY(timeline_run(&hist.timeline, source, err));
	if (style->rows)
		start_table(&hist);
	if (style->summary)
		print_timeline_summary(out, &hist.timeline, style->state, (int32_t)hist.label_width);
	return SIFT_OK;
}
