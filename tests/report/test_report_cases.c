/* Small generated recordings: where report departs from perf, several inputs, and wrong usage. */
#include "support/functions.h"

enum { MAIN, WORK, LEAF, PID = 7 };

static const char *root;

static struct builder *program(const char *const *names)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN);
	root = build_functions(b, PID, names);
	return b;
}

/* main > work with period 30, and main > work > leaf with period 10. */
static const char *two_stacks(void)
{
	struct builder *b = program(STRINGS("main", "work", "leaf"));
	build_sample(b, 0, .pid = PID, .ip = IN_FUNCTION(WORK), .period = 30,
		     .chain = WORDS(CONTEXT_USER, IN_FUNCTION(WORK), IN_FUNCTION(MAIN)));
	build_sample(b, 0, .pid = PID, .ip = IN_FUNCTION(LEAF), .period = 10,
		     .chain = WORDS(CONTEXT_USER, IN_FUNCTION(LEAF), IN_FUNCTION(WORK), IN_FUNCTION(MAIN)));
	return builder_save(b, AS_FILE);
}

#define rows_of_two_stacks(...)                                                                                        \
	({                                                                                                             \
		const char *path_ = two_stacks();                                                                      \
		report_rows("-i", path_, "--symfs", root, __VA_ARGS__);                                                \
	})

TEST(children_count_a_sample_once_for_each_row)
{
	assert_text(rows_of_two_stacks("-g", "none", "-s", "time"), "100.00% 100.00% 0.000000\n");
	assert_text(rows_of_two_stacks("-g", "none", "-s", "symoff"),
		    "100.00% 75.00% [.] work+0x10\n100.00% 0.00% [.] main+0x10\n25.00% 25.00% [.] leaf+0x10\n");
}

TEST(symoff_gives_an_unnamed_address_all_its_digits)
{
	struct builder *b = program(STRINGS("main"));
	build_sample(b, 0, .pid = PID, .ip = 0x30, .period = 1);
	assert_text(report_rows("-i", builder_save(b, AS_FILE), "--no-children", "-s", "symoff"),
		    "100.00% [.] 0x0000000000000030\n");
}

TEST(a_hierarchy_has_no_children)
{
	assert_text(rows_of_two_stacks("-g", "none", "-H", "-s", "comm,sym"),
		    "100.00% demo\n75.00% [.] work\n25.00% [.] leaf\n");
}

TEST(a_flat_chain_has_only_the_samples_that_end_with_it)
{
	assert_text(rows_of_two_stacks("-s", "comm", "-g", "flat,0,caller"),
		    "100.00% 100.00% demo\n75.00%\nmain\nwork\n25.00%\nmain\nwork\nleaf\n");
}

TEST(callees_are_ignored_in_either_order)
{
	assert_text(
		rows_of_two_stacks("--no-children", "-s", "sym", "--ignore-callees", "^work", "-g", "folded,caller"),
		"100.00% [.] work\n100.00% main;work\n");
	assert_text(
		rows_of_two_stacks("--no-children", "-s", "sym", "--ignore-callees", "^work", "-g", "folded,callee"),
		"100.00% [.] work\n100.00% work;main\n");
}

TEST(relative_percentages_hold_for_chains_too)
{
	assert_text(rows_of_two_stacks("--no-children", "-s", "comm", "-S", "leaf", "--percentage", "relative", "-g",
				       "folded"),
		    "100.00% demo\n100.00% leaf;work;main\n");
}

TEST(a_thread_is_named_tid_too)
{
	assert_text(rows_of_two_stacks("--no-children", "-g", "none", "-s", "tid"), "100.00% 7:demo\n");
}

TEST(names_cannot_steer_a_terminal_or_split_a_field)
{
	struct builder *b = program(STRINGS("a\033[2J,b"));
	build_sample(b, 0, .pid = PID, .ip = IN_FUNCTION(0), .chain = WORDS(CONTEXT_USER, IN_FUNCTION(0)));
	const char *path = builder_save(b, AS_FILE);
	assert_text(report_rows("-i", path, "--symfs", root, "--no-children", "-s", "sym", "-g", "folded"),
		    "100.00% [.] a\\x1b[2J,b\n100.00% a\\x1b[2J,b\n");
	assert_text(report_rows("-i", path, "--symfs", root, "--no-children", "-s", "sym", "-g", "none", "-t", ","),
		    "100.00%,[.] a\\x1b[2J.b\n");
}

TEST(kernel_callers_of_a_branch_call_stack_have_their_binary)
{
	const uint64_t kernel = 0xffffffff81000000;
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN | SAMPLE_BRANCH_STACK,
		    .branch_sample_type = BRANCH_SAMPLE_CALL_STACK);
	build_kernel(b, kernel, 0x1000);
	root = build_functions(b, PID, STRINGS("main"));
	build_sample(b, 0, .pid = PID, .ip = kernel + 1,
		     .chain = WORDS(CONTEXT_KERNEL, kernel + 1, kernel + 2, CONTEXT_USER, IN_FUNCTION(MAIN)),
		     .branches = BRANCHES(b, { .from = IN_FUNCTION(MAIN), .to = IN_FUNCTION(MAIN) }));
	assert_contains(report_rows("-i", builder_save(b, AS_FILE), "--symfs", root, "-g", "none", "-s", "dso,sym"),
			"100.00% 0.00% [kernel.kallsyms] [k] 0xffffffff81000002\n");
}

static const char *counts_of(const char *first, const char *second, uint64_t period)
{
	struct builder *b = builder_new(BIG);
	build_event(b, first);
	build_event(b, second);
	build_comm(b, PID, PID, "demo");
	build_sample(b, 0, .pid = PID, .ip = 1, .period = period);
	build_sample(b, 1, .pid = PID, .ip = 1, .period = 2 * period);
	return builder_save(b, AS_FILE);
}

TEST(inputs_add_up_by_event_name)
{
	const char *a = counts_of("cycles", "misses", 1), *b = counts_of("faults", "cycles", 10);
	const char *text = squeeze(perfsift_output("report", "-i", a, "-i", b, "-F", "sample,period,comm"));
	assert_contains(text, "# Samples: 2 of event 'cycles'\n# Event count (approx.): 21\n");
	assert_text(without_comments(text), "2 21 demo\n1 2 demo\n1 10 demo\n");
	assert_text(report_rows("-i", a, "-i", b, "--group", "-F", "period,comm"), "21 2 10 demo\n");
}

TEST(one_input_with_chains_gives_children_to_all)
{
	const char *plain = counts_of("cycles", "misses", 60), *chained = two_stacks();
	assert_contains(report_rows("-i", plain, "-i", chained, "--symfs", root, "-s", "sym", "-g", "none"),
			"40.00% 0.00% [.] main\n");
}

TEST(a_missing_input_fails_the_whole_report)
{
	struct outcome outcome = run_perfsift("report", "-i", two_stacks(), "-i", temp_path("absent.data"));
	assert_int_equal(outcome.status, 1);
	assert_text(outcome.out, "");
	assert_contains(outcome.err, "absent.data");
}

TEST(an_empty_profile_says_so)
{
	struct outcome outcome = run_perfsift("report", "-i", builder_save(program(STRINGS("main")), AS_FILE));
	assert_int_equal(outcome.status, 0);
	assert_contains(outcome.err, "has no samples");
}

TEST(wrong_usage_is_named)
{
	static const char *const cases[][3] = {
		{ "-s", "colour", "'colour'" },
		{ "-s", "symbol_from", "-b" },
		{ "-s", "snoop", "--mem-mode" },
		{ "-F", ",", "no column" },
		{ "-g", "graph,twig", "'twig'" },
		{ "-p", "(", "regular expression" },
		{ "-t", ".", "'.'" },
		{ "-w", "1,x", "'1,x'" },
		{ "--percent-limit", "x", "'x'" },
		{ "--time-quantum", "0", "'0'" },
		{ "--stats", "-i-", "only one -i" },
		{ "--waits", "--no-wall-clock", "--no-wall-clock" },
		{ "--slowest", "5", "are for --between" },
		{ "--total-cycles", "-n", "--total-cycles" },
	};
	const char *path = two_stacks();
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct outcome outcome = run_perfsift("report", "-i", path, cases[i][0], cases[i][1]);
		assert_int_equal(outcome.status, 2);
		assert_contains(outcome.err, cases[i][2]);
	}
}

TEST(an_event_without_chains_borrows_no_callers)
{
	struct builder *b = program(STRINGS("main", "work", "leaf"));
	build_event(b, "faults");
	build_sample(b, 0, .pid = PID, .ip = IN_FUNCTION(WORK),
		     .chain = WORDS(CONTEXT_USER, IN_FUNCTION(WORK), IN_FUNCTION(MAIN)));
	build_sample(b, 1, .pid = PID, .ip = IN_FUNCTION(LEAF));
	assert_text(report_rows("-i", builder_save(b, AS_FILE), "--symfs", root, "-g", "none", "-s", "sym"),
		    "100.00% 100.00% [.] work\n100.00% 0.00% [.] main\n100.00% 100.00% [.] leaf\n");
}

TEST(the_text_has_no_tip_and_is_the_same_on_every_run)
{
	struct builder *b = program(STRINGS("main", "work", "leaf"));
	for (uint32_t i = 0; i < 3000; i++)
		build_sample(b, 0, .pid = PID, .ip = IN_FUNCTION(i % 3));
	const char *path = builder_save(b, AS_FILE);
	const char *text = perfsift_output("report", "--stdio", "-i", path, "--symfs", root, "--jobs", "1");
	assert_lacks(text, "Tip");
	assert_text(perfsift_output("report", "--stdio", "-i", path, "--symfs", root, "--jobs", "5"), text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(children_count_a_sample_once_for_each_row),
		cmocka_unit_test(symoff_gives_an_unnamed_address_all_its_digits),
		cmocka_unit_test(a_hierarchy_has_no_children),
		cmocka_unit_test(a_flat_chain_has_only_the_samples_that_end_with_it),
		cmocka_unit_test(callees_are_ignored_in_either_order),
		cmocka_unit_test(relative_percentages_hold_for_chains_too),
		cmocka_unit_test(a_thread_is_named_tid_too),
		cmocka_unit_test(names_cannot_steer_a_terminal_or_split_a_field),
		cmocka_unit_test(kernel_callers_of_a_branch_call_stack_have_their_binary),
		cmocka_unit_test(inputs_add_up_by_event_name),
		cmocka_unit_test(one_input_with_chains_gives_children_to_all),
		cmocka_unit_test(a_missing_input_fails_the_whole_report),
		cmocka_unit_test(an_empty_profile_says_so),
		cmocka_unit_test(wrong_usage_is_named),
		cmocka_unit_test(an_event_without_chains_borrows_no_callers),
		cmocka_unit_test(the_text_has_no_tip_and_is_the_same_on_every_run),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
