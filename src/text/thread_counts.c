#include "text/thread_counts.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

static int32_t id_width(int32_t id)
{
	return snprintf(NULL, 0, "%" PRId32, id);
}

static int32_t column_width(const struct thread_counts *counts, const struct event *event)
{
	uint64_t most = 0;
	vec_each(thread, &counts->threads)
		most = MAX(most, thread_count(counts, *thread, event));
	return MAX(snprintf(NULL, 0, "%" PRIu64, most), (int32_t)name_width(event->name));
}

void print_thread_counts(struct out *out, const struct thread_counts *counts)
{
	int32_t pid_width = 3, tid_width = 3;
	vec_each(thread, &counts->threads) {
		pid_width = MAX(pid_width, id_width(thread->pid));
		tid_width = MAX(tid_width, id_width(thread->tid));
	}
	AUTO_FREE int32_t *widths = calloc(counts->events.count + 1, sizeof *widths);
	if (!widths) {
		out->failure = ENOMEM;
		return;
	}
	out_printf(out, "# %*s  %*s", pid_width, "PID", tid_width, "TID");
	for (size_t i = 0; i < counts->events.count; i++) {
		widths[i] = column_width(counts, counts->events.items[i]);
		out_text(out, "  ");
		out_name(out, counts->events.items[i]->name, widths[i]);
	}
	out_char(out, '\n');
	vec_each(thread, &counts->threads) {
		out_signed(out, thread->pid, pid_width + 2);
		out_signed(out, thread->tid, tid_width + 2);
		for (size_t i = 0; i < counts->events.count; i++)
			out_unsigned(out, thread_count(counts, *thread, counts->events.items[i]), widths[i] + 2);
		out_char(out, '\n');
	}
}
