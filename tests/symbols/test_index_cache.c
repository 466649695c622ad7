/* What is kept between runs saves time, and changes nothing else. */
#include "symbols/index/index_file.h"

#include "symbols/lookup.h"

enum { FUNCTIONS = 2100 };

/* It has enough symbols for its table to be kept. */
static const char *program_and_recording(const char **recording)
{
	AUTO(out_free) struct out source = { 0 };
	out_text(&source, "struct cell { long first, second; };\n"
			  "static inline __attribute__((always_inline)) long inner(volatile cell *c)\n"
			  "{ __asm__ volatile(\"spot:\"); return c->second; }\n"
			  "long outer(volatile cell *c) { return inner(c); }\n");
	for (int i = 0; i < FUNCTIONS; i++)
		out_printf(&source, "__asm__(\".type f%d, %%function; f%d: nop; .size f%d, . - f%d\");\n", i, i, i, i);
	const char *program = compile("g++", "demo.c", out_string(&source), "-O2", "-g", "-shared", "-fPIC",
				      "-nostdlib", "-Wl,--build-id");
	struct builder *builder = builder_new(LITTLE);
	build_event(builder, "cycles", .flags = PRECISE, .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN);
	build_program(builder, PID, program, LOAD_BIAS);
	for (const char *const *name = STRINGS("spot", "f2000"); *name; name++) {
		uint64_t ip = LOAD_BIAS + elf_symbol_address(program, *name);
		build_sample(builder, 0, .pid = PID, .ip = ip, .period = 1, .chain = WORDS(CONTEXT_USER, ip));
	}
	*recording = builder_save(builder, AS_FILE);
	return program;
}

/* Names, inlined calls, lines and types, and all that is said about them. */
static const char *answers(const char *recording, const char *cache, const char *flag)
{
	const char *script =
		"$0 script -F ip,sym,srcline -i $1 $2 2>&1; $0 report -s sym,typeoff -g none -i $1 $2 2>&1";
	return output_of((struct command){ .argv = STRINGS("sh", "-c", script, PERFSIFT_PROGRAM, recording, flag),
					   .environment = STRINGS(textf("XDG_CACHE_HOME=%s", cache)) });
}

static size_t file_count(const char *cache)
{
	return count_occurrences(tool_output("find", cache, "-type", "f"), "\n");
}

TEST(a_second_run_says_the_same_and_so_does_one_without_the_cache)
{
	const char *recording, *cache = temp_directory();
	program_and_recording(&recording);
	const char *plain = answers(recording, cache, "--no-cache");
	for (const char *const *word = STRINGS("outer", "f2000", "inner", "demo.c:3", "(second)"); *word; word++)
		assert_contains(plain, *word);
	assert_int_equal(file_count(cache), 0);
	assert_text(answers(recording, cache, ""), plain);
	assert_int_equal(file_count(cache), 4);
	const char *files = tool_output("find", cache, "-type", "f", "-printf", "%i %m\n");
	assert_int_equal(count_occurrences(files, " 600\n"), 4);
	assert_text(answers(recording, cache, ""), plain);
	assert_text(tool_output("find", cache, "-type", "f", "-printf", "%i %m\n"), files);
	assert_text(answers(recording, cache, "--no-demangle"), answers(recording, temp_directory(), "--no-demangle"));
}

TEST(a_damaged_file_is_not_believed)
{
	const char *recording, *cache = temp_directory();
	program_and_recording(&recording);
	const char *cold = answers(recording, cache, "");
	tool_output("sh", "-c", "sed -i 's/outer/wrong/g; s/inner/wrong/g; s/second/wrong!/g' $0/perfsift/*", cache);
	assert_text(answers(recording, cache, ""), cold);
	tool_output("sh", "-c", "truncate -s 40 $0/perfsift/*", cache);
	assert_text(answers(recording, cache, ""), cold);
}

TEST(debug_information_counts_as_soon_as_it_comes_or_goes)
{
	const char *recording, *cache = temp_directory(), *program = program_and_recording(&recording);
	const char *whole = answers(recording, cache, "--no-cache"), *debug = textf("%s.debug", program),
		   *aside = temp_path("aside");
	tool_output("objcopy", "--only-keep-debug", program, debug);
	tool_output("objcopy", "--strip-debug", textf("--add-gnu-debuglink=%s", debug), program);
	tool_output("mv", debug, aside);
	const char *stripped = answers(recording, cache, "");
	assert_lacks(stripped, "inner");
	tool_output("cp", aside, debug);
	assert_text(answers(recording, cache, ""), whole);
	tool_output("rm", debug);
	assert_text(answers(recording, cache, ""), stripped);
}

TEST(the_files_that_were_used_longest_ago_give_way)
{
	const char *folder = temp_directory();
	for (int age = 1; age <= 3; age++) {
		const char *path = write_text(textf("%s/%d.index", folder, age), "0123456789");
		tool_output("touch", "-d", textf("%d days ago", age), path);
	}
	write_text(textf("%s/other", folder), "not ours to remove");
	index_files_trim(folder, 25);
	assert_text(tool_output("ls", folder), "1.index\n2.index\nother\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_second_run_says_the_same_and_so_does_one_without_the_cache),
		cmocka_unit_test(a_damaged_file_is_not_believed),
		cmocka_unit_test(debug_information_counts_as_soon_as_it_comes_or_goes),
		cmocka_unit_test(the_files_that_were_used_longest_ago_give_way),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
