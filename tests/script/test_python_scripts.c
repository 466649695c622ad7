/* The keys, their order and the handlers' arguments are those that perf 7.3.8 hands to scripts. */
#include "support/traced.h"

#define EXAMPLE "-i", (TESTS_DIR "/../examples/wordcount.data"), "--symfs", (TESTS_DIR "/../examples/symfs")

/* Python keeps memory to its end. */
static struct outcome run_with_python(const char *const *argv, const char *exec_path)
{
	struct outcome outcome = run_command((struct command){
		argv, STRINGS("LSAN_OPTIONS=detect_leaks=0", textf("PERF_EXEC_PATH=%s", exec_path ?: "/nowhere")) });
	if (strstr(outcome.err, "need libpython3"))
		skip_because("there is no libpython3");
	return outcome;
}

#define RUN(source, ...)                                                                                               \
	run_with_python(                                                                                               \
		STRINGS(PERFSIFT_PROGRAM, "script", "-s", write_text(temp_path("test.py"), source), __VA_ARGS__),      \
		NULL)

static struct builder *demo(enum byte_order order, uint64_t more_fields)
{
	struct builder *b = builder_new(order);
	build_event(b, "cycles", .sample_type = USUAL_FIELDS | more_fields);
	build_comm(b, 7, 7, "demo");
	build_mmap(b, .pid = 7, .start = 0x1000, .length = 0x1000, .file_offset = 0x3000, .path = "/no/demo");
	return b;
}

TEST(a_sample_is_perfs_dictionary)
{
	for (enum byte_order order = LITTLE; order <= BIG; order++) {
		struct builder *b = demo(order, SAMPLE_CALLCHAIN | SAMPLE_BRANCH_STACK);
		build_sample(b, 0, .pid = 7, .cpu = 1, .ip = 0x1010, .time = 5000, .period = 3,
			     .chain = WORDS(CONTEXT_USER, 0x1010, 0x9000),
			     .branches = BRANCHES(b, { 0x1001, 0x9000, .mispredicted = true, .cycles = 4 }));
		assert_text(
			RUN("def process_event(d):\n d['attr'] = d['attr'].__class__.__name__\n print(d)", "-i",
			    builder_save(b, AS_FILE))
				.out,
			"{'ev_name': 'cycles', 'attr': 'bytes', 'sample': {'id': 100, 'stream_id': "
			"18446744073709551615, "
			"'pid': 7, 'tid': 7, 'cpu': 1, 'ip': 4112, 'time': 5000, 'period': 3, 'phys_addr': 0, 'addr': "
			"0, "
			"'values': [(0, 0, 0)], 'weight': 0, 'ins_lat': 0, 'transaction': 0, 'datasrc': 128933429281, "
			"'datasrc_decode': '|OP N/A|LVL N/A|SNP N/A|TLB N/A|LCK N/A|BLK  N/A', 'cpumode': 2}, "
			"'raw_buf': b'', 'comm': 'demo', 'dso': '/no/demo', 'dso_bid': '', 'dso_map_start': 4096, "
			"'dso_map_end': 8192, 'map_pgoff': 12288, 'callchain': [{'ip': 4112, 'dso': '/no/demo'}, "
			"{'ip': 36864}], 'brstack': [{'from': 4097, 'to': 36864, 'mispred': True, 'predicted': False, "
			"'in_tx': False, 'abort': False, 'cycles': 4, 'from_dsoname': '/no/demo', "
			"'to_dsoname': '[unknown]'}], 'brstacksym': [{'from': '[unknown]', 'to': '[unknown]', "
			"'pred': 'M', 'in_tx': '-', 'abort': '-'}]}\n");
	}
}

TEST(symbols_lines_and_instructions)
{
	const char *source =
		"import sys, perf_trace_context as c\n"
		"def process_event(d):\n"
		" print(d['symbol'], d['symoff'], d['callchain'][0])\n"
		" print(c.perf_sample_insn(perf_script_context), c.perf_sample_srcline(perf_script_context))\n"
		" sys.exit(5)\n"
		"def trace_end(): print('end')\n";
	struct outcome outcome = RUN(source, EXAMPLE);
	assert_text(outcome.out, "find_word 67 {'ip': 4198659, 'sym': {'start': 4288, 'end': 4367, 'binding': 0, "
				 "'name': 'find_word'}, 'sym_off': 67, 'sym_srcline': 'wordcount.c:39', "
				 "'dso': '/tmp/perfsift/wordcount'}\n"
				 "b'H\\x85\\xff' ('examples/wordcount.c', 39)\n");
	assert_int_equal(outcome.status, 5);
}

TEST(samples_come_in_order_on_the_first_thread_and_may_be_changed)
{
	struct builder *b = demo(LITTLE, SAMPLE_CALLCHAIN);
	AUTO(out_free) struct out expected = { 0 };
	uint64_t seed = 7;
	for (int i = 0; i < 10000; i++) {
		uint64_t ip = 0x1000 + next_random(&seed) % 64, period = 1 + next_random(&seed) % 3;
		int32_t tid = 7 + (int32_t)(next_random(&seed) % 5);
		build_sample(b, 0, .pid = 7, .tid = tid, .ip = ip, .period = period, .chain = WORDS(CONTEXT_USER, ip));
		out_printf(&expected, "%d %d %d\n", tid, (int)period, (int)ip);
	}
	const char *source = "import threading\n"
			     "def process_event(d):\n"
			     " assert threading.get_native_id() == __import__('os').getpid()\n"
			     " print(d['sample'].pop('tid'), d['sample'].pop('period'), d['callchain'][0].pop('ip'))\n"
			     " d.clear()\n";
	const char *path = builder_save(b, AS_FILE);
	assert_text(RUN(source, "-i", path, "--jobs", "1").out, out_string(&expected));
	assert_text(RUN(source, "-i", path, "--jobs", "4").out, out_string(&expected));
}

static const char *with_tracepoints(enum byte_order order)
{
	struct builder *b = builder_new(order);
	uint32_t first = build_tracepoint(b, "demo:first", "int in; __data_loc char[] path; unsigned short pair[2]",
					  "\"%s\", __print_symbolic(REC->in, { 1, \"ONE\" })", 0);
	uint32_t second = build_tracepoint(b, "demo:second", "unsigned int bits",
					   "\"%s\", __print_flags(REC->bits & 3, \"|\", { 2, \"B\" })", 0);
	build_comm(b, 7, 7, "demo");
	build_sample(b, first, .pid = 7, .time = 2000000003,
		     .raw = payload_of(b, first, "in=-1 path=/\xff pair=257,0"));
	build_sample(b, second, .pid = 7, .time = 2000000004, .raw = payload_of(b, second, "bits=2"));
	return builder_save(b, AS_FILE);
}

TEST(tracepoints_have_handlers_of_their_own)
{
	const char *source = "def demo__first(name, context, cpu, s, ns, pid, comm, chain, number, path, pair, d):\n"
			     " print(name, cpu, s, ns, comm, chain, number, path, pair, d['ev_name'])\n"
			     "def trace_unhandled(name, context, fields): print(name, *fields, fields['bits'])\n"
			     "define_flag_field = define_flag_value = define_symbolic_value = print\n";
	for (enum byte_order order = LITTLE; order <= BIG; order++)
		assert_text(
			RUN(source, "-i", with_tracepoints(order)).out,
			"demo__first in 1 ONE\n"
			"demo__first 0 2 3 demo [] -1 /\\xff bytearray(b'\\x01\\x01\\x00\\x00') demo:first\n"
			"demo__second bits |\ndemo__second bits 2 B\n"
			"demo__second common_cpu common_s common_ns common_pid common_comm common_callchain bits 2\n");
}

TEST(a_generated_script_needs_nothing_else)
{
	const char *path = with_tracepoints(LITTLE), *script = temp_path("first.py");
	perfsift_output("script", "-i", path, "-g", script);
	const char *text = run_with_python(STRINGS(PERFSIFT_PROGRAM, "script", "-i", path, "-s", script), NULL).out;
	assert_contains(squeeze(text), "in trace_begin\ndemo__first 2.000000003 7 demo in=-1, path=");
	assert_contains(text, "bits=2\nin trace_end\n");
}

TEST(other_records_and_their_lines_keep_their_order)
{
	struct builder *b = demo(LITTLE, 0);
	b->now = 50;
	begin_record(b, RECORD_SWITCH, MISC_SWITCH_OUT);
	end_record(b, 7, 7);
	build_record(b, RECORD_THROTTLE, 0, WORDS(60, 100, 101));
	const char *text = RUN("import sys\ncontext_switch = print\ndef throttle(*a): print(a[:3], sys.argv[1:])", "-i",
			       builder_save(b, AS_FILE), "--show-switch-events", "-F", "tid", "--", "-x", "y")
				   .out;
	assert_text(squeeze(text),
		    "50 0 7 7 -1 -1 -1 True False 0 -1\n7 PERF_RECORD_SWITCH OUT\n(60, 100, 101) ['-x', 'y']\n");
}

TEST(a_database_gets_each_row_before_its_use)
{
	struct builder *b = demo(LITTLE, SAMPLE_CALLCHAIN);
	for (int i = 0; i < 2; i++)
		build_sample(b, 0, .pid = 7, .ip = 0x1010, .chain = WORDS(CONTEXT_USER, 0x1010, 0x9000));
	const char *source = "perf_db_export_mode = perf_db_export_callchains = True\n"
			     "evsel_table = thread_table = dso_table = symbol_table = call_path_table = print\n"
			     "def sample_table(*row): print(row[:9], row[21], len(row))\n";
	assert_text(RUN(source, "-i", builder_save(b, AS_FILE)).out,
		    "1 cycles\n1 1 1 7 7\n1 1 demo /no/demo \n1 1 12304 12304 0 unknown\n"
		    "1 0 0 0\n2 1 0 36864\n3 2 0 4112\n"
		    "(1, 1, 1, 1, 1, 1, 1, 0, 4112) 3 28\n(2, 1, 1, 1, 1, 1, 1, 0, 4112) 3 28\n");
}

TEST(failures_end_the_run_and_an_interrupt_ends_the_samples)
{
	struct outcome outcome = RUN("def process_event(d): 1 / 0\ndef trace_end(): print('end')", EXAMPLE);
	assert_contains(outcome.err, "ZeroDivisionError");
	assert_text(outcome.out, "");
	assert_int_equal(outcome.status, 1);
	assert_contains(RUN("def (", EXAMPLE).err, "SyntaxError");
	assert_contains(run_perfsift("script", EXAMPLE, "-s", "absent.py").err, "cannot read the script absent.py");
	assert_int_equal(run_perfsift("script", EXAMPLE, "-s", "old.pl").status, 2);
	outcome = RUN("def process_event(d):\n print('one')\n raise KeyboardInterrupt\ndef trace_end(): print('end')",
		      EXAMPLE);
	assert_text(outcome.out, "one\nend\n");
}

TEST(installed_scripts_are_found_by_name)
{
	write_text(temp_path("core/scripts/python/hello.py"), "import sys\nprint(sys.argv[1:])");
	write_text(temp_path("core/scripts/python/bin/hello-report"),
		   "# description: greets\n# args: [who]\nperf script -s python:hello.py \"$@\"\n");
	const char *core = temp_path("core");
	assert_text(run_with_python(STRINGS(PERFSIFT_PROGRAM, "script", "report", "hello", EXAMPLE, "a b"), core).out,
		    "['a b']\n");
	assert_contains(squeeze(run_with_python(STRINGS(PERFSIFT_PROGRAM, "script", "-l"), core).out),
			"hello [who] greets\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sample_is_perfs_dictionary),
		cmocka_unit_test(symbols_lines_and_instructions),
		cmocka_unit_test(samples_come_in_order_on_the_first_thread_and_may_be_changed),
		cmocka_unit_test(tracepoints_have_handlers_of_their_own),
		cmocka_unit_test(a_generated_script_needs_nothing_else),
		cmocka_unit_test(other_records_and_their_lines_keep_their_order),
		cmocka_unit_test(a_database_gets_each_row_before_its_use),
		cmocka_unit_test(failures_end_the_run_and_an_interrupt_ends_the_samples),
		cmocka_unit_test(installed_scripts_are_found_by_name),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
