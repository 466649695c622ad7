#include "export/html/operations.h"

#include "fields/branch_outcome.h"
#include "fields/data_source.h"

struct counted_item item_of_sample(const struct visit *visit)
{
	return (struct counted_item){ .frame = visit->frame, visit->event->index, visit_has_skid(visit) };
}

/* Every sample comes here, so one look-up gives both its pair and its item. */
enum sift_status count_code(struct section_counter *counter, const struct counted_sample *sample, uint32_t *pair,
			    struct sift_error *err)
{
	const struct visit *visit = sample->visit;
	struct counted_item item = item_of_sample(visit);
	__auto_type pairs = &counter->counter.counted.pairs;
	/* The stack of a stretch also tells its wait. No task has an odd address. */
	uint64_t owner = visit->stretch ? 2 * (uint64_t)sample->stack + 1 : (uintptr_t)visit->task;
	union table_value *known = table_put(&counter->counter.places, owner,
					     (2 * (uint64_t)item.event + item.has_skid) << 32 | visit->frame->id);
	TRY_ALLOC(known, err);
	if (UNLIKELY(!known->number)) {
		uint32_t id = section_enter(counter, &item);
		TRY_ALLOC(id != INTERN_FAILED && vec_append(pairs, (struct breakdown_pair){ sample->stack, id }), err);
		known->number = (uint64_t)pairs->count << 32 | id;
	}
	*pair = (uint32_t)(known->number >> 32) - 1;
	counter->weights.items[(uint32_t)known->number] += visit->sample.period;
	return breakdown_count_pair(&counter->counter, sample, *pair, visit->sample.period, err);
}

static bool has_site(struct section_item *item, const struct counted_item *counted, struct page_texts *texts)
{
	(void)counted, (void)texts;
	return item->site != NO_NUMBER;
}

const struct section_kind code_section = { "code", .describe = has_site };

enum { LATENCY_BITS, EXTENDED_OPERATION };

bool is_memory_access(const struct visit *visit)
{
	if (!(visit->event->attr.sample_type & SAMPLE_DATA_SRC))
		return false;
	struct data_source source = data_source_decode(visit->sample.data_src);
	return visit->sample.weight || (source.access & ~ACCESS_NA) || (source.level & ~LEVEL_NA) ||
	       (source.level_number != LEVEL_NUMBER_UNSET && source.level_number != LEVEL_NUMBER_NA);
}

enum sift_status count_access(struct section_counter *counter, const struct counted_sample *sample,
			      struct sift_error *err)
{
	const struct sample *own = &sample->visit->sample;
	struct counted_item item = item_of_sample(sample->visit);
	item.source = own->data_src;
	item.numbers[LATENCY_BITS] = own->weight ? (uint16_t)(64 - __builtin_clzll(own->weight)) : 0;
	item.numbers[EXTENDED_OPERATION] = own->traced.mem_op;
	return section_count(counter, sample, &item, own->weight, MAX(own->weight, 1), err);
}

static void name_level(struct section_item *item, const struct counted_item *counted, struct page_texts *texts)
{
	print_memory_op(&texts->draft, counted->source, counted->numbers[EXTENDED_OPERATION]);
	item->texts[0] = page_keep_draft(texts);
	print_memory_level(&texts->draft, counted->source);
	item->texts[1] = page_keep_draft(texts);
	item->numbers[EXTENDED_OPERATION] = 0;
}

static bool describe_level(struct section_item *item, const struct counted_item *counted, struct page_texts *texts)
{
	name_level(item, counted, texts);
	item->site = NO_NUMBER;
	return true;
}

static bool describe_access(struct section_item *item, const struct counted_item *counted, struct page_texts *texts)
{
	name_level(item, counted, texts);
	item->numbers[LATENCY_BITS] = item->numbers[LATENCY_BITS] > 0;
	return true;
}

const struct section_kind level_section = {
	"levels", { "operation", "level" }, { "bits" }, describe_level, .by_binary = true
};
const struct section_kind access_section = { "accesses", { "operation", "level" }, { "timed" }, describe_access };

static enum sift_status count_branch(struct section_counter *counter, const struct counted_sample *sample,
				     const struct key_input *input, struct sift_error *err)
{
	/* Misses decide which branches matter, and numbers only where there are none. */
	enum { WEIGHT_OF_MISS = 1000 };
	struct branch_outcome outcome = branch_outcome_of(input);
	bool traced = !input->branch;
	struct counted_item item = { .frame = input->frame,
				     .event = input->visit->event->index,
				     .numbers = { !outcome.not_taken, outcome.mispredicted,
						  traced || outcome.mispredicted || input->branch->predicted,
						  traced || outcome.not_taken } };
	TRY_ALLOC(input->frame, err);
	return section_count(counter, sample, &item, 0, outcome.mispredicted ? WEIGHT_OF_MISS : 1, err);
}

bool has_branches(const struct visit *visit)
{
	return visit->sample.branches.count || branch_outcome_of(&(struct key_input){ .visit = visit }).known;
}

enum sift_status count_branches(struct section_counter *counter, const struct counted_sample *sample,
				struct sift_error *err)
{
	const struct visit *visit = sample->visit;
	struct key_input input = { .visit = visit, .frame = visit->frame };
	if (branch_outcome_of(&input).known)
		return count_branch(counter, sample, &input, err);
	if (visit->event->attr.branch_sample_type & BRANCH_SAMPLE_CALL_STACK)
		return SIFT_OK;
	for (uint32_t i = 0; i < visit->sample.branches.count; i++) {
		struct branch branch = branch_at(&visit->sample.branches, i);
		input.branch = &branch;
		input.frame = visit_frame_any_mode(visit, branch.from);
		/* Hardware pads a short stack with empty entries. */
		if (branch.from || branch.to)
			TRY(count_branch(counter, sample, &input, err));
	}
	return SIFT_OK;
}

const struct section_kind branch_section = { "branches", .numbers = { "taken", "missed", "predictions", "outcomes" },
					     .by_binary = true };

/* As `Finding` of page/lanes.js. */
static uint16_t finding_of(const struct simd_counts *counts, struct findings findings)
{
	enum { NO_FLOAT, ABSENT, UNSURE, SEEN };
	return findings.seen ? SEEN : findings.unsure ? UNSURE : counts->floats ? ABSENT : NO_FLOAT;
}

enum sift_status count_lanes(struct section_counter *counter, struct simd_worker *decoder,
			     const struct counted_sample *sample, struct sift_error *err)
{
	enum { LANES, ACTIVE, DENORMAL, NOT_A_NUMBER, UNEXAMINED };
	struct simd_counts counts;
	TRY_ALLOC(simd_examine(decoder, sample->visit, &counts), err);
	struct counted_item item = item_of_sample(sample->visit);
	item.numbers[LANES] = (uint16_t)counts.lanes;
	item.numbers[ACTIVE] = (uint16_t)counts.active_lanes;
	item.numbers[DENORMAL] = finding_of(&counts, counts.denormals);
	item.numbers[NOT_A_NUMBER] = finding_of(&counts, counts.not_a_numbers);
	item.numbers[UNEXAMINED] = (uint16_t)counts.unexamined;
	uint64_t weight = counts.masked || counts.floats ? counts.period : 0;
	return counts.samples ? section_count(counter, sample, &item, counts.period, weight, err) : SIFT_OK;
}

const struct section_kind lane_section = { "lanes", .numbers = { "lanes", "active", "denormal", "nan", "unexamined" } };
