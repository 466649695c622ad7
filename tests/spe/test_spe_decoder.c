/* Packets, operations, records and data sources, below the session. */

#include "auxtrace/queue.h"
#include "auxtrace/spe/data_source.h"
#include "fields/data_source.h"
#include "file/counter_clock.h"
#include "support/spe_trace.h"

/* operations.txt has perf 7.3.8's text for each header and payload, but for the reserved ones that it has none for. */
TEST(every_operation_has_perfs_text)
{
	AUTO(out_free) struct out known = { 0 };
	for (uint32_t op = 0; op < 0x300; op++) {
		AUTO(out_free) struct out text = { 0 };
		print_spe_operation(&text, op >> 8, (uint8_t)op);
		if (starts_with(out_string(&text), "OP-TYPE"))
			assert_string_equal(out_string(&text), textf("OP-TYPE 0x%x (0)", op));
		else
			out_printf(&known, "%02x %02x %s\n", 0x48 | op >> 8, op & 0xff, out_string(&text));
	}
	assert_stored_text(out_string(&known), "spe/operations.txt");
}

/* Payload bits from the highest down. Letters stand for attributes, and '.' for a bit that adds none. */
static const struct encoding {
	enum spe_class op_class;
	const char *bits;
	enum simd_kind simd;
	enum mem_op mem_op;
	uint8_t always;
} encodings[] = {
	{ SPE_OTHER, "000001fc", SIMD_ASE, MEM_OP_SIMD },
	{ SPE_OTHER, "0...1pf0", SIMD_SVE, MEM_OP_SIMD, MEM_AFF_DATA_PROCESSING },
	{ SPE_OTHER, "1...1.f0", SIMD_SME, MEM_OP_SIMD },
	{ SPE_LOAD_STORE, "0000010.", SIMD_ASE, MEM_OP_SIMD },
	{ SPE_LOAD_STORE, "0001010.", SIMD_NONE, MEM_OP_MTE },
	{ SPE_LOAD_STORE, "0011000.", SIMD_NONE, MEM_OP_NV },
	{ SPE_LOAD_STORE, "0010000.", SIMD_NONE, MEM_OP_MEMCPY },
	{ SPE_LOAD_STORE, "00100101", SIMD_NONE, MEM_OP_MEMSET },
	{ SPE_LOAD_STORE, "01000.0.", SIMD_NONE, MEM_OP_GCS },
	{ SPE_LOAD_STORE, "000rxa1.", SIMD_NONE, MEM_OP_PLAIN },
	{ SPE_LOAD_STORE, "g...1p0.", SIMD_SVE, MEM_OP_SIMD },
};

static struct spe_operation expected_operation(enum spe_class op_class, uint32_t payload)
{
	static const char attribute_letters[] = "-fpaxrgc";
	for (const struct encoding *row = encodings; row < encodings + COUNT_OF(encodings); row++) {
		struct spe_operation operation = { .simd = row->simd, .mem_op = row->mem_op, .mem_aff = row->always };
		bool matches = row->op_class == op_class;
		for (int i = 0; i < 8; i++) {
			bool set = payload >> (7 - i) & 1;
			const char *letter = strchr(attribute_letters, row->bits[i]);
			matches &= row->bits[i] != (set ? '0' : '1');
			if (letter && set)
				operation.mem_aff |= 1 << (letter - attribute_letters);
		}
		if (matches)
			return operation;
	}
	return (struct spe_operation){ 0 };
}

TEST(every_payload_of_a_memory_or_other_operation_has_its_meaning)
{
	for (uint32_t op = 0; op < OP_BRANCH; op++) {
		struct spe_operation expected = expected_operation(op >> 8, op & 0xff);
		struct spe_operation actual = spe_operation_of(op >> 8, (uint8_t)op);
		if (op >= OP_LOAD)
			expected.access = op & 1 ? SPE_STORE : SPE_LOAD;
		if (memcmp(&actual, &expected, sizeof actual) != 0)
			fail_msg("operation %#x", op);
	}
}

TEST(every_payload_of_a_branch_has_its_kind_and_touches_no_memory)
{
	/* By bits 4:3, then direct or indirect: the flag, and the type without and with a condition. */
	static const uint8_t kinds[4][2][3] = {
		{ { 0, 0, 1 }, { 0, 0, 1 } },
		{ { TRACED_CALL, 4, 9 }, { TRACED_CALL, 4, 9 } },
		{ { TRACED_RETURN, 6, 10 }, { TRACED_RETURN, 6, 10 } },
		{ { 0, 2, 1 }, { 0, 2, 1 } },
	};
	for (uint32_t payload = 0; payload < 256; payload++) {
		const uint8_t *kind = kinds[payload >> 3 & 3][payload >> 1 & 1];
		struct spe_operation branch = spe_operation_of(SPE_BRANCH, (uint8_t)payload);
		assert_int_equal(branch.branch_flags, TRACED_BRANCH | kind[0] | (payload & 1 ? TRACED_CONDITIONAL : 0));
		assert_int_equal(branch.branch_type, kind[1 + (payload & 1)]);
		assert_false(spe_is_memory_operation(branch));
	}
}

TEST(packets_have_their_sizes_and_indexes)
{
	const struct {
		struct span bytes;
		uint64_t offset;
		struct spe_packet expected;
	} cases[] = {
		{ BYTES(0x42, 0x12), 0, { SPE_EVENTS, 0, 2, 0x12 } },
		{ BYTES(0x73, 1, 2, 3, 4, 5, 6, 7, 8), 0, { SPE_DATA_SOURCE, 0, 9, 0x0807060504030201 } },
		{ BYTES(0x67, 1, 2, 3, 4), 0, { SPE_CONTEXT, 3, 5, 0x04030201 } },
		{ BYTES(0x23, 0x9f, 1, 2), 0, { SPE_COUNTER, 31, 4, 0x0201 } },
		{ BYTES(0x22, 0, 9, 9, 9, 9, 9, 9), 0x1003, { SPE_PADDING, 0, 5 } },
		{ BYTES(0x22, 0, 9, 9, 9, 9, 9), 0x1003, { SPE_BAD, 0, 1 } },
		{ BYTES(0x20, 0x42, 0), 0, { SPE_BAD, 0, 1 } },
		{ BYTES(0x20), 0, { SPE_BAD, 0, 1 } },
		{ BYTES(0x71, 1, 2, 3, 4, 5, 6, 7), 0, { SPE_BAD, 0, 1 } },
		{ BYTES(0xff, 0, 0, 0, 0, 0, 0, 0, 0), 0, { SPE_BAD, 0, 1 } },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct spe_packet packet = spe_packet_at(cases[i].bytes, cases[i].offset);
		assert_int_equal(packet.kind, cases[i].expected.kind);
		assert_int_equal(packet.index, cases[i].expected.index);
		assert_int_equal(packet.size, cases[i].expected.size);
		assert_int_equal(packet.payload, cases[i].expected.payload);
	}
}

enum { RECORDS = 60, NO_PACKET = -1 };

struct decoded {
	struct spe_decoder decoder;
	struct spe_record records[4 * RECORDS];
	size_t count;
};

static void decode_buffer(struct decoded *result, const void *data, size_t size)
{
	struct aux_input input = { cursor_over((struct span){ data, size }, false), .last = true };
	spe_decoder_start_buffer(&result->decoder);
	while (spe_decode(&result->decoder, &input, &result->records[result->count]))
		assert_true(++result->count < COUNT_OF(result->records));
}

static struct decoded *decode(const void *data, size_t size)
{
	static struct decoded result;
	memset(&result, 0, sizeof result);
	spe_decoder_init(&result.decoder);
	decode_buffer(&result, data, size);
	return &result;
}

/* `starts` gets where each record begins. */
static void put_random_records(struct out *trace, uint64_t *seed, size_t starts[RECORDS])
{
	for (size_t i = 0; i < RECORDS; i++) {
		uint64_t random = next_random(seed);
		starts[i] = trace->size;
		put_spe(trace, .pc = next_random(seed) >> 16, .op = random % 0x300, .events = random >> 32,
			.address = random & 1 ? next_random(seed) : 0, .latency = random >> 8 | 1, .time = 1000 + i);
		out_repeat(trace, 0, (int64_t)(random >> 24 & 15));
	}
}

/* Whatever lies between two packets, the records that it does not touch come out, and no others. */
TEST(bad_bytes_cost_only_the_record_that_they_are_in)
{
	for (uint64_t round = 1; round <= 2000; round++) {
		uint64_t seed = round;
		size_t starts[RECORDS];
		AUTO(out_free) struct out trace = { 0 }, damaged = { 0 };
		put_random_records(&trace, &seed, starts);
		struct decoded whole = *decode(trace.data, trace.size);
		assert_int_equal(whole.count, RECORDS);
		assert_int_equal(whole.decoder.damage.places, 0);

		size_t victim = next_random(&seed) % RECORDS;
		bool inside = round % 2;
		size_t at = starts[victim] + (inside ? 11 : 0);
		out_bytes(&damaged, trace.data, at);
		out_char(&damaged, (char)0xff);
		for (uint64_t left = next_random(&seed) % 200; left; left--)
			out_char(&damaged, (char)next_random(&seed));
		out_bytes(&damaged, "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff", 10);
		out_bytes(&damaged, trace.data + at, trace.size - at);

		const struct decoded *result = decode(damaged.data, damaged.size);
		assert_int_equal(result->count, RECORDS - inside);
		assert_int_equal(result->decoder.damage.places, 1);
		assert_int_equal(result->decoder.damage.first_offset, at);
		for (size_t i = 0; i < result->count; i++)
			assert_memory_equal(&result->records[i], &whole.records[i + (inside && i >= victim)],
					    sizeof *whole.records);
	}
}

TEST(a_record_may_go_on_in_the_next_buffer_but_a_packet_may_not)
{
	uint64_t seed = 7;
	size_t starts[RECORDS];
	AUTO(out_free) struct out trace = { 0 };
	put_random_records(&trace, &seed, starts);
	for (size_t cut = starts[5] + 8; cut <= starts[5] + 9; cut++) {
		struct decoded *result = decode(trace.data, cut);
		decode_buffer(result, trace.data + cut, trace.size - cut);
		bool between_packets = cut == starts[5] + 9;
		assert_int_equal(result->count, RECORDS - !between_packets);
		assert_int_equal(result->decoder.damage.places, !between_packets);
	}
}

TEST(half_a_record_at_the_end_of_a_buffer_does_not_leak_into_the_next)
{
	AUTO(out_free) struct out first = { 0 }, second = { 0 };
	put_spe(&first, .pc = 0x10, .op = OP_LOAD, .address = 0x8000);
	put_spe(&second, .pc = 0x20);
	struct decoded *result = decode(first.data, first.size - 1);
	decode_buffer(result, second.data, second.size);
	assert_int_equal(result->count, 1);
	assert_int_equal(result->records[0].addresses[SPE_VIRTUAL], 0);
	assert_int_equal(result->decoder.damage.places, 1);
}

TEST(a_record_needs_an_instruction_and_a_valid_class)
{
	assert_int_equal(decode("\x48\x00\x42\x02\x01\x01", 6)->count, 0);
	assert_int_equal(decode("\xb0\1\2\3\4\5\6\7\0\x4b\x00\x01", 12)->count, 0);
	assert_int_equal(decode("\xb0\1\2\3\4\5\6\7\0\x4a\x00\x01", 12)->count, 1);
}

TEST(data_sources_follow_the_family_and_else_the_events)
{
	enum { L1 = 4, L1_MISS = 12, L2 = 1 << 19, L2_MISS = 3 << 19, L3 = 0x100, L3_MISS = 0x300, SNOOPED = 1 << 23 };
	static const struct {
		enum spe_family family;
		uint32_t op;
		int32_t source;
		uint32_t events;
		const char *expected;
	} cases[] = {
		{ SPE_FAMILY_COMMON, OP_LOAD, 0, L1_MISS, "L1 hit|None" },
		{ SPE_FAMILY_COMMON, OP_LOAD, NO_PACKET, 0, "L1 hit|None" },
		{ SPE_FAMILY_COMMON, OP_LOAD, 9, 0, "L2 hit|N/A or Peer" },
		{ SPE_FAMILY_COMMON, OP_LOAD, 11, 0, "L3 hit|Hit" },
		{ SPE_FAMILY_COMMON, OP_LOAD, 12, SNOOPED | 1 << 21, "L3 hit|HitM or Peer" },
		{ SPE_FAMILY_COMMON, OP_LOAD, 14, 1 << 10, "Remote RAM hit|None" },
		{ SPE_FAMILY_COMMON, OP_LOAD, 0x1234, L1_MISS | L2, "L2 hit|N/A" },
		{ SPE_FAMILY_COMMON, OP_STORE, 0, L1, "N/A|N/A" },
		{ SPE_FAMILY_COMMON, 0x06, NO_PACKET, 0, "N/A|N/A" },
		{ SPE_FAMILY_AMPEREONE, 0x2e, NO_PACKET, 0, "N/A|N/A" },
		{ SPE_FAMILY_AMPEREONE, OP_LOAD, 0, 0, "L2 hit|N/A or Peer" },
		{ SPE_FAMILY_AMPEREONE, OP_LOAD, 8, 0, "L1 hit|None" },
		{ SPE_FAMILY_AMPEREONE, OP_STORE, 1, L1, "L1 hit|N/A" },
		{ SPE_FAMILY_HISILICON, OP_LOAD, 7, 0, "Remote Any cache |HitM or Peer" },
		{ SPE_FAMILY_HISILICON, OP_LOAD, 13, 0, "I/O hit|None" },
		{ SPE_FAMILY_HISILICON, OP_LOAD, 17, 0, "L2 hit|HitM" },
		{ SPE_FAMILY_UNKNOWN, OP_LOAD, 14, L1 | L3, "L1 hit|N/A" },
		{ SPE_FAMILY_UNKNOWN, OP_LOAD, 0, L1_MISS | 1 << 22, "LFB/MAB hit|N/A" },
		{ SPE_FAMILY_UNKNOWN, OP_LOAD, 0, L1_MISS | L2_MISS | L3_MISS | SNOOPED, "L3 miss|Hit" },
		{ SPE_FAMILY_UNKNOWN, OP_STORE, 0, L1 | L3, "L3 hit|N/A" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct spe_record record = { .events = cases[i].events };
		if (cases[i].source != NO_PACKET) {
			record.data_source = (uint16_t)cases[i].source;
			record.present = 1 << SPE_FIELD_DATA_SOURCE;
		}
		struct spe_operation operation = spe_operation_of(cases[i].op >> 8, (uint8_t)cases[i].op);
		uint64_t source = spe_data_source(&record, &operation, (struct spe_model){ (uint8_t)cases[i].family });
		AUTO(out_free) struct out text = { 0 };
		print_memory_level(&text, source);
		out_char(&text, '|');
		print_memory_snoop(&text, source);
		assert_string_equal(out_string(&text), cases[i].expected);
	}
}

TEST(the_heap_gives_rising_keys)
{
	static struct aux_queue queues[50];
	struct aux_heap heap = { 0 };
	uint64_t seed = 3, last = 0;
	for (size_t i = 0; i < COUNT_OF(queues); i++) {
		queues[i].key = next_random(&seed) % 20;
		assert_true(aux_heap_push(&heap, &queues[i]));
	}
	size_t popped = 0, pushed = COUNT_OF(queues);
	for (; heap.queues.count; popped++) {
		struct aux_queue *queue = aux_heap_pop(&heap);
		assert_true(queue->key >= last);
		last = queue->key;
		queue->key += next_random(&seed) % 5;
		pushed += queue->key < 100 && aux_heap_push(&heap, queue);
	}
	assert_int_equal(popped, pushed);
	vec_free(&heap.queues);
}

/* The expected values were worked out with integers of any size. */
TEST(the_clock_converts_products_beyond_64_bits_and_wraps)
{
	struct counter_clock clock = { 21, 1997288, 5000000000, .mask = UINT64_MAX };
	assert_int_equal(counter_to_time(&clock, BIT(60) + 12345), 1098020695008747501);
	assert_int_equal(time_to_counter(&clock, BIT(60)), 1210567343689792533);
	clock = (struct counter_clock){ 0, 1, 0, .base = 0x1fff0, .mask = 0xffff };
	assert_int_equal(counter_to_time(&clock, 0x0005), 0x20005);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_operation_has_perfs_text),
		cmocka_unit_test(every_payload_of_a_memory_or_other_operation_has_its_meaning),
		cmocka_unit_test(every_payload_of_a_branch_has_its_kind_and_touches_no_memory),
		cmocka_unit_test(packets_have_their_sizes_and_indexes),
		cmocka_unit_test(bad_bytes_cost_only_the_record_that_they_are_in),
		cmocka_unit_test(a_record_may_go_on_in_the_next_buffer_but_a_packet_may_not),
		cmocka_unit_test(half_a_record_at_the_end_of_a_buffer_does_not_leak_into_the_next),
		cmocka_unit_test(a_record_needs_an_instruction_and_a_valid_class),
		cmocka_unit_test(data_sources_follow_the_family_and_else_the_events),
		cmocka_unit_test(the_heap_gives_rising_keys),
		cmocka_unit_test(the_clock_converts_products_beyond_64_bits_and_wraps),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
