/* Latency, parallelism, --tasks, --mmaps and --threads. The layouts are those that perf 7.3 prints. */
#include "support/builder.h"
#include "support/test.h"

#define report(path, ...) perfsift_output("report", "--stdio", "-i", path, __VA_ARGS__)

static struct builder *switching(uint64_t more_fields)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cpu-clock", .type = EVENT_SOFTWARE, .sample_type = USUAL_FIELDS | more_fields,
		    .flags = BIT(ATTR_CONTEXT_SWITCH));
	return b;
}

static void switch_thread(struct builder *b, int32_t tid, bool in)
{
	b->now += 1000;
	begin_record(b, RECORD_SWITCH, in ? 0 : MISC_SWITCH_OUT);
	end_record(b, 7, tid);
}

static void add_samples(struct builder *b, int32_t tid, int count)
{
	while (count--)
		build_sample(b, 0, .pid = 7, .tid = tid, .ip = 0x1000 + (uint64_t)tid,
			     .chain = WORDS(CONTEXT_USER, 0x1000 + (uint64_t)tid, 0x2000));
}

static const char *alone_then_together(uint64_t more_fields, int alone, int together)
{
	struct builder *b = switching(more_fields);
	build_exec(b, 7, "p");
	add_samples(b, 7, alone);
	switch_thread(b, 8, true);
	add_samples(b, 8, together);
	return builder_save(b, AS_FILE);
}

TEST(latency_stands_beside_overhead)
{
	const char *path = alone_then_together(SAMPLE_CALLCHAIN, 3, 4);
	assert_contains(report(path, "-s", "sym", "-g", "none"),
			"# Children  Latency      Self   Latency  Symbol                \n"
			"# ........  .......  ........  ........  ......................\n#\n"
			"   100.00%   100.00%     0.00%     0.00%  [.] 0x0000000000002000\n"
			"    57.14%   40.00%    57.14%    40.00%  [.] 0x0000000000001008\n"
			"    42.86%   60.00%    42.86%    60.00%  [.] 0x0000000000001007\n");
	assert_contains(report(path, "-s", "sym", "-g", "none", "--latency"),
			"   60.00%    42.86%    60.00%    42.86%  [.] 0x0000000000001007\n"
			"   40.00%    57.14%    40.00%    57.14%  [.] 0x0000000000001008\n");
	assert_contains(report(path, "-s", "latency,sym"), "#  Latency  Symbol");
	assert_contains(report(path, "-s", "parallelism", "--no-children", "--parallelism", "2-3"),
			"    57.14%    40.00%            2\n");
	assert_contains(report(path, "-F", "latency", "--parallelism", "2", "--percentage", "relative"),
			"   100.00%\n");
}

TEST(latency_is_left_out_where_it_says_the_same)
{
	const char *path = alone_then_together(0, 99, 1);
	assert_lacks(report(path, "-s", "pid"), "Latency");
	assert_contains(report(path, "-F", "+latency"), "Latency");
	assert_contains(report(alone_then_together(0, 98, 2), "-s", "pid"), "Latency");
	assert_contains(run_perfsift("report", "-i", path, "--parallelism", "0").err, "from 1 on");

	struct builder *b = builder_new(LITTLE);
	build_event(b, "cpu-clock", .type = EVENT_SOFTWARE);
	build_sample(b, 0, .pid = 7);
	assert_contains(run_perfsift("report", "-i", builder_save(b, AS_FILE), "--latency").err,
			"record with --latency");
}

TEST(idle_cpus_do_not_count)
{
	struct builder *b = switching(0);
	static const int32_t arrivals[][2] = { { 0, 7 }, { 1, 8 }, { 2, 0 }, { 1, 0 } };
	for (size_t i = 0; i < COUNT_OF(arrivals); i++) {
		b->cpu = arrivals[i][0];
		b->now += 1000;
		pack_u64(begin_record(b, RECORD_SWITCH_CPU_WIDE, 0), 0);
		end_record(b, arrivals[i][1], arrivals[i][1]);
		add_samples(b, 7, 1 << i);
	}
	assert_contains(squeeze(report(builder_save(b, AS_FILE), "-F", "sample,parallelism")), "9 1\n6 2\n");
}

TEST(random_switches_give_each_sample_its_level)
{
	enum { THREADS = 6 };
	struct builder *b = switching(0);
	uint64_t seed = 3, running = 0;
	double samples[THREADS + 1] = { 0 }, wall = 0;
	for (int i = 0; i < 8000; i++) {
		uint32_t thread = (uint32_t)(next_random(&seed) % THREADS), step = (uint32_t)(next_random(&seed) % 8);
		/* Some switches come twice, as when records were lost. */
		if (step < 2) {
			switch_thread(b, 7 + (int32_t)thread, step);
			running = (running & ~BIT(thread)) | (uint64_t)step << thread;
		} else if (running & BIT(thread)) {
			add_samples(b, 7 + (int32_t)thread, 1);
			samples[count_bits(running)]++;
			wall += 1.0 / count_bits(running);
		}
		if (i % 500 == 0)
			build_round(b);
	}
	const char *path = builder_save(b, AS_FILE),
		   *text = report(path, "-F", "parallelism,sample,latency", "--jobs", "3");
	assert_text(text, report(path, "-F", "parallelism,sample,latency", "--jobs", "1"));
	for (int level = 1; level <= THREADS; level++)
		assert_contains(squeeze(text),
				textf("%d %.0f %.2f%%\n", level, samples[level], 100 * samples[level] / level / wall));
}

TEST(tasks_form_a_tree)
{
	struct builder *b = switching(0);
	build_exec(b, 7, "sh");
	build_mmap(b, .pid = 7, .start = 0x1000, .length = 0x2000, .file_offset = 0x4000, .inode = 99,
		   .path = "/no/sh");
	build_fork(b, 12, 12, 7, 7);
	build_fork(b, 9, 9, 7, 7);
	build_fork(b, 9, 10, 9, 9);
	build_comm(b, 9, 10, "worker");
	build_exit(b, 9, 10);
	build_sample(b, 0, .pid = 30);
	const char *path = builder_save(b, AS_FILE);
	assert_text(report(path, "--tasks"), "#      pid      tid     ppid  comm\n"
					     "         0        0       -1 |swapper\n"
					     "         7        7       -1 | sh\n"
					     "         9        9        7 |  sh\n"
					     "         9       10        9 |   worker\n"
					     "        12       12        7 |  sh\n"
					     "        30       30       -1 | :30\n");
	assert_contains(report(path, "--mmaps"),
			"|  sh\n                                  1000-3000 r-xp 00004000 99 /no/sh\n");
}

TEST(a_circle_of_parents_ends)
{
	struct builder *b = switching(0);
	build_fork(b, 8, 8, 7, 7);
	build_fork(b, 7, 7, 8, 8);
	assert_int_equal(count_occurrences(report(builder_save(b, AS_FILE), "--tasks"), "|"), 3);
}

TEST(threads_have_their_counts)
{
	struct builder *b = switching(0);
	static const uint32_t reads[][2] = { { 12345, 40 }, { 7, 5 }, { 12345, 2 } };
	add_samples(b, 7, 1);
	for (size_t i = 0; i < COUNT_OF(reads); i++) {
		struct packer *body = begin_record(b, RECORD_READ, 0);
		pack_u32(body, 7);
		pack_u32(body, reads[i][0]);
		pack_u64(body, reads[i][1]);
		end_record(b, 7, (int32_t)reads[i][0]);
	}
	assert_contains(report(builder_save(b, AS_FILE), "-T"), "# PID    TID  cpu-clock\n"
								"    7  12345         42\n"
								"    7      7          5\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(latency_stands_beside_overhead),
		cmocka_unit_test(latency_is_left_out_where_it_says_the_same),
		cmocka_unit_test(idle_cpus_do_not_count),
		cmocka_unit_test(random_switches_give_each_sample_its_level),
		cmocka_unit_test(tasks_form_a_tree),
		cmocka_unit_test(a_circle_of_parents_ends),
		cmocka_unit_test(threads_have_their_counts),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
