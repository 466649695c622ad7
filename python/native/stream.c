/*
 * A source is a stream of the library. Consumers get a wrapper of it, which looks for Ctrl-C while it waits, and calls
 * Python at the end. A pipe's one source may have several wrappers, as some consumers first ask only for the schema.
 */
#include "native.h"

#include <errno.h>
#include <stdatomic.h>

#define SOURCE "perfsift.source"
/* The Arrow PyCapsule interface gives these names. */
#define SCHEMA_CAPSULE "arrow_schema"
#define STREAM_CAPSULE "arrow_array_stream"

enum { SIGNAL_CHECK_MS = 20, HEAD_START_MS = 100 };

struct source {
	struct ArrowArrayStream stream;
	atomic_bool claimed; /* by the wrapper that first asked for a batch */
};

struct wrapper {
	PyObject *owner; /* the source's capsule */
	struct source *source;
	PyObject *at_end; /* NULL once it has been called */
	bool has_claim;
	bool stops_on_sigint;
	uint32_t interrupts; /* before it was made */
	int failure;	     /* an errno, if the wrapper failed and not its source */
	char message[sizeof(struct sift_error)];
};

static void free_source(PyObject *capsule)
{
	struct source *source = PyCapsule_GetPointer(capsule, SOURCE);
	PyThreadState *thread = PyEval_SaveThread();
	source->stream.release(&source->stream);
	PyEval_RestoreThread(thread);
	free(source);
}

PyObject *source_new(struct ArrowArrayStream *stream)
{
	struct source *source = malloc(sizeof *source);
	PyObject *capsule = source ? PyCapsule_New(source, SOURCE, free_source) : NULL;
	if (!capsule) {
		stream->release(stream);
		free(source);
		return PyErr_NoMemory();
	}
	*source = (struct source){ *stream };
	return capsule;
}

/* A consumer may have moved the contents out. */
static void free_schema(PyObject *capsule)
{
	struct ArrowSchema *schema = PyCapsule_GetPointer(capsule, SCHEMA_CAPSULE);
	if (schema->release)
		schema->release(schema);
	free(schema);
}

PyObject *source_schema(PyObject *Py_UNUSED(module), PyObject *owner)
{
	struct source *source = PyCapsule_GetPointer(owner, SOURCE);
	if (!source)
		return NULL;
	struct ArrowSchema *schema = calloc(1, sizeof *schema);
	PyObject *capsule = schema ? PyCapsule_New(schema, SCHEMA_CAPSULE, free_schema) : NULL;
	if (capsule && source->stream.get_schema(&source->stream, schema) == 0)
		return capsule;
	if (capsule)
		Py_DECREF(capsule);
	else
		free(schema);
	return PyErr_NoMemory();
}

PyObject *source_columns(PyObject *module, PyObject *owner)
{
	PyObject *capsule = source_schema(module, owner);
	if (!capsule)
		return NULL;
	const struct ArrowSchema *schema = PyCapsule_GetPointer(capsule, SCHEMA_CAPSULE);
	PyObject *names = PyTuple_New((Py_ssize_t)schema->n_children);
	for (Py_ssize_t i = 0; names && i < schema->n_children; i++) {
		PyObject *name = PyUnicode_FromString(schema->children[i]->name);
		if (!name || PyTuple_SetItem(names, i, name) < 0)
			Py_CLEAR(names);
	}
	Py_DECREF(capsule);
	return names;
}

static int fail(struct wrapper *wrapper, int number, const char *message)
{
	snprintf(wrapper->message, sizeof wrapper->message, "%s", message);
	return wrapper->failure = number;
}

/* Only a number and a message pass through a consumer. */
static int fail_with_exception(struct wrapper *wrapper)
{
	PyObject *type, *exception, *traceback;
	PyErr_Fetch(&type, &exception, &traceback);
	PyErr_NormalizeException(&type, &exception, &traceback);
	PyObject *errors = PyImport_ImportModule(ERRORS_MODULE);
	PyObject *words = errors ? PyObject_CallMethod(errors, "pass_through_consumer", "O", exception) : NULL;
	const char *text = words ? PyBytes_AsString(words) : NULL;
	fail(wrapper, ECANCELED, text ? text : "interrupted");
	PyErr_Clear();
	Py_XDECREF(words);
	Py_XDECREF(errors);
	Py_XDECREF(traceback);
	Py_DECREF(exception);
	Py_DECREF(type);
	return wrapper->failure;
}

static int wait_on_python_thread(struct wrapper *wrapper)
{
	PyGILState_STATE state = PyGILState_Ensure();
	for (bool ready = false; !ready && !wrapper->failure;) {
		PyThreadState *thread = PyEval_SaveThread();
		ready = sift_stream_wait(&wrapper->source->stream, SIGNAL_CHECK_MS);
		PyEval_RestoreThread(thread);
		if (PyErr_CheckSignals() < 0)
			fail_with_exception(wrapper);
	}
	PyGILState_Release(state);
	return wrapper->failure;
}

/* Without Python's lock: after Ctrl-C a consumer may hold that while it waits for this thread. */
static int wait_on_foreign_thread(struct wrapper *wrapper)
{
	while (!wrapper->stops_on_sigint || interrupt_count() == wrapper->interrupts)
		if (sift_stream_wait(&wrapper->source->stream, SIGNAL_CHECK_MS))
			return 0;
	/* The consumer's main thread should meet the signal before it meets this failure. */
	usleep(HEAD_START_MS * 1000);
	return fail(wrapper, ECANCELED, "interrupted");
}

static int call_at_end(struct wrapper *wrapper)
{
	PyGILState_STATE state = PyGILState_Ensure();
	PyObject *result = PyObject_CallNoArgs(wrapper->at_end);
	if (!result)
		fail_with_exception(wrapper);
	Py_XDECREF(result);
	Py_CLEAR(wrapper->at_end);
	PyGILState_Release(state);
	return wrapper->failure;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *batch)
{
	struct wrapper *wrapper = stream->private_data;
	batch->release = NULL;
	if (!wrapper->has_claim && atomic_exchange(&wrapper->source->claimed, true))
		return fail(wrapper, EINVAL, "a pipe can be read only once");
	wrapper->has_claim = true;
	if (wrapper->failure ||
	    (PyGILState_GetThisThreadState() ? wait_on_python_thread(wrapper) : wait_on_foreign_thread(wrapper)))
		return wrapper->failure;
	int status = wrapper->source->stream.get_next(&wrapper->source->stream, batch);
	return status || batch->release || !wrapper->at_end ? status : call_at_end(wrapper);
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema)
{
	struct wrapper *wrapper = stream->private_data;
	return wrapper->source->stream.get_schema(&wrapper->source->stream, schema);
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
	struct wrapper *wrapper = stream->private_data;
	return wrapper->failure ? wrapper->message : wrapper->source->stream.get_last_error(&wrapper->source->stream);
}

static int free_wrapper(void *context)
{
	struct wrapper *wrapper = context;
	Py_XDECREF(wrapper->at_end);
	Py_DECREF(wrapper->owner);
	free(wrapper);
	return 0;
}

/* A consumer's static objects may outlive the interpreter, and its threads should not wait for Python's lock. */
static void release_wrapper(struct ArrowArrayStream *stream)
{
	struct wrapper *wrapper = stream->private_data;
	stream->release = NULL;
	if (!Py_IsInitialized() || (!PyGILState_GetThisThreadState() && Py_AddPendingCall(free_wrapper, wrapper) == 0))
		return;
	PyGILState_STATE state = PyGILState_Ensure();
	free_wrapper(wrapper);
	PyGILState_Release(state);
}

static void free_stream(PyObject *capsule)
{
	struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, STREAM_CAPSULE);
	if (stream->release)
		stream->release(stream);
	free(stream);
}

PyObject *source_export(PyObject *Py_UNUSED(module), PyObject *arguments)
{
	PyObject *owner, *at_end;
	struct source *source;
	int stops_on_sigint;
	if (!PyArg_ParseTuple(arguments, "OOp", &owner, &at_end, &stops_on_sigint) ||
	    !(source = PyCapsule_GetPointer(owner, SOURCE)))
		return NULL;
	struct wrapper *wrapper = malloc(sizeof *wrapper);
	struct ArrowArrayStream *stream = malloc(sizeof *stream);
	PyObject *capsule = wrapper && stream ? PyCapsule_New(stream, STREAM_CAPSULE, free_stream) : NULL;
	if (!capsule) {
		free(wrapper);
		free(stream);
		return PyErr_NoMemory();
	}
	if (stops_on_sigint)
		watch_interrupts();
	*wrapper = (struct wrapper){ Py_NewRef(owner), source,		 Py_NewRef(at_end), false,
				     stops_on_sigint,  interrupt_count() };
	*stream = (struct ArrowArrayStream){ get_schema, get_next, get_last_error, release_wrapper, wrapper };
	return capsule;
}
