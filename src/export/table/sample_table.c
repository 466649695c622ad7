#include "export/table/sample_table.h"

#include "analysis/stacks/sampled_stack.h"
#include "export/table/sample_column_ids.h"
#include "file/data_src.h"
#include "file/features.h"
#include "symbols/binary.h"
#include "text/branch_names.h"

/* One worker's own. Zero it but for the first members. The texts that it makes last until it is freed. */
struct row_maker {
	const struct sample_table *table;
	const struct sample_table_options *options;
	const struct recording *recording;
	const char *host;
	uint64_t wall_clock;
	struct key_texts key_texts;

	struct typed_row row;
	struct interner trace_texts;
	struct table build_ids, flag_texts;
	struct arena arena;
	bool failed;
	char cache_line_gap[CACHE_LINE];
};

static bool wants(const struct row_maker *maker, uint64_t columns)
{
	return maker->table->wanted & columns;
}

/* The place for what is known of a key, zeroed if it is new. NULL when memory runs out. */
static void *remember(struct row_maker *maker, struct table *table, uint64_t key, uint64_t subkey, size_t size,
		      bool *is_new)
{
	void *known = table_get(table, key, subkey).pointer;
	*is_new = !known;
	if (LIKELY(known))
		return known;
	union table_value *slot = table_put(table, key, subkey);
	known = slot ? slot->pointer = arena_zeroed(&maker->arena, 1, size) : NULL;
	maker->failed |= !known;
	return known;
}

static const char *build_id_of(struct row_maker *maker, struct object *object)
{
	bool is_new;
	char *text = remember(maker, &maker->build_ids, object->id, 0, BUILD_ID_TEXT_SIZE, &is_new);
	if (text && is_new) {
		struct build_id id = known_build_id(object);
		build_id_text(&id, text);
	}
	return text && *text ? text : NULL;
}

static const char *path_of(const struct frame *frame)
{
	return frame->object ? frame->object->path : NULL;
}

static void set_origin(struct row_maker *maker, const struct visit *visit)
{
	struct typed_row *row = &maker->row;
	const struct sample *sample = &visit->sample;
	row_set_text(row, HOST, maker->host);
	row_set_text(row, RECORDING, maker->recording->path);
	row_set_text(row, EVENT, visit->event->name);
	if (sample->time != NO_TIME)
		row_set(row, TIME, sample->time);
	if (sample->time != NO_TIME && maker->wall_clock)
		row_set(row, TOD, (sample->time + maker->wall_clock) / 1000);
	row_set(row, PERIOD, sample->period);
	row_set_text(row, COMM, visit->task->comm);
	row_set_id(row, PID, sample->pid);
	row_set_id(row, TID, sample->tid);
	row_set_id(row, CPU, sample->cpu);
	row_set_text(row, CGROUP, visit->cgroup);
}

static void set_code(struct row_maker *maker, const struct visit *visit)
{
	static const char *const modes[] = {
		[MODE_KERNEL] = "kernel",	  [MODE_USER] = "user",
		[MODE_HYPERVISOR] = "hypervisor", [MODE_GUEST_KERNEL] = "guest kernel",
		[MODE_GUEST_USER] = "guest user",
	};
	struct typed_row *row = &maker->row;
	const struct frame *frame = visit->frame;
	row_set_text(row, MODE, NAME_AT(modes, visit->sample.mode, NULL));
	if (visit->event->attr.sample_type & SAMPLE_IP)
		row_set(row, IP, visit->sample.ip);
	row_set_text(row, SYM, frame->name);
	if (frame->symbol)
		row_set(row, SYMOFF, frame->address - frame->symbol->start);
	if (!frame->object)
		return;
	row_set_text(row, DSO, path_of(frame));
	if (object_has_offsets(frame->object))
		row_set(row, DSOFF, frame->address);
	if (wants(maker, BIT(BUILD_ID)))
		row_set_text(row, BUILD_ID, build_id_of(maker, frame->object));
}

/* Gives the place of the next frame in the list. */
static inline uint64_t *put_frames(uint64_t *items, enum column_id column, struct stack stack)
{
	for (const struct stack_entry *entry = stack.entries; stack.count--; entry++)
		*items++ = column == STACK	 ? (uintptr_t)entry->frame->name
			   : column == STACK_DSO ? (uintptr_t)path_of(entry->frame)
						 : entry->ip - entry->frame->after_call;
	return items;
}

static inline __attribute__((always_inline)) bool
set_frames(struct row_maker *maker, enum column_id column, const struct visit *visit, const struct sampled_stack *stack)
{
	if (!wants(maker, BIT(column)))
		return true;
	uint64_t *items = row_set_lists(&maker->row, column, 1, stack->inlined.count + 1 + stack->callers.count);
	if (!items)
		return false;
	items = put_frames(items, column, stack->inlined);
	items = put_frames(items, column, (struct stack){ &(struct stack_entry){ visit->frame, visit->sample.ip }, 1 });
	put_frames(items, column, stack->callers);
	return true;
}

static enum sift_status set_stack(struct row_maker *maker, const struct visit *visit, struct sift_error *err)
{
	struct sampled_stack stack;
	TRY(visit_sampled_stack(visit, maker->options->inlines, &stack, err));
	TRY_ALLOC(set_frames(maker, STACK, visit, &stack) && set_frames(maker, STACK_DSO, visit, &stack) &&
			  set_frames(maker, STACK_IP, visit, &stack),
		  err);
	return SIFT_OK;
}

static void set_data(struct typed_row *row, const struct visit *visit)
{
	struct place place = visit_place(visit, visit->sample.addr);
	row_set_text(row, ADDR_SYM, place.symbol ? symbol_name(place.map.object, place.symbol) : NULL);
	row_set_text(row, ADDR_DSO, place.map.object ? place.map.object->path : NULL);
}

static void set_if(struct typed_row *row, bool present, enum column_id column, uint64_t value)
{
	if (present)
		row_set(row, column, value);
}

static void set_quantities(struct typed_row *row, const struct visit *visit)
{
	const struct sample *sample = &visit->sample;
	const struct event *event = visit->event;
#define SET_PLACEMENT(id, name, value, ...) set_if(row, value, id, value);
#define SET_LATENCY(id, name, value, types, ...)                                                                       \
	set_if(row, (types) != 0 ? event->attr.sample_type & (types) : event->synthetic, id, value);
	set_if(row, sample->addr, ADDR, sample->addr);
	PLACEMENTS(SET_PLACEMENT)
	LATENCIES(SET_LATENCY)
}

static void set_keyed(struct row_maker *maker, const struct visit *visit)
{
	for (uint32_t i = 0; i < maker->table->keyed.count; i++) {
		const struct sort_key *key = maker->table->keyed.keys[i];
		uint32_t column = maker->table->keyed_columns[i];
		if (!wants(maker, BIT(column)) || key->sample_type & ~visit->event->attr.sample_type)
			continue;
		const char *text = key_text(&maker->key_texts, key, visit);
		maker->failed |= !text;
		if (text && *text && column == LINE)
			row_set(&maker->row, column, strtoull(text, NULL, 10));
		else
			row_set_text(&maker->row, column, text && *text ? text : NULL);
	}
}

static void set_access(struct typed_row *row, const struct sample *sample)
{
	struct data_source source = data_source_decode(sample->data_src);
	row_set(row, DATA_SRC, sample->data_src);
	if (!(source.access & ACCESS_NA) && !(source.lock & LOCK_NA))
		row_set(row, MEM_LOCKED, (source.lock & LOCK_LOCKED) != 0);
}

static void set_traced(struct row_maker *maker, const struct traced *traced)
{
	static const char *const predicates[] = { [PREDICATE_DISABLED] = "disabled",
						  [PREDICATE_PARTIAL] = "partial",
						  [PREDICATE_EMPTY] = "empty",
						  [PREDICATE_FULL] = "full" };
	struct typed_row *row = &maker->row;
	row_set_text(row, SIMD, simd_kind_name(traced->simd));
	row_set_text(row, SIMD_PREDICATE, NAME_AT(predicates, traced->predicate, NULL));
	if (!(traced->branch_flags & TRACED_BRANCH))
		return;
	bool is_new;
	char *text = remember(maker, &maker->flag_texts, traced->branch_flags, 0, TRACED_FLAGS_TEXT_SIZE, &is_new);
	if (text && is_new)
		traced_flags_text(traced->branch_flags, text);
	row_set_text(row, FLAGS, text);
	row_set(row, MISPREDICTED, (traced->branch_flags & TRACED_MISPREDICTED) != 0);
	row_set(row, TAKEN, !(traced->branch_flags & TRACED_NOT_TAKEN));
}

static bool set_branch_stack(struct typed_row *row, const struct visit *visit)
{
	uint32_t count = visit->sample.branches.count;
	uint64_t *items = row_set_lists(row, FROM_IP, BRANCH_CYCLES - FROM_IP + 1, count);
	for (uint32_t i = 0; items && i < count; i++) {
		struct branch branch = branch_at(&visit->sample.branches, i);
		const struct frame *from = visit_frame_any_mode(visit, branch.from);
		const struct frame *to = visit_frame_any_mode(visit, branch.to);
		if (!from || !to)
			return false;
		const char *type = branch_type_name(&branch);
		const uint64_t members[BRANCH_CYCLES - FROM_IP + 1] = {
			branch.from,	     (uintptr_t)from->name,  (uintptr_t)path_of(from),	  branch.to,
			(uintptr_t)to->name, (uintptr_t)path_of(to), *type ? (uintptr_t)type : 0, branch.mispredicted,
			!branch.not_taken,   branch.cycles,
		};
		for (size_t member = 0; member < COUNT_OF(members); member++)
			items[member * count + i] = members[member];
	}
	return items;
}

static bool set_trace_field(struct row_maker *maker, const struct trace_source *source, struct span payload)
{
	const struct trace_field *field = source->field;
	if (field->kind == TRACE_NUMBER)
		return row_set_sparse(&maker->row, source->column, trace_number(field, payload));
	if (field->kind == TRACE_TEXT) {
		struct span text = trace_text(field, payload);
		uint32_t id = intern(&maker->trace_texts, text.size ? text.data : (const void *)"", text.size);
		return id != INTERN_FAILED && row_set_sparse(&maker->row, source->column,
							     (uintptr_t)maker->trace_texts.entries.items[id].data);
	}
	uint32_t count = (uint32_t)(trace_bytes(field, payload).size / field->item_size);
	uint64_t *items = row_set_sparse_list(&maker->row, source->column, count);
	for (uint32_t i = 0; items && i < count; i++)
		items[i] = trace_item(field, payload, i);
	return items;
}

static void set_trace_fields(struct row_maker *maker, const struct visit *visit)
{
	event_sources sources = trace_sources_of(&maker->table->sources, visit->event);
	vec_each(source, &sources)
		if (maker->table->wanted_traced.items[source->column] &&
		    (uint64_t)source->field->offset + source->field->size <= visit->sample.raw.size)
			maker->failed |= !set_trace_field(maker, source, visit->sample.raw);
}

static enum sift_status make_row(void *state, const struct visit *visit, struct out *packed, struct sift_error *err)
{
	struct row_maker *maker = state;
	uint64_t fields = visit->event->attr.sample_type;
	if (!visit_is_chosen(visit, maker->options->event))
		return SIFT_OK;
	set_origin(maker, visit);
	if (wants(maker, COLUMNS(MODE, BUILD_ID)))
		set_code(maker, visit);
	if (wants(maker, COLUMNS(STACK, STACK_IP)))
		TRY(set_stack(maker, visit, err));
	if (visit->sample.addr && wants(maker, COLUMNS(ADDR_SYM, ADDR_DSO)))
		set_data(&maker->row, visit);
	if (wants(maker, COLUMNS(ADDR, DATA_SRC - 1)))
		set_quantities(&maker->row, visit);
	if (wants(maker, maker->table->of_keys))
		set_keyed(maker, visit);
	set_trace_fields(maker, visit);
	if (fields & SAMPLE_DATA_SRC && wants(maker, BIT(DATA_SRC) | BIT(MEM_LOCKED)))
		set_access(&maker->row, &visit->sample);
	if (visit->event->synthetic && wants(maker, COLUMNS(SIMD, TAKEN)))
		set_traced(maker, &visit->sample.traced);
	if (fields & SAMPLE_BRANCH_STACK && wants(maker, BIT(FROM_IP)))
		TRY_ALLOC(set_branch_stack(&maker->row, visit), err);
	TRY_ALLOC(!maker->failed, err);
	maker->row.present &= maker->table->wanted | BIT(SPARSE_PAIRS);
	row_pack(&maker->row, packed);
	return SIFT_OK;
}

static void row_maker_free(struct row_maker *maker)
{
	typed_row_free(&maker->row);
	interner_free(&maker->trace_texts);
	table_free(&maker->build_ids);
	key_texts_free(&maker->key_texts);
	table_free(&maker->flag_texts);
	arena_free(&maker->arena);
}

/* Even a frame's binary may depend on symbols, as those of the kernel and of JIT code say where their code lies. */
static bool needs_symbols(const struct sample_table *table)
{
	uint64_t as_recorded = COLUMNS(HOST, IP) | BIT(ADDR) | COLUMNS(ADDR_DSO + 1, TAKEN);
	return table->wanted & ~as_recorded;
}

static enum sift_status flush_rows(void *rows, struct sift_error *err)
{
	return row_group_flush(rows, err);
}

enum sift_status sample_table_add(struct sample_table *table, const struct sample_table_options *options,
				  const struct recording *recording, struct session *session, struct type_finder *types,
				  struct sift_error *err)
{
	struct row_group *rows = table->rows;
	const struct key_settings settings = { recording, .types = types };
	rows->jobs = session_jobs(session);
	AUTO_FREE struct row_maker *makers = calloc(rows->jobs, sizeof *makers);
	TRY_ALLOC(makers, err);
	for (uint32_t i = 0; i < rows->jobs; i++)
		makers[i] = (struct row_maker){ table,
						options,
						recording,
						feature_string(recording, FEATURE_HOSTNAME),
						wall_clock_offset(recording),
						{ &settings } };
	struct consumer consumer = { makers,
				     sizeof *makers,
				     make_row,
				     .without_symbols = !needs_symbols(table) && !options->filters_binaries,
				     .ignores_filtered = true,
				     .pause = options->live ? flush_rows : NULL,
				     .pause_context = rows,
				     .take = row_group_take,
				     .take_context = rows };
	enum sift_status status = session_run(session, &consumer, err);
	if (status == SIFT_OK)
		status = row_group_flush(rows, err);
	for (uint32_t i = 0; i < rows->jobs; i++)
		row_maker_free(&makers[i]);
	sample_table_end_input(table);
	return status;
}
