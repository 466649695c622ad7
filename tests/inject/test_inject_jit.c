/* --jit: the files that it makes of a jitdump, and their maps. */
#include <elf.h>
#include <sys/stat.h>

#include "inject/injected.h"

/* No process has this number. */
enum { PID = 5000017, CODE = 0x10000, CODE_SIZE = 0x100, MOVED = 0x800 };
enum { CODE_LOAD, CODE_MOVE, CODE_LINES, CODE_UNWINDING = 4 };

struct dump_setup {
	enum byte_order order;
	uint32_t machine, line_bias;
};

static void put_record(struct packer *dump, uint32_t kind, uint64_t time, struct packer *body)
{
	pack_u32(dump, kind);
	pack_u32(dump, 16 + (uint32_t)body->out.size);
	pack_u64(dump, time);
	pack_bytes(dump, packer_bytes(body));
	body->out.size = 0;
}

static void put_line(struct packer *body, uint64_t address, uint32_t line, const char *file)
{
	pack_u64(body, address);
	pack_u32(body, line);
	pack_u32(body, 0);
	pack_padded(body, file, strlen(file) + 1);
}

static void put_load(struct packer *body, uint64_t index, const char *name)
{
	pack_words(body, WORDS(0, CODE, CODE, CODE_SIZE, index));
	pack_padded(body, name, strlen(name) + 1);
	out_repeat(&body->out, (char)0x90, CODE_SIZE);
}

/* A CIE of x86-64 at a function's entry, and an FDE for the code just before it. */
static void put_unwinding(struct packer *body)
{
	static const uint32_t table[] = { 20, 0,  0x00527a01,	      0x01107801, 0x08070c1b, 0x0190,
					  16, 28, -(CODE_SIZE + 32U), CODE_SIZE,  0,	      0 };
	pack_words(body, WORDS(sizeof table + 4, 4, 0));
	for (size_t i = 0; i < COUNT_OF(table); i++)
		pack_u32(body, table[i]);
	pack_bytes(body, BYTES(1, 0xff, 0xff, 0xff));
}

/* "first" is loaded at time 10,000 and moved away at 20,000, and "second" takes its place at 30,000. */
static const char *write_dump(struct dump_setup setup)
{
	struct packer *dump = &builder_new(setup.order)->records, *body = &builder_new(setup.order)->records;
	const uint32_t header[] = { 0x4a695444, 1, 40, setup.machine, 0, PID, 0, 0, 0, 0 };
	for (size_t i = 0; i < COUNT_OF(header); i++)
		pack_u32(dump, header[i]);
	pack_words(body, WORDS(CODE, 4));
	put_line(body, CODE + setup.line_bias, 300, "a.js");
	put_line(body, CODE + setup.line_bias + 0x10, 7, "\xff");
	put_line(body, UINT64_MAX / 2, 1, "nonsense");
	put_line(body, CODE + setup.line_bias + 0x20, 9, "b.js");
	put_record(dump, CODE_LINES, 9000, body);
	if (setup.machine == EM_X86_64) {
		put_unwinding(body);
		put_record(dump, CODE_UNWINDING, 9000, body);
	}
	put_load(body, 1, "first");
	put_record(dump, CODE_LOAD, 10000, body);
	pack_words(body, WORDS(0, CODE + MOVED, CODE, CODE + MOVED, CODE_SIZE, 1));
	put_record(dump, CODE_MOVE, 20000, body);
	put_load(body, 2, "second");
	put_record(dump, CODE_LOAD, 30000, body);
	return write_bytes(textf("%s/jit-%d.dump", temp_directory(), PID), packer_bytes(dump));
}

static const char *record_with(const char *dump)
{
	static const uint64_t samples[][2] = {
		{ 5000, 1 }, { 11000, 1 }, { 12000, 0x11 }, { 21000, MOVED + 0x21 }, { 31000, 1 }
	};
	struct builder *b = builder_new(LITTLE);
	build_on_this_host(b);
	build_event(b, "cycles", .flags = BIT(ATTR_USE_CLOCKID), .clockid = CLOCK_MONOTONIC);
	b->now = 1000;
	build_mmap(b, .pid = PID, .start = 0x1000, .length = 0x1000, .path = dump);
	for (size_t i = 0; i < COUNT_OF(samples); i++) {
		build_mmap(b, .pid = PID, .start = CODE, .length = CODE, .path = "//anon");
		build_sample(b, 0, .pid = PID, .time = samples[i][0], .ip = CODE + samples[i][1]);
		build_round(b);
	}
	return builder_save(b, AS_FILE);
}

static const char *beside(const char *dump, int index)
{
	return textf("%.*s/jitted-%d-%d.so", (int)(strrchr(dump, '/') - dump), dump, PID, index);
}

TEST(code_keeps_its_names_and_lines_without_the_dump)
{
	static const struct dump_setup setups[] = {
		{ LITTLE, EM_X86_64 }, { LITTLE, EM_AARCH64, 0x40 }, { LITTLE, EM_386 }, { BIG, EM_S390 }
	};
	for (size_t i = 0; i < COUNT_OF(setups); i++) {
		const char *dump = write_dump(setups[i]);
		const char *path = inject_with(record_with(dump), i % 2, STRINGS("--jit"));
		assert_int_equal(unlink(dump), 0);
		assert_text(fields_of(path, "ip,sym,symoff"),
			    "10001 [unknown]\n10001 first+0x1\n10011 first+0x11\n10821 first+0x21\n10001 second+0x1\n");
		assert_contains(fields_of(path, "ip,dso"), beside(dump, 2));
		assert_contains(fields_of(path, "ip,srcline"), "10001\na.js:300\n10011\na.js:7\n10821\nb.js:9\n");
	}
}

TEST(binutils_read_the_lines_and_the_unwind_table)
{
	const char *dump = write_dump((struct dump_setup){ LITTLE, EM_X86_64 });
	assert_int_equal(chmod(dump, 0600), 0);
	assert_contains(perfsift_output("buildid-list", "-i", injected(record_with(dump), "--jit", "-b")),
			beside(dump, 1));
	assert_text(tool_output("addr2line", "-fse", beside(dump, 1), "0x80", "0x17f"),
		    "first\na.js:300\nfirst\nb.js:9\n");
	assert_contains(tool_output("readelf", "--debug-dump=frames", beside(dump, 1)),
			"pc=0000000000000080..0000000000000180");
	struct stat status;
	assert_int_equal(stat(beside(dump, 1), &status), 0);
	assert_int_equal(status.st_mode & 077, 0);
}

TEST(a_link_in_a_file_s_place_is_replaced_and_not_followed)
{
	const char *dump = write_dump((struct dump_setup){ LITTLE, EM_X86_64 }),
		   *other = write_text(temp_path("other"), "mine");
	assert_int_equal(symlink(other, beside(dump, 1)), 0);
	assert_contains(fields_of(injected(record_with(dump), "--jit"), "ip,sym"), "first");
	assert_text(read_text(other), "mine");
}

TEST(without_its_dump_a_process_keeps_its_maps)
{
	const char *output = new_output();
	assert_contains(run_perfsift("inject", "--jit", "-i", record_with("/gone/jit-1.dump"), "-o", output).err,
			"is missing");
	assert_contains(fields_of(output, "pid", "--show-mmap-events"), "//anon");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(code_keeps_its_names_and_lines_without_the_dump),
		cmocka_unit_test(binutils_read_the_lines_and_the_unwind_table),
		cmocka_unit_test(a_link_in_a_file_s_place_is_replaced_and_not_followed),
		cmocka_unit_test(without_its_dump_a_process_keeps_its_maps),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
