/* `layout` on generated samples, at labelled instructions of compiled programs. */
#include "support/builder.h"

#define AT(name, code) "__asm__ volatile(\"" #name ": " code "\" ::: \"rax\");"

enum { HEAP = 0x10000000 };

static const char *program(const char *code)
{
	return compile("x86_64-linux-gnu-gcc", "use.c", code, "-O2", "-g", "-no-pie", "-nostdlib", "-Wl,-e,0");
}

struct toucher {
	const char *label;
	int32_t thread;
	uint64_t address;
};

static const char *recording(const char *binary, const struct toucher *touchers, size_t count)
{
	struct builder *builder = builder_new(LITTLE);
	builder->cpu_count = 4;
	build_event(builder, "cycles", .flags = PRECISE,
		    .sample_type = USUAL_FIELDS | (touchers->address ? SAMPLE_ADDR : 0));
	build_program(builder, 7, binary, 0);
	for (size_t i = 0; i < 10 * count; i++)
		build_sample(builder, 0, .pid = 7, .tid = 7 + touchers[i % count].thread,
			     .cpu = touchers[i % count].thread,
			     .ip = elf_symbol_address(binary, touchers[i % count].label),
			     .addr = touchers[i % count].address);
	return builder_save(builder, AS_FILE);
}

#define RECORDING(binary, ...)                                                                                         \
	recording(binary, (struct toucher[]){ __VA_ARGS__ }, COUNT_OF(((struct toucher[]){ __VA_ARGS__ })))
#define layout(path, ...) squeeze(perfsift_output("layout", "-i", path, __VA_ARGS__))

TEST(members_that_are_used_together_become_neighbours)
{
	const char *binary = program(
		"typedef struct order { int id; char note[120]; long price; } __attribute__((aligned(64))) order_t;\n"
		"void f(order_t *o) {" AT(first, "mov (%%rdi),%%eax") AT(second, "mov %%rax,128(%%rdi)") "}\n");
	assert_text(layout(RECORDING(binary, { "first" }), "order_t"),
		    textf("struct order in %s\n192 bytes, 3 cache lines; 10 samples, 100.0%% of all cycles\n\n"
			  "Cost Reads Writes Offset Size Member\n"
			  "cache line 0\n100.0%% 10 0 0 4 int id\n4 120 char[] note\ncache line 1\n124 4 (hole)\n"
			  "cache line 2\n128 8 long int price\n136 56 (padding)\n\n"
			  "Cost Lines After Used together\n100.0%% 2.00 1.00 id, price\n\n"
			  "Reorder it: a use touches 2.00 cache lines before and 1.00 after; 192 bytes become 192.\n\n"
			  "struct order {\nlong int price;\nint id;\nchar note[120];\n} "
			  "__attribute__((aligned(64)));\n\n",
			  binary));
}

TEST(no_gain_is_said)
{
	const char *binary = program("struct pair { long a, b; char rest[100]; };\nvoid f(struct pair *p) {" AT(
		first, "mov (%%rdi),%%rax") "}\n");
	const char *path = RECORDING(binary, { "first" });
	assert_text(layout(path, "--code", "struct", "pair"),
		    "/* Reordering gains nothing: a use touches 1.00 cache lines, and at best 1.00. */\n");
	struct outcome typo = run_perfsift("layout", "-i", path, "pairs");
	assert_int_equal(typo.status, 1);
	assert_contains(typo.err, "did you mean 'pair'");
}

static const char counters[] = "struct stats { long in, out; };\n"
			       "void f(struct stats *s) {" AT(in, "incq (%%rdi)") "}\nvoid g(struct stats *s) {" AT(
				       out, "incq 8(%%rdi)") "}\n";

TEST(false_sharing_is_named_by_member)
{
	const char *binary = program(counters);
	const char *text = layout(RECORDING(binary, { "in", 0, HEAP }, { "out", 1, HEAP + 8 }), "stats");
	assert_contains(text, "False sharing:\none thread writes in while another uses out: 10 samples\n");
	assert_contains(text,
			"long int in __attribute__((aligned(64)));\nlong int out __attribute__((aligned(64)));\n");
	assert_contains(layout(RECORDING(binary, { "in", 0, HEAP }, { "in", 1, HEAP + 16 }), "stats"),
			"uses in of a neighbouring instance");
	assert_contains(layout(RECORDING(binary, { "in", 0 }, { "out", 1 }), "stats"),
			"if the threads use the same instance");
}

TEST(true_sharing_and_other_lines_are_no_false_sharing)
{
	const char *binary = program(counters);
	assert_lacks(layout(RECORDING(binary, { "in", 0, HEAP }, { "in", 1, HEAP }), "stats"), "False");
	assert_lacks(layout(RECORDING(binary, { "in", 0, HEAP }, { "out", 1, HEAP + 72 }), "stats"), "False");
	assert_lacks(layout(RECORDING(binary, { "in", 0, HEAP }, { "out", 0, HEAP + 8 }), "stats"), "False");
}

/* The compiler checks the proposal: each member has its old type, and the struct the promised size. */
TEST(any_proposal_compiles_to_the_same_members)
{
	static const char *const kinds[] = { "char %s",
					     "const short %s[3][5]",
					     "int (*%s)(const char *, ...)",
					     "volatile double *const %s",
					     "unsigned %s : 5",
					     "long %s : 33",
					     "char (*%s[2])[7]",
					     "long double %s",
					     "struct big *%s",
					     "_Atomic int %s" };
	for (uint64_t seed = 1, round = 0; round < 12; round++) {
		const char *members = "", *checks = "";
		for (int i = 0; i < 14; i++) {
			const char *kind = kinds[next_random(&seed) % COUNT_OF(kinds)], *name = textf("m%d", i);
			members = textf("%s%s;\n", members, textf(kind, name));
			if (!strchr(kind, ':'))
				checks = textf("%s%s = &NEW(%s);\n", checks, textf("__typeof__(&old.%s) p%d", name, i),
					       name);
		}
		const char *body = textf("{ long first; char gap[64];\n%slong last; }", members);
		const char *binary = program(textf("struct big %s;\nlong %s(struct big *b, struct big *end) {\n"
						   "long sum = 0; %s sum += b->first * b->last; return sum; }\n",
						   body, "f", round % 2 ? "for (; b != end; b++)" : ""));
		struct builder *builder = builder_new(LITTLE);
		build_event(builder, "cycles", .flags = PRECISE);
		build_program(builder, 7, binary, 0);
		for (uint64_t offset = 0; offset < 48; offset++)
			build_sample(builder, 0, .pid = 7, .ip = elf_symbol_address(binary, "f") + offset);
		const char *code = perfsift_output("layout", "-i", builder_save(builder, AS_FILE), "--code", "big");
		assert_contains(code, round % 2 ? "Split" : "Reorder it");
		compile("x86_64-linux-gnu-gcc", "check.c",
			textf("%sstruct old %s old; struct big%s fresh;\n#define NEW(m) "
			      "fresh.m\n%s_Static_assert(sizeof(struct big) == %lu, \"\");\n",
			      code, body, round % 2 ? "_cold" : "", checks,
			      strtoul(strstr(code, "become ") + strlen("become "), NULL, 10)),
			"-Werror", "-c");
	}
}

TEST(a_flexible_array_shows_its_element)
{
	const char *binary = program("struct node { long score; struct level { void *next; long span; } levels[]; };\n"
				     "void f(struct node *n) {" AT(span, "mov 32(%%rdi),%%rax") "}\n");
	assert_contains(squeeze(perfsift_output("annotate", "-i", RECORDING(binary, { "span" }), "--data-type")),
			"100.00 0x10 0x8 long int span;");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(members_that_are_used_together_become_neighbours),
		cmocka_unit_test(no_gain_is_said),
		cmocka_unit_test(false_sharing_is_named_by_member),
		cmocka_unit_test(true_sharing_and_other_lines_are_no_false_sharing),
		cmocka_unit_test(any_proposal_compiles_to_the_same_members),
		cmocka_unit_test(a_flexible_array_shows_its_element),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
