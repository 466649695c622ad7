#include "types/libraries.h"

const struct erasure *erasure_of(enum language language, const char *name)
{
	static const struct erasure erasures[] = {
		{ "RawVec<", LANGUAGE_RUST },
		{ "__aligned_membuf<", LANGUAGE_CXX, true },
		{ "__aligned_buffer<", LANGUAGE_CXX, true },
		{ "_Rb_tree<", LANGUAGE_CXX, false, "_Link_type" },
		{ "_Rb_tree_iterator<", LANGUAGE_CXX, false, "_Link_type" },
		{ "_Rb_tree_const_iterator<", LANGUAGE_CXX, false, "_Link_type" },
		{ "_List_iterator<", LANGUAGE_CXX, false, "_Node" },
		{ "_List_const_iterator<", LANGUAGE_CXX, false, "_Node" },
	};
	for (size_t i = 0; name && i < COUNT_OF(erasures); i++)
		if (erasures[i].language == language && starts_with(name, erasures[i].start))
			return &erasures[i];
	return NULL;
}

bool is_rust_library(const char *name, const char *crate)
{
	static const char *const crates[] = { "core", "alloc", "std", "hashbrown" };
	for (size_t i = 0; crate && i < COUNT_OF(crates); i++)
		if (same_text(crate, crates[i]))
			return true;
	/* Slices and other wide pointers. */
	return !crate && name && (name[0] == '&' || name[0] == '*' || starts_with(name, "alloc::"));
}

bool has_reserved_members(const struct data_type *type)
{
	bool has_any = false;
	for (const struct data_member *member = type->members; member && member < type->members + type->member_count;
	     member++) {
		bool reserved = member->name[0] ? starts_with(member->name, "_M_") || starts_with(member->name, "__")
						: member->type->is_library;
		bool says_nothing = starts_with(member->name, "_vptr") || (member->is_base && member->size <= 1);
		if (!reserved && !says_nothing)
			return false;
		has_any |= reserved;
	}
	return has_any;
}
