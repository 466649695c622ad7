/* The exports of real recordings, read by the programs that they are for. `make test-consumers` installs those. */
#include <inttypes.h>
#include <stdio.h>

#include "support/exports.h"

#define WORDCOUNT "-i", fixture_path("../examples/wordcount.data"), "--symfs", fixture_path("../examples/symfs")
#define duckdb(query) tool_output("duckdb", "-init", "/dev/null", "-list", "-noheader", "-c", query)

struct function {
	uint64_t samples, period;
	char name[128];
};

struct report {
	struct function functions[32];
	size_t count;
	uint64_t samples, period;
};

/* The named functions, and the totals of all. */
static struct report report_wordcount(void)
{
	struct report report = { 0 };
	const char *text = without_comments(
		perfsift_output("report", WORDCOUNT, "--no-children", "-g", "none", "-F", "sample,period,sym"));
	for (const char *line = text; *line; line = strchr(line, '\n') + 1) {
		struct function *function = &report.functions[report.count];
		char *end;
		function->samples = strtoull(line, &end, 10);
		function->period = strtoull(end, &end, 10);
		assert_int_equal(sscanf(end, " [%*c] %127s", function->name), 1);
		report.samples += function->samples;
		report.period += function->period;
		report.count += !starts_with(function->name, "0x");
		assert_true(report.count < COUNT_OF(report.functions));
	}
	assert_true(report.count >= 3);
	return report;
}

TEST(duckdb_sums_equal_report)
{
	need_tool("duckdb");
	struct report report = report_wordcount();
	const char *path = export_to("a.parquet", WORDCOUNT);
	const char *sums = duckdb(textf("select '', sym, count(*), sum(period) from '%s' group by rollup(sym)", path));
	assert_contains(sums, textf("|NULL|%" PRIu64 "|%" PRIu64 "\n", report.samples, report.period));
	for (const struct function *function = report.functions; function < report.functions + report.count; function++)
		assert_contains(sums, textf("|%s|%" PRIu64 "|%" PRIu64 "\n", function->name, function->samples,
					    function->period));
}

TEST(duckdb_reads_lists_nulls_and_odd_names)
{
	need_tool("duckdb");
	struct builder *b = shop_builder();
	uint32_t event = build_event(b, "branches", .sample_type = USUAL_FIELDS | SAMPLE_BRANCH_STACK);
	build_sample(b, event, .pid = 10, .ip = UINT64_MAX - 4095,
		     .branches = BRANCHES(b, { 0x1000, 0x2000, .mispredicted = true, .cycles = 3 }, { 8, 0x1000 }));
	const char *path = export_to("a.parquet", "-i", builder_save(b, AS_FILE), "--symfs", shop_root());
	assert_text(duckdb(textf("select stack[2], stack_ip from '%s' where period in (4, 5)", path)),
		    ODD_NAME "|[16384, 20480, 4096]\nNULL|[131080, 589824, 4096]\n");
	assert_text(duckdb(textf("select ip, b.from_sym, b.to_ip, b.mispredicted, b.cycles "
				 "from (select ip, unnest(brstack) b from '%s' where ip > 1e19)",
				 path)),
		    "18446744073709547520|main|8192|true|3\n18446744073709547520|NULL|4096|false|0\n");
	assert_text(duckdb(textf("select count(*) from '%s'", export_to("none.parquet", SHOP("--comms", "nobody")))),
		    "0\n");
}

TEST(the_documented_queries_give_rows)
{
	need_tool("duckdb");
	const char *path = export_to("samples.parquet", WORDCOUNT, "-i", fixture_path("spe/neoverse-n1.data"));
	const char *directory = arena_copy(test_arena(), path, (size_t)(strrchr(path, '/') - path));
	const char *block = read_text(fixture_path("../docs/guides/fleet.md")), *view = "";
	size_t count = 0;
	while ((block = strstr(block, "```sql\n"))) {
		block += strlen("```sql\n");
		const char *query = arena_copy(test_arena(), block, (size_t)(strstr(block, "```") - block));
		if (!count++) {
			view = query;
			continue;
		}
		const char *rows = output_of(
			(struct command){ STRINGS("duckdb", "-list", "-noheader", "-c", textf("%s%s", view, query)),
					  .directory = directory });
		assert_contains(rows, "|");
	}
	assert_true(count > 3);
}

/* The flat value of a function in `pprof -top`. */
static uint64_t flat_value(const char *top, const char *name)
{
	const char *line = strstr(top, textf("%%  %s\n", name));
	assert_non_null(line);
	while (line[-1] != '\n')
		line--;
	return strtoull(line, NULL, 10);
}

TEST(pprof_sums_equal_report)
{
	need_tool("pprof");
	struct report report = report_wordcount();
	const char *path = export_to("a.pb.gz", WORDCOUNT);
	const char *periods =
		tool_output("pprof", "-symbolize=none", "-top", "-noinlines", "-nodefraction=0", "-unit=ns", path);
	const char *counts = tool_output("pprof", "-symbolize=none", "-top", "-noinlines", "-nodefraction=0",
					 "-sample_index=samples", path);
	assert_contains(periods, "File: wordcount\nBuild ID: ");
	assert_contains(periods, textf("of %" PRIu64 "ns total", report.period));
	assert_contains(counts, textf("of %" PRIu64 " total", report.samples));
	for (const struct function *function = report.functions; function < report.functions + report.count;
	     function++) {
		assert_int_equal(flat_value(periods, function->name), function->period);
		assert_int_equal(flat_value(counts, function->name), function->samples);
	}
}

TEST(pprof_reads_lines_and_labels)
{
	need_tool("pprof");
	const char *program, *path = export_to("a.pb.gz", "-i", inlined_recording(&program));
	const char *lines = tool_output("pprof", "-symbolize=none", "-top", "-lines", path);
	assert_contains(lines, "inlined.c:2 (inline)\n");
	assert_contains(lines, "inlined.c:3\n");
	const char *worker = tool_output("pprof", "-symbolize=none", "-top", "-tagfocus=comm=worker",
					 export_to("b.pb.gz", SHOP("-f")));
	assert_contains(worker, "accounting for 24, 5.52% of 435 total");
}

#define profiler(...)                                                                                                  \
	run_command((struct command){ STRINGS("profiler-cli", __VA_ARGS__),                                            \
				      STRINGS(textf("PROFILER_CLI_SESSION_DIR=%s", temp_path("fx"))) })

TEST(the_firefox_profiler_sums_equal_report)
{
	need_tool("profiler-cli");
	struct report report = report_wordcount();
	/* `load` gives up on a daemon that is slow to start, which then goes on. */
	profiler("load", export_to("a.json", WORDCOUNT));
	struct outcome functions = { .status = 1 };
	for (int tries = 0; tries < 100 && functions.status; tries++)
		functions = profiler("thread", "functions", "--thread", "t-0", "--json");
	profiler("stop");
	assert_int_equal(functions.status, 0);
	for (const struct function *function = report.functions; function < report.functions + report.count;
	     function++) {
		const char *entry = strstr(functions.out, textf("!%s\"", function->name));
		assert_non_null(entry);
		assert_int_equal(strtoull(strchr(strstr(entry, "\"selfSamples\""), ' '), NULL, 10), function->period);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(duckdb_sums_equal_report),
		cmocka_unit_test(duckdb_reads_lists_nulls_and_odd_names),
		cmocka_unit_test(the_documented_queries_give_rows),
		cmocka_unit_test(pprof_sums_equal_report),
		cmocka_unit_test(pprof_reads_lines_and_labels),
		cmocka_unit_test(the_firefox_profiler_sums_equal_report),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
