/* Tracepoints' fields as sort keys, and the window of --switch-on. The layouts are those that perf 7.3 prints. */
#include "support/test.h"
#include "support/traced.h"

#define report(path, ...) perfsift_output("report", "--stdio", "-i", path, __VA_ARGS__)
#define rows(path, ...) squeeze(report(path, "-q", "-F", "sample", __VA_ARGS__))

static const char *jobs_trace(enum byte_order order)
{
	struct builder *b = builder_new(order);
	uint32_t start = build_tracepoint(
		b, "job:job_start", "char owner[16]; int slot; int mode",
		"\"owner=%s slot=%d mode=%s\", REC->owner, REC->slot, REC->mode ? \"write\" : \"read\"", 0);
	uint32_t end =
		build_tracepoint(b, "job:job_end", "int slot; int ret", "\"slot=%d ret=%d\", REC->slot, REC->ret", 0);
	for (int i = 0; i < 3; i++)
		build_sample(b, start, .pid = 7, .raw = payload_of(b, start, "owner=ann slot=4 mode=1"));
	build_sample(b, end, .pid = 7, .raw = payload_of(b, end, "slot=4 ret=-2"));
	build_sample(b, start, .pid = 7, .raw = payload_of(b, start, "owner=bob slot=15 mode=0"));
	return builder_save(b, AS_FILE);
}

TEST(a_table_has_the_fields_of_its_own_event)
{
	for (enum byte_order order = LITTLE; order <= BIG; order++) {
		const char *text = report(jobs_trace(order), "-s", "trace_fields");
		assert_contains(text, "# Overhead             owner        slot        mode\n"
				      "# ........  ................  ..........  ..........\n#\n"
				      "    75.00%               ann           4       write\n"
				      "    25.00%               bob          15        read\n");
		assert_contains(text, "# Overhead        slot         ret\n");
		assert_contains(text, "   100.00%           4          -2\n");
	}
}

TEST(each_way_to_name_a_field)
{
	const char *path = jobs_trace(LITTLE);
	static const char *const names[] = { "owner", "job_start.owner", "job:job_start.owner", "start.owner",
					     "%1.owner" };
	for (size_t i = 0; i < COUNT_OF(names); i++)
		assert_text(report(path, "-q", "-t", ";", "-w", "1,3", "-s", names[i]),
			    " 75.00% ;ann\n 25.00% ;bob\n\n\n 100.00%\n\n\n");
	assert_text(report(path, "-s", "start.*"), report(path, "-s", "owner,%1.slot,mode"));
	assert_contains(rows(path, "-s", "ret"), "1 -2\n");
	assert_contains(squeeze(report(path, "-F", "mode,sample,slot")), "write 3 4\n");
	assert_contains(run_perfsift("report", "-i", path, "-s", "job.slot").err,
			"may mean job:job_start or job:job_end");
	assert_contains(run_perfsift("report", "-i", path, "-s", "%3.slot").err, "no event '%3'");
	assert_contains(run_perfsift("report", "-i", path, "-s", "end.owner").err, "key 'end.owner'");
	assert_contains(run_perfsift("report", "-i", path, "-s", "slot/hex").err, "key 'slot/hex'");
}

TEST(raw_fields_have_no_wording)
{
	const char *path = jobs_trace(LITTLE);
	assert_contains(rows(path, "-s", "mode/raw,mode"), "3 1 write\n1 0 read\n");
	assert_contains(squeeze(report(path, "--raw-trace")), "75.00% ann 4 1\n");
	assert_contains(report(path, "--raw-trace", "-s", "trace"), "75.00%   owner=ann slot=4 mode=1\n");
}

TEST(a_text_keeps_its_spaces_and_ends_at_its_nul)
{
	struct builder *b = builder_new(LITTLE);
	uint32_t event = build_tracepoint(b, "job:job_start", "char owner[8]", "\"owner=%s\", REC->owner", 0);
	for (uint8_t rest = 1; rest <= 2; rest++) {
		struct span raw = payload_of(b, event, "owner=a_b");
		uint8_t *owner = memmem(raw.data, raw.size, "a_b", 3);
		owner[1] = ' ';
		owner[5] = rest;
		build_sample(b, event, .pid = 7, .raw = raw);
	}
	build_sample(b, event, .pid = 7, .raw = BYTES(0, 0, 0, 0));
	assert_contains(rows(builder_save(b, AS_FILE), "-s", "owner"), "2 a b\n1");
}

TEST(random_values_are_counted_in_their_window)
{
	enum { VALUES = 9 };
	uint64_t seed = 5, all[VALUES] = { 0 }, inside[VALUES] = { 0 }, openings = 0;
	struct builder *b = builder_new(LITTLE);
	uint32_t work = build_tracepoint(b, "job:work", "long id", "\"id=%ld\", REC->id", 0);
	uint32_t on = build_event(b, "on", .type = EVENT_SOFTWARE), off = build_event(b, "off", .type = EVENT_SOFTWARE);
	bool open = false;
	for (int i = 0; i < 6000; i++) {
		uint64_t id = next_random(&seed) % (VALUES + 2);
		if (id >= VALUES) {
			build_sample(b, id == VALUES ? on : off, .pid = 7);
			openings += id == VALUES && open;
			open = id == VALUES;
			continue;
		}
		build_sample(b, work, .pid = 7, .raw = payload_of(b, work, "id=%d", (int)id - 4));
		all[id]++;
		inside[id] += open;
	}
	const char *path = builder_save(b, AS_FILE), *whole = rows(path, "-s", "id", "--jobs", "3");
	const char *part = rows(path, "-s", "id", "--switch-on", "on", "--switch-off", "off");
	for (int id = 0; id < VALUES; id++) {
		assert_contains(whole, textf("%d %d\n", (int)all[id], id - 4));
		assert_contains(part, textf("%d %d\n", (int)inside[id], id - 4));
	}
	/* A sample of `on` in an open window switches nothing, so it counts. */
	assert_contains(part, textf("\n%d\n", (int)openings));
	assert_lacks(report(path, "--switch-on", "on", "--switch-off", "off"), "event 'off'");
	assert_contains(report(path, "--switch-on", "on", "--switch-off", "off", "--show-on-off-events"),
			"event 'off'");
	assert_contains(run_perfsift("report", "-i", path, "--switch-on", "nope").err, "no event 'nope'");
}

TEST(arrays_are_whole_and_a_window_needs_no_start)
{
	struct builder *b = builder_new(LITTLE);
	uint32_t call = build_tracepoint(b, "job:call", "u32 args[2]", "\"%u\", REC->args[0]", 0);
	uint32_t off = build_event(b, "off", .type = EVENT_SOFTWARE);
	build_sample(b, call, .pid = 7, .raw = payload_of(b, call, "args=1,0x7f000000"));
	build_sample(b, off, .pid = 7);
	build_sample(b, call, .pid = 7, .raw = payload_of(b, call, "args=1,0x7f000000"));
	assert_contains(rows(builder_save(b, AS_FILE), "-s", "args", "--switch-off", "off"),
			"1 ARRAY[01, 00, 00, 00, 00, 00, 00, 7f]\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_table_has_the_fields_of_its_own_event),
		cmocka_unit_test(each_way_to_name_a_field),
		cmocka_unit_test(raw_fields_have_no_wording),
		cmocka_unit_test(a_text_keeps_its_spaces_and_ends_at_its_nul),
		cmocka_unit_test(random_values_are_counted_in_their_window),
		cmocka_unit_test(arrays_are_whole_and_a_window_needs_no_start),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
