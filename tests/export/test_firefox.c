/* Checks Firefox profiles against the types that the profiler's src/types/profile.js gives its processed format. */
#include <yajl/yajl_tree.h>

#include "support/exports.h"

/* A column holds numbers, booleans or the indexes of a table's rows. "?" allows null. */
static const struct {
	const char *table, *column, *type;
} definition[] = {
	{ "samples", "stack", "?stackTable" },
	{ "samples", "time", "number" },
	{ "samples", "weight", "number" },
	{ "stackTable", "frame", "frameTable" },
	{ "stackTable", "prefix", "?stackTable" },
	{ "stackTable", "category", "categories" },
	{ "stackTable", "subcategory", "number" },
	{ "frameTable", "address", "number" },
	{ "frameTable", "inlineDepth", "number" },
	{ "frameTable", "category", "?categories" },
	{ "frameTable", "subcategory", "?number" },
	{ "frameTable", "func", "funcTable" },
	{ "frameTable", "nativeSymbol", "?nativeSymbols" },
	{ "frameTable", "innerWindowID", "?number" },
	{ "frameTable", "implementation", "?stringArray" },
	{ "frameTable", "line", "?number" },
	{ "frameTable", "column", "?number" },
	{ "funcTable", "name", "stringArray" },
	{ "funcTable", "isJS", "boolean" },
	{ "funcTable", "relevantForJS", "boolean" },
	{ "funcTable", "resource", "resourceTable" },
	{ "funcTable", "fileName", "?stringArray" },
	{ "funcTable", "lineNumber", "?number" },
	{ "funcTable", "columnNumber", "?number" },
	{ "resourceTable", "lib", "?libs" },
	{ "resourceTable", "name", "stringArray" },
	{ "resourceTable", "host", "?stringArray" },
	{ "resourceTable", "type", "number" },
	{ "nativeSymbols", "libIndex", "libs" },
	{ "nativeSymbols", "address", "number" },
	{ "nativeSymbols", "name", "stringArray" },
	{ "nativeSymbols", "functionSize", "?number" },
	{ "markers", "data", "?" },
	{ "markers", "name", "stringArray" },
	{ "markers", "startTime", "?number" },
	{ "markers", "endTime", "?number" },
	{ "markers", "phase", "number" },
	{ "markers", "category", "categories" },
};

static yajl_val profile;

static yajl_val member(yajl_val object, const char *key)
{
	yajl_val value = yajl_tree_get(object, (const char *[]){ key, NULL }, yajl_t_any);
	if (!value)
		fail_msg("there is no %s", key);
	return value;
}

static size_t length_of(yajl_val list)
{
	return YAJL_IS_ARRAY(list) ? list->u.array.len : (size_t)member(list, "length")->u.number.i;
}

static yajl_val item(yajl_val array, size_t index)
{
	assert_true(YAJL_IS_ARRAY(array) && index < array->u.array.len);
	return array->u.array.values[index];
}

static yajl_val cell(yajl_val thread, const char *table, const char *column, size_t row)
{
	return item(member(member(thread, table), column), row);
}

static size_t index_in(yajl_val thread, const char *table, const char *column, size_t row)
{
	return (size_t)cell(thread, table, column, row)->u.number.i;
}

static bool is_of_type(yajl_val value, yajl_val thread, const char *type)
{
	if (*type == '?')
		return YAJL_IS_NULL(value) || is_of_type(value, thread, type + 1);
	if (same_text(type, "number") || same_text(type, "boolean"))
		return *type == 'n' ? YAJL_IS_NUMBER(value) : YAJL_IS_TRUE(value) || YAJL_IS_FALSE(value);
	yajl_val owner = same_text(type, "libs")	 ? profile
			 : same_text(type, "categories") ? member(profile, "meta")
							 : thread;
	return YAJL_IS_INTEGER(value) && (size_t)value->u.number.i < length_of(member(owner, type));
}

static void check_members(yajl_val object, yajl_type type, const char *const *keys)
{
	for (; *keys; keys++)
		assert_int_equal(member(object, *keys)->type, type);
}

static void check_thread(yajl_val thread)
{
	check_members(thread, yajl_t_string, STRINGS("name", "pid", "processType"));
	check_members(thread, yajl_t_number, STRINGS("processStartupTime", "registerTime"));
	check_members(thread, yajl_t_null, STRINGS("processShutdownTime", "unregisterTime"));
	check_members(thread, yajl_t_array, STRINGS("pausedRanges", "stringArray"));
	assert_true(is_of_type(member(thread, "isMainThread"), thread, "boolean"));
	assert_text(member(member(thread, "samples"), "weightType")->u.string, "samples");
	for (size_t i = 0; i < COUNT_OF(definition); i++) {
		yajl_val table = member(thread, definition[i].table), column = member(table, definition[i].column);
		assert_int_equal(length_of(column), length_of(table));
		for (size_t row = 0; row < length_of(table); row++)
			if (!is_of_type(item(column, row), thread, definition[i].type))
				fail_msg("%s.%s[%zu] is no %s", definition[i].table, definition[i].column, row,
					 definition[i].type);
	}
}

static void load(const char *path)
{
	yajl_tree_free(profile);
	char problem[256];
	if (!(profile = yajl_tree_parse(read_text(path), problem, sizeof problem)))
		fail_msg("%s", problem);
	yajl_val meta = member(profile, "meta"), libraries = member(profile, "libs"),
		 threads = member(profile, "threads");
	check_members(meta, yajl_t_number, STRINGS("interval", "startTime", "processType", "stackwalk", "version"));
	check_members(meta, yajl_t_string, STRINGS("product"));
	check_members(meta, yajl_t_array, STRINGS("markerSchema"));
	assert_int_equal(member(meta, "preprocessedProfileVersion")->u.number.i, 47);
	assert_text(member(item(member(meta, "categories"), 0), "color")->u.string, "grey");
	for (size_t i = 0; i < length_of(libraries); i++)
		check_members(item(libraries, i), yajl_t_string,
			      STRINGS("arch", "name", "path", "debugName", "debugPath", "breakpadId"));
	for (size_t i = 0; i < length_of(threads); i++)
		check_thread(item(threads, i));
}

static const char *describe_stack(yajl_val thread, size_t node)
{
	size_t frame = index_in(thread, "stackTable", "frame", node);
	size_t name = index_in(thread, "funcTable", "name", index_in(thread, "frameTable", "func", frame));
	const char *text = textf("%s%s", item(member(thread, "stringArray"), name)->u.string,
				 index_in(thread, "frameTable", "inlineDepth", frame) ? " (inlined)" : "");
	if (YAJL_IS_NULL(cell(thread, "stackTable", "prefix", node)))
		return text;
	size_t prefix = index_in(thread, "stackTable", "prefix", node);
	assert_true(prefix < node);
	return textf("%s > %s", describe_stack(thread, prefix), text);
}

/* A line for each track, and one for each of its samples. */
static const char *describe(const char *path)
{
	load(path);
	const char *all = "";
	for (size_t i = 0; i < length_of(member(profile, "threads")); i++) {
		yajl_val thread = item(member(profile, "threads"), i), tid = member(thread, "tid");
		all = textf("%s%s: %s, %s/%s%s\n", all, member(thread, "processName")->u.string,
			    member(thread, "name")->u.string, member(thread, "pid")->u.string,
			    YAJL_IS_STRING(tid) ? tid->u.string : tid->u.number.r,
			    YAJL_IS_TRUE(member(thread, "isMainThread")) ? ", main" : "");
		for (size_t row = 0; row < length_of(member(thread, "samples")); row++)
			all = textf("%s %g %zu %s\n", all, cell(thread, "samples", "time", row)->u.number.d,
				    index_in(thread, "samples", "weight", row),
				    describe_stack(thread, index_in(thread, "samples", "stack", row)));
	}
	return all;
}

TEST(each_thread_is_a_track_with_times_and_periods)
{
	const char *path = export_to("shop.json", SHOP("-e", "cycles"));
	assert_text(describe(path), "my shop: my shop, 10/10, main\n"
				    " 0 100 main > serve\n"
				    " 3 300 main > serve\n"
				    " 5 5 main > [unknown] > [gone.so]\n"
				    " 6 6 main\n"
				    "my shop: worker, 10/11\n"
				    " 1 20 main > semi;colon\n"
				    " 4 4 main > " ODD_NAME " > line 12\n");
	assert_contains(read_text(path), "\"breakpadId\":\"0403020106050807090A0B0C0D0E0F100\"");
}

TEST(events_and_inputs_keep_their_own_tracks)
{
	assert_text(describe(export_to("a.json", SHOP("-S", "serve"))),
		    "my shop: my shop (cycles), 10/10 cycles\n 0 100 main > serve\n 3 300 main > serve\n"
		    "my shop: my shop (misses), 10/10 misses\n 2 7 main > serve\n");
	assert_text(describe(export_to("b.json", SHOP("-e", "misses", "-i", builder_save(shop_builder(), AS_FILE)))),
		    "my shop: my shop, 10/10, main\n 0 7 main > serve\n"
		    "my shop: my shop, 10.1/10.1, main\n 0 7 main > serve\n");
}

TEST(inlined_calls_and_cpu_time)
{
	const char *program;
	assert_contains(describe(export_to("a.json", "--inline", "-i", inlined_recording(&program))),
			" 0 9 work > tiny (inlined)\n");
	assert_int_equal(index_in(item(member(profile, "threads"), 0), "samples", "threadCPUDelta", 0), 9);
}

TEST(samples_without_times_are_a_millisecond_apart)
{
	struct builder *b = builder_new(BIG);
	build_event(b, "cycles", .sample_type = SAMPLE_IP | SAMPLE_TID);
	build_comm(b, 7, 7, "old");
	build_sample(b, 0, .pid = 7, .ip = 1);
	build_sample(b, 0, .pid = 7, .ip = 1);
	assert_text(describe(export_to("a.json", "-i", builder_save(b, AS_FILE))),
		    "old: old, 7/7, main\n 0 1 [unknown]\n 1 1 [unknown]\n");
	assert_text(describe(export_to("none.json", SHOP("--comms", "nobody"))), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_thread_is_a_track_with_times_and_periods),
		cmocka_unit_test(events_and_inputs_keep_their_own_tracks),
		cmocka_unit_test(inlined_calls_and_cpu_time),
		cmocka_unit_test(samples_without_times_are_a_millisecond_apart),
	};
	int failed = cmocka_run_group_tests(tests, NULL, NULL);
	yajl_tree_free(profile);
	return failed;
}
