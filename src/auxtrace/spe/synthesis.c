#include "auxtrace/spe/synthesis.h"

#include "auxtrace/synthetic.h"

static struct attr attr_of_samples(const struct attr *source, const struct itrace *itrace, bool timed)
{
	struct attr attr = synthetic_attr(source, timed);
	attr.sample_period = MAX(itrace->interval, 1);
	attr.sample_type |= SAMPLE_PERIOD | SAMPLE_ADDR | SAMPLE_DATA_SRC | SAMPLE_WEIGHT |
			    (itrace->branch_depth ? SAMPLE_BRANCH_STACK : 0) | (source->sample_type & SAMPLE_PHYS_ADDR);
	attr.branch_sample_type = itrace->branch_depth ? BRANCH_SAMPLE_ANY : 0;
	return attr;
}

enum sift_status spe_synthesis_init(struct spe_synthesis *synthesis, const struct itrace *itrace,
				    const struct event *source, bool timed, struct events *events,
				    struct sift_error *err)
{
	static const char *const names[SPE_EVENT_COUNT] = {
		"l1d-miss",   "l1d-access", "llc-miss",	     "llc-access", "tlb-miss",
		"tlb-access", "branch",	    "remote-access", "memory",	   "instructions",
	};
	*synthesis = (struct spe_synthesis){ .itrace = *itrace };
	for (enum spe_class op_class = 0; op_class < SPE_CLASS_COUNT; op_class++)
		for (uint32_t payload = 0; payload <= UINT8_MAX; payload++)
			synthesis->operations[op_class][payload] = spe_operation_of(op_class, (uint8_t)payload);

	struct attr attr = attr_of_samples(&source->attr, itrace, timed);
	uint64_t id = first_synthetic_id(source);
	for (enum spe_event kind = 0; kind < SPE_EVENT_COUNT; kind++) {
		if (itrace->omitted & BIT(kind))
			continue;
		attr.config = kind == SPE_EVENT_INSTRUCTIONS ? SYNTHETIC_INSTRUCTIONS : SYNTHETIC_CYCLES;
		TRY(add_synthetic_event(events, &attr, id, names[kind], &synthesis->events[kind], err));
		synthesis->ids[kind] = id++;
	}
	return SIFT_OK;
}

/* The top byte is a pointer tag. */
static uint64_t data_address(uint64_t payload)
{
	return spe_address_bits(payload) | (uint64_t)(0xff * (bit_field(payload, 52, 4) == 0xf)) << 56;
}

static enum simd_predicate predicate_of(const struct spe_operation *operation, uint32_t events)
{
	if (operation->simd == SIMD_SVE && !(operation->mem_aff & MEM_AFF_PREDICATED))
		return PREDICATE_DISABLED;
	if (events & SPE_PARTIAL_PREDICATE)
		return PREDICATE_PARTIAL;
	if (events & SPE_EMPTY_PREDICATE)
		return PREDICATE_EMPTY;
	return operation->simd == SIMD_SVE ? PREDICATE_FULL : PREDICATE_NONE;
}

static uint32_t branch_flags_of(const struct spe_operation *operation, uint32_t events)
{
	return operation->branch_flags | (events & SPE_MISPREDICTED ? TRACED_MISPREDICTED : 0U) |
	       (events & SPE_NOT_TAKEN ? TRACED_NOT_TAKEN : 0U) |
	       (events & SPE_IN_TRANSACTION ? TRACED_IN_TRANSACTION : 0U);
}

/* As a little-endian machine packs a branch's flags. */
static uint64_t branch_entry_flags(const struct spe_record *record, const struct spe_operation *operation)
{
	return BIT(record->events & SPE_MISPREDICTED ? 0 : 1) | (record->events & SPE_IN_TRANSACTION ? BIT(2) : 0) |
	       (uint64_t)record->latencies[SPE_TOTAL_LATENCY] << 4 | (uint64_t)operation->branch_type << 20 |
	       (record->events & SPE_NOT_TAKEN ? BIT(33) : 0);
}

static void push_branch(struct spe_variants *variants, uint64_t from, uint64_t to, uint64_t flags)
{
	uint64_t *entry = variants->branches + (size_t)3 * variants->branch_count++;
	entry[0] = from;
	entry[1] = to;
	entry[2] = flags;
}

void spe_fill_sample(const struct spe_synthesis *synthesis, const struct spe_record *record, struct spe_model model,
		     struct sample *sample, struct spe_variants *variants)
{
	const struct spe_operation *operation = &synthesis->operations[record->op_class][record->operation];

	sample->ip = spe_code_address(record->addresses[SPE_PC]);
	sample->mode = spe_mode(sample->ip);
	sample->period = MAX(synthesis->itrace.interval, 1);
	sample->weight = record->latencies[SPE_TOTAL_LATENCY];
	sample->traced = (struct traced){
		.issue_latency = record->latencies[SPE_ISSUE_LATENCY],
		.translation_latency = record->latencies[SPE_TRANSLATION_LATENCY],
		.mem_op = operation->mem_op,
		.mem_aff = operation->mem_aff,
		.simd = operation->simd,
		.predicate = (uint8_t)predicate_of(operation, record->events),
	};

	variants->target = spe_code_address(record->addresses[SPE_TARGET]);
	variants->virtual_address = data_address(record->addresses[SPE_VIRTUAL]);
	variants->physical_address = spe_address_bits(record->addresses[SPE_PHYSICAL]);
	variants->data_src = spe_data_source(record, operation, model);
	variants->branch_flags = record->op_class == SPE_BRANCH ? branch_flags_of(operation, record->events) : 0;
	variants->branch_count = 0;

	uint32_t depth = synthesis->itrace.branch_depth;
	if (!depth)
		return;
	uint64_t previous = spe_code_address(record->addresses[SPE_PREVIOUS_TARGET]);
	if (record->op_class == SPE_BRANCH)
		push_branch(variants, sample->ip, variants->target, branch_entry_flags(record, operation));
	if (previous && variants->branch_count < depth)
		push_branch(variants, 0, previous, 0);
}
