/*
 * A jitdump logs each piece of code that a JIT makes or moves, with the time. The addresses of its object are the
 * offsets of the code's bytes in the file, so that code which later takes the same place in memory stays apart.
 */

#include "base/table.h"
#include "symbols/store.h"

enum { JITDUMP_MAGIC = 0x4a695444, HEADER_SIZE = 40, PREFIX_SIZE = 16, FLAG_COUNTER_TIME = 1 };
enum { CODE_LOAD, CODE_MOVE };
/* Placements are filed under each block of memory that they touch. */
enum { BLOCK_BITS = 9, MAX_FILINGS = 1 << 26 };

struct placement {
	uint64_t time, address, size, file_offset;
};

struct filing {
	uint64_t block, time;
	size_t placement;
};

struct jit_index {
	VEC(struct placement) placements;
	VEC(struct filing) filings; /* by block, then time */
	bool timed;		    /* the dump's times are those of the recording */
};

struct dump_reader {
	struct object *object;
	struct jit_index *index;
	struct table loads; /* from a code index to its placement plus one */
};

bool object_store_link_jitdump(struct object_store *store, struct object *dump, int32_t pid, uint64_t time)
{
	struct object *code = jit_object(store, pid);
	if (code && !dump->contents->announced) {
		dump->contents->announced = true;
		dump->contents->announced_at = time == UINT64_MAX ? 0 : time;
	}
	if (code)
		code->contents->jitdump = dump;
	return code;
}

static bool place_code(struct jit_index *index, struct placement placement)
{
	uint64_t last = placement.address + placement.size - 1;
	if (!placement.size || last < placement.address)
		return true;
	for (uint64_t block = placement.address >> BLOCK_BITS; block <= last >> BLOCK_BITS; block++)
		if (index->filings.count == MAX_FILINGS ||
		    !vec_append(&index->filings, (struct filing){ block, placement.time, index->placements.count }))
			return false;
	return vec_append(&index->placements, placement);
}

/* `end` is the record's end in the file. Each reader abandons the cursor if the record makes no sense. */
static bool read_load(struct dump_reader *reader, struct cursor *in, uint64_t time, uint64_t end)
{
	cursor_skip(in, 16);
	struct placement placement = { .time = time, .address = cursor_u64(in) };
	placement.size = cursor_u64(in);
	uint64_t code_index = cursor_u64(in);
	const char *name = cursor_cstring(in);
	cursor_skip(in, placement.size);
	if (cursor_overran(in) || !placement.size)
		return true;
	placement.file_offset = end - placement.size;
	union table_value *load = table_put(&reader->loads, code_index, 0);
	if (!load || !place_code(reader->index, placement))
		return false;
	load->number = reader->index->placements.count;
	return symbol_table_add(&reader->object->contents->symbols,
				(struct symbol_entry){ placement.file_offset, end, name });
}

static bool read_move(struct dump_reader *reader, struct cursor *in, uint64_t time)
{
	cursor_skip(in, 24);
	uint64_t address = cursor_u64(in), size = cursor_u64(in);
	uint64_t load = table_get(&reader->loads, cursor_u64(in), 0).number;
	if (cursor_overran(in) || !load)
		return true;
	struct placement loaded = reader->index->placements.items[load - 1];
	return place_code(reader->index,
			  (struct placement){ time, address, MIN(size, loaded.size), loaded.file_offset });
}

static bool read_records(struct dump_reader *reader, struct cursor *in)
{
	while (cursor_left(in)) {
		size_t offset = cursor_position(in);
		uint32_t kind = cursor_u32(in), size = cursor_u32(in);
		uint64_t time = cursor_u64(in);
		struct cursor body = cursor_slice(in, (uint64_t)size - PREFIX_SIZE);
		if (kind == CODE_LOAD && !read_load(reader, &body, time, cursor_position(in)))
			return false;
		if (kind == CODE_MOVE && !read_move(reader, &body, time))
			return false;
		if (cursor_overran(&body))
			notes_count(object_notes(reader->object), NOTE_WARNING,
				    "%s: the record at offset %#zx is cut short; its code has no name",
				    reader->object->path, offset);
	}
	return true;
}

static int compare_filings(const void *left, const void *right)
{
	const struct filing *a = left, *b = right;
	if (a->block != b->block)
		return COMPARE(a->block, b->block);
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->placement, b->placement);
}

/* JITs read CLOCK_MONOTONIC, which a recording uses only if asked to. */
static bool is_monotonic(const struct recording *recording)
{
	const struct attr *attr = recording->events.list.count ? &recording->events.list.items[0]->attr : NULL;
	return attr && attr_has(attr, ATTR_USE_CLOCKID) && attr->clockid == 1 && attr->sample_type & SAMPLE_TIME;
}

/* Whether any memory held two pieces of code in turn. */
static bool reuses_addresses(const struct jit_index *index)
{
	AUTO_VEC struct range_map map = { 0 };
	uint64_t placed = 0, covered = 0;
	vec_each(placement, &index->placements) {
		placed += placement->size;
		if (!range_map_add(&map, (struct range){ placement->address, placement->address + placement->size }))
			return true;
	}
	if (!range_map_finish(&map))
		return true;
	vec_each(range, &map)
		covered += range->end - range->start;
	return covered != placed;
}

bool read_jitdump(struct object *object)
{
	struct object_contents *contents = object->contents;
	const struct recording *recording = contents->store->recording;
	contents->text = read_jit_file(object);
	struct cursor in = cursor_over(blob_span(contents->text), contents->text.size && contents->text.data[0] == 'J');
	uint32_t magic = cursor_u32(&in), version = cursor_u32(&in), header_size = cursor_u32(&in);
	cursor_seek(&in, HEADER_SIZE - 8);
	uint64_t flags = cursor_u64(&in);
	cursor_seek(&in, MAX(header_size, HEADER_SIZE));
	if (!contents->text.data && note_unreadable_file(object))
		return true;
	if (cursor_overran(&in) || magic != JITDUMP_MAGIC || !version) {
		notes_add(recording->notes, NOTE_WARNING, "%s is %s, so its JIT code has no names", object->path,
			  contents->text.data ? "not a jitdump"
			  : is_recording_host(contents->store)
				  ? "missing"
				  : "on another host (see `perfsift archive` and --symfs)");
		return true;
	}

	struct dump_reader reader = { object, contents->jit = calloc(1, sizeof *contents->jit) };
	bool read = reader.index && read_records(&reader, &in);
	table_free(&reader.loads);
	if (!read)
		return false;
	vec_sort(&reader.index->filings, compare_filings);
	reader.index->timed = !(flags & FLAG_COUNTER_TIME) && is_monotonic(recording);
	if (!reader.index->timed && reuses_addresses(reader.index))
		notes_add(recording->notes, NOTE_WARNING,
			  "%s is on another clock than the recording, so memory that was reused is named after its "
			  "last code; record with -k mono",
			  object->path);
	contents->symbols.demangles = !contents->store->options.keep_mangled;
	return symbol_table_finish(&contents->symbols, LATEST_WINS);
}

static const struct placement *find_placement(const struct jit_index *index, uint64_t address, uint64_t time)
{
	struct filing key = { address >> BLOCK_BITS, index->timed ? time : UINT64_MAX, SIZE_MAX };
	size_t after = 0;
	for (size_t high = index->filings.count; after < high;) {
		size_t middle = after + (high - after) / 2;
		if (compare_filings(&index->filings.items[middle], &key) < 0)
			after = middle + 1;
		else
			high = middle;
	}
	while (after-- && index->filings.items[after].block == key.block) {
		const struct placement *placement = &index->placements.items[index->filings.items[after].placement];
		if (address - placement->address < placement->size)
			return placement;
	}
	return NULL;
}

bool object_follow_jitdump(struct object **object, uint64_t *address, uint64_t time)
{
	struct object *dump = (*object)->contents->jitdump;
	if (!dump)
		return false;
	/* Whether a worker sees the link yet must not matter for earlier samples. */
	if (time < dump->contents->announced_at || !object_table(dump)->count)
		return true;
	const struct placement *placement = find_placement(dump->contents->jit, *address, time);
	if (placement) {
		*object = dump;
		*address += placement->file_offset - placement->address;
	}
	return true;
}

uint64_t jitdump_load_address(const struct object *dump, uint64_t offset)
{
	vec_each(placement, &dump->contents->jit->placements)
		if (placement->file_offset == offset)
			return placement->address;
	return offset;
}

void jit_index_free(struct jit_index *index)
{
	if (!index)
		return;
	vec_free(&index->placements);
	vec_free(&index->filings);
	free(index);
}
