/* Reports of generated recordings with random stacks, against sums that the test takes straight from those stacks. */
#include <inttypes.h>

#include "support/functions.h"

enum { FUNCTIONS = 5, DEEPEST = 6, SAMPLES = 3000, PID = 7 };

/* Outermost first, a letter for each function. Recursion is frequent. */
struct made_sample {
	char calls[DEEPEST + 1];
	uint64_t period, addresses[DEEPEST + 1];
};

static struct made_sample samples[SAMPLES];
static uint64_t periods[FUNCTIONS][6 * 6 * 6 * 6 * 6 * 6];
static const char *root;

/* What a function's row gets of a stack: all if the sample is its own, else the part from its first call on. */
static const char *part_for(char function, const char *calls)
{
	return calls[strlen(calls) - 1] == function ? calls : strchr(calls, function);
}

/* A digit for each call. 0 stands for all of a row's stacks. */
static size_t number_of(const char *calls)
{
	return calls && *calls ? (size_t)(*calls - 'a' + 1) + (FUNCTIONS + 1) * number_of(calls + 1) : 0;
}

static uint64_t period_of(char function, const char *part)
{
	return periods[function - 'a'][number_of(part)];
}

static void add_periods(const struct made_sample *sample)
{
	for (size_t i = 0; i < FUNCTIONS; i++) {
		const char *part = part_for((char)('a' + i), sample->calls);
		periods[i][0] += part ? sample->period : 0;
		periods[i][number_of(part)] += part ? sample->period : 0;
	}
}

static void make_samples(uint64_t seed)
{
	memset(periods, 0, sizeof periods);
	for (struct made_sample *sample = samples; sample < samples + SAMPLES; sample++) {
		size_t depth = 1 + next_random(&seed) % DEEPEST;
		*sample =
			(struct made_sample){ .period = 1 + next_random(&seed) % 1000, .addresses = { CONTEXT_USER } };
		for (size_t at = 0; at < depth; at++) {
			uint64_t function = next_random(&seed) % MIN(at + 2, (size_t)FUNCTIONS);
			sample->calls[at] = (char)('a' + function);
			sample->addresses[depth - at] = IN_FUNCTION(function) + next_random(&seed) % 2;
		}
		add_periods(sample);
	}
}

static const char *recording_of(size_t first, size_t end, enum form form)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN);
	root = build_functions(b, PID, STRINGS("a", "b", "c", "d", "e"));
	for (const struct made_sample *sample = samples + first; sample < samples + end; sample++)
		build_sample(b, 0, .pid = PID, .ip = sample->addresses[1], .period = sample->period,
			     .chain = host_words(sample->addresses, strlen(sample->calls) + 1));
	return builder_save(b, form);
}

/* Every folded line has the right period, and a row's lines leave nothing out. */
static void check_folded_stacks(const char *text)
{
	uint64_t listed[FUNCTIONS] = { 0 };
	char *rest = arena_string(test_arena(), text), function = 0;
	for (char *line; (line = strsep(&rest, "\n")) && *line;) {
		if (strstr(line, "[.] ")) {
			function = line[strlen(line) - 1];
			continue;
		}
		char *names, part[DEEPEST + 1] = "";
		uint64_t period = strtoull(line, &names, 10);
		assert_in_range(strlen(names), 2, 2 * DEEPEST);
		for (size_t at = 0; names[2 * at]; at++)
			part[at] = names[2 * at + 1];
		assert_int_equal(period, period_of(function, part));
		listed[function - 'a'] += period;
	}
	for (size_t i = 0; i < FUNCTIONS; i++)
		assert_int_equal(listed[i], period_of((char)('a' + i), NULL));
}

TEST(call_trees_hold_each_stack_once)
{
	for (uint64_t seed = 1; seed <= 2; seed++) {
		make_samples(seed);
		const char *path = recording_of(0, SAMPLES, AS_FILE);
		check_folded_stacks(
			report_rows("-i", path, "--symfs", root, "-s", "sym", "-g", "folded,0,caller,period"));
	}
}

TEST(children_and_self_are_the_sums_of_the_stacks)
{
	make_samples(3);
	const char *path = recording_of(0, SAMPLES, AS_FILE);
	const char *rows = report_rows("-i", path, "--symfs", root, "-s", "sym", "-g", "none", "--show-total-period");
	uint64_t own[FUNCTIONS] = { 0 }, total = 0;
	for (const struct made_sample *sample = samples; sample < samples + SAMPLES; sample++) {
		own[sample->calls[strlen(sample->calls) - 1] - 'a'] += sample->period;
		total += sample->period;
	}
	for (size_t i = 0; i < FUNCTIONS; i++)
		assert_contains(rows, textf("%.2f%% %.2f%% %" PRIu64 " [.] %c\n",
					    100.0 * (double)period_of((char)('a' + i), NULL) / (double)total,
					    100.0 * (double)own[i] / (double)total, own[i], (char)('a' + i)));
	assert_int_equal(count_occurrences(rows, "\n"), FUNCTIONS);
}

TEST(jobs_forms_and_splitting_change_nothing)
{
	static const char *const views[][2] = {
		{ "comm,dso,sym", "graph" },
		{ "symoff", "fractal,2,callee" },
		{ "addr,time", "flat,1" },
		{ "parent,sym", "graph,address" },
	};
	make_samples(5);
	const char *whole = recording_of(0, SAMPLES, AS_FILE), *packed = recording_of(0, SAMPLES, AS_COMPRESSED_PIPE);
	const char *early = recording_of(0, SAMPLES / 3, AS_FILE), *late = recording_of(SAMPLES / 3, SAMPLES, AS_PIPE);
	for (size_t i = 0; i < COUNT_OF(views); i++) {
#define VIEW "report", "--symfs", root, "-n", "-s", views[i][0], "-g", views[i][1]
		const char *expected = perfsift_output(VIEW, "-i", whole, "--jobs", "1");
		assert_contains(expected, "# Samples: 3K of event 'cycles'");
		assert_text(perfsift_output(VIEW, "-i", whole, "--jobs", "7"), expected);
		assert_text(perfsift_output_from(packed, VIEW, "-i", "-", "--jobs", "3"), expected);
		const char *merged = perfsift_output(VIEW, "-i", early, "-i", late, "--jobs", "1");
		assert_text(perfsift_output(VIEW, "-i", early, "-i", late, "--jobs", "7"), merged);
		/* Equal branches are ordered by address, which several inputs do not share. */
		assert_text(perfsift_output(VIEW, "-g", "none", "-i", early, "-i", late),
			    perfsift_output(VIEW, "-g", "none", "-i", whole));
	}
	check_folded_stacks(
		report_rows("-i", early, "-i", late, "--symfs", root, "-s", "sym", "-g", "folded,0,caller,period"));
}

/* Past 50,000 rows, equal ones keep their order of first appearance. */
TEST(a_very_large_table_has_every_row_in_order)
{
	enum { ROWS = 52000, HOT = 51000 };
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles");
	AUTO(out_free) struct out expected = { 0 };
	out_printf(&expected, "5 %#x\n", ROWS - HOT);
	for (uint32_t i = 0; i < ROWS; i++) {
		build_sample(b, 0, .pid = PID, .ip = ROWS - i, .period = i == HOT ? 5 : 1);
		if (i != HOT)
			out_printf(&expected, "1 %#x\n", ROWS - i);
	}
	assert_text(report_rows("-i", builder_save(b, AS_FILE), "-F", "period,addr", "--jobs", "4"),
		    out_string(&expected));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(call_trees_hold_each_stack_once),
		cmocka_unit_test(children_and_self_are_the_sums_of_the_stacks),
		cmocka_unit_test(jobs_forms_and_splitting_change_nothing),
		cmocka_unit_test(a_very_large_table_has_every_row_in_order),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
