/* Recordings inside compressed files and tar files. */
#include <zstd.h>

#include "support/builder.h"

static struct builder *random_samples(uint32_t count)
{
	struct builder *b = builder_new(LITTLE);
	uint64_t seed = 3;
	build_event(b, "cycles", 0);
	build_comm(b, 7, 7, "demo");
	for (uint32_t i = 0; i < count; i++)
		build_sample(b, 0, .pid = 7 + (int32_t)(i % 3), .ip = next_random(&seed) >> 20);
	return b;
}

static const char *compressed(const char *tool, const char *path)
{
	const char *packed = textf("%s/packed", temp_directory());
	run_command((struct command){ .argv = STRINGS(need_tool(tool), "-c", path), .output = packed });
	return packed;
}

TEST(compressed_files_open_by_name_and_from_a_pipe)
{
	struct builder *b = random_samples(300);
	for (enum form form = AS_FILE; form <= AS_PIPE; form++) {
		const char *plain = builder_save(b, form), *expected = perfsift_output("script", "-i", plain);
		assert_int_equal(count_occurrences(expected, "\n"), 300);
		for (const char *const *tool = STRINGS("gzip", "xz", "zstd", "bzip2"); *tool; tool++) {
			const char *packed = compressed(*tool, plain);
			assert_text(perfsift_output("script", "-i", packed), expected);
			assert_text(perfsift_output_from(packed, "script", "-i", "-"), expected);
		}
	}
}

TEST(tar_files_hold_a_file_or_a_directory)
{
	struct builder *b = random_samples(300);
	const char *expected = perfsift_output("script", "-i", builder_save(b, AS_FILE));
	for (enum form form = AS_FILE; form < FORM_COUNT; form++) {
		const char *directory = temp_directory(), *tar = temp_path("all.tar.gz");
		write_text(textf("%s/notes.txt", directory), "not a recording\n");
		builder_save_as(b, form, textf("%s/run.data", directory));
		tool_output("tar", "czf", tar, "-C", directory, "notes.txt", "run.data");
		assert_text(perfsift_output("script", "-i", tar), expected);
		assert_text(perfsift_output_from(tar, "script", "-i", "-"), expected);
	}
}

TEST(a_cut_archive_gives_all_that_its_own_tool_unpacks)
{
	const char *plain = builder_save(random_samples(40000), AS_FILE), *tar = temp_path("whole.tar");
	tool_output("tar", "cf", tar, "-C", "/", plain + 1);
	for (const char *const *tool = STRINGS("gzip", "xz", "zstd", "bzip2"); *tool; tool++) {
		for (const char *const *whole = STRINGS(plain, tar); *whole; whole++) {
			struct span packed = read_bytes(compressed(*tool, *whole));
			packed.size = packed.size * 3 / 4;
			const char *cut = write_bytes(temp_path("cut"), packed), *saved = temp_path("saved");
			run_command((struct command){ .argv = STRINGS(*tool, "-dc"), .input = cut, .output = saved });
			const char *expected = run_perfsift("script", "-F", "ip", "-i", saved).out;
			struct outcome outcome = run_perfsift("script", "-F", "ip", "-i", cut);
			assert_int_equal(outcome.status, 3);
			assert_contains(outcome.err, "the compressed data is cut short");
			assert_in_range(count_occurrences(expected, "\n"), 16000, 31000);
			assert_true(starts_with(outcome.out, expected));
		}
	}
}

TEST(members_that_were_joined_are_one_file)
{
	const char *plain = builder_save(random_samples(300), AS_FILE), *joined = temp_path("joined");
	for (const char *const *tool = STRINGS("gzip", "xz", "zstd", "bzip2"); *tool; tool++) {
		tool_output("sh", "-c", "{ head -c 999 $1 | $0; tail -c +1000 $1 | $0; head -c 8 /dev/zero; } >$2",
			    *tool, plain, joined);
		assert_text(perfsift_output("script", "-i", joined), perfsift_output("script", "-i", plain));
	}
}

TEST(a_bundle_of_binaries_gives_symbols)
{
	const char *program =
		compile("gcc", "bundled.c", "void hot(void) {} int main(void) { hot(); }", "-Wl,--build-id");
	struct builder *b = random_samples(0);
	build_program(b, 7, program, 0);
	build_sample(b, 0, .pid = 7, .ip = elf_symbol_address(program, "hot"));
	const char *directory = temp_directory(),
		   *recording = builder_save_as(b, AS_FILE, textf("%s/p.data", directory));

	char hex[BUILD_ID_TEXT_SIZE];
	struct build_id id = elf_file_build_id(program);
	write_bytes(temp_path(textf("cache/bin/bundled/%s/elf", build_id_text(&id, hex))), read_bytes(program));
	unlink(program);
	const char *bundle = textf("%s/perf.symbols.tar.bz2", directory), *all = temp_path("all.tar.bz2");
	tool_output("tar", "cjf", bundle, "-C", temp_path("cache"), "bin");
	tool_output("tar", "cjf", all, "-C", directory, "p.data", "perf.symbols.tar.bz2");

	assert_lacks(perfsift_output("script", "-i", recording), "hot+0x0");
	assert_contains(perfsift_output("script", "-i", recording, "--buildid-dir", bundle), "hot+0x0");
	assert_contains(perfsift_output_from(all, "script", "-i", "-"), "hot+0x0");
	tool_output("mv", bundle, textf("%s.tar.bz2", recording));
	assert_contains(perfsift_output("script", "-i", recording), "hot+0x0");
}

TEST(an_archive_of_something_else_is_refused)
{
	struct outcome outcome = run_perfsift("script", "-i", compressed("gzip", write_text(temp_path("a"), "text\n")));
	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.err, "not a perf.data recording");
}

TEST(sound_data_is_read_however_well_it_compresses)
{
	/* Records of a type that is stepped over, each of 32 KiB that compress to almost nothing. */
	static uint8_t block[1 << 22];
	for (size_t at = 0; at < sizeof block; at += 0x8000)
		memcpy(block + at, (uint8_t[]){ RECORD_EVENT_TYPE, 0, 0, 0, 0, 0, 0, 0x80 }, 8);
	uint8_t packed[4096];
	size_t size = ZSTD_compress(packed, sizeof packed, block, sizeof block, 1);
	assert_false(ZSTD_isError(size));

	struct builder *b = random_samples(1);
	for (int i = 0; i < 100; i++) {
		struct packer *body = begin_record(b, RECORD_COMPRESSED2, 0);
		pack_u64(body, size);
		pack_bytes(body, (struct span){ packed, size });
		end_record(b, 0, 0);
	}
	assert_true(sizeof block / size > 2000);
	build_sample(b, 0, .pid = 7, .ip = 0xabcd);
	assert_contains(perfsift_output("script", "-i", builder_save(b, AS_FILE)), "abcd");
}

TEST(an_archive_gives_the_same_text_without_any_of_its_files)
{
	const char *root = temp_directory(),
		   *source = "static inline int in(volatile int *x) { return *x; }\nint main(int n) { return in(&n); }";
	const char *with_id = compile("gcc", "a.c", source, "-O1", "-g", "-Wl,--build-id"),
		   *debug = textf("%s.debug", with_id);
	const char *without_id = compile("gcc", "b.c", source, "-O1", "-g", "-Wl,--build-id=none");
	struct builder *b = random_samples(0);
	build_on_this_host(b);
	build_program(b, 7, with_id, 0);
	build_program(b, 8, without_id, 0);
	build_sample(b, 0, .pid = 7, .ip = elf_symbol_address(with_id, "main"));
	build_sample(b, 0, .pid = 8, .ip = elf_symbol_address(without_id, "main"));
	build_kernel(b, 0xffffffff81000000, 0x1000);
	build_mmap(b, .pid = -1, .start = 0xffffffffc0005000, .length = 0x1000, .path = "/../../md4.ko");
	build_sample(b, 0, .pid = 7, .ip = 0xffffffff81000041);
	build_sample(b, 0, .pid = 7, .ip = 0xffffffffc0005011);
	tool_output("objcopy", "--only-keep-debug", with_id, debug);
	tool_output("objcopy", "--strip-all", "--add-gnu-debuglink", debug, with_id);
	const char *kallsyms =
		write_text(temp_path("kallsyms"), "ffffffff82000000 T _text\nffffffff82000040 T schedule\n"
						  "ffffffffc0000010 t md4_transform\t[md4]\n");
	const char *const *names = STRINGS("a.tar", "a.tar.zst", "a.tar.gz", "a.tar.xz", "a.tar.bz2");
	const char *expected[FORM_COUNT];
	for (enum form form = 0; form < FORM_COUNT; form++) {
		const char *path = builder_save(b, form);
		expected[form] = perfsift_output("script", "-F", "+srcline", "--kallsyms", kallsyms, "-i", path);
		perfsift_output("archive", "--kallsyms", kallsyms, "-o", textf("%s/%s", root, names[form]), path);
	}
	tool_output("rm", with_id, without_id, debug, kallsyms);
	for (const char *const *part = STRINGS("a.c:", "b.c:", "schedule+0x1", "md4_transform+0x1"); *part; part++)
		assert_contains(expected[AS_FILE], *part);
	for (enum form form = 0; form < FORM_COUNT; form++) {
		const char *tar = textf("%s/%s", root, names[form]);
		assert_text(perfsift_output("script", "-F", "+srcline", "-i", tar), expected[form]);
		assert_text(perfsift_output_from(tar, "script", "-F", "+srcline", "-i", "-"), expected[form]);
		assert_lacks(tool_output("tar", "tf", tar), "../");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(compressed_files_open_by_name_and_from_a_pipe),
		cmocka_unit_test(tar_files_hold_a_file_or_a_directory),
		cmocka_unit_test(a_cut_archive_gives_all_that_its_own_tool_unpacks),
		cmocka_unit_test(members_that_were_joined_are_one_file),
		cmocka_unit_test(a_bundle_of_binaries_gives_symbols),
		cmocka_unit_test(an_archive_of_something_else_is_refused),
		cmocka_unit_test(sound_data_is_read_however_well_it_compresses),
		cmocka_unit_test(an_archive_gives_the_same_text_without_any_of_its_files),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
