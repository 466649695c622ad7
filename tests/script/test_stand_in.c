/* Tools that run perf, given a link of that name to perfsift. */
#include "support/builder.h"

#define perf_output(...) output_of((struct command){ STRINGS(perf_link(), __VA_ARGS__) })

enum { PID = 4242, SAMPLES = 25, PAGE = 4096 };

/* Each call is a tail call, so it is the first instruction of its function on any machine. */
static const char source[] = "volatile int sink;\n"
			     "__attribute__((noipa)) void leaf(void) { sink++; }\n"
			     "__attribute__((noipa)) void inner(void) { leaf(); }\n"
			     "static inline void hop(void) { inner(); }\n"
			     "__attribute__((noipa)) void outer(void) { hop(); }\n"
			     "int main(void) { outer(); return 0; }\n";

struct subject {
	const char *program, *recording;
};

static struct subject make_subject(uint64_t more_fields)
{
	const char *program = compile("gcc", "hops.c", source, "-O2", "-g", "-fcf-protection=none", "-fPIE", "-pie",
				      "-Wl,--emit-relocs,--build-id");
	uint64_t bias = 0x555555554000;
	uint64_t leaf = bias + elf_symbol_address(program, "leaf"), inner = bias + elf_symbol_address(program, "inner"),
		 outer = bias + elf_symbol_address(program, "outer");
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles:u", .sample_type = USUAL_FIELDS | more_fields, .branch_sample_type = BRANCH_SAMPLE_ANY);
	build_exec(b, PID, "hops");
	/* As the recorder does by default, map only the code: llvm-profgen takes every mapping for it. */
	uint64_t page = (leaf - bias) / PAGE * PAGE;
	build_mmap(b, .pid = PID, .start = bias + page, .length = PAGE, .file_offset = page, .path = program);
	build_build_id(b, MODE_USER, elf_file_build_id(program), program);
	for (uint32_t i = 0; i < SAMPLES; i++)
		build_sample(b, 0, .pid = PID, .ip = leaf, .chain = WORDS(CONTEXT_USER, leaf, outer),
			     .branches = BRANCHES(b, { inner, leaf, .predicted = true },
						  { outer, inner, .predicted = i > 0, .mispredicted = i == 0 }));
	return (struct subject){ program, builder_save(b, AS_FILE) };
}

static const char *perf_link(void)
{
	const char *link = temp_path("bin/perf");
	unlink(link);
	assert_int_equal(symlink(PERFSIFT_PROGRAM, link), 0);
	return link;
}

/* Runs a tool that finds only our link as perf, and gives the profile that it wrote. */
static const char *profile_by(const char *const *argv, const char *profile)
{
	perf_link();
	output_of((struct command){ argv, STRINGS(textf("PATH=%s:%s", temp_path("bin"), getenv("PATH"))) });
	return read_text(profile);
}

TEST(perf2bolt_counts_branches)
{
	const char *tool = need_tool("perf2bolt-19"), *path = temp_path("branches.fdata");
	struct subject subject = make_subject(SAMPLE_BRANCH_STACK);
	const char *profile = profile_by(
		STRINGS(tool, "-aggregate-only", "-p", subject.recording, "-o", path, subject.program), path);
	assert_contains(profile, textf("1 outer 0 1 inner 0 1 %d\n", SAMPLES));
	assert_contains(profile, textf("1 inner 0 1 leaf 0 0 %d\n", SAMPLES));
}

TEST(perf2bolt_counts_plain_samples)
{
	const char *tool = need_tool("perf2bolt-19"), *path = temp_path("plain.fdata");
	struct subject subject = make_subject(0);
	assert_text(profile_by(STRINGS(tool, "-aggregate-only", "-nl", "-p", subject.recording, "-o", path,
				       subject.program),
			       path),
		    textf("no_lbr cycles:u:\n1 leaf 0 %d\n", SAMPLES));
}

TEST(llvm_profgen_counts_calls)
{
	const char *tool = need_tool("llvm-profgen-19"), *path = temp_path("calls.prof");
	struct subject subject = make_subject(SAMPLE_BRANCH_STACK);
	const char *profile = profile_by(STRINGS(tool, "--format=text", "--perfdata", subject.recording, "--binary",
						 subject.program, "--output", path),
					 path);
	assert_contains(profile, textf(" 0: %d leaf:%d\n", SAMPLES, SAMPLES));
}

TEST(stacks_for_llvm_profgen_hold_addresses_only)
{
	const char *path = make_subject(SAMPLE_BRANCH_STACK | SAMPLE_CALLCHAIN).recording;
	assert_contains(perf_output("script", "-F", "ip,sym,brstack", "-i", path), " hop (inlined)\n");
	const char *text = perf_output("script", "-F", "ip,brstack", "-i", path);
	assert_lacks(text, "inlined");
	assert_int_equal(count_occurrences(text, "\t"), 2 * SAMPLES);
}

TEST(forms_for_flame_graphs_and_the_firefox_profiler)
{
	struct subject subject = make_subject(SAMPLE_CALLCHAIN);
	const char *folded = perf_output("script", "--force", "--no-inline", "-i", subject.recording);
	assert_int_equal(count_occurrences(folded, textf(" leaf+0x0 (%s)\n\t", subject.program)), SAMPLES);
	assert_int_equal(count_occurrences(folded, "hops    4242 [000] "), SAMPLES);

	const char *firefox = perf_output("script", "-F", "+pid", "--header", "-i", subject.recording);
	assert_true(starts_with(firefox, "# ========\n"));
	assert_int_equal(count_occurrences(firefox, "\nhops    4242/4242    [000] "), SAMPLES);
}

TEST(a_missing_command_is_named)
{
	struct outcome outcome = run_command((struct command){ STRINGS(perf_link(), "probe", "-l") });
	assert_int_equal(outcome.status, 2);
	assert_contains(outcome.err, "this is perfsift, which lacks perf's command 'probe'");
}

TEST(the_link_gives_the_version_that_tools_parse)
{
	assert_true(starts_with(perf_output("--version"), "perf version 7.3.8\nperfsift version "));
	assert_true(starts_with(perfsift_output("--version"), "perfsift version "));
	const char *options = perf_output("version", "--build-options");
	assert_contains(options, "  zstd: [ on  ]\n");
	assert_contains(options, "  aio: [ on  ]\n");
	assert_contains(options, "  libtraceevent: [ on  ]\n");
	assert_contains(options, "  bpf_skeletons: [ OFF ]\n");
}

TEST(a_missing_flag_is_refused_with_its_reason)
{
	assert_contains(run_perfsift("report", "--objdump=x").err,
			"report does not support the flag --objdump: no helper program");
	assert_contains(run_perfsift("sched", "record", "-r", "1").err, "-r --realtime: run it under `chrt`");
	assert_int_equal(run_perfsift("mem", "report", "-D").status, 2);
	assert_contains(perfsift_output("help", "missing"), "| `report`, `diff` | `-m --modules` |");
}

TEST(an_editor_may_ask_any_recording_for_branches)
{
	const char *path = make_subject(SAMPLE_CALLCHAIN).recording;
	assert_contains(perf_output("report", "-g", "folded,0,caller,srcline,branch,count", "--no-children",
				    "--full-source-path", "--stdio", "-i", path),
			"hops.c:2\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(perf2bolt_counts_branches),
		cmocka_unit_test(perf2bolt_counts_plain_samples),
		cmocka_unit_test(llvm_profgen_counts_calls),
		cmocka_unit_test(stacks_for_llvm_profgen_hold_addresses_only),
		cmocka_unit_test(forms_for_flame_graphs_and_the_firefox_profiler),
		cmocka_unit_test(a_missing_command_is_named),
		cmocka_unit_test(the_link_gives_the_version_that_tools_parse),
		cmocka_unit_test(a_missing_flag_is_refused_with_its_reason),
		cmocka_unit_test(an_editor_may_ask_any_recording_for_branches),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
