#include "tracepoint/tracepoints.h"

#include <trace-seq.h>

#include "file/tracing_data.h"
#include "tracepoint/format_check.h"
#include "tracepoint/program.h"

/*
 * The library trusts the offsets and counts in a payload. So it gets a copy with zeros after it, as far as 16-bit
 * offsets and counts of 8-byte items reach.
 */
enum { PAYLOAD_ROOM = 1 << 20, MAX_FIELD_END = UINT16_MAX, MAX_FORMAT_SIZE = 1 << 18 };

/* A value that must be in this range, or the library would divide by zero or read too far. */
struct guard {
	const struct expression *value;
	uint64_t least, most;
};

struct tracepoint {
	struct tracepoints *owner;
	struct tep_event *format;
	struct trace_fields fields;
	const struct program *program; /* NULL if the library prints it */
	VEC(struct guard) guards;
	bool unguardable;
	bool has_layout; /* the format itself has newlines or tabs */
};

struct tracepoints {
	const struct recording *recording;
	struct tracing_data data;
	struct tep_handle *library; /* NULL until a format is needed */
	struct table by_id;
	/* For the events that were known at the start, so that their samples take no lock. */
	_Atomic(const struct tracepoint *) *by_event;
	size_t event_count;
	struct arena arena;
	struct trace_seq text;
	uint8_t *payload;
	const struct visit *visit; /* that the library is printing */
};

/* The library's parser keeps its state in globals, so one lock serves all recordings. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

struct tracepoints *tracepoints_new(const struct recording *recording)
{
	struct tracepoints *tracepoints = calloc(1, sizeof *tracepoints);
	if (!tracepoints)
		return NULL;
	tracepoints->recording = recording;
	tracepoints->by_event = calloc(recording->events.list.count + 1, sizeof *tracepoints->by_event);
	tracepoints->event_count = tracepoints->by_event ? recording->events.list.count : 0;
	return tracepoints;
}

void tracepoints_free(struct tracepoints *tracepoints)
{
	if (!tracepoints)
		return;
	for (size_t i = 0; i < tracepoints->by_id.capacity; i++) {
		struct tracepoint *tracepoint = tracepoints->by_id.slots[i].value.pointer;
		if (tracepoints->by_id.slots[i].used && tracepoint)
			vec_free(&tracepoint->guards);
	}
	if (tracepoints->library) {
		trace_seq_destroy(&tracepoints->text);
		tep_free(tracepoints->library);
	}
	tracing_data_free(&tracepoints->data);
	table_free(&tracepoints->by_id);
	arena_free(&tracepoints->arena);
	free(tracepoints->payload);
	free(tracepoints->by_event);
	free(tracepoints);
}

const struct recording *tracepoints_recording(const struct tracepoints *tracepoints)
{
	return tracepoints->recording;
}

static const char *find_function(const void *visit, uint64_t address, uint64_t *start)
{
	struct place place = visit_place(visit, address);
	if (!place.symbol || place.mode != MODE_KERNEL)
		return NULL;
	*start = address - (place.address - place.symbol->start);
	return symbol_name(place.map.object, place.symbol);
}

static char *find_function_for_library(void *context, unsigned long long *address, char **module)
{
	const struct tracepoints *tracepoints = context;
	uint64_t start = *address;
	const char *name = find_function(tracepoints->visit, *address, &start);
	*address = start;
	*module = NULL;
	return (char *)name;
}

static enum sift_status start_library(struct tracepoints *tracepoints, struct sift_error *err)
{
	struct tracing_data *data = &tracepoints->data;
	TRY(tracing_data_read(tracepoints->recording, data, err));
	struct span strings = data->constant_strings;
	char *terminated =
		arena_copy(&tracepoints->arena, strings.size ? strings.data : (const void *)"", strings.size);
	TRY_ALLOC(terminated && (tracepoints->payload = calloc(PAYLOAD_ROOM, 1)), err);
	struct tep_handle *library = tracepoints->library = tep_alloc();
	TRY_ALLOC(library, err);
	trace_seq_init(&tracepoints->text);
	tep_set_file_bigendian(library, data->big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(library, data->long_size == 4 ? 4 : 8);
	TRY_ALLOC(tep_set_function_resolver(library, find_function_for_library, tracepoints) == 0, err);
	drop_short_strings(terminated);
	tep_parse_printk_formats(library, terminated);
	return SIFT_OK;
}

static void add_guard(struct tracepoint *tracepoint, const struct tep_print_arg *arg, uint64_t least, uint64_t most)
{
	struct guard guard = { expression_compile(arg, &tracepoint->owner->arena), least, most };
	if (!guard.value || !vec_append(&tracepoint->guards, guard))
		tracepoint->unguardable = true;
}

static void add_guards(struct tracepoint *tracepoint, const struct tep_print_arg *arg)
{
	if (!arg)
		return;
	switch (arg->type) {
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		add_guard(tracepoint, arg->hex.size, 0, UINT16_MAX);
		break;
	case TEP_PRINT_INT_ARRAY:
		add_guard(tracepoint, arg->int_array.count, 0, UINT16_MAX);
		add_guard(tracepoint, arg->int_array.el_size, 0, 8);
		break;
	case TEP_PRINT_FLAGS:
		add_guards(tracepoint, arg->flags.field);
		break;
	case TEP_PRINT_SYMBOL:
		add_guards(tracepoint, arg->symbol.field);
		break;
	case TEP_PRINT_TYPE:
		add_guards(tracepoint, arg->typecast.item);
		break;
	case TEP_PRINT_OP:
		if (same_text(arg->op.op, "/") || same_text(arg->op.op, "%"))
			add_guard(tracepoint, arg->op.right, 1, UINT64_MAX);
		if (same_text(arg->op.op, "["))
			add_guard(tracepoint, arg->op.right, 0, UINT16_MAX);
		add_guards(tracepoint, arg->op.left);
		add_guards(tracepoint, arg->op.right);
		break;
	default:
		break;
	}
}

static bool fields_are_in_range(const struct tep_format_field *field)
{
	for (; field; field = field->next) {
		if (field->offset < 0 || field->size < 0 || field->offset > MAX_FIELD_END - field->size)
			return false;
	}
	return true;
}

/* NULL if there is none, or if not even its fields make sense. */
static struct tep_event *parse_format(struct tracepoints *tracepoints, uint64_t id)
{
	const struct trace_format *text = tracing_data_find(&tracepoints->data, id);
	struct tep_event *format = NULL;
	if (!text || text->text.size > MAX_FORMAT_SIZE)
		return NULL;
	/* If only the print format is beyond it, the library still gives the event, and will list its fields. */
	tep_parse_format(tracepoints->library, &format, (const char *)text->text.data, safe_format_size(text->text),
			 text->system);
	bool sound = format && fields_are_in_range(format->format.common_fields) &&
		     fields_are_in_range(format->format.fields);
	return sound ? format : NULL;
}

static void prepare(struct tracepoint *tracepoint)
{
	const struct tep_print_fmt *print = &tracepoint->format->print_fmt;
	tracepoint->has_layout = print->format && (strpbrk(print->format, "\n\t") || strstr(print->format, "\\n") ||
						   strstr(print->format, "\\t"));
	tracepoint->program = program_compile(tracepoint->format, &tracepoint->owner->arena);
	if (tracepoint->program || tracepoint->format->flags & (int)TEP_EVENT_FL_FAILED)
		return;
	for (const struct tep_print_arg *arg = print->args; arg; arg = arg->next)
		add_guards(tracepoint, arg);
}

static enum sift_status find_locked(struct tracepoints *tracepoints, const struct event *event,
				    const struct tracepoint **found, struct sift_error *err)
{
	if (!tracepoints->library)
		TRY(start_library(tracepoints, err));
	union table_value *slot = table_put(&tracepoints->by_id, event->attr.config, 0);
	TRY_ALLOC(slot, err);
	struct tracepoint *tracepoint = slot->pointer;
	if (!tracepoint) {
		TRY_ALLOC(slot->pointer = tracepoint = arena_new(&tracepoints->arena, struct tracepoint), err);
		tracepoint->owner = tracepoints;
		struct tep_event *format = parse_format(tracepoints, event->attr.config);
		TRY_ALLOC(!format || trace_fields_list(format, tracepoints->data.big_endian, &tracepoints->arena,
						       &tracepoint->fields),
			  err);
		tracepoint->format = format;
		if (format)
			prepare(tracepoint);
		else
			notes_count(tracepoints->recording->notes, NOTE_WARNING,
				    "%s has no usable format for the tracepoint %s, so its payload is not read",
				    tracepoints->recording->path, event->name);
	}
	*found = tracepoint->format ? tracepoint : NULL;
	return SIFT_OK;
}

enum sift_status tracepoints_find(struct tracepoints *tracepoints, const struct event *event,
				  const struct tracepoint **found, struct sift_error *err)
{
	bool is_listed = event->index < tracepoints->event_count;
	if (is_listed && (*found = tracepoints->by_event[event->index]))
		return SIFT_OK;
	pthread_mutex_lock(&library_lock);
	enum sift_status status = find_locked(tracepoints, event, found, err);
	pthread_mutex_unlock(&library_lock);
	if (is_listed && status == SIFT_OK)
		tracepoints->by_event[event->index] = *found;
	return status;
}

const struct trace_fields *tracepoint_fields(const struct tracepoint *tracepoint)
{
	return &tracepoint->fields;
}

static bool passes_guards(const struct tracepoint *tracepoint, const struct cursor *payload)
{
	vec_each(guard, &tracepoint->guards) {
		uint64_t value = expression_value(guard->value, payload);
		if (value < guard->least || value > guard->most)
			return false;
	}
	return !tracepoint->unguardable;
}

/* Takes the lock, which leave_library() gives back. */
static struct tep_record enter_library(struct tracepoints *owner, const struct visit *visit)
{
	size_t size = MIN(visit->sample.raw.size, MAX_FIELD_END);
	pthread_mutex_lock(&library_lock);
	owner->visit = visit;
	memcpy(owner->payload, visit->sample.raw.data, size);
	trace_seq_reset(&owner->text);
	return (struct tep_record){ .data = owner->payload, .size = (int)size, .cpu = visit->sample.cpu };
}

/* Appends what the library has printed. */
static void leave_library(struct tracepoints *owner, const struct tep_record *record, struct out *out, bool escaped)
{
	size_t size = owner->text.state == TRACE_SEQ__GOOD ? strnlen(owner->text.buffer, owner->text.len) : 0;
	if (escaped)
		out_name_bytes(out, owner->text.buffer, size);
	else
		out_bytes(out, owner->text.buffer, size);
	memset(owner->payload, 0, (size_t)record->size);
	pthread_mutex_unlock(&library_lock);
}

static void print_with_library(struct out *out, const struct tracepoint *tracepoint, const struct visit *visit,
			       const struct cursor *payload)
{
	struct tracepoints *owner = tracepoint->owner;
	struct tep_record record = enter_library(owner, visit);
	/* The library picks the format by the id in the payload, and the guards hold only for the event's own. */
	if (passes_guards(tracepoint, payload) &&
	    tep_find_event_by_record(owner->library, &record) == tracepoint->format)
		tep_print_event(owner->library, &owner->text, &record, "%s", TEP_PRINT_INFO);
	else
		tep_record_print_fields(&owner->text, &record, tracepoint->format);
	leave_library(owner, &record, out, false);
}

void print_raw_fields(struct out *out, const struct tracepoint *tracepoint, const struct trace_field *field,
		      const struct visit *visit)
{
	struct tracepoints *owner = tracepoint->owner;
	if (!visit->sample.raw.size)
		return;
	struct tep_record record = enter_library(owner, visit);
	if (field)
		tep_print_field_content(&owner->text, record.data, record.size,
					tep_find_field(tracepoint->format, field->name));
	else
		tep_record_print_fields(&owner->text, &record, tracepoint->format);
	leave_library(owner, &record, out, true);
}

static bool is_plain_text(const char *text, size_t size)
{
	uint8_t unusual = 0;
	for (size_t at = 0; at < size; at++)
		unusual |= (uint8_t)(text[at] - ' ') > '~' - ' ';
	return !unusual;
}

/* Newlines and tabs stay if the format has some, and so does a newline at the end, which kernel messages often have. */
static void print_escaped(struct out *out, const char *text, size_t size, bool has_layout)
{
	size_t start = 0;
	for (size_t at = 0; at < size; at++) {
		if (has_layout ? text[at] == '\n' || text[at] == '\t' : text[at] == '\n' && at + 1 == size) {
			out_name_bytes(out, text + start, at - start);
			out_char(out, text[at]);
			start = at + 1;
		}
	}
	out_name_bytes(out, text + start, size - start);
}

void print_tracepoint(struct out *out, const struct tracepoint *tracepoint, const struct visit *visit,
		      struct out *scratch)
{
	if (!visit->sample.raw.size)
		return;
	struct cursor payload = cursor_over(visit->sample.raw, tracepoint->owner->data.big_endian);
	scratch->size = 0;
	if (tracepoint->program)
		program_run(tracepoint->program, &payload, &(struct function_finder){ find_function, visit }, scratch);
	else
		print_with_library(scratch, tracepoint, visit, &payload);
	if (scratch->failure || is_plain_text(scratch->data, scratch->size))
		out_append(out, scratch);
	else
		print_escaped(out, scratch->data, scratch->size, tracepoint->has_layout);
}
