/* Whole recordings, through the commands. The setting chooses the command. */
#include <fcntl.h>
#include <glob.h>

#include "cli/commands.h"
#include "fuzz/targets.h"
#include "support/locks.h"
#include "support/pt_trace.h"
#include "support/scheduled.h"
#include "support/spe_trace.h"
#include "support/syscalls.h"
#include "support/waiting.h"

#define SYMBOLS "--symfs", EXAMPLE_SYMFS, "--kallsyms=/dev/null", "--buildid-dir=/dev/null"

static const struct {
	command_function *function;
	const char *words[12];
} commands[] = {
	{ command_report, { "report", "-D", SYMBOLS } },
	{ command_report, { "report", "--header-only", "-I" } },
	{ command_report, { "report", "--stdio", SYMBOLS } },
	{ command_report, { "report", "--stdio", "-H", "--group", "-s", "comm,cpu,time,sym", SYMBOLS } },
	{ command_report, { "report", "--stdio", "-b", SYMBOLS } },
	{ command_report, { "report", "--simd", SYMBOLS } },
	{ command_mem, { "mem", "report", "--stdio", SYMBOLS } },
	{ command_c2c, { "c2c", "report", "--stdio", SYMBOLS } },
	{ command_script, { "script", "--show-mmap-events", "--show-task-events", "--show-switch-events", SYMBOLS } },
	{ command_script, { "script", "-F", "+flags,+addr,+data_src,+weight,+misc", "--itrace=il", SYMBOLS } },
	{ command_evlist, { "evlist", "-v" } },
	{ command_buildid_list, { "buildid-list" } },
	{ command_trace, { "trace", "-S", "--errno-summary", SYMBOLS } },
	{ command_lock_contention, { "lock", "contention", "--stacks", "--stack-skip=0", "--kallsyms=/dev/null" } },
	{ command_lock_report, { "lock", "report", "-c", "--kallsyms=/dev/null" } },
	{ command_report, { "report", "--between=enter,exit", "--nested", SYMBOLS } },
	{ command_report, { "report", "--waits", SYMBOLS } },
	{ command_sched_latency, { "sched", "latency", "-H" } },
	{ command_sched_timehist, { "sched", "timehist", "-SwMVnP", "--state", "--show-prio", SYMBOLS } },
	{ command_sched_timehist, { "sched", "timehist", "-IS", "--time=1.002,1.008", SYMBOLS } },
	{ command_sched_map, { "sched", "map", "--task-name=t1,t3" } },
	{ command_report, { "report", "--stdio", "--latency", "-s", "comm,parallelism,trace_fields", SYMBOLS } },
	{ command_report, { "report", "--stdio", "--branch-history", "--stitch-lbr", SYMBOLS } },
	{ command_report, { "report", "--mmaps" } },
	{ command_inject, { "inject", "--itrace=il", "--time=0%-90%", "-o", "/dev/null" } },
	{ command_export, { "export", "--format=perfetto", "-o", "/dev/null", SYMBOLS } },
	{ command_export, { "export", "--format=html", "-o", "/dev/null", SYMBOLS } },
	{ NULL }, /* the library's streams */
};

static enum sift_status stream_samples(struct sift_recording *recording, struct ArrowArrayStream *stream,
				       struct sift_error *err)
{
	return sift_samples(recording, &(struct sift_query){ sizeof(struct sift_query), .jobs = 1 }, stream, err);
}

static void drain(const char *path, __typeof__(sift_maps) *make_stream)
{
	const struct sift_options options = { sizeof options, EXAMPLE_SYMFS, "/dev/null", .buildid_dir = "/dev/null" };
	struct sift_recording *recording;
	struct ArrowArrayStream stream;
	if (sift_open(path, &options, &recording, NULL) == SIFT_OK &&
	    make_stream(recording, &stream, NULL) == SIFT_OK) {
		for (struct ArrowArray batch; !stream.get_next(&stream, &batch) && batch.release; batch.release(&batch))
			require(batch.length > 0 && batch.children[0]->length == batch.length);
		stream.release(&stream);
	}
	sift_close(recording);
}

void run_on_file(command_function *function, const char *const *words, const char *path)
{
	AUTO(arena_free) struct arena texts = { 0 };
	char *argv[16] = { 0 };
	int argc = 0;
	for (; words[argc]; argc++)
		argv[argc] = arena_string(&texts, words[argc]);
	argv[argc++] = arena_printf(&texts, "--input=%s", path);
	argv[argc++] = arena_string(&texts, "--jobs=1");

	AUTO_CLOSE int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	AUTO(run_free) struct run command;
	run_init(&command);
	command.out = out_to_fd(nowhere);
	struct sift_error err;
	if (function(&command, argc, argv, &err) != SIFT_OK)
		require(err.message[0] && (strstr(err.message, path) || !strstr(err.message, "flag")));
}

static void run(struct span input, uint8_t setting)
{
	static const char *path;
	path = write_bytes(path ? path : temp_path("fuzzed.data"), input);
	const char *const *words = commands[setting % COUNT_OF(commands)].words;
	if (!words[0]) {
		drain(path, stream_samples);
		drain(path, sift_threads);
		drain(path, sift_maps);
		return;
	}
	run_on_file(commands[setting % COUNT_OF(commands)].function, words, path);
}

static struct builder *every_field(enum byte_order order)
{
	struct builder *b = builder_new(order);
	build_event(b, "cycles", .branch_sample_type = 8, .sample_regs_user = 0xff0fff, .sample_stack_user = 32,
		    .sample_type = USUAL_FIELDS | SAMPLE_ADDR | SAMPLE_CALLCHAIN | SAMPLE_BRANCH_STACK | SAMPLE_WEIGHT |
				   SAMPLE_DATA_SRC | SAMPLE_REGS_USER | SAMPLE_STACK_USER | SAMPLE_PHYS_ADDR);
	build_event(b, "faults");
	build_kernel(b, 0xffffffff81000000, 0x100000);
	build_exec(b, 7, "demo");
	build_mmap(b, .pid = 7, .start = 0x400000, .length = 0x4000, .path = "/tmp/perfsift/wordcount");
	build_fork(b, 8, 8, 7, 7);
	static const uint64_t registers[20] = { [6] = 0x7010, [7] = 0x7000, [8] = 0x401100 };
	static const uint8_t stack[32];
	for (uint64_t i = 0; i < 3; i++) {
		build_sample(b, 0, .pid = 7, .ip = 0x401100 + i, .addr = 0x5000 + i, .weight = 9,
			     .data_src = 0x68100142, .chain = WORDS(CONTEXT_USER, 0x401100, 0x401200),
			     .stack = { stack, sizeof stack },
			     .branches = BRANCHES(b, { .from = 0x401110, .to = 0x401200, .cycles = 3 }),
			     .user_regs.values = host_words(registers, COUNT_OF(registers)));
		build_sample(b, 1, .pid = 8, .ip = 0xffffffff81000010);
		build_round(b);
	}
	build_exit(b, 8, 8);
	return b;
}

static struct builder *short_trace(void)
{
	struct builder *b = spe_builder_new(LITTLE, .midrs = { MIDR_NEOVERSE_V2, MIDR_AMPEREONE });
	for (int32_t cpu = 0; cpu < 2; cpu++) {
		AUTO(out_free) struct out trace = { 0 };
		put_spe(&trace, .pc = 0x1000, .op = OP_LOAD, .events = 0x1e, .address = 0x8000, .latency = 20,
			.source = SOURCE(9), .context = 7, .time = 100);
		put_spe(&trace, .pc = 0x1004, .op = OP_BRANCH + 1, .target = 0x1000, .context = 7, .time = 200);
		build_spe_buffer(b, cpu, &trace);
	}
	return b;
}

static struct builder *instruction_trace(void)
{
	struct builder *b = pt_builder_new(.per_cpu = true, .snapshot = true);
	build_record(b, RECORD_AUX, 0, WORDS(0, 60, AUX_TRUNCATED));
	for (int32_t i = 0; i < 3; i++)
		build_pt_buffer(b, i % 2, 0, pt_bytes("psb:3e8 pge:1000 fup:1000 tip:1007 T psb:7d0,1018 ovf"));
	return b;
}

static struct builder *calls_and_waits(void)
{
	struct builder *b = syscall_builder(LITTLE, "x86_64", SAMPLE_CALLCHAIN);
	uint32_t begin = build_contention_events(b, SAMPLE_CALLCHAIN);
	build_exec(b, 7, "demo");
	build_mmap(b, .pid = 7, .start = 0xf7f00000, .length = 0x1000, .path = "[vdso]");
	for (uint32_t i = 0; i < 3; i++) {
		build_entry(b, 7, 10 * i, 5, "16,0x41,0644");
		for (uint32_t event = begin; event <= begin + 1; event++)
			build_sample(b, event, .pid = 7, .time = CALL_TIME(10 * i + event), .cpu = i % 2,
				     .chain = WORDS(CONTEXT_KERNEL, 0xffffffff81000010),
				     .raw = payload_of(b, event, "lock_addr=16"));
		if (i == 1)
			build_record(b, RECORD_LOST, 0, WORDS(EVENT_ID(0), 2));
		build_return(b, 7, 10 * i + 5, 5, -2, .chain = WORDS(CONTEXT_USER, 0x401100));
	}
	return b;
}

static void make_seeds(seed_taker *take)
{
	struct span trace = read_bytes(builder_save(short_trace(), AS_FILE));
	const char *schedule = read_text(fixture_path("sched/usual.script"));
	struct span fields[] = { read_bytes(builder_save(build_schedule(schedule, .stacks = true), AS_FILE)),
				 read_bytes(contended_scene(LITTLE, AS_FILE)),
				 read_bytes(builder_save(calls_and_waits(), AS_FILE)),
				 read_bytes(builder_save(instruction_trace(), AS_FILE)),
				 read_bytes(builder_save(every_field(LITTLE), AS_FILE)),
				 read_bytes(builder_save(every_field(BIG), AS_PIPE)),
				 read_bytes(builder_save(every_field(BIG), AS_COMPRESSED)) };
	for (uint8_t command = 0; command < (uint8_t)COUNT_OF(commands); command++) {
		take(trace, command);
		for (size_t i = 0; i < COUNT_OF(fields); i++)
			take(fields[i], command);
	}
	glob_t recorded;
	require(glob(fixture_path("*/*.data"), 0, NULL, &recorded) == 0);
	for (size_t i = 0; i < recorded.gl_pathc; i++)
		for (uint8_t command = 0; command < 3; command++)
			take(read_bytes(recorded.gl_pathv[i]), command);
	globfree(&recorded);
}

const struct fuzz_target fuzz_container = { "container", run, make_seeds };
