/* The web page's timeline. All recordings are generated; the figures follow from them, or are those of `report`. */
#include "support/browser.h"
#include "support/scheduled.h"
#include "support/stepped.h"
#include "support/waiting.h"

enum { RULER_HEIGHT = 20, TRACK_HEIGHT = 22, MOST_PAGE_SIZE = 20000000 };

static void focus_tracks(void)
{
	browser_value("document.querySelector('#track-canvas').focus()");
}

static void open_tracks(const char *page, const char *more)
{
	browser_open(textf("%s#view=tracks%s", page, more));
	focus_tracks();
}

static struct spot on_track(int row, double across)
{
	return (struct spot){ "#track-canvas", across, RULER_HEIGHT + row * TRACK_HEIGHT + 8 };
}

static const char *tooltip_at(struct spot spot)
{
	browser_value(textf("(canvas => (box => canvas.dispatchEvent(new MouseEvent('mousemove', { clientX: box.x + %f "
			    "* box.width, clientY: box.y + %f })))(canvas.getBoundingClientRect()))"
			    "(document.querySelector('%s'))",
			    spot.across, spot.down, spot.selector));
	return browser_text("#tooltip");
}

static const char *sums(void)
{
	return browser_text("#track-sums");
}

static const char *moment(void)
{
	return browser_text("#track-moment");
}

/* The page counts from START here, as a recording's first sample is then. */
static const char *time_flag(uint64_t from, uint64_t to)
{
	return textf("--time=%.9f,%.9f", (double)(START + from) / 1e9, (double)(START + to) / 1e9);
}

TEST(the_keys_lead_from_a_wait_to_its_waker_and_to_the_graph)
{
	const char *recording = contended_scene(LITTLE, AS_FILE);
	assert_contains(squeeze(perfsift_output("report", "-i", recording, "--waits")),
			"100.00 ms 30.0% 10.0% 60.0% 0.0% app 7\n");
	open_tracks(export_page("-i", recording, scene_symfs()), "");
	assert_text(sums(), "holder (8) Running 70 ms (100.00%)\n");
	browser_press("ArrowDown", "ArrowRight", "ArrowRight");
	assert_text(sums(), "app (7) Running 30 ms (30.00%) Runnable 10 ms (10.00%) Blocked 60 ms (60.00%)\n");
	const char *wait = moment();
	assert_text(wait, "blocked in pthread_mutex_lock < main Graph Go to the waker At 10 ms For 60 ms "
			  "Woken by holder (8) in pthread_mutex_unlock < main\n");
	browser_press("w");
	assert_contains(moment(), "running in work < main");
	assert_contains(sums(), "holder (8)");
	browser_back();
	assert_text(moment(), wait);

	browser_press("s", "Shift+ArrowRight", "z", "Enter", "ArrowLeft");
	assert_contains(browser_address(), "time=10000000-80000000");
	assert_contains(browser_address(), "window=10000000-80000000");
	browser_reload();
	assert_text(sums(), "app (7) Runnable 10 ms (14.29%) Blocked 60 ms (85.71%)\n");
	assert_text(moment(), wait);
	focus_tracks();
	browser_press("g");
	assert_contains(browser_text("#selected"), "(70 ms)");
	assert_contains(browser_text("#frame"), "pthread_mutex_lock");
}

TEST(the_pointer_reads_chooses_zooms_and_pans)
{
	const char *recording = contended_scene(LITTLE, AS_FILE);
	open_tracks(export_page("-i", recording, scene_symfs()), "&window=0-100000000");
	assert_contains(tooltip_at(on_track(1, 0.5)),
			"blocked in pthread_mutex_lock < main At 10 ms For 60 ms Woken by");
	assert_contains(tooltip_at(on_track(1, 0.05)), "app (7) Running 30 ms");
	browser_click_at(on_track(1, 0.05));
	assert_text(browser_text("#thread"), "app (7)\n");
	browser_drag(on_track(0, 0.5), on_track(0, 0.95));
	char *rest;
	uint64_t from = strtoull(strstr(browser_address(), "time=") + strlen("time="), &rest, 10);
	uint64_t to = strtoull(rest + 1, NULL, 10);
	assert_true(from > 30ULL * MS && from < 50ULL * MS && to > 90ULL * MS && to < 100ULL * MS);

	browser_press("2");
	char *report = (char *)squeeze(perfsift_output("report", "-i", recording, scene_symfs(), time_flag(from, to),
						       "--tid=7", "--percentage=relative", "--no-children", "-g",
						       "none", "-s", "sym"));
	const char *self = browser_value("document.querySelector('#function-list tbody td').innerText");
	assert_contains(report, textf("%s [.] pthread_mutex_lock\n", self));

	open_tracks(export_page("-i", recording, scene_symfs()), "&window=20000000-60000000&state=blocked");
	assert_text(browser_value("document.querySelector('#track-remarks').innerText"), "");
	browser_click("#zoom-in");
	focus_tracks();
	browser_press("]", "ArrowDown");
	assert_contains(browser_address(), "window=35000000-55000000");
	assert_text(sums(), "app (7) Blocked 60 ms (100.00%)\n");
	browser_drag((struct spot){ "#track-canvas", 0.5, 8 }, (struct spot){ "#track-canvas", 0.9, 8 });
	assert_contains(browser_address(), "window=25");
}

/* Three threads take turns on two CPUs, and one switch is lost. */
static const char *random_schedule(uint64_t seed, int turns)
{
	const char *script = "0 0 0 switch 0 1\n0 1 0 switch 0 2\n";
	int on_cpu[2] = { 1, 2 }, waiting = 3;
	for (int turn = 0, ms = 0; turn < turns; turn++) {
		int cpu = (int)(next_random(&seed) % 2), leaving = on_cpu[cpu];
		ms += 2 + (int)(next_random(&seed) % 5);
		script = textf("%s%d %d %d wake %d\n%d %d %d switch %d %d\n", script, ms - 1, cpu, leaving, waiting, ms,
			       cpu, leaving, (int)(next_random(&seed) % 2), waiting);
		if (turn == turns / 2)
			script = textf("%s%d %d %d lost 1\n", script, ms + 1, cpu, waiting);
		on_cpu[cpu] = waiting;
		waiting = leaving;
	}
	return builder_save(build_schedule(script, .stacks = true), AS_FILE);
}

/* "Running 3 ms" for a row "3000000 running". */
static void check_states(const char *shown, const char *report)
{
	const char *table = strstr(report, "event 'wall-clock'"), *next = strstr(table, "# Samples");
	char *lines = (char *)squeeze(
		without_comments(textf("#%.*s", (int)(next ? (size_t)(next - table) : strlen(table)), table)));
	size_t rows = 0;
	for (char *line; (line = strsep(&lines, "\n"));) {
		char *state;
		uint64_t period = strtoull(line, &state, 10);
		if (!period)
			continue;
		assert_contains(shown, textf("%s %g ms", state + 2, (double)period / MS));
		rows++;
	}
	assert_true(rows);
	assert_int_equal(count_occurrences(shown, "%)"), rows);
}

TEST(context_switches_give_the_states_of_report_and_leave_the_graph_alone)
{
	enum { TURNS = 60 };
	uint64_t seed = 5;
	const char *recording = random_schedule(seed, TURNS), *page = export_page("-i", recording, "--jobs=1");
	assert_text(read_text(export_page("-i", recording, "--jobs=4")), read_text(page));
	browser_open(export_page("-i", recording, "--no-wall-clock"));
	const char *recorded = browser_text("#selected, #frame");
	browser_open(page);
	assert_text(browser_text("#selected, #frame"), recorded);

	open_tracks(page, "&track=t1:1");
	assert_contains(sums(), "Unknown");
	for (int tid = 1; tid <= 3; tid++) {
		uint64_t from = (1 + next_random(&seed) % 60) * MS, to = from + (60 + next_random(&seed) % 60) * MS;
		browser_value(textf("location.hash = 'view=tracks&track=t%d:%d&time=%ju-%ju'", tid, tid, from, to));
		check_states(sums(), perfsift_output("report", "-i", recording, "--wall-clock", "-g", "none",
						     "--no-children", "-s", "state", "-F", "period,state",
						     textf("--tid=%d", tid), time_flag(from, to)));
	}
}

/* A sample every 10 microseconds, of one of the threads on one of three CPUs. */
static const char *random_samples(uint64_t seed, uint64_t count, uint32_t threads)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles");
	for (int32_t tid = PID; tid < PID + (int32_t)threads; tid++)
		build_comm(b, PID, tid, "app");
	for (uint64_t i = 0; i < count; i++)
		build_sample(b, 0, .pid = PID, .tid = PID + (int32_t)(next_random(&seed) % threads), .ip = CODE,
			     .cpu = (int32_t)(next_random(&seed) % 3), .time = START + i * 10000);
	return builder_save(b, AS_FILE);
}

/* The samples on CPU 1 in a time that ends before `to`. */
static unsigned long check_cpu_track(const char *recording, uint64_t from, uint64_t to)
{
	const char *report = perfsift_output("report", "-i", recording, "-q", "-F", "sample,cpu", "-s", "cpu",
					     "--cpu=1", time_flag(from, to - 1));
	unsigned long samples = strtoul(report, NULL, 10);
	assert_in_range(samples, 1, 999);
	assert_contains(sums(), textf("CPU 1 Samples %lu (", samples));
	return samples;
}

static void check_cpu(const char *recording, uint64_t from, uint64_t to)
{
	unsigned long samples = check_cpu_track(recording, from, to);
	browser_press("1");
	assert_contains(browser_text("#selected"),
			textf("%lu samples (%lu events) · on CPU 1 · from", samples, samples));
}

TEST(a_cpu_and_a_span_narrow_the_graph)
{
	const char *recording = random_samples(7, 2000, 5);
	open_tracks(export_page("-i", recording), "&time=1230000-7770000");
	browser_resize(800, 600);
	browser_choose("#track-kinds", "CPUs");
	browser_click_at(on_track(1, 0.05));
	check_cpu(recording, 1230000, 7770000);
	browser_click("#all-cpus");
	assert_contains(browser_text("#selected"), "654 samples");
}

TEST(too_many_samples_are_summed_by_slice_and_the_page_says_so)
{
	const char *recording = random_samples(8, 100001, 5), *page = export_page("-i", recording, "--jobs=3");
	assert_text(read_text(export_page("-i", recording, "--jobs=1")), read_text(page));
	open_tracks(page, "&time=12000000-28000000");
	assert_contains(browser_text("#track-remarks"), "too many samples to keep each, so these are sums over 5 ms");
	browser_press("End", "ArrowUp", "Enter", "ArrowRight");
	assert_contains(moment(), "from 0 ms to 5 ms");
	check_cpu(recording, 10ULL * MS, 30ULL * MS);
}

TEST(with_too_many_stacks_the_cpus_keep_their_totals)
{
	const char *recording = random_samples(9, 150000, 120000), *page = export_page("-i", recording, "--jobs=3");
	assert_text(read_text(export_page("-i", recording, "--jobs=1")), read_text(page));
	open_tracks(page, "&time=10000000-30000000&tracks=cpus&track=cpu1");
	assert_contains(browser_text("#track-remarks"), "The CPUs have only their totals");
	check_cpu_track(recording, 10ULL * MS, 30ULL * MS);
}

/* The threads take turns on eight CPUs, and each lives to the end. */
static const char *many_switches(int32_t threads, uint64_t switches)
{
	enum { CPUS = 8, FIRST = 1000 };
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles", .sample_type = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_CPU,
		    .flags = BIT(ATTR_CONTEXT_SWITCH));
	for (int32_t i = 0; i < threads; i++)
		build_comm(b, PID, FIRST + i, "worker");
	uint64_t seed = 9;
	b->now = START;
	for (uint64_t i = 0; i < switches; i++) {
		int32_t tid = FIRST + (int32_t)(i % (uint64_t)threads);
		b->cpu = (int32_t)(next_random(&seed) % CPUS);
		begin_record(b, RECORD_SWITCH, 0);
		end_record(b, PID, tid);
		b->now += 1 + next_random(&seed) % 20000 + (tid == FIRST + 77 ? 100000 : 0);
		begin_record(b, RECORD_SWITCH, MISC_SWITCH_OUT);
		end_record(b, PID, tid);
		if (i % 1000 == 0)
			build_round(b);
	}
	return builder_save(b, AS_FILE);
}

TEST(a_million_switches_or_twenty_thousand_threads_make_a_small_page)
{
	const char *page_of_switches = export_page("-i", many_switches(100, 1000000));
	const char *page_of_threads = export_page("-i", many_switches(20000, 40000));
	assert_in_range(read_bytes(page_of_switches).size, 1, MOST_PAGE_SIZE);
	assert_in_range(read_bytes(page_of_threads).size, 1, MOST_PAGE_SIZE);
	open_tracks(page_of_switches, "");
	assert_contains(sums(), "worker (1077) Running 1.1");
	assert_contains(browser_text("#track-remarks"), "too many states");
	open_tracks(page_of_threads, "&idle=1");
	assert_contains(sums(), "worker (1077) Running");
	browser_press("End");
	assert_contains(sums(), "CPU 7 Running");
	assert_in_range(strtol(browser_value("document.querySelector('#track-canvas').height"), NULL, 10), 100, 800);
}

TEST(an_instruction_trace_has_its_calls_under_its_thread)
{
	struct stepped traced = step_assembly("function _start; call outer; call outer; exit; end _start\n"
					      "function outer; call spin; call spin; call spin; ret; end outer\n"
					      "function spin; mov $50, %ecx; 1: loop 1b; ret; end spin",
					      "-T", "cyc");
	const char *table =
		perfsift_output("report", "--calls", "-q", "-t", ",", "--symbols=spin", "-i", traced.recording);
	const char *calls = strchr(strchr(table, ',') + 1, ',') + 1;
	assert_int_equal(strtoul(calls, NULL, 10), 6);
	open_tracks(export_page("-i", traced.recording, "--itrace=i10i"), "");
	browser_press("ArrowDown", "ArrowRight");
	assert_contains(moment(), "_start");
	assert_contains(moment(), "For at least");
	browser_press("ArrowDown");
	assert_contains(sums(), "Calls at level 2 2\n");
	browser_press("ArrowDown", "ArrowRight");
	assert_contains(sums(), "Calls at level 3 6\n");
	browser_press("g");
	assert_contains(browser_text("#frame"), "spin");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_keys_lead_from_a_wait_to_its_waker_and_to_the_graph),
		cmocka_unit_test(the_pointer_reads_chooses_zooms_and_pans),
		cmocka_unit_test(context_switches_give_the_states_of_report_and_leave_the_graph_alone),
		cmocka_unit_test(a_cpu_and_a_span_narrow_the_graph),
		cmocka_unit_test(too_many_samples_are_summed_by_slice_and_the_page_says_so),
		cmocka_unit_test(with_too_many_stacks_the_cpus_keep_their_totals),
		cmocka_unit_test(a_million_switches_or_twenty_thousand_threads_make_a_small_page),
		cmocka_unit_test(an_instruction_trace_has_its_calls_under_its_thread),
	};
	return run_in_browsers(tests, NULL);
}
