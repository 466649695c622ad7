#include "support/stock.h"

#include "support/etm_trace.h"
#include "support/functions.h"
#include "support/locks.h"
#include "support/scheduled.h"
#include "support/stepped.h"
#include "support/subject.h"
#include "support/syscalls.h"
#include "support/waiting.h"

static const char *example(void)
{
	return fixture_path("../examples/wordcount.data");
}

static const char *spe(void)
{
	return fixture_path("spe/neoverse-n1.data");
}

static const char *branches(void)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_BRANCH_STACK,
		    .branch_sample_type = BRANCH_SAMPLE_ANY);
	build_feature(b, FEATURE_BRANCH_STACK);
	build_functions(b, 7, STRINGS("main", "parse"));
	build_sample(b, 0, .pid = 7, .ip = IN_FUNCTION(1),
		     .branches = BRANCHES(b, { IN_FUNCTION(0), IN_FUNCTION(1), .mispredicted = true, .cycles = 3 }));
	return builder_save(b, AS_FILE);
}

static const char *intel_pt(void)
{
	return step_assembly("function _start; mov $500, %ebx; 1: call parse; dec %ebx; jnz 1b; exit; end _start\n"
			     "function parse; nop; ret; end parse",
			     "-T", "cyc")
		.recording;
}

static const char *coresight(void)
{
	struct builder *b = etm_builder_new(LITTLE, .cpus = 1);
	AUTO(out_free) struct out trace = { 0 };
	build_comm(b, 7, 7, "app");
	build_etm_code(b, 7, 0x1000, CODE(A64_NOP, A64_BNE(-4), A64_RET));
	put_etm_start(&trace, 0x1000, 7);
	put_etm_atoms(&trace, "EEEN");
	build_etm_buffer(b, &trace, .tid = 7);
	return builder_save(b, AS_FILE);
}

static const char *sched(void)
{
	return builder_save(build_schedule(read_text(fixture_path("sched/usual.script")), .order = LITTLE), AS_FILE);
}

static const char *locks(void)
{
	struct builder *b = builder_new(LITTLE);
	uint32_t begin = build_contention_events(b, SAMPLE_CALLCHAIN);
	for (uint32_t event = begin; event < begin + 2; event++)
		build_sample(b, event, .pid = 7, .chain = WORDS(CONTEXT_KERNEL, 0xffffffff81000010),
			     .raw = payload_of(b, event, "lock_addr=0x1000"));
	return builder_save(b, AS_FILE);
}

static const char *syscalls(void)
{
	struct builder *b = syscall_builder(LITTLE, "x86_64", 0);
	build_entry(b, 7, 0, 0, "3,0x1000,16");
	build_return(b, 7, 20000, 0, 16, .cpu = 0);
	return builder_save(b, AS_FILE);
}

static const char *waits(void)
{
	return contended_scene(LITTLE, AS_FILE);
}

static const char *app(void)
{
	static const char *program;
	if (!program)
		program = compile("gcc", "app.c",
				  "#include <time.h>\n"
				  "int main(void) { for (volatile double x = 1; clock() < CLOCKS_PER_SEC / 50;)\n"
				  "  for (int i = 0; i < 100000; i++) x = x * 0.5 + 1; }\n",
				  "-O1", "-g");
	return program;
}

static const char *vectors(void)
{
#ifndef __x86_64__
	skip_because("only x86-64 records vector registers");
#endif
	subject();
	const char *path = fresh_path();
	assert_status(run_record(path, "-e", "cpu-clock", "--user-regs=xmm", app()), 0);
	return path;
}

static const char *recording_of(const char *kind)
{
	static struct {
		const char *kind, *(*make)(void), *path;
	} kinds[] = {
		{ "", example },
		{ "spe", spe },
		{ "branches", branches },
		{ "intel-pt", intel_pt },
		{ "coresight", coresight },
		{ "sched", sched },
		{ "locks", locks },
		{ "syscalls", syscalls },
		{ "waits", waits },
		{ "vectors", vectors },
	};
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (same_text(kinds[i].kind, kind))
			return kinds[i].path = kinds[i].path ?: kinds[i].make();
	fail_msg("there is no recording of the kind '%s'", kind);
	return NULL;
}

const char *stocked_folder(const char *kind)
{
	static const char *filter;
	if (!filter)
		filter = compile("gcc", "keep.c", "int filter_event(void *d, void *s, void *c) { return 0; }\n",
				 "-shared", "-fPIC");
	const char *folder = temp_directory();
	output_of((struct command){
		STRINGS(fixture_path("docs/stock"), PERFSIFT_PROGRAM, recording_of(kind), app(), filter),
		.directory = folder });
	return folder;
}
