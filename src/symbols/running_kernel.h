/* The kernel that this host runs. `root` is put before /proc and /sys: "" for this host's own. */
#pragma once

#include "base/arena.h"
#include "base/build_id.h"
#include "base/error.h"
#include "base/vec.h"

struct kernel_part {
	const char *name; /* "[kernel.kallsyms]", or a module's, such as "[ext4]" */
	struct build_id build_id;
	uint64_t start, end;	  /* 0 where the kernel hides addresses */
	const char *first_symbol; /* of the kernel: the one at `start`, "_text" or "_stext" */
};

typedef VEC(struct kernel_part) kernel_parts;

/* Its size is 0 if the kernel does not tell. */
struct build_id running_kernel_build_id(const char *root);
/* The kernel's text, then each module. Names go into `arena`. */
MUST_CHECK enum sift_status list_running_kernel(const char *root, struct arena *arena, kernel_parts *parts,
						struct sift_error *err);
