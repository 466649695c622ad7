/*
 * The files that recorded processes run. Each is opened as soon as its map is seen, through the process if need be, and
 * held until the end: by then it may have been rebuilt, or its container be gone.
 */
#pragma once

#include "base/interner.h"
#include "base/table.h"
#include "file/write/writer.h"
#include "live/events/plan.h"
#include "live/record/jit_files.h"
#include "symbols/elf/image.h"
#include "symbols/kernel/running_kernel.h"

struct mapped_file {
	const char *path;
	enum cpu_mode mode;
	struct build_id id;
	uint64_t inode;
	bool reached, needed;
	struct image *image, *debug; /* NULL unless they are to be copied */
};

/* Zeroed but for `plan` and the cache's directory, it is empty. Without a directory nothing is held or kept. */
struct binaries {
	const struct plan *plan;
	struct build_id_cache cache;
	struct interner keys; /* a key's id is its file's index */
	VEC(struct mapped_file) files;
	struct jit_files jit;
	struct table users;	/* by process and file */
	struct table processes; /* by id: the parent's, and whether it was sampled */
	int32_t last_sampled;
	struct notes unheard;
	bool failed; /* memory ran out */
};

/* Takes note of an MMAP2 record. Gives the build id that it lacks, or one of size 0. */
struct build_id binaries_take_map(struct binaries *binaries, const struct record *record);
void binaries_take_fork(struct binaries *binaries, const struct record *record);
void binaries_take_sampled_process(struct binaries *binaries, int32_t pid);

/* Writes the header's list. */
MUST_CHECK enum sift_status binaries_describe(const struct binaries *binaries, struct writer *writer,
					      struct sift_error *err);
/* Copies to the cache what the sampled processes ran, and the kernel's symbols. Failures go to the plan's notes. */
void binaries_keep(struct binaries *binaries, const struct running_kernel *kernel, uint64_t first_time,
		   uint64_t last_time);
void binaries_free(struct binaries *binaries);

/* Appends the processes that have been seen to start, map or be sampled. False without memory. */
bool binaries_list_processes(const struct binaries *binaries, task_ids *processes);

/* For a recording that keeps nothing and may never end. */
void binaries_forget_processes(struct binaries *binaries);
