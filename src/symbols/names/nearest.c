#include "symbols/names/nearest.h"

#include <ctype.h>

#include "symbols/names/brief.h"

enum { MOST_COMPARED = 64 };

static size_t count_edits(const char *typed, const char *name, bool to_any_part)
{
	size_t length = strnlen(typed, MOST_COMPARED), costs[MOST_COMPARED + 1], least = length;
	for (size_t i = 0; i <= length; i++)
		costs[i] = i;
	for (; *name; name++) {
		size_t diagonal = costs[0];
		costs[0] += !to_any_part;
		for (size_t i = 1; i <= length; i++) {
			size_t replaced = diagonal + (tolower((uint8_t)typed[i - 1]) != tolower((uint8_t)*name));
			diagonal = costs[i];
			costs[i] = MIN(replaced, MIN(costs[i], costs[i - 1]) + 1);
		}
		least = MIN(least, costs[length]);
	}
	return to_any_part ? least : costs[length];
}

size_t edit_distance(const char *typed, const char *name)
{
	return count_edits(typed, name, false);
}

void nearest_consider(struct nearest *nearest, const char *name)
{
	enum { EDIT_WEIGHT = 256 };
	AUTO(out_free) struct out bare = { 0 }, typed = { 0 };
	print_bare_name(&bare, name);
	print_bare_name(&typed, nearest->typed);
	size_t edits = count_edits(out_string(&typed), out_string(&bare), true);
	if (edits > MIN(typed.size, (size_t)MOST_COMPARED) * 2 / 5)
		return;
	struct near_name found = { name, edits * EDIT_WEIGHT + MIN(bare.size, (size_t)EDIT_WEIGHT - 1) };
	for (struct near_name *known = nearest->names; known < nearest->names + nearest->count; known++) {
		int order = COMPARE(found.distance, known->distance) ?: strcmp(found.name, known->name);
		if (!order)
			return;
		if (order < 0)
			SWAP(found, *known);
	}
	if (nearest->count < MOST_NEAREST)
		nearest->names[nearest->count++] = found;
}

void print_nearest(struct out *out, const struct nearest *nearest)
{
	AUTO(out_free) struct out brief = { 0 }, before = { 0 };
	for (uint32_t i = 0; i < nearest->count; i++) {
		brief.size = 0;
		print_brief_name(&brief, nearest->names[i].name, "…");
		if (!same_text(out_string(&brief), out_string(&before)))
			out_printf(out, "%s'%s'", i ? ", " : "; did you mean ", out_string(&brief));
		SWAP(brief, before);
	}
	out_text(out, nearest->count ? "?" : "");
}
