#include "support/subject.h"

#include <errno.h>
#include <sys/stat.h>

#include "file/format.h"
#include "live/events/host.h"

enum { PATIENCE_MILLISECONDS = 120000 };

const char *subject(void)
{
	static const char *program;
	struct host host = this_host();
	bool allowed = host_accepts(
		&host, (struct attr){ .type = EVENT_SOFTWARE,
				      .flags = BIT(ATTR_DISABLED) | BIT(ATTR_EXCLUDE_KERNEL) | BIT(ATTR_EXCLUDE_HV) });
	int refusal = errno;
	host_free(&host);
	if (!allowed)
		skip_because("no right to record: perf_event_open gives \"%s\"", strerror(refusal));
#ifdef __x86_64__
	if (!__builtin_cpu_supports("avx"))
		skip_because("the program to record needs AVX");
#endif
	if (!program)
		program = compile("gcc", "subject.c", read_text(fixture_path("record/programs/subject.c")), "-O1",
				  "-pthread");
	return program;
}

const char *fresh_path(void)
{
	return textf("%s/perf.data", temp_directory());
}

const char *new_gate(void)
{
	return write_text(fresh_path(), "");
}

void await_file(const char *path, int64_t size)
{
	struct stat status;
	for (int waited = 0; stat(path, &status) != 0 || status.st_size < size; waited++) {
		if (waited == PATIENCE_MILLISECONDS)
			fail_msg("%s did not reach %lld bytes", path, (long long)size);
		usleep(1000);
	}
}

void check_status(struct outcome outcome, int expected, const char *file, int line)
{
	if (outcome.status == expected)
		return;
	print_error("ERROR: status %d, not %d:\n%s", outcome.status, expected, outcome.err);
	_fail(file, line);
}
