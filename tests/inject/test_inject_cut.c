/* Plain copies, and cuts by time and thread. */
#include <inttypes.h>
#include <sys/stat.h>

#include "inject/injected.h"
#include "support/spe_trace.h"
#include "symbols/build_id_cache.h"

#define SECOND(n) ((n)*NS_PER_SECOND)

enum { PROCESSES = 12, PAGE = 0x1000 };

/* Processes fork, rename themselves and map over their maps, a second apart. */
static struct builder *random_life(uint64_t *seed, enum byte_order order)
{
	struct builder *b = builder_new(order);
	build_event(b, "cycles");
	build_comm(b, 1, 1, "init");
	build_mmap(b, .pid = 1, .start = PAGE, .length = UINT64_C(4) * PAGE, .path = "/init");
	int32_t count = 1;
	for (uint64_t step = 1; step <= 150; step++) {
		int32_t pid = 1 + (int32_t)(next_random(seed) % (uint64_t)count);
		uint64_t page = PAGE * (1 + next_random(seed) % 4), kind = next_random(seed) % 10;
		b->now = SECOND(step);
		if (kind == 0 && count < PROCESSES) {
			count++;
			build_fork(b, count, count, pid, pid);
		} else if (kind == 1) {
			build_comm(b, pid, pid, step % 2 ? "odd" : "even");
		} else if (kind == 2) {
			build_mmap(b, .pid = pid, .start = page, .length = PAGE, .path = textf("/lib%" PRIu64, step));
		} else {
			build_sample(b, 0, .pid = pid, .ip = page, .time = b->now);
		}
		if (step % 16 == 0)
			build_round(b);
	}
	return b;
}

TEST(a_cut_shows_what_the_same_filter_shows_of_the_whole)
{
	static const char fields[] = "comm,pid,time,ip,dso";
	for (uint64_t round = 0, seed = 1; round < UINT64_C(3) * FORM_COUNT; round++) {
		enum form form = round % FORM_COUNT;
		const char *whole = builder_save(random_life(&seed, round % 2 ? BIG : LITTLE), form);
		uint64_t start = next_random(&seed) % 100;
		const char *time = textf("--time=%" PRIu64 ",%" PRIu64, start, start + 50);
		const char *who = round % 3 ? textf("--pid=%d,7", 2 + (int)round % 5) : "--comms=odd";
		const char *cut = inject_with(whole, form == AS_PIPE || form == AS_COMPRESSED, STRINGS(time, who));
		assert_text(fields_of(cut, fields), fields_of(whole, fields, time, who));
	}
}

TEST(a_cut_drops_what_its_samples_do_not_need)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles");
	build_mmap(b, .pid = 1, .start = PAGE, .length = PAGE, .path = "/inherited");
	build_mmap(b, .pid = 3, .start = PAGE, .length = PAGE, .path = "/strangers");
	b->now = SECOND(1);
	build_fork(b, 2, 2, 1, 1);
	b->now = SECOND(2);
	build_mmap(b, .pid = 1, .start = PAGE, .length = PAGE, .path = "/after_the_fork");
	build_sample(b, 0, .pid = 2, .ip = PAGE, .time = SECOND(3));
	build_sample(b, 0, .pid = 3, .ip = PAGE, .time = SECOND(4));
	build_mmap(b, .pid = 2, .start = PAGE, .length = PAGE, .path = "/too_late");
	const char *whole = builder_save(b, AS_FILE);
	const char *text = fields_of(injected(whole, "--pid=2"), "pid", "--show-mmap-events");
	assert_int_equal(count_occurrences(text, "MMAP"), 1);
	assert_contains(text, "/inherited");
	assert_contains(run_perfsift("inject", "-i", whole, "--pid=9", "-o", new_output()).err, "no sample of");
}

TEST(counters_stand_still_while_samples_are_left_out)
{
	for (enum byte_order order = LITTLE; order <= BIG; order++) {
		struct builder *b = builder_new(order);
		build_event(b, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_READ,
			    .read_format = READ_GROUP | READ_ID);
		build_event(b, "misses", .sample_type = USUAL_FIELDS | SAMPLE_READ,
			    .read_format = READ_GROUP | READ_ID);
		for (uint64_t i = 1; i <= 4; i++)
			build_sample(
				b, 0, .pid = 1 + (int32_t)i % 2,
				.reads = { .count = 2, .words = WORDS(100 * i * i, EVENT_ID(0), i * i, EVENT_ID(1)) });
		assert_text(fields_of(injected(builder_save(b, AS_FILE), "--pid=1"), "period"), "300\n3\n700\n7\n");
	}
}

TEST(a_deferred_chain_follows_its_sample_past_the_end_of_the_cut)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN, .flags = BIT(ATTR_DEFER_CALLCHAIN));
	build_sample(b, 0, .pid = 1, .time = SECOND(1), .chain = WORDS(CONTEXT_USER_DEFERRED, 77));
	b->now = SECOND(5);
	pack_words(begin_record(b, RECORD_CALLCHAIN_DEFERRED, 0), WORDS(77, 2, CONTEXT_USER, 0xabc));
	end_record(b, 1, 1);
	assert_contains(fields_of(injected(builder_save(b, AS_FILE), "--time=0,2"), "ip"), "abc");
}

TEST(a_cut_has_its_own_times_and_still_finds_what_the_recorder_kept)
{
	enum { PID = 5000011 };
	static const char map[] = "1000 100 kept_name\n";
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles");
	build_mmap(b, .pid = PID, .start = PAGE, .length = PAGE, .path = "//anon");
	for (uint64_t second = 1; second <= 9; second++)
		build_sample(b, 0, .pid = PID, .ip = PAGE, .time = SECOND(second));
	pack_words(build_feature(b, FEATURE_SAMPLE_TIME), WORDS(SECOND(1), SECOND(9)));
	AUTO(cache_free) struct build_id_cache cache = { temp_directory() };
	const char *path = textf("/tmp/perf-%d.map", PID);
	const struct cached_file file = { stand_in_id(SECOND(1), SECOND(9), path, 0), path, "jit", (const uint8_t *)map,
					  .size = strlen(map) };
	assert_ok(cache_add(&cache, &file, &err));

	const char *cut = injected(injected(builder_save(b, AS_FILE), "--time=3,7"), "--time=50%/2");
	assert_contains(perfsift_output("report", "--header-only", "-i", cut),
			"first sample : 5.000000\n# time of last sample : 7.000000\n");
	assert_int_equal(count_occurrences(fields_of(cut, "ip,sym", "--buildid-dir", cache.directory), "kept_name"), 3);
}

TEST(a_trace_is_cut_at_its_buffers)
{
	struct builder *b = spe_builder_new(LITTLE, .midrs = { MIDR_NEOVERSE_N1 });
	for (uint64_t second = 1, offset = 0; second <= 6; second++) {
		AUTO(out_free) struct out trace = { 0 };
		put_spe(&trace, .pc = PAGE * second, .context = 7, .time = SECOND(second));
		out_repeat(&trace, 0, (int64_t)(round_up(trace.size, 8) - trace.size));
		b->now = SECOND(second) + 1000;
		build_record(b, RECORD_AUX, 0, WORDS(offset, trace.size, 0));
		build_aux(b, (struct aux_piece){ .offset = offset, .tid = -1 },
			  (struct span){ (uint8_t *)trace.data, trace.size });
		offset += trace.size;
	}
	for (int piped = 0; piped < 2; piped++) {
		const char *cut = inject_with(builder_save(b, AS_FILE), piped, STRINGS("--time=2.5,3.5"));
		assert_text(fields_of(cut, "ip", "--itrace=i1i"), "3000\n4000\n");
	}
}

TEST(the_bytes_do_not_depend_on_the_jobs_and_stay_private)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles");
	for (int32_t i = 0; i < 40000; i++)
		build_sample(b, 0, .pid = i % 3);
	const char *whole = builder_save(b, AS_FILE);
	assert_int_equal(chmod(whole, 0600), 0);
	const char *cut = injected(whole, "--pid=1,2", "--jobs=1");
	struct span one = read_bytes(cut), many = read_bytes(injected(whole, "--pid=1,2", "--jobs=5"));
	assert_int_equal(one.size, many.size);
	assert_memory_equal(one.data, many.data, one.size);
	struct stat status;
	assert_int_equal(stat(cut, &status), 0);
	assert_int_equal(status.st_mode & 077, 0);
}

TEST(a_failure_leaves_the_old_output)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles");
	const char *input = builder_save(b, AS_FILE), *output = write_text(new_output(), "old");
	static const char *const flags[] = { "--itrace", "--strip", "--time=x", "--convert-callchain",
					     "--known-build-ids=ab /a" };
	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		assert_int_not_equal(run_perfsift("inject", "-i", input, "-o", output, flags[i]).status, 0);
		assert_text(read_text(output), "old");
	}
}

TEST(a_pipe_does_without_a_feature_that_is_too_large_and_keeps_the_names)
{
	struct builder *b = builder_new(LITTLE);
	for (int i = 0; i < 500; i++)
		build_event(b, textf("event%d", i));
	pack_zeros(build_feature(b, FEATURE_BPF_BTF), 70000);
	build_sample(b, 499, .pid = 1);
	assert_text(fields_of(injected_by_pipe(builder_save(b, AS_FILE), "-f"), "event"), "event499:\n");
}

TEST(converted_samples_keep_their_counters)
{
	const uint64_t fields = USUAL_FIELDS | SAMPLE_READ | SAMPLE_CALLCHAIN | SAMPLE_REGS_USER | SAMPLE_STACK_USER;
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles", .sample_type = fields, .read_format = READ_ID | READ_TIME_ENABLED);
	for (uint64_t i = 1; i <= 3; i++)
		build_sample(b, 0, .pid = 1, .ip = PAGE,
			     .reads = { .time_enabled = 5, .words = WORDS(i * i, EVENT_ID(0)) });
	const char *converted = injected(builder_save(b, AS_FILE), "--convert-callchain");
	assert_text(fields_of(converted, "period,ip", "-G"), "1 1000\n3 1000\n5 1000\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cut_shows_what_the_same_filter_shows_of_the_whole),
		cmocka_unit_test(a_cut_drops_what_its_samples_do_not_need),
		cmocka_unit_test(counters_stand_still_while_samples_are_left_out),
		cmocka_unit_test(a_deferred_chain_follows_its_sample_past_the_end_of_the_cut),
		cmocka_unit_test(a_cut_has_its_own_times_and_still_finds_what_the_recorder_kept),
		cmocka_unit_test(a_trace_is_cut_at_its_buffers),
		cmocka_unit_test(the_bytes_do_not_depend_on_the_jobs_and_stay_private),
		cmocka_unit_test(a_failure_leaves_the_old_output),
		cmocka_unit_test(a_pipe_does_without_a_feature_that_is_too_large_and_keeps_the_names),
		cmocka_unit_test(converted_samples_keep_their_counters),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
