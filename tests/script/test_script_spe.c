/* The fields that only Arm SPE samples have. The traces are generated. */
#include "support/spe_trace.h"

enum { CONDITIONAL = 1, CALL = 1 << 3, RETURN = 2 << 3 };
enum { RETIRED = 1 << 1, L1_ACCESS = 1 << 2, NOT_TAKEN = 1 << 6, MISPREDICTED = 1 << 7, IN_TRANSACTION = 1 << 16 };
enum { OP_LOAD_TAG = OP_LOAD | 0x14 };

static const char *recording_of(struct spe_fields fields)
{
	struct builder *b = spe_builder_new(LITTLE, .midrs = { MIDR_NEOVERSE_N1 });
	AUTO(out_free) struct out trace = { 0 };
	fields.pc = 0x1000;
	fields.context = 7;
	fields.time = 1000;
	put_spe_fields(&trace, fields);
	build_spe_buffer(b, 0, &trace);
	return builder_save(b, AS_FILE);
}

/* perf leaves it blank. */
TEST(the_mode_follows_from_the_address)
{
	assert_text(perfsift_output("script", "-i", recording_of((struct spe_fields){ .op = OP_BRANCH }), "--itrace=b",
				    "-F", "misc"),
		    "U     \n");
}

TEST(branch_flags)
{
	static const struct {
		uint32_t op, events;
		const char *text;
	} cases[] = {
		{ 0, 0, "jmp" },
		{ CALL, 0, "call" },
		{ CONDITIONAL, MISPREDICTED, "jcc/miss/" },
		{ CONDITIONAL, NOT_TAKEN, "jcc/not_taken/" },
		{ RETURN, MISPREDICTED | NOT_TAKEN, "return/miss,not_taken/" },
		{ CALL | CONDITIONAL, 0, "bco" },
		/* perf loses letters in these. */
		{ CALL | CONDITIONAL, MISPREDICTED, "bco/miss/" },
		{ 0, IN_TRANSACTION, "jmp               (x)" },
		{ CONDITIONAL, IN_TRANSACTION | MISPREDICTED | NOT_TAKEN, "jcc/miss,not_taken/ (x)" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const char *path =
			recording_of((struct spe_fields){ .op = OP_BRANCH | cases[i].op, .events = cases[i].events });
		assert_text(perfsift_output("script", "-i", path, "--itrace=b", "-F", "flags"),
			    textf("  %-21s \n", cases[i].text));
	}
}

TEST(a_branch_that_was_not_taken_is_marked_in_its_stack)
{
	const char *path = recording_of((struct spe_fields){
		.op = OP_BRANCH | CONDITIONAL, .events = NOT_TAKEN, .target = 0x1004, .latency = 9 });
	assert_text(perfsift_output("script", "-i", path, "--itrace=bl", "-F", "brstack"),
		    " 0x1000/0x1004/PN/-/-/9/COND/- \n");
}

TEST(extended_operations_are_shown_unless_refused)
{
	const char *path = recording_of((struct spe_fields){ .op = OP_LOAD_TAG, .events = RETIRED | L1_ACCESS });
	const char *extended = perfsift_output("script", "-i", path, "--itrace=M", "-F", "data_src");
	assert_contains(extended, "|OP LOAD MTE|");
	assert_contains(extended, "|BLK  N/A|AFF N/A\n");
	const char *plain = perfsift_output("script", "-i", path, "--itrace=M", "-F", "data_src", "--no-mem-ext");
	assert_contains(plain, "|OP LOAD|");
	assert_contains(plain, "|BLK  N/A\n");
}

TEST(recorded_values_get_the_extended_form_only_on_request)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "loads", .sample_type = USUAL_FIELDS | SAMPLE_DATA_SRC);
	build_sample(b, 0, .pid = 7, .data_src = UINT64_C(2) << 46 | 2);
	const char *path = builder_save(b, AS_FILE);
	const char *line = "    800000000002 |OP LOAD|LVL N/A|SNP N/A|TLB N/A|LCK No|BLK  N/A";
	assert_text(perfsift_output("script", "-i", path, "-F", "data_src"), textf("%s\n", line));
	assert_text(perfsift_output("script", "-i", path, "-F", "data_src", "--mem-ext"), textf("%s|AFF N/A\n", line));
}

TEST(latencies)
{
	const char *path = recording_of(
		(struct spe_fields){ .op = OP_LOAD, .latency = 90, .issue_latency = 12, .translation_latency = 3 });
	assert_text(perfsift_output("script", "-i", path, "--itrace=M", "-F", "weight,issue_lat,trans_lat"),
		    textf("%16d%16d%16d\n", 90, 12, 3));
}

TEST(sort_keys_are_fields_in_the_order_given)
{
	const char *path = recording_of((struct spe_fields){ .op = OP_LOAD_TAG, .events = RETIRED | L1_ACCESS });
	const char *whole = perfsift_output("script", "-i", path, "--itrace=M", "-F", "data_src");
	assert_contains(whole, "|OP LOAD MTE|LVL L1 hit|");
	assert_text(perfsift_output("script", "-i", path, "--itrace=M", "-F", "mem_level,mem_op,mem_blocked"),
		    " mem_level=\"L1 hit\" mem_op=\"LOAD MTE\" mem_blocked=\"\"\n");
	assert_text(perfsift_output("script", "-i", path, "--itrace=M", "-F", "mem_level,mem_op", "-F", "-mem_level"),
		    " mem_op=\"LOAD MTE\"\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_mode_follows_from_the_address),
		cmocka_unit_test(branch_flags),
		cmocka_unit_test(a_branch_that_was_not_taken_is_marked_in_its_stack),
		cmocka_unit_test(extended_operations_are_shown_unless_refused),
		cmocka_unit_test(recorded_values_get_the_extended_form_only_on_request),
		cmocka_unit_test(latencies),
		cmocka_unit_test(sort_keys_are_fields_in_the_order_given),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
