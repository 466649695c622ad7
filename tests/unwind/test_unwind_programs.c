/* Stacks of a real program on each architecture, which runs under qemu-user. Its source says what they must be. */
#include <elf.h>
#include <stdio.h>
#include <sys/auxv.h>

#include "support/builder.h"

enum { PID = 7, REGISTER_COUNT = 48 };

static const struct target {
	const char *compiler, *emulator, *arch;
	enum byte_order order;
	uint64_t abi;
} x86_64 = { "x86_64-linux-gnu-gcc", NULL, "x86_64", LITTLE, REGS_ABI_64 },
  i686 = { "i686-linux-gnu-gcc", "qemu-i386", "x86_64", LITTLE, REGS_ABI_32 },
  arm64 = { "aarch64-linux-gnu-gcc", "qemu-aarch64", "aarch64", LITTLE, REGS_ABI_64 },
  arm = { "arm-linux-gnueabihf-gcc", "qemu-arm", "armv7l", LITTLE, REGS_ABI_32 },
  arm_on_arm64 = { "arm-linux-gnueabihf-gcc", "qemu-arm", "aarch64", LITTLE, REGS_ABI_32 },
  ppc64le = { "powerpc64le-linux-gnu-gcc", "qemu-ppc64le", "ppc64le", LITTLE, REGS_ABI_64 },
  s390x = { "s390x-linux-gnu-gcc", "qemu-s390x", "s390x", BIG, REGS_ABI_64 };

#define PLAIN_STACK "fault inner grown compare sorter main "
#define SIGNAL_STACK "fault in_handler handler " PLAIN_STACK
#define NO_TABLES "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"

#define build(target, ...)                                                                                             \
	compile((target).compiler, "samples_itself.c", read_text(fixture_path("unwind/programs/samples_itself.c")),    \
		"-O2", "-Wl,--build-id", __VA_ARGS__)

/* The program ran on this kernel, so its vdso is ours. */
static void map_vdso(struct builder *builder, uint64_t start)
{
	const Elf64_Ehdr *vdso = (const void *)getauxval(AT_SYSINFO_EHDR);
	struct span bytes = { (const void *)vdso, vdso->e_shoff + (size_t)vdso->e_shnum * vdso->e_shentsize };
	build_mmap(builder, .pid = PID, .start = start, .length = round_up(bytes.size, 4096), .path = "[vdso]",
		   .build_id = elf_file_build_id(write_bytes(temp_path("vdso"), bytes)));
}

static void map_files(struct builder *builder, const struct target *target, const char *list)
{
	for (char *line, *rest = (char *)list; (line = strtok_r(NULL, "\n", &rest));) {
		char *path;
		uint64_t bias = strtoull(line, &path, 16);
		if (*++path == '/')
			build_program(builder, PID, path, bias);
		else if (!target->emulator)
			map_vdso(builder, bias);
	}
}

/* The samples are charged to a child that has only forked, and so has no maps of its own. */
static const char *record(const struct target *target, const char *program, const char *mode)
{
	const char *samples = temp_path("samples");
	struct builder *builder = builder_new(target->order);
	builder->arch = target->arch;
	build_event(builder, "cycles",
		    .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN | SAMPLE_REGS_USER | SAMPLE_STACK_USER,
		    .sample_regs_user = BIT(REGISTER_COUNT) - 1, .sample_stack_user = 16384);
	map_files(builder, target,
		  target->emulator ? tool_output(target->emulator, program, mode, samples)
				   : output_of((struct command){ .argv = STRINGS(program, mode, samples) }));
	build_fork(builder, PID + 1, PID + 1, PID, PID);
	for (struct cursor in = cursor_over(read_bytes(samples), target->order == BIG); cursor_left(&in);) {
		struct registers registers = { target->abi, BIT(REGISTER_COUNT) - 1,
					       cursor_words(&in, REGISTER_COUNT) };
		build_sample(builder, 0, .pid = PID + 1, .ip = 1, .user_regs = registers,
			     .stack = cursor_bytes(&in, cursor_u64(&in)));
	}
	return builder_save(builder, AS_FILE);
}

static struct outcome unwind(const struct target *target, const char *program, const char *mode)
{
	struct outcome run =
		run_perfsift("script", "-F", "ip,sym,dso", "--no-inline", "-i", record(target, program, mode));
	assert_int_equal(run.status, 0);
	return run;
}

/* The names of the program's own functions in a stack: those of the C library vary with its version. */
static const char *own_frames(const char *stack)
{
	const char *names = "";
	for (char *line, *rest = arena_string(test_arena(), stack); (line = strtok_r(NULL, "\n", &rest));) {
		char name[64];
		if (sscanf(line, "%*s %63[^. ]", name) == 1 &&
		    strstr(" stepped stepper " SIGNAL_STACK, textf(" %s ", name)))
			names = textf("%s%s ", names, name);
	}
	return names;
}

static void check_stack(const struct target *target, const char *program, const char *mode, const char *expected)
{
	struct outcome run = unwind(target, program, mode);
	if (!same_text(own_frames(run.out), expected) || !strstr(run.out, "qsort"))
		fail_msg("wanted %s, not\n%s%s", expected, run.out, run.err);
}

static void check_both_stacks(const struct target *target, const char *program)
{
	check_stack(target, program, "plain", PLAIN_STACK);
	/* The signal return of powerpc is described by the vdso, which qemu-user lacks. */
	if (target != &ppc64le)
		check_stack(target, program, "signal", SIGNAL_STACK);
}

static void check_tables(const struct target *target)
{
	const char *program = build(*target, "-static");
	check_both_stacks(target, program);
	assert_lacks(unwind(target, program, "plain").err, "early");
	check_both_stacks(target, build(*target, "-static", "-g", NO_TABLES));
}

TEST(x86_64_tables)
{
	check_tables(&x86_64);
	check_both_stacks(&x86_64, build(x86_64, "-DOWN_SIGNAL_RETURN"));
}

TEST(i386_tables)
{
	check_tables(&i686);
}

TEST(arm64_tables)
{
	check_tables(&arm64);
}

TEST(ppc64le_tables)
{
	check_tables(&ppc64le);
}

TEST(s390x_tables)
{
	check_tables(&s390x);
}

TEST(arm_tables)
{
	check_both_stacks(&arm, build(arm, "-static", "-mthumb", "-funwind-tables"));
	check_both_stacks(&arm_on_arm64, build(arm, "-static", "-marm", "-g"));
}

TEST(arm64_signed_return_addresses)
{
	check_both_stacks(&arm64, build(arm64, "-static", "-mbranch-protection=pac-ret+leaf"));
}

/* fault() makes no frame, so the chain passes over inner(). Beyond compare() the library's tables take over. */
TEST(frame_chains_stand_in_for_tables)
{
	const char *expected = "fault grown compare sorter main ";
	check_stack(&x86_64, build(x86_64, NO_TABLES, "-fno-omit-frame-pointer"), "plain", expected);
	check_stack(&arm64, build(arm64, "-static", NO_TABLES, "-mbranch-protection=pac-ret"), "plain", expected);
	check_stack(&ppc64le, build(ppc64le, "-static", NO_TABLES), "plain", expected);
}

static void check_every_step(const struct target *target, const char *program)
{
	struct outcome run = unwind(target, program, "steps");
	assert_lacks(run.err, textf("early in %s", program));
	size_t within = 0, hidden = 0;
	for (const char *stack = run.out, *end; (end = strstr(stack, "\n\n")); stack = end + 2) {
		const char *text = textf("%.*s", (int)(end - stack), stack), *names = own_frames(text);
		/* The resolver's frame hangs on a register that the epilogue of its callee hides. */
		if (!*names && strstr(text, "ld-linux") && count_occurrences(text, "\t") == 2) {
			hidden++;
			continue;
		}
		bool must_be_within = strstr(text, "getppid") || strstr(text, "clock_gettime") || strstr(text, "_dl_");
		within += starts_with(names, "stepped ");
		if (!same_text(names, "stepped stepper main ") &&
		    (must_be_within || !same_text(names, "stepper main ")))
			fail_msg("a wrong stack:\n%s", text);
	}
	assert_true(within > 20 && hidden < 20);
	assert_contains(run.out, "([vdso])");
}

static void check_linker(const char *linker)
{
	need_tool(textf("ld.%s", linker));
	const char *choice = textf("-fuse-ld=%s", linker);
	const char *program = build(x86_64, choice, "-Wl,-z,lazy");
	check_both_stacks(&x86_64, program);
	check_every_step(&x86_64, program);
	check_every_step(&x86_64, build(x86_64, choice, "-no-pie", "-Wl,-z,now"));
}

TEST(linked_by_bfd)
{
	check_linker("bfd");
}

TEST(linked_by_gold)
{
	check_linker("gold");
}

TEST(linked_by_lld)
{
	check_linker("lld");
}

TEST(linked_by_mold)
{
	check_linker("mold");
}

TEST(section_headers_are_not_needed)
{
	const char *program = build(x86_64, "-static", "-Wl,--eh-frame-hdr");
	const char *recording = record(&x86_64, program, "signal");
	const char *expected = perfsift_output("script", "-F", "ip", "--no-inline", "-i", recording);
	assert_true(count_occurrences(expected, "\n") > 10);
	struct span bytes = read_bytes(program);
	Elf64_Ehdr *header = (void *)bytes.data;
	header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
	write_bytes(program, bytes);
	assert_text(perfsift_output("script", "-F", "ip", "--no-inline", "-i", recording), expected);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(i386_tables),
		cmocka_unit_test(arm64_tables),
		cmocka_unit_test(ppc64le_tables),
		cmocka_unit_test(s390x_tables),
		cmocka_unit_test(arm_tables),
		cmocka_unit_test(arm64_signed_return_addresses),
#ifdef __x86_64__ /* these run their programs natively */
		cmocka_unit_test(x86_64_tables),
		cmocka_unit_test(frame_chains_stand_in_for_tables),
		cmocka_unit_test(linked_by_bfd),
		cmocka_unit_test(linked_by_gold),
		cmocka_unit_test(linked_by_lld),
		cmocka_unit_test(linked_by_mold),
		cmocka_unit_test(section_headers_are_not_needed),
#endif
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
