/* The kernel, its modules and BPF programs. */
#include "symbols/lookup.h"

#define TEXT UINT64_C(0xffffffff81000000)
#define MODULE UINT64_C(0xffffffffc0000000)

static const struct build_id foreign_id = { .bytes = { 1, 2, 3, 4, 5, 6, 7, 8 }, .size = 20 };

static const char kallsyms[] = "0000000000001000 A per_cpu_variable\n"
			       "ffffffff81000000 T _text\n"
			       "FFFFFFFF81000040 T schedule\n"
			       "ffffffff81000060 t $x\n"
			       "ffffffff81000080 t local_helper\n"
			       "ffffffff810000c0 T _etext\n"
			       "ffffffffc0000000 t probe\t[snd_hda]\n"
			       "ffffffffc0000040 t remove [snd_hda]\n";
#define KERNEL_NAMES "schedule+0x30\nlocal_helper+0x1\n"

static struct builder *kernel_at(uint64_t text, struct build_id id)
{
	struct builder *builder = start_recording();
	build_build_id(builder, MODE_KERNEL, id, "[kernel.kallsyms]");
	build_kernel(builder, text, 0x1000);
	sample_at(builder, WORDS(text + 0x70, text + 0x81));
	return builder;
}

static const char *kallsyms_file(const char *text)
{
	return write_text(temp_path("kallsyms"), text);
}

TEST(kallsyms_is_read_however_it_was_saved)
{
	struct builder *builder = kernel_at(TEXT, foreign_id);
	build_mmap(builder, .pid = -1, .start = MODULE, .length = 0x1000, .path = "/lib/modules/9.9/snd-hda.ko.xz");
	sample_at(builder, WORDS(MODULE + 2, MODULE + 0x43));
	const char *path = builder_save(builder, AS_FILE);
	for (enum saved_form form = 0; form < SAVED_FORMS; form++) {
		struct outcome run = names_in(path, "--kallsyms", kallsyms_file(saved_as(form, kallsyms)));
		assert_text(run.out, KERNEL_NAMES "probe+0x2\nremove+0x3\n");
		assert_text(run.err, "");
	}
	assert_contains(
		squeeze(perfsift_output("report", "--stdio", "-i", path, "--kallsyms", kallsyms_file(kallsyms))),
		"[snd_hda] [k] probe");
	assert_contains(perfsift_output_from(kallsyms_file(kallsyms), "script", "-i", path, "--kallsyms", "/dev/stdin"),
			"schedule+0x30");
}

TEST(kallsyms_of_another_boot_is_moved_into_place)
{
	const char *path = builder_save(kernel_at(TEXT + 0x3000000, foreign_id), AS_FILE);
	assert_text(names_in(path, "--kallsyms", kallsyms_file(kallsyms)).out, KERNEL_NAMES);
}

TEST(a_useless_kallsyms_gets_its_cause)
{
	const char *path = builder_save(kernel_at(TEXT, foreign_id), AS_FILE);
	assert_contains(
		names_in(path, "--kallsyms", kallsyms_file("0000000000000000 T _text\n0000000000000000 T schedule\n"))
			.err,
		"kallsyms hides its addresses from this user");
	assert_contains(names_in(path, "--kallsyms", kallsyms_file("address,type,name\n")).err,
			"was not used: it has no address for _text");
	struct outcome run = run_perfsift("script", "-i", path, "--kallsyms", temp_path("absent"));
	assert_int_equal(run.status, 1);
	assert_contains(run.err, "absent: No such file or directory");
	assert_contains(run_perfsift("script", "-i", path, "--kallsyms", temp_directory()).err, "is a directory");
}

TEST(a_foreign_kernel_is_named_from_the_cache_and_never_from_this_host)
{
	const char *path = builder_save(kernel_at(TEXT, foreign_id), AS_FILE), *cache = temp_directory();
	struct outcome run = names_in(path);
	assert_text(run.out, "[unknown]\n[unknown]\n");
	assert_contains(run.err, textf("[kernel.kallsyms] (build id %s): give the recorded kernel's symbols with "
				       "--kallsyms or --vmlinux",
				       hex_of(foreign_id)));
	write_text(path_under(cache, textf("[kernel.kallsyms]/%s/kallsyms", hex_of(foreign_id))), kallsyms);
	assert_text(names_in(path, "--buildid-dir", cache).out, KERNEL_NAMES);
}

TEST(vmlinux_is_moved_into_place_and_must_be_the_recorded_one)
{
	const char *vmlinux = assemble(FUNCTION("_text") FUNCTION("schedule") FUNCTION("local_helper"), "-static",
				       "-Wl,-Ttext=0xffffffff81000000");
	const char *path = builder_save(kernel_at(TEXT + 0x3000000, elf_file_build_id(vmlinux)), AS_FILE),
		   *root = temp_directory();
	assert_text(names_in(path, "--vmlinux", vmlinux).out, KERNEL_NAMES);
	write_bytes(path_under(root, "boot/vmlinux"), read_bytes(vmlinux));
	assert_text(names_in(path, "--symfs", root).out, KERNEL_NAMES);

	struct outcome run = names_in(builder_save(kernel_at(TEXT, foreign_id), AS_FILE), "--vmlinux", vmlinux);
	assert_text(run.out, "[unknown]\n[unknown]\n");
	assert_contains(run.err, "is not an ELF file with the recorded kernel's build id");
}

/* A module is not linked, so its debug information has to be relocated. */
TEST(a_module_file_gives_names_and_lines_even_compressed)
{
	const char *module = compile("gcc", "demo.c", "void probe(void) {}\n\nvoid release(void) {}\n", "-g", "-r",
				     "-nostdlib", "-Wl,--build-id");
	const char *plain = write_bytes(temp_path("demo.ko"), read_bytes(module));
	tool_output("xz", "-0k", plain);
	tool_output("zstd", "-q", plain);
	tool_output("gzip", "-k", plain);
	static const char *const suffixes[] = { "", ".xz", ".zst", ".gz" };
	for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
		struct builder *builder = start_recording();
		build_mmap(builder, .pid = -1, .start = MODULE, .length = 0x1000,
			   .path = textf("%s%s", plain, suffixes[i]), .build_id = elf_file_build_id(module));
		sample_at(builder, WORDS(MODULE + elf_symbol_address(module, "release")));
		assert_text(names_in(builder_save(builder, AS_FILE), "-F", "+srcline").out, "release+0x0\ndemo.c:3\n");
	}
}

static void announce(struct builder *builder, const char *name, bool withdrawn)
{
	enum { KIND_BPF = 1 };
	struct packer *record = begin_record(builder, RECORD_KSYMBOL, MODE_KERNEL);
	pack_u64(record, MODULE);
	pack_u32(record, 0x40);
	pack_u16(record, KIND_BPF);
	pack_u16(record, withdrawn);
	pack_string(record, name);
	end_record(builder, PID, PID);
}

TEST(bpf_programs_come_and_go)
{
	struct builder *builder = start_recording();
	announce(builder, "bpf_prog_1_first", false);
	sample_at(builder, WORDS(MODULE + 1, MODULE + 0x40));
	announce(builder, "bpf_prog_1_first", true);
	sample_at(builder, WORDS(MODULE + 2));
	announce(builder, "bpf_prog_2_second", false);
	sample_at(builder, WORDS(MODULE + 3));
	assert_text(names_in(builder_save(builder, AS_FILE)).out,
		    "bpf_prog_1_first+0x1\n[unknown]\n[unknown]\nbpf_prog_2_second+0x3\n");
}

TEST(kernel_names_are_demangled_only_on_request)
{
	const char *path = builder_save(kernel_at(TEXT, foreign_id), AS_FILE);
	const char *names = kallsyms_file("ffffffff81000000 T _text\nffffffff81000040 T _RNvCs1234_6binder4open\n"
					  "ffffffff810000c0 T _etext\n");
	assert_contains(names_in(path, "--kallsyms", names).out, "_RNvCs1234_6binder4open+0x30");
	assert_contains(names_in(path, "--kallsyms", names, "--demangle-kernel").out, "binder::open+0x30");
}

TEST(modules_of_another_boot_are_moved_into_place_too)
{
	for (int64_t pages = -2; pages <= 2; pages++) {
		uint64_t start = MODULE + (uint64_t)(pages * 0x1000);
		struct builder *builder = kernel_at(TEXT + 0x200000, foreign_id);
		build_mmap(builder, .pid = -1, .start = start, .length = 0x4000, .path = "[snd_hda]");
		sample_at(builder, WORDS(start + 1, start + 0x41));
		assert_text(names_in(builder_save(builder, AS_FILE), "--kallsyms", kallsyms_file(kallsyms)).out,
			    KERNEL_NAMES "probe+0x1\nremove+0x1\n");
	}
}

TEST(modules_whose_ranges_overlap_keep_their_own_text_in_any_order)
{
	static const char *const orders[] = { "012", "021", "102", "120", "201", "210" };
	for (size_t i = 0; i < COUNT_OF(orders); i++) {
		struct builder *builder = start_recording();
		builder->now = 0;
		for (const char *module = orders[i]; *module; module++)
			build_mmap(builder, .pid = -1, .start = MODULE + (uint64_t)(*module - '0') * 0x2000,
				   .length = 0x9000, .path = textf("[m%c]", *module));
		sample_at(builder, WORDS(MODULE, MODULE + 0x1fff, MODULE + 0x2000, MODULE + 0x3fff, MODULE + 0x4000));
		assert_text(
			without_addresses(run_perfsift("script", "-F", "ip,dso", "-i", builder_save(builder, AS_FILE)))
				.out,
			"([m0])\n([m0])\n([m1])\n([m1])\n([m2])\n");
	}
}

TEST(a_kallsyms_that_is_no_whole_text_is_told_as_that)
{
	struct builder *builder = start_recording();
	build_kernel(builder, TEXT, 0x100000);
	sample_at(builder, WORDS(TEXT + 0x50000));
	const char *path = builder_save(builder, AS_FILE);
	assert_contains(names_in(path, "--kallsyms", kallsyms_file(textf("%.100s", kallsyms))).err, "is cut short");
	assert_contains(names_in(path, "--kallsyms", kallsyms_file("")).err, "it is empty");
	assert_contains(names_in(path, "--kallsyms", kallsyms_file("0000000000000000 T _text\n")).err,
			"has zeros for addresses");
	assert_contains(
		names_in(path, "--kallsyms", write_bytes(temp_path("wide"), BYTES(0xff, 0xfe, 'f', 0, 'f', 0))).err,
		"UTF-16");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(kallsyms_is_read_however_it_was_saved),
		cmocka_unit_test(kallsyms_of_another_boot_is_moved_into_place),
		cmocka_unit_test(a_useless_kallsyms_gets_its_cause),
		cmocka_unit_test(a_foreign_kernel_is_named_from_the_cache_and_never_from_this_host),
		cmocka_unit_test(vmlinux_is_moved_into_place_and_must_be_the_recorded_one),
		cmocka_unit_test(a_module_file_gives_names_and_lines_even_compressed),
		cmocka_unit_test(bpf_programs_come_and_go),
		cmocka_unit_test(kernel_names_are_demangled_only_on_request),
		cmocka_unit_test(modules_of_another_boot_are_moved_into_place_too),
		cmocka_unit_test(modules_whose_ranges_overlap_keep_their_own_text_in_any_order),
		cmocka_unit_test(a_kallsyms_that_is_no_whole_text_is_told_as_that),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
