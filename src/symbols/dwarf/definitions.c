#include "symbols/dwarf/definitions.h"

#include <dwarf.h>

static size_t stem_size(const char *symbol)
{
	return strcspn(symbol, ".@");
}

static bool add_children(struct definitions *definitions, Dwarf_Die *parent, uint32_t depth)
{
	for_each_child(die, parent) {
		int tag = dwarf_tag(&die);
		if (!may_hold_code(&die, tag) || depth == MAX_DIE_DEPTH)
			continue;
		const char *name = tag == DW_TAG_subprogram ? symbol_name_of(&die) : NULL;
		if (name ? intern(&definitions->names, name, stem_size(name)) == INTERN_FAILED
			 : !add_children(definitions, &die, depth + 1))
			return false;
	}
	return true;
}

bool definitions_add(struct definitions *definitions, Dwarf_Die *root)
{
	return add_children(definitions, root, 0);
}

bool definitions_hold(const struct definitions *definitions, const char *symbol)
{
	return interner_find(&definitions->names, symbol, stem_size(symbol)) != INTERN_FAILED;
}

void definitions_free(struct definitions *definitions)
{
	interner_free(&definitions->names);
}

bool is_same_function(const char *symbol, const char *other)
{
	return stem_size(symbol) == stem_size(other) && memcmp(symbol, other, stem_size(symbol)) == 0;
}

bool linker_folds_code(struct image *image)
{
	struct span comment = image_section_bytes(image, image_find_section(image, ".comment"));
	return image_find_section(image, ".note.gnu.gold-version") ||
	       (comment.size && (memmem(comment.data, comment.size, "Linker: ", strlen("Linker: ")) ||
				 memmem(comment.data, comment.size, "mold ", strlen("mold "))));
}
