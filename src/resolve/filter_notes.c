#include "resolve/filter_notes.h"

#include "symbols/names/candidates.h"
#include "symbols/names/nearest.h"

static void note_no_match(struct notes *notes, const char *flag, const char *noun, const struct nearest *nearest)
{
	AUTO(out_free) struct out advice = { 0 };
	print_nearest(&advice, nearest);
	notes_add(notes, NOTE_WARNING, "%s '%s' matches no %s%s", flag, nearest->typed, noun, out_string(&advice));
}

static void check_comms(const char *typed, const struct filter *filter, const struct machine *machine,
			struct notes *notes)
{
	struct nearest nearest = { typed };
	vec_each(name, &machine->names.entries)
		if (filter_admits_comm(filter, (const char *)name->data))
			return;
	vec_each(name, &machine->names.entries)
		nearest_consider(&nearest, (const char *)name->data);
	/* A thread without a name goes by its number. */
	if (typed[0] != ':')
		note_no_match(notes, "--comms", "thread's name", &nearest);
}

static void check_dsos(const char *typed, const struct frames *frames, struct notes *notes)
{
	struct nearest nearest = { typed };
	const struct object *object;
	for (uint32_t id = 0; (object = object_with_id(frames->objects, id)); id++)
		if (!filter_object(frames->filter, object))
			return;
	for (uint32_t id = 0; (object = object_with_id(frames->objects, id)); id++)
		nearest_consider(&nearest, object->short_name);
	note_no_match(notes, "--dsos", "binary", &nearest);
}

static void check_symbols(const char *typed, const struct frames *frames, struct notes *notes)
{
	AUTO(candidates_free) struct candidates matched = { 0 };
	AUTO(table_free) struct table seen = { 0 };
	struct nearest nearest = { typed };
	vec_each(frame, &frames->list)
		if ((*frame)->name && !((*frame)->filtered & FILTERED_SYMBOL))
			candidates_add(&matched, (*frame)->name);
	if (!strchr(typed, ',') && !starts_with(typed, "file://"))
		candidates_note(&matched, typed, notes);
	if (matched.names.entries.count || strstr(typed, "0x"))
		return;
	vec_each(frame, &frames->list) {
		union table_value *count = (*frame)->name ? table_put(&seen, (uintptr_t)(*frame)->name, 0) : NULL;
		if (count && !count->number++)
			nearest_consider(&nearest, (*frame)->name);
	}
	note_no_match(notes, "--symbols", "sampled function", &nearest);
}

void note_filter_matches(const struct filter_options *options, const struct frames *frames,
			 const struct machine *machine, struct notes *notes)
{
	if (options->comms && *options->comms)
		check_comms(options->comms, frames->filter, machine, notes);
	if (options->dsos && *options->dsos)
		check_dsos(options->dsos, frames, notes);
	if (options->symbols && *options->symbols)
		check_symbols(options->symbols, frames, notes);
}

bool symbols_matched_as_typed(const struct filter_options *options, const struct frames *frames)
{
	for (size_t i = 0; options->symbols && i < frames->list.count; i++) {
		const struct frame *frame = frames->list.items[i];
		if (frame->name && !(frame->filtered & FILTERED_SYMBOL) && !same_text(frame->name, options->symbols))
			return false;
	}
	return true;
}
