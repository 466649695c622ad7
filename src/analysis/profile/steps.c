#include "analysis/profile/steps.h"

#include "fields/key_parts.h"
#include "resolve/source_text.h"

enum { CALL_SITE_LABEL = MAX_COLUMNS };

static bool depends_on_symbol_alone(const struct sort_key *key)
{
	return key->describe == describe_object ||
	       (key->describe == describe_symbol && key->number == number_of_unknown_symbol);
}

void step_reader_init(struct step_reader *reader, struct profile *profile, struct key_reader *keys)
{
	const struct layout *layout = &profile->layout;
	*reader = (struct step_reader){ profile, keys, profile->options.call_sites == SITES_BY_FUNCTION };
	if (!layout->children_slot)
		return;
	reader->by_symbol &= layout->address_slot == NO_SLOT;
	for (const struct column *column = layout->columns; column < layout->columns + layout->count; column++)
		if (column->key && column->key->subject == SUBJECT_CODE)
			reader->by_symbol &= depends_on_symbol_alone(column->key);
}

void print_call_site(struct out *text, const struct stack_entry *entry, enum call_sites sites)
{
	const struct frame *frame = entry->frame;
	bool by_address = sites == SITES_BY_ADDRESS;
	if (frame->symbol)
		out_name(text, frame->name, 0);
	else
		out_hex_prefixed(text, entry->ip);
	if (frame->symbol && sites != SITES_BY_FUNCTION) {
		out_char(text, ' ');
		if (by_address || frame_source_line(frame).path)
			print_source_line(text, frame, FALLBACK_OFFSET);
		else
			out_text(text, "??:0");
	}
	print_inlined_mark(text, frame);
}

/* The hidden part starts with an address, by which call trees order sites of equal weight. */
static void describe_site(struct out *text, const struct stack_entry *entry, const struct profile_options *options)
{
	const struct frame *frame = entry->frame;
	bool by_address = options->call_sites == SITES_BY_ADDRESS;
	print_call_site(text, entry, options->call_sites);
	out_char(text, '\0');
	if (frame->symbol && options->keys.by_name) {
		print_lasting_identity(text, frame->object, frame->symbol);
		return;
	}
	out_hex_zeros(text, !frame->symbol ? entry->ip : by_address ? frame->address : frame->symbol->start, 16);
	out_text(text, frame->object ? frame->object->path : "");
}

static bool fill_step(struct step_reader *reader, const struct stack_entry *entry, struct step *step)
{
	struct profile *profile = reader->profile;
	if (profile->options.call_trees) {
		describe_site(&reader->text, entry, &profile->options);
		step->site = labels_add(&profile->labels, CALL_SITE_LABEL, &reader->text, entry->frame);
		if (step->site == NO_LABEL)
			return false;
	}
	if (!profile->layout.children_slot)
		return true;
	struct key_input inputs[SUBJECT_COUNT];
	inputs[SUBJECT_CODE] = (struct key_input){ &profile->options.keys, .frame = entry->frame, .ip = entry->ip,
						   .address = entry->ip };
	step->ip = profile->layout.address_slot ? entry->ip : 0;
	return key_reader_read(reader->keys, inputs, BIT(SUBJECT_CODE), step->keys);
}

/* Without Children a step is nothing but its site, and has that id. */
static uint32_t new_step(struct step_reader *reader, const struct stack_entry *entry)
{
	const struct layout *layout = &reader->profile->layout;
	union {
		struct step step;
		uint32_t room[sizeof(struct step) / sizeof(uint32_t) + MAX_KEY_WORDS];
	} made;
	size_t size = offsetof(struct step, keys) + layout->key_words * sizeof(uint32_t);
	memset(&made, 0, size);
	if (!fill_step(reader, entry, &made.step))
		return NO_STEP;
	if (!layout->children_slot)
		return made.step.site;
	struct steps *steps = reader->profile->steps;
	pthread_mutex_lock(&steps->lock);
	uint32_t index = intern(&steps->bytes, &made, size);
	pthread_mutex_unlock(&steps->lock);
	return index == INTERN_FAILED ? NO_STEP : index + 1;
}

struct step_key {
	uint64_t subject, detail;
};

static inline struct step_key key_of_step(const struct step_reader *reader, const struct stack_entry *entry)
{
	const struct frame *frame = entry->frame;
	bool whole = reader->by_symbol && frame->symbol;
	return (struct step_key){ whole ? (uintptr_t)frame->symbol : (uintptr_t)frame,
				  whole ? frame_variety(frame) : entry->ip };
}

static uint32_t find_step(struct step_reader *reader, const struct stack_entry *entry)
{
	struct step_key key = key_of_step(reader, entry);
	uint32_t id = (uint32_t)table_get(&reader->known, key.subject, key.detail).number;
	if (!id) {
		union table_value *place = table_put(&reader->known, key.subject, key.detail);
		id = place ? (uint32_t)(place->number = new_step(reader, entry)) : NO_STEP;
	}
	/* Where nothing is mapped, the frame's address is the entry's. */
	bool frame_decides = (reader->by_symbol && entry->frame->symbol) || !entry->frame->object;
	if (frame_decides && vec_extend_to(&reader->by_frame, (size_t)entry->frame->id + 1))
		reader->by_frame.items[entry->frame->id] = id;
	return id;
}

static inline uint32_t step_of(struct step_reader *reader, const struct stack_entry *entry)
{
	uint32_t frame = entry->frame->id,
		 id = frame < reader->by_frame.count ? reader->by_frame.items[frame] : NO_STEP;
	return LIKELY(id) ? id : find_step(reader, entry);
}

bool step_reader_read(struct step_reader *reader, struct stack stack, uint32_t *ids, uint32_t *count)
{
	const struct profile_options *options = &reader->profile->options;
	bool reversed = options->callers_first, hide_unresolved = options->hide_unresolved;
	uint32_t *next = ids;

	for (uint32_t i = 0; i < stack.count; i++) {
		const struct stack_entry *entry = &stack.entries[reversed ? stack.count - 1 - i : i];
		if (hide_unresolved && !entry->frame->symbol)
			continue;
		if ((*next++ = step_of(reader, entry)) == NO_STEP)
			return false;
	}
	*count = (uint32_t)(next - ids);
	return true;
}

void step_reader_free(struct step_reader *reader)
{
	table_free(&reader->known);
	vec_free(&reader->by_frame);
	out_free(&reader->text);
}
