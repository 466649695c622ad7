/* The binary that ran is the one that is read: after a rebuild, from another root, and on another host. */

#include "support/subject.h"
#include "symbols/files.h"
#include "symbols/lookup.h"

#define SPIN "for (volatile long i = 0; i < 30000000; i++);"

static void build(const char *path, const char *function, const char *flag)
{
	subject();
	const char *source =
		textf("#include <stdio.h>\n#include <unistd.h>\n__attribute__((noipa)) void %s(char *gate) { do { " SPIN
		      " } while (gate && !access(gate, F_OK)); }\n"
		      "int main(int n, char **words) { %s(words[1]); }\n",
		      function, function);
	unlink(path);
	tool_output("cp", compile("gcc", "demo.c", source, "-O1", "-g", flag), path);
}

static const char *hottest(const char *path, const char *cache)
{
	const char *rows = squeeze(without_comments(
		perfsift_output("report", "-q", "-F", "period,sym", "--buildid-dir", cache, "-i", path)));
	const char *name = strstr(rows, "] ") + 2;
	return textf("%.*s", (int)strcspn(name, "\n"), name);
}

#define run_record_to(cache, path, ...)                                                                                \
	run_command((struct command){ STRINGS(PERFSIFT_PROGRAM, "--buildid-dir", cache, "record", "-q", "--all-user",  \
					      "-o", path, __VA_ARGS__) })

TEST(a_recording_keeps_its_names_after_a_rebuild)
{
	for (const char *const *flag = STRINGS("-Wl,--build-id", "-Wl,--build-id=none"); *flag; flag++) {
		const char *program = fresh_path(), *path = fresh_path(), *old = textf("%s.old", path),
			   *cache = temp_directory();
		build(program, "before", *flag);
		assert_status(run_record_to(cache, path, program), 0);
		build(program, "after", *flag);
		assert_status(run_record_to(cache, path, program), 0);
		write_text(program, "overwritten in place");
		assert_text(hottest(old, cache), "before");
		assert_text(hottest(path, cache), "after");
		assert_text(tool_output("find", cache, "-mindepth", "1", "!", "-type", "l", "-perm", "/077"), "");
	}
}

TEST(a_debug_file_beside_the_binary_is_kept_too)
{
	const char *program = fresh_path(), *debug = textf("%s.debug", program), *path = fresh_path(),
		   *cache = temp_directory();
	build(program, "inner", "-Wl,--build-id");
	tool_output("objcopy", "--only-keep-debug", program, debug);
	tool_output("objcopy", "--strip-all", "--add-gnu-debuglink", debug, program);
	assert_status(run_record_to(cache, path, program), 0);
	tool_output("rm", program, debug);
	assert_text(hottest(path, cache), "inner");
}

TEST(a_binary_that_is_replaced_during_the_recording_is_kept_each_time)
{
	const char *first = fresh_path(), *second = fresh_path(), *path = fresh_path(), *cache = temp_directory();
	build(first, "before", "-Wl,--build-id");
	build(second, "after", "-Wl,--build-id");
	assert_status(
		run_record_to(cache, path, "sh", "-c", "$0; sleep 0.3; mv $1 $0; $0; sleep 0.3; rm $0", first, second),
		0);
	const char *names = perfsift_output("script", "-F", "ip,sym", "--buildid-dir", cache, "-i", path);
	assert_contains(names, " before\n");
	assert_contains(names, " after\n");
}

TEST(a_deleted_binary_is_reached_through_its_process)
{
	const char *program = fresh_path(), *gate = new_gate(), *cache = temp_directory(), *kept = fresh_path(),
		   *bare = fresh_path();
	build(program, "deleted", "-Wl,--build-id");
	struct child child = start_command((struct command){ STRINGS(program, gate) });
	const char *pid = textf("%d", child.pid);
	while (!strstr(tool_output("readlink", textf("/proc/%s/exe", pid)), program))
		usleep(1000);
	build(program, "reinstalled", "-Wl,--build-id");
	assert_status(run_record_to(cache, bare, "-N", "-p", pid, "sleep", "0.3"), 0);
	assert_text(perfsift_output("buildid-cache", "--buildid-dir", cache, "-l"), "");
	const char *while_alive = hottest(bare, cache);
	assert_status(run_record_to(cache, kept, "-p", pid, "sleep", "0.3"), 0);
	unlink(gate);
	finish_command(child);
	assert_text(while_alive, "deleted");
	assert_text(hottest(kept, cache), "deleted");
}

TEST(the_cache_gives_up_what_was_recorded_longest_ago_and_nothing_else)
{
	const char *cache = temp_directory(), *programs[4];
	for (size_t i = 0; i < COUNT_OF(programs); i++) {
		build(programs[i] = fresh_path(), textf("f%zu", i), "-static");
		tool_output("truncate", "-s", "4M", programs[i]);
	}
	perfsift_output("buildid-cache", "--buildid-dir", cache, "-a", programs[0]);
	struct outcome last;
	for (const char *turn = "1213"; *turn; turn++)
		assert_status(last = run_record_to(cache, fresh_path(), "--max-cache", "9M", programs[*turn - '0']), 0);
	assert_contains(last.err, "removed the 4");
	const char *list = perfsift_output("buildid-cache", "--buildid-dir", cache, "-l");
	for (size_t i = 0; i < COUNT_OF(programs); i++)
		assert_int_equal(
			count_occurrences(list, textf("%s %s\n", hex_of(elf_file_build_id(programs[i])), programs[i])),
			i != 2);
	assert_contains(run_record_to(cache, fresh_path(), "--max-cache", "1M", programs[2]).err, "was not kept");
}

TEST(the_cache_is_managed_by_build_and_by_path)
{
	const char *cache = temp_directory(), *program = fresh_path(), *path = fresh_path();
#define manage(...) perfsift_output("buildid-cache", "--buildid-dir", cache, __VA_ARGS__)
	build(program, "first", "-Wl,--build-id");
	const char *first = textf("%s %s\n", hex_of(elf_file_build_id(program)), program);
	assert_status(run_record_to(cache, path, "-N", program), 0);
	assert_contains(manage("-M", path), first);
	manage("-a", program);
	assert_lacks(manage("-M", path), first);
	assert_text(tool_output("find", cache, "-name", "elf", "-printf", "%m"), "700");
	build(program, "second", "-Wl,--build-id");
	assert_int_equal(count_occurrences(manage("-u", program, "-l"), program), 2);
	assert_text(manage("-r", program, "-l"), first);
	manage("-a", textf("%s,%s", program, subject()));
	assert_text(manage("-p", program, "-l"), textf("%s %s\n", hex_of(elf_file_build_id(subject())), subject()));
	assert_text(manage("-P", "-l"), "");
	assert_text(tool_output("find", cache, "!", "-type", "d"), "");
}

static const char jit_source[] =
	"#include <stdio.h>\n#include <string.h>\n#include <sys/mman.h>\n#include <unistd.h>\n"
	"__attribute__((noipa)) void spin(void) { " SPIN " }\n"
	"int main(void) { char name[64], *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);\n"
	"memcpy(code, spin, 256); __builtin___clear_cache(code, code + 256); ((void (*)(void))code)();\n"
	"sprintf(name, \"/tmp/perf-%d.map\", getpid()); fprintf(fopen(name, \"w\"), \"%lx 100 generated\\n\", "
	"(long)code);\n"
	"printf(\"%s\", name); }\n";

TEST(a_jit_map_is_kept_and_outlasts_a_later_process_of_the_same_id)
{
	subject();
	const char *cache = temp_directory(), *path = fresh_path(), *tar = temp_path("jit.tar");
	const char *map = run_record_to(cache, path, compile("gcc", "jit.c", jit_source, "-O1")).out;
	write_text(map, "0 ffffffffffff stranger\n");
	const char *name = hottest(path, cache);
	unlink(map);
	assert_text(name, "generated");
	perfsift_output("archive", "--buildid-dir", cache, "-o", tar, path);
	assert_text(hottest(tar, temp_directory()), "generated");
}

TEST(a_command_that_cannot_start_replaces_no_file)
{
	const char *path = fresh_path(), *folder = textf("%.*s", directory_length(path), path);
	subject();
	assert_status(run_record(path, "./typo"), 1);
	assert_text(tool_output("ls", "-A", folder), "");
	write_text(path, "last");
	write_text(textf("%s.old", path), "older");
	assert_status(run_record(path, "./typo"), 1);
	assert_text(tool_output("sh", "-c", "cat $0/*", folder), "lastolder");

	struct outcome full = run_command((struct command){ STRINGS(
		"sh", "-c", "ulimit -f 64; exec $0 record --all-user -N --call-graph dwarf -o $1 $2 spin spin spin",
		PERFSIFT_PROGRAM, path, subject()) });
	assert_status(full, 1);
	assert_contains(full.err, "holds the first");
	assert_text(tool_output("cat", path, textf("%s.old", path)), "lastolder");

	tool_output("sh", "-c", "rm $0.??????", path);
	assert_status(run_record(path, "true"), 0);
	assert_text(tool_output("ls", "-A", folder), "perf.data\nperf.data.old\n");
	assert_text(read_text(textf("%s.old", path)), "last");
}

TEST(a_binary_without_a_build_id_that_is_overwritten_in_place_lends_no_names)
{
	const char *program = fresh_path(), *other = fresh_path(), *path = fresh_path(), *cache = temp_directory();
	build(program, "ran", "-Wl,--build-id=none");
	build(other, "innocent", "-Wl,--build-id=none");
	assert_status(run_record_to(cache, path, "-N", program), 0);
	assert_contains(perfsift_output("buildid-cache", "--buildid-dir", cache, "-M", path), program);
	assert_status(run_record_to(cache, path, "sh", "-c", "$0; sleep 0.3; cp $1 $0", program, other), 0);
	assert_lacks(perfsift_output("report", "--buildid-dir", cache, "-i", path), "innocent");
}

TEST(a_jit_map_is_kept_even_if_its_process_ends_unseen)
{
	subject();
	const char *cache = temp_directory(), *path = fresh_path();
	const char *line = textf("kill -STOP $PPID; %s; kill -CONT $PPID", compile("gcc", "jit.c", jit_source, "-O1"));
	unlink(run_record_to(cache, path, "sh", "-c", line).out);
	assert_text(hottest(path, cache), "generated");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_recording_keeps_its_names_after_a_rebuild),
		cmocka_unit_test(a_debug_file_beside_the_binary_is_kept_too),
		cmocka_unit_test(a_binary_that_is_replaced_during_the_recording_is_kept_each_time),
		cmocka_unit_test(a_deleted_binary_is_reached_through_its_process),
		cmocka_unit_test(the_cache_gives_up_what_was_recorded_longest_ago_and_nothing_else),
		cmocka_unit_test(the_cache_is_managed_by_build_and_by_path),
		cmocka_unit_test(a_jit_map_is_kept_and_outlasts_a_later_process_of_the_same_id),
		cmocka_unit_test(a_command_that_cannot_start_replaces_no_file),
		cmocka_unit_test(a_binary_without_a_build_id_that_is_overwritten_in_place_lends_no_names),
		cmocka_unit_test(a_jit_map_is_kept_even_if_its_process_ends_unseen),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
