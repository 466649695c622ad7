/* Generated recordings in which every system call and every wait for a lock truly lasts 3 microseconds. */
#include <inttypes.h>

#include "analysis/hindsight.h"
#include "support/locks.h"
#include "support/syscalls.h"

enum { WAIT_BEGIN = CALL_EXIT + 1, WAIT_END };
enum { CPUS = 3, THREADS = 3 };

static struct builder *calls_and_waits(void)
{
	struct builder *b = syscall_builder(LITTLE, "x86_64", 0);
	build_contention_events(b, 0);
	return b;
}

/* A thread's read and its wait start together, and end together. */
static void edge(struct builder *b, bool ends, int32_t tid, uint32_t cpu, uint64_t at)
{
	uint32_t call = ends ? CALL_EXIT : CALL_ENTRY, wait = ends ? WAIT_END : WAIT_BEGIN;
	build_sample(b, call, .pid = tid, .cpu = cpu, .time = CALL_TIME(at), .raw = payload_of(b, call, "id=0"));
	build_sample(b, wait, .pid = tid, .cpu = cpu, .time = CALL_TIME(at),
		     .raw = payload_of(b, wait, "lock_addr=16"));
}

static void loss(struct builder *b, uint32_t cpu, uint32_t type)
{
	b->cpu = (int32_t)cpu;
	build_record(b, type, 0, type == RECORD_LOST ? WORDS(EVENT_ID(0), 2) : WORDS(0, EVENT_ID(0), EVENT_ID(0)));
}

static void assert_known(struct builder *b, uint64_t count, const char *jobs)
{
	const char *path = builder_save(b, AS_FILE), *lines = perfsift_output("trace", "-i", path, jobs);
	assert_int_equal(count_occurrences(lines, " ms): "), count);
	assert_int_equal(count_occurrences(lines, "( 0.003 ms): "), count);
	assert_contains(squeeze(perfsift_output("trace", "-s", "--summary-mode=total", "-i", path, jobs)),
			textf(" %.3f 0.003 0.003 0.003 ", 0.003 * (double)count));
	assert_text(perfsift_output("lock", "contention", "-qlx,", "-Fwait_total,wait_max", "-i", path, jobs),
		    textf("%" PRIu64 ", 3000, 10, , semaphore\n", 3000 * count));
	const char *between = squeeze(perfsift_output("report", "--between=enter,exit", "-i", path, jobs));
	assert_contains(between, textf("count %" PRIu64 "\n", count));
	assert_contains(between, "max 3.00 us");
}

TEST(a_loss_that_is_told_late_reaches_back)
{
	static const uint32_t types[] = { RECORD_LOST, RECORD_UNTHROTTLE };
	for (size_t i = 0; i < COUNT_OF(types); i++) {
		struct builder *b = calls_and_waits();
		edge(b, false, 7, 0, 10);
		edge(b, true, 7, 0, 13);
		edge(b, false, 7, 0, 20);
		edge(b, true, 7, 1, 903);
		loss(b, 0, types[i]);
		edge(b, false, 7, 0, 1000);
		edge(b, true, 7, 1, 1003);
		assert_known(b, 2, "--jobs=1");
	}
}

TEST(a_loss_beyond_reach_is_admitted)
{
	struct builder *b = calls_and_waits();
	edge(b, false, 7, 0, 1);
	for (uint64_t i = 0; i < HINDSIGHT_REACH / 128; i++)
		edge(b, i % 2, 8, 1, 10 + 3 * i);
	loss(b, 0, RECORD_LOST);
	assert_contains(run_perfsift("trace", "-s", "-i", builder_save(b, AS_FILE)).err, "reported very late: 1");
}

TEST(random_losses_invent_no_duration)
{
	uint64_t seed = 23, now = 0, intact = 0;
	/* For each CPU: whether it drops what comes, and whether it has dropped anything. */
	bool full[CPUS] = { 0 }, owes[CPUS] = { 0 };
	uint64_t last_kept[CPUS] = { 0 }, gap_ends[CPUS * 4000], gap_starts[COUNT_OF(gap_ends)], gaps = 0;
	uint64_t starts[4000];
	struct builder *b = calls_and_waits();
	for (uint32_t cpu = 0; cpu < CPUS; cpu++)
		edge(b, true, 100 + (int32_t)cpu, cpu, last_kept[cpu] = ++now);
	for (size_t i = 0; i < COUNT_OF(starts); i++) {
		int32_t tid = 7 + (int32_t)(next_random(&seed) % THREADS);
		starts[i] = now + 3;
		for (uint32_t ends = 0; ends < 2; ends++) {
			uint32_t cpu = (uint32_t)(next_random(&seed) % CPUS);
			now += 3;
			full[cpu] = i + 100 < COUNT_OF(starts) && next_random(&seed) % 100 < (full[cpu] ? 70 : 2);
			if (!full[cpu] && TAKE(owes[cpu])) {
				loss(b, cpu, RECORD_LOST);
				gap_starts[gaps] = last_kept[cpu];
				gap_ends[gaps++] = now;
			}
			owes[cpu] = full[cpu];
			if (!full[cpu])
				edge(b, ends, tid, cpu, last_kept[cpu] = now);
		}
		if (i % 200 == 0)
			build_round(b);
	}
	for (size_t i = 0; i < COUNT_OF(starts); i++) {
		size_t gap = 0;
		while (gap < gaps && !(gap_starts[gap] < starts[i] + 3 && starts[i] < gap_ends[gap]))
			gap++;
		intact += gap == gaps;
	}
	assert_in_range(intact, 500, 3500);
	assert_known(b, intact, "--jobs=1");
	assert_known(b, intact, "--jobs=3");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_loss_that_is_told_late_reaches_back),
		cmocka_unit_test(a_loss_beyond_reach_is_admitted),
		cmocka_unit_test(random_losses_invent_no_duration),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
