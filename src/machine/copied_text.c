#include "machine/copied_text.h"

enum { SMALLEST_HUGE_PAGE = 2 << 20 };

static struct map part_under(const struct map *text, const struct map *copy)
{
	struct map part = *text;
	part.start = MAX(text->start, copy->start);
	part.end = MIN(text->end, copy->end);
	part.jit = copy->jit;
	return part.start < part.end ? part : (struct map){ 0 };
}

/* A recorder that comes later sees the copy as a hole in the binary's code. */
static struct map hole_before(const struct process *process, const struct map *text)
{
	const struct map *hole = space_find(process->space, text->start - 1);
	const struct map *front =
		hole && hole->jit ? space_find(process->space, hole->start - 1) ?: &process->program : NULL;
	if (!front || !continues_text(front, text))
		return (struct map){ 0 };
	struct map whole = *front;
	whole.end = text->start;
	return part_under(&whole, hole);
}

struct map find_copied_text(const struct process *process, const struct map *added)
{
	if (!added->jit)
		return is_text(added) ? hole_before(process, added) : (struct map){ 0 };
	/* The program itself is never unloaded. */
	struct map part = part_under(&process->program, added);
	const struct map *library = space_find(process->space, added->start);
	bool is_huge = (added->start | added->end) % SMALLEST_HUGE_PAGE == 0;
	return !part.object && is_huge && library && is_text(library) && added->end <= library->end
		       ? part_under(library, added)
		       : part;
}
