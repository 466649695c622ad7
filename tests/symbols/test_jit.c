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
			assert_true(range_map_add(&map, (struct range){ start, end, i, i }));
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

TEST(on_another_clock_the_last_code_wins_with_a_warning)
{
	struct outcome run = names_with_dump(record_with_dump(false), make_dump(LITTLE));
	assert_text(run.out, "second+0x1\nsecond+0x1\nfirst+0x20\nfirst+0x20\nsecond+0x1\n[unknown]\n");
	assert_contains(run.err, "record with -k mono");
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
		cmocka_unit_test(on_another_clock_the_last_code_wins_with_a_warning),
		cmocka_unit_test(a_cut_or_missing_jitdump_is_explained),
		cmocka_unit_test(this_host_s_map_names_no_other_host_s_code),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
