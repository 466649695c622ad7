#include "engine/stitcher.h"

#include "file/pmu.h"

/* Wrong matches must not let a stack grow for ever. */
enum { MOST_CALLS = 1024, CALL_SIZE = WORDS_PER_BRANCH * sizeof(uint64_t) };

struct last_stack {
	uint64_t hw_index;
	uint32_t recorded;  /* how many of the calls were in the registers */
	VEC(uint8_t) calls; /* as in the file, the newest first */
};

static uint64_t register_count(const struct recording *recording)
{
	const char *count = pmu_capability(recording, "branches");
	return count ? MIN(strtoull(count, NULL, 10), MOST_CALLS) : 0;
}

/* The calls of `last` that are older than all of `now`; empty if the two do not meet. */
static struct span older_calls(const struct last_stack *last, const struct branch_stack *now, uint64_t registers)
{
	if (!now->count || now->count > registers || now->hw_index >= registers || last->hw_index >= registers)
		return (struct span){ 0 };
	size_t oldest = now->count - 1, there = (last->hw_index + registers + oldest - now->hw_index) % registers;
	if (there >= last->recorded ||
	    memcmp(last->calls.items + there * CALL_SIZE, now->entries.data + oldest * CALL_SIZE, CALL_SIZE) != 0)
		return (struct span){ 0 };
	size_t start = (there + 1) * CALL_SIZE;
	return (struct span){ last->calls.items + start,
			      MIN(last->calls.count - start, (size_t)(MOST_CALLS - now->count) * CALL_SIZE) };
}

bool stitch_calls(struct stitcher *stitcher, const struct recording *recording, const struct event *event,
		  const struct sample *sample, struct arena *arena, struct words *entries)
{
	const struct branch_stack *now = &sample->branches;
	if (!(event->attr.branch_sample_type & BRANCH_SAMPLE_CALL_STACK) || !now->has_hw_index ||
	    !(stitcher->registers = stitcher->registers ?: register_count(recording)))
		return true;
	union table_value *place = table_put(&stitcher->threads, (uint32_t)sample->tid, 0);
	if (!place || (!place->pointer && !(place->pointer = calloc(1, sizeof(struct last_stack)))))
		return false;
	struct last_stack *last = place->pointer;
	struct span own = { now->entries.data, (size_t)now->count * CALL_SIZE },
		    older = older_calls(last, now, stitcher->registers);
	if (older.size) {
		uint8_t *joined = arena_alloc(arena, own.size + older.size);
		if (!joined)
			return false;
		memcpy(joined, own.data, own.size);
		memcpy(joined + own.size, older.data, older.size);
		own = (struct span){ joined, own.size + older.size };
		*entries = (struct words){ joined, (uint32_t)(own.size / sizeof(uint64_t)), now->entries.swapped };
	}
	if (!vec_reserve(&last->calls, own.size))
		return false;
	if (own.size)
		memcpy(last->calls.items, own.data, own.size);
	last->calls.count = own.size;
	last->hw_index = now->hw_index;
	last->recorded = now->count;
	return true;
}

void stitcher_finish(const struct stitcher *stitcher, const struct recording *recording)
{
	if (!stitcher->threads.count)
		notes_add(recording->notes, NOTE_WARNING,
			  "%s: nothing to stitch; that needs --call-graph lbr, and Linux 5.7 or later to record",
			  recording->path);
}

void stitcher_free(struct stitcher *stitcher)
{
	for (size_t i = 0; i < stitcher->threads.capacity; i++) {
		struct last_stack *last = stitcher->threads.slots[i].value.pointer;
		if (last)
			vec_free(&last->calls);
		free(last);
	}
	table_free(&stitcher->threads);
}
