/* The flags of `record` for long and heavy recordings, on this machine's kernel. */
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "support/subject.h"

static size_t samples_in_loop(const char *path)
{
	return count_occurrences(perfsift_output("script", "-F", "ip,sym", "-G", "-i", path), " held_loop\n");
}

static int64_t size_of(const char *path)
{
	struct stat status;
	assert_int_equal(stat(path, &status), 0);
	return status.st_size;
}

struct channel {
	int words, answers;
	const char *flag;
};

static struct channel new_channel(void)
{
	const char *words = fresh_path(), *answers = fresh_path();
	assert_int_equal(mkfifo(words, 0600) | mkfifo(answers, 0600), 0);
	return (struct channel){ open(words, O_RDWR | O_CLOEXEC), open(answers, O_RDWR | O_CLOEXEC),
				 textf("--control=fifo:%s,%s", words, answers) };
}

static void tell(struct channel channel, const char *word)
{
	char answer[8];
	dprintf(channel.words, "%s\n", word);
	assert_int_equal(read(channel.answers, answer, sizeof answer), sizeof "ack\n");
	assert_string_equal(answer, "ack\n");
}

/* The subject needs no more than this to reach its loop and be sampled there. */
static void let_it_spin(void)
{
	usleep(300000);
}

TEST(unwinding_at_once_keeps_the_callers_and_no_stack_memory)
{
	const char *copies = fresh_path(), *chains = fresh_path(), *converted = fresh_path();
	assert_status(run_record(copies, "-e", "faults", "-c", "1", "--call-graph", "dwarf", subject(), "spin"), 0);
	assert_status(
		run_record(chains, "--call-graph", "dwarf", "--unwind", "-e", "faults", "-c", "1", subject(), "spin"),
		0);
	assert_contains(perfsift_output("script", "-F", "ip,sym", "-i", chains), " main\n");
	assert_null(strstr(perfsift_output("evlist", "-v", "-i", chains), "_USER"));
	assert_true(size_of(chains) * 10 < size_of(copies));
	assert_status(run_perfsift("inject", "--convert-callchain", "-i", copies, "-o", converted), 0);
	assert_string_equal(perfsift_output("script", "-F", "tid,time,ip,sym", "--no-inline", "-i", converted),
			    perfsift_output("script", "-F", "tid,time,ip,sym", "--no-inline", "-i", copies));
	struct stat copy;
	assert_int_equal(stat(converted, &copy), 0);
	assert_int_equal(copy.st_mode & 077, 0);
	assert_status(run_record(chains, "-g", "--unwind", subject()), 2);
}

TEST(every_way_of_writing_keeps_all_samples_and_so_does_a_copy)
{
	static const char *const ways[] = { "--threads",    "--threads=package", "--aio",
					    "--per-thread", "--overwrite",	 "--namespaces" };
	const char *path = fresh_path(), *copy = fresh_path();
	for (size_t i = 0; i < COUNT_OF(ways); i++) {
		struct outcome outcome = run_record(path, ways[i], i % 2 ? "-z=3" : "-T", subject(), "spin");
		assert_status(outcome, 0);
		const char *text = perfsift_output("script", "-F", "tid,time,ip,sym", "-i", path);
		assert_contains(outcome.err, textf("(%zu samples)", count_occurrences(text, "\n")));
		assert_contains(text, " held_loop\n");
		assert_status(run_perfsift("inject", "-i", path, "-o", copy), 0);
		assert_string_equal(perfsift_output("script", "-F", "tid,time,ip,sym", "-i", copy), text);
	}
	glob_t left;
	assert_int_equal(glob(textf("%s.*", path), 0, NULL, &left), 0);
	assert_int_equal(left.gl_pathc, 1);
	globfree(&left);
}

TEST(a_directory_of_other_files_is_never_replaced)
{
	const char *path = fresh_path();
	assert_int_equal(mkdir(path, 0700), 0);
	write_text(textf("%s/notes", path), "mine");
	assert_status(run_record(path, "--threads", subject()), 1);
	assert_int_equal(size_of(textf("%s/notes", path)), 4);
}

TEST(nothing_is_sampled_until_the_word_comes)
{
	for (int enabled = 0; enabled < 2; enabled++) {
		const char *path = fresh_path(), *gate = new_gate();
		struct channel channel = new_channel();
		struct child child = start_record(path, "-D", "-1", channel.flag, subject(), textf("while=%s", gate));
		tell(channel, enabled ? "enable" : "ping");
		let_it_spin();
		tell(channel, "disable");
		unlink(gate);
		assert_status(finish_command(child), 0);
		assert_int_equal(samples_in_loop(path) > 0, enabled);
	}
}

TEST(each_dump_of_a_flight_recording_stands_alone)
{
	enum { SAMPLE = 48 };
	const char *path = fresh_path(), *gate = new_gate();
	struct channel channel = new_channel();
	struct child child = start_record(path, "--overwrite", "-m", "1", "--switch-output", "--switch-max-files", "3",
					  channel.flag, subject(), textf("while=%s", gate));
	tell(channel, "ping");
	for (int i = 0; i < 3; i++) {
		let_it_spin();
		if (i)
			tell(channel, "snapshot");
		else
			kill(child.pid, SIGUSR2);
	}
	unlink(gate);
	struct outcome outcome = finish_command(child);
	assert_status(outcome, 0);
	assert_int_equal(count_occurrences(outcome.err, "Dump "), 4);
	glob_t dumps;
	assert_int_equal(glob(textf("%s*", path), 0, NULL, &dumps), 0);
	assert_int_equal(dumps.gl_pathc, 3);
	for (size_t i = 0; i < 2; i++)
		assert_in_range(samples_in_loop(dumps.gl_pathv[i]), 10,
				getpagesize() / SAMPLE * sysconf(_SC_NPROCESSORS_ONLN));
	globfree(&dumps);
}

TEST(a_size_ends_the_recording)
{
	const char *path = fresh_path();
	struct outcome outcome = run_record(path, "--max-size", "200K", "--call-graph", "dwarf,1024", "-m", "32K",
					    subject(), textf("while=%s", new_gate()));
	assert_status(outcome, 0);
	assert_contains(outcome.err, "--max-size");
	assert_in_range(size_of(path), 200 * 1024, 600 * 1024);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(unwinding_at_once_keeps_the_callers_and_no_stack_memory),
		cmocka_unit_test(every_way_of_writing_keeps_all_samples_and_so_does_a_copy),
		cmocka_unit_test(a_directory_of_other_files_is_never_replaced),
		cmocka_unit_test(nothing_is_sampled_until_the_word_comes),
		cmocka_unit_test(each_dump_of_a_flight_recording_stands_alone),
		cmocka_unit_test(a_size_ends_the_recording),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
