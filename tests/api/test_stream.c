/* The Arrow streams of the public calls, read as the specification says. */
#include <errno.h>
#include <inttypes.h>

#include "support/traced.h"
#include "support/waiting.h"

#define QUERY(...) (&(struct sift_query){ .size = sizeof(struct sift_query), __VA_ARGS__ })

static bool bit_at(const void *bitmap, int64_t index)
{
	return ((const uint8_t *)bitmap)[index / 8] >> index % 8 & 1;
}

static void print_cell(struct out *out, const struct ArrowSchema *type, const struct ArrowArray *array, int64_t at)
{
	assert_true(at < array->length && array->n_children == type->n_children);
	const char *format = type->format;
	const int32_t *narrow = array->n_buffers > 1 ? array->buffers[1] : (const int32_t[]){ 0 };
	if (array->null_count && !bit_at(array->buffers[0], at)) {
		out_text(out, "-");
	} else if (type->dictionary) {
		print_cell(out, type->dictionary, array->dictionary, narrow[at]);
	} else if (same_text(format, "+s")) {
		for (int64_t i = 0; i < type->n_children; i++) {
			out_text(out, i ? " " : "");
			print_cell(out, type->children[i], array->children[i], at);
		}
	} else if (same_text(format, "+l")) {
		out_char(out, '[');
		for (int32_t i = narrow[at]; i < narrow[at + 1]; i++) {
			out_text(out, i > narrow[at] ? "," : "");
			print_cell(out, type->children[0], array->children[0], i);
		}
		out_char(out, ']');
	} else if (*format == 'u') {
		out_bytes(out, (const char *)array->buffers[2] + narrow[at], (size_t)(narrow[at + 1] - narrow[at]));
	} else if (*format == 'L') {
		out_hex(out, ((const uint64_t *)array->buffers[1])[at], 0);
	} else {
		out_signed(out,
			   *format == 'b'   ? bit_at(narrow, at)
			   : *format == 'i' ? narrow[at]
					    : ((const int64_t *)array->buffers[1])[at],
			   0);
	}
}

/* A line for each row, with "-" for null. It releases the stream. */
static const char *text_of(struct ArrowArrayStream *stream)
{
	AUTO(out_free) struct out out = { 0 };
	struct ArrowSchema schema;
	assert_int_equal(stream->get_schema(stream, &schema), 0);
	for (struct ArrowArray batch;; batch.release(&batch)) {
		assert_int_equal(stream->get_next(stream, &batch), 0);
		if (!batch.release)
			break;
		for (int64_t row = 0; row < batch.length; row++) {
			print_cell(&out, &schema, &batch, row);
			out_char(&out, '\n');
		}
	}
	stream->release(stream);
	schema.release(&schema);
	return textf("%s", out_string(&out));
}

static struct sift_recording *opened(const char *path)
{
	struct sift_recording *recording;
	assert_ok(sift_open(path, NULL, &recording, &err));
	return recording;
}

static struct ArrowArrayStream stream_of(const char *path, const struct sift_query *query)
{
	struct sift_recording *recording = opened(path);
	struct ArrowArrayStream stream;
	assert_ok(sift_samples(recording, query, &stream, &err));
	sift_close(recording);
	return stream;
}

static const char *samples_of(const char *path, const struct sift_query *query)
{
	struct ArrowArrayStream stream = stream_of(path, query);
	return text_of(&stream);
}

static struct builder *two_threads(enum byte_order order)
{
	struct builder *b = builder_new(order);
	build_event(b, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN | SAMPLE_BRANCH_STACK);
	build_tracepoint(b, "db:put", "char key[8]; int delta; u32 sizes[2]", "\"%d\", REC->delta", 0);
	build_comm(b, 7, 7, "a\xff");
	build_mmap(b, .pid = 7, .start = 0x1000, .length = 0x1000, .file_offset = 0x3000, .path = "/nowhere/demo");
	build_sample(b, 0, .pid = 7, .ip = 0x1010, .time = 100, .period = 3, .cpu = 1,
		     .chain = WORDS(CONTEXT_USER, 0x1010, 0x9000),
		     .branches = BRANCHES(b, { .from = 0x1001, .to = 2, .mispredicted = true, .cycles = 5 }));
	build_fork(b, 7, 8, 7, 7);
	build_comm(b, 7, 8, "worker");
	build_sample(b, 1, .pid = 7, .tid = 8, .ip = 0x9000, .time = 200,
		     .raw = payload_of(b, 1, "key=k1 delta=-3 sizes=4,5"));
	build_exit(b, 7, 8);
	build_sample(b, 0, .pid = 9, .ip = 0x20, .time = 300);
	return b;
}

TEST(chosen_columns_come_in_their_order_from_either_byte_order)
{
	for (enum byte_order order = LITTLE; order <= BIG; order++) {
		const char *path = builder_save(two_threads(order), AS_FILE);
		assert_text(samples_of(path, QUERY(STRINGS("period", "comm", "tid", "stack_dso", "ip", "weight"))),
			    "3 a\\xff 7 [/nowhere/demo,-] 1010 -\n1 worker 8 [-] 9000 -\n1 :9 9 [-] 20 -\n");
		assert_text(samples_of(path, QUERY(STRINGS("put__sizes", "brstack", "put__key"))),
			    "- [1001 - /nowhere/demo 2 - - - 1 1 5] -\n[4,5] - k1\n- [] -\n");
	}
}

TEST(filters_choose_rows)
{
	const char *path = builder_save(two_threads(LITTLE), AS_FILE);
	const char *const *time = STRINGS("time");
	assert_text(samples_of(path, QUERY(time, .event = "cycles")), "100\n300\n");
	assert_text(samples_of(path, QUERY(time, .comms = "worker")), "200\n");
	assert_text(samples_of(path, QUERY(time, .dsos = "demo")), "100\n");
	assert_text(samples_of(path, QUERY(time, .pid = "7", .cpu = "0")), "200\n");
	assert_text(samples_of(path, QUERY(time, .tid = "8,9", .time = "0.000000250,")), "300\n");
	assert_text(samples_of(path, QUERY(time, .tid = "1")), "");
}

TEST(the_header_events_threads_and_maps_are_as_built)
{
	struct builder *b = two_threads(BIG);
	b->cpu_count = 6;
	build_build_id(b, MODE_USER, (struct build_id){ .bytes = { 0xab, 0xcd }, .size = 2 }, "/nowhere/demo");
	const char *path = builder_save(b, AS_FILE);
	struct sift_recording *first = opened(path), *second = opened(path);
	const struct sift_header *header = sift_get_header(first);
	assert_string_equal(header->arch, "x86_64");
	assert_true(header->cpus_online == 6 && !header->cpu_id && !header->command_line[0] && !header->memory);
	assert_string_equal(sift_get_event(first, 1)->name, "db:put");
	assert_true(sift_get_event(first, 1)->type == EVENT_TRACEPOINT && sift_get_event(first, 1)->leader == 1);
	assert_null(sift_get_event(first, 2));

	struct ArrowArrayStream stream;
	assert_ok(sift_threads(first, &stream, &err));
	assert_text(text_of(&stream), "7 7 a\\xff - -\n7 8 worker 100 200\n9 9 :9 - -\n");
	assert_int_equal(sift_maps(first, &stream, NULL), SIFT_INVALID);
	assert_ok(sift_maps(second, &stream, &err));
	assert_text(text_of(&stream), "- 7 7 1000 2000 3000 r-x /nowhere/demo abcd\n");
	sift_close(first);
	sift_close(second);
}

TEST(bad_queries_are_refused)
{
	const char *path = builder_save(two_threads(LITTLE), AS_FILE);
	const struct sift_query *queries[] = {
		&(struct sift_query){ 0 }, QUERY(STRINGS("nothing")), QUERY(STRINGS("put__key", "put__key")),
		QUERY(.event = "nothing"), QUERY(.cpu = "x"),	      QUERY(.itrace = "?"),
		QUERY(.wall_clock = 3),
	};
	for (size_t i = 0; i < COUNT_OF(queries); i++) {
		struct sift_recording *recording = opened(path);
		struct ArrowArrayStream stream;
		assert_int_equal(sift_samples(recording, queries[i], &stream, NULL), SIFT_INVALID);
		assert_null(stream.release);
		sift_close(recording);
	}
}

/* `expected` gets their comm, period and stack_ip. */
static struct builder *random_samples(size_t count, struct out *expected)
{
	struct builder *b = builder_new(LITTLE);
	uint64_t seed = 20, chain[9] = { CONTEXT_USER };
	build_event(b, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN);
	for (int32_t pid = 1; pid <= 50; pid++)
		build_comm(b, pid, pid, textf("task%d", pid));
	for (size_t i = 0; i < count; i++) {
		int32_t pid = (int32_t)(1 + next_random(&seed) % 50);
		uint64_t period = 1 + next_random(&seed) % 1000, depth = 1 + next_random(&seed) % 8;
		out_printf(expected, "task%d %" PRIu64 " [", pid, period);
		for (size_t frame = 1; frame <= depth; frame++) {
			chain[frame] = 0x1000 + next_random(&seed) % 500;
			out_printf(expected, "%" PRIx64 "%s", chain[frame], frame < depth ? "," : "]\n");
		}
		build_sample(b, 0, .pid = pid, .period = period, .ip = chain[1], .chain = host_words(chain, depth + 1));
		if (i % 500 == 0)
			build_round(b);
	}
	return b;
}

TEST(random_rows_are_the_same_for_any_jobs_and_batches)
{
	AUTO(out_free) struct out expected = { 0 };
	const char *path = builder_save(random_samples(20000, &expected), AS_FILE);
	const char *const *columns = STRINGS("comm", "period", "stack_ip");
	assert_text(samples_of(path, QUERY(columns, .jobs = 1, .batch_rows = 7)), out_string(&expected));
	assert_text(samples_of(path, QUERY(columns, .jobs = 3, .batch_rows = 1000)), out_string(&expected));
	assert_text(samples_of(path, QUERY(columns, .jobs = 4)), out_string(&expected));
}

TEST(a_stream_may_end_early_and_a_moved_column_outlives_it)
{
	AUTO(out_free) struct out expected = { 0 };
	const char *path = builder_save(random_samples(5000, &expected), AS_FILE);
	struct ArrowArrayStream unread = stream_of(path, NULL), stream;
	unread.release(&unread);

	struct sift_recording *recording = opened(path);
	assert_ok(sift_samples(recording, QUERY(STRINGS("ip", "period"), .jobs = 3, .batch_rows = 10), &stream, &err));
	struct ArrowArray batch, later;
	assert_int_equal(stream.get_next(&stream, &batch), 0);
	sift_cancel(recording);
	assert_int_equal(stream.get_next(&stream, &later), ECANCELED);
	assert_string_equal(stream.get_last_error(&stream), "cancelled");
	stream.release(&stream);
	assert_null(stream.release);
	sift_close(recording);

	struct ArrowArray periods = *batch.children[1];
	batch.children[1]->release = NULL;
	batch.release(&batch);
	assert_int_equal(periods.length, 10);
	assert_int_equal(*(const int64_t *)periods.buffers[1], strtoull(strchr(out_string(&expected), ' '), NULL, 10));
	periods.release(&periods);
}

TEST(a_live_pipe_gives_its_rows_before_it_ends)
{
	struct builder *b = two_threads(LITTLE);
	build_round(b);
	build_sample(b, 0, .pid = 9, .time = 400);
	build_round(b);
	struct span bytes = read_bytes(builder_save(b, AS_PIPE));
	int ends[2];
	assert_int_equal(pipe(ends), 0);
	assert_int_equal(write(ends[1], bytes.data, bytes.size), bytes.size);
	struct ArrowArrayStream stream = stream_of(textf("/dev/fd/%d", ends[0]), QUERY(STRINGS("time")));
	struct ArrowArray batch;
	assert_int_equal(stream.get_next(&stream, &batch), 0);
	assert_int_equal(batch.length, 3);
	batch.release(&batch);
	assert_false(sift_stream_wait(&stream, 10));
	close(ends[1]);
	assert_text(text_of(&stream), "400\n");
	close(ends[0]);
}

TEST(waiting_time_has_rows_unless_refused)
{
	const char *path = contended_scene(LITTLE, AS_FILE);
	const char *const *columns = STRINGS("state", "period");
	assert_contains(samples_of(path, QUERY(columns, .tid = "7", .wall_clock = SIFT_WALL_CLOCK_ON)), " 60000000\n");
	const char *recorded = samples_of(path, QUERY(columns, .wall_clock = SIFT_WALL_CLOCK_OFF));
	assert_true(*recorded && count_occurrences(recorded, "- ") == count_occurrences(recorded, "\n"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(chosen_columns_come_in_their_order_from_either_byte_order),
		cmocka_unit_test(filters_choose_rows),
		cmocka_unit_test(the_header_events_threads_and_maps_are_as_built),
		cmocka_unit_test(bad_queries_are_refused),
		cmocka_unit_test(random_rows_are_the_same_for_any_jobs_and_batches),
		cmocka_unit_test(a_stream_may_end_early_and_a_moved_column_outlives_it),
		cmocka_unit_test(a_live_pipe_gives_its_rows_before_it_ends),
		cmocka_unit_test(waiting_time_has_rows_unless_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
