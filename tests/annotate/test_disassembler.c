/* The expected texts are GNU objdump's for these bytes, unless a comment says otherwise. */
#include <inttypes.h>

#include "arch/disassembler.h"
#include "support/files.h"

enum { PC = 0x10000 };

static struct disassembler *att, *intel;

/* A target follows the text, after "->" for a jump, "=>" for a call, "@" for an address and "#" for a distance. */
static void check_with(struct disassembler *disassembler, enum instruction_set set, const char *hex,
		       const char *expected)
{
	static const char *const marks[] = { "", "->", "=>", "@", " #" };
	uint8_t bytes[32] = { 0 };
	size_t size = strlen(hex) / 2;
	for (size_t i = 0; i < size; i++)
		bytes[i] = (uint8_t)strtoul(textf("%.2s", hex + 2 * i), NULL, 16);
	struct instruction_text instruction;
	assert_true(disassemble(disassembler, set, (struct span){ bytes, sizeof bytes }, PC, &instruction));
	assert_int_equal(instruction.size, size);
	assert_string_equal(instruction.reference ? textf("%s%s%" PRIx64, instruction.text,
							  marks[instruction.reference], instruction.target)
						  : instruction.text,
			    expected);
}

#define check(...) check_with(att, __VA_ARGS__)

TEST(x86_has_a_size_suffix_only_where_no_register_tells_it)
{
	check(SET_X86_64, "4889e5", "mov    %rsp,%rbp");
	check(SET_X86_64, "c7459001000000", "movl   $0x1,-0x70(%rbp)");
	check(SET_X86_64, "48894708", "mov    %rax,0x8(%rdi)");
	check(SET_X86_64, "d327", "shll   %cl,(%rdi)");
	check(SET_X86_64, "48ff04c7", "incq   (%rdi,%rax,8)");
	check(SET_X86_64, "66480f6ec0", "movq   %rax,%xmm0");
	check(SET_X86_64, "480f4cc1", "cmovl  %rcx,%rax");
	check(SET_X86_64, "0f9cc0", "setl   %al");
	check(SET_X86_64, "c3", "ret");
	check(SET_X86_64, "62f17c4858c1", "vaddps %zmm1,%zmm0,%zmm0");
}

TEST(x86_prefixes_stay_with_their_instruction)
{
	check(SET_X86_64, "f0480fb10b", "lock cmpxchg %rcx,(%rbx)");
	check(SET_X86_64, "f0ff0510000000", "lock incl 0x10(%rip) #10017");
	check(SET_X86_64, "f348ab", "rep stos %rax,%es:(%rdi)");
}

TEST(x86_targets)
{
	check(SET_X86_64, "e800010000", "call   =>10105");
	check(SET_X86_64, "75f0", "jne    ->fff2");
	check(SET_X86_64, "ff25f0ffffff", "jmp    *-0x10(%rip) #fff6");
	check(SET_X86_64, "c7051000000005000000", "movl   $0x5,0x10(%rip) #1001a");
	check(SET_X86_64, "06", "(bad)");
	check(SET_I386, "e80000feff", "call   =>ffff0005");
	/* LLVM's wording. */
	check_with(intel, SET_X86_64, "488d05f0ffffff", "lea    rax,[rip - 0x10] #fff7");
	check_with(intel, SET_X86_64, "488b0510000000", "mov    rax,qword ptr [rip + 0x10] #10017");
}

TEST(arm64_targets_and_extensions)
{
	check(SET_ARM64, "10000094", "bl      =>10040");
	check(SET_ARM64, "400000b4", "cbz     x0, ->10008");
	check(SET_ARM64, "200000b0", "adrp    x0, @15000");
	check(SET_ARM64, "e0fffff0", "adrp    x0, @f000");
	check(SET_ARM64, "40000058", "ldr     x0, @10008");
	check(SET_ARM64, "4100e0f8", "ldaddal x0, x1, [x2]");
	check(SET_ARM64, "00a0e0a5", "ld1d    { z0.d }, p0/z, [x0]"); /* objdump has no blanks in the braces */
}

TEST(arm_targets)
{
	check(SET_ARM, "100000eb", "bl      =>10048");
	check(SET_ARM, "08009fe5", "ldr     r0, [pc, #8] #10010");
	check(SET_THUMB, "00f010e8", "blx     =>10024");
	check(SET_THUMB, "10b1", "cbz     r0, ->10008");
	check(SET_THUMB, "0248", "ldr     r0, [pc, #8] #1000c");
	check(SET_DATA, "78563412", ".word   0x12345678");
}

TEST(powerpc_in_both_byte_orders)
{
	static const char *const cases[][2] = {
		{ "e9230010", "ld      r9,16(r3)" },
		{ "48000011", "bl      =>10010" },
		{ "4bfffff0", "b       ->fff0" },
		{ "4082000c", "bne     ->1000c" },
		{ "419dfff0", "bgt     cr7,->fff0" },
		{ "4d9e0020", "beqlr   cr7" },
		{ "4c810020", "blelr" },
		{ "4200fff0", "bdnz    ->fff0" },
		{ "41e2000c", "beq+    ->1000c" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const char *word = cases[i][0];
		check(SET_POWERPC_BIG, word, cases[i][1]);
		check(SET_POWERPC_LITTLE, textf("%.2s%.2s%.2s%.2s", word + 6, word + 4, word + 2, word), cases[i][1]);
	}
	/* LLVM's wording. */
	check(SET_POWERPC_BIG, "0413ffffe520fff0", "pld     r9,-16(0),1 #fff0");
}

TEST(s390x_targets)
{
	check(SET_S390X, "c0e500000010", "brasl   %r14,=>10020");
	check(SET_S390X, "ec1200088064", "cgrje   %r1,%r2,->10010");
	check(SET_S390X, "c01000000100", "larl    %r1,@10200");
	check(SET_S390X, "e31020080004", "lg      %r1,8(%r2)");
}

TEST(any_bytes_advance_and_stay_in_bounds)
{
	uint64_t seed = 5;
	for (enum instruction_set set = SET_DATA; set < SET_COUNT; set++)
		for (uint32_t round = 0; round < 3000; round++) {
			size_t size = 1 + next_random(&seed) % 16;
			AUTO_FREE uint8_t *bytes = malloc(size);
			for (size_t i = 0; i < size; i++)
				bytes[i] = (uint8_t)next_random(&seed);
			struct instruction_text instruction;
			assert_true(disassemble(round % 2 ? att : intel, set, (struct span){ bytes, size }, PC,
						&instruction));
			assert_in_range(instruction.size, 1, size);
			assert_true(*instruction.text);
		}
}

int main(void)
{
	struct sift_error err;
	if (disassembler_new(false, &att, &err) != SIFT_OK || disassembler_new(true, &intel, &err) != SIFT_OK) {
		print_error("%s\n", err.message);
		return 1;
	}
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(x86_has_a_size_suffix_only_where_no_register_tells_it),
		cmocka_unit_test(x86_prefixes_stay_with_their_instruction),
		cmocka_unit_test(x86_targets),
		cmocka_unit_test(arm64_targets_and_extensions),
		cmocka_unit_test(arm_targets),
		cmocka_unit_test(powerpc_in_both_byte_orders),
		cmocka_unit_test(s390x_targets),
		cmocka_unit_test(any_bytes_advance_and_stay_in_bounds),
	};
	int failures = cmocka_run_group_tests(tests, NULL, NULL);
	disassembler_free(att);
	disassembler_free(intel);
	return failures;
}
