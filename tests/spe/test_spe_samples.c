/* SPE traces through the whole program. */
#include "support/spe_trace.h"

enum { NOT_TAKEN = 1 << 6, MISPREDICTED = 1 << 7, PARTIAL_PREDICATE = 1 << 17, ALL_MEMORY_EVENTS = 0x73c };

#define KERNEL UINT64_C(0xffff800080000000)
#define n1_builder(...) spe_builder_new(LITTLE, .midrs = { MIDR_NEOVERSE_N1, MIDR_NEOVERSE_N1 }, __VA_ARGS__)
#define script(path, ...) squeeze(perfsift_output("script", "-i", path, __VA_ARGS__))

/* Names and threads in the order of the samples; the same from a file and through a pipe. */
static void assert_threads(struct builder *b, const char *expected)
{
	for (enum form form = AS_FILE; form <= AS_COMPRESSED_PIPE; form++) {
		const char *path = builder_save(b, form);
		assert_text(script(path, "--itrace=i1i", "-F", "comm,tid,ip"), expected);
		assert_text(
			squeeze(perfsift_output_from(path, "script", "-i", "-", "--itrace=i1i", "-F", "comm,tid,ip")),
			expected);
	}
}

static const char *one_load_and_one_branch(enum byte_order order)
{
	struct builder *b = spe_builder_new(order, .midrs = { MIDR_NEOVERSE_V2 });
	struct out trace = { 0 };
	put_spe(&trace, .pc = 0x10, .op = OP_LOAD, .events = ALL_MEMORY_EVENTS, .address = 0x0b00000000008000,
		.physical = BIT(63) | 0x9000, .latency = 30, .context = 7, .time = 100);
	put_spe(&trace, .pc = KERNEL, .op = OP_BRANCH | 0x09, .events = NOT_TAKEN | MISPREDICTED, .target = KERNEL + 4,
		.previous_target = 0x40, .latency = 5, .time = 200);
	build_spe_buffer(b, 0, &trace);
	return builder_save(b, AS_FILE);
}

TEST(a_record_yields_a_sample_for_each_of_its_events)
{
	for (enum byte_order order = LITTLE; order <= BIG; order++)
		assert_text(script(one_load_and_one_branch(order), "-F", "event,addr,weight,ip,phys_addr"),
			    "l1d-miss: 8000 30 10 9000\nl1d-access: 8000 30 10 9000\nllc-miss: 8000 30 10 9000\n"
			    "llc-access: 8000 30 10 9000\ntlb-miss: 8000 30 10 9000\ntlb-access: 8000 30 10 9000\n"
			    "remote-access: 8000 30 10 9000\nmemory: 8000 30 10 9000\ninstructions: 0 30 10 9000\n"
			    "branch: ffff800080000004 5 ffff800080000000 0\n"
			    "instructions: ffff800080000004 5 ffff800080000000 0\n");
}

TEST(itrace_chooses_events_and_each_has_a_period)
{
	const char *path = one_load_and_one_branch(LITTLE);
	assert_text(script(path, "--itrace=M", "-F", "period,event"), "1 memory:\n");
	assert_text(script(path, "--itrace=tb", "-F", "event"), "tlb-miss:\ntlb-access:\nbranch:\n");
	assert_text(script(path, "--itrace=i2ibe+o", "-F", "period,event"), "2 branch:\n2 instructions:\n");
	assert_text(script(path, "--itrace=i", "-F", "period,event"), "1 instructions:\n1 instructions:\n");
	assert_contains(perfsift_output("report", "-i", path, "--itrace"), "event 'branch'");
	assert_lacks(script(path, "--itrace"), "instructions");
	assert_text(script(path, "--no-itrace"), "");
	assert_contains(perfsift_output("report", "-i", path, "--stdio", "--itrace=M"), "100.00%");

	const char *const wrong[] = { "--itrace=i10us", "--itrace=i5", "--itrace=l0", "--itrace=k" };
	for (size_t i = 0; i < COUNT_OF(wrong); i++) {
		struct outcome outcome = run_perfsift("script", "-i", path, wrong[i]);
		assert_int_equal(outcome.status, 2);
		assert_contains(outcome.err, "--itrace");
	}
}

TEST(branch_stacks_hold_the_branch_and_the_target_before)
{
	const char *path = one_load_and_one_branch(LITTLE);
	assert_text(script(path, "--itrace=bl", "-F", "brstack"),
		    "0xffff800080000000/0xffff800080000004/MN/-/-/5/COND_CALL/- 0x0/0x40/-/-/-/0//-\n");
	assert_text(script(path, "--itrace=bl1", "-F", "brstack"),
		    "0xffff800080000000/0xffff800080000004/MN/-/-/5/COND_CALL/-\n");
}

TEST(extended_operations_and_latencies_reach_script_and_report)
{
	struct builder *b = n1_builder();
	struct out trace = { 0 };
	build_comm(b, 7, 7, "demo");
	put_spe(&trace, 1, OP_LOAD | 0x14, .latency = 30, .issue_latency = 9, .translation_latency = 2, .context = 7,
		.time = 1);
	put_spe(&trace, 2, OP_STORE | 0xac, .events = PARTIAL_PREDICATE, .latency = 10, .time = 2);
	build_spe_buffer(b, 0, &trace);
	const char *path = builder_save(b, AS_FILE);

	const char *text = script(path, "--itrace=M", "-F", "data_src");
	assert_contains(text, "|OP LOAD MTE|");
	assert_contains(text, "|OP STORE SIMD|");
	assert_contains(text, "|AFF PRED SG\n");
	assert_text(script(path, "--itrace=M", "-F", "weight,issue_lat,trans_lat,ip"), "30 9 2 1\n10 0 0 2\n");
	text = perfsift_output("mem", "report", "-i", path, "--itrace=M", "-F", "overhead,simd,mem_op,mem_aff");
	assert_text(squeeze(without_comments(text)), "75.00% LOAD MTE N/A\n25.00% [p] SVE STORE SIMD PRED SG\n");
	text = perfsift_output("mem", "report", "-i", path, "-F", "overhead,op,comm");
	assert_contains(squeeze(text), "100.00% 75.0% 25.0% demo\n");
}

TEST(each_cpu_has_the_data_sources_of_its_own_model)
{
	for (int old = 0; old < 2; old++) {
		struct builder *b = spe_builder_new(
			LITTLE, .midrs = { MIDR_AMPEREONE, MIDR_NEOVERSE_N1, MIDR_HISILICON, MIDR_NEOVERSE_N3 },
			.old_metadata = old);
		for (int32_t cpu = 0; cpu < 4; cpu++) {
			struct out trace = { 0 };
			put_spe(&trace, .pc = 0x10, .op = OP_LOAD, .source = SOURCE(8), .context = 7, .time = 10 + cpu);
			build_spe_buffer(b, cpu, &trace);
		}
		const char *text = script(builder_save(b, AS_FILE), "--itrace=M", "-F", "data_src");
		assert_int_equal(count_occurrences(text, "LVL L1 hit"), old ? 4 : 1);
		assert_int_equal(count_occurrences(text, "LVL L2 hit"), !old);
		assert_int_equal(count_occurrences(text, "LVL RAM hit"), !old);
		assert_int_equal(count_occurrences(text, "LVL N/A"), !old);
	}
}

TEST(queues_merge_by_time_with_each_other_and_with_the_other_records)
{
	struct builder *b = n1_builder();
	struct out trace = { 0 };
	build_comm(b, 7, 7, "before");
	b->now = 250;
	build_exec(b, 7, "after");
	put_spe(&trace, .pc = 2, .context = 7, .time = 200);
	put_spe(&trace, .pc = 3, .time = 250);
	build_spe_buffer(b, 1, &trace);
	put_spe(&trace, .pc = 1, .context = 7, .time = 100);
	put_spe(&trace, .pc = 4, .context = 9, .time = 400);
	build_spe_buffer(b, 0, &trace);
	assert_threads(b, "before 7 1\nbefore 7 2\nafter 7 3\n:9 9 4\n");
}

/* The order is that of perf 7.3.8 for this recording. */
TEST(equal_times_come_in_perfs_order)
{
	struct builder *b = spe_builder_new(LITTLE, .midrs = { 1, 1, 1, 1 });
	uint64_t seed = 9;
	for (int32_t cpu = 0; cpu < 4; cpu++) {
		struct out trace = { 0 };
		for (uint64_t i = 0, time = 1; i < 16; i++, time += next_random(&seed) % 2)
			put_spe(&trace, .pc = 1 + (uint64_t)cpu, .context = 7, .time = time);
		build_spe_buffer(b, cpu, &trace);
	}
	b->now = 4;
	build_comm(b, 7, 7, "between");
	AUTO(out_free) struct out order = { 0 };
	for (const char *at = script(builder_save_as(b, AS_FILE, temp_path("ties.data")), "-F", "ip"); *at; at += 2)
		out_char(&order, *at);
	assert_string_equal(out_string(&order), "1333444221443332224444133333334122222231444442111334122221111111");
}

static void build_switch(struct builder *b, uint64_t time, int32_t from, int32_t to, bool cpu_wide)
{
	for (int in = 0; in < 2; in++) {
		b->now = time + in;
		struct packer *body =
			begin_record(b, cpu_wide ? RECORD_SWITCH_CPU_WIDE : RECORD_SWITCH, in ? 0 : MISC_SWITCH_OUT);
		for (int i = 0; i < 2 && cpu_wide; i++)
			pack_s32(body, in ? from : to);
		end_record(b, in ? to : from, in ? to : from);
	}
}

/* The second buffer comes rounds after its switches, and after its queue has run dry. */
TEST(switch_records_name_the_thread_even_for_a_late_buffer)
{
	for (int cpu_wide = 0; cpu_wide < 2; cpu_wide++) {
		struct builder *b = n1_builder();
		struct out trace = { 0 };
		build_comm(b, 7, 7, "seven");
		build_comm(b, 8, 8, "eight");
		put_spe(&trace, .pc = 1, .time = 50);
		put_spe(&trace, .pc = 2, .time = 150);
		build_spe_buffer(b, 0, &trace);
		for (int32_t i = 1; i <= 5; i++) {
			build_switch(b, 100 * (uint64_t)i, 7 + i % 2, 8 - i % 2, cpu_wide);
			build_round(b);
		}
		build_exit(b, 8, 8);
		build_round(b);
		build_round(b);
		put_spe(&trace, .pc = 3, .time = 250);
		put_spe(&trace, .pc = 4, .time = 350);
		build_spe_buffer(b, 0, &trace);
		assert_threads(b, ":-1 -1 1\nseven 7 2\neight 8 3\nseven 7 4\n");
	}
}

TEST(a_late_buffer_is_looked_up_in_the_maps_of_its_time)
{
	struct builder *b = n1_builder();
	for (uint64_t i = 1; i <= 4; i++) {
		b->now = 100 * i;
		build_mmap(b, .pid = 7, .start = 0x1000, .length = 0x1000, .path = textf("/lib/%d.so", (int)i));
		build_round(b);
	}
	struct out trace = { 0 };
	put_spe(&trace, .pc = 0x1010, .context = 7, .time = 150);
	build_spe_buffer(b, 0, &trace);
	for (enum form form = AS_FILE; form <= AS_COMPRESSED_PIPE; form++) {
		const char *path = builder_save(b, form);
		assert_text(script(path, "-F", "ip,dso"), "1010 (/lib/1.so)\n");
		assert_text(squeeze(perfsift_output_from(path, "script", "-i", "-", "-F", "ip,dso")),
			    "1010 (/lib/1.so)\n");
	}
}

TEST(timeless_queues_follow_each_other_without_a_false_first_sample)
{
	struct builder *b = n1_builder(.timeless = true);
	struct out trace = { 0 };
	put_spe(&trace, .pc = 3);
	build_spe_thread_buffer(b, 1, 8, &trace);
	for (uint64_t pc = 1; pc <= 2; pc++) {
		put_spe(&trace, .pc = pc);
		build_spe_thread_buffer(b, 0, 7, &trace);
	}
	build_comm(b, 7, 7, "seven");
	assert_threads(b, "seven 7 1\nseven 7 2\n:8 8 3\n");
}

TEST(a_timed_thread_buffer_may_have_context_packets)
{
	struct builder *b = n1_builder();
	struct out trace = { 0 };
	put_spe(&trace, .pc = 1, .time = 10);
	put_spe(&trace, .pc = 2, .context = 8, .time = 20);
	build_spe_thread_buffer(b, 0, 7, &trace);
	assert_threads(b, ":7 7 1\n:8 8 2\n");
}

TEST(a_trace_without_a_clock_gives_samples_without_time)
{
	struct builder *b = n1_builder(.without_clock = true);
	struct out trace = { 0 };
	put_spe(&trace, .pc = 1, .context = 8, .time = 20);
	build_spe_buffer(b, 0, &trace);
	assert_threads(b, ":8 8 1\n");
	assert_contains(run_perfsift("script", "-i", builder_save(b, AS_FILE)).err, "TIME_CONV");
}

TEST(a_module_below_the_kernel_is_in_kernel_mode)
{
	struct builder *b = n1_builder();
	struct out trace = { 0 };
	build_kernel(b, KERNEL, 0x100000);
	build_mmap(b, .pid = -1, .start = KERNEL - 0x10000, .length = 0x1000, .path = "/lib/modules/xfs.ko");
	put_spe(&trace, .pc = KERNEL - 0xfff0, .context = 7, .time = 20);
	build_spe_buffer(b, 0, &trace);
	const char *kallsyms =
		write_text(temp_path("kallsyms"), "ffff800080000000 T _text\nffff800080000100 T start\n");
	assert_contains(script(builder_save(b, AS_FILE), "--kallsyms", kallsyms, "-F", "ip,dso"), "xfs");
}

TEST(bad_bytes_are_counted_and_yield_no_sample)
{
	struct builder *b = n1_builder();
	struct out trace = { 0 };
	put_spe(&trace, .pc = 1, .context = 7, .time = 10);
	out_text(&trace, "\xff\x01\xfe");
	put_spe(&trace, .pc = 2, .time = 20);
	build_spe_buffer(b, 0, &trace);
	const char *path = builder_save(b, AS_FILE);
	struct outcome outcome = run_perfsift("script", "-i", path, "-F", "ip");
	assert_text(squeeze(outcome.out), "1\n2\n");
	assert_contains(outcome.err, "in 1 place; the records there are left out (3 bytes skipped)");
	assert_int_equal(outcome.status, 3);
	assert_contains(squeeze(perfsift_output("report", "-D", "-i", path)),
			": ff Bad packet!\n. 0000001f: 01 END\n. 00000020: fe Bad packet!\n");
}

TEST(a_file_cut_inside_a_buffer_gives_the_records_before_the_cut)
{
	struct builder *b = n1_builder();
	struct out trace = { 0 };
	for (uint64_t pc = 1; pc <= 4; pc++)
		put_spe(&trace, .pc = pc, .context = 7, .time = pc);
	build_spe_buffer(b, 0, &trace);
	struct span bytes = read_bytes(builder_save(b, AS_PIPE));
	bytes.size -= 40;
	struct outcome outcome = run_perfsift("script", "-i", write_bytes(temp_path("cut.data"), bytes), "-F", "ip");
	assert_text(squeeze(outcome.out), "1\n2\n");
	assert_int_equal(outcome.status, 3);
}

TEST(lost_trace_data_is_reported)
{
	struct builder *b = n1_builder();
	build_record(b, RECORD_AUX, 0, WORDS(0, 64, 1));
	build_record(b, RECORD_AUX, 0, WORDS(64, 64, 0));
	assert_contains(run_perfsift("script", "-i", builder_save(b, AS_FILE)).err, "lost in 1 of 2 trace buffers");
}

TEST(the_dump_names_reserved_operations_and_stops_at_the_known_cpu_words)
{
	struct builder *b = builder_new(LITTLE);
	struct out trace = { 0 };
	build_event(b, "arm_spe_0//", .type = 10);
	build_record(b, RECORD_AUXTRACE_INFO, 0,
		     WORDS(4, 2, 4, 10, 1, 0x10, 0, 5, MIDR_NEOVERSE_N1, 10, 1024, 0xaa, 77));
	put_spe(&trace, .pc = 1, .op = 0x09, .events = 0x9002);
	build_spe_buffer(b, 0, &trace);
	const char *text = squeeze(perfsift_output("report", "-D", "-i", builder_save(b, AS_FILE)));
	assert_contains(text, "Event Filter :0xaa\n\n");
	assert_contains(text, "48 09 OP-TYPE 0x9 (0)\n");
	assert_contains(text, "EV RETIRED LATE-PREFETCH IMPDEF:15\n");
}

/* tools/make-spe generated the recordings, and the texts are perf 7.3.8's for them. */
TEST(generated_recordings_give_perfs_text)
{
	const char *const names[] = { "spe/neoverse-n1", "spe/ampereone-switch" };
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		const char *path = fixture_path(textf("%s.data", names[i]));
		/* Neither CPU tells returns from other indirect branches, and perf takes them all for returns. */
		const char *expected =
			tool_output("sed", "s/ return / jmp    /; s/ return\\(\\/[a-z_,]*\\/\\)/ jmp\\1   /",
				    fixture_path(textf("%s.script.txt", names[i])));
		assert_text(perfsift_output("script", "-i", path, "--symfs", temp_directory(), "--no-mem-ext", "--ns",
					    "-F", "comm,tid,cpu,time,event,flags,addr,data_src,weight,ip,phys_addr"),
			    expected);
	}
}

/* Buffers of several windows, and many batches. */
TEST(a_long_trace_comes_out_whole_for_any_number_of_jobs)
{
	enum { COUNT = 20000 };
	struct builder *b = n1_builder();
	struct out traces[2] = { 0 };
	AUTO(out_free) struct out expected = { 0 };
	uint64_t seed = 5;
	for (uint64_t i = 1; i <= COUNT; i++) {
		int32_t cpu = (int32_t)(next_random(&seed) & 1);
		put_spe(&traces[cpu], .pc = i, .context = 7, .time = i);
		out_repeat(&traces[cpu], 0, (int64_t)(next_random(&seed) % 40));
		out_printf(&expected, "[%03d] %llx\n", cpu, (long long)i);
	}
	build_spe_buffer(b, 1, &traces[1]);
	build_spe_buffer(b, 0, &traces[0]);
	const char *path = builder_save(b, AS_FILE);
	assert_text(script(path, "-F", "cpu,ip", "--jobs", "1"), out_string(&expected));
	assert_text(script(path, "-F", "cpu,ip", "--jobs", "5"), out_string(&expected));
}

TEST(where_the_cpu_does_not_say_the_binary_tells_calls_from_returns)
{
	enum { INDIRECT = 2 };
	const char *program =
		compile("aarch64-linux-gnu-gcc", "branches.s",
			".type f, %function\nf: blr x1\nbr x1\nret\nbl f\n.size f, . - f\n", "-shared", "-nostdlib");
	struct builder *b = n1_builder();
	struct out trace = { 0 };
	build_program(b, 7, program, 0);
	for (uint64_t i = 0; i < 5; i++)
		put_spe(&trace, .pc = elf_symbol_address(program, "f") + 4 * i,
			.op = OP_BRANCH | (i == 3 ? 0 : INDIRECT), .context = 7, .time = 5000 + i);
	build_spe_buffer(b, 0, &trace);
	assert_text(script(builder_save(b, AS_FILE), "--itrace=b", "-F", "flags"), "call\njmp\nreturn\ncall\njmp\n");
}

TEST(folded_stacks_are_of_all_operations_and_say_so)
{
	struct outcome run = run_perfsift("export", "--format", "folded", "-i", one_load_and_one_branch(LITTLE));
	assert_int_equal(count_occurrences(run.out, " 1\n") + 2 * count_occurrences(run.out, " 2\n"), 2);
	assert_contains(run.err, "one event, here instructions;");
}

TEST(mem_report_shows_only_the_kind_of_access_that_is_asked_for)
{
	struct builder *b = n1_builder();
	struct out trace = { 0 };
	put_spe(&trace, .pc = 0x10, .op = OP_LOAD, .latency = 30, .context = 7, .time = 100);
	put_spe(&trace, .pc = 0x20, .op = OP_STORE, .latency = 10, .context = 7, .time = 200);
	build_spe_buffer(b, 0, &trace);
	const char *path = builder_save(b, AS_FILE);
#define accesses(kind)                                                                                                 \
	squeeze(without_comments(                                                                                      \
		perfsift_output("mem", "report", "-t", kind, "--itrace=M", "-F", "overhead,sym", "-i", path)))
	assert_text(accesses("load"), "100.00% [.] 0x0000000000000010\n");
	assert_text(accesses("store"), "100.00% [.] 0x0000000000000020\n");
	assert_text(accesses("load,store"), "75.00% [.] 0x0000000000000010\n25.00% [.] 0x0000000000000020\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_record_yields_a_sample_for_each_of_its_events),
		cmocka_unit_test(itrace_chooses_events_and_each_has_a_period),
		cmocka_unit_test(branch_stacks_hold_the_branch_and_the_target_before),
		cmocka_unit_test(extended_operations_and_latencies_reach_script_and_report),
		cmocka_unit_test(each_cpu_has_the_data_sources_of_its_own_model),
		cmocka_unit_test(queues_merge_by_time_with_each_other_and_with_the_other_records),
		cmocka_unit_test(equal_times_come_in_perfs_order),
		cmocka_unit_test(switch_records_name_the_thread_even_for_a_late_buffer),
		cmocka_unit_test(a_late_buffer_is_looked_up_in_the_maps_of_its_time),
		cmocka_unit_test(timeless_queues_follow_each_other_without_a_false_first_sample),
		cmocka_unit_test(a_timed_thread_buffer_may_have_context_packets),
		cmocka_unit_test(a_trace_without_a_clock_gives_samples_without_time),
		cmocka_unit_test(a_module_below_the_kernel_is_in_kernel_mode),
		cmocka_unit_test(bad_bytes_are_counted_and_yield_no_sample),
		cmocka_unit_test(a_file_cut_inside_a_buffer_gives_the_records_before_the_cut),
		cmocka_unit_test(lost_trace_data_is_reported),
		cmocka_unit_test(the_dump_names_reserved_operations_and_stops_at_the_known_cpu_words),
		cmocka_unit_test(generated_recordings_give_perfs_text),
		cmocka_unit_test(a_long_trace_comes_out_whole_for_any_number_of_jobs),
		cmocka_unit_test(where_the_cpu_does_not_say_the_binary_tells_calls_from_returns),
		cmocka_unit_test(folded_stacks_are_of_all_operations_and_say_so),
		cmocka_unit_test(mem_report_shows_only_the_kind_of_access_that_is_asked_for),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
