#include "support/scheduled.h"

#include "support/test.h"

#define KERNEL UINT64_C(0xffffffff81000000)

enum { SWITCH, WAKING, MIGRATE, RUNTIME, NAMED_THREADS = 9 };

struct line {
	uint64_t time;
	int32_t cpu, tid;
	const char *verb;
	int32_t values[3];
};

const char *schedule_kallsyms(void)
{
	return write_text(temp_path("sched.kallsyms"),
			  "ffffffff81000000 T _text\nffffffff81000100 T __schedule\nffffffff81000200 T schedule\n"
			  "ffffffff81000300 T even\nffffffff81000400 T odd\nffffffff81000500 T entry\n"
			  "ffffffff81000600 T end\n");
}

static void add_tracepoints(struct builder *b, const struct schedule_options *options)
{
	const char *states = options->state_names
				     ?: "{ 1, \"S\" }, { 2, \"D\" }, { 4, \"T\" }, { 8, \"t\" }, { 16, \"X\" }, "
					"{ 32, \"Z\" }, { 64, \"P\" }, { 128, \"I\" }";
	uint64_t more = options->stacks ? SAMPLE_CALLCHAIN : 0;
	build_tracepoint(b, "sched:sched_switch",
			 "char prev_comm[16]; pid_t prev_pid; int prev_prio; long prev_state; char next_comm[16]; "
			 "pid_t next_pid; int next_prio",
			 textf("\"prev_comm=%%s prev_state=%%s\", REC->prev_comm, REC->prev_state & 255 ? "
			       "__print_flags(REC->prev_state & 255, \"|\", %s) : \"R\"",
			       states),
			 more);
	const char *print = "\"pid=%d\", REC->pid";
	build_tracepoint(b, "sched:sched_waking", "char comm[16]; pid_t pid; int prio; int target_cpu", print, more);
	build_tracepoint(b, "sched:sched_migrate_task",
			 "char comm[16]; pid_t pid; int prio; int orig_cpu; int dest_cpu", print, more);
	build_tracepoint(b, "sched:sched_stat_runtime", "__data_loc char[] comm; pid_t pid; u64 runtime", print, more);
}

static const char *party(const struct schedule_options *options, const char *prefix, int32_t tid)
{
	const char *name = tid > NAMED_THREADS ? "raw" : tid ? textf("t%d", tid) : "swapper";
	return textf("%scomm=%s %spid=%d", prefix, name, prefix, tid ? tid + options->namespace_shift : 0);
}

static void add_traced(struct builder *b, const struct line *line, uint32_t event, const char *fields)
{
	build_sample(b, event, .pid = line->tid, .cpu = line->cpu, .time = line->time, .ip = KERNEL + 0x110,
		     .raw = payload_of(b, event, "%s", fields),
		     .chain = WORDS(CONTEXT_KERNEL, KERNEL + 0x110, KERNEL + 0x210,
				    KERNEL + (line->tid % 2 ? 0x410 : 0x310), KERNEL + 0x510));
}

static void add_line(struct builder *b, const struct schedule_options *options, const struct line *line)
{
	const int32_t *values = line->values;
	b->now = line->time;
	b->cpu = line->cpu;
	if (same_text(line->verb, "switch"))
		add_traced(b, line, SWITCH,
			   textf("%s prev_prio=%d prev_state=%d %s next_prio=%d", party(options, "prev_", line->tid),
				 100 + line->tid, values[0], party(options, "next_", values[1]),
				 values[2] ?: 100 + values[1]));
	else if (same_text(line->verb, "wake"))
		add_traced(b, line, WAKING, party(options, "", values[0]));
	else if (same_text(line->verb, "migrate"))
		add_traced(b, line, MIGRATE,
			   textf("%s orig_cpu=%d dest_cpu=%d", party(options, "", values[0]), values[1], values[2]));
	else if (same_text(line->verb, "ran"))
		add_traced(b, line, RUNTIME, textf("%s runtime=%d", party(options, "", line->tid), values[0]));
	else if (same_text(line->verb, "lost"))
		build_record(b, RECORD_LOST, 0, WORDS(EVENT_ID(SWITCH), (uint64_t)values[0]));
	else if (same_text(line->verb, "fork"))
		build_fork(b, values[0], values[0], line->tid, line->tid);
	else if (same_text(line->verb, "exit"))
		build_exit(b, line->tid, line->tid);
	else
		fail_msg("unknown verb %s", line->verb);
}

static struct line parse_line(char *text)
{
	struct line line = { .time = NS_PER_SECOND + (uint64_t)(strtod(text, &text) * 1e6 + 0.5) };
	line.cpu = (int32_t)strtol(text, &text, 10);
	line.tid = (int32_t)strtol(text, &text, 10);
	text++;
	line.verb = strsep(&text, " ");
	for (size_t i = 0; text && i < COUNT_OF(line.values); i++)
		line.values[i] = (int32_t)strtol(text, &text, 10);
	return line;
}

struct builder *schedule_from(const char *script, struct schedule_options options)
{
	struct builder *b = builder_new(options.order);
	b->cpu_count = options.cpus ?: 2;
	add_tracepoints(b, &options);
	build_kernel(b, KERNEL, 0x1000);
	for (int32_t tid = 1; tid <= NAMED_THREADS; tid++)
		build_comm(b, tid, tid, textf("t%d", tid));
	char *rest = arena_string(test_arena(), script);
	for (char *text; (text = strsep(&rest, "\n")) && *text;) {
		struct line line = parse_line(text);
		add_line(b, &options, &line);
	}
	return b;
}
