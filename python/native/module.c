#include "native.h"

#define HANDLE "perfsift.recording"

static PyObject *raise_failure(enum sift_status status, const struct sift_error *err)
{
	PyObject *errors = PyImport_ImportModule(ERRORS_MODULE);
	if (errors) {
		Py_XDECREF(PyObject_CallMethod(errors, "raise_failure", "iy", (int)status, err->message));
		Py_DECREF(errors);
	}
	return NULL;
}

static void close_handle(PyObject *handle)
{
	sift_close(PyCapsule_GetPointer(handle, HANDLE));
}

/* For "O&": bytes, or None for NULL. */
static int to_text(PyObject *object, const char **text)
{
	*text = NULL;
	return object == Py_None || PyBytes_AsStringAndSize(object, (char **)text, NULL) == 0;
}

static int to_recording(PyObject *handle, struct sift_recording **recording)
{
	return (*recording = PyCapsule_GetPointer(handle, HANDLE)) != NULL;
}

static PyObject *open_recording(PyObject *Py_UNUSED(module), PyObject *arguments)
{
	const char *path;
	struct sift_options options = { .size = sizeof options };
	int inlines, demangle, cache;
	if (!PyArg_ParseTuple(arguments, "yO&O&O&O&Ippp", &path, to_text, &options.symfs, to_text, &options.kallsyms,
			      to_text, &options.vmlinux, to_text, &options.buildid_dir, &options.max_stack, &inlines,
			      &demangle, &cache))
		return NULL;
	options.flags =
		(inlines ? SIFT_INLINE : 0) | (demangle ? 0 : SIFT_KEEP_MANGLED) | (cache ? SIFT_INDEX_CACHE : 0);
	struct sift_recording *recording;
	struct sift_error err;
	PyThreadState *thread = PyEval_SaveThread();
	enum sift_status status = sift_open(path, &options, &recording, &err);
	PyEval_RestoreThread(thread);
	if (status != SIFT_OK)
		return raise_failure(status, &err);
	PyObject *handle = PyCapsule_New(recording, HANDLE, close_handle);
	if (!handle)
		sift_close(recording);
	return handle;
}

/* Takes the item over. If either is NULL or it fails, the list is freed and becomes NULL. */
static void append(PyObject **list, PyObject *item)
{
	if (*list && (!item || PyList_Append(*list, item) < 0))
		Py_CLEAR(*list);
	Py_XDECREF(item);
}

static PyObject *header_of(PyObject *Py_UNUSED(module), PyObject *handle)
{
	struct sift_recording *recording;
	if (!to_recording(handle, &recording))
		return NULL;
	const struct sift_header *header = sift_get_header(recording);
	PyObject *words = PyList_New(0);
	for (const char *const *word = header->command_line; words && *word; word++)
		append(&words, PyBytes_FromString(*word));
	return Py_BuildValue("[yyyyyy]N[IIKKKK]", header->hostname, header->os_release, header->recorder_version,
			     header->arch, header->cpu_description, header->cpu_id, words, header->cpus_online,
			     header->cpus_available, header->memory, header->first_time, header->last_time,
			     header->wall_clock_offset);
}

static PyObject *events_of(PyObject *Py_UNUSED(module), PyObject *handle)
{
	struct sift_recording *recording;
	PyObject *events = to_recording(handle, &recording) ? PyList_New(0) : NULL;
	const struct sift_event *event;
	for (size_t i = 0; events && (event = sift_get_event(recording, i)); i++)
		append(&events, Py_BuildValue("yIKKKKI", event->name, event->type, event->config, event->sample_type,
					      event->period, event->frequency, event->leader));
	return events;
}

static PyObject *notes_of(PyObject *Py_UNUSED(module), PyObject *handle)
{
	struct sift_recording *recording;
	PyObject *warnings = to_recording(handle, &recording) ? PyList_New(0) : NULL;
	const char *text;
	for (size_t i = 0; warnings && (text = sift_warning(recording, i)); i++)
		append(&warnings, PyBytes_FromString(text));
	return warnings ? Py_BuildValue("NN", warnings, PyBool_FromLong(sift_damaged(recording))) : NULL;
}

/* Of a tuple of bytes, with NULL at the end. Free it with PyMem_Free(). */
static const char **list_texts(PyObject *tuple)
{
	Py_ssize_t count = PyTuple_Size(tuple);
	const char **texts = count < 0 ? NULL : PyMem_Calloc((size_t)count + 1, sizeof *texts);
	if (count >= 0 && !texts)
		PyErr_NoMemory();
	for (Py_ssize_t i = 0; texts && i < count; i++) {
		if (!to_text(PyTuple_GetItem(tuple, i), &texts[i])) {
			PyMem_Free(texts);
			texts = NULL;
		}
	}
	return texts;
}

static PyObject *samples_of(PyObject *Py_UNUSED(module), PyObject *arguments)
{
	struct sift_recording *recording;
	struct sift_query query = { .size = sizeof query };
	PyObject *names;
	const char **columns = NULL;
	if (!PyArg_ParseTuple(arguments, "O&OO&O&O&O&O&O&O&O&O&IIK", to_recording, &recording, &names, to_text,
			      &query.event, to_text, &query.comms, to_text, &query.dsos, to_text, &query.symbols,
			      to_text, &query.pid, to_text, &query.tid, to_text, &query.cpu, to_text, &query.time,
			      to_text, &query.itrace, &query.wall_clock, &query.jobs, &query.batch_rows) ||
	    (names != Py_None && !(query.columns = columns = list_texts(names))))
		return NULL;
	struct ArrowArrayStream stream;
	struct sift_error err;
	enum sift_status status = sift_samples(recording, &query, &stream, &err);
	PyMem_Free(columns);
	return status == SIFT_OK ? source_new(&stream) : raise_failure(status, &err);
}

static PyObject *machine_table(PyObject *handle, __typeof__(sift_threads) *call)
{
	struct sift_recording *recording;
	if (!to_recording(handle, &recording))
		return NULL;
	struct ArrowArrayStream stream;
	struct sift_error err;
	enum sift_status status = call(recording, &stream, &err);
	return status == SIFT_OK ? source_new(&stream) : raise_failure(status, &err);
}

static PyObject *threads_of(PyObject *Py_UNUSED(module), PyObject *handle)
{
	return machine_table(handle, sift_threads);
}

static PyObject *maps_of(PyObject *Py_UNUSED(module), PyObject *handle)
{
	return machine_table(handle, sift_maps);
}

static PyObject *version(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
	return PyUnicode_FromString(sift_version());
}

static PyMethodDef functions[] = {
	{ "version", version, METH_NOARGS },
	{ "open", open_recording, METH_VARARGS },
	{ "header", header_of, METH_O },
	{ "events", events_of, METH_O },
	{ "notes", notes_of, METH_O },
	{ "samples", samples_of, METH_VARARGS },
	{ "threads", threads_of, METH_O },
	{ "maps", maps_of, METH_O },
	{ "columns", source_columns, METH_O },
	{ "schema", source_schema, METH_O },
	{ "export", source_export, METH_VARARGS },
	{ 0 },
};

PyMODINIT_FUNC PyInit__native(void)
{
	static PyModuleDef module = { PyModuleDef_HEAD_INIT, "perfsift._native", .m_methods = functions };
	return PyModule_Create(&module);
}
