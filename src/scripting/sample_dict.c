#include "scripting/sample_dict.h"

#include "fields/data_source.h"
#include "resolve/source_text.h"
#include "symbols/binding.h"
#include "text/branch_names.h"

enum { TEMPLATE_OF_HEAD = 1, TEMPLATE_OF_NUMBERS, TEMPLATE_OF_BRANCH, TEMPLATE_OF_NAMED_BRANCH };
/* Of perf's own struct. */
enum { LEAST_ATTR_SIZE = 144 };

#define PUT(dict, key, value) put(maker->objects, dict, key, value)
#define NAME(text) new_name(maker->objects, text)

static struct out *fresh_scratch(struct dict_maker *maker)
{
	maker->scratch.size = 0;
	return &maker->scratch;
}

static py_object *scratch_text(const struct dict_maker *maker)
{
	return maker->scratch.failure ? py.PyErr_NoMemory() : new_text(maker->scratch.data, maker->scratch.size);
}

static py_object *borrow_symbol(struct dict_maker *maker, const struct frame *frame)
{
	union table_value *place = table_put(&maker->symbols, (uintptr_t)frame->symbol, 0);
	if (!place)
		return py.PyErr_NoMemory();
	if (!place->pointer) {
		py_object *symbol = place->pointer = py.PyDict_New();
		PUT(symbol, "start", new_unsigned(frame->symbol->start));
		PUT(symbol, "end", new_unsigned(frame->symbol->end));
		PUT(symbol, "binding", new_unsigned(symbol_binding(frame->object, frame->symbol)));
		PUT(symbol, "name", NAME(frame->name));
	}
	return place->pointer;
}

static struct frame_template make_frame_template(struct dict_maker *maker, struct stack_entry entry)
{
	const struct frame *frame = entry.frame;
	struct frame_template made = { py.PyDict_New(), .ip = entry.ip };
	PUT(made.entry, "ip", new_unsigned(entry.ip));
	if (frame->symbol) {
		made.symbol = borrow_symbol(maker, frame);
		PUT(made.entry, "sym", new_none());
		PUT(made.entry, "sym_off", new_unsigned(frame->address - frame->symbol->start));
	}
	if (frame->symbol && maker->with_lines && frame_source_line(frame).path) {
		print_source_line(fresh_scratch(maker), frame, FALLBACK_OBJECT);
		PUT(made.entry, "sym_srcline", scratch_text(maker));
	}
	if (frame->object)
		PUT(made.entry, "dso", NAME(frame->object->path));
	return made;
}

static py_object *new_chain_entry(struct dict_maker *maker, struct stack_entry entry)
{
	if (!vec_extend_to(&maker->frames, (size_t)entry.frame->id + 1))
		return py.PyErr_NoMemory();
	struct frame_template *template = &maker->frames.items[entry.frame->id];
	if (UNLIKELY(!template->entry))
		*template = make_frame_template(maker, entry);
	if (template->ip != entry.ip)
		PUT(template->entry, "ip", new_unsigned(template->ip = entry.ip));
	py_object *made = copy_dict(template->entry);
	if (template->symbol)
		PUT(made, "sym", copy_dict(template->symbol));
	return made;
}

py_object *new_call_chain(struct dict_maker *maker, const struct packed_sample *sample)
{
	py_object *chain = py.PyList_New(sample->frame_count);
	for (uint32_t i = 0; i < sample->frame_count; i++)
		set_list_item(chain, i, new_chain_entry(maker, packed_frames(sample)[i]));
	return chain;
}

static py_object *object_name(struct dict_maker *maker, const struct frame *frame)
{
	return NAME(frame->object ? frame->object->path : "[unknown]");
}

static void fill_branch(struct dict_maker *maker, const struct packed_branch *packed, py_object *dict)
{
	const struct branch *branch = &packed->branch;
	PUT(dict, "from", new_unsigned(branch->from));
	PUT(dict, "to", new_unsigned(branch->to));
	PUT(dict, "mispred", py.PyBool_FromLong(branch->mispredicted));
	PUT(dict, "predicted", py.PyBool_FromLong(branch->predicted));
	PUT(dict, "in_tx", py.PyBool_FromLong(branch->in_transaction));
	PUT(dict, "abort", py.PyBool_FromLong(branch->abort));
	PUT(dict, "cycles", new_unsigned(0));
	PUT(dict, "from_dsoname", object_name(maker, packed->from));
	PUT(dict, "to_dsoname", object_name(maker, packed->to));
}

static py_object *symbol_with_offset(struct dict_maker *maker, const struct frame *frame)
{
	if (!frame->symbol)
		return NAME("[unknown]");
	struct out *text = fresh_scratch(maker);
	out_text(text, frame->name);
	out_text(text, "+0x");
	out_hex(text, frame->address - frame->symbol->start, 0);
	return scratch_text(maker);
}

static void fill_named_branch(struct dict_maker *maker, const struct packed_branch *packed, py_object *dict)
{
	const struct branch *branch = &packed->branch;
	PUT(dict, "from", symbol_with_offset(maker, packed->from));
	PUT(dict, "to", symbol_with_offset(maker, packed->to));
	PUT(dict, "pred", NAME(branch->predicted ? "P" : branch->mispredicted ? "M" : "-"));
	PUT(dict, "in_tx", NAME(branch->in_transaction ? "X" : "-"));
	PUT(dict, "abort", NAME(branch->abort ? "A" : "-"));
}

static py_object *new_branch_list(struct dict_maker *maker, const struct packed_sample *sample, bool named)
{
	py_object *list = py.PyList_New(sample->branch_count);
	for (uint32_t i = 0; i < sample->branch_count; i++) {
		const struct packed_branch *packed = &packed_branches(sample)[i];
		const struct branch *branch = &packed->branch;
		uint64_t marks = branch->mispredicted + 2U * branch->predicted + 4U * branch->in_transaction +
				 8U * branch->abort;
		struct object_key key = { { named ? TEMPLATE_OF_NAMED_BRANCH : TEMPLATE_OF_BRANCH, branch->from,
					    branch->to, (uintptr_t)packed->from, (uintptr_t)packed->to, marks } };
		struct cached_object *cached = cached_object(maker->objects, key);
		if (!cached->object)
			(named ? fill_named_branch : fill_branch)(maker, packed, cached->object = py.PyDict_New());
		py_object *entry = copy_dict(cached->object);
		if (!named && branch->cycles)
			PUT(entry, "cycles", new_unsigned(branch->cycles));
		set_list_item(list, i, entry);
	}
	return list;
}

struct place_keys {
	const char *object, *build_id, *start, *end, *file_offset, *symbol, *offset;
};

static const struct place_keys ip_keys = { "dso",	"dso_bid", "dso_map_start", "dso_map_end",
					   "map_pgoff", "symbol",  "symoff" };
static const struct place_keys addr_keys = { "addr_dso",       "addr_dso_bid", "addr_dso_map_start", "addr_dso_map_end",
					     "addr_map_pgoff", "addr_symbol",  "addr_symoff" };

static void put_place(struct dict_maker *maker, py_object *dict, const struct place_keys *keys,
		      const struct packed_place *place)
{
	const struct map *map = &place->map;
	if (!map->object)
		return;
	PUT(dict, keys->object, NAME(map->object->path));
	PUT(dict, keys->build_id, NAME(place->build_id));
	PUT(dict, keys->start, new_unsigned(map->start));
	PUT(dict, keys->end, new_unsigned(map->end));
	PUT(dict, keys->file_offset, new_unsigned(map->object->kind == OBJECT_KERNEL ? 0 : map->start - map->bias));
	if (place->symbol) {
		PUT(dict, keys->symbol, NAME(place->name));
		PUT(dict, keys->offset, new_unsigned(place->address - place->symbol->start));
	}
}

/* The numbers that vary are 0 here. */
static void fill_numbers(struct dict_maker *maker, const struct packed_sample *sample, py_object *dict)
{
	PUT(dict, "id", new_unsigned(sample->id));
	PUT(dict, "stream_id", new_unsigned(UINT64_MAX));
	PUT(dict, "pid", new_signed(sample->pid));
	PUT(dict, "tid", new_signed(sample->tid));
	PUT(dict, "cpu", new_unsigned((uint32_t)sample->cpu));
	static const char *const first[] = { "ip", "time", "period", "phys_addr", "addr" };
	for (size_t i = 0; i < COUNT_OF(first); i++)
		PUT(dict, first[i], new_unsigned(0));
	if (sample->event->attr.read_format & READ_TIME_ENABLED)
		PUT(dict, "time_enabled", new_unsigned(0));
	if (sample->event->attr.read_format & READ_TIME_RUNNING)
		PUT(dict, "time_running", new_unsigned(0));
	static const char *const second[] = { "values", "weight", "ins_lat", "transaction" };
	for (size_t i = 0; i < COUNT_OF(second); i++)
		PUT(dict, second[i], new_unsigned(0));
	PUT(dict, "datasrc", new_unsigned(sample->data_src));
	print_data_source_words(fresh_scratch(maker), sample->data_src, NULL);
	PUT(dict, "datasrc_decode", scratch_text(maker));
	PUT(dict, "cpumode", new_unsigned(sample->mode));
}

static py_object *new_values(const struct packed_sample *sample)
{
	bool has_none = !sample->read_count && !(sample->event->attr.read_format & READ_GROUP);
	py_object *list = py.PyList_New(sample->read_count + has_none);
	for (uint32_t i = 0; i < sample->read_count + has_none; i++) {
		struct counter_read read = has_none ? (struct counter_read){ 0 } : packed_reads(sample)[i];
		py_object *tuple = py.PyTuple_New(3);
		set_tuple_item(tuple, 0, new_unsigned(read.id));
		set_tuple_item(tuple, 1, new_unsigned(read.value));
		set_tuple_item(tuple, 2, new_unsigned(read.lost));
		set_list_item(list, i, tuple);
	}
	return list;
}

static void put_flags(struct dict_maker *maker, py_object *dict, uint32_t flags)
{
	struct out *letters = fresh_scratch(maker);
	for (size_t bit = 0; bit < strlen(TRACED_FLAG_LETTERS); bit++)
		if (flags & BIT(bit))
			out_char(letters, TRACED_FLAG_LETTERS[bit]);
	PUT(dict, "flags", scratch_text(maker));
	char text[TRACED_FLAGS_TEXT_SIZE];
	traced_flags_text(flags, text);
	out_text(fresh_scratch(maker), text);
	if (flags & TRACED_IN_TRANSACTION)
		out_text(&maker->scratch, " (x)");
	PUT(dict, "flags_disp", scratch_text(maker));
}

static inline void put_nonzero(struct dict_maker *maker, py_object *dict, const char *key, uint64_t value)
{
	if (value)
		PUT(dict, key, new_unsigned(value));
}

static py_object *new_numbers(struct dict_maker *maker, const struct packed_sample *sample)
{
	struct object_key key = { { TEMPLATE_OF_NUMBERS, (uintptr_t)sample->event, sample->id,
				    (uint64_t)sample->pid << 32 | (uint32_t)sample->tid,
				    (uint64_t)sample->cpu << 32 | sample->mode, sample->data_src } };
	struct cached_object *cached = cached_object(maker->objects, key);
	if (!cached->object)
		fill_numbers(maker, sample, cached->object = py.PyDict_New());
	py_object *dict = copy_dict(cached->object);
	if (sample->stream_id != UINT64_MAX)
		PUT(dict, "stream_id", new_unsigned(sample->stream_id));
	put_nonzero(maker, dict, "ip", sample->ip);
	put_nonzero(maker, dict, "time", sample->time);
	put_nonzero(maker, dict, "period", sample->period);
	put_nonzero(maker, dict, "phys_addr", sample->phys_addr);
	put_nonzero(maker, dict, "addr", sample->addr);
	put_nonzero(maker, dict, "time_enabled", sample->time_enabled);
	put_nonzero(maker, dict, "time_running", sample->time_running);
	PUT(dict, "values", new_values(sample));
	put_nonzero(maker, dict, "weight", sample->weight);
	put_nonzero(maker, dict, "ins_lat", sample->instruction_latency);
	put_nonzero(maker, dict, "transaction", sample->transaction);
	if (sample->names_addr) {
		PUT(dict, "addr_correlates_sym", py.PyBool_FromLong(true));
		put_place(maker, dict, &addr_keys, &sample->at_addr);
	}
	if (sample->flags)
		put_flags(maker, dict, sample->flags);
	if (sample->instructions && sample->cycles) {
		PUT(dict, "insn_cnt", new_unsigned(sample->instructions));
		PUT(dict, "cyc_cnt", new_unsigned(sample->cycles));
	}
	return dict;
}

static void fill_head(struct dict_maker *maker, const struct packed_sample *sample, py_object *dict)
{
	struct attr attr = sample->event->attr;
	attr.size = MAX(MIN(attr.size, ATTR_KNOWN_SIZE), LEAST_ATTR_SIZE);
	uint8_t bytes[ATTR_KNOWN_SIZE];
	attr_encode(&attr, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, bytes);
	PUT(dict, "ev_name", NAME(sample->event_name));
	PUT(dict, "attr", new_bytes((struct span){ bytes, attr.size }));
	PUT(dict, "sample", new_none());
	PUT(dict, "raw_buf", new_bytes((struct span){ 0 }));
	PUT(dict, "comm", NAME(sample->task->comm));
	put_place(maker, dict, &ip_keys, &sample->at_ip);
	PUT(dict, "callchain", new_none());
	PUT(dict, "brstack", new_none());
	PUT(dict, "brstacksym", new_none());
}

py_object *new_sample_dict(struct dict_maker *maker, const struct packed_sample *sample, py_object *chain)
{
	const struct map *map = &sample->at_ip.map;
	struct object_key key = { { TEMPLATE_OF_HEAD | (uint64_t)sample->event->index << 8,
				    (uintptr_t)sample->event_name, (uintptr_t)sample->task->comm,
				    (uintptr_t)sample->at_ip.symbol ?: (uintptr_t)map->object, map->start, map->end } };
	struct cached_object *cached = cached_object(maker->objects, key);
	if (!cached->object)
		fill_head(maker, sample, cached->object = py.PyDict_New());
	py_object *dict = copy_dict(cached->object);
	struct span raw = packed_raw(sample);
	PUT(dict, "sample", new_numbers(maker, sample));
	if (raw.size)
		PUT(dict, "raw_buf", new_bytes(raw));
	if (sample->at_ip.symbol)
		PUT(dict, "symoff", new_unsigned(sample->at_ip.address - sample->at_ip.symbol->start));
	PUT(dict, "callchain", chain);
	PUT(dict, "brstack", new_branch_list(maker, sample, false));
	PUT(dict, "brstacksym", new_branch_list(maker, sample, true));
	const uint8_t *registers = raw.data + raw.size;
	if (sample->event->attr.sample_regs_intr)
		PUT(dict, "iregs", new_text(registers, sample->intr_text_size));
	if (sample->event->attr.sample_regs_user)
		PUT(dict, "uregs", new_text(registers + sample->intr_text_size, sample->user_text_size));
	return dict;
}

void dict_maker_free(struct dict_maker *maker)
{
	vec_each(frame, &maker->frames)
		py.Py_DecRef(frame->entry);
	for (size_t i = 0; i < maker->symbols.capacity; i++)
		py.Py_DecRef(maker->symbols.slots[i].used ? maker->symbols.slots[i].value.pointer : NULL);
	vec_free(&maker->frames);
	table_free(&maker->symbols);
	out_free(&maker->scratch);
}
