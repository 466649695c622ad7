/* The stored texts are what perf 7.3.8 prints for the little-endian recordings that are generated here. */
#include "support/builder.h"

enum { PID = 5, TID = 6 };

/* Without blank lines, comments and the lines that depend on the byte order or on the file's path. */
static const char *without_bytes(const char *dump)
{
	AUTO(out_free) struct out kept = { 0 };
	for (const char *line = dump, *end; (end = strchr(line, '\n')); line = end + 1) {
		size_t size = (size_t)(end - line) + 1;
		bool bytes =
			starts_with(line, ".\n") || starts_with(line, ". ") || memmem(line, size, "]: event: ", 10);
		if (!bytes && *line != '#' && size > 1)
			out_bytes(&kept, line, size);
	}
	return textf("%s", out_string(&kept));
}

static void build_halves(struct builder *b, uint32_t type, struct words halves)
{
	struct packer *body = begin_record(b, type, 0);
	for (uint32_t i = 0; i < halves.count; i++)
		pack_u16(body, (uint16_t)words_at(halves, i));
	end_record(b, PID, TID);
}

/* A record that starts with a pid and a tid. */
static void build_about_task(struct builder *b, uint32_t type, uint16_t misc, struct words rest)
{
	struct packer *body = begin_record(b, type, misc);
	pack_s32(body, PID);
	pack_s32(body, TID);
	pack_words(body, rest);
	end_record(b, PID, TID);
}

static void build_code_records(struct builder *b)
{
	struct packer *body = begin_record(b, RECORD_KSYMBOL, 0);
	pack_u64(body, 0xffffffffc0001000);
	pack_u32(body, 8);
	pack_u16(body, KSYMBOL_OUT_OF_LINE);
	pack_u16(body, 0);
	pack_string(body, "trampoline");
	end_record(b, PID, TID);

	body = begin_record(b, RECORD_BPF_EVENT, 0);
	pack_u16(body, 2);
	pack_u16(body, 0);
	pack_u32(body, 3);
	pack_u64(body, 0);
	end_record(b, PID, TID);

	body = begin_record(b, RECORD_TEXT_POKE, 0);
	pack_u64(body, 0x1234);
	pack_u16(body, 18);
	pack_u16(body, 2);
	for (uint8_t byte = 0; byte < 20; byte++)
		pack_u8(body, byte);
	end_record(b, PID, TID);

	body = begin_record(b, RECORD_BPF_METADATA, 0);
	pack_padded(body, "filter", 512);
	pack_u64(body, 1);
	pack_padded(body, "key", 64);
	pack_padded(body, "value", 256);
	end_record(b, PID, TID);
}

static void build_kernel_records(struct builder *b)
{
	build_exec(b, PID, "demo");
	build_fork(b, PID, TID, PID, PID);
	build_mmap(b, .pid = PID, .start = 0x1000, .length = 0x1000, .major = 8, .minor = 1, .inode = 77,
		   .path = "/no/demo");
	build_mmap(b, .pid = PID, .start = 0x4000, .length = 0x1000, .build_id = { { 0xab, 0xcd }, 16 },
		   .protection = MAP_PROT_READ | MAP_PROT_WRITE, .flags = MAP_FLAG_SHARED, .path = "/no/data");
	build_sample(b, 0, .pid = PID, .tid = TID, .ip = 0x1010);
	build_sample(b, 0, .pid = PID, .tid = TID, .ip = 0x9000);
	build_sample(b, 0, .pid = PID, .tid = TID, .ip = 0x1010, .mode = MODE_HYPERVISOR);
	build_record(b, RECORD_LOST, 0, WORDS(EVENT_ID(0), 7));
	build_record(b, RECORD_THROTTLE, 0, WORDS(9, EVENT_ID(0), 2));
	build_record(b, RECORD_AUX, 0, WORDS(0, 2, 15));
	build_record(b, RECORD_LOST_SAMPLES, 0, WORDS(4));
	build_record(b, RECORD_LOST_SAMPLES, MISC_LOST_SAMPLES_BPF, WORDS(3));
	build_record(b, RECORD_SWITCH, MISC_SWITCH_OUT | MISC_SWITCH_OUT_PREEMPT, (struct words){ 0 });
	build_record(b, RECORD_AUX_OUTPUT_HW_ID, 0, WORDS(77));
	build_record(b, RECORD_CALLCHAIN_DEFERRED, MODE_USER, WORDS(0xc0, 1, 0x1020));
	build_about_task(b, RECORD_READ, 0, WORDS(11, 12, 13, EVENT_ID(0), 15));
	build_about_task(b, RECORD_ITRACE_START, 0, (struct words){ 0 });
	build_about_task(b, RECORD_SWITCH_CPU_WIDE, 0, (struct words){ 0 });
	build_about_task(b, RECORD_NAMESPACES, 0, WORDS(5, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10));
	build_exit(b, PID, TID);
}

static void build_tool_records(struct builder *b)
{
	build_record(b, RECORD_ID_INDEX, 0, WORDS(1, EVENT_ID(0), 2, -1ULL, 9));
	build_record(b, RECORD_THREAD_MAP, 0, WORDS(2, 5, 0, 0, 6, 0, 0));
	build_halves(b, RECORD_CPU_MAP, WORDS(0, 5, 0, 1, 2, 5, 7, 0));
	build_halves(b, RECORD_CPU_MAP, WORDS(2, 0, 1, 3));
	build_record(b, RECORD_STAT_CONFIG, 0, WORDS(3, 0, 1, 1, 100, 2, 1));
	build_record(b, RECORD_STAT_ROUND, 0, WORDS(1, 5));
	build_record(b, RECORD_EVENT_UPDATE, 0, WORDS(UPDATE_SCALE, EVENT_ID(0), 0x3fe0000000000000));
	build_record(b, RECORD_TIME_CONV, 0, WORDS(1, 2, 3));
	build_record(b, RECORD_TIME_CONV, 0, WORDS(1, 2, 3, 4, 5, 0));
	build_record(b, RECORD_FINISHED_INIT, 0, (struct words){ 0 });
	build_round(b);
}

static struct builder *every_record(enum byte_order order)
{
	struct builder *b = builder_new(order);
	build_event(b, "cycles", .read_format = READ_TIME_ENABLED | READ_TIME_RUNNING | READ_ID | READ_LOST);
	build_tool_records(b);
	build_code_records(b);
	build_kernel_records(b);
	return b;
}

static struct builder *every_field(enum byte_order order)
{
	struct builder *b = builder_new(order);
	uint64_t fields = SAMPLE_WEIGHT_STRUCT * 2 - 1;
	build_event(b, "all", .sample_type = fields & ~(SAMPLE_WEIGHT | SAMPLE_READ),
		    .branch_sample_type = BRANCH_SAMPLE_ANY, .sample_regs_user = 0x100000003, .sample_regs_intr = 0x100,
		    .sample_stack_user = 16, .flags = BIT(ATTR_DEFER_CALLCHAIN));
	build_event(b, "calls",
		    .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN | SAMPLE_BRANCH_STACK | SAMPLE_WEIGHT | SAMPLE_READ,
		    .branch_sample_type = BRANCH_SAMPLE_CALL_STACK, .read_format = READ_ID | READ_GROUP | READ_LOST);
	build_sample(b, 0, .pid = PID, .ip = 0x1010, .addr = 8,
		     .chain = WORDS(CONTEXT_HYPERVISOR, 1, CONTEXT_GUEST_KERNEL, 2, CONTEXT_USER_DEFERRED, 0xc0),
		     .branches =
			     BRANCHES(b, { 1, 2, .mispredicted = true, .cycles = 5, .type = 1, .speculation = 1 },
				      { 3, 4, .predicted = true, .in_transaction = true, .type = 15, .new_type = 2 }),
		     .user_regs = { .values = WORDS(1, 2, 3) }, .intr_regs = { .abi = REGS_ABI_32, .values = WORDS(4) },
		     .stack = BYTES(1, 2, 3, 4, 5, 6, 7, 8), .weight = 77, .instruction_latency = 6, .weight3 = 7,
		     .data_src = 0x55, .transaction = 0x66, .phys_addr = 0x77, .data_page_size = 2 << 20);
	build_sample(b, 1, .pid = PID, .ip = 0x1010, .weight = 9, .chain = WORDS(CONTEXT_KERNEL, 7, CONTEXT_USER, 8),
		     .branches = BRANCHES(b, { 1, 2 }, { 3, 4 }),
		     .reads = { .count = 2, .words = WORDS(5, EVENT_ID(0), 0, 6, EVENT_ID(1), 1) });
	return b;
}

static void check_dump(struct builder *(*make)(enum byte_order), const char *stored)
{
	for (enum byte_order order = LITTLE; order <= BIG; order++) {
		const char *path = builder_save(make(order), AS_FILE);
		const char *dump = perfsift_output("report", "-D", "-i", path, "--jobs", "1");
		assert_stored_text(without_bytes(dump), stored);
		assert_text(perfsift_output("report", "-D", "-i", path, "--jobs", "5"), dump);
	}
}

TEST(every_kind_of_record_has_perfs_text)
{
	check_dump(every_record, "text/every-record.txt");
}

TEST(every_sample_field_has_perfs_text)
{
	check_dump(every_field, "text/every-field.txt");
}

TEST(stats_are_the_dumps_totals_and_each_events_losses)
{
	const char *path = builder_save(every_record(LITTLE), AS_FILE);
	const char *totals = strstr(read_text(fixture_path("text/every-record.txt")), "Aggregated");
	assert_text(perfsift_output("report", "--stats", "-i", path),
		    textf("\n%s        LOST_SAMPLES events:          4\n  LOST_SAMPLES (BPF) events:          3\n",
			  totals));
}

TEST(bytes_are_shown_as_they_lie_in_the_file)
{
	struct builder *b = builder_new(BIG);
	build_event(b, "cycles");
	build_round(b);
	const char *path = builder_save(b, AS_FILE);
	assert_contains(
		perfsift_output("report", "-D", "-i", path),
		textf("@%s [0x8]: event: 68\n.\n. ... raw event: size 8 bytes\n.  0000:  00 00 00 44 00 00 00 08  ",
		      path));
}

TEST(a_pipe_counts_offsets_from_its_first_record)
{
	const char *dump = perfsift_output_from(builder_save(every_record(LITTLE), AS_PIPE), "report", "-D", "-i", "-");
	assert_contains(dump, "\n0@pipe [");
	assert_contains(dump, "\n-1 -1 0 [");
	assert_contains(dump, "PERF_RECORD_ATTR, type = 0 (PERF_TYPE_HARDWARE), size = ");
	assert_contains(dump, "PERF_RECORD_FEATURE, # arch : x86_64\n");
}

TEST(an_old_pipe_owes_nothing_to_the_reading_host)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles");
	build_record(b, RECORD_EVENT_TYPE, 0, WORDS(0, 0));
	build_mmap(b, .pid = PID, .start = 0x7fff00000000, .length = 0x1000, .path = "[vdso]");
	build_sample(b, 0, .pid = PID, .ip = 0x7fff00000010, .cpu = 3000, .time = 77);
	const char *dump = perfsift_output("report", "-D", "-i", builder_save(b, AS_PIPE));
	assert_contains(dump, "\n3000 77 0x");
	assert_contains(dump, "dso: [vdso]\n");
	assert_contains(squeeze(dump), "EVENT_TYPE events: 1 ");
}

TEST(a_file_without_trailers_says_that_it_is_not_sorted)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles");
	b->events.items[0].attr.flags = 0;
	build_comm(b, PID, TID, "demo");
	const char *dump = perfsift_output("report", "-D", "-i", builder_save(b, AS_FILE));
	assert_true(starts_with(
		dump, "WARNING: No sample_id_all support, falling back to unordered processing\n# To display"));
	assert_contains(dump, "\n-1 -1 0x");
}

TEST(disable_order_keeps_the_order_of_the_file)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles");
	build_sample(b, 0, .pid = PID, .ip = 0xbbb, .time = 20);
	build_sample(b, 0, .pid = PID, .ip = 0xaaa, .time = 10);
	const char *path = builder_save(b, AS_FILE);
	assert_contains(strstr(perfsift_output("report", "-D", "-i", path), ": 0xaaa"), ": 0xbbb");
	assert_contains(strstr(perfsift_output("report", "-D", "--disable-order", "-i", path), ": 0xbbb"), ": 0xaaa");
}

TEST(records_of_random_bytes_are_survived)
{
	uint64_t seed = 3;
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles");
	for (uint32_t type = RECORD_MMAP; type < RECORD_TOOL_END; type++) {
		bool changes_framing = type == RECORD_TRACING_DATA || type == RECORD_AUXTRACE ||
				       type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2;
		for (uint32_t size = 0; size < 24 && is_known_record(type) && !changes_framing; size++) {
			struct packer *body = begin_record(b, type, (uint16_t)next_random(&seed));
			for (uint32_t word = 0; word < size; word++)
				pack_u64(body, next_random(&seed) >> (word + size) % 8 * 9);
			end_record(b, PID, TID);
		}
	}
	struct outcome outcome = run_perfsift("report", "-D", "-i", builder_save(b, AS_FILE));
	assert_int_equal(outcome.status, 3);
	assert_contains(squeeze(outcome.out), "SCHEDSTAT_DOMAIN events: 24 ");
	assert_lacks(outcome.out, "\033");
}

TEST(a_pipes_stamps_follow_the_events_that_are_known_so_far)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "clock", .sample_type = USUAL_FIELDS & ~SAMPLE_CPU);
	build_event(b, "cycles");
	build_round(b);
	const char *dump = perfsift_output("report", "-D", "-i", builder_save(b, AS_PIPE));
	const char *second_attr = strstr(strstr(dump, "PERF_RECORD_ATTR"), "\n\n0 ");
	assert_true(starts_with(second_attr, "\n\n0 0x"));
	assert_contains(second_attr, "\n\n0 0 0x");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_kind_of_record_has_perfs_text),
		cmocka_unit_test(every_sample_field_has_perfs_text),
		cmocka_unit_test(stats_are_the_dumps_totals_and_each_events_losses),
		cmocka_unit_test(bytes_are_shown_as_they_lie_in_the_file),
		cmocka_unit_test(a_pipe_counts_offsets_from_its_first_record),
		cmocka_unit_test(an_old_pipe_owes_nothing_to_the_reading_host),
		cmocka_unit_test(a_file_without_trailers_says_that_it_is_not_sorted),
		cmocka_unit_test(disable_order_keeps_the_order_of_the_file),
		cmocka_unit_test(records_of_random_bytes_are_survived),
		cmocka_unit_test(a_pipes_stamps_follow_the_events_that_are_known_so_far),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
