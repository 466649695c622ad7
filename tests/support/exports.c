#include "support/exports.h"

enum { MAIN = 0x1000, SERVE = 0x2000, SEMICOLON = 0x3000, LINE = 0x4000, ODD = 0x5000, GONE = 0x20000, VOID = 0x90000 };

const char *shop_root(void)
{
	write_text(temp_path("shop/tmp/perf-10.map"), "1000 100 main\n2000 100 serve\n3000 100 semi;colon\n"
						      "4000 100 line 12\n5000 100 odd\xff\"\t</a>é\n");
	return temp_path("shop");
}

struct builder *shop_builder(void)
{
	const struct sample samples[] = {
		{ .tid = 10, .period = 100, .ip = SERVE + 1, .chain = WORDS(CONTEXT_USER, SERVE + 1, MAIN + 1) },
		{ .tid = 11, .period = 20, .ip = SEMICOLON, .chain = WORDS(CONTEXT_USER, SEMICOLON, MAIN + 1) },
		{ .tid = 10, .period = 7, .ip = SERVE + 1, .chain = WORDS(CONTEXT_USER, SERVE + 1, MAIN + 1) },
		{ .tid = 10, .period = 300, .ip = SERVE + 2, .chain = WORDS(CONTEXT_USER, SERVE + 2, MAIN + 2) },
		{ .tid = 11, .period = 4, .ip = LINE, .chain = WORDS(CONTEXT_USER, LINE, ODD + 1, MAIN + 1) },
		{ .tid = 10, .period = 5, .ip = GONE + 8, .chain = WORDS(CONTEXT_USER, GONE + 8, VOID, MAIN + 1) },
		{ .tid = 10, .period = 6, .ip = MAIN + 3 },
	};
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN);
	build_event(b, "misses", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN);
	pack_feature_string(build_feature(b, FEATURE_HOSTNAME), "till");
	build_exec(b, 10, "my shop");
	build_mmap(b, .pid = 10, .start = MAIN, .length = 0x8000, .path = "//anon");
	build_mmap(b, .pid = 10, .start = GONE, .length = 0x1000, .path = "/lib/gone.so");
	build_build_id(b, MODE_USER,
		       build_id_from(BYTES(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20)),
		       "/lib/gone.so");
	build_fork(b, 10, 11, 10, 10);
	build_comm(b, 10, 11, "worker");
	for (size_t i = 0; i < COUNT_OF(samples); i++) {
		struct sample sample = samples[i];
		sample.pid = 10;
		sample.time = NS_PER_SECOND + i * 1000000;
		add_sample(b, sample.period == 7, sample);
	}
	return b;
}

const char *inlined_recording(const char **program)
{
	static const char source[] = "volatile int sink;\n"
				     "static inline __attribute__((always_inline)) void tiny(void) { __asm__ "
				     "volatile(\"nop; hot: nop\"); }\n"
				     "__attribute__((noipa)) void work(void) { sink++; tiny(); sink++; }\n"
				     "int main(void) { work(); return 0; }\n";
	*program = compile("gcc", "inlined.c", source, "-O1", "-g", "-fPIE", "-pie", "-Wl,--build-id");
	uint64_t bias = 0x555555554000, ip = bias + elf_symbol_address(*program, "hot");
	/* The label would be taken for a function. */
	tool_output("objcopy", "--strip-symbol=hot", *program);
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cpu-clock", .type = EVENT_SOFTWARE, .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN);
	build_exec(b, 7, "inlined");
	build_program(b, 7, *program, bias);
	build_sample(b, 0, .pid = 7, .period = 9, .ip = ip, .chain = WORDS(CONTEXT_USER, ip));
	return builder_save(b, AS_FILE);
}

const char *export_file(const char *name, const char *const *arguments)
{
	const char *path = textf("%s/%s", temp_directory(), name);
	const char *argv[32] = { PERFSIFT_PROGRAM, "export", "-o", path };
	for (size_t count = 4; *arguments; count++) {
		assert_true(count + 1 < COUNT_OF(argv));
		argv[count] = *arguments++;
	}
	assert_text(output_of((struct command){ argv }), "");
	return path;
}
