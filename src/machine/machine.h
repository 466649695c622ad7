/* The recorded machine as the records so far describe it: its threads, their maps and the kernel's. For one thread. */
#pragma once

#include "base/interner.h"
#include "machine/history.h"

struct live_thread {
	struct thread *thread;
	const struct task *task;
	struct process *process;
};

struct machine {
	struct object_store *objects;
	bool keep_exited;

	struct table threads; /* by tid */
	struct table cgroups; /* paths by id */
	struct history history;

	struct space_maker spaces;
	struct interner names;
	struct arena arena;
};

/* `machine` is zeroed but for its first two members. False when memory runs out. */
MUST_CHECK bool machine_start(struct machine *machine);
void machine_free(struct machine *machine);

/* The thread with this tid, made if it is new. NULL when memory runs out. */
struct live_thread *machine_thread(struct machine *machine, int32_t pid, int32_t tid);
/*
 * Applies a record other than a sample. `subject` becomes the thread that it is about, or NULL.
 * SIFT_CORRUPT, without a message, if the record is too short.
 */
MUST_CHECK enum sift_status machine_apply(struct machine *machine, const struct record *record, uint64_t time,
					  const struct task **subject, struct sift_error *err);
