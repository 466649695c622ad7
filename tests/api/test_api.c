/* The public calls. Only the builder uses anything of the library's inside. */
#include <pthread.h>

#include "support/builder.h"

struct reading {
	struct sift_recording *recording;
	size_t count, stop_at, cancel_at;
	void (*check)(const struct sift_sample *sample);
};

static bool take(void *context, const struct sift_sample *sample)
{
	struct reading *reading = context;
	if (reading->check)
		reading->check(sample);
	if (++reading->count == reading->cancel_at)
		sift_cancel(reading->recording);
	return reading->count != reading->stop_at;
}

static enum sift_status read_all(const char *path, const struct sift_options *options, struct reading *reading)
{
	enum sift_status status = sift_open(path, options, &reading->recording, NULL);
	if (status == SIFT_OK)
		status = sift_read(reading->recording, take, reading, NULL);
	sift_close(reading->recording);
	return status;
}

static const char *many_samples(size_t count)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles", 0);
	for (size_t i = 0; i < count; i++)
		build_sample(b, 0, .pid = 7, .ip = 0x1000 + i);
	return builder_save(b, AS_FILE);
}

static void check_fields(const struct sift_sample *sample)
{
	assert_string_equal(sample->event, "loads");
	assert_string_equal(sample->comm, "demo");
	assert_true(sample->pid == 7 && sample->tid == 8 && sample->time == 5000 && sample->period == 3);
	assert_int_equal(sample->present, SIFT_HAS_TIME | SIFT_HAS_ADDRESS | SIFT_HAS_WEIGHT | SIFT_HAS_DATA_SOURCE);
	assert_true(sample->address == 0xabc0 && sample->weight == 77 && sample->data_source == 0x142);
	assert_string_equal(sample->frame->binary, "/nowhere/demo");
	assert_null(sample->frame->symbol);
	assert_true(sift_sample_frame(sample, 0)->kernel);
	assert_int_equal(sift_sample_frame(sample, 1)->ip, 0x1010);
	assert_null(sift_sample_frame(sample, 2));
	assert_true(sift_sample_branch(sample, 0)->to == 2 && sift_sample_branch(sample, 0)->mispredicted);
	assert_null(sift_sample_branch(sample, 1));

	uint64_t words[2] = { 0 };
	assert_int_equal(sift_sample_register(sample, SIFT_INTERRUPT_REGISTERS, "cx", words, 2), 1);
	assert_int_equal(words[0], 0xc);
	assert_int_equal(sift_sample_register(sample, SIFT_INTERRUPT_REGISTERS, "XMM1", words, 2), 2);
	assert_true(words[0] == 0x10 && words[1] == 0x11);
	assert_int_equal(sift_sample_register(sample, SIFT_INTERRUPT_REGISTERS, "XMM1", NULL, 0), 2);
	assert_int_equal(sift_sample_register(sample, SIFT_INTERRUPT_REGISTERS, "YMM1", words, 2), 0);
	assert_int_equal(sift_sample_register(sample, SIFT_INTERRUPT_REGISTERS, "BX", words, 2), 0);
	assert_int_equal(sift_sample_register(sample, SIFT_USER_REGISTERS, "CX", words, 2), 0);
}

TEST(gives_what_was_recorded_in_either_byte_order)
{
	for (enum byte_order order = LITTLE; order <= BIG; order++) {
		struct builder *b = builder_new(order);
		build_event(b, "loads", .sample_regs_intr = 5 | BIT(34) | BIT(35),
			    .sample_type = USUAL_FIELDS | SAMPLE_ADDR | SAMPLE_WEIGHT | SAMPLE_DATA_SRC |
					   SAMPLE_CALLCHAIN | SAMPLE_BRANCH_STACK | SAMPLE_REGS_INTR);
		build_comm(b, 7, 8, "demo");
		build_mmap(b, .pid = 7, .start = 0x1000, .length = 0x1000, .path = "/nowhere/demo");
		build_sample(b, 0, .pid = 7, .tid = 8, .ip = 0x1010, .time = 5000, .period = 3, .addr = 0xabc0,
			     .weight = 77, .data_src = 0x142,
			     .chain = WORDS(CONTEXT_KERNEL, 0x99, CONTEXT_USER, 0x1010),
			     .branches = BRANCHES(b, { .from = 1, .to = 2, .mispredicted = true }),
			     .intr_regs.values = WORDS(0xa, 0xc, 0x10, 0x11));
		struct reading reading = { .check = check_fields };
		assert_int_equal(read_all(builder_save(b, AS_FILE), NULL, &reading), SIFT_OK);
		assert_int_equal(reading.count, 1);
	}
}

TEST(stops_at_once_when_asked)
{
	const char *path = many_samples(5000);
	struct reading stopped = { .stop_at = 3 }, cancelled = { .cancel_at = 2000 };
	assert_int_equal(read_all(path, NULL, &stopped), SIFT_CANCELLED);
	assert_int_equal(stopped.count, 3);
	assert_int_equal(read_all(path, NULL, &cancelled), SIFT_CANCELLED);
	assert_int_equal(cancelled.count, 2000);
}

TEST(takes_options_of_other_sizes)
{
	const char *path = many_samples(1);
	struct {
		struct sift_options known;
		uint64_t later;
	} options = { .known.size = sizeof options };
	assert_int_equal(read_all(path, &options.known, &(struct reading){ 0 }), SIFT_OK);
	options.later = 1;
	assert_int_equal(read_all(path, &options.known, &(struct reading){ 0 }), SIFT_UNSUPPORTED);
	assert_int_equal(read_all(path, &(struct sift_options){ 0 }, &(struct reading){ 0 }), SIFT_INVALID);
}

TEST(reports_failure_and_damage)
{
	struct reading reading = { 0 };
	struct sift_error error;
	assert_int_equal(sift_open("/nowhere/perf.data", NULL, &reading.recording, &error), SIFT_IO);
	assert_null(reading.recording);
	assert_contains(error.message, "/nowhere/perf.data");

	struct span bytes = read_bytes(many_samples(1000));
	bytes.size /= 2;
	assert_ok(sift_open(write_bytes(temp_path("cut.data"), bytes), NULL, &reading.recording, &err));
	assert_ok(sift_read(reading.recording, take, &reading, &err));
	assert_true(sift_damaged(reading.recording));
	assert_contains(sift_warning(reading.recording, 0), "cut.data");
	assert_null(sift_warning(reading.recording, 99));
	assert_int_equal(sift_read(reading.recording, take, &reading, NULL), SIFT_INVALID);
	sift_close(reading.recording);
}

static void *count_wordcount(void *reading)
{
	struct sift_options options = { .size = sizeof options,
					.symfs = TESTS_DIR "/../examples/symfs",
					.flags = SIFT_INLINE | SIFT_SOURCE_LINES };
	read_all(TESTS_DIR "/../examples/wordcount.data", &options, reading);
	return NULL;
}

TEST(recordings_are_independent_across_threads)
{
	pthread_t threads[3];
	struct reading readings[3] = { 0 };
	for (size_t i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, count_wordcount, &readings[i]);
	size_t expected = count_occurrences(read_text(fixture_path("recorded/wordcount.script.txt")), "cpu-clock:u:");
	for (size_t i = 0; i < 3; i++) {
		pthread_join(threads[i], NULL);
		assert_int_equal(readings[i].count, expected);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(gives_what_was_recorded_in_either_byte_order),
		cmocka_unit_test(stops_at_once_when_asked),
		cmocka_unit_test(takes_options_of_other_sizes),
		cmocka_unit_test(reports_failure_and_damage),
		cmocka_unit_test(recordings_are_independent_across_threads),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
