#include "file/data_src.h"
#include "support/spe_trace.h"

enum {
	TEXT = 0x400000,
	HEAP = 0x10000000,
	BLOCK = 1 << 27,
	MEMORY_FIELDS = SAMPLE_ADDR | SAMPLE_WEIGHT | SAMPLE_DATA_SRC
};

#define c2c(path, ...) perfsift_output("c2c", "report", "-i", path, __VA_ARGS__)
#define LOAD(mask, ...) data_source_encode((struct data_source){ ACCESS_LOAD, (mask) | LEVEL_HIT, __VA_ARGS__ })
#define STORE(mask) data_source_encode((struct data_source){ ACCESS_STORE, mask })
#define LOCAL_HITM LOAD(LEVEL_L3, .snoop = SNOOP_HIT_MODIFIED)

static void build_process(struct builder *b, int32_t pid)
{
	build_comm(b, pid, pid, "main");
	build_comm(b, pid, pid + 1, "worker");
	build_mmap(b, .pid = pid, .start = TEXT, .length = 0x1000, .inode = 5, .path = "/made-up/app");
	build_mmap(b, .pid = pid, .start = HEAP, .length = 1 << 24, .protection = 3, .flags = 2, .path = "//anon");
}

static struct builder *memory_builder(void)
{
	struct builder *b = builder_new(LITTLE);
	b->cpu_count = 8;
	build_event(b, "cpu/mem-loads/", .type = EVENT_RAW,
		    .sample_type = USUAL_FIELDS | MEMORY_FIELDS | SAMPLE_PHYS_ADDR);
	build_process(b, 100);
	return b;
}

/* Each has four CPUs and two blocks of memory. */
static void build_two_nodes(struct builder *b)
{
	struct packer *cpus = build_feature(b, FEATURE_NUMA_TOPOLOGY), *memory = build_feature(b, FEATURE_MEM_TOPOLOGY);
	pack_u32(cpus, 2);
	pack_words(memory, WORDS(1, BLOCK, 2));
	for (uint32_t node = 0; node < 2; node++) {
		pack_u32(cpus, node);
		pack_words(cpus, WORDS(1, 1));
		pack_feature_string(cpus, node ? "4-7" : "0-3");
		pack_words(memory, WORDS(node, 64, 64, 3U << 2 * node));
	}
}

/* The stored texts are what perf 7.3.8 prints for this recording. */
TEST(the_report_is_perfs)
{
	const uint64_t sources[] = {
		LOCAL_HITM,
		LOAD(LEVEL_L2, .snoop = SNOOP_HIT_MODIFIED, .lock = LOCK_LOCKED, .blocked = BLOCKED_DATA),
		LOAD(LEVEL_REMOTE_CACHE_1, .snoop = SNOOP_HIT_MODIFIED),
		LOAD(LEVEL_REMOTE_CACHE_2, .snoopx = SNOOPX_PEER),
		LOAD(LEVEL_L2, .snoopx = SNOOPX_PEER),
		LOAD(LEVEL_L1, .blocked = BLOCKED_ADDRESS),
		LOAD(LEVEL_FILL_BUFFER),
		LOAD(LEVEL_L3, .snoop = SNOOP_HIT),
		LOAD(LEVEL_LOCAL_RAM, .snoop = SNOOP_HIT),
		LOAD(LEVEL_REMOTE_RAM_1),
		LOAD(LEVEL_IO | LEVEL_UNCACHED | LEVEL_MISS),
		STORE(LEVEL_L1 | LEVEL_HIT),
		STORE(LEVEL_L1 | LEVEL_MISS),
		STORE(LEVEL_NA),
		DATA_SRC_UNKNOWN,
	};
	struct builder *b = memory_builder();
	build_two_nodes(b);
	uint64_t seed = 1;
	for (int i = 0; i < 900; i++) {
		uint64_t random = next_random(&seed), line = random % 3 % 2, offset = random >> 8 & 8,
			 worker = (random >> 16) % 3 % 2;
		build_sample(b, 0, .pid = 100, .tid = 100 + (int32_t)worker,
			     .cpu = (int32_t)((random >> 24) % (3 + 5 * worker)), .ip = TEXT + 0x100 + 4 * worker,
			     .addr = HEAP + 64 * line + offset, .weight = (random >> 32) % 400,
			     .phys_addr = (line + 1) * BLOCK + offset,
			     .data_src = sources[next_random(&seed) % COUNT_OF(sources)]);
	}
	const char *path = builder_save_as(b, AS_FILE, temp_path("mixed.data"));
	assert_stored_text(c2c(path, "--stdio"), "c2c/default.txt");
	assert_stored_text(c2c(path, "-d", "peer", "-N", "-c", "pid,tid,iaddr"), "c2c/peer.txt");
	assert_stored_text(c2c(path, "-d", "lcl", "-NN", "-c", "tid,dso", "--double-cl"), "c2c/double.txt");
}

/* The rows of the table of lines, cut after the total of the ranked hits. */
static const char *ranked_lines(const char *report)
{
	const char *table = strstr(report, "Shared Data Cache Line Table"),
		   *rows = strstr(strstr(table, "# ...."), "#\n") + 2;
	AUTO(out_free) struct out out = { 0 };
	for (; *rows != '\n'; rows = strchr(rows, '\n') + 1)
		out_printf(&out, "%.59s\n", rows);
	return squeeze(out_string(&out));
}

/* Two CPUs each count in their own word of one line. The noise has more samples, and some peer hits. */
TEST(a_falsely_shared_line_in_an_spe_trace_comes_first)
{
	enum { PLANTED = HEAP + 0x4440, OWN_L1 = 0, PEER_CORE = 9, ROUNDS = 200 };
	struct builder *b = spe_builder_new(LITTLE, .midrs = { MIDR_NEOVERSE_N1, MIDR_NEOVERSE_N1 });
	build_process(b, 100);
	uint64_t seed = 2;
	for (int32_t cpu = 0; cpu < 2; cpu++) {
		struct out trace = { 0 };
		uint64_t word = PLANTED + 8 * (uint64_t)cpu, pc = TEXT + 0x100 * (uint64_t)cpu, time = 1;
		for (int i = 0; i < ROUNDS; i++) {
			put_spe(&trace, pc, OP_LOAD, .address = word, .latency = 90, .source = SOURCE(PEER_CORE),
				.context = 100 + (uint32_t)cpu, .time = time++);
			put_spe(&trace, pc + 4, OP_STORE, .address = word, .time = time++);
			for (int j = 0; j < 10; j++)
				put_spe(&trace, TEXT + 0x800, OP_LOAD, .address = HEAP + next_random(&seed) % 256,
					.source = SOURCE(i % 8 || j ? OWN_L1 : PEER_CORE), .time = time++);
		}
		build_spe_buffer(b, cpu, &trace);
	}
	const char *report = c2c(builder_save(b, AS_FILE), "--stdio", "-NN");
	assert_true(starts_with(ranked_lines(report), "0 0x10004440 N/A 0 88.89% 400\n"));
	report = squeeze(report);
	assert_contains(report, "0.00% 50.00% 0.00% 0.00% 0.00% 0x0 N/A 0 0x400000 0 90 0 200 1 ");
	assert_contains(report, "0.00% 0.00% 0.00% 0.00% 50.00% 0x8 N/A 0 0x400104 0 0 0 200 1 ");
	assert_contains(report, "app[104] 0{1}\n");
}

TEST(shared_memory_is_one_line_and_private_memory_one_for_each_process)
{
	struct builder *b = memory_builder();
	build_process(b, 200);
	for (int32_t pid = 100; pid <= 200; pid += 100) {
		uint64_t start = 0x70000000 + 0x1000 * (uint64_t)pid;
		build_mmap(b, .pid = pid, .start = start, .length = 0x1000, .inode = 9, .protection = 3,
			   .flags = MAP_FLAG_SHARED, .path = "/dev/shm/queue");
		build_sample(b, 0, .pid = pid, .ip = TEXT, .addr = start + 64, .data_src = LOCAL_HITM);
		build_sample(b, 0, .pid = pid, .ip = TEXT, .addr = HEAP, .data_src = LOCAL_HITM);
	}
	assert_text(ranked_lines(c2c(builder_save(b, AS_FILE), "--stdio")),
		    "0 0x70064040 N/A 0 50.00% 2\n1 0x10000000 N/A 0 25.00% 1\n2 0x10000000 N/A 0 25.00% 1\n");
}

TEST(the_kernel_and_the_program_share_a_line)
{
	struct builder *b = memory_builder();
	build_sample(b, 0, .pid = 100, .ip = TEXT, .addr = HEAP, .data_src = LOCAL_HITM);
	build_sample(b, 0, .pid = 100, .ip = 0xffffffff81000000, .addr = HEAP, .data_src = LOCAL_HITM);
	assert_text(ranked_lines(c2c(builder_save(b, AS_FILE), "--stdio")), "0 0x10000000 N/A 0 100.00% 2\n");
}

TEST(the_line_size_is_the_recorded_machines)
{
	struct builder *b = memory_builder();
	for (uint64_t offset = 0; offset <= 64; offset += 64)
		build_sample(b, 0, .pid = 100, .ip = TEXT, .addr = HEAP + offset, .data_src = LOCAL_HITM);
	assert_int_equal(count_occurrences(ranked_lines(c2c(builder_save(b, AS_FILE), "--stdio")), "\n"), 2);
	pack_u32(build_feature(b, FEATURE_CLN_SIZE), 128);
	assert_text(ranked_lines(c2c(builder_save(b, AS_FILE), "--stdio")), "0 0x10000000 N/A 0 100.00% 2\n");
}

TEST(lines_below_a_thousandth_are_shown_on_request)
{
	struct builder *b = memory_builder();
	for (int i = 0; i <= 1000; i++)
		build_sample(b, 0, .pid = 100, .ip = TEXT, .addr = HEAP + (i ? 0 : 64), .data_src = LOCAL_HITM);
	const char *path = builder_save(b, AS_FILE);
	assert_lacks(c2c(path, "--stdio"), "0x10000040");
	assert_contains(c2c(path, "--show-all"), "0x10000040");
	assert_lacks(c2c(path, "--stats"), "Pareto");
}

TEST(wrong_usage_is_named)
{
	const char *const cases[][3] = { { "replay", "--stdio", "subcommand" },
					 { "report", "-dfar", "'far'" },
					 { "report", "-cpid,cpu", "'cpu'" } };
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct outcome outcome = run_perfsift("c2c", cases[i][0], cases[i][1]);
		assert_int_equal(outcome.status, 2);
		assert_contains(outcome.err, cases[i][2]);
	}
}

TEST(without_data_maps_only_kernel_addresses_are_one_line_for_all_processes)
{
	struct builder *b = memory_builder();
	build_process(b, 200);
	for (int32_t pid = 100; pid <= 200; pid += 100) {
		build_sample(b, 0, .pid = pid, .ip = TEXT, .addr = 0xffff888000001000, .data_src = LOCAL_HITM);
		build_sample(b, 0, .pid = pid, .ip = TEXT, .addr = 0x7f0000000000, .data_src = LOCAL_HITM);
	}
	assert_text(ranked_lines(c2c(builder_save(b, AS_FILE), "--stdio")),
		    "0 0xffff888000001000 N/A 0 50.00% 2\n1 0x7f0000000000 N/A 0 25.00% 1\n2 0x7f0000000000 N/A 0 "
		    "25.00% 1\n");
}

/* The stored text is what perf 7.3.8 prints for this recording. */
TEST(call_graphs_are_perfs)
{
	struct builder *b = builder_new(LITTLE);
	b->cpu_count = 8;
	build_event(b, "cpu/mem-loads/", .type = EVENT_RAW,
		    .sample_type = USUAL_FIELDS | MEMORY_FIELDS | SAMPLE_CALLCHAIN);
	build_two_nodes(b);
	build_process(b, 100);
	for (uint64_t i = 0; i < 40; i++)
		build_sample(b, 0, .pid = 100, .cpu = (int32_t)i % 2, .ip = TEXT + 0x100 + i % 2 * 4,
			     .addr = HEAP + i % 2 * 8, .weight = 50, .data_src = LOCAL_HITM,
			     .chain = WORDS(CONTEXT_USER, TEXT + 0x100 + i % 2 * 4, TEXT + 0x200 + (i % 8 == 1) * 0x10,
					    TEXT + 0x300));
	const char *path = builder_save_as(b, AS_FILE, temp_path("chains.data"));
	assert_stored_text(c2c(path, "--stdio", "-g"), "c2c/chains.txt");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_report_is_perfs),
		cmocka_unit_test(a_falsely_shared_line_in_an_spe_trace_comes_first),
		cmocka_unit_test(shared_memory_is_one_line_and_private_memory_one_for_each_process),
		cmocka_unit_test(the_kernel_and_the_program_share_a_line),
		cmocka_unit_test(the_line_size_is_the_recorded_machines),
		cmocka_unit_test(lines_below_a_thousandth_are_shown_on_request),
		cmocka_unit_test(wrong_usage_is_named),
		cmocka_unit_test(without_data_maps_only_kernel_addresses_are_one_line_for_all_processes),
		cmocka_unit_test(call_graphs_are_perfs),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
