#include "export/perfetto/call_slices.h"

static const char *name_of(struct call_slices *slices, const struct called_function *function)
{
	slices->name.size = 0;
	print_called_function(&slices->name, function);
	return out_string(&slices->name);
}

bool add_call_edge(void *context, const struct call_edge *edge)
{
	struct call_slices *slices = context;
	struct packets *packets = slices->threads->packets;
	/* All CPUs' idle threads have one tid, so their calls would not nest. Perfetto's times are signed. */
	if (edge->task->tid <= 0)
		return true;
	uint64_t time = MIN(edge->time, INT64_MAX);
	struct trace_thread *thread = trace_thread_of(slices->threads, edge->task, time);
	if (!thread)
		return false;
	Perfetto__Argument *unseen = MESSAGE(Argument, argument, .name = (char *)(edge->begins ? "start" : "end"),
					     .text = (char *)"not in the trace");
	struct slice slice = { .category = "call", .arguments = &unseen, .argument_count = !edge->is_seen };
	if (edge->begins) {
		slice.name = name_of(slices, edge->function);
		begin_slice(packets, slices->sequence, thread, TRACK_OF_CALLS, time, &slice);
	} else {
		end_slice(packets, slices->sequence, thread, TRACK_OF_CALLS, time, &slice);
	}
	return !slices->name.failure;
}
