#include "file/tracing_data.h"

#include "file/features.h"

static const char magic[] = "\x17\x08\x44tracing";

static struct span take_text(struct cursor *in)
{
	return cursor_bytes(in, cursor_u64(in));
}

/* Takes a line that starts with `label`, and gives the rest of it. */
static struct span take_line(struct cursor *in, const char *label)
{
	size_t length = strlen(label);
	const uint8_t *newline = memchr(in->at, '\n', cursor_left(in));
	if (!newline || (size_t)(newline - in->at) < length || memcmp(in->at, label, length) != 0) {
		cursor_abandon(in);
		return (struct span){ 0 };
	}
	cursor_skip(in, length);
	struct span rest = cursor_bytes(in, (size_t)(newline - in->at));
	cursor_skip(in, 1);
	return rest;
}

static bool parse_heading(struct trace_format *format)
{
	struct cursor in = cursor_over(format->text, false);
	format->name = take_line(&in, "name: ");
	struct span id = take_line(&in, "ID: ");
	for (size_t i = 0; i < id.size && id.data[i] >= '0' && id.data[i] <= '9'; i++)
		format->id = format->id * 10 + (id.data[i] - '0');
	return !cursor_overran(&in);
}

static enum sift_status take_formats(struct cursor *in, const char *system, struct tracing_data *data,
				     struct sift_error *err)
{
	for (uint32_t left = cursor_u32(in); left && !cursor_overran(in); left--) {
		struct trace_format format = { .system = system, .text = take_text(in) };
		if (parse_heading(&format))
			TRY_ALLOC(vec_append(&data->formats, format), err);
	}
	return SIFT_OK;
}

static void take_preamble(struct cursor *in, struct tracing_data *data)
{
	struct span start = cursor_bytes(in, strlen(magic));
	if (start.size && memcmp(start.data, magic, start.size) != 0)
		cursor_abandon(in);
	cursor_cstring(in); /* the version */
	data->big_endian = cursor_u8(in);
	in->swapped = data->big_endian != HOST_BIG_ENDIAN;
	data->long_size = cursor_u8(in);
	cursor_u32(in); /* the page size */
	/* "header_page" and "header_event" describe ftrace's own buffers. */
	for (int32_t i = 0; i < 2; i++) {
		cursor_cstring(in);
		take_text(in);
	}
}

static int compare_formats(const void *left, const void *right)
{
	const struct trace_format *a = left, *b = right;
	return COMPARE(a->id, b->id);
}

enum sift_status tracing_data_read(const struct recording *recording, struct tracing_data *data, struct sift_error *err)
{
	*data = (struct tracing_data){ 0 };
	struct cursor in = feature_cursor(recording, FEATURE_TRACING_DATA);
	if (!cursor_left(&in))
		return SIFT_OK;
	take_preamble(&in, data);
	TRY(take_formats(&in, "ftrace", data, err));
	for (uint32_t left = cursor_u32(&in); left && !cursor_overran(&in); left--) {
		const char *system = cursor_cstring(&in);
		TRY(take_formats(&in, system, data, err));
	}
	cursor_skip(&in, cursor_u32(&in)); /* kallsyms, which recorders have long left empty */
	data->constant_strings = cursor_bytes(&in, cursor_u32(&in));
	if (cursor_overran(&in))
		notes_add(recording->notes, NOTE_DAMAGE, "%s: offset %#llx: the tracepoint formats are damaged",
			  recording->path, (unsigned long long)recording->features[FEATURE_TRACING_DATA].offset);
	vec_sort(&data->formats, compare_formats);
	return SIFT_OK;
}

const struct trace_format *tracing_data_find(const struct tracing_data *data, uint64_t id)
{
	if (!data->formats.count)
		return NULL;
	struct trace_format key = { .id = id };
	return bsearch(&key, data->formats.items, data->formats.count, sizeof key, compare_formats);
}

void tracing_data_free(struct tracing_data *data)
{
	vec_free(&data->formats);
}

enum sift_status name_tracepoints(struct recording *recording, struct sift_error *err)
{
	AUTO(tracing_data_free) struct tracing_data data = { 0 };
	TRY(tracing_data_read(recording, &data, err));
	vec_each(item, &recording->events.list) {
		struct event *event = *item;
		const struct trace_format *format = tracing_data_find(&data, event->attr.config);
		if (event->attr.type != EVENT_TRACEPOINT || event->named || !format)
			continue;
		const char *name = arena_printf(&recording->arena, "%.255s:%.*s", format->system,
						(int)MIN(format->name.size, 255), (const char *)format->name.data);
		TRY_ALLOC(name, err);
		event->name = name; /* not `named`, so that a recorded name still replaces it */
	}
	return SIFT_OK;
}
