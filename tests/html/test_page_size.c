/* What the web page gives up to stay small, and what it never does. */
#include "export/html/cells.h"
#include "support/browser.h"
#include "support/builder.h"

enum { PID = 7, CODE = 0x10000, FUNCTIONS = 50, STEP = 16 };

/* Half of the stacks are short and common. The others are deep and each is unlike the rest. */
static const char *random_recording(uint64_t seed, uint32_t samples, const char *root)
{
	const char *map = "";
	for (int i = 0; i < FUNCTIONS; i++)
		map = textf("%s%x %x f%d\n", map, CODE + i * STEP, STEP, i);
	tool_output("mkdir", textf("%s/tmp", root));
	write_text(textf("%s/tmp/perf-%d.map", root, PID), map);

	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN);
	build_comm(b, PID, PID, "app");
	build_mmap(b, .pid = PID, .start = CODE, .length = 0x1000, .path = "//anon");
	for (uint32_t i = 0; i < samples; i++) {
		uint64_t chain[127] = { CONTEXT_USER };
		uint32_t length = i % 2 ? COUNT_OF(chain) : 2 + next_random(&seed) % 3;
		for (uint32_t at = 1; at < length; at++)
			chain[at] = CODE + next_random(&seed) % FUNCTIONS * STEP + 4;
		build_sample(b, 0, .pid = PID, .ip = chain[1], .period = 1 + next_random(&seed) % 1000,
			     .chain = host_words(chain, length));
		if (i % 100 == 0)
			build_round(b);
	}
	return builder_save(b, AS_FILE);
}

/* Each row of the page's table, as `cells` picks from it, is a line of the report. */
static void check_against_report(const char *page, const char *report, const char *cells)
{
	browser_open(page);
	browser_press("2");
	char *rows = (char *)browser_value(
		textf("[...document.querySelectorAll('#function-list tbody tr')].map(row => [...row.cells].map(cell => "
		      "cell.innerText)).map(([self, total, samples, name]) => `%s`).join('\\n')",
		      cells));
	assert_int_equal(count_occurrences(rows, "\n") + 1, FUNCTIONS);
	report = textf("\n%s", squeeze(without_comments(report)));
	for (const char *row; (row = strsep(&rows, "\n"));)
		assert_contains(report, textf("\n%s\n", row));
}

TEST(random_stacks_give_the_figures_of_report_for_any_number_of_jobs)
{
	const char *root = temp_directory(), *recording = random_recording(1, 600, root),
		   *page = temp_path("small.html");
	perfsift_output("export", "-i", recording, "--symfs", root, "-o", page, "--jobs", "1");
	assert_text(perfsift_output("export", "-i", recording, "--symfs", root, "--format", "html", "--jobs", "4"),
		    read_text(page));
	assert_contains(read_text(page), "\"pruning\":[]");
	check_against_report(
		page, perfsift_output("report", "-i", recording, "--symfs", root, "-g", "none", "-s", "sym", "-n"),
		"${total} ${self} ${samples} [.] ${name}");
}

TEST(pruning_is_labelled_and_leaves_self_exact)
{
	const char *root = temp_directory(), *recording = random_recording(2, 5200, root),
		   *page = temp_path("large.html");
	perfsift_output("export", "-i", recording, "--symfs", root, "-o", page);
	assert_contains(read_text(page), "\"pruning\":[\"The rarest stacks");
	check_against_report(page,
			     perfsift_output("report", "-i", recording, "--symfs", root, "-g", "none", "-s", "sym",
					     "-n", "--no-children"),
			     "${self} ${samples} [.] ${name}");
	browser_click("#pruned");
	assert_contains(browser_text("#about li"), "[pruned] marks the gap");
}

TEST(twenty_thousand_threads_make_a_small_page_in_which_each_can_be_found)
{
	enum { THREADS = 20000, FIRST = 100000, SAMPLES_EACH = 3 };
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles");
	for (int32_t i = 0; i < THREADS; i++) {
		build_comm(b, PID, FIRST + i, i % 2 ? "worker" : textf("pool-%d", i));
		for (int sample = 0; sample < SAMPLES_EACH; sample++)
			build_sample(b, 0, .pid = PID, .tid = FIRST + i, .ip = CODE, .period = 1 + (uint64_t)i);
	}
	const char *page = temp_path("threads.html");
	perfsift_output("export", "-i", builder_save(b, AS_FILE), "-o", page);
	assert_in_range(read_bytes(page).size, 1, 3 << 20);
	browser_open(page);
	browser_click_at((struct spot){ "#graph", 0.9, 28 });
	assert_contains(browser_text("#frame"), "pool-# Frame 50.00%");
	browser_click("#thread");
	assert_contains(browser_text("#thread-list button"),
			"\nworker, 10,000 threads 50.00%\nworker (119999) 0.01%\n");
	assert_in_range(strtol(browser_value("document.querySelectorAll('*').length"), NULL, 10), 1, 1000);
	browser_type("100001");
	browser_press("Enter");
	assert_text(browser_text("#thread"), "worker (100001)\n");
	assert_contains(browser_text("#selected"), "3 samples (6 events)");
}

TEST(too_many_cells_make_time_coarser_and_keep_the_sums)
{
	enum { STACKS = 1100, TIMES = 400 };
	AUTO(collapsed_free) struct collapsed collapsed = { 0 };
	AUTO(call_nodes_free) struct call_nodes tree = { 0 };
	AUTO(cells_free) struct cells cells = { 0 };
	intern(&collapsed.threads, &(struct collapsed_thread){ 0 }, sizeof(struct collapsed_thread));
	assert_true(vec_append(&collapsed.inputs, (struct collapsed_input){ .end = TIMES - 1 }));
	for (uint32_t stack = 0; stack < STACKS; stack++) {
		intern(&collapsed.stacks, (uint32_t[]){ 0, 0, 1, stack }, 4 * sizeof(uint32_t));
		assert_true(vec_append(&tree.ends, stack) &&
			    vec_append(&collapsed.counts, (struct event_total){ TIMES }));
		for (uint64_t time = 0; time < TIMES; time++)
			assert_ok(time_slots_put(&collapsed.slots, (struct time_slot){ time, 1, time, stack }, &err));
	}
	assert_ok(cells_build(&cells, &collapsed, (struct profile_extent){ .inputs = 1, .stacks = STACKS }, &tree, NULL,
			      &err));
	assert_true(cells.coarsened && cells.slices == TIMES / 2 && cells.slice_time == 2);
	assert_int_equal(cells.list.count, STACKS * TIMES / 2);
	vec_each(cell, &cells.list)
		assert_true(cell->samples == 2 && cell->period == 4U * cell->slice + 1);
}

enum { SLOT_STACKS = 3, SLOT_START = 123456789, SLOT_WIDTH = 1000000 };

static enum sift_status take_period_back(void *context, struct time_slot slot, struct sift_error *unused)
{
	(void)unused;
	uint64_t(*periods)[MOST_TIME_SLOTS] = context;
	periods[slot.stack][slot.time / SLOT_WIDTH - SLOT_START / SLOT_WIDTH] -= slot.period;
	return SIFT_OK;
}

TEST(slots_take_bounded_memory_and_keep_the_sums_in_any_order)
{
	enum { SAMPLES = 600000, GAP = 1000, SCATTER = 7919 };
	for (uint64_t seed = 3, stride = 1; stride <= SCATTER; stride *= SCATTER) {
		AUTO(time_slots_free) struct time_slots slots = { 0 };
		uint64_t periods[SLOT_STACKS][MOST_TIME_SLOTS] = { 0 }, last = SLOT_START;
		for (uint64_t i = 0; i < SAMPLES; i++) {
			struct time_slot sample = { SLOT_START + i * stride % SAMPLES * GAP, 1,
						    next_random(&seed) % 100, i % SLOT_STACKS };
			last = MAX(last, sample.time);
			periods[sample.stack][sample.time / SLOT_WIDTH - SLOT_START / SLOT_WIDTH] += sample.period;
			assert_ok(time_slots_count(&slots, sample, last - SLOT_START, &err));
		}
		assert_int_equal(time_slot_width(last - SLOT_START), SLOT_WIDTH);
		assert_true(slots.list.capacity <= MOST_SLOTS_IN_MEMORY);
		assert_int_equal(slots.spilled_lists, stride == 1 ? 0 : SAMPLES / MOST_SLOTS_IN_MEMORY);
		assert_ok(time_slots_each(&slots, take_period_back, periods, &err));
		assert_memory_equal(periods, (uint64_t[SLOT_STACKS][MOST_TIME_SLOTS]){ 0 }, sizeof periods);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(too_many_cells_make_time_coarser_and_keep_the_sums),
		cmocka_unit_test(slots_take_bounded_memory_and_keep_the_sums_in_any_order),
	};
	const struct CMUnitTest in_browsers[] = {
		cmocka_unit_test(random_stacks_give_the_figures_of_report_for_any_number_of_jobs),
		cmocka_unit_test(pruning_is_labelled_and_leaves_self_exact),
		cmocka_unit_test(twenty_thousand_threads_make_a_small_page_in_which_each_can_be_found),
	};
	return cmocka_run_group_tests(tests, NULL, NULL) + run_in_browsers(in_browsers, NULL);
}
