#include "scripting/dlfilter_view.h"

#include "resolve/source_text.h"
#include "scripting/packing.h"
#include "symbols/binary.h"
#include "symbols/binding.h"

/* NULL when memory runs out. */
static const struct build_id *build_id_of(struct dl_view *view, struct object *object)
{
	union table_value *kept = table_put(&view->build_ids, object->id, 0);
	if (kept && !kept->pointer) {
		struct build_id id = known_build_id(object);
		kept->pointer = arena_copy(&view->arena, &id, sizeof id);
	}
	return kept ? kept->pointer : NULL;
}

static struct dl_place describe(struct dl_view *view, struct object *object, const struct symbol *symbol,
				uint64_t address)
{
	struct dl_place place = { sizeof place, .address = address };
	if (!object)
		return place;
	const struct build_id *id = build_id_of(view, object);
	const struct image *image = object_runtime_image(object);
	place.object = object->path;
	place.is_64_bit = image ? image->wide : sizeof(void *) == 8;
	place.is_kernel = is_kernel_code(object) || object->kind == OBJECT_KSYMBOL;
	place.build_id_size = id ? id->size : 0;
	place.build_id = id ? id->bytes : NULL;
	if (symbol) {
		place.symbol = symbol_name(object, symbol);
		place.symbol_offset = (uint32_t)(address - symbol->start);
		place.symbol_start = symbol->start;
		place.symbol_end = symbol->end;
		place.binding = symbol_binding(object, symbol);
	}
	return place;
}

static struct dl_place describe_address(struct dl_view *view, uint64_t address)
{
	struct place place = visit_place(view->visit, address);
	return describe(view, place.map.object, place.symbol, place.address);
}

static const struct dl_place *place_of_ip(void *context)
{
	struct dl_view *view = context;
	if (!view->visit)
		return NULL;
	const struct frame *frame = view->visit->frame;
	view->at_ip = describe(view, frame->object, frame->symbol, frame->address);
	view->at_ip.filtered = view->visit->filtered != 0;
	view->at_ip.comm = view->visit->task->comm;
	return &view->at_ip;
}

static const struct dl_place *place_of_addr(void *context)
{
	struct dl_view *view = context;
	if (!view->visit || !view->sample.names_addr)
		return NULL;
	view->at_addr = describe_address(view, view->sample.addr);
	return &view->at_addr;
}

static char **arguments(void *context, int *count)
{
	const struct dl_view *view = context;
	if (count)
		*count = (int)view->argument_count;
	return view->arguments;
}

static int32_t find_place(void *context, uint64_t address, struct dl_place *place)
{
	struct dl_view *view = context;
	if (!view->visit || !place)
		return -1;
	struct dl_place found = describe_address(view, address);
	found.size = place->size;
	memcpy(place, &found, MIN(place->size, sizeof found));
	return 0;
}

static const uint8_t *instruction(void *context, uint32_t *size)
{
	struct dl_view *view = context;
	const struct known_instruction *known;
	struct sift_error ignored;
	if (!size)
		return NULL;
	*size = 0;
	const struct executed *executed = view->visit ? view->visit->sample.traced.executed : NULL;
	if (!view->visit || read_instruction(&view->instructions, view->visit, view->sample.ip,
					     executed ? executed->set : SET_NONE, &known, &ignored) != SIFT_OK)
		return NULL;
	*size = (uint32_t)known->bytes.size;
	return *size ? known->bytes.data : NULL;
}

static const char *source_line(void *context, uint32_t *line)
{
	const struct dl_view *view = context;
	if (!view->visit || !line)
		return NULL;
	struct source_line source = frame_source_line(view->visit->frame);
	*line = source.path ? source.line : 0;
	return source.path;
}

static void *attr(void *context)
{
	struct dl_view *view = context;
	if (!view->visit)
		return NULL;
	attr_encode(&view->visit->event->attr, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, (uint8_t *)view->attr);
	return view->attr;
}

static int32_t read_code(void *context, uint64_t ip, void *buffer, uint32_t size)
{
	const struct dl_view *view = context;
	struct span code = view->visit ? visit_code(view->visit, ip) : (struct span){ 0 };
	if (!code.size)
		return -1;
	size_t count = MIN(MIN(code.size, size), INT32_MAX);
	memcpy(buffer, code.data, count);
	return (int32_t)count;
}

/* A place holds nothing that must be freed. */
static void release_place(void *context, struct dl_place *place)
{
	(void)context, (void)place;
}

const struct dl_services dl_services = { place_of_ip, place_of_addr, arguments, find_place,   instruction,
					 source_line, attr,	     read_code, release_place };

bool dl_view_show(struct dl_view *view, const struct visit *visit)
{
	const struct sample *sample = &visit->sample;
	const struct executed *executed = sample->traced.executed;
	size_t chain_length = sample->chain.count, branch_words = (size_t)sample->branches.count * WORDS_PER_BRANCH;
	if (!vec_reserve(&view->words, chain_length + branch_words + 1))
		return false;
	for (size_t i = 0; i < chain_length; i++)
		view->words.items[i] = words_at(sample->chain, i);
	for (size_t i = 0; i < branch_words; i++)
		view->words.items[chain_length + i] = words_at(sample->branches.entries, i);
	view->visit = visit;
	view->sample = (struct dl_sample){
		.size = sizeof view->sample,
		.instruction_latency = sample->instruction_latency,
		.pipeline_latency = sample->weight3,
		.ip = sample->ip,
		.pid = sample->pid,
		.tid = sample->tid,
		.time = sample->time,
		.addr = sample->addr,
		.id = shown_id(visit),
		.stream_id = shown_stream_id(visit),
		.period = sample->period,
		.weight = sample->weight,
		.transaction = sample->transaction,
		.instructions = executed ? executed->ipc_instructions : 0,
		.cycles = executed ? executed->ipc_cycles : 0,
		.cpu = sample->cpu,
		.flags = sample->traced.branch_flags,
		.data_src = sample->data_src,
		.phys_addr = sample->phys_addr,
		.data_page_size = sample->data_page_size,
		.code_page_size = sample->code_page_size,
		.cgroup = sample->cgroup,
		.mode = (uint8_t)sample->mode,
		.names_addr = has_program_addr(&visit->event->attr),
		.misc = sample->misc,
		.raw_size = (uint32_t)sample->raw.size,
		.raw = sample->raw.size ? sample->raw.data : NULL,
		.branch_count = sample->branches.count,
		.branches = branch_words ? view->words.items + chain_length : NULL,
		.chain_length = chain_length,
		.chain = chain_length ? view->words.items : NULL,
		.event = visit->event->name,
		.vcpu = -1,
	};
	return true;
}

void dl_view_free(struct dl_view *view)
{
	vec_free(&view->words);
	table_free(&view->build_ids);
	instruction_reader_free(&view->instructions);
	arena_free(&view->arena);
}
