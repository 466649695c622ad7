/* Keeps the answers, by binary and address. Each function is analysed in the lane of its unit. */
#include "symbols/binary.h"
#include "symbols/dwarf/debug_file.h"
#include "symbols/dwarf/dwarf.h"
#include "types/flow/function.h"

const char skid_note[] =
	"the event is not precise, so each sample's data type is that of the access just before it, which held it up";

struct answering_lane {
	struct lane lane;
	pthread_mutex_t lock;
	struct table functions; /* by their routines' ids */
	struct table names;	/* what each type is shown as */
	struct interner texts;
};

struct binary {
	struct once opening;
	enum access_outcome obstacle; /* ACCESS_TYPED if there is none */
	bool out_of_memory;
	struct program program;
	pthread_mutex_t lock;
	struct table types; /* the first of each identity */
	struct answering_lane lanes[LANES];
};

struct query {
	struct type_finder *finder;
	struct binary *binary;
	struct answering_lane *lane;
	struct object *object;
	uint64_t address;
	bool has_skid;
	const struct data_access *access;
};

struct analysed_function {
	enum access_outcome obstacle;
	size_t count;
	uint64_t *addresses;
	struct data_access *accesses;
	uint32_t *holders; /* of a sample with skid at each */
};

struct type_finder {
	struct notes *notes;
	pthread_mutex_t lock;
	VEC(struct binary *) by_object;
	atomic_bool told_of_skid;

	uint64_t size_limit; /* 0 for none */
	struct notes *limit_notes;
	const char *limit_remedy;
};

static const struct data_access *without_type(enum access_outcome outcome)
{
#define WITHOUT_TYPE(outcome) [outcome] = { outcome, .member = "", .mnemonic = "", .origin = "" }
	static const struct data_access accesses[] = {
		WITHOUT_TYPE(ACCESS_NO_DWARF),	WITHOUT_TYPE(ACCESS_NO_CODE),	WITHOUT_TYPE(ACCESS_NO_DECODER),
		WITHOUT_TYPE(ACCESS_TOO_LARGE), WITHOUT_TYPE(ACCESS_NO_MEMORY), WITHOUT_TYPE(ACCESS_PATHS_DISAGREE)
	};
	return &accesses[outcome];
}

/* NULL when memory runs out. */
static const struct data_type *representative(struct binary *binary, struct lane *lane, const struct data_type *type)
{
	const char *scopes = has_members(type) ? binary->program.format->telling_scopes(lane, ref_of(type)) : "";
	const char *bare = without_keyword(type->name);
	if (*scopes) {
		const char *name = arena_printf(&lane->catalog.arena, "%.*s%s%s", (int)(bare - type->name), type->name,
						scopes, bare);
		if (!name || !(type = renamed(&lane->catalog, type, name)))
			return NULL;
	}
	pthread_mutex_lock(&binary->lock);
	union table_value *first = table_put(&binary->types, layout_of(type), hash_text(0, type->name));
	if (first && !first->pointer)
		first->pointer = (void *)type;
	type = first ? first->pointer : NULL;
	pthread_mutex_unlock(&binary->lock);
	return type;
}

static const struct data_type *shown_type(const struct query *query, const struct data_type *type)
{
	union table_value *known = table_put(&query->lane->names, (uintptr_t)type, 0);
	if (known && !known->pointer)
		known->pointer = (void *)representative(query->binary, &query->lane->lane, type);
	return known ? known->pointer : NULL;
}

static bool walks_array(struct function *function, const struct site *site)
{
	const struct sum *address = sum_of(&function->values, site->address);
	for (const struct term *term = address->terms; term < address->terms + address->count; term++) {
		const struct expansion *loop = expansion_of(function, term);
		if (loop && loop->stride && loop->stride * magnitude(term->factor) == site->type->size)
			return true;
	}
	return false;
}

static struct data_access access_at(const struct query *query, struct function *function, uint32_t index)
{
	struct catalog *catalog = &function->lane->catalog;
	const struct site *site = &function->sites.items[index];
	const struct instruction *instruction = &function->code.items[index];
	struct data_access access = {
		site->outcome,
		.member = "",
		.mnemonic = intern_string(&query->lane->texts, instruction->mnemonic),
		.origin = "",
		.width = instruction->memory.width,
		.reads = instruction->memory.flags & MEMORY_READ,
		.writes = instruction->memory.flags & MEMORY_WRITE,
		.block = function->code.items[function->blocks.items[block_of(function, index)].first].address,
	};
	if (site->type) {
		const char *origin = origin_of(function, site);
		access.type = shown_type(query, by_own_name(site->type));
		access.alias = by_own_name(site->type) == site->type ? NULL : site->type->name;
		access.offset = site->fit.offset;
		access.walks = walks_array(function, site);
		access.member = path_text(&catalog->arena, &site->fit);
		access.origin = origin ? intern_string(&query->lane->texts, origin) : "";
	}
	allocated(catalog, access.mnemonic && access.member && access.origin && (access.type || !site->type));
	return access;
}

/* An index into an array of the struct tells instances apart, and one into a member does not. */
static value_id instance_at(struct function *function, const struct site *site)
{
	const struct sum *address = sum_of(&function->values, site->address);
	struct sum start = { address->constant - site->fit.offset };
	for (const struct term *term = address->terms; term < address->terms + address->count; term++)
		if (term->factor == 1 || magnitude(term->factor) >= site->type->size)
			start.terms[start.count++] = *term;
	return value_of_sum(&function->values, &start);
}

static void link_siblings(struct function *function, struct data_access *accesses)
{
	AUTO(table_free) struct table firsts = { 0 };
	for (size_t i = 0; i < function->code.count; i++) {
		struct data_access *access = &accesses[i];
		if (!access->type)
			continue;
		union table_value *known =
			table_put(&firsts, (uintptr_t)access->type, instance_at(function, &function->sites.items[i]));
		if (!function_allocated(function, known))
			return;
		struct data_access *first = known->pointer = known->pointer ?: access;
		access->sibling = first->sibling ?: first;
		first->sibling = access;
	}
}

static void analyse(const struct query *query, struct analysed_function *result)
{
	struct arena *arena = &query->lane->lane.catalog.arena;
	AUTO(function_free) struct function function;
	result->obstacle = function_analyse(&function, &query->lane->lane, query->address, 0);
	if (result->obstacle != ACCESS_TYPED)
		return;
	result->addresses = arena_array(arena, uint64_t, function.code.count);
	result->accesses = arena_array(arena, struct data_access, function.code.count);
	result->holders = arena_array(arena, uint32_t, function.code.count);
	if (!function_allocated(&function, result->addresses && result->accesses && result->holders))
		return;
	for (; result->count < function.code.count; result->count++) {
		result->addresses[result->count] = function.code.items[result->count].address;
		result->accesses[result->count] = access_at(query, &function, (uint32_t)result->count);
	}
	link_siblings(&function, result->accesses);
	for (uint32_t i = 0; i < result->count && !function_failed(&function); i++)
		result->holders[i] = find_holder(&function, result->accesses, i);
}

static const struct data_access *find_access(const struct query *query)
{
	struct catalog *catalog = &query->lane->lane.catalog;
	uint64_t address = query->address;
	struct routine routine;
	if (!query->binary->program.format->find_routine(&query->lane->lane, address, &routine))
		return without_type(ACCESS_NO_DWARF);
	union table_value *known = table_put(&query->lane->functions, routine.id, 0);
	if (known && !known->pointer && (known->pointer = arena_new(&catalog->arena, struct analysed_function)))
		analyse(query, known->pointer);
	if (!known || !known->pointer)
		return NULL;
	const struct analysed_function *function = known->pointer;
	if (!function->count)
		return without_type(function->obstacle);
	const uint64_t *found = bsearch(&address, function->addresses, function->count, sizeof address, compare_u64);
	if (!found)
		return without_type(ACCESS_NO_CODE);
	size_t index = query->has_skid ? function->holders[found - function->addresses]
				       : (size_t)(found - function->addresses);
	if (index < function->count)
		return &function->accesses[index];
	return without_type(index == HELD_BY_EITHER ? ACCESS_PATHS_DISAGREE : ACCESS_NO_MEMORY);
}

static bool is_past_limit(const struct type_finder *finder, struct object *object)
{
	struct image *debug = finder->size_limit ? object_debug_image(object) : NULL;
	const struct image_section *entries = debug ? image_find_section(debug, ".debug_info") : NULL;
	size_t size = entries ? image_section_size(debug, entries) : 0;
	if (size > finder->size_limit)
		notes_add(finder->limit_notes, NOTE_WARNING,
			  "%s has %zu MB of debug entries, so its data types are left out; %s", object->path,
			  size / 1000000, finder->limit_remedy);
	return size > finder->size_limit;
}

static struct binary *binary_of(struct type_finder *finder, const struct object *object)
{
	struct binary *binary = NULL;
	pthread_mutex_lock(&finder->lock);
	if (vec_extend_to(&finder->by_object, (size_t)object->id + 1)) {
		binary = finder->by_object.items[object->id];
		if (!binary)
			binary = finder->by_object.items[object->id] = calloc(1, sizeof *binary);
	}
	pthread_mutex_unlock(&finder->lock);
	return binary;
}

static bool prepare(void *context)
{
	struct query *query = context;
	struct binary *binary = query->binary;
	binary->obstacle =
		is_past_limit(query->finder, query->object)
			? ACCESS_TOO_LARGE
			: program_open(&binary->program, query->object, query->finder->notes, &binary->out_of_memory);
	return !binary->out_of_memory;
}

static bool answer(void *context)
{
	struct query *query = context;
	struct lane *lane = &query->lane->lane;
	return (lane->program || lane_open(lane, &query->binary->program)) && (query->access = find_access(query));
}

/* NULL when memory runs out. */
static const struct data_access *ask(struct query *query)
{
	struct binary *binary = query->binary;
	/* The threads that would only wait for the binary help to decompress it. */
	if (!once_done(&binary->opening) && !query->finder->size_limit)
		load_debug_sections(query->object, SECTIONS_OF_TYPES);
	if (once_begin(&binary->opening)) {
		binary->out_of_memory = !guard_dwarf(prepare, query);
		once_end(&binary->opening);
	}
	if (binary->out_of_memory || binary->obstacle)
		return binary->out_of_memory ? NULL : without_type(binary->obstacle);
	if (!linkage_address(&binary->program.linkage, query->address, &query->address))
		return without_type(ACCESS_NO_CODE);
	uint32_t lane = binary->program.format->lane_of(&binary->program, query->address);
	if (lane == NO_RANGE)
		return without_type(ACCESS_NO_DWARF);
	query->lane = &binary->lanes[lane];
	pthread_mutex_lock(&query->lane->lock);
	bool *failed = &query->lane->lane.catalog.out_of_memory;
	if (!*failed && !guard_dwarf(answer, query))
		*failed = true;
	const struct data_access *access = *failed ? NULL : query->access;
	pthread_mutex_unlock(&query->lane->lock);
	return access;
}

static void tell_of_skid(struct type_finder *finder)
{
	if (!finder->told_of_skid && !atomic_exchange(&finder->told_of_skid, true))
		notes_add(finder->notes, NOTE_WARNING, "%s", skid_note);
}

const struct data_access *type_finder_sampled_access(struct type_finder *finder, struct object *object,
						     uint64_t address, bool has_skid)
{
	if (!object || !(is_kernel_code(object) || object_runtime_image(object)))
		return without_type(ACCESS_NO_CODE);
	struct binary *binary = binary_of(finder, object);
	const struct data_access *access =
		binary ? ask(&(struct query){ finder, binary, NULL, object, address, has_skid }) : NULL;
	if (has_skid && access && access->type)
		tell_of_skid(finder);
	return access;
}

bool type_finder_name_access(struct type_finder *finder, struct object *object, uint64_t address, bool has_skid,
			     struct named_access *named)
{
	uint64_t elf_address;
	struct memo *memo =
		object && object_to_elf_address(object, address, &elf_address) ? object_memo(object, MEMO_TYPES) : NULL;
	struct answer kept;
	if (memo && memo_find(memo, elf_address, has_skid, &kept)) {
		*named = (struct named_access){ kept.texts[0], kept.count > 1 ? kept.texts[1] : NULL,
						kept.count > 2 ? kept.texts[2] : "", kept.number };
		if (has_skid && named->member)
			tell_of_skid(finder);
		return true;
	}
	const struct data_access *access = type_finder_sampled_access(finder, object, address, has_skid);
	if (!access)
		return false;
	*named = (struct named_access){ data_access_type_name(access), access->type ? access->member : NULL,
					access->origin, access->offset };
	/* An obstacle is told again in each run. */
	const struct binary *binary = memo ? binary_of(finder, object) : NULL;
	if (binary && !binary->obstacle) {
		kept.number = named->offset;
		kept.count = *named->origin ? 3 : named->member ? 2 : 1;
		kept.texts[0] = named->type;
		kept.texts[1] = named->member;
		kept.texts[2] = named->origin;
		memo_add(memo, elf_address, has_skid, &kept);
	}
	return true;
}

void type_finder_limit(struct type_finder *finder, uint64_t size, struct notes *notes, const char *remedy)
{
	finder->size_limit = size;
	finder->limit_notes = notes;
	finder->limit_remedy = remedy;
}

const struct data_access *type_finder_access(struct type_finder *finder, struct object *object, uint64_t address)
{
	return type_finder_sampled_access(finder, object, address, false);
}

struct type_finder *type_finder_new(struct notes *notes)
{
	struct type_finder *finder = malloc(sizeof *finder);
	if (finder)
		*finder = (struct type_finder){ notes, PTHREAD_MUTEX_INITIALIZER };
	return finder;
}

static void binary_free(struct binary *binary)
{
	for (struct answering_lane *lane = binary->lanes; lane < binary->lanes + LANES; lane++) {
		lane_close(&lane->lane);
		table_free(&lane->functions);
		table_free(&lane->names);
		interner_free(&lane->texts);
	}
	program_close(&binary->program);
	table_free(&binary->types);
	free(binary);
}

void type_finder_free(struct type_finder *finder)
{
	if (!finder)
		return;
	vec_each(binary, &finder->by_object)
		if (*binary)
			binary_free(*binary);
	vec_free(&finder->by_object);
	free(finder);
}

struct declaring {
	const struct data_type *type;
	const char *const *declarations;
};

static bool declare(void *context)
{
	struct declaring *job = context;
	struct catalog *catalog = catalog_of(job->type);
	if (catalog->reader->language(catalog, ref_of(job->type)) == LANGUAGE_C)
		job->declarations = declare_members(job->type);
	return true;
}

const char *const *declarations_of(const struct data_type *type)
{
	struct answering_lane *lane = (struct answering_lane *)catalog_of(type);
	struct declaring job = { type };
	pthread_mutex_lock(&lane->lock);
	lane->lane.catalog.out_of_memory |= !guard_dwarf(declare, &job);
	pthread_mutex_unlock(&lane->lock);
	return job.declarations;
}

const char *data_access_type_name(const struct data_access *access)
{
	static const char *const names[ACCESS_OUTCOME_COUNT] = {
		[ACCESS_STACK] = "(stack operation)", [ACCESS_CANARY] = "(stack canary)",
		[ACCESS_GOT] = "(GOT entry)",	      [ACCESS_LITERAL] = "(literal)",
		[ACCESS_JUMP_TABLE] = "(jump table)",
	};
	return access->type ? access->type->name : names[access->outcome] ?: "(unknown)";
}
