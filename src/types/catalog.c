#include "types/catalog.h"

#include "types/libraries.h"

enum { BUILT_TYPE, BUILT_SIGNATURE, LARGEST_ALIGNMENT = 16 };

struct entry {
	struct data_type type;
	struct catalog *catalog;
	union type_ref ref;
	uint64_t layout;		  /* a hash of all but a typedef's name */
	const struct data_type *target;	  /* of a pointer, once it is built */
	const struct data_type *own_name; /* if this is a typedef of a struct that has one */
};

static const struct entry void_entry = { .type = { .name = "void", .alignment = 1 } };

static struct entry *entry_of(const struct data_type *type)
{
	return (struct entry *)type;
}

static struct description describe(struct catalog *catalog, union type_ref ref)
{
	return ref.id ? catalog->reader->describe(catalog, ref) : (struct description){ FORM_VOID, "void" };
}

/* In C++ most typedefs are aliases inside templates, such as value_type, which would lump unrelated types together. */
static bool keeps_typedef_name(struct catalog *catalog, union type_ref ref, const struct description *alias)
{
	if (!alias->name || catalog->reader->language(catalog, ref) != LANGUAGE_CXX)
		return alias->name;
	struct description real = *alias;
	for (uint32_t left = MAX_NESTING; left && (real.form == FORM_TYPEDEF || real.form == FORM_QUALIFIER); left--)
		real = describe(catalog, real.target);
	return real.form == FORM_BASE ? ends_with(alias->name, "_t") : real.form != FORM_POINTER && !real.name;
}

static const char *joined(struct catalog *catalog, const char *first, const char *second)
{
	char *text = arena_alloc(&catalog->arena, strlen(first) + strlen(second) + 1);
	if (!allocated(catalog, text))
		return "";
	stpcpy(stpcpy(text, first), second);
	return text;
}

static const char *name_of(struct catalog *catalog, union type_ref ref, const struct description *it, uint32_t depth);

static const char *target_name(struct catalog *catalog, const struct description *it, uint32_t depth)
{
	struct description target = describe(catalog, depth < MAX_NESTING ? it->target : (union type_ref){ 0 });
	return name_of(catalog, it->target, &target, depth + 1);
}

static const char *name_of(struct catalog *catalog, union type_ref ref, const struct description *it, uint32_t depth)
{
	const char *name = it->name ?: "(anonymous)";
	switch (it->form) {
	case FORM_STRUCT:
		return joined(catalog, "struct ", name);
	case FORM_UNION:
		return joined(catalog, "union ", name);
	case FORM_ENUM:
		return joined(catalog, "enum ", name);
	case FORM_POINTER:
		return it->name ?: joined(catalog, target_name(catalog, it, depth), "*");
	case FORM_REFERENCE:
		return joined(catalog, target_name(catalog, it, depth), "&");
	case FORM_ARRAY:
		return joined(catalog, target_name(catalog, it, depth), "[]");
	case FORM_FUNCTION:
		return "(function)";
	case FORM_TYPEDEF:
		return keeps_typedef_name(catalog, ref, it) ? name : target_name(catalog, it, depth);
	case FORM_QUALIFIER:
		return target_name(catalog, it, depth);
	default:
		return name;
	}
}

static const struct data_type *keep(struct catalog *catalog, const struct entry *entry)
{
	const struct entry *copy = arena_copy(&catalog->arena, entry, sizeof *entry);
	return allocated(catalog, copy) ? &copy->type : &void_entry.type;
}

static const struct data_type *build(struct catalog *catalog, union type_ref ref, uint32_t depth);

static struct data_member member_of(struct catalog *catalog, const struct part *part, uint32_t depth)
{
	struct data_member member = { part->name ?: "", build(catalog, part->type, depth + 1),
				      part->first_bit / 8 % MAX_TYPE_SIZE, .bit_count = part->bit_count,
				      .is_base = part->role == PART_BASE };
	member.size = member.type->size;
	member.alignment = part->alignment ?: member.type->alignment;
	if (member.bit_count) {
		member.bit_offset = part->first_bit % 8;
		member.size = ((uint64_t)member.bit_offset + member.bit_count + 7) / 8;
	}
	return member;
}

/* Rust hides an enum's tag in the unused values of a variant's member where it can. */
static bool is_niche(const struct data_member *members, size_t count, const struct data_member *tag)
{
	for (const struct data_member *variant = members; variant < members + count; variant++)
		for (uint32_t i = 0; i < variant->type->member_count; i++)
			if (tag->offset - variant->type->members[i].offset < variant->type->members[i].size)
				return true;
	return false;
}

/* Nothing says that a struct is packed, but where its members lie. */
static void find_alignment(struct data_type *type, uint32_t stated)
{
	type->alignment = 1;
	for (const struct data_member *member = type->members; member && member < type->members + type->member_count;
	     member++) {
		type->alignment = MAX(type->alignment, member->alignment);
		type->is_packed |= !member->bit_count && member->offset % member->alignment;
	}
	type->is_packed |= type->size % type->alignment != 0;
	type->alignment = stated ?: type->is_packed ? 1 : type->alignment;
}

static void read_members(struct catalog *catalog, struct entry *entry, uint32_t depth)
{
	AUTO_VEC struct parts parts = { 0 };
	if (!allocated(catalog, catalog->reader->list_parts(catalog, entry->ref, &parts)) || !parts.count)
		return;
	struct data_member *members = arena_array(&catalog->arena, struct data_member, parts.count);
	if (!allocated(catalog, members))
		return;
	entry->type.members = members;
	vec_each(part, &parts) {
		struct data_member member = member_of(catalog, part, depth);
		if (part->role == PART_VARIANT)
			entry->type.kind = TYPE_UNION;
		if (part->role == PART_TAG && is_niche(members, entry->type.member_count, &member))
			continue;
		entry->layout = hash_text(entry->layout + member.offset * 8 + member.size, member.name);
		members[entry->type.member_count++] = member;
	}
}

/* A copy of a type whose pointers have another target. */
static const struct data_type *retargeted(struct catalog *catalog, const struct data_type *type,
					  const struct data_type *target)
{
	struct entry copy = *entry_of(type);
	/* A comparator or an allocator may have pointers of its own. */
	if (type->kind != TYPE_POINTER && !(type->is_library && type->member_count))
		return type;
	copy.target = target;
	struct data_member *members = arena_array(&catalog->arena, struct data_member, type->member_count + 1);
	if (!allocated(catalog, members))
		return type;
	for (uint32_t i = 0; i < type->member_count; i++) {
		members[i] = type->members[i];
		members[i].type = retargeted(catalog, members[i].type, target);
	}
	copy.type.members = members;
	return keep(catalog, &copy);
}

static const struct data_type *build_struct(struct catalog *catalog, struct entry *entry, const struct description *it,
					    uint32_t depth)
{
	const struct type_reader *reader = catalog->reader;
	enum language language = reader->language(catalog, entry->ref);
	const struct erasure *erasure = erasure_of(language, it->name);
	union type_ref real = erasure ? reader->nested_type(entry->ref, erasure->nested) : (union type_ref){ 0 };
	if (erasure && real.id && erasure->is_value)
		return build(catalog, real, depth + 1);
	entry->type.kind = it->form == FORM_UNION ? TYPE_UNION : TYPE_STRUCT;
	read_members(catalog, entry, depth);
	find_alignment(&entry->type, it->alignment);
	entry->type.is_library = language == LANGUAGE_RUST
					 ? is_rust_library(it->name, reader->outermost_scope(catalog, entry->ref))
					 : has_reserved_members(&entry->type);
	if (!erasure || !real.id)
		return keep(catalog, entry);
	struct description named = describe(catalog, real);
	/* The element may hold this very container, so it is built only when the pointer is followed. */
	struct entry later = { .ref = erasure->nested && named.form == FORM_POINTER ? named.target : real };
	return retargeted(catalog, keep(catalog, entry), keep(catalog, &later));
}

static const struct data_type *build_array(struct catalog *catalog, union type_ref ref, const struct description *it,
					   uint32_t depth)
{
	AUTO_VEC struct parts dimensions = { 0 };
	const struct data_type *type = build(catalog, it->target, depth + 1);
	allocated(catalog, catalog->reader->list_parts(catalog, ref, &dimensions));
	for (size_t i = MIN(dimensions.count, (size_t)MAX_NESTING); i--;) {
		struct entry array = { { joined(catalog, type->name, "[]"), .kind = TYPE_ARRAY, .element = type,
					 .alignment = type->alignment },
				       catalog };
		if (type->size && dimensions.items[i].length < MAX_TYPE_SIZE / type->size)
			array.type.size = dimensions.items[i].length * type->size;
		array.layout = hash_u64(layout_of(type) + array.type.size);
		type = keep(catalog, &array);
	}
	return type;
}

static const struct data_type *build_typedef(struct catalog *catalog, union type_ref ref, const struct description *it,
					     uint32_t depth)
{
	const struct data_type *real = build(catalog, it->target, depth + 1);
	if (!keeps_typedef_name(catalog, ref, it))
		return real;
	struct entry alias = *entry_of(real);
	alias.type.name = it->name;
	alias.type.alignment = it->alignment ?: real->alignment;
	if (has_members(real) && !ends_with(real->name, "(anonymous)"))
		alias.own_name = by_own_name(real);
	return keep(catalog, &alias);
}

static const struct data_type *build_new(struct catalog *catalog, union type_ref ref, uint32_t depth)
{
	union type_ref definition = catalog->reader->definition(catalog, ref);
	if (definition.id != ref.id)
		return build(catalog, definition, depth + 1);
	struct description it = describe(catalog, ref);
	if (it.form == FORM_VOID || it.form == FORM_QUALIFIER)
		return build(catalog, it.target, depth + 1);
	if (it.form == FORM_TYPEDEF || it.form == FORM_ARRAY)
		return (it.form == FORM_ARRAY ? build_array : build_typedef)(catalog, ref, &it, depth);

	struct entry entry = { { name_of(catalog, ref, &it, 0), it.size % MAX_TYPE_SIZE }, catalog, ref };
	entry.layout = hash_text(entry.type.size, entry.type.name);
	if (it.form == FORM_STRUCT || it.form == FORM_CLASS || it.form == FORM_UNION)
		return build_struct(catalog, &entry, &it, depth);
	if (it.form == FORM_POINTER || it.form == FORM_REFERENCE) {
		entry.type.kind = TYPE_POINTER;
		entry.type.size = POINTER_SIZE;
	} else {
		entry.type.kind = it.form == FORM_FUNCTION ? TYPE_FUNCTION : it.is_float ? TYPE_FLOAT : TYPE_INTEGER;
		entry.type.is_signed = it.is_signed;
	}
	entry.type.alignment = (uint32_t)MIN(entry.type.size & -entry.type.size ?: 1, LARGEST_ALIGNMENT);
	return keep(catalog, &entry);
}

static bool remember(struct catalog *catalog, union type_ref ref, uint64_t what, const void *built)
{
	union table_value *place = table_put(&catalog->built, (uintptr_t)ref.id, what);
	if (place)
		place->pointer = (void *)built;
	return allocated(catalog, place);
}

static const struct data_type *build(struct catalog *catalog, union type_ref ref, uint32_t depth)
{
	const struct data_type *type = table_get(&catalog->built, (uintptr_t)ref.id, BUILT_TYPE).pointer;
	if (type)
		return type;
	/* A type that claims to contain itself finds void there. */
	if (!ref.id || depth > MAX_NESTING || !remember(catalog, ref, BUILT_TYPE, &void_entry.type))
		return &void_entry.type;
	type = build_new(catalog, ref, depth);
	remember(catalog, ref, BUILT_TYPE, type);
	return type;
}

const struct data_type *catalog_type(struct catalog *catalog, union type_ref ref)
{
	return build(catalog, ref, 0);
}

const struct data_type *catalog_target(struct catalog *catalog, const struct data_type *pointer)
{
	struct entry *entry = entry_of(pointer);
	if (pointer->kind != TYPE_POINTER)
		return &void_entry.type;
	if (!entry->target || !entry->target->name)
		entry->target =
			build(catalog, entry->target ? ref_of(entry->target) : describe(catalog, entry->ref).target, 0);
	return entry->target;
}

static size_t position_of(const struct abi *abi, uint8_t reg)
{
	size_t position = 0;
	while (position < abi->argument_count && abi->arguments[position] != reg)
		position++;
	return position;
}

static void place_parameters(struct catalog *catalog, union type_ref ref, bool in_order, struct signature *signature)
{
	const struct abi *abi = catalog->abi;
	AUTO_VEC struct parts parts = { 0 };
	size_t next = 0;
	allocated(catalog, catalog->reader->list_parts(catalog, ref, &parts));
	vec_each(part, &parts) {
		const struct data_type *type = build(catalog, part->type, 0);
		/* C passes a small struct of integers, such as the kernel's pte_t, like one of them. */
		bool is_word =
			type->size <= POINTER_SIZE &&
			(!is_aggregate(type) || (type->member_count == 1 && type->members->type->kind == TYPE_INTEGER &&
						 catalog->reader->language(catalog, ref) == LANGUAGE_C));
		in_order &= is_word;
		size_t position = in_order ? next : position_of(abi, part->reg);
		if (type->kind == TYPE_POINTER && position < abi->argument_count)
			signature->parameters[position] = (struct parameter){ part->name, type };
		next += type->kind != TYPE_FLOAT || abi->floats_take_slots;
	}
}

const struct signature *catalog_signature(struct catalog *catalog, union type_ref ref)
{
	struct signature *signature = table_get(&catalog->built, (uintptr_t)ref.id, BUILT_SIGNATURE).pointer;
	if (signature || !ref.id)
		return signature;
	struct description it = describe(catalog, ref);
	if (it.form != FORM_FUNCTION)
		return NULL;
	signature = arena_new(&catalog->arena, struct signature);
	if (!allocated(catalog, signature))
		return NULL;
	*signature = (struct signature){ it.name, build(catalog, it.target, 0), it.never_returns };
	/* A struct may be returned through a hidden parameter. */
	place_parameters(catalog, ref, !it.is_rewritten && !is_aggregate(signature->result), signature);
	remember(catalog, ref, BUILT_SIGNATURE, signature);
	return signature;
}

union type_ref ref_of(const struct data_type *type)
{
	return entry_of(type)->ref;
}

struct catalog *catalog_of(const struct data_type *type)
{
	return entry_of(type)->catalog;
}

const struct data_type *by_own_name(const struct data_type *type)
{
	return entry_of(type)->own_name ?: type;
}

const struct data_type *renamed(struct catalog *catalog, const struct data_type *type, const char *name)
{
	struct entry *copy = arena_copy(&catalog->arena, entry_of(type), sizeof *copy);
	if (!copy)
		return NULL;
	copy->type.name = name;
	return &copy->type;
}

uint64_t layout_of(const struct data_type *type)
{
	return entry_of(type)->layout;
}

void catalog_free(struct catalog *catalog)
{
	arena_free(&catalog->arena);
	table_free(&catalog->built);
}
