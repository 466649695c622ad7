/* diff on generated recordings. test_report_text compares its columns with perf's. */
#include "support/functions.h"

enum { PID = 7, BIAS = 0x400000 };

#define diff_rows(...) squeeze(perfsift_output("diff", "-q", __VA_ARGS__))

struct cost {
	const char *name;
	uint64_t period;
};

/* Each command has one sample, a second after the one before. */
static const char *commands_of(const char *event, uint64_t config, const struct cost *costs)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, event, .config = config);
	for (int32_t i = 0; costs[i].name; i++) {
		build_comm(b, PID + i, PID + i, costs[i].name);
		build_sample(b, 0, .pid = PID + i, .ip = 0x1000 + (uint64_t)i, .period = costs[i].period,
			     .time = (uint64_t)(i + 1) * NS_PER_SECOND);
	}
	return builder_save(b, AS_FILE);
}

#define COMMANDS(event, config, ...) commands_of(event, config, (const struct cost[]){ __VA_ARGS__, { 0 } })
#define OLD COMMANDS("cycles", 0, { "gone", 50 }, { "less", 40 }, { "more", 10 })
#define NEW COMMANDS("cycles:u", 0, { "more", 100 }, { "new", 80 }, { "less", 20 })

TEST(methods_and_their_orders)
{
	const char *old = OLD, *new = NEW;
	assert_text(diff_rows(old, new, "-s", "comm"),
		    "10.00% +40.00% more\n+40.00% new\n40.00% -30.00% less\n50.00% gone\n");
	assert_text(diff_rows(new, old, "-s", "comm", "-c", "delta"),
		    "+50.00% gone\n10.00% +30.00% less\n50.00% -40.00% more\n40.00% new\n");
	assert_text(diff_rows(old, new, "-s", "comm", "-c", "ratio"),
		    "10.00% 10.000000 more\n40.00% 0.500000 less\nN/A new\n50.00% gone\n");
	assert_text(diff_rows(old, new, "-s", "comm", "-c", "wdiff:3,2", "-o", "0"),
		    "50.00% gone\n40.00% -80 less\n10.00% 170 more\nN/A new\n");
}

TEST(only_pairs_keep_their_shares)
{
	assert_text(diff_rows(OLD, NEW, "-s", "comm", "-b"), "10.00% +40.00% more\n40.00% -30.00% less\n");
}

TEST(each_file_may_have_its_own_time)
{
	assert_text(diff_rows(OLD, NEW, "-s", "comm", "--time", "2.5,:,1.5"), "100.00% +0.00% more\n");
}

TEST(code_without_a_symbol_is_one_row)
{
	assert_text(diff_rows(OLD, NEW), "100.00% +0.00% [unknown] [.] [unknown]\n");
}

TEST(a_sample_before_its_thread_has_a_name_gets_that_name)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles");
	build_sample(b, 0, .pid = PID, .ip = 0x1000);
	build_comm(b, PID, PID, "more");
	assert_contains(diff_rows(OLD, builder_save(b, AS_FILE), "-s", "comm"), "10.00% +90.00% more\n");
}

static const char *recording_of_build(const char *source, uint64_t first_period, uint64_t second_period)
{
	const char *program = compile("gcc", "demo.c", source, "-O1", "-fPIE", "-pie", "-Wl,--build-id");
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles");
	build_program(b, PID, program, BIAS);
	build_sample(b, 0, .pid = PID, .ip = BIAS + elf_symbol_address(program, "first"), .period = first_period);
	build_sample(b, 0, .pid = PID, .ip = BIAS + elf_symbol_address(program, "second"), .period = second_period);
	return builder_save(b, AS_FILE);
}

#define FIRST "int first(int x) { return x + 1; }\n"
#define SECOND "int second(int x) { return x * x / 7; }\n"
#define MAIN "int main(void) { return 0; }\n"

TEST(functions_match_across_builds)
{
	const char *old = recording_of_build(FIRST SECOND MAIN, 75, 25);
	const char *new = recording_of_build(MAIN SECOND FIRST, 40, 60);
	assert_text(diff_rows(old, new, "-c", "delta"),
		    "25.00% +35.00% demo [.] second\n75.00% -35.00% demo [.] first\n");
	assert_text(report_rows("-i", old, "-i", new, "-F", "period,sym"), "115 [.] first\n85 [.] second\n");
}

TEST(events_without_a_partner_are_named)
{
	struct outcome outcome = run_perfsift("diff", "-s", "comm", OLD, COMMANDS("instructions", 1, { "more", 1 }));
	assert_int_equal(outcome.status, 0);
	assert_text(squeeze(without_comments(outcome.out)), "50.00% gone\n40.00% less\n10.00% more\n");
	assert_contains(outcome.err, "the baseline has no event like instructions");
	assert_contains(outcome.err, "has samples of cycles");
}

TEST(the_usual_files)
{
	const char *directory = temp_directory();
	write_bytes(textf("%s/perf.data.old", directory), read_bytes(OLD));
	write_bytes(textf("%s/perf.data", directory), read_bytes(NEW));
	const char *expected = perfsift_output("diff", "-s", "comm", OLD, NEW);
	assert_text(
		output_of((struct command){ STRINGS(PERFSIFT_PROGRAM, "diff", "-s", "comm"), .directory = directory }),
		expected);
	assert_text(output_of((struct command){ STRINGS(PERFSIFT_PROGRAM, "diff", "-s", "comm", NEW),
						.directory = directory }),
		    expected);
}

TEST(wrong_usage_is_named)
{
	static const char *const cases[][3] = {
		{ "-c", "stalls", "'stalls'" },	  { "-c", "wdiff", "'wdiff'" }, { "-c", "wdiff:1,0", "'wdiff:1,0'" },
		{ "-o", "2", "--order" },	  { "-s", "period", "period" }, { "--time", "1,:1,:1,", "more ranges" },
		{ "--stream", "-q", "--stream" },
	};
	const char *old = OLD, *new = NEW;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct outcome outcome = run_perfsift("diff", old, new, cases[i][0], cases[i][1]);
		assert_int_equal(outcome.status, 2);
		assert_contains(outcome.err, cases[i][2]);
	}
}

/* `first` and `second` are the samples of the functions named work in first.c and second.c. */
static const char *record_namesakes(bool swapped, uint32_t first, uint32_t second)
{
	const char *folder = temp_directory(), *program = textf("%s/demo", folder), *sources[2];
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles");
	for (int i = 0; i < 2; i++)
		sources[i ^ swapped] = write_text(textf("%s/%s.s", folder, i ? "second" : "first"),
						  textf(".file \"%s.c\"\n.text\n.type work, %%function\nwork: "
							"nop\nin%d: .skip 60\n.size work, . - work\n",
							i ? "second" : "first", i));
	tool_output("gcc", "-shared", "-nostdlib", "-Wl,--build-id", "-o", program, sources[0], sources[1]);
	build_program(b, 7, program, 0);
	build_sample(b, 0, .pid = 7, .ip = elf_symbol_address(program, "in0"), .period = first);
	build_sample(b, 0, .pid = 7, .ip = elf_symbol_address(program, "in1"), .period = second);
	return builder_save(b, AS_FILE);
}

TEST(static_functions_of_one_name_stay_apart_whatever_their_order)
{
	const char *before = record_namesakes(false, 90, 10), *after = record_namesakes(true, 60, 40);
	assert_text(squeeze(without_comments(perfsift_output("diff", "-q", "-o", "0", before, after))),
		    "90.00% -30.00% demo [.] work\n10.00% +30.00% demo [.] work\n");
	assert_text(report_rows("-F", "period,sym", "-i", before, "-i", after), "150 [.] work\n50 [.] work\n");
}

/* The costs are numbers of samples of a millisecond. */
static const char *timed_commands(const struct cost *costs)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cpu-clock", EVENT_SOFTWARE);
	for (int32_t i = 0; costs[i].name; i++) {
		build_comm(b, PID + i, PID + i, costs[i].name);
		for (uint64_t n = 0; n < costs[i].period; n++)
			build_sample(b, 0, .pid = PID + i, .ip = 0x1000, .period = 1000000);
	}
	return builder_save(b, AS_FILE);
}

#define SLOW                                                                                                           \
	timed_commands(                                                                                                \
		(const struct cost[]){ { "scan", 2000 }, { "parse", 1000 }, { "sort", 649 }, { "rare", 1 }, { 0 } })
#define FAST timed_commands((const struct cost[]){ { "scan", 1367 }, { "parse", 990 }, { "rare", 3 }, { 0 } })

TEST(a_win_is_told_as_one)
{
	assert_contains(perfsift_output("diff", "-s", "comm", SLOW, FAST),
			"# Total: 3.65 s -> 2.36 s (-35.3%); 2 of 4 rows moved by more than noise\n");
	assert_contains(squeeze(perfsift_output("diff", "-s", "comm", "-c", "amount", SLOW, FAST)),
			"17.78% 649.00 ms -649.00 ms 0 ns sort\n"
			"54.79% 2.00 s -633.00 ms 1.37 s scan\n"
			"# Within sampling noise:\n"
			"27.40% 1.00 s -10.00 ms 990.00 ms parse\n"
			"0.03% 1.00 ms +2.00 ms 3.00 ms rare\n");
}

TEST(the_total_is_of_what_the_filters_keep)
{
	assert_contains(perfsift_output("diff", "-s", "comm", "-C", "parse", SLOW, FAST),
			"# Total: 1.00 s -> 990.00 ms (-1.0%, within sampling noise); 0 of 1 rows");
}

TEST(noise_does_not_head_the_ratios)
{
	assert_text(diff_rows("-s", "comm", "-c", "ratio", SLOW, FAST),
		    "54.79% 0.683500 scan\n17.78% sort\n0.03% 3.000000 rare\n27.40% 0.990000 parse\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(methods_and_their_orders),
		cmocka_unit_test(only_pairs_keep_their_shares),
		cmocka_unit_test(each_file_may_have_its_own_time),
		cmocka_unit_test(code_without_a_symbol_is_one_row),
		cmocka_unit_test(a_sample_before_its_thread_has_a_name_gets_that_name),
		cmocka_unit_test(functions_match_across_builds),
		cmocka_unit_test(events_without_a_partner_are_named),
		cmocka_unit_test(the_usual_files),
		cmocka_unit_test(wrong_usage_is_named),
		cmocka_unit_test(static_functions_of_one_name_stay_apart_whatever_their_order),
		cmocka_unit_test(a_win_is_told_as_one),
		cmocka_unit_test(the_total_is_of_what_the_filters_keep),
		cmocka_unit_test(noise_does_not_head_the_ratios),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
