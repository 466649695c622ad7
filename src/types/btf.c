/*
 * Most kernels come with BTF alone. It has all types, the parameters of functions and the per-CPU variables, but no
 * addresses of code and no local variables. So symbols give the functions, and the data flow has to find all else.
 */
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <dwarf.h>
#include <unistd.h>

#include "base/io.h"
#include "base/library.h"
#include "symbols/binary.h"
#include "symbols/kernel/kernel_files.h"
#include "types/flow/function.h"

#define LIBBPF_FUNCTIONS(X)                                                                                            \
	X(libbpf_set_print)                                                                                            \
	X(btf__parse_raw_split) X(btf__free) X(btf__type_cnt) X(btf__type_by_id) X(btf__name_by_offset)

struct btf_program {
	struct {
		LIBBPF_FUNCTIONS(LIBRARY_MEMBER)
	} libbpf;
	struct btf *kernel, *own; /* a module's builds on the kernel's */
	struct table by_name;	  /* and kind */
	struct range_map per_cpu; /* to the ids of variables */
};

/* Static functions of several files may share a name. */
#define AMBIGUOUS UINT64_MAX

static const struct btf_program *btf_of(struct catalog *catalog)
{
	return lane_of_catalog(catalog)->program->btf;
}

static union type_ref ref_with_id(const struct btf_program *btf, uint64_t id)
{
	return (union type_ref){ .id = id && id != AMBIGUOUS ? btf->libbpf.btf__type_by_id(btf->own, (uint32_t)id)
							     : NULL };
}

static const char *text_at(const struct btf_program *btf, uint32_t offset)
{
	const char *name = btf->libbpf.btf__name_by_offset(btf->own, offset);
	return name && *name ? name : NULL;
}

static union type_ref named(const struct btf_program *btf, const char *name, uint32_t kind)
{
	return ref_with_id(btf, name ? table_get(&btf->by_name, hash_text(0, name), kind).number : 0);
}

/* A function is a name for its prototype. */
static const struct btf_type *prototype_of(const struct btf_program *btf, const struct btf_type *type)
{
	type = btf_is_func(type) ? ref_with_id(btf, type->type).id : type;
	return type && btf_is_func_proto(type) ? type : NULL;
}

static struct description describe(struct catalog *catalog, union type_ref ref)
{
	static const enum type_form forms[NR_BTF_KINDS] = {
		[BTF_KIND_INT] = FORM_BASE,	      [BTF_KIND_FLOAT] = FORM_BASE,
		[BTF_KIND_ENUM] = FORM_ENUM,	      [BTF_KIND_ENUM64] = FORM_ENUM,
		[BTF_KIND_PTR] = FORM_POINTER,	      [BTF_KIND_ARRAY] = FORM_ARRAY,
		[BTF_KIND_STRUCT] = FORM_STRUCT,      [BTF_KIND_UNION] = FORM_UNION,
		[BTF_KIND_TYPEDEF] = FORM_TYPEDEF,    [BTF_KIND_CONST] = FORM_QUALIFIER,
		[BTF_KIND_VOLATILE] = FORM_QUALIFIER, [BTF_KIND_RESTRICT] = FORM_QUALIFIER,
	};
	const struct btf_program *btf = btf_of(catalog);
	const struct btf_type *type = ref.id, *prototype = prototype_of(btf, type);
	struct description it = { btf_kind(type) < NR_BTF_KINDS ? forms[btf_kind(type)] : FORM_VOID,
				  text_at(btf, type->name_off) };
	if (prototype)
		return (struct description){ FORM_FUNCTION, it.name, .target = ref_with_id(btf, prototype->type) };
	if (btf_is_fwd(type))
		return (struct description){ btf_kflag(type) ? FORM_UNION : FORM_STRUCT, it.name };
	if (it.form == FORM_QUALIFIER)
		it.name = btf_is_const(type) ? "const" : btf_is_volatile(type) ? "volatile" : "restrict";
	if (btf_is_ptr(type) || btf_is_typedef(type) || it.form == FORM_QUALIFIER || btf_is_array(type))
		it.target = ref_with_id(btf, btf_is_array(type) ? btf_array(type)->type : type->type);
	else
		it.size = type->size;
	it.is_float = btf_is_float(type);
	it.is_signed = btf_is_int(type) && btf_int_encoding(type) & BTF_INT_SIGNED;
	return it;
}

static bool list_parts(struct catalog *catalog, union type_ref ref, struct parts *parts)
{
	const struct btf_program *btf = btf_of(catalog);
	const struct btf_type *type = ref.id, *prototype = prototype_of(btf, type);
	if (btf_is_array(type))
		return vec_append(parts, (struct part){ .length = btf_array(type)->nelems });
	for (uint32_t i = 0; prototype && i < btf_vlen(prototype); i++) {
		const struct btf_param *parameter = &btf_params(prototype)[i];
		if (!vec_append(parts, (struct part){ parameter->type ? PART_PLAIN : PART_ELLIPSIS,
						      text_at(btf, parameter->name_off),
						      ref_with_id(btf, parameter->type), .reg = REG_UNKNOWN }))
			return false;
	}
	for (uint32_t i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		if (!vec_append(parts, (struct part){ PART_PLAIN, text_at(btf, member->name_off),
						      ref_with_id(btf, member->type), btf_member_bit_offset(type, i),
						      btf_member_bitfield_size(type, i) }))
			return false;
	}
	return true;
}

static union type_ref definition(struct catalog *catalog, union type_ref ref)
{
	const struct btf_type *type = ref.id;
	return btf_is_type_tag(type) || btf_is_var(type) ? ref_with_id(btf_of(catalog), type->type) : ref;
}

static enum language language(struct catalog *catalog, union type_ref ref)
{
	(void)catalog, (void)ref;
	return LANGUAGE_C;
}

static uint32_t lane_of(const struct program *program, uint64_t address)
{
	uint64_t start, end;
	return linkage_symbol(&program->linkage, address, &start, &end) ? (uint32_t)(start >> 14) % LANES : NO_RANGE;
}

static bool open_lane(struct lane *lane)
{
	(void)lane;
	return true;
}

/* An optimised copy, such as "name.isra.0", has other parameters, and so no entry. */
static bool find_routine(struct lane *lane, uint64_t address, struct routine *routine)
{
	uint64_t end;
	const char *name = linkage_symbol(&lane->program->linkage, address, &routine->id, &end);
	routine->ref = named(lane->program->btf, name, BTF_KIND_FUNC);
	routine->unit = NULL;
	return name;
}

static void read_scopes(struct function *function)
{
	uint64_t end = 0;
	linkage_symbol(&function->program->linkage, function->routine.id, &function->entry, &end);
	struct code_range whole = { function->entry, end };
	function_allocated(function, vec_append(&function->scopes, (struct scope){ .end = 1 }) &&
					     range_map_add(&function->innermost, whole) &&
					     range_map_add(&function->ranges, whole));
	for (size_t i = 0; function->signature && i < MAX_ARGUMENTS; i++) {
		const struct parameter *parameter = &function->signature->parameters[i];
		const Dwarf_Op place = { (uint8_t)(DW_OP_reg0 + function->abi->arguments[i]) };
		struct binding binding = { parameter->type,	  .lasting = true,	   .end = UINT64_MAX,
					   .at = function->entry, .name = parameter->name, .count = 1 };
		if (parameter->type)
			function_allocated(function,
					   (binding.operations = arena_copy(&function->arena, &place, sizeof place)) &&
						   vec_append(&function->bindings, binding));
	}
}

static union type_ref find_callee(struct function *caller, uint64_t return_address, const char *name)
{
	(void)return_address;
	return named(caller->program->btf, name, BTF_KIND_FUNC);
}

static struct static_variable find_variable(struct lane *lane, const struct die_index *unit, uint64_t address,
					    enum storage storage)
{
	(void)unit;
	const struct btf_program *btf = lane->program->btf;
	const struct code_range *range = storage == STORAGE_CPU ? range_map_range(&btf->per_cpu, address) : NULL;
	union type_ref variable = ref_with_id(btf, range ? range->value : 0);
	if (!range || !variable.id)
		return (struct static_variable){ 0 };
	return (struct static_variable){ catalog_type(&lane->catalog, variable), range->start,
					 text_at(btf, ((const struct btf_type *)variable.id)->name_off) };
}

static const struct data_type *find_import(struct lane *lane, const struct die_index *unit, const char *name)
{
	(void)unit;
	union type_ref variable = named(lane->program->btf, name, BTF_KIND_VAR);
	return variable.id ? catalog_type(&lane->catalog, variable) : NULL;
}

static union type_ref find_struct(struct lane *lane, const char *name)
{
	return named(lane->program->btf, name, BTF_KIND_STRUCT);
}

static const char *telling_scopes(struct lane *lane, union type_ref ref)
{
	(void)lane, (void)ref;
	return "";
}

static void btf_program_free(struct btf_program *btf)
{
	if (btf->own != btf->kernel)
		btf->libbpf.btf__free(btf->own);
	if (btf->kernel)
		btf->libbpf.btf__free(btf->kernel);
	table_free(&btf->by_name);
	vec_free(&btf->per_cpu);
	free(btf);
}

static void close_program(struct program *program)
{
	btf_program_free(program->btf);
}

/* libbpf takes a module's BTF only from a path. */
static struct btf *parse(const struct btf_program *btf, struct object *object, struct btf *base, struct notes *notes)
{
	AUTO_BLOB struct blob bytes = object_btf(object);
	AUTO(arena_free) struct arena arena = { 0 };
	AUTO_CLOSE int fd = -1;
	const char *path;
	struct sift_error err;
	if (!bytes.data) {
		notes_add(notes, NOTE_WARNING,
			  "%s has neither DWARF nor BTF, so its data types are unknown; install its debug package, or "
			  "give its /sys/kernel/btf under --symfs",
			  object->short_name);
		return NULL;
	}
	if (open_named_scratch_file(&arena, &fd, &path, &err) || !write_fully(fd, bytes.data, bytes.size)) {
		notes_unreadable(notes, "a scratch copy of BTF");
		return NULL;
	}
	struct btf *parsed = btf->libbpf.btf__parse_raw_split(path, base);
	if (!parsed)
		notes_add(notes, NOTE_WARNING, "%s: its BTF is damaged, or too new for this libbpf",
			  object->short_name);
	return parsed;
}

static bool add_per_cpu_variables(struct program *program, const struct btf_type *section, uint64_t start)
{
	struct btf_program *btf = program->btf;
	for (uint32_t i = 0; i < btf_vlen(section); i++) {
		const struct btf_var_secinfo *place = &btf_var_secinfos(section)[i];
		const struct btf_type *variable = ref_with_id(btf, place->type).id;
		struct code_range range = { start + place->offset, start + place->offset + place->size, place->type };
		if (variable && same_text(text_at(btf, variable->name_off) ?: "", OWN_CPU_OFFSET))
			program->linkage.own_cpu_offset = range.start;
		if (!range_map_add(&btf->per_cpu, range))
			return false;
	}
	return true;
}

static bool index_types(struct program *program)
{
	struct btf_program *btf = program->btf;
	uint32_t kernel_count = btf->libbpf.btf__type_cnt(btf->kernel);
	for (uint32_t id = 1; id < btf->libbpf.btf__type_cnt(btf->own); id++) {
		const struct btf_type *type = ref_with_id(btf, id).id;
		const char *name = text_at(btf, type->name_off);
		uint64_t start;
		if (name && btf_is_datasec(type) && same_text(name, PER_CPU_SECTION) &&
		    linkage_per_cpu_start(&program->linkage, id >= kernel_count, &start) &&
		    !add_per_cpu_variables(program, type, start))
			return false;
		if (!name || !(btf_is_func(type) || btf_is_var(type) || btf_is_struct(type)))
			continue;
		union table_value *known = table_put(&btf->by_name, hash_text(0, name), btf_kind(type));
		if (!known)
			return false;
		/* A module's own function hides the kernel's. */
		const struct btf_type *rival = ref_with_id(btf, known->number).id;
		bool is_first = !known->number || (id >= kernel_count && rival && known->number < kernel_count);
		known->number = is_first || (rival && rival->type == type->type) ? id : AMBIGUOUS;
	}
	return range_map_finish(&btf->per_cpu);
}

bool open_btf_program(struct program *program, struct notes *notes)
{
	static const struct type_reader types = { describe, list_parts, definition, language };
	static const struct program_format format = { &types,	   lane_of,	   open_lane,	  find_routine,
						      read_scopes, find_callee,	   find_variable, find_import,
						      find_struct, telling_scopes, close_program };
	struct object *object = program->object, *kernel = kernel_of(object);
	struct btf_program *btf = calloc(1, sizeof *btf);
	struct sift_error err;
	if (!btf)
		return false;
	if (library_load("libbpf.so.1", "the libbpf1 package", LIBBPF_FUNCTIONS(LIBRARY_NAME), &btf->libbpf, &err)) {
		notes_add(notes, NOTE_WARNING, "the kernel's BTF cannot be read: %s", err.message);
	} else if (kernel) {
		btf->libbpf.libbpf_set_print(NULL);
		btf->own = btf->kernel = parse(btf, kernel, NULL, notes);
		if (btf->kernel && object != kernel)
			btf->own = parse(btf, object, btf->kernel, notes);
	}
	if (!btf->own) {
		btf_program_free(btf);
		return true;
	}
	object_distrust_memos(object);
	program->btf = btf;
	program->format = &format;
	return index_types(program);
}
