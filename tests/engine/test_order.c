/* The order in which samples are delivered, and what depends on it. */
#include "support/replay.h"

#include "file/read/open.h"

DESCRIBER(describe_ip)
{
	out_unsigned(text, visit->sample.ip, 0);
	out_char(text, ' ');
}

TEST(delivery_lags_one_round)
{
	static const int steps[] = { 30, 10, -1, 20, 50, 30, -1, 25, 0, -1 };
	struct builder *builder = builder_new(LITTLE);
	build_event(builder, "cycles");
	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		uint64_t time = (uint64_t)steps[i];
		if (steps[i] < 0)
			build_round(builder);
		else
			build_record(builder, RECORD_SAMPLE, MODE_USER, WORDS(EVENT_ID(0), time, 1, time, 0, 1));
	}
	const char *path = builder_save(builder, AS_FILE);
	assert_string_equal(replay_text(path, describe_ip), "10 20 30 30 0 25 50 ");
	assert_string_equal(replay(path, (struct session_options){ .file_order = true }, describe_ip).text,
			    "30 10 20 50 30 25 0 ");
}

/* perf's rule, as plainly as it can be put. A sample's ip is its place in the file. */
struct model {
	struct waiting {
		uint64_t time, ip;
	} queue[6000];
	size_t count;
	uint64_t limit;
	struct out delivered;
};

static void model_add(struct model *model, struct waiting sample)
{
	size_t at = model->count++;
	for (; at && model->queue[at - 1].time > sample.time; at--)
		model->queue[at] = model->queue[at - 1];
	model->queue[at] = sample;
}

static void model_round(struct model *model)
{
	if (!model->count)
		return;
	uint64_t latest = model->queue[model->count - 1].time;
	size_t done = 0;
	for (; done < model->count && model->queue[done].time <= model->limit; done++)
		out_printf(&model->delivered, "%llu ", (unsigned long long)model->queue[done].ip);
	model->count -= done;
	memmove(model->queue, model->queue + done, model->count * sizeof *model->queue);
	model->limit = latest;
}

TEST(any_times_and_rounds_come_out_as_the_rule_says)
{
	for (uint64_t trial = 0; trial < 8; trial++) {
		AUTO_FREE struct model *model = calloc(1, sizeof *model);
		struct builder *builder = builder_new(trial % 2 ? BIG : LITTLE);
		uint64_t seed = trial, round_spacing = 3 << trial;
		build_event(builder, "cycles");
		for (uint64_t ip = 0; ip < COUNT_OF(model->queue); ip++) {
			uint64_t time = 1 + ip / 4 + next_random(&seed) % 100;
			build_sample(builder, 0, .pid = 1, .ip = ip, .time = time);
			model_add(model, (struct waiting){ time, ip });
			while (next_random(&seed) % round_spacing == 0) {
				build_round(builder);
				model_round(model);
			}
		}
		model->limit = UINT64_MAX;
		model_round(model);
		for (enum form form = 0; form < AS_DIRECTORY; form++) {
			struct session_options options = { .jobs = 1 + 2 * form };
			assert_text(replay(builder_save(builder, form), options, describe_ip).text,
				    out_string(&model->delivered));
		}
		out_free(&model->delivered);
	}
}

DESCRIBER(describe_period)
{
	out_printf(text, "%s=%llu ", visit->event->name, (unsigned long long)visit->sample.period);
}

static struct builder *leader_and_member(enum byte_order order, uint64_t flags)
{
	struct builder *builder = builder_new(order);
	for (int i = 0; i < 2; i++)
		build_event(builder, i ? "member" : "leader", .sample_type = USUAL_FIELDS | SAMPLE_READ, .flags = flags,
			    .read_format = READ_GROUP | READ_ID | READ_LOST | READ_TIME_ENABLED);
	builder->events.items[0].group_size = 2;
	return builder;
}

static void add_group_read(struct builder *builder, int32_t tid, uint64_t leader, uint64_t member)
{
	build_sample(builder, 0, .pid = 1, .tid = tid, .period = 9999,
		     .reads = { .count = 2, .words = WORDS(leader, EVENT_ID(0), 0, member, EVENT_ID(1), 0) });
}

TEST(a_group_read_gives_each_event_its_increase)
{
	for (enum byte_order order = LITTLE; order <= BIG; order++) {
		struct builder *builder = leader_and_member(order, 0);
		add_group_read(builder, 1, 100, 7);
		add_group_read(builder, 2, 250, 7);
		add_group_read(builder, 1, 300, 12);
		assert_string_equal(replay_text(builder_save(builder, AS_FILE), describe_period),
				    "leader=100 member=7 leader=150 leader=50 member=5 ");
	}
}

TEST(inherited_counters_increase_for_each_thread)
{
	struct builder *builder = leader_and_member(LITTLE, BIT(ATTR_INHERIT));
	add_group_read(builder, 1, 100, 7);
	add_group_read(builder, 2, 30, 1);
	add_group_read(builder, 1, 300, 12);
	assert_string_equal(replay_text(builder_save(builder, AS_FILE), describe_period),
			    "leader=100 member=7 leader=30 member=1 leader=200 member=5 ");
}

DESCRIBER(describe_stack)
{
	struct stack stack = { 0 };
	struct sift_error err;
	if (visit_stack(visit, &stack, &err) != SIFT_OK)
		out_text(text, err.message);
	for (size_t i = 0; i < stack.count; i++)
		out_printf(text, "%c%llu ", stack.entries[i].frame->mode == MODE_KERNEL ? 'k' : 'u',
			   (unsigned long long)stack.entries[i].ip);
	out_char(text, '\n');
}

static void add_deferred_sample(struct builder *builder, int32_t tid, uint64_t ip, uint64_t cookie)
{
	build_sample(builder, 0, .pid = 1, .tid = tid, .ip = ip, .mode = MODE_KERNEL,
		     .chain = WORDS(CONTEXT_KERNEL, ip, CONTEXT_USER_DEFERRED, cookie));
}

static void add_deferred_chain(struct builder *builder, int32_t tid, uint64_t cookie, uint64_t ip)
{
	pack_words(begin_record(builder, RECORD_CALLCHAIN_DEFERRED, MODE_USER), WORDS(cookie, 2, ip, ip + 1));
	end_record(builder, 1, tid);
}

TEST(a_deferred_chain_joins_the_samples_that_wait_for_it)
{
	for (enum byte_order order = LITTLE; order <= BIG; order++) {
		struct builder *builder = builder_new(order);
		build_event(builder, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN,
			    .flags = BIT(ATTR_DEFER_CALLCHAIN) | BIT(ATTR_DEFER_OUTPUT));
		add_deferred_sample(builder, 1, 11, 500);
		add_deferred_sample(builder, 2, 12, 600);
		add_deferred_sample(builder, 1, 13, 500);
		add_deferred_sample(builder, 3, 14, 700);
		build_sample(builder, 0, .pid = 1, .tid = 4, .ip = 15, .chain = WORDS(CONTEXT_USER, 15));
		add_deferred_chain(builder, 2, 600, 20);
		add_deferred_chain(builder, 1, 500, 30);
		assert_text(replay_text(builder_save(builder, AS_FILE), describe_stack),
			    "u15 \nk12 u20 u21 \nk11 u30 u31 \nk13 u30 u31 \nk14 u700 \n");
	}
}

TEST(markers_set_the_mode_and_do_not_count_as_depth)
{
	struct builder *builder = builder_new(LITTLE);
	build_event(builder, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN);
	build_sample(builder, 0, .pid = 1, .ip = 1, .chain = WORDS(CONTEXT_KERNEL, 1, 2, CONTEXT_USER, 3, 4));
	const char *path = builder_save(builder, AS_FILE);
	assert_string_equal(replay_text(path, describe_stack), "k1 k2 u3 u4 \n");
	assert_string_equal(replay(path, (struct session_options){ .max_stack = 3 }, describe_stack).text,
			    "k1 k2 u3 \n");
}

DESCRIBER(describe_raw_sample)
{
	if (visit->record->type == RECORD_SAMPLE)
		out_printf(text, "r%llu ", (unsigned long long)visit->sample.ip);
}

TEST(raw_samples_reach_the_record_callback_whatever_else_is_asked)
{
	struct builder *builder = builder_new(LITTLE);
	build_event(builder, "cycles");
	for (uint64_t ip = 1; ip <= 3; ip++)
		build_sample(builder, 0, .pid = 1, .ip = ip, .time = 10 * ip);
	const char *path = builder_save(builder, AS_FILE);
	for (int variant = 0; variant < 4; variant++) {
		AUTO(notes_free) struct notes notes = NOTES_EMPTY;
		AUTO(out_free) struct out text = { 0 };
		struct recording *recording = NULL;
		struct session *session = NULL;
		const struct consumer consumer = { .sample = variant & 1 ? describe_ip : NULL,
						   .record = describe_raw_sample,
						   .any_order = variant & 2,
						   .raw_samples = true,
						   .output = &text };
		assert_ok(recording_open(path, &notes, &recording, &err));
		assert_ok(session_new(recording, &(struct session_options){ 0 }, &session, &err));
		assert_ok(session_run(session, &consumer, &err));
		assert_text(out_string(&text), consumer.sample ? "r1 1 r2 2 r3 3 " : "r1 r2 r3 ");
		session_free(session);
		recording_close(recording);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(delivery_lags_one_round),
		cmocka_unit_test(any_times_and_rounds_come_out_as_the_rule_says),
		cmocka_unit_test(a_group_read_gives_each_event_its_increase),
		cmocka_unit_test(inherited_counters_increase_for_each_thread),
		cmocka_unit_test(a_deferred_chain_joins_the_samples_that_wait_for_it),
		cmocka_unit_test(markers_set_the_mode_and_do_not_count_as_depth),
		cmocka_unit_test(raw_samples_reach_the_record_callback_whatever_else_is_asked),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
