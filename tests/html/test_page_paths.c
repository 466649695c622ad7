/* The ways that a user takes through the web page: its address, comparisons, search and the keys. */
#include "support/browser.h"
#include "support/waiting.h"

#define KERNEL UINT64_C(0xffffffff81000000)
#define LONG_NAME(type) "std::vector<std::pair<int, " type ">, std::allocator<std::pair<int, " type "> > >::push_back"
#define export_app(...) export_page("--kallsyms", kallsyms, "--symfs", root, __VA_ARGS__)

enum { HELPER = 8, OTHER = 9, STEP = 16, ROW_HEIGHT = 19, PLAIN_FUNCTIONS = 250 };
enum function { MAIN = 1, SCAN, SEEK, FLUSH, WRAPPER, PUSH_LONG, PUSH_CHAR, PLAIN, COPY = 0x1000 };

static const char *root, *kallsyms;

static int name_the_code(void **state)
{
	(void)state;
	const char *names[] = { "", "main", "scan", "seek", "flush", "wrapper", LONG_NAME("long"), LONG_NAME("char") };
	const char *map = "";
	for (int i = MAIN; i < PLAIN + PLAIN_FUNCTIONS; i++)
		map = textf("%s%x %x %s\n", map, CODE + i * STEP, STEP, i < PLAIN ? names[i] : textf("f%d", i - PLAIN));
	root = temp_directory();
	tool_output("mkdir", textf("%s/tmp", root));
	write_text(textf("%s/tmp/perf-%d.map", root, PID), map);
	kallsyms = write_text(temp_path("kallsyms"),
			      "ffffffff81000000 T _text\nffffffff81000100 T copy\nffffffff81001000 T _etext\n");
	return 0;
}

/* Samples of a millisecond each, one after the other. */
struct run {
	int32_t tid;
	uint32_t samples;
	enum function stack[4]; /* innermost first */
};

#define RUNS(...) ((const struct run[]){ __VA_ARGS__, { 0 } })

static const char *record(const struct run *runs, bool stacks)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cpu-clock", .type = EVENT_SOFTWARE,
		    .sample_type = USUAL_FIELDS | (stacks ? SAMPLE_CALLCHAIN : 0));
	build_kernel(b, KERNEL, 0x1000);
	build_comm(b, PID, PID, "db");
	build_mmap(b, .pid = PID, .start = CODE, .length = 0x2000, .path = "//anon");
	for (uint64_t time = START; runs->tid; runs++) {
		uint64_t chain[8] = { CONTEXT_KERNEL, KERNEL + 0x110 };
		uint32_t length = runs->stack[0] == COPY ? 2 : 0;
		const enum function *function = runs->stack + length / 2;
		for (chain[length++] = CONTEXT_USER; *function; function++)
			chain[length++] = CODE + (uint64_t)*function * STEP + 4;
		build_comm(b, PID, runs->tid, runs->tid == PID ? "db" : "helper");
		for (uint32_t i = 0; i < runs->samples; i++, time += MS)
			build_sample(b, 0, .pid = PID, .tid = runs->tid, .time = time, .ip = chain[1], .period = MS,
				     .chain = host_words(chain, length));
	}
	return builder_save(b, AS_FILE);
}

static const struct run after[] = {
	{ PID, 90, { SCAN, MAIN } },
	{ HELPER, 50, { SEEK, SCAN, MAIN } },
	{ PID, 40, { COPY, FLUSH, MAIN } },
	{ OTHER, 20, { SEEK, FLUSH, MAIN } },
	{ 0 },
};

static void click_frame(double across, int depth)
{
	browser_click_at((struct spot){ "#graph", across, (depth + 0.5) * ROW_HEIGHT });
}

/* "red", "blue" or "grey". */
static const char *colour_of_frame(double across, int depth)
{
	return browser_value(
		textf("(([red, , blue]) => red > blue + 20 ? 'red' : blue > red + 20 ? 'blue' : 'grey')((canvas => "
		      "canvas.getContext('2d').getImageData(%f * canvas.width, %d, 1, "
		      "1).data)(document.querySelector('#graph')))",
		      across, depth * ROW_HEIGHT + 1));
}

static const char *rows(void)
{
	return browser_text("#function-list tbody tr");
}

/* All that the controls and the open view show. */
static const char *everything(void)
{
	return browser_value(
		"[document.body.innerText, ...[...document.querySelectorAll('select, input')].map(control => "
		"control.type === 'checkbox' ? control.checked : control.value)]");
}

TEST(reload_back_forward_and_a_link_give_the_same_view)
{
	const char *recording = record(after, true), *seen[5], *elsewhere = export_app("-i", recording);
	browser_open(export_app("-i", recording));
	seen[0] = everything();
	browser_choose("#mode", "User");
	seen[1] = everything();
	click_frame(0.1, 3);
	seen[2] = everything();
	assert_contains(seen[2], "Reset zoom");
	browser_press("c");
	seen[3] = everything();
	browser_click("#thread");
	browser_type("helper");
	browser_press("ArrowDown", "Enter");
	seen[4] = everything();
	assert_text(rows(), "100.00% 100.00% 70 seek [JIT]\n0.00% 100.00% 0 main [JIT]\n0.00% 71.43% 0 scan [JIT]\n"
			    "0.00% 28.57% 0 flush [JIT]\n");
	for (int step = 3; step >= 0; step--) {
		browser_back();
		assert_text(everything(), seen[step]);
	}
	for (int step = 1; step <= 4; step++) {
		browser_forward();
		assert_text(everything(), seen[step]);
	}

	browser_click("#function-list th:nth-child(2) button");
	browser_press("/");
	browser_type("s");
	browser_type("e");
	const char *last = everything(), *link = browser_address();
	assert_contains(link, "function=scan@");
	browser_reload();
	assert_text(everything(), last);
	browser_open(elsewhere);
	browser_back();
	assert_text(everything(), last);
	browser_open(link);
	assert_text(everything(), last);

	browser_open(textf("%s#view=gone&event=gone&time=9-x&zoom=gone&function=gone&sort-functions=%%", elsewhere));
	assert_contains(browser_text("#frame"), "all Frame 100.00% (200 ms, 200 samples)");
}

TEST(each_narrowing_gives_the_figures_of_report)
{
	static const char *const cases[][3] = {
		{ "thread=helper:8", "--tid", "8" },
		{ "thread=helper:*", "--comms", "helper" },
		{ "thread=db:7&thread=helper:9", "--tid", "7,9" },
		{ "time=80000000-160000000", "--time", "1.08,1.1595" },
		{ "binary=[kernel.kallsyms]", "--dsos", "[kernel.kallsyms]" },
		{ "mode=kernel", "--dsos", "[kernel.kallsyms]" },
	};
	const char *recording = record(after, true), *page = export_app("-i", recording);
	const char *twice = export_app("-i", recording, "--baseline", recording);
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		browser_open(textf("%s#view=functions&%s", page, cases[i][0]));
		assert_text(
			browser_value("[...document.querySelectorAll('#function-list tbody tr')].map(row => "
				      "[...row.cells].map(cell => "
				      "cell.innerText)).filter(cells => cells[2] !== '0').map(([self, , samples, name, "
				      "binary]) => "
				      "`${self} ${samples} [${binary === '[JIT]' ? '.' : 'k'}] ${name}\\n`).join('')"),
			squeeze(without_comments(perfsift_output(
				"report", "-i", recording, "--kallsyms", kallsyms, "--symfs", root, "-g", "none", "-s",
				"sym", "-n", "--no-children", "--percentage", "relative", cases[i][1], cases[i][2]))));

		browser_open(textf("%s#view=functions&%s%s", twice, cases[i][0], i % 2 ? "&shares=1" : ""));
		assert_contains(browser_text("#headline"), " ms: no change");
		assert_contains(browser_text("#function-list th"), "Δ Total");
		assert_lacks(browser_text("#functions"), "+");
		assert_lacks(browser_text("#functions"), "−");
	}
}

TEST(a_comparison_leads_with_the_total_and_tells_change_from_noise)
{
	/* All was under one more frame. The share of `scan` has grown, though it takes less time. */
	const struct run *before =
		RUNS({ PID, 130, { SCAN, WRAPPER, MAIN } }, { HELPER + 10, 10, { SEEK, WRAPPER, MAIN } },
		     { PID, 36, { COPY, WRAPPER, MAIN } }, { PID, 224, { WRAPPER, MAIN } });
	const char *recording = record(after, true),
		   *page = export_app("-i", recording, "--baseline", record(before, true));
	browser_open(page);
	assert_text(browser_text("#headline"), "cpu-clock 400 ms → 200 ms: −200 ms (−50.00%)\n");
	assert_text(colour_of_frame(0.6, 2), "blue");
	assert_text(colour_of_frame(0.2, 3), "red");
	assert_text(colour_of_frame(0.85, 3), "grey");
	click_frame(0.6, 2);
	assert_contains(browser_text("#frame"), "Self 130 ms → 90 ms: −40 ms Total 130 ms → 140 ms: ≈ +10 ms");
	browser_press("c");
	assert_contains(rows(), "0 −224 ms 0 −400 ms wrapper\n70 ms +60 ms 70 ms +60 ms seek\n"
				"90 ms −40 ms 140 ms ≈ +10 ms scan\n40 ms ≈ +4 ms 40 ms ≈ +4 ms copy\n");
	assert_text(browser_text("#callers tbody tr"), "140 ms +140 ms +90 ms main\n0 −130 ms −130 ms wrapper\n");
	browser_click("#shares");
	assert_contains(rows(), "45.00% +12.50% 70.00% +37.50% scan\n");

	browser_open(textf("%s#thread=helper:8", page));
	assert_text(browser_text("#headline"), "Not compared. No thread of the baseline corresponds to helper (8). "
					       "Choose all threads of that name.\n");
	browser_open(textf("%s#thread=helper:*&time=100000000-300000000", page));
	assert_text(browser_text("#headline"), "cpu-clock 10 ms → 60 ms: +50 ms (+500.00%) Each side’s time counts "
					       "from its own first sample. The profile ends at 200 ms.\n");

	browser_open(export_app("-i", recording, "--baseline", record(after, false)));
	assert_contains(browser_text("#headline"), "no change The baseline has no stacks, so only Self is compared.");
	assert_text(colour_of_frame(0.6, 2), "grey");
	browser_press("2");
	assert_lacks(browser_text("#functions"), "Δ Total");
}

TEST(inverting_keeps_the_zoom_and_a_row_leads_back_to_the_graph)
{
	browser_open(export_app("-i", record(after, true)));
	browser_press("/");
	browser_type(" Seek +0x1c ");
	browser_press("Enter", "Enter", "i");
	assert_text(browser_text("#zoomed"), "Only the stacks in seek\n");
	click_frame(0.9, 2);
	assert_contains(browser_text("#frame"), "scan Frame 25.00% (50 ms, 50 samples) Self 45.00% Total 70.00%");
	browser_press("i");
	click_frame(0.9, 4);
	assert_contains(browser_text("#frame"), "seek Frame 25.00%");

	browser_press("/", "Escape");
	browser_click("#functions-tab");
	browser_click("#function-list tbody tr");
	browser_press("g");
	assert_contains(browser_text("#frame"), "scan Frame 45.00% (90 ms, 90 samples) Self 45.00% Total 70.00%");
	assert_text(browser_value("document.activeElement.id"), "graph");
}

static const char *many_functions(void)
{
	struct run runs[PLAIN_FUNCTIONS + 3] = { { PID, 4, { PUSH_LONG, MAIN } }, { PID, 3, { PUSH_CHAR, MAIN } } };
	for (uint32_t i = 0; i < PLAIN_FUNCTIONS; i++)
		runs[2 + i] = (struct run){ PID, 1, { PLAIN + i, MAIN } };
	return record(runs, true);
}

TEST(the_keys_and_search_reach_every_row_and_frame)
{
	browser_open(textf("%s#view=functions", export_app("-i", many_functions())));
	browser_click("#function-list tbody tr");
	browser_press("End", "ArrowUp");
	assert_text(browser_text("#calls h2"), "f249\n");
	browser_reload();
	assert_contains(browser_text("#function-list [aria-current=true]"), " f249 ");
	browser_press("/");
	browser_type("f24");
	assert_text(browser_text("#matches"), "4.28% in 11 matches\n");
	browser_press("Enter", "Tab");
	assert_text(browser_value("document.activeElement.closest('aside').id"), "calls");

	browser_press("1", "/", "Escape");
	browser_type("[.] f7");
	browser_press("Enter");
	assert_contains(browser_text("#frame"), "f7 Frame 0.39%");
	browser_press("n");
	assert_contains(browser_text("#frame"), "f70 Frame 0.39%");
}

TEST(names_differ_and_stay_whole_at_any_width)
{
	const char *recording = many_functions();
	browser_open(
		textf("%s#view=functions&sort-functions=Self", export_app("-i", recording, "--baseline", recording)));
	const char *labels = browser_text("#function-list tr:nth-child(-n+2) .code");
	assert_text(labels, "std::vector<…>::push_back ‹…long…›\nstd::vector<…>::push_back ‹…char…›\n");
	for (const int *width = (const int[]){ 1200, 1024, 800, 0 }; *width; width++) {
		browser_resize(*width, 800);
		assert_text(
			browser_value(
				"[...document.querySelectorAll('#functions td')].filter(cell => cell.checkVisibility() "
				"&& "
				"(cell.scrollWidth > cell.clientWidth || cell.getBoundingClientRect().right > "
				"innerWidth || "
				"cell.querySelector('.code') && cell.clientWidth < 160)).map(cell => cell.innerText)"),
			"");
	}
	browser_press("/");
	browser_type(strchr(labels, '\n') + 1);
	assert_text(browser_text("#matches"), "1.17% in 1 match\n");
	browser_press("Escape");
	browser_type("std::vec…_back+0x10/0x40");
	assert_text(browser_text("#matches"), "2.72% in 2 matches\n");
}

TEST(waits_have_their_own_colour_and_an_idle_pool_is_left_out)
{
	enum { POOL = 6, FIRST = 20 };
	struct scene scene = scene_new(LITTLE);
	for (int32_t i = 0; i < POOL; i++) {
		scene_spawn(scene, FIRST + i, 0, textf("pool-%d", i));
		scene_leave(scene, FIRST + i, 0, IN_POLL, false);
	}
	scene_switch(scene, PID, 0, 0);
	scene_sample(scene, CLOCK, PID, 25, IN_WORK, (struct span){ 0 });
	scene_leave(scene, PID, 25, IN_LOCK, false);
	scene_switch(scene, PID, 100, 0);
	scene_end(scene, PID, 100);
	const char *page = temp_path("waits.html");
	perfsift_output("export", "-i", builder_save(scene.b, AS_FILE), scene_symfs(), "-o", page);
	browser_open(page);
	assert_text(browser_text("#idle"), "6 idle threads are left out. Show them\n");
	assert_contains(browser_text("#selected"), "(100 ms) · 75.00% of it not running");
	assert_contains(browser_text("#legend"), "Blocked");
	browser_press("2");
	assert_contains(rows(), "75.00% 75.00% 100.00% pthread_mutex_lock\n25.00% 25.00% 0.00% work\n");
	browser_click("#idle");
	assert_contains(rows(), "85.71% 85.71% 100.00% poll\n");
	browser_choose("#run-state", "running");
	assert_contains(rows(), "100.00% 100.00% 0.00% work\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reload_back_forward_and_a_link_give_the_same_view),
		cmocka_unit_test(each_narrowing_gives_the_figures_of_report),
		cmocka_unit_test(a_comparison_leads_with_the_total_and_tells_change_from_noise),
		cmocka_unit_test(inverting_keeps_the_zoom_and_a_row_leads_back_to_the_graph),
		cmocka_unit_test(the_keys_and_search_reach_every_row_and_frame),
		cmocka_unit_test(names_differ_and_stay_whole_at_any_width),
		cmocka_unit_test(waits_have_their_own_colour_and_an_idle_pool_is_left_out),
	};
	return run_in_browsers(tests, name_the_code);
}
