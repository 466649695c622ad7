/* mem report and report -b, on generated branch stacks, memory samples and SPE traces. */
#include "support/functions.h"
#include "support/spe_trace.h"

enum { PID = 7 };

/* Operation classes' payloads and event bits, as the architecture defines them. */
enum { CONDITIONAL = 1, LOAD_TAG = OP_LOAD | 0x14, ATOMIC_STORE = OP_STORE | 0x06, SVE_GATHER = OP_LOAD | 0x8c };
enum { L1_ACCESS = 1 << 2, NOT_TAKEN = 1 << 6, MISPREDICTED = 1 << 7, PARTIAL_PREDICATE = 1 << 17 };

/* Parts of data_src, as the kernel's header defines them. */
#define LOAD UINT64_C(0x2)
#define STORE UINT64_C(0x4)
#define HIT_AT(level) (UINT64_C(0x2) << 5 | (uint64_t)(level) << 33)
#define RAM 0xd

#define mem_rows(...) squeeze(without_comments(perfsift_output("mem", "report", "-q", __VA_ARGS__)))

static const char *trace_of(const struct spe_fields *records, size_t count)
{
	struct builder *b = spe_builder_new(LITTLE, .midrs = { MIDR_NEOVERSE_V2 });
	AUTO(out_free) struct out trace = { 0 };
	for (size_t i = 0; i < count; i++) {
		struct spe_fields fields = records[i];
		fields.context = PID;
		fields.time = 1000 + i;
		put_spe_fields(&trace, fields);
	}
	build_spe_buffer(b, 0, &trace);
	return builder_save(b, AS_FILE);
}

#define TRACE(...)                                                                                                     \
	trace_of((const struct spe_fields[]){ __VA_ARGS__ }, COUNT_OF(((const struct spe_fields[]){ __VA_ARGS__ })))

TEST(branch_stacks_count_each_entry)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_BRANCH_STACK);
	const char *root = build_functions(b, PID, STRINGS("loop", "body"));
	const uint64_t loop = IN_FUNCTION(0), body = IN_FUNCTION(1);
	build_sample(b, 0, .pid = PID, .ip = loop, .period = 999,
		     .branches = BRANCHES(b, { loop, body, .predicted = true, .cycles = 42141 },
					  { loop, body, .mispredicted = true, .cycles = 42141 },
					  { loop, loop + 4, .predicted = true, .not_taken = true },
					  { body, loop, .predicted = true, .cycles = 3 }));
#define BRANCH_ROWS(...) report_rows("-b", "-i", builder_save(b, AS_FILE), "--symfs", root, __VA_ARGS__)
	assert_text(BRANCH_ROWS("-s", "symbol_from,symbol_to,cycles"),
		    "50.00% [.] loop [.] body 42141\n25.00% [.] body [.] loop 3\n25.00% [.] loop [.] loop -\n");
	assert_text(BRANCH_ROWS("-s", "mispredict,not_taken"), "50.00% N N\n25.00% N Y\n25.00% Y N\n");
	assert_text(BRANCH_ROWS("-F", "taken,not_taken,mispredicted,addr_from"),
		    "2 1 1 [.] loop+0x10\n1 0 0 [.] body+0x10\n");
	assert_text(BRANCH_ROWS("--no-branch-stack", "-F", "period,sym"), "999 [.] loop\n");
}

TEST(traced_branches_have_outcomes)
{
	const char *path = TRACE({ 0x1000, OP_BRANCH | CONDITIONAL, .target = 0x2000 },
				 { 0x1000, OP_BRANCH | CONDITIONAL, NOT_TAKEN | MISPREDICTED, .target = 0x1004 },
				 { 0x1000, OP_BRANCH | CONDITIONAL, NOT_TAKEN, .target = 0x1004 },
				 { 0x3000, OP_BRANCH, .target = 0x1000 }, { 0x4000, OP_LOAD });
	assert_text(report_rows("-i", path, "--itrace=b", "-F", "not_taken,taken,mispredicted,addr"),
		    "2 1 1 0x1000\n0 1 0 0x3000\n");
	assert_text(report_rows("-i", path, "--itrace=i", "-s", "not_taken"), "40.00% N\n40.00% Y\n20.00% N/A\n");
	assert_text(report_rows("-i", path, "--itrace=bl", "-s", "not_taken,mispredict"),
		    "50.00% N N\n25.00% Y N\n25.00% Y Y\n");
}

TEST(extended_operations_are_keys)
{
	const char *path = TRACE({ 0x1000, LOAD_TAG, .latency = 50 }, { 0x1000, ATOMIC_STORE, .latency = 30 },
				 { 0x1000, SVE_GATHER, PARTIAL_PREDICATE, .latency = 20 });
	assert_text(mem_rows("-i", path, "--itrace=M", "-s", "mem_op,mem_aff,simd"),
		    "50.00% 1 LOAD MTE N/A\n30.00% 1 STORE ATOMIC\n20.00% 1 LOAD SIMD PRED SG [p] SVE\n");
}

TEST(issue_and_translation_latency)
{
	const char *path = TRACE({ 0x1000, OP_LOAD, .latency = 50, .issue_latency = 4, .translation_latency = 1 },
				 { 0x1000, OP_LOAD, .latency = 30, .issue_latency = 4, .translation_latency = 2 },
				 { 0x1000, OP_LOAD, .latency = 20, .issue_latency = 7, .translation_latency = 6 });
	assert_text(mem_rows("-i", path, "--itrace=M", "-s", "local_issue_lat"), "80.00% 2 4\n20.00% 1 7\n");
	assert_text(mem_rows("-i", path, "--itrace=M", "-s", "issue_lat"), "80.00% 2 8\n20.00% 1 7\n");
	assert_text(mem_rows("-i", path, "--itrace=M", "-F", "issue_lat,trans_lat,addr"), "5.0 3.0 0x1000\n");
}

/* The samples of one record share a lookup, which must not give `instructions` the load's address. */
TEST(each_event_of_a_record_keeps_its_own_fields)
{
	const char *path = TRACE({ 0x1000, OP_LOAD, L1_ACCESS, .address = 0x8000, .latency = 5 });
	assert_text(mem_rows("-i", path, "-F", "sample,symbol_daddr"),
		    "1 [.] 0x0000000000008000\n1 [.] 0x0000000000008000\n1 [.] 0000000000000000\n");
	assert_text(report_rows("-i", path, "-F", "sample,addr"), "1 0x1000\n1 0x1000\n1 0x1000\n");
}

/* Two processes, at one address. The kernel touches the first one's memory too. */
static const char *accesses(void)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "loads",
		    .sample_type = USUAL_FIELDS | SAMPLE_ADDR | SAMPLE_WEIGHT | SAMPLE_DATA_SRC | SAMPLE_PHYS_ADDR |
				   SAMPLE_DATA_PAGE_SIZE);
	for (int32_t pid = 1; pid <= 2; pid++)
		build_mmap(b, .pid = pid, .start = 0x8000, .length = 0x1000, .protection = MAP_PROT_READ,
			   .path = "[heap]");
#define ACCESS(...) build_sample(b, 0, .phys_addr = 0x5000, .data_page_size = 4096, __VA_ARGS__)
	ACCESS(.pid = 1, .ip = 0x1000, .addr = 0x8008, .weight = 10, .data_src = LOAD | HIT_AT(1));
	ACCESS(.pid = 1, .ip = 0xffffffff81000000, .addr = 0x8010, .weight = 60, .data_src = LOAD | HIT_AT(RAM));
	ACCESS(.pid = 2, .ip = 0x1000, .addr = 0x8008, .weight = 30, .data_src = STORE | HIT_AT(2), .cpu = 1);
	return builder_save(b, AS_FILE);
}

TEST(levels_and_breakdowns)
{
	const char *path = accesses();
	assert_text(mem_rows("-i", path, "-s", "mem"), "60.00% 1 RAM hit\n30.00% 1 L2 hit\n10.00% 1 L1 hit\n");
	const char *text = squeeze(perfsift_output("mem", "report", "-i", path, "-F", "op,cache,memory,dso_daddr"));
	assert_contains(text, "# Load Store L1 L2 Other RAM Other Data Object\n");
	assert_text(without_comments(text), "70.0% 30.0% 10.0% 30.0% 60.0% 60.0% 40.0% [heap]\n");
}

TEST(private_cache_lines_of_two_processes_stay_apart)
{
	assert_text(mem_rows("-i", accesses(), "-s", "dcacheline"),
		    "70.00% 2 [.] 0x0000000000008000\n30.00% 1 [.] 0x0000000000008000\n");
}

TEST(mem_report_has_its_own_letters)
{
	const char *path = accesses();
	assert_text(mem_rows("-i", path, "-s", "locked", "-p", "--data-page-size", "-t", "load", "-x", ";"),
		    "100.00%; 2 ;No ;[.] 0x0000000000005000;4K\n");
	assert_text(mem_rows("-i", path, "-s", "mem", "-C", "1"), "100.00% 1 L2 hit\n");
	struct outcome outcome = run_perfsift("mem", "report", "-D", "-i", path);
	assert_int_equal(outcome.status, 2);
	assert_contains(outcome.err, "script -F");
}

TEST(a_mode_needs_its_samples)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles");
	struct outcome outcome = run_perfsift("mem", "report", "-i", accesses(), "-i", builder_save(b, AS_FILE));
	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.err, "has no memory accesses");
	outcome = run_perfsift("report", "-b", "-i", accesses());
	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.err, "has no branch stacks");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(branch_stacks_count_each_entry),
		cmocka_unit_test(traced_branches_have_outcomes),
		cmocka_unit_test(extended_operations_are_keys),
		cmocka_unit_test(issue_and_translation_latency),
		cmocka_unit_test(each_event_of_a_record_keeps_its_own_fields),
		cmocka_unit_test(levels_and_breakdowns),
		cmocka_unit_test(private_cache_lines_of_two_processes_stay_apart),
		cmocka_unit_test(mem_report_has_its_own_letters),
		cmocka_unit_test(a_mode_needs_its_samples),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
