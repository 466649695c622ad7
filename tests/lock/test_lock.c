/* Generated recordings. The texts are those of perf 7.3.8, but where a test says otherwise. */
#include <inttypes.h>

#include "analysis/locks/lock_type.h"
#include "support/locks.h"

#define KERNEL UINT64_C(0xffffffff81000000)
#define HEAP UINT64_C(0xffff888000001000)
#define BIG_LOCK (KERNEL + 0xa000)
#define IN(function) (KERNEL + UINT64_C(0x100) * (function) + 0x10)
#define MUTEX_LOCK (KERNEL + 0x1020)
#define SPIN_LOCK (KERNEL + 0x1130)
#define AFTER_SKIPPED(...) WORDS(CONTEXT_KERNEL, IN(1), IN(2), IN(3), IN(4), __VA_ARGS__)
#define lock(b, ...) run_perfsift("lock", __VA_ARGS__, "-i", builder_save(b, AS_FILE), "--kallsyms", kallsyms())

enum { BEGIN, END };
enum { ACQUIRE, GET, CONTEND, RELEASE };

static const char *kallsyms(void)
{
	const char *text = "ffffffff81000000 T _text\n";
	for (uint32_t i = 1; i < 16; i++)
		text = textf("%s%" PRIx64 " T f%u\n", text, IN(i) - 0x10, i);
	return write_text(temp_path("kallsyms"),
			  textf("%sffffffff81001000 T __sched_text_start\nffffffff81001000 T mutex_lock\n"
				"ffffffff81001100 T __sched_text_end\nffffffff81001110 T __lock_text_start\n"
				"ffffffff81001120 T _raw_spin_lock\nffffffff81001200 T __lock_text_end\n"
				"ffffffff81009000 T _etext\nffffffff8100a000 D big_lock\nffffffff8100a200 B _end\n",
				text));
}

static struct builder *with_threads(struct builder *b)
{
	build_kernel(b, KERNEL, 0x100000);
	for (int32_t tid = 1; tid <= 3; tid++)
		build_comm(b, tid, tid, textf("t%d", tid));
	return b;
}

static struct builder *contention_recording(enum byte_order order)
{
	struct builder *b = builder_new(order);
	build_contention_events(b, SAMPLE_CALLCHAIN);
	return with_threads(b);
}

static void begin(struct builder *b, int32_t tid, uint64_t time, uint64_t address, uint32_t flags, struct words chain)
{
	build_sample(b, BEGIN, .pid = tid, .time = time, .cpu = b->cpu, .ip = IN(1), .chain = chain,
		     .raw = payload_of(b, BEGIN, "lock_addr=%#" PRIx64 " flags=%u", address, flags));
}

static void end(struct builder *b, int32_t tid, uint64_t time, uint64_t address)
{
	build_sample(b, END, .pid = tid, .time = time, .cpu = b->cpu, .ip = IN(1),
		     .raw = payload_of(b, END, "lock_addr=%#" PRIx64, address));
}

static struct builder *three_locks(enum byte_order order)
{
	struct builder *b = contention_recording(order);
	begin(b, 1, 100, BIG_LOCK, LOCK_SPIN, AFTER_SKIPPED(IN(5), IN(6)));
	begin(b, 2, 200, HEAP, LOCK_MUTEX | LOCK_SPIN, AFTER_SKIPPED(MUTEX_LOCK, SPIN_LOCK, IN(7)));
	begin(b, 2, 300, HEAP, LOCK_MUTEX, AFTER_SKIPPED(MUTEX_LOCK, SPIN_LOCK, IN(7)));
	end(b, 1, 600, BIG_LOCK);
	end(b, 2, 2500, HEAP);
	begin(b, 3, 3000, BIG_LOCK, LOCK_SPIN, AFTER_SKIPPED(IN(5), IN(6)));
	end(b, 3, 3100, BIG_LOCK);
	begin(b, 1, 4000, HEAP + 64, LOCK_READ, WORDS(CONTEXT_KERNEL, IN(8)));
	end(b, 1, 2000004000, HEAP + 64);
	return b;
}

TEST(contention_by_caller_thread_and_lock)
{
	for (enum byte_order order = LITTLE; order <= BIG; order++) {
		struct builder *b = three_locks(order);
		assert_text(lock(b, "contention").out,
			    " contended   total wait     max wait     avg wait         type   caller\n\n"
			    "         1      2.00 s       2.00 s       2.00 s       rwsem:R   Unknown\n"
			    "         1      2.30 us      2.30 us      2.30 us        mutex   f7+0x10\n"
			    "         2       600 ns       500 ns       300 ns     spinlock   f5+0x10\n");
		assert_text(
			lock(b, "con", "-t", "-E", "1", "-k", "wait_min", "-F", "contended").out,
			" contended     min wait          pid   comm\n\n         1      2.30 us            2   t2\n");
		assert_text(
			lock(b, "contention", "-l", "-k", "contended", "-E", "1").out,
			" contended   total wait     max wait     avg wait            address   symbol\n\n"
			"         2       600 ns       500 ns       300 ns   ffffffff8100a000   big_lock (spinlock)\n");
		assert_text(lock(b, "contention", "-l", "-x", ";", "-Y", "mutex").out,
			    "# output: contended; total wait; max wait; avg wait; address; symbol; type\n"
			    "1; 2300; 2300; 2300; ffff888000001000; ; mutex\n");
	}
}

TEST(filters_and_stack_flags)
{
	struct builder *b = three_locks(LITTLE);
	const char *spin = "2, 600, 500, 300, spinlock, f5+0x10\n", *mutex = "1, 2300, 2300, 2300, mutex, f7+0x10\n";
	assert_text(lock(b, "contention", "-qx,", "-L", "big_lock").out, spin);
	assert_text(lock(b, "contention", "-qx,", "-L", "ffff888000001000").out, mutex);
	assert_text(lock(b, "contention", "-qx,", "-S", "mutex").out, mutex);
	assert_text(lock(b, "contention", "-qx,", "-Y", "rwsem:W,spinlock").out, spin);
	assert_lacks(lock(b, "contention", "-Y", "spinlock").out, "bad");
	assert_contains(lock(b, "contention", "-qx,", "--stack-skip", "0").out, "rwsem:R, f8+0x10\n");
	assert_lacks(lock(b, "contention", "--max-stack", "6").out, "f7");
	assert_contains(lock(b, "contention", "--stacks").out,
			"\n\t\t\t0xffffffff81000510  f5+0x10\n\t\t\t0xffffffff81000610  f6+0x10\n");
	/* perf shows every lock. */
	struct outcome unknown = lock(b, "contention", "-L", "no_such_lock");
	assert_lacks(unknown.out, " ns");
	assert_contains(unknown.err, "no wait to show");
}

TEST(report_info_and_script)
{
	struct builder *b = three_locks(LITTLE);
	assert_text(
		lock(b, "report", "-E", "1").out,
		"                Name   acquired  contended     avg wait   total wait     max wait     min wait \n\n"
		"            big_lock          2          2       300 ns       600 ns       500 ns       100 ns \n");
	assert_text(lock(b, "info").out, " Thread ID: comm\n         1: t1\n         2: t2\n         3: t3\n\n"
					 "Address of instance: name of class\n 0xffff888000001000: \n"
					 " 0xffff888000001040: \n 0xffffffff8100a000: big_lock\n");
	assert_int_equal(count_occurrences(lock(b, "script").out, "lock:contention_"), 9);
	assert_text(lock(b, "report", "--output", temp_path("locks.txt")).out, "");
	assert_text(read_text(temp_path("locks.txt")), lock(b, "report").out);
}

TEST(refusals)
{
	struct builder *b = three_locks(LITTLE), *plain = builder_new(LITTLE);
	static const char *const flags[][2] = {
		{ "-ab", "BPF" },	{ "--lock-owner", "BPF" },   { "-tl", "exclude" },
		{ "-Yfoo", "no type" }, { "-kacquired", "none of" }, { "-x:", "separator" }
	};
	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		struct outcome outcome = lock(b, "contention", flags[i][0]);
		assert_int_equal(outcome.status, 2);
		assert_contains(outcome.err, flags[i][1]);
	}
	build_event(plain, "cycles");
	assert_contains(lock(plain, "report").err, "record with `lock record`");
}

/* perf gives other results for the rest of the contention tests. */

TEST(unfinished_waits_are_not_in_the_times)
{
	struct builder *b = contention_recording(LITTLE);
	end(b, 1, 50, HEAP);
	begin(b, 2, 60, HEAP, LOCK_WRITE, AFTER_SKIPPED(IN(5)));
	begin(b, 1, 100, HEAP, LOCK_WRITE, AFTER_SKIPPED(IN(5)));
	begin(b, 1, 1000, HEAP, LOCK_WRITE, AFTER_SKIPPED(IN(5)));
	end(b, 1, 1300, HEAP);
	struct outcome outcome = lock(b, "contention", "-x,");
	assert_text(without_comments(outcome.out), "3, 300, 300, 300, rwsem:W, f5+0x10\n");
	assert_contains(outcome.err, "2 without an end, 1 without a start");
}

TEST(no_wait_spans_a_loss)
{
	struct builder *b = contention_recording(LITTLE);
	begin(b, 1, 100, HEAP, LOCK_MUTEX, AFTER_SKIPPED(IN(5)));
	end(b, 1, 110, HEAP);
	begin(b, 1, 120, HEAP, LOCK_MUTEX, AFTER_SKIPPED(IN(5)));
	begin(b, 2, 130, HEAP, LOCK_MUTEX, AFTER_SKIPPED(IN(5)));
	b->cpu = 1;
	end(b, 1, 5000, HEAP);
	b->cpu = 0;
	build_record(b, RECORD_LOST, 0, WORDS(EVENT_ID(0), 4));
	end(b, 2, 9000, HEAP);
	struct outcome outcome = lock(b, "contention", "-x,");
	assert_text(without_comments(outcome.out), "3, 10, 10, 10, mutex, f5+0x10\n");
	assert_contains(outcome.err, "0 without an end, 0 without a start, 2 that may span a loss");
}

TEST(stacks_idle_threads_and_inner_spinlocks_stay_apart)
{
	struct builder *b = contention_recording(LITTLE);
	begin(b, 0, 100, HEAP, LOCK_SPIN, AFTER_SKIPPED(IN(5), IN(6)));
	b->cpu = 1;
	begin(b, 0, 200, HEAP, LOCK_SPIN, AFTER_SKIPPED(IN(6), IN(5)));
	end(b, 0, 250, HEAP);
	b->cpu = 0;
	end(b, 0, 300, HEAP);
	begin(b, 1, 1000, HEAP + 64, 0, AFTER_SKIPPED(IN(7)));
	begin(b, 1, 1100, HEAP + 64, LOCK_SPIN, AFTER_SKIPPED(IN(8)));
	end(b, 1, 1110, HEAP + 64);
	end(b, 1, 1900, HEAP + 64);
	assert_text(lock(b, "contention", "-qx,", "-F", "wait_total").out,
		    "900, semaphore, f7+0x10\n200, spinlock, f5+0x10\n50, spinlock, f6+0x10\n10, spinlock, f8+0x10\n");
}

TEST(exited_threads_keep_their_names)
{
	struct builder *b = three_locks(LITTLE);
	build_exit(b, 2, 2);
	assert_contains(lock(b, "contention", "-t").out, "2   t2\n");
}

static void step(struct builder *b, uint32_t event, int32_t tid, uint64_t time, const char *fields)
{
	build_sample(b, event, .pid = tid, .time = time, .ip = IN(1), .raw = payload_of(b, event, "%s", fields));
}

TEST(lockdep)
{
	struct builder *b = builder_new(LITTLE);
	const char *fields = "__data_loc char[] name; void * lockdep_addr", *print = "\"%p\", REC->lockdep_addr";
	build_tracepoint(b, "lock:lock_acquire", textf("unsigned int flags; %s", fields), print, 0);
	build_tracepoint(b, "lock:lock_acquired", fields, print, 0);
	build_tracepoint(b, "lock:lock_contended", fields, print, 0);
	build_tracepoint(b, "lock:lock_release", fields, print, 0);
	with_threads(b);
	const char *alpha = "lockdep_addr=16 name=alpha", *shared = "lockdep_addr=64 name=a_very_long_name_of_a_lock";
	step(b, ACQUIRE, 1, 100, alpha);
	step(b, GET, 1, 110, alpha);
	step(b, ACQUIRE, 2, 120, alpha);
	step(b, CONTEND, 2, 130, alpha);
	step(b, RELEASE, 1, 200, alpha);
	step(b, GET, 2, 250, alpha);
	step(b, RELEASE, 2, 260, alpha);
	step(b, ACQUIRE, 1, 300, "lockdep_addr=32 name=alpha flags=1");
	/* perf drops the wait of a reader, and names its thread after the lock. */
	step(b, ACQUIRE, 3, 500, textf("%s flags=2", shared));
	step(b, CONTEND, 3, 510, shared);
	step(b, GET, 3, 590, shared);
	step(b, RELEASE, 3, 600, shared);
	assert_text(
		lock(b, "report", "-q", "-c").out,
		"               alpha          3          1       120 ns       120 ns       120 ns       120 ns \n"
		" a_very_long_name...          1          1        80 ns        80 ns        80 ns        80 ns \n");
	assert_contains(squeeze(lock(b, "report", "-t").out), "t3 1 1 80 ns");
	assert_lacks(lock(b, "report").out, "bad");
	assert_contains(lock(b, "contention").err, "`lock report` reads lockdep's");

	step(b, RELEASE, 3, 700, shared);
	assert_contains(lock(b, "report").out,
			"\nbad: 1, total: 3\nbad rate: 33.33 %\nhistogram of events caused bad sequence\n"
			"    acquire: 0\n   acquired: 0\n  contended: 0\n    release: 1\n");
}

TEST(random_waits_add_up_in_every_form)
{
	enum { THREADS = 3 };
	uint64_t seed = 11, since[THREADS] = { 0 }, counts[THREADS] = { 0 }, totals[THREADS] = { 0 }, now = 0;
	struct builder *b = contention_recording(BIG);
	for (uint32_t i = 0; i < 20000; i++) {
		int32_t thread = (int32_t)(next_random(&seed) % THREADS);
		now += 1 + next_random(&seed) % 1000;
		if (since[thread]) {
			end(b, thread + 1, now, HEAP);
			totals[thread] += now - TAKE(since[thread]);
		} else {
			begin(b, thread + 1, since[thread] = now, HEAP, LOCK_WRITE, AFTER_SKIPPED(IN(5 + i % 9)));
			counts[thread]++;
		}
		if (i % 500 == 0)
			build_round(b);
	}
	for (enum form form = AS_FILE; form < FORM_COUNT; form++) {
		const char *text = perfsift_output("lock", "contention", "-tx,", "-Fcontended", "-i",
						   builder_save(b, form), textf("--jobs=%d", 1 + form));
		for (int32_t i = 0; i < THREADS; i++)
			assert_contains(text, textf("\n%" PRIu64 ", %" PRIu64 ", %d, t%d\n", counts[i], totals[i],
						    i + 1, i + 1));
	}
}

TEST(stacks_of_the_usual_depth_are_not_called_cut)
{
	struct builder *b = contention_recording(LITTLE);
	b->events.items[BEGIN].attr.sample_max_stack = 8;
	begin(b, 1, 100, HEAP, LOCK_SPIN, AFTER_SKIPPED(IN(5), IN(6), IN(7), IN(8)));
	end(b, 1, 200, HEAP);
	assert_lacks(lock(b, "contention").err, "cut the chain");
	assert_contains(lock(b, "contention", "--max-stack=9").err, "cut the chain");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(contention_by_caller_thread_and_lock),
		cmocka_unit_test(filters_and_stack_flags),
		cmocka_unit_test(report_info_and_script),
		cmocka_unit_test(refusals),
		cmocka_unit_test(unfinished_waits_are_not_in_the_times),
		cmocka_unit_test(no_wait_spans_a_loss),
		cmocka_unit_test(stacks_idle_threads_and_inner_spinlocks_stay_apart),
		cmocka_unit_test(exited_threads_keep_their_names),
		cmocka_unit_test(lockdep),
		cmocka_unit_test(random_waits_add_up_in_every_form),
		cmocka_unit_test(stacks_of_the_usual_depth_are_not_called_cut),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
