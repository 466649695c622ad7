#include "analysis/calls/call_profile.h"

#include "analysis/thread_lane.h"

/* Code may call without ever returning, and return to where nothing has called. */
enum { MOST_OPEN_CALLS = 1 << 18, MOST_CALLS_ENDED = 4096 };

/* One function in one thread. */
struct call_tally {
	struct called_function function;
	uint32_t open;
};

enum entrance {
	BY_CALL,
	BY_JUMP,
	MIDWAY,
};

struct open_function {
	struct call_tally *tally;
	uint64_t return_address; /* 0 if it is unknown, or its caller's */
	struct call_cost entered;
	enum entrance entrance;
};

struct calling_thread {
	struct call_profile *calls;
	const struct task *task;
	VEC(struct open_function) open; /* outermost first */
	struct call_cost now, charged;
};

static void add_span(struct call_cost *sum, struct call_cost from, struct call_cost to)
{
	sum->instructions += to.instructions - from.instructions;
	sum->time += to.time - from.time;
	sum->elapsed += to.elapsed - from.elapsed;
}

static void charge_innermost(struct calling_thread *thread)
{
	if (thread->open.count)
		add_span(&vec_last(&thread->open).tally->function.own, thread->charged, thread->now);
	thread->charged = thread->now;
}

static void tell(struct calling_thread *thread, const struct call_tally *tally, bool begins, bool is_seen)
{
	struct call_profile *calls = thread->calls;
	if (LIKELY(!calls->listener) || tally->function.frame->filtered)
		return;
	struct call_edge edge = { thread->task, &tally->function,
				  calls->timed ? thread->now.elapsed : thread->now.instructions, begins, is_seen };
	calls->out_of_memory |= !calls->listener(calls->listener_context, &edge);
}

static uintptr_t identity_of(const struct frame *frame, bool is_rest)
{
	return frame->symbol ? (uintptr_t)frame->symbol : is_rest ? (uintptr_t)frame->object : (uintptr_t)frame;
}

/* NULL when memory runs out. */
static struct call_tally *tally_of(struct calling_thread *thread, const struct frame *frame, bool is_rest)
{
	struct call_profile *calls = thread->calls;
	uintptr_t identity = identity_of(frame, is_rest);
	struct call_tally *tally = table_get(&calls->tallies_by_function, identity, (uintptr_t)thread).pointer;
	if (LIKELY(tally))
		return tally;
	union table_value *place = table_put(&calls->tallies_by_function, identity, (uintptr_t)thread);
	if (!place || !(tally = arena_new(&calls->arena, struct call_tally)) || !vec_append(&calls->tallies, tally))
		return NULL;
	tally->function = (struct called_function){ frame, is_rest };
	return place->pointer = tally;
}

/* Ends calls until so many are open. */
static void leave(struct calling_thread *thread, size_t depth, bool is_seen)
{
	charge_innermost(thread);
	while (thread->open.count > depth) {
		const struct open_function *call = &thread->open.items[--thread->open.count];
		struct called_function *function = &call->tally->function;
		if (!--call->tally->open)
			add_span(&function->total, call->entered, thread->now);
		if (is_seen && call->entrance != MIDWAY)
			function->longest = MAX(function->longest, thread->now.elapsed - call->entered.elapsed);
		else
			function->partial++;
		tell(thread, call->tally, false, is_seen);
	}
}

static void enter(struct calling_thread *thread, const struct frame *frame, enum entrance entrance,
		  uint64_t return_address)
{
	if (UNLIKELY(thread->open.count == MOST_OPEN_CALLS))
		leave(thread, 0, false);
	charge_innermost(thread);
	struct call_tally *tally = tally_of(thread, frame, !frame->symbol && entrance == MIDWAY);
	if (!tally ||
	    !vec_append(&thread->open, (struct open_function){ tally, return_address, thread->now, entrance })) {
		thread->calls->out_of_memory = true;
		return;
	}
	tally->open++;
	tally->function.calls += entrance != MIDWAY;
	tell(thread, tally, true, entrance != MIDWAY);
}

static bool holds(const struct open_function *call, const struct frame *frame)
{
	const struct frame *known = call->tally->function.frame;
	return known->symbol == frame->symbol && known->object == frame->object;
}

/* How many calls are open outside the last real one and those that it has jumped to. */
static size_t outer_depth(const struct calling_thread *thread)
{
	size_t depth = thread->open.count;
	while (depth && thread->open.items[--depth].entrance != BY_CALL)
		continue;
	return depth;
}

/* Of the innermost call beyond `least` that holds the frame, counting itself; else 0. */
static size_t depth_holding(const struct calling_thread *thread, const struct frame *frame, size_t least)
{
	for (size_t depth = thread->open.count; depth > least; depth--) {
		if (holds(&thread->open.items[depth - 1], frame))
			return depth;
	}
	return 0;
}

/* Code that has no name, or is a compiler's part of another function, is not known to be the same call. */
static size_t unwinding_limit(const struct calling_thread *thread, const struct frame *frame)
{
	if (!frame->symbol || ends_with(frame->name, ".cold"))
		return outer_depth(thread);
	return thread->open.count - MIN(thread->open.count, MOST_CALLS_ENDED);
}

/* The thread has come to `frame` by something other than a call or its return. */
static void land(struct calling_thread *thread, const struct frame *frame, enum entrance entrance)
{
	if (thread->open.count && holds(&vec_last(&thread->open), frame))
		return;
	if (thread->open.count && frame->symbol && frame->address == frame->symbol->start) {
		/* Functions that jump to each other in a circle would else pile up. */
		size_t again = entrance == BY_JUMP ? depth_holding(thread, frame, outer_depth(thread)) : 0;
		struct open_function replaced = again ? thread->open.items[again - 1] : (struct open_function){ 0 };
		if (again)
			leave(thread, again - 1, true);
		enter(thread, frame, again && replaced.entrance == BY_CALL ? BY_CALL : entrance,
		      replaced.return_address);
		return;
	}
	size_t depth = depth_holding(thread, frame, unwinding_limit(thread, frame));
	if (depth)
		leave(thread, depth, true);
	else
		enter(thread, frame, MIDWAY, 0);
}

static void take_return(struct calling_thread *thread, const struct call_step *step)
{
	size_t count = thread->open.count;
	for (size_t depth = count; step->target && depth-- && count - depth <= MOST_CALLS_ENDED;) {
		if (thread->open.items[depth].return_address == step->return_address) {
			leave(thread, depth, true);
			return;
		}
	}
	/* Its call is not in the trace, or it goes elsewhere, as in a retpoline. */
	leave(thread, outer_depth(thread), true);
	if (step->target)
		land(thread, step->target, BY_JUMP);
}

/* NULL when memory runs out. */
static struct calling_thread *thread_of(struct call_profile *calls, const struct call_steps *steps)
{
	union table_value *place =
		table_put(&calls->threads_by_id, (uintptr_t)steps->task->thread, thread_lane(steps->task, steps->cpu));
	if (!place || place->pointer)
		return place ? place->pointer : NULL;
	struct calling_thread *thread = arena_new(&calls->arena, struct calling_thread);
	if (!thread || !vec_append(&calls->threads, thread))
		return NULL;
	thread->calls = calls;
	return place->pointer = thread;
}

/* Filters drop passages too. A thread that goes on elsewhere under a new name has started another program. */
static bool follows_on(const struct calling_thread *thread, const struct call_steps *steps)
{
	return !steps->after_gap && steps->instructions_before == thread->now.instructions &&
	       (steps->task == thread->task || holds(&vec_last(&thread->open), steps->start));
}

bool call_profile_take(struct call_profile *calls, const struct call_steps *steps)
{
	struct calling_thread *thread = thread_of(calls, steps);
	if (!thread)
		return false;
	if (thread->open.count && UNLIKELY(!follows_on(thread, steps))) {
		calls->gaps++;
		leave(thread, 0, false);
	}
	calls->timed |= steps->time != 0;
	thread->task = steps->task;
	thread->now = (struct call_cost){ steps->instructions_before, steps->traced_time,
					  MAX(thread->now.elapsed, steps->time) };
	if (!thread->open.count)
		enter(thread, steps->start, MIDWAY, 0);
	for (const struct call_step *step = steps->list; step < steps->list + steps->count; step++) {
		thread->now.instructions = steps->instructions_before + step->instructions;
		if (step->kind == STEP_CALLS)
			enter(thread, step->target, BY_CALL, step->return_address);
		else if (step->kind == STEP_RETURNS)
			take_return(thread, step);
		else /* Tracing begins at the start of a function when the kernel calls a signal handler. */
			land(thread, step->target, step->kind == STEP_RESUMES ? BY_CALL : BY_JUMP);
	}
	thread->now.instructions = steps->instructions_before + steps->instructions;
	return !calls->out_of_memory;
}

static int compare_identities(const void *left, const void *right)
{
	const struct called_function *a = left, *b = right;
	return COMPARE(identity_of(a->frame, a->is_rest), identity_of(b->frame, b->is_rest));
}

static void add_function(struct called_function *sum, const struct called_function *part)
{
	sum->calls += part->calls;
	sum->partial += part->partial;
	add_span(&sum->total, (struct call_cost){ 0 }, part->total);
	add_span(&sum->own, (struct call_cost){ 0 }, part->own);
	sum->longest = MAX(sum->longest, part->longest);
}

static int compare_places(const struct called_function *a, const struct called_function *b)
{
	const struct frame *left = a->frame, *right = b->frame;
	int order = strcmp(left->object ? left->object->path : "", right->object ? right->object->path : "");
	order = order ?: COMPARE(a->is_rest, b->is_rest) ?: strcmp(left->name ?: "", right->name ?: "");
	return order ?: COMPARE(left->address, right->address);
}

static int compare_totals(const void *left, const void *right)
{
	const struct called_function *a = left, *b = right;
	int order = COMPARE(b->total.time, a->total.time) ?: COMPARE(b->total.instructions, a->total.instructions);
	return order ?: compare_places(a, b);
}

bool call_profile_finish(struct call_profile *calls)
{
	vec_each(thread, &calls->threads)
		leave(*thread, 0, false);
	vec_each(tally, &calls->tallies) {
		const struct called_function *function = &(*tally)->function;
		add_span(&calls->whole, (struct call_cost){ 0 }, function->own);
		if (!function->frame->filtered && !vec_append(&calls->functions, *function))
			return false;
	}
	vec_sort_and_join(&calls->functions, compare_identities, add_function);
	vec_sort(&calls->functions, compare_totals);
	return !calls->out_of_memory;
}

static enum sift_status describe_passage(void *state, const struct visit *visit, struct out *text,
					 struct sift_error *err)
{
	(void)state;
	if (passage_of(&visit->sample) && !(visit->filtered & FILTERED_THREAD))
		TRY_ALLOC(write_call_steps(visit, text), err);
	return SIFT_OK;
}

static enum sift_status take_passages(void *calls, const struct out *text, struct sift_error *err)
{
	for (size_t at = 0; at < text->size;) {
		const struct call_steps *steps = (const struct call_steps *)(text->data + at);
		TRY_ALLOC(call_profile_take(calls, steps), err);
		at += call_steps_size(steps);
	}
	return SIFT_OK;
}

enum sift_status call_profile_collect(struct call_profile *calls, struct session *session, struct sift_error *err)
{
	TRY(session_run(session,
			&(struct consumer){ .sample = describe_passage, .take = take_passages, .take_context = calls },
			err));
	TRY_ALLOC(call_profile_finish(calls), err);
	return SIFT_OK;
}

void print_called_function(struct out *out, const struct called_function *function)
{
	const struct frame *frame = function->frame;
	out_unicode_name(out, frame->name ?: frame->object ? frame->object->short_name : "[unknown]");
	if (!frame->name && !function->is_rest) {
		out_char(out, '+');
		out_hex_prefixed(out, frame->address);
	}
}

void call_profile_free(struct call_profile *calls)
{
	vec_each(thread, &calls->threads)
		vec_free(&(*thread)->open);
	vec_free(&calls->threads);
	vec_free(&calls->tallies);
	vec_free(&calls->functions);
	table_free(&calls->threads_by_id);
	table_free(&calls->tallies_by_function);
	arena_free(&calls->arena);
}
