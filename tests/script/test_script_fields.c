/* The expected text is what perf 7.3.8 prints for the same recordings, unless a test says otherwise. */
#include "support/builder.h"

#define KERNEL UINT64_C(0xffffffff81000000)
#define script(path, ...) perfsift_output("script", "-i", path, "--kallsyms", kallsyms(), __VA_ARGS__)

enum {
	MEMORY_FIELDS = SAMPLE_ADDR | SAMPLE_DATA_SRC | SAMPLE_WEIGHT_STRUCT | SAMPLE_PHYS_ADDR |
			SAMPLE_DATA_PAGE_SIZE | SAMPLE_CODE_PAGE_SIZE,
};

static const char *kallsyms(void)
{
	return write_text(temp_path("kallsyms"), "ffffffff81000000 T _text\nffffffff81000100 T leaf\n"
						 "ffffffff81000200 T middle\nffffffff81000300 T root\n"
						 "ffffffff81000400 T _etext\n");
}

/* One event, and a task that has the kernel and a library that is nowhere to be found. */
static struct builder *start(enum byte_order order, struct attr attr)
{
	struct builder *b = builder_new(order);
	attr.sample_type |= USUAL_FIELDS;
	add_event(b, "ev", attr);
	build_kernel(b, KERNEL, 0x1000);
	build_comm(b, 10, 10, "prog");
	build_mmap(b, .pid = 10, .start = 0x7000000, .length = 0x1000, .file_offset = 0x5000, .path = "/no/lib.so");
	return b;
}

static const char *two_stacks(void)
{
	struct builder *b = start(LITTLE, (struct attr){ .sample_type = SAMPLE_CALLCHAIN });
	build_sample(b, 0, .pid = 10, .time = 1000001500, .cpu = 3, .period = 77, .ip = KERNEL + 0x108,
		     .chain = WORDS(CONTEXT_KERNEL, KERNEL + 0x108, KERNEL + 0x20c, CONTEXT_USER, 0x7000010, 0x999));
	build_sample(b, 0, .pid = 10, .time = 3002003000, .cpu = 0, .period = 5, .ip = 0x7000010);
	return builder_save(b, AS_FILE);
}

TEST(default_lines_with_and_without_stacks)
{
	assert_text(script(two_stacks(), "-f"), "prog      10 [003]     1.000001:         77 ev: \n"
						"\tffffffff81000108 leaf+0x8 ([kernel.kallsyms])\n"
						"\tffffffff8100020c middle+0xc ([kernel.kallsyms])\n"
						"\t         7000010 [unknown] (/no/lib.so)\n"
						"\t             999 [unknown] ([unknown])\n\n"
						"prog      10 [000]     3.002003:          5 ev: \n\n");
	assert_text(script(two_stacks(), "-G"),
		    "            prog      10 [003]     1.000001:         77 ev:  ffffffff81000108 leaf+0x8 "
		    "([kernel.kallsyms])\n"
		    "            prog      10 [000]     3.002003:          5 ev:           7000010 [unknown] "
		    "(/no/lib.so)\n");
}

TEST(stacks_end_early)
{
	const char *two = "\n\tffffffff81000108 leaf\n\tffffffff8100020c middle\n\n\n\n";
	assert_text(script(two_stacks(), "-F", "ip,sym", "--max-stack", "2"), two);
	assert_text(script(two_stacks(), "-F", "ip,sym", "--stop-bt", "lea,middle"), two);
	assert_text(script(two_stacks(), "-F", "ip,sym", "--max-stack", "0"), "\n\n\n\n");
}

TEST(one_frame_at_two_addresses)
{
	struct builder *b = start(LITTLE, (struct attr){ .sample_type = SAMPLE_CALLCHAIN });
	build_mmap(b, .pid = 20, .start = 0x7f0000000000, .length = 0x1000, .file_offset = 0x5000,
		   .path = "/no/lib.so");
	build_sample(b, 0, .pid = 20, .chain = WORDS(0x7f0000000010));
	build_sample(b, 0, .pid = 10, .chain = WORDS(0x7000010));
	assert_text(script(builder_save(b, AS_FILE), "-F", "ip,dsoff"),
		    "\n\t    7f0000000010 (/no/lib.so+0x5010)\n\n\n\t         7000010 (/no/lib.so+0x5010)\n\n");
}

TEST(modules_have_paths_only_if_the_header_lists_them)
{
	struct builder *b = start(LITTLE, (struct attr){ 0 });
	build_build_id(b, MODE_KERNEL, (struct build_id){ { 1 }, 20 }, "/lib/a.ko");
	build_mmap(b, .pid = -1, .start = KERNEL + 0x10000, .length = 0x1000, .path = "/lib/a.ko");
	build_mmap(b, .pid = -1, .start = KERNEL + 0x20000, .length = 0x1000, .path = "/lib/b-c.ko");
	build_sample(b, 0, .pid = 10, .ip = KERNEL + 0x10000);
	build_sample(b, 0, .pid = 10, .ip = KERNEL + 0x20000);
	const char *path = builder_save(b, AS_FILE);
	assert_text(script(path, "-F", "ip,dso"), " ffffffff81010000 (/lib/a.ko)\n ffffffff81020000 ([b_c])\n");
	assert_contains(script(path, "-F", "ip,dso", "--show-kernel-path"), "(/lib/b-c.ko)");
}

TEST(symbols_may_be_given_by_address)
{
	assert_text(script(two_stacks(), "-GF", "ip", "-S", "0x7000010"), "          7000010\n");
	assert_text(script(two_stacks(), "-GF", "ip", "-S", "0xffffffff81000100"), " ffffffff81000108\n");
}

/* perf prints 0. */
TEST(a_pipe_keeps_cpu_numbers_that_this_host_lacks)
{
	struct builder *b = start(LITTLE, (struct attr){ 0 });
	build_sample(b, 0, .pid = 10, .cpu = 4000);
	assert_text(script(builder_save(b, AS_PIPE), "-F", "cpu"), "[4000] \n");
}

TEST(times_and_tasks)
{
	const char *path = two_stacks();
	assert_text(script(path, "-F", "pid,tid,misc,time", "--ns"),
		    "     10/10      K         1.000001500: \n     10/10      U         3.002003000: \n");
	assert_text(script(path, "-F", "time", "--reltime"), "    0.000000: \n    2.002001: \n");
	assert_text(script(path, "-F", "comm,pid,cpu", "-L"), "    prog      10   3 \n    prog      10   0 \n");
}

TEST(with_reltime_the_time_filter_counts_from_the_first_sample)
{
	struct builder *b = start(LITTLE, (struct attr){ 0 });
	for (uint32_t i = 0; i < 4; i++)
		build_sample(b, 0, .pid = 10, .period = i + 1, .time = (50 + i) * (uint64_t)NS_PER_SECOND);
	pack_words(build_feature(b, FEATURE_SAMPLE_TIME),
		   WORDS(50 * (uint64_t)NS_PER_SECOND, 53 * (uint64_t)NS_PER_SECOND));
	const char *path = builder_save(b, AS_FILE);
	assert_text(script(path, "-F", "time,period", "--reltime", "--time", "0.5,2.5"),
		    "    0.000000:          2 \n    1.000000:          3 \n");
	/* perf prints nothing for these two. */
	assert_text(script(path, "-F", "period", "--reltime", "--time", "2.5,"), "         4 \n");
	assert_text(script(path, "-F", "period", "--reltime", "--time", "50%/1"), "         1 \n         2 \n");
}

/* perf would repeat the address as an offset. */
TEST(the_kernel_has_no_offsets_even_without_symbols)
{
	assert_contains(
		perfsift_output("script", "-i", two_stacks(), "--kallsyms", "/dev/null", "-G", "-F", "ip,dsoff"),
		" ffffffff81000108 ([kernel.kallsyms])\n");
}

TEST(a_field_added_for_one_kind_is_left_out_if_it_was_not_recorded)
{
	assert_text(script(two_stacks(), "-F", "tid", "-F", "hw:+addr"), "     10 \n     10 \n");
}

TEST(time_from_the_line_before)
{
	struct builder *b = start(LITTLE, (struct attr){ 0 });
	for (uint64_t i = 1; i <= 4; i++)
		build_sample(b, 0, .pid = i == 3 ? 20 : 10, .time = i * 1000000);
	assert_text(script(builder_save(b, AS_FILE), "-F", "time", "--deltatime", "--pid", "10"),
		    "    0.000000: \n    0.001000: \n    0.002000: \n");

	/* perf prints 18446744073 seconds for the step back. */
	build_sample(b, 0, .pid = 10, .time = 1000000);
	assert_contains(script(builder_save(b, AS_FILE), "-F", "time", "--deltatime", "--show-round-events"),
			"   -0.003000: \n");
}

TEST(time_of_day)
{
	struct builder *b = start(BIG, (struct attr){ .flags = BIT(ATTR_USE_CLOCKID), .clockid = 1 });
	struct packer *clock = build_feature(b, FEATURE_CLOCK_DATA);
	pack_u32(clock, 1);
	pack_u32(clock, 1);
	pack_u64(clock, 1700000000123456789);
	pack_u64(clock, 500000000);
	build_sample(b, 0, .pid = 10, .time = 1001012000);
	struct command command = { STRINGS(PERFSIFT_PROGRAM, "script", "-F", "tod", "-i", builder_save(b, AS_FILE)),
				   STRINGS("TZ=UTC") };
	assert_text(output_of(command), "2023-11-14 22:13:20.624468 \n");
}

TEST(raw_events_show_memory_fields_in_both_byte_orders)
{
	for (enum byte_order order = LITTLE; order <= BIG; order++) {
		struct builder *b = start(order, (struct attr){ .type = EVENT_RAW, .sample_type = MEMORY_FIELDS });
		build_sample(b, 0, .pid = 10, .ip = 0x7000010, .addr = 0x404024, .data_src = 0x288100144, .weight = 55,
			     .instruction_latency = 66, .weight3 = 88, .phys_addr = 0xabc000, .data_page_size = 4096,
			     .code_page_size = 1 << 30);
		assert_text(script(builder_save(b, AS_FILE), "-F", "-comm,-tid,-cpu,-time,-period"),
			    "ev:           404024       288100144 |OP STORE|LVL L1 hit|SNP None|TLB Walker hit|LCK No|"
			    "BLK  N/A              55              66              88          7000010 [unknown] "
			    "(/no/lib.so)          abc000 4K 1024M\n");
	}
}

TEST(data_src_is_padded_to_the_widest_so_far_on_any_number_of_threads)
{
	const char *narrow = "               0 |OP No|LVL N/A|SNP N/A|TLB N/A|LCK No|BLK  N/A";
	enum { HALF = 20000 };
	struct builder *b = start(LITTLE, (struct attr){ .sample_type = SAMPLE_DATA_SRC });
	for (uint32_t i = 0; i <= 2 * HALF; i++)
		build_sample(b, 0, .pid = i == HALF ? 20 : 10, .data_src = i == HALF ? 0x288100144 : 0);
	const char *path = builder_save(b, AS_FILE);
	const char *text = script(path, "-F", "data_src", "--jobs", "5");
	assert_int_equal(count_occurrences(text, textf("%s\n", narrow)), HALF);
	assert_int_equal(count_occurrences(text, textf("%s%14s\n", narrow, "")), HALF);
	assert_text(script(path, "-F", "data_src", "--jobs", "1"), text);
	assert_lacks(script(path, "-F", "data_src", "--jobs", "5", "--pid", "10"), " \n");
}

/* perf cuts this line at 99 columns. */
TEST(long_data_src_text_is_whole)
{
	struct builder *b = start(LITTLE, (struct attr){ .sample_type = SAMPLE_DATA_SRC });
	build_sample(b, 0, .pid = 10, .data_src = 0x3802);
	assert_text(script(builder_save(b, AS_FILE), "-F", "data_src"),
		    "            3802 |OP LOAD|LVL L3 or Local RAM or Remote RAM (1 hop) |SNP N/A|TLB N/A|LCK No|BLK  "
		    "N/A\n");
}

TEST(branch_stacks)
{
	struct builder *b = start(LITTLE, (struct attr){ .sample_type = SAMPLE_BRANCH_STACK });
	build_sample(b, 0, .pid = 10, .ip = 0x7000010,
		     .branches =
			     BRANCHES(b, { KERNEL + 0x108, 0x7000010, .predicted = true, .cycles = 5, .type = 4 },
				      { 0x7000020, 0x999, .mispredicted = true, .not_taken = true, .speculation = 1 },
				      { 1, 2, .in_transaction = true, .abort = true }));
	const char *path = builder_save(b, AS_FILE);
	assert_text(script(path, "-F", "brstack"),
		    " 0xffffffff81000108/0x7000010/P/-/-/5/CALL/-  0x7000020/0x999/MN/-/-/0//SPEC_WRONG_PATH "
		    " 0x1/0x2/-/X/A/0//- \n");
	assert_contains(script(path, "-F", "brstacksym,dso"),
			"leaf+0x8 ([kernel.kallsyms])/[unknown] (/no/lib.so)/P/-/-/5/CALL/- [unknown] (/no/lib.so)/");
	assert_contains(script(path, "-F", "brstackoff"), "/0x5010/P/-/-/5/CALL/-  0x5020/0x999/MN/");
}

TEST(addr_is_named_for_page_faults_and_traced_branches)
{
	struct builder *b = start(LITTLE, (struct attr){ .config = 4, .sample_period = 1, .sample_type = SAMPLE_ADDR });
	build_event(b, "pf", .type = EVENT_SOFTWARE, .config = 2, .sample_type = USUAL_FIELDS | SAMPLE_ADDR);
	build_event(b, "cs", .type = EVENT_SOFTWARE, .config = 3, .sample_type = USUAL_FIELDS | SAMPLE_ADDR);
	for (uint32_t event = 0; event < 3; event++)
		build_sample(b, event, .pid = 10, .ip = KERNEL + 0x108, .addr = KERNEL + 0x200);
	assert_text(script(builder_save(b, AS_FILE), "-F", "event,addr,ip,sym"),
		    "ev:  ffffffff81000108 leaf => ffffffff81000200 middle\n"
		    "pf: ffffffff81000200 middle ffffffff81000108 leaf\n"
		    "cs: ffffffff81000200 ffffffff81000108 leaf\n");
}

TEST(bpf_output)
{
	struct builder *b = start(
		LITTLE,
		(struct attr){ .type = EVENT_SOFTWARE, .config = SOFTWARE_BPF_OUTPUT, .sample_type = SAMPLE_RAW });
	build_sample(b, 0, .pid = 10, .raw = BYTES('a', 'b', 'c', 0));
	build_sample(b, 0, .pid = 10, .raw = BYTES(1, 2, 'h', 'e', 'l', 'l', 'o', ' ', 'w', 'o', 'r', 0));
	assert_text(script(builder_save(b, AS_FILE), "-F", "-comm,-cpu,-time,-period,-event,-ip"),
		    "     10 \n"
		    "      BPF output: 0000: 61 62 63 00              abc.    \n"
		    "      BPF string: \"abc\"\n\n"
		    "     10 \n"
		    "      BPF output: 0000: 01 02 68 65 6c 6c 6f 20  ..hello \n"
		    "                  0008: 77 6f 72 00              wor.    \n\n");
}

static const char *three_kinds(void)
{
	struct builder *b = start(LITTLE, (struct attr){ 0 });
	build_event(b, "clock", .type = EVENT_SOFTWARE);
	build_event(b, "r1", .type = EVENT_RAW);
	for (uint32_t i = 0; i < 6; i++)
		build_sample(b, i % 3, .pid = 10, .cpu = (int32_t)i);
	return builder_save(b, AS_FILE);
}

TEST(fields_by_kind_of_event)
{
	assert_text(script(three_kinds(), "-F", "event", "-F", "hw:+cpu", "-F", "raw:", "-F", "sw:tid"),
		    "[000]    ev: \n     10 \n[003]    ev: \n     10 \n");
}

TEST(switching_on_and_off)
{
	const char *path = three_kinds();
	assert_text(script(path, "-F", "cpu", "--switch-on", "r1", "--switch-off", "clock"), "[003] \n");
	assert_text(script(path, "-F", "cpu", "--switch-off", "clock", "--show-on-off-events"), "[000] \n[001] \n");
}

TEST(wrong_requests_are_refused)
{
	static const struct {
		const char *flag, *complaint;
		int status;
	} cases[] = {
		{ "--dlarg=1", "for --dlfilter", 2 },
		{ "-d", "does not support the flag -d", 2 },
		{ "--symfs=/,flat", "layout", 2 },
		{ "-Fbogus", "no field 'bogus'", 2 },
		{ "-F+brcntr", "'brcntr' is not supported", 2 },
		{ "-Ftid,+pid", "mixes", 2 },
		{ "-Fhw:trace", "not valid after 'hw:'", 2 },
		{ "-Fx:tid", "event type", 2 },
		{ "--fields=", "empty", 2 },
		{ "-F-sym", "needs 'sym'", 2 },
		{ "--switch-on=bogus", "no event 'bogus'", 2 },
		{ "--gen-script=perl", "-g wants python", 2 },
		{ "-Ftod", "--clockid", 1 },
		{ "-Fissue_lat", "Arm SPE", 1 },
		{ "-F+addr", "Samples for 'ev' event do not have ADDR attribute set. Cannot print 'addr' field.", 1 },
	};
	const char *path = three_kinds();
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct outcome outcome = run_perfsift("script", "-i", path, cases[i].flag);
		assert_contains(outcome.err, cases[i].complaint);
		assert_int_equal(outcome.status, cases[i].status);
		assert_text(outcome.out, "");
	}
}

TEST(other_records)
{
	struct builder *b = start(LITTLE, (struct attr){ 0 });
	build_fork(b, 20, 20, 10, 10);
	build_sample(b, 0, .pid = 20);
	build_exec(b, 20, "next");
	build_round(b);
	build_exit(b, 20, 20);
	const char *path = builder_save(b, AS_FILE);
	assert_text(squeeze(script(path, "-F", "comm", "--show-task-events", "--show-round-events")),
		    "prog PERF_RECORD_COMM: prog:10/10\nprog PERF_RECORD_FORK(20:20):(10:10)\nprog\n"
		    "next PERF_RECORD_COMM exec: next:20/20\nPERF_RECORD_FINISHED_ROUND\n"
		    "next PERF_RECORD_EXIT(20:20):(1:1)\n");
	assert_int_equal(count_occurrences(script(path, "--show-mmap-events"), "PERF_RECORD_"), 2);
}

TEST(guest_samples_are_left_out_with_a_note)
{
	struct builder *b = start(LITTLE, (struct attr){ 0 });
	build_sample(b, 0, .pid = 10, .mode = MODE_GUEST_KERNEL);
	build_sample(b, 0, .pid = 10, .mode = MODE_HYPERVISOR);
	struct outcome outcome = run_perfsift("script", "-F", "misc", "-i", builder_save(b, AS_FILE));
	assert_text(outcome.out, "H     \n"); /* perf prints KUH */
	assert_contains(outcome.err, "inside virtual machines (1)");
}

TEST(deferred_chains_apart)
{
	struct builder *b =
		start(LITTLE, (struct attr){ .sample_type = SAMPLE_CALLCHAIN, .flags = BIT(ATTR_DEFER_CALLCHAIN) });
	build_sample(b, 0, .pid = 10, .chain = WORDS(CONTEXT_KERNEL, KERNEL + 0x108, CONTEXT_USER_DEFERRED, 5));
	struct packer *body = begin_record(b, RECORD_CALLCHAIN_DEFERRED, MODE_USER);
	pack_words(body, WORDS(5, 1, 0x7000010));
	end_record(b, 10, 10);
	assert_text(script(builder_save(b, AS_FILE), "-F", "tid,ip,sym", "--no-merge-callchains"),
		    "     10 \n\tffffffff81000108 leaf\n\t               5 (cookie)\n\n"
		    "     10 DEFERRED CALLCHAIN [cookie: 5]\n\t         7000010 [unknown]\n\n");
}

/* perf prints them raw. */
TEST(control_characters_in_names_are_escaped)
{
	struct builder *b = start(LITTLE, (struct attr){ 0 });
	build_comm(b, 10, 10, "a\nb\033");
	build_mmap(b, .pid = 10, .start = 0x1000, .length = 0x1000, .path = "/x\ty");
	build_sample(b, 0, .pid = 10, .ip = 0x1000);
	assert_text(squeeze(script(builder_save(b, AS_FILE), "-F", "comm,ip,dso")), "a\\x0ab\\x1b 1000 (/x\\x09y)\n");
}

TEST(a_namespaces_record_is_about_the_thread_in_its_body)
{
	struct builder *b = start(LITTLE, (struct attr){ 0 });
	struct packer *body = begin_record(b, RECORD_NAMESPACES, 0);
	pack_u32(body, 10);
	pack_u32(body, 10);
	pack_u64(body, 0);
	end_record(b, 0, 0);
	assert_contains(script(builder_save(b, AS_FILE), "-F", "comm", "--show-namespace-events"),
			"prog PERF_RECORD_NAMESPACES 10/10");
}

TEST(an_empty_result_says_why)
{
	struct outcome none = run_perfsift("script", "-i", builder_save(start(LITTLE, (struct attr){ 0 }), AS_FILE));
	assert_int_equal(none.status, 0);
	assert_contains(none.err, " has no samples\n");
	assert_contains(run_perfsift("script", "-i", two_stacks(), "-c", "other").err,
			"no samples that pass the filters");
	assert_lacks(run_perfsift("script", "-i", two_stacks(), "-c", "prog").err, "has no samples");
}

TEST(registers_have_the_names_of_the_recorded_machine)
{
	struct builder *b = start(
		BIG, (struct attr){ .sample_type = SAMPLE_REGS_INTR, .sample_regs_intr = BIT(0) | BIT(16) | BIT(33) });
	b->arch = "s390x";
	build_sample(b, 0, .pid = 10, .intr_regs = { .values = WORDS(1, 2, 3) });
	/* As perf prints them on s390x. */
	assert_text(script(builder_save(b, AS_FILE), "-F", "iregs"), " ABI:2    R0:0x1   FP0:0x2    PC:0x3 \n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(default_lines_with_and_without_stacks),
		cmocka_unit_test(stacks_end_early),
		cmocka_unit_test(one_frame_at_two_addresses),
		cmocka_unit_test(modules_have_paths_only_if_the_header_lists_them),
		cmocka_unit_test(symbols_may_be_given_by_address),
		cmocka_unit_test(a_pipe_keeps_cpu_numbers_that_this_host_lacks),
		cmocka_unit_test(times_and_tasks),
		cmocka_unit_test(with_reltime_the_time_filter_counts_from_the_first_sample),
		cmocka_unit_test(the_kernel_has_no_offsets_even_without_symbols),
		cmocka_unit_test(a_field_added_for_one_kind_is_left_out_if_it_was_not_recorded),
		cmocka_unit_test(time_from_the_line_before),
		cmocka_unit_test(time_of_day),
		cmocka_unit_test(raw_events_show_memory_fields_in_both_byte_orders),
		cmocka_unit_test(data_src_is_padded_to_the_widest_so_far_on_any_number_of_threads),
		cmocka_unit_test(long_data_src_text_is_whole),
		cmocka_unit_test(branch_stacks),
		cmocka_unit_test(addr_is_named_for_page_faults_and_traced_branches),
		cmocka_unit_test(bpf_output),
		cmocka_unit_test(fields_by_kind_of_event),
		cmocka_unit_test(switching_on_and_off),
		cmocka_unit_test(wrong_requests_are_refused),
		cmocka_unit_test(other_records),
		cmocka_unit_test(guest_samples_are_left_out_with_a_note),
		cmocka_unit_test(deferred_chains_apart),
		cmocka_unit_test(control_characters_in_names_are_escaped),
		cmocka_unit_test(a_namespaces_record_is_about_the_thread_in_its_body),
		cmocka_unit_test(an_empty_result_says_why),
		cmocka_unit_test(registers_have_the_names_of_the_recorded_machine),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
