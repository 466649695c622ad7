/*
 * What each thread was called and had mapped, at each epoch. Every change starts an epoch. One thread makes the
 * changes, while workers look up earlier epochs without waiting for it.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/table.h"
#include "machine/space.h"

/* Its names change until the run ends. */
struct thread {
	int32_t tid;
	const char *first_name; /* its first real name, or ":TID" if it never had one */
	const char *last_name;
	uint64_t born, ended; /* 0 unless recorded */
};

/* A thread as it was at one moment. It never changes. */
struct task {
	const struct thread *thread;
	int32_t pid, tid;
	const char *comm; /* equal names have equal pointers */
	bool named;	  /* else `comm` is ":TID" */
};

/* Zeroed, it has no maps. */
struct process {
	struct space *space; /* the newest */
	uint32_t users;
	struct object *jit; /* NULL if no map may hold generated code */
	struct map program; /* the first code that it mapped from a file */
	_Atomic(struct space_version *) versions;
};

typedef VEC(struct space_version *) space_versions;

/* Zeroed but for `idle_name`, it is empty. */
struct history {
	const char *idle_name; /* of thread 0 */
	uint64_t epoch;
	struct process kernel;
	/* Replaced, but a worker may still need them. Whoever takes them from here gives them to history_release(). */
	space_versions retired;
	struct space_version *spare;

	/* A sample may be the first record of its thread, so workers add to these too. */
	pthread_mutex_t lock;
	struct table threads;	/* by tid */
	struct table stand_ins; /* tasks that only samples have told of */
	struct arena arena;
};

void history_free(struct history *history);

/* The changes give false or NULL when memory runs out. */

/* Takes the space over. */
MUST_CHECK bool history_set_space(struct history *history, struct process *process, struct space *space);
void history_release(struct history *history, struct space_version *version);
/* The thread that has this tid, though no record has described it yet; with the name that it has until one does. */
struct thread *history_unknown_thread(struct history *history, int32_t tid, struct task *task);
MUST_CHECK bool history_set_task(struct history *history, const struct task *task, const struct process *process);
/* From now on the tid is another thread's. */
MUST_CHECK bool history_end_thread(struct history *history, int32_t tid);

struct thread_state {
	const struct task *task;
	const struct space *space;
	uint64_t epoch;
	int32_t pid, tid;
	const struct thread_history *history;
	uint64_t samples, first_time, last_time; /* of those that this reader has been asked about */
};

enum { RECENT_THREADS = 1024 };

/* One worker's own. Zeroed but for `history`, it is empty. */
struct history_reader {
	struct history *history;
	struct thread_state *recent[RECENT_THREADS]; /* by the low bits of the tid */
	struct table by_tid;
	struct arena arena;
};

const struct space *space_at(const struct process *process, uint64_t epoch);
/* Of a sample's thread; valid until the next call. NULL when memory runs out. */
struct thread_state *look_thread_up(struct history_reader *reader, int32_t pid, int32_t tid, uint64_t epoch);

/* The same, with the common case in line. */
static inline struct thread_state *thread_at(struct history_reader *reader, int32_t pid, int32_t tid, uint64_t epoch)
{
	struct thread_state *state = reader->recent[(uint32_t)tid % RECENT_THREADS];
	return LIKELY(state && state->tid == tid && state->pid == pid && state->epoch == epoch && state->task)
		       ? state
		       : look_thread_up(reader, pid, tid, epoch);
}
void history_reader_free(struct history_reader *reader);
