#include "file/data_src.h"
#include "support/builder.h"

#define annotate(path, ...) perfsift_output("annotate", "--stdio", "-i", path, __VA_ARGS__)

enum { PID = 7, HEAP = 0x10000000 };

/* The first instruction of each function is its one access, or in the last two a sum and a load of no type. */
static const char source[] = "struct point { int x; long y; };\n"
			     "struct shape {\n"
			     "	int kind;\n"
			     "	struct point at;\n"
			     "	union { long radius; short side; };\n"
			     "	unsigned visible : 1;\n"
			     "	long marks[2];\n"
			     "};\n"
			     "int kind(struct shape *s) { return s->kind; }\n"
			     "long y(struct shape *s) { return s->at.y; }\n"
			     "short side(struct shape *s) { return s->side; }\n"
			     "long mark(struct shape *s) { return s->marks[1]; }\n"
			     "long scalar(long *p) { return *p; }\n"
			     "long sum(long a, long b) { return a ^ b; }\n"
			     "void blind(void) { __asm__(\"mov 24(%r11), %r10\"); }\n";

static const char *build(const char *debug_flag)
{
	return compile("gcc", "shapes.c", source, "-O1", debug_flag, "-fcf-protection=none", "-nostdlib", "-static",
		       "-Wl,--build-id,-e,kind");
}

static const char *program(void)
{
	static const char *path;
	return path ? path : (path = build("-g"));
}

static const char *record(const char *path)
{
	static const struct {
		const char *function;
		uint32_t samples;
	} hits[] = { { "scalar", 2 }, { "kind", 1 }, { "y", 4 },    { "side", 3 },
		     { "mark", 2 },   { "sum", 7 },  { "blind", 1 } };
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles", .flags = PRECISE);
	build_event(b, "misses", .flags = PRECISE);
	build_program(b, PID, path, 0);
	for (size_t i = 0; i < COUNT_OF(hits); i++)
		for (uint32_t n = 0; n < hits[i].samples; n++)
			build_sample(b, 0, .pid = PID, .ip = elf_symbol_address(path, hits[i].function), .period = 10);
	build_sample(b, 1, .pid = PID, .ip = elf_symbol_address(path, "kind"));
	return builder_save(b, AS_FILE);
}

#define RULE "============================================================================\n"
#define DASHES "-----------------------------------------------------------\n"

/* The layout is perf's. It would give `radius` the samples of `side` too, and the union no name. */
TEST(members_sum_their_parts)
{
	assert_contains(annotate(record(program()), "--data-type"),
			textf("Annotate type: 'struct shape' in %s (10 samples):\n" RULE
			      " Percent     offset       size  field\n"
			      "  100.00          0       0x38  struct shape\t {\n"
			      "   10.00          0        0x4      int\tkind;\n"
			      "   40.00        0x8       0x10      struct point\tat {\n"
			      "    0.00        0x8        0x4          int\tx;\n"
			      "   40.00       0x10        0x8          long int\ty;\n"
			      "                                    };\n"
			      "   30.00       0x18        0x8      union (anonymous)\t {\n"
			      "    0.00       0x18        0x8          long int\tradius;\n"
			      "   30.00       0x18        0x2          short int\tside;\n"
			      "                                    };\n"
			      "    0.00       0x20        0x1      unsigned int\tvisible:1;\n"
			      "   20.00       0x28       0x10      long int[]\tmarks;\n"
			      "                                };\n\n"
			      "Annotate type: 'long int' in %s (2 samples):\n" RULE
			      " Percent     offset       size  field\n"
			      "  100.00          0        0x8  long int\t;\n\n"
			      "Annotate type: 'struct shape' in %s (1 samples):\n",
			      program(), program(), program()));
}

TEST(types_are_chosen_by_name_share_and_function)
{
	const char *path = record(program());
	assert_text(annotate(path, "--data-type=shape"), annotate(path, "--data-type=struct shape"));
	assert_lacks(annotate(path, "--data-type=shape"), "'long int'");
	assert_lacks(annotate(path, "--data-type", "--percent-limit", "11"), "'long int'");
	assert_contains(annotate(path, "--data-type", "side"), "(3 samples)");
	assert_contains(run_perfsift("annotate", "-i", path, "--data-type=absent").err, "a type named 'absent'");
}

TEST(events_stand_side_by_side)
{
	const char *text = annotate(record(program()), "--data-type=shape", "--group", "-n");
	assert_contains(text,
			"(11 samples):\n event[0] = cycles\n event[1] = misses\n" RULE "         Samples     offset");
	assert_contains(text, "\n       1       1          0        0x4      int\tkind;\n");
}

TEST(statistics_keep_no_access_apart_from_no_type)
{
	assert_contains(annotate(record(program()), "--data-type", "--type-stat", "--insn-stat"),
			"Annotate data type stats:\ntotal 7, ok 5 (71.4%), bad 2 (28.6%)\n" DASHES
			"         1 : no_mem_ops\n         1 : no_typeinfo\n" DASHES
			"no memory access 1, type not found 1\n\n"
			"Annotate Instruction stats\ntotal 6, ok 5 (83.3%), bad 1 (16.7%)\n\n"
			"  Name/opcode         :  Good   Bad\n" DASHES "  mov                 :     4     1\n");
}

TEST(code_is_commented_with_members)
{
	const char *text = annotate(record(program()), "--code-with-type");
	assert_contains(text, "mov    0x10(%rdi),%rax\t\t# data-type: struct shape +0x10 (at.y)\n");
	assert_contains(text, "mov    (%rdi),%rax\t\t# data-type: long int p[]\n");
	assert_contains(text, "mov    0x18(%r11),%r10\n");
}

TEST(a_binary_without_dwarf_is_named)
{
	struct outcome run = run_perfsift("annotate", "-i", record(build("-g0")), "--data-type");
	assert_text(run.out, "");
	assert_contains(run.err, "DWARF");
}

TEST(c2c_names_the_member_beside_each_offset)
{
	static const char *const functions[] = { "kind", "y", "blind" };
	static const uint64_t offsets[] = { 0, 0x10, 0x18 };
	struct builder *b = builder_new(LITTLE);
	build_event(b, "loads", .flags = PRECISE, .sample_type = USUAL_FIELDS | SAMPLE_ADDR | SAMPLE_DATA_SRC);
	build_program(b, PID, program(), 0);
	build_mmap(b, .pid = PID, .start = HEAP, .length = 0x1000, .protection = 3, .path = "//anon");
	for (size_t i = 0; i < COUNT_OF(functions); i++)
		build_sample(b, 0, .pid = PID, .ip = elf_symbol_address(program(), functions[i]),
			     .addr = HEAP + offsets[i],
			     .data_src = data_source_encode((struct data_source){ ACCESS_LOAD, LEVEL_L3 | LEVEL_HIT,
										  .snoop = SNOOP_HIT_MODIFIED }));
	const char *text = squeeze(perfsift_output("c2c", "report", "-i", builder_save(b, AS_FILE)));
	assert_contains(text, "Source:Line Node Member\n");
	assert_contains(text, "[.] kind shapes shapes.c:9 0 struct shape +0 (kind)\n");
	assert_contains(text, "[.] y shapes shapes.c:10 0 struct shape +0x10 (at.y)\n");
	assert_contains(text, "[.] blind shapes shapes.c:15 0\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(members_sum_their_parts),
		cmocka_unit_test(types_are_chosen_by_name_share_and_function),
		cmocka_unit_test(events_stand_side_by_side),
		cmocka_unit_test(statistics_keep_no_access_apart_from_no_type),
		cmocka_unit_test(code_is_commented_with_members),
		cmocka_unit_test(a_binary_without_dwarf_is_named),
		cmocka_unit_test(c2c_names_the_member_beside_each_offset),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
