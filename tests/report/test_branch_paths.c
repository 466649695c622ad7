/* What is made of the way between the entries of branch stacks, on generated recordings of an assembled program. */
#include <inttypes.h>

#include "support/builder.h"

enum { PID = 7, TEXT = 0x401000 };

/* The instructions. Each is on the line of its number, from 1. */
enum { START, LOOP, SECOND, SKIP, CALL, OVER, BACK, LEAF, RETURN, INSTRUCTIONS };

#define ASSEMBLY(skip, call, jump)                                                                                     \
	".file 1 \"demo.c\"\n.text\n.globl main; .type main,%function\n"                                               \
	"main: .loc 1 1; nop\n1: .loc 1 2; nop\n.loc 1 3; nop\n.loc 1 4; " skip " 2f\n.loc 1 5; " call " leaf\n"       \
	"2: .loc 1 6; nop\n.loc 1 7; " jump " 1b\n.size main,.-main\n"                                                 \
	".type leaf,%function\nleaf: .loc 1 8; nop\n.loc 1 9; ret\n.size leaf,.-leaf\n"

struct machine {
	const char *arch, *compiler, *assembly;
	uint8_t offsets[INSTRUCTIONS];
	const char *program;
};

static struct machine x86 = {
	"x86_64", "x86_64-linux-gnu-gcc", ASSEMBLY("jne", "call", "jmp"), { 0, 1, 2, 3, 5, 10, 11, 13, 14 }
};
static struct machine arm64 = {
	"aarch64", "aarch64-linux-gnu-gcc", ASSEMBLY("b.ne", "bl", "b"), { 0, 4, 8, 12, 16, 20, 24, 28, 32 }
};
static const struct machine *machine;

#define AT(instruction) ((uint64_t)TEXT + machine->offsets[instruction])
#define WENT(from, to, ...)                                                                                            \
	{                                                                                                              \
		AT(from), AT(to), __VA_ARGS__                                                                          \
	}
#define rows_of(path, ...) squeeze(without_comments(perfsift_output("report", "-q", "-i", path, __VA_ARGS__)))

static struct builder *builder_on(struct machine *chosen, uint64_t fields, uint64_t kinds)
{
	if (!chosen->program)
		chosen->program = compile(chosen->compiler, "demo.s", chosen->assembly, "-nostdlib", "-static",
					  "-Wl,--build-id,-e,main,-Ttext=0x401000");
	machine = chosen;
	struct builder *b = builder_new(LITTLE);
	b->arch = machine->arch;
	build_event(b, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_BRANCH_STACK | fields,
		    .branch_sample_type = kinds);
	build_comm(b, PID, PID, "demo");
	build_program(b, PID, machine->program, 0);
	return b;
}

/* One round of the loop that calls leaf, in which the longest block takes `cycles`. */
static const char *one_round(uint16_t cycles)
{
	struct builder *b = builder_on(&x86, 0, BRANCH_SAMPLE_ANY);
	build_sample(b, 0, .pid = PID, .ip = AT(SECOND),
		     .branches = BRANCHES(b, WENT(BACK, LOOP, .predicted = true, .cycles = 1),
					  WENT(RETURN, OVER, .mispredicted = true, .cycles = 10),
					  WENT(CALL, LEAF, .predicted = true, .cycles = cycles),
					  WENT(BACK, LOOP, .predicted = true, .cycles = 1)));
	return builder_save(b, AS_FILE);
}

TEST(the_path_is_printed_as_by_perf)
{
	const char *path = one_round(8);
	assert_text(perfsift_output("script", "-i", path, "-F", "brstackinsn"),
		    "\n\tmain+11:\n"
		    "\t000000000040100b\tinsn: eb f4                   \t# PRED 1 cycles [1]\n"
		    "\t0000000000401001\tinsn: 90 \n\t0000000000401002\tinsn: 90 \n\t0000000000401003\tinsn: 75 05 \n"
		    "\t0000000000401005\tinsn: e8 03 00 00 00          \t# PRED 8 cycles [9] 0.50 IPC\n"
		    "\tleaf:\n\t000000000040100d\tinsn: 90 \n"
		    "\t000000000040100e\tinsn: c3                      \t# MISPRED 10 cycles [19] 0.20 IPC\n"
		    "\tmain+10:\n\t000000000040100a\tinsn: 90 \n"
		    "\t000000000040100b\tinsn: eb f4                   \t# PRED 1 cycles [20] 2.00 IPC\n"
		    "\t0000000000401001\tinsn: 90 \n\t0000000000401002\tinsn: 90 \n\n");
	assert_text(squeeze(without_comments(perfsift_output("script", "-i", path, "-F", "brstackinsnlen,brstackdisasm",
							     "--max-blocks", "1"))),
		    "leaf+1:\n000000000040100e ret ilen: 1 # MISPRED 10 cycles [10]\nmain+10:\n000000000040100a nop "
		    "ilen: 1\n"
		    "000000000040100b jmp 401001 <main+0x1> ilen: 2 # PRED 1 cycles [11] 2.00 IPC\n"
		    "0000000000401001 nop ilen: 1\n0000000000401002 nop ilen: 1\n");
}

TEST(a_path_ends_where_it_does_not_fit_the_code)
{
	struct builder *b = builder_on(&x86, 0, BRANCH_SAMPLE_ANY);
	build_sample(b, 0, .pid = PID, .ip = AT(RETURN),
		     .branches = BRANCHES(b, { AT(CALL) + 1, AT(OVER) }, WENT(BACK, SKIP)));
	assert_contains(squeeze(perfsift_output("script", "-i", builder_save(b, AS_FILE), "-F", "brstackinsn")),
			"insn: e8 03 00 00 00\nmismatch of LBR data and executable\n000000000040100a insn: 90\n"
			"000000000040100b insn: eb f4\n... not reaching sample ...\n");
}

TEST(filtered_stacks_have_no_blocks)
{
	enum { ONLY_CALLS = 1 << 4 };
	struct builder *b = builder_on(&x86, 0, ONLY_CALLS);
	build_sample(b, 0, .pid = PID, .ip = AT(LEAF), .branches = BRANCHES(b, WENT(CALL, LEAF, .cycles = 5)));
	const char *path = builder_save(b, AS_FILE);
	const struct outcome outcomes[] = { run_perfsift("script", "-i", path, "-F", "brstackinsn"),
					    run_perfsift("report", "-i", path, "--total-cycles"),
					    run_perfsift("diff", "-c", "cycles", path, path) };
	for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
		assert_int_equal(outcomes[i].status, 1);
		assert_contains(outcomes[i].err, "-j any");
	}
}

TEST(blocks_have_cycles_and_ipc)
{
	const char *path = one_round(8);
	/* The means are 10, 8 and 1. */
	assert_text(rows_of(path, "--total-cycles"),
		    "50.00% 10 52.63% 10 [demo.c:8 -> demo.c:9] demo\n"
		    "40.00% 8 42.11% 8 [demo.c:2 -> demo.c:5] demo\n10.00% 2 5.26% 1 [demo.c:6 -> demo.c:7] demo\n");
	/* Six of main's seven instructions, in nine cycles. */
	assert_text(rows_of(path, "-b", "-s", "symbol"),
		    "75.00% [.] main 0.67 [ 85.7%]\n25.00% [.] leaf 0.20 [100.0%]\n");
	const char *compact = squeeze(perfsift_output("annotate", "--stdio2", "--no-source", "-q", "-i", path));
	assert_contains(compact, "Percent IPC Cycle nop\n");
	assert_contains(compact, "\n0.50 8 → call leaf\n");
	assert_contains(compact, "\n2.00 1 ↑ jmp 1\n");
}

TEST(a_block_without_a_start_has_no_range)
{
	struct builder *b = builder_on(&x86, 0, BRANCH_SAMPLE_ANY);
	build_sample(b, 0, .pid = PID, .ip = AT(LOOP), .branches = BRANCHES(b, WENT(BACK, LOOP, .cycles = 2500)));
	const char *path = builder_save(b, AS_FILE);
	assert_text(rows_of(path, "--total-cycles"), "100.00% 2.5K 100.00% 2.5K [?? -> demo.c:7] demo\n");
	assert_text(rows_of(path, "-b", "-s", "symbol"), "100.00% [.] main - -\n");
}

TEST(diff_pairs_blocks)
{
	const char *before = one_round(8), *after = one_round(3);
	assert_contains(squeeze(perfsift_output("diff", "-q", "-c", "cycles", before, before, after)),
			"100.00% [demo.c:2 -> demo.c:5] 0 [demo.c:2 -> demo.c:5] -5 demo");
	assert_text(
		squeeze(perfsift_output("diff", "-q", "-c", "cycles", before, after)),
		"100.00% [demo.c:2 -> demo.c:5] -5 demo [.] main\n100.00% [demo.c:6 -> demo.c:7] 0 demo [.] main\n");
	assert_text(squeeze(perfsift_output("diff", "-q", "-c", "cycles", before, one_round(0))),
		    "100.00% [demo.c:6 -> demo.c:7] 0 demo [.] main\n");
}

TEST(a_block_goes_on_past_a_branch_that_was_not_taken)
{
	struct builder *b = builder_on(&arm64, 0, BRANCH_SAMPLE_ANY);
	/* SPE gives the target that such a branch would have had. */
	build_sample(b, 0, .pid = PID, .ip = AT(LEAF),
		     .branches = BRANCHES(b, WENT(CALL, LEAF, .predicted = true, .cycles = 2),
					  WENT(SKIP, OVER, .not_taken = true, .cycles = 6), WENT(BACK, LOOP)));
	build_sample(b, 0, .pid = PID, .ip = AT(OVER),
		     .branches = BRANCHES(b, WENT(SKIP, OVER, .mispredicted = true), WENT(BACK, LOOP)));
	const char *path = builder_save(b, AS_FILE);
	assert_text(rows_of(path, "--total-cycles"), "100.00% 8 100.00% 8 [demo.c:2 -> demo.c:5] demo\n");
	const char *listing = squeeze(perfsift_output("annotate", "--stdio", "--no-source", "-q", "-i", path));
	assert_contains(listing, "401004: nop # +100.00%\n");
	assert_contains(listing, "<main+0x14> # -50.00% (p:0.00%)\n");
	assert_contains(listing, "<leaf> # -100.00% (p:100.00%)\n");
	assert_contains(listing, "401014: nop\n");
	assert_contains(rows_of(path, "--branch-history", "-s", "dso", "-g", "folded"),
			"50.00% leaf demo.c:8;main demo.c:5;main demo.c:2;main demo.c:7\n");
	assert_contains(squeeze(perfsift_output("script", "-i", path, "-F", "brstackinsn")),
			"# NOT_TAKEN 6 cycles [6] 0.50 IPC\n0000000000401010 ");
}

/* The loop goes round `rounds` times without a call, and then calls. */
static void add_history(struct builder *b, uint32_t rounds, bool mispredicted)
{
	struct branch branches[16] = { WENT(CALL, LEAF, mispredicted, !mispredicted, .abort = mispredicted,
					    .cycles = mispredicted ? 30 : 10) };
	for (uint32_t i = 0; i < rounds; i++) {
		branches[1 + 2 * i] = (struct branch)WENT(BACK, LOOP, .predicted = true, .cycles = 1);
		branches[2 + 2 * i] = (struct branch)WENT(SKIP, OVER, .predicted = true, .cycles = 2);
	}
	branches[1 + 2 * rounds] = (struct branch)WENT(RETURN, OVER, .cycles = 4);
	build_sample(b, 0, .pid = PID, .ip = AT(LEAF), .chain = WORDS(CONTEXT_USER, AT(LEAF), AT(OVER)),
		     .branches = branches_of(b, branches, 2 + 2 * rounds));
}

TEST(a_history_shows_a_loop_once_and_then_the_call_chain)
{
	struct builder *b = builder_on(&x86, SAMPLE_CALLCHAIN, BRANCH_SAMPLE_ANY);
	add_history(b, 2, false);
	add_history(b, 6, true);
	const char *path = builder_save(b, AS_FILE);
	/* 17 of 18 predictions were right, and 20 branches took 72 cycles. */
	assert_text(rows_of(path, "--branch-history"),
		    "100.00% demo.c:8 [.] leaf demo 94.4% 1 3 - -\n|\n"
		    "---leaf demo.c:8 (predicted:50.0% abort:50.0%)\nmain demo.c:5 (cycles:20)\n"
		    "main demo.c:2\nmain demo.c:7 (cycles:1)\nmain demo.c:6\nmain demo.c:4 (cycles:2)\n"
		    "main demo.c:6\nleaf demo.c:9 (cycles:4 iter:3 avg_cycles:3)\n"
		    "leaf demo.c:8 (calltrace)\nmain demo.c:5 (calltrace)\n");
	assert_contains(rows_of(path, "--branch-history", "-g", "caller"),
			"---main demo.c:5 (calltrace)\nleaf demo.c:8 (calltrace)\nleaf demo.c:9 (cycles:4 iter:3 "
			"avg_cycles:3)\nmain demo.c:6\n");
	assert_text(rows_of(path, "-s", "dso", "-g", "folded,branch", "--max-stack", "1"),
		    "100.00% demo\n100.00% leaf;main;leaf\n");
	assert_int_equal(run_perfsift("report", "-i", path, "--branch-history", "--children").status, 2);
}

enum { STEPS = 3000, DEPTH = 6, CYCLES_EACH = 2 };

struct walk {
	uint8_t path[STEPS];
	struct branch stack[DEPTH];
	uint32_t times[DEPTH], count; /* where in the path each entry is */
};

static void push(struct walk *walk, uint32_t time, bool not_taken)
{
	memmove(walk->stack + 1, walk->stack, (DEPTH - 1) * sizeof *walk->stack);
	memmove(walk->times + 1, walk->times, (DEPTH - 1) * sizeof *walk->times);
	walk->stack[0] =
		(struct branch){ AT(walk->path[time]), AT(not_taken ? OVER : walk->path[time + 1]),
				 .not_taken = not_taken, .cycles = (uint16_t)(CYCLES_EACH * (time - walk->times[0])) };
	walk->times[0] = time;
	walk->count = MIN(walk->count + 1, DEPTH);
}

/* Runs the program with random decisions, and writes the addresses that each sample's stack spans. */
static void run_randomly(struct builder *b, uint64_t seed, bool with_not_taken, struct out *truth)
{
	static const uint8_t after[INSTRUCTIONS] = { LOOP, SECOND, SKIP, CALL, LEAF, BACK, LOOP, RETURN, OVER };
	struct walk walk = { { START } };
	for (uint32_t time = 0; time + 1 < STEPS; time++) {
		uint8_t now = walk.path[time], next = now == SKIP && next_random(&seed) % 3 ? OVER : after[now];
		walk.path[time + 1] = next;
		if (next != now + 1 || (now == SKIP && with_not_taken))
			push(&walk, time, next == now + 1);
		if (!walk.count || next_random(&seed) % 8)
			continue;
		build_sample(b, 0, .pid = PID, .ip = AT(next), .branches = branches_of(b, walk.stack, walk.count));
		for (uint32_t at = walk.times[walk.count - 1]; at <= time + 1; at++)
			out_printf(truth, "%016" PRIx64 "\n", AT(walk.path[at]));
	}
}

static void check_random_run(struct machine *chosen, uint64_t seed, bool with_not_taken)
{
	struct builder *b = builder_on(chosen, 0, BRANCH_SAMPLE_ANY);
	AUTO(out_free) struct out truth = { 0 };
	AUTO(out_free) struct out printed = { 0 };
	run_randomly(b, seed, with_not_taken, &truth);
	const char *path = builder_save(b, AS_DIRECTORY),
		   *text = perfsift_output("script", "-i", path, "-F", "brstackinsn");
	for (const char *at = text; (at = strstr(at, "\n\t0000")); at++)
		out_printf(&printed, "%.16s\n", at + 2);
	assert_text(out_string(&printed), out_string(&truth));
	assert_int_equal(count_occurrences(text, " IPC"), count_occurrences(text, " 0.50 IPC"));
	assert_int_equal(count_occurrences(rows_of(path, "-b", "-s", "symbol"), " 0.50 ["), 2);
	assert_text(rows_of(path, "--branch-history", "--jobs", "3"), rows_of(path, "--branch-history", "--jobs", "1"));
}

TEST(random_runs_give_their_true_path)
{
	check_random_run(&x86, 1, false);
	check_random_run(&arm64, 2, false);
	check_random_run(&arm64, 3, true);
}

TEST(a_block_of_one_instruction_has_an_ipc)
{
	struct builder *b = builder_on(&x86, 0, BRANCH_SAMPLE_ANY);
	build_sample(b, 0, .pid = PID, .ip = AT(OVER),
		     .branches = BRANCHES(b, WENT(SKIP, OVER, .cycles = 4), { 0 }, WENT(BACK, SKIP)));
	const char *path = builder_save(b, AS_FILE);
	const char *compact = squeeze(perfsift_output("annotate", "--stdio2", "--no-source", "-q", "-i", path));
	assert_contains(compact, "\n0.25 4 ↓ jne a\n");
	assert_contains(compact, "\n100.00 a: nop\n");
	assert_text(rows_of(path, "-s", "dso", "-g", "folded,branch"), "100.00% demo\n100.00% main;main;main;main\n");
}

TEST(a_history_needs_branch_stacks)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles");
	struct outcome outcome = run_perfsift("report", "-i", builder_save(b, AS_FILE), "--branch-history");
	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.err, "record with -b");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_path_is_printed_as_by_perf),
		cmocka_unit_test(a_path_ends_where_it_does_not_fit_the_code),
		cmocka_unit_test(filtered_stacks_have_no_blocks),
		cmocka_unit_test(blocks_have_cycles_and_ipc),
		cmocka_unit_test(a_block_without_a_start_has_no_range),
		cmocka_unit_test(diff_pairs_blocks),
		cmocka_unit_test(a_block_goes_on_past_a_branch_that_was_not_taken),
		cmocka_unit_test(a_history_shows_a_loop_once_and_then_the_call_chain),
		cmocka_unit_test(random_runs_give_their_true_path),
		cmocka_unit_test(a_block_of_one_instruction_has_an_ipc),
		cmocka_unit_test(a_history_needs_branch_stacks),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
