/* Which of a binary's symbols names an address. */
#include <elf.h>
#include <sys/auxv.h>

#include "symbols/lookup.h"

static const char *recording_of(const char *program, uint64_t bias, struct words addresses)
{
	struct builder *builder = start_recording();
	build_program(builder, PID, program, bias);
	for (uint32_t i = 0; i < addresses.count; i++)
		sample_at(builder, WORDS(bias + words_at(addresses, i)));
	return builder_save(builder, AS_FILE);
}

TEST(every_linker_and_kind_of_binary_gives_the_same_names)
{
	static const char *const linkers[] = { "-fuse-ld=bfd", "-fuse-ld=gold", "-fuse-ld=lld" };
	static const char *const kinds[] = { "-static", "-pie", "-shared" };
	for (size_t i = 0; i < COUNT_OF(linkers) * COUNT_OF(kinds); i++) {
		const char *program =
			assemble(FUNCTION("first") FUNCTION("second") ".skip 64", linkers[i / 3], kinds[i % 3]);
		uint64_t first = elf_symbol_address(program, "first");
		const char *path =
			recording_of(program, i % 3 ? LOAD_BIAS : 0, WORDS(first, first + 63, first + 64, first + 130));
		assert_text(names_in(path).out, "first+0x0\nfirst+0x3f\nsecond+0x0\n[unknown]\n");
	}
}

TEST(other_machines_and_byte_orders_are_read)
{
	static const char *const targets[] = { "i386",	      "aarch64", "aarch64_be", "armv7",
					       "powerpc64le", "powerpc", "riscv64" };
	for (size_t i = 0; i < COUNT_OF(targets); i++) {
		const char *object = compile("clang", "demo.s", FUNCTION("first") FUNCTION("second"), "-c",
					     textf("--target=%s-linux-gnu", targets[i]));
		const char *program = textf("%s.linked", object);
		tool_output("ld.lld", "--build-id", "-e0", object, "-o", program);
		assert_text(names_in(recording_of(program, 0, WORDS(elf_symbol_address(program, "second") + 4))).out,
			    "second+0x4\n");
	}
}

/* perf's order: with a size, typed, not weak, global, fewer underscores, longer. */
TEST(the_best_alias_wins)
{
#define ALIAS(binding, name) binding " " name "; .type " name ", %function; .size " name ", 64\n" name ":\n"
	const char *program = assemble(
		ALIAS(".weak", "weak") ALIAS(".local", "strong") ".skip 64\n" ALIAS(".globl", "_global")
			ALIAS(".local", "local") ".skip 64\n" ALIAS(".globl", "plain")
				ALIAS(".globl", "__underscored") ".skip 64\n" ALIAS(".globl", "longer") ALIAS(
					".globl", "brief") ".skip 64\n"
							   ".globl a_mere_label; a_mere_label:\n" FUNCTION("sized"),
		"-static");
	uint64_t at = elf_symbol_address(program, "weak");
	assert_text(names_in(recording_of(program, 0, WORDS(at, at + 64, at + 128, at + 192, at + 256))).out,
		    "strong+0x0\n_global+0x0\nplain+0x0\nlonger+0x0\nsized+0x0\n");
}

TEST(a_label_names_code_only_outside_functions)
{
	const char *program =
		assemble(".type outer, %function; outer: .skip 16; inner_label: .skip 48; .size outer, 64\n"
			 "lone_label: .skip 64\n" FUNCTION("last"),
			 "-static");
	uint64_t at = elf_symbol_address(program, "outer");
	assert_text(names_in(recording_of(program, 0, WORDS(at + 20, at + 127))).out, "outer+0x14\nlone_label+0x3f\n");
}

TEST(names_are_demangled_unless_that_is_turned_off)
{
	const char *program = assemble(
		FUNCTION("_ZN2ns5Shape4areaEi") FUNCTION("_ZN4core3fmt5write17h0123456789abcdefE")
			FUNCTION("_RNvNtCs1234_7mycrate6module4work") FUNCTION("camlList__map_12") FUNCTION("_Zbroken"),
		"-static");
	uint64_t at = elf_symbol_address(program, "_ZN2ns5Shape4areaEi");
	const char *path = recording_of(program, 0, WORDS(at, at + 64, at + 128, at + 192, at + 256));
	assert_text(names_in(path).out, "ns::Shape::area(int)+0x0\ncore::fmt::write+0x0\nmycrate::module::work+0x0\n"
					"List.map_12+0x0\n_Zbroken+0x0\n");
	assert_contains(names_in(path, "--no-demangle").out, "_ZN2ns5Shape4areaEi+0x0\n_ZN4core3fmt5write17h");
}

/* perf prints "bool". */
TEST(a_c_name_is_not_taken_for_the_code_of_a_type)
{
	const char *program = assemble(FUNCTION("b"), "-static");
	assert_text(names_in(recording_of(program, 0, WORDS(elf_symbol_address(program, "b")))).out, "b+0x0\n");
}

TEST(a_name_that_would_grow_without_bound_stays_mangled)
{
	/* Each parameter is a pair of the one before, so the last has 2^36 parts. */
	const char *name = "_Z1f4pairIiiE";
	for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
		name = textf("%sS_IS%c_S%c_E", name, *digit, *digit);
	const char *source =
		textf(".text\n.set %s, huge\n.set %.23s, small\n%s", name, name, FUNCTION("huge") FUNCTION("small"));
	const char *program = compile("gcc", "demo.s", source, "-nostdlib", "-Wl,-e,0", "-static");
	tool_output("objcopy", "-N", "huge", "-N", "small", program);
	uint64_t at = elf_symbol_address(program, name);
	assert_text(names_in(recording_of(program, 0, WORDS(at, at + 64))).out,
		    textf("%s+0x0\nf(pair<int, int>, pair<pair<int, int>, pair<int, int> >)+0x0\n", name));
}

TEST(without_a_line_the_offset_is_from_the_start_of_the_function)
{
	const char *program = assemble(FUNCTION("first") FUNCTION("second"), "-static");
	const char *path = recording_of(program, 0, WORDS(elf_symbol_address(program, "second") + 32));
	assert_contains(perfsift_output("report", "-i", path, "-s", "srcline"), " second+32\n");
}

TEST(exported_names_fill_the_gaps_of_a_thinned_symbol_table)
{
	const char *program = assemble(FUNCTION("kept") FUNCTION("dropped"), "-shared");
	uint64_t at = elf_symbol_address(program, "kept");
	tool_output("objcopy", "--strip-symbol=dropped", program);
	assert_text(names_in(recording_of(program, LOAD_BIAS, WORDS(at, at + 64))).out, "kept+0x0\ndropped+0x0\n");
}

TEST(the_vdso_is_ours_only_if_its_build_id_is)
{
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	if (!header || header->e_machine != EM_X86_64)
		skip_because("the names in this vdso are not known to the test");
	struct span bytes = { (const void *)header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize };
	const char *copy = write_bytes(temp_path("vdso"), bytes);
	for (int foreign = 0; foreign <= 1; foreign++) {
		struct builder *builder = start_recording();
		struct build_id id = elf_file_build_id(copy);
		id.bytes[0] ^= foreign;
		build_mmap(builder, .pid = PID, .start = LOAD_BIAS, .length = 0x8000, .path = "[vdso]", .build_id = id);
		sample_at(builder, WORDS(LOAD_BIAS + elf_symbol_address(copy, "__vdso_getcpu")));
		struct outcome run = names_in(builder_save(builder, AS_FILE));
		assert_contains(run.out, foreign ? "[unknown]" : "getcpu+0x0");
		assert_int_equal(count_occurrences(run.err, "--buildid-dir"), foreign);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_linker_and_kind_of_binary_gives_the_same_names),
		cmocka_unit_test(other_machines_and_byte_orders_are_read),
		cmocka_unit_test(the_best_alias_wins),
		cmocka_unit_test(a_label_names_code_only_outside_functions),
		cmocka_unit_test(names_are_demangled_unless_that_is_turned_off),
		cmocka_unit_test(a_c_name_is_not_taken_for_the_code_of_a_type),
		cmocka_unit_test(a_name_that_would_grow_without_bound_stays_mangled),
		cmocka_unit_test(without_a_line_the_offset_is_from_the_start_of_the_function),
		cmocka_unit_test(exported_names_fill_the_gaps_of_a_thinned_symbol_table),
		cmocka_unit_test(the_vdso_is_ours_only_if_its_build_id_is),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
