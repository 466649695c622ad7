/* Samples put together by hand over a few lines of assembly: repaired chains, LBR, and stacks that end early. */
#include <endian.h>

#include "support/builder.h"

enum { PID = 7, STACK = 0x7000000, COPY_SIZE = 64 };
#define KERNEL_IP UINT64_C(0xffffffff81000010)

/* A function of `body`, padded to 64 bytes. BARE has no call frame information. */
#define BARE(name, body)                                                                                               \
	".globl " name "; .type " name ", %function\n" name ": " body "\n.balign 64; .size " name ", 64\n"
#define FUNCTION(name, body) BARE(name, ".cfi_startproc\n" body "\n.balign 64; .cfi_endproc")

static const char *program;
static struct builder *builder;

static void set_up(const char *compiler, const char *arch, const char *source, struct attr attr)
{
	program = compile(compiler, "demo.s", textf(".text; .balign 64\n%s", source), "-nostdlib", "-static",
			  "-Wl,--build-id,-e,0");
	builder = builder_new(LITTLE);
	builder->arch = arch;
	attr.sample_type |= USUAL_FIELDS | SAMPLE_CALLCHAIN;
	add_event(builder, "cycles", attr);
	build_program(builder, PID, program, 0);
}

static uint64_t at(const char *name, uint64_t offset)
{
	return elf_symbol_address(program, name) + offset;
}

/* One line a sample. */
static const char *stacks_of(const char *script)
{
	const char *text = "";
	for (const char *line = script, *end; (end = strchr(line, '\n')); line = end + 1) {
		const char *name = memrchr(line, ' ', end - line);
		if (*line == '\t')
			text = textf("%s%.*s ", text, (int)(end - name - 1), name + 1);
		else if (ends_with(text, " "))
			text = textf("%.*s\n", (int)strlen(text) - 1, text);
	}
	return text;
}

#define script(...) run_perfsift("script", "-F", "ip,sym,symoff", "-i", builder_save(builder, AS_FILE), ##__VA_ARGS__)
#define chain_sample(...) build_sample(builder, 0, .pid = PID, .ip = 1, __VA_ARGS__)

TEST(arm64_leaf_gets_its_caller_from_the_link_register)
{
	set_up("aarch64-linux-gnu-gcc", "aarch64",
	       FUNCTION("leaf", "nop; .cfi_negate_ra_state; nop; .cfi_def_cfa_offset 16; .cfi_offset 30, -8; nop")
		       FUNCTION("caller", "nop") FUNCTION("outer", "nop"),
	       (struct attr){ .sample_type = SAMPLE_REGS_USER, .sample_regs_user = BIT(30) });
	for (uint64_t offset = 0; offset <= 8; offset += 4)
		chain_sample(.chain =
				     WORDS(CONTEXT_KERNEL, KERNEL_IP, CONTEXT_USER, at("leaf", offset), at("outer", 4)),
			     .user_regs = { .mask = BIT(30), .values = WORDS(at("caller", 8) | offset << 45) });
	assert_text(stacks_of(script().out), "[unknown] leaf+0x0 caller+0x7 outer+0x4\n"
					     "[unknown] leaf+0x4 caller+0x7 outer+0x4\n"
					     "[unknown] leaf+0x8 outer+0x4\n");
}

TEST(powerpc_chain_loses_its_stale_entry)
{
	set_up("powerpc64le-linux-gnu-gcc", "ppc64le",
	       ".abiversion 2\n" FUNCTION("leaf", "nop; .cfi_def_cfa_offset 32; nop; .cfi_offset 65, 16; nop;"
						  ".cfi_def_cfa_offset 0; .cfi_register 65, 0; nop") BARE("bare", "nop")
		       FUNCTION("link", "nop") FUNCTION("slot", "nop") FUNCTION("outer", "nop"),
	       (struct attr){ 0 });
	const uint64_t places[] = { at("leaf", 0), at("leaf", 4), at("leaf", 8), at("leaf", 12), at("bare", 0) };
	for (size_t i = 0; i < COUNT_OF(places); i++)
		chain_sample(.chain = WORDS(CONTEXT_USER, places[i], at("link", 4), at("slot", 4), at("outer", 4)));
	assert_text(stacks_of(script().out), "leaf+0x0 link+0x4 slot+0x4 outer+0x4\n"
					     "leaf+0x4 link+0x4 outer+0x4\n"
					     "leaf+0x8 slot+0x4 outer+0x4\n"
					     "leaf+0xc link+0x4 slot+0x4 outer+0x4\n"
					     "bare+0x0 link+0x4 slot+0x4 outer+0x4\n");
	assert_contains(stacks_of(script("--max-stack", "2").out), "\nleaf+0x8 slot+0x4\n");
}

static const char x86_source[] = FUNCTION("simple", "nop")		   /* returns to the word at sp */
	FUNCTION("framed", ".cfi_def_cfa 6, 16; .cfi_offset 6, -16; nop")  /* by the frame pointer */
	FUNCTION("popped", ".cfi_offset 6, -16; nop")			   /* as after pop %rbp */
	FUNCTION("start", ".cfi_undefined 16; nop")			   /* the outermost */
	FUNCTION("stuck", ".cfi_def_cfa_offset 0; .cfi_offset 16, 0; nop") /* its own caller */
	FUNCTION("looping", ".cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff; nop")  /* an endless expression */
	BARE("bare", "nop");

TEST(open_calls_replace_the_user_chain)
{
	set_up("x86_64-linux-gnu-gcc", "x86_64", x86_source,
	       (struct attr){ .sample_type = SAMPLE_BRANCH_STACK, .branch_sample_type = BRANCH_SAMPLE_CALL_STACK });
	build_sample(builder, 0, .pid = PID, .ip = at("simple", 2),
		     .chain = WORDS(CONTEXT_USER, at("simple", 3), 0xbad),
		     .branches = BRANCHES(builder, { at("framed", 5), at("simple", 0) },
					  { at("start", 6), at("framed", 0) }));
	assert_text(stacks_of(script().out), "simple+0x2 framed+0x5 start+0x6\n");
}

static const struct attr copies = {
	.sample_type = SAMPLE_REGS_USER | SAMPLE_STACK_USER,
	.sample_regs_user = BIT(6) | BIT(7) | BIT(8), /* fp, sp and ip */
	.sample_stack_user = COPY_SIZE,
};

static void set_up_copies(const char *arch)
{
	set_up("x86_64-linux-gnu-gcc", arch, x86_source, copies);
}

static void copy_sample(uint64_t ip, uint64_t fp, struct words stack)
{
	struct packer bytes = { 0 };
	pack_words(&bytes, stack);
	chain_sample(.user_regs = { .mask = copies.sample_regs_user, .values = WORDS(fp, STACK, ip) },
		     .stack = packer_bytes(&bytes));
	packer_free(&bytes);
}

TEST(whole_stacks_bring_no_note)
{
	set_up_copies("x86_64");
	build_mmap(builder, .pid = PID, .start = 0x9000000, .length = 0x1000, .path = "//anon");
	uint64_t simple = at("simple", 1), start = at("start", 1);
	copy_sample(simple, 0, WORDS(simple, simple, simple, simple, simple, simple, simple, start));
	copy_sample(0x9000000, STACK + 8, WORDS(0, STACK + 24, at("bare", 1), 0, start));
	copy_sample(at("bare", 1), 0, WORDS(0));
	struct outcome run = script();
	assert_text(
		stacks_of(run.out),
		"simple+0x1 simple+0x0 simple+0x0 simple+0x0 simple+0x0 simple+0x0 simple+0x0 simple+0x0 start+0x0\n"
		"[unknown] bare+0x0 start+0x0\n"
		"bare+0x1\n");
	assert_lacks(run.err, "early");
}

TEST(an_empty_copy_still_gives_the_innermost_frame)
{
	set_up_copies("x86_64");
	copy_sample(at("simple", 1), 0, (struct words){ 0 });
	assert_text(stacks_of(script().out), "simple+0x1\n");
}

TEST(max_stack_counts_unwound_frames_apart)
{
	set_up_copies("x86_64");
	const uint64_t simple = at("simple", 1), stack[] = { htole64(simple), htole64(simple), htole64(simple) };
	chain_sample(.chain = WORDS(CONTEXT_KERNEL, KERNEL_IP, KERNEL_IP, KERNEL_IP),
		     .user_regs = { .mask = copies.sample_regs_user, .values = WORDS(0, STACK, simple) },
		     .stack = { (const uint8_t *)stack, sizeof stack });
	struct outcome run = script("--max-stack", "2");
	assert_text(stacks_of(run.out), "[unknown] [unknown] simple+0x1 simple+0x0\n");
	assert_lacks(run.err, "early");
}

TEST(i386_system_call_is_left_without_the_vdso)
{
	set_up("i686-linux-gnu-gcc", "x86_64", FUNCTION("simple", "nop") FUNCTION("start", ".cfi_undefined 8; nop"),
	       copies);
	build_mmap(builder, .pid = PID, .start = 0x9000000, .length = 0x2000, .path = "[vdso]",
		   .build_id = { { 1 }, 20 });
	const uint32_t stack[6] = { htole32(77), 0, htole32(88), htole32(at("simple", 1)), htole32(at("start", 1)) };
	const uint64_t frame_pointers[] = { STACK, 88, 78 };
	for (size_t i = 0; i < COUNT_OF(frame_pointers); i++)
		chain_sample(.user_regs = { REGS_ABI_32, copies.sample_regs_user,
					    WORDS(frame_pointers[i], STACK, 0x9000500) },
			     .stack = { (const uint8_t *)stack, sizeof stack });
	struct outcome run = script();
	assert_text(stacks_of(run.out), "[unknown] simple+0x0 start+0x0\n[unknown] simple+0x0 start+0x0\n[unknown]\n");
	assert_contains(run.err, "1 stack ends early in [vdso]: the binary is missing");
}

TEST(early_ends_are_summed_by_cause_and_binary)
{
	set_up_copies("x86_64");
	build_mmap(builder, .pid = PID, .start = 0x9000000, .length = 0x1000, .path = "/no/such/library");
	uint64_t simple = at("simple", 1), framed = at("framed", 1), bare = at("bare", 1);
	for (int round = 0; round < 1000; round++) {
		copy_sample(framed, STACK + COPY_SIZE, WORDS(0, 0, 0, 0, 0, 0, 0, 0));
		copy_sample(simple, 0, WORDS(simple));
		copy_sample(at("popped", 0), STACK + 8, WORDS(framed, 0, simple));
		copy_sample(bare, STACK, WORDS(0, 0xbad));
		copy_sample(bare, 12345, WORDS(0));
		copy_sample(simple, 0, WORDS(0x9000010));
		copy_sample(simple, 0, WORDS(0xbad));
		copy_sample(at("stuck", 1), 0, WORDS(at("stuck", 1)));
		copy_sample(at("looping", 1), 0, WORDS(simple));
		build_round(builder);
	}
	struct outcome run = script("--jobs", "1");
	assert_int_equal(run.status, 0);
	assert_int_equal(count_occurrences(run.err, "early"), 7);
	const char *const causes[] = { "1000 stacks end early in %s: the stack copy is too small",
				       "1000 stacks end early in %s: the kernel did not copy",
				       "1000 stacks end early in %s: the sample lacks a register",
				       "2000 stacks end early in %s: the code has no call frame information",
				       "1000 stacks end early in %s: the recording maps no code",
				       "2000 stacks end early in %s: the call frame information is wrong" };
	for (size_t i = 0; i < COUNT_OF(causes); i++)
		assert_contains(run.err, textf(causes[i], program));
	assert_contains(run.err, "1000 stacks end early in /no/such/library: the binary is missing");
	struct outcome threaded = script("--jobs", "5");
	assert_text(threaded.err, run.err);
	assert_text(threaded.out, run.out);
}

TEST(a_sample_within_exec_brings_no_note)
{
	set_up_copies("x86_64");
	chain_sample(.mode = MODE_KERNEL,
		     .user_regs = { .mask = copies.sample_regs_user, .values = WORDS(0, STACK, 0xbad) });
	assert_lacks(script().err, "early");
}

TEST(other_architectures_are_named_as_such)
{
	set_up_copies("sparc64");
	copy_sample(at("simple", 1), 0, WORDS(at("start", 1)));
	assert_contains(script().err, "this architecture cannot be unwound");
}

/* Gives the outcome of `script` for one chain of each length. */
static struct outcome chains_of(uint16_t limit, struct words lengths)
{
	static uint64_t chain[1 + 300] = { CONTEXT_USER };
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN, .sample_max_stack = limit);
	for (size_t i = 1; i < COUNT_OF(chain); i++)
		chain[i] = 0x1000 + i;
	for (uint32_t i = 0; i < lengths.count; i++)
		build_sample(b, 0, .pid = 7, .ip = chain[1], .chain = host_words(chain, 1 + words_at(lengths, i)));
	return run_perfsift("script", "-F", "ip", "-i", builder_save(b, AS_FILE));
}

TEST(every_recorded_frame_is_used_and_a_cut_is_told)
{
	struct outcome deep = chains_of(0, WORDS(127, 300));
	assert_int_equal(count_occurrences(deep.out, "\t"), 427);
	assert_text(deep.err, "");
	assert_contains(chains_of(0, WORDS(126, 127, 127)).err,
			"2 stacks end early in [unknown]: the kernel cut the chain at 127");
	assert_contains(chains_of(200, WORDS(127, 200)).err,
			"1 stack ends early in [unknown]: the kernel cut the chain at the event's");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arm64_leaf_gets_its_caller_from_the_link_register),
		cmocka_unit_test(powerpc_chain_loses_its_stale_entry),
		cmocka_unit_test(open_calls_replace_the_user_chain),
		cmocka_unit_test(whole_stacks_bring_no_note),
		cmocka_unit_test(an_empty_copy_still_gives_the_innermost_frame),
		cmocka_unit_test(max_stack_counts_unwound_frames_apart),
		cmocka_unit_test(i386_system_call_is_left_without_the_vdso),
		cmocka_unit_test(early_ends_are_summed_by_cause_and_binary),
		cmocka_unit_test(a_sample_within_exec_brings_no_note),
		cmocka_unit_test(other_architectures_are_named_as_such),
		cmocka_unit_test(every_recorded_frame_is_used_and_a_cut_is_told),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
