/* --itrace and --strip. */
#include "inject/injected.h"
#include "support/etm_trace.h"
#include "support/spe_trace.h"

static struct builder *random_trace(uint64_t *seed, enum byte_order order, bool timeless)
{
	struct builder *b = spe_builder_new(order, .midrs = { MIDR_NEOVERSE_N1 }, .timeless = timeless);
	AUTO(out_free) struct out trace = { 0 };
	build_comm(b, 7, 7, "demo");
	build_mmap(b, .pid = 7, .start = 0x1000, .length = 0x1000, .path = "/demo");
	for (uint64_t i = 1; i <= 60; i++) {
		static const uint32_t operations[] = { OP_OTHER, OP_LOAD, OP_STORE, OP_BRANCH };
		put_spe(&trace, .pc = 0x1000 + 4 * i, .op = operations[next_random(seed) % 4],
			.events = next_random(seed) & 0x3fe, .address = 0x8000 + i, .target = 0x1800 + 4 * i,
			.latency = (uint16_t)i, .context = 7, .time = timeless ? 0 : 10000 * i);
	}
	build_spe_thread_buffer(b, 0, 7, &trace);
	b->now = NS_PER_SECOND;
	build_exit(b, 7, 7);
	return b;
}

TEST(the_written_samples_are_those_of_the_trace)
{
	for (uint64_t round = 0, seed = 1; round < 8; round++) {
		const char *fields = round & 1 ? "hw:comm,tid,event,period,addr,weight,ip,dso"
					       : "hw:comm,tid,time,event,addr,weight,ip,dso";
		const char *trace = builder_save(random_trace(&seed, round & 2 ? BIG : LITTLE, round & 1),
						 round & 4 ? AS_PIPE : AS_FILE);
		const char *samples = inject_with(trace, round & 4, STRINGS("--itrace"));
		assert_contains(fields_of(samples, fields), "/demo");
		assert_contains(fields_of(samples, "hw:data_src"), "OP STORE");
		assert_text(fields_of(samples, fields), fields_of(trace, fields, "--itrace"));
		assert_lacks(perfsift_output("report", "--stats", "-i", samples), "AUX");
	}
}

TEST(branch_stacks_are_written_and_announced)
{
	const char *trace = builder_save(random_trace(&(uint64_t){ 1 }, LITTLE, false), AS_FILE);
	const char *samples = injected(trace, "--itrace=i1il", "--strip");
	assert_contains(fields_of(samples, "ip,brstack"), "/0x18");
	assert_text(fields_of(samples, "ip,brstack"), fields_of(trace, "ip,brstack", "--itrace=i1il"));
	assert_contains(perfsift_output("report", "--header-only", "-i", samples),
			"contains samples with branch stack");
}

TEST(other_samples_stay_unless_they_are_stripped)
{
	struct builder *b = random_trace(&(uint64_t){ 1 }, LITTLE, false);
	build_sample(b, build_event(b, "faults", .sample_type = b->events.items[0].attr.sample_type), .pid = 7,
		     .ip = 0x1ffc);
	const char *trace = builder_save(b, AS_FILE);
	assert_contains(fields_of(injected(trace, "--itrace=i1i"), "event,ip"), "faults: 1ffc");
	assert_lacks(fields_of(injected(trace, "--itrace=i1i", "--strip"), "event,ip"), "faults");
}

TEST(a_cut_of_the_samples_is_exact)
{
	const char *trace = builder_save(random_trace(&(uint64_t){ 1 }, LITTLE, false), AS_FILE);
	assert_text(fields_of(injected(trace, "--itrace=i1i", "--time=0.00002,0.00004"), "ip"), "1008\n100c\n1010\n");
}

TEST(an_instruction_trace_becomes_samples_with_branch_stacks)
{
	struct builder *b = etm_builder_new(LITTLE);
	AUTO(out_free) struct out trace = { 0 };
	build_comm(b, 7, 7, "demo");
	build_etm_code(b, 7, 0x1000, CODE(A64_NOP, A64_NOP, A64_BNE(-8)));
	put_etm_start(&trace, 0x1000, 7);
	put_etm_atoms(&trace, "EEE");
	build_etm_buffer(b, &trace, .tid = 7);
	for (int piped = 0; piped < 2; piped++) {
		const char *samples = inject_with(builder_save(b, AS_FILE), piped, STRINGS("--itrace=i4il", "--strip"));
		assert_contains(fields_of(samples, "hw:comm,period,ip,brstack"), "demo 4 1000 0x1008/0x1000/");
		assert_contains(fields_of(samples, "hw:comm,period,ip,brstack"), "demo 4 1004 0x1008/0x1000/");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_written_samples_are_those_of_the_trace),
		cmocka_unit_test(branch_stacks_are_written_and_announced),
		cmocka_unit_test(other_samples_stay_unless_they_are_stripped),
		cmocka_unit_test(a_cut_of_the_samples_is_exact),
		cmocka_unit_test(an_instruction_trace_becomes_samples_with_branch_stacks),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
