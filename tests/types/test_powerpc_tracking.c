/*
 * What each powerpc instruction does to a pointer. Every case is a function that gets `struct item *p` in r3 and a
 * number in r4, and whose last instruction is sampled.
 */
#include "support/builder.h"

static const struct tracking_case {
	const char *code, *expected;
} cases[] = {
#define AT_B "struct item +0x8 (b)"
#define AT_C "struct item +0xc (c)"
#define AT_D "struct item +0x10 (d)"
#define UNKNOWN "(unknown)"
	{ "addi 9,3,8; lwz 5,4(9)", AT_C },
	{ "addi 9,3,20; lwz 5,-12(9)", AT_B },
	{ "addic 9,3,12; lwz 5,0(9)", AT_C },
	{ "addic. 9,3,-4; lwz 5,12(9)", AT_B },
	{ "addis 9,3,1; addi 9,9,-32768; lwz 5,-32760(9)", AT_B },
	{ "mr 0,3; li 9,8; lwz 5,0(9)", UNKNOWN },
	{ "mr 0,3; lis 9,0; lwz 5,8(9)", UNKNOWN },
	{ "subfic 9,3,0; lwz 5,8(9)", UNKNOWN },
	{ "subfic 9,4,7; mulli 9,9,32; add 9,3,9; lwz 5,12(9)", AT_C },
	{ "mulli 9,3,2; lwz 5,8(9)", UNKNOWN },
	{ "mulli 9,4,96; add 9,9,3; lwz 5,8(9)", AT_B },
	{ "mulli 9,4,20; add 9,9,3; lwz 5,8(9)", UNKNOWN },
	{ "li 9,32; mulld 9,9,4; ldx 5,9,3", "struct item +0 (next)" },
	{ "add 9,3,4; lwz 5,8(9)", UNKNOWN },
	{ "sldi 9,4,5; subf 9,9,3; lwz 5,12(9)", AT_C },
	{ "subf 9,3,4; lwz 5,12(9)", UNKNOWN },
	{ "li 9,-8; neg 9,9; lwzx 5,3,9", AT_B },
	{ "mr 9,3; lwz 5,8(9)", AT_B },
	{ "xor 9,3,4; lwz 5,8(9)", UNKNOWN },
	{ "srdi 3,3,1; lwz 5,8(3)", UNKNOWN },
	{ "divd 3,3,4; lwz 5,8(3)", UNKNOWN },
	{ "slwi 9,4,1; add 9,3,9; lhz 5,16(9)", AT_D },
	{ "extsw 9,4; sldi 9,9,5; add 9,3,9; lwz 5,8(9)", AT_B },
	{ "extswsli 9,4,1; add 9,3,9; lhz 5,16(9)", AT_D },
	{ "ld 9,0(3); isel 9,9,3,2; lwz 5,12(9)", AT_C },
	{ "addi 9,3,4; isel 9,9,3,2; lwz 5,8(9)", UNKNOWN },
	{ "lwzu 5,8(3); lwz 5,4(3)", AT_C },
	{ "lwz 9,8(3); lwz 5,8(9)", UNKNOWN },
	{ "stw 3,8(3); lfd 3,0(4); lwz 5,12(3)", AT_C },
	{ "addi 9,3,8; lwarx 5,0,9", AT_B },
	{ "addi 9,3,12; stwcx. 5,0,9", AT_C },
	{ "lxv 0,16(3)", AT_D },
	{ "paddi 9,3,100000,0; plwz 5,-99988(9),0", AT_C },
	{ "std 3,-8(1); li 3,0; ld 9,-8(1); lwz 5,8(9)", AT_B },
	{ "std 3,-8(1); stw 4,-4(1); ld 9,-8(1); lwz 5,8(9)", UNKNOWN },
	{ "std 3,-8(1)", "(stack operation)" },
	{ "ld 5,-28688(13)", "(stack canary)" },
	{ "lwz 5,10(3)", UNKNOWN },
};

static const char *binaries[2];

static const char *compile_cases(enum byte_order order)
{
	const char *source = "struct item { struct item *next; int b, c; short d[8]; };\n";
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		source = textf("%svoid case%zu(struct item *p, long n) { __asm__ volatile(\"%s; end%zu:\"); }\n",
			       source, i, cases[i].code, i);
	return compile("powerpc64le-linux-gnu-gcc", "cases.c", source, "-O2", "-g", "-mcpu=power10", "-shared",
		       "-nostdlib", "-mabi=elfv2", order == BIG ? "-mbig-endian" : "-mlittle-endian");
}

static void tracks(void **state)
{
	const struct tracking_case *tested = *state;
	for (enum byte_order order = LITTLE; order <= BIG; order++) {
		const char *binary = binaries[order] = binaries[order] ? binaries[order] : compile_cases(order);
		uint64_t end = elf_symbol_address(binary, textf("end%td", tested - cases));
		struct builder *builder = builder_new(order);
		builder->arch = order == BIG ? "ppc64" : "ppc64le";
		build_event(builder, "cycles", .flags = PRECISE);
		build_program(builder, 7, binary, 0);
		build_sample(builder, 0, .pid = 7, .ip = end - (strstr(tested->code, "; pl") ? 8 : 4));
		const char *report = perfsift_output("report", "-i", builder_save(builder, AS_FILE), "-s", "typeoff");
		assert_text(squeeze(without_comments(report)), textf("100.00%% %s\n", tested->expected));
	}
}

int main(void)
{
	struct CMUnitTest tests[COUNT_OF(cases)];
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		tests[i] = (struct CMUnitTest){ cases[i].code, tracks, .initial_state = (void *)&cases[i] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
