/* The ways from a frame, a level, a cache line, a branch, a member or a vector to code, and the figures on them. */
#include "file/data_src.h"
#include "support/browser.h"
#include "support/spe_trace.h"

#define MILLISECOND UINT64_C(1000000)
#define LOAD(mask, ...) data_source_encode((struct data_source){ ACCESS_LOAD, (mask) | LEVEL_HIT, __VA_ARGS__ })

enum { SERVER = 7, HELPER = 8, HEAP = 0x10000000, ROW_HEIGHT = 19, SAMPLES = 400 };

/* It is never run. The first instruction of each small function is its access. */
static const char source[] =
	"struct ring { long head; char slots[1000]; struct { int lock; long tail; } end; };\n"
	"struct job { char kind; long size; };\n"
	"long head(struct ring *ring) { return ring->head; }\n"
	"long tail(struct ring *ring) { return ring->end.tail; }\n"
	"void push(struct ring *ring, long value) { ring->head = value; }\n"
	"long size(struct job *job) { return job->size; }\n"
	"static inline __attribute__((always_inline)) void peek(void) { __asm__ volatile(\".rept 64; nop; .endr\"); }\n"
	"__attribute__((noinline)) void parse(void) {\n"
	"\t__asm__ volatile(\".rept 32; nop; .endr\"); /* a secret */\n"
	"\tpeek();\n"
	"\t__asm__ volatile(\".rept 600; nop; .endr\");\n"
	"}\n"
	"int main(void) { parse(); return 0; }\n";

static struct {
	const char *path, *accesses, *page;
	uint64_t main, parse, peek, head, tail, push, size;
} app;

static struct builder *with_app(struct builder *b, const char *path)
{
	build_comm(b, SERVER, SERVER, "server");
	build_program(b, SERVER, path, 0);
	build_fork(b, SERVER, HELPER, SERVER, SERVER);
	return b;
}

/* Loads and stores are two events. Two lines are contended, and many others are touched once. */
static const char *record_accesses(void)
{
	const uint64_t loads[] = { app.head, app.tail, app.tail, app.size };
	const uint64_t sources[] = { LOAD(LEVEL_L1), LOAD(LEVEL_L1), LOAD(LEVEL_LOCAL_RAM),
				     LOAD(LEVEL_L3, .snoop = SNOOP_HIT_MODIFIED) };
	uint64_t fields = USUAL_FIELDS | SAMPLE_ADDR | SAMPLE_WEIGHT | SAMPLE_DATA_SRC, seed = 5;
	struct builder *b = builder_new(BIG);
	build_event(b, "loads", .type = EVENT_RAW, .flags = PRECISE, .sample_type = fields);
	build_event(b, "stores", .type = EVENT_RAW, .config = 1, .flags = PRECISE, .sample_type = fields);
	with_app(b, app.path);
	for (uint64_t i = 0; i < SAMPLES; i++) {
		uint64_t random = next_random(&seed), ip = loads[random % 4], from = (random >> 8) % 4;
		uint64_t address = ip == app.head ? 0 : ip == app.tail ? 1016 : 4096 + 64 * i;
		int32_t tid = random >> 16 & 1 ? HELPER : SERVER;
		from = ip == app.size ? from % 3 : from;
		build_sample(b, 0, .pid = SERVER, .tid = tid, .time = (1000 + i) * MILLISECOND, .period = 1, .ip = ip,
			     .addr = HEAP + address, .weight = 4 + 50 * from + (random >> 24) % 30,
			     .data_src = sources[from]);
		if (i % 10 == 0)
			build_sample(b, 1, .pid = SERVER, .tid = tid, .period = 1, .ip = app.push, .addr = HEAP,
				     .data_src = data_source_encode(
					     (struct data_source){ ACCESS_STORE, LEVEL_L1 | LEVEL_HIT }));
	}
	return builder_save(b, AS_FILE);
}

static int prepare(void **state)
{
	(void)state;
	if (app.path)
		return 0;
	app.path = compile("gcc", "app.c", source, "-O1", "-g", "-no-pie", "-fcf-protection=none");
	app.main = elf_symbol_address(app.path, "main");
	app.parse = elf_symbol_address(app.path, "parse") + 0x10;
#ifdef __x86_64__
	app.peek = app.parse + 0x20;
#else
	app.peek = app.parse + 0xa0;
#endif
	app.head = elf_symbol_address(app.path, "head");
	app.tail = elf_symbol_address(app.path, "tail");
	app.push = elf_symbol_address(app.path, "push");
	app.size = elf_symbol_address(app.path, "size");
	app.accesses = record_accesses();
	app.page = export_page("-i", app.accesses);
	return 0;
}

/* For each row of a table, a line that a script's template makes of its cells `c`. Numbers lose their commas. */
static const char *rows_as(const char *table, const char *form)
{
	return browser_value(
		textf("[...document.querySelectorAll('%s tbody tr')].map(row => [...row.cells].map(cell => "
		      "cell.innerText.replace(/(\\d),/g, '$1').trim())).map(c => `%s\\n`).join('')",
		      table, form));
}

static const char *report_rows(const char *report)
{
	return squeeze(without_comments(report));
}

static const char *current_instruction(void)
{
	return browser_text(".listing [aria-current=true]");
}

static void tab_to(const char *selector)
{
	const char *arrived = textf("String(document.activeElement.matches('%s'))", selector);
	for (int presses = 0; !same_text(browser_value(arrived), "true"); presses++) {
		assert_in_range(presses, 0, 30);
		browser_press("Tab");
	}
}

static const char *code_recording(void)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN);
	with_app(b, app.path);
	const uint64_t ips[] = { app.parse, app.peek, app.peek, app.peek + 4 };
	for (uint64_t i = 0; i < COUNT_OF(ips); i++)
		build_sample(b, 0, .pid = SERVER, .tid = i % 2 ? HELPER : SERVER, .time = (1000 + 10 * i) * MILLISECOND,
			     .period = 10 * (i + 1), .ip = ips[i], .chain = WORDS(CONTEXT_USER, ips[i], app.main + 4));
	return builder_save(b, AS_FILE);
}

TEST(a_frame_leads_to_lines_and_instructions_and_back)
{
	const char *recording = code_recording(), *page = export_page("-i", recording);
	assert_lacks(read_text(page), "a secret");
	browser_open(page);
	browser_click_at((struct spot){ "#graph", 0.5, 3.5 * ROW_HEIGHT });
	browser_press("o");
	assert_text(browser_text("#code h2"), "parse\n");
	assert_text(rows_as("#code-lines", "${c[0]} ${c[1]} ${c[2]}"),
		    report_rows(perfsift_output("report", "-i", recording, "--no-children", "-g", "none", "-n", "-s",
						"srcline")));
	assert_text(rows_as("#code-lines", "${c[3]}"), "peek\n\n");

	const char *listing = squeeze(perfsift_output("annotate", "-i", recording, "--stdio", "--no-source", "parse"));
	const uint64_t start = app.parse - 0x10, sampled[] = { app.parse, app.peek, app.peek + 4 };
	const char *const shares[] = { "10.00", "50.00", "40.00" };
	for (size_t i = 0; i < COUNT_OF(sampled); i++) {
		assert_contains(listing, textf("%s : %llx: nop", shares[i], (unsigned long long)sampled[i]));
		assert_contains(rows_as(".listing", "${c[0]} ${c[2]} ${c[3].split('\\n').pop()}"),
				textf("%s%% %x nop\n", shares[i], (unsigned)(sampled[i] - start)));
	}
	assert_contains(browser_text("#code .skipped"), "instructions without samples");
	assert_contains(current_instruction(), "50.00% 2 ");

	browser_press("ArrowDown");
	assert_contains(browser_address(), "at=parse%2B0x10");
	browser_reload();
	assert_contains(current_instruction(), "10.00% 1 10 ");
	browser_click(".listing [aria-current=true]");
	browser_press("g");
	assert_contains(browser_text("#frame"), "parse Frame 100.00%");

	browser_press("ArrowDown", "o");
	assert_text(browser_text("#code h2"), "peek\nIn parse\n");
	assert_text(rows_as("#code-lines", "${c[0]} ${c[1]} ${c[2]}"), "100.00% 3 app.c:7\n");

	browser_open(textf("%s#view=code&function=main@app&thread=server:8", page));
	assert_contains(browser_text("#code p"), "No sample of this selection is in the function itself.");
	browser_click("#code tbody tr");
	assert_text(rows_as("#code-lines", "${c[0]} ${c[1]} ${c[2]}"), "100.00% 2 app.c:7\n");
}

TEST(source_text_is_there_on_request)
{
	const char *recording = code_recording();
	browser_open(textf("%s#view=code", export_page("-i", recording, "-i", recording, "--source")));
	assert_contains(browser_text("#code-lines tbody tr"),
			"10.00% 2 app.c:9 __asm__ volatile(\".rept 32; nop; .endr\"); /* a secret */\n");
	assert_int_equal(count_occurrences(browser_text(".listing .source-line"), "a secret"), 1);
	assert_contains(run_perfsift("export", "--format", "folded", "-i", recording, "--source").err,
			"--source is for --format html");
}

static void assert_has_rows(const char *report, const char *rows, size_t count)
{
	assert_int_equal(count_occurrences(rows, "\n"), count);
	for (const char *row = rows; *row; row = strchr(row, '\n') + 1)
		assert_contains(report, textf("%.*s", (int)strcspn(row, "\n"), row));
}

/* Without the column that repeats the share. */
static const char *loads_by(const char *keys, const char *flag)
{
	const char *report = perfsift_output("mem", "report", "-i", app.accesses, "--stdio", "--sort", keys,
					     "--percentage", "relative", flag);
	const char *loads = textf("%.*s\n", (int)(strstr(report, "of event 'stores'") - report), report);
	return tool_output("sed", "-E", "s/ [0-9]+[.][0-9]% / /", write_text(temp_path("rows"), report_rows(loads)));
}

TEST(levels_have_the_totals_of_mem_report_under_any_narrowing)
{
	assert_true(same_text(read_text(export_page("-i", app.accesses, "--jobs", "1")),
			      read_text(export_page("-i", app.accesses, "--jobs", "3"))));
	static const char *const narrowings[][2] = {
		{ "", "--pid=7" },
		{ "thread=server:8", "--tid=8" },
		{ "time=100000000-200000000", "--time=1.1,1.1995" },
	};
	for (size_t i = 0; i < COUNT_OF(narrowings); i++) {
		browser_open(textf("%s#view=memory&%s", app.page, narrowings[i][0]));
		assert_has_rows(loads_by("mem", narrowings[i][1]), rows_as("#levels", "${c[0]} ${c[2]} ${c[4]}"), 3);
	}
}

TEST(a_level_leads_to_its_functions_lines_and_instructions)
{
	browser_open(app.page);
	browser_click("#memory-tab");
	browser_click("#levels tbody tr");
	browser_press("End");
	assert_contains(browser_address(), "level=L1+hit");
	assert_has_rows(loads_by("mem,sym", "--pid=7"), rows_as("#memory-functions", "% ${c[1]} L1 hit [.] ${c[3]}"),
			3);

	const char *line = browser_value("document.querySelector('#memory-lines tbody tr').cells[1].innerText");
	browser_click("#memory-lines tbody tr");
	assert_contains(browser_text("#code .lens"), "Only accesses at level L1 hit.");
	assert_contains(current_instruction(), textf("100.00%% %s ", line));
	assert_contains(current_instruction(), " ring.end.tail\n");
	browser_back();
	assert_contains(browser_text("#levels [aria-current=true]"), "L1 hit");

	browser_choose("#event", "stores");
	assert_text(browser_text("#levels tbody tr, #operations tbody tr, #memory-lines tbody tr"),
		    "100.00% 40 L1 hit\n100.00% 40 STORE\n100.00% 40 app.c:5 push\n");
}

TEST(cache_lines_are_those_of_c2c_report)
{
	const char *report = squeeze(perfsift_output("c2c", "report", "-i", app.accesses, "--stdio"));
	browser_open(textf("%s#view=sharing", app.page));
	const char *rows = rows_as("#cache-lines", "${c[5].split(' ')[0]} N/A 0 ${c[0]} ${c[1]} ${c[1]} 0 "
						   "${+c[3] + +c[4]} ${c[3]} ${c[4]} ");
	assert_has_rows(report, rows, 2);

	browser_click("#cache-lines tbody tr:last-child");
	assert_text(rows_as("#offsets", "${c[4]} ${c[5]} ${c[6]} ${c[7]}"),
		    "0 0x0 ring.head head+0x0 app.c:3\n40 0x0 ring.head push+0x0 app.c:5\n");
	browser_reload();
	browser_click("#offsets tbody tr:last-child");
	assert_text(browser_text("#code h2"), "push\n");
	assert_contains(browser_text("#code .lens"), "cache line 0x10000000 in process 7");
	assert_contains(current_instruction(), " 0 40 0 ");
}

TEST(members_are_ranked_and_laid_out_as_layout_does)
{
	browser_open(textf("%s#view=structs&thread=server:7", app.page));
	assert_text(rows_as("#members", "${c[3]} ${c[4]}"),
		    "end.tail struct ring\nhead struct ring\nsize struct job\n");
	static const char form[] =
		"${[c[0] && parseFloat(c[0]).toFixed(1) + '%', ...c.slice(1)].filter(Boolean).join(' ')}";
	const char *layout = squeeze(perfsift_output("layout", "-i", app.accesses, "-e", "loads", "--tid=7"));
	assert_int_equal(count_occurrences(rows_as("#layout", form), "\n"), 8);
	assert_contains(layout, rows_as("#layout", form));
	assert_contains(browser_text(".lines .member"), "end.tail");

	browser_click("#members tbody tr");
	browser_press("End");
	assert_contains(rows_as("#layout", form), "1 7 (hole)\n");
	assert_contains(layout, rows_as("#layout", form));
	browser_reload();
	browser_click("#structs-functions tbody tr");
	assert_contains(current_instruction(), " job.size\n");
	browser_click("#code .lens button");
	assert_contains(browser_text("#members [aria-current=true]"), "size struct job");
}

TEST(long_names_differ_and_keep_their_room_in_a_narrow_window)
{
	const char *program = compile("g++", "pairs.cc",
				      "template <class A, class B> struct pair { A first; B second; };\n"
				      "struct a_type_whose_name_is_much_longer_than_a_column_is_wide { long value; };\n"
				      "using key = a_type_whose_name_is_much_longer_than_a_column_is_wide;\n"
				      "extern \"C\" int one(pair<key, int> *p) { return p->second; }\n"
				      "extern \"C\" float two(pair<key, float> *p) { return p->second; }\n"
				      "int main() {}\n",
				      "-O1", "-g", "-no-pie", "-fcf-protection=none");
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles", .flags = PRECISE);
	build_sample(with_app(b, program), 0, .pid = SERVER, .period = 2, .ip = elf_symbol_address(program, "one"));
	build_sample(b, 0, .pid = SERVER, .period = 1, .ip = elf_symbol_address(program, "two"));
	browser_open(textf("%s#view=structs", export_page("-i", builder_save(b, AS_FILE))));
	assert_text(rows_as("#members", "${c[4].match(/int|float/)}"), "int\nfloat\n");

	browser_open(app.page);
	browser_resize(500, 800);
	static const char *const views[] = { "memory", "sharing", "structs", "code" };
	for (size_t i = 0; i < COUNT_OF(views); i++) {
		browser_value(textf("location.hash = 'view=%s'", views[i]));
		assert_text(browser_value(textf(
				    "String(Math.min(...[...document.querySelectorAll('#%s td.words')].map("
				    "cell => cell.offsetWidth || 99)) >= 80 && !!document.querySelector('#%s td'))",
				    views[i], views[i])),
			    "true");
	}
}

TEST(branches_come_from_a_trace_or_from_stacks)
{
	enum { L1 = SOURCE(0), DRAM = SOURCE(0xe), ACCESSED_L1 = 1 << 2, NOT_TAKEN = 1 << 6, MISPREDICTED = 1 << 7 };
	struct builder *traced = with_app(spe_builder_new(LITTLE, .midrs = { MIDR_NEOVERSE_N1 }), app.path);
	struct out trace = { 0 };
	for (uint32_t i = 0; i < 4; i++) {
		put_spe(&trace, app.head, OP_LOAD, ACCESSED_L1, 0x8000, .latency = i ? 10 * i : 140,
			.source = i ? L1 : DRAM, .context = SERVER, .time = 5000 + 10 * i);
		put_spe(&trace, app.parse, OP_BRANCH, i ? 0 : NOT_TAKEN | MISPREDICTED, .target = app.main,
			.context = SERVER, .time = 5005 + 10 * i);
	}
	build_spe_buffer(traced, 0, &trace);
	browser_open(export_page("-i", builder_save(traced, AS_FILE)));
	browser_click("#memory-tab");
	assert_text(browser_text("#levels tbody tr"), "70.00% 25.00% 1 140.0 RAM hit\n30.00% 75.00% 3 20.0 L1 hit\n");
	browser_click("#branches-tab");
	assert_text(browser_text("#branches tbody tr"), "1 4 25.00% 75.00% parse+0x10 app.c:9 app\n");
	browser_click("#branches tbody tr");
	assert_text(current_instruction(), "1 4 25.00% 75.00% 10 nop\n");

	struct builder *b = builder_new(BIG);
	build_event(b, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_BRANCH_STACK,
		    .branch_sample_type = BRANCH_SAMPLE_ANY);
	build_sample(with_app(b, app.path), 0, .pid = SERVER, .ip = app.main,
		     .branches = BRANCHES(b, { app.peek, app.main, .predicted = true }, { app.parse, app.main, true },
					  { app.peek, app.main, .predicted = true }, { 0 }));
	build_sample(b, 0, .pid = SERVER, .tid = HELPER, .ip = app.main,
		     .branches = BRANCHES(b, { app.parse, app.main, .predicted = true }));
	const char *page = export_page("-i", builder_save(b, AS_FILE));
	browser_open(textf("%s#view=branches&thread=server:7", page));
	assert_text(rows_as("#branches", "${c[0]} ${c[1]} ${c[2]} ${c[3].split(' ')[1]}"),
		    "1 1 100.00% app.c:9\n0 2 0.00% app.c:7\n");
	assert_contains(browser_text("#branches p"), "taken branches only");
	/* No sample lies in this function. */
	browser_click("#branches tbody tr");
	browser_reload();
	assert_text(current_instruction(), "1 1 100.00% 10 nop\n");
}

TEST(vector_lanes_are_those_of_report)
{
#ifndef __x86_64__
	skip_because("the program is x86-64 code");
#endif
	enum { VECTORS = 4, WORDS_PER_ZMM = 8, QUIET_NAN = 0x7fc00000 };
	const char *program = compile("gcc", "kernels.s",
				      ".globl masked, gain\n.type masked, @function\n.type gain, @function\n"
				      "masked: vaddps %zmm3, %zmm2, %zmm1{%k1}\n nop\n.size masked, . - masked\n"
				      "gain: vmulps (%rax), %ymm2, %ymm1\n.size gain, . - gain\n",
				      "-static", "-nostdlib", "-Wl,-e,gain");
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles", .flags = PRECISE, .sample_type = USUAL_FIELDS | SAMPLE_REGS_USER,
		    .simd_regs_enabled = 1, .simd_vec_reg_qwords = WORDS_PER_ZMM, .simd_vec_reg_user = BIT(VECTORS) - 1,
		    .simd_pred_reg_qwords = 1, .simd_pred_reg_user = 3);
	with_app(b, program);
	uint64_t masked = elf_symbol_address(program, "masked"), seed = 4;
	const uint64_t ips[] = { masked, masked, masked + 6, elf_symbol_address(program, "gain") };
	for (int i = 0; i < 60; i++) {
		uint64_t random = next_random(&seed), vectors[VECTORS * WORDS_PER_ZMM] = { 0 };
		vectors[random % 8 + (uint64_t)2 * WORDS_PER_ZMM] = random >> 8 & 1 ? QUIET_NAN : 1;
		build_sample(b, 0, .pid = SERVER, .ip = ips[i % 4],
			     .user_regs = { .abi = REGS_ABI_64 | REGS_ABI_SIMD,
					    .vector_count = VECTORS,
					    .vector_words = WORDS_PER_ZMM,
					    .vectors = host_words(vectors, COUNT_OF(vectors)),
					    .predicate_count = 2,
					    .predicate_words = 1,
					    .predicates = WORDS(UINT64_MAX, random >> 16) });
	}
	const char *recording = builder_save(b, AS_FILE);
	browser_open(textf("%s#view=lanes", export_page("-i", recording)));
	assert_text(rows_as("#lanes", "${c.slice(0, 8).join(' ').replace(/–/g, '-')}"),
		    report_rows(perfsift_output("report", "--simd", "-s", "sym", "-i", recording)));
	browser_click("#lanes tbody tr");
	assert_contains(current_instruction(), "66.67% 30 100.00% ");
	assert_contains(current_instruction(), "vaddps %zmm3,%zmm2,%zmm1");
}

TEST(crowds_of_threads_count_by_name_and_keep_the_totals)
{
	enum { THREADS = 600, PLACES = 90 };
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles");
	with_app(b, app.path);
	for (int32_t thread = 0; thread < THREADS; thread++) {
		build_fork(b, SERVER, 100 + thread, SERVER, SERVER);
		for (uint64_t place = 0; place < PLACES; place++)
			build_sample(b, 0, .pid = SERVER, .tid = 100 + thread, .ip = app.peek + 0x100 + 4 * place);
		build_round(b);
	}
	const char *recording = builder_save(b, AS_FILE), *page = export_page("-i", recording, "--jobs", "1");
	assert_true(same_text(read_text(page), read_text(export_page("-i", recording, "--jobs", "3"))));
	browser_open(textf("%s#view=code", page));
	assert_text(browser_text("#code-lines tbody tr, #code .warning"), "100.00% 54,000 app.c:11\n");
	browser_open(textf("%s#view=code&thread=server:100", page));
	assert_text(browser_text("#code .warning"), "Here all threads of one name count together.\n");
}

TEST(the_keyboard_reaches_every_panel)
{
	browser_open(textf("%s#view=structs", app.page));
	browser_click("#members tbody tr");
	tab_to("#layout tbody tr");
	browser_press("Home", "ArrowDown", "Enter");
	assert_contains(browser_text("#members [aria-current=true]"), " head struct ring");

	browser_click("#memory-tab");
	tab_to("#levels tbody tr");
	tab_to("#memory-lines tbody tr");
	browser_press("Enter");
	tab_to(".listing tbody tr");
	browser_press("End");
	assert_contains(current_instruction(), " ret\n");
	browser_press("g");
	assert_contains(browser_text("#frame"), "tail Frame");
}

TEST(code_that_is_not_at_hand_has_its_addresses)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles");
	build_comm(b, SERVER, SERVER, "server");
	build_mmap(b, .pid = SERVER, .start = 0x1000, .length = 0x1000, .path = "/gone/app");
	for (uint64_t i = 0; i < 4; i++)
		build_sample(b, 0, .pid = SERVER, .ip = i ? 0x1020 : 0x1010);
	browser_open(textf("%s#view=code", export_page("-i", builder_save(b, AS_FILE))));
	assert_text(browser_text("#code h2, .listing tbody tr"), "[app]\n75.00% 3 20\n25.00% 1 10\n");
	assert_contains(browser_text("#code .warning"), "no symbols");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_frame_leads_to_lines_and_instructions_and_back),
		cmocka_unit_test(source_text_is_there_on_request),
		cmocka_unit_test(levels_have_the_totals_of_mem_report_under_any_narrowing),
		cmocka_unit_test(a_level_leads_to_its_functions_lines_and_instructions),
		cmocka_unit_test(cache_lines_are_those_of_c2c_report),
		cmocka_unit_test(members_are_ranked_and_laid_out_as_layout_does),
		cmocka_unit_test(long_names_differ_and_keep_their_room_in_a_narrow_window),
		cmocka_unit_test(branches_come_from_a_trace_or_from_stacks),
		cmocka_unit_test(vector_lanes_are_those_of_report),
		cmocka_unit_test(crowds_of_threads_count_by_name_and_keep_the_totals),
		cmocka_unit_test(the_keyboard_reaches_every_panel),
		cmocka_unit_test(code_that_is_not_at_hand_has_its_addresses),
	};
	return run_in_browsers(tests, prepare);
}
