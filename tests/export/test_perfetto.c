/* Reads traces by the field numbers of Perfetto's perfetto_trace.proto, without our own definition. */
#include <inttypes.h>

#include "base/table.h"
#include "support/exports.h"
#include "support/traced.h"
#include "support/wire.h"

enum { FTRACE_EVENTS = 1, PROCESS_TREE = 2, TIMESTAMP = 8, SEQUENCE_ID = 10, TRACK_EVENT = 11, INTERNED_DATA = 12 };
enum { SEQUENCE_FLAGS = 13, PACKET_DEFAULTS = 59, TRACK_DESCRIPTOR = 60, PERF_SAMPLE = 66 };
enum { EVENT_NAMES = 2, FUNCTION_NAMES = 5, FRAMES = 6, CALLSTACKS = 7, MAPPING_PATHS = 17, MAPPINGS = 19 };
enum { SCHED_SWITCH = 4, SCHED_WAKING = 20 };

enum { PID = 10, THREADS = 5, TIDS = PID + THREADS, CPUS = 3, START = 1000000 };
enum state { UNSEEN, RUNNING, RUNNABLE, SLEEPING, UNINTERRUPTIBLE, UNKNOWN, DEAD, STATES };

/* Threads over time: kept while a recording is made, and again while its trace is replayed. */
struct world {
	enum state states[TIDS];
	uint64_t since[TIDS], on_cpu[CPUS];
	uint64_t times[TIDS][STATES], wakes[TIDS][TIDS], samples[TIDS], periods;
};

static void enter(struct world *world, uint64_t tid, enum state next, uint64_t time)
{
	assert_in_range(tid, 0, TIDS - 1);
	if (tid && world->states[tid] != UNSEEN)
		world->times[tid][world->states[tid]] += time - world->since[tid];
	world->states[tid] = next;
	world->since[tid] = time;
}

static void end_world(struct world *world, uint64_t time)
{
	for (uint64_t tid = PID; tid < TIDS; tid++)
		enter(world, tid, UNSEEN, time);
}

struct kernel_event {
	uint64_t time, cpu;
	struct span bytes;
};

struct trace {
	struct world world;
	uint64_t slice_times[TIDS][STATES], last_time;
	const char *slices, *samples, *tasks; /* a line for each */
	VEC(struct kernel_event) events;
	struct table interned, owners, counts, event_names;
	uint64_t slice_start;
	enum state slice_state;
};

static struct span part(struct span message, uint32_t id)
{
	struct wire_field field = nth(message, id, 0);
	assert_true(field.found);
	return field.bytes;
}

static const char *text(struct span message, uint32_t id)
{
	struct span bytes = part(message, id);
	return textf("%.*s", (int)bytes.size, (const char *)bytes.data);
}

static struct span interned(const struct trace *trace, uint64_t sequence, uint32_t list, uint64_t id)
{
	const struct span *item = table_get(&trace->interned, sequence << 8 | list, id).pointer;
	assert_non_null(item);
	return *item;
}

static void read_interned(struct trace *trace, uint64_t sequence, struct span data)
{
	for (uint32_t list = 1; list <= MAPPINGS; list++) {
		each_field(item, data, list) {
			union table_value *place =
				table_put(&trace->interned, sequence << 8 | list, number(item.bytes, 1));
			assert_true(number(item.bytes, 1) && !place->pointer);
			place->pointer = arena_copy(test_arena(), &item.bytes, sizeof item.bytes);
		}
	}
}

static const char *stack_text(const struct trace *trace, uint64_t sequence, uint64_t id)
{
	const char *stack = "";
	each_field(frame_id, interned(trace, sequence, CALLSTACKS, id), 2) {
		struct span frame = interned(trace, sequence, FRAMES, frame_id.number);
		interned(trace, sequence, MAPPING_PATHS,
			 number(interned(trace, sequence, MAPPINGS, number(frame, 3)), 7));
		stack = textf("%s > %s", stack, text(interned(trace, sequence, FUNCTION_NAMES, number(frame, 2)), 2));
	}
	return stack;
}

static void read_sample(struct trace *trace, uint64_t sequence, uint64_t time, struct span sample)
{
	union table_value *count = table_put(&trace->counts, sequence, number(sample, 1));
	uint64_t period = number(sample, 6) - count->number, tid = number(sample, 3);
	count->number += period;
	assert_in_range(tid, 0, TIDS - 1);
	trace->world.samples[tid]++;
	trace->world.periods += period;
	trace->samples = textf("%s%" PRIu64 " %s %" PRIu64 "/%" PRIu64 " %" PRIu64 "%s\n", trace->samples, time,
			       (const char *)table_get(&trace->event_names, sequence, 0).pointer, number(sample, 2),
			       tid, period, stack_text(trace, sequence, number(sample, 4)));
}

static void read_slice_edge(struct trace *trace, uint64_t sequence, uint64_t time, struct span edge)
{
	static const char *const categories[STATES] = { "", "running", "runnable", "blocked", "", "unknown", "" };
	uint64_t tid = table_get(&trace->owners, number(edge, 11), 0).number;
	assert_in_range(tid, PID, TIDS - 1);
	assert_int_equal(number(edge, 9), trace->slice_state ? 2 : 1);
	if (trace->slice_state) {
		assert_true(time > trace->slice_start);
		trace->slice_times[tid][trace->slice_state] += time - trace->slice_start;
		trace->slices = textf("%s until %" PRIu64 "\n", trace->slices, time - START);
		trace->slice_state = UNSEEN;
		return;
	}
	trace->slice_start = time;
	while (strcmp(categories[trace->slice_state], text(edge, 22)) != 0)
		assert_true(++trace->slice_state < STATES);
	trace->slices = textf("%s%" PRIu64 " %s%s", trace->slices, tid,
			      text(interned(trace, sequence, EVENT_NAMES, number(edge, 10)), 2),
			      number(edge, 56) ? stack_text(trace, sequence, number(edge, 56)) : "");
	if (nth(edge, 4, 0).found)
		trace->slices = textf("%s, %s %s,", trace->slices, text(part(edge, 4), 10), text(part(edge, 4), 6));
	trace->slices = textf("%s from %" PRIu64, trace->slices, time - START);
}

static void read_track(struct trace *trace, struct span track)
{
	uint64_t tid = nth(track, 4, 0).found ? number(part(track, 4), 2)
					      : table_get(&trace->owners, number(track, 5), 0).number;
	table_put(&trace->owners, number(track, 1), 0)->number = tid;
}

static void read_tree(struct trace *trace, struct span tree)
{
	each_field(process, tree, 1)
		trace->tasks = textf("%sprocess %" PRIu64 " %s\n", trace->tasks, number(process.bytes, 1),
				     text(process.bytes, 3));
	each_field(thread, tree, 2)
		trace->tasks = textf("%sthread %" PRIu64 "/%" PRIu64 " %s\n", trace->tasks, number(thread.bytes, 3),
				     number(thread.bytes, 1), text(thread.bytes, 2));
}

static void read_bundle(struct trace *trace, struct span bundle)
{
	assert_true(nth(bundle, 1, 0).found && number(bundle, 1) < CPUS);
	each_field(event, bundle, 2)
		assert_true(vec_append(&trace->events, (struct kernel_event){ number(event.bytes, 1), number(bundle, 1),
									      event.bytes }));
}

static void read_packet(struct trace *trace, struct span packet)
{
	uint64_t sequence = number(packet, SEQUENCE_ID), time = number(packet, TIMESTAMP);
	trace->last_time = MAX(trace->last_time, time);
	union table_value *name = table_put(&trace->event_names, sequence, 0);
	if (number(packet, SEQUENCE_FLAGS) & 1)
		name->pointer = (void *)"";
	assert_true(sequence && (name->pointer || !number(packet, SEQUENCE_FLAGS)));
	each_field(defaults, packet, PACKET_DEFAULTS)
		name->pointer = (void *)text(part(part(defaults.bytes, 12), 1), 10);
	each_field(data, packet, INTERNED_DATA)
		read_interned(trace, sequence, data.bytes);
	each_field(track, packet, TRACK_DESCRIPTOR)
		read_track(trace, track.bytes);
	each_field(edge, packet, TRACK_EVENT)
		read_slice_edge(trace, sequence, time, edge.bytes);
	each_field(sample, packet, PERF_SAMPLE)
		read_sample(trace, sequence, time, sample.bytes);
	each_field(tree, packet, PROCESS_TREE)
		read_tree(trace, tree.bytes);
	each_field(bundle, packet, FTRACE_EVENTS)
		read_bundle(trace, bundle.bytes);
}

static int by_time(const void *a, const void *b)
{
	const struct kernel_event *x = a, *y = b;
	return x->time != y->time ? (x->time > y->time) - (x->time < y->time)
				  : (x->bytes.data > y->bytes.data) - (x->bytes.data < y->bytes.data);
}

static void replay(struct world *world, const struct kernel_event *event)
{
	assert_true(nth(event->bytes, 2, 0).found && number(event->bytes, 2) < TIDS);
	if (nth(event->bytes, SCHED_WAKING, 0).found) {
		uint64_t tid = number(part(event->bytes, SCHED_WAKING), 2);
		enter(world, tid, RUNNABLE, event->time);
		world->wakes[number(event->bytes, 2)][tid]++;
		return;
	}
	struct span change = part(event->bytes, SCHED_SWITCH);
	uint64_t state = number(change, 4);
	assert_int_equal(number(change, 2), world->on_cpu[event->cpu]);
	enter(world, number(change, 2), state <= 2 ? RUNNABLE + state : state == 16 ? DEAD : UNKNOWN, event->time);
	enter(world, world->on_cpu[event->cpu] = number(change, 6), RUNNING, event->time);
}

static struct trace *read_trace(const char *path)
{
	struct trace *trace = arena_new(test_arena(), struct trace);
	trace->slices = trace->samples = trace->tasks = "";
	each_field(packet, read_bytes(path), 1)
		read_packet(trace, packet.bytes);
	vec_sort(&trace->events, by_time);
	vec_each(event, &trace->events)
		replay(&trace->world, event);
	end_world(&trace->world, trace->last_time);
	vec_free(&trace->events);
	table_free(&trace->interned);
	table_free(&trace->owners);
	table_free(&trace->counts);
	table_free(&trace->event_names);
	return trace;
}

#define trace_of(builder, ...) read_trace(export_to("t.pftrace", "-i", builder_save(builder, AS_FILE), __VA_ARGS__))

/* A scheduler that records what it does, with the tracepoint or with SWITCH records. */
struct maker {
	struct builder *b;
	bool by_records;
	struct world world;
};

enum { CLOCK, WAKING, SWITCH };
enum { MAIN = 0x1001, SERVE = 0x2001 };

static struct maker maker_new(enum byte_order order, bool by_records)
{
	struct builder *b = builder_new(order);
	build_event(b, "cpu-clock", .type = EVENT_SOFTWARE, .flags = by_records ? BIT(ATTR_CONTEXT_SWITCH) : 0);
	build_tracepoint(b, "sched:sched_waking", "pid_t pid", "\"%d\", REC->pid", 0);
	build_tracepoint(b, "sched:sched_switch", "pid_t prev_pid; long prev_state; pid_t next_pid",
			 "\"%d\", REC->prev_pid", SAMPLE_CALLCHAIN);
	b->now = 0;
	for (int32_t tid = PID; tid < TIDS; tid++)
		build_comm(b, PID, tid, textf("t%d", tid));
	build_mmap(b, .pid = PID, .start = 0x1000, .length = 0x8000, .path = "//anon");
	b->now = START;
	return (struct maker){ b, by_records };
}

static struct sample sample_on(const struct maker *maker, int32_t cpu)
{
	int32_t tid = (int32_t)maker->world.on_cpu[cpu];
	maker->b->cpu = cpu;
	return (struct sample){ .pid = tid ? PID : 0, .tid = tid, .cpu = cpu, .time = maker->b->now, .ip = SERVE };
}

static void switch_to(struct maker *maker, int32_t cpu, enum state left, int32_t next)
{
	struct builder *b = maker->b;
	struct sample sample = sample_on(maker, cpu);
	sample.chain = WORDS(CONTEXT_USER, SERVE, MAIN);
	sample.raw = payload_of(b, SWITCH, "prev_pid=%d prev_state=%d next_pid=%d", sample.tid, left - RUNNABLE, next);
	add_sample(b, SWITCH, sample);
	if (maker->by_records && sample.tid) {
		begin_record(b, RECORD_SWITCH, MISC_SWITCH_OUT);
		end_record(b, PID, sample.tid);
	}
	if (maker->by_records && next) {
		begin_record(b, RECORD_SWITCH, 0);
		end_record(b, PID, next);
	}
	enter(&maker->world, maker->world.on_cpu[cpu], left, b->now);
	enter(&maker->world, maker->world.on_cpu[cpu] = (uint64_t)next, RUNNING, b->now);
}

static void wake(struct maker *maker, int32_t cpu, int32_t tid)
{
	struct sample sample = sample_on(maker, cpu);
	sample.raw = payload_of(maker->b, WAKING, "pid=%d", tid);
	add_sample(maker->b, WAKING, sample);
	enter(&maker->world, (uint64_t)tid, RUNNABLE, sample.time);
	maker->world.wakes[sample.tid][tid]++;
}

static void tick(struct maker *maker, int32_t cpu, uint64_t period)
{
	struct sample sample = sample_on(maker, cpu);
	sample.period = period;
	add_sample(maker->b, CLOCK, sample);
	maker->world.samples[sample.tid]++;
	maker->world.periods += period;
}

static struct maker *at(struct maker *maker, uint64_t time)
{
	maker->b->now = START + time;
	return maker;
}

static void random_step(struct maker *maker, uint64_t *seed)
{
	int32_t cpu = (int32_t)(next_random(seed) % CPUS), tid = PID + (int32_t)(next_random(seed) % THREADS);
	enum state state = maker->world.states[tid], left = RUNNABLE + next_random(seed) % 3;
	maker->b->now += 1 + next_random(seed) % 1000;
	if (state == SLEEPING || state == UNINTERRUPTIBLE)
		wake(maker, cpu, tid);
	else if (state != RUNNING)
		switch_to(maker, cpu, left, tid);
	else if (maker->world.on_cpu[cpu] && next_random(seed) % 2)
		switch_to(maker, cpu, left, 0);
	/* This one is at the very moment of a switch, or between two. */
	if (state == RUNNING || next_random(seed) % 8 == 0)
		tick(maker, cpu, 1 + next_random(seed) % 1000);
}

TEST(totals_equal_those_of_a_random_scheduler)
{
	for (uint64_t round = 0; round < 12; round++) {
		uint64_t seed = round + 1;
		struct maker maker = maker_new(round & 1 ? BIG : LITTLE, round & 2);
		for (uint32_t step = 0; step < 200; step++)
			random_step(&maker, &seed);
		end_world(&maker.world, maker.b->now);
		const struct world *made = &maker.world;
		const struct trace *trace = trace_of(maker.b, "--jobs", "2");
		assert_memory_equal(trace->world.times, made->times, sizeof made->times);
		assert_memory_equal(trace->world.wakes, made->wakes, sizeof made->wakes);
		assert_memory_equal(trace->world.samples, made->samples, sizeof made->samples);
		assert_int_equal(trace->world.periods, made->periods);
		for (uint32_t tid = PID; tid < TIDS; tid++) {
			const uint64_t *times = made->times[tid];
			uint64_t slices[STATES] = {
				[RUNNABLE] = times[RUNNABLE], [SLEEPING] = times[SLEEPING] + times[UNINTERRUPTIBLE]
			};
			assert_true(times[RUNNING] && times[RUNNABLE] && slices[SLEEPING]);
			assert_memory_equal(trace->slice_times[tid], slices, sizeof slices);
		}
	}
}

TEST(the_bytes_do_not_depend_on_the_jobs)
{
	uint64_t seed = 99;
	struct maker maker = maker_new(LITTLE, false);
	for (uint32_t step = 0; step < 20000; step++)
		random_step(&maker, &seed);
	const char *path = builder_save(maker.b, AS_FILE);
	struct span one = read_bytes(export_to("a.pftrace", "-i", path, "--jobs", "1"));
	struct span four = read_bytes(export_to("a.perfetto-trace", "-i", path, "--jobs", "4"));
	assert_int_equal(one.size, four.size);
	assert_memory_equal(one.data, four.data, one.size);
}

/* Thread 10 sleeps from 100 until 11 wakes it at 400, and runs again from 600. Then 11 exits. */
static struct maker one_sleep(bool with_loss)
{
	struct maker maker = maker_new(LITTLE, true);
	switch_to(at(&maker, 0), 0, RUNNABLE, 10);
	switch_to(at(&maker, 0), 1, RUNNABLE, 11);
	switch_to(at(&maker, 100), 0, SLEEPING, 0);
	tick(at(&maker, 200), 1, 1);
	if (with_loss)
		build_record(at(&maker, 300)->b, RECORD_LOST, 0, WORDS(EVENT_ID(CLOCK), 5));
	wake(at(&maker, 400), 1, 10);
	tick(at(&maker, 500), 1, 1);
	switch_to(at(&maker, 600), 0, RUNNABLE, 10);
	maker.b->cpu = 1;
	build_exit(at(&maker, 700)->b, PID, 11);
	tick(at(&maker, 1000), 0, 1);
	return maker;
}

TEST(a_wait_is_named_by_where_it_was_and_for_whom)
{
	const struct trace *trace = trace_of(one_sleep(false).b, "--symfs", shop_root());
	assert_text(trace->slices, "10 blocked in serve > main > serve, waited for t11, from 100 until 400\n"
				   "10 runnable from 400 until 600\n");
	assert_int_equal(trace->world.times[11][RUNNING], 700);
	assert_int_equal(trace->world.times[11][DEAD], 300);
}

TEST(lost_time_is_unknown_and_never_a_wait)
{
	const struct trace *trace = trace_of(one_sleep(true).b, "--symfs", shop_root());
	assert_contains(trace->slices, "10 blocked in serve > main > serve from 100 until 200\n");
	assert_contains(trace->slices, "10 unknown from 200 until 400\n");
	assert_contains(trace->slices, "11 unknown from 200 until 500\n");
	assert_memory_equal(trace->world.times[10], ((uint64_t[STATES]){ [RUNNING] = 500, [UNKNOWN] = 500 }),
			    sizeof trace->world.times[10]);
	assert_memory_equal(trace->world.times[11],
			    ((uint64_t[STATES]){ [RUNNING] = 400, [UNKNOWN] = 300, [DEAD] = 300 }),
			    sizeof trace->world.times[11]);
}

TEST(filters_cut_the_timeline)
{
	struct builder *b = one_sleep(false).b;
	const struct trace *trace = trace_of(b, "--tid", "10", "--time", "0.00100005,0.0010005");
	assert_memory_equal(trace->world.times[10],
			    ((uint64_t[STATES]){ [RUNNING] = 50, [SLEEPING] = 300, [RUNNABLE] = 100 }),
			    sizeof trace->world.times[10]);
	assert_int_equal(trace->world.wakes[11][10], 1);
	assert_int_equal(trace->world.times[11][RUNNING] + trace->world.samples[11], 0);

	trace = trace_of(b, "--event", "cpu-clock");
	assert_text(trace->slices, "");
	assert_int_equal(trace->world.periods, 3);
}

TEST(running_on_no_believable_cpu_is_a_slice)
{
	struct maker maker = maker_new(LITTLE, true);
	maker.b->cpu = 2000000000;
	begin_record(at(&maker, 100)->b, RECORD_SWITCH, 0);
	end_record(maker.b, PID, 10);
	begin_record(at(&maker, 300)->b, RECORD_SWITCH, MISC_SWITCH_OUT);
	end_record(maker.b, PID, 10);
	assert_text(trace_of(maker.b, "--jobs", "1")->slices, "10 running from 100 until 300\n");
}

TEST(a_plain_recording_gives_threads_and_samples)
{
	const struct trace *trace = read_trace(export_to("t", SHOP("--format", "perfetto")));
	assert_text(trace->tasks, "process 10 my shop\nthread 10/10 my shop\nthread 10/11 worker\n");
	assert_text(trace->slices, "");
	assert_text(trace->samples, "1000000000 cycles 10/10 100 > main > serve\n"
				    "1001000000 cycles 10/11 20 > main > semi;colon\n"
				    "1002000000 misses 10/10 7 > main > serve\n"
				    "1003000000 cycles 10/10 300 > main > serve\n"
				    "1004000000 cycles 10/11 4 > main > " ODD_NAME " > line 12\n"
				    "1005000000 cycles 10/10 5 > main > [unknown] > [gone.so]\n"
				    "1006000000 cycles 10/10 6 > main\n");
}

TEST(inlined_calls_are_frames_if_asked_for)
{
	const char *program, *path = inlined_recording(&program);
	assert_contains(read_trace(export_to("t.pftrace", "-i", path))->samples, " 9 > work\n");
	assert_contains(read_trace(export_to("t.pftrace", "-i", path, "--inline"))->samples, " 9 > work > tiny\n");
}

TEST(it_takes_one_input)
{
	struct outcome outcome = run_perfsift("export", "--format", "perfetto", "-i", "a", "-i", "b");
	assert_int_not_equal(outcome.status, 0);
	assert_contains(outcome.err, "--format perfetto takes one input");
}

TEST(perfs_own_waits_are_slices_if_they_have_a_time)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cpu-clock", .type = EVENT_SOFTWARE);
	build_event(b, "offcpu-time", .type = EVENT_SOFTWARE, .config = SOFTWARE_BPF_OUTPUT);
	build_sample(b, 0, .pid = PID, .time = START + 50, .period = 40);
	build_sample(b, 1, .pid = PID, .time = START + 400, .period = 300);
	build_sample(b, 1, .pid = PID, .time = UINT64_MAX - 1000, .period = 7);
	const char *path = temp_path("waits.pftrace");
	assert_contains(run_perfsift("export", "-i", builder_save(b, AS_FILE), "-o", path).err, "1 waits have no time");
	const struct trace *trace = read_trace(path);
	assert_text(trace->slices, "10 blocked > [unknown] from 100 until 400\n");
	assert_text(trace->samples, "1000050 cpu-clock 10/10 40 > [unknown]\n");
	assert_int_equal(trace->world.times[PID][RUNNING], 0);
}

TEST(samples_without_a_time_are_a_millisecond_apart)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles", .sample_type = SAMPLE_IP | SAMPLE_TID);
	build_sample(b, 0, .pid = PID);
	build_sample(b, 0, .pid = PID);
	assert_text(trace_of(b, "--jobs", "1")->samples,
		    "0 cycles 10/10 1 > [unknown]\n1000000 cycles 10/10 1 > [unknown]\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(totals_equal_those_of_a_random_scheduler),
		cmocka_unit_test(the_bytes_do_not_depend_on_the_jobs),
		cmocka_unit_test(a_wait_is_named_by_where_it_was_and_for_whom),
		cmocka_unit_test(lost_time_is_unknown_and_never_a_wait),
		cmocka_unit_test(filters_cut_the_timeline),
		cmocka_unit_test(running_on_no_believable_cpu_is_a_slice),
		cmocka_unit_test(a_plain_recording_gives_threads_and_samples),
		cmocka_unit_test(inlined_calls_are_frames_if_asked_for),
		cmocka_unit_test(it_takes_one_input),
		cmocka_unit_test(perfs_own_waits_are_slices_if_they_have_a_time),
		cmocka_unit_test(samples_without_a_time_are_a_millisecond_apart),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
