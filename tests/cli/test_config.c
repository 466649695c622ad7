#include "base/config.h"
#include "support/builder.h"

static const char *value_in(const char *text, const char *key)
{
	AUTO(config_free) struct config config = { 0 };
	AUTO(notes_free) struct notes notes = NOTES_EMPTY;
	assert_ok(config_parse(&config, "file", (struct span){ (const uint8_t *)text, strlen(text) }, &notes, &err));
	const struct setting *setting = config_find(&config, key);
	return textf("%s%s", setting ? setting->value : "(none)", notes.list.count ? " (noted)" : "");
}

TEST(the_syntax_is_what_people_type)
{
	static const char *const cases[][2] = {
		{ "[a]\nb=c", "c" },
		{ "\xef\xbb\xbf[a]\r\n\tb = c d \r\n", "c d" },
		{ "# one\n ; two\n[ a ] # three\n\n  B = c ; four\n", "c" },
		{ "[a] b = \" c # \\\"d\\\" \"e", " c # \"d\" e" },
		{ "[a]\nb = c,\\\r\nd", "c,d" },
		{ "[a]\nb\n", "true" },
		{ "[a]\nb =\n", "" },
		{ "[a]\nb = 1\n[z]\nb = 2\n[a]\nb = 3", "3" },
		{ "[a]\nwhat is this\nb = c", "c (noted)" },
		{ "[a]\nb = \"c\n", "(none) (noted)" },
		{ "[a]\n[z\nb = c", "(none) (noted)" },
		{ "b = c", "(none) (noted)" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_text(value_in(cases[i][0], "a.b"), cases[i][1]);
	assert_text(value_in("[a \"x y\"]\nsort-order = c", "a.x y.sort_order"), "c");
}

TEST(any_quoted_value_comes_back)
{
	static const char alphabet[] = "ab #;=[]\"\\\n\t";
	uint64_t seed = 20;
	for (int round = 0; round < 500; round++) {
		char value[16] = "", written[32] = "", *end = written;
		for (size_t i = 0, size = next_random(&seed) % sizeof value; i < size; i++) {
			value[i] = alphabet[next_random(&seed) % strlen(alphabet)];
			if (strchr("\"\\\n", value[i]))
				*end++ = '\\';
			*end++ = (char)(value[i] == '\n' ? 'n' : value[i]);
		}
		assert_string_equal(value_in(textf("[a]\nb = \"%s\" # c\n", written), "a.b"), value);
	}
}

#define CONFIGURED(text, ...)                                                                                          \
	run_command((struct command){ STRINGS(PERFSIFT_PROGRAM, __VA_ARGS__),                                          \
				      STRINGS(textf("PERF_CONFIG=%s", write_text(temp_path("config"), text))) })
#define EXAMPLE "-i", (TESTS_DIR "/../examples/wordcount.data"), "--symfs", (TESTS_DIR "/../examples/symfs")

TEST(a_key_does_what_its_flag_does)
{
	static const char *const cases[][3] = {
		{ "[report]\nsort_order = dso", "report", "--sort=dso" },
		{ "[report]\nchildren = Off", "report", "--no-children" },
		{ "[report]\npercent-limit = 20", "report", "--percent-limit=20" },
		{ "[call-graph]\nprint-type = folded\norder = callee", "report", "-gfolded,callee" },
		{ "[call-graph]\nprint-limit = 1\nprint-type = flat\nthreshold = 5", "report", "-gflat,5,1" },
		{ "[annotate]\nshow_nr_samples = true", "annotate", "-n" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const char *expected = perfsift_output(cases[i][1], EXAMPLE, cases[i][2]);
		assert_string_not_equal(expected, perfsift_output(cases[i][1], EXAMPLE));
		assert_text(CONFIGURED(cases[i][0], cases[i][1], EXAMPLE).out, expected);
	}
}

TEST(flags_win_and_defaults_are_never_in_the_way)
{
	const char *text =
		"[report]\nsort_order = dso\nchildren = true\ngroup = true\n[call-graph]\nprint-type = graph\n"
		"[colors]\ntop = red, default\n[annotate]\nshow_nr_samples = yes";
	assert_text(CONFIGURED(text, "report", EXAMPLE, "-s", "comm").out,
		    perfsift_output("report", EXAMPLE, "-s", "comm"));
	assert_int_equal(CONFIGURED(text, "report", EXAMPLE, "--stats").status, 0);
	assert_int_equal(CONFIGURED(text, "annotate", EXAMPLE, "--show-total-period").status, 0);
	struct outcome without_stacks = CONFIGURED(text, "report", "-i", fixture_path("recorded/group.data"));
	assert_int_equal(without_stacks.status, 0);
	assert_lacks(without_stacks.err, "call");
}

TEST(faults_name_their_place)
{
	struct outcome outcome = CONFIGURED("[report]\n\nchildren: no\n", "report", EXAMPLE);
	assert_contains(outcome.err, "config:3: ignored this line");
	assert_int_equal(outcome.status, 0);
	outcome = CONFIGURED("[report]\nchildren = perhaps", "report", EXAMPLE);
	assert_contains(outcome.err, "config:2: report.children wants true or false");
	assert_int_equal(outcome.status, 2);
	assert_contains(CONFIGURED("\n[hist]\npercentage = 3", "report", EXAMPLE).err, "config:3: hist.percentage: ");
	assert_int_equal(CONFIGURED("[report]\nchildren = perhaps", "script", EXAMPLE).status, 0);
}

TEST(the_file_at_home_yields_to_the_environment)
{
	const char *home = temp_directory(), *variable = textf("HOME=%s", home);
	write_text(textf("%s/.perfconfig", home), "[report]\nsort_order = dso\n");
	const char *const *argv = STRINGS(PERFSIFT_PROGRAM, "report", EXAMPLE);
	assert_lacks(output_of((struct command){ argv, STRINGS(variable) }), "Command");
	assert_contains(output_of((struct command){ argv, STRINGS(variable, "PERF_CONFIG=/dev/null") }), "Command");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_syntax_is_what_people_type),
		cmocka_unit_test(any_quoted_value_comes_back),
		cmocka_unit_test(a_key_does_what_its_flag_does),
		cmocka_unit_test(flags_win_and_defaults_are_never_in_the_way),
		cmocka_unit_test(faults_name_their_place),
		cmocka_unit_test(the_file_at_home_yields_to_the_environment),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
