/* script on instruction traces. Where a text is exact, it is what perf 7.3 prints for the same recording. */
#include "support/stepped.h"

static const char nested[] =
	"function _start; call outer; call leaf; exit; end _start\n"
	"function outer; call a_name_that_is_longer_than_the_first_width; call leaf; ret; end outer\n"
	"function a_name_that_is_longer_than_the_first_width; ret\n"
	"end a_name_that_is_longer_than_the_first_width\n"
	"function leaf; nop; ret; end leaf";

#define script_of(stepped, ...) perfsift_output("script", "-i", (stepped).recording, __VA_ARGS__)

TEST(calls_are_indented_and_padded_to_the_widest_so_far)
{
	struct stepped traced = step_assembly(nested, "-T", "none");
	assert_text(script_of(traced, "--itrace=cr", "-F", "flags,callindent"),
		    textf("  tr strt jmp           %-32s\n"
			  "  call                  %-32s\n"
			  "  call                  %-64s\n"
			  "  return                %-64s\n"
			  "  call                  %-64s\n"
			  "  return                %-64s\n"
			  "  return                %-32s\n"
			  "  call                  %-32s\n"
			  "  return                %-32s\n"
			  "  tr end  syscall       %-32s\n",
			  "_start", "    outer", "        a_name_that_is_longer_than_the_first_width",
			  "        a_name_that_is_longer_than_the_first_width", "        leaf", "        leaf",
			  "    outer", "    leaf", "    leaf", ""));
}

TEST(call_traces_have_their_fields_and_the_traces_own_events)
{
	struct stepped traced = step_assembly(nested, "-T", "none");
	const char *calls = script_of(traced, "--call-trace");
	assert_contains(calls, "          traced    4100  psb offs: 0                      \n"
			       "          traced    4100  cbr: 30 freq: 3000 MHz (150%)    \n");
	assert_contains(calls, textf("          traced    4100 (%-50s)\t%-32s\n", traced.program, "    outer"));
	assert_contains(
		script_of(traced, "--call-ret-trace"),
		textf("          traced    4100   return                (%s)\t%-32s\n", traced.program, "    leaf"));
}

TEST(a_graphed_function_is_shown_from_its_call_to_its_return)
{
	struct stepped traced = step_assembly(nested, "-T", "none");
	assert_text(squeeze(script_of(traced, "--itrace=cr", "-F", "flags,callindent", "--graph-function", "outer")),
		    "call outer\ncall a_name_that_is_longer_than_the_first_width\n"
		    "return a_name_that_is_longer_than_the_first_width\ncall leaf\nreturn leaf\nreturn outer\n");
	assert_text(squeeze(script_of(traced, "--itrace=c", "-F", "callindent", "--graph-function", "leaf,none")),
		    "leaf\nleaf\n");
	assert_text(squeeze(script_of(traced, "--itrace=i1i", "-F", "insn", "--graph-function", "leaf")),
		    "insn: e8 02 00 00 00\ninsn: 90\ninsn: c3\ninsn: e8 15 00 00 00\ninsn: 90\ninsn: c3\n");
}

TEST(instructions_come_as_bytes_or_as_text)
{
	struct stepped traced = step_assembly("function _start; push %rbp; exit; end _start", "-T", "none");
	assert_text(script_of(traced, "--itrace=i1i", "-F", "insnlen,insn"),
		    " ilen: 1 insn: 55\n ilen: 5 insn: b8 3c 00 00 00\n ilen: 2 insn: 31 ff\n ilen: 2 insn: 0f 05\n");
	assert_contains(script_of(traced, "--insn-trace"),
			textf("          traced    4100            401000 _start+0x0 (%s) insn: 55\n", traced.program));
	const char *text = script_of(traced, "--insn-trace=disasm");
	assert_contains(text, ")\t\tpush   %rbp\n");
	assert_text(script_of(traced, "--insn-trace", "--xed"), text);
	assert_contains(run_perfsift("script", "--insn-trace=hex").err, "raw or disasm");
}

TEST(ipc_adds_up_to_the_instructions_that_ran)
{
	struct stepped traced = step_assembly(
		"function _start; mov $200, %ecx; 1: nop; dec %ecx; jnz 1b; exit; end _start", "-T", "cyc");
	uint64_t sum = 0;
	for (const char *at = script_of(traced, "--itrace=i1i", "-F", "ipc"); (at = strstr(at, " \t IPC: ")); at++) {
		char *end;
		uint64_t instructions = strtoull(strchr(at, '(') + 1, &end, 10), cycles = strtoull(end + 1, NULL, 10);
		assert_true(starts_with(
			at, textf(" \t IPC: %ju.%02ju (", instructions / cycles, instructions * 100 / cycles % 100)));
		sum += instructions;
	}
	/* The last few have no cycle count after them. */
	assert_in_range(sum, 3 * 194, 1 + 3 * 200 + 3);
}

TEST(a_long_trace_gives_the_true_branches_and_one_text_for_any_jobs)
{
	struct stepped traced = step_assembly(
		"function _start; mov $3, %ebx; 1: mov $110, %eax; syscall; dec %ebx; jz 2f; mov $40, %ebp\n"
		"3: call wide_enough_to_need_the_second_width; call leaf; dec %ebp; jnz 3b; jmp 1b; 2: exit; end "
		"_start\n"
		"function wide_enough_to_need_the_second_width; call leaf; ret; end "
		"wide_enough_to_need_the_second_width\n"
		"function leaf; ret; end leaf",
		"-n", "30000", "-c", "2", "-s", "5000");
	assert_text(script_of(traced, "--itrace=b", "-F", "tid,ip,addr"), read_text(traced.truth));
	assert_text(script_of(traced, "--call-ret-trace", "--jobs", "3"),
		    script_of(traced, "--call-ret-trace", "--jobs", "1"));
}

TEST(a_thread_keeps_its_depth_when_it_moves_to_another_cpu)
{
	struct stepped traced =
		step_assembly("function _start; call loops; exit; end _start\n"
			      "function loops; mov $50, %ebx; 1: call leaf; dec %ebx; jnz 1b; ret; end loops\n"
			      "function leaf; ret; end leaf",
			      "-c", "2", "-s", "40");
	const char *text = script_of(traced, "--itrace=c", "-F", "cpu,flags,callindent");
	size_t on_first = count_occurrences(text, textf("[000]   %-21s %8sleaf", "call", ""));
	assert_in_range(on_first, 1, 49);
	assert_int_equal(count_occurrences(text, textf("[001]   %-21s %8sleaf", "call", "")), 50 - on_first);
}

TEST(the_start_of_tracing_has_no_instruction)
{
	struct stepped traced =
		step_assembly("function _start; mov $39, %eax; syscall; exit; end _start", "-T", "none");
	assert_text(squeeze(script_of(traced, "--itrace=b", "-F", "ip,insnlen,insn")),
		    "0 ilen: 0\n401005 ilen: 2 insn: 0f 05\n0 ilen: 0\n40100e ilen: 2 insn: 0f 05\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(calls_are_indented_and_padded_to_the_widest_so_far),
		cmocka_unit_test(call_traces_have_their_fields_and_the_traces_own_events),
		cmocka_unit_test(a_graphed_function_is_shown_from_its_call_to_its_return),
		cmocka_unit_test(instructions_come_as_bytes_or_as_text),
		cmocka_unit_test(ipc_adds_up_to_the_instructions_that_ran),
		cmocka_unit_test(a_long_trace_gives_the_true_branches_and_one_text_for_any_jobs),
		cmocka_unit_test(a_thread_keeps_its_depth_when_it_moves_to_another_cpu),
		cmocka_unit_test(the_start_of_tracing_has_no_instruction),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
