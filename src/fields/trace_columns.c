#include "fields/trace_columns.h"

#include <ctype.h>

static struct typed_column column_for(const struct trace_field *field)
{
	if (field->kind == TRACE_TEXT)
		return (struct typed_column){ .type = TYPED_TEXT };
	bool is_list = field->kind == TRACE_ARRAY;
	bool fits_signed = field->is_signed || (is_list ? field->item_size : field->size) < sizeof(uint64_t);
	/* An address has one type, whatever the kernel's word size. */
	return (struct typed_column){ NULL, fits_signed && !field->is_pointer ? TYPED_INT64 : TYPED_UINT64,
				      is_list ? TYPED_LIST : 0 };
}

/* Query engines ignore case, and most other characters would need quotes. */
static void put_identifier(struct out *name, const char *text)
{
	for (const unsigned char *at = (const unsigned char *)text; *at; at++)
		out_char(name, isascii(*at) && isalnum(*at) ? (char)tolower(*at) : '_');
}

/* The index of the column, which is added if it is new. INTERN_FAILED when memory runs out. */
static uint32_t place_column(struct trace_columns *columns, struct out *name, struct typed_column wanted)
{
	static const char *const suffixes[] = {
		[TYPED_INT64] = "__int64", [TYPED_UINT64] = "__uint64", [TYPED_TEXT] = "__text"
	};
	for (;;) {
		uint32_t index = name->failure ? INTERN_FAILED : intern(&columns->names, name->data, name->size);
		if (index == INTERN_FAILED)
			return index;
		if (index >= columns->list.count) {
			wanted.name = (const char *)columns->names.entries.items[index].data;
			return vec_append(&columns->list, wanted) ? index : INTERN_FAILED;
		}
		const struct typed_column *known = &columns->list.items[index];
		if (known->type == wanted.type && known->flags == wanted.flags)
			return index;
		out_text(name, suffixes[wanted.type]);
		out_text(name, wanted.flags & TYPED_LIST ? "_list" : "");
	}
}

static bool fills(const event_sources *sources, uint32_t column)
{
	vec_each(source, sources)
		if (source->column == column)
			return true;
	return false;
}

static bool add_fields(struct trace_columns *columns, const struct trace_fields *fields, event_sources *sources)
{
	AUTO(out_free) struct out name = { 0 };
	for (const struct trace_field *field = fields->list; field < fields->list + fields->count; field++) {
		name.size = 0;
		put_identifier(&name, fields->name);
		out_text(&name, "__");
		put_identifier(&name, field->name);
		uint32_t column = place_column(columns, &name, column_for(field));
		if (column == INTERN_FAILED ||
		    (!fills(sources, column) && !vec_append(sources, (struct trace_source){ field, column })))
			return false;
	}
	return true;
}

enum sift_status trace_columns_add(struct trace_columns *columns, const struct recording *recording,
				   struct trace_sources *sources, struct sift_error *err)
{
	TRY_ALLOC((sources->tracepoints = tracepoints_new(recording)) &&
			  vec_extend_to(&sources->by_event, recording->events.list.count + 1),
		  err);
	vec_each(event, &recording->events.list) {
		const struct tracepoint *tracepoint = NULL;
		if ((*event)->attr.type == EVENT_TRACEPOINT && (*event)->attr.sample_type & SAMPLE_RAW)
			TRY(tracepoints_find(sources->tracepoints, *event, &tracepoint, err));
		TRY_ALLOC(!tracepoint || add_fields(columns, tracepoint_fields(tracepoint),
						    &sources->by_event.items[(*event)->index]),
			  err);
	}
	return SIFT_OK;
}

void trace_columns_free(struct trace_columns *columns)
{
	vec_free(&columns->list);
	interner_free(&columns->names);
}

void trace_sources_free(struct trace_sources *sources)
{
	vec_each(event, &sources->by_event)
		vec_free(event);
	vec_free(&sources->by_event);
	tracepoints_free(sources->tracepoints);
}
