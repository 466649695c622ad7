#include "support/traced.h"

TEST(a_built_tracepoint_prints_its_values)
{
	for (enum byte_order order = LITTLE; order <= BIG; order++) {
		struct builder *b = builder_new(order);
		build_tracepoint(b, "demo:first", "int x", "\"%d\", REC->x", 0);
		uint32_t event = build_tracepoint(
			b, "demo:second", "char comm[16]; short low; __data_loc char[] path; unsigned long args[2]",
			"\"%s %hd %s %lu\", REC->comm, REC->low, __get_str(path), REC->args[1]", 0);
		build_sample(b, event, .pid = 7, .raw = payload_of(b, event, "comm=make low=-3 path=/bin args=1,0x20"));
		assert_text(perfsift_output("script", "-F", "trace", "-i", builder_save(b, AS_FILE)),
			    "make -3 /bin 32\n");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_built_tracepoint_prints_its_values),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
