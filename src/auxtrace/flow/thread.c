#include "auxtrace/flow/thread.h"

/* Code may call without ever returning, and return to where nothing has called. */
enum { MOST_CALLS = 1 << 18, MOST_CALLS_ENDED = 4096 };

static bool push(struct flow_thread *thread, const struct flow_run *run, uint64_t time)
{
	/* A call of the next instruction only finds out its address. */
	if (run->target == flow_run_end(run))
		return true;
	if (UNLIKELY(thread->calls.count == MOST_CALLS)) {
		thread->calls.count /= 2;
		memcpy(thread->calls.items, thread->calls.items + MOST_CALLS / 2,
		       MOST_CALLS / 2 * sizeof *thread->calls.items);
	}
	struct traced_call call = { run->target, flow_run_end(run), { time, thread->instructions, thread->cycles } };
	return vec_append(&thread->calls, (struct open_call){ call, run->flags & TRACED_END });
}

/* The result is valid until the next push. */
static const struct traced_call *pop_to(struct flow_thread *thread, uint64_t address)
{
	size_t count = thread->calls.count;
	for (size_t at = count; at-- && count - at <= MOST_CALLS_ENDED;) {
		if (thread->calls.items[at].call.return_address == address) {
			thread->calls.count = at;
			return &thread->calls.items[at].call;
		}
	}
	return NULL;
}

bool flow_thread_follow(struct flow_thread *thread, const struct flow_run *run, uint64_t time,
			const struct traced_call **ended)
{
	if (run->flags & TRACED_CALL)
		return push(thread, run, time);
	*ended = pop_to(thread, run->target);
	while (run->flags & TRACED_BEGIN && thread->calls.count && vec_last(&thread->calls).left_trace)
		*ended = &thread->calls.items[--thread->calls.count].call;
	return true;
}

bool flow_thread_add_branch(struct flow_thread *thread, const struct flow_run *run, uint32_t depth)
{
	enum { IN_TRANSACTION = 1 << 2, ABORT = 1 << 3 };
	if (!thread->branches && !(thread->branches = calloc(depth, BRANCH_WORDS * sizeof(uint64_t))))
		return false;
	thread->newest_branch = (thread->newest_branch ?: depth) - 1;
	thread->branch_count = MIN(thread->branch_count + 1, depth);
	uint64_t *entry = thread->branches + (size_t)thread->newest_branch * BRANCH_WORDS;
	entry[0] = flow_run_last(run);
	entry[1] = run->target;
	entry[2] =
		(run->flags & TRACED_IN_TRANSACTION ? IN_TRANSACTION : 0U) | (run->flags & TRACED_ABORT ? ABORT : 0U);
	return true;
}

void flow_thread_copy_branches(const struct flow_thread *thread, uint32_t depth, uint64_t *entries)
{
	size_t to_end = MIN(thread->branch_count, depth - thread->newest_branch), size = BRANCH_WORDS * sizeof *entries;
	if (!thread->branch_count)
		return;
	memcpy(entries, thread->branches + (size_t)thread->newest_branch * BRANCH_WORDS, to_end * size);
	memcpy(entries + to_end * BRANCH_WORDS, thread->branches, (thread->branch_count - to_end) * size);
}

void flow_thread_forget(struct flow_thread *thread)
{
	thread->calls.count = thread->branch_count = 0;
}

void flow_thread_free(struct flow_thread *thread)
{
	vec_free(&thread->calls);
	free(thread->branches);
}
