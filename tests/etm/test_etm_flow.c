/* Traces that are written here by the ETMv4 and ETE specifications. The expected flow is that of their construction. */
#include "support/etm_trace.h"

static struct out trace;

/* One instruction a line, from 0x1000 on. */
static struct builder *with_program(struct builder *builder)
{
	build_comm(builder, 7, 7, "demo");
	build_etm_code(builder, 7, 0x1000,
		       CODE(A64_NOP,	  /* 1000 */
			    A64_BL(0x1c), /* 1004 */
			    A64_NOP,	  /* 1008 */
			    A64_BNE(-12), /* 100c */
			    A64_SVC,	  /* 1010 */
			    A64_ISB,	  /* 1014 */
			    A64_WFI,	  /* 1018 */
			    A64_BR,	  /* 101c */
			    A64_NOP,	  /* 1020 */
			    A64_RET,	  /* 1024 */
			    A64_NOP,	  /* 1028 */
			    A64_ERET /* 102c */));
	return builder;
}

#define demo(...) with_program(etm_builder_new(LITTLE, __VA_ARGS__))

static struct outcome script(struct builder *builder, const char *letters, const char *fields)
{
	if (trace.size)
		build_etm_buffer(builder, &trace, .tid = 7);
	struct outcome outcome = run_perfsift("script", textf("--itrace=%s", letters), "-F", fields, "--ns", "-i",
					      builder_save(builder, AS_FILE));
	assert_int_equal(outcome.status, 0);
	outcome.out = squeeze(outcome.out);
	return outcome;
}

static const char *branches(struct builder *builder)
{
	return script(builder, "b", "flags,ip,addr").out;
}

/* A call, its return, and the branch back. */
static void put_round(const char *last_atom)
{
	put_etm_atoms(&trace, "EE");
	put_etm_address(&trace, 0x1008);
	put_etm_atoms(&trace, last_atom);
}

#define BEGIN "tr strt jmp 0 => 1000\n"
#define CALL_AND_RETURN "call 1004 => 1020\nreturn 1024 => 1008\n"

TEST(every_version_and_byte_order_gives_the_same_flow)
{
	for (uint32_t kind = 0; kind < 4; kind++) {
		struct builder *builder = with_program(
			etm_builder_new(kind == 3 ? BIG : LITTLE, .first_version = kind == 1, .ete = kind == 2));
		put_etm_start(&trace, 0x1000, 7);
		put_round("E");
		put_round("N");
		assert_text(branches(builder), BEGIN CALL_AND_RETURN "jcc 100c => 1000\n" CALL_AND_RETURN);
		assert_text(script(builder, "i5i", "period,ip").out, "5 1008\n5 1024\n");
		assert_text(script(builder, "i5ns", "period,ip").out, "5 1008\n5 1024\n");
		assert_text(squeeze(perfsift_output_from(builder_save(builder, AS_PIPE), "script", "--itrace=i5i", "-F",
							 "ip", "-i", "-")),
			    "1008\n1024\n");
	}
}

TEST(exceptions_lead_to_their_handler_and_back)
{
	struct builder *builder = demo();
	put_etm_start(&trace, 0x1008, 7);
	put_etm_exception(&trace, ETM_IRQ, 0x100c);
	put_etm_address(&trace, 0x1028);
	put_etm_atoms(&trace, "E");
	put_etm_address(&trace, 0x100c);
	put_etm_atoms(&trace, "N");
	put_etm_exception(&trace, ETM_CALL, 0x1014);
	put_etm_address(&trace, 0x1028);
	put_etm_atoms(&trace, "E");
	put_etm_address(&trace, 0x1014);
	put_etm_atoms(&trace, "E");
	put_etm_exception(&trace, ETM_DATA_FAULT, 0x101c);
	put_etm_start(&trace, 0x1000, 7);
	put_etm_atoms(&trace, "E");
	assert_text(branches(builder), "tr strt jmp 0 => 1008\nhw int 1008 => 1028\niret 102c => 100c\n"
				       "syscall 1010 => 1028\nsysret 102c => 1014\ntr end int 1018 => 0\n" BEGIN);
}

TEST(a_call_just_before_an_interrupt_is_kept)
{
	struct builder *builder = demo();
	put_etm_start(&trace, 0x1000, 7);
	put_etm_atoms(&trace, "E");
	put_etm_exception(&trace, ETM_IRQ, 0x1020);
	put_etm_address(&trace, 0x1028);
	put_etm_atoms(&trace, "E");
	assert_text(branches(builder), BEGIN "call 1004 => 1020\nhw int 1020 => 1028\n");
}

TEST(an_indirect_jump_is_no_return_and_waits_are_atoms_if_the_unit_says_so)
{
	for (int ete = 0; ete < 2; ete++) {
		struct builder *builder = demo(.ete = ete);
		put_etm_start(&trace, 0x1014, 7);
		put_etm_atoms(&trace, ete ? "EEE" : "EE");
		put_etm_address(&trace, 0x1000);
		put_etm_atoms(&trace, "E");
		assert_text(branches(builder), "tr strt jmp 0 => 1014\njmp 101c => 1000\n");
	}
}

TEST(tracing_may_stop_after_a_branch_that_was_not_taken)
{
	struct builder *builder = demo();
	put_etm_start(&trace, 0x1008, 7);
	put_etm_atoms(&trace, "N");
	put_etm_start(&trace, 0x1000, 7);
	put_etm_atoms(&trace, "E");
	assert_text(branches(builder), "tr strt jmp 0 => 1008\ntr end jcc 100c => 0\n" BEGIN);
}

TEST(missing_code_is_a_gap_and_no_branch)
{
	struct builder *builder = demo();
	build_mmap(builder, .pid = 7, .start = 0x8000, .length = 0x1000, .path = "/absent/libgone.so");
	put_etm_start(&trace, 0x1020, 7);
	put_etm_atoms(&trace, "E");
	put_etm_address(&trace, 0x8000);
	put_etm_atoms(&trace, "ENE");
	put_etm_address(&trace, 0x1000);
	put_etm_atoms(&trace, "E");
	struct outcome outcome = script(builder, "b", "flags,ip,addr");
	assert_text(outcome.out, "tr strt jmp 0 => 1020\ntr end return 1024 => 0\n" BEGIN);
	assert_contains(outcome.err, "1 gap where it needs the code of /absent/libgone.so");
}

TEST(overflows_bad_packets_and_wrong_code_are_counted_gaps)
{
	const struct {
		struct span bytes;
		const char *cause;
	} cases[] = { { BYTES(0x00, 0x05), "could not keep up" },
		      { BYTES(0x84), "no packets" },
		      { BYTES(0xf6), "does not fit" } };
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct builder *builder = demo();
		put_etm_start(&trace, 0x1000, 7);
		put_etm_atoms(&trace, "E");
		out_bytes(&trace, cases[i].bytes.data, cases[i].bytes.size);
		put_etm_atoms(&trace, "EEE");
		put_etm_sync(&trace);
		put_etm_address_in(&trace, 0x1000, 7);
		put_etm_atoms(&trace, "E");
		struct outcome outcome = script(builder, "b", "flags,ip,addr");
		assert_text(outcome.out, BEGIN "tr end call 1004 => 0\n" BEGIN);
		assert_contains(outcome.err, cases[i].cause);
		assert_lacks(script(builder, "cr", "ip").out, "error");
		assert_contains(script(builder, "e", "ip").out, "instruction trace error");
	}
}

TEST(only_what_is_committed_counts)
{
	struct builder *builder = demo(.speculation = 8);
	put_etm_start(&trace, 0x1000, 7);
	put_round("N");
	put_etm_atoms(&trace, "EE");
	put_etm(&trace, 0x2f, 2); /* cancel two, and the N was mispredicted */
	put_round("E");
	put_etm(&trace, 0x2d, 5); /* commit five */
	assert_text(script(builder, "i1i", "ip").out, "1000\n1004\n1020\n1024\n1008\n100c\n1000\n1004\n1020\n1024\n");
}

TEST(a_source_address_stands_for_the_atoms_up_to_it)
{
	struct builder *builder = demo(.ete = true);
	put_etm_start(&trace, 0x1008, 7);
	put_etm(&trace, 0xb4, 0x1c >> 2);
	put_etm_address(&trace, 0x1000);
	put_etm_atoms(&trace, "E");
	assert_text(script(builder, "i1i", "ip").out, "1008\n100c\n1010\n1014\n1018\n101c\n1000\n1004\n");
	/* A departure: perf may never end. */
	assert_int_equal(
		count_occurrences(perfsift_output("script", "--insn-trace", "-i", builder_save(builder, AS_FILE)),
				  "insn:"),
		8);
}

TEST(arm_and_thumb_call_each_other)
{
	struct builder *builder = etm_builder_new(LITTLE);
	build_comm(builder, 7, 7, "demo");
	build_etm_code(builder, 7, 0x1000,
		       CODE(0xe1a00000, /* 1000 nop */
			    0xfa000001, /* 1004 blx 1010 */
			    0x1afffffc, /* 1008 bne 1000 */
			    0xe12fff1e, /* 100c bx lr */
			    0xf7ffbf00, /* 1010 nop; 1012 blx 100c */
			    0xd1fbeffc, /* 1016 bne 1010 */
			    0xbf00bd00 /* 1018 pop {pc} */));
	put_etm_sync(&trace);
	put_etm(&trace, 0x04, 0x82, 0x00, 0x08, 0, 0, 0xa0, 7, 0, 0, 0);
	put_etm_atoms(&trace, "EEE");
	put_etm(&trace, 0x9b, 0x16 >> 1, 0x10, 0, 0);
	put_etm_atoms(&trace, "NE");
	put_etm(&trace, 0x9a, 0x08 >> 2, 0x08, 0, 0);
	put_etm_atoms(&trace, "EE");
	assert_text(branches(builder), BEGIN "call 1004 => 1010\ncall 1012 => 100c\nreturn 100c => 1016\n"
					     "return 1018 => 1008\njcc 1008 => 1000\n");
	assert_text(script(builder, "i1i", "ip").out, "1000\n1004\n1010\n1012\n100c\n1016\n1018\n1008\n1000\n1004\n");
}

TEST(timestamps_order_the_cpus_and_contexts_name_the_threads)
{
	for (int own_clock = 0; own_clock < 2; own_clock++) {
		struct builder *builder = demo(.cpus = 2, .config = WITH_TIME | WITH_VMID, .own_clock = own_clock);
		build_fork(builder, 7, 8, 7, 7);
		for (int32_t cpu = 0; cpu < 2; cpu++) {
			for (int32_t turn = 0; turn < 2; turn++) {
				put_etm_start(&trace, 0x1000, 7 + (cpu ^ turn));
				put_etm_atoms(&trace, "E");
				put_etm_time(&trace, (uint64_t)(100 + 20 * turn - 10 * cpu));
			}
			build_etm_buffer(builder, &trace, cpu, 7);
		}
		assert_text(script(builder, own_clock ? "i2iT" : "i2i", "tid,cpu,time").out,
			    "8 [001] 0.000000090:\n7 [000] 0.000000100:\n7 [001] 0.000000110:\n8 [000] 0.000000120:\n");
		if (own_clock)
			assert_text(script(builder, "i4i", "cpu,time").out, "[000] 0.000001000:\n[001] 0.000002000:\n");
	}
}

TEST(a_thread_has_one_buffer_whatever_its_cpu)
{
	struct builder *builder = demo(.cpus = 2);
	AUTO(out_free) struct out frames = { 0 };
	uint64_t offset = 0;
	for (int32_t cpu = 0; cpu < 2; cpu++) {
		put_etm_start(&trace, cpu ? 0x1020 : 0x1000, 7);
		put_etm_atoms(&trace, "E");
		put_etm_frames(&frames, &trace, &(uint8_t){ ETM_TRACE_ID(cpu) }, 1, 1);
		offset = build_etm_buffer(builder, &frames, cpu, 7, offset, .framed = true, .per_thread = true);
	}
	assert_text(script(builder, "i1i", "tid,ip").out, "7 1000\n7 1004\n7 1020\n7 1024\n");
}

TEST(the_kernel_may_choose_the_trace_id)
{
	struct builder *builder = demo();
	AUTO(out_free) struct out frames = { 0 };
	build_record(builder, RECORD_AUX_OUTPUT_HW_ID, 0, WORDS(BIT(56) | 0xabcd00 | 3));
	put_etm_start(&trace, 0x1000, 7);
	put_etm_atoms(&trace, "E");
	put_etm_frames(&frames, &trace, &(uint8_t){ 3 }, 1, 1);
	build_etm_buffer(builder, &frames, .tid = 7, .framed = true);
	assert_text(script(builder, "i1i", "ip").out, "1000\n1004\n");
	const char *dump = perfsift_output("report", "-D", "-i", builder_save(builder, AS_FILE));
	assert_lacks(dump, "ATTR");
	assert_contains(dump, "\tTRCAUTHSTATUS\t\t       cc\n\tTS_SOURCE\t\t       1\n");
	assert_contains(dump, "\n. ... CoreSight ETMV4I Trace data: size 0x30 bytes\n\tIdx:0; ID:3;\tI_ASYNC");
}

TEST(snapshots_that_overlap_count_once)
{
	enum { OVERWRITTEN = 2 };
	struct builder *builder = demo();
	AUTO(out_free) struct out both = { 0 };
	for (uint64_t offset = 0, start = 0x1000; start <= 0x1020; start += 0x20) {
		put_etm_start(&trace, start, 7);
		put_etm_atoms(&trace, "E");
		out_append(&both, &trace);
		offset = build_etm_buffer(builder, &trace, .tid = 7, offset, OVERWRITTEN);
	}
	build_aux(builder, (struct aux_piece){ .reference = 1, .tid = -1 },
		  (struct span){ (uint8_t *)both.data, both.size });
	assert_text(script(builder, "i1i", "ip").out, "1000\n1004\n1020\n1024\n");
}

TEST(a_branch_stack_ends_where_tracing_does)
{
	struct builder *builder = demo();
	for (int turn = 0; turn < 2; turn++) {
		put_etm_start(&trace, 0x1000, 7);
		put_round("E");
	}
	const char *stack = "6 100c 0x1024/0x1008/-/-/-/0//- 0x1004/0x1020/-/-/-/0//-\n";
	assert_text(script(builder, "i100il", "period,ip,brstack").out, textf("%s%s", stack, stack));
}

enum { WORDS_OF_CODE = 200, CPUS = 3, STEPS = 30000 };

static void make_random_code(uint32_t *code, uint64_t *seed)
{
	for (int32_t i = 0; i < WORDS_OF_CODE; i++) {
		int32_t distance = 4 * ((int32_t)(next_random(seed) % WORDS_OF_CODE) - i);
		const uint32_t choices[] = { A64_NOP,
					     A64_NOP,
					     A64_ISB,
					     A64_BNE(distance),
					     A64_BNE(distance),
					     A64_RET,
					     A64_BLR,
					     A64_BR,
					     distance > 0 ? A64_BL(distance) : A64_RET };
		code[i] = i + 1 < WORDS_OF_CODE ? choices[next_random(seed) % COUNT_OF(choices)] : A64_RET;
	}
}

/* Runs the code, with a unit that has a return stack of 4 and synchronises now and then. */
static void run_at_random(const uint32_t *code, int32_t cpu, struct out *bytes, struct out *truth, uint64_t *seed)
{
	uint64_t returns[4], at = 0x1000;
	uint32_t depth = 0, top = 0;
	put_etm_start(bytes, at, 7);
	out_printf(truth, "[%03d] 0 => 1000\n", cpu);
	for (uint32_t step = 0; step < STEPS; step++) {
		uint32_t word = code[(at - 0x1000) / 4];
		bool indirect = word == A64_RET || word == A64_BR || word == A64_BLR, maybe = word >> 24 == 0x54;
		bool taken = word != A64_NOP && word != A64_ISB && (!maybe || next_random(seed) % 2);
		uint64_t target =
			at + (uint64_t)(int64_t)(maybe ? (int32_t)(word << 8) >> 13 : (int32_t)(word << 6) >> 6) * 4;
		if (word != A64_NOP)
			put_etm_atoms(bytes, taken || !maybe ? "E" : "N");
		if (indirect && depth && word == A64_RET) {
			target = returns[top-- % 4];
			depth--;
		} else if (indirect) {
			put_etm_address(bytes, target = 0x1000 + 4 * (next_random(seed) % WORDS_OF_CODE));
		}
		if (word == A64_BLR || word >> 26 == 0x25) {
			returns[++top % 4] = at + 4;
			depth = MIN(depth + 1, 4);
		}
		if (taken)
			out_printf(truth, "[%03d] %llx => %llx\n", cpu, (long long)at, (long long)target);
		at = taken ? target : at + 4;
		if (word != A64_NOP && next_random(seed) % 200 == 0) {
			put_etm_sync(bytes);
			put_etm_address_in(bytes, at, 7);
			depth = 0;
		}
	}
	/* One more block, which the trace ends with. */
	put_etm_atoms(bytes, "E");
}

TEST(random_programs_are_followed_through_shared_frames_and_sections)
{
	for (uint64_t round = 0, seed = 1; round < 4; round++) {
		struct builder *builder = etm_builder_new(LITTLE, .cpus = CPUS, .config = WITH_RETURN_STACK);
		AUTO(out_free) struct out truth = { 0 }, frames = { 0 };
		struct out traces[CPUS] = { 0 };
		uint32_t code[WORDS_OF_CODE];
		bool framed = round % 2;
		make_random_code(code, &seed);
		build_comm(builder, 7, 7, "demo");
		build_etm_code(builder, 7, 0x1000, code, WORDS_OF_CODE);
		for (int32_t cpu = 0; cpu < CPUS; cpu++) {
			run_at_random(code, cpu, &traces[cpu], &truth, &seed);
			builder->cpu = cpu;
			build_record(builder, RECORD_ITRACE_START, 0, WORDS(7 | UINT64_C(7) << 32));
			if (!framed)
				build_etm_buffer(builder, &traces[cpu], cpu, 7);
		}
		put_etm_frames(&frames, traces, (const uint8_t[]){ 0x10, 0x12, 0x14 }, CPUS, seed);
		if (framed)
			build_etm_buffer(builder, &frames, 1, 7, .framed = true);
		assert_text(script(builder, "b", "cpu,ip,addr").out, out_string(&truth));
		for (size_t cpu = 0; cpu < CPUS; cpu++)
			out_free(&traces[cpu]);
	}
}

TEST(a_branch_comes_before_the_instructions_that_it_leads_to)
{
	struct builder *builder = demo();
	put_etm_start(&trace, 0x1000, 7);
	put_etm_atoms(&trace, "EE");
	assert_text(script(builder, "bi1i", "event,ip").out,
		    "branches: 0\ninstructions: 1000\ninstructions: 1004\nbranches: 1004\ninstructions: "
		    "1020\ninstructions: 1024\n");
}

TEST(an_unlinked_branch_in_kernel_code_is_not_followed)
{
	const uint64_t start = 0xffff800000001000;
	struct builder *builder = demo();
	build_etm_code(builder, 7, start, CODE(A64_NOP, A64_BL(0), A64_RET));
	put_etm_start(&trace, start, 7);
	put_etm_atoms(&trace, "EEE");
	assert_text(branches(builder), "tr strt jmp 0 => ffff800000001000\ntr end call ffff800000001004 => 0\n");
}

TEST(packets_have_the_same_text_on_any_number_of_threads)
{
	struct builder *builder = demo();
	for (uint64_t buffer = 0, offset = 0; buffer < 8; buffer++) {
		put_etm_sync(&trace);
		for (uint64_t i = 0; i < 4000; i++)
			put_etm_address(&trace, buffer << 32 | i << 2);
		offset = build_etm_buffer(builder, &trace, .tid = 7, offset);
		build_round(builder);
	}
	const char *path = builder_save(builder, AS_FILE),
		   *dump = perfsift_output("report", "-D", "--jobs", "4", "-i", path);
	assert_contains(dump, "Addr=0x0000000700003E7C");
	assert_text(dump, perfsift_output("report", "-D", "--jobs", "1", "-i", path));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_version_and_byte_order_gives_the_same_flow),
		cmocka_unit_test(exceptions_lead_to_their_handler_and_back),
		cmocka_unit_test(a_call_just_before_an_interrupt_is_kept),
		cmocka_unit_test(an_indirect_jump_is_no_return_and_waits_are_atoms_if_the_unit_says_so),
		cmocka_unit_test(tracing_may_stop_after_a_branch_that_was_not_taken),
		cmocka_unit_test(missing_code_is_a_gap_and_no_branch),
		cmocka_unit_test(overflows_bad_packets_and_wrong_code_are_counted_gaps),
		cmocka_unit_test(only_what_is_committed_counts),
		cmocka_unit_test(a_source_address_stands_for_the_atoms_up_to_it),
		cmocka_unit_test(arm_and_thumb_call_each_other),
		cmocka_unit_test(timestamps_order_the_cpus_and_contexts_name_the_threads),
		cmocka_unit_test(a_thread_has_one_buffer_whatever_its_cpu),
		cmocka_unit_test(the_kernel_may_choose_the_trace_id),
		cmocka_unit_test(snapshots_that_overlap_count_once),
		cmocka_unit_test(a_branch_stack_ends_where_tracing_does),
		cmocka_unit_test(random_programs_are_followed_through_shared_frames_and_sections),
		cmocka_unit_test(a_branch_comes_before_the_instructions_that_it_leads_to),
		cmocka_unit_test(an_unlinked_branch_in_kernel_code_is_not_followed),
		cmocka_unit_test(packets_have_the_same_text_on_any_number_of_threads),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
