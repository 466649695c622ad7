#include "fields/data_source.h"
#include "support/files.h"

static const char *text_of(uint64_t data_src, const struct traced *extended)
{
	AUTO(out_free) struct out out = { 0 };
	print_data_source(&out, data_src, extended);
	return textf("%s", out_string(&out) + strspn(out_string(&out), " "));
}

/* As perf 7.3.8 prints them. */
TEST(recorded_values)
{
	static const char *const lines[] = {
		"0 |OP No|LVL N/A|SNP N/A|TLB N/A|LCK No|BLK  N/A",
		"1e05080021 |OP N/A|LVL N/A|SNP N/A|TLB N/A|LCK N/A|BLK  N/A",
		"288100144 |OP STORE|LVL L1 hit|SNP None|TLB Walker hit|LCK No|BLK  N/A",
		"11868100242 |OP LOAD|LVL LFB/MAB hit|SNP None|TLB L1 or L2 hit|LCK No|BLK  N/A",
		"802 |OP LOAD|LVL L3 |SNP N/A|TLB N/A|LCK No|BLK  N/A",
		"3a00000088 |OP PFETCH|LVL Remote RAM miss|SNP N/A|TLB N/A|LCK No|BLK  N/A",
		"100600000042 |OP LOAD|LVL node, same socket L3 hit|SNP N/A|TLB N/A|LCK No|BLK  N/A",
		"8000080010 |OP EXEC|LVL N/A|SNP N/A or Peer|TLB N/A|LCK No|BLK  N/A",
		"60002800000 |OP No|LVL N/A|SNP HitM|TLB N/A|LCK Yes|BLK  Data Addr",
		"68000004 |OP STORE|LVL N/A|SNP N/A|TLB L1 or L2 hit|LCK No|BLK  N/A",
		"110000000 |OP No|LVL N/A|SNP N/A|TLB Fault miss|LCK No|BLK  N/A",
		"e00000000 |OP No|LVL Unknown level 7 |SNP N/A|TLB N/A|LCK No|BLK  N/A",
		"40080 |OP No|LVL Uncached miss|SNP N/A|TLB N/A|LCK No|BLK  N/A",
	};
	for (size_t i = 0; i < COUNT_OF(lines); i++)
		assert_text(text_of(strtoull(lines[i], NULL, 16), NULL), lines[i]);
}

/* As the patches that proposed these fields print them. */
TEST(extended_operations)
{
	assert_text(text_of(0x288100144, &(struct traced){ .mem_op = MEM_OP_SIMD,
							   .mem_aff = MEM_AFF_PREDICATED | MEM_AFF_SCATTER_GATHER }),
		    "111400288100144 |OP STORE SIMD|LVL L1 hit|SNP None|TLB Walker hit|LCK No|BLK  N/A|AFF PRED SG");
	assert_text(text_of(0x288100142, &(struct traced){ .mem_op = MEM_OP_MTE }),
		    "400288100142 |OP LOAD MTE|LVL L1 hit|SNP None|TLB Walker hit|LCK No|BLK  N/A|AFF N/A");
}

TEST(region_bits_are_not_an_extended_operation)
{
	assert_text(text_of(UINT64_C(2) << 46 | 2, &(struct traced){ 0 }),
		    "800000000002 |OP LOAD|LVL N/A|SNP N/A|TLB N/A|LCK No|BLK  N/A|AFF N/A");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(recorded_values),
		cmocka_unit_test(extended_operations),
		cmocka_unit_test(region_bits_are_not_an_extended_operation),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
