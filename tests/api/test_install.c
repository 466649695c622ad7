/* Installs the build into a temporary directory and uses it from there. */
#include "support/programs.h"

#define EXAMPLES TESTS_DIR "/../examples"

static const char *prefix(void)
{
	static const char *installed;
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
	skip_because("a sanitized library cannot be linked into a plain program");
#endif
	if (!installed) {
		const char *root = temp_directory();
		const char *build =
			textf("%.*s", (int)(strlen(PERFSIFT_PROGRAM) - strlen("/perfsift")), PERFSIFT_PROGRAM);
		output_of((struct command){ .argv = STRINGS("cmake", "--install", build, "--prefix", "/opt/p"),
					    .environment = STRINGS(textf("DESTDIR=%s", root)) });
		installed = textf("%s/opt/p", root);
	}
	return installed;
}

static void check_example(const char *program)
{
	const char *stacks =
		output_of((struct command){ .argv = STRINGS(program, EXAMPLES "/wordcount.data", EXAMPLES "/symfs"),
					    .environment = STRINGS(textf("LD_LIBRARY_PATH=%s/lib", prefix())) });
	const char *reference = read_text(fixture_path("recorded/wordcount.script.txt"));
	assert_int_equal(count_occurrences(stacks, "\n"), count_occurrences(reference, "cpu-clock:u:"));
	assert_int_equal(count_occurrences(stacks, ";count_words"), count_occurrences(reference, " count_words+"));
	assert_contains(stacks, ";_start;main;count_words;find_word ");
}

TEST(example_builds_with_pkg_config_as_c_and_cpp)
{
	const char *program = temp_path("stacks");
	for (const char *const *compiler = STRINGS("gcc", "g++"); *compiler; compiler++) {
		output_of((struct command){
			.argv = STRINGS("sh", "-c",
					"$0 -Wall -Werror \"$1\" $(pkg-config --cflags --libs perfsift) -o \"$2\"",
					need_tool(*compiler), (EXAMPLES "/library/stacks.c"), program),
			.environment = STRINGS(textf("PKG_CONFIG_PATH=%s/lib/pkgconfig", prefix())) });
		check_example(program);
	}
}

TEST(pkg_config_names_the_folders)
{
	const char *script = "ls \"$(pkg-config --variable=libdir perfsift)/libperfsift.so\" "
			     "\"$(pkg-config --variable=includedir perfsift)/perfsift/perfsift.h\" | wc -l";
	assert_text(output_of((struct command){ .argv = STRINGS("sh", "-c", script),
						.environment =
							STRINGS(textf("PKG_CONFIG_PATH=%s/lib/pkgconfig", prefix())) }),
		    "2\n");
}

TEST(example_links_fully_static_with_pkg_config)
{
	const char *program = temp_path("static-stacks");
	output_of((struct command){
		.argv = STRINGS("sh", "-c",
				"gcc -static \"$0\" $(pkg-config --static --cflags --libs perfsift) -o \"$1\"",
				(EXAMPLES "/library/stacks.c"), program),
		.environment = STRINGS(textf("PKG_CONFIG_PATH=%s/lib/pkgconfig", prefix())) });
	check_example(program);
}

TEST(example_builds_with_cmake_shared_and_static)
{
	const char *build = temp_directory();
	tool_output("cmake", "-S", (EXAMPLES "/library"), "-B", build, "-GNinja",
		    textf("-DCMAKE_PREFIX_PATH=%s", prefix()));
	tool_output("cmake", "--build", build);
	check_example(textf("%s/stacks", build));
	check_example(textf("%s/stacks-static", build));
}

TEST(libraries_export_the_header_and_nothing_else)
{
	size_t declared =
		count_occurrences(read_text(textf("%s/include/perfsift/perfsift.h", prefix())), "\nSIFT_API ");
	const char *shared = tool_output("nm", "-D", "--defined-only", textf("%s/lib/libperfsift.so", prefix()));
	assert_int_equal(count_occurrences(shared, " T sift_"), declared);
	assert_int_equal(count_occurrences(shared, "\n"), declared + count_occurrences(shared, " A PERFSIFT_"));
	const char *archive = tool_output("nm", "-gA", "--defined-only", textf("%s/lib/libperfsift.a", prefix()));
	assert_int_equal(count_occurrences(archive, " T sift_"), declared);
	assert_int_equal(count_occurrences(archive, "\n"), declared);
}

TEST(program_manual_and_completion_work_from_the_prefix)
{
	const char *program = textf("%s/bin/perfsift", prefix());
	assert_contains(output_of((struct command){ .argv = STRINGS(program, "report", "-i", EXAMPLES "/wordcount.data",
								    "--symfs", EXAMPLES "/symfs") }),
			"count_word");
	assert_contains(read_text(textf("%s/share/man/man1/perfsift-script.1", prefix())), "\\-\\-kallsyms");
	const char *completion = textf("%s/share/bash-completion/completions/perfsift", prefix());
	assert_text(
		tool_output(
			"bash", "-c",
			". \"$0\"; COMP_WORDS=(p report --kall) COMP_CWORD=2; _perfsift \"$1\"; echo \"$COMPREPLY\"",
			completion, program),
		"--kallsyms\n");
	assert_contains(
		tool_output("fish", "--no-config", "-c",
			    "source $argv[1]; set -p PATH $argv[2]; complete -C 'perfsift sched timehist --wake'",
			    textf("%s/share/fish/vendor_completions.d/perfsift.fish", prefix()),
			    textf("%s/bin", prefix())),
		"--wakeups\t");
	assert_text(
		tool_output("zsh", "-fc",
			    "_describe() { print -l ${${(P)2}%%:*} }; words=($1 sched ti) CURRENT=3; () { . $1 } $0",
			    textf("%s/share/zsh/site-functions/_perfsift", prefix()), program),
		"timehist\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(example_builds_with_pkg_config_as_c_and_cpp),
		cmocka_unit_test(pkg_config_names_the_folders),
		cmocka_unit_test(example_links_fully_static_with_pkg_config),
		cmocka_unit_test(example_builds_with_cmake_shared_and_static),
		cmocka_unit_test(libraries_export_the_header_and_nothing_else),
		cmocka_unit_test(program_manual_and_completion_work_from_the_prefix),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
