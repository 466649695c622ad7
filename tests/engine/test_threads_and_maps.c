/* What a sample's thread is called and what its address lies in, as both change over time. */
#include "support/replay.h"

enum { PAGE = 0x1000, PAGES = 48, MOST_PROCESSES = 12, BASE = 0x400000 };

DESCRIBER(describe_place)
{
	const struct frame *frame = visit->frame;
	out_printf(text, "%s %s+%llx\n", visit->task->comm, frame->object ? frame->object->path : "none",
		   (unsigned long long)frame->address);
}

/* An address space as a page table. */
struct model_process {
	const char *name;
	struct page {
		const char *path;
		uint64_t offset;
	} pages[PAGES];
};

static void map_at_random(struct builder *builder, uint64_t *seed, int32_t pid, struct model_process *process)
{
	uint64_t first = next_random(seed) % PAGES, count = 1 + next_random(seed) % MIN(PAGES - first, 12);
	uint64_t offset = next_random(seed) % 64 * PAGE;
	const char *path = textf("/lib%d.so", (int)(next_random(seed) % 9));
	build_mmap(builder, .pid = pid, .start = BASE + first * PAGE, .length = count * PAGE, .file_offset = offset,
		   .path = path);
	for (uint64_t i = 0; i < count; i++)
		process->pages[first + i] = (struct page){ path, offset + i * PAGE };
}

static void sample_at_random(struct builder *builder, uint64_t *seed, int32_t pid, const struct model_process *process,
			     struct out *expected)
{
	static const uint64_t edges[] = { 0, 0x123, PAGE - 1 };
	uint64_t index = next_random(seed) % PAGES, within = edges[next_random(seed) % 3];
	uint64_t ip = BASE + index * PAGE + within;
	const struct page *page = &process->pages[index];
	build_sample(builder, 0, .pid = pid, .ip = ip);
	out_printf(expected, "%s %s+%llx\n", process->name, page->path ?: "none",
		   (unsigned long long)(page->path ? page->offset + within : ip));
}

TEST(maps_forks_and_names_agree_with_page_tables)
{
	for (uint64_t trial = 0; trial < 4; trial++) {
		struct model_process processes[MOST_PROCESSES + 1] = { [1].name = "first" };
		struct builder *builder = builder_new(trial % 2 ? BIG : LITTLE);
		AUTO(out_free) struct out expected = { 0 };
		uint64_t seed = trial;
		build_event(builder, "cycles");
		build_comm(builder, 1, 1, "first");
		for (int32_t step = 0, living = 1; step < 8000; step++) {
			int32_t pid = 1 + (int32_t)(next_random(&seed) % (uint64_t)living);
			uint64_t action = next_random(&seed) % 100;
			/* Each record gets a time of its own, so that a directory's parts merge in one way only. */
			builder->now += 10;
			if (action < 8) {
				map_at_random(builder, &seed, pid, &processes[pid]);
			} else if (action == 8) {
				build_exec(builder, pid, processes[pid].name = textf("name%d", step));
			} else if (action == 9) {
				int32_t child = living < MOST_PROCESSES ? ++living : pid % MOST_PROCESSES + 1;
				build_fork(builder, child, child, pid, pid);
				processes[child] = processes[pid];
			} else if (action == 10) {
				build_round(builder);
			} else {
				sample_at_random(builder, &seed, pid, &processes[pid], &expected);
			}
		}
		for (enum form form = 0; form < FORM_COUNT; form++) {
			struct session_options options = { .jobs = (form + trial) % 2 ? 1 : 7 };
			assert_text(replay(builder_save(builder, form), options, describe_place).text,
				    out_string(&expected));
		}
	}
}

static struct builder *one_process(void)
{
	struct builder *builder = builder_new(LITTLE);
	build_event(builder, "cycles");
	build_comm(builder, 5, 5, "main");
	build_mmap(builder, .pid = 5, .start = BASE, .length = PAGE, .path = "/a");
	return builder;
}

TEST(threads_share_maps_but_not_names)
{
	struct builder *builder = one_process();
	build_fork(builder, 5, 6, 5, 5);
	build_sample(builder, 0, .pid = 5, .tid = 6, .ip = BASE);
	build_comm(builder, 5, 6, "worker");
	build_mmap(builder, .pid = 5, .tid = 6, .start = BASE, .length = PAGE, .path = "/b");
	for (int32_t tid = 5; tid <= 7; tid++)
		build_sample(builder, 0, .pid = 5, .tid = tid, .ip = BASE);
	build_sample(builder, 0, .ip = BASE);
	assert_text(replay_text(builder_save(builder, AS_FILE), describe_place),
		    "main /a+0\nmain /b+0\nworker /b+0\n:7 /b+0\nswapper none+400000\n");
}

TEST(an_exited_thread_is_forgotten_unless_it_is_to_be_kept)
{
	struct builder *builder = one_process();
	build_exit(builder, 5, 5);
	build_sample(builder, 0, .pid = 5, .ip = BASE);
	const char *path = builder_save(builder, AS_FILE);
	assert_text(replay_text(path, describe_place), ":5 none+400000\n");
	assert_text(replay(path, (struct session_options){ .keep_exited = true }, describe_place).text, "main /a+0\n");
}

TEST(a_fork_made_up_for_a_running_process_copies_no_maps)
{
	struct builder *builder = one_process();
	struct packer *fork = begin_record(builder, RECORD_FORK, MISC_FORK_EXEC);
	pack_words(fork, WORDS(8 | UINT64_C(5) << 32, 8 | UINT64_C(5) << 32, 0));
	end_record(builder, 8, 8);
	build_sample(builder, 0, .pid = 8, .ip = BASE);
	assert_text(replay_text(builder_save(builder, AS_FILE), describe_place), "main none+400000\n");
}

TEST(the_mode_alone_chooses_the_address_space)
{
	struct builder *builder = one_process();
	build_sample(builder, 0, .pid = 5, .ip = BASE, .mode = MODE_KERNEL);
	build_sample(builder, 0, .pid = 5, .ip = BASE, .mode = MODE_HYPERVISOR);
	assert_text(replay_text(builder_save(builder, AS_FILE), describe_place),
		    "main none+400000\nmain none+400000\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(maps_forks_and_names_agree_with_page_tables),
		cmocka_unit_test(threads_share_maps_but_not_names),
		cmocka_unit_test(an_exited_thread_is_forgotten_unless_it_is_to_be_kept),
		cmocka_unit_test(a_fork_made_up_for_a_running_process_copies_no_maps),
		cmocka_unit_test(the_mode_alone_chooses_the_address_space),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
