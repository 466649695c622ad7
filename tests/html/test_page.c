/* The web page, as a user meets it in a browser. */
#include "support/browser.h"
#include "support/builder.h"

#define KERNEL UINT64_C(0xffffffff81000000)
#define MILLISECOND UINT64_C(1000000)
#define export_app(...) export_page("--kallsyms", app.kallsyms, __VA_ARGS__)

enum { SERVER = 7, HELPER = 8, CLIENT = 9, JIT_CODE = 0x10000000, ROW_HEIGHT = 19 };

/* It is never run. Its filler makes room for the addresses that samples use. */
static const char source[] =
	"static inline __attribute__((always_inline)) void peek(void) { __asm__ volatile(\".fill 64, 4, 0\"); }\n"
	"__attribute__((noinline)) void parse(void) { __asm__ volatile(\".fill 16, 4, 0\"); peek(); }\n"
	"__attribute__((noinline)) void reply(void) { __asm__ volatile(\".fill 16, 4, 0\"); }\n"
	"int main(void) { __asm__ volatile(\".fill 16, 4, 0\"); parse(); reply(); return 0; }\n";

static struct {
	const char *path, *kallsyms;
	uint64_t main, parse, peek, reply, copy;
} app;

static struct builder *with_app(struct builder *b, const char *path)
{
	build_kernel(b, KERNEL, 0x1000);
	build_comm(b, SERVER, SERVER, "server");
	build_program(b, SERVER, path, 0);
	build_fork(b, SERVER, HELPER, SERVER, SERVER);
	build_comm(b, CLIENT, CLIENT, "client");
	build_program(b, CLIENT, path, 0);
	return b;
}

static struct builder *two_events(const char *path)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN);
	build_event(b, "cache-misses", .config = 3, .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN);
	return with_app(b, path);
}

static int compile_app(void **state)
{
	(void)state;
	app.path = compile("gcc", "app.c", source, "-O1", "-g", "-no-pie");
	app.kallsyms =
		write_text(temp_path("kallsyms"),
			   "ffffffff81000000 T _text\nffffffff81000100 T copy_page\nffffffff81001000 T _etext\n");
	app.main = elf_symbol_address(app.path, "main") + 32;
	app.parse = elf_symbol_address(app.path, "parse") + 32;
	app.peek = app.parse + 128;
	app.reply = elf_symbol_address(app.path, "reply") + 32;
	app.copy = KERNEL + 0x110;
	return 0;
}

/* Periods add up to 100. Parsing happens in the first 10 ms, and replying from 30 ms on. */
static const char *usual_recording(void)
{
	struct builder *b = two_events(app.path);
	uint64_t start = 1000 * MILLISECOND;
	build_sample(b, 0, .pid = SERVER, .time = start, .period = 30, .ip = app.parse,
		     .chain = WORDS(CONTEXT_USER, app.parse, app.main));
	build_sample(b, 0, .pid = SERVER, .tid = HELPER, .period = 10, .ip = app.peek,
		     .chain = WORDS(CONTEXT_USER, app.peek, app.main));
	build_sample(b, 0, .pid = CLIENT, .time = start + 9 * MILLISECOND, .period = 15, .ip = app.parse,
		     .chain = WORDS(CONTEXT_USER, app.parse, app.parse, app.parse, app.main));
	build_sample(b, 0, .pid = SERVER, .time = start + 30 * MILLISECOND, .period = 25, .ip = app.copy,
		     .chain = WORDS(CONTEXT_KERNEL, app.copy, CONTEXT_USER, app.reply, app.main));
	build_sample(b, 1, .pid = CLIENT, .period = 3, .ip = app.reply,
		     .chain = WORDS(CONTEXT_USER, app.reply, app.main));
	build_sample(b, 0, .pid = CLIENT, .time = start + 39 * MILLISECOND, .period = 20, .ip = app.reply,
		     .chain = WORDS(CONTEXT_USER, app.reply, app.main));
	return builder_save(b, AS_FILE);
}

static void click_frame(double across, int depth)
{
	browser_click_at((struct spot){ "#graph", across, (depth + 0.5) * ROW_HEIGHT });
}

/* The frame's name and its share. */
static const char *marked_frame(void)
{
	return browser_value("document.querySelector('#frame').innerText.split(/\\s+/).slice(0, 3).join(' ')");
}

static const char *function_rows(void)
{
	return browser_text("#function-list tbody tr");
}

TEST(the_graph_zooms_searches_and_inverts)
{
	browser_open(export_app("-i", usual_recording()));
	assert_text(browser_text("#legend > span"), "User\nKernel\nInlined\n");
	click_frame(0.5, 4);
	assert_text(marked_frame(), "copy_page Frame 25.00%");
	assert_contains(browser_text("#frame"), "[kernel.kallsyms] (Kernel)");
	/* Once zoomed, its callers fill the width. */
	click_frame(0.99, 3);
	assert_text(marked_frame(), "reply Frame 25.00%");
	browser_click("#unzoom");
	click_frame(0.99, 3);
	assert_contains(browser_text("#frame"), "parse Frame 15.00% (15 events, 1 sample) Self 55.00% Total 55.00%");

	browser_press("Escape", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown");
	assert_text(marked_frame(), "peek Frame 10.00%");
	browser_press("ArrowUp", "ArrowRight", "ArrowRight");
	assert_text(marked_frame(), "reply Frame 20.00%");
	browser_press("Escape", "i", "ArrowDown");
	assert_text(marked_frame(), "parse Frame 55.00%");
	browser_press("Enter", "ArrowDown", "ArrowRight");
	assert_text(marked_frame(), "parse Frame 15.00%");

	browser_press("Escape", "/");
	browser_type("PARSE");
	assert_text(browser_text("#matches"), "55.00% in 1 match\n");
	browser_press("Escape");
	browser_type("/^(peek|copy)/");
	assert_text(browser_text("#matches"), "35.00% in 2 matches\n");
	browser_press("Enter", "2");
	assert_text(browser_text("#function-list tbody .code"), "copy_page\npeek\n");
}

TEST(the_table_has_the_figures_of_report)
{
	const char *recording = usual_recording();
	browser_open(export_app("-i", recording));
	browser_click("#functions-tab");
	assert_contains(function_rows(), "0.00% 10.00% 0 peek(inlined) app\n");
	browser_click("#inlined");
	browser_click("#function-list th:nth-child(2) button");
	const char *report = perfsift_output("report", "-i", recording, "--kallsyms", app.kallsyms, "-g", "none",
					     "--no-inline", "-s", "sym,dso", "-n");
	const char *rows = browser_value(
		"[...document.querySelectorAll('#function-list tbody tr')].map(row => [...row.cells].map(cell => "
		"cell.innerText)).map(([self, total, samples, name, binary]) => `${total} ${self} ${samples} "
		"[${binary === 'app' ? '.' : 'k'}] ${name} ${binary}\\n`).join('')");
	assert_int_equal(count_occurrences(rows, "\n"), 4);
	assert_contains(squeeze(without_comments(report)), rows);

	browser_click("#function-list tbody tr:nth-child(2)");
	assert_text(browser_text("#calls h2, #callers tbody tr, #callees tbody tr"),
		    "parse\n55.00% main\n15.00% parse\n15.00% parse\n");
	browser_press("ArrowDown");
	assert_text(browser_text("#calls h2, #callees tbody tr"), "reply\n25.00% copy_page\n");
}

TEST(time_threads_and_events_narrow_the_samples)
{
	browser_open(export_app("-i", usual_recording(), "--no-inline"));
	browser_drag((struct spot){ "#timeline", 0.51, 10 }, (struct spot){ "#timeline", 0.91, 10 });
	assert_text(browser_text("#selected"), "1 sample (25 events) · from 20 ms to 37 ms\n");
	click_frame(0.5, 3);
	assert_text(marked_frame(), "reply Frame 100.00%");
	browser_click("#timeline");
	browser_press("ArrowRight", "2");
	assert_text(function_rows(), "100.00% 100.00% 2 parse app\n0.00% 100.00% 0 main app\n");
	browser_click("#all-time");

	browser_click("#thread");
	assert_text(browser_text("#thread-list button"), "All threads 100.00%\nserver, 2 threads 65.00%\n"
							 "server (7) 55.00%\nserver (8) 10.00%\nclient (9) 35.00%\n");
	browser_click("#thread-list button:last-child");
	assert_contains(function_rows(), "57.14% 57.14% 1 reply app\n42.86% 42.86% 1 parse app\n");
	browser_choose("#event", "cache-misses");
	assert_text(function_rows(), "100.00% 100.00% 1 reply app\n0.00% 100.00% 0 main app\n");

	const char *light = browser_value("getComputedStyle(document.body).backgroundColor");
	browser_press("t");
	assert_string_not_equal(browser_value("getComputedStyle(document.body).backgroundColor"), light);
}

TEST(a_baseline_is_matched_by_name_across_builds)
{
	const char *old = compile("gcc", "old.c", textf("void moved(void) { __asm__(\".fill 99\"); }\n%s", source),
				  "-O1", "-no-pie");
	uint64_t main = elf_symbol_address(old, "main") + 32, parse = elf_symbol_address(old, "parse") + 32;
	uint64_t moved = elf_symbol_address(old, "moved") + 32;
	struct builder *b = two_events(old);
	build_sample(b, 0, .pid = SERVER, .period = 8, .ip = parse, .chain = WORDS(CONTEXT_USER, parse, main));
	build_sample(b, 0, .pid = SERVER, .period = 2, .ip = moved, .chain = WORDS(CONTEXT_USER, moved, main));
	browser_open(export_app("-i", usual_recording(), "--baseline", builder_save(b, AS_FILE)));

	click_frame(0.1, 2);
	assert_contains(browser_text("#frame"), "Self 8 → 55: ≈ +47 Total 8 → 55: ≈ +47");
	browser_press("Escape");
	browser_choose("#widths", "baseline");
	click_frame(0.9, 2);
	assert_text(marked_frame(), "moved Frame 20.00%");
	browser_press("2");
	assert_contains(function_rows(), "55 ≈ +47 55 ≈ +47 parse\n");
	assert_contains(function_rows(), "0 ≈ −2 0 ≈ −2 moved\n");
	browser_choose("#event", "cache-misses");
	assert_text(browser_text("#headline"), "Not compared. The baseline has no samples of cache-misses.\n");
}

TEST(names_stay_text)
{
	static const char *const names[][2] = {
		{ "</script><script>document.title='run'</script>" },
		{ "<!--<script>" },
		{ "<img src=x onerror=alert(1)>&amp;" },
		{ "\"quote' back\\slash ${x} PROFILE" },
		{ "bad\xff\xc3(\xed\xa0\x80\x1b", "bad\\xff\\xc3(\\xed\\xa0\\x80\\x1b" },
		{ "函数 é" },
		{ "std::vector<int, std::allocator<int> > space::operator<< <std::pair<int, long> >(int (*)(char)) "
		  "const",
		  "space::operator<< <…>" },
	};
	const char *root = temp_directory(), *map = "", *expected = "", *odd = "</script>\xff\"";
	struct builder *b = builder_new(LITTLE);
	build_event(b, odd);
	struct packer *words = build_feature(b, FEATURE_CMDLINE);
	pack_u32(words, 2);
	pack_feature_string(words, "/bin/perf");
	pack_feature_string(words, odd);
	build_comm(b, SERVER, SERVER, odd);
	build_mmap(b, .pid = SERVER, .start = JIT_CODE, .length = 0x1000, .path = "//anon");
	build_mmap(b, .pid = SERVER, .start = 0x1000, .length = 0x1000, .path = "/gone/<b>\xff");
	for (uint32_t i = 0; i < COUNT_OF(names); i++) {
		map = textf("%s%x 10 %s\n", map, JIT_CODE + 16 * i, names[i][0]);
		expected = textf("%s%s\n", expected, names[i][1] ?: names[i][0]);
		build_sample(b, 0, .pid = SERVER, .ip = JIT_CODE + 16 * i, .period = 100 - i);
	}
	build_sample(b, 0, .pid = SERVER, .ip = 0x1000);
	tool_output("mkdir", textf("%s/tmp", root));
	write_text(textf("%s/tmp/perf-%d.map", root, SERVER), map);
	const char *page = export_app("-i", builder_save_as(b, AS_FILE, temp_path("<i>.data")), "--symfs", root,
				      "--with-arguments");
	tool_output("iconv", "-f", "UTF-8", "-t", "UTF-16", page);
	assert_contains(read_text(page), "content=\"default-src 'none';");

	browser_open(page);
	assert_text(browser_text("#legend > span"), "User\nJIT\n");
	assert_text(browser_value("document.title"), "<i>.data · perfsift");
	assert_text(browser_text("#subtitle"), "perf </script>\\xff\"\n");
	assert_text(browser_value("document.querySelector('#event').value"), "</script>\\xff\"");
	browser_press("2");
	assert_text(browser_text("#function-list tbody .code"), textf("%s[<b>\\xff]\n", expected));
	browser_click("#about-tab");
	assert_contains(browser_text("#about dd"), "x86_64\n");
	assert_contains(browser_text("#about li"), "no symbols for 12.5% of samples in /gone/<b>\\xff");
}

TEST(filters_apply_and_an_empty_page_says_so)
{
	const char *recording = usual_recording();
	const char *filtered = export_app("-i", recording, "-i", recording, "--comms", "client", "-e", "cycles");
	const char *empty = export_app("-i", recording, "--comms", "nobody");
	struct outcome refused = run_perfsift("export", "--format", "folded", "-i", recording, "--baseline", recording);
	assert_int_equal(refused.status, 2);
	assert_contains(refused.err, "--baseline is for --format html");

	browser_open(filtered);
	assert_contains(browser_text("#selected"), "4 samples (70 events) · only --comms client");
	browser_open(empty);
	assert_text(browser_text("nav button"), "Recording 2\n");
	assert_contains(browser_text("#about"), "--comms 'nobody' matches no thread's name");
	assert_contains(browser_text("#about .empty"), "There are no samples to show.");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_graph_zooms_searches_and_inverts),
		cmocka_unit_test(the_table_has_the_figures_of_report),
		cmocka_unit_test(time_threads_and_events_narrow_the_samples),
		cmocka_unit_test(a_baseline_is_matched_by_name_across_builds),
		cmocka_unit_test(names_stay_text),
		cmocka_unit_test(filters_apply_and_an_empty_page_says_so),
	};
	return run_in_browsers(tests, compile_app);
}
