/* -b and its kin. */
#include "inject/injected.h"

enum { SAMPLED = 0x10000, CALLER = 0x20000, TARGET = 0x30000, UNUSED = 0x40000, SIZE = 0x1000 };

static const char *root;

static const char *id_of(const char *name)
{
	struct build_id id = elf_file_build_id(textf("%s/%s", root, name));
	return build_id_text(&id, arena_alloc(test_arena(), BUILD_ID_TEXT_SIZE));
}

static const char *recording(void)
{
	static const char *const names[] = { "sampled", "caller", "target", "unused" };
	struct builder *b = builder_new(LITTLE);
	const char *program =
		compile("gcc", "main.c", "int main(void) { return 0; }", "-Wl,--build-id=0x0102030405060708");
	struct span bytes = read_bytes(program);
	uint8_t *id = memmem(bytes.data, bytes.size, "\1\2\3\4\5\6\7\10", 8);
	root = temp_directory();
	build_event(b, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN | SAMPLE_BRANCH_STACK);
	for (size_t i = 0; i < COUNT_OF(names); i++, ++*id) {
		write_bytes(textf("%s/%s", root, names[i]), bytes);
		build_mmap(b, .pid = 7, .start = SAMPLED * (i + 1), .length = SIZE, .path = textf("/%s", names[i]));
	}
	build_sample(b, 0, .pid = 7, .ip = SAMPLED, .chain = WORDS(CONTEXT_USER, SAMPLED, CALLER + 1),
		     .branches = BRANCHES(b, { SAMPLED, TARGET }));
	return builder_save(b, AS_FILE);
}

static const char *listed(const char *path)
{
	return squeeze(perfsift_output("buildid-list", "-i", path));
}

TEST(the_header_lists_the_binaries_of_samples_or_all)
{
	const char *path = recording();
	const char *hit =
		textf("%s /caller\n%s /sampled\n%s /target\n", id_of("caller"), id_of("sampled"), id_of("target"));
	assert_text(listed(injected(path, "-b", "--symfs", root)), hit);
	assert_text(listed(injected(injected_by_pipe(path, "-b", "--symfs", root), "-f")), hit);
	assert_text(listed(injected(path, "--buildid-all", "--symfs", root)),
		    textf("%s%s /unused\n", hit, id_of("unused")));
	assert_contains(run_perfsift("inject", "-b", "-i", path, "-o", new_output()).err, "/sampled is missing");
}

TEST(maps_get_their_ids_and_unused_ones_may_go)
{
	const char *path = recording();
	const char *maps = fields_of(injected(path, "-B", "--symfs", root), "pid", "--show-mmap-events");
	assert_contains(maps, textf("<%s>]: r-xp /caller", id_of("caller")));
	assert_lacks(maps, "/unused");
	maps = fields_of(injected_by_pipe(path, "--mmap2-buildid-all", "--symfs", root), "pid", "--show-mmap-events");
	assert_contains(maps, textf("<%s>]: r-xp /unused", id_of("unused")));
}

TEST(known_ids_win_over_the_files)
{
	const char *path = recording();
	const char *list = write_text(temp_path("ids"), "c0ffee00c0ffee00 /caller\n     /target\n");
	const char *known = textf("--known-build-ids=abcdef0123456789 /sampled,file://%s", list);
	assert_text(listed(injected(path, "-b", known, "--symfs", root)),
		    textf("c0ffee00c0ffee00 /caller\nabcdef0123456789 /sampled\n%s /target\n", id_of("target")));
	assert_int_equal(run_perfsift("inject", "-b", "--known-build-ids=xyz", "-i", path, "-o", new_output()).status,
			 2);
}

TEST(a_file_that_changed_after_the_recording_gives_no_id)
{
	struct builder *b = builder_new(LITTLE);
	const char *program = compile("gcc", "main.c", "int main(void) { return 0; }", "-Wl,--build-id");
	build_on_this_host(b);
	build_event(b, "cycles");
	build_mmap(b, .pid = 5000013, .start = SAMPLED, .length = SIZE, .path = program);
	build_sample(b, 0, .pid = 5000013, .ip = SAMPLED);
	const char *path = builder_save(b, AS_FILE);
	struct build_id id = elf_file_build_id(program);
	char text[BUILD_ID_TEXT_SIZE];
	assert_contains(listed(injected(path, "-b")), build_id_text(&id, text));
	tool_output("touch", "-d", "1 hour ago", path);
	assert_lacks(listed(injected(path, "-b")), text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_header_lists_the_binaries_of_samples_or_all),
		cmocka_unit_test(maps_get_their_ids_and_unused_ones_may_go),
		cmocka_unit_test(known_ids_win_over_the_files),
		cmocka_unit_test(a_file_that_changed_after_the_recording_gives_no_id),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
