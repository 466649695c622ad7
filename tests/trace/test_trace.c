#include <inttypes.h>

#include "support/syscalls.h"

/* On x86-64. */
enum {
	READ = 0,
	WRITE = 1,
	CLOSE = 3,
	POLL = 7,
	MMAP = 9,
	PAUSE = 34,
	CLONE = 56,
	EXECVE = 59,
	FCNTL = 72,
	EXIT_GROUP = 231,
	OPENAT = 257
};

#define run_trace(b, ...) run_perfsift("trace", "-i", builder_save(b, AS_FILE), __VA_ARGS__)
#define trace(b, ...) perfsift_output("trace", "-i", builder_save(b, AS_FILE), __VA_ARGS__)

static struct builder *demo(const char *arch)
{
	struct builder *b = syscall_builder(LITTLE, arch, 0);
	build_comm(b, 7, 7, "demo");
	return b;
}

static void build_call(struct builder *b, int32_t task, uint64_t at, uint64_t duration, int number,
		       const char *arguments, int64_t result)
{
	build_entry(b, task, at, number, arguments);
	build_return(b, task, at + duration, number, result);
}

static void build_loss(struct builder *b)
{
	build_record(b, RECORD_LOST, 0, WORDS(EVENT_ID(0), 2));
}

static struct builder *two_threads(enum byte_order order)
{
	struct builder *b = syscall_builder(order, "x86_64", 0);
	build_comm(b, 7, 7, "demo");
	build_comm(b, 8, 8, "a-long-threadname");
	build_return(b, 7, 0, EXECVE, 0);
	build_call(b, 7, 100, 20, MMAP, "0,8192,3,0x22,-1,0", 0x7f0000001000);
	build_call(b, 7, 200, 35, OPENAT, "0xffffff9c,0x4000,0x80241,0644", 3);
	build_entry(b, 7, 300, READ, "3,0x5000,832");
	build_call(b, 8, 400, 1500, POLL, "0x6000,2,1000", 0);
	build_return(b, 7, 12645, READ, 832);
	build_call(b, 7, 13000, 10, READ, "3,0x5000,832", 0);
	build_call(b, 7, 14000, 7, CLOSE, "3", 0);
	build_entry(b, 7, 15000, EXIT_GROUP, "2");
	return b;
}

/* The stored text is what perf 7.3.8 prints for this recording. */
TEST(the_lines_and_the_summary_are_perfs)
{
	assert_stored_text(trace(two_threads(LITTLE), "-S"), "trace/two_threads.txt");
	for (enum form form = 0; form < FORM_COUNT; form++)
		assert_stored_text(perfsift_output("trace", "-S", "-i", builder_save(two_threads(BIG), form)),
				   "trace/two_threads.txt");
}

TEST(names_are_those_of_the_recorded_architecture)
{
	/* From each architecture's asm/unistd.h and asm/fcntl.h. */
	static const struct {
		const char *arch;
		int number;
		const char *arguments, *text;
	} cases[] = {
		{ "x86_64", 257, "3,16,0x10000", "openat(dfd: 3, filename: 0x10, flags: RDONLY|DIRECTORY)" },
		{ "aarch64", 56, "3,16,0x4000", "openat(dfd: 3, filename: 0x10, flags: RDONLY|DIRECTORY)" },
		{ "ppc64le", 286, "3,16,0x20001", "openat(dfd: 3, filename: 0x10, flags: DIRECT|WRONLY)" },
		{ "s390x", 288, "3,16,0x4002", "openat(dfd: 3, filename: 0x10, flags: RDWR|DIRECT)" },
		{ "riscv64", 259, "1", "riscv_flush_icache(arg0: 0x1)" },
		{ "aarch64", 223, "3,0,0,2", "fadvise64(fd: 3, advice: 2)" },
		{ "aarch64", 220, "0x1200011,0,0,0,64",
		  "(clone_flags: CHILD_CLEARTID|CHILD_SETTID|SIGCHLD, child_tidptr: 0x40)" },
		{ "aarch64", 29, "1,0x5401", "ioctl(fd: 1, cmd: TCGETS)" },
		{ "aarch64", 435, "16,88", "clone3(uargs: 0x10, size: 88)" },
		{ "x86_64", 1, "1,0x7ffc00001000,4", "write(fd: 1, buf: 0x7ffc00001000, count: 4)" },
		{ "x86_64", 87, "0x7ffc00001000", "unlink(pathname: 0x7ffc00001000)" },
		{ "x86_64", 202, "16,0x81,1,5,6,7", "futex(uaddr: 0x10, op: WAKE|PRIVATE_FLAG, val: 1)" },
		{ "x86_64", 999, "1,0,2", "syscall_999(arg0: 0x1, arg2: 0x2)" },
		{ "mips64", 5000, "1", "syscall_5000(arg0: 0x1)" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct builder *b = demo(cases[i].arch);
		build_call(b, 7, 0, 1, cases[i].number, cases[i].arguments, 0);
		assert_contains(trace(b, NULL), cases[i].text);
	}
}

TEST(a_32_bit_task_has_its_own_numbers)
{
	struct builder *b = demo("x86_64");
	build_mmap(b, .pid = 7, .start = 0x7ffc00000000, .length = 0x1000, .path = "[vdso]");
	build_entry(b, 7, 0, EXECVE, "16");
	build_exec(b, 7, "old");
	build_mmap(b, .pid = 7, .start = 0xf7f00000, .length = 0x1000, .path = "[vdso]");
	build_return(b, 7, 50, 11, 0);
	build_fork(b, 8, 8, 7, 7);
	build_call(b, 8, 100, 1, 6, "99", 0xfffffff7);
	const char *text = squeeze(trace(b, NULL));
	assert_contains(text, "( 0.050 ms): old/7 execve(filename: 0x10) = 0");
	assert_contains(text, "old/8 close(fd: 99) = -1 EBADF (Bad file descriptor)");

	b = demo("aarch64");
	build_mmap(b, .pid = 7, .start = 0xf7f00000, .length = 0x1000, .path = "[sigpage]");
	build_call(b, 7, 0, 1, 0xf0005, "0", 0);
	build_call(b, 7, 2, 1, 199, "5", 0);
	assert_contains(trace(b, NULL), " set_tls() ");
	assert_contains(trace(b, NULL), " getuid32() ");
}

TEST(errors_have_names)
{
	struct builder *b = demo("x86_64");
	build_call(b, 7, 0, 1, CLOSE, "9", -9);
	build_call(b, 7, 2, 1, CLOSE, "9", -4);
	build_call(b, 7, 4, 1, CLOSE, "9", -9);
	build_call(b, 7, 6, 1, PAUSE, "0", -514);
	build_call(b, 7, 8, 1, MMAP, "0", -4096);
	assert_contains(trace(b, NULL), "= -1 ERESTARTNOHAND (Interrupted by a signal)\n");
	assert_contains(trace(b, NULL), "= 0xfffffffffffff000\n");
	assert_contains(trace(b, "--errno-summary"), "%\n\t\t\t\tEINTR: 1\n\t\t\t\tEBADF: 2\n");
	assert_int_equal(count_occurrences(trace(b, "--failure"), "\n"), 4);
}

TEST(a_call_with_an_end_missing_has_no_duration)
{
	struct builder *b = demo("x86_64");
	build_return(b, 7, 0, READ, 1);
	build_call(b, 7, 10, 2000, READ, "3", 1);
	build_return(b, 7, 5000, READ, 1);
	build_entry(b, 7, 6000, READ, "4");
	build_loss(b);
	build_return(b, 7, 900000, READ, 1);
	build_entry(b, 7, 910000, WRITE, "5");
	build_return(b, 7, 920000, READ, 1);
	build_entry(b, 7, 930000, PAUSE, "0");
	struct outcome run = run_trace(b, "-S");
	assert_contains(squeeze(run.out), "read 5 0 2.000 2.000 2.000 2.000 0.00%");
	assert_int_equal(count_occurrences(run.out, "? (         ): demo/7  ... [continued]: read())"), 4);
	assert_contains(squeeze(run.out), "6.000 ( ): demo/7 read(fd: 4) ...");
	assert_contains(squeeze(run.out), "930.000 ( ): demo/7 pause() ...");
	assert_contains(run.err, "the duration of 4 calls is unknown, as events were lost");
}

TEST(a_childs_return_is_no_instant_call)
{
	struct builder *b = demo("x86_64");
	build_entry(b, 7, 0, CLONE, "17");
	build_fork(b, 8, 8, 7, 7);
	build_return(b, 7, 40, CLONE, 8);
	build_return(b, 8, 50, CLONE, 0);
	build_call(b, 8, 60, 3000, CLONE, "17", 9);
	struct outcome run = run_trace(b, "-S");
	assert_contains(run.out, "= 8 (demo)\n");
	assert_contains(run.out, "= 0\n");
	assert_contains(squeeze(run.out), "clone 2 0 3.000 3.000 3.000 3.000 0.00%");
	assert_text(run.err, "");
}

TEST(flags_choose_lines)
{
	struct builder *b = two_threads(LITTLE);
	assert_text(squeeze(trace(b, "--duration", "1.6", "-T", "--show-cpu", "--no-comm")),
		    squeeze("  1000.300 [000] (12.345 ms): 7 read(fd: 3, buf: 0x5000, count: 832) = 832\n"));
	assert_int_equal(count_occurrences(trace(b, "-e", "open*", "-e", "read,close"), "\n"), 4);
	assert_lacks(trace(b, "-S", "-e", "!read,poll"), "read");
	assert_contains(trace(b, "-e", "!read,poll"), "close");
	assert_int_equal(count_occurrences(trace(b, "--max-events", "3"), "\n"), 3);
	assert_text(squeeze(trace(b, "-t", "8")), squeeze(" 0.000 ( 1.500 ms): a-long-threadn/8 poll(ufds: 0x6000, "
							  "nfds: 2, timeout_msecs: 1000) = 0 (Timeout)\n"));
	const char *total = trace(b, "-s", "--summary-mode", "total", "--max-summary", "2");
	assert_contains(total, " total, 14 events\n");
	assert_contains(squeeze(total), "poll 1 0 1.500");
	assert_lacks(total, "openat");
	assert_text(trace(b, "-S", "-o", temp_path("trace.txt")), "");
	assert_stored_text(read_text(temp_path("trace.txt")), "trace/two_threads.txt");
}

TEST(a_process_has_all_its_threads)
{
	struct builder *b = demo("x86_64");
	build_fork(b, 7, 9, 7, 7);
	build_sample(b, CALL_ENTRY, .pid = 7, .tid = 9, .raw = payload_of(b, CALL_ENTRY, "id=%d", PAUSE));
	build_call(b, 8, 5, 1, CLOSE, "3", 0);
	assert_text(squeeze(trace(b, "-p", "7")), squeeze(" 0.000 ( ): demo/9 pause() ...\n"));
}

TEST(recorded_stacks_and_faults_are_shown)
{
	struct builder *b = syscall_builder(LITTLE, "x86_64", SAMPLE_CALLCHAIN);
	uint32_t minor = build_event(b, "minor-faults", .type = EVENT_SOFTWARE, .config = SOFTWARE_MINOR_FAULTS,
				     .sample_type = USUAL_FIELDS | SAMPLE_ADDR);
	const char *program = compile("gcc", "demo.c", "int main(void) { return 0; }", "-no-pie");
	uint64_t code = elf_symbol_address(program, "main") + 2;
	build_comm(b, 7, 7, "demo");
	build_program(b, 7, program, 0);
	build_mmap(b, .pid = 7, .start = 0x9000, .length = 0x1000, .protection = 1, .path = "/made-up/data");
	build_entry(b, 7, 0, CLOSE, "3");
	build_return(b, 7, 5, CLOSE, 0, .chain = WORDS(CONTEXT_USER, code, 0x123));
	build_sample(b, minor, .pid = 7, .time = CALL_TIME(9), .ip = code, .addr = 0x9010);
	build_sample(b, minor, .pid = 7, .time = CALL_TIME(10), .ip = code, .addr = 0x9020, .mode = MODE_KERNEL);
	const char *text = trace(b, "-S");
	assert_contains(text, textf("= 0\n%39smain (%s)\n%39s[0x123] ([unknown])\n", "", program, ""));
	assert_contains(text, "     0.009 ( 0.000 ms): demo/7 minfault [main+0x2] => /made-up/data@0x10 (d.)\n");
	assert_contains(text, "=> /made-up/data@0x20 (dk)\n");
	assert_contains(text, " demo (7), 4 events, 100.0%, 2 minfaults\n");
	assert_lacks(trace(b, "--max-stack", "1"), "0x123");
	assert_text(trace(b, "--min-stack", "3"), "");
	assert_lacks(trace(b, "-F", "min", "--no-syscalls"), "close");
	assert_contains(run_trace(b, "-F", "maj").err, "has no such page faults");
}

TEST(what_cannot_be_done_is_refused_with_the_reason)
{
	struct builder *b = two_threads(LITTLE);
	assert_contains(run_perfsift("trace", "ls", "-l").err, "no live tracing");
	assert_contains(run_trace(b, "-a").err, "no live tracing");
	assert_contains(run_trace(b, "-e", "raed").err, "has no system call 'raed'");
	assert_int_equal(run_trace(b, "--duration", "-1").status, 2);
	b = builder_new(LITTLE);
	build_event(b, "cycles");
	assert_contains(run_trace(b, NULL).err, "has no system calls");
	b = demo("x86_64");
	build_sample(b, CALL_ENTRY, .pid = 7, .raw = BYTES(1, 2, 3, 4));
	struct outcome run = run_trace(b, NULL);
	assert_text(run.out, "");
	assert_int_equal(run.status, 3);
}

TEST(totals_hold_exactly_the_calls_that_no_loss_cut)
{
	enum { THREADS = 5 };
	uint64_t seed = 17, entered[THREADS] = { 0 }, calls = 0, sum = 0, cut = 0, now = 1;
	bool whole[THREADS] = { 0 };
	struct builder *b = demo("x86_64");
	for (uint32_t step = 0; step < 6000; step++, now += 1 + next_random(&seed) % 50) {
		int32_t thread = (int32_t)(next_random(&seed) % THREADS);
		if (next_random(&seed) % 200 == 0) {
			build_loss(b);
			build_round(b);
			memset(whole, 0, sizeof whole);
		} else if (entered[thread]) {
			build_return(b, 10 + thread, now, READ, 1);
			calls++;
			cut += !whole[thread];
			sum += whole[thread] ? now - entered[thread] : 0;
			entered[thread] = 0;
		} else {
			build_entry(b, 10 + thread, now, READ, "3");
			entered[thread] = now;
			whole[thread] = true;
		}
	}
	struct outcome run = run_trace(b, "-S", "--summary-mode", "total", "--jobs", "3");
	assert_contains(squeeze(run.out), textf("read %" PRIu64 " 0 %.3f ", calls, (double)sum / 1000));
	assert_contains(run.err, textf("the duration of %" PRIu64 " calls is unknown", cut));
	assert_int_equal(count_occurrences(run.out, " ms): "), calls - cut);
	assert_text(trace(b, "-S", "--summary-mode", "total", "--jobs", "1"), run.out);
}

TEST(fcntl_returns_flags)
{
	struct builder *b = demo("x86_64");
	build_call(b, 7, 0, 1, FCNTL, "4,1", 0);
	build_call(b, 7, 2, 1, FCNTL, "5,1", 1);
	build_call(b, 7, 4, 1, FCNTL, "6,3", 0x802);
	build_call(b, 7, 6, 1, FCNTL, "7,0,3", 3);
	const char *text = squeeze(trace(b, NULL));
	assert_contains(text, "(fd: 4, cmd: GETFD) = 0\n");
	assert_contains(text, "(fd: 5, cmd: GETFD) = CLOEXEC\n");
	assert_contains(text, "(fd: 6, cmd: GETFL) = RDWR|NONBLOCK\n");
	assert_contains(text, "(fd: 7, cmd: DUPFD, arg: 3) = 3\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_lines_and_the_summary_are_perfs),
		cmocka_unit_test(names_are_those_of_the_recorded_architecture),
		cmocka_unit_test(a_32_bit_task_has_its_own_numbers),
		cmocka_unit_test(errors_have_names),
		cmocka_unit_test(a_call_with_an_end_missing_has_no_duration),
		cmocka_unit_test(a_childs_return_is_no_instant_call),
		cmocka_unit_test(flags_choose_lines),
		cmocka_unit_test(a_process_has_all_its_threads),
		cmocka_unit_test(recorded_stacks_and_faults_are_shown),
		cmocka_unit_test(what_cannot_be_done_is_refused_with_the_reason),
		cmocka_unit_test(totals_hold_exactly_the_calls_that_no_loss_cut),
		cmocka_unit_test(fcntl_returns_flags),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
