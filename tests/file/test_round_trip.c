/* What the writer writes, the reader reads back: in both byte orders and in every form. */
#include "file/features.h"
#include "file/read/open.h"
#include "support/replay.h"

static void print_words(struct out *text, const char *name, struct words words)
{
	out_printf(text, " %s", name);
	for (size_t i = 0; i < words.count; i++)
		out_printf(text, ":%llx", (unsigned long long)words_at(words, i));
}

static void print_bytes(struct out *text, const char *name, struct span bytes)
{
	out_printf(text, " %s:", name);
	for (size_t i = 0; i < bytes.size; i++)
		out_hex_zeros(text, bytes.data[i], 2);
}

static void print_branch(struct out *text, struct branch branch)
{
	print_words(text, "branch",
		    WORDS(branch.from, branch.to, branch.mispredicted, branch.predicted, branch.in_transaction,
			  branch.abort, branch.cycles, branch.type, branch.speculation, branch.new_type,
			  branch.privilege));
}

static void print_fields(struct out *text, uint64_t fields, const struct sample *sample)
{
	const struct {
		uint64_t field, value;
	} numbers[] = {
		{ SAMPLE_IP, sample->ip },
		{ SAMPLE_TID, (uint64_t)sample->pid },
		{ SAMPLE_TID, (uint64_t)sample->tid },
		{ SAMPLE_TIME, sample->time },
		{ SAMPLE_ADDR, sample->addr },
		{ SAMPLE_STREAM_ID, sample->stream_id },
		{ SAMPLE_CPU, (uint64_t)sample->cpu },
		{ SAMPLE_PERIOD, sample->period },
		{ SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT, sample->weight },
		{ SAMPLE_WEIGHT_STRUCT, sample->instruction_latency },
		{ SAMPLE_WEIGHT_STRUCT, sample->weight3 },
		{ SAMPLE_DATA_SRC, sample->data_src },
		{ SAMPLE_TRANSACTION, sample->transaction },
		{ SAMPLE_PHYS_ADDR, sample->phys_addr },
		{ SAMPLE_CGROUP, sample->cgroup },
		{ SAMPLE_DATA_PAGE_SIZE, sample->data_page_size },
		{ SAMPLE_CODE_PAGE_SIZE, sample->code_page_size },
	};
	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		if (fields & numbers[i].field)
			print_words(text, "number", WORDS(i, numbers[i].value));
	}
	print_words(text, "chain", sample->chain);
	print_words(text, "user", sample->user_regs.values);
	print_words(text, "intr", sample->intr_regs.values);
	print_bytes(text, "raw", sample->raw);
	print_bytes(text, "stack", sample->stack);
	print_bytes(text, "aux", sample->aux);
	out_char(text, '\n');
}

DESCRIBER(describe_fields)
{
	out_text(text, visit->event->name);
	for (uint32_t i = 0; i < visit->sample.branches.count; i++)
		print_branch(text, branch_at(&visit->sample.branches, i));
	print_fields(text, visit->event->attr.sample_type, &visit->sample);
}

static struct words random_words(uint64_t *seed, uint64_t wanted, size_t count)
{
	uint64_t *values = arena_array(test_arena(), uint64_t, count);
	for (size_t i = 0; i < count; i++)
		values[i] = next_random(seed) >> 1;
	return host_words(values, wanted ? count : 0);
}

static struct span random_bytes(uint64_t *seed, uint64_t wanted, size_t size)
{
	return (struct span){ random_words(seed, true, size / 8 + 1).data, wanted ? size : 0 };
}

static struct branch_stack random_branches(struct builder *builder, uint64_t *seed, struct out *expected)
{
	struct branch branches[4];
	size_t count = next_random(seed) % 5;
	for (size_t i = 0; i < count; i++) {
		uint64_t bits = next_random(seed);
		branches[i] = (struct branch){ .from = next_random(seed),
					       .to = next_random(seed),
					       .mispredicted = bits & 1,
					       .predicted = bits & 2,
					       .in_transaction = bits & 4,
					       .abort = bits & 8,
					       .cycles = (uint16_t)(bits >> 8),
					       .type = bits >> 24 & 15,
					       .speculation = bits >> 28 & 3,
					       .new_type = bits >> 32 & 15,
					       .privilege = bits >> 36 & 7 };
		print_branch(expected, branches[i]);
	}
	return branches_of(builder, branches, count);
}

static void add_random_sample(struct builder *builder, uint64_t *seed, struct out *expected)
{
	uint32_t event = (uint32_t)(next_random(seed) % builder->events.count);
	const struct attr *attr = &builder->events.items[event].attr;
	uint64_t fields = attr->sample_type, bits = next_random(seed);
	struct words numbers = random_words(seed, true, 10);
	struct sample sample = {
		.ip = words_at(numbers, 0),
		.addr = words_at(numbers, 1),
		.stream_id = words_at(numbers, 2),
		.period = words_at(numbers, 3) | 1,
		.data_src = words_at(numbers, 4),
		.transaction = words_at(numbers, 5),
		.phys_addr = words_at(numbers, 6),
		.cgroup = words_at(numbers, 7),
		.data_page_size = words_at(numbers, 8),
		.code_page_size = words_at(numbers, 9),
		.time = builder->now + 1 + bits % 1000,
		.pid = 70000,
		.tid = 70000 + (int32_t)(bits % 5),
		.cpu = (int32_t)(bits % 7),
		.weight = (uint32_t)bits,
		.instruction_latency = (uint16_t)(bits >> 32),
		.weight3 = (uint16_t)(bits >> 48),
	};
	sample.chain = random_words(seed, fields & SAMPLE_CALLCHAIN, bits % 9);
	sample.user_regs.values =
		random_words(seed, fields & SAMPLE_REGS_USER && bits % 3, count_bits(attr->sample_regs_user));
	sample.intr_regs.values = random_words(seed, fields & SAMPLE_REGS_INTR, count_bits(attr->sample_regs_intr));
	sample.raw = random_bytes(seed, fields & SAMPLE_RAW, 4 + bits % 11 * 8);
	sample.stack = random_bytes(seed, fields & SAMPLE_STACK_USER, bits % 13 * 8);
	sample.aux = random_bytes(seed, fields & SAMPLE_AUX, bits % 4 * 8);

	out_text(expected, builder->events.items[event].name);
	if (fields & SAMPLE_BRANCH_STACK)
		sample.branches = random_branches(builder, seed, expected);
	print_fields(expected, fields, &sample);
	add_sample(builder, event, sample);
}

TEST(every_mix_of_fields_comes_back)
{
	for (uint64_t round = 0; round < 40; round++) {
		uint64_t seed = round / 2;
		struct builder *builder = builder_new(round % 2 ? BIG : LITTLE);
		for (int i = 0; i < 3; i++) {
			uint64_t fields = next_random(&seed) & (BIT(25) - 1) & ~(uint64_t)SAMPLE_READ;
			if (fields & SAMPLE_WEIGHT_STRUCT)
				fields &= ~(uint64_t)SAMPLE_WEIGHT;
			build_event(builder, textf("event%d", i),
				    .sample_type = fields | SAMPLE_IDENTIFIER | SAMPLE_TID | SAMPLE_TIME,
				    .branch_sample_type = next_random(&seed) & BRANCH_SAMPLE_HW_INDEX,
				    .sample_regs_user = 0x1c0, .sample_regs_intr = 0xff00ff);
		}
		AUTO(out_free) struct out expected = { 0 };
		for (int i = 1; i <= 60; i++) {
			add_random_sample(builder, &seed, &expected);
			if (i % 17 == 0)
				build_round(builder);
		}
		for (enum form form = 0; form < FORM_COUNT; form++)
			assert_text(replay_text(builder_save(builder, form), describe_fields), out_string(&expected));
	}
}

TEST(an_attr_comes_back_at_every_size)
{
	static const uint32_t sizes[] = { 64, 72, 80, 96, 104, 112, 120, 128, 136, 144, 176, 256 };
	uint64_t seed = 6;
	for (size_t i = 0; i < 4 * COUNT_OF(sizes); i++) {
		struct attr attr = { 0 };
		uint32_t size = sizes[i / 4];
		memcpy(&attr, random_bytes(&seed, true, size).data, MIN(size, ATTR_KNOWN_SIZE));
		attr.size = size;
		attr.sample_type = USUAL_FIELDS;
		attr.flags |= BIT(ATTR_SAMPLE_ID_ALL);
		attr.config4 &= ~(uint64_t)UINT16_MAX; /* else it looks like the first draft of the vector fields */
		attr.reserved_4 = 0;
		struct builder *builder = builder_new(i & 1 ? BIG : LITTLE);
		add_event(builder, "event", attr);
		build_round(builder);

		AUTO(notes_free) struct notes notes = NOTES_EMPTY;
		struct recording *recording = NULL;
		assert_ok(recording_open(builder_save(builder, i & 2 ? AS_PIPE : AS_FILE), &notes, &recording, &err));
		assert_memory_equal(&recording->events.list.items[0]->attr, &attr, ATTR_KNOWN_SIZE);
		recording_close(recording);
	}
}

TEST(the_smallest_attr_holds_what_is_set)
{
	assert_int_equal(attr_smallest_size(&(struct attr){ .config1 = UINT64_MAX }), 64);
	assert_int_equal(attr_smallest_size(&(struct attr){ .branch_sample_type = 1 }), 80);
	assert_int_equal(attr_smallest_size(&(struct attr){ .sample_regs_user = 1 }), 96);
	assert_int_equal(attr_smallest_size(&(struct attr){ .sample_max_stack = 1 }), 112);
	assert_int_equal(attr_smallest_size(&(struct attr){ .config3 = 1 }), 136);
	assert_int_equal(attr_smallest_size(&(struct attr){ .simd_regs_enabled = 1 }), 176);
}

TEST(names_groups_features_and_build_ids_come_back)
{
	for (int i = 0; i < 2 * FORM_COUNT; i++) {
		struct builder *builder = builder_new(i % 2 ? BIG : LITTLE);
		builder->arch = "ppc64";
		build_event(builder, "alone");
		build_event(builder, "leader");
		build_event(builder, "member");
		builder->events.items[1].group_size = 2;
		builder->events.items[1].group_name = "pair";
		pack_feature_string(build_feature(builder, FEATURE_OSRELEASE), "9.9");
		build_build_id(builder, MODE_USER, build_id_from(BYTES(1, 2, 3)), "/bin/demo");
		build_sample(builder, 0, .pid = 1);

		AUTO(notes_free) struct notes notes = NOTES_EMPTY;
		struct recording *recording = NULL;
		assert_ok(recording_open(builder_save(builder, (enum form)(i / 2)), &notes, &recording, &err));
		struct event **events = recording->events.list.items;
		assert_int_equal(recording->events.list.count, 3);
		assert_string_equal(events[2]->name, "member");
		assert_ptr_equal(events[0]->leader, events[0]);
		assert_ptr_equal(events[2]->leader, events[1]);
		assert_string_equal(events[1]->group_name, "pair");
		assert_ptr_equal(events_find(&recording->events, EVENT_ID(2)), events[2]);
		assert_int_equal(recording->arch, ARCH_POWERPC);
		assert_string_equal(feature_string(recording, FEATURE_OSRELEASE), "9.9");
		assert_int_equal(recording->build_ids.count, 1);
		assert_string_equal(recording->build_ids.items[0].path, "/bin/demo");
		assert_int_equal(recording->build_ids.items[0].id.size, 3);
		assert_false(notes.damaged);
		recording_close(recording);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_mix_of_fields_comes_back),
		cmocka_unit_test(an_attr_comes_back_at_every_size),
		cmocka_unit_test(the_smallest_attr_holds_what_is_set),
		cmocka_unit_test(names_groups_features_and_build_ids_come_back),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
