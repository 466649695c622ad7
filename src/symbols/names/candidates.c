#include "symbols/names/candidates.h"

enum { MOST_LISTED = 10 };

void candidates_add(struct candidates *candidates, const char *name)
{
	intern_string(&candidates->names, name);
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void candidates_note(const struct candidates *candidates, const char *typed, struct notes *notes)
{
	AUTO_VEC VEC(const char *) sorted = { 0 };
	vec_each(name, &candidates->names.entries)
		if (!vec_append(&sorted, (const char *)name->data))
			return;
	if (sorted.count < 2)
		return;
	vec_sort(&sorted, compare_names);
	notes_add(notes, NOTE_WARNING, "'%s' stands for %zu names, which are all shown; give one whole to choose it%s",
		  typed, sorted.count, sorted.count > MOST_LISTED ? ". The first are:" : ":");
	for (size_t i = 0; i < MIN(sorted.count, (size_t)MOST_LISTED); i++)
		notes_add(notes, NOTE_WARNING, "  %s", sorted.items[i]);
}

void candidates_free(struct candidates *candidates)
{
	interner_free(&candidates->names);
}
