#include "scripting/handlers.h"

#include "tracepoint/value_names.h"

/* The arguments before a tracepoint's own, and those of trace_unhandled(). */
enum { COMMON_ARGUMENTS = 8, UNHANDLED_ARGUMENTS = 3 };

struct known_tracepoint {
	struct handlers *handlers;
	const char *name; /* of its handler */
	py_object *function;
	int64_t argument_count; /* of that function */
};

py_object *script_global(struct handlers *handlers, const char *name)
{
	py_object *key = borrow_name(&handlers->objects, name);
	return key ? py.PyDict_GetItem(handlers->globals, key) : NULL;
}

bool call_plain_handler(struct handlers *handlers, const char *name)
{
	return call_with(script_global(handlers, name), NULL);
}

static py_object *new_string(const char *text)
{
	return new_text(text, strlen(text));
}

/* perf's module Core has these functions, and keeps what they are told for flag_str() and symbol_str(). */
static void define_value_name(void *context, const struct value_name *name)
{
	const struct known_tracepoint *known = context;
	struct handlers *handlers = known->handlers;
	if (name->is_first && name->delimiter)
		call_with(script_global(handlers, "define_flag_field"),
			  py.Py_BuildValue("(NNN)", new_string(known->name), new_string(name->field),
					   new_string(name->delimiter)));
	else if (name->is_first)
		call_with(script_global(handlers, "define_symbolic_field"),
			  py.Py_BuildValue("(NN)", new_string(known->name), new_string(name->field)));
	call_with(script_global(handlers, name->delimiter ? "define_flag_value" : "define_symbolic_value"),
		  py.Py_BuildValue("(NNNN)", new_string(known->name), new_string(name->field),
				   new_unsigned(name->value), new_string(name->name)));
}

/* NULL when memory runs out. */
static struct known_tracepoint *meet_tracepoint(struct handlers *handlers, const struct trace_fields *fields)
{
	struct known_tracepoint *known = table_get(&handlers->tracepoints, (uintptr_t)fields, 0).pointer;
	if (known)
		return known;
	union table_value *place = table_put(&handlers->tracepoints, (uintptr_t)fields, 0);
	const char *name = arena_printf(&handlers->arena, "%s__%s", fields->system, fields->name);
	if (!place || !name || !(known = arena_new(&handlers->arena, struct known_tracepoint)))
		return NULL;
	*known = (struct known_tracepoint){ handlers, name };
	place->pointer = known;
	list_value_names(fields, define_value_name, known);
	return known;
}

/* A function that names one argument more than it must gets the sample's dictionary in it. */
static bool wants_dict(struct known_tracepoint *known, py_object *function, size_t needed)
{
	if (function != known->function) {
		py.Py_DecRef(known->function);
		known->function = share(function);
		py_object *code = py.PyObject_GetAttrString(function, "__code__");
		py_object *count = code ? py.PyObject_GetAttrString(code, "co_argcount") : NULL;
		known->argument_count = count ? py.PyLong_AsLong(count) : 0;
		py.PyErr_Clear();
		py.Py_DecRef(count);
		py.Py_DecRef(code);
	}
	return known->argument_count == (int64_t)needed + 1;
}

static py_object *new_field_value(const struct trace_field *field, struct span payload)
{
	if (field->kind == TRACE_NUMBER) {
		uint64_t number = trace_number(field, payload);
		return field->is_signed ? new_signed((int64_t)number) : new_unsigned(number);
	}
	struct span bytes = (field->kind == TRACE_TEXT ? trace_text : trace_bytes)(field, payload);
	return field->kind == TRACE_TEXT
		       ? new_text(bytes.data, bytes.size)
		       : py.PyByteArray_FromStringAndSize((const char *)bytes.data, (ssize_t)bytes.size);
}

static bool handle_tracepoint(struct handlers *handlers, const struct packed_sample *sample)
{
	static const char *const common_keys[] = { "common_cpu", "common_s",	"common_ns",
						   "common_pid", "common_comm", "common_callchain" };
	const struct trace_fields *fields = sample->fields;
	struct objects *objects = &handlers->objects;
	struct known_tracepoint *known = meet_tracepoint(handlers, fields);
	if (!known)
		return py.PyErr_NoMemory();
	py_object *own = script_global(handlers, known->name),
		  *function = own ?: script_global(handlers, "trace_unhandled");
	if (!function || py.PyErr_Occurred())
		return !py.PyErr_Occurred();

	size_t count = own ? COMMON_ARGUMENTS + fields->count : UNHANDLED_ARGUMENTS;
	bool with_dict = wants_dict(known, function, count);
	struct span payload = packed_raw(sample);
	py_object *chain = new_call_chain(&handlers->maker, sample);
	py_object *arguments = py.PyTuple_New((ssize_t)(count + with_dict)), *by_name = own ? NULL : py.PyDict_New();
	py_object *common[COUNT_OF(common_keys)] = {
		new_signed(sample->cpu),
		new_unsigned(sample->time / NS_PER_SECOND),
		new_unsigned(sample->time % NS_PER_SECOND),
		new_signed(trace_common_number(fields, "common_pid", payload)),
		new_name(objects, sample->task->comm),
		chain,
	};
	if (with_dict)
		set_tuple_item(arguments, count, new_sample_dict(&handlers->maker, sample, share(chain)));
	set_tuple_item(arguments, 0, new_name(objects, known->name));
	set_tuple_item(arguments, 1, share(handlers->context.handle));
	for (size_t i = 0; i < COUNT_OF(common) + fields->count; i++) {
		const struct trace_field *field = i < COUNT_OF(common) ? NULL : &fields->list[i - COUNT_OF(common)];
		py_object *value = field ? new_field_value(field, payload) : common[i];
		if (own)
			set_tuple_item(arguments, 2 + i, value);
		else
			put(objects, by_name, field ? field->name : common_keys[i], value);
	}
	if (!own)
		set_tuple_item(arguments, 2, by_name);
	return call_with(function, arguments);
}

static bool handle_sample(struct handlers *handlers, const struct packed_sample *sample)
{
	if (sample->fields)
		return handle_tracepoint(handlers, sample);
	if (handlers->wants_tables)
		return add_sample_rows(&handlers->tables, sample);
	py_object *function = script_global(handlers, "process_event");
	if (!function)
		return !py.PyErr_Occurred();
	py_object *arguments = py.PyTuple_New(1);
	set_tuple_item(arguments, 0,
		       new_sample_dict(&handlers->maker, sample, new_call_chain(&handlers->maker, sample)));
	return call_with(function, arguments);
}

/* The arguments about virtual machines say that it is the host. */
static bool handle_switch(struct handlers *handlers, const struct packed_record *record)
{
	if (handlers->wants_tables)
		return add_switch_rows(&handlers->tables, record);
	py_object *function = script_global(handlers, "context_switch");
	bool leaves = record->misc & MISC_SWITCH_OUT, preempted = leaves && record->misc & MISC_SWITCH_OUT_PREEMPT;
	return !function ||
	       call_with(function, py.Py_BuildValue("(NiiiiiiNNii)", new_unsigned(record->time), record->cpu,
						    record->pid, record->tid, record->other_pid, record->other_tid, -1,
						    py.PyBool_FromLong(leaves), py.PyBool_FromLong(preempted), 0, -1));
}

static bool handle_throttle(struct handlers *handlers, const struct packed_record *record)
{
	return call_with(script_global(handlers, record->type == RECORD_THROTTLE ? "throttle" : "unthrottle"),
			 py.Py_BuildValue("(NNNiii)", new_unsigned(record->time), new_unsigned(record->id),
					  new_unsigned(record->stream_id), record->cpu, record->pid, record->tid));
}

static bool handle_error(struct handlers *handlers, const struct trace_error *error)
{
	return call_with(script_global(handlers, "auxtrace_error"),
			 py.Py_BuildValue("(IIiiiNNNiii)", error->type, error->code, error->cpu, error->pid, error->tid,
					  new_unsigned(error->ip), new_unsigned(error->time),
					  new_string((const char *)(error + 1)), 0, 0, 0));
}

/* They go the way of the script's own text, so that both stay in order. */
static bool write_lines(const struct parcel *parcel)
{
	py_object *text = new_text(parcel->bytes, parcel->size);
	bool written = text && py.PyFile_WriteObject(text, py.PySys_GetObject("stdout"), PY_PRINT_RAW) == 0;
	py.Py_DecRef(text);
	return written;
}

bool handle_parcel(struct handlers *handlers, const struct parcel *parcel)
{
	const void *content = parcel->bytes;
	switch (parcel->kind) {
	case PARCEL_OF_SAMPLE: {
		bool handled = handle_sample(handlers, handlers->context.sample = content);
		handlers->context.sample = NULL;
		return handled;
	}
	case PARCEL_OF_SWITCH:
		return handle_switch(handlers, content);
	case PARCEL_OF_THROTTLE:
		return handle_throttle(handlers, content);
	case PARCEL_OF_NAME:
		return !handlers->wants_tables || note_thread_name(&handlers->tables, content);
	case PARCEL_OF_ERROR:
		return handle_error(handlers, content);
	default:
		return write_lines(parcel);
	}
}

void handlers_free(struct handlers *handlers)
{
	for (size_t i = 0; i < handlers->tracepoints.capacity; i++) {
		const struct table_slot *slot = &handlers->tracepoints.slots[i];
		if (slot->used && slot->value.pointer)
			py.Py_DecRef(((struct known_tracepoint *)slot->value.pointer)->function);
	}
	py.Py_DecRef(handlers->context.handle);
	table_free(&handlers->tracepoints);
	tables_free(&handlers->tables);
	dict_maker_free(&handlers->maker);
	objects_free(&handlers->objects);
	arena_free(&handlers->arena);
}
