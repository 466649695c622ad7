/* Linker stubs of every linker and architecture. What a function calls is known from its source. */
#include <inttypes.h>

#include "symbols/lookup.h"

static const char source[] = "void alpha(void), beta(void), _Z5gammav(void), taken(void);\n"
			     "void *address(void) { return taken; }\n"
			     "int call(void) { beta(); alpha(); taken(); _Z5gammav(); return 1; }";

/* The targets of the calls in `call`, which the disassembler gives. */
static struct words call_targets(const char *library, uint64_t targets[4])
{
	static const char *const mnemonics[] = { "\tcall", "\tbl\t", "\tbl ", "\tblx\t", "\tbrasl\t%r14, " };
	const char *listing =
		tool_output("llvm-objdump-19", "--disassemble-symbols=call", "--no-show-raw-insn", library);
	size_t count = 0;
	for (char *line, *rest = arena_string(test_arena(), listing); (line = strtok_r(NULL, "\n", &rest));) {
		/* RISC-V counts from the instruction before. */
		if (strstr(line, "\tjalr\t") && count < 4)
			targets[count++] = strtoull(line, NULL, 16) - 4 +
					   strtoull(strstr(line, "\tjalr\t") + 6, NULL, 16) + LOAD_BIAS;
		for (size_t i = 0; i < COUNT_OF(mnemonics); i++)
			if (strstr(line, mnemonics[i]) && strstr(line, "0x") && !strstr(line, "<call+") && count < 4)
				targets[count++] = strtoull(strstr(line, "0x"), NULL, 16) + LOAD_BIAS;
	}
	if (count != 4)
		fail_msg("no four calls in\n%s", listing);
	return host_words(targets, count);
}

static void check(const char *target, const char *linker, const char *flag)
{
	const char *library = compile("clang", "demo.c", source, textf("--target=%s", target), "-O1", "-shared",
				      "-fPIC", "-nostdlib", "-Wl,--build-id", textf("-fuse-ld=%s", linker), flag);
	uint64_t targets[4];
	struct words ips = call_targets(library, targets);
	tool_output("llvm-strip-19", library);
	struct builder *builder = start_recording();
	build_program(builder, PID, library, LOAD_BIAS);
	for (uint32_t i = 0; i < ips.count; i++)
		sample_at(builder, WORDS(words_at(ips, i), words_at(ips, i) + 4));
	const char *names = names_in(builder_save(builder, AS_FILE)).out;
	if (!same_text(names, "beta@plt+0x0\nbeta@plt+0x4\nalpha@plt+0x0\nalpha@plt+0x4\n"
			      "taken@plt+0x0\ntaken@plt+0x4\ngamma()@plt+0x0\ngamma()@plt+0x4\n"))
		fail_msg("%s, %s, %s:\n%s", target, linker, flag, names);
}

TEST(every_linker_on_x86)
{
	static const char *const linkers[] = { "bfd", "gold", "lld", "mold" };
	static const char *const flags[] = { "-Wl,-z,lazy", "-Wl,-z,now", "-fcf-protection=full" };
	need_tool("mold");
	for (size_t i = 0; i < COUNT_OF(linkers) * COUNT_OF(flags); i++) {
		check("x86_64-linux-gnu", linkers[i / 3], flags[i % 3]);
		check("i386-linux-gnu", linkers[i / 3], flags[i % 3]);
	}
	check("x86_64-linux-gnu", "lld", "-Wl,-z,retpolineplt");
}

TEST(other_architectures)
{
	static const char *const linkers[] = { "bfd", "gold", "lld", "mold" };
	need_tool("mold");
	need_tool("aarch64-linux-gnu-ld");
	need_tool("powerpc64le-linux-gnu-ld");
	for (size_t i = 0; i < COUNT_OF(linkers); i++) {
		check("aarch64-linux-gnu", linkers[i], "-mbranch-protection=none");
		check("aarch64-linux-gnu", linkers[i], "-mbranch-protection=standard");
		check("powerpc64le-linux-gnu", linkers[i], "-Wl,-z,lazy");
	}
	check("armv7-linux-gnueabihf", "lld", "-marm");
	check("armv7-linux-gnueabihf", "mold", "-marm");
	check("s390x-linux-gnu", "mold", "-Wl,-z,lazy");
	check("riscv64-linux-gnu", "mold", "-mrelax");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_linker_on_x86),
		cmocka_unit_test(other_architectures),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
