/* The Parquet writer, and the table of samples. The SPE trace is generated. */
#include <fcntl.h>
#include <stdio.h>

#include "export/parquet/parquet.h"

#include "support/exports.h"
#include "support/parquet_reader.h"
#include "support/spe_trace.h"
#include "support/traced.h"

#define ITEMS ".list.element"

/* The rows of a column on one line. */
static const char *column_of(const struct parquet_file *file, const char *path)
{
	char *text = (char *)parquet_column(file, path);
	for (char *end = text; (end = strchr(end, '\n'));)
		*end = end[1] ? '|' : '\0';
	return text;
}

static void check_columns(const char *path, const char *const (*expected)[2])
{
	struct parquet_file file = parquet_open(path);
	for (; (*expected)[0]; expected++)
		assert_text(textf("%s %s", (*expected)[0], column_of(&file, (*expected)[0])),
			    textf("%s %s", (*expected)[0], (*expected)[1]));
}

#define assert_columns(path, ...) check_columns(path, (const char *const[][2]){ __VA_ARGS__, { NULL } })

TEST(the_schema_is_the_documented_one)
{
	struct parquet_file file = parquet_open(export_to("none.parquet", SHOP("--comms", "nobody")));
	const char *documented = "", *page = read_text(fixture_path("../docs/reference/parquet.md"));
	for (const char *line = page; (line = strstr(line + 1, "\n| `"));) {
		char name[64], type[64];
		assert_int_equal(sscanf(line, " | `%63[^`]` | %63[^|]", name, type), 2);
		const char *member = strstr(name, "[].");
		if (member)
			documented = textf("%s%.*s" ITEMS "%s %s\n", documented, (int)(member - name), name, member + 2,
					   type);
		else if (starts_with(type, "list of "))
			documented = textf("%s%s" ITEMS " %s\n", documented, name, type + strlen("list of "));
		else
			documented = textf("%s%s %s\n", documented, name, type);
	}
	assert_text(parquet_schema(&file), squeeze(documented));
	const struct thrift_value *pair = file.footer.items[5].items[0].items;
	assert_text(textf("%.*s=%.*s", (int)pair[1].bytes.size, pair[1].bytes.data, (int)pair[2].bytes.size,
			  pair[2].bytes.data),
		    "perfsift.schema=1");
	assert_text(column_of(&file, "period"), "");
}

TEST(each_sample_is_a_row)
{
	assert_columns(
		export_to("shop.parquet", SHOP("-f")), { "event", "cycles|cycles|misses|cycles|cycles|cycles|cycles" },
		{ "time", "1000000000|1001000000|1002000000|1003000000|1004000000|1005000000|1006000000" },
		{ "period", "100|20|7|300|4|5|6" }, { "comm", "my shop|worker|my shop|my shop|worker|my shop|my shop" },
		{ "tid", "10|11|10|10|11|10|10" }, { "ip", "2001|3000|2001|2002|4000|20008|1003" },
		{ "sym", "serve|semi;colon|serve|serve|line 12|NULL|main" }, { "symoff", "1|0|1|2|0|NULL|3" },
		{ "stack" ITEMS, "[serve, main]|[semi;colon, main]|[serve, main]|[serve, main]|[line 12, " ODD_NAME
				 ", main]|[NULL, NULL, main]|[main]" });
	assert_columns(export_to("one.parquet", SHOP("--dsos", "gone.so")), { "host", "till" }, { "pid", "10" },
		       { "cpu", "0" }, { "mode", "user" }, { "dso", "/lib/gone.so" }, { "dsoff", "8" },
		       { "build_id", "0102030405060708090a0b0c0d0e0f1011121314" },
		       { "stack_dso" ITEMS, "[/lib/gone.so, NULL, /tmp/perf-10.map]" },
		       { "stack_ip" ITEMS, "[20008, 90000, 1000]" }, { "tod", "NULL" }, { "addr", "NULL" },
		       { "weight", "NULL" }, { "data_src", "NULL" }, { "issue_lat", "NULL" }, { "taken", "NULL" },
		       { "brstack" ITEMS ".from_ip", "NULL" });
}

TEST(inputs_follow_one_another)
{
	struct builder *b = shop_builder();
	struct packer *clock = build_feature(b, FEATURE_CLOCK_DATA);
	pack_u32(clock, 1);
	pack_u32(clock, 1);
	pack_words(clock, WORDS(1700000000 * NS_PER_SECOND, NS_PER_SECOND));
	const char *first = builder_save(shop_builder(), AS_FILE), *second = builder_save(b, AS_FILE);
	assert_columns(export_to("two.parquet", "-i", first, "-i", second, "-e", "misses"),
		       { "recording", textf("%s|%s", first, second) }, { "tod", "NULL|1700000000002000" });
}

TEST(inlined_calls_lengthen_the_stack_only)
{
	const char *program, *path = inlined_recording(&program);
	assert_columns(export_to("a.parquet", "-i", path), { "sym", "work" }, { "stack" ITEMS, "[work]" });
	assert_columns(export_to("b.parquet", "-i", path, "--inline"), { "sym", "work" },
		       { "stack" ITEMS, "[tiny, work]" });
}

TEST(memory_and_branch_fields)
{
	/* From perf_event.h: a load that hit L2, not snooped, locked, with a hit in the first TLB. */
	uint64_t source = 0x02 | (0x02 | 0x20) << 5 | 0x02 << 19 | 0x02 << 24 | (0x02 | 0x08) << 26;
	struct builder *b = shop_builder();
	uint32_t event =
		build_event(b, "loads",
			    .sample_type = USUAL_FIELDS | SAMPLE_ADDR | SAMPLE_WEIGHT_STRUCT | SAMPLE_DATA_SRC |
					   SAMPLE_PHYS_ADDR | SAMPLE_DATA_PAGE_SIZE | SAMPLE_BRANCH_STACK);
	build_sample(b, event, .pid = 10, .ip = 0x2000, .addr = 0x1008, .weight = 70, .instruction_latency = 80,
		     .weight3 = 9, .data_src = source, .phys_addr = 0x7008, .data_page_size = 4096,
		     .branches = BRANCHES(b, { 0x1004, 0x2000, .mispredicted = true, .cycles = 12, .type = 4 },
					  { 0xffffffff81000000, 0x20000, .predicted = true, .not_taken = true }));
	build_sample(b, event, .pid = 10, .ip = 0x2000, .data_src = DATA_SRC_UNKNOWN);
	assert_columns(
		export_to("a.parquet", "-i", builder_save(b, AS_FILE), "--symfs", shop_root(), "-e", "loads"),
		{ "addr", "1008|NULL" }, { "addr_sym", "main|NULL" }, { "addr_dso", "/tmp/perf-10.map|NULL" },
		{ "phys_addr", "7008|NULL" }, { "data_page_size", "4096|NULL" }, { "weight", "70|0" },
		{ "ins_lat", "80|0" }, { "retire_lat", "9|0" }, { "mem_op", "LOAD|NULL" },
		{ "mem_level", "L2 hit|NULL" }, { "mem_snoop", "None|NULL" }, { "mem_tlb", "L1 hit|NULL" },
		{ "mem_locked", "true|NULL" }, { "brstack" ITEMS ".from_ip", "[1004, ffffffff81000000]|[]" },
		{ "brstack" ITEMS ".from_sym", "[main, NULL]|[]" }, { "brstack" ITEMS ".to_sym", "[serve, NULL]|[]" },
		{ "brstack" ITEMS ".to_dso", "[/tmp/perf-10.map, /lib/gone.so]|[]" },
		{ "brstack" ITEMS ".type", "[CALL, NULL]|[]" }, { "brstack" ITEMS ".mispredicted", "[true, false]|[]" },
		{ "brstack" ITEMS ".taken", "[true, false]|[]" }, { "brstack" ITEMS ".cycles", "[12, 0]|[]" });
}

TEST(spe_fields)
{
	enum { CONDITIONAL = 1, MISPREDICTED = 1 << 7, PARTIAL_PREDICATE = 1 << 17, SVE_PREDICATED = 0x0c };
	struct builder *b = spe_builder_new(LITTLE, .midrs = { MIDR_NEOVERSE_N1 });
	AUTO(out_free) struct out trace = { 0 };
	put_spe(&trace, .pc = 0x1000, .op = OP_LOAD | SVE_PREDICATED, .events = PARTIAL_PREDICATE, .address = 0x8000,
		.latency = 30, .issue_latency = 4, .translation_latency = 2, .context = 7, .time = 100);
	put_spe(&trace, .pc = 0x1004, .op = OP_BRANCH | CONDITIONAL, .events = MISPREDICTED, .target = 0x2000,
		.latency = 5, .context = 7, .time = 200);
	build_spe_buffer(b, 0, &trace);
	assert_columns(export_to("spe.parquet", "-i", builder_save(b, AS_FILE), "--itrace=Mb"),
		       { "event", "memory|branch" }, { "addr", "8000|2000" }, { "weight", "30|5" },
		       { "issue_lat", "4|0" }, { "trans_lat", "2|0" }, { "mem_aff", "PRED|NULL" },
		       { "simd", "SVE|NULL" }, { "simd_predicate", "partial|NULL" }, { "flags", "NULL|jcc/miss/" },
		       { "mispredicted", "NULL|true" }, { "taken", "NULL|true" });
}

enum { NUMBER, VARIED, FLAG, TEXTS, RANDOM_COLUMNS };

static void add_random_row(struct typed_row *row, struct out *expected, uint64_t *seed)
{
	static const char *const words[] = { NULL, "", "one", "two" };
	uint64_t choice = next_random(seed), count = next_random(seed) % 8;
	int64_t numbers[] = { [NUMBER] = (int32_t)next_random(seed),
			      [VARIED] = (int64_t)next_random(seed),
			      [FLAG] = (int64_t)(next_random(seed) & 1) };
	for (uint32_t column = 0; column < RANDOM_COLUMNS; column++) {
		struct out *text = &expected[column];
		if (bit_field(choice, 8 * column, 3) == 0) {
			out_text(text, "NULL");
		} else if (column == TEXTS) {
			uint64_t *items = row_set_lists(row, column, 1, (uint32_t)count);
			out_char(text, '[');
			for (uint64_t i = 0; i < count; i++) {
				const char *word = words[next_random(seed) % COUNT_OF(words)];
				items[i] = (uintptr_t)word;
				out_text(text, i ? ", " : "");
				out_text(text, word ? word : "NULL");
			}
			out_char(text, ']');
		} else {
			row_set(row, column, (uint64_t)numbers[column]);
			if (column == FLAG)
				out_text(text, numbers[column] ? "true" : "false");
			else
				out_signed(text, numbers[column], 0);
		}
		out_char(text, '\n');
	}
}

/* Enough of them for two row groups, several pages and indexes of three bytes. */
TEST(random_rows_are_read_back)
{
	static const struct typed_column columns[] = { { "number", TYPED_INT32 },
						       { "varied", TYPED_INT64, TYPED_VARIED },
						       { "flag", TYPED_BOOLEAN },
						       { "words", TYPED_TEXT, TYPED_LIST } };
	const char *path = temp_path("random.parquet");
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT, 0600);
	AUTO(out_free) struct out out = out_to_fd(fd), packed = { 0 };
	AUTO(parquet_free) struct parquet table;
	parquet_start(&table, &out, "key", "value");
	table.rows.columns = columns;
	table.rows.column_count = RANDOM_COLUMNS;
	table.rows.jobs = 3;
	struct out expected[RANDOM_COLUMNS] = { 0 };
	struct typed_row row = { 0 };
	uint64_t seed = 21;
	for (uint32_t i = 0; i < 123003; i++) {
		add_random_row(&row, expected, &seed);
		row_pack(&row, &packed);
	}
	vec_free(&row.items);
	assert_ok(row_group_take(&table.rows, &packed, &err));
	assert_ok(parquet_finish(&table, &err));
	assert_ok(out_flush(&out, &err));

	struct parquet_file file = parquet_open(path);
	assert_int_equal(file.footer.items[4].count, 2);
	for (uint32_t i = 0; i < RANDOM_COLUMNS; i++) {
		assert_text(parquet_column(&file, i == TEXTS ? "words" ITEMS : columns[i].name),
			    out_string(&expected[i]));
		out_free(&expected[i]);
	}
}

static const char *exported(const char *first, const char *second)
{
	const char *path = temp_path("fields.parquet");
	perfsift_output("export", "-i", first, "-i", second, "-o", path);
	return path;
}

TEST(tracepoint_fields_are_typed_columns)
{
	struct builder *b = builder_new(BIG), *later = builder_new(LITTLE);
	uint32_t put =
		build_tracepoint(b, "db:Put", "char key[8]; int delta; u64 lsn; u32 sizes[2]; __data_loc char[] table",
				 "\"%d\", REC->delta", 0);
	uint32_t clock = build_event(b, "cpu-clock", .type = EVENT_SOFTWARE);
	build_sample(b, put, .pid = 7,
		     .raw = payload_of(b, put, "key=k1 delta=-3 lsn=0xff00000000000001 sizes=4,5 table=users"));
	build_sample(b, clock, .pid = 7);
	build_sample(b, put, .pid = 7, .raw = BYTES(0, 0, 0, 0));
	put = build_tracepoint(later, "db:Put", "int key; long delta; int shard", "\"%d\", REC->key", 0);
	build_sample(later, put, .pid = 7, .raw = payload_of(later, put, "key=9 delta=6 shard=2"));

	struct parquet_file file = parquet_open(exported(builder_save(b, AS_FILE), builder_save(later, AS_FILE)));
	assert_string_equal(parquet_column(&file, "put__key"), "k1\nNULL\nNULL\nNULL\n");
	assert_string_equal(parquet_column(&file, "put__delta"), "-3\nNULL\nNULL\n6\n");
	assert_string_equal(parquet_column(&file, "put__lsn"), "ff00000000000001\nNULL\nNULL\nNULL\n");
	assert_string_equal(parquet_column(&file, "put__sizes.list.element"), "[4, 5]\nNULL\nNULL\nNULL\n");
	assert_string_equal(parquet_column(&file, "put__table"), "users\nNULL\nNULL\nNULL\n");
	assert_string_equal(parquet_column(&file, "put__key__int64"), "NULL\nNULL\nNULL\n9\n");
	assert_string_equal(parquet_column(&file, "put__shard"), "NULL\nNULL\nNULL\n2\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_schema_is_the_documented_one),
		cmocka_unit_test(each_sample_is_a_row),
		cmocka_unit_test(inputs_follow_one_another),
		cmocka_unit_test(inlined_calls_lengthen_the_stack_only),
		cmocka_unit_test(memory_and_branch_fields),
		cmocka_unit_test(spe_fields),
		cmocka_unit_test(random_rows_are_read_back),
		cmocka_unit_test(tracepoint_fields_are_typed_columns),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
