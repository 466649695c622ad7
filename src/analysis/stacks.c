#include "analysis/stacks.h"

#include "session/source_text.h"

enum { CALL_SITE_LABEL = MAX_COLUMNS };

struct deriver {
	struct profile *profile;
	struct key_reader *reader;
	VEC(uint32_t) site_by_frame;
	struct table site_by_ip; /* for frames without a symbol, which perf shows by their address in the process */
	struct out text;
};

struct trace {
	uint32_t number; /* from 1 */
	struct trace_head head;
	struct trace_counts counts;
	const struct stack_entry *entries;
	uint32_t keys[MAX_KEY_WORDS];
};

/* The hidden part starts with an address, by which call trees order sites of equal weight. */
static void describe_site(struct out *text, const struct stack_entry *entry, enum call_sites sites)
{
	const struct frame *frame = entry->frame;
	bool by_address = sites == SITES_BY_ADDRESS;
	if (frame->symbol)
		out_name(text, frame->name, 0);
	else
		out_hex_prefixed(text, entry->ip);
	if (frame->symbol && sites != SITES_BY_FUNCTION) {
		out_char(text, ' ');
		print_source_line(text, frame, FALLBACK_OFFSET);
	}
	print_inlined_mark(text, frame);
	out_char(text, '\0');
	out_hex_zeros(text, !frame->symbol ? entry->ip : by_address ? frame->address : frame->symbol->start, 16);
	out_text(text, frame->object ? frame->object->path : "");
}

static uint32_t new_site(struct deriver *deriver, const struct stack_entry *entry)
{
	describe_site(&deriver->text, entry, deriver->profile->options.call_sites);
	return labels_add(&deriver->profile->labels, CALL_SITE_LABEL, &deriver->text, entry->frame);
}

static uint32_t site_of(struct deriver *deriver, const struct stack_entry *entry)
{
	size_t id = entry->frame->id;
	if (!entry->frame->symbol) {
		union table_value *site = table_put(&deriver->site_by_ip, entry->ip, id);
		if (site && !site->number)
			site->number = new_site(deriver, entry);
		return site ? (uint32_t)site->number : NO_LABEL;
	}
	if (!vec_extend_to(&deriver->site_by_frame, id + 1))
		return NO_LABEL;
	if (!deriver->site_by_frame.items[id])
		deriver->site_by_frame.items[id] = new_site(deriver, entry);
	return deriver->site_by_frame.items[id];
}

static const struct stack_entry *entry_at(const struct deriver *deriver, const struct trace *trace, uint32_t position)
{
	return &trace->entries[deriver->profile->options.callers_first ? trace->head.depth - 1 - position : position];
}

static bool add_path(struct deriver *deriver, const struct trace *trace)
{
	struct stacks *stacks = deriver->profile->stacks;
	uint32_t *sites = arena_alloc(&stacks->arena, trace->head.depth * sizeof *sites);
	if (!sites)
		return false;
	for (uint32_t position = 0; position < trace->head.depth; position++) {
		sites[position] = site_of(deriver, entry_at(deriver, trace, position));
		if (sites[position] == NO_LABEL)
			return false;
	}
	return vec_append(&stacks->paths,
			  (struct path){ sites, trace->head.depth, trace->counts.samples, trace->counts.period });
}

/* The row that has the trace's present keys. NULL when memory runs out. */
static struct row *row_of(struct profile *profile, const struct trace *trace)
{
	uint32_t ring = row_table_ring(&profile->table, trace->keys, profile->layout.key_words);
	struct row *row =
		ring == NO_RING ? NULL : row_table_row(&profile->table, &profile->layout, ring, trace->head.event);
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
	calls->depth = MAX(calls->depth, trace->head.depth - start);
	return true;
}

static bool add_callers(struct deriver *deriver, struct trace *trace, const struct row *own)
{
	struct profile *profile = deriver->profile;
	const struct layout *layout = &profile->layout;
	struct key_input inputs[SUBJECT_COUNT];
	for (uint32_t position = 0; position < trace->head.depth; position++) {
		const struct stack_entry *entry = entry_at(deriver, trace, position);
		inputs[SUBJECT_CODE] = (struct key_input){ &profile->options.keys, .frame = entry->frame,
							   .ip = entry->ip, .address = entry->ip };
		if (!key_reader_read(deriver->reader, inputs, BIT(SUBJECT_CODE), trace->keys))
			return false;
		struct row *row = row_of(profile, trace);
		if (!row)
			return false;
		if (row_calls_of(profile, row).last_trace == trace->number)
			continue;
		row->counts[layout->children_slot] += trace->counts.period;
		uint64_t appearance = trace->counts.first + MIN(position + 1, APPEARANCES_PER_SAMPLE - 1);
		if (!row->counts[SLOT_SAMPLES] && appearance < row->first) {
			row->first = appearance;
			if (layout->task_slot)
				row->counts[layout->task_slot] = own->counts[layout->task_slot];
			if (layout->address_slot)
				row->counts[layout->address_slot] = entry->ip;
		}
		if (!add_passage(profile, trace, row, position))
			return false;
	}
	return true;
}

static bool add_trace(struct deriver *deriver, const struct traces *traces, uint32_t id)
{
	struct profile *profile = deriver->profile;
	const uint8_t *bytes = traces->bytes.entries.items[id].data;
	struct trace trace;
	trace.number = id + 1;
	trace.counts = traces->counts.items[id];
	trace.entries = (const struct stack_entry *)(bytes + trace_entries_offset(&profile->layout));
	memcpy(&trace.head, bytes, sizeof trace.head);
	memcpy(trace.keys, bytes + sizeof trace.head, profile->layout.key_words * sizeof(uint32_t));

	if (!key_reader_settle(deriver->reader, trace.keys) ||
	    (profile->options.call_trees && !add_path(deriver, &trace)))
		return false;
	const struct row *own = row_of(profile, &trace);
	return own && add_passage(profile, &trace, own, 0) &&
	       (!profile->layout.children_slot || add_callers(deriver, &trace, own));
}

/* The bytes are changed in place, as their interner is about to be freed. */
static bool merge_traces(struct traces *all, struct counter *counter)
{
	for (size_t id = 0; id < counter->traces.counts.count; id++) {
		struct span bytes = counter->traces.bytes.entries.items[id];
		if (!key_reader_settle(&counter->reader, (uint32_t *)(bytes.data + sizeof(struct trace_head))) ||
		    traces_count(all, bytes, counter->traces.counts.items[id]) == INTERN_FAILED)
			return false;
	}
	traces_free(&counter->traces);
	return true;
}

enum sift_status stacks_derive(struct profile *profile, struct sift_error *err)
{
	struct counter *first = profile->counters.items;
	for (size_t i = 1; i < profile->counters.count; i++)
		TRY_ALLOC(merge_traces(&first->traces, first + i), err);

	struct deriver deriver = { profile, &first->reader };
	bool done = true;
	for (uint32_t id = 0; done && id < first->traces.counts.count; id++)
		done = add_trace(&deriver, &first->traces, id);
	traces_free(&first->traces);
	vec_free(&deriver.site_by_frame);
	table_free(&deriver.site_by_ip);
	out_free(&deriver.text);
	return done ? SIFT_OK : no_memory(err);
}

void stacks_free(struct stacks *stacks)
{
	if (!stacks)
		return;
	vec_free(&stacks->paths);
	vec_free(&stacks->passages);
	vec_free(&stacks->rows);
	arena_free(&stacks->arena);
	free(stacks);
}
