#include "engine/flow_samples.h"

#include "arch/instruction_size.h"

enum { SAMPLE_WEIGHT_IN_BATCH = 48, MOST_CHAIN_WORDS = 2 * 1024 };

/* An item's detail. */
struct flow_group {
	const struct flow_settings *settings;
	size_t count;
	struct flow_sample samples[];
};

/* What a sample points to, and where the last walk along a run has come to. */
struct flow_scratch {
	struct executed executed;
	uint8_t raw[sizeof(uint32_t) + sizeof(uint64_t)];
	const void *place;
	uint64_t start, reached;
	uint32_t steps;
	uint64_t chain[MOST_CHAIN_WORDS];
};

static enum cpu_mode mode_of(const struct flow_place *place, uint64_t ip)
{
	return ip >> 63 || UNLIKELY(ip >> 31 == 1 && space_find(place->kernel_space, ip)) ? MODE_KERNEL : MODE_USER;
}

/* 0 when memory runs out. */
static uint32_t measure(struct worker *worker, const struct visit *visit, uint64_t ip, enum instruction_set set)
{
	const struct frame *frame = resolve_frame(visit, visit->sample.mode, ip);
	if (!frame || !vec_extend_to(&worker->instructions, (size_t)frame->id + 1))
		return 0;
	uint32_t *known = &worker->instructions.items[frame->id];
	if (!*known || *known >> 8 != set)
		*known = (uint32_t)set << 8 | MAX(instruction_size(set, visit_code(visit, ip)), 1);
	return *known & UINT8_MAX;
}

/* Finds an instruction within its run. False when memory runs out. */
static bool find_instruction(struct worker *worker, struct visit *visit, const struct flow_sample *noted,
			     struct flow_scratch *scratch)
{
	if (scratch->place != noted->place || scratch->start != noted->ip || scratch->steps > noted->steps) {
		scratch->place = noted->place;
		scratch->start = scratch->reached = noted->ip;
		scratch->steps = 0;
	}
	for (;; scratch->steps++) {
		uint32_t size = measure(worker, visit, scratch->reached, noted->set);
		if (!size || scratch->steps == noted->steps) {
			visit->sample.ip = scratch->reached;
			scratch->executed.size = (uint8_t)size;
			return size;
		}
		scratch->reached += size;
	}
}

static struct words make_chain(const struct flow_place *place, uint64_t ip, const struct flow_extras *extras,
			       uint64_t *chain)
{
	uint32_t callers = extras ? extras->caller_count : 0, count = 0;
	uint64_t context = 0;
	for (uint32_t i = 0; i <= callers; i++) {
		uint64_t address = i ? extras->callers[i - 1] : ip;
		uint64_t its_context = mode_of(place, address) == MODE_KERNEL ? CONTEXT_KERNEL : CONTEXT_USER;
		if (its_context != context)
			chain[count++] = context = its_context;
		chain[count++] = address;
	}
	return (struct words){ (const uint8_t *)chain, count };
}

static void fill_extras(const struct flow_sample *noted, struct sample *sample, struct flow_scratch *scratch)
{
	const struct flow_extras *extras = noted->extras;
	scratch->executed.ipc_instructions = extras->ipc_instructions;
	scratch->executed.ipc_cycles = extras->ipc_cycles;
	scratch->executed.ended = extras->ended;
	scratch->executed.passage = extras->passage;
	sample->branches.count = extras->branch_count;
	sample->branches.entries =
		(struct words){ (const uint8_t *)extras->branches, extras->branch_count * BRANCH_WORDS };
	if (noted->event < FLOW_PTWRITE)
		return;
	memcpy(scratch->raw, &extras->raw_flags, sizeof extras->raw_flags);
	memcpy(scratch->raw + sizeof extras->raw_flags, &extras->raw_payload, sizeof extras->raw_payload);
	sample->raw = (struct span){ scratch->raw,
				     noted->event == FLOW_EXSTOP ? sizeof extras->raw_flags : sizeof scratch->raw };
}

/* Sets all that differs between a trace's samples, but for the call chain. */
static inline __attribute__((always_inline)) void fill_sample(const struct flow_settings *settings,
							      const struct flow_sample *noted, struct sample *sample,
							      struct flow_scratch *scratch)
{
	const struct flow_place *place = noted->place;
	sample->ip = noted->ip;
	sample->addr = noted->addr;
	sample->id = sample->stream_id = settings->events[noted->event]->ids.items[0];
	sample->time = settings->timed ? noted->progress.time : NO_TIME;
	sample->period = noted->period;
	sample->pid = place->task->pid;
	sample->tid = place->task->tid;
	sample->cpu = place->cpu;
	sample->mode = mode_of(place, noted->ip || noted->event != FLOW_BRANCHES ? noted->ip : noted->addr);
	sample->misc = (uint16_t)sample->mode;
	sample->chain.count = sample->branches.count = sample->branches.entries.count = 0;
	sample->raw.size = 0;
	sample->traced.branch_flags = noted->flags;
	sample->traced.executed = &scratch->executed;
	scratch->executed = (struct executed){ noted->progress, .depth = noted->depth, noted->size, noted->set };
	if (noted->extras)
		fill_extras(noted, sample, scratch);
}

/* The text of the samples before has pushed these out of the cache. */
static inline void prefetch_frames(struct resolver *resolver, const struct flow_sample *noted)
{
	uint64_t view = view_of(((const struct flow_place *)noted->place)->user_space, MODE_USER);
	__builtin_prefetch(cache_place(resolver, view, noted->ip));
	__builtin_prefetch(cache_place(resolver, view, noted->addr));
}

static enum sift_status show_group(struct worker *worker, const struct item *item, struct visit *visit,
				   struct sift_error *err)
{
	const struct flow_group *group = item->detail;
	const struct flow_settings *settings = group->settings;
	struct flow_scratch scratch;
	scratch.place = NULL;
	visit->sample = (struct sample){ 0 };
	for (const struct flow_sample *noted = group->samples; noted < group->samples + group->count; noted++) {
		const struct flow_place *place = noted->place;
		__builtin_prefetch(noted + 8);
		if (group->samples + group->count - noted > 2)
			prefetch_frames(&worker->resolver, noted + 2);
		visit->event = settings->events[noted->event];
		visit->task = place->task;
		visit->user_space = place->user_space;
		visit->kernel_space = place->kernel_space;
		visit->frame = NULL;
		fill_sample(settings, noted, &visit->sample, &scratch);
		if ((noted->event == FLOW_INSTRUCTIONS || noted->event == FLOW_CYCLES) && !noted->size &&
		    !settings->passages)
			TRY_ALLOC(find_instruction(worker, visit, noted, &scratch), err);
		if (settings->chain_depth && noted->event != FLOW_BRANCHES)
			visit->sample.chain = make_chain(place, visit->sample.ip, noted->extras, scratch.chain);
		worker->event_samples.items[visit->event->index]++;
		TRY(worker_deliver_sample(worker, visit, err));
	}
	return SIFT_OK;
}

static enum sift_status add_group(struct batches *batches, const struct flow_settings *settings,
				  const struct flow_sample *samples, size_t count, struct sift_error *err)
{
	const struct consumer *consumer = batches->consumer;
	struct item *item;
	TRY(batches_add_made_item(batches, show_group, 0, count, &item, err));
	struct flow_group *group = arena_alloc(&batches->open->arena, sizeof *group + count * sizeof *samples);
	TRY_ALLOC(group, err);
	*group = (struct flow_group){ settings, count };
	memcpy(group->samples, samples, count * sizeof *samples);
	item->detail = group;
	if (consumer->preview) {
		struct flow_scratch scratch;
		struct sample sample = { 0 };
		fill_sample(settings, samples, &sample, &scratch);
		item->carry = consumer->preview(consumer->preview_context, settings->events[samples->event], &sample);
	}
	return SIFT_OK;
}

enum sift_status add_flow_items(struct batches *batches, struct flow_synthesis *synthesis, struct sift_error *err)
{
	/* An item has one carry, so for a preview each sample gets its own. */
	size_t count = synthesis->samples.count, size = batches->consumer->preview ? 1 : count;
	TRY_ALLOC(!synthesis->out_of_memory, err);
	batches->in_slice = true;
	for (size_t first = 0; first < count; first += size)
		TRY(add_group(batches, synthesis->settings, synthesis->samples.items + first, size, err));
	batches->in_slice = false;
	batches->open->weight += synthesis->weight * SAMPLE_WEIGHT_IN_BATCH;
	synthesis->samples.count = synthesis->weight = 0;
	return batches_submit_if_full(batches, err);
}

bool lend_chain(struct flow_synthesis *synthesis, const struct flow_thread *thread, struct item *item)
{
	struct flow_extras extras = { 0 };
	synthesize_stacks(synthesis, thread, &extras);
	const struct amendment *before = item->detail;
	struct amendment *amendment = arena_new(synthesis->arena, struct amendment);
	uint64_t *chain = arena_array(synthesis->arena, uint64_t, 2 * ((size_t)extras.caller_count + 1));
	if (!amendment || !chain)
		return false;
	if (before)
		*amendment = *before;
	amendment->chain = make_chain(&(struct flow_place){ .kernel_space = item->kernel_space },
				      sample_peek_ip(item->event, &item->record), &extras, chain);
	item->detail = amendment;
	return true;
}

enum sift_status add_trace_error(struct batches *batches, const struct trace_error *error, struct sift_error *err)
{
	uint8_t bytes[MOST_TRACE_ERROR_SIZE];
	struct record record = make_trace_error(error, bytes);
	struct item *item;
	if (!batches->consumer->record)
		return SIFT_OK;
	TRY(batches_add_item(batches, show_record, &record, NULL, record.size, &item, err));
	TRY_ALLOC(item->record.data = arena_copy(&batches->open->arena, bytes, record.size), err);
	return SIFT_OK;
}
