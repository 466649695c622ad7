/* Inlined calls and source lines, from every form of DWARF, in each command and in the library. */
#include <inttypes.h>

#include "symbols/lookup.h"

/* The stacks at the three spots of programs/inlines.c, as `script -F ip,sym,srcline` gives them. */
#define STACKS_OF(inner, middle, outer)                                                                                \
	inner "\ndemo.c:8 (inlined)\n" middle "\ndemo.c:14 (inlined)\n" outer "\ndemo.c:22\n" middle                   \
	      "\ndemo.c:16 (inlined)\n" outer "\ndemo.c:22\n" outer "\ndemo.c:21\n"
#define STACKS STACKS_OF("inner", "middle", "outer")
#define STACKS_WITHOUT_INLINES "outer\ndemo.c:8\nouter\ndemo.c:16\nouter\ndemo.c:21\n"

/* Another unit comes first, so that the tables of ours start at an offset. It shares enough for dwz to move. */
static const char *other_source(void)
{
	return write_text(temp_path("other.c"),
			  "volatile int flag; struct big { long a, b, c, d, e, f, g, h, i, j, k, l; } big;\n"
			  "static inline __attribute__((always_inline)) void set(void)\n"
			  "{ flag = 3; if (__builtin_expect(flag, 0)) flag = 4; }\n"
			  "void other(void) { set(); flag = 5; }\n");
}

#define build(compiler, ...)                                                                                           \
	compile(compiler, "demo.c", read_text(fixture_path("symbols/programs/inlines.c")), "-O2", "-g", "-shared",     \
		"-fPIC", "-nostdlib", "-Wl,--build-id", __VA_ARGS__)

static const char *record(const char *program)
{
	static const char *const spots[] = { "in_inner", "in_rare_part", "in_outer" };
	struct builder *builder = builder_new(LITTLE);
	build_event(builder, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN);
	build_program(builder, PID, program, LOAD_BIAS);
	for (size_t i = 0; i < COUNT_OF(spots); i++) {
		uint64_t ip = LOAD_BIAS + elf_symbol_address(program, spots[i]);
		build_sample(builder, 0, .pid = PID, .ip = ip, .period = 4 >> i, .chain = WORDS(CONTEXT_USER, ip));
	}
	return builder_save(builder, AS_FILE);
}

#define lines_in(path, ...) without_addresses(run_perfsift("script", "-F", "ip,sym,srcline", "-i", path, ##__VA_ARGS__))

static void check(struct outcome run, const char *expected)
{
	assert_text(run.out, expected);
	assert_text(run.err, "");
}

TEST(both_compilers_and_versions_give_the_same_stacks)
{
	static const char *const compilers[] = { "gcc", "clang" }, *const versions[] = { "-gdwarf-4", "-gdwarf-5" };
	for (size_t i = 0; i < 4; i++)
		check(lines_in(record(build(compilers[i / 2], versions[i % 2], other_source()))), STACKS);
	check(lines_in(record(build("gcc", "-gdwarf64", "-ffunction-sections"))), STACKS);
	check(lines_in(record(build("gcc", "-flto", other_source()))), STACKS);
}

TEST(inlined_names_are_demangled_like_the_others)
{
	const char *source = read_text(fixture_path("symbols/programs/inlines.c"));
	const char *path = record(
		compile("g++", "demo.c", source, "-O2", "-g", "-shared", "-fPIC", "-nostdlib", "-Wl,--build-id"));
	check(lines_in(path), STACKS_OF("inner()", "middle()", "outer()"));
	check(lines_in(path, "--no-demangle"), STACKS_OF("_Z5innerv", "_Z6middlev", "_Z5outerv"));
}

TEST(compressed_sections_are_read)
{
	static const char *const methods[] = { "zlib", "zlib-gnu", "zstd" };
	const char *program = build("gcc", other_source()), *path = record(program);
	for (size_t i = 0; i < COUNT_OF(methods); i++) {
		tool_output("objcopy", textf("--compress-debug-sections=%s", methods[i]), program);
		check(lines_in(path), STACKS);
	}
}

TEST(what_dwz_moved_to_a_shared_file_is_found)
{
	static const char *const forms[] = { "--quiet", "--dwarf-5" };
	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		const char *program = build("gcc", other_source()), *shared = textf("%s.shared", program);
		const char *path = record(program), *twin = write_bytes(textf("%s.twin", program), read_bytes(program));
		tool_output("dwz", forms[i], "-m", shared, "-M", i ? "demo.shared" : shared, program, twin);
		check(lines_in(path), STACKS);
		assert_int_equal(unlink(shared), 0);
		assert_contains(lines_in(path).err, "demo.shared, which was not found");
	}
}

static const char *run_in(const char *program, const char *script)
{
	return output_of(
		(struct command){ .argv = STRINGS("sh", "-ec", script),
				  .directory = textf("%.*s", (int)(strrchr(program, '/') - program), program) });
}

static void check_split(const char *compiler, const char *version)
{
	const char *program = build(compiler, "-gsplit-dwarf", version, other_source()), *path = record(program);
	check(lines_in(path), STACKS);

	const char *root = temp_directory(), *copy = path_under(root, program);
	write_bytes(copy, read_bytes(program));
	struct outcome run = lines_in(path, "--symfs", root);
	assert_text(run.out, STACKS_WITHOUT_INLINES);
	assert_contains(run.err, "put the .dwo files or the .dwp file of this build beside it");
	run_in(program, textf("cp *.dwo \"$(dirname %s)\"", copy));
	check(lines_in(path, "--symfs", root), STACKS);

	run_in(program, textf("%s $(ls -r *.dwo) -o demo.dwp; rm *.dwo",
			      need_tool(same_text(version, "-gdwarf-4") ? "dwp" : "llvm-dwp-19")));
	check(lines_in(path), STACKS);
}

TEST(split_units_are_found_in_files_and_in_packages)
{
	check_split("gcc", "-gdwarf-4");
	check_split("clang", "-gdwarf-4");
	check_split("clang", "-gdwarf-5");
	check(lines_in(record(build("gcc", "-gsplit-dwarf", "-gdwarf-5", other_source()))), STACKS);
}

TEST(a_split_unit_of_another_build_is_not_used)
{
	const char *program = build("gcc", "-gsplit-dwarf"), *other = build("gcc", "-gsplit-dwarf", "-Dinner=altered");
	run_in(program, textf("cp %s*.dwo .", other));
	assert_text(lines_in(record(program)).out, STACKS_WITHOUT_INLINES);
}

#define report_of(path, ...) without_comments(squeeze(perfsift_output("report", "--stdio", "-i", path, __VA_ARGS__)))

TEST(each_flag_shows_its_part)
{
	const char *program = build("gcc", "-g"), *path = record(program);
	check(lines_in(path, "--no-inline"), STACKS_WITHOUT_INLINES);
	assert_contains(lines_in(path, "--full-source-path").out, textf("%s.c:21\n", program));
	assert_contains(without_addresses(run_perfsift("script", "-F", "ip,sym,dso", "-i", path)).out,
			textf("inner (inlined)\nmiddle (inlined)\nouter (%s)\n", program));
	assert_text(report_of(path, "-g", "none", "--no-children", "-s", "srcline"),
		    "57.14% demo.c:8\n28.57% demo.c:16\n14.29% demo.c:21\n");
	assert_text(report_of(path, "-g", "none", "--no-children", "-s", "srcfile"), "100.00% demo.c\n");
	assert_text(report_of(path, "-g", "none", "-s", "sym"),
		    "100.00% 100.00% [.] outer\n85.71% 0.00% [.] middle (inlined)\n57.14% 0.00% [.] inner (inlined)\n");
	assert_contains(report_of(path, "--no-children", "-g", "folded,0,caller,address,period"),
			"4 outer demo.c:22;middle demo.c:14 (inlined);inner demo.c:8 (inlined)\n");
}

TEST(a_line_that_makes_an_inlined_call_has_children_like_any_other)
{
	assert_text(report_of(record(build("gcc", "-g")), "-g", "none", "-s", "srcline"),
		    "85.71% 0.00% demo.c:22\n57.14% 57.14% demo.c:8\n57.14% 0.00% demo.c:14\n"
		    "28.57% 28.57% demo.c:16\n14.29% 14.29% demo.c:21\n");
}

static bool describe_sample(void *context, const struct sift_sample *sample)
{
	const char **text = context;
	const struct sift_frame *frame;
	*text = textf("%s%s@%u:", *text, sample->frame->symbol, sample->frame->line);
	for (size_t depth = 0; (frame = sift_sample_frame(sample, depth)); depth++)
		*text = textf("%s %s%s%s@%u", *text, frame->symbol, frame->inlined ? "+" : "",
			      frame->file ? strrchr(frame->file, '/') : "", frame->line);
	return false;
}

static const char *first_sample(const char *path, uint32_t flags)
{
	struct sift_recording *recording;
	const char *text = "";
	struct sift_options options = { sizeof options, .buildid_dir = temp_directory(), .flags = flags };
	assert_ok(sift_open(path, &options, &recording, &err));
	assert_int_equal(sift_read(recording, describe_sample, &text, NULL), SIFT_CANCELLED);
	sift_close(recording);
	return text;
}

TEST(the_library_gives_each_only_when_asked)
{
	const char *path = record(build("gcc", "-g"));
	assert_text(first_sample(path, 0), "outer@0: outer@0");
	assert_text(first_sample(path, SIFT_INLINE), "outer@0: inner+@0 middle+@0 outer@0");
	assert_text(first_sample(path, SIFT_SOURCE_LINES), "outer@8: outer/demo.c@8");
	assert_text(first_sample(path, SIFT_INLINE | SIFT_SOURCE_LINES),
		    "outer@8: inner+/demo.c@8 middle+/demo.c@14 outer/demo.c@22");
}

/* The instruction at in_inner stands in for a call, so the address after it is the return address. */
TEST(the_library_shows_a_caller_at_its_call)
{
	const char *program = build("gcc", "-g");
	struct builder *builder = builder_new(LITTLE);
	build_event(builder, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN);
	build_program(builder, PID, program, LOAD_BIAS);
	uint64_t after = LOAD_BIAS + elf_symbol_address(program, "after_in_inner");
	build_sample(builder, 0, .pid = PID, .ip = after, .chain = WORDS(CONTEXT_USER, after, after));
	assert_text(first_sample(builder_save(builder, AS_FILE), SIFT_INLINE),
		    "outer@0: middle+@0 outer@0 inner+@0 middle+@0 outer@0");
}

/* DWARF 4 for one function, within which `count` entries with this tag nest. All cover the whole of it. */
static struct outcome run_nested(int tag, int count)
{
	const char *source = textf(
		".text\n%s.globl in_inner, in_rare_part; in_inner = in_outer; in_rare_part = in_outer\n"
		".section .debug_abbrev\n"
		".byte 1, 0x11, 1, 3, 8, 0x11, 1, 0x12, 0x0b, 0, 0, 2, %d, 1, 3, 8, 0x11, 1, 0x12, 0x0b, 0, 0, 0\n"
		".section .debug_info\n"
		".macro entry kind; .byte \\kind; .asciz \"nested\"; .8byte in_outer; .byte 64; .endm\n"
		".4byte 2f - 1f; 1: .2byte 4; .4byte 0; .byte 8; entry 1\n"
		".rept %d; entry 2; .endr; .skip %d + 1; 2:\n",
		FUNCTION("in_outer"), tag, count, count);
	return names_in(record(compile("gcc", "demo.s", source, "-nostdlib", "-static", "-Wl,--build-id,-e,0")));
}

TEST(nesting_has_limits)
{
	enum { INLINED_CALL = 0x1d, BLOCK = 0x0b, SAMPLES = 3 };
	struct outcome run = run_nested(INLINED_CALL, 255);
	assert_int_equal(count_occurrences(run.out, "(inlined)"), SAMPLES * 255);
	assert_null(strstr(run.err, "nested"));
	run = run_nested(INLINED_CALL, 256);
	assert_int_equal(count_occurrences(run.out, "(inlined)"), SAMPLES * 255);
	assert_contains(run.err, "calls are nested more than 255 deep");
	assert_contains(run_nested(BLOCK, 5000).err, "its debug entries are nested more than 1024 deep");
}

TEST(damaged_debug_information_costs_no_names)
{
	static const char *const sections[] = { ".debug_info", ".debug_abbrev", ".debug_line", ".debug_rnglists" };
	const char *program = build("gcc", other_source()), *path = record(program), *piece = temp_path("piece");
	struct span whole = read_bytes(program);
	uint64_t seed = 1;
	for (size_t i = 0; i < 3 * COUNT_OF(sections); i++) {
		const char *section = sections[i % COUNT_OF(sections)];
		tool_output("objcopy", "--dump-section", textf("%s=%s", section, piece), write_bytes(program, whole));
		struct span bytes = read_bytes(piece);
		for (int changes = 0; changes < 8; changes++)
			((uint8_t *)bytes.data)[next_random(&seed) % bytes.size] = (uint8_t)next_random(&seed);
		tool_output("objcopy", "--update-section", textf("%s=%s", section, write_bytes(piece, bytes)), program);
		assert_true(count_occurrences(lines_in(path).out, "outer\n") >= 3);
	}
	tool_output("objcopy", "--update-section", textf(".debug_info=%s", write_text(piece, "not debug information")),
		    program);
	assert_contains(lines_in(path).err, "its debug information is damaged");
}

TEST(a_recorded_caller_is_named_after_its_call_and_not_what_follows)
{
	const char *program = compile("gcc", "demo.c",
				      "void leaf(void) {} void quit(void); volatile int flag;\n"
				      "static inline __attribute__((always_inline)) void calls(void)\n"
				      "{ quit(); }\n"
				      "static inline __attribute__((always_inline)) void follows(void)\n"
				      "{ __asm__ volatile(\"returned: nop\"); flag = 1; }\n"
				      "void caller(void) { calls();\n"
				      "follows(); }\n"
				      "void ends_in_call(void) { quit(); __builtin_unreachable(); }\n"
				      "void next(void) { flag = 2; }\n",
				      "-Os", "-g", "-fno-toplevel-reorder", "-falign-functions=1", "-shared", "-fPIC",
				      "-nostdlib", "-Wl,--build-id");
	uint64_t leaf = LOAD_BIAS + elf_symbol_address(program, "leaf"),
		 next = LOAD_BIAS + elf_symbol_address(program, "next");
	struct builder *builder = builder_new(LITTLE);
	build_event(builder, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN);
	build_program(builder, PID, program, LOAD_BIAS);
	build_sample(builder, 0, .pid = PID, .ip = leaf, .period = 1,
		     .chain = WORDS(CONTEXT_USER, leaf, LOAD_BIAS + elf_symbol_address(program, "returned"), next));
	build_sample(builder, 0, .pid = PID, .ip = next, .period = 1, .chain = WORDS(CONTEXT_USER, next));
	const char *path = builder_save(builder, AS_FILE);
	check(lines_in(path),
	      "leaf\ndemo.c:1\ncalls\ndemo.c:3 (inlined)\ncaller\ndemo.c:6\nends_in_call\ndemo.c:8\nnext\ndemo.c:9\n");
	assert_contains(perfsift_output("script", "-F", "ip,sym", "-i", path),
			textf("%" PRIx64 " ends_in_call\n", next));
	assert_lacks(perfsift_output("report", "-i", path), "follows");
}

TEST(the_standard_form_of_a_shared_file_is_read_and_checked)
{
	const char *program = build("gcc", "-gdwarf-5", other_source()), *twin = textf("%s.twin", program);
	const char *shared = textf("%s.shared", program), *path = record(program);
	write_bytes(twin, read_bytes(program));
	tool_output("dwz", "--dwarf-5", "-m", shared, "-M", shared, program, twin);
	check(lines_in(path), STACKS);
	tool_output("objcopy", "--update-section",
		    textf(".debug_sup=%s", write_bytes(temp_path("sup"), BYTES(5, 0, 1, 0, 1, 9))), shared);
	assert_contains(lines_in(path).err, "which was not found");
}

#define FOLDABLE(name, step)                                                                                           \
	"static inline __attribute__((always_inline)) void " step "(volatile long *p) { *p = 1; *p = 2; *p = 3; }\n"   \
	"void " name "(volatile long *p) { " step "(p); }\n"

static const char *stack_in(const char *program, const char *function)
{
	struct builder *builder = builder_new(LITTLE);
	build_event(builder, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN);
	build_program(builder, PID, program, 0);
	uint64_t ip = elf_symbol_address(program, function) + 1;
	build_sample(builder, 0, .pid = PID, .ip = ip, .chain = WORDS(CONTEXT_USER, ip));
	return without_addresses(run_perfsift("script", "-F", "ip,sym", "-i", builder_save(builder, AS_FILE))).out;
}

TEST(folded_functions_do_not_swap_their_inlined_calls)
{
	static const char *const linkers[] = { "-fuse-ld=lld", "-fuse-ld=gold", "-fuse-ld=mold" };
	static const char *const parts[] = { FOLDABLE("pear", "peel"), FOLDABLE("coffee", "grind") };
	need_tool("mold");
	for (size_t i = 0; i < 4 * COUNT_OF(linkers); i++) {
		const char *first = parts[i % 2], *second = parts[1 - i % 2];
		bool apart = i & 2;
		const char *program = compile("gcc", "demo.c", textf("%s%s", first, apart ? "" : second),
					      write_text(temp_path("second.c"), apart ? second : ""), "-O1", "-g",
					      "-static", "-nostdlib", "-fno-ipa-icf", "-ffunction-sections",
					      linkers[i / 4], "-Wl,--icf=all,--build-id,-e,pear");
		assert_int_equal(elf_symbol_address(program, "pear"), elf_symbol_address(program, "coffee"));
		const char *stack = stack_in(program, "pear");
		if (!same_text(stack, "coffee\n"))
			assert_text(stack, "grind (inlined)\ncoffee\n");
	}
}

TEST(a_mere_alias_has_the_inlined_calls_of_its_function)
{
	const char *program =
		compile("gcc", "demo.c",
			FOLDABLE("pear", "peel") "void longer_name(volatile long *) __attribute__((alias(\"pear\")));",
			"-O1", "-g", "-static", "-nostdlib", "-fuse-ld=lld", "-Wl,--build-id,-e,pear");
	assert_text(stack_in(program, "pear"), "peel (inlined)\nlonger_name\n");
}

TEST(a_stripped_go_program_has_names_lines_and_inlined_calls)
{
	const char *program = compile("gcc", "go.s", read_text(fixture_path("symbols/programs/go_table.s")),
				      "-nostdlib", "-static", "-Wl,--build-id,-e,0");
	uint64_t text = elf_symbol_address(program, "text");
	tool_output("strip", program);
	struct builder *builder = builder_new(LITTLE);
	build_event(builder, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN);
	build_program(builder, PID, program, 0);
	for (uint64_t ip = text + 15; ip <= text + 16; ip++)
		build_sample(builder, 0, .pid = PID, .ip = ip, .chain = WORDS(CONTEXT_USER, ip));
	check(lines_in(builder_save(builder, AS_FILE)),
	      "main.outer\nmain.go:10\nmain.inner\nmain.go:3 (inlined)\nmain.outer\nmain.go:10\n");
}

int main(void)
{
	unsetenv("DEBUGINFOD_URLS");
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(both_compilers_and_versions_give_the_same_stacks),
		cmocka_unit_test(inlined_names_are_demangled_like_the_others),
		cmocka_unit_test(compressed_sections_are_read),
		cmocka_unit_test(what_dwz_moved_to_a_shared_file_is_found),
		cmocka_unit_test(split_units_are_found_in_files_and_in_packages),
		cmocka_unit_test(a_split_unit_of_another_build_is_not_used),
		cmocka_unit_test(each_flag_shows_its_part),
		cmocka_unit_test(a_line_that_makes_an_inlined_call_has_children_like_any_other),
		cmocka_unit_test(the_library_gives_each_only_when_asked),
		cmocka_unit_test(the_library_shows_a_caller_at_its_call),
		cmocka_unit_test(nesting_has_limits),
		cmocka_unit_test(damaged_debug_information_costs_no_names),
		cmocka_unit_test(a_recorded_caller_is_named_after_its_call_and_not_what_follows),
		cmocka_unit_test(the_standard_form_of_a_shared_file_is_read_and_checked),
		cmocka_unit_test(folded_functions_do_not_swap_their_inlined_calls),
		cmocka_unit_test(a_mere_alias_has_the_inlined_calls_of_its_function),
		cmocka_unit_test(a_stripped_go_program_has_names_lines_and_inlined_calls),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
