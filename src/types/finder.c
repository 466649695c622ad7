/* Keeps the answers, by binary and address. libdw is not thread-safe, so each binary has a lock. */
#include "symbols/binary.h"
#include "symbols/dwarf/debug_file.h"
#include "types/function.h"

const char skid_note[] =
	"the event is not precise, so each sample's data type is that of the access just before it, which held it up";

struct binary {
	pthread_mutex_t lock;
	bool opened;
	enum access_outcome obstacle; /* ACCESS_TYPED if there is none */
	struct program program;
	struct table functions; /* by their entries in DWARF */
	struct interner mnemonics;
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
};

static const struct data_access *without_type(enum access_outcome outcome)
{
#define WITHOUT_TYPE(outcome) [outcome] = { outcome, .member = "", .mnemonic = "" }
	static const struct data_access accesses[] = {
		WITHOUT_TYPE(ACCESS_NO_DWARF),	WITHOUT_TYPE(ACCESS_NO_CODE),	WITHOUT_TYPE(ACCESS_NO_DECODER),
		WITHOUT_TYPE(ACCESS_TOO_LARGE), WITHOUT_TYPE(ACCESS_NO_MEMORY), WITHOUT_TYPE(ACCESS_PATHS_DISAGREE)
	};
	return &accesses[outcome];
}

static struct data_access access_at(struct binary *binary, const struct function *function, size_t index)
{
	struct catalog *catalog = &binary->program.catalog;
	const struct site *site = &function->sites.items[index];
	struct data_access access = { site->outcome, .member = "" };
	access.mnemonic = intern_string(&binary->mnemonics, function->code.items[index].mnemonic);
	if (site->type) {
		access.type = catalog_representative(catalog, site->type);
		access.offset = site->fit.offset;
		access.member = path_text(&catalog->arena, &site->fit);
	}
	allocated(catalog, access.mnemonic && access.member);
	return access;
}

static void analyse(struct binary *binary, uint64_t address, struct analysed_function *result)
{
	struct arena *arena = &binary->program.catalog.arena;
	AUTO(function_free) struct function function;
	result->obstacle = function_analyse(&function, &binary->program, address, 0);
	if (result->obstacle != ACCESS_TYPED)
		return;
	result->addresses = arena_array(arena, uint64_t, function.code.count);
	result->accesses = arena_array(arena, struct data_access, function.code.count);
	result->holders = arena_array(arena, uint32_t, function.code.count);
	if (!function_allocated(&function, result->addresses && result->accesses && result->holders))
		return;
	for (; result->count < function.code.count; result->count++) {
		result->addresses[result->count] = function.code.items[result->count].address;
		result->accesses[result->count] = access_at(binary, &function, result->count);
	}
	for (uint32_t i = 0; i < result->count && !function_failed(&function); i++)
		result->holders[i] = find_holder(&function, result->accesses, i);
}

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static const struct data_access *find_access(struct binary *binary, uint64_t address, bool has_skid)
{
	struct catalog *catalog = &binary->program.catalog;
	Dwarf_Die die;
	if (!program_function(&binary->program, address, &die))
		return without_type(ACCESS_NO_DWARF);
	union table_value *known = table_put(&binary->functions, (uintptr_t)die.addr, 0);
	if (known && !known->pointer && (known->pointer = arena_new(&catalog->arena, struct analysed_function)))
		analyse(binary, address, known->pointer);
	if (!known || !known->pointer)
		return NULL;
	const struct analysed_function *function = known->pointer;
	if (!function->count)
		return without_type(function->obstacle);
	const uint64_t *found =
		bsearch(&address, function->addresses, function->count, sizeof address, compare_addresses);
	if (!found)
		return without_type(ACCESS_NO_CODE);
	size_t index =
		has_skid ? function->holders[found - function->addresses] : (size_t)(found - function->addresses);
	if (index < function->count)
		return &function->accesses[index];
	return without_type(index == HELD_BY_EITHER ? ACCESS_PATHS_DISAGREE : ACCESS_NO_MEMORY);
}

static enum access_outcome open_binary(struct binary *binary, struct object *object, struct notes *notes)
{
	struct image *image = object_runtime_image(object);
	if (!image)
		return ACCESS_NO_CODE;
	const struct instruction_decoder *instructions =
		image->wide ? decoder_of(arch_from_elf_machine(image->machine)) : NULL;
	if (!instructions) {
		notes_add(notes, NOTE_WARNING, "%s: data types are found only in 64-bit powerpc, x86 and arm code",
			  object->path);
		return ACCESS_NO_DECODER;
	}
	/* A module's code is not linked, so what it says of calls and static variables is not true yet. */
	if (image->type == ET_REL) {
		notes_add(notes, NOTE_WARNING, "data types are not found in kernel modules");
		return ACCESS_NO_DECODER;
	}
	Dwarf *dwarf = object_open_dwarf(object);
	if (!dwarf) {
		notes_add(
			notes, NOTE_WARNING,
			"%s has no DWARF, so its data types are unknown; build it with -g or install its debug package",
			object->path);
		return ACCESS_NO_DWARF;
	}
	allocated(&binary->program.catalog, program_open(&binary->program, object, dwarf, instructions));
	vec_each(root, &binary->program.units) {
		if (!is_skeleton(root))
			continue;
		notes_add(notes, NOTE_WARNING,
			  "%s: data types are not read from split DWARF; build it without -gsplit-dwarf", object->path);
		break;
	}
	return ACCESS_TYPED;
}

static struct binary *binary_of(struct type_finder *finder, const struct object *object)
{
	struct binary *binary = NULL;
	pthread_mutex_lock(&finder->lock);
	if (vec_extend_to(&finder->by_object, (size_t)object->id + 1)) {
		binary = finder->by_object.items[object->id];
		if (!binary && (binary = finder->by_object.items[object->id] = malloc(sizeof *binary)))
			*binary = (struct binary){ .lock = PTHREAD_MUTEX_INITIALIZER };
	}
	pthread_mutex_unlock(&finder->lock);
	return binary;
}

struct query {
	struct type_finder *finder;
	struct binary *binary;
	struct object *object;
	uint64_t address;
	bool has_skid;
	const struct data_access *access;
};

static bool answer(void *context)
{
	struct query *query = context;
	struct binary *binary = query->binary;
	if (!binary->opened)
		binary->obstacle = open_binary(binary, query->object, query->finder->notes);
	binary->opened = true;
	if (!binary->program.catalog.out_of_memory)
		query->access = binary->obstacle ? without_type(binary->obstacle)
						 : find_access(binary, query->address, query->has_skid);
	return query->access;
}

const struct data_access *type_finder_sampled_access(struct type_finder *finder, struct object *object,
						     uint64_t address, bool has_skid)
{
	if (!object || !object_to_elf_address(object, address, &address))
		return without_type(ACCESS_NO_CODE);
	struct binary *binary = binary_of(finder, object);
	if (!binary)
		return NULL;
	struct query query = { finder, binary, object, address, has_skid };
	pthread_mutex_lock(&binary->lock);
	bool *failed = &binary->program.catalog.out_of_memory;
	if (!*failed && !guard_dwarf(answer, &query))
		*failed = true;
	const struct data_access *access = *failed ? NULL : query.access;
	pthread_mutex_unlock(&binary->lock);
	if (has_skid && access && access->type && !atomic_exchange(&finder->told_of_skid, true))
		notes_add(finder->notes, NOTE_WARNING, "%s", skid_note);
	return access;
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

void type_finder_free(struct type_finder *finder)
{
	if (!finder)
		return;
	vec_each(place, &finder->by_object) {
		struct binary *binary = *place;
		if (binary && binary->program.dwarf)
			program_close(&binary->program);
		if (binary) {
			table_free(&binary->functions);
			interner_free(&binary->mnemonics);
		}
		free(binary);
	}
	vec_free(&finder->by_object);
	free(finder);
}

const char *data_access_type_name(const struct data_access *access)
{
	return access->type			  ? access->type->name
	       : access->outcome == ACCESS_STACK  ? "(stack operation)"
	       : access->outcome == ACCESS_CANARY ? "(stack canary)"
						  : "(unknown)";
}
