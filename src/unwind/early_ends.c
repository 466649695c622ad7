#include "unwind/early_ends.h"

#include <inttypes.h>

static const char *const explanations[UNWIND_STATUS_COUNT] = {
	[UNWIND_PAST_COPY] = "the stack copy is too small; record with a larger one, up to --call-graph dwarf,65528",
	[UNWIND_PAST_ANY_COPY] =
		"the stack is deeper than the 64 KiB that a sample can hold; --call-graph fp needs no copy",
	[UNWIND_NOT_COPIED] = "the kernel did not copy the stack that the caller is on; --call-graph fp needs no copy",
	[UNWIND_OTHER_STACK] = "the caller is on another stack, which no copy holds; --call-graph fp needs none",
	[UNWIND_SIGNAL_STACK] = "a signal handler runs on a stack of its own, and the code that it interrupted on "
				"another stack, which no copy holds; --call-graph fp needs none",
	[UNWIND_NO_FRAME_POINTER] = "its code keeps no frame pointer, so callers are missing; record with --call-graph "
				    "dwarf, or build with -fno-omit-frame-pointer (a JVM: -XX:+PreserveFramePointer)",
	[UNWIND_REGISTER_LOST] = "the sample lacks a register that leads to the caller, as in an epilogue; "
				 "--call-graph fp does not need it",
	[UNWIND_NO_TABLES] = "the code has no call frame information and no frame pointer; "
			     "build it with -fasynchronous-unwind-tables or -fno-omit-frame-pointer",
	[UNWIND_NO_BINARY] =
		"the binary is missing or is not the recorded one; supply it with --symfs or the build-id cache",
	[UNWIND_BROKEN_TABLES] = "the call frame information is wrong, damaged or beyond a limit; "
				 "rebuild the binary or record with --call-graph fp",
	[UNWIND_NO_MAP] = "the recording maps no code there; if it lost records, record with a larger -m",
	[UNWIND_UNKNOWN_ABI] = "stack copies of this architecture cannot be unwound; record with --call-graph fp",
	[UNWIND_CUT_BY_KERNEL] = "the kernel cut the chain at the event's limit; record with a larger --call-graph "
				 "fp,DEPTH, up to kernel.perf_event_max_stack, or with --call-graph dwarf",
	[UNWIND_CUT_AT_USUAL_LIMIT] = "the kernel cut the chain at 127 frames; raise kernel.perf_event_max_stack, or "
				      "record with --call-graph dwarf",
};

struct summary {
	enum unwind_status cause;
	const char *path;
	uint64_t count;
};

static bool add(struct early_ends *ends, uint64_t cause, uint64_t object, uint64_t count)
{
	union table_value *total = table_put(&ends->counts, cause, object);
	if (total)
		total->number += count;
	return total;
}

bool early_ends_count(struct early_ends *ends, enum unwind_status cause, const struct object *object)
{
	return add(ends, cause, (uintptr_t)object, 1);
}

bool early_ends_merge(struct early_ends *total, const struct early_ends *part)
{
	total->chains_checked += part->chains_checked;
	total->limit_was_raised |= part->limit_was_raised;
	for (size_t i = 0; i < part->counts.capacity; i++) {
		const struct table_slot *slot = &part->counts.slots[i];
		if (slot->used && !add(total, slot->key, slot->subkey, slot->value.number))
			return false;
	}
	return true;
}

static int compare_causes(const void *left, const void *right)
{
	const struct summary *a = left, *b = right;
	return a->cause != b->cause ? COMPARE(a->cause, b->cause) : strcmp(a->path, b->path);
}

static int compare_counts(const void *left, const void *right)
{
	const struct summary *a = left, *b = right;
	return a->count != b->count ? COMPARE(b->count, a->count) : compare_causes(a, b);
}

static void add_summary(struct summary *sum, const struct summary *part)
{
	sum->count += part->count;
}

static void note_summary(const struct early_ends *ends, const struct summary *summary, struct notes *notes)
{
	/* Every program spends a moment in the dynamic linker. */
	enum { LEAST_PERCENT = 2, LEAST_COUNT = 3 };
	double share = percent_of(summary->count, ends->chains_checked);
	if (summary->cause != UNWIND_NO_FRAME_POINTER)
		notes_add(notes, NOTE_WARNING, "%" PRIu64 " %s early in %s: %s", summary->count,
			  summary->count == 1 ? "stack ends" : "stacks end", summary->path,
			  explanations[summary->cause]);
	else if (share >= LEAST_PERCENT && summary->count >= LEAST_COUNT)
		notes_add(notes, NOTE_WARNING, "about %.0f%% of stacks break in %s: %s", share, summary->path,
			  explanations[summary->cause]);
}

bool early_ends_note(const struct early_ends *ends, struct notes *notes)
{
	AUTO_VEC VEC(struct summary) list = { 0 };
	for (size_t i = 0; i < ends->counts.capacity; i++) {
		const struct table_slot *slot = &ends->counts.slots[i];
		const struct object *object = (const struct object *)(uintptr_t)slot->subkey;
		if (slot->key == UNWIND_CUT_AT_USUAL_LIMIT && ends->limit_was_raised)
			continue;
		if (slot->used &&
		    !vec_append(&list, (struct summary){ (enum unwind_status)slot->key,
							 object ? object->path : "[unknown]", slot->value.number }))
			return false;
	}

	/* Several objects may have one path. */
	vec_sort_and_join(&list, compare_causes, add_summary);

	vec_sort(&list, compare_counts);
	vec_each(summary, &list)
		note_summary(ends, summary, notes);
	return true;
}

void early_ends_free(struct early_ends *ends)
{
	table_free(&ends->counts);
}
