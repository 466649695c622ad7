/* Real recordings of this machine: a whole stack draws no warning, and one that ends early gives its cause. */
#include "support/subject.h"

static const char *recording_of(const char *frames, const char *method, const char *kind)
{
#ifndef __x86_64__
	skip_because("the program generates x86-64 code");
#endif
	subject();
	const char *program = compile("gcc", "stack_ends.c", read_text(fixture_path("unwind/programs/stack_ends.c")),
				      "-O2", "-static", frames);
	const char *path = fresh_path();
	assert_status(
		run_command((struct command){ RECORD(path, "-e", "cpu-clock", "--call-graph", method, program, kind),
					      .directory = temp_directory() }),
		0);
	return path;
}

static struct outcome stacks_of(const char *frames, const char *method, const char *kind)
{
	const char *path = recording_of(frames, method, kind);
	struct outcome run = run_perfsift("export", "--format", "folded", "-S", "spin", "-i", path);
	assert_status(run, 0);
	return run;
}

TEST(threads_and_coroutines_are_whole)
{
	static const char *const methods[] = { "fp", "dwarf" };
	for (size_t i = 0; i < COUNT_OF(methods); i++) {
		struct outcome run = stacks_of("-fno-omit-frame-pointer", methods[i], "whole");
		assert_contains(run.out, ";start_thread;in_thread;");
		assert_contains(run.out, ";__start_context;");
		assert_lacks(run.err, " stack");
	}
}

TEST(code_without_frame_pointers_is_named)
{
	const char *warning = stacks_of("-fomit-frame-pointer", "fp", "whole").err;
	assert_contains(warning, "about 100% of stacks break in ");
	assert_contains(warning, "/stack_ends: its code keeps no frame pointer");
}

TEST(no_copy_is_advised_that_would_not_help)
{
	assert_contains(stacks_of("-fomit-frame-pointer", "dwarf", "signal").err,
			"a signal handler runs on a stack of its own");
	assert_contains(stacks_of("-fomit-frame-pointer", "dwarf", "large").err, "deeper than the 64 KiB");
}

TEST(generated_code_is_unwound_by_its_own_table)
{
	struct outcome run = stacks_of("-fomit-frame-pointer", "dwarf", "generated");
	assert_contains(run.out, ";main;run_generated;made;spin_below;spin ");
	assert_lacks(run.err, " stack");
}

TEST(a_search_for_binaries_says_nothing_of_stacks)
{
	const char *path = recording_of("-fomit-frame-pointer", "fp", "whole");
	struct outcome run = run_perfsift("buildid-list", "--with-hits", "-i", path);
	assert_contains(run.out, "/stack_ends");
	assert_lacks(run.err, "stacks");
	assert_lacks(run_perfsift("inject", "-b", "-i", path, "-o", fresh_path()).err, "stacks");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(threads_and_coroutines_are_whole),
		cmocka_unit_test(code_without_frame_pointers_is_named),
		cmocka_unit_test(no_copy_is_advised_that_would_not_help),
		cmocka_unit_test(generated_code_is_unwound_by_its_own_table),
		cmocka_unit_test(a_search_for_binaries_says_nothing_of_stacks),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
