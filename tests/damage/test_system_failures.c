/* Memory, open files, permission and temporary space: a run is whole, or it fails and names the cause. */
#include <sys/stat.h>

#include "symbols/lookup.h"

static const char source[] = "static inline int twice(volatile int *x) { return *x * 2; }\n"
			     "struct box { int lid; };\n"
			     "namespace shop { int work(box *b) { return twice(&b->lid); } }\n"
			     "int main() { box b = { 1 }; return shop::work(&b); }\n";

struct subject {
	const char *program, *recording;
};

static struct subject make_subject(void)
{
	const char *program = compile("g++", "demo.cc", source, "-O1", "-g", "-gz", "-fPIC", "-pie");
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN, .flags = PRECISE);
	build_program(b, PID, program, LOAD_BIAS);
	uint64_t ip = LOAD_BIAS + elf_symbol_address(program, "_ZN4shop4workEP3box");
	build_sample(b, 0, .pid = PID, .ip = ip, .chain = WORDS(CONTEXT_USER, ip));
	return (struct subject){ program, builder_save(b, AS_FILE) };
}

static void need_plain_build(void)
{
#if SANITIZED
	skip_because("a sanitizer needs more memory and files than these limits leave");
#endif
}

static struct outcome run_limited(const char *limit, const char *command)
{
	return run_command((struct command){
		.argv = STRINGS("sh", "-c", textf("ulimit %s; exec \"$0\" %s", limit, command), PERFSIFT_PROGRAM) });
}

/* Gives whether it was whole. */
static bool assert_whole_or_named(struct outcome run, const char *whole, const char *cause)
{
	if (run.status == 0) {
		assert_text(run.out, whole);
		return true;
	}
	if (!strcasestr(run.err, cause) || run.status != 1)
		fail_msg("status %d: %s", run.status, run.err);
	assert_lacks(run.err, "damaged");
	assert_lacks(run.err, "install");
	return false;
}

static const char failing_allocator[] =
	"#include <dlfcn.h>\n#include <errno.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
	"extern char **environ; static long calls;\n"
	"static int fails(void) { return environ && ++calls == atol(getenv(\"FAIL\")) && (errno = ENOMEM); }\n"
	"#define REAL(name) static void *(*real)(); if (!real) real = dlsym(RTLD_NEXT, #name);\n"
	"void *__libc_malloc(size_t a) { REAL(__libc_malloc) return fails() ? 0 : real(a); }\n"
	"void *__libc_calloc(size_t a, size_t b) { REAL(__libc_calloc) return fails() ? 0 : real(a, b); }\n"
	"void *__libc_realloc(void *a, size_t b) { REAL(__libc_realloc) return fails() ? 0 : real(a, b); }\n"
	"__attribute__((destructor)) static void end(void) { if (calls < atol(getenv(\"FAIL\"))) _exit(77); }\n";

TEST(whichever_allocation_fails_no_wrong_result_gets_out)
{
	enum { NONE_FAILED = 77, EVERY_ONE_UP_TO = 1000 };
	need_plain_build();
	const char *preload = textf(
		"LD_PRELOAD=%s", compile("gcc", "failing.c", failing_allocator, "-D_GNU_SOURCE", "-shared", "-fPIC"));
	const char *path = make_subject().recording, *folder = temp_directory();
	const char *const *commands[] = {
		STRINGS(PERFSIFT_PROGRAM, "report", "-s", "sym,srcline,typeoff", "--jobs=1", "-i", path),
		STRINGS(PERFSIFT_PROGRAM, "script", "-F", "+srcline", "--jobs=1", "-i", path),
		STRINGS(PERFSIFT_PROGRAM, "export", "-o", textf("%s/a.html", folder), "--jobs=1", "-i", path),
	};
	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		const char *whole = output_of((struct command){ commands[i] });
		uint32_t failures = 0;
		/* The page loads the disassembler each time, so past the first ones it gets spot checks. */
		uint32_t step = same_text(commands[i][1], "export") ? 17 : 1;
		for (uint32_t call = 1;; call += call < EVERY_ONE_UP_TO ? 1 : step) {
			unlink(textf("%s/a.html", folder));
			struct outcome run =
				run_command((struct command){ commands[i], STRINGS(preload, textf("FAIL=%u", call)) });
			if (run.status == NONE_FAILED)
				break;
			if (assert_whole_or_named(run, whole, "memory"))
				continue;
			failures++;
			assert_int_equal(rmdir(folder), 0);
			assert_int_equal(mkdir(folder, 0700), 0);
		}
		assert_true(failures > 50);
	}
}

TEST(a_library_that_does_not_fit_is_not_called_absent)
{
	need_plain_build();
	const char *command = textf("annotate --jobs 1 -i %s", make_subject().recording);
	assert_false(assert_whole_or_named(run_limited("-v 60000", command), "", "out of memory while loading"));
}

TEST(the_soft_limit_on_open_files_is_raised_and_the_hard_one_named)
{
	enum { NOT_LOADED = 127 };
	need_plain_build();
	const char *command = textf("script -i %s", make_subject().recording);
	const char *whole = run_limited("-c 0", command).out;
	assert_contains(whole, "shop::work");
	uint32_t failures = 0;
	for (uint32_t limit = 4; limit < 20; limit++) {
		struct outcome run = run_limited(textf("-n %u", limit), command);
		if (run.status == NOT_LOADED || assert_whole_or_named(run, whole, "Too many open files"))
			continue;
		failures++;
		assert_text(run_limited(textf("-Sn %u", limit), command).out, whole);
	}
	assert_true(failures > 0);
}

TEST(a_binary_that_may_not_be_read_is_not_called_absent)
{
	struct subject subject = make_subject();
	assert_int_equal(chmod(subject.program, 0), 0);
	const char *const *command = STRINGS(need_tool("setpriv"), "--bounding-set=-dac_override,-dac_read_search",
					     "--inh-caps=-all", PERFSIFT_PROGRAM, "script", "-i", subject.recording);
	struct outcome run = run_command((struct command){ geteuid() ? command + 3 : command });
	assert_contains(run.err, textf("cannot read %s: Permission denied", subject.program));
	assert_int_equal(run.status, 3);
}

TEST(a_lack_of_temporary_space_names_the_place)
{
	struct outcome run =
		run_command((struct command){ STRINGS(PERFSIFT_PROGRAM, "script", "-i", "-"),
					      STRINGS("TMPDIR=/no/room"), .input = make_subject().recording });
	assert_int_equal(run.status, 1);
	assert_contains(run.err, "in /no/room: No such file or directory; TMPDIR chooses another place");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(whichever_allocation_fails_no_wrong_result_gets_out),
		cmocka_unit_test(a_library_that_does_not_fit_is_not_called_absent),
		cmocka_unit_test(the_soft_limit_on_open_files_is_raised_and_the_hard_one_named),
		cmocka_unit_test(a_binary_that_may_not_be_read_is_not_called_absent),
		cmocka_unit_test(a_lack_of_temporary_space_names_the_place),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
