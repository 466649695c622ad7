/* report --calls, annotate --executions and Perfetto's calls. The expected counts follow from the programs' text. */
#include "support/stepped.h"
#include "support/wire.h"

enum { CALLS = 2, PARTIAL, TIME, OWN_TIME, ELAPSED, LONGEST, INSTRUCTIONS, OWN_INSTRUCTIONS, COLUMNS };

struct row {
	uint64_t at[COLUMNS];
};

#define calls_of(recording, ...) perfsift_output("report", "--calls", "-t", ",", "-i", recording, __VA_ARGS__)

static struct row row_of(const char *table, const char *function)
{
	struct row row = { 0 };
	const char *line = strstr(table, textf(",traced,%s\n", function));
	if (!line)
		return row;
	while (line > table && line[-1] != '\n')
		line--;
	for (size_t column = 0; column < COLUMNS; column++, line = strchr(line, ',') + 1)
		row.at[column] = strtoull(line, NULL, 10);
	return row;
}

static void assert_row(const char *table, const char *function, uint64_t calls, uint64_t partial, uint64_t total,
		       uint64_t own)
{
	struct row row = row_of(table, function);
	assert_text(textf("%s %ju %ju %ju %ju", function, row.at[CALLS], row.at[PARTIAL], row.at[INSTRUCTIONS],
			  row.at[OWN_INSTRUCTIONS]),
		    textf("%s %ju %ju %ju %ju", function, calls, partial, total, own));
}

TEST(a_recursion_is_in_the_total_once)
{
	struct stepped traced = step_assembly("function _start; mov $5, %edi; call down; exit; end _start\n"
					      "function down; dec %edi; jz 1f; call down; 1: ret; end down",
					      "-T", "cyc");
	const char *table = calls_of(traced.recording, "-q");
	assert_row(table, "down", 5, 0, 19, 19);
	assert_row(table, "_start", 0, 1, 24, 5);
	struct row down = row_of(table, "down");
	assert_int_equal(down.at[TIME], down.at[OWN_TIME]);
	assert_int_equal(down.at[ELAPSED], down.at[LONGEST]);
}

TEST(calls_end_by_unwinding_and_pass_through_retpolines)
{
	struct stepped traced =
		step_assembly("function _start; mov %rsp, %rbx; call outer; landing: lea far(%rip), %rax; call thunk; "
			      "exit; end _start\n"
			      "function outer; call inner; ud2; end outer\n"
			      "function inner; mov %rbx, %rsp; lea landing(%rip), %rax; jmp *%rax; end inner\n"
			      "function thunk; call 1f; ud2; 1: mov %rax, (%rsp); ret; end thunk\n"
			      "function far; nop; ret; end far",
			      "-T", "cyc");
	const char *table = calls_of(traced.recording, "-q");
	assert_row(table, "outer", 1, 0, 4, 1);
	assert_row(table, "inner", 1, 0, 3, 3);
	assert_row(table, "far", 1, 0, 2, 2);
	assert_row(table, "_start", 0, 1, 16, 7);
}

TEST(functions_that_jump_in_a_circle_do_not_pile_up)
{
	struct stepped traced = step_assembly("function _start; mov $4, %ecx; call ping; exit; end _start\n"
					      "function ping; jmp pong; end ping\n"
					      "function pong; dec %ecx; jnz ping; ret; end pong",
					      "-T", "cyc");
	const char *table = calls_of(traced.recording, "-q");
	assert_row(table, "ping", 4, 0, 13, 4);
	assert_row(table, "pong", 4, 0, 9, 9);
}

/* make-pt spends 900 cycles of 3 GHz in a system call. */
TEST(time_in_the_kernel_has_elapsed_but_was_not_traced)
{
	struct stepped traced = step_assembly("function _start; call asks; exit; end _start\n"
					      "function asks; mov $39, %eax; syscall; ret; end asks",
					      "-T", "cyc");
	struct row asks = row_of(calls_of(traced.recording, "-q"), "asks");
	assert_in_range(asks.at[TIME], 0, 20);
	assert_in_range(asks.at[ELAPSED], 298, 320);
}

enum { FUNCTIONS = 7 };

struct made_function {
	uint64_t own, total, calls;
	uint32_t callee, rounds, tail; /* 0 for none */
};

/* Each function calls, and jumps to, only later ones. */
static const char *make_program(uint64_t *seed, struct made_function *made)
{
	const char *text = "function _start; call fn0; exit; end _start\n";
	for (uint32_t i = FUNCTIONS; i--;) {
		uint32_t later = FUNCTIONS - 1 - i, nops = (uint32_t)(next_random(seed) % 4);
		struct made_function *function = &made[i];
		*function = (struct made_function){ nops + 1, .calls = i == 0 };
		text = textf("%sfunction fn%u; .rept %u; nop; .endr\n", text, i, nops);
		if (later) {
			function->callee = i + 1 + (uint32_t)(next_random(seed) % MIN(later, 2));
			function->rounds = 1 + (uint32_t)(next_random(seed) % 3);
			function->tail = next_random(seed) % 2 ? i + 1 + (uint32_t)(next_random(seed) % later) : 0;
			function->own += 3 + 3 * function->rounds;
			text = textf("%spush %%rbx; mov $%u, %%ebx; 1: call fn%u; dec %%ebx; jnz 1b; pop %%rbx\n", text,
				     function->rounds, function->callee);
		}
		function->total = function->own + (later ? function->rounds * made[function->callee].total : 0) +
				  (function->tail ? made[function->tail].total : 0);
		text = textf("%s%s; end fn%u\n", text, function->tail ? textf("jmp fn%u", function->tail) : "ret", i);
	}
	for (uint32_t i = 0; i + 1 < FUNCTIONS; i++) {
		made[made[i].callee].calls += made[i].calls * made[i].rounds;
		made[made[i].tail].calls += made[i].tail ? made[i].calls : 0;
	}
	return text;
}

TEST(random_programs_are_counted_exactly_across_cpus_and_switches)
{
	for (uint64_t round = 1, seed = 18; round <= 4; round++) {
		struct made_function made[FUNCTIONS];
		struct stepped traced =
			step_assembly(make_program(&seed, made), "-c", "2", "-s", textf("%ju", 7 * round));
		const char *table = calls_of(traced.recording, "--jobs", "3");
		uint64_t own_times = row_of(table, "_start").at[OWN_TIME];
		for (uint32_t i = 0; i < FUNCTIONS; i++) {
			const char *name = textf("fn%u", i);
			assert_row(table, name, made[i].calls, 0, made[i].calls * made[i].total,
				   made[i].calls * made[i].own);
			own_times += row_of(table, name).at[OWN_TIME];
		}
		assert_int_equal(own_times, row_of(table, "_start").at[TIME]);
		assert_text(calls_of(traced.recording, "--jobs", "1"), table);
	}
}

static const char looping[] =
	"function _start; call loops; exit; end _start\n"
	"function loops; mov $400, %ebx; 1: test $3, %bl; jnz 2f; call leaf; 2: dec %ebx; jnz 1b; ret\n"
	"end loops; function leaf; ret; end leaf";

/* Spoils the trace after its second PSB. With each time slice comes a new one. */
static const char *with_gap(const char *recording)
{
	static const char psb[] = "\2\202\2\202\2\202\2\202\2\202\2\202\2\202\2\202", end[] = "\2\43";
	struct span bytes = read_bytes(recording);
	uint8_t *copy = arena_copy(test_arena(), bytes.data, bytes.size), *at = copy;
	for (int i = 0; i < 3; i++) {
		const char *wanted = i < 2 ? psb : end;
		assert_non_null(at = memmem(at, bytes.size - (size_t)(at - copy), wanted, strlen(wanted)));
		at += strlen(wanted);
	}
	for (int i = 0; i < 16; i++)
		at[i] = i % 2 ? 0xff : 2;
	return write_bytes(textf("%s.gap", recording), (struct span){ copy, bytes.size });
}

TEST(a_gap_leaves_open_calls_partial_and_invents_nothing)
{
	struct stepped traced = step_assembly(looping, "-T", "tsc", "-s", "500");
	assert_row(calls_of(traced.recording, "-q"), "loops", 1, 0, 1802, 1702);
	const char *recording = with_gap(traced.recording), *table = calls_of(recording, "--stdio");
	const char *instructions = perfsift_output("script", "-i", recording, "--itrace=i1i", "-F", "ip,sym");
	uint64_t own = count_occurrences(instructions, " loops\n"), leaves = count_occurrences(instructions, " leaf\n");
	assert_in_range(leaves, 1, 99);
	assert_contains(table, "# Gaps that cut open calls short: 1\n");
	assert_row(table, "loops", 1, 2, own + leaves, own);
	assert_int_equal(row_of(table, "loops").at[LONGEST], 0);
	assert_true(row_of(table, "_start").at[INSTRUCTIONS] < own + leaves);
}

TEST(annotate_counts_executions_and_outcomes)
{
	struct stepped traced = step_assembly(looping, "-c", "2", "-s", "70");
	const char *text = squeeze(perfsift_output("annotate", "--executions", "-i", traced.recording, "loops"));
	assert_contains(text, "Executed |");
	assert_contains(text, "\n1 : 40100e: mov $0x190,%ebx\n400 : 401013: test $0x3,%bl\n");
	assert_contains(text, "# taken 75.00% (300 of 400)\n100 : 401018: call");
	assert_contains(text, "# taken 99.75% (399 of 400)\n1 : 401021: ret\n");
}

TEST(without_a_trace_there_is_nothing_to_count)
{
	const char *sampled = fixture_path("../examples/wordcount.data");
	assert_contains(run_perfsift("report", "--calls", "-i", sampled).err, "has no instruction trace");
	assert_contains(run_perfsift("annotate", "--executions", "-i", sampled).err, "has no instruction trace");
	assert_contains(run_perfsift("report", "--calls", "--itrace=b", "-i", sampled).err,
			"does not go with --itrace");
}

/* By the field numbers of Perfetto's perfetto_trace.proto. */
static const char *slices_of(struct span trace)
{
	enum {
		TIMESTAMP = 8,
		TRACK_EVENT = 11,
		INTERNED_DATA = 12,
		EVENT_NAMES = 2,
		ANNOTATIONS = 4,
		TYPE = 9,
		NAME_ID = 10
	};
	const char *text = "";
	struct span names[8] = { 0 };
	each_field(packet, trace, 1) {
		struct wire_field name = nth(nth(packet.bytes, INTERNED_DATA, 0).bytes, EVENT_NAMES, 0);
		struct wire_field edge = nth(packet.bytes, TRACK_EVENT, 0);
		if (name.found)
			names[number(name.bytes, 1) % COUNT_OF(names)] = nth(name.bytes, 2, 0).bytes;
		if (!edge.found)
			continue;
		struct span shown = number(edge.bytes, TYPE) == 1 ? names[number(edge.bytes, NAME_ID) % COUNT_OF(names)]
								  : (struct span){ (const uint8_t *)"end", 3 };
		text = textf("%s%ju %.*s%s, ", text, number(packet.bytes, TIMESTAMP), (int)shown.size,
			     (const char *)shown.data, nth(edge.bytes, ANNOTATIONS, 0).found ? "?" : "");
	}
	return text;
}

TEST(perfetto_gets_the_calls_as_nested_slices)
{
	struct stepped traced = step_assembly("function _start; call outer; exit; end _start\n"
					      "function outer; nop; call leaf; jmp leaf; end outer\n"
					      "function leaf; nop; ret; end leaf",
					      "-T", "none");
	const char *path = temp_path("calls.pftrace");
	assert_contains(run_perfsift("export", "-i", traced.recording, "-o", path).err,
			"each instruction is shown as 1 ns");
	assert_text(slices_of(read_bytes(path)), "0 _start?, 1 outer, 3 leaf, 5 end, 6 leaf, 8 end, 8 end, 11 end?, ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_recursion_is_in_the_total_once),
		cmocka_unit_test(calls_end_by_unwinding_and_pass_through_retpolines),
		cmocka_unit_test(functions_that_jump_in_a_circle_do_not_pile_up),
		cmocka_unit_test(time_in_the_kernel_has_elapsed_but_was_not_traced),
		cmocka_unit_test(random_programs_are_counted_exactly_across_cpus_and_switches),
		cmocka_unit_test(a_gap_leaves_open_calls_partial_and_invents_nothing),
		cmocka_unit_test(annotate_counts_executions_and_outcomes),
		cmocka_unit_test(without_a_trace_there_is_nothing_to_count),
		cmocka_unit_test(perfetto_gets_the_calls_as_nested_slices),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
