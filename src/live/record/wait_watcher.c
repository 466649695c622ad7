#include "live/record/wait_watcher.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "arch/stack_abi.h"
#include "live/counters/supervisor.h"

/* However many threads block, looking takes no more than a fifth of a CPU. */
enum { REST_FACTOR = 4 };

/* As /proc/TID/syscall gives it: the call and six arguments, or else -1; then these two. */
struct system_call {
	char text[192];
	uint64_t words[9];
	uint64_t sp, pc;
};

static bool add_thread(struct wait_watcher *watcher, int32_t pid, int32_t tid)
{
	return tid <= 0 || vec_append(&watcher->threads, (uint64_t)pid << 32 | (uint32_t)tid);
}

static const struct attr *tracker_attr(const struct wait_watcher *watcher)
{
	const struct plan *plan = watcher->counters->plan;
	return &plan->events.items[plan->tracker].attr;
}

bool wait_watcher_read(struct wait_watcher *watcher, const struct out *records)
{
	const struct event tracker = { *tracker_attr(watcher) };
	struct cursor in = taken_records(records);
	for (struct record record; next_taken_record(&in, &record);) {
		if (record.type != RECORD_SWITCH || !(record.misc & MISC_SWITCH_OUT))
			continue;
		struct record_stamp stamp = record_peek(&tracker, &record);
		if (!add_thread(watcher, stamp.pid, stamp.tid))
			return false;
	}
	return true;
}

bool wait_watcher_add_targets(struct wait_watcher *watcher)
{
	const struct plan *plan = watcher->counters->plan;
	AUTO(host_free) struct host host = host_for_a_moment(plan->host);
	vec_each(tid, &plan->threads) {
		const char *pid = host_task_field(&host, *tid, "Tgid");
		if (*pid && !add_thread(watcher, (int32_t)strtol(pid, NULL, 10), *tid))
			return false;
	}
	return true;
}

/* False if the thread runs, or is gone. */
static bool read_system_call(int fd, struct system_call *call)
{
	*call = (struct system_call){ 0 };
	if (pread(fd, call->text, sizeof call->text - 1, 0) <= 0)
		return false;
	size_t count = 0;
	for (char *at = call->text, *end; count < COUNT_OF(call->words); at = end, count++) {
		call->words[count] = strtoull(at, &end, 0);
		if (end == at)
			break;
	}
	call->sp = count >= 3 ? call->words[count - 2] : 0;
	call->pc = count >= 3 ? call->words[count - 1] : 0;
	return call->pc;
}

/* Gives how much of it is mapped. */
static size_t read_memory(int32_t tid, uint64_t address, void *bytes, size_t size)
{
	struct iovec here = { bytes, size }, there = { .iov_len = size };
	memcpy(&there.iov_base, &(uintptr_t){ (uintptr_t)address }, sizeof there.iov_base);
	ssize_t got = process_vm_readv(tid, &here, 1, &there, 1, 0);
	return got < 0 ? 0 : (size_t)got;
}

/* A mutex of glibc has the word 2 while threads wait for it, and its owner two words on. */
static int32_t holder_of_mutex(int32_t pid, int32_t tid, const struct system_call *call)
{
	enum { CONTENDED = 2 };
	int32_t mutex[3], operation = (int32_t)call->words[2] & FUTEX_CMD_MASK;
	bool is_mutex = call->words[0] == SYS_futex && operation == FUTEX_WAIT && call->words[3] == CONTENDED &&
			read_memory(tid, call->words[1], mutex, sizeof mutex) == sizeof mutex &&
			mutex[0] == CONTENDED && !mutex[1] && mutex[2] > 0;
	if (!is_mutex)
		return 0;
	char path[64];
	snprintf(path, sizeof path, "/proc/%d/task/%d", pid, mutex[2]);
	return access(path, F_OK) == 0 ? mutex[2] : 0;
}

static void write_sample(const struct wait_watcher *watcher, struct sample sample, int32_t holder,
			 struct packer *records)
{
	const struct counters *counters = watcher->counters;
	const struct attr *attr = tracker_attr(watcher);
	sample.id = counters->listed_ids.items[counters->plan->tracker];
	sample.time = read_clock(attr->clockid);
	sample.mode = MODE_USER;
	sample.cpu = -1;
	sample.raw = (struct span){ (const uint8_t *)&holder, sizeof holder };
	pack_sample(records, attr, &sample);
}

static void look_at(struct wait_watcher *watcher, int32_t pid, int32_t tid, struct packer *records)
{
	const struct attr *attr = tracker_attr(watcher);
	const struct stack_abi *abi = stack_abi_of_task(watcher->counters->plan->host->arch, sizeof(void *) == 4);
	char path[64];
	snprintf(path, sizeof path, "/proc/%d/task/%d/syscall", pid, tid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct system_call call, again;
	errno = fd < 0 ? errno : 0;
	if (!abi || fd < 0 || !read_system_call(fd, &call)) {
		watcher->was_refused |= errno == EPERM;
		return;
	}
	size_t size = read_memory(tid, call.sp, watcher->stack.items, attr->sample_stack_user) / 8 * 8;
	int32_t holder = holder_of_mutex(pid, tid, &call);
	/* If it has moved on, the copy may be torn. */
	if (!read_system_call(fd, &again) || !same_text(call.text, again.text))
		return;
	bool sp_first = abi->sampled[abi->sp] < abi->sampled_pc;
	const uint64_t values[] = { sp_first ? call.sp : call.pc, sp_first ? call.pc : call.sp };
	struct registers registers = { call.sp >> 32 ? REGS_ABI_64 : REGS_ABI_32, attr->sample_regs_user,
				       host_words(values, 2) };
	write_sample(watcher,
		     (struct sample){ call.pc, .pid = pid, .tid = tid, .user_regs = registers,
				      .stack = { watcher->stack.items, size } },
		     holder, records);
}

void wait_watcher_look(struct wait_watcher *watcher, struct packer *records)
{
	int64_t start = milliseconds();
	if (!vec_reserve(&watcher->stack, tracker_attr(watcher)->sample_stack_user)) {
		records->out.failure = ENOMEM;
		return;
	}
	vec_sort(&watcher->threads, compare_u64);
	vec_each(thread, &watcher->threads)
		if (thread == watcher->threads.items || thread[-1] != *thread)
			look_at(watcher, (int32_t)(*thread >> 32), (int32_t)*thread, records);
	int64_t end = milliseconds();
	/* Time that the recorder spent waiting for a CPU is no reason to rest. */
	int64_t work = MIN(end - start, (int64_t)watcher->threads.count / 64);
	watcher->next_look = end + MAX(REST_FACTOR * work, 1);
	watcher->threads.count = 0;
}

void wait_watcher_end(struct wait_watcher *watcher, struct packer *records)
{
	const struct plan *plan = watcher->counters->plan;
	if (plan->processes.count)
		write_sample(watcher,
			     (struct sample){ .pid = plan->processes.items[0], .tid = plan->processes.items[0] }, 0,
			     records);
	if (watcher->was_refused)
		notes_add(plan->notes, NOTE_WARNING,
			  "some waits have no stacks, as the memory of their process may not be read; "
			  "kernel.yama.ptrace_scope allows that only for a command that perfsift starts, if at all");
}

void wait_watcher_free(struct wait_watcher *watcher)
{
	vec_free(&watcher->threads);
	vec_free(&watcher->stack);
}
