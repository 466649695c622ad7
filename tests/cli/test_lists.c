/* evlist and buildid-list. The expected names and lines are perf 7.3.8's. */
#include "support/builder.h"
#include "symbols/kernel/running_kernel.h"

TEST(unnamed_events_are_named_after_their_attr)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, NULL, .config = 5, .flags = BIT(ATTR_EXCLUDE_GUEST));
	build_event(b, NULL, .config = 10, .flags = BIT(ATTR_EXCLUDE_HOST) | BIT(ATTR_EXCLUDE_USER));
	build_event(b, NULL, .config = 0x800000001);
	build_event(b, NULL, .type = EVENT_SOFTWARE, .config = 2,
		    .flags = BIT(ATTR_EXCLUDE_KERNEL) | BIT(ATTR_EXCLUDE_HV) | 2ULL << ATTR_PRECISE_IP);
	build_event(b, NULL, .type = EVENT_HW_CACHE, .config = 0x10203);
	build_event(b, NULL, .type = EVENT_HW_CACHE, .config = 0x101);
	build_event(b, NULL, .type = EVENT_RAW, .config = 0x1a8);
	build_event(b, NULL, .type = EVENT_BREAKPOINT, .bp_type = 3, .config1 = 0x3000);
	build_event(b, NULL, .type = 9, .config = 5, .flags = BIT(ATTR_EXCLUDE_USER));
	build_round(b);
	assert_text(perfsift_output("evlist", "-i", builder_save(b, AS_FILE)),
		    "branch-misses:H\nunknown-hardware:khG\ncpu/instructions/\npage-faults:upp\ndTLB-prefetch-misses\n"
		    "invalid-cache\nraw 0x1a8\nmem:0x3000:rw\nunknown event PMU=9 config=0x5\n");
}

TEST(groups_and_periods_are_listed)
{
	struct builder *b = builder_new(BIG);
	build_event(b, "cycles", .sample_period = 4000, .flags = BIT(ATTR_FREQ));
	build_event(b, "instructions", .config = 1, .sample_period = 7);
	build_event(b, "faults", .type = EVENT_SOFTWARE, .config = 2);
	b->events.items[0].group_size = 2;
	build_round(b);
	const char *path = builder_save(b, AS_FILE);
	assert_text(perfsift_output("evlist", "-g", "-i", path), "{cycles,instructions}\nfaults\n");
	assert_text(perfsift_output("evlist", "-F", "-i", path),
		    "cycles: sample_freq=4000\ninstructions: sample_period=7\nfaults: sample_period=1\n"
		    "# Tip: use 'perf evlist -g' to show group information\n");
	assert_int_equal(run_perfsift("evlist", "-g", "-v", "-i", path).status, 2);
}

TEST(numbers_are_not_named_after_the_reading_host)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "demo:tick:u", .type = EVENT_TRACEPOINT, .config = 0x187);
	build_event(b, "cs_etm//", .type = 8);
	build_round(b);
	const char *text = perfsift_output("evlist", "-v", "-i", builder_save(b, AS_FILE));
	assert_contains(text, "config: 0x187 (demo:tick), ");
	assert_contains(text, "cs_etm//: type: 8, size: ");
}

#define HIT_ID "0102000000000000000000000000000000000000"
#define IDLE_ID "0300000000000000000000000000000000000000"
#define NO_ID "                                        "

static struct builder *three_binaries(void)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN);
	build_mmap(b, .pid = 1, .start = 0x1000, .length = 0x1000, .path = "/no/hit");
	build_mmap(b, .pid = 1, .start = 0x2000, .length = 0x1000, .path = "/no/caller");
	build_mmap(b, .pid = 1, .start = 0x3000, .length = 0x1000, .path = "/no/idle");
	build_sample(b, 0, .pid = 1, .ip = 0x1010, .chain = WORDS(CONTEXT_USER, 0x1010, 0x2010));
	return b;
}

TEST(build_ids_come_from_the_header_or_from_the_samples)
{
	struct builder *b = three_binaries();
	assert_text(perfsift_output("buildid-list", "-i", builder_save(b, AS_FILE)),
		    NO_ID " /no/caller\n" NO_ID " /no/hit\n");

	build_build_id(b, MODE_USER, (struct build_id){ { 3 }, 20 }, "/no/idle");
	build_build_id(b, MODE_USER, (struct build_id){ { 1, 2 }, 20 }, "/no/hit");
	const char *path = builder_save(b, AS_FILE);
	assert_text(perfsift_output("buildid-list", "-i", path), HIT_ID " /no/hit\n" IDLE_ID " /no/idle\n");
	assert_text(perfsift_output("buildid-list", "-H", "-i", path), NO_ID " /no/caller\n" HIT_ID " /no/hit\n");
}

TEST(an_elf_file_gives_its_own_build_id)
{
	const char *path =
		compile("gcc", "empty.c", "int main(void) { return 0; }\n", "-Wl,--build-id=0x0123456789abcdef");
	assert_text(perfsift_output("buildid-list", "-i", path), "0123456789abcdef\n");
}

TEST(the_running_kernel_and_its_modules_are_listed)
{
	const uint32_t note[] = { 4, 4, 3, htole32(0x554e47), 0xabababab };
	write_bytes(temp_path("root/sys/module/ext4/notes/.note.gnu.build-id"),
		    (struct span){ (const uint8_t *)note, sizeof note });
	write_text(temp_path("root/proc/kallsyms"), "1000 T _text\n1010 T _stext\n1800 t not_etext\n2000 T _etext\n");
	write_text(temp_path("root/proc/modules"), "ext4 4096 1 - Live 0x8000 (E)\nhidden 8192 0 a,b, Live 0x0000\n");
	AUTO(running_kernel_free) struct running_kernel kernel = { 0 };
	assert_ok(running_kernel_read(&kernel, temp_path("root"), &err));

	const char *text = "";
	char id[BUILD_ID_TEXT_SIZE];
	vec_each(part, &kernel.parts)
		text = textf("%s%s %s %x-%x\n", text, part->name, build_id_text(&part->build_id, id),
			     (unsigned)part->start, (unsigned)part->end);
	assert_text(text, "[kernel.kallsyms]  1000-2000\n[ext4] abababab 8000-9000\n[hidden]  0-0\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(unnamed_events_are_named_after_their_attr),
		cmocka_unit_test(groups_and_periods_are_listed),
		cmocka_unit_test(numbers_are_not_named_after_the_reading_host),
		cmocka_unit_test(build_ids_come_from_the_header_or_from_the_samples),
		cmocka_unit_test(an_elf_file_gives_its_own_build_id),
		cmocka_unit_test(the_running_kernel_and_its_modules_are_listed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
