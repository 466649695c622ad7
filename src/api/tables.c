/* The public calls that give a table: from a query to a session and the stream's columns. */
#include "api/stream.h"
#include "export/table/machine_tables.h"
#include "export/table/sample_table.h"
#include "file/off_cpu.h"
#include "types/data_type.h"

struct sample_source {
	struct stream_source source;
	struct sample_table table;
	struct sample_table_options options;
	struct type_finder *types;
};

static enum sift_status check_event(const struct sample_source *samples, struct sift_error *err)
{
	const struct recording *recording = samples->source.handle->recording;
	const char *name = samples->options.event;
	if (name && !events_named(&recording->events, name))
		return fail(err, SIFT_INVALID, "%s has no event '%s'", recording->path, name);
	return SIFT_OK;
}

static enum sift_status fill_samples(struct stream_source *source, struct sift_error *err)
{
	struct sample_source *samples = (struct sample_source *)source;
	const struct sift_recording *handle = source->handle;
	TRY(sample_table_add(&samples->table, &samples->options, handle->recording, handle->session, samples->types,
			     err));
	return check_event(samples, err);
}

static void clean_up_samples(struct stream_source *source)
{
	struct sample_source *samples = (struct sample_source *)source;
	sample_table_free(&samples->table);
	type_finder_free(samples->types);
}

static enum sift_status add_named_field(struct sample_source *samples, const char *name, struct sift_error *err)
{
	struct arrow_table *table = &samples->source.table;
	uint32_t first = 0;
	while (first < all_columns(&table->rows) && !same_text(column_at(&table->rows, first)->name, name))
		first++;
	if (first == all_columns(&table->rows))
		return fail(err, SIFT_INVALID, "there is no column '%s'", name);
	if (sample_table_wants(&samples->table, first))
		return fail(err, SIFT_INVALID, "the column '%s' is asked for twice", name);
	for (uint32_t i = 0; i < field_width(&table->rows, first); i++)
		sample_table_want(&samples->table, first + i, true);
	TRY_ALLOC(vec_append(&table->fields, first), err);
	return SIFT_OK;
}

static enum sift_status choose_fields(struct sample_source *samples, const char *const *names, struct sift_error *err)
{
	struct arrow_table *table = &samples->source.table;
	if (!names) {
		for (uint32_t first = 0; first < all_columns(&table->rows); first += field_width(&table->rows, first))
			TRY_ALLOC(!sample_table_wants(&samples->table, first) || vec_append(&table->fields, first),
				  err);
		return SIFT_OK;
	}
	if (!*names)
		return fail(err, SIFT_INVALID, "the list of columns is empty");
	for (uint32_t column = 0; column < all_columns(&table->rows); column++)
		sample_table_want(&samples->table, column, false);
	for (; *names; names++)
		TRY(add_named_field(samples, *names, err));
	return SIFT_OK;
}

static bool is_wall_clock(const struct sift_query *query, const struct recording *recording)
{
	if (query->wall_clock != SIFT_WALL_CLOCK_USUAL)
		return query->wall_clock == SIFT_WALL_CLOCK_ON;
	return off_cpu_kind_of(recording) >= OFF_CPU_TRACED && !events_named(&recording->events, query->event);
}

static enum sift_status start_session(struct sift_recording *handle, const struct sift_query *query,
				      struct sift_error *err)
{
	if (query->wall_clock > SIFT_WALL_CLOCK_OFF)
		return fail(err, SIFT_INVALID, "sift_query.wall_clock must be an enum sift_wall_clock");
	struct session_options options = handle->options;
	options.jobs = query->jobs;
	options.keep_exited = true;
	options.wall_clock = is_wall_clock(query, handle->recording);
	options.filters = (struct filter_options){ query->comms, query->dsos, query->symbols, query->pid,
						   query->tid,	 query->cpu,  query->time };
	if (query->itrace)
		TRY(itrace_parse(query->itrace, &options.itrace, err));
	return session_new(handle->recording, &options, &handle->session, err);
}

static enum sift_status take_query(struct sift_recording *handle, const struct sift_query *given,
				   struct sift_query *query, struct sift_error *err)
{
	enum { FIRST_SIZE = offsetof(struct sift_query, batch_rows) + sizeof query->batch_rows };
	TRY(take_sized("sift_query", given, FIRST_SIZE, query, sizeof *query, err));
	const char **texts[] = { &query->event, &query->comms, &query->dsos, &query->symbols,
				 &query->pid,	&query->tid,   &query->cpu,  &query->time };
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		TRY_ALLOC(keep_text(handle, texts[i]), err);
	return SIFT_OK;
}

static enum sift_status prepare_samples(struct sample_source *samples, const struct sift_query *given,
					struct sift_error *err)
{
	struct stream_source *source = &samples->source;
	struct sift_recording *handle = source->handle;
	struct sift_query query;
	TRY(take_query(handle, given, &query, err));
	source->fill = fill_samples;
	source->clean_up = clean_up_samples;
	samples->options = (struct sample_table_options){ query.event, handle->flags & SIFT_INLINE,
							  .filters_binaries = query.dsos, .live = source->is_live };
	sample_table_start(&samples->table, &source->table.rows);
	TRY(sample_table_prepare(&samples->table, handle->recording, err));
	TRY(choose_fields(samples, query.columns, err));
	arrow_table_limit_rows(&source->table, (uint32_t)MIN(query.batch_rows, UINT32_MAX));
	TRY_ALLOC(samples->types = type_finder_new(&handle->notes), err);
	TRY(start_session(handle, &query, err));
	/* A pipe may yet announce the event. */
	return handle->recording->piped ? SIFT_OK : check_event(samples, err);
}

enum sift_status sift_samples(struct sift_recording *recording, const struct sift_query *query,
			      struct ArrowArrayStream *stream, struct sift_error *err)
{
	struct sift_error unwanted;
	err = err ? err : &unwanted;
	stream->release = NULL;
	TRY(check_unread(recording, err));
	struct sample_source *samples = stream_source_new(recording, sizeof *samples);
	TRY_ALLOC(samples, err);
	return stream_source_publish(&samples->source, prepare_samples(samples, query, err), stream);
}

struct machine_source {
	struct stream_source source;
	const struct machine_table *kind;
};

static enum sift_status fill_machine_table(struct stream_source *source, struct sift_error *err)
{
	const struct machine_table *kind = ((struct machine_source *)source)->kind;
	return kind->fill(&source->table.rows, source->handle->recording, source->handle->session, err);
}

static enum sift_status prepare_machine_table(struct machine_source *machine, struct sift_error *err)
{
	struct arrow_table *table = &machine->source.table;
	machine->source.fill = fill_machine_table;
	table->rows.columns = machine->kind->columns;
	table->rows.column_count = machine->kind->column_count;
	table->rows.jobs = 1;
	for (uint32_t column = 0; column < table->rows.column_count; column++)
		TRY_ALLOC(vec_append(&table->fields, column), err);
	const struct sift_query query = { .itrace = "", .wall_clock = SIFT_WALL_CLOCK_OFF, .jobs = 1 };
	return start_session(machine->source.handle, &query, err);
}

static enum sift_status stream_machine_table(struct sift_recording *recording, const struct machine_table *kind,
					     struct ArrowArrayStream *stream, struct sift_error *err)
{
	struct sift_error unwanted;
	err = err ? err : &unwanted;
	stream->release = NULL;
	TRY(check_unread(recording, err));
	struct machine_source *machine = stream_source_new(recording, sizeof *machine);
	TRY_ALLOC(machine, err);
	machine->kind = kind;
	return stream_source_publish(&machine->source, prepare_machine_table(machine, err), stream);
}

enum sift_status sift_threads(struct sift_recording *recording, struct ArrowArrayStream *stream, struct sift_error *err)
{
	return stream_machine_table(recording, &thread_table, stream, err);
}

enum sift_status sift_maps(struct sift_recording *recording, struct ArrowArrayStream *stream, struct sift_error *err)
{
	return stream_machine_table(recording, &map_table, stream, err);
}
