/* Reads types and functions from DWARF's entries. */
#include "types/dwarf/index.h"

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

static uint32_t alignment_of(Dwarf_Die *die)
{
	uint32_t alignment = (uint32_t)number_or(die, DW_AT_alignment, 0);
	return alignment & -alignment;
}

const char *entry_name(Dwarf_Die *die)
{
	Dwarf_Die full;
	return text_attribute(die, DW_AT_name)
		       ?: referenced_die(die, DW_AT_signature, &full) ? text_attribute(&full, DW_AT_name)
								      : NULL;
}

enum language language_of_unit(Dwarf_Die *root, enum language otherwise)
{
	switch (number_or(root, DW_AT_language, 0)) {
	case 0:
		return otherwise;
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
		return LANGUAGE_CXX;
	case DW_LANG_Rust:
		return LANGUAGE_RUST;
	default:
		return LANGUAGE_C;
	}
}

static enum language language(struct catalog *catalog, union type_ref ref)
{
	enum language usual = lane_of_catalog(catalog)->program->dwarf->usual_language;
	Dwarf_Die root;
	return dwarf_diecu(&ref.die, &root, NULL, NULL) ? language_of_unit(&root, usual) : usual;
}

static const struct tag_meaning {
	enum type_form form;
	const char *keyword;
} meanings[] = {
	[DW_TAG_base_type] = { FORM_BASE },
	[DW_TAG_ptr_to_member_type] = { FORM_BASE },
	[DW_TAG_enumeration_type] = { FORM_ENUM },
	[DW_TAG_pointer_type] = { FORM_POINTER },
	[DW_TAG_reference_type] = { FORM_REFERENCE },
	[DW_TAG_rvalue_reference_type] = { FORM_REFERENCE },
	[DW_TAG_array_type] = { FORM_ARRAY },
	[DW_TAG_structure_type] = { FORM_STRUCT },
	[DW_TAG_class_type] = { FORM_CLASS },
	[DW_TAG_union_type] = { FORM_UNION },
	[DW_TAG_subroutine_type] = { FORM_FUNCTION },
	[DW_TAG_subprogram] = { FORM_FUNCTION },
	[DW_TAG_typedef] = { FORM_TYPEDEF },
	[DW_TAG_const_type] = { FORM_QUALIFIER, "const" },
	[DW_TAG_volatile_type] = { FORM_QUALIFIER, "volatile" },
	[DW_TAG_restrict_type] = { FORM_QUALIFIER, "restrict" },
	[DW_TAG_atomic_type] = { FORM_QUALIFIER, "_Atomic" },
};

static struct description describe(struct catalog *catalog, union type_ref ref)
{
	(void)catalog;
	Dwarf_Die *die = &ref.die;
	size_t tag = (size_t)dwarf_tag(die);
	struct tag_meaning meaning = tag < COUNT_OF(meanings) ? meanings[tag] : (struct tag_meaning){ FORM_VOID };
	struct description it = { meaning.form, meaning.keyword ?: entry_name(die) };
	if (it.form == FORM_BASE || it.form == FORM_ENUM) {
		uint64_t encoding = number_or(die, DW_AT_encoding, 0);
		it.is_float = encoding == DW_ATE_float || encoding == DW_ATE_complex_float;
		it.is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
		it.size = number_or(die, DW_AT_byte_size, 0);
	} else if (it.form == FORM_STRUCT || it.form == FORM_CLASS || it.form == FORM_UNION) {
		it.size = number_or(die, DW_AT_byte_size, 0);
		it.alignment = alignment_of(die);
	} else if (it.form != FORM_VOID) {
		it.target = referenced_type(die);
		it.alignment = it.form == FORM_TYPEDEF ? alignment_of(die) : 0;
	}
	if (it.form == FORM_FUNCTION) {
		it.never_returns = inherited_attribute(die, DW_AT_noreturn, &(Dwarf_Attribute){ 0 });
		it.is_rewritten =
			dwarf_hasattr(die, DW_AT_abstract_origin) || dwarf_hasattr(die, DW_AT_calling_convention);
	}
	return it;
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
	if (number_attribute(die, DW_AT_data_member_location, offset))
		return *offset < MAX_TYPE_SIZE;
	if (dwarf_getlocation(&attribute, &operations, &count) != 0 || count != 1 ||
	    operations->atom != DW_OP_plus_uconst)
		return false;
	*offset = operations->number;
	return *offset < MAX_TYPE_SIZE;
}

static bool add_member(struct catalog *catalog, Dwarf_Die *die, enum part_role role, struct parts *parts)
{
	uint64_t offset;
	if (!member_offset(die, &offset))
		return true;
	struct part part = { role,
			     text_attribute(die, DW_AT_name),
			     referenced_type(die),
			     offset * 8,
			     (uint32_t)number_or(die, DW_AT_bit_size, 0),
			     alignment_of(die) };
	Dwarf_Word from_top;
	if (part.bit_count)
		part.first_bit += number_or(die, DW_AT_data_bit_offset, 0);
	/* The older form counts from the most significant bit of a storage unit. */
	if (part.bit_count && number_attribute(die, DW_AT_bit_offset, &from_top)) {
		uint64_t unit_bits = 8 * number_or(die, DW_AT_byte_size, catalog_type(catalog, part.type)->size);
		part.first_bit += catalog->big_endian ? from_top : unit_bits - from_top - part.bit_count;
	}
	/* rustc calls the first field of a tuple "__0". */
	if (part.name && starts_with(part.name, "__") && part.name[2] >= '0' && part.name[2] <= '9')
		part.name += strlen("__");
	if (role == PART_TAG)
		part.name = "(tag)";
	return vec_append(parts, part);
}

/* The tag comes last. */
static bool add_variants(struct catalog *catalog, Dwarf_Die *die, struct parts *parts)
{
	Dwarf_Die tag;
	for_each_child(variant, die) {
		Dwarf_Die member;
		if (dwarf_tag(&variant) == DW_TAG_variant && dwarf_child(&variant, &member) == 0 &&
		    !add_member(catalog, &member, PART_VARIANT, parts))
			return false;
	}
	return !referenced_die(die, DW_AT_discr, &tag) || add_member(catalog, &tag, PART_TAG, parts);
}

/* The register that a parameter arrives in, by its own location. REG_UNKNOWN if that does not say. */
static uint8_t stated_register(struct lane *lane, Dwarf_Die *parameter, Dwarf_Die *function)
{
	struct location_list list = { lane };
	if (!dwarf_attr(parameter, DW_AT_location, &list.attribute))
		return REG_UNKNOWN;
	list.around = first_range(lane, function);
	while (next_location(&list))
		if (list.start <= list.around.start && list.around.start < list.end)
			return list.count == 1 && list.operations->atom >= DW_OP_reg0 &&
					       list.operations->atom <= DW_OP_reg31
				       ? list.operations->atom - DW_OP_reg0
				       : REG_UNKNOWN;
	return REG_UNKNOWN;
}

static bool add_part(struct catalog *catalog, Dwarf_Die *whole, Dwarf_Die *die, struct parts *parts)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_member:
		return add_member(catalog, die, PART_PLAIN, parts);
	case DW_TAG_inheritance:
		return add_member(catalog, die, PART_BASE, parts);
	case DW_TAG_variant_part:
		return add_variants(catalog, die, parts);
	case DW_TAG_subrange_type:
		return vec_append(
			parts, (struct part){ .length = number_or(die, DW_AT_count,
								  number_or(die, DW_AT_upper_bound, UINT64_MAX) + 1) });
	case DW_TAG_formal_parameter:
		return vec_append(parts, (struct part){ .type = referenced_type(die),
							.reg = stated_register(lane_of_catalog(catalog), die, whole) });
	case DW_TAG_unspecified_parameters:
		return vec_append(parts, (struct part){ PART_ELLIPSIS, .reg = REG_UNKNOWN });
	default:
		return true;
	}
}

static bool list_parts(struct catalog *catalog, union type_ref ref, struct parts *parts)
{
	for_each_child(child, &ref.die)
		if (!add_part(catalog, &ref.die, &child, parts))
			return false;
	return true;
}

static union type_ref definition(struct catalog *catalog, union type_ref ref)
{
	union type_ref full = { 0 };
	if (dwarf_hasattr(&ref.die, DW_AT_signature) && !referenced_die(&ref.die, DW_AT_signature, &full.die))
		return ref;
	if (!full.id && dwarf_hasattr(&ref.die, DW_AT_declaration) && language(catalog, ref) == LANGUAGE_CXX)
		full = find_definition(lane_of_catalog(catalog), &ref.die);
	return full.id ? full : ref;
}

static union type_ref nested_type(union type_ref ref, const char *name)
{
	for_each_child(child, &ref.die)
		if (name ? dwarf_tag(&child) == DW_TAG_typedef && same_text(entry_name(&child) ?: "", name)
			 : dwarf_tag(&child) == DW_TAG_template_type_parameter)
			return referenced_type(&child);
	return (union type_ref){ 0 };
}

const struct type_reader dwarf_types = { describe, list_parts, definition, language, nested_type, outermost_scope };
