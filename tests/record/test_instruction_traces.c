/* Recording CoreSight and Intel PT on machines that are made up here; none of it has met such hardware. */
#include "support/etm_trace.h"
#include "support/made_host.h"

enum { TRACE_TYPE = 9 };

static struct made_host *host;

#define recorded(...)                                                                                                  \
	({                                                                                                             \
		if (record_there(__VA_ARGS__) != SIFT_OK)                                                              \
			fail_msg("%s", host->messages);                                                                \
		host->opened[0].attr;                                                                                  \
	})

static const char *dump(void)
{
	return squeeze(run_perfsift("report", "-D", "-i", host->path).out);
}

static void make_coresight(void)
{
	host = make_host("aarch64");
	host_pmu("cs_etm", TRACE_TYPE, "format/contextid", "config:15", "format/contextid1", "config:14",
		 "format/contextid2", "config:15", "format/timestamp", "config:28", "format/retstack", "config:29",
		 "format/sinkid", "config2:0-31", "sinks/tmc_etr0", "0xa61eb707", "cpu0/trcidr/trcidr0", "0x28000ea1",
		 "cpu0/trcidr/trcidr1", "0x4100f423", "cpu0/trcidr/trcidr2", "0x20001088", "cpu0/ts_source", "-1",
		 "cpu1/mgmt/trcdevarch", "0x47705a13");
}

TEST(coresight_gets_its_sink_and_describes_each_unit)
{
	make_coresight();
	AUTO(out_free) struct out trace = { 0 }, frames = { 0 };
	put_etm_start(&trace, 0x1000, 7);
	put_etm_frames(&frames, &trace, &(uint8_t){ 0x10 }, 1, 1);
	host->trace = (struct span){ (const uint8_t *)frames.data, frames.size };
	/* The made kernel starts its trace 16 bytes before the buffer's end. */
	struct {
		struct perf_event_header header;
		uint64_t offset, size, flags, task, time, cpu, id;
	} aux = {
		{ PERF_RECORD_AUX, 0, sizeof aux }, 8 * (uint64_t)getpagesize() - 16, frames.size, .time = 1, .id = 1
	};
	host->records = (struct span){ (const uint8_t *)&aux, sizeof aux };
	struct perf_event_attr attr = recorded("cs_etm/@tmc_etr0,retstack/u", .mmap_pages = "4,8");
	assert_true(attr.type == TRACE_TYPE && attr.config2 == 0xa61eb707 && attr.exclude_kernel);
	assert_int_equal(attr.config, BIT(15) | BIT(28) | BIT(29));
	assert_true(!attr.freq && attr.sample_period == 1 && attr.sample_type & PERF_SAMPLE_CPU);
	assert_true(host->opened[1].attr.context_switch && host->opened[1].attr.mmap2 &&
		    !host->opened[1].attr.mmap_data);
	const char *text = dump();
	assert_contains(text, "4040404040404040\n");
	assert_contains(text, " 9880\n");
	assert_contains(text, " 28000ea1\n");
	assert_contains(text, "TRCDEVARCH 47705a13\nTS_SOURCE -1\n");
	assert_contains(text, "Addr=0x0000000000001000");

	assert_int_equal(recorded("cs_etm//", .aux_snapshots = true, .mmap_pages = "1,1").config2, 0);
	assert_contains(dump(), "Snapshot 1\n");
	assert_int_not_equal(record_there("cs_etm/@nowhere/"), SIFT_OK);
	assert_contains(host->messages, "there is no sink 'nowhere'");
}

static void make_intel_pt(void)
{
	host = make_host("x86_64");
	host_pmu("intel_pt", TRACE_TYPE, "format/pt", "config:0", "format/cyc", "config:1", "format/mtc", "config:9",
		 "format/tsc", "config:10", "format/noretcomp", "config:11", "format/branch", "config:13",
		 "format/mtc_period", "config:14-17", "format/psb_period", "config:24-27", "caps/mtc", "1",
		 "caps/psb_cyc", "1", "caps/mtc_periods", "249", "caps/psb_periods", "3f", "max_nonturbo_ratio", "27");
}

/* The usual config is the one that perf asks of these files. */
TEST(intel_pt_has_usual_terms_that_can_be_turned_off)
{
	make_intel_pt();
	host->trace = BYTES(2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x23);
	struct perf_event_attr attr = recorded("intel_pt//u", .mmap_pages = "4,8");
	assert_int_equal(attr.config, 0x300e601);
	assert_true(!attr.freq && attr.sample_period == 1 && attr.aux_watermark == 2U * (uint32_t)getpagesize());
	assert_true(host->opened[1].attr.context_switch && !host->opened[1].attr.text_poke);
	const char *text = dump();
	assert_contains(text,
			"TSC bit 0x400\nNoRETComp bit 0x800\nHave sched_switch 2\nSnapshot mode 0\nPer-cpu maps 1\n"
			"MTC bit 0x200\nMTC freq bits 0x3c000\n");
	assert_contains(text, "CYC bit 0x2\nMax non-turbo ratio 27\n");
	assert_contains(text, "PSBEND");

	assert_int_equal(recorded("intel_pt/cyc,branch=0,psb_period=1/", .aux_snapshots = true).config, 0x100c603);
	assert_true(host->opened[1].attr.text_poke);
	assert_contains(dump(), "Snapshot mode 1\n");
	assert_int_not_equal(record_there("intel_pt/mtc_period=4/"), SIFT_OK);
	assert_contains(host->messages, "this CPU lacks mtc_period=4");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(coresight_gets_its_sink_and_describes_each_unit),
		cmocka_unit_test(intel_pt_has_usual_terms_that_can_be_turned_off),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
