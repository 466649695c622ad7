#include "symbols/dwarf/split_unit.h"

#include <dwarf.h>

#include "base/numbers.h"
#include "symbols/dwarf/dwarf_units.h"
#include "symbols/store.h"

static const struct build_id any_id;

static struct span part_of(struct span whole, uint64_t offset, uint64_t size)
{
	struct cursor in = cursor_over(whole, false);
	cursor_skip(&in, offset);
	return cursor_bytes(&in, MIN(size, cursor_left(&in)));
}

/* An index or an offset as it is written. libdw would try to follow it into sections that it has not been shown. */
static uint64_t raw_number(const struct split_unit *unit, struct span entries, Dwarf_Die *die, uint32_t name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;
	if (!dwarf_attr(die, name, &attribute))
		return 0;
	if (attribute.form != DW_FORM_sec_offset)
		return dwarf_formudata(&attribute, &number) == 0 ? number : 0;
	struct cursor in = image_cursor(unit->image, entries);
	cursor_seek(&in, (uintptr_t)attribute.valp - (uintptr_t)entries.data);
	return cursor_word(&in, unit->offset_size);
}

static void load_split_file(struct debug_file *file, struct image *image)
{
	debug_file_prepare(file, image, ".dwo");
	debug_file_fill(file, SECTIONS_OF_TYPES);
}

static void free_split_file(struct debug_file *file)
{
	free(file->bytes);
	image_close(file->image);
	*file = (struct debug_file){ 0 };
}

/* Takes the unit with this id from these parts of the file, if it is there. */
static bool adopt(struct split_unit *unit, const struct debug_file *file, const struct span *parts, uint64_t id)
{
	if (!file->bytes)
		return false;
	struct span joined[DEBUG_SECTION_COUNT];
	memcpy(joined, parts, sizeof joined);
	joined[DEBUG_ADDR] = unit->addresses;
	unit->dwarf = debug_file_open(file, joined);
	unit->entries = parts[DEBUG_INFO];
	if (unit->version >= 5)
		unit->range_lists = parts[DEBUG_RNGLISTS];
	uint8_t type;
	for (Dwarf_CU *cu = NULL; dwarf_get_units(unit->dwarf, cu, &cu, NULL, &type, &unit->root, NULL) == 0;) {
		uint64_t found;
		if (type == DW_UT_split_compile && dwarf_cu_info(cu, NULL, NULL, NULL, NULL, &found, NULL, NULL) == 0 &&
		    found == id)
			return true;
	}
	debug_file_close(TAKE(unit->dwarf));
	return false;
}

static enum debug_section section_of_column(uint32_t column, uint16_t unit_version)
{
	switch (column) {
	case DW_SECT_INFO:
		return DEBUG_INFO;
	case DW_SECT_ABBREV:
		return DEBUG_ABBREV;
	case DW_SECT_STR_OFFSETS:
		return DEBUG_STR_OFFSETS;
	case DW_SECT_LOCLISTS:
		return unit_version >= 5 ? DEBUG_LOCLISTS : DEBUG_LOC;
	default:
		return column == DW_SECT_RNGLISTS && unit_version >= 5 ? DEBUG_RNGLISTS : DEBUG_SECTION_COUNT;
	}
}

/* The package's index is a hash table from ids to rows, then the kind of each column, then offsets, then sizes. */
static bool take_from_package(struct split_unit *unit, const struct debug_file *file, uint64_t id)
{
	if (!file->bytes)
		return false;
	struct cursor in = image_cursor(
		file->image, image_section_bytes(file->image, image_find_section(file->image, ".debug_cu_index")));
	cursor_skip(&in, 4);
	uint64_t columns = cursor_u32(&in), rows = cursor_u32(&in), slots = cursor_u32(&in), row = 0;
	struct cursor ids = cursor_slice(&in, slots * 8), numbers = cursor_slice(&in, slots * 4);
	while (!row && cursor_left(&numbers)) {
		uint32_t number = cursor_u32(&numbers);
		row = cursor_u64(&ids) == id ? number : 0;
	}
	struct cursor kinds = cursor_slice(&in, columns * 4), offsets = in, sizes = in;
	if (!row || cursor_overran(&in))
		return false;
	cursor_skip(&offsets, (row - 1) * columns * 4);
	cursor_skip(&sizes, (rows + row - 1) * columns * 4);

	struct span parts[DEBUG_SECTION_COUNT];
	memcpy(parts, file->sections, sizeof parts);
	while (cursor_left(&kinds)) {
		enum debug_section section = section_of_column(cursor_u32(&kinds), unit->version);
		uint32_t offset = cursor_u32(&offsets), size = cursor_u32(&sizes);
		if (section != DEBUG_SECTION_COUNT)
			parts[section] = part_of(file->sections[section], offset, size);
	}
	return adopt(unit, file, parts, id);
}

static const struct debug_file *package_of(struct object *object, struct split_package *package)
{
	if (!package->searched) {
		const struct object_contents *contents = object->contents;
		struct image *image =
			open_image_with_id(object, &any_id, "%s%s.dwp", contents->store->root, contents->file_path);
		load_split_file(&package->file, image ? image
						      : open_image_with_id(object, &any_id, "%s.dwp",
									   object_debug_image(object)->path));
		package->searched = true;
	}
	return &package->file;
}

static bool take_from_file(struct split_unit *unit, struct image *image, uint64_t id)
{
	load_split_file(&unit->own_file, image);
	if (adopt(unit, &unit->own_file, unit->own_file.sections, id))
		return true;
	free_split_file(&unit->own_file);
	return false;
}

/* Where the compiler wrote it, or where it would be had it been moved along with the binary. */
static bool take_from_dwo(struct split_unit *unit, const struct object *object, Dwarf_Die *skeleton, uint64_t id)
{
	const char *root = object->contents->store->root, *binary = object->contents->file_path;
	const char *name = text_attribute(skeleton, unit->version >= 5 ? DW_AT_dwo_name : DW_AT_GNU_dwo_name) ?: "";
	const char *directory = name[0] == '/' ? "" : text_attribute(skeleton, DW_AT_comp_dir) ?: "";
	int beside = directory_length(binary);
	return take_from_file(unit, open_image_with_id(object, &any_id, "%s%s/%s", root, directory, name), id) ||
	       take_from_file(unit, open_image_with_id(object, &any_id, "%s%.*s/%s", root, beside, binary, name), id) ||
	       take_from_file(unit,
			      open_image_with_id(object, &any_id, "%s%.*s/%s", root, beside, binary, base_name(name)),
			      id);
}

struct split_unit *split_unit_open(struct object *object, struct split_package *package, Dwarf_Die *skeleton)
{
	const struct debug_file *main = main_debug_file(object);
	AUTO_FREE struct split_unit *unit = calloc(1, sizeof *unit);
	uint64_t id;
	if (!unit || dwarf_cu_info(skeleton->cu, &unit->version, NULL, NULL, NULL, &id, &unit->address_size,
				   &unit->offset_size) != 0)
		return NULL;
	unit->image = main->image;
	struct span entries = main->sections[DEBUG_INFO];
	uint64_t first_address =
		raw_number(unit, entries, skeleton, unit->version >= 5 ? DW_AT_addr_base : DW_AT_GNU_addr_base);
	unit->addresses = part_of(main->sections[DEBUG_ADDR], first_address, UINT64_MAX);
	/* Before DWARF 5 the range lists stayed in the binary. */
	unit->range_lists = part_of(main->sections[DEBUG_RANGES],
				    raw_number(unit, entries, skeleton, DW_AT_GNU_ranges_base), UINT64_MAX);
	dwarf_lowpc(skeleton, &unit->base_address);
	bool found =
		take_from_package(unit, package_of(object, package), id) || take_from_dwo(unit, object, skeleton, id);
	return found ? TAKE(unit) : NULL;
}

void split_unit_close(struct split_unit *unit)
{
	if (!unit)
		return;
	debug_file_close(unit->dwarf);
	free_split_file(&unit->own_file);
	free(unit);
}

void split_package_free(struct split_package *package)
{
	free_split_file(&package->file);
}

/* 0 if there is none. */
static uint64_t address_at(const struct split_unit *unit, uint64_t index)
{
	struct cursor in = image_cursor(unit->image, unit->addresses);
	cursor_seek(&in, index * unit->address_size);
	return cursor_word(&in, unit->address_size);
}

static bool add_old_list(const struct split_unit *unit, uint64_t offset, struct code_range model, struct range_map *map)
{
	struct cursor in = image_cursor(unit->image, part_of(unit->range_lists, offset, UINT64_MAX));
	for (uint64_t base = unit->base_address;;) {
		uint64_t start = cursor_word(&in, unit->address_size), end = cursor_word(&in, unit->address_size);
		if (!start && !end)
			return true;
		if (start == cut_to_word(UINT64_MAX, unit->address_size))
			base = end;
		else if (!add_code_range(map, model, base + start, base + end))
			return false;
	}
}

/* A file that is never linked holds no addresses, so its lists have only the kinds of entry that go by index. */
static bool add_list(const struct split_unit *unit, uint64_t index, struct code_range model, struct range_map *map)
{
	uint64_t header_size = unit->offset_size == 8 ? 20 : 12;
	struct cursor in = image_cursor(unit->image, part_of(unit->range_lists, header_size, UINT64_MAX));
	cursor_seek(&in, index * unit->offset_size);
	cursor_seek(&in, cursor_word(&in, unit->offset_size));
	for (uint64_t base = unit->base_address; !cursor_overran(&in);) {
		uint8_t kind = cursor_u8(&in);
		if (kind == DW_RLE_end_of_list || kind > DW_RLE_offset_pair)
			break;
		uint64_t first = cursor_uleb128(&in);
		if (kind == DW_RLE_base_addressx) {
			base = address_at(unit, first);
			continue;
		}
		uint64_t start = kind == DW_RLE_offset_pair ? base + first : address_at(unit, first);
		uint64_t second = cursor_uleb128(&in);
		uint64_t end = kind == DW_RLE_startx_endx ? address_at(unit, second)
							  : second + (kind == DW_RLE_offset_pair ? base : start);
		if (!add_code_range(map, model, start, end))
			return false;
	}
	return true;
}

bool split_unit_add_ranges(const struct split_unit *unit, Dwarf_Die *die, struct code_range model,
			   struct range_map *map)
{
	if (dwarf_hasattr(die, DW_AT_ranges))
		return (unit->version >= 5 ? add_list : add_old_list)(
			unit, raw_number(unit, unit->entries, die, DW_AT_ranges), model, map);
	uint64_t start = address_at(unit, raw_number(unit, unit->entries, die, DW_AT_low_pc));
	return add_code_range(map, model, start, start + raw_number(unit, unit->entries, die, DW_AT_high_pc));
}
