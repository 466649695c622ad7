/* What reaches the recording from a kernel that is made up here; none of it has met such hardware. */
#include "support/made_machines.h"
#include "support/spe_trace.h"

TEST(whole_cpus_are_recorded_with_the_tasks_that_already_run)
{
	make_x86();
	host_file("/proc/77/task/77/comm", "daemon");
	host_file("/proc/77/task/77/maps", "00400000-00402000 r-xp 00001000 08:01 5   /bin/a daemon\n"
					   "00602000-00603000 rw-p 00000000 00:00 0   [heap]");
	host_file("/proc/modules", "ext4 4096 1 - Live 0xffffffffc0000000");
	/* The id, ip, task, time, CPU and period. */
	const uint64_t task = 77 | UINT64_C(77) << 32;
	struct {
		struct perf_event_header header;
		uint64_t words[6];
	} sample = { { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, sizeof sample }, { 1, 0x400010, task, 5, 0, 1 } };
	host->records = (struct span){ (const uint8_t *)&sample, sizeof sample };

	struct perf_event_attr attr = recorded("cycles", .all_cpus = true);
	assert_true(attr.sample_type & PERF_SAMPLE_CPU && !attr.inherit && !attr.enable_on_exec);
	assert_int_equal(host->count, 4);
	for (size_t i = 0; i < host->count; i++)
		assert_true(host->opened[i].pid == -1 && host->opened[i].cpu == (int32_t)i / 2 &&
			    host->opened[i].enabled);
	const char *text = perfsift_output("script", "-F", "comm,ip,dso", "--show-mmap-events", "-i", host->path);
	assert_contains(squeeze(text), "daemon 400010 (/bin/a daemon)");
	assert_contains(text, "[0xffffffff81000000(0x1000000)");
	assert_contains(text, "[ext4]");
	assert_lacks(text, "[heap]");

	/* A task may map its code on a CPU that is not sampled. */
	host->records = (struct span){ 0 };
	assert_true(recorded("cycles", .cpus = "1").config == PERF_COUNT_SW_DUMMY && attr_of(0).mmap2);
	assert_true(host->count == 3 && attr_of(1).type == PERF_TYPE_HARDWARE && host->opened[1].cpu == 1);
}

TEST(spe_gets_its_terms_and_its_trace_is_kept)
{
	make_arm();
	AUTO(out_free) struct out trace = { 0 };
	put_spe(&trace, .pc = 0x401000, .op = OP_LOAD, .events = 6, .address = 0x8000, .context = 7, .time = 100);
	put_spe(&trace, .pc = 0x401004, .op = OP_LOAD, .events = 6, .address = 0x9000, .context = 7, .time = 200);
	host->trace = (struct span){ (const uint8_t *)trace.data, trace.size };
	struct perf_event_attr attr =
		recorded("arm_spe_0/ts_enable=1,load_filter,min_latency=50/u", .mmap_pages = "4,8");
	assert_true(attr.type == SPE_TYPE && attr.config == (1 | BIT(33)) && attr.config2 == 50 && attr.exclude_kernel);
	assert_true(!attr.freq && attr.sample_period == 4096 && attr.size == PERF_ATTR_SIZE_VER1);
	assert_true(attr_of(1).config == PERF_COUNT_SW_DUMMY && attr_of(1).context_switch && attr_of(1).mmap2);
	assert_int_equal(host->opened[1].output_fd, host->opened[0].fd);
	assert_text(squeeze(perfsift_output("script", "--itrace=M", "-F", "tid,addr,ip", "-i", host->path)),
		    "7 8000 401000\n7 9000 401004\n");

	host_file(CPU_DIRECTORY "/cpu1/regs/identification/midr_el1", "0x00000000410fd4f1");
	assert_int_equal(recorded("arm_spe/inv_event_filter=8/", .period = "2048", .compression_level = 1).size, 136);
	assert_memory_equal(host->opened[0].bytes + 128, &(uint64_t){ 8 }, 8);
	assert_contains(perfsift_output("report", "-D", "-i", host->path), "0x410fd4f1");
	assert_refused("give a period with -c", "arm_spe//", .frequency = "100");
}

TEST(a_trace_is_enabled_again_after_its_buffer_overflowed)
{
	static char *const command[] = { "sleep", "0.7", NULL };
	for (uint64_t flags = 0; flags <= PERF_AUX_FLAG_TRUNCATED; flags++) {
		make_arm();
		struct {
			struct perf_event_header header;
			uint64_t offset, size, flags, trailer[4];
		} aux = { { PERF_RECORD_AUX, 0, sizeof aux }, .flags = flags };
		host->records = (struct span){ (const uint8_t *)&aux, sizeof aux };
		recorded("arm_spe//", .command = command);
		assert_int_equal(host->opened[0].enabled, flags);
		assert_false(host->opened[2].enabled);
	}
}

TEST(a_snapshot_has_the_latest_of_a_trace)
{
	make_arm();
	const uint8_t trace[64] = { 0 };
	host->trace = (struct span){ trace, sizeof trace };
	recorded("arm_spe_0//", .aux_snapshots = true, .mmap_pages = "1,1");
	/* The made kernel has gone round the buffer, so all of it is trace. */
	assert_contains(run_perfsift("report", "-D", "-i", host->path).out,
			textf("PERF_RECORD_AUXTRACE size: %#x ", getpagesize()));
	assert_refused("--overwrite", "cycles", .aux_snapshots = true);
}

TEST(a_cpu_that_comes_online_is_sampled)
{
	make_x86();
	host_file(CPU_DIRECTORY "/present", "0-2");
	recorded("cycles");
	assert_text(openings(), "0 0 0\n1 0 0\n2 0 0\n");

	/* CPU 0 arrives with a sample whose id is that of the third opening, which the header cannot list. */
	host_file(CPU_DIRECTORY "/online", "1");
	struct {
		struct perf_event_header header;
		uint64_t words[6];
	} sample = { { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, sizeof sample }, { 3, 0x400010, 0, 5, 0, 1 } };
	host->records = (struct span){ (const uint8_t *)&sample, sizeof sample };
	char *const command[] = { "sh", "-c",
				  (char *)textf("echo 0-1 >%s" CPU_DIRECTORY "/online; sleep 0.5", host->root), NULL };
	recorded("cycles", .all_cpus = true, .command = command);
	assert_text(openings(), "1 0 0\n0 0 0\n");
	assert_true(host->opened[2].enabled);
	assert_text(squeeze(perfsift_output("script", "-F", "cpu,event,ip", "-i", host->path)),
		    "[000] cycles: 400010\n");
}

TEST(modules_do_not_overlap_and_late_ones_and_bpf_programs_are_listed)
{
	make_x86();
	host_file("/proc/modules", "nls 20480 0 - Live 0xffffffffc0000000\nmd4 12288 0 - Live 0xffffffffc0002000");
	host_file("/proc/kallsyms",
		  "ffffffff81000000 T _text\nffffffff82000000 T _etext\n"
		  "ffffffffc0100100 t bpf_prog_1_late\t[bpf]\nffffffffc0100000 t bpf_prog_2_early\t[bpf]");
	char *const command[] = {
		"sh", "-c", (char *)textf("echo 'new 4096 0 - Live 0xffffffffc0004000' >>%s/proc/modules", host->root),
		NULL
	};
	recorded("cycles", .command = command);
	const char *text = perfsift_output("script", "--show-mmap-events", "--show-bpf-events", "-i", host->path);
	assert_contains(text, "[0xffffffffc0000000(0x2000)");
	assert_contains(text, "[0xffffffffc0004000(0x1000)");
	assert_contains(text, "addr ffffffffc0100000 len 256 type 1 flags 0x0 name bpf_prog_2_early");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(whole_cpus_are_recorded_with_the_tasks_that_already_run),
		cmocka_unit_test(spe_gets_its_terms_and_its_trace_is_kept),
		cmocka_unit_test(a_trace_is_enabled_again_after_its_buffer_overflowed),
		cmocka_unit_test(a_snapshot_has_the_latest_of_a_trace),
		cmocka_unit_test(a_cpu_that_comes_online_is_sampled),
		cmocka_unit_test(modules_do_not_overlap_and_late_ones_and_bpf_programs_are_listed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
