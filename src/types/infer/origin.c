/* "u8" says little, so a scalar is named by its variable, or by the member that holds the pointer to it. */
#include "types/dwarf/index.h"
#include "types/flow/function.h"

enum { MAX_HOPS = 3 };

static const char *variable_name(struct function *function, const struct binding *binding)
{
	Dwarf_Die die = binding->name || !binding->entry ? (Dwarf_Die){ 0 } : lane_die(function->lane, binding->entry);
	return die.addr ? text_attribute(&die, DW_AT_name) : binding->name;
}

static const char *as_element(struct function *function, const char *name)
{
	if (!name)
		return NULL;
	const char *text = arena_printf(&function->arena, "%s[]", name);
	function_allocated(function, text);
	return text;
}

static const char *holder_name(struct function *function, const struct holder *holder)
{
	const char *name = holder->binding ? variable_name(function, holder->binding) : holder->name;
	return holder->is_array ? as_element(function, name) : name;
}

/* A container's own pointer is left out. */
static const char *member_name(struct function *function, const struct site *site)
{
	if (site->type->is_library)
		return holder_name(function, &site->holder);
	struct fit outer = site->fit;
	for (outer.depth = 0; outer.depth < site->fit.depth;)
		if (outer.path[outer.depth++]->type->is_library)
			break;
	const char *path = path_text(&function->arena, &outer);
	const char *text = path ? arena_printf(&function->arena, "%s%s%s",
					       without_keyword(by_own_name(site->type)->name), *path ? "." : "", path)
				: NULL;
	function_allocated(function, text);
	return text;
}

/* Of the variables that hold a pointer, that of the outermost function has the name that the reader chose. */
static const char *pointer_name(struct function *function, const struct sum *atoms, uint64_t element_size)
{
	const struct fact *best = NULL;
	for (uint64_t at = table_get(&function->first_facts, value_of_sum(&function->values, atoms), 0).number; at;
	     at = function->facts.items[at - 1].next) {
		const struct fact *fact = &function->facts.items[at - 1];
		if (fact->binding && fact->type->size == element_size && (!best || fact->scope <= best->scope))
			best = fact;
	}
	return best ? variable_name(function, best->binding) : NULL;
}

static const char *name_site(struct function *function, const struct site *site, uint32_t hops);

/* The member that some term of the sum was loaded from, on all ways that tell. */
static const char *source_name(struct function *function, const struct sum *sum, uint32_t hops)
{
	for (const struct term *term = sum->terms; hops < MAX_HOPS && term < sum->terms + sum->count; term++) {
		const struct atom *atom = atom_of(&function->values, term);
		if (term->factor != 1)
			continue;
		const struct site *load = atom->kind == ATOM_LOAD ? &function->sites.items[atom->site] : NULL;
		if (load && !atom->detail && load->type && load->targets[0])
			return name_site(function, load, hops + 1);
		const struct expansion *expansion = expansion_of(function, term);
		const char *agreed = NULL;
		for (uint32_t i = 0; expansion && i < expansion->count; i++) {
			const char *name = source_name(function, &expansion->origins[i], hops + 1);
			if ((!name && expansion->origins[i].count) || (name && agreed && !same_text(name, agreed)))
				return NULL;
			agreed = name ?: agreed;
		}
		if (agreed)
			return agreed;
	}
	return NULL;
}

static const char *name_site(struct function *function, const struct site *site, uint32_t hops)
{
	if (has_members(site->type))
		return member_name(function, site);
	if (site->holder.name || site->holder.binding)
		return holder_name(function, &site->holder);
	struct sum address = sum_copy(sum_of(&function->values, site->address));
	const char *name = source_name(function, &address, hops);
	for (size_t i = 0; !name && i < address.count; i++)
		if (address.terms[i].factor == 1 && atom_of(&function->values, &address.terms[i])->kind != ATOM_IMAGE &&
		    atom_of(&function->values, &address.terms[i])->kind != ATOM_FRAME)
			name = pointer_name(function, &(struct sum){ 0, 1, { address.terms[i] } }, site->type->size);
	address.constant = 0;
	return as_element(function, name
					    ?: address.count > 1 ? pointer_name(function, &address, site->type->size)
								 : NULL);
}

const char *origin_of(struct function *function, const struct site *site)
{
	return has_members(site->type) ? NULL : name_site(function, site, 0);
}
