/* --stitch-lbr, on generated recordings of a processor with four registers for open calls. */
#include "support/functions.h"

enum { PID = 7, REGISTERS = 4, FUNCTIONS = 10 };

static const char *root;

static struct builder *lbr_builder(enum byte_order order)
{
	struct builder *b = builder_new(order);
	build_event(b, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN | SAMPLE_BRANCH_STACK,
		    .branch_sample_type = BRANCH_SAMPLE_CALL_STACK | BRANCH_SAMPLE_HW_INDEX);
	struct packer *capabilities = build_feature(b, FEATURE_CPU_PMU_CAPS);
	pack_u32(capabilities, 1);
	pack_feature_string(capabilities, "branches");
	pack_feature_string(capabilities, "4");
	root = build_functions(b, PID, STRINGS("a", "b", "c", "d", "e", "f", "g", "h", "i", "j"));
	return b;
}

/* `stack` has a letter for each function, the outermost first. Only the last `kept` calls are in the registers. */
static void add_stack(struct builder *b, int32_t tid, const char *stack, size_t kept)
{
	size_t calls = strlen(stack) - 1;
	struct branch branches[REGISTERS];
	for (size_t i = 0; i < kept; i++)
		branches[i] =
			(struct branch){ IN_FUNCTION(stack[calls - 1 - i] - 'a'), IN_FUNCTION(stack[calls - i] - 'a') };
	struct branch_stack recorded = branches_of(b, branches, kept);
	recorded.hw_index = calls % REGISTERS;
	uint64_t ip = IN_FUNCTION(stack[calls] - 'a');
	build_sample(b, 0, .pid = PID, .tid = tid, .ip = ip, .chain = WORDS(CONTEXT_USER, ip), .branches = recorded);
}

#define folded(path, ...)                                                                                              \
	report_rows("-i", path, "--symfs", root, "--no-children", "-s", "dso", "-g", "folded,0,caller,count",          \
		    __VA_ARGS__)

TEST(lost_calls_come_from_the_sample_before_of_the_same_thread)
{
	for (enum byte_order order = LITTLE; order <= BIG; order++) {
		struct builder *b = lbr_builder(order);
		add_stack(b, PID, "abcde", 4);
		add_stack(b, PID + 1, "abcdef", 4);
		add_stack(b, PID, "abcdefg", 4);
		add_stack(b, PID, "abcdefghi", 4);
		add_stack(b, PID, "abcdefj", 2);
		/* The call from e to f is in another register here. */
		add_stack(b, PID, "bcdefj", 2);
		const char *path = builder_save(b, AS_FILE), *text = folded(path, "--stitch-lbr");
		static const char *const stacks[] = { "a;b;c;d;e",	   "b;c;d;e;f",	    "a;b;c;d;e;f;g",
						      "a;b;c;d;e;f;g;h;i", "a;b;c;d;e;f;j", "e;f;j" };
		for (size_t i = 0; i < COUNT_OF(stacks); i++)
			assert_contains(text, textf("\n1 %s\n", stacks[i]));
		assert_contains(folded(path, "-n"), "\n1 c;d;e;f;g\n");
	}
}

TEST(a_stack_that_is_sampled_at_every_call_is_whole)
{
	struct builder *b = lbr_builder(LITTLE);
	uint64_t seed = 5;
	char stack[64] = "a";
	size_t depth = 1, kept = 0, samples = 0;
	for (uint32_t step = 0; step < 2000; step++) {
		if (kept > 1 && (depth == sizeof stack - 1 || next_random(&seed) % 2)) {
			stack[--depth] = '\0';
			kept--;
		} else if (depth < sizeof stack - 1) {
			stack[depth++] = (char)('b' + next_random(&seed) % (FUNCTIONS - 1));
			kept = MIN(kept + 1, REGISTERS);
		}
		add_stack(b, PID, stack, kept);
		samples++;
	}
	const char *path = builder_save(b, AS_FILE), *text = folded(path, "--stitch-lbr", "--jobs", "3");
	for (const char *line = strchr(text, '\n') + 1; *line; line = strchr(line, '\n') + 1) {
		char *rest;
		samples -= strtoull(line, &rest, 10);
		assert_true(starts_with(rest, " a;"));
	}
	assert_int_equal(samples, 0);
	assert_text(text, folded(path, "--stitch-lbr", "--jobs", "1"));
}

TEST(other_recordings_get_a_warning)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles");
	build_sample(b, 0, .pid = PID, .ip = 0x1000);
	struct outcome outcome = run_perfsift("report", "--stitch-lbr", "-i", builder_save(b, AS_FILE));
	assert_int_equal(outcome.status, 0);
	assert_contains(outcome.err, "nothing to stitch");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lost_calls_come_from_the_sample_before_of_the_same_thread),
		cmocka_unit_test(a_stack_that_is_sampled_at_every_call_is_whole),
		cmocka_unit_test(other_recordings_get_a_warning),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
