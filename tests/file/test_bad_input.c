/* Input that is no recording gets one clear line; a damaged one gives all that is readable, and says where it ends. */
#include <fcntl.h>

#include "file/read/open.h"
#include "support/replay.h"

enum { SAMPLES = 10, SAMPLE_SIZE = 56, DATA_OFFSET_POSITION = 40, DATA_SIZE_POSITION = 48 };

DESCRIBER(describe_ip)
{
	out_unsigned(text, visit->sample.ip, 0);
}

static struct builder *ten_samples(enum byte_order order)
{
	struct builder *builder = builder_new(order);
	build_event(builder, "cycles");
	for (uint64_t i = 0; i < SAMPLES; i++)
		build_sample(builder, 0, .pid = 1, .ip = i);
	return builder;
}

static struct replayed replay_bytes(struct span bytes)
{
	return replay(write_bytes(temp_path("changed.data"), bytes), (struct session_options){ .jobs = 1 },
		      describe_ip);
}

static size_t data_offset(struct span file)
{
	struct cursor in = cursor_over(file, false);
	cursor_seek(&in, DATA_OFFSET_POSITION);
	return cursor_u64(&in);
}

TEST(what_is_no_recording_gets_one_line_and_status_1)
{
	const char *paths[] = { temp_path("missing"), write_text(temp_path("empty"), ""),
				write_text(temp_path("letter"), textf("%300s", "Dear reader")),
				write_text(temp_path("magic"), "PERFILE2"), temp_directory() };
	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		struct outcome outcome = run_perfsift("evlist", "-i", paths[i]);
		assert_int_equal(outcome.status, 1);
		assert_string_equal(outcome.out, "");
		assert_contains(outcome.err, paths[i]);
		assert_int_equal(count_occurrences(outcome.err, "\n"), 1);
	}
	assert_int_equal(run_perfsift("evlist", "-i", "-").status, 1);
}

TEST(a_cut_file_gives_every_whole_sample)
{
	struct span file = read_bytes(builder_save(ten_samples(LITTLE), AS_FILE));
	size_t start = data_offset(file);
	for (size_t kept = SAMPLE_SIZE; kept < (size_t)SAMPLES * SAMPLE_SIZE + 40; kept += 5) {
		struct replayed replayed = replay_bytes((struct span){ file.data, start + kept });
		assert_string_equal(replayed.text, textf("%.*s", (int)(kept / SAMPLE_SIZE), "0123456789"));
		assert_true(replayed.damaged);
	}
}

TEST(a_cut_pipe_says_where_it_ends)
{
	struct span file = read_bytes(builder_save(ten_samples(BIG), AS_PIPE));
	struct replayed replayed = replay_bytes((struct span){ file.data, file.size - 1 });
	assert_string_equal(replayed.text, "012345678");
	assert_true(replayed.damaged);
	assert_contains(replayed.notes, textf("0x%zx", file.size - SAMPLE_SIZE));
}

TEST(the_file_of_a_killed_recorder_is_read)
{
	struct span file = read_bytes(builder_save(ten_samples(LITTLE), AS_FILE));
	memset((uint8_t *)file.data + DATA_SIZE_POSITION, 0, 8);
	struct replayed replayed =
		replay_bytes((struct span){ file.data, data_offset(file) + (size_t)SAMPLES * SAMPLE_SIZE });
	assert_string_equal(replayed.text, "0123456789");
	assert_string_not_equal(replayed.notes, "");
}

TEST(a_record_without_a_size_ends_the_reading_at_its_offset)
{
	struct span file = read_bytes(builder_save(ten_samples(LITTLE), AS_FILE));
	size_t offset = data_offset(file) + (size_t)4 * SAMPLE_SIZE;
	memset((uint8_t *)file.data + offset + 6, 0, 2);
	struct replayed replayed = replay_bytes(file);
	assert_true(starts_with(replayed.text, "0123"));
	assert_true(replayed.damaged);
	assert_contains(replayed.notes, textf("0x%zx", offset));
}

TEST(unknown_records_and_features_are_stepped_over)
{
	struct builder *builder = ten_samples(LITTLE);
	build_record(builder, 60, 0, WORDS(1, 2));
	build_record(builder, 200, 0, WORDS(3));
	pack_u64(build_feature(builder, 99), 4);
	build_sample(builder, 0, .pid = 1, .ip = 77);
	for (enum form form = 0; form < FORM_COUNT; form++)
		assert_string_equal(replay_text(builder_save(builder, form), describe_ip), "012345678977");
}

TEST(a_short_sample_or_one_of_no_event_costs_only_itself)
{
	for (int kind = 0; kind < 2; kind++) {
		struct builder *builder = ten_samples(LITTLE);
		build_event(builder, "instructions");
		if (kind)
			build_record(builder, RECORD_SAMPLE, MODE_USER, WORDS(EVENT_ID(0), 55));
		else
			build_sample(builder, 0, .pid = 1, .ip = 55, .id = 999);
		build_sample(builder, 0, .pid = 1, .ip = 77);
		struct replayed replayed = replay_bytes(read_bytes(builder_save(builder, AS_FILE)));
		assert_string_equal(replayed.text, "012345678977");
		assert_true(replayed.damaged);
	}
}

/* Whatever the bytes, opening and reading end with a status, and a failure comes with words. */
static void read_anyhow(const char *path)
{
	AUTO(notes_free) struct notes notes = NOTES_EMPTY;
	AUTO(out_free) struct out text = { 0 };
	struct recording *recording = NULL;
	struct session *session = NULL;
	struct sift_error err = { "" };
	struct session_options options = { .jobs = 1, .symbols.symfs = temp_path("nowhere/") };
	enum sift_status status = recording_open(path, &notes, &recording, &err);
	if (status == SIFT_OK) {
		status = session_new(recording, &options, &session, &err);
		if (status == SIFT_OK) {
			status = session_run(session, &(struct consumer){ .sample = describe_ip, .output = &text },
					     &err);
			session_free(session);
		}
		recording_close(recording);
	}
	assert_true(status == SIFT_OK || err.message[0]);
	assert_int_not_equal(status, SIFT_NO_MEMORY);
}

TEST(changed_bytes_never_crash_the_reader)
{
	uint64_t seed = 7;
	for (int i = 0; i < 2 * AS_DIRECTORY; i++) {
		struct builder *builder = ten_samples(i % 2 ? BIG : LITTLE);
		build_comm(builder, 1, 1, "demo");
		build_mmap(builder, .pid = 1, .length = 0x1000, .path = "/demo");
		build_fork(builder, 2, 2, 1, 1);
		build_round(builder);
		build_sample(builder, 0, .pid = 2, .ip = 8);
		build_build_id(builder, MODE_USER, build_id_from(BYTES(1)), "/demo");
		const char *path = builder_save(builder, (enum form)(i / 2));
		struct span file = read_bytes(path);
		AUTO_CLOSE int fd = open(path, O_WRONLY);
		for (int trial = 0; trial < 150; trial++) {
			assert_int_equal(pwrite(fd, file.data, file.size, 0), file.size);
			for (int change = 0; change < 3; change++) {
				uint8_t byte = change ? (uint8_t)next_random(&seed) : 0xff;
				assert_int_equal(pwrite(fd, &byte, 1, (off_t)(next_random(&seed) % file.size)), 1);
			}
			read_anyhow(path);
		}
	}
}

TEST(the_first_file_of_a_directory_is_not_taken_for_the_whole)
{
	const char *directory = builder_save(ten_samples(LITTLE), AS_DIRECTORY);
	assert_int_equal(run_perfsift("script", "-i", directory).status, 0);
	struct outcome outcome = run_perfsift("script", "-i", textf("%s/data", directory));
	assert_int_equal(outcome.status, 3);
	assert_contains(outcome.err, "name its directory");
}

TEST(a_file_of_another_owner_is_read)
{
	enum { SOMEONE_ELSE = 4321 };
	const char *path = builder_save(ten_samples(LITTLE), AS_FILE);
	if (chown(path, SOMEONE_ELSE, SOMEONE_ELSE))
		skip();
	assert_int_equal(count_occurrences(perfsift_output("script", "-i", path), " cycles: "), SAMPLES);
}

TEST(an_unused_compression_feature_and_unaligned_records_are_no_damage)
{
	struct builder *builder = ten_samples(LITTLE);
	/* `perf stat record` writes zeros here, and perf then refuses the file. */
	struct packer *compression = build_feature(builder, FEATURE_COMPRESSED);
	for (int word = 0; word < 5; word++)
		pack_u32(compression, 0);
	const char *path = builder_save(builder, AS_PIPE);
	struct span file = read_bytes(path);
	static const uint8_t odd_record[12] = { RECORD_CPU_MAP, [6] = 12 };
	AUTO(out_free) struct out changed = { 0 };
	out_bytes(&changed, file.data, PIPE_HEADER_SIZE);
	out_bytes(&changed, odd_record, sizeof odd_record);
	out_bytes(&changed, file.data + PIPE_HEADER_SIZE, file.size - PIPE_HEADER_SIZE);
	write_bytes(path, (struct span){ (const uint8_t *)changed.data, changed.size });
	assert_int_equal(count_occurrences(perfsift_output("script", "-i", path), " cycles: "), SAMPLES);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_is_no_recording_gets_one_line_and_status_1),
		cmocka_unit_test(a_cut_file_gives_every_whole_sample),
		cmocka_unit_test(a_cut_pipe_says_where_it_ends),
		cmocka_unit_test(the_file_of_a_killed_recorder_is_read),
		cmocka_unit_test(a_record_without_a_size_ends_the_reading_at_its_offset),
		cmocka_unit_test(unknown_records_and_features_are_stepped_over),
		cmocka_unit_test(a_short_sample_or_one_of_no_event_costs_only_itself),
		cmocka_unit_test(changed_bytes_never_crash_the_reader),
		cmocka_unit_test(the_first_file_of_a_directory_is_not_taken_for_the_whole),
		cmocka_unit_test(a_file_of_another_owner_is_read),
		cmocka_unit_test(an_unused_compression_feature_and_unaligned_records_are_no_damage),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
