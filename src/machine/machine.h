/* The recorded machine as the records so far describe it: its threads, their maps and the kernel's. For one thread. */
#pragma once

#include "base/interner.h"
#include "machine/space.h"
#include "resolve/visit.h"

struct process {
	struct space *space;
	uint32_t users;
};

struct live_thread {
	struct thread thread;
	const struct task *task;
	struct process *process;
};

struct machine {
	struct object_store *objects;
	bool keep_exited;

	struct table threads; /* by tid */
	struct space *kernel;
	struct table cgroups; /* paths by id */
	/* Spaces that were replaced while a batch may still show them. Whoever takes them from here releases them. */
	VEC(struct space *) retired;

	struct space_maker spaces;
	struct interner names;
	struct arena arena;
};

void machine_free(struct machine *machine);

/* The thread with this tid, made if it is new. NULL when memory runs out. */
struct live_thread *machine_thread(struct machine *machine, int32_t pid, int32_t tid);
/*
 * Applies a record other than a sample. `subject` becomes the thread that it is about, or NULL.
 * SIFT_CORRUPT, without a message, if the record is too short.
 */
MUST_CHECK enum sift_status machine_apply(struct machine *machine, const struct record *record, uint64_t time,
					  const struct task **subject, struct sift_error *err);
