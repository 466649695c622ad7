/* A sample that is not precise is charged to the access that held it up. */
#include "support/builder.h"
#include "support/functions.h"

enum { PID = 7, BIAS = 0x100000, PAGE_FAULTS = 2 };

/* Labels mark where samples land. They take no room, so the code around them is the compiler's own. */
static const char source[] =
	"struct node { long slow, quick; struct node *next; };\n"
	"#define MARK(name) __asm__ volatile(#name \":\")\n"
	"#define LOAD(member) (sum = n->member, ({ __asm__ volatile(\"\" : : \"r\"(sum)); }))\n"
	"void other(void);\n"
	"void straight(volatile struct node *n) { long sum; LOAD(slow); MARK(after_slow); LOAD(quick); "
	"MARK(after_quick); }\n"
	"void called(volatile struct node *n) { long sum; LOAD(slow); other(); MARK(after_call); LOAD(quick); }\n"
	"void joined(volatile struct node *n, long turns) { long sum; LOAD(slow); again: MARK(at_join);\n"
	"  LOAD(quick); __asm__ goto(JUMP_IF : : : : again); }\n";

static const struct {
	const char *compiler, *arch, *jump_if;
} targets[] = {
	{ "x86_64-linux-gnu-gcc", "x86_64", "-DJUMP_IF=\"jne %l0\"" },
	{ "aarch64-linux-gnu-gcc", "aarch64", "-DJUMP_IF=\"b.ne %l0\"" },
	{ "powerpc64le-linux-gnu-gcc", "ppc64le", "-DJUMP_IF=\"bne %l0\"" },
};

static const char *recording_at(const char *program, const char *arch, const char *label, struct attr attr,
				uint16_t misc)
{
	struct builder *b = builder_new(LITTLE);
	uint64_t ip = BIAS + elf_symbol_address(program, label);
	b->arch = arch;
	attr.sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN;
	add_event(b, "event", attr);
	build_program(b, PID, program, BIAS);
	build_sample(b, 0, .pid = PID, .ip = ip, .misc = misc,
		     .chain = WORDS(CONTEXT_USER, ip, BIAS + elf_symbol_address(program, "straight")));
	return builder_save(b, AS_FILE);
}

#define member_at(...) report_rows("-s", "typeoff", "-g", "none", "-i", recording_at(__VA_ARGS__))
#define SLOW "100.00% struct node +0 (slow)\n"
#define QUICK "100.00% struct node +0x8 (quick)\n"
#define UNKNOWN "100.00% (unknown)\n"

static const struct attr timer = { .type = EVENT_SOFTWARE };

TEST(the_access_before_is_charged_on_every_architecture)
{
	for (size_t i = 0; i < COUNT_OF(targets); i++) {
		const char *program = compile(targets[i].compiler, "skid.c", source, "-O2", "-g", "-shared", "-fPIC",
					      "-falign-loops=1", "-falign-labels=1", targets[i].jump_if);
		const char *arch = targets[i].arch;
		assert_text(member_at(program, arch, "after_slow", timer, 0), SLOW);
		assert_text(member_at(program, arch, "after_quick", (struct attr){ 0 }, 0), QUICK);
		assert_lacks(member_at(program, arch, "after_call", timer, 0), "struct node");
		assert_text(member_at(program, arch, "at_join", timer, 0), UNKNOWN);
	}
}

TEST(precise_samples_stay_and_only_skid_is_told)
{
	const char *program =
		compile(targets[0].compiler, "skid.c", source, "-O2", "-g", "-shared", "-fPIC", targets[0].jump_if);
	const struct attr precise = { .flags = PRECISE }, faults = { .type = EVENT_SOFTWARE, .config = PAGE_FAULTS };
	assert_text(member_at(program, "x86_64", "after_slow", precise, 0), QUICK);
	assert_text(member_at(program, "x86_64", "after_slow", faults, 0), QUICK);
	assert_text(member_at(program, "x86_64", "after_slow", timer, MODE_USER | MISC_EXACT_IP), QUICK);
	assert_text(member_at(program, "x86_64", "after_slow",
			      (struct attr){ .type = EVENT_SOFTWARE, .flags = PRECISE }, 0),
		    SLOW);

	const char *exact = recording_at(program, "x86_64", "after_slow", precise, 0),
		   *skidding = recording_at(program, "x86_64", "after_slow", timer, 0);
	assert_text(run_perfsift("report", "-s", "type", "-i", exact).err, "");
	assert_int_equal(
		count_occurrences(run_perfsift("report", "-s", "type,typeoff", "-i", skidding).err, "is not precise"),
		1);
	assert_contains(squeeze(perfsift_output("annotate", "--data-type", "-i", skidding)),
			"100.00 0 0x8 long int slow");
	assert_int_equal(run_perfsift("report", "-s", "type", "--children", "-i", exact).status, 2);
}

TEST(a_compare_that_fused_with_its_branch_is_charged_on_both_ways_out)
{
	static const char fused[] = "struct node { long slow, quick; };\n"
				    "void straight(struct node *n, long key) { __asm__ goto(\"cmp %1, %0\\nat_branch: "
				    "je %l2\\nnot_taken:\" : : \"m\"(n->slow), \"r\"(key) : : found);\n"
				    "  n->quick = 1; return; found: __asm__ volatile(\"taken: ud2\"); }\n";
	const char *program = compile(targets[0].compiler, "fused.c", fused, "-O1", "-g", "-shared", "-fPIC");
	for (const char *const *label = STRINGS("at_branch", "not_taken", "taken"); *label; label++)
		assert_text(member_at(program, "x86_64", *label, timer, 0), SLOW);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_access_before_is_charged_on_every_architecture),
		cmocka_unit_test(precise_samples_stay_and_only_skid_is_told),
		cmocka_unit_test(a_compare_that_fused_with_its_branch_is_charged_on_both_ways_out),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
