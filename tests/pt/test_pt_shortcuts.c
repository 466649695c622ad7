/* What makes long Intel PT traces quick must not change what is shown of them. */
#include <inttypes.h>

#include "arch/arch.h"
#include "support/pt_trace.h"

#define script(path, ...) perfsift_output("script", "-i", path, "--symfs", pt_root(), "--ns", __VA_ARGS__)

static uint32_t random_below(uint64_t *state, uint32_t limit)
{
	return (uint32_t)(hash_u64(hash_u64(++*state)) % limit);
}

/* Mostly a flow that fits the program, from its loop back to its loop. */
static void put_random_packets(struct out *trace, uint64_t *random)
{
	static const char *const usual[] = {
		"TTT",
		"TTTTTT",
		"T TT",
		"TTTTTTTTT",
		"T tip16:1007 T",
		"tip16:1017 TT",
		"TT x:00 T",
		"tip:100c TT tip16:1017 T",
		"tip16:1001",
		"tip16:1001",
		"tip16:1007 T",
	};
	static const char *const rare[] = {
		"T",
		"N",
		"TTN pgd pge:1001",
		"fup:1018 pgd pge:1018 TTT",
		"fup:1011 tip:1001",
		"tip:5000 T tip:1001",
		"tip:100f T tip:1001",
		"ovf fup:1001",
		"x:9921 fup:1001",
		"x:9920 fup:1001",
		"cbr:28",
		"x:9901 fup:1001",
		"tip:1001",
	};
	bool is_usual = random_below(random, 16);

	put_pt(trace, "%s",
	       is_usual ? usual[random_below(random, COUNT_OF(usual))] : rare[random_below(random, COUNT_OF(rare))]);
	if (!is_usual)
		put_pt(trace, "tip:1001");
}

static void build_random_trace(struct builder *b, int32_t cpu, uint64_t random, bool cycles)
{
	if (!HOST_DECODES_X86)
		skip_because("this host cannot decode x86 code");
	struct out trace = { 0 };
	/* Its times pass a whole second. */
	uint64_t time = NS_PER_SECOND - 8000;
	for (uint32_t i = 0; i < 6000; i++) {
		if (i % 1000 == 0)
			put_pt(&trace, "psb:%" PRIx64 ",1001", time += 80);
		else if (i % 2)
			put_pt(&trace, "mtc:%" PRIx64, (time += 80) / 80 & 0xff);
		uint32_t spent = cycles ? random_below(&random, 40) : 0;
		if (spent)
			put_pt(&trace, "cyc:%x", spent);
		put_random_packets(&trace, &random);
	}
	build_pt_buffer(b, cpu, 0, (struct span){ (const uint8_t *)trace.data, trace.size });
	out_free(&trace);
}

static const char *random_trace(uint64_t random, bool cycles)
{
	struct builder *b = pt_builder_new(.cycles = cycles);
	build_random_trace(b, -1, random, cycles);
	return builder_save(b, AS_FILE);
}

/* With last branches every run is written out. */
TEST(calls_and_profiles_are_the_same_when_runs_are_summed_up)
{
	static const char *const letters[][2] = {
		{ "--itrace=ce", "--itrace=cel1" },
		{ "--itrace=r", "--itrace=rl1" },
		{ "--itrace=crA", "--itrace=crAl1" },
		{ "--itrace=i8192tg", "--itrace=i8192tgl1" },
	};
	for (uint64_t seed = 0; seed < 2; seed++) {
		const char *path = random_trace(seed << 32, seed);
		for (size_t i = 0; i < COUNT_OF(letters); i++) {
			const char *fields = "hw:time,period,flags,ip,callindent,ipc";
			const char *summed = script(path, letters[i][0], "-F", fields);
			assert_true(count_occurrences(summed, "\n") > 10);
			assert_text(summed, script(path, letters[i][1], "-F", fields));
		}
	}
}

TEST(the_padding_of_calls_follows_the_lines_before_across_batches)
{
	const char *text = script(random_trace(7, true), "--itrace=c", "-F", "callindent", "--jobs=4");
	size_t width = 0, changes = 0;
	for (const char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
		size_t length = (size_t)(end - line);
		while (length && line[length - 1] == ' ')
			length--;
		if (length > width || (length && length + 52 < width)) {
			width = (length + 4 + 31) / 32 * 32;
			changes++;
		}
		assert_int_equal(end - line, width);
	}
	assert_true(changes > 10);
}

TEST(a_line_starts_with_its_own_time_and_period)
{
	random_trace(0, false);
	struct builder *b = pt_builder_new();
	build_pt_buffer(
		b, -1, 0,
		pt_bytes("psb:75bcd15 pge:1018 tsc:3b9ac9ff tip:1018 tsc:3b9aca00 tip:1018 tsc:3b9acde9 tip:1018"));
	const char *path = builder_save(b, AS_FILE);
	assert_text(squeeze(script(path, "--itrace=r", "-F", "tid,time,period,ip")),
		    "7 0.123456789: 1 0\n7 0.999999999: 1 101a\n7 1.000000000: 1 101a\n7 1.000001001: 1 101a\n");
	assert_text(squeeze(perfsift_output("script", "-i", path, "--symfs", pt_root(), "--itrace=r", "-F", "time,ip")),
		    "0.123456: 0\n0.999999: 101a\n1.000000: 101a\n1.000001: 101a\n");
}

TEST(the_calls_of_several_cpus_come_in_one_order_for_any_number_of_threads)
{
	struct builder *b = pt_builder_new(.cycles = true, .per_cpu = true);
	for (int32_t cpu = 0; cpu < 3; cpu++) {
		b->cpu = cpu;
		struct packer *record = begin_record(b, RECORD_SWITCH_CPU_WIDE, MISC_SWITCH_OUT);
		pack_s32(record, 7);
		pack_s32(record, 7);
		end_record(b, 0, 0);
		build_random_trace(b, cpu, (uint64_t)cpu << 32, true);
	}
	const char *path = builder_save(b, AS_FILE), *calls = script(path, "--itrace=c", "-F", "cpu,ip", "--jobs=1");
	assert_true(count_occurrences(calls, "1012") > 10000);
	assert_text(script(path, "--itrace=c", "-F", "cpu,ip", "--jobs=4"), calls);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(calls_and_profiles_are_the_same_when_runs_are_summed_up),
		cmocka_unit_test(the_padding_of_calls_follows_the_lines_before_across_batches),
		cmocka_unit_test(a_line_starts_with_its_own_time_and_period),
		cmocka_unit_test(the_calls_of_several_cpus_come_in_one_order_for_any_number_of_threads),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
