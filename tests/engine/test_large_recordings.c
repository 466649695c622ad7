/* Recordings that are large enough to be scanned in segments, and to wait outside memory. */
#include "support/functions.h"
#include "support/replay.h"

enum { CPUS = 7, ROUNDS = 6, PER_BUFFER = 1400, SAMPLES = CPUS * ROUNDS * PER_BUFFER, RENAME_EVERY = 997, PID = 7 };

/* Sample number n has time 2n + 2 and ip n + 1. The CPUs take turns, and their buffers come one after another. */
static struct builder *busy_machine(enum byte_order order, bool with_rounds, bool with_renames)
{
	struct builder *builder = builder_new(order);
	build_event(builder, "cycles");
	for (uint64_t round = 0; round < ROUNDS; round++) {
		for (uint64_t cpu = 0; cpu < CPUS; cpu++) {
			for (uint64_t turn = 0; turn < PER_BUFFER; turn++) {
				uint64_t number = (round * PER_BUFFER + turn) * CPUS + cpu;
				if (with_renames && number % RENAME_EVERY == 0) {
					builder->now = 2 * number + 1;
					build_comm(builder, PID, PID, textf("n%d", (int)(number / RENAME_EVERY)));
				}
				build_sample(builder, 0, .pid = PID, .ip = number + 1, .time = 2 * number + 2,
					     .period = 1);
			}
		}
		if (with_rounds)
			build_round(builder);
	}
	return builder;
}

DESCRIBER(describe_sample)
{
	out_printf(text, "%s %d\n", visit->task->comm, (int)visit->sample.ip);
}

TEST(samples_come_in_order_with_the_names_of_their_time_however_they_wait)
{
	AUTO(out_free) struct out expected = { 0 };
	for (int number = 0; number < SAMPLES; number++)
		out_printf(&expected, "n%d %d\n", number / RENAME_EVERY, number + 1);
	for (int trial = 0; trial < 2; trial++) {
		struct builder *builder = busy_machine(trial ? BIG : LITTLE, trial, true);
		for (enum form form = 0; form <= AS_DIRECTORY; form++) {
			const char *path = builder_save(builder, form);
			const struct session_options ways[] = { { .jobs = 3 },
								{ .jobs = 1, .order_memory = 1 },
								{ .jobs = 4, .order_memory = 200000 } };
			for (size_t way = 0; way < COUNT_OF(ways); way++)
				assert_text(replay(path, ways[way], describe_sample).text, out_string(&expected));
		}
	}
}

TEST(damage_costs_the_same_records_with_any_number_of_threads)
{
	struct span whole = read_bytes(builder_save(busy_machine(LITTLE, true, true), AS_FILE));
	uint64_t seed = 5;
	for (int place = 0; place < 12; place++)
		memset((uint8_t *)whole.data + whole.size / 8 + next_random(&seed) % (whole.size * 3 / 4), 0xee, 90);
	const char *path = write_bytes(temp_path("damaged.data"), whole);
	struct outcome alone = run_perfsift("script", "--jobs", "1", "-i", path),
		       together = run_perfsift("script", "--jobs", "4", "-i", path);
	assert_int_equal(together.status, 3);
	assert_in_range(count_occurrences(together.out, "\n"), SAMPLES - 12 * 8, SAMPLES - 1);
	assert_text(together.out, alone.out);
	assert_text(together.err, alone.err);
}

/* Past 50,000 rows, those with equal sums stay in that order. */
TEST(rows_appear_in_the_order_of_time_though_samples_are_not_sorted)
{
	AUTO(out_free) struct out expected = { 0 };
	for (int number = 0; number < SAMPLES; number++)
		out_printf(&expected, "1 %#x\n", number + 1);
	const char *path = builder_save(busy_machine(LITTLE, true, false), AS_FILE);
	assert_text(report_rows("-i", path, "-F", "sample,addr", "-s", "addr", "--jobs", "3"), out_string(&expected));
}

DESCRIBER(describe_binary)
{
	out_printf(text, "%s\n", visit->frame->object ? visit->frame->object->short_name : "none");
}

TEST(each_of_very_many_maps_is_found)
{
	enum { MAPS = 8000, SPACING = 0x2000, BASE = 0x10000000 };
	AUTO(out_free) struct out expected = { 0 };
	struct builder *builder = builder_new(LITTLE);
	uint64_t seed = 3;
	build_event(builder, "cycles");
	for (uint64_t map = 0; map < MAPS; map++)
		build_mmap(builder, .pid = PID, .start = BASE + map * SPACING, .length = SPACING / 2,
			   .path = textf("/absent/%d", (int)map));
	for (int i = 0; i < 5 * MAPS; i++) {
		uint64_t offset = next_random(&seed) % ((uint64_t)MAPS * SPACING);
		build_sample(builder, 0, .pid = PID, .ip = BASE + offset);
		out_printf(&expected, offset % SPACING < SPACING / 2 ? "%d\n" : "none\n", (int)(offset / SPACING));
	}
	assert_text(replay(builder_save(builder, AS_FILE), (struct session_options){ .jobs = 1 }, describe_binary).text,
		    out_string(&expected));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(samples_come_in_order_with_the_names_of_their_time_however_they_wait),
		cmocka_unit_test(damage_costs_the_same_records_with_any_number_of_threads),
		cmocka_unit_test(rows_appear_in_the_order_of_time_though_samples_are_not_sorted),
		cmocka_unit_test(each_of_very_many_maps_is_found),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
