/* Generated recordings, whose durations the tests choose. */
#include <inttypes.h>

#include "analysis/between/distribution.h"
#include "analysis/hindsight.h"
#include "support/traced.h"

#define between(b, ...) run_perfsift("report", "-i", builder_save(b, AS_FILE), "--between", __VA_ARGS__)
#define assert_says(outcome, part) assert_contains(squeeze((outcome).out), part)

enum { A, B, OTHER };

static struct builder *recording_of(const char *start, const char *end)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, start, .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN);
	build_event(b, end);
	build_event(b, "cpu/event=1,umask=2/");
	build_comm(b, 7, 7, "seven");
	build_comm(b, 8, 8, "eight");
	return b;
}

static void at(struct builder *b, uint32_t event, int32_t tid, uint64_t time)
{
	build_sample(b, event, .pid = tid, .time = time, .cpu = b->cpu, .ip = 0x1000);
}

TEST(the_whole_text)
{
	struct builder *b = builder_new(BIG);
	build_tracepoint(b, "raw_syscalls:sys_enter", "long id", "\"NR %ld\", REC->id", SAMPLE_CALLCHAIN);
	build_tracepoint(b, "raw_syscalls:sys_exit", "long id", "\"NR %ld\", REC->id", 0);
	build_comm(b, 7, 7, "demo");
	static const uint64_t lengths[] = { 20, 100, 30 };
	for (uint64_t i = 0; i < COUNT_OF(lengths); i++) {
		struct span raw = payload_of(b, A, "id=%" PRIu64, i);
		build_sample(b, A, .pid = 7, .time = 1000 * (i + 1), .ip = 0x10, .raw = raw,
			     .chain = WORDS(CONTEXT_USER, 0x10, 0x20 + i));
		build_sample(b, B, .pid = 7, .time = 1000 * (i + 1) + lengths[i], .ip = 0x10,
			     .raw = payload_of(b, B, "id=0"));
	}
	assert_text(between(b, "enter,exit", "--slowest", "1").out,
		    "# From raw_syscalls:sys_enter to raw_syscalls:sys_exit in the same thread\n\n"
		    "  count                  3\n\n"
		    "  total             150 ns\n  mean               50 ns\n  min                20 ns\n"
		    "  p50                30 ns\n  p90               100 ns\n  p99               100 ns\n"
		    "  p99.9             100 ns\n  max               100 ns\n\n"
		    "#   At least       Below       Count    Share\n"
		    "       16 ns       32 ns           2   66.67%  ****************************************\n"
		    "       32 ns       64 ns           0    0.00%\n"
		    "       64 ns      128 ns           1   33.33%  ********************\n\n"
		    "# The slowest, as they started\n\n"
		    "      100 ns  demo 7/7 [000] 0.000002000: NR 1\n"
		    "                0x10 ([unknown])\n                0x21 ([unknown])\n");
}

static struct builder *two_starts_and_two_ends(const char *end)
{
	struct builder *b = recording_of("probe:f", end);
	at(b, A, 7, 100);
	at(b, A, 7, 110);
	at(b, B, 7, 130);
	at(b, B, 7, 200);
	return b;
}

TEST(only_return_probes_nest_unasked)
{
	const char *nested = "count 2\n\ntotal 120 ns",
		   *flat = "count 1\nwithout end 1\nwithout start 1\n\ntotal 20 ns";
	assert_says(between(two_starts_and_two_ends("probe:f__return"), "f,return"), nested);
	assert_says(between(two_starts_and_two_ends("probe:f__return"), "f,return", "--no-nested"), flat);
	assert_says(between(two_starts_and_two_ends("probe:g"), "f,g"), flat);
	assert_says(between(two_starts_and_two_ends("probe:g"), "f,g", "--nested"), nested);
	assert_says(between(two_starts_and_two_ends("probe:g"), "f,f"), "count 1\nwithout end 1\n\ntotal 10 ns");
}

TEST(calls_too_deep_for_a_uretprobe_have_no_end)
{
	struct builder *b = recording_of("probe:f", "probe:f__return");
	for (uint64_t depth = 1; depth <= 70; depth++)
		at(b, A, 7, depth);
	for (uint64_t depth = 64; depth; depth--)
		at(b, B, 7, 200 - depth);
	struct outcome outcome = between(b, "f,return");
	assert_says(outcome, "count 64\nwithout end 6\n");
	assert_says(outcome, "max 198 ns");
}

TEST(filters_choose_starts_without_changing_the_pairs)
{
	struct builder *b = recording_of("a", "b");
	at(b, A, 7, 1000);
	b->cpu = 1;
	at(b, B, 7, 1010);
	at(b, A, 8, 2000);
	at(b, B, 8, 2040);
	at(b, A, 7, 3000);
	b->cpu = 0;
	at(b, B, 7, 3020);
	assert_says(between(b, "a,b", "--cpu", "0"), "total 10 ns");
	assert_says(between(b, "a,b", "--tid", "7"), "total 30 ns");
	assert_says(between(b, "a,b", "--pid", "8"), "total 40 ns");
	assert_says(between(b, "a,b", "--comms", "eight"), "total 40 ns");
	assert_says(between(b, "a,b", "--time", "0.000001500,0.000003010"), "total 60 ns");
}

TEST(nothing_spans_a_loss_or_two_threads)
{
	struct builder *b = recording_of("a", "b");
	at(b, A, 7, 100);
	at(b, A, 8, 110);
	b->cpu = 1;
	at(b, A, 9, 120);
	at(b, B, 9, 125);
	b->cpu = 0;
	at(b, OTHER, 7, 130);
	b->cpu = 1;
	at(b, B, 7, 500);
	b->cpu = 0;
	build_record(b, RECORD_LOST, 0, WORDS(EVENT_ID(0), 4));
	at(b, B, 8, 600);
	at(b, A, 8, 700);
	build_exit(b, 8, 8);
	build_fork(b, 8, 8, 7, 7);
	at(b, B, 8, 800);
	at(b, A, 0, 900);
	b->cpu = 1;
	at(b, B, 0, 950);
	struct outcome outcome = between(b, "a,b");
	assert_says(outcome, "count 1\nwithout end 2\nwithout start 2\nunknown 2\n\ntotal 5 ns");
	assert_contains(outcome.err, "records were lost");
}

TEST(names_of_events)
{
	struct builder *b = recording_of("x:read", "x:readv");
	assert_says(between(b, "read,cpu/event=1,umask=2/"), "From x:read to cpu/event=1,umask=2/ in");
	assert_says(between(b, "cpu/event=1,umask=2/,dv"), "From cpu/event=1,umask=2/ to x:readv in");
	assert_contains(between(b, "rea,read").err, "may be x:read or x:readv");
	assert_contains(between(b, "read,write").err, "no event 'write'");
	assert_contains(between(b, "read").err, "wants two events");
	assert_int_equal(between(b, "read,readv", "-s", "dso").status, 2);
	assert_int_equal(run_perfsift("report", "-i", builder_save(b, AS_FILE), "--nested").status, 2);
}

TEST(many_intervals_give_one_text_for_any_jobs)
{
	uint64_t seed = 5, count = HINDSIGHT_REACH / 64;
	struct builder *b = recording_of("a", "b");
	for (uint64_t i = 1; i <= count; i++) {
		at(b, A, 7, 1000 * i);
		at(b, B, 7, 1000 * i + (i == 3 ? 900 : i == count ? 901 : next_random(&seed) % 800));
		if (i % 1000 == 0)
			build_round(b);
	}
	struct outcome outcome = between(b, "a,b", "--slowest=2", "--jobs=1");
	assert_says(outcome, textf("count %" PRIu64 "\n", count));
	assert_says(outcome,
		    "901 ns seven 7/7 [000] 0.131072000\n0x1000 ([unknown])\n\n900 ns seven 7/7 [000] 0.000003000\n");
	assert_text(perfsift_output_from(builder_save(b, AS_PIPE), "report", "-i", "-", "--between=a,b", "--slowest=2",
					 "--jobs=4"),
		    outcome.out);
}

TEST(quantiles_are_within_one_part_in_256)
{
	uint64_t seed = 3, values[1000];
	static struct distribution distribution;
	for (size_t i = 0; i < COUNT_OF(values); i++) {
		values[i] = i ? next_random(&seed) >> (i % 64) : UINT64_MAX;
		distribution_add(&distribution, values[i]);
	}
	qsort(values, COUNT_OF(values), sizeof *values, compare_u64);
	for (uint32_t rank = 1; rank <= COUNT_OF(values); rank++) {
		uint64_t exact = values[rank - 1], found = distribution_quantile(&distribution, rank);
		assert_true(MAX(exact, found) - MIN(exact, found) <= exact / 256);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_whole_text),
		cmocka_unit_test(only_return_probes_nest_unasked),
		cmocka_unit_test(calls_too_deep_for_a_uretprobe_have_no_end),
		cmocka_unit_test(filters_choose_starts_without_changing_the_pairs),
		cmocka_unit_test(nothing_spans_a_loss_or_two_threads),
		cmocka_unit_test(names_of_events),
		cmocka_unit_test(many_intervals_give_one_text_for_any_jobs),
		cmocka_unit_test(quantiles_are_within_one_part_in_256),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
