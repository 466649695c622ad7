/* Messages of one type merge when they follow one another, so the profile is packed an item at a time. */
#include <libdeflate.h>
#include <pprof.pb-c.h>
#include <stdio.h>

#include "export/formats.h"
#include "symbols/dwarf/source.h"

enum { GZIP_LEVEL = 3, PAGE_MASK = 4095, MAX_LABELS = 5 };

struct packing {
	const struct collapsed *collapsed;
	struct out bytes;
	struct interner texts;
	VEC(uint32_t) columns; /* by event: where its periods are among a sample's values; 0 if it has no samples */
	VEC(int64_t) values;
	VEC(uint64_t) location_ids;
	VEC(Pprof__Mapping) mappings; /* by binary */
	bool failed;
};

static void packing_free(struct packing *packing)
{
	out_free(&packing->bytes);
	interner_free(&packing->texts);
	vec_free(&packing->columns);
	vec_free(&packing->values);
	vec_free(&packing->location_ids);
	vec_free(&packing->mappings);
}

static int64_t text_index(struct packing *packing, const char *text)
{
	uint32_t id = text ? intern(&packing->texts, text, strlen(text)) : 0;
	packing->failed |= id == INTERN_FAILED;
	return id;
}

#define pack(packing, ...)                                                                                             \
	pack_part(packing, &(Pprof__Profile){ PROTOBUF_C_MESSAGE_INIT(&pprof__profile__descriptor), __VA_ARGS__ })

static void pack_part(struct packing *packing, const Pprof__Profile *part)
{
	struct out *bytes = &packing->bytes;
	if (out_room(bytes, pprof__profile__get_packed_size(part)))
		bytes->size += pprof__profile__pack(part, (uint8_t *)bytes->data + bytes->size);
}

static Pprof__Unit pack_column(struct packing *packing, const char *name, const char *unit_name)
{
	Pprof__Unit unit = PPROF__UNIT__INIT, *list = &unit;
	unit.name_text = text_index(packing, name);
	unit.unit_text = text_index(packing, unit_name);
	pack(packing, .n_columns = 1, .columns = &list);
	packing->failed |= !vec_append(&packing->values, 0);
	return unit;
}

/* The number of samples, then the periods of each event. pprof shows the first event unless told otherwise. */
static void pack_columns(struct packing *packing)
{
	pack_column(packing, "samples", "count");
	vec_each(event, &packing->collapsed->events) {
		packing->failed |= !vec_append(&packing->columns, event->samples ? (uint32_t)packing->values.count : 0);
		if (!event->samples)
			continue;
		Pprof__Unit unit = pack_column(packing, event->name, event->nanoseconds ? "nanoseconds" : "count");
		if (packing->values.count == 2)
			pack(packing, .period_unit = &unit, .period = (int64_t)(event->period / event->samples),
			     .default_column_text = unit.name_text);
	}
}

static void pack_times(struct packing *packing)
{
	uint64_t start = 0, duration = 0;
	vec_each(input, &packing->collapsed->inputs) {
		if (input->wall_clock && input->start && (!start || input->start + input->wall_clock < start))
			start = input->start + input->wall_clock;
		duration += input->end - input->start;
	}
	pack(packing, .start_nanoseconds = (int64_t)start, .duration_nanoseconds = (int64_t)duration);
}

struct thread_labels {
	Pprof__Label items[MAX_LABELS];
	size_t count;
};

static void add_label(struct packing *packing, struct thread_labels *labels, const char *key, const char *value)
{
	if (!value || !*value)
		return;
	Pprof__Label *label = &labels->items[labels->count++];
	pprof__label__init(label);
	label->key_text = text_index(packing, key);
	label->value_text = text_index(packing, value);
}

/* Ids are text too, as pprof takes a number for a quantity and drops a zero. */
static void add_id_label(struct packing *packing, struct thread_labels *labels, const char *key, int32_t id)
{
	char text[16];
	snprintf(text, sizeof text, "%d", id);
	add_label(packing, labels, key, id == -1 ? NULL : text);
}

static void label_stack(struct packing *packing, const struct collapsed_stack *stack, struct thread_labels *labels)
{
	const struct collapsed *collapsed = packing->collapsed;
	const struct collapsed_thread *thread = collapsed_thread_at(collapsed, stack->thread);
	labels->count = 0;
	add_label(packing, labels, "event", collapsed->events.items[stack->event].name);
	add_label(packing, labels, "comm", thread->comm);
	add_id_label(packing, labels, "pid", thread->pid);
	add_id_label(packing, labels, "tid", thread->tid);
	add_label(packing, labels, "host", collapsed->inputs.items[thread->input].host);
}

static bool pack_samples(struct packing *packing)
{
	const struct collapsed *collapsed = packing->collapsed;
	struct thread_labels labels = { 0 };
	Pprof__Label *label_list[MAX_LABELS];
	for (size_t i = 0; i < MAX_LABELS; i++)
		label_list[i] = &labels.items[i];
	const struct collapsed_stack *labelled = NULL;
	for (uint32_t id = 0; id < collapsed_stack_count(collapsed); id++) {
		const struct collapsed_stack *stack = collapsed_stack_at(collapsed, id);
		if (!vec_reserve(&packing->location_ids, stack->depth))
			return false;
		for (uint32_t i = 0; i < stack->depth; i++)
			packing->location_ids.items[i] = (uint64_t)stack->locations[i] + 1;
		if (!labelled || labelled->thread != stack->thread || labelled->event != stack->event)
			label_stack(packing, labelled = stack, &labels);
		int64_t *period = &packing->values.items[packing->columns.items[stack->event]];
		packing->values.items[0] = (int64_t)collapsed->counts.items[id].samples;
		*period = (int64_t)collapsed->counts.items[id].period;

		Pprof__Sample sample = PPROF__SAMPLE__INIT, *list = &sample;
		sample.n_location_ids = stack->depth;
		sample.location_ids = packing->location_ids.items;
		sample.n_values = packing->values.count;
		sample.values = packing->values.items;
		sample.n_labels = labels.count;
		sample.labels = label_list;
		pack(packing, .n_samples = 1, .samples = &list);
		*period = 0;
	}
	return true;
}

static void pack_location(struct packing *packing, uint32_t id)
{
	const struct collapsed_location *place = collapsed_location_at(packing->collapsed, id);
	Pprof__Mapping *mapping = &packing->mappings.items[place->binary];
	mapping->start = MIN(mapping->start, place->address & ~(uint64_t)PAGE_MASK);
	mapping->limit = MAX(mapping->limit, MIN(place->address, UINT64_MAX - 1) + 1);

	Pprof__Line lines[MAX_INLINE_DEPTH + 1], *line_list[MAX_INLINE_DEPTH + 1];
	Pprof__Location location = PPROF__LOCATION__INIT, *list = &location;
	location.id = (uint64_t)id + 1;
	location.mapping_id = mapping->id;
	location.address = place->address;
	location.lines = line_list;
	for (uint32_t i = 0; i < place->count; i++) {
		const struct collapsed_function *function =
			collapsed_function_at(packing->collapsed, place->lines[i].function);
		if (!function->name)
			continue;
		Pprof__Line *line = line_list[location.n_lines++] = &lines[i];
		pprof__line__init(line);
		line->function_id = (uint64_t)place->lines[i].function + 1;
		line->number = place->lines[i].line;
		mapping->has_functions = true;
		mapping->has_files = mapping->has_lines |= function->file != NULL;
		mapping->has_inlined_calls |= function->inlined;
	}
	pack(packing, .n_locations = 1, .locations = &list);
}

/* pprof takes the first mapping for the program. */
static uint32_t find_program(const struct collapsed *collapsed)
{
	uint32_t program = 0;
	uint64_t most = 0;
	for (uint32_t id = 0; id < collapsed_stack_count(collapsed); id++) {
		uint32_t index =
			collapsed_location_at(collapsed, collapsed_stack_at(collapsed, id)->locations[0])->binary;
		const struct collapsed_binary *binary = collapsed_binary_at(collapsed, index);
		if (collapsed->counts.items[id].samples > most && binary->kind == OBJECT_FILE &&
		    !strstr(binary->short_name, ".so")) {
			most = collapsed->counts.items[id].samples;
			program = index;
		}
	}
	return program;
}

/* A file's addresses are its offsets, as if every process had mapped it at 0. */
static void pack_mapping(struct packing *packing, uint32_t id)
{
	const struct collapsed_binary *binary = collapsed_binary_at(packing->collapsed, id);
	Pprof__Mapping *mapping = &packing->mappings.items[id];
	mapping->file_offset = binary->kind == OBJECT_FILE ? mapping->start : 0;
	mapping->path_text = text_index(packing, binary->path);
	mapping->build_id_text = text_index(packing, binary->build_id);
	pack(packing, .n_mappings = 1, .mappings = &mapping);
}

static bool pack_code(struct packing *packing)
{
	const struct collapsed *collapsed = packing->collapsed;
	uint32_t binaries = collapsed_binary_count(collapsed), program = find_program(collapsed);
	for (uint32_t id = 0; id < binaries; id++) {
		Pprof__Mapping mapping = PPROF__MAPPING__INIT;
		mapping.id = (uint64_t)id + 1;
		mapping.start = UINT64_MAX;
		if (!vec_append(&packing->mappings, mapping))
			return false;
	}
	for (uint32_t id = 0; id < collapsed_location_count(collapsed); id++)
		pack_location(packing, id);
	for (uint32_t i = 0; i < binaries; i++)
		pack_mapping(packing, (program + i) % binaries);

	/* Without a system name, pprof leaves the name as it is. */
	for (uint32_t id = 0; id < collapsed_function_count(collapsed); id++) {
		Pprof__Function function = PPROF__FUNCTION__INIT, *list = &function;
		function.id = (uint64_t)id + 1;
		function.name_text = text_index(packing, collapsed_function_at(collapsed, id)->name);
		function.file_text = text_index(packing, collapsed_function_at(collapsed, id)->file);
		if (collapsed_function_at(collapsed, id)->name)
			pack(packing, .n_functions = 1, .functions = &list);
	}
	return true;
}

static bool write_gzip(struct out *out, const struct out *bytes)
{
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(GZIP_LEVEL);
	if (!compressor)
		return false;
	size_t room = libdeflate_gzip_compress_bound(compressor, bytes->size);
	if (out_room(out, room))
		out->size +=
			libdeflate_gzip_compress(compressor, bytes->data, bytes->size, out->data + out->size, room);
	libdeflate_free_compressor(compressor);
	return true;
}

enum sift_status write_pprof(struct out *out, const struct collapsed *collapsed, struct notes *notes,
			     struct sift_error *err)
{
	(void)notes;
	AUTO(packing_free) struct packing packing = { collapsed };
	text_index(&packing, "");
	pack_columns(&packing);
	pack_times(&packing);
	TRY_ALLOC(!packing.failed && pack_samples(&packing) && pack_code(&packing), err);
	vec_each(text, &packing.texts.entries)
		pack(&packing, .n_texts = 1, .texts = &(char *){ (char *)text->data });
	TRY_ALLOC(!packing.failed && !packing.bytes.failure && write_gzip(out, &packing.bytes), err);
	return SIFT_OK;
}
