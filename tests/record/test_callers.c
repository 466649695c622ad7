/* The command lines with which other tools run perf, on this machine's kernel. tests/guest/callers has the rest. */
#include <sys/stat.h>

#include "support/subject.h"

/* FILE, PROGRAM, PID and FIFOS stand for such things. Gives standard output. */
static const char *run_line(const char *directory, const char *line)
{
	const char *words[40] = { PERFSIFT_PROGRAM };
	size_t count = 1;
	char *rest = arena_string(test_arena(), line);
	for (const char *word; (word = strsep(&rest, " "));) {
		words[count++] = same_text(word, "PROGRAM") ? subject()
				 : same_text(word, "PID")   ? textf("%d", getpid())
							    : word;
		if (same_text(word, "PROGRAM"))
			words[count++] = "spin";
	}
	struct outcome outcome = run_command((struct command){ words, .directory = directory });
	assert_status(outcome, 0);
	return outcome.out;
}

static const char *with_fifos(void)
{
	const char *directory = temp_directory();
	subject();
	assert_int_equal(mkfifo(textf("%s/A", directory), 0600) | mkfifo(textf("%s/B", directory), 0600), 0);
	return directory;
}

TEST(cargo_flamegraph)
{
	const char *at = with_fifos();
	run_line(at, "--help");
	run_line(at, "record -F 997 --call-graph dwarf,64000 -g -z=3 -o F PROGRAM");
	assert_contains(run_line(at, "script --force --no-inline -i F"), " held_loop+");
}

TEST(hotspot)
{
	const char *at = with_fifos(), *help = run_line(at, "record --help");
	assert_contains(help, "--sample-cpu");
	assert_contains(help, "--switch-events");
	run_line(at, "record -o F --call-graph dwarf --aio -z --compression-level=3 --sample-cpu --mmap-pages 64 "
		     "--switch-events --control fifo:A,B -D -1 --pid PID -- true");
	assert_contains(run_line(at, "evlist -v -i F"), "context_switch: 1");
}

TEST(codspeed)
{
	const char *at = with_fifos();
	assert_contains(run_line(at, "list"), "cpu-clock");
	assert_true(starts_with(
		run_line(at, "record --quiet --compression-level=3 --timestamp -k CLOCK_MONOTONIC --freq=997 "
			     "--delay=-1 -g --user-callchains --call-graph=dwarf --control=fifo:A,B -o - -- PROGRAM"),
		"PERFILE2"));
}

TEST(jmh)
{
	const char *at = with_fifos();
	run_line(at, "record -q --event cpu-clock -o - echo 1");
	run_line(at, "record --freq 1000 --event cpu-clock --output F PROGRAM");
	assert_contains(run_line(at, "script --fields time,event,ip,sym,dso --input F"), " held_loop (");
	assert_contains(run_line(at, "stat --log-fd 1 --field-separator , --event task-clock --detailed --detailed "
				     "--detailed --interval-print 100 --delay 1 PROGRAM"),
			",msec,task-clock");
}

TEST(perfcollect)
{
	const char *at = with_fifos();
	run_line(at, "record -k 1 -g --sample-cpu -F 1000 -e cpu-clock PROGRAM");
	assert_contains(run_line(at, "buildid-list --with-hits -i perf.data"), subject());
	run_line(at, "inject --input perf.data --jit --output B.data");
	assert_contains(run_line(at, "script -i B.data --fields comm,pid,tid,cpu,time,period,event,ip,sym,dso,trace"),
			" held_loop (");
	run_line(at, textf("buildid-cache --add=%s", subject()));
	assert_contains(run_line(at, "report -n -g graph,0.5,callee -i perf.data"), "held_loop");
}

TEST(magic_trace_without_intel_pt)
{
	run_line(with_fifos(), "record -o F --timestamp --event=cpu-clock/freq=5000/u --per-thread -t PID --overwrite "
			       "--switch-output=signal --call-graph dwarf -- true");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cargo_flamegraph), cmocka_unit_test(hotspot),
		cmocka_unit_test(codspeed),	    cmocka_unit_test(jmh),
		cmocka_unit_test(perfcollect),	    cmocka_unit_test(magic_trace_without_intel_pt),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
