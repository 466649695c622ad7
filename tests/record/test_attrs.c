/*
 * What the recorder asks of kernels and PMUs that are made up here; none of it has met such hardware. The expected
 * values come from <linux/perf_event.h>, from the made sysfs files, and for vectors from the merged kernel patches.
 */
#include <errno.h>

#include "support/made_machines.h"

#define BASIC_FIELDS (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

enum { SIMD_OFFSET = 144, SIMD_ATTR_SIZE = 176 };

TEST(the_default_is_precise_cycles_in_the_smallest_attr)
{
	make_x86();
	recorded(NULL);
	struct opening expected = { .bytes = { 0 } };
	expected.attr = (struct perf_event_attr){ .type = PERF_TYPE_HARDWARE,
						  .size = PERF_ATTR_SIZE_VER0,
						  .config = PERF_COUNT_HW_CPU_CYCLES,
						  .sample_freq = 4000,
						  .sample_type = BASIC_FIELDS | PERF_SAMPLE_PERIOD,
						  .read_format = PERF_FORMAT_ID | PERF_FORMAT_LOST,
						  .disabled = 1,
						  .inherit = 1,
						  .mmap = 1,
						  .comm = 1,
						  .freq = 1,
						  .enable_on_exec = 1,
						  .task = 1,
						  .precise_ip = 3,
						  .sample_id_all = 1,
						  .mmap2 = 1,
						  .comm_exec = 1,
						  .ksymbol = 1,
						  .build_id = 1 };
	assert_int_equal(host->count, 2);
	for (int32_t cpu = 0; cpu < 2; cpu++) {
		assert_memory_equal(host->opened[cpu].bytes, expected.bytes, sizeof expected.bytes);
		assert_int_equal(host->opened[cpu].cpu, cpu);
		assert_true(host->opened[cpu].pid > 0);
	}
	assert_contains(perfsift_output("report", "--header-only", "-i", host->path),
			"cpu pmu capabilities: branches=32");
}

TEST(mistakes_are_named)
{
	make_x86();
	assert_refused("there is no such event", "cycle");
	assert_refused("there is no such event", "LLC-lodes");
	assert_refused("there is no such PMU", "gpu/event=1/");
	assert_refused("there is no term 'mask'; there are event, inv, ldlat, umask", "cpu/mask=1/");
	assert_refused("there is no term 'call-graph'", "cpu/call-graph=dwarf/");
	assert_refused("does not fit its 8 bits", "cpu/umask=256/");
	assert_refused("a closing / is missing", "cpu/event=1");
	assert_refused("a closing } is missing", "{cycles,faults");
	assert_refused("the modifier 'x'", "cycles:x");
	assert_refused("tracefs", "sched:sched_switch");
	assert_refused("not both", NULL, .frequency = "10", .period = "10");
	assert_refused("-m wants", NULL, .mmap_pages = "3X");
	assert_refused("there is no register 'x0'", NULL, .user_registers = "ax,x0");
	assert_refused("say what to record", NULL, .command = (char *[]){ NULL });
	assert_refused("do not go with -p", NULL, .all_cpus = true, .pids = "77");
	assert_refused("is empty", NULL, .pids = "");
	assert_refused("is empty", NULL, .tids = "");
	assert_refused("is empty", NULL, .cpus = "");
	assert_refused("there is no clock '99'", NULL, .clock = "99");
	assert_refused("CPU 2 is not online", NULL, .cpus = "1-2");
}

TEST(branches_data_and_stacks)
{
	make_x86();
	struct perf_event_attr attr = recorded(NULL, .branch_filter = "any", .data = true, .weight = true);
	assert_int_equal(attr.size, PERF_ATTR_SIZE_VER2);
	assert_int_equal(attr.branch_sample_type, PERF_SAMPLE_BRANCH_ANY);
	assert_int_equal(attr.sample_type, BASIC_FIELDS | PERF_SAMPLE_PERIOD | PERF_SAMPLE_BRANCH_STACK |
						   PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_STRUCT);
	assert_true(attr.mmap_data);
	assert_int_equal(recorded(NULL, .branch_filter = "any_call,u,save_type").branch_sample_type,
			 PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_TYPE_SAVE);
	assert_true(recorded(NULL, .call_graph = "lbr").branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);

	attr = recorded(NULL, .call_graph = "dwarf,1001");
	assert_true(attr.size == PERF_ATTR_SIZE_VER3 && attr.sample_stack_user == 1008 && attr.exclude_callchain_user);
	assert_int_equal(attr.sample_regs_user, 0xff0fff);
	make_arm();
	assert_int_equal(recorded(NULL, .call_graph = "fp").sample_regs_user, BIT(30));
	assert_int_equal(recorded(NULL, .intr_registers = "X1,pc").sample_regs_intr, BIT(1) | BIT(32));
}

struct simd_fields {
	uint16_t enabled, predicate_words, vector_words, reserved;
	uint32_t intr_predicates, user_predicates;
	uint64_t intr_vectors, user_vectors;
};

#define assert_simd_fields(...)                                                                                        \
	do {                                                                                                           \
		assert_int_equal(attr_of(0).size, SIMD_ATTR_SIZE);                                                     \
		assert_memory_equal(host->opened[0].bytes + SIMD_OFFSET, (&(struct simd_fields){ 1, __VA_ARGS__ }),    \
				    sizeof(struct simd_fields));                                                       \
	} while (0)

TEST(a_kernel_that_samples_vectors_is_asked_in_layout_c)
{
	make_x86();
	struct perf_event_attr attr = recorded("cycles", .intr_registers = "ax,r16,SSP,Zmm,opmask");
	assert_int_equal(attr.sample_regs_intr, 0x10001000001);
	assert_int_equal(attr.sample_type & (PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_REGS_USER), PERF_SAMPLE_REGS_INTR);
	assert_simd_fields(.predicate_words = 1, .vector_words = 8, .intr_predicates = 0xff,
			   .intr_vectors = 0xffffffff);
	recorded("cycles", .intr_registers = "xmm", .user_registers = "ymm", .all_cpus = true);
	assert_simd_fields(.vector_words = 4, .intr_vectors = 0xffff, .user_vectors = 0xffff);
	assert_int_equal(recorded("cycles", .user_registers = "r31").sample_regs_user, BIT(39));
	assert_simd_fields(.vector_words = 0);
	assert_contains(registers_there(true), " R30 R31 SSP XMM0-15 YMM0-15 ZMM0-31 OPMASK0-7");
	/* So that perf 7.3.8 opens the file. */
	assert_int_equal(recorded("cycles", .intr_registers = "").size, PERF_ATTR_SIZE_VER4);
}

static int without_simd(const struct opening *opening)
{
	return opening->attr.size > SIMD_OFFSET ? E2BIG : 0;
}

TEST(an_older_kernel_gives_xmm_as_scalars_and_says_what_more_would_take)
{
	make_x86();
	host->refusal = without_simd;
	assert_int_equal(recorded("cycles:p", .intr_registers = "xmm").sample_regs_intr, ~UINT64_C(0) << 32);
	assert_text(registers_there(true),
		    " AX BX CX DX SI DI BP SP IP FLAGS CS SS R8 R9 R10 R11 R12 R13 R14 R15 XMM0-15");
	assert_refused("Linux 7.4 or later", "cycles", .intr_registers = "ymm");
#ifdef __x86_64__
	assert_refused("for a command, -p or -t", "cycles", .user_registers = "xmm", .all_cpus = true);
	assert_refused("with plain events", "cycles:k", .user_registers = "xmm");
#endif
}

static int without_pmu(const struct opening *opening)
{
	return opening->attr.type == PERF_TYPE_SOFTWARE ? 0 : ENOENT;
}

static int with_a_modest_pmu(const struct opening *opening)
{
	return opening->attr.precise_ip > 1 || !opening->attr.exclude_guest ? EOPNOTSUPP : 0;
}

static int as_linux_5_4(const struct opening *opening)
{
	const struct perf_event_attr *attr = &opening->attr;
	return attr->read_format & PERF_FORMAT_LOST || attr->build_id || attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT
		       ? EINVAL
		       : 0;
}

static int for_an_ordinary_user(const struct opening *opening)
{
	const struct perf_event_attr *attr = &opening->attr;
	bool kernel_frames = attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->exclude_callchain_kernel;
	return opening->pid == -1 || !attr->exclude_kernel || kernel_frames ? EACCES : 0;
}

static int for_nobody(const struct opening *opening __attribute__((unused)))
{
	return EPERM;
}

TEST(the_request_shrinks_to_what_the_kernel_has)
{
	make_x86();
	host->refusal = without_pmu;
	assert_true(recorded(NULL).type == PERF_TYPE_SOFTWARE && attr_of(0).config == PERF_COUNT_SW_CPU_CLOCK);
	assert_text(perfsift_output("evlist", "-i", host->path), "cpu-clock\n");
	host->refusal = with_a_modest_pmu;
	assert_true(recorded(NULL).type == PERF_TYPE_HARDWARE && attr_of(0).precise_ip == 1);
	host->refusal = as_linux_5_4;
	assert_true(recorded(NULL, .weight = true).sample_type & PERF_SAMPLE_WEIGHT);
	assert_int_equal(attr_of(0).precise_ip, 3);
	host->refusal = for_an_ordinary_user;
	assert_true(recorded("cycles", .call_graph = "fp").exclude_kernel);
	assert_contains(host->messages, "only user code was sampled");
	host_file("/proc/sys/kernel/perf_event_max_sample_rate", "500");
	assert_int_equal(recorded("cycles:u").sample_freq, 500);
	assert_contains(host->messages, "kernel.perf_event_max_sample_rate");
}

TEST(a_refusal_names_the_setting_or_the_feature)
{
	make_x86();
	host->refusal = without_pmu;
	assert_refused("no PMU here has this event", "instructions");
	assert_refused("branch stacks take", NULL, .branch_filter = "any");
	host->refusal = with_a_modest_pmu;
	assert_refused("not that precise", "cycles:pp");
	host->refusal = for_an_ordinary_user;
	assert_refused("kernel.perf_event_paranoid is 2, and this takes 0 or less", NULL, .all_cpus = true);
	assert_refused("kernel.perf_event_paranoid is 2, and this takes 1 or less", "cycles:k");
	host->refusal = for_nobody;
	assert_refused("seccomp", NULL);
	host_file("/proc/sys/kernel/perf_event_paranoid", "3");
	assert_refused("kernel.perf_event_paranoid is 3, and this takes 2 or less", NULL);
	assert_int_equal(access(host->path, F_OK), -1);
}

TEST(a_late_start_leaves_the_maps_to_an_event_that_starts_at_once)
{
	make_x86();
	struct perf_event_attr sampler = recorded("cycles", .delay = "-1"), tracker = attr_of(1);
	assert_true(sampler.disabled && !sampler.enable_on_exec && !sampler.mmap);
	assert_true(tracker.config == PERF_COUNT_SW_DUMMY && tracker.enable_on_exec && tracker.mmap);
	assert_false(host->opened[0].enabled);
	assert_refused("rising spans", "cycles", .delay = "30-40,10-20");
}

TEST(filters_and_cgroups_reach_the_kernel)
{
	make_x86();
	host_file("/sys/kernel/tracing/events/header_page", "x");
	host_file("/sys/kernel/tracing/events/irq/entry/id", "77");
	host_file("/proc/mounts", "cgroup2 /sys/fs/cgroup cgroup2 rw 0 0");
	host_file("/sys/fs/cgroup/web/cgroup.procs", "");
	struct event_qualifier given[] = { { QUALIFY_FILTER, 1, "irq == 1" },
					   { QUALIFY_FILTER, 1, "ret" },
					   { QUALIFY_CGROUPS, 1, "web" } };
	assert_int_equal(recorded("irq:entry", .qualifiers = { given, 3 }).config, 77);
	assert_string_equal(host->opened[0].filter, "(irq == 1) && (ret)");
	assert_int_equal(host->opened[0].flags, PERF_FLAG_PID_CGROUP);
	assert_int_equal(host->opened[1].flags, 0);
	assert_refused("--filter goes after the -e of a tracepoint", "cycles", .qualifiers = { given, 1 });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_default_is_precise_cycles_in_the_smallest_attr),
		cmocka_unit_test(mistakes_are_named),
		cmocka_unit_test(branches_data_and_stacks),
		cmocka_unit_test(a_kernel_that_samples_vectors_is_asked_in_layout_c),
		cmocka_unit_test(an_older_kernel_gives_xmm_as_scalars_and_says_what_more_would_take),
		cmocka_unit_test(the_request_shrinks_to_what_the_kernel_has),
		cmocka_unit_test(a_refusal_names_the_setting_or_the_feature),
		cmocka_unit_test(a_late_start_leaves_the_maps_to_an_event_that_starts_at_once),
		cmocka_unit_test(filters_and_cgroups_reach_the_kernel),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
