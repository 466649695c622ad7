#include "engine/lives.h"

/*
 * A recorder that may not sample the kernel looks at threads about once a millisecond, and so misses most shorter
 * waits. Waits of like length are as likely to be seen, so the last one that was seen stands for those that were not.
 */
enum { LENGTH_CLASSES = 7, SHORTEST_CLASS_BITS = 12, BITS_PER_CLASS = 2 };

struct held_stack {
	struct stack_source source;
	VEC(uint8_t) bytes;
	int32_t holder;
};

struct life {
	int32_t pid, tid, cpu;
	enum run_state state;
	uint64_t since;
	size_t losses_seen;
	enum departure departure;
	bool woken_early; /* before it had left its CPU */
	bool seen_blocked;
	bool capped;
	int64_t credit; /* if `capped`: how much more running time the samples so far account for */
	struct held_stack running, waiting;
	struct held_stack *like_waits; /* by class of length; NULL until one is seen */
};

static bool hold(struct held_stack *held, struct stack_source stack)
{
	if (!vec_reserve(&held->bytes, stack.record.size))
		return false;
	memcpy(held->bytes.items, stack.record.data, stack.record.size);
	held->source = stack;
	held->source.record.data = held->bytes.items;
	held->holder = 0;
	return true;
}

static void drop_stacks(struct life *life)
{
	for (size_t i = 0; life->like_waits && i < LENGTH_CLASSES; i++)
		vec_free(&life->like_waits[i].bytes);
	free(TAKE(life->like_waits));
	vec_free(&life->running.bytes);
	vec_free(&life->waiting.bytes);
	life->running = life->waiting = (struct held_stack){ 0 };
}

/* A new one is of unknown state. NULL, and no failure, for the idle task. */
static enum sift_status find_life(struct lives *lives, struct sighting at, struct life **found, struct sift_error *err)
{
	*found = NULL;
	if (at.tid <= 0)
		return SIFT_OK;
	union table_value *slot = table_put(&lives->by_tid, (uint32_t)at.tid, 0);
	TRY_ALLOC(slot && vec_reserve(&lives->list, lives->list.count + 1), err);
	if (!slot->pointer) {
		TRY_ALLOC(slot->pointer = calloc(1, sizeof **found), err);
		*(struct life *)slot->pointer =
			(struct life){ at.pid, at.tid, at.cpu, STATE_UNKNOWN, at.time, lives->loss_starts.count };
		lives->list.items[lives->list.count++] = slot->pointer;
	}
	*found = slot->pointer;
	(*found)->pid = at.pid == -1 ? (*found)->pid : at.pid;
	return SIFT_OK;
}

static enum sift_status find_living(struct lives *lives, struct sighting at, struct life **found,
				    struct sift_error *err)
{
	TRY(find_life(lives, at, found, err));
	if (*found && (*found)->state == STATE_ENDED)
		*found = NULL;
	return SIFT_OK;
}

/* From the thread's last change until `request.end`. */
static enum sift_status emit(struct lives *lives, struct life *life, struct stretch_request request,
			     struct sift_error *err)
{
	if (request.end <= life->since)
		return SIFT_OK;
	request.length = request.end - life->since;
	request.cpu = life->cpu;
	life->since = request.end;
	TRY_ALLOC(request.thread = machine_thread(lives->batches->machine, life->pid, life->tid), err);
	lives->tally.all += request.length;
	if (request.stretch.state == STATE_UNKNOWN)
		lives->tally.unknown += request.length;
	else if (request.stretch.state == STATE_BLOCKED && !request.stack.event)
		lives->tally.stackless += request.length;
	return add_stretch_item(lives->batches, lives->events, &request, err);
}

/* Samples of user code alone say nothing of the time that the thread ran in the kernel. */
static enum sift_status emit_running(struct lives *lives, struct life *life, struct stretch_request request,
				     struct sift_error *err)
{
	uint64_t length = request.end - MIN(life->since, request.end);
	uint64_t explained = life->capped ? MIN(length, (uint64_t)life->credit) : length;
	life->credit -= life->capped ? (int64_t)explained : 0;
	request.stack = life->running.source.event ? life->running.source : life->waiting.source;
	if (explained)
		TRY(emit(lives, life,
			 (struct stretch_request){
				 { STATE_RUNNING, STATE_RUNNING }, .end = request.end - explained, .in_kernel = true },
			 err));
	else
		request = (struct stretch_request){ request.stretch, .end = request.end, .in_kernel = true };
	return emit(lives, life, request, err);
}

static size_t class_of(uint64_t length)
{
	uint32_t bits =
		length >> SHORTEST_CLASS_BITS ? 64 - (uint32_t)__builtin_clzll(length) - SHORTEST_CLASS_BITS : 0;
	return (bits + BITS_PER_CLASS - 1) / BITS_PER_CLASS;
}

static const struct held_stack *like_wait(const struct life *life, size_t class)
{
	for (size_t distance = 0; life->like_waits && class < LENGTH_CLASSES && distance <= 1; distance++) {
		if (class >= distance && life->like_waits[class - distance].source.event)
			return &life->like_waits[class - distance];
		if (class + distance < LENGTH_CLASSES && life->like_waits[class + distance].source.event)
			return &life->like_waits[class + distance];
	}
	return NULL;
}

static enum sift_status emit_waiting(struct lives *lives, struct life *life, struct stretch_request request,
				     struct sift_error *err)
{
	uint64_t length = request.end - MIN(life->since, request.end);
	size_t class = class_of(length);
	const struct held_stack *held = &life->waiting;
	if (!held->source.event && request.stretch.state == STATE_RUNNABLE) {
		held = &life->running;
	} else if (!held->source.event && like_wait(life, class)) {
		held = like_wait(life, class);
		lives->tally.borrowed += length;
	} else if (life->seen_blocked && class < LENGTH_CLASSES) {
		TRY_ALLOC(life->like_waits = life->like_waits ?: calloc(LENGTH_CLASSES, sizeof *life->like_waits), err);
		TRY_ALLOC(hold(&life->like_waits[class], held->source), err);
		life->like_waits[class].holder = held->holder;
	}
	request.stack = held->source;

	if (held->holder && !request.waker) {
		const struct live_thread *holder = machine_thread(lives->batches->machine, life->pid, held->holder);
		TRY_ALLOC(holder, err);
		request.stretch.waker = holder->task;
	}
	return emit(lives, life, request, err);
}

static enum sift_status emit_as_known(struct lives *lives, struct life *life, struct stretch_request request,
				      struct sift_error *err)
{
	request.stretch.state = (uint8_t)life->state;
	if (life->state == STATE_UNKNOWN)
		return emit(
			lives, life,
			(struct stretch_request){ { STATE_UNKNOWN, request.stretch.next_state }, .end = request.end },
			err);
	return (life->state == STATE_RUNNING ? emit_running : emit_waiting)(lives, life, request, err);
}

static void forget_wait(struct life *life)
{
	life->waiting.source.event = NULL;
	life->waiting.holder = 0;
	life->departure = LEAVES_UNTOLD;
	life->woken_early = life->seen_blocked = false;
}

static void lose_track(struct life *life)
{
	life->state = STATE_UNKNOWN;
	forget_wait(life);
}

/* The state holds until the first loss since it began. */
static enum sift_status catch_up(struct lives *lives, struct life *life, struct sift_error *err)
{
	if (life->losses_seen == lives->loss_starts.count)
		return SIFT_OK;
	uint64_t start = lives->loss_starts.items[life->losses_seen];
	life->losses_seen = lives->loss_starts.count;
	TRY(emit_as_known(lives, life, (struct stretch_request){ { .next_state = STATE_UNKNOWN }, .end = start }, err));
	lose_track(life);
	return SIFT_OK;
}

/* `expected` has a bit for each state that the event can follow. */
static enum sift_status change(struct lives *lives, struct life *life, uint64_t expected,
			       struct stretch_request request, struct sift_error *err)
{
	TRY(catch_up(lives, life, err));
	if (!(expected & BIT(life->state)))
		life->state = STATE_UNKNOWN;
	TRY(emit_as_known(lives, life, request, err));
	life->state = request.stretch.next_state;
	return SIFT_OK;
}

#define OFF_CPU (BIT(STATE_RUNNABLE) | BIT(STATE_BLOCKED))
#define ANY_STATE (OFF_CPU | BIT(STATE_RUNNING))

static struct stretch_request until(uint64_t time, enum run_state next)
{
	return (struct stretch_request){ { .next_state = (uint8_t)next }, .end = time };
}

static enum sift_status start_running(struct lives *lives, struct life *life, struct sighting at, uint64_t expected,
				      struct sift_error *err)
{
	lives->tally.late_threads += life->state == STATE_UNKNOWN && life->since == at.time && expected == OFF_CPU;
	if (life->state == STATE_BLOCKED && life->woken_early)
		life->state = STATE_RUNNABLE;
	TRY(change(lives, life, expected, until(at.time, STATE_RUNNING), err));
	forget_wait(life);
	life->cpu = at.cpu;
	return SIFT_OK;
}

/* For the events that only a running thread has. */
static enum sift_status find_running(struct lives *lives, struct sighting at, struct life **found,
				     struct sift_error *err)
{
	TRY(find_living(lives, at, found, err));
	if (*found)
		TRY(catch_up(lives, *found, err));
	if (!*found || (*found)->state == STATE_RUNNING)
		return SIFT_OK;
	return start_running(lives, *found, at, lives->told_of_returns ? 0 : ANY_STATE, err);
}

static enum sift_status end_life(struct lives *lives, struct life *life, struct stretch_request last,
				 struct sift_error *err)
{
	if (life->state != STATE_ENDED)
		TRY(change(lives, life, ANY_STATE, last, err));
	life->state = STATE_ENDED;
	drop_stacks(life);
	return SIFT_OK;
}

static enum sift_status start_life(struct lives *lives, struct life *life, struct sighting at, enum run_state state,
				   struct sift_error *err)
{
	TRY(end_life(lives, life, until(at.time, STATE_ENDED), err));
	*life = (struct life){ at.pid, at.tid, at.cpu, state, MAX(at.time, life->since), lives->loss_starts.count };
	return SIFT_OK;
}

enum sift_status life_begins(struct lives *lives, struct sighting at, struct sift_error *err)
{
	struct life *life;
	TRY(find_life(lives, at, &life, err));
	if (life && life->state != STATE_ENDED)
		lose_track(life);
	return life ? start_life(lives, life, at, STATE_RUNNABLE, err) : SIFT_OK;
}

/* The stacks that it holds are of the program that is gone. */
enum sift_status life_execs(struct lives *lives, struct sighting at, struct sift_error *err)
{
	struct life *life;
	TRY(find_life(lives, at, &life, err));
	if (!life)
		return SIFT_OK;
	if (life->state != STATE_ENDED)
		TRY(change(lives, life, BIT(STATE_RUNNING), until(at.time, STATE_RUNNING), err));
	return start_life(lives, life, at, STATE_RUNNING, err);
}

enum sift_status life_ends(struct lives *lives, struct sighting at, struct sift_error *err)
{
	struct life *life;
	TRY(find_running(lives, at, &life, err));
	return life ? end_life(lives, life, until(at.time, STATE_ENDED), err) : SIFT_OK;
}

enum sift_status life_sampled(struct lives *lives, struct sighting at, struct stack_source stack, uint64_t worth,
			      struct sift_error *err)
{
	struct life *life;
	TRY(find_running(lives, at, &life, err));
	if (!life)
		return SIFT_OK;
	TRY_ALLOC(hold(&life->running, stack), err);
	/* It accounts for the time before it. A thread that leaves may borrow as much from the next one. */
	worth = MIN(worth, (uint64_t)INT32_MAX);
	life->credit = life->capped ? MIN(life->credit, (int64_t)worth) + (int64_t)worth : 2 * (int64_t)worth;
	life->capped = worth;
	life->cpu = at.cpu;
	struct stretch_request request = until(at.time, STATE_RUNNING);
	request.stretch.sampled = true;
	return change(lives, life, BIT(STATE_RUNNING), request, err);
}

enum sift_status life_about_to_leave(struct lives *lives, struct sighting at, struct stack_source stack,
				     enum departure why, struct sift_error *err)
{
	struct life *life;
	TRY(find_running(lives, at, &life, err));
	if (!life)
		return SIFT_OK;
	life->departure = why;
	TRY_ALLOC(hold(&life->waiting, stack), err);
	return SIFT_OK;
}

enum sift_status life_leaves(struct lives *lives, struct sighting at, enum departure why, struct sift_error *err)
{
	struct life *life;
	TRY(find_running(lives, at, &life, err));
	if (!life)
		return SIFT_OK;
	life->departure = life->departure ?: why;
	life->cpu = at.cpu;
	struct stretch_request request =
		until(at.time, life->departure == LEAVES_PREEMPTED ? STATE_RUNNABLE : STATE_BLOCKED);
	request.stretch.uninterruptible = life->departure == LEAVES_UNINTERRUPTIBLY;
	return change(lives, life, BIT(STATE_RUNNING), request, err);
}

enum sift_status life_returns(struct lives *lives, struct sighting at, struct sift_error *err)
{
	struct life *life;
	TRY(find_living(lives, at, &life, err));
	return life ? start_running(lives, life, at, OFF_CPU, err) : SIFT_OK;
}

enum sift_status life_seen_blocked(struct lives *lives, struct sighting at, struct stack_source stack, int32_t holder,
				   struct sift_error *err)
{
	struct life *life;
	TRY(find_living(lives, at, &life, err));
	if (life)
		TRY(catch_up(lives, life, err));
	/* It may have woken just as it was looked at. */
	if (!life || life->state == STATE_RUNNING || life->waiting.source.event)
		return SIFT_OK;
	if (life->state == STATE_UNKNOWN)
		TRY(change(lives, life, 0, until(at.time, STATE_BLOCKED), err));
	TRY_ALLOC(hold(&life->waiting, stack), err);
	life->state = STATE_BLOCKED;
	life->waiting.holder = holder;
	life->seen_blocked = true;
	return SIFT_OK;
}

enum sift_status life_woken(struct lives *lives, int32_t tid, struct sighting waker, struct stack_source stack,
			    bool by_interrupt, struct sift_error *err)
{
	struct life *life = table_get(&lives->by_tid, (uint32_t)tid, 0).pointer;
	if (!life || life->state == STATE_ENDED)
		return SIFT_OK;
	TRY(catch_up(lives, life, err));
	life->woken_early |= life->state == STATE_RUNNING;
	/* The kernel reports a wake-up to the waker's events and then to the woken thread's. */
	if (life->state == STATE_RUNNING || life->state == STATE_RUNNABLE)
		return SIFT_OK;
	struct stretch_request request = until(waker.time, STATE_RUNNABLE);
	TRY_ALLOC(request.waker = machine_thread(lives->batches->machine, waker.pid, waker.tid), err);
	request.wake_up = stack;
	request.stretch.waker = request.waker->task;
	request.stretch.by_interrupt = by_interrupt;
	return change(lives, life, BIT(STATE_BLOCKED), request, err);
}

enum sift_status life_lost_from_sight(struct lives *lives, struct sighting at, struct sift_error *err)
{
	struct life *life;
	TRY(find_living(lives, at, &life, err));
	if (life && life->state == STATE_RUNNING && life->cpu == at.cpu)
		lose_track(life);
	return SIFT_OK;
}

bool lives_lose_records(struct lives *lives, uint64_t since)
{
	for (size_t i = lives->loss_starts.count; i-- && lives->loss_starts.items[i] > since;)
		lives->loss_starts.items[i] = since;
	return vec_append(&lives->loss_starts, since);
}

enum sift_status lives_end(struct lives *lives, uint64_t time, struct sift_error *err)
{
	vec_each(life, &lives->list)
		TRY(end_life(lives, *life, until(time, STATE_UNKNOWN), err));
	return SIFT_OK;
}

void lives_free(struct lives *lives)
{
	vec_each(life, &lives->list) {
		drop_stacks(*life);
		free(*life);
	}
	vec_free(&lives->list);
	vec_free(&lives->loss_starts);
	table_free(&lives->by_tid);
}
