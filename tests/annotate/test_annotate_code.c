#include <elf.h>
#include <inttypes.h>

#include "support/builder.h"

#define annotate(path, ...) perfsift_output("annotate", "--stdio", "-i", path, __VA_ARGS__)
#define KERNEL UINT64_C(0xffffffff81000000)

enum { PID = 7, TEXT = 0x401000, HOT = TEXT, COLD = TEXT + 11 };

/* Its lines are those of SOURCE, so that the listing is known from this file alone. */
#define ASSEMBLY                                                                                                       \
	".file 1 \"sub/demo.c\"\n.text\n"                                                                              \
	".globl hot; .type hot,@function\n"                                                                            \
	"hot: .loc 1 3; xor %eax,%eax\n"                                                                               \
	"1: .loc 1 5; call cold\n"                                                                                     \
	".loc 1 3; dec %al; jmp 1b\n.size hot,.-hot\n"                                                                 \
	".type cold,@function\ncold: .loc 1 7; lock incl (%rdi); ret\n.size cold,.-cold\n"
#define SOURCE "void hot(void)\n{\n\tfor (;;)\n\n\t\tcold();\t/* \033[2J */\n}\nvoid cold(void) {}\n"
#define LINK_FLAGS "-nostdlib", "-static", "-Wl,--build-id,-e,hot"

static const char *source_directory;

static const char *assemble(uint64_t text)
{
	source_directory = temp_path("project");
	write_text(temp_path("project/sub/demo.c"), SOURCE);
	const char *input = write_text(temp_path("demo.s"), ASSEMBLY), *output = textf("%s/demo", temp_directory());
	const char *place = textf("-Wl,-Ttext=%#" PRIx64, text);
	output_of((struct command){ STRINGS(need_tool("gcc"), LINK_FLAGS, place, input, "-o", output),
				    .directory = source_directory });
	return output;
}

static const char *program(void)
{
	static const char *path;
	return path ? path : (path = assemble(TEXT));
}

static void add_samples(struct builder *b, uint32_t event, uint64_t ip, uint32_t count, uint64_t period)
{
	while (count--)
		build_sample(b, event, .pid = PID, .ip = ip, .period = period);
}

static struct builder *builder_for(const char *path, uint32_t event_count)
{
	struct builder *b = builder_new(LITTLE);
	for (uint32_t i = 0; i < event_count; i++)
		build_event(b, i ? i > 1 ? "idle" : "misses" : "cycles");
	build_comm(b, PID, PID, "demo");
	build_program(b, PID, path, 0);
	return b;
}

/* hot has 800 of the period of 1000, in 4 of the 10 samples. */
static const char *record(const char *path)
{
	struct builder *b = builder_for(path, 1);
	add_samples(b, 0, COLD, 5, 20);
	add_samples(b, 0, COLD + 1, 1, 100);
	add_samples(b, 0, HOT + 2, 1, 500);
	add_samples(b, 0, HOT + 7, 2, 100);
	add_samples(b, 0, HOT + 9, 1, 100);
	return builder_save(b, AS_FILE);
}

TEST(the_hottest_function_comes_first_with_its_source)
{
	assert_stored_text(annotate(record(program()), "--jobs", "1"), "annotate/listing.txt");
	assert_stored_text(annotate(record(program()), "--jobs", "3"), "annotate/listing.txt");
}

TEST(counts_take_each_form)
{
	const char *path = record(program());
	assert_contains(annotate(path, "-n", "hot"), "\n       2 :   401007: dec    %al\n");
	assert_contains(annotate(path, "--show-total-period", "hot"), "\n         200 :   401007: dec");
	assert_contains(annotate(path, "--percent-type", "local-hits", "hot"), "   50.00 :   401007");
	assert_contains(annotate(path, "--percent-type", "global-period", "hot"), "   50.00 :   401002");
	const char *text = annotate(path, "--percent-type", "global-hits", "--asm-raw", "--stdio-color", "-s", "hot");
	assert_contains(text, "(4 samples, percent: global hits)");
	assert_contains(text, "\033[31m   20.00\033[m : \033[35m  401007:\033[m\033[34m fe c8                   dec");
}

TEST(functions_are_chosen_by_name_share_and_filters)
{
	const char *path = record(program());
	assert_lacks(annotate(path, "cold"), "<hot>:");
	assert_lacks(annotate(path, "--percent-limit", "21"), "<cold>:");
	assert_contains(annotate(path, "--percent-limit", "20", "-d", "demo"), "<cold>:");
	assert_text(annotate(path, "--comms", "other"), "");
	struct outcome run = run_perfsift("annotate", "-i", path, "absent");
	assert_int_equal(run.status, 1);
	assert_contains(run.err, "no samples in a function named 'absent'");
	assert_int_equal(run_perfsift("annotate", "-i", path, "-n", "--show-total-period").status, 2);
	assert_contains(run_perfsift("annotate", "-i", path, "--objdump", "x").err, "--objdump");
}

TEST(lines_are_summed)
{
	const char *text = annotate(record(program()), "-l", "--no-source", "hot");
	assert_contains(text, "-\n\n   62.50 demo.c:5\n   37.50 demo.c:3\n Percent |");
	assert_contains(text, "dec    %al // demo.c:3\n");
	assert_contains(text, "xor    %eax,%eax\n");
	assert_lacks(text, "for (;;)");
}

TEST(a_group_stands_side_by_side)
{
	struct builder *b = builder_for(program(), 3);
	add_samples(b, 0, HOT, 1, 1);
	add_samples(b, 1, HOT + 2, 2, 1);
	const char *path = builder_save(b, AS_FILE);
	assert_int_equal(count_occurrences(annotate(path, "hot"), "<hot>:"), 2);
	assert_contains(annotate(path, "--group"), "    0.00  100.00    0.00 :   401002");
	assert_contains(annotate(path, "--group", "--skip-empty"), "for cycles, misses (1 samples");

	struct packer *groups = build_feature(b, FEATURE_GROUP_DESC);
	pack_u32(groups, 1);
	pack_feature_string(groups, "{anon_group}");
	pack_u32(groups, 0);
	pack_u32(groups, 2);
	assert_contains(
		annotate(builder_save(b, AS_FILE), "hot"),
		" Percent         |\tSource code & Disassembly of demo for anon group { cycles, misses } (1 samples");
}

TEST(moved_files_are_found_and_missing_ones_named)
{
	const char *built = assemble(TEXT), *path = record(built);
	const char *root = temp_path("root");
	write_bytes(temp_path(textf("root%s", built)), read_bytes(built));
	write_text(temp_path("moved/sub/demo.c"), "\n\nmoved\n");
	assert_int_equal(unlink(built), 0);
	assert_contains(annotate(path, "--symfs", root), ": 3      for (;;)\n");
	assert_contains(annotate(path, "--symfs", root, "--prefix", temp_path("moved"), "--prefix-strip",
				 textf("%zu", count_occurrences(source_directory, "/"))),
			": 3      moved\n");
	struct outcome run = run_perfsift("annotate", "-i", path, "--symfs", root, "--prefix", "/absent");
	assert_int_equal(count_occurrences(run.err, "source files such as /absent/"), 1);

	char id[BUILD_ID_TEXT_SIZE];
	const char *copy = textf("%s%s", root, built);
	struct build_id build_id = elf_file_build_id(copy);
	build_id_text(&build_id, id);
	write_bytes(temp_path(textf("cache/.build-id/%.2s/%s/elf", id, id + 2)), read_bytes(copy));
	assert_stored_text(annotate(path, "--buildid-dir", temp_path("cache")), "annotate/listing.txt");
}

TEST(a_binary_without_dwarf_is_named)
{
	const char *built = assemble(TEXT);
	tool_output("strip", "-g", built);
	struct outcome run = run_perfsift("annotate", "-i", record(built));
	assert_int_equal(run.status, 0);
	assert_contains(run.out, "   62.50 :   401002: call   40100b <cold>\n");
	assert_int_equal(count_occurrences(run.err, "has no DWARF"), 1);
	assert_text(run_perfsift("annotate", "--no-source", "-i", record(built)).err, "");
}

TEST(without_llvm_the_package_is_named)
{
	for (uint32_t release = 14; release <= 30; release++) {
		write_text(temp_path(textf("hidden/libLLVM-%u.so", release)), "");
		write_text(temp_path(textf("hidden/libLLVM.so.%u.1", release)), "");
	}
	const char *path = record(program());
	const char *const *environment = STRINGS(textf("LD_LIBRARY_PATH=%s", temp_path("hidden")));
	struct outcome run =
		run_command((struct command){ STRINGS(PERFSIFT_PROGRAM, "annotate", "-i", path), environment });
	assert_int_equal(run.status, 1);
	assert_contains(run.err, "install the package libllvm");
	assert_contains(
		output_of((struct command){
			STRINGS(PERFSIFT_PROGRAM, "annotate", "-i", path, "--data-type", "--type-stat"), environment }),
		"total 5, ");
}

TEST(every_architecture_shows_calls_by_name)
{
	static const struct {
		const char *triple, *arch, *call;
		enum byte_order order;
	} targets[] = {
		{ "i386-linux-gnu", "i686", "call", LITTLE },	   { "aarch64-linux-gnu", "aarch64", "bl", LITTLE },
		{ "armv7-linux-gnueabi", "armv7l", "bl", LITTLE }, { "powerpc64le-linux-gnu", "ppc64le", "bl", LITTLE },
		{ "powerpc64-linux-musl", "ppc64", "bl", BIG },
	};
	for (size_t i = 0; i < COUNT_OF(targets); i++) {
		const char *path = compile("clang", "calls.c", "void cold(void) {}\nvoid hot(void)\n{\ncold();\n}\n",
					   "-g", "-fuse-ld=lld", LINK_FLAGS, "-target", targets[i].triple);
		struct builder *b = builder_new(targets[i].order);
		b->arch = targets[i].arch;
		build_event(b, "cycles");
		build_program(b, PID, path, 0);
		add_samples(b, 0, elf_symbol_address(path, "hot"), 1, 1);
		const char *text = squeeze(annotate(builder_save(b, AS_FILE), "hot"));
		assert_contains(text, textf("100.00 : %" PRIx64 ": ", elf_symbol_address(path, "hot")));
		assert_contains(text,
				textf(": %s %" PRIx64 " <cold>\n", targets[i].call, elf_symbol_address(path, "cold")));
		assert_contains(text, ": 4 cold();\n");
	}
}

TEST(thumb_arm_and_literals_are_told_apart)
{
	const char *path = compile("clang", "mixed.s",
				   ".thumb; .globl hot; .type hot,%function\n"
				   "hot: ldr r0, 1f; blx cold; bx lr\n1: .word 0x12345678\n.size hot,.-hot\n"
				   ".arm; .globl cold; .type cold,%function\ncold: mov r1, r2\n.size cold,4\n",
				   "-fuse-ld=lld", "-nostdlib", "-shared", "-Wl,--build-id,-Bsymbolic", "-target",
				   "armv7-linux-gnueabi");
	struct builder *b = builder_for(path, 1);
	b->arch = "armv7l";
	add_samples(b, 0, elf_symbol_address(path, "hot") - 1, 1, 1);
	add_samples(b, 0, elf_symbol_address(path, "cold"), 1, 1);
	const char *recording = builder_save(b, AS_FILE);
	assert_contains(annotate(recording, "hot"), ".word   0x12345678\n");
	tool_output("llvm-strip-19", path);
	const char *text = annotate(recording, "--no-source");
	assert_contains(text, textf("blx     %" PRIx64 " <cold>\n", elf_symbol_address(path, "cold")));
	assert_contains(text, "mov     r1, r2\n");
}

static struct builder *kernel_builder(uint64_t start)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles");
	build_mmap(b, .pid = -1, .start = start, .length = 0x1000, .file_offset = start,
		   .path = "[kernel.kallsyms]hot");
	add_samples(b, 0, start + 2, 1, 1);
	return b;
}

TEST(kernel_code_comes_from_vmlinux_or_kcore)
{
	const uint64_t moved = KERNEL + 0x200000;
	const char *kallsyms = "ffffffff81200000 T hot\nffffffff8120000b t cold\nffffffff8120000f T _etext\n";
	const char *path = builder_save(kernel_builder(moved), AS_FILE);
	const char *text = annotate(path, "-k", assemble(KERNEL));
	assert_contains(text, ": 5                cold();");
	assert_contains(text, "100.00 :   ffffffff81000002:       call   ffffffff8100000b <cold>\n");

	struct outcome run =
		run_perfsift("annotate", "-i", path, "--kallsyms", write_text(temp_path("kallsyms"), kallsyms));
	assert_int_equal(run.status, 1);
	assert_contains(run.err, "give --vmlinux, or record with --kcore");
	assert_text(annotate(path, "--kallsyms", temp_path("kallsyms"), "--skip-missing"), "");

	/* Any ELF file whose segments lie where the kernel did will serve as its memory. */
	write_bytes(temp_path("kept/kcore_dir/kcore"), read_bytes(assemble(moved)));
	write_text(temp_path("kept/kcore_dir/kallsyms"), kallsyms);
	builder_save_as(kernel_builder(moved), AS_FILE, temp_path("kept/data"));
	assert_contains(annotate(temp_path("kept"), "hot"),
			"100.00 :   ffffffff81200002:       call   ffffffff8120000b <cold>\n");
}

TEST(a_jitdump_holds_its_own_code_and_architecture)
{
	enum { CODE = 0x50000 };
	static const uint8_t code[] = { 0xa7, 0x2b, 0x00, 0x01, 0xa7, 0xf4, 0xff, 0xfe };
	struct builder *b = builder_new(BIG);
	b->arch = "s390x";
	/* The header; a load record's kind, size, time, pid and tid, two addresses, size and index; then its name. */
	static const uint32_t words[] = { 0x4a695444, 1,    40, EM_S390,     0, PID, 0,		 0,	    0,
					  0,	      0,    72, 0,	     0, PID, PID,	 0,	    CODE,
					  0,	      CODE, 0,	sizeof code, 0, 1,   0x7370696e, 0x6e657200 };
	uint8_t dump[sizeof words + sizeof code];
	for (size_t i = 0; i < sizeof words; i++)
		dump[i] = (uint8_t)(words[i / 4] >> (24 - i % 4 * 8));
	memcpy(dump + sizeof words, code, sizeof code);
	build_event(b, "cycles");
	build_on_this_host(b);
	build_mmap(b, .pid = PID, .start = 0x1000, .length = 0x1000,
		   .path = write_bytes(temp_path("jit-7.dump"), (struct span){ dump, sizeof dump }));
	build_mmap(b, .pid = PID, .start = CODE, .length = 0x1000, .path = "//anon");
	add_samples(b, 0, CODE + 4, 1, 1);
	assert_contains(annotate(builder_save(b, AS_FILE), "spinner"),
			"    0.00 :   50000:  aghi    %r2,1\n  100.00 :   50004:  j       50000 <spinner>\n");
}

TEST(a_short_name_and_the_line_that_inlined_a_library_s)
{
	write_text(temp_path("vendor/poke.h"),
		   "static inline __attribute__((always_inline)) void poke(volatile int *p)\n{ *p = 1; }\n");
	const char *path =
		compile("g++", "user.cc",
			"#include \"poke.h\"\nstruct State { void AddIn(int *); void AddIn(long, int *); };\n"
			"void State::AddIn(int *p) { poke(p); }\nvoid State::AddIn(long, int *p) { poke(p); }\n",
			"-O1", "-g", "-fcf-protection=none", "-nostdlib", "-static", "-Wl,--build-id,-e,0", "-I",
			temp_path("vendor"));
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles");
	build_program(b, PID, path, 0);
	add_samples(b, 0, elf_symbol_address(path, "_ZN5State5AddInEPi"), 2, 1);
	add_samples(b, 0, elf_symbol_address(path, "_ZN5State5AddInElPi"), 1, 1);
	path = builder_save(b, AS_FILE);
	struct outcome run = run_perfsift("annotate", "--stdio", "-l", "-i", path, "AddIn");
	assert_contains(run.out, "100.00 poke.h:2 (inlined at user.cc:3)\n");
	assert_contains(run.out, "// poke.h:2 (inlined at user.cc:4)\n");
	assert_contains(run.err, "'AddIn' stands for 2 names");
	assert_lacks(annotate(path, "State::AddIn(long, int*)"), "<State::AddIn(int*)>");
	run = run_perfsift("annotate", "--stdio", "-i", path, "State::Addin");
	assert_int_equal(run.status, 1);
	assert_contains(run.err, "did you mean 'State::AddIn'?");
}

/* The form is that of perf 7.3.8, which also pads each line. */
TEST(stdio2_has_arrows_and_the_offsets_of_targets)
{
	const char *text = perfsift_output("annotate", "--stdio2", "-i", record(program()), "hot");
	assert_contains(text, ", [percent: local period]\nhot() ");
	assert_contains(text, "\n  62.50  2: → call   cold\n  25.00       dec    %al\n  12.50     ↑ jmp    2\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_hottest_function_comes_first_with_its_source),
		cmocka_unit_test(counts_take_each_form),
		cmocka_unit_test(functions_are_chosen_by_name_share_and_filters),
		cmocka_unit_test(lines_are_summed),
		cmocka_unit_test(a_group_stands_side_by_side),
		cmocka_unit_test(moved_files_are_found_and_missing_ones_named),
		cmocka_unit_test(a_binary_without_dwarf_is_named),
		cmocka_unit_test(without_llvm_the_package_is_named),
		cmocka_unit_test(every_architecture_shows_calls_by_name),
		cmocka_unit_test(thumb_arm_and_literals_are_told_apart),
		cmocka_unit_test(kernel_code_comes_from_vmlinux_or_kcore),
		cmocka_unit_test(a_jitdump_holds_its_own_code_and_architecture),
		cmocka_unit_test(a_short_name_and_the_line_that_inlined_a_library_s),
		cmocka_unit_test(stdio2_has_arrows_and_the_offsets_of_targets),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
