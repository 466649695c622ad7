/* `record --off-cpu` as anyone may run it, on this machine's kernel. tests/guest/waiting has the privileged kind. */
#include <math.h>
#include <stdio.h>

#include "support/subject.h"

static double weight_of(const char *folded, const char *part)
{
	double weight = 0;
	for (const char *line = folded, *end; (end = strchr(line, '\n')); line = end + 1)
		if (memmem(line, (size_t)(end - line), part, strlen(part)))
			weight += strtod(memrchr(line, ' ', (size_t)(end - line)), NULL);
	return weight;
}

static void check_shares(const char *frame_pointers)
{
	static const char *const phases[] = { "computing", "sleeping", "locking", "reading" };
	const char *program = compile("gcc", "waiter.c", read_text(fixture_path("record/programs/waiter.c")), "-O2",
				      "-D_GNU_SOURCE", "-pthread", frame_pointers),
		   *path = fresh_path();
	struct outcome measured = run_record(path, "--off-cpu", program);
	assert_status(measured, 0);
	const char *folded = perfsift_output("export", "--format=folded", "-i", path);
	for (size_t i = 0; i < COUNT_OF(phases); i++) {
		double truth = strtod(strstr(measured.out, phases[i]) + strlen(phases[i]), NULL);
		double share = 100 * weight_of(folded, textf(";main;%s", phases[i])) / weight_of(folded, ";main");
		if (fabs(share - truth) > 3)
			fail_msg("%s took %.1f%%, not %.1f%%:\n%s", phases[i], truth, share, folded);
	}
	assert_contains(perfsift_output("report", "--waits", "-i", path), "held by holder");
}

TEST(the_profile_has_the_shares_that_the_program_measured)
{
	subject();
	check_shares("-fomit-frame-pointer");
	check_shares("-fno-omit-frame-pointer");
}

TEST(what_would_leave_gaps_is_refused)
{
	struct outcome outcome = run_record(fresh_path(), "--off-cpu", "-D", "100", subject());
	assert_status(outcome, 2);
	assert_contains(outcome.err, "--off-cpu follows threads throughout");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_profile_has_the_shares_that_the_program_measured),
		cmocka_unit_test(what_would_leave_gaps_is_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
