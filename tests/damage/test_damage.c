/* Cut, unfinished and overwritten recordings give every whole record. */
#include "support/builder.h"

enum { SAMPLES = 40, SAMPLE_SIZE = 56, FIRST_IP = 0x51234500 };

static struct builder *numbered_samples(uint32_t count)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles", 0);
	build_comm(b, 7, 7, "demo");
	for (uint32_t i = 0; i < count; i++)
		build_sample(b, 0, .pid = 7, .ip = FIRST_IP + i);
	return b;
}

static uint8_t *editable(struct span bytes)
{
	return arena_copy(test_arena(), bytes.data, bytes.size);
}

static uint64_t word_at(struct span bytes, size_t offset)
{
	struct cursor in = cursor_over(bytes, false);
	cursor_skip(&in, offset);
	return cursor_u64(&in);
}

/* A sample is its header, its id and then its ip. */
static size_t first_sample_offset(struct span bytes)
{
	size_t offset = 0;
	while (word_at(bytes, offset + 16) != FIRST_IP)
		offset++;
	return offset;
}

static bool count_sample(void *count, const struct sift_sample *sample)
{
	(void)sample;
	return ++*(size_t *)count;
}

static size_t readable_samples(struct span bytes, bool *damaged)
{
	struct sift_recording *recording;
	size_t count = 0;
	*damaged = true;
	if (sift_open(write_bytes(temp_path("damaged.data"), bytes), NULL, &recording, NULL) != SIFT_OK)
		return 0;
	assert_ok(sift_read(recording, count_sample, &count, &err));
	*damaged = sift_damaged(recording);
	sift_close(recording);
	return count;
}

static struct outcome script_of(const uint8_t *data, size_t size)
{
	return run_perfsift("script", "-F", "ip", "-i",
			    write_bytes(temp_path("hurt.data"), (struct span){ data, size }));
}

TEST(a_cut_anywhere_keeps_every_whole_sample)
{
	for (enum form form = AS_FILE; form <= AS_PIPE; form++) {
		struct span whole = read_bytes(builder_save(numbered_samples(SAMPLES), form));
		size_t first = first_sample_offset(whole);
		for (size_t size = 0; size < whole.size; size += 3) {
			size_t expected = size < first ? 0 : MIN((size - first) / SAMPLE_SIZE, SAMPLES);
			bool damaged;
			assert_int_equal(readable_samples((struct span){ whole.data, size }, &damaged), expected);
			/* A pipe does not say how long it is, so a cut between records cannot be seen. */
			if (form == AS_FILE || (size > first && expected < SAMPLES && (size - first) % SAMPLE_SIZE))
				assert_true(damaged);
		}
	}
}

TEST(a_cut_is_named_and_gives_status_3)
{
	struct span whole = read_bytes(builder_save(numbered_samples(SAMPLES), AS_FILE));
	size_t offset = first_sample_offset(whole) + 10 * (size_t)SAMPLE_SIZE;
	struct outcome outcome = script_of(whole.data, offset + 20);
	assert_int_equal(outcome.status, 3);
	assert_int_equal(count_occurrences(outcome.out, "\n"), 10);
	assert_contains(outcome.err, textf("hurt.data: offset %#zx: the file is cut short", offset));
}

TEST(a_killed_recorder_leaves_its_samples)
{
	struct span whole = read_bytes(builder_save(numbered_samples(SAMPLES), AS_FILE));
	uint8_t *bytes = editable(whole);
	memset(bytes + 48, 0, 8);
	struct outcome outcome = script_of(bytes, word_at(whole, 40) + word_at(whole, 48));
	assert_int_equal(outcome.status, 3);
	assert_int_equal(count_occurrences(outcome.out, "\n"), SAMPLES);
	assert_contains(outcome.err, "the recorder did not finish");
}

TEST(bad_features_cost_no_sample)
{
	struct builder *b = numbered_samples(SAMPLES);
	build_build_id(b, MODE_USER, build_id_from(BYTES(1, 2, 3, 4)), "/bin/demo");
	struct span whole = read_bytes(builder_save(b, AS_FILE));
	size_t features = word_at(whole, 40) + word_at(whole, 48);
	uint64_t seed = 1;
	for (int round = 0; round < 300; round++) {
		uint8_t *bytes = editable(whole);
		for (int i = 0; i < 6; i++)
			bytes[features + next_random(&seed) % (whole.size - features)] = (uint8_t)next_random(&seed);
		bool damaged;
		assert_int_equal(readable_samples((struct span){ bytes, whole.size }, &damaged), SAMPLES);
	}
}

TEST(reading_goes_on_after_overwritten_records)
{
	struct span whole = read_bytes(builder_save(numbered_samples(SAMPLES), AS_FILE));
	size_t hole = first_sample_offset(whole) + 5 * (size_t)SAMPLE_SIZE;
	for (int filler = 0; filler <= 0xff; filler += 0xff) {
		uint8_t *bytes = editable(whole);
		memset(bytes + hole, filler, 3 * (size_t)SAMPLE_SIZE);
		struct outcome outcome = script_of(bytes, whole.size);
		assert_int_equal(outcome.status, 3);
		assert_int_equal(count_occurrences(outcome.out, "\n"), SAMPLES - 3);
		assert_contains(outcome.err, textf("offset %#zx", hole));
	}
}

TEST(a_wrong_size_costs_only_its_own_record)
{
	struct span whole = read_bytes(builder_save(numbered_samples(SAMPLES), AS_FILE));
	size_t victim = first_sample_offset(whole) + 5 * (size_t)SAMPLE_SIZE;
	for (uint32_t size = 0; size <= UINT16_MAX; size = size * 2 + 13) {
		uint8_t *bytes = editable(whole);
		bytes[victim + 6] = (uint8_t)size;
		bytes[victim + 7] = (uint8_t)(size >> 8);
		bool damaged;
		assert_in_range(readable_samples((struct span){ bytes, whole.size }, &damaged), SAMPLES - 1, SAMPLES);
		assert_true(damaged);
	}
}

struct meddler {
	const char *path;
	struct span replacement;
	uint32_t old_samples, new_samples;
};

static bool meddle(void *context, const struct sift_sample *sample)
{
	struct meddler *meddler = context;
	if (!meddler->old_samples)
		write_bytes(meddler->path, meddler->replacement);
	*(sample->frame->ip == FIRST_IP ? &meddler->old_samples : &meddler->new_samples) += 1;
	return true;
}

static const char *many_samples_at(uint64_t ip, uint32_t count)
{
	struct builder *b = numbered_samples(0);
	for (uint32_t i = 0; i < count; i++) {
		build_sample(b, 0, .pid = 7, .ip = ip);
		if (i % 100 == 0)
			build_round(b);
	}
	return builder_save(b, AS_FILE);
}

TEST(a_file_that_is_overwritten_while_it_is_read_ends_there)
{
	for (uint32_t count = 0; count <= 40000; count += 20000) {
		struct meddler meddler = { many_samples_at(FIRST_IP, 20000),
					   read_bytes(many_samples_at(0xbbbb, count)) };
		tool_output("touch", "-d", "1 minute ago", meddler.path);
		struct sift_recording *recording;
		assert_ok(sift_open(meddler.path, NULL, &recording, &err));
		assert_ok(sift_read(recording, meddle, &meddler, &err));
		assert_int_equal(meddler.new_samples, 0);
		assert_true(sift_damaged(recording));
		assert_contains(sift_warning(recording, 0), "changed while it was being read");
		sift_close(recording);
	}
}

TEST(a_full_disk_fails_and_a_closed_pipe_is_quiet)
{
	const char *path = builder_save(numbered_samples(20000), AS_FILE);
	struct outcome full = run_command(
		(struct command){ .argv = STRINGS(PERFSIFT_PROGRAM, "script", "-i", path), .output = "/dev/full" });
	assert_int_equal(full.status, 1);
	assert_contains(full.err, "No space left");

	struct outcome closed = run_command((struct command){
		.argv = STRINGS("sh", "-c", "\"$0\" script -i \"$1\" | head -1", PERFSIFT_PROGRAM, path) });
	assert_int_equal(count_occurrences(closed.out, "\n"), 1);
	assert_text(closed.err, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cut_anywhere_keeps_every_whole_sample),
		cmocka_unit_test(a_cut_is_named_and_gives_status_3),
		cmocka_unit_test(a_killed_recorder_leaves_its_samples),
		cmocka_unit_test(bad_features_cost_no_sample),
		cmocka_unit_test(reading_goes_on_after_overwritten_records),
		cmocka_unit_test(a_wrong_size_costs_only_its_own_record),
		cmocka_unit_test(a_file_that_is_overwritten_while_it_is_read_ends_there),
		cmocka_unit_test(a_full_disk_fails_and_a_closed_pipe_is_quiet),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
