/* The export command, and folded stacks. */
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "support/exports.h"

#define folded(...) perfsift_output("export", "--format", "folded", __VA_ARGS__)

static const char *const formats[] = { "folded", "pprof", "firefox", "parquet" };

static size_t count_files(const char *directory)
{
	DIR *entries = opendir(directory);
	assert_non_null(entries);
	size_t count = 0;
	while (readdir(entries))
		count++;
	closedir(entries);
	return count - 2;
}

TEST(folded_lines_weigh_periods_and_survive_odd_names)
{
	assert_text(folded(SHOP("-e", "cycles")), "my_shop;main 6\n"
						  "my_shop;main;[unknown];[gone.so] 5\n"
						  "my_shop;main;serve 400\n"
						  "worker;main;" ODD_NAME ";line_12 4\n"
						  "worker;main;semi:colon 20\n");
}

TEST(folded_takes_one_event_and_says_so)
{
	struct outcome first = run_perfsift("export", SHOP("--format", "folded"));
	assert_contains(first.out, "serve 400\n");
	assert_contains(first.err, "here cycles; --event chooses another: misses");
	assert_text(folded(SHOP("--event", "misses")), "my_shop;main;serve 7\n");
}

TEST(the_filters_are_those_of_report)
{
	assert_text(folded(SHOP("--tid", "11", "-S", "semi;colon")), "worker;main;semi:colon 20\n");
	assert_text(folded(SHOP("--dsos", "gone.so")), "my_shop;main;[unknown];[gone.so] 5\n");
	assert_text(folded(SHOP("--time", "1.0025,1.0035")), "my_shop;main;serve 300\n");
	assert_text(folded(SHOP("--comms", "worker", "--max-stack", "1")), "worker;line_12 4\nworker;semi:colon 20\n");
	struct outcome none = run_perfsift("export", SHOP("--format", "folded", "--comms", "nobody"));
	assert_int_equal(none.status, 0);
	assert_text(none.out, "");
	assert_contains(none.err, "no samples to export");
	const char *earlier = write_text(temp_path("earlier.folded"), "kept 1\n");
	assert_int_equal(run_perfsift("export", SHOP("-o", earlier, "--comms", "nobody")).status, 1);
	assert_text(read_text(earlier), "kept 1\n");
}

TEST(inputs_are_merged)
{
	const char *piped = builder_save(shop_builder(), AS_PIPE);
	assert_text(perfsift_output_from(piped, "export", "-i", "-", SHOP("--format", "folded", "-e", "misses")),
		    "my_shop;main;serve 14\n");
}

TEST(inlined_calls_are_frames_on_request)
{
	const char *program, *path = inlined_recording(&program);
	assert_text(folded("-i", path), "inlined;work 9\n");
	assert_text(folded("-i", path, "--inline"), "inlined;work;tiny 9\n");
}

TEST(a_chain_that_starts_elsewhere_leaves_the_sample_to_its_function)
{
	struct builder *b = shop_builder();
	build_sample(b, 1, .pid = 10, .period = 2, .ip = 0x3000, .chain = WORDS(CONTEXT_USER, 0x2000, 0x1000));
	assert_contains(folded("-i", builder_save(b, AS_FILE), "--symfs", shop_root(), "-e", "misses"),
			"my_shop;main;serve;semi:colon 2\n");
}

TEST(a_call_that_ends_its_function_is_not_given_to_the_next)
{
	write_text(temp_path("ends/tmp/perf-7.map"),
		   "1000 10 before_another\n1010 10 unused\n"
		   "1020 10 before_a_gap\n1040 10 signalled\n1050 10 __restore_rt\n1060 10 die\n");
	const char *kallsyms =
		write_text(temp_path("kallsyms"), "ffff000000000000 T _text\nffff000000000100 T interrupted\n"
						  "ffff000000000200 T irq\nffff000000000300 T _etext\n");
	const uint64_t kernel = UINT64_C(0xffff000000000000);
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN);
	build_kernel(b, kernel, 0x1000);
	build_exec(b, 7, "p");
	build_mmap(b, .pid = 7, .start = 0x1000, .length = 0x1000, .path = "//anon");
	build_sample(b, 0, .pid = 7, .period = 1, .ip = kernel + 0x200,
		     .chain = WORDS(CONTEXT_KERNEL, kernel + 0x200, kernel + 0x100, CONTEXT_USER, 0x1060, 0x1010,
				    0x1030, 0x1050));
	assert_text(folded("-i", builder_save(b, AS_FILE), "--symfs", temp_path("ends"), "--kallsyms", kallsyms),
		    "p;__restore_rt;before_a_gap;before_another;die;interrupted;irq 1\n");
}

TEST(names_become_valid_utf8)
{
	static const char *const cases[][2] = {
		{ "€ and 𝄞", "€ and 𝄞" },
		{ "cut\xe2\x82", "cut\\xe2\\x82" },
		{ "\xc0\xaf\x80", "\\xc0\\xaf\\x80" },
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" },
		{ "\xf4\x90\x80\x80\n", "\\xf4\\x90\\x80\\x80\\x0a" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO(out_free) struct out out = { 0 };
		out_unicode_name(&out, cases[i][0]);
		assert_text(out_string(&out), cases[i][1]);
	}
}

static const char *busy_recording(uint64_t *total)
{
	struct builder *b = shop_builder();
	uint64_t seed = 8;
	*total = 435;
	for (uint32_t i = 0; i < 6000; i++) {
		uint64_t chain[8] = { CONTEXT_USER }, period = next_random(&seed) % 1000 + 1;
		size_t count = 2 + next_random(&seed) % (COUNT_OF(chain) - 1);
		for (size_t at = 1; at < count; at++)
			chain[at] = 0x1000 * (1 + next_random(&seed) % 6) + next_random(&seed) % 4;
		build_sample(b, 0, .pid = 10, .tid = 10 + i % 3, .period = period, .ip = chain[1],
			     .chain = host_words(chain, count));
		*total += period;
	}
	return builder_save(b, AS_FILE);
}

TEST(the_bytes_do_not_depend_on_the_jobs)
{
	uint64_t total, sum = 0;
	const char *path = busy_recording(&total);
	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		struct span one = read_bytes(
			export_to("one", "-i", path, "--symfs", shop_root(), "--format", formats[i], "--jobs", "1"));
		struct span many = read_bytes(
			export_to("many", "-i", path, "--symfs", shop_root(), "--format", formats[i], "--jobs", "5"));
		assert_int_equal(one.size, many.size);
		assert_memory_equal(one.data, many.data, one.size);
		for (const char *line = (const char *)one.data, *end; !i && (end = strchr(line, '\n')); line = end + 1)
			sum += strtoull(memrchr(line, ' ', (size_t)(end - line)), NULL, 10);
	}
	assert_int_equal(sum, total);
}

TEST(the_ending_chooses_the_format)
{
	static const char *const cases[][2] = {
		{ "a.folded", "my_shop;" }, { "a.pb.gz", "\x1f\x8b" }, { "a.pprof", "\x1f\x8b" },
		{ "a.json", "{\"meta\"" },  { "a.parquet", "PAR1" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_true(starts_with(read_text(export_to(cases[i][0], SHOP("-f"))), cases[i][1]));
	assert_true(starts_with(read_text(export_to("a.json", SHOP("--format", "folded"))), "my_shop;"));
}

TEST(wrong_usage_writes_nothing)
{
	const char *input = builder_save(shop_builder(), AS_FILE), *directory = temp_directory();
	const char *output = textf("%s/a.txt", directory);
	const char *const cases[][5] = {
		{ "-o", output, "-f", "-f", "known ending; the formats are" },
		{ "-o", output, "--format", "csv", "there is no format 'csv'" },
		{ "-o", input, "--format", "folded", "is an input" },
		{ "-o", output, "--format=parquet", "--event=cycle", "there is no event 'cycle'" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct outcome outcome =
			run_perfsift("export", "-i", input, cases[i][0], cases[i][1], cases[i][2], cases[i][3]);
		assert_int_equal(outcome.status, 2);
		assert_contains(outcome.err, cases[i][4]);
	}
	assert_int_equal(count_files(directory), 0);
	assert_true(starts_with(read_text(input), "PERFILE2"));
}

TEST(a_failure_leaves_the_old_file)
{
	uint64_t total;
	const char *directory = temp_directory(), *output = write_text(textf("%s/old", directory), "old");
	const char *input = busy_recording(&total), *bad = write_text(temp_path("bad.data"), "no recording");
	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		struct outcome outcome =
			run_perfsift("export", "-i", input, "-i", bad, "--format", formats[i], "-o", output);
		assert_int_equal(outcome.status, 1);
		assert_contains(outcome.err, bad);

		/* A limit on the size of files stands in for a full disk. */
		outcome = run_command((struct command){ STRINGS("sh", "-c", "ulimit -f 4; exec \"$@\"", "sh",
								PERFSIFT_PROGRAM, "export", "-i", input, "--symfs",
								shop_root(), "--format", formats[i], "-o", output) });
		assert_int_equal(outcome.status, 1);
		assert_contains(outcome.err, textf("cannot write %s: File too large", output));
		assert_text(read_text(output), "old");
		assert_int_equal(count_files(directory), 1);
	}
	struct outcome full = run_perfsift("export", SHOP("--format", "parquet", "-o", "/dev/full"));
	assert_int_equal(full.status, 1);
	assert_contains(full.err, "cannot write /dev/full: No space left");
}

TEST(a_signal_leaves_nothing)
{
	static const int signals[] = { SIGINT, SIGTERM };
	for (size_t i = 0; i < COUNT_OF(signals); i++) {
		const char *directory = temp_directory(), *fifo = textf("%s/input", temp_directory());
		assert_int_equal(mkfifo(fifo, 0600), 0);
		signal(signals[i], SIG_DFL);
		struct child child = start_command((struct command){
			STRINGS(PERFSIFT_PROGRAM, "export", "-i", fifo, "-o", textf("%s/a.parquet", directory)) });
		/* This waits until the input is opened, which comes after the output. */
		AUTO_CLOSE int feed = open(fifo, O_WRONLY);
		assert_true(feed >= 0);
		assert_int_equal(count_files(directory), 1);
		kill(child.pid, signals[i]);
		assert_int_equal(finish_command(child).status, 128 + signals[i]);
		assert_int_equal(count_files(directory), 0);
	}
}

TEST(a_link_is_followed)
{
	const char *target = write_text(temp_path("target"), "old"), *link = temp_path("link.folded");
	struct stat status;
	assert_true(chmod(target, 0640) == 0 && symlink(target, link) == 0);
	perfsift_output("export", SHOP("-e", "misses", "-o", link));
	assert_text(read_text(target), "my_shop;main;serve 7\n");
	assert_true(lstat(link, &status) == 0 && S_ISLNK(status.st_mode));
	assert_true(stat(target, &status) == 0 && (status.st_mode & 0777) == 0600);
}

TEST(a_cut_recording_is_exported_with_status_3)
{
	struct span whole = read_bytes(builder_save(shop_builder(), AS_PIPE));
	const char *cut = write_bytes(temp_path("cut.data"), (struct span){ whole.data, whole.size - 20 });
	struct outcome outcome =
		run_perfsift("export", "-i", cut, "--symfs", shop_root(), "-o", temp_path("cut.folded"));
	assert_int_equal(outcome.status, 3);
	assert_contains(read_text(temp_path("cut.folded")), "my_shop;main;serve 400\n");
}

static mode_t mode_of_export(mode_t first, mode_t second, const char *output)
{
	const char *a = builder_save(shop_builder(), AS_FILE), *b = builder_save(shop_builder(), AS_FILE);
	struct stat status;
	assert_true(chmod(a, first) == 0 && chmod(b, second) == 0);
	perfsift_output("export", "-i", a, "-i", b, "-o", output);
	assert_int_equal(stat(output, &status), 0);
	return status.st_mode & 0777;
}

TEST(an_export_is_as_private_as_its_recordings)
{
	umask(022);
	for (const char *const *name = STRINGS("a.html", "a.folded", "a.json", "a.parquet", "a.pb.gz"); *name; name++) {
		const char *output = textf("%s/%s", temp_directory(), *name);
		assert_int_equal(mode_of_export(0444, 0666, output), 0644);
		assert_int_equal(mode_of_export(0644, 0640, output), 0640);
		assert_int_equal(mode_of_export(0600, 0644, output), 0600);
		assert_int_equal(mode_of_export(0644, 0644, output), 0600);
	}
	const char *piped = temp_path("piped.folded");
	struct stat status;
	perfsift_output_from(builder_save(shop_builder(), AS_PIPE), "export", "-i", "-", "-o", piped);
	assert_true(stat(piped, &status) == 0 && (status.st_mode & 0777) == 0600);
}

TEST(no_export_carries_the_command_s_arguments_unasked)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles");
	build_sample(b, 0, .pid = 7);
	pack_u32(build_feature(b, FEATURE_CMDLINE), 1);
	pack_feature_string(build_feature(b, FEATURE_CMDLINE), "--password=opensesame");
	const char *path = builder_save(b, AS_FILE);
	for (const char *const *format = STRINGS("html", "folded", "firefox"); *format; format++)
		assert_lacks(perfsift_output("export", "--format", *format, "-i", path), "opensesame");
	assert_contains(perfsift_output("export", "--format", "html", "--with-arguments", "-i", path), "opensesame");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(folded_lines_weigh_periods_and_survive_odd_names),
		cmocka_unit_test(folded_takes_one_event_and_says_so),
		cmocka_unit_test(the_filters_are_those_of_report),
		cmocka_unit_test(inputs_are_merged),
		cmocka_unit_test(inlined_calls_are_frames_on_request),
		cmocka_unit_test(a_chain_that_starts_elsewhere_leaves_the_sample_to_its_function),
		cmocka_unit_test(a_call_that_ends_its_function_is_not_given_to_the_next),
		cmocka_unit_test(names_become_valid_utf8),
		cmocka_unit_test(the_bytes_do_not_depend_on_the_jobs),
		cmocka_unit_test(the_ending_chooses_the_format),
		cmocka_unit_test(wrong_usage_writes_nothing),
		cmocka_unit_test(a_failure_leaves_the_old_file),
		cmocka_unit_test(a_signal_leaves_nothing),
		cmocka_unit_test(a_link_is_followed),
		cmocka_unit_test(a_cut_recording_is_exported_with_status_3),
		cmocka_unit_test(an_export_is_as_private_as_its_recordings),
		cmocka_unit_test(no_export_carries_the_command_s_arguments_unasked),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
