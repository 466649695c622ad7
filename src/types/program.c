#include "types/program.h"

#include "symbols/binary.h"
#include "symbols/kernel/kernel_files.h"

static bool has_dwarf(struct object *object)
{
	const struct image *debug = object_debug_image(object);
	return debug && image_find_section(debug, ".debug_info");
}

/* DWARF speaks of a file's addresses. Without it, the kernel's memory is the better witness, as it is patched at boot.
 */
static bool link_code(struct program *program, struct notes *notes)
{
	struct object *object = program->object;
	struct image *image = object_runtime_image(object);
	uint64_t start;
	struct image *memory =
		is_kernel_code(object) && !(image && has_dwarf(object)) ? object_kernel_memory(object, &start) : NULL;
	if (memory) {
		linkage_of_memory(&program->linkage, object, memory, start);
		return true;
	}
	if (!image && is_kernel_code(object))
		notes_add(notes, NOTE_WARNING,
			  "data types in the kernel need its code; install its debug package, record with --kcore, or "
			  "run this as root before the next boot");
	return !image || linkage_read(&program->linkage, object, image);
}

enum access_outcome program_open(struct program *program, struct object *object, struct notes *notes,
				 bool *out_of_memory)
{
	*program = (struct program){ object };
	*out_of_memory = !link_code(program, notes);
	const struct image *image = program->linkage.image;
	if (*out_of_memory || !image)
		return ACCESS_NO_CODE;
	if (!image->wide || !(program->instructions = decoder_of(arch_from_elf_machine(image->machine)))) {
		notes_add(notes, NOTE_WARNING, "%s: data types are found only in 64-bit powerpc, x86 and arm code",
			  object->path);
		return ACCESS_NO_DECODER;
	}
	*out_of_memory = (!program->linkage.in_memory && !open_dwarf_program(program)) ||
			 (!program->format && is_kernel_code(object) && !open_btf_program(program, notes));
	if (!program->format && !is_kernel_code(object))
		notes_add(
			notes, NOTE_WARNING,
			"%s has no DWARF, so its data types are unknown; build it with -g or install its debug package",
			object->path);
	return program->format ? ACCESS_TYPED : ACCESS_NO_DWARF;
}

void program_close(struct program *program)
{
	if (program->format)
		program->format->close(program);
	linkage_free(&program->linkage);
}

bool lane_open(struct lane *lane, struct program *program)
{
	const struct image *image = program->linkage.image;
	lane->catalog = (struct catalog){ program->format->types, &program->instructions->abi, image->big_endian };
	lane->program = program;
	if (!program->format->open_lane(lane))
		return false;
	if (program->linkage.is_kernel && image->machine != EM_X86_64)
		lane->thread_type = catalog_type(
			&lane->catalog,
			program->format->find_struct(lane, image->machine == EM_PPC64 ? "paca_struct" : "task_struct"));
	return true;
}

void lane_close(struct lane *lane)
{
	table_free(&lane->enclosers.ends);
	table_free(&lane->enclosers.listed_units);
	vec_free(&lane->enclosers.list);
	interner_free(&lane->guess_keys);
	vec_free(&lane->guesses);
	catalog_free(&lane->catalog);
	object_close_dwarf(lane->dwarf);
}

struct static_variable program_variable(struct lane *lane, const struct die_index *unit, uint64_t address,
					enum storage storage)
{
	const struct program *program = lane->program;
	struct static_variable import = { 0 };
	if (storage != STORAGE_THREAD && (import.name = module_import(&program->linkage, address, &import.address))) {
		import.type = program->format->find_import(lane, unit, import.name);
		return import;
	}
	if (storage == STORAGE_STATIC && !linkage_is_loaded(&program->linkage, address))
		return import;
	struct static_variable found =
		program->format->find_variable(lane, unit, address - program->linkage.data_bias, storage);
	found.address += program->linkage.data_bias;
	return found;
}
