/* Code made at run time: perf maps, and jitdumps by time. Their files are under --symfs where that will do. */
#include <time.h>

#include "symbols/lookup.h"
#include "symbols/range_map.h"

/* No process has this number, so this host has no map for it. */
enum { JIT_PID = 5000007, CODE = 0x10000 };

static const char *root;

static struct builder *start_jit(bool monotonic)
{
	struct builder *builder = builder_new(LITTLE);
	root = temp_directory();
	build_event(builder, "cycles", .flags = monotonic ? BIT(ATTR_USE_CLOCKID) : 0, .clockid = CLOCK_MONOTONIC);
	build_mmap(builder, .pid = JIT_PID, .start = CODE, .length = CODE, .path = "//anon");
	return builder;
}

static void sample_code(struct builder *builder, uint64_t time, uint64_t offset)
{
	build_sample(builder, 0, .pid = JIT_PID, .ip = CODE + offset, .time = time);
}

static void write_map(const char *text)
{
	write_text(path_under(root, textf("tmp/perf-%d.map", JIT_PID)), text);
}

TEST(the_later_line_of_a_map_wins_however_it_was_saved)
{
	struct builder *builder = start_jit(false);
	static const uint64_t offsets[] = { 0x1, 0x41, 0x81, 0x1ab, 0x201, 0x300 };
	for (size_t i = 0; i < COUNT_OF(offsets); i++)
		sample_code(builder, 0, offsets[i]);
	const char *path = builder_save(builder, AS_FILE);
	for (enum saved_form form = 0; form < SAVED_FORMS; form++) {
		write_map(saved_as(form, "10000 100 JS:~older file.js:1\n"
					 "10200 10 replaced\n"
					 "0x10040 0x40 JS:*newer file.js:1\n"
					 "0X101AA\t2\tUpperCase\n"
					 "00000000000101f0 100 covering\n"));
		struct outcome run = names_in(path, "--symfs", root);
		assert_text(run.out, "JS:~older file.js:1+0x1\nJS:*newer file.js:1+0x1\nJS:~older file.js:1+0x81\n"
				     "UpperCase+0x1\ncovering+0x11\n[unknown]\n");
		assert_lacks(run.err, "skipped");
	}
}

TEST(a_missing_or_malformed_map_is_explained)
{
	struct builder *builder = start_jit(false);
	build_on_this_host(builder);
	sample_code(builder, 0, 1);
	const char *path = builder_save(builder, AS_FILE);
	assert_contains(names_in(path, "--symfs", root).err,
			textf("/tmp/perf-%d.map: not found; have the JIT write it", JIT_PID));
	write_map("start,size,name\n10000 10 good\n10010\n");
	struct outcome run = names_in(path, "--symfs", root);
	assert_text(run.out, "good+0x1\n");
	assert_contains(run.err, "skipped 2 lines not of the form");
}

TEST(overlapping_ranges_are_flattened_as_painting_them_in_turn_would)
{
	enum { SPACE = 128 };
	for (uint64_t round = 0, seed = 1; round < 300; round++) {
		AUTO_VEC struct range_map map = { 0 };
		uint32_t painted[2 * SPACE];
		memset(painted, 0xff, sizeof painted);
		for (uint32_t i = 0; i < round % 30; i++) {
			uint64_t start = next_random(&seed) % SPACE,
				 end = start + next_random(&seed) % (1 + round % SPACE);
			assert_true(range_map_add(&map, (struct code_range){ start, end, i, i }));
			while (start < end)
				painted[start++] = i;
		}
		assert_true(range_map_finish(&map));
		for (uint64_t address = 0; address < COUNT_OF(painted); address++)
			assert_int_equal(range_map_find(&map, address), painted[address]);
	}
}

enum { CODE_LOAD, CODE_MOVE, CODE_DEBUG_INFO, CODE_SIZE = 0x40 };

static void pack_prefix(struct packer *dump, uint32_t kind, size_t body_size, uint64_t time)
{
	pack_u32(dump, kind);
	pack_u32(dump, 16 + body_size);
	pack_u64(dump, time);
}

static void pack_load(struct packer *dump, uint64_t time, uint64_t offset, uint64_t index, const char *name)
{
	pack_prefix(dump, CODE_LOAD, 40 + strlen(name) + 1 + CODE_SIZE, time);
	pack_words(dump, WORDS(0, CODE + offset, CODE + offset, CODE_SIZE, index));
	pack_bytes(dump, (struct span){ (const uint8_t *)name, strlen(name) + 1 });
	pack_zeros(dump, CODE_SIZE);
}

/* "first" is loaded at time 10,000 and moved away at 20,000, and "second" takes its place at 30,000. */
static struct span make_dump(enum byte_order order)
{
	struct packer *dump = &builder_new(order)->records;
	pack_u32(dump, 0x4a695444);
	pack_u32(dump, 1);
	pack_u32(dump, 40);
	pack_zeros(dump, 28);
	pack_prefix(dump, CODE_DEBUG_INFO, 16, 9000);
	pack_zeros(dump, 16);
	pack_load(dump, 10000, 0, 1, "first");
	pack_prefix(dump, CODE_MOVE, 48, 20000);
	pack_words(dump, WORDS(0, CODE + 0x1f0, CODE, CODE + 0x1f0, CODE_SIZE, 1));
	pack_load(dump, 30000, 0, 2, "second");
	return packer_bytes(dump);
}

static const char *record_with_dump(bool monotonic)
{
	struct builder *builder = start_jit(monotonic);
	build_mmap(builder, .pid = JIT_PID, .start = 0x1000, .length = 0x1000, .path = "/app/jit-1.dump");
	sample_code(builder, 5000, 1);
	sample_code(builder, 15000, 1);
	sample_code(builder, 16000, 0x210);
	sample_code(builder, 25000, 0x210);
	sample_code(builder, 35000, 1);
	sample_code(builder, 36000, CODE_SIZE);
	return builder_save(builder, AS_FILE);
}

static struct outcome names_with_dump(const char *path, struct span dump)
{
	write_bytes(path_under(root, "app/jit-1.dump"), dump);
	return names_in(path, "--symfs", root);
}

TEST(a_jitdump_names_code_by_the_time_of_the_sample)
{
	const char *path = record_with_dump(true);
	for (enum byte_order order = LITTLE; order <= BIG; order++)
		assert_text(names_with_dump(path, make_dump(order)).out,
			    "[unknown]\nfirst+0x1\n[unknown]\nfirst+0x20\nsecond+0x1\n[unknown]\n");
	write_map("10040 10 only_in_the_map\n");
	assert_contains(names_in(path, "--symfs", root).out, "second+0x1\nonly_in_the_map+0x0\n");
}

TEST(a_filter_takes_a_jitdump_for_the_binary_of_its_code)
{
	const char *path = record_with_dump(true);
	write_bytes(path_under(root, "app/jit-1.dump"), make_dump(LITTLE));
	assert_text(names_in(path, "--symfs", root, "--dsos", "jit-1.dump").out, "first+0x1\nfirst+0x20\nsecond+0x1\n");
}

/* Cached text is copied in blocks, which must not reach past its memory at any length. */
TEST(names_of_every_length_come_out_whole)
{
	struct builder *builder = start_jit(false);
	AUTO(out_free) struct out map = { 0 };
	AUTO(out_free) struct out expected = { 0 };
	for (int i = 0; i < 2000; i++) {
		out_printf(&map, "%x 10 f%0*d\n", CODE + 16 * i, i % 97, i);
		out_printf(&expected, "%17x f%0*d+0x%x (/tmp/perf-%d.map)\n", CODE + 16 * i + i % 16, i % 97, i, i % 16,
			   JIT_PID);
		sample_code(builder, 0, 16 * (uint64_t)i + (uint64_t)i % 16);
	}
	write_map(out_string(&map));
	const char *path = builder_save(builder, AS_FILE);
	assert_text(run_perfsift("script", "-F", "ip,sym,symoff,dso", "-i", path, "--symfs", root).out,
		    out_string(&expected));
}

TEST(clocks_are_matched_where_the_dump_is_mapped)
{
	enum { LEAD = 7000000 };
	struct builder *builder = start_jit(false);
	builder->now = LEAD + 9000;
	build_mmap(builder, .pid = JIT_PID, .start = 0x1000, .length = 0x1000, .path = "/app/jit-1.dump");
	sample_code(builder, LEAD + 15000, 1);
	sample_code(builder, LEAD + 35000, 1);
	struct outcome run = names_with_dump(builder_save(builder, AS_FILE), make_dump(LITTLE));
	assert_text(run.out, "first+0x1\nsecond+0x1\n");
	assert_text(run.err, "");
}

TEST(without_a_common_time_reused_memory_has_no_name)
{
	struct builder *builder = start_jit(false);
	builder->now = 0;
	build_mmap(builder, .pid = JIT_PID, .start = 0x1000, .length = 0x1000, .path = "/app/jit-1.dump");
	sample_code(builder, 15000, 1);
	sample_code(builder, 25000, 0x210);
	struct outcome run = names_with_dump(builder_save(builder, AS_FILE), make_dump(LITTLE));
	assert_text(run.out, "[unknown]\nfirst+0x20\n");
	assert_contains(run.err, "record with -k mono");
}

TEST(a_forked_process_has_its_own_code_and_its_parent_s)
{
	struct builder *builder = start_jit(false);
	build_fork(builder, JIT_PID + 1, JIT_PID + 1, JIT_PID, JIT_PID);
	build_fork(builder, JIT_PID + 2, JIT_PID + 2, JIT_PID + 1, JIT_PID + 1);
	for (int32_t pid = JIT_PID; pid <= JIT_PID + 2; pid++) {
		build_sample(builder, 0, .pid = pid, .ip = CODE);
		build_sample(builder, 0, .pid = pid, .ip = CODE + 0x10);
	}
	write_map("10000 10 inherited\n10010 10 by_parent\n");
	write_text(path_under(root, textf("tmp/perf-%d.map", JIT_PID + 1)), "10010 10 by_child\n");
	assert_text(names_in(builder_save(builder, AS_FILE), "--symfs", root).out,
		    "inherited+0x0\nby_parent+0x0\ninherited+0x0\nby_child+0x0\ninherited+0x0\nby_child+0x0\n");
}

TEST(code_in_a_file_that_is_mapped_twice_is_named)
{
	static const char *const paths[] = { "/memfd:doublemapper (deleted)", "/dev/shm/code", "/tmp/ffi123 (deleted)",
					     "/tmp/shared" };
	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		struct builder *builder = start_jit(true);
		build_mmap(builder, .pid = JIT_PID, .start = CODE, .length = CODE, .file_offset = 0x7000,
			   .path = paths[i], .flags = i == 3 ? MAP_FLAG_SHARED : 0);
		build_mmap(builder, .pid = JIT_PID, .start = 0x1000, .length = 0x1000, .path = "/app/jit-1.dump");
		sample_code(builder, 15000, 1);
		sample_code(builder, 16000, 0x101);
		sample_code(builder, 17000, 0x301);
		write_map("10100 10 mapped\n");
		struct outcome run = names_with_dump(builder_save(builder, AS_FILE), make_dump(LITTLE));
		assert_text(run.out, "first+0x1\nmapped+0x1\n[unknown]\n");
		assert_contains(run.err, "no perf map or jitdump lists these addresses");
	}
}

static void cover(struct builder *builder, uint64_t ip)
{
	build_mmap(builder, .pid = PID, .start = ip & ~UINT64_C(0xfff), .length = 0x1000, .path = "//anon");
	sample_at(builder, WORDS(ip));
}

TEST(copied_text_keeps_its_names_but_an_unloaded_library_does_not)
{
	const char *program = assemble(FUNCTION("copied"), "-static"),
		   *library = assemble(FUNCTION("unloaded"), "-shared");
	struct builder *builder = start_recording();
	build_program(builder, PID, program, 0);
	build_program(builder, PID, library, LOAD_BIAS);
	cover(builder, elf_symbol_address(program, "copied"));
	cover(builder, LOAD_BIAS + elf_symbol_address(library, "unloaded"));
	build_exec(builder, PID, "next");
	cover(builder, elf_symbol_address(program, "copied"));
	assert_text(names_in(builder_save(builder, AS_FILE)).out, "copied+0x0\n[unknown]\n[unknown]\n");
}

TEST(a_map_that_is_no_whole_text_is_told_as_that)
{
	struct builder *builder = start_jit(false);
	sample_code(builder, 0, 0x100);
	const char *path = builder_save(builder, AS_FILE);
	static const struct {
		const char *bytes;
		size_t size;
		const char *cause;
	} cases[] = { { "", 0, "is empty" },
		      { "\xff\xfe"
			"1\0"
			"0\0",
			6, "UTF-16" },
		      { "\x1f\x8b\x08\0", 4, "compressed" },
		      { "10000 10 f\n101", 14, "is cut short" },
		      { "10000 10 f", 10, "cut short" } };
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		write_bytes(path_under(root, textf("tmp/perf-%d.map", JIT_PID)),
			    (struct span){ (const uint8_t *)cases[i].bytes, cases[i].size });
		assert_contains(names_in(path, "--symfs", root).err, cases[i].cause);
	}
}

TEST(a_cut_or_missing_jitdump_is_explained)
{
	const char *path = record_with_dump(true);
	assert_contains(names_in(path, "--symfs", root).err, "/app/jit-1.dump is on another host");
	struct span dump = make_dump(LITTLE);
	assert_contains(names_with_dump(path, (struct span){ dump.data, 20 }).err, "is not a jitdump");
	struct outcome run = names_with_dump(path, (struct span){ dump.data, dump.size - 1 });
	assert_contains(run.out, "first+0x20\n");
	assert_lacks(run.out, "second");
	assert_contains(run.err, "is cut short");
}

TEST(this_host_s_map_names_no_other_host_s_code)
{
	const char *map = textf("/tmp/perf-%d.map", JIT_PID + getpid());
	struct builder *builder = builder_new(LITTLE);
	build_event(builder, "cycles");
	build_mmap(builder, .pid = JIT_PID + getpid(), .start = CODE, .length = CODE, .path = "//anon");
	build_sample(builder, 0, .pid = JIT_PID + getpid(), .ip = CODE);
	const char *foreign = builder_save(builder, AS_FILE);
	build_on_this_host(builder);
	write_text(map, "10000 10 ours\n");
	struct outcome there = names_in(foreign), rooted = names_in(foreign, "--symfs", temp_directory());
	struct outcome vouched = names_in(foreign, "--symfs", "/"), here = names_in(builder_save(builder, AS_FILE));
	unlink(map);
	assert_text(there.out, "[unknown]\n");
	assert_contains(there.err, "recorded on another host");
	assert_text(rooted.out, "[unknown]\n");
	assert_text(vouched.out, "ours+0x0\n");
	assert_text(here.out, "ours+0x0\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_later_line_of_a_map_wins_however_it_was_saved),
		cmocka_unit_test(a_missing_or_malformed_map_is_explained),
		cmocka_unit_test(overlapping_ranges_are_flattened_as_painting_them_in_turn_would),
		cmocka_unit_test(a_jitdump_names_code_by_the_time_of_the_sample),
		cmocka_unit_test(a_filter_takes_a_jitdump_for_the_binary_of_its_code),
		cmocka_unit_test(names_of_every_length_come_out_whole),
		cmocka_unit_test(clocks_are_matched_where_the_dump_is_mapped),
		cmocka_unit_test(without_a_common_time_reused_memory_has_no_name),
		cmocka_unit_test(a_forked_process_has_its_own_code_and_its_parent_s),
		cmocka_unit_test(code_in_a_file_that_is_mapped_twice_is_named),
		cmocka_unit_test(copied_text_keeps_its_names_but_an_unloaded_library_does_not),
		cmocka_unit_test(a_map_that_is_no_whole_text_is_told_as_that),
		cmocka_unit_test(a_cut_or_missing_jitdump_is_explained),
		cmocka_unit_test(this_host_s_map_names_no_other_host_s_code),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
