#include "scripting/python.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>

#include "base/mailbox.h"
#include "scripting/handlers.h"

/* For Py_CompileString(). */
enum { PY_FILE_INPUT = 257 };
/* Signal handlers of the script wait no longer for a live recording. */
#define PATIENCE (NS_PER_SECOND / 20)

struct python {
	struct python_options options;
	struct handlers handlers;
};

/* It gets `arguments`, and leaves the script's `code`. Compiling the bytes honours their coding line. */
static const char prologue[] = "import os, sys\n"
			       "sys.argv = arguments\n"
			       "sys.path.insert(0, os.path.dirname(os.path.realpath(arguments[0])))\n"
			       "sys.modules['__main__'].__file__ = arguments[0]\n"
			       "code = compile(source, arguments[0], 'exec')\n";

/* As Python itself does, a status that is no number is printed. */
static int take_exit_status(void)
{
	py_object *type, *value, *traceback;
	py.PyErr_Fetch(&type, &value, &traceback);
	py.PyErr_NormalizeException(&type, &value, &traceback);
	py_object *code = value ? py.PyObject_GetAttrString(value, "code") : NULL, *none = new_none();
	int status = code && code != none ? (int)py.PyLong_AsLong(code) : 0;
	if (code && py.PyErr_Occurred()) {
		py.PyErr_Clear();
		py_object *newline = new_text("\n", 1);
		py.PyFile_WriteObject(code, py.PySys_GetObject("stderr"), PY_PRINT_RAW);
		py.PyFile_WriteObject(newline, py.PySys_GetObject("stderr"), PY_PRINT_RAW);
		py.Py_DecRef(newline);
		status = EXIT_FAILURE;
	}
	py.PyErr_Clear();
	py_object *held[] = { type, value, traceback, code, none };
	for (size_t i = 0; i < COUNT_OF(held); i++)
		py.Py_DecRef(held[i]);
	return status;
}

static bool has_lost_reader(int fd)
{
	struct pollfd state = { fd };
	return poll(&state, 1, 0) > 0 && state.revents & POLLERR;
}

/* What the raised exception, if any, means for the run. */
static enum sift_status check_script(const struct python *python, struct sift_error *err)
{
	if (!py.PyErr_Occurred())
		return SIFT_OK;
	if (py.PyErr_ExceptionMatches(*py.PyExc_SystemExit)) {
		*python->options.exit_status = take_exit_status();
		return SIFT_CANCELLED;
	}
	/* `| head` ends a script as quietly as it ends any other command. */
	if (py.PyErr_ExceptionMatches(*py.PyExc_BrokenPipeError) && has_lost_reader(STDOUT_FILENO)) {
		signal(SIGPIPE, SIG_DFL);
		raise(SIGPIPE);
	}
	py.PyErr_Print();
	return fail(err, SIFT_IO, "the script %s failed", python->options.path);
}

static py_object *new_arguments(const struct python_options *options)
{
	size_t count = 0;
	while (options->arguments[count])
		count++;
	py_object *list = py.PyList_New((ssize_t)count + 1);
	for (size_t i = 0; i <= count; i++)
		set_list_item(list, i, py.PyUnicode_DecodeFSDefault(i ? options->arguments[i - 1] : options->path));
	return list;
}

static void run_code(py_object *code, py_object *globals)
{
	if (code && !py.PyErr_Occurred())
		py.Py_DecRef(py.PyEval_EvalCode(code, globals, globals));
}

static void run_source(struct python *python, struct span source)
{
	struct handlers *handlers = &python->handlers;
	py_object *names = py.PyDict_New(), *code = py.Py_CompileString(prologue, "<perfsift>", PY_FILE_INPUT);
	put(&handlers->objects, names, "__builtins__", share(script_global(handlers, "__builtins__")));
	put(&handlers->objects, names, "arguments", new_arguments(&python->options));
	put(&handlers->objects, names, "source", new_bytes(source));
	run_code(code, names);
	py_object *key = py.PyErr_Occurred() ? NULL : borrow_name(&handlers->objects, "code");
	run_code(key ? py.PyDict_GetItem(names, key) : NULL, handlers->globals);
	py.Py_DecRef(code);
	py.Py_DecRef(names);
}

static bool is_set(struct handlers *handlers, const char *name)
{
	py_object *value = script_global(handlers, name);
	return value && py.PyObject_IsTrue(value) > 0;
}

static void set_up_handlers(struct handlers *handlers, const struct python_options *options)
{
	py_object *module = py.PyImport_AddModule("__main__");
	handlers->globals = handlers->tables.globals = module ? py.PyModule_GetDict(module) : NULL;
	handlers->maker.objects = handlers->tables.objects = &handlers->objects;
	handlers->maker.with_lines = !options->session->symbols.without_inlines;
	handlers->context.itrace = &options->session->itrace;
	handlers->context.config = options->config;
	handlers->context.sources.search.symfs = options->session->symbols.symfs;
	add_context_module(&handlers->context, &handlers->objects);
}

static enum sift_status begin_tables(struct python *python, struct sift_error *err)
{
	struct handlers *handlers = &python->handlers;
	handlers->tables.with_call_paths = is_set(handlers, "perf_db_export_callchains");
	if (is_set(handlers, "perf_db_export_calls"))
		return fail(err, SIFT_UNSUPPORTED, "%s sets perf_db_export_calls, and perfsift has no table of calls",
			    python->options.path);
	add_branch_type_rows(&handlers->tables);
	return check_script(python, err);
}

enum sift_status python_start(const struct python_options *options, struct python **made, struct sift_error *err)
{
	AUTO_BLOB struct blob source = read_file_or_pipe(options->path);
	if (!source.data)
		return fail(err, SIFT_IO, "cannot read the script %s: %m", options->path);
	TRY(load_python(err));
	struct python *python = *made = calloc(1, sizeof *python);
	TRY_ALLOC(python, err);
	python->options = *options;
	struct handlers *handlers = &python->handlers;

	py.Py_InitializeEx(true);
	set_up_handlers(handlers, options);
	TRY(check_script(python, err));
	run_source(python, blob_span(source));
	TRY(check_script(python, err));
	put(&handlers->objects, handlers->globals, "perf_script_context", share(handlers->context.handle));
	call_plain_handler(handlers, "trace_begin");
	handlers->context.itrace = NULL;
	TRY(check_script(python, err));
	handlers->wants_tables = is_set(handlers, "perf_db_export_mode");
	return handlers->wants_tables ? begin_tables(python, err) : SIFT_OK;
}

struct reading {
	struct script_options options;
	const struct recording *recording;
	struct session *session;
	const struct session_options *session_options;
	struct mailbox mailbox;
	enum sift_status status;
	struct sift_error err;
};

static void *read_recording(void *context)
{
	struct reading *reading = context;
	AUTO(out_free) struct out unused = { 0 };
	reading->status = print_script(&unused, &reading->options, reading->recording, reading->session,
				       reading->session_options, &reading->err);
	mailbox_close(&reading->mailbox);
	return NULL;
}

/* Signals are the script's. */
static bool start_reading(struct reading *reading, pthread_t *thread)
{
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	errno = pthread_create(thread, NULL, read_recording, reading);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return !errno;
}

/* Until the end, or an exception. */
static void handle_parcels(struct handlers *handlers, struct mailbox *mailbox)
{
	AUTO(out_free) struct out parcels = { 0 };
	for (bool goes_on = true; goes_on;) {
		/* The script's own threads run meanwhile. */
		void *thread = py.PyEval_SaveThread();
		goes_on = mailbox_receive(mailbox, PATIENCE, &parcels);
		py.PyEval_RestoreThread(thread);
		if (py.PyErr_CheckSignals() != 0)
			return;
		size_t at = 0;
		for (const struct parcel *parcel; (parcel = next_parcel(&parcels, &at));)
			if (!handle_parcel(handlers, parcel))
				return;
	}
}

static enum sift_status handle_recording(struct python *python, struct reading *reading, struct sift_error *err)
{
	pthread_t thread;
	if (!start_reading(reading, &thread))
		return fail(err, SIFT_NO_MEMORY, "cannot start a thread: %m");
	handle_parcels(&python->handlers, &reading->mailbox);
	mailbox_close(&reading->mailbox);
	/* As in perf, Ctrl-C ends the samples, and the script still gives its result. */
	if (py.PyErr_Occurred() && py.PyErr_ExceptionMatches(*py.PyExc_KeyboardInterrupt))
		py.PyErr_Clear();
	enum sift_status status = check_script(python, err);
	pthread_join(thread, NULL);
	TRY(status);
	if (reading->status != SIFT_OK && reading->status != SIFT_CANCELLED) {
		*err = reading->err;
		return reading->status;
	}
	call_plain_handler(&python->handlers, "trace_end");
	return check_script(python, err);
}

enum sift_status python_run(struct python *python, const struct script_options *options,
			    const struct recording *recording, struct session *session, struct sift_error *err)
{
	uint32_t jobs = session_jobs(session);
	AUTO_FREE struct script_packer *packers = calloc(jobs, sizeof *packers);
	struct tracepoints *tracepoints = packers ? tracepoints_new(recording) : NULL;
	TRY_ALLOC(tracepoints, err);
	const struct handlers *handlers = &python->handlers;
	bool with_paths = handlers->wants_tables && handlers->tables.with_call_paths;
	for (uint32_t i = 0; i < jobs; i++)
		packers[i] = (struct script_packer){ tracepoints, !python->options.session->max_stack, with_paths };

	struct reading reading = { *options, recording, session, python->options.session, MAILBOX_EMPTY };
	reading.options.handler = &(struct consumer){ packers,
						      sizeof *packers,
						      pack_for_script,
						      pack_record_for_script,
						      .take = mailbox_send,
						      .take_context = &reading.mailbox };
	enum sift_status status = handle_recording(python, &reading, err);
	mailbox_free(&reading.mailbox);
	for (uint32_t i = 0; i < jobs; i++)
		packer_free(&packers[i]);
	tracepoints_free(tracepoints);
	return status;
}

enum sift_status python_end(struct python *python, enum sift_status status, struct sift_error *err)
{
	if (!python)
		return status;
	handlers_free(&python->handlers);
	if (py.Py_FinalizeEx() != 0 && (status == SIFT_OK || status == SIFT_CANCELLED))
		status = fail(err, SIFT_IO, "cannot write the output of the script %s", python->options.path);
	script_context_free(&python->handlers.context);
	free(python);
	return status;
}
