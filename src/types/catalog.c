#include "types/catalog.h"

#include <dwarf.h>

#include "symbols/dwarf/dwarf_units.h"

enum { MAX_NESTING = 96, MAX_DIMENSIONS = 8 };
#define MAX_TYPE_SIZE BIT(48)

struct entry {
	struct data_type type;
	Dwarf_Die die;	 /* of a pointer or function */
	uint64_t layout; /* a hash of all but a typedef's name */
};

static const struct entry void_entry = { .type = { .name = "void" } };

static const struct entry *entry_of(const struct data_type *type)
{
	return (const struct entry *)type;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
	while (*text)
		hash = hash_u64(hash + (uint8_t)*text++);
	return hash;
}

static bool number_attribute(Dwarf_Die *die, uint32_t name, Dwarf_Word *value)
{
	Dwarf_Attribute attribute;
	return dwarf_formudata(dwarf_attr(die, name, &attribute), value) == 0;
}

static uint64_t number_or(Dwarf_Die *die, uint32_t name, uint64_t fallback)
{
	Dwarf_Word value;
	return number_attribute(die, name, &value) ? value : fallback;
}

static bool is_qualifier(int tag)
{
	return tag == DW_TAG_const_type || tag == DW_TAG_volatile_type || tag == DW_TAG_restrict_type ||
	       tag == DW_TAG_atomic_type;
}

static bool is_cxx(Dwarf_Die *die)
{
	Dwarf_Die unit;
	int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

/* In C++ most typedefs are aliases inside templates, such as value_type, which would lump unrelated types together. */
static bool keeps_typedef_name(Dwarf_Die *die, const char *name)
{
	Dwarf_Die real;
	if (!is_cxx(die) || dwarf_peel_type(die, &real) != 0)
		return true;
	int tag = dwarf_tag(&real);
	if (tag == DW_TAG_base_type)
		return ends_with(name, "_t");
	return tag != DW_TAG_pointer_type && !dwarf_diename(&real);
}

static const char *joined(struct catalog *catalog, const char *first, const char *second)
{
	const char *text = arena_printf(&catalog->arena, "%s%s", first, second);
	return allocated(catalog, text) ? text : "";
}

static const char *name_of(struct catalog *catalog, Dwarf_Die *die, uint32_t depth);

static const char *target_name(struct catalog *catalog, Dwarf_Die *die, uint32_t depth)
{
	Dwarf_Die target;
	return depth < MAX_NESTING && referenced_die(die, DW_AT_type, &target) ? name_of(catalog, &target, depth + 1)
									       : "void";
}

static const char *name_of(struct catalog *catalog, Dwarf_Die *die, uint32_t depth)
{
	Dwarf_Die full;
	const char *own = dwarf_diename(referenced_die(die, DW_AT_signature, &full) ? &full : die);
	const char *name = own ? own : "(anonymous)";
	int tag = dwarf_tag(die);
	switch (tag) {
	case DW_TAG_structure_type:
		return joined(catalog, "struct ", name);
	case DW_TAG_union_type:
		return joined(catalog, "union ", name);
	case DW_TAG_enumeration_type:
		return joined(catalog, "enum ", name);
	case DW_TAG_pointer_type:
		return own ? own : joined(catalog, target_name(catalog, die, depth), "*");
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return joined(catalog, target_name(catalog, die, depth), "&");
	case DW_TAG_array_type:
		return joined(catalog, target_name(catalog, die, depth), "[]");
	case DW_TAG_subroutine_type:
		return "(function)";
	case DW_TAG_typedef:
		return keeps_typedef_name(die, name) ? name : target_name(catalog, die, depth);
	default:
		return is_qualifier(tag) ? target_name(catalog, die, depth) : name;
	}
}

static const struct data_type *keep(struct catalog *catalog, const struct entry *entry)
{
	const struct entry *copy = arena_copy(&catalog->arena, entry, sizeof *entry);
	return allocated(catalog, copy) ? &copy->type : &void_entry.type;
}

static const struct data_type *build(struct catalog *catalog, Dwarf_Die *die, uint32_t depth);

static const struct data_type *build_target(struct catalog *catalog, Dwarf_Die *die, uint32_t depth)
{
	Dwarf_Die target;
	return referenced_die(die, DW_AT_type, &target) ? build(catalog, &target, depth + 1) : &void_entry.type;
}

/* False for a static member, and for a virtual base, whose place is known only at run time. */
static bool member_offset(Dwarf_Die *die, uint64_t *offset)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;
	*offset = 0;
	if (!dwarf_attr(die, DW_AT_data_member_location, &attribute))
		return !dwarf_hasattr(die, DW_AT_declaration);
	if (dwarf_getlocation(&attribute, &operations, &count) != 0 || count != 1 ||
	    operations->atom != DW_OP_plus_uconst)
		return false;
	*offset = operations->number;
	return *offset < MAX_TYPE_SIZE;
}

static void place_bit_field(const struct catalog *catalog, Dwarf_Die *die, struct data_member *member)
{
	uint64_t first = member->offset * 8 + number_or(die, DW_AT_data_bit_offset, 0);
	Dwarf_Word from_top;
	/* The older form counts from the most significant bit of a storage unit. */
	if (number_attribute(die, DW_AT_bit_offset, &from_top)) {
		uint64_t unit_bits = 8 * number_or(die, DW_AT_byte_size, member->type->size);
		first += catalog->big_endian ? from_top : unit_bits - from_top - member->bit_count;
	}
	member->offset = first / 8 % MAX_TYPE_SIZE;
	member->bit_offset = first % 8;
	member->size = ((uint64_t)member->bit_offset + member->bit_count + 7) / 8;
}

static void read_members(struct catalog *catalog, Dwarf_Die *die, struct entry *entry, uint32_t depth)
{
	AUTO_VEC VEC(struct data_member) members = { 0 };
	for_each_child(child, die) {
		int tag = dwarf_tag(&child);
		struct data_member member = { 0 };
		if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) || !member_offset(&child, &member.offset))
			continue;
		const char *name = dwarf_diename(&child);
		member.name = name ? name : "";
		member.type = build_target(catalog, &child, depth);
		member.size = member.type->size;
		member.bit_count = (uint32_t)number_or(&child, DW_AT_bit_size, 0);
		if (member.bit_count)
			place_bit_field(catalog, &child, &member);
		entry->layout = hash_text(entry->layout + member.offset * 8 + member.size, member.name);
		allocated(catalog, vec_append(&members, member));
	}
	if (!members.count)
		return;
	entry->type.members = arena_copy(&catalog->arena, members.items, members.count * sizeof *members.items);
	if (allocated(catalog, entry->type.members))
		entry->type.member_count = (uint32_t)members.count;
}

static const struct data_type *build_array(struct catalog *catalog, Dwarf_Die *die, uint32_t depth)
{
	uint64_t lengths[MAX_DIMENSIONS];
	size_t count = 0;
	for_each_child(child, die)
		if (dwarf_tag(&child) == DW_TAG_subrange_type && count < MAX_DIMENSIONS)
			lengths[count++] =
				number_or(&child, DW_AT_count, number_or(&child, DW_AT_upper_bound, UINT64_MAX) + 1);
	const struct data_type *type = build_target(catalog, die, depth);
	while (count--) {
		struct entry array = { .type = { joined(catalog, type->name, "[]"), .kind = TYPE_ARRAY,
						 .element = type } };
		if (type->size && lengths[count] < MAX_TYPE_SIZE / type->size)
			array.type.size = lengths[count] * type->size;
		array.layout = hash_u64(entry_of(type)->layout + array.type.size);
		type = keep(catalog, &array);
	}
	return type;
}

static const struct data_type *build_typedef(struct catalog *catalog, Dwarf_Die *die, uint32_t depth)
{
	const struct data_type *real = build_target(catalog, die, depth);
	struct entry alias = *entry_of(real);
	alias.type.name = dwarf_diename(die);
	return alias.type.name && keeps_typedef_name(die, alias.type.name) ? keep(catalog, &alias) : real;
}

static const struct data_type *build_new(struct catalog *catalog, Dwarf_Die *die, uint32_t depth)
{
	int tag = dwarf_tag(die);
	Dwarf_Die full = *die;
	if (is_qualifier(tag))
		return build_target(catalog, die, depth);
	if (tag == DW_TAG_typedef)
		return build_typedef(catalog, die, depth);
	if (tag == DW_TAG_array_type)
		return build_array(catalog, die, depth);
	if (!referenced_die(die, DW_AT_signature, &full) && dwarf_hasattr(die, DW_AT_declaration) && is_cxx(die))
		catalog->find_definition(catalog, &full);
	if (full.addr != die->addr)
		return build(catalog, &full, depth + 1);

	struct entry entry = { { name_of(catalog, die, 0), number_or(die, DW_AT_byte_size, 0) % MAX_TYPE_SIZE }, *die };
	entry.layout = hash_text(entry.type.size, entry.type.name);
	uint64_t encoding = number_or(die, DW_AT_encoding, 0);
	switch (tag) {
	case DW_TAG_base_type:
	case DW_TAG_enumeration_type:
	case DW_TAG_ptr_to_member_type:
		entry.type.kind =
			encoding == DW_ATE_float || encoding == DW_ATE_complex_float ? TYPE_FLOAT : TYPE_INTEGER;
		entry.type.is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
		break;
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		entry.type.kind = TYPE_POINTER;
		entry.type.size = POINTER_SIZE;
		break;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		entry.type.kind = tag == DW_TAG_union_type ? TYPE_UNION : TYPE_STRUCT;
		read_members(catalog, die, &entry, depth);
		break;
	case DW_TAG_subroutine_type:
		entry.type.kind = TYPE_FUNCTION;
		break;
	default:
		return &void_entry.type;
	}
	return keep(catalog, &entry);
}

static bool remember(struct catalog *catalog, Dwarf_Die *die, const struct data_type *type)
{
	union table_value *place = table_put(&catalog->by_die, (uintptr_t)die->addr, 0);
	if (place)
		place->pointer = (void *)type;
	return allocated(catalog, place);
}

static const struct data_type *build(struct catalog *catalog, Dwarf_Die *die, uint32_t depth)
{
	const struct data_type *type = table_get(&catalog->by_die, (uintptr_t)die->addr, 0).pointer;
	if (type)
		return type;
	/* A type that claims to contain itself finds void there. */
	if (depth > MAX_NESTING || !remember(catalog, die, &void_entry.type))
		return &void_entry.type;
	type = build_new(catalog, die, depth);
	remember(catalog, die, type);
	return type;
}

const struct data_type *catalog_type(struct catalog *catalog, Dwarf_Die *die)
{
	return build(catalog, die, 0);
}

const struct data_type *catalog_type_of(struct catalog *catalog, Dwarf_Die *die)
{
	return build_target(catalog, die, 0);
}

static const struct data_type *target_if(struct catalog *catalog, const struct data_type *type, enum type_kind kind)
{
	Dwarf_Die die = entry_of(type)->die;
	return type->kind == kind ? catalog_type_of(catalog, &die) : &void_entry.type;
}

const struct data_type *catalog_target(struct catalog *catalog, const struct data_type *pointer)
{
	return target_if(catalog, pointer, TYPE_POINTER);
}

const struct data_type *catalog_result(struct catalog *catalog, const struct data_type *function)
{
	return target_if(catalog, function, TYPE_FUNCTION);
}

struct type_identity identity_of(const struct data_type *type)
{
	return (struct type_identity){ entry_of(type)->layout, hash_text(0, type->name) };
}

uint64_t layout_of(const struct data_type *type)
{
	return entry_of(type)->layout;
}

bool same_layout(const struct data_type *a, const struct data_type *b)
{
	return entry_of(a)->layout == entry_of(b)->layout;
}

void catalog_free(struct catalog *catalog)
{
	arena_free(&catalog->arena);
	table_free(&catalog->by_die);
}
