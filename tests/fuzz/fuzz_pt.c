/* Intel PT packets, and the code that they are of: the input's first bytes. The setting chooses --itrace. */
#include "auxtrace/flow/synthesis.h"
#include "auxtrace/pt/decoder.h"
#include "fuzz/targets.h"
#include "support/pt_trace.h"
#include "text/pt_dump.h"

enum { CODE_SIZE = 64 };

struct small_world {
	struct flow_world world;
	struct span code;
};

static void find_view(struct flow_world *world, struct flow_writer *writer)
{
	writer->view =
		(struct flow_view){ .until = writer->time + 50000, .user_space = writer->time & 1 ? world : NULL };
}

static struct flow_code find_code(struct flow_world *world, const struct flow_writer *writer, uint64_t address)
{
	struct cursor in = cursor_over(((struct small_world *)world)->code, false);
	(void)writer;
	cursor_skip(&in, address - PT_START);
	return (struct flow_code){ cursor_bytes(&in, cursor_left(&in)) };
}

static void synthesize(struct flow_synthesis *synthesis, struct flow_lane *lane, const struct flow_page *page)
{
	vec_each(mark, &page->marks) {
		size_t end = mark == &vec_last(&page->marks) ? page->runs.count : mark[1].runs_before;
		require(mark->runs_before <= end);
		synthesize_mark(synthesis, lane, mark);
		if (mark->runs_before < end)
			synthesize_runs(synthesis, lane, page->runs.items + mark->runs_before, end - mark->runs_before,
					SIZE_MAX);
		synthesis->samples.count = 0;
		arena_reset(synthesis->arena);
	}
}

static void decode(struct small_world *world, struct span bytes, uint8_t setting)
{
	static const struct event event;
	bool folds = setting & 1;
	struct pt_trace trace = { { 3, 10, 1, 20, setting & 2 }, .quickness = setting >> 2 & 3 };
	struct flow_settings settings = { .events = { &event, &event, &event, &event, &event, &event, &event },
					  .branch_mask = folds ? 0 : TRACED_BRANCH,
					  .period_ticks = folds ? 8192 : 4,
					  .chain_depth = 4,
					  .branch_depth = 3 };
	struct flow_section section = { bytes, .extent = &(struct flow_extent){ 0 } };
	struct flow_writer writer = { .room = 64, &world->world, .sampling_ticks = settings.period_ticks, folds };
	struct pt_decoder decoder = { 0 };
	AUTO(arena_free) struct arena arena = { 0 };
	AUTO(flow_thread_free) struct flow_thread thread = { 0 };
	struct flow_synthesis synthesis = { &settings, &arena };
	struct flow_lane lane = { NULL, &thread };
	for (bool ended = false; !ended; writer.page.runs.count = writer.page.marks.count = 0) {
		flow_set_time(&writer, writer.time, writer.cycles);
		ended = pt_decode(&trace, &decoder, &section, &writer);
		synthesize(&synthesis, &lane, &writer.page);
	}
	vec_free(&synthesis.samples);
	vec_free(&writer.page.runs);
	vec_free(&writer.page.marks);
	pt_blocks_free(world->world.workspace);
}

static void run(struct span input, uint8_t setting)
{
	struct cursor in = cursor_over(input, false);
	struct span code = cursor_bytes(&in, CODE_SIZE), trace = cursor_bytes(&in, cursor_left(&in));
	AUTO_FREE uint8_t *copy = exact_copy(code);
	AUTO(out_free) struct out dump = { 0 };
	print_pt_packets(&dump, trace);
	decode(&(struct small_world){ { find_view, find_code }, { copy, code.size } }, trace, setting);
}

static void make_seeds(seed_taker *take)
{
	AUTO(out_free) struct out seed = { 0 };
	out_bytes(&seed, pt_program.data, pt_program.size);
	out_repeat(&seed, 0, (int64_t)(CODE_SIZE - pt_program.size));
	put_pt(&seed,
	       "psb:3e8 pge:1000 mtc:d TTT cyc:64 TTTTTTTTN pgd pge:100c T tip16:1007 x:9921 fup:1011 x:9922 fup:1018 "
	       "tip:1007 x:02920a000000 fup:1008 ovf fup:1001 psb:7d0,1018 tip:100f T");
	for (uint8_t setting = 0; setting < 9; setting++)
		take((struct span){ (const uint8_t *)seed.data, seed.size }, setting);
}

const struct fuzz_target fuzz_pt = { "pt", run, make_seeds };
