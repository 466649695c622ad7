/* A small program stands in for the kernel, with each architecture's ways to its per-CPU data and its current task. */
#include "support/builder.h"

#define TEXT UINT64_C(0xffffffff81000000)
#define MODULE UINT64_C(0xffffffffc0000000)
enum { SLIDE = 0x3000000 };

static const char header[] =
	"struct list_head { struct list_head *next, *prev; };\n"
	"struct task_struct { long state; int pid; struct list_head tasks; long weight; };\n"
	"struct paca_struct { long lock, data_offset; struct task_struct *task; };\n"
	"struct rq { long clock; unsigned running; };\n"
	"extern struct rq runqueues; extern unsigned long __per_cpu_offset[], this_cpu_off;\n"
	"extern struct task_struct *current_task; struct task_struct *find_task(int pid);\n"
	"#if __x86_64__\n"
	"#define OFFSET ({ unsigned long o; __asm__(\"mov %%gs:this_cpu_off,%0\" : \"=r\"(o)); o; })\n"
	"#define CURRENT ({ struct task_struct *t; __asm__(\"mov %%gs:current_task,%0\" : \"=r\"(t)); t; })\n"
	"#elif __aarch64__\n"
	"#define OFFSET ({ unsigned long o; __asm__(\"mrs %0,tpidr_el1\" : \"=r\"(o)); o; })\n"
	"#define CURRENT ({ unsigned long t; __asm__(\"mrs %0,sp_el0\" : \"=r\"(t)); (struct task_struct *)t; })\n"
	"#else\n"
	"register struct paca_struct *paca __asm__(\"r13\");\n"
	"#define OFFSET paca->data_offset\n#define CURRENT paca->task\n"
	"#endif\n"
	"#define SHIFT(p, by) ({ unsigned long a; __asm__(\"\" : \"=r\"(a) : \"0\"(p)); (__typeof__(p))(a + (by)); })\n"
	"unsigned own_queue(void) { return SHIFT(&runqueues, OFFSET)->running; }\n"
	"long other_queue(long cpu) { return SHIFT(&runqueues, __per_cpu_offset[cpu])->clock; }\n"
	"unsigned allocated(struct rq *q) { return SHIFT(q, OFFSET)->running; }\n"
	"int own_pid(void) { return CURRENT->pid; }\n"
	"long found(int pid) { return find_task(pid)->weight; }\n";

static const char definitions[] =
	"#define PER_CPU __attribute__((section(\".data..percpu\")))\n"
	"PER_CPU struct rq runqueues = { 1 }; PER_CPU unsigned long this_cpu_off = 1;\n"
	"PER_CPU struct task_struct *current_task = (void *)1; unsigned long __per_cpu_offset[8];\n"
	"struct task_struct init_task; struct paca_struct boot_paca;\n"
	"__attribute__((noipa)) struct task_struct *find_task(int pid) { return &init_task + pid; }\n"
	"__asm__(\".text; .globl _text; _text:\");\n";

static const struct machine {
	const char *arch, *tools, *flag;
} machines[] = {
	{ "x86_64", "x86_64-linux-gnu", "-mcmodel=kernel" },
	{ "aarch64", "aarch64-linux-gnu", "-mcmodel=small" },
	{ "ppc64le", "powerpc64le-linux-gnu", "-mcmodel=medium" },
};

static const char *kernel_for(const struct machine *machine)
{
	return compile(textf("%s-gcc", machine->tools), "kernel.c", textf("%s%s", header, definitions), "-O2", "-g",
		       "-w", machine->flag, "-fno-PIE", "-fno-section-anchors", "-static", "-nostdlib",
		       "-Wl,--build-id,-e,0,-Ttext-segment=0xffffffff81000000,--unique=.data..percpu");
}

/* With a sample at each byte of the functions. */
static const char *report_of(const struct machine *machine, const char *kernel, const char *module)
{
	struct builder *builder = builder_new(LITTLE);
	uint64_t text = elf_symbol_address(kernel, "_text") + SLIDE;
	builder->arch = machine->arch;
	build_event(builder, "cycles", .flags = PRECISE);
	build_build_id(builder, MODE_KERNEL, elf_file_build_id(kernel), "[kernel.kallsyms]");
	build_kernel(builder, text, 0x1000);
	if (module)
		build_mmap(builder, .pid = -1, .start = MODULE, .length = 0x1000, .path = module,
			   .build_id = elf_file_build_id(module));
	for (uint64_t offset = 0; offset < 0x200; offset++)
		build_sample(builder, 0, .pid = 1, .ip = (module ? MODULE : text) + offset);
	return squeeze(perfsift_output("report", "-i", builder_save(builder, AS_FILE), "--vmlinux", kernel, "-F",
				       "sym,typeoff", "-s", "sym,typeoff"));
}

static void assert_types(const char *report)
{
	assert_contains(report, "own_queue struct rq +0x8 (running)\n");
	assert_contains(report, "other_queue struct rq +0 (clock)\n");
	assert_contains(report, "allocated struct rq +0x8 (running)\n");
	assert_contains(report, "own_pid struct task_struct +0x8 (pid)\n");
	assert_contains(report, "found struct task_struct +0x20 (weight)\n");
}

TEST(a_moved_kernel_has_types_from_dwarf_and_from_btf_alone)
{
	for (const struct machine *machine = machines; machine < machines + COUNT_OF(machines); machine++) {
		const char *kernel = kernel_for(machine), *btf = temp_path("btf"), *plain = textf("%s.plain", kernel);
		assert_types(report_of(machine, kernel, NULL));
		tool_output("pahole", textf("--btf_encode_detached=%s", btf), kernel);
		tool_output(textf("%s-objcopy", machine->tools), "--strip-debug", textf("--add-section=.BTF=%s", btf),
			    kernel, plain);
		assert_types(report_of(machine, plain, NULL));
	}
}

TEST(a_module_is_linked_to_its_imports)
{
	for (const struct machine *machine = machines; machine < machines + COUNT_OF(machines); machine++) {
		const char *object = compile(textf("%s-gcc", machine->tools), "module.c", header, "-O2", "-g", "-w",
					     machine->flag, "-fno-PIE", "-r", "-nostdlib", "-Wl,--build-id");
		assert_types(
			report_of(machine, kernel_for(machine), write_bytes(temp_path("demo.ko"), read_bytes(object))));
	}
}

TEST(an_arm64_module_lies_behind_its_stubs)
{
	const char *object =
		compile("aarch64-linux-gnu-gcc", "module.s",
			".section .note.gnu.build-id,\"a\",%note; .4byte 4, 8, 3; .asciz \"GNU\"; .8byte 77\n.section "
			".plt,\"ax\"; .byte 0\n.section .code,\"ax\"\n"
			".type one,%function; one: nop; nop; .size one,8; .type two,%function; two: nop; .size two,4\n",
			"-c");
	const char *module = temp_path("stubs.ko");
	tool_output("aarch64-linux-gnu-objcopy", "-R", ".text", object, module);
	tool_output("aarch64-linux-gnu-objcopy", "--rename-section", ".code=.text", module);
	struct builder *builder = builder_new(LITTLE);
	builder->arch = "aarch64";
	build_event(builder, "cycles", .flags = PRECISE);
	build_kernel(builder, TEXT, 0x1000);
	build_mmap(builder, .pid = -1, .start = MODULE, .length = 0x3000, .path = module,
		   .build_id = elf_file_build_id(module));
	build_sample(builder, 0, .pid = 1, .ip = MODULE + 0x1248);
	const char *kallsyms =
		write_text(temp_path("kallsyms"), "ffffffff81000000 T _text\nffffffffc0001240 t one [stubs]\n");
	assert_contains(perfsift_output("script", "-i", builder_save(builder, AS_FILE), "--kallsyms", kallsyms),
			" two+0x0 ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_moved_kernel_has_types_from_dwarf_and_from_btf_alone),
		cmocka_unit_test(a_module_is_linked_to_its_imports),
		cmocka_unit_test(an_arm64_module_lies_behind_its_stubs),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
