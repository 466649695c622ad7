/* The browser, driven in tmux. Figures are those of the recordings' construction, or of the text report. */
#include <signal.h>
#include <sys/stat.h>

#include "support/builder.h"
#include "support/terminal.h"

#define KERNEL UINT64_C(0xffffffff81000000)

enum { SERVER = 7, CLIENT = 8, CODE = 0x10000, STEP = 0x100 };
enum { MAIN = CODE + 8, PARSE = MAIN + STEP, SEND = PARSE + STEP };

struct input {
	const char *path, *root;
};

/* Both processes get the same JIT map, of functions STEP bytes long. The kernel has one function. */
static struct builder *two_processes(struct input *input, const char *const *names)
{
	input->root = temp_directory();
	const char *map = "";
	for (int i = 0; names[i]; i++)
		map = textf("%s%x %x %s\n", map, CODE + i * STEP, STEP, names[i]);
	mkdir(textf("%s/tmp", input->root), 0700);
	write_text(textf("%s/kallsyms", input->root),
		   "ffffffff81000000 T _text\nffffffff81000100 T copy_page\nffffffff81001000 T _etext\n");
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN);
	build_kernel(b, KERNEL, 0x1000);
	for (int pid = SERVER; pid <= CLIENT; pid++) {
		write_text(textf("%s/tmp/perf-%d.map", input->root, pid), map);
		build_comm(b, pid, pid, pid == SERVER ? "server" : "client");
		build_mmap(b, .pid = pid, .start = CODE, .length = 0x100000, .path = "//anon");
	}
	return b;
}

static struct builder *usual_samples(struct input *input)
{
	struct builder *b = two_processes(input, STRINGS("main", "parse", "send"));
	build_sample(b, 0, .pid = SERVER, .period = 40, .ip = PARSE, .chain = WORDS(CONTEXT_USER, PARSE, MAIN));
	build_sample(b, 0, .pid = SERVER, .period = 30, .ip = KERNEL + 0x110,
		     .chain = WORDS(CONTEXT_KERNEL, KERNEL + 0x110, CONTEXT_USER, SEND, MAIN));
	build_sample(b, 0, .pid = SERVER, .period = 5, .ip = SEND, .chain = WORDS(CONTEXT_USER, SEND, MAIN));
	build_sample(b, 0, .pid = CLIENT, .period = 15, .ip = PARSE, .chain = WORDS(CONTEXT_USER, PARSE, MAIN));
	build_sample(b, 0, .pid = CLIENT, .period = 10, .ip = KERNEL + 0x110,
		     .chain = WORDS(CONTEXT_KERNEL, KERNEL + 0x110, CONTEXT_USER, SEND, MAIN));
	return b;
}

static struct input usual_input(void)
{
	struct input input;
	input.path = builder_save(usual_samples(&input), AS_FILE);
	return input;
}

static const char *report_command(struct input input, const char *flags)
{
	return textf("\"$P\" report -i '%s' --symfs '%s' --kallsyms '%s/kallsyms' %s", input.path, input.root,
		     input.root, flags);
}

static void browse(struct input input, const char *flags)
{
	terminal_start(100, 24, report_command(input, flags));
	await_screen("? help");
}

static const char *text_rows(struct input input, const char *flags)
{
	return squeeze(without_comments(output_of((struct command){
		.argv = STRINGS("sh", "-c", report_command(input, textf("--stdio -g none %s", flags))),
		.environment = STRINGS("P=" PERFSIFT_PROGRAM) })));
}

/* The text report's rows, closed, and then nothing. */
static const char *closed_rows(struct input input, const char *flags)
{
	const char *rows = "";
	for (const char *line = text_rows(input, flags); *line; line = strchr(line, '\n') + 1)
		rows = textf("%s+ %.*s\n", rows, (int)strcspn(line + (*line == ' '), "\n"), line + (*line == ' '));
	assert_true(*rows);
	return textf("Symbol\n%s\n", rows);
}

static void quit(void)
{
	press("q");
	await_shell(0);
}

TEST(a_terminal_gets_the_rows_of_the_text_report)
{
	struct input input = usual_input();
	browse(input, "-n");
	await_screen("Samples: 5 of event 'cycles', Event count (approx.): 100\n");
	await_screen("+ 75.00% 0.00% 0 server [JIT] tid 7 [.] main\n");
	await_screen(closed_rows(input, "-n"));
	assert_contains(terminal_colours(), "\033[31m");
	press("?");
	await_screen("zoom into this row's binary");
	press("q", "i");
	await_screen("# arch : x86_64");
	press("q", "a");
	await_screen("Cannot annotate");
	press("q", "h");
	await_screen("zoom into this row's binary");
	press("q");
	quit();
}

TEST(text_is_for_pipes_flags_and_poor_terminals)
{
	struct input input = usual_input();
	const char *report = report_command(input, "-q -g none --no-children -s comm");
	terminal_start(100, 40,
		       textf("%s --stdio; %s | cat; TERM=dumb %s; %s --tui --stdio; %s -t,; TERM=dumb %s --tui", report,
			     report, report, report, report, report));
	const char *screen = squeeze(await_shell(1));
	assert_int_equal(count_occurrences(screen, "75.00% server"), 4);
	assert_contains(screen, "75.00% ,server");
	assert_contains(screen, "cannot draw on a terminal of type 'dumb'");

	struct outcome outcome = run_perfsift("report", "--tui", "--stats", "-i", input.path);
	assert_int_equal(outcome.status, 2);
	assert_contains(outcome.err, "--tui does not go with --stats");

	terminal_start(100, 24, textf("NO_COLOR=1 %s --tui >/dev/null", report_command(input, "")));
	await_screen(closed_rows(input, ""));
	assert_lacks(terminal_colours(), "\033[31m");
	quit();
}

TEST(call_chains_fold)
{
	struct input input = usual_input();
	browse(input, "");
	press("+");
	await_screen("- 75.00% 0.00% server [JIT] tid 7 [.] main\n+ main\n+ 40.00%");
	press("Down", "+");
	await_screen("[.] main\n- main\n40.00% parse\n+ 35.00% send\n+ 40.00%");
	press("e");
	assert_contains(await_screen("- 35.00% send\n30.00% copy_page\n+ 40.00%"),
			"\n   - main\n        40.00% parse\n      - 35.00% send\n           30.00% copy_page\n");
	press("Down", "Down", "Down", "e");
	await_screen(closed_rows(input, ""));
	press("E", "End");
	await_screen("[.] send\n- send\ncopy_page\n? help");
	await_screen(" 8/8\n");
	press("C");
	await_screen(closed_rows(input, ""));
	press("L", "36", "Enter", "E");
	await_screen("- main\n40.00% parse\n- 40.00% 40.00% server [JIT] tid 7 [.] parse\n- main\nparse\n\n");
	press("L", "many", "Enter");
	await_screen("The limit is a number");
	quit();
}

TEST(call_chains_take_the_forms_of_the_flag)
{
	struct input input = usual_input();
	browse(input, "-g fractal");
	press("e");
	await_screen("- main\n53.33% parse\n- 46.67% send\n100.00% copy_page\n");
	browse(input, "--no-children -g folded,0,caller,period");
	press("E");
	await_screen(
		"[.] parse\n40 main;parse\n- 30.00% server [kernel.kallsyms] [k] copy_page\n30 main;send;copy_page\n");
	browse(input, "-g graph,50");
	press("Down", "+");
	await_screen("[.] parse\nno call chain >= 50.00%");
	press("E");
	await_screen("[.] send\n30.00% 30.00% server [kernel.kallsyms] [k] copy_page\n25.00%");
	quit();
}

TEST(zooms_and_filters_match_the_flags)
{
	struct input input = usual_input();
	browse(input, "--no-children");
	press("t");
	await_screen("Thread: server");
	await_screen(closed_rows(input, "--no-children --comms server"));
	press("F");
	await_screen(closed_rows(input, "--no-children --comms server --percentage relative"));
	press("F", "Down", "d");
	await_screen("Thread: server, DSO: [kernel.kallsyms]");
	await_screen("Overhead Symbol\n+ 30.00% [k] copy_page\n\n");
	press("t");
	await_screen(closed_rows(input, "--no-children --dsos '[kernel.kallsyms]'"));
	press("Escape");
	await_screen(closed_rows(input, "--no-children"));
	press("/", "arx", "BSpace", "s", "Enter");
	await_screen(closed_rows(input, "--no-children --symbol-filter ars"));
	press("k");
	await_screen("No row passes");
	press("Down", "+", "e", "a", "t", "Left", "Left");
	await_screen(closed_rows(input, "--no-children"));
	press("End", "Enter");
	await_screen("Zoom into binary [JIT] tid 7");
	press("Down", "Enter");
	await_screen("Thread: server");
	quit();

	browse(input, "--no-children -s sym --symbol-filter copy");
	await_screen("Filter: copy");
	press("d");
	await_screen("To zoom into a binary, sort by dso too");
	press("/", "Enter");
	await_screen(" 1/4\n");
	quit();
}

TEST(a_hierarchy_folds_and_is_summed_again_when_filtered)
{
	browse(usual_input(), "-H -g none -s comm,sym");
	await_screen("Overhead Command / Symbol");
	await_screen("\n+ 75.00% server\n+ 25.00% client\n\n");
	press("/", "parse", "Enter", "E");
	await_screen("\n- 40.00% server\n40.00% [.] parse");
	await_screen("\n- 15.00% client\n15.00% [.] parse");
	quit();
}

TEST(events_are_chosen_from_a_menu)
{
	struct input input;
	struct builder *b = usual_samples(&input);
	uint32_t faults = build_event(b, "faults");
	build_sample(b, faults, .pid = CLIENT, .period = 3, .ip = SEND);
	build_sample(b, faults, .pid = CLIENT, .period = 1, .ip = MAIN);
	input.path = builder_save(b, AS_FILE);
	terminal_start(100, 24, report_command(input, "--no-children"));
	await_screen("5 cycles\n2 faults\n");
	press("Down", "Enter");
	await_screen("75.00% client [JIT] tid 8 [.] send\n25.00% client [JIT] tid 8 [.] main\n\n");
	press("t", "Tab");
	await_screen("of event 'cycles', Thread: client");
	await_screen("Symbol\n+ 15.00% [JIT] tid 8 [.] parse\n");
	press("BTab", "Left", "Left");
	await_screen("5 cycles\n2 faults\n");
	quit();
}

TEST(pages_move_through_many_rows_and_sizes)
{
	enum { ROWS = 100 };
	const char *names[ROWS + 1] = { 0 };
	for (int i = 0; i < ROWS; i++)
		names[i] = textf("f%d", i + 1);
	struct input input;
	struct builder *b = two_processes(&input, names);
	for (uint64_t i = 0; i < ROWS; i++)
		build_sample(b, 0, .pid = SERVER, .period = ROWS - i, .ip = CODE + i * STEP);
	input.path = builder_save(b, AS_FILE);
	terminal_start(100, 24, textf("LINES=5 COLUMNS=30 %s", report_command(input, "-F period,sym")));
	await_screen("80 [.] f21\n? help");
	press("NPage", "Space", "PPage", "Up");
	await_screen("Symbol\n80 [.] f21\n");
	await_screen(" 21/100\n");
	press("End");
	await_screen("1 [.] f100\n? help");
	terminal_resize(2, 1);
	press("Up", "PPage", "Right", "/", "x", "C-u", "Enter", "?", "Down", "q", "m", "Left", "Home");
	terminal_resize(60, 10);
	await_screen("Symbol\n100 [.] f1\n");
	await_screen("94 [.] f7\n? help");
	terminal_resize(120, 40);
	await_screen("64 [.] f37\n? help");
	quit();
}

TEST(names_stay_text_and_keep_their_columns)
{
	const char *huge = "huge<";
	while (strlen(huge) < 2000)
		huge = textf("%sstd::pair<int, long>, ", huge);
	struct input input;
	struct builder *b =
		two_processes(&input, STRINGS("計算する", "e\xcc\x81t\xff\033[31m", textf("%s>::tail", huge)));
	for (uint64_t i = 0; i < 3; i++)
		build_sample(b, 0, .pid = SERVER, .period = 3 - i, .ip = CODE + i * STEP);
	input.path = builder_save(b, AS_FILE);
	browse(input, "-F period,sym,comm");
	const char *screen = await_screen("[.] huge<…>::tail server\n");
	assert_contains(screen, textf("[.] 計算する%*sserver\n", 52 - 12, ""));
	assert_contains(screen, textf("[.] e\xcc\x81t\\xff\\x1b[31m%*sserver\n", 52 - 18, ""));
	press("/", "算", "Enter");
	await_screen(" 1/1\n");

	browse(input, "-F period,sym");
	await_screen("[.] huge<…>::tail\n");
	for (int i = 0; i < 5; i++)
		press("Right", "Right", "Right", "Right", "Right", "Right", "Right", "Right");
	await_screen(">::tail\n");
	press("End", "m", "End", "Up", "Enter");
	await_screen("Symbol: [.] huge<std::pair");
	press("End");
	await_screen(">::tail\n");
	press("q");
	quit();
}

TEST(a_deep_chain_stays_on_the_screen)
{
	enum { DEPTH = 100 };
	struct input input;
	struct builder *b = two_processes(&input, STRINGS("descend"));
	uint64_t chain[DEPTH + 1] = { CONTEXT_USER };
	for (size_t depth = 1; depth <= DEPTH; depth++) {
		chain[depth] = MAIN;
		build_sample(b, 0, .pid = SERVER, .ip = MAIN, .chain = host_words(chain, depth + 1));
	}
	input.path = builder_save(b, AS_FILE);
	browse(input, "");
	press("e", "End");
	await_screen("- 2.00% descend\n1.00% descend\n? help");
	quit();
}

TEST(a_pipe_shows_progress_and_can_be_zoomed)
{
	struct input input;
	struct builder *b = usual_samples(&input);
	build_round(b);
	build_round(b);
	const char *path = builder_save(b, AS_PIPE), *gate = temp_path("gate");
	input.path = "-";
	terminal_start(100, 24,
		       textf("(cat '%s'; until [ -e '%s' ]; do sleep 0.02; done) | %s", path, gate,
			     report_command(input, "--no-children")));
	await_screen("Reading");
	write_text(gate, "");
	await_screen("? help");
	press("k");
	input.path = path;
	await_screen(closed_rows(input, "--no-children --dsos '[kernel.kallsyms]'"));
	press("q");
	assert_lacks(await_shell(0), "Reading");
}

TEST(any_keys_leave_it_standing)
{
	static const char *const keys[] = {
		"Up", "Down", "Down", "NPage", "PPage", "Home", "End", "Right", "Tab", "+",
		"+",  "e",    "c",    "E",     "C",	"d",	"t",   "k",	"F",   "w"
	};
	static const char *const flags[] = { "", "-H -g fractal --percent-limit 12", "-s pid,dso -g flat" };
	struct input input = usual_input();
	uint64_t seed = 1;
	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		terminal_start(50, 8, report_command(input, flags[i]));
		await_screen("? help");
		const char *typed[150] = { 0 };
		for (size_t at = 0; at + 1 < COUNT_OF(typed); at++)
			typed[at] = keys[next_random(&seed) % COUNT_OF(keys)];
		terminal_press(typed);
		press("x");
		quit();
	}
}

static struct input cut_input(void)
{
	struct input input;
	struct span bytes = read_bytes(builder_save(usual_samples(&input), AS_PIPE));
	input.path = write_bytes(temp_path("cut.data"), (struct span){ bytes.data, bytes.size - 9 });
	return input;
}

TEST(warnings_show_in_the_browser_and_after_it)
{
	terminal_start(200, 24, report_command(cut_input(), ""));
	await_screen("Warning (w shows all): ");
	press("Down");
	await_screen("1 warning (w)");
	press("w");
	await_screen("cut.data: offset");
	press("C-c");
	assert_contains(await_shell(3), "cut.data: offset");
}

static pid_t browse_with_pid(struct input input)
{
	const char *path = temp_path("pid");
	terminal_start(100, 24, textf("sh -c 'echo $$ >\"$0\"; exec \"$@\"' '%s' %s", path, report_command(input, "")));
	await_screen("? help");
	pid_t pid = (pid_t)strtol(read_text(path), NULL, 10);
	assert_true(pid > 1);
	return pid;
}

TEST(the_terminal_is_given_back)
{
	struct input input = usual_input();
	static const int signals[] = { SIGTERM, SIGHUP, SIGQUIT, SIGABRT };
	for (size_t i = 0; i < COUNT_OF(signals); i++) {
		kill(browse_with_pid(input), signals[i]);
		await_shell(128 + signals[i]);
	}

	browse(input, "");
	press("/", "pa");
	await_screen("hold: pa");
	press("C-z");
	await_shell(128 + SIGTSTP);
	terminal_resize(70, 12);
	press("Enter");
	await_screen("hold: pa");
	press("r", "Enter", "Down");
	await_screen(" 2/2\n");
	press("C-c");
	await_shell(0);

	terminal_start(100, 24, report_command(input, "-s nonsense"));
	assert_contains(await_shell(2), "'nonsense'");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_terminal_gets_the_rows_of_the_text_report),
		cmocka_unit_test(text_is_for_pipes_flags_and_poor_terminals),
		cmocka_unit_test(call_chains_fold),
		cmocka_unit_test(call_chains_take_the_forms_of_the_flag),
		cmocka_unit_test(zooms_and_filters_match_the_flags),
		cmocka_unit_test(a_hierarchy_folds_and_is_summed_again_when_filtered),
		cmocka_unit_test(events_are_chosen_from_a_menu),
		cmocka_unit_test(pages_move_through_many_rows_and_sizes),
		cmocka_unit_test(names_stay_text_and_keep_their_columns),
		cmocka_unit_test(a_deep_chain_stays_on_the_screen),
		cmocka_unit_test(a_pipe_shows_progress_and_can_be_zoomed),
		cmocka_unit_test(any_keys_leave_it_standing),
		cmocka_unit_test(warnings_show_in_the_browser_and_after_it),
		cmocka_unit_test(the_terminal_is_given_back),
	};
	return cmocka_run_group_tests(tests, NULL, terminal_teardown);
}
