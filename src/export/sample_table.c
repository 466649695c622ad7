#include "export/sample_table.h"

#include "analysis/stacks/sampled_stack.h"
#include "fields/catalog.h"
#include "fields/quantities.h"
#include "file/data_src.h"
#include "file/features.h"
#include "symbols/binary.h"
#include "text/branch_names.h"

#define SCHEMA_VERSION "1"

#define ID_OF_QUANTITY(id, ...) id,
#define COLUMN_OF_QUANTITY(id, name, value, types, text, style, type, flags, ...) [id] = { #name, type, flags },

/* clang-format off */
enum column_id {
	HOST, RECORDING, EVENT, TIME, TOD, PERIOD, COMM, PID, TID, CPU, CGROUP,
	MODE, IP, SYM, SYMOFF, DSO, DSOFF, BUILD_ID, LINE,
	STACK, STACK_DSO, STACK_IP,
	ADDR, ADDR_SYM, ADDR_DSO,
	PLACEMENTS(ID_OF_QUANTITY) LATENCIES(ID_OF_QUANTITY)
	DATA_SRC, MEM_OP, MEM_LEVEL, MEM_SNOOP, MEM_TLB, MEM_LOCKED, MEM_BLOCKED, MEM_AFF, SIMD, SIMD_PREDICATE,
	FLAGS, MISPREDICTED, TAKEN,
	FROM_IP, FROM_SYM, FROM_DSO, TO_IP, TO_SYM, TO_DSO, BRANCH_TYPE, BRANCH_MISPREDICTED, BRANCH_TAKEN, BRANCH_CYCLES,
	COLUMN_COUNT,
};
/* clang-format on */

/* A sort key that has a field fills the column of that name, which comes last unless it has a place here. */
static const struct parquet_column columns[COLUMN_COUNT] = {
	[HOST] = { "host", PARQUET_TEXT },
	[RECORDING] = { "recording", PARQUET_TEXT },
	[EVENT] = { "event", PARQUET_TEXT },
	[TIME] = { "time", PARQUET_INT64, PARQUET_VARIED },
	[TOD] = { "tod", PARQUET_TIMESTAMP, PARQUET_VARIED },
	[PERIOD] = { "period", PARQUET_INT64 },
	[COMM] = { "comm", PARQUET_TEXT },
	[PID] = { "pid", PARQUET_INT32 },
	[TID] = { "tid", PARQUET_INT32 },
	[CPU] = { "cpu", PARQUET_INT32 },
	[CGROUP] = { "cgroup", PARQUET_TEXT },
	[MODE] = { "mode", PARQUET_TEXT },
	[IP] = { "ip", PARQUET_UINT64 },
	[SYM] = { "sym", PARQUET_TEXT },
	[SYMOFF] = { "symoff", PARQUET_INT64 },
	[DSO] = { "dso", PARQUET_TEXT },
	[DSOFF] = { "dsoff", PARQUET_UINT64 },
	[BUILD_ID] = { "build_id", PARQUET_TEXT },
	[LINE] = { "line", PARQUET_INT32 },
	[STACK] = { "stack", PARQUET_TEXT, PARQUET_LIST },
	[STACK_DSO] = { "stack_dso", PARQUET_TEXT, PARQUET_LIST },
	[STACK_IP] = { "stack_ip", PARQUET_UINT64, PARQUET_LIST },
	[ADDR] = { "addr", PARQUET_UINT64, PARQUET_VARIED },
	[ADDR_SYM] = { "addr_sym", PARQUET_TEXT },
	[ADDR_DSO] = { "addr_dso", PARQUET_TEXT },
	[DATA_SRC] = { "data_src", PARQUET_UINT64 },
	[MEM_OP] = { "mem_op" },
	[MEM_LEVEL] = { "mem_level" },
	[MEM_SNOOP] = { "mem_snoop" },
	[MEM_TLB] = { "mem_tlb" },
	[MEM_LOCKED] = { "mem_locked", PARQUET_BOOLEAN },
	[MEM_BLOCKED] = { "mem_blocked" },
	[MEM_AFF] = { "mem_aff" },
	[SIMD] = { "simd", PARQUET_TEXT },
	[SIMD_PREDICATE] = { "simd_predicate", PARQUET_TEXT },
	[FLAGS] = { "flags", PARQUET_TEXT },
	[MISPREDICTED] = { "mispredicted", PARQUET_BOOLEAN },
	[TAKEN] = { "taken", PARQUET_BOOLEAN },
	[FROM_IP] = { "brstack", PARQUET_UINT64, PARQUET_LIST, "from_ip" },
	[FROM_SYM] = { "brstack", PARQUET_TEXT, PARQUET_LIST, "from_sym" },
	[FROM_DSO] = { "brstack", PARQUET_TEXT, PARQUET_LIST, "from_dso" },
	[TO_IP] = { "brstack", PARQUET_UINT64, PARQUET_LIST, "to_ip" },
	[TO_SYM] = { "brstack", PARQUET_TEXT, PARQUET_LIST, "to_sym" },
	[TO_DSO] = { "brstack", PARQUET_TEXT, PARQUET_LIST, "to_dso" },
	[BRANCH_TYPE] = { "brstack", PARQUET_TEXT, PARQUET_LIST, "type" },
	[BRANCH_MISPREDICTED] = { "brstack", PARQUET_BOOLEAN, PARQUET_LIST, "mispredicted" },
	[BRANCH_TAKEN] = { "brstack", PARQUET_BOOLEAN, PARQUET_LIST, "taken" },
	[BRANCH_CYCLES] = { "brstack", PARQUET_INT32, PARQUET_LIST, "cycles" },
	PLACEMENTS(COLUMN_OF_QUANTITY) LATENCIES(COLUMN_OF_QUANTITY)
};

_Static_assert((int)COLUMN_COUNT + 7 <= (int)PARQUET_MAX_COLUMNS, "a row has one bit for each column");

/* One worker's own. The texts that it makes last until the rows are written. */
struct row_maker {
	const struct sample_table_options *options;
	const struct recording *recording;
	const char *host;
	uint64_t wall_clock;

	struct parquet_row row;
	const struct sample_table *table;
	const struct trace_sources *sources;
	struct interner trace_texts;
	struct key_texts key_texts;
	struct table build_ids, flag_texts;
	struct arena arena;
	bool failed;
};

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

static void set_id(struct parquet_row *row, enum column_id column, int32_t id)
{
	if (id != -1)
		parquet_set(row, column, (uint64_t)(int64_t)id);
}

static void set_origin(struct row_maker *maker, const struct visit *visit)
{
	struct parquet_row *row = &maker->row;
	const struct sample *sample = &visit->sample;
	parquet_set_text(row, HOST, maker->host);
	parquet_set_text(row, RECORDING, maker->recording->path);
	parquet_set_text(row, EVENT, visit->event->name);
	if (sample->time != NO_TIME)
		parquet_set(row, TIME, sample->time);
	if (sample->time != NO_TIME && maker->wall_clock)
		parquet_set(row, TOD, (sample->time + maker->wall_clock) / 1000);
	parquet_set(row, PERIOD, sample->period);
	parquet_set_text(row, COMM, visit->task->comm);
	set_id(row, PID, sample->pid);
	set_id(row, TID, sample->tid);
	set_id(row, CPU, sample->cpu);
	parquet_set_text(row, CGROUP, visit->cgroup);
}

static void set_code(struct row_maker *maker, const struct visit *visit)
{
	static const char *const modes[] = {
		[MODE_KERNEL] = "kernel",	  [MODE_USER] = "user",
		[MODE_HYPERVISOR] = "hypervisor", [MODE_GUEST_KERNEL] = "guest kernel",
		[MODE_GUEST_USER] = "guest user",
	};
	struct parquet_row *row = &maker->row;
	const struct frame *frame = visit->frame;
	parquet_set_text(row, MODE, NAME_AT(modes, visit->sample.mode, NULL));
	if (visit->event->attr.sample_type & SAMPLE_IP)
		parquet_set(row, IP, visit->sample.ip);
	parquet_set_text(row, SYM, frame->name);
	if (frame->symbol)
		parquet_set(row, SYMOFF, frame->address - frame->symbol->start);
	if (!frame->object)
		return;
	parquet_set_text(row, DSO, path_of(frame));
	if (object_has_offsets(frame->object))
		parquet_set(row, DSOFF, frame->address);
	parquet_set_text(row, BUILD_ID, build_id_of(maker, frame->object));
}

/* `items` points into the first of the three lists, each `depth` long. Gives the place of the next frame. */
static uint64_t *put_frames(uint64_t *items, size_t depth, struct stack stack)
{
	for (const struct stack_entry *entry = stack.entries; stack.count--; entry++, items++) {
		items[0] = (uintptr_t)entry->frame->name;
		items[depth] = (uintptr_t)path_of(entry->frame);
		items[2 * depth] = entry->ip - entry->frame->after_call;
	}
	return items;
}

static enum sift_status set_stack(struct row_maker *maker, const struct visit *visit, struct sift_error *err)
{
	struct sampled_stack stack;
	TRY(visit_sampled_stack(visit, maker->options->inlines, &stack, err));
	uint32_t depth = stack.inlined.count + 1 + stack.callers.count;
	uint64_t *items = parquet_set_lists(&maker->row, STACK, STACK_IP - STACK + 1, depth);
	TRY_ALLOC(items, err);
	items = put_frames(items, depth, stack.inlined);
	items = put_frames(items, depth, (struct stack){ &(struct stack_entry){ visit->frame, visit->sample.ip }, 1 });
	put_frames(items, depth, stack.callers);
	return SIFT_OK;
}

static void set_data(struct parquet_row *row, const struct visit *visit)
{
	const struct sample *sample = &visit->sample;
	if (!sample->addr)
		return;
	struct place place = visit_place(visit, sample->addr);
	parquet_set(row, ADDR, sample->addr);
	parquet_set_text(row, ADDR_SYM, place.symbol ? symbol_name(place.map.object, place.symbol) : NULL);
	parquet_set_text(row, ADDR_DSO, place.map.object ? place.map.object->path : NULL);
}

static void set_if(struct parquet_row *row, bool present, enum column_id column, uint64_t value)
{
	if (present)
		parquet_set(row, column, value);
}

static void set_quantities(struct parquet_row *row, const struct visit *visit)
{
	const struct sample *sample = &visit->sample;
	const struct event *event = visit->event;
#define SET_PLACEMENT(id, name, value, ...) set_if(row, value, id, value);
#define SET_LATENCY(id, name, value, types, ...)                                                                       \
	set_if(row, (types) != 0 ? event->attr.sample_type & (types) : event->synthetic, id, value);
	PLACEMENTS(SET_PLACEMENT)
	LATENCIES(SET_LATENCY)
}

static void set_keyed(struct row_maker *maker, const struct visit *visit)
{
	for (uint32_t i = 0; i < maker->table->keyed.count; i++) {
		const struct sort_key *key = maker->table->keyed.keys[i];
		uint32_t column = maker->table->keyed_columns[i];
		bool is_wanted = key->flags & KEY_ACCESS ? maker->options->types != NULL
							 : key->subject != SUBJECT_CODE || maker->options->lines;
		if (!is_wanted || key->sample_type & ~visit->event->attr.sample_type)
			continue;
		const char *text = key_text(&maker->key_texts, key, visit);
		maker->failed |= !text;
		if (text && *text && column == LINE)
			parquet_set(&maker->row, column, strtoull(text, NULL, 10));
		else
			parquet_set_text(&maker->row, column, text && *text ? text : NULL);
	}
}

static void set_access(struct parquet_row *row, const struct sample *sample)
{
	struct data_source source = data_source_decode(sample->data_src);
	parquet_set(row, DATA_SRC, sample->data_src);
	if (!(source.access & ACCESS_NA) && !(source.lock & LOCK_NA))
		parquet_set(row, MEM_LOCKED, (source.lock & LOCK_LOCKED) != 0);
}

static void set_traced(struct row_maker *maker, const struct traced *traced)
{
	static const char *const predicates[] = { [PREDICATE_DISABLED] = "disabled",
						  [PREDICATE_PARTIAL] = "partial",
						  [PREDICATE_EMPTY] = "empty",
						  [PREDICATE_FULL] = "full" };
	struct parquet_row *row = &maker->row;
	parquet_set_text(row, SIMD, simd_kind_name(traced->simd));
	parquet_set_text(row, SIMD_PREDICATE, NAME_AT(predicates, traced->predicate, NULL));
	if (!(traced->branch_flags & TRACED_BRANCH))
		return;
	bool is_new;
	char *text = remember(maker, &maker->flag_texts, traced->branch_flags, 0, TRACED_FLAGS_TEXT_SIZE, &is_new);
	if (text && is_new)
		traced_flags_text(traced->branch_flags, text);
	parquet_set_text(row, FLAGS, text);
	parquet_set(row, MISPREDICTED, (traced->branch_flags & TRACED_MISPREDICTED) != 0);
	parquet_set(row, TAKEN, !(traced->branch_flags & TRACED_NOT_TAKEN));
}

static bool set_branch_stack(struct parquet_row *row, const struct visit *visit)
{
	uint32_t count = visit->sample.branches.count;
	uint64_t *items = parquet_set_lists(row, FROM_IP, BRANCH_CYCLES - FROM_IP + 1, count);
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
		return parquet_set_sparse(&maker->row, source->column, trace_number(field, payload));
	if (field->kind == TRACE_TEXT) {
		struct span text = trace_text(field, payload);
		uint32_t id = intern(&maker->trace_texts, text.size ? text.data : (const void *)"", text.size);
		return id != INTERN_FAILED && parquet_set_sparse(&maker->row, source->column,
								 (uintptr_t)maker->trace_texts.entries.items[id].data);
	}
	uint32_t count = (uint32_t)(trace_bytes(field, payload).size / field->item_size);
	uint64_t *items = parquet_set_sparse_list(&maker->row, source->column, count);
	for (uint32_t i = 0; items && i < count; i++)
		items[i] = trace_item(field, payload, i);
	return items;
}

static void set_trace_fields(struct row_maker *maker, const struct visit *visit)
{
	event_sources sources = trace_sources_of(maker->sources, visit->event);
	vec_each(source, &sources)
		if ((uint64_t)source->field->offset + source->field->size <= visit->sample.raw.size)
			maker->failed |= !set_trace_field(maker, source, visit->sample.raw);
}

static enum sift_status make_row(void *state, const struct visit *visit, struct out *packed, struct sift_error *err)
{
	struct row_maker *maker = state;
	uint64_t fields = visit->event->attr.sample_type;
	if (!visit_is_chosen(visit, maker->options->event))
		return SIFT_OK;
	set_origin(maker, visit);
	set_code(maker, visit);
	TRY(set_stack(maker, visit, err));
	set_data(&maker->row, visit);
	set_quantities(&maker->row, visit);
	set_keyed(maker, visit);
	set_trace_fields(maker, visit);
	if (fields & SAMPLE_DATA_SRC)
		set_access(&maker->row, &visit->sample);
	if (visit->event->synthetic)
		set_traced(maker, &visit->sample.traced);
	if (fields & SAMPLE_BRANCH_STACK)
		TRY_ALLOC(set_branch_stack(&maker->row, visit), err);
	TRY_ALLOC(!maker->failed, err);
	parquet_pack_row(&maker->row, packed);
	return SIFT_OK;
}

static enum sift_status take_rows(void *table, const struct out *packed, struct sift_error *err)
{
	return parquet_add(table, packed, err);
}

static void row_maker_free(struct row_maker *maker)
{
	parquet_row_free(&maker->row);
	interner_free(&maker->trace_texts);
	table_free(&maker->build_ids);
	key_texts_free(&maker->key_texts);
	table_free(&maker->flag_texts);
	arena_free(&maker->arena);
}

static uint32_t column_of_key(struct sample_table *table, const struct sort_key *key)
{
	uint32_t column = 0;
	while (column < table->parquet.column_count && !same_text(table->columns[column].name, key->field))
		column++;
	table->parquet.column_count = MAX(table->parquet.column_count, column + 1);
	table->columns[column].name = key->field;
	return column;
}

void sample_table_start(struct sample_table *table, struct out *out)
{
	*table = (struct sample_table){ { out, table->columns, COLUMN_COUNT, "perfsift.schema", SCHEMA_VERSION } };
	memcpy(table->columns, columns, sizeof columns);
	for_each_key(key) {
		if (!key->field)
			continue;
		table->keyed_columns[table->keyed.count] = column_of_key(table, key);
		key_fields_add(&table->keyed, key);
	}
}

void sample_table_free(struct sample_table *table)
{
	parquet_free(&table->parquet);
	trace_columns_free(&table->traced);
}

static enum sift_status add_trace_columns(struct sample_table *table, const struct recording *recording,
					  struct trace_sources *sources, struct sift_error *err)
{
	static const enum parquet_type types[] = { [TRACE_COLUMN_INT64] = PARQUET_INT64,
						   [TRACE_COLUMN_UINT64] = PARQUET_UINT64,
						   [TRACE_COLUMN_TEXT] = PARQUET_TEXT };
	TRY(trace_columns_add(&table->traced, recording, sources, err));
	for (size_t i = table->parquet.sparse.count; i < table->traced.list.count; i++) {
		const struct trace_column *traced = &table->traced.list.items[i];
		struct parquet_column column = { traced->name, types[traced->type],
						 traced->is_list ? PARQUET_LIST : 0 };
		TRY_ALLOC(parquet_add_sparse_column(&table->parquet, column), err);
	}
	return SIFT_OK;
}

enum sift_status sample_table_add(struct sample_table *samples, const struct sample_table_options *options,
				  const struct recording *recording, struct session *session, struct sift_error *err)
{
	struct parquet *table = &samples->parquet;
	const struct key_settings settings = { recording, .types = options->types };
	AUTO(trace_sources_free) struct trace_sources sources = { 0 };
	TRY(add_trace_columns(samples, recording, &sources, err));
	table->jobs = session_jobs(session);
	AUTO_FREE struct row_maker *makers = calloc(table->jobs, sizeof *makers);
	TRY_ALLOC(makers, err);
	for (uint32_t i = 0; i < table->jobs; i++)
		makers[i] = (struct row_maker){ options,
						recording,
						feature_string(recording, FEATURE_HOSTNAME),
						wall_clock_offset(recording),
						.table = samples,
						.sources = &sources,
						.key_texts = { &settings } };
	struct consumer consumer = { makers, sizeof *makers, make_row, .take = take_rows, .take_context = table };
	enum sift_status status = session_run(session, &consumer, err);
	if (status == SIFT_OK)
		status = parquet_flush(table, err);
	for (uint32_t i = 0; i < table->jobs; i++)
		row_maker_free(&makers[i]);
	return status;
}
