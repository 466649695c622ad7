#include "analysis/stacks.h"

#include "analysis/counter.h"

/* The row that a step last led to. It serves again for a trace with the same context. */
struct caller {
	struct row *row;
	uint32_t context; /* plus one */
	uint32_t site;
};

struct deriver {
	struct profile *profile;
	bool of_code[MAX_KEY_WORDS];
	struct interner contexts;   /* an event, and the keys that a sample's callers share with it */
	VEC(struct caller) callers; /* by step */
};

struct trace {
	uint32_t number; /* from 1 */
	uint32_t event, depth;
	uint32_t *keys, *steps;
	struct trace_counts counts;
	const struct row *own;
};

/* NULL when memory runs out. */
static struct row *row_of(struct profile *profile, const uint32_t *keys, uint32_t event)
{
	struct row *row = row_table_row(&profile->table, keys, event);
	if (!row || row->calls)
		return row;
	if (!vec_append(&profile->stacks->rows, (struct row_calls){ 0 }))
		return NULL;
	row->calls = (uint32_t)profile->stacks->rows.count;
	return row;
}

static bool add_passage(struct profile *profile, const struct trace *trace, const struct row *row, uint32_t start)
{
	struct stacks *stacks = profile->stacks;
	struct row_calls *calls = &stacks->rows.items[row->calls - 1];
	calls->last_trace = trace->number;
	if (!profile->options.call_trees)
		return true;
	if (stacks->passages.count == UINT32_MAX ||
	    !vec_append(&stacks->passages, (struct passage){ trace->number - 1, start, calls->passages }))
		return false;
	calls->passages = (uint32_t)stacks->passages.count;
	calls->depth = MAX(calls->depth, trace->depth - start);
	return true;
}

/* Its id plus one, or 0 when memory runs out. */
static uint32_t context_of(struct deriver *deriver, const struct trace *trace)
{
	uint32_t words[MAX_KEY_WORDS + 1], count = deriver->profile->layout.key_words;
	for (uint32_t at = 0; at < count; at++)
		words[at] = deriver->of_code[at] ? 0 : trace->keys[at];
	words[count] = trace->event;
	return intern(&deriver->contexts, words, (count + 1) * sizeof *words) + 1;
}

static struct row *row_of_caller(struct deriver *deriver, const struct trace *trace, const struct step *step)
{
	uint32_t keys[MAX_KEY_WORDS];
	for (uint32_t at = 0; at < deriver->profile->layout.key_words; at++)
		keys[at] = deriver->of_code[at] ? step->keys[at] : trace->keys[at];
	return row_of(deriver->profile, keys, trace->event);
}

static void add_to_caller(const struct profile *profile, const struct trace *trace, uint32_t position, struct row *row)
{
	const struct layout *layout = &profile->layout;
	row->counts[layout->children_slot] += trace->counts.period;
	uint64_t appearance = trace->counts.first + MIN(position + 1, APPEARANCES_PER_SAMPLE - 1);
	if (row->counts[SLOT_SAMPLES] || appearance >= row->first)
		return;
	row->first = appearance;
	if (layout->task_slot)
		row->counts[layout->task_slot] = trace->own->counts[layout->task_slot];
	if (layout->address_slot)
		row->counts[layout->address_slot] = step_at(&profile->stacks->steps, trace->steps[position])->ip;
}

/* Also turns the trace's steps into their sites. */
static bool add_callers(struct deriver *deriver, const struct trace *trace)
{
	struct profile *profile = deriver->profile;
	uint32_t context = context_of(deriver, trace);
	for (uint32_t position = 0; context && position < trace->depth; position++) {
		struct caller *caller = &deriver->callers.items[trace->steps[position]];
		if (caller->context != context) {
			const struct step *step = step_at(&profile->stacks->steps, trace->steps[position]);
			*caller = (struct caller){ row_of_caller(deriver, trace, step), context, step->site };
			if (!caller->row)
				return false;
		}
		if (row_calls_of(profile, caller->row).last_trace != trace->number) {
			add_to_caller(profile, trace, position, caller->row);
			if (!add_passage(profile, trace, caller->row, position))
				return false;
		}
		trace->steps[position] = caller->site;
	}
	return context;
}

/* The words are changed in place, as nothing is looked up in their interner any more. */
static bool add_trace(struct deriver *deriver, struct counter *counter, size_t id, const uint32_t *event_indexes)
{
	struct profile *profile = deriver->profile;
	struct stacks *stacks = profile->stacks;
	struct span bytes = counter->traces.bytes.entries.items[id];
	uint32_t *words = (uint32_t *)bytes.data, head = trace_head_words(&profile->layout);
	struct trace trace = {
		.number = ++stacks->trace_count,
		.event = event_indexes[words[0]],
		.depth = (uint32_t)(bytes.size / sizeof *words) - head,
		.keys = words + 1,
		.steps = words + head,
		.counts = counter->traces.counts.items[id],
	};
	struct path path = { trace.steps, trace.depth, trace.counts.samples, trace.counts.period };
	if (!key_reader_settle(&counter->reader, trace.keys) ||
	    (profile->options.call_trees && !vec_append(&stacks->paths, path)))
		return false;
	trace.own = row_of(profile, trace.keys, trace.event);
	return trace.own && add_passage(profile, &trace, trace.own, 0) &&
	       (!profile->layout.children_slot || add_callers(deriver, &trace));
}

bool stacks_derive(struct profile *profile, const uint32_t *event_indexes)
{
	const struct layout *layout = &profile->layout;
	struct deriver deriver = { profile };
	for (const struct column *column = layout->columns; column < layout->columns + layout->count; column++)
		if (column->key && column->key->subject == SUBJECT_CODE)
			memset(deriver.of_code + column->place, true, key_words(column->key));

	bool done = vec_extend_to(&deriver.callers, profile->stacks->steps.bytes.entries.count + 1);
	vec_each(counter, &profile->counters) {
		for (size_t id = 0; done && id < counter->traces.counts.count; id++)
			done = add_trace(&deriver, counter, id, event_indexes);
		if (profile->options.call_trees)
			arena_adopt(&profile->arena, &counter->traces.bytes.arena);
		traces_free(&counter->traces);
	}
	interner_free(&deriver.contexts);
	vec_free(&deriver.callers);
	return done;
}

struct stacks *stacks_new(void)
{
	struct stacks *stacks = malloc(sizeof *stacks);
	if (stacks)
		*stacks = (struct stacks){ .steps.lock = PTHREAD_MUTEX_INITIALIZER };
	return stacks;
}

void stacks_free(struct stacks *stacks)
{
	if (!stacks)
		return;
	interner_free(&stacks->steps.bytes);
	vec_free(&stacks->paths);
	vec_free(&stacks->passages);
	vec_free(&stacks->rows);
	free(stacks);
}
