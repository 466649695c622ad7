#include "engine/aux_samples.h"

#include "symbols/binary.h"

enum { ENTRY_WEIGHT = 96, NO_INSTRUCTION = 1 };

/* An item's detail. */
struct aux_group {
	const struct auxtrace *aux;
	uint32_t count;
	struct aux_entry entries[];
};

static void fill_sample(const struct auxtrace *aux, const struct aux_entry *entry, uint32_t instruction,
			struct sample *sample, uint64_t *scratch)
{
	aux->decoder->fill_sample(aux->trace, entry->payload, instruction, sample, scratch);
	sample->time = aux->timed ? counter_to_time(&aux->clock, entry->record.timestamp) : NO_TIME;
	sample->pid = entry->task->pid;
	sample->tid = entry->task->tid;
	sample->cpu = entry->cpu;
}

static bool resolve_group(struct worker *worker, const struct item *item, const struct frame **frames)
{
	const struct aux_group *group = item->detail;
	struct code_address addresses[AUX_GROUP_SIZE];
	/* Another core may have written them. */
	for (size_t at = 0; at < group->count * sizeof *group->entries; at += CACHE_LINE)
		__builtin_prefetch((const uint8_t *)group->entries + at);
	for (uint32_t i = 0; i < group->count; i++) {
		__builtin_prefetch(group->entries[i].payload);
		__builtin_prefetch((const uint8_t *)group->entries[i].payload + group->aux->decoder->payload_size - 1);
	}
	for (uint32_t i = 0; i < group->count; i++) {
		uint64_t ip = group->aux->decoder->code_address(group->entries[i].payload);
		addresses[i] = (struct code_address){ ip >> 63 ? item->kernel_space : group->entries[i].space, ip,
						      ip >> 63 ? MODE_KERNEL : MODE_USER };
	}
	if (!resolve_together(&worker->resolver, addresses, group->count, frames))
		return false;
	uint32_t resolved = 0;
	while (resolved < group->count && frames[resolved])
		resolved++;
	if (worker->consumer->prefetch)
		worker->consumer->prefetch(worker->state, frames, resolved);
	return true;
}

static uint32_t read_instruction(const struct frame *frame)
{
	struct image *image = object_runtime_image(frame->object);
	uint8_t code[4];
	uint64_t address;
	if (!image || image->machine != EM_AARCH64 || !object_to_elf_address(frame->object, frame->address, &address) ||
	    !image_peek(image, address, code, sizeof code))
		return NO_INSTRUCTION;
	struct cursor in = cursor_over((struct span){ code, sizeof code }, false);
	return cursor_u32(&in) ?: NO_INSTRUCTION;
}

/* False when memory runs out. */
static bool find_instruction(struct worker *worker, const struct frame *frame, uint32_t *instruction)
{
	if (!vec_extend_to(&worker->instructions, (size_t)frame->id + 1))
		return false;
	uint32_t *known = &worker->instructions.items[frame->id];
	*known = *known ?: read_instruction(frame);
	*instruction = *known == NO_INSTRUCTION ? 0 : *known;
	return true;
}

static enum sift_status show_group(struct worker *worker, const struct item *item, struct visit *visit,
				   struct sift_error *err)
{
	const struct aux_group *group = item->detail;
	const struct aux_decoder *decoder = group->aux->decoder;
	const struct frame *frames[AUX_GROUP_SIZE];
	uint64_t scratch[AUX_SCRATCH_WORDS];
	TRY_ALLOC(resolve_group(worker, item, frames), err);
	visit->sample = (struct sample){ 0 };
	for (const struct aux_entry *entry = group->entries; entry < group->entries + group->count; entry++) {
		uint32_t instruction = 0;
		visit->task = entry->task;
		visit->user_space = entry->space;
		visit->frame = frames[entry - group->entries];
		if (UNLIKELY(!visit->frame)) {
			fill_sample(group->aux, entry, 0, &visit->sample, scratch);
			TRY_ALLOC(visit->frame = visit_frame(visit, MODE_USER, visit->sample.ip), err);
		}
		if (UNLIKELY(entry->record.needs_instruction) && visit->frame->symbol)
			TRY_ALLOC(find_instruction(worker, visit->frame, &instruction), err);
		fill_sample(group->aux, entry, instruction, &visit->sample, scratch);
		for (uint32_t events = entry->record.events, before = 0; events; events &= events - 1) {
			uint32_t event = events & -events;
			visit->event = decoder->select_event(group->aux->trace, scratch, (uint32_t)__builtin_ctz(event),
							     &visit->sample);
			visit->likeness = !before					     ? UNRELATED
					  : (before | event) & decoder->other_address_events ? SAME_OPERATION
											     : SAME_FIELDS;
			worker->event_samples.items[visit->event->index]++;
			TRY(worker_deliver_sample(worker, visit, err));
			before = event;
		}
	}
	return SIFT_OK;
}

static enum sift_status add_group(struct batches *batches, const struct auxtrace *aux, const struct aux_entry *entries,
				  uint32_t count, struct item **item, struct sift_error *err)
{
	TRY(batches_add_made_item(batches, show_group, (size_t)count * ENTRY_WEIGHT, (uint64_t)count * AUX_MOST_EVENTS,
				  item, err));
	struct aux_group *group = arena_alloc(&batches->open->arena, sizeof *group + count * sizeof *entries);
	TRY_ALLOC(group, err);
	*group = (struct aux_group){ aux, count };
	memcpy(group->entries, entries, count * sizeof *entries);
	(*item)->detail = group;
	return SIFT_OK;
}

/* An item has one carry, so each sample gets its own. */
static enum sift_status add_previewed(struct batches *batches, const struct auxtrace *aux,
				      const struct aux_entry *entry, struct sift_error *err)
{
	const struct consumer *consumer = batches->consumer;
	struct aux_entry single = *entry;
	struct sample sample = { 0 };
	uint64_t scratch[AUX_SCRATCH_WORDS];
	fill_sample(aux, entry, 0, &sample, scratch);
	for (uint32_t events = entry->record.events; events; events &= events - 1) {
		struct item *item;
		single.record.events = (uint16_t)(events & -events);
		TRY(add_group(batches, aux, &single, 1, &item, err));
		const struct event *event =
			aux->decoder->select_event(aux->trace, scratch, (uint32_t)__builtin_ctz(events), &sample);
		item->carry = consumer->preview(consumer->preview_context, event, &sample);
	}
	return SIFT_OK;
}

enum sift_status add_aux_items(struct batches *batches, const struct auxtrace *aux, const struct aux_entry *entries,
			       uint32_t count, struct sift_error *err)
{
	struct item *item;
	if (count && !batches->consumer->preview)
		return add_group(batches, aux, entries, count, &item, err);
	for (uint32_t i = 0; i < count; i++)
		TRY(add_previewed(batches, aux, &entries[i], err));
	return SIFT_OK;
}
