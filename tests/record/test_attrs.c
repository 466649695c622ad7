/*
 * What the recorder asks of kernels and PMUs that are made up here; none of it has met such hardware. The expected
 * values come from <linux/perf_event.h>, from the made sysfs files, and for vectors from the merged kernel patches.
 */
#include <errno.h>

#include "support/made_host.h"
#include "support/spe_trace.h"

#define BASIC_FIELDS (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

enum { SIMD_OFFSET = 144, SIMD_ATTR_SIZE = 176, SPE_TYPE = 10 };

static struct made_host *host;

static struct perf_event_attr attr_of(size_t index)
{
	assert_in_range(index + 1, 1, host->count);
	return host->opened[index].attr;
}

/* Gives the first event's attr. */
#define recorded(...)                                                                                                  \
	({                                                                                                             \
		if (record_there(__VA_ARGS__) != SIFT_OK)                                                              \
			fail_msg("%s", host->messages);                                                                \
		attr_of(0);                                                                                            \
	})

#define assert_refused(words, ...)                                                                                     \
	do {                                                                                                           \
		assert_int_not_equal(record_there(__VA_ARGS__), SIFT_OK);                                              \
		assert_contains(host->messages, words);                                                                \
	} while (0)

static void make_x86(void)
{
	host = make_host("x86_64");
	host_pmu("cpu", PERF_TYPE_RAW, "format/event", "config:0-7,32-35", "format/umask", "config:8-15", "format/inv",
		 "config:23", "format/ldlat", "config1:0-15", "events/mem-loads", "event=0xcd,umask=0x1,ldlat=3",
		 "caps/branches", "32");
}

static void make_arm(void)
{
	host = make_host("aarch64");
	host_pmu("arm_spe_0", SPE_TYPE, "format/ts_enable", "config:0", "format/pa_enable", "config:1",
		 "format/load_filter", "config:33", "format/min_latency", "config2:0-11", "format/inv_event_filter",
		 "config3:0-63", "caps/min_interval", "1024", "cpumask", "0-1");
	for (int cpu = 0; cpu < 2; cpu++)
		host_file(textf(CPU_DIRECTORY "/cpu%d/regs/identification/midr_el1", cpu), "0x00000000413fd0c1");
}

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

/* Each opening but the tracker's, as "CPU type config", with a + before a member of a group. */
static const char *openings(void)
{
	const char *text = "";
	for (const struct opening *at = host->opened; at < host->opened + host->count; at++)
		if (at->attr.type != PERF_TYPE_SOFTWARE || at->attr.config != PERF_COUNT_SW_DUMMY)
			text = textf("%s%s%d %u %llx\n", text, at->group_fd < 0 ? "" : "+", at->cpu, at->attr.type,
				     at->attr.config);
	return text;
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_default_is_precise_cycles_in_the_smallest_attr),
		cmocka_unit_test(names_and_terms_give_types_and_configs),
		cmocka_unit_test(mistakes_are_named),
		cmocka_unit_test(random_event_texts_are_taken_or_refused),
		cmocka_unit_test(modifiers_and_groups),
		cmocka_unit_test(a_hybrid_cpu_gets_an_event_for_each_kind_of_core),
		cmocka_unit_test(branches_data_and_stacks),
		cmocka_unit_test(whole_cpus_are_recorded_with_the_tasks_that_already_run),
		cmocka_unit_test(spe_gets_its_terms_and_its_trace_is_kept),
		cmocka_unit_test(a_kernel_that_samples_vectors_is_asked_in_layout_c),
		cmocka_unit_test(an_older_kernel_gives_xmm_as_scalars_and_says_what_more_would_take),
		cmocka_unit_test(the_request_shrinks_to_what_the_kernel_has),
		cmocka_unit_test(a_refusal_names_the_setting_or_the_feature),
		cmocka_unit_test(on_a_hybrid_cpu_groups_and_raw_events_are_made_for_each_kind_of_core),
		cmocka_unit_test(a_trace_is_enabled_again_after_its_buffer_overflowed),
		cmocka_unit_test(a_cpu_that_comes_online_is_sampled),
		cmocka_unit_test(modules_do_not_overlap_and_late_ones_and_bpf_programs_are_listed),
		cmocka_unit_test(a_slip_in_a_name_gets_the_nearest),
		cmocka_unit_test(a_family_of_pmus_is_named_without_its_numbers),
		cmocka_unit_test(vendor_names_come_from_libpfm),
		cmocka_unit_test(a_late_start_leaves_the_maps_to_an_event_that_starts_at_once),
		cmocka_unit_test(filters_and_cgroups_reach_the_kernel),
		cmocka_unit_test(memory_accesses_are_sampled_by_what_the_machine_has),
		cmocka_unit_test(a_snapshot_has_the_latest_of_a_trace),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
