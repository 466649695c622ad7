/* The kernel that this host runs. `root` is put before /proc and /sys: "" for this host's own. */
#pragma once

#include "base/arena.h"
#include "base/build_id.h"
#include "base/error.h"
#include "base/vec.h"
#include "file/sideband.h"
#include "symbols/files.h"

struct kernel_part {
	const char *name; /* "[kernel.kallsyms]", or a module's, such as "[ext4]" */
	struct build_id build_id;
	uint64_t start, end;	  /* 0 where the kernel hides addresses */
	const char *first_symbol; /* of the kernel: the one at `start`, "_text" or "_stext" */
	struct span kallsyms;	  /* a module's lines; for the kernel, the whole file */
};

struct running_kernel {
	VEC(struct kernel_part) parts; /* the kernel's text, then each module */
	/* BPF programs and trampolines. Their lengths are not told, so each reaches to whatever comes next. */
	VEC(struct ksymbol_record) generated;
	struct blob kallsyms;
	struct arena arena;
};

/* The size is 0 if the kernel does not tell. A module's name is in brackets. */
struct build_id running_kernel_build_id(const char *root);
struct build_id running_module_build_id(const char *root, const char *name);
/* `kernel` is zeroed. Free it after a failure too. */
MUST_CHECK enum sift_status running_kernel_read(struct running_kernel *kernel, const char *root,
						struct sift_error *err);
/* The same with the modules alone, and without their lines, which is a hundred times quicker. */
MUST_CHECK enum sift_status running_kernel_read_modules(struct running_kernel *kernel, const char *root,
							struct sift_error *err);
void running_kernel_free(struct running_kernel *kernel);
