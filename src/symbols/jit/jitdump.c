/*
 * A jitdump logs each piece of code that a JIT makes or moves, with the time. The addresses of its object are the
 * offsets of the code's bytes in the file, so that code which later takes the same place in memory stays apart.
 */

#include "base/table.h"
#include "symbols/jit/jit.h"
#include "symbols/store.h"

enum { JITDUMP_MAGIC = 0x4a695444, HEADER_SIZE = 40, PREFIX_SIZE = 16, FLAG_COUNTER_TIME = 1 };
enum { CODE_LOAD, CODE_MOVE, CODE_LINES, CODE_UNWINDING = 4 };
/* Placements are filed under each block of memory that they touch. */
enum { BLOCK_BITS = 9, MAX_FILINGS = 1 << 26 };

struct placement {
	uint64_t time, address, size, file_offset;
	size_t load, lines; /* the offsets of these records' bodies; `lines` may be 0 */
	bool moved;
};

struct filing {
	uint64_t block, time;
	size_t placement;
};

struct jit_index {
	VEC(struct placement) placements;
	VEC(struct filing) filings; /* by block, then time */
	struct table unwind_tables; /* by the code's offset in the file: the offset of its record's body */
	uint16_t elf_machine;
	bool big_endian;
	enum { CLOCK_SAME, CLOCK_MATCHED, CLOCK_UNKNOWN } clock; /* against the recording's */
	uint64_t lead;						 /* of the recording's clock */
};

struct dump_reader {
	struct object *object;
	struct jit_index *index;
	struct table loads; /* from a code index to its placement plus one */
	struct table lines; /* by address, for the next load there */
	uint64_t first_time;
	size_t unwind_table; /* for the next load, or 0 */
};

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
	size_t body = end - cursor_left(in);
	cursor_skip(in, 16);
	struct placement placement = { .time = time, .address = cursor_u64(in), .load = body };
	placement.size = cursor_u64(in);
	uint64_t code_index = cursor_u64(in);
	const char *name = cursor_cstring(in);
	cursor_skip(in, placement.size);
	if (cursor_overran(in) || !placement.size)
		return true;
	placement.file_offset = end - placement.size;
	if (table_get(&reader->lines, placement.address, 0).number)
		placement.lines = TAKE(table_probe(&reader->lines, placement.address, 0)->value.number);
	union table_value *load = table_put(&reader->loads, code_index, 0);
	if (!load || !place_code(reader->index, placement))
		return false;
	load->number = reader->index->placements.count;
	if (reader->unwind_table) {
		union table_value *table = table_put(&reader->index->unwind_tables, placement.file_offset, 0);
		if (!table)
			return false;
		table->number = reader->unwind_table;
	}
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
	return place_code(reader->index, (struct placement){ time, address, MIN(size, loaded.size), loaded.file_offset,
							     loaded.load, loaded.lines, true });
}

static bool read_lines(struct dump_reader *reader, struct cursor in, size_t offset)
{
	union table_value *lines = table_put(&reader->lines, cursor_u64(&in), 0);
	if (lines)
		lines->number = offset;
	return lines;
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
		if (kind == CODE_LINES && !read_lines(reader, body, offset + PREFIX_SIZE))
			return false;
		if (kind == CODE_LOAD || kind == CODE_UNWINDING)
			reader->unwind_table = kind == CODE_UNWINDING ? offset + PREFIX_SIZE : 0;
		reader->first_time = reader->first_time ?: time;
		if (cursor_overran(&body))
			notes_count(object_notes(reader->object), NOTE_WARNING,
				    "%s: the record at offset %#zx is cut short; later code has no name, or that of "
				    "the code which it replaced",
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
		if (!range_map_add(&map,
				   (struct code_range){ placement->address, placement->address + placement->size }))
			return true;
	}
	if (!range_map_finish(&map))
		return true;
	vec_each(range, &map)
		covered += range->end - range->start;
	return covered != placed;
}

/*
 * A JIT maps its dump as it starts to write, which ties the two clocks together to within that moment. The header has
 * the nearest time, but some JITs put the time of day there.
 */
static void match_clocks(const struct dump_reader *reader, uint64_t header_time, uint64_t flags)
{
	const struct object_contents *contents = reader->object->contents;
	const struct recording *recording = contents->store->recording;
	struct jit_index *index = reader->index;
	if (!(flags & FLAG_COUNTER_TIME) && is_monotonic(recording))
		return;
	bool header_serves = reader->first_time - header_time < MIN(header_time, 3600 * NS_PER_SECOND);
	index->clock = contents->announced_at && !(flags & FLAG_COUNTER_TIME) ? CLOCK_MATCHED : CLOCK_UNKNOWN;
	index->lead = contents->announced_at - (header_serves ? header_time : reader->first_time);
	if (index->clock == CLOCK_UNKNOWN && reuses_addresses(index))
		notes_add(
			recording->notes, NOTE_WARNING,
			"%s is on another clock than the recording, so memory that held several pieces of code has no "
			"names; record with -k mono",
			reader->object->path);
}

bool read_jitdump(struct object *object)
{
	struct object_contents *contents = object->contents;
	const struct recording *recording = contents->store->recording;
	contents->text = read_jit_file(object);
	bool big_endian = span_starts_with(blob_span(contents->text), "J");
	struct cursor in = cursor_over(blob_span(contents->text), big_endian);
	uint32_t magic = cursor_u32(&in), version = cursor_u32(&in), header_size = cursor_u32(&in);
	uint32_t machine = cursor_u32(&in);
	cursor_seek(&in, HEADER_SIZE - 16);
	uint64_t time = cursor_u64(&in), flags = cursor_u64(&in);
	cursor_seek(&in, MAX(header_size, HEADER_SIZE));
	if (!contents->text.data && note_unreadable_file(object))
		return true;
	if (cursor_overran(&in) || magic != JITDUMP_MAGIC || !version) {
		notes_add(recording->notes, NOTE_WARNING, "%s is %s, so its JIT code has no names", object->path,
			  contents->text.data ? (contents->text.size ? "not a jitdump" : "empty")
			  : is_recording_host(contents->store)
				  ? "missing"
				  : "on another host (see `perfsift archive` and --symfs)");
		return true;
	}

	struct dump_reader reader = { object, contents->jit = calloc(1, sizeof *contents->jit) };
	bool read = reader.index && read_records(&reader, &in);
	table_free(&reader.loads);
	table_free(&reader.lines);
	if (!read)
		return false;
	vec_sort(&reader.index->filings, compare_filings);
	reader.index->elf_machine = (uint16_t)machine;
	reader.index->big_endian = big_endian;
	match_clocks(&reader, time, flags);
	contents->symbols.demangler = object_demangler(object);
	return symbol_table_finish(&contents->symbols, LATEST_WINS);
}

static size_t count_filings_before(const struct jit_index *index, struct filing key)
{
	size_t low = 0;
	for (size_t high = index->filings.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (compare_filings(&index->filings.items[middle], &key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The first that holds the address, from a filing on. `step` is 1 or -1. */
static const struct placement *seek(const struct jit_index *index, uint64_t address, size_t at, size_t step)
{
	for (; at < index->filings.count && index->filings.items[at].block == address >> BLOCK_BITS; at += step) {
		const struct placement *placement = &index->placements.items[index->filings.items[at].placement];
		if (address - placement->address < placement->size)
			return placement;
	}
	return NULL;
}

static const struct placement *find_placement(const struct jit_index *index, uint64_t address, uint64_t time)
{
	uint64_t block = address >> BLOCK_BITS;
	bool timed = index->clock != CLOCK_UNKNOWN && time != UINT64_MAX;
	size_t after = count_filings_before(
		index, (struct filing){ block, timed ? time - index->lead : UINT64_MAX, SIZE_MAX });
	const struct placement *last = seek(index, address, after - 1, SIZE_MAX);
	/* Matched clocks drift, so code may seem to run just before it is there. */
	if (timed)
		return last || index->clock == CLOCK_SAME ? last : seek(index, address, after, 1);
	const struct placement *first = seek(index, address, count_filings_before(index, (struct filing){ block }), 1);
	return first == last ? last : NULL;
}

bool jitdump_find_code(struct object *dump, uint64_t *address, uint64_t time)
{
	const struct placement *placement =
		object_table(dump)->count ? find_placement(dump->contents->jit, *address, time) : NULL;
	if (placement)
		*address += placement->file_offset - placement->address;
	return placement;
}

/* The body of the record that starts before this offset, which is 0 for none. */
static struct cursor body_at(const struct object *dump, size_t offset)
{
	struct cursor in = cursor_over(blob_span(dump->contents->text), dump->contents->jit->big_endian);
	cursor_seek(&in, offset - PREFIX_SIZE + sizeof(uint32_t));
	uint64_t size = cursor_u32(&in);
	cursor_skip(&in, sizeof(uint64_t));
	return cursor_slice(&in, size - PREFIX_SIZE);
}

/* The table is made to follow the code, at the next multiple of 8. Its .eh_frame_hdr comes last. */
static struct jit_unwind_table unwind_table_of(const struct object *dump, uint64_t start, uint64_t code_size)
{
	const struct jit_index *index = dump->contents->jit;
	struct cursor in = body_at(dump, table_get(&index->unwind_tables, start, 0).number);
	uint64_t size = cursor_u64(&in), header_size = cursor_u64(&in), mapped_size = cursor_u64(&in);
	struct jit_unwind_table table = { cursor_bytes(&in, size - header_size), start + round_up(code_size, 8), start,
					  index->elf_machine, index->big_endian };
	table.header = cursor_bytes(&in, header_size);
	table.is_mapped = mapped_size;
	return table;
}

struct jit_unwind_table jitdump_unwind_table(struct object *dump, uint64_t address)
{
	const struct symbol *code = object_find_symbol(dump, address);
	return code ? unwind_table_of(dump, code->start, code->end - code->start) : (struct jit_unwind_table){ 0 };
}

enum jit_timing jitdump_timing(struct object *dump)
{
	if (!object_table(dump)->count)
		return JIT_UNPLACED;
	const struct jit_index *index = dump->contents->jit;
	if (index->clock != CLOCK_SAME && !reuses_addresses(index))
		return JIT_FROM_THE_START;
	return index->clock == CLOCK_UNKNOWN ? JIT_UNPLACED : JIT_TIMED;
}

bool jitdump_code_at(const struct object *dump, size_t number, struct jit_code *code)
{
	const struct jit_index *index = dump->contents->jit;
	if (number >= index->placements.count)
		return false;
	const struct placement *placement = &index->placements.items[number];
	struct cursor load = body_at(dump, placement->load);
	*code = (struct jit_code){ placement->time + index->lead, placement->address, placement->moved };
	cursor_skip(&load, 16);
	code->load_address = cursor_u64(&load);
	cursor_skip(&load, 8);
	code->index = cursor_u64(&load);
	code->name = cursor_cstring(&load);
	code->bytes = (struct span){ dump->contents->text.data + placement->file_offset, placement->size };
	code->unwinding = unwind_table_of(dump, placement->file_offset, placement->size);
	code->lines = body_at(dump, placement->lines);
	cursor_skip(&code->lines, 8);
	code->lines_left = cursor_u64(&code->lines);
	return true;
}

/* A name of one byte 0xff repeats the one before. */
bool jit_code_next_line(struct jit_code *code, struct jit_line *line)
{
	if (!next_entry(&code->lines, &code->lines_left))
		return false;
	line->offset = cursor_u64(&code->lines) - code->load_address;
	line->number = cursor_u32(&code->lines);
	cursor_skip(&code->lines, sizeof(uint32_t));
	const char *file = cursor_cstring(&code->lines);
	line->file = line->file && same_text(file, "\xff") ? line->file : file;
	return !cursor_overran(&code->lines);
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
	table_free(&index->unwind_tables);
	free(index);
}
