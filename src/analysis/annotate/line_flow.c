/* Lays the blocks of branch stacks over a function's instructions. */
#include "analysis/annotate/annotation.h"

struct instruction_flow {
	uint64_t address; /* in the object */
	struct line_flow flow;
	int32_t timed_change; /* how many more timed blocks hold it than the one before */
};

/* In order of address, and then one more that takes the change after the last. */
struct flows {
	struct instruction_flow *items;
	size_t count;
};

static int compare_to_address(const void *address, const void *instruction)
{
	return COMPARE(*(const uint64_t *)address, ((const struct instruction_flow *)instruction)->address);
}

/* NULL unless an instruction starts there; else the code is not what ran. */
static struct instruction_flow *find(struct flows flows, const struct frame *frame)
{
	return frame ? bsearch(&frame->address, flows.items, flows.count, sizeof *flows.items, compare_to_address)
		     : NULL;
}

static void count_runs(const struct annotation *annotation, struct flows flows)
{
	struct block_span blocks = annotation->function.blocks;
	for (size_t i = 0; i < blocks.count; i++) {
		const struct block_count *block = &blocks.list[i];
		struct instruction_flow *first = find(flows, block->start), *last = find(flows, block->end);
		if (!first || !last)
			continue;
		first->flow.entered += block->runs;
		last->flow.left += block->runs;
		last->flow.predicted += block->predicted;
		last->flow.mispredicted += block->mispredicted;
	}
	uint64_t runs = 0;
	for (struct instruction_flow *at = flows.items; at < flows.items + flows.count; at++) {
		at->flow.runs = runs + at->flow.entered;
		runs = at->flow.runs - at->flow.left;
	}
}

static void count_cycles(struct annotation *annotation, struct flows flows)
{
	struct block_span rest = annotation->function.blocks;
	uint64_t instructions = 0, cycles = 0, covered = 0;
	for (struct timed_block block; take_timed_block(&rest, NULL, &block);) {
		struct instruction_flow *first = find(flows, block.start), *last = find(flows, block.end);
		if (!last)
			continue;
		annotation->has_cycles = true;
		last->flow.cycles = mean_cycles(&block);
		if (!first)
			continue;
		uint64_t executed = (uint64_t)(last - first + 1) * block.whole_runs;
		last->flow.ipc = (double)executed / (double)block.whole_cycles;
		instructions += executed;
		cycles += block.whole_cycles;
		first->timed_change++;
		last[1].timed_change--;
	}
	int64_t holding = 0;
	for (size_t i = 0; i < flows.count; i++)
		covered += (holding += flows.items[i].timed_change) > 0;
	annotation->ipc = cycles ? (double)instructions / (double)cycles : 0;
	annotation->ipc_coverage = percent_of(covered, flows.count);
}

bool add_line_flows(struct annotation *annotation)
{
	if (!annotation->function.blocks.count)
		return true;
	struct flows flows = { arena_array(&annotation->arena, struct instruction_flow, annotation->lines.count + 1) };
	if (!flows.items)
		return false;
	vec_each(line, &annotation->lines) {
		if (!line->bytes.size)
			continue;
		flows.items[flows.count].address =
			annotation->function.symbol->start + line->address - annotation->start;
		line->flow = &flows.items[flows.count++].flow;
	}
	count_runs(annotation, flows);
	count_cycles(annotation, flows);
	return true;
}
