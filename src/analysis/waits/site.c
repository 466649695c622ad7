#include "analysis/waits/site.h"

#include "resolve/runtime.h"

static const char *name_of(const struct frame *frame)
{
	return frame->name ?: frame->object ? frame->object->short_name : "[unknown]";
}

/* The first entry, and then those that add something to it. Gives how many it has taken. */
static uint32_t fill_site(struct site *site, const struct stack_entry *entries, uint32_t count, bool named_only)
{
	uint32_t depth = 0;
	*site = (struct site){ 0 };
	for (uint32_t i = 0; i < count && depth < SITE_DEPTH; i++) {
		const struct frame *frame = entries[i].frame;
		bool tells = (frame->name || !named_only) && (frame->mode == MODE_KERNEL || !is_runtime(frame));
		if (!depth || (tells && name_of(frame) != site->names[depth - 1]))
			site->names[depth++] = name_of(frame);
	}
	return depth;
}

enum sift_status site_of_visit(const struct visit *visit, struct site *site, struct sift_error *err)
{
	struct stack stack;
	TRY(visit_stack_without_inlines(visit, &stack, err));
	const struct stack_entry *entries = stack.entries;
	uint32_t first = 0;
	while (first < stack.count && entries[first].frame->mode == MODE_KERNEL)
		first++;
	first = first < stack.count ? first : 0;
	for (uint32_t i = first; i < stack.count && is_runtime(entries[i].frame); i++)
		if (i + 1 < stack.count && !is_runtime(entries[i + 1].frame) && entries[i].frame->mode != MODE_KERNEL)
			first = i;
	*site = (struct site){ 0 };
	if (stack.count && fill_site(site, entries + first, stack.count - first, true) == 1)
		fill_site(site, entries + first, stack.count - first, false);
	return SIFT_OK;
}

int compare_sites(const struct site *a, const struct site *b)
{
	int order = 0;
	for (size_t i = 0; !order && i < SITE_DEPTH; i++)
		order = strcmp(a->names[i] ?: "", b->names[i] ?: "");
	return order;
}

bool site_takes_lock(const struct site *site)
{
	static const char *const marks[] = { "mutex_lock", "mutex_timedlock", "mutex_clocklock", "rwlock",
					     "lll_lock",   "::lock",	      "::Lock",		 "flock" };
	for (size_t i = 0; site->names[0] && i < COUNT_OF(marks); i++)
		if (strstr(site->names[0], marks[i]))
			return true;
	return false;
}
