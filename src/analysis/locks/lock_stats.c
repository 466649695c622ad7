#include "analysis/locks/lock_stats.h"

#include "analysis/locks/lock_type.h"
#include "analysis/thread_lane.h"

/* The flags of lock:lock_acquire. */
enum { ACQUIRE_TRY = 1, ACQUIRE_READ = 2 };
enum { NO_ROW = -1 };

struct wait {
	uint64_t since;
	int64_t row; /* NO_ROW if it is filtered out */
	uint32_t flags;
};

enum tenure { UNSEEN, WANTING, HOLDING, SHARING, RELEASED };

/* Where one thread is with one lock. */
struct passage {
	uint64_t era; /* of its first step */
	/* A semaphore or an rt-mutex has the address of its own spinlock, so one wait may lie within another. */
	struct wait waits[2];
	uint32_t wait_count;
	uint32_t shares;
	enum tenure phase;
};

static bool make_row(struct lock_stats *stats, const struct lock_step *step)
{
	struct lock_row row = {
		.address = step->address,
		.name = intern_string(&stats->names, lock_step_name(step)),
		.caller = step->caller,
		.stack = { (const struct stack_entry *)arena_copy(&stats->arena, step->stack,
								  step->depth * sizeof *step->stack),
			   step->depth },
		.flags = step->flags,
		.number = (uint32_t)stats->rows.count,
	};
	return row.name && row.stack.entries && vec_append(&stats->rows, row);
}

/* NULL when memory runs out. */
static struct lock_row *row_of(struct lock_stats *stats, const struct lock_step *step)
{
	struct out *key = &stats->key;
	key->size = 0;
	if (stats->options->grouping == BY_THREAD)
		out_bytes(key, &step->task->tid, sizeof step->task->tid);
	if (stats->options->grouping == BY_LOCK)
		out_bytes(key, &step->address, sizeof step->address);
	for (uint32_t i = 0; i < step->depth; i++)
		out_bytes(key, &step->stack[i].ip, sizeof step->stack[i].ip);
	const char *bytes = out_string(key);
	uint32_t number = key->failure ? INTERN_FAILED : intern(&stats->row_keys, bytes, key->size);
	if (number == INTERN_FAILED || (number == stats->rows.count && !make_row(stats, step)))
		return NULL;
	stats->rows.items[number].task = step->task;
	return &stats->rows.items[number];
}

static void abandon_waits(struct lock_stats *stats, struct passage *passage, uint32_t kept)
{
	while (passage->wait_count > kept)
		stats->without_end += passage->waits[--passage->wait_count].row != NO_ROW;
}

static void start_over(struct lock_stats *stats, struct passage *passage)
{
	abandon_waits(stats, passage, 0);
	*passage = (struct passage){ .era = stats->hindsight.era };
}

static void open_wait(struct passage *passage, const struct lock_step *step, struct lock_row *row)
{
	passage->waits[passage->wait_count++] =
		(struct wait){ step->time, row ? (int64_t)row->number : NO_ROW, step->flags };
	if (row)
		row->figures[CONTENDED]++;
}

/* Gives the wait's row, or NULL. */
static struct lock_row *close_wait(struct lock_stats *stats, struct passage *passage, uint64_t time)
{
	const struct wait *wait = &passage->waits[--passage->wait_count];
	if (wait->row == NO_ROW)
		return NULL;
	struct lock_row *row = &stats->rows.items[wait->row];
	uint64_t length = time - wait->since;
	if (!hindsight_vouches(&stats->hindsight, passage->era, wait->since, time))
		stats->interrupted++;
	else
		lock_row_add_waits(row, 1, length, length, length);
	return row;
}

static bool begin_wait(struct lock_stats *stats, struct passage *passage, const struct lock_step *step)
{
	/* A mutex tells of each change between spinning and sleeping. */
	if (passage->wait_count && (passage->waits[0].flags & step->flags & LOCK_MUTEX))
		return true;
	bool within = passage->wait_count && step->flags == LOCK_SPIN && !(passage->waits[0].flags & LOCK_SPIN);
	abandon_waits(stats, passage, within);
	struct lock_row *row = NULL;
	if (step->chosen) {
		if (!(row = row_of(stats, step)))
			return false;
		row->mixes_types |= !same_text(lock_type_name(row->flags), lock_type_name(step->flags));
		stats->skipped_callers |= step->skipped_caller;
	}
	open_wait(passage, step, row);
	return true;
}

static void end_wait(struct lock_stats *stats, struct passage *passage, const struct lock_step *step)
{
	if (passage->wait_count) {
		struct lock_row *row = close_wait(stats, passage, step->time);
		if (row)
			row->figures[ACQUIRED]++;
		passage->phase = row ? HOLDING : UNSEEN;
		return;
	}
	stats->without_begin++;
	if (passage->phase == HOLDING) {
		stats->bad_steps[BAD_ACQUIRED]++;
		stats->rows.items[passage->waits[0].row].broken = true;
	}
	passage->phase = UNSEEN;
}

/* These four follow lockdep's events, and give false for a step that cannot follow the one before. */

static bool want_lock(struct passage *passage, const struct lock_step *step, struct lock_row *row)
{
	bool is_free = passage->phase == UNSEEN || passage->phase == RELEASED;
	/* No lock_acquired need follow a reader or a successful try, so they count at once. */
	if (step->flags & (ACQUIRE_TRY | ACQUIRE_READ) &&
	    (is_free || (passage->phase == SHARING && !passage->wait_count))) {
		passage->phase = SHARING;
		passage->shares++;
		row->figures[ACQUIRED]++;
		return true;
	}
	passage->phase = WANTING;
	return is_free;
}

static bool meet_contention(struct passage *passage, const struct lock_step *step, struct lock_row *row)
{
	if (passage->phase == UNSEEN)
		return true;
	if (passage->wait_count || (passage->phase != WANTING && passage->phase != SHARING))
		return false;
	open_wait(passage, step, row);
	return true;
}

static bool get_lock(struct lock_stats *stats, struct passage *passage, const struct lock_step *step,
		     struct lock_row *row)
{
	if (passage->wait_count)
		close_wait(stats, passage, step->time);
	stats->without_begin += passage->phase == UNSEEN;
	if (passage->phase != WANTING)
		return passage->phase == UNSEEN || passage->phase == SHARING;
	passage->phase = HOLDING;
	row->figures[ACQUIRED]++;
	return true;
}

static bool release_lock(struct passage *passage)
{
	if (passage->wait_count || passage->phase == WANTING || passage->phase == RELEASED)
		return false;
	if (passage->phase == HOLDING || (passage->phase == SHARING && !--passage->shares))
		passage->phase = RELEASED;
	return true;
}

static bool follow_lockdep(struct lock_stats *stats, struct passage *passage, const struct lock_step *step)
{
	static const enum bad_step kinds[] = { [LOCK_WANTED] = BAD_ACQUIRE,
					       [LOCK_CONTENDED] = BAD_CONTENDED,
					       [LOCK_ACQUIRED] = BAD_ACQUIRED,
					       [LOCK_RELEASED] = BAD_RELEASE };
	struct lock_row *row = row_of(stats, step);
	if (!row)
		return false;
	bool fits = step->kind == LOCK_WANTED	   ? want_lock(passage, step, row)
		    : step->kind == LOCK_CONTENDED ? meet_contention(passage, step, row)
		    : step->kind == LOCK_ACQUIRED  ? get_lock(stats, passage, step, row)
						   : release_lock(passage);
	if (!fits) {
		stats->bad_steps[kinds[step->kind]]++;
		row->broken = true;
		start_over(stats, passage);
	}
	return true;
}

static bool list_thread(struct lock_stats *stats, const struct task *task)
{
	union table_value *listed = table_put(&stats->listed_threads, (uint32_t)task->tid, 0);
	if (!listed || (!listed->number && !vec_append(&stats->threads, task)))
		return false;
	listed->number = true;
	return true;
}

/* NULL when memory runs out. */
static struct passage *passage_of(struct lock_stats *stats, const struct lock_step *step)
{
	union table_value *place = table_put(&stats->passages, thread_lane(step->task, step->cpu), step->address);
	if (!place)
		return NULL;
	if (!place->pointer && list_thread(stats, step->task))
		place->pointer = arena_copy(&stats->arena, &(struct passage){ 0 }, sizeof(struct passage));
	struct passage *passage = place->pointer;
	/* The end of a wait is still its end, though at an unknown distance. */
	if (passage && passage->era != stats->hindsight.era && !(step->kind == WAIT_ENDS && passage->wait_count))
		start_over(stats, passage);
	return passage;
}

static bool take_step(void *context, const void *bytes)
{
	struct lock_stats *stats = context;
	const struct lock_step *step = bytes;
	struct passage *passage = passage_of(stats, step);
	if (!passage)
		return false;
	if (step->kind == WAIT_ENDS) {
		end_wait(stats, passage, step);
		return true;
	}
	return step->kind == WAIT_BEGINS ? begin_wait(stats, passage, step) : follow_lockdep(stats, passage, step);
}

enum sift_status lock_stats_collect(struct lock_stats *stats, const struct lock_options *options,
				    const struct recording *recording, struct session *session, struct sift_error *err)
{
	stats->options = options;
	stats->hindsight = (struct hindsight){ take_step, stats };
	TRY(read_lock_steps(options, recording, session, &stats->hindsight, err));
	for (size_t i = 0; i < stats->passages.capacity; i++)
		if (stats->passages.slots[i].used)
			abandon_waits(stats, stats->passages.slots[i].value.pointer, 0);
	return SIFT_OK;
}

void lock_stats_free(struct lock_stats *stats)
{
	vec_free(&stats->rows);
	vec_free(&stats->threads);
	interner_free(&stats->row_keys);
	interner_free(&stats->names);
	table_free(&stats->passages);
	table_free(&stats->listed_threads);
	out_free(&stats->key);
	hindsight_free(&stats->hindsight);
	arena_free(&stats->arena);
}
