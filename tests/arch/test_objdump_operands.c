/* The decoders against GNU objdump, on every instruction of a C library and on forms that those lack. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "arch/instruction.h"
#include "support/programs.h"

struct listed {
	char *mnemonic, *operands;
};

/* What both sides are reduced to. */
struct reading {
	bool touches_memory, has_target;
	uint8_t base, index, scale;
	int64_t displacement;
	uint32_t width; /* 0 if the text does not say */
	uint64_t target;
	uint64_t written; /* registers that must be among the outputs */
};

typedef struct reading text_reader(struct listed listed, const struct instruction *decoded);

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	while (*prefixes && !starts_with(text, *prefixes))
		prefixes++;
	return *prefixes;
}

static struct reading start_reading(struct listed listed, bool branches)
{
	struct reading reading = { .base = REG_ZERO, .index = REG_ZERO, .scale = 1 };
	char *label = strstr(listed.operands, " <");
	if (branches && label && !strchr(listed.operands, '#') == !strstr(listed.operands, ", #")) {
		while (label > listed.operands && isxdigit(label[-1]))
			label--;
		reading.has_target = true;
		reading.target = strtoull(label, NULL, 16);
	}
	return reading;
}

static uint8_t powerpc_register(const char *text)
{
	return text[0] == 'r' ? (uint8_t)atoi(text + 1) : REG_ZERO;
}

static struct reading read_powerpc(struct listed listed, const struct instruction *decoded)
{
	const char *name = listed.mnemonic, *second = strchr(listed.operands, ',');
	struct reading reading = start_reading(listed, name[0] == 'b' && !starts_with(name, "bcl"));
	reading.touches_memory = starts_with_any(name, STRINGS("l", "st", "pl", "pst")) &&
				 !starts_with_any(name, STRINGS("li", "lwsync", "lvs", "lnia", "pli", "pla"));
	if (reading.touches_memory) {
		assert_string_equal(decoded->mnemonic, name);
		const char *bracket = strchr(second, '(');
		bool relative = name[0] == 'p' && strchr(second, '#');
		if (bracket || relative) {
			reading.base = relative ? REG_IMAGE : powerpc_register(bracket + 1);
			reading.displacement =
				(int64_t)((uint64_t)atoll(second + 1) + (relative ? decoded->address : 0));
		} else {
			reading.base = powerpc_register(second + 1);
			if (!strstr(name, "xvl"))
				reading.index = powerpc_register(strchr(second + 1, ',') + 1);
		}
		if (ends_with(name, "u") || ends_with(name, "ux"))
			reading.written |= BIT(reading.base);
	}
	bool keeps_toc = reading.base == 1 && starts_with(listed.operands, "r2,");
	if (listed.operands[0] == 'r' && !keeps_toc &&
	    !(same_text(name, "ori") && same_text(listed.operands, "r2,r2,0")) &&
	    !starts_with_any(name, STRINGS("st", "pst", "cmp", "mt", "tw", "td", "dcb", "icb", "tabort", "hash")))
		reading.written |= BIT(powerpc_register(listed.operands));
	return reading;
}

static uint8_t arm64_register(const char *text)
{
	if (starts_with(text, "sp") || starts_with(text, "wsp"))
		return 31;
	return (text[0] == 'x' || text[0] == 'w') && isdigit(text[1]) ? (uint8_t)atoi(text + 1) : REG_ZERO;
}

static void read_arm64_address(const char *text, struct reading *reading)
{
	const char *end = strchr(text, ']'), *second = memchr(text, ',', end - text);
	reading->base = arm64_register(text + 1);
	if (end[1] == '!' || end[1] == ',')
		reading->written |= BIT(reading->base);
	if (second && second[2] == '#') {
		reading->displacement = atoll(second + 3);
	} else if (second) {
		const char *shift = memchr(second, '#', end - second);
		reading->index = arm64_register(second + 2);
		reading->scale = shift ? 1 << atoi(shift + 1) : 1;
	}
}

static struct reading read_arm64(struct listed listed, const struct instruction *decoded)
{
	const char *name = listed.mnemonic, *second = strchr(listed.operands, ',');
	struct reading reading = start_reading(listed, same_text(name, "b") || same_text(name, "bl") ||
							       starts_with_any(name, STRINGS("b.", "cb", "tb")));
	bool tags = starts_with_any(name, STRINGS("ldg", "stg", "stz", "st2g")) && !same_text(name, "stgp");
	bool atomic = starts_with_any(name, STRINGS("swp", "ldadd", "ldclr", "ldeor", "ldset", "ldsm", "ldum"));
	const char *address = strstr(listed.operands, ", [");
	reading.touches_memory = !tags && starts_with_any(name, STRINGS("ld", "st", "cas", "swp"));
	if (reading.touches_memory) {
		assert_string_equal(decoded->mnemonic, name);
		if (address) {
			read_arm64_address(address + 2, &reading);
		} else {
			reading.base = REG_IMAGE;
			reading.displacement = (int64_t)strtoull(second + 1, NULL, 16);
		}
		if (strstr(listed.operands, "mul vl")) {
			reading.index = REG_UNKNOWN;
			reading.displacement = 0;
		}
		if (strchr(listed.operands, 'z') && listed.operands[0] == '{')
			reading.scale = decoded->memory.width;
		if (same_text(name, "ldr") || same_text(name, "str"))
			reading.width = 1 << (strchr("bbhhwsxdqq", listed.operands[0]) - "bbhhwsxdqq") / 2;
	}
	if (atomic || (starts_with(name, "ld") && strchr(name + 2, 'p') && !starts_with(name, "ldapr") &&
		       !starts_with(name, "ldapur")))
		reading.written |= BIT(arm64_register(second + 2));
	bool only_reads = starts_with_any(name, STRINGS("st", "cm", "ccm", "tst", "cb", "tb", "br", "blr", "ret")) &&
			  !starts_with_any(name, STRINGS("stx", "stlx"));
	if (!only_reads && !atomic)
		reading.written |= BIT(arm64_register(listed.operands));
	return reading;
}

/* The register whose name starts the text, which then moves past it. */
static uint8_t x86_register(const char **text)
{
	static const char *const names[][5] = {
		{ "rax", "eax", "ax", "al", "ah" }, { "rdx", "edx", "dx", "dl", "dh" },
		{ "rcx", "ecx", "cx", "cl", "ch" }, { "rbx", "ebx", "bx", "bl", "bh" },
		{ "rsi", "esi", "si", "sil", "" },  { "rdi", "edi", "di", "dil", "" },
		{ "rbp", "ebp", "bp", "bpl", "" },  { "rsp", "esp", "sp", "spl", "" },
	};
	const char *name = *text;
	size_t length = strcspn(name, "+-*],: ");
	*text += length;
	if (name[0] == 'r' && isdigit(name[1]))
		return (uint8_t)atoi(name + 1);
	for (size_t reg = 0; reg < COUNT_OF(names) && length; reg++)
		for (size_t i = 0; i < 5; i++)
			if (strlen(names[reg][i]) == length && !memcmp(names[reg][i], name, length))
				return (uint8_t)reg;
	return starts_with(name, "rip") ? REG_IMAGE : REG_UNKNOWN;
}

static void read_x86_address(const char *text, struct reading *reading)
{
	do {
		bool negative = *text++ == '-';
		if (isdigit(*text)) {
			uint64_t size = strtoull(text, (char **)&text, 16);
			reading->displacement = (int64_t)(negative ? -size : size);
			continue;
		}
		uint8_t reg = x86_register(&text);
		*(*text == '*' ? &reading->index : &reading->base) = reg;
		if (*text == '*')
			reading->scale = (uint8_t)strtoul(text + 1, (char **)&text, 10);
	} while (*text == '+' || *text == '-');
}

static uint32_t x86_width(const char *operands)
{
	static const char *const sizes[] = { "BYTE", "WORD", "DWORD", "QWORD", "XMMWORD", "YMMWORD", "ZMMWORD" };
	const char *word = strstr(operands, " PTR");
	while (word && word > operands && isupper(word[-1]))
		word--;
	for (uint32_t i = 0; word && i < COUNT_OF(sizes); i++)
		if (starts_with(word, sizes[i]))
			return 1U << i;
	return 0;
}

static struct reading read_x86(struct listed listed, const struct instruction *decoded)
{
	while (starts_with_any(listed.mnemonic, STRINGS("lock", "rep", "notrack", "data16", "cs", "rex", "addr32"))) {
		listed.mnemonic = strsep(&listed.operands, " ");
		listed.operands = listed.operands ? listed.operands : "";
	}
	const char *name = listed.mnemonic, *first = listed.operands;
	struct reading reading = start_reading(listed, starts_with_any(name, STRINGS("j", "call", "xbegin")));
	const char *address = strchr(first, '[') ? strchr(first, '[') : strchr(first, ':');
	if (address && !starts_with_any(name, STRINGS("lea", "nop", "prefetch"))) {
		reading.touches_memory = true;
		reading.width = x86_width(first);
		read_x86_address(address, &reading);
		if (reading.base == REG_IMAGE)
			reading.displacement = (int64_t)strtoull(strchr(address, '#') + 1, NULL, 16);
	}
	bool only_reads =
		starts_with_any(name, STRINGS("cmp", "test", "push", "call", "jmp", "mul", "div", "idiv", "scas")) ||
		same_text(name, "bt") || (same_text(name, "imul") && !strchr(first, ','));
	if (!only_reads && decoded->control != CONTROL_PADDING)
		reading.written = BIT(x86_register(&first));
	return reading;
}

static bool agree(const struct reading *text, const struct instruction *decoded)
{
	const struct memory_operand *memory = &decoded->memory;
	uint64_t written = decoded->clobbers;
	for (size_t i = 0; i < decoded->step_count; i++)
		written |= BIT(decoded->steps[i].target);
	if (text->written & ~written & (BIT(32) - 1))
		return false;
	if (text->has_target && (decoded->target_register != REG_IMAGE || decoded->target != text->target))
		return false;
	if (!text->touches_memory)
		return !memory->flags || memory->flags & MEMORY_STACK;
	return memory->flags && memory->base == text->base && memory->index == text->index &&
	       memory->scale == text->scale && memory->displacement == text->displacement &&
	       (!text->width || memory->width == text->width);
}

/* objdump shows words as numbers on arm64, and bytes in the file's order elsewhere. */
static size_t read_code(const char *text, uint8_t *code)
{
	size_t size = 0;
	for (char *end; isxdigit(*text); text = end + 1) {
		uint64_t number = strtoull(text, &end, 16);
		for (const char *digit = text; digit < end; digit += 2, number >>= 8)
			code[size++] = (uint8_t)number;
	}
	return size;
}

static void compare(const char *listing, enum arch arch, bool big_endian, text_reader *read, size_t at_least)
{
	size_t compared = 0, differing = 0;
	for (char *rest = (char *)listing, *line; (line = strsep(&rest, "\n"));) {
		char *address = strsep(&line, "\t"), *bytes = strsep(&line, "\t"), shown[200];
		/* objdump joins fwait to the instruction after it. */
		if (!line || line[0] == '.' || (arch == ARCH_X86 && starts_with(bytes, "9b ")))
			continue;
		snprintf(shown, sizeof shown, "%s", line);
		uint8_t code[32];
		size_t size = read_code(bytes, code);
		struct instruction decoded;
		decode_instruction(decoder_of(arch), (struct span){ code, size }, big_endian,
				   strtoull(address, NULL, 16), &decoded);
		struct listed listed = { strsep(&line, " \t") };
		listed.operands = line ? line + strspn(line, " ") : "";
		/* Traceback tables are data, though some of their words look like the obsolete string instructions. */
		if (arch == ARCH_POWERPC && starts_with_any(listed.mnemonic, STRINGS("lsw", "stsw")))
			continue;
		struct reading reading = read(listed, &decoded);
		compared++;
		if ((decoded.size != size || !agree(&reading, &decoded)) && differing++ < 20)
			print_error("%s %s\n", address, shown);
	}
	print_message("%zu instructions\n", compared);
	assert_int_equal(differing, 0);
	assert_true(compared >= at_least);
}

static const char *library(const char *path)
{
	if (access(path, R_OK) != 0)
		skip_because("%s is not installed", path);
	return path;
}

static const char *powerpc_listing(const char *path)
{
	return tool_output("powerpc64le-linux-gnu-objdump", "-dw", "--insn-width=8", "-Mpower10", path);
}

TEST(powerpc_little_endian_library)
{
	compare(powerpc_listing(library("/usr/powerpc64le-linux-gnu/lib/libc.so.6")), ARCH_POWERPC, false, read_powerpc,
		200000);
}

TEST(powerpc_big_endian_library)
{
	compare(powerpc_listing(library("/usr/powerpc64-linux-gnu/lib/libc.so.6")), ARCH_POWERPC, true, read_powerpc,
		200000);
}

TEST(arm64_library)
{
	compare(tool_output("aarch64-linux-gnu-objdump", "-dw", library("/usr/aarch64-linux-gnu/lib/libc.so.6")),
		ARCH_ARM64, false, read_arm64, 200000);
}

TEST(x86_library)
{
	compare(tool_output("x86_64-linux-gnu-objdump", "-dw", "-Mintel", library("/lib/x86_64-linux-gnu/libc.so.6")),
		ARCH_X86, false, read_x86, 200000);
}

TEST(arm64_rare_forms)
{
	const char *source =
		"ldaddal w1,w2,[x3]; ldclrb w1,w2,[sp]; swplh w4,w5,[x6]; ldumax x1,x2,[x3]; ldapr x1,[x2]\n"
		"casal x1,x2,[x3]; casb w1,w2,[x3]; caspa x2,x3,x4,x5,[x6]; ldaxp x1,x2,[x3]; stlxp w1,x2,x3,[x4]\n"
		"ldlar x1,[x2]; stllrb w1,[x2]; ldapursh x1,[x2,#-6]; stlur w1,[x2,#4]; ldtr x1,[x2,#8]\n"
		"ldraa x1,[x2,#-16]!; ldnp q0,q1,[x2,#64]; ldpsw x1,x2,[x3],#8; 1: ldr x1,1b; ldrsw x2,1b\n"
		"ld2 {v0.4s,v1.4s},[x1],#32; st1 {v0.d}[1],[x2],x3; ld4r {v0.8b-v3.8b},[x4]; ld3 {v0.h-v2.h}[2],[x5]\n"
		"ld1d {z0.d},p0/z,[x1,x2,lsl #3]; st1w {z0.s},p0,[x1,x2,lsl #2]; ld1sh {z0.s},p0/z,[x1,#2,mul vl]\n"
		"incd x3; addvl sp,sp,#-2; lastb x4,p0,z0.d; cntp x5,p0,p1.b; fcvtzs w1,d0,#3; smov x1,v0.h[1]\n";
	const char *object = compile("aarch64-linux-gnu-gcc", "rare.s", source, "-c", "-march=armv8.5-a+sve");
	compare(tool_output("aarch64-linux-gnu-objdump", "-dw", object), ARCH_ARM64, false, read_arm64, 33);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(powerpc_little_endian_library),
		cmocka_unit_test(powerpc_big_endian_library),
		cmocka_unit_test(arm64_library),
		cmocka_unit_test(x86_library),
		cmocka_unit_test(arm64_rare_forms),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
