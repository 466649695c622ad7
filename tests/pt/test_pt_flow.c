/* Intel PT traces through the whole program. Unless a test names a departure, perf 7.3.8 prints the same. */
#include <elf.h>
#include <inttypes.h>

#include "arch/arch.h"
#include "support/pt_trace.h"

#define KERNEL UINT64_C(0xffffffff81000000)
#define script(path, ...) squeeze(perfsift_output("script", "-i", path, "--symfs", pt_root(), __VA_ARGS__))
#define report(path, ...)                                                                                              \
	squeeze(perfsift_output("report", "--stdio", "-s", "sym", "-i", path, "--symfs", pt_root(), __VA_ARGS__))
#define branches(path) script(path, "--itrace=be", "-F", "flags,ip,addr")
#define CALLS "call 1002 => 1011\ncall 1012 => 1018\n"
#define LAP CALLS "return 101a => 1017\nreturn 1017 => 1007\n"
#define BEGIN "tr strt jmp 0 => 1000\n"
#define ERROR(time, rest) "instruction trace error type 1 time 0.00000" time " cpu -1 pid 7 tid 7 ip " rest "\n"

static const char *saved(struct builder *b, const char *words)
{
	if (!HOST_DECODES_X86)
		skip_because("this host cannot decode x86 code");
	build_pt_buffer(b, -1, 0, pt_bytes(words));
	return builder_save(b, AS_FILE);
}

static const char *traced(const char *words)
{
	return saved(pt_builder_new(), words);
}

TEST(branches_have_the_time_of_their_packet)
{
	const char *path =
		traced("TT psb:3e8 pge:1000 mtc:d TTT mtc:e TTN mtc:f pgd tsc:7d0 pge:100c tip:1011 fup:1018 pgd");
	assert_text(
		script(path, "--itrace=cr", "--ns", "-F", "time,flags,ip,addr"),
		"0.000001000: " BEGIN "0.000001000: call 1002 => 1011\n0.000001000: call 1012 => 1018\n"
		"0.000001040: return 101a => 1017\n0.000001040: return 1017 => 1007\n0.000001040: call 1002 => 1011\n"
		"0.000001040: call 1012 => 1018\n0.000001120: return 101a => 1017\n0.000001120: return 1017 => 1007\n"
		"0.000001200: tr end syscall 100a => 0\n0.000002000: tr strt jmp 0 => 100c\n"
		"0.000002000: call 1012 => 1018\n0.000002000: tr end async 1018 => 0\n");
	assert_text(script(path, "--itrace=bs11", "-F", "ip,addr"),
		    "0 => 100c\n100d => 1011\n1012 => 1018\n1018 => 0\n");
	assert_text(script(path, "--itrace=iq", "-F", "ip"), "1000\n100c\n1011\n1018\n");
	assert_text(script(path, "--no-itrace"), "");
	assert_int_equal(run_perfsift("script", "-i", path, "--itrace=bd").status, 2);
}

TEST(cycles_count_at_the_speed_of_the_bus_ratio)
{
	const char *path = saved(pt_builder_new(.cycles = true), "psb:3e8 cbr:28 pge:1007 cyc:64 T cyc:c8 T");
	assert_text(script(path, "--itrace=b", "--ns", "-F", "time,ip,ipc"),
		    "0.000001000: 0\n0.000001050: 1008 IPC: 0.02 (2/100)\n0.000001050: 1002\n0.000001050: 1012\n"
		    "0.000001150: 101a IPC: 0.03 (6/200)\n");
}

TEST(instructions_come_by_period_with_calls_and_last_branches)
{
	const char *path = traced("psb:3e8 pge:1000 TTN pgd");
	assert_text(script(path, "--itrace=i1i", "-F", "ip"),
		    "1000\n1001\n1002\n1011\n1012\n1018\n101a\n1017\n1007\n1008\n100a\n");
	assert_text(script(path, "--itrace=i6ig", "-F", "period,ip"), "6\n1018\n1017\n1007\n\n");
	assert_text(script(path, "--itrace=i6ig2", "-F", "ip"), "\n1018\n1017\n\n");
	assert_text(script(path, "--itrace=i7il2", "-F", "brstack"),
		    "0x1012/0x1018/-/-/-/0//- 0x1002/0x1011/-/-/-/0//-\n");
	/* An instruction counts as a tick, so the periods end at 1004 and 1008. */
	assert_text(script(path, "--itrace=i4t", "-F", "period,ip"), "4 1011\n4 1017\n");
	assert_text(script(traced("psb:3e8 x:9902 pge:1018 tip:1000"), "--itrace=i1i", "-F", "ip"),
		    "1018\n1019\n101a\n");
	assert_text(script(traced("psb:3e8,1001 TTT psb:4e8,1018 T"), "--itrace=iqq", "-F", "ip"), "1001\n1018\n");
}

TEST(a_tip_may_follow_the_outcomes_of_later_branches)
{
	assert_text(branches(traced("psb:3e8 pge:100c T tip16:1007")),
		    "tr strt jmp 0 => 100c\njmp 100d => 1007\njcc 1008 => 1001\n");
}

TEST(a_gap_is_told_and_counted_and_has_no_flow)
{
	const char *overflow = traced("psb:3e8 pge:1000 TT ovf tsc:7d0 fup:1018 tip:1017");
	assert_text(branches(overflow),
		    BEGIN LAP ERROR("1000",
				    "0x1007 code 7: Overflow packet") "tr strt jmp 0 => 1018\nreturn 101a => 1017\n");
	assert_text(script(overflow, "--itrace=e-o"), "");
	assert_contains(run_perfsift("report", "--stdio", "--symfs", pt_root(), "-i", overflow).err,
			"has 1 gap where the CPU could not keep up");
	assert_text(branches(traced("psb:3e8 pge:100c tip:5000 TT tip16:1007 tip:1007 T")),
		    "tr strt jmp 0 => 100c\njmp 100d => 5000\n" ERROR(
			    "1004",
			    "0x5000 code 5: Failed to get instruction") "tr strt jmp 0 => 1007\njcc 1008 => 1001\n");
	assert_contains(branches(traced("psb:3e8 pge:1007 tip:1000")), "ip 0x1008 code 6");
	assert_contains(branches(traced("psb:3e8 pge:1018 T")), "ip 0x101a code 6");
	assert_contains(branches(traced("psb:3e8 pge:100f T")), "ip 0x100f code 10");
	assert_text(branches(traced("psb:3e8 pge:1000 x:05 tip:1000 psb:3e8,1007 T")),
		    BEGIN ERROR("1000", "0x1000 code 3: Bad packet") "jcc 1008 => 1001\n");
}

/* Departures: perf follows the outcomes, and takes the interrupt's target for that of the next indirect branch. */
TEST(no_flow_is_made_of_packets_that_tell_of_none)
{
	assert_text(branches(traced("psb:3e8 pge:1000 fup:1000 pgd TT")),
		    BEGIN "tr end async 1000 => 0\n" ERROR("1000", "0 code 6: Trace doesn't match instruction"));
	assert_text(script(traced("psb:3e8 pge:5000 T fup:1000 tip:1007"), "--itrace=b", "-F", "flags,ip,addr"),
		    "tr strt jmp 0 => 5000\n" BEGIN "hw int 1000 => 1007\n");
}

TEST(the_flow_is_not_followed_across_lost_data)
{
	struct builder *b = pt_builder_new();
	b->now = 1500;
	pack_words(begin_record(b, RECORD_AUX, 0), WORDS(0, pt_bytes("psb:3e8 pge:1000").size, AUX_TRUNCATED));
	end_record(b, 7, 7);
	assert_text(branches(saved(b, "psb:3e8 pge:1000 TT psb:7d0,1007 T")),
		    BEGIN "instruction trace error type 1 time 0.000001500 cpu 0 pid 7 tid 7 ip 0 code 8: Lost trace "
			  "data\njcc 1008 => 1001\n");
}

TEST(events_are_where_their_fup_says)
{
	const char *path = traced(
		"x:0000 psb:3e8 pge:1000 x:02920a000000 fup:1001 x:9921 fup:1011 x:9922 fup:1018 tip:1007 cbr:1e");
	/* A departure: perf gives the first PSB the offset 0. */
	assert_text(script(path, "--itrace=wpx", "-F", "event,synth,ip"),
		    "psb: psb offs: 0x2 0\ncbr: cbr: 20 freq: 1000 MHz (100%) 0\nptwrite: IP: 1 payload: 0xa 1001\n"
		    "transactions: 1011\ntransactions: 1018\ncbr: cbr: 30 freq: 1500 MHz (150%) 1007\n");
	assert_contains(branches(path), "tx abrt 1018 => 1007\n");
}

TEST(snapshots_are_joined_where_they_overlap)
{
	struct builder *b = pt_builder_new(.snapshot = true);
	build_pt_buffer(b, -1, 0, pt_bytes("TT psb:3e8,1001 TTT psb:4e8,1001 T"));
	build_pt_buffer(b, -1, 0, pt_bytes("TTT psb:4e8,1001 T T"));
	assert_text(branches(saved(b, "TTT psb:9e8,1007 T")), LAP "jcc 1008 => 1001\n" LAP "jcc 1008 => 1001\n");
}

static void build_switch(struct builder *b, uint64_t time, int32_t cpu, int32_t next)
{
	b->now = time;
	b->cpu = cpu;
	struct packer *record = begin_record(b, RECORD_SWITCH_CPU_WIDE, MISC_SWITCH_OUT);
	pack_s32(record, next);
	pack_s32(record, next);
	end_record(b, 0, 0);
}

/* A departure: perf forgets them. */
TEST(a_thread_takes_its_calls_to_another_cpu)
{
	traced("");
	struct builder *b = pt_builder_new(.per_cpu = true);
	build_fork(b, 8, 8, 7, 7);
	build_switch(b, 900, 1, 7);
	build_switch(b, 1900, 1, 8);
	build_switch(b, 2900, 0, 7);
	b->now = 2950;
	build_comm(b, 7, 7, "later");
	build_pt_buffer(b, 0, 0, pt_bytes("psb:bb8 pge:101a tip:1017"));
	build_pt_buffer(b, 1, 0, pt_bytes("psb:3e8 pge:1011 fup:1018 pgd tsc:7d0 pge:1008 N"));
	for (enum form form = AS_FILE; form <= AS_COMPRESSED_PIPE; form++)
		assert_text(squeeze(perfsift_output_from(builder_save(b, form), "script", "-i", "-", "--symfs",
							 pt_root(), "--itrace=i1ig", "-F", "comm,tid,cpu,ip")),
			    "demo 7 [001]\n1011\n\ndemo 7 [001]\n1012\n\ndemo 8 [001]\n1008\n\nlater 7 "
			    "[000]\n101a\n1017\n\n");
}

TEST(code_comes_from_a_kcore_or_a_jitdump)
{
	struct builder *b = pt_builder_new();
	build_kernel(b, KERNEL, 0x1000);
	saved(b, "psb:3e8 pge:100a tip:ffff81000007 T");
	assert_contains(run_perfsift("script", "--symfs", pt_root(), "-i", builder_save(b, AS_FILE)).err,
			"record with --kcore");
	write_bytes(temp_path("kept/kcore_dir/kcore"), pt_program_file(KERNEL));
	write_text(temp_path("kept/kcore_dir/kallsyms"), "ffffffff81000000 T _text\nffffffff81001000 T _etext\n");
	builder_save_as(b, AS_FILE, temp_path("kept/data"));
	assert_contains(branches(temp_path("kept")),
			"syscall 100a => ffffffff81000007\njcc ffffffff81000008 => ffffffff81000001\n");

	b = pt_builder_new();
	build_on_this_host(b);
	struct packer *dump = build_feature(builder_new(LITTLE), FEATURE_CMDLINE);
	pack_words(dump, WORDS(0x14a695444, 40 | (uint64_t)EM_X86_64 << 32, BIT(32) * 7, 0, 0));
	pack_words(dump,
		   WORDS((64 + pt_program.size) << 32, 2, BIT(32) * 7 + 7, 0x9000, 0x9000, pt_program.size, 1, 'f'));
	pack_bytes(dump, pt_program);
	write_bytes(temp_path("pt/jit-7.dump"), packer_bytes(dump));
	build_mmap(b, .pid = 7, .start = 0x8000, .length = 0x1000, .path = "/jit-7.dump");
	build_mmap(b, .pid = 7, .start = 0x9000, .length = 0x1000, .path = "//anon");
	assert_text(script(saved(b, "psb:3e8,9007 T"), "--itrace=b", "-F", "ip,sym,addr"), "9008 f => 9001 f\n");
}

TEST(the_dump_shows_each_packet)
{
	assert_contains(
		squeeze(perfsift_output("report", "-D", "-i",
					traced("TN tip16:1234 pgd cyc:75bcd15 x:0243818283848586 x:9905 x:05"))),
		"size 24 bytes\n. 00000000: 0c TNT TN (2)\n. 00000001: 2d 34 12 TIP 0x1234\n. 00000004: 01 TIP.PGD no "
		"ip\n"
		". 00000005: af d1 79 d7 02 CYC 0x75bcd15\n. 0000000a: 02 43 81 82 83 84 85 86 PIP 0x4342c241c140 "
		"(NR=1)\n"
		". 00000012: 99 05 MODE.Exec IF:1 64\n. 00000014: 05 Bad packet!\n. 00000015: 00 00 00 PAD\n");
}

struct player {
	struct out trace, truth;
	uint64_t random, time;
	char outcomes[48];
	size_t last_psb;
};

static uint32_t random_below(struct player *player, uint32_t limit)
{
	return (uint32_t)(hash_u64(hash_u64(++player->random)) % limit);
}

static void flush_outcomes(struct player *player)
{
	put_pt(&player->trace, "%s", player->outcomes);
	memset(player->outcomes, 0, sizeof player->outcomes);
}

static void play_outcome(struct player *player, bool taken)
{
	player->outcomes[strlen(player->outcomes)] = taken ? 'T' : 'N';
	if (strlen(player->outcomes) == sizeof player->outcomes - 1 || !random_below(player, 6)) {
		flush_outcomes(player);
		player->time += 80;
		put_pt(&player->trace, "mtc:%" PRIx64, player->time / 80 & 0xff);
	}
}

/* Within the innermost call, a PSB or an interrupt may come. */
static void play_lap(struct player *player)
{
	bool syncs = player->trace.size - player->last_psb > 3000, pauses = !random_below(player, 1500);
	out_text(&player->truth, CALLS);
	if (syncs || pauses)
		flush_outcomes(player);
	if (syncs) {
		player->last_psb = player->trace.size;
		put_pt(&player->trace, "psb:%" PRIx64 ",1018 tip16:1017 tip16:1007", player->time += 80);
	} else if (pauses) {
		put_pt(&player->trace, "fup:101a pgd pge:101a");
		out_text(&player->truth, "tr end async 101a => 0\ntr strt jmp 0 => 101a\n");
	}
	for (uint32_t i = 0; i < 2 && !syncs; i++)
		play_outcome(player, true);
	bool again = random_below(player, 1500);
	play_outcome(player, again);
	out_text(&player->truth, "return 101a => 1017\nreturn 1017 => 1007\n");
	out_text(&player->truth,
		 again ? "jcc 1008 => 1001\n" : "tr end syscall 100a => 0\ntr strt jmp 0 => 100c\njmp 100d => 1001\n");
	if (!again) {
		flush_outcomes(player);
		put_pt(&player->trace, "pgd pge:100c tip16:1001");
	}
}

TEST(a_long_random_path_is_decoded_alike_by_any_number_of_threads)
{
	struct player player = { .random = 1, .time = 8000 };
	struct builder *b = pt_builder_new();
	put_pt(&player.trace, "psb:1f40,1001");
	for (size_t lap = 1, offset = 0; lap <= 16000; lap++) {
		play_lap(&player);
		if (lap % 4000)
			continue;
		flush_outcomes(&player);
		build_pt_buffer(
			b, -1, offset,
			(struct span){ (const uint8_t *)player.trace.data + offset, player.trace.size - offset });
		offset = player.trace.size;
	}
	const char *path = saved(b, "");
	assert_text(script(path, "--itrace=be", "-F", "flags,ip,addr", "--jobs=1"), out_string(&player.truth));
	assert_text(script(path, "--itrace=be", "-F", "flags,ip,addr", "--jobs=4"), out_string(&player.truth));

	/* Only without last branches are the runs between samples summed up. */
	const char *samples = script(path, "--itrace=i16384tyg", "--ns", "-F", "time,period,event,ip", "--jobs=4");
	assert_true(count_occurrences(samples, "instructions") > 10);
	assert_text(samples, script(path, "--itrace=i16384tygl1", "--ns", "-F", "time,period,event,ip", "--jobs=1"));
	out_free(&player.trace);
	out_free(&player.truth);
}

TEST(a_report_has_the_callers_that_the_trace_shows)
{
	struct builder *b = pt_builder_new();
	uint32_t event = build_event(b, "faults");
	build_sample(b, event, .pid = 7, .ip = PT_INNER, .time = 1500);
	const char *path = saved(b, "psb:3e8 pge:1011 fup:1018 pgd tsc:7d0 pge:1018 tip:1017");
	assert_contains(report(path, "-g", "flat"), "100.00% 0.00% [.] 0x0000000000001017\n");
	/* A departure: perf ignores these chains. */
	assert_contains(report(traced("psb:3e8 pge:1012 fup:101a pgd"), "-g", "none", "--itrace=i2ig"),
			"100.00% 0.00% [.] 0x0000000000001017\n");
	assert_null(strstr(report(path, "-g", "none"), "0x0000000000001017"));
	assert_contains(report(path, "-g", "none"), "100.00% 100.00% [.] 0x0000000000000118\n");
}

TEST(without_times_a_thread_s_trace_comes_before_its_exit)
{
	struct builder *b = pt_builder_new(.timeless = true);
	build_fork(b, 7, 8, 7, 7);
	build_exit(b, 7, 8);
	build_aux(b, (struct aux_piece){ .index = 1, .tid = 8, .cpu = -1 }, pt_bytes("psb:0,1007 T"));
	const char *path = saved(b, "psb:0,100c tip:1000");
	assert_text(script(path, "--itrace=b", "-F", "tid,ip"), "8 1008\n7 100d\n");
	assert_contains(script(path, "--itrace=b", "-F", "tid,ip", "--show-task-events"), "8 1008\n8 PERF_RECORD_EXIT");
}

TEST(without_any_time_a_period_counts_instructions_across_sections)
{
	struct builder *b = pt_builder_new(.timeless = true);
	AUTO(out_free) struct out trace = { 0 };
	for (uint32_t i = 0; i < 20000; i++)
		put_pt(&trace, i % 3000 ? "TTT" : "psb:0,1001 TTT");
	build_pt_buffer(b, -1, 0, (struct span){ (const uint8_t *)trace.data, trace.size });
	assert_text(script(saved(b, ""), "--itrace=i65536t", "-F", "period"), "65535\n65536\n");
}

TEST(last_branches_stay_with_their_cpu)
{
	traced("");
	struct builder *b = pt_builder_new(.per_cpu = true);
	build_switch(b, 900, 1, 7);
	build_switch(b, 2900, 0, 7);
	build_pt_buffer(b, 0, 0, pt_bytes("psb:bb8 pge:101a tip:1017"));
	build_pt_buffer(b, 1, 0, pt_bytes("psb:3e8 pge:1012 fup:1018 pgd"));
	assert_text(script(builder_save(b, AS_FILE), "--itrace=i1il", "-F", "brstack"),
		    "0x0/0x1012/-/-/-/0//-\n0x0/0x101a/-/-/-/0//-\n");
}

TEST(without_a_nominal_ratio_the_bus_runs_at_100_mhz)
{
	assert_contains(script(saved(pt_builder_new(.without_nominal_ratio = true), "psb:3e8"), "--itrace=p"),
			"cbr: 20 freq: 2000 MHz (200%)");
	/* A departure: perf takes a TSC that it knows nothing of for 1 GHz. */
	assert_contains(script(saved(pt_builder_new(.without_nominal_ratio = true, .without_clock = true), "psb:3e8"),
			       "--itrace=p"),
			"cbr: 20 freq: 2000 MHz 0 ");
}

TEST(code_that_was_walked_is_not_taken_for_another_process_s)
{
	traced("");
	struct builder *b = pt_builder_new(.per_cpu = true);
	build_switch(b, 900, 0, 7);
	build_switch(b, 1900, 0, 0);
	build_pt_buffer(b, 0, 0, pt_bytes("psb:3e8 pge:1007 TTT TTT tsc:7d0 TTT"));
	assert_contains(script(builder_save(b, AS_FILE), "--itrace=be", "-F", "tid,ip"), "tid 0 ip 0x1001 code 5");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(branches_have_the_time_of_their_packet),
		cmocka_unit_test(cycles_count_at_the_speed_of_the_bus_ratio),
		cmocka_unit_test(instructions_come_by_period_with_calls_and_last_branches),
		cmocka_unit_test(a_tip_may_follow_the_outcomes_of_later_branches),
		cmocka_unit_test(a_gap_is_told_and_counted_and_has_no_flow),
		cmocka_unit_test(no_flow_is_made_of_packets_that_tell_of_none),
		cmocka_unit_test(the_flow_is_not_followed_across_lost_data),
		cmocka_unit_test(events_are_where_their_fup_says),
		cmocka_unit_test(snapshots_are_joined_where_they_overlap),
		cmocka_unit_test(a_thread_takes_its_calls_to_another_cpu),
		cmocka_unit_test(code_comes_from_a_kcore_or_a_jitdump),
		cmocka_unit_test(the_dump_shows_each_packet),
		cmocka_unit_test(a_long_random_path_is_decoded_alike_by_any_number_of_threads),
		cmocka_unit_test(a_report_has_the_callers_that_the_trace_shows),
		cmocka_unit_test(without_times_a_thread_s_trace_comes_before_its_exit),
		cmocka_unit_test(without_any_time_a_period_counts_instructions_across_sections),
		cmocka_unit_test(last_branches_stay_with_their_cpu),
		cmocka_unit_test(without_a_nominal_ratio_the_bus_runs_at_100_mhz),
		cmocka_unit_test(code_that_was_walked_is_not_taken_for_another_process_s),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
