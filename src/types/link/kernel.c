/* Where a kernel has its functions and its per-CPU variables. */
#include "symbols/kernel/kernel_files.h"
#include "types/link/linkage.h"

/* 0 if it is unknown. */
static uint64_t address_of(const struct linkage *linkage, const char *name)
{
	struct object *kernel = kernel_of(linkage->object);
	struct image_symbol symbol;
	uint64_t address;
	if (linkage->linked.data)
		return module_import_address(linkage, name);
	if (image_find_symbol(linkage->image, name, &symbol))
		return symbol.address;
	if (!kernel || !object_symbol_address(kernel, name, &address))
		return 0;
	return linkage->in_memory ? address : address - linkage->shift;
}

void find_cpu_offsets(struct linkage *linkage)
{
	linkage->cpu_offsets = address_of(linkage, "__per_cpu_offset");
	if (linkage->image->machine == EM_X86_64)
		linkage->own_cpu_offset = address_of(linkage, OWN_CPU_OFFSET);
}

const char *linkage_symbol(const struct linkage *linkage, uint64_t address, uint64_t *start, uint64_t *end)
{
	struct object *object = linkage->object;
	uint64_t shift = linkage->shift;
	const struct symbol *symbol = object_find_symbol(object, address + shift);
	if (!symbol && linkage->in_memory && (object = kernel_of(object))) {
		shift = 0;
		symbol = object_find_symbol(object, address);
	}
	if (!symbol)
		return NULL;
	*start = symbol->start - shift;
	*end = symbol->end - shift;
	return symbol_name(object, symbol);
}

bool linkage_per_cpu_start(const struct linkage *linkage, bool of_module, uint64_t *start)
{
	/* A loaded module's are wherever there was room. */
	if (linkage->in_memory) {
		*start = address_of(linkage, "__per_cpu_start");
		return !of_module && (*start || linkage->image->machine == EM_X86_64);
	}
	const struct image_section *section = image_find_section(linkage->image, PER_CPU_SECTION);
	*start = section ? section->address : 0;
	return section && of_module == (linkage->object->kind == OBJECT_MODULE);
}
