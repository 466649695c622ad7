/* --dlfilter, -D and --per-event-dump. */
#include "support/builder.h"

#define EXAMPLE "-i", (TESTS_DIR "/../examples/wordcount.data"), "--symfs", (TESTS_DIR "/../examples/symfs")

static const char *two_events(void)
{
	struct builder *b = builder_new(BIG);
	build_event(b, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN);
	build_event(b, "cpu/misses/", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN);
	build_comm(b, 7, 7, "demo");
	for (uint32_t i = 1; i <= 5; i++)
		build_sample(b, i % 2, .pid = i == 3 ? 8 : 7, .period = i, .chain = WORDS(CONTEXT_USER, 0x10ULL * i));
	return builder_save(b, AS_FILE);
}

/* It reads the structures by the offsets that the manual page's declarations give. */
static const char filter_source[] =
	"#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
	"#define AT(type, base, offset) (*(type *)((const char *)(base) + (offset)))\n"
	"struct { const void *(*ip)(void *), *addr; char **(*args)(void *, int *);\n"
	"  int (*find)(void *, uint64_t, void *); const uint8_t *(*insn)(void *, uint32_t *);\n"
	"  const char *(*line)(void *, uint32_t *); void *rest[122]; } perf_dlfilter_fns;\n"
	"static int mode;\n"
	"int start(void **data, void *c) { int n; char **a = perf_dlfilter_fns.args(c, &n);\n"
	"  mode = atoi(a[n - 1]); *data = \"bye\"; return mode < 0 ? mode : 0; }\n"
	"int stop(void *data, void *c) { puts(data); return 0; }\n"
	"int filter_event_early(void *data, const void *s, void *c) {\n"
	"  if (mode == 1) printf(\"<%d>\", AT(uint8_t, perf_dlfilter_fns.ip(c), 64));\n"
	"  return mode == 1 && AT(uint64_t, s, 56) == 1; }\n"
	"int filter_event(void *data, const void *s, void *c) {\n"
	"  if (mode == 1) { printf(\"%s %lx\", AT(char *, s, 192), (long)AT(uint64_t *, s, 184)[1]);\n"
	"    return AT(uint64_t, s, 56) == 4; }\n"
	"  uint64_t place[12] = { 80, [10] = 99 }; uint32_t size, line;\n"
	"  perf_dlfilter_fns.find(c, AT(uint64_t, s, 8), place); perf_dlfilter_fns.insn(c, &size);\n"
	"  const char *file = perf_dlfilter_fns.line(c, &line);\n"
	"  printf(\"%s+%u %d %u %s:%u\\n\", AT(char *, place, 8), AT(uint32_t, place, 4), (int)place[10], size, file, "
	"line);\n"
	"  return 1; }\n";

TEST(a_filter_chooses_samples_and_prints_among_their_lines)
{
	const char *filter = compile("gcc", "filter.c", filter_source, "-shared", "-fPIC", "-fno-strict-aliasing");
	assert_text(squeeze(perfsift_output("script", "-i", two_events(), "-F", "period", "--pid", "7", "--dlfilter",
					    filter, "--dlarg", "0", "--dlarg", "1")),
		    "<0><0>cycles 20 2\n<1><0>cycles 40<0>cpu/misses/ 50 5\nbye\n");
	const char *text = perfsift_output("script", EXAMPLE, "--dlfilter", filter, "--dlarg", "2");
	assert_true(starts_with(text, "find_word+67 99 3 examples/wordcount.c:39\n"));
	struct outcome outcome = run_perfsift("script", EXAMPLE, "--dlfilter", filter, "--dlarg", "-22");
	assert_contains(outcome.err, "start() of the filter");
	assert_int_equal(outcome.status, 1);
	assert_contains(run_perfsift("script", EXAMPLE, "--dlfilter", "absent.so").err, "absent.so");
}

TEST(a_dump_has_each_line_after_its_record)
{
	const char *path = two_events(), *text = perfsift_output("script", "-i", path, "-D", "-F", "period");
	assert_contains(text, "PERF_RECORD_COMM: demo:7/7\n");
	assert_contains(text, " ... thread: demo:7\n ...... dso: <not found>\n         2 \n");
	assert_int_equal(count_occurrences(text, "PERF_RECORD_SAMPLE"), 5);
	assert_lacks(text, "Aggregated");
	assert_int_equal(run_perfsift("script", "-i", path, "-D", "--pid", "7").status, 2);
}

TEST(each_event_gets_a_file)
{
	const char *path = two_events();
	const char *text =
		perfsift_output("script", "-i", path, "--per-event-dump", "-F", "period", "--show-task-events");
	assert_text(text, textf("PERF_RECORD_COMM: demo:7/7\n"
				"[ perf script: Wrote 0.000 MB %s.cycles.dump (2 samples) ]\n"
				"[ perf script: Wrote 0.000 MB %s.cpu_misses_.dump (3 samples) ]\n",
				path, path));
	assert_text(squeeze(read_text(textf("%s.cycles.dump", path))), "2\n4\n");
	assert_text(squeeze(read_text(textf("%s.cpu_misses_.dump", path))), "1\n3\n5\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_filter_chooses_samples_and_prints_among_their_lines),
		cmocka_unit_test(a_dump_has_each_line_after_its_record),
		cmocka_unit_test(each_event_gets_a_file),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
