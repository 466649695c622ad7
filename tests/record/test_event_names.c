/* From the texts of -e to events, on machines that are made up here. The expected values come from their sysfs files.
 */
#include "support/made_machines.h"

TEST(names_and_terms_give_types_and_configs)
{
	const struct {
		const char *text;
		uint64_t type, config, config1;
	} cases[] = {
		{ "branch-instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
		{ "branch-misses:u", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
		{ "ref-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES },
		{ "cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
		{ "cgroup-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CGROUP_SWITCHES },
		{ "L1-dcache-load-misses", PERF_TYPE_HW_CACHE, 0x10000 },
		{ "l1-i-speculative-load-miss", PERF_TYPE_HW_CACHE, 0x10201 },
		{ "LLC-stores", PERF_TYPE_HW_CACHE, 0x102 },
		{ "dTLB-misses", PERF_TYPE_HW_CACHE, 0x10003 },
		{ "branch-loads", PERF_TYPE_HW_CACHE, 5 },
		{ "r1a8", PERF_TYPE_RAW, 0x1a8 },
		{ "cpu/event=0x1c2,umask=3,inv/", PERF_TYPE_RAW, 0x1008003c2 },
		{ "cpu/mem-loads,ldlat=30/P", PERF_TYPE_RAW, 0x1cd, 30 },
		{ "mem-loads", PERF_TYPE_RAW, 0x1cd, 3 },
		{ "cpu/config=5,config1=0x10,name=mine/", PERF_TYPE_RAW, 5, 16 },
		{ "sched:sched_switch", PERF_TYPE_TRACEPOINT, 316 },
		{ "mem:0x1000/8:w", PERF_TYPE_BREAKPOINT, 0, 0x1000 },
	};
	make_x86();
	host_file("/sys/kernel/tracing/events/header_page", "page");
	host_file("/sys/kernel/tracing/events/sched/sched_switch/id", "316");
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct perf_event_attr attr = recorded(cases[i].text);
		assert_int_equal(attr.type, cases[i].type);
		assert_int_equal(attr.config, cases[i].config);
		assert_int_equal(attr.config1, cases[i].config1);
	}
}

TEST(random_event_texts_are_taken_or_refused)
{
	const char *const pieces[] = { "cycles", "cpu", "mem", "r1", "LLC", "event", "name", "/", "/", ":",
				       ",",	 "{",	"}",   "=",  "1",   "u",     "S",    "-", "*", "'" };
	make_x86();
	uint64_t seed = 1;
	size_t taken = 0;
	for (int round = 0; round < 3000; round++) {
		const char *text = "";
		for (uint64_t left = 1 + next_random(&seed) % 7; left; left--)
			text = textf("%s%s", text, pieces[next_random(&seed) % COUNT_OF(pieces)]);
		AUTO(host_free) struct host parsing = { .root = host->root };
		AUTO_VEC struct planned_events events = { 0 };
		struct sift_error err;
		if (parse_events(&parsing, text, &events, &err) != SIFT_OK) {
			assert_contains(err.message, text);
			continue;
		}
		taken++;
		assert_true(events.count > 0);
		for (size_t i = 0; i < events.count; i++)
			assert_true(events.items[i].leader <= i);
	}
	assert_true(taken > 0);
}

TEST(modifiers_and_groups)
{
	make_x86();
	struct perf_event_attr attr = recorded("cycles:kppHD", .period = "1000");
	assert_true(attr.exclude_user && !attr.exclude_kernel && attr.exclude_hv && attr.exclude_guest && attr.pinned);
	assert_true(attr.precise_ip == 2 && !attr.freq && attr.sample_period == 1000);

	attr = recorded("{cycles,instructions}:uS,faults");
	assert_true(attr.exclude_kernel && attr.sample_type & PERF_SAMPLE_READ && attr.read_format & PERF_FORMAT_GROUP);
	assert_true(attr_of(1).exclude_kernel && !attr_of(1).disabled && !attr_of(1).sample_period);
	assert_false(attr_of(2).exclude_kernel);
	for (size_t first = 0; first < 6; first += 3) {
		assert_int_equal(host->opened[first + 1].group_fd, host->opened[first].fd);
		assert_int_equal(host->opened[first + 2].group_fd, -1);
		assert_int_equal(host->opened[first + 2].output_fd, host->opened[first].fd);
	}
}

TEST(a_hybrid_cpu_gets_an_event_for_each_kind_of_core)
{
	host = make_host("x86_64");
	host_pmu("cpu_atom", 8, "cpus", "1");
	host_pmu("cpu_core", 4, "cpus", "0", "caps/branches", "32");
	assert_int_equal(recorded("instructions").config, UINT64_C(4) << 32 | PERF_COUNT_HW_INSTRUCTIONS);
	assert_int_equal(attr_of(2).config, UINT64_C(8) << 32 | PERF_COUNT_HW_INSTRUCTIONS);
	assert_int_equal(host->opened[2].cpu, 1);
	const char *header = perfsift_output("report", "--header-only", "-I", "-i", host->path);
	assert_contains(header, "cpu_atom cpu list : 1");
	assert_contains(header, "cpu_core pmu capabilities: branches=32");
}

TEST(on_a_hybrid_cpu_groups_and_raw_events_are_made_for_each_kind_of_core)
{
	host = make_host("x86_64");
	host_pmu("cpu_atom", 8, "cpus", "1");
	host_pmu("cpu_core", 4, "cpus", "0");
	recorded("r1a8");
	assert_text(openings(), "0 4 1a8\n1 8 1a8\n");
	recorded("{cycles,r1a8}");
	assert_text(openings(), "0 0 400000000\n+0 4 1a8\n1 0 800000000\n+1 8 1a8\n");
	assert_contains(perfsift_output("evlist", "-g", "-i", host->path),
			"{cpu_atom/cycles/,cpu_atom/r1a8/}\n{cpu_core/cycles/,cpu_core/r1a8/}\n");
	recorded("{cpu-clock,instructions}");
	assert_text(openings(), "0 1 0\n+0 0 400000001\n1 1 0\n+1 0 800000001\n");
	recorded("{cycles,cpu_core/r11/}");
	assert_text(openings(), "0 0 400000000\n+0 4 11\n");
	recorded("{cpu-clock,faults}");
	assert_text(openings(), "0 1 0\n+0 1 2\n1 1 0\n+1 1 2\n");
	assert_refused("both cpu_atom and cpu_core", "{cpu_atom/r11/,cpu_core/r11/}");
}

TEST(a_slip_in_a_name_gets_the_nearest)
{
	make_x86();
	assert_refused("the nearest names are instructions", "instrucions");
	assert_refused("the nearest names are cpu/mem-loads/", "mem-lods:u");
	assert_refused("`perfsift list` shows", "zzzzzzzzzzzz");
}

TEST(a_family_of_pmus_is_named_without_its_numbers)
{
	make_x86();
	for (uint32_t i = 0; i < 2; i++)
		host_pmu(textf("uncore_imc_%u", i), 20 + i, "format/event", "config:0-7", "events/reads", "event=4",
			 "cpumask", "0");
	assert_int_equal(recorded("imc/reads/").type, 20);
	assert_int_equal(attr_of(1).type, 21);
	assert_int_equal(attr_of(1).config, 4);
}

/* The code is that of Intel's manual for Skylake: event 0xd1, unit mask 0x20. */
TEST(vendor_names_come_from_libpfm)
{
	const char *text = output_of((struct command){ STRINGS(PERFSIFT_PROGRAM, "list", "--details", "pfm"),
						       STRINGS("LIBPFM_FORCE_PMU=skl") });
	const char *event = strstr(text, "  mem_load_retired.l3_miss\n");
	if (!event)
		skip();
	assert_contains(textf("%.4s", strstr(event, "/\n") - 4), "20d1");
}

TEST(memory_accesses_are_sampled_by_what_the_machine_has)
{
	make_x86();
	assert_string_equal(access_events_there(true, true), "cpu/mem-loads,ldlat=30/P");
	host_pmu("cpu", PERF_TYPE_RAW, "events/mem-loads-aux", "event=3", "events/mem-stores", "event=0xcd");
	assert_string_equal(access_events_there(true, true),
			    "{cpu/mem-loads-aux/,cpu/mem-loads,ldlat=30/}:P,cpu/mem-stores/P");
	assert_int_equal(recorded(access_events_there(true, false)).config, 3);
	assert_int_equal(attr_of(1).config1, 30);
	make_arm();
	assert_string_equal(access_events_there(false, true), "arm_spe_0/load_filter=0,store_filter=1,min_latency=0/");
	make_host("x86_64");
	assert_contains(access_events_there(true, true), "cannot sample memory accesses");
	host_pmu("ibs_op", 11, "format/cnt_ctl", "config:19");
	assert_string_equal(access_events_there(true, true), "ibs_op//");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_and_terms_give_types_and_configs),
		cmocka_unit_test(random_event_texts_are_taken_or_refused),
		cmocka_unit_test(modifiers_and_groups),
		cmocka_unit_test(a_hybrid_cpu_gets_an_event_for_each_kind_of_core),
		cmocka_unit_test(on_a_hybrid_cpu_groups_and_raw_events_are_made_for_each_kind_of_core),
		cmocka_unit_test(a_slip_in_a_name_gets_the_nearest),
		cmocka_unit_test(a_family_of_pmus_is_named_without_its_numbers),
		cmocka_unit_test(vendor_names_come_from_libpfm),
		cmocka_unit_test(memory_accesses_are_sampled_by_what_the_machine_has),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
