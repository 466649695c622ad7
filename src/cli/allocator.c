#include "cli/allocator.h"

#include <dlfcn.h>
#include <malloc.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/io.h"
#include "base/pages.h"
#include "cli/whole_file.h"
#include "tui/screen.h"

enum { HUGE_HEAP_SIZE = 128 << 20, THREADS_PER_HEAP = 4, USUAL_MMAP_MAX = 65536, STACK_SIZE = 1 << 20 };

static atomic_bool has_failed;

static _Thread_local struct growth_bound {
	size_t size;
	jmp_buf exceeded;
} * bound;

#if !SANITIZED /* the sanitizers replace the allocator themselves */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

/* Not by quick_exit(): the C library allocates while it holds the lock of the exit handlers. */
static void end_at_once(const char *library)
{
	char line[256];
	screen_abandon();
	whole_file_remove_draft();
	snprintf(line, sizeof line, "perfsift: out of memory in %s\n", library);
	write_fully(STDERR_FILENO, line, strlen(line));
	_exit(EXIT_FAILURE);
}

/* Our own code copes with NULL. libdw crashes on it, LLVM aborts, and others take it for bad input. */
static __attribute__((cold)) void take_failure(void *caller)
{
	static atomic_flag ending;
	Dl_info theirs, ours;
	has_failed = true;
	if (!dladdr(caller, &theirs) || !dladdr(&has_failed, &ours) || theirs.dli_fbase == ours.dli_fbase)
		return;
	while (atomic_flag_test_and_set(&ending))
		pause();
	end_at_once(basename(theirs.dli_fname));
}

static inline void *checked(void *block, size_t size, void *caller)
{
	if (UNLIKELY(!block) && size)
		take_failure(caller);
	return block;
}

#define FOR_ALL_LIBRARIES __attribute__((visibility("default")))

FOR_ALL_LIBRARIES void *malloc(size_t size)
{
	return checked(__libc_malloc(size), size, __builtin_return_address(0));
}

FOR_ALL_LIBRARIES void *calloc(size_t nmemb, size_t size)
{
	return checked(__libc_calloc(nmemb, size), size, __builtin_return_address(0));
}

FOR_ALL_LIBRARIES void *realloc(void *ptr, size_t size)
{
	if (UNLIKELY(bound != NULL) && size > bound->size)
		longjmp(bound->exceeded, 1);
	return checked(__libc_realloc(ptr, size), size, __builtin_return_address(0));
}
#endif

/* A stack that cannot grow is a signal, so it takes its share of a capped address space before the heap can. */
static __attribute__((noinline)) void grow_stack(void)
{
	char stack[STACK_SIZE];
	*(volatile char *)stack = 0;
}

static bool reserve_stack(void)
{
	void *trial = mmap(NULL, STACK_SIZE + STACK_SIZE / 8, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (trial == MAP_FAILED)
		return false;
	munmap(trial, STACK_SIZE + STACK_SIZE / 8);
	grow_stack();
	return true;
}

/*
 * Page faults take a fifth of a short run. So the heap is grown once, by a block that is never touched, and keeps that
 * block's advice after it is freed. Under a cap that room is better left to threads and libraries.
 */
static void tune(bool capped)
{
	mallopt(M_ARENA_MAX, capped ? 1 : (int)howmany(sysconf(_SC_NPROCESSORS_ONLN), THREADS_PER_HEAP));
	if (capped)
		return;
	mallopt(M_TRIM_THRESHOLD, 2 * HUGE_HEAP_SIZE);
	mallopt(M_MMAP_THRESHOLD, HUGE_PAGE_SIZE);
	mallopt(M_MMAP_MAX, 0);
	free(with_huge_pages(malloc(HUGE_HEAP_SIZE)));
	mallopt(M_MMAP_MAX, USUAL_MMAP_MAX);
	has_failed = false;
}

static bool is_limited(int resource, rlim_t least)
{
	struct rlimit limit;
	return getrlimit((__rlimit_resource_t)resource, &limit) == 0 && limit.rlim_cur < least;
}

enum sift_status allocator_start(struct sift_error *err)
{
	bool capped = is_limited(RLIMIT_AS, RLIM_INFINITY);
	if (capped && !is_limited(RLIMIT_STACK, 2 * (rlim_t)STACK_SIZE))
		TRY_ALLOC(reserve_stack(), err);
	tune(capped);
	return SIFT_OK;
}

enum sift_status allocator_check(struct sift_error *err)
{
	return has_failed ? no_memory(err) : SIFT_OK;
}

bool allocator_forget_failure(void)
{
	return atomic_exchange(&has_failed, false);
}

void allocator_bound_growth(size_t size, void (*work)(void *context), void *context)
{
	struct growth_bound own = { size };
	bound = &own;
	if (!setjmp(own.exceeded))
		work(context);
	bound = NULL;
}
