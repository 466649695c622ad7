#include "scripting/context_module.h"

#include "resolve/source_text.h"

/* Python hands its functions no pointer of ours but through another object. */
static struct script_context *current;

static py_object *common_field(py_object *arguments, const char *name)
{
	py_object *handle;
	if (!py.PyArg_ParseTuple(arguments, "O", &handle))
		return NULL;
	const struct packed_sample *sample = current->sample;
	return new_signed(sample && sample->fields ? trace_common_number(sample->fields, name, packed_raw(sample))
						   : -1);
}

static py_object *common_pc(py_object *self, py_object *arguments)
{
	(void)self;
	return common_field(arguments, "common_preempt_count");
}

static py_object *common_flags(py_object *self, py_object *arguments)
{
	(void)self;
	return common_field(arguments, "common_flags");
}

static py_object *common_lock_depth(py_object *self, py_object *arguments)
{
	(void)self;
	return common_field(arguments, "common_lock_depth");
}

static py_object *sample_instruction(py_object *self, py_object *arguments)
{
	(void)self, (void)arguments;
	const struct packed_sample *sample = current->sample;
	const struct known_instruction *instruction;
	struct sift_error err;
	if (!sample)
		return new_none();
	if (read_instruction_of(&current->instructions, sample->frame, sample->instruction_set, &instruction, &err) !=
	    SIFT_OK) {
		py.PyErr_SetString(*py.PyExc_OSError, err.message);
		return NULL;
	}
	return instruction->bytes.size ? new_bytes(instruction->bytes) : new_none();
}

static py_object *text_or_none(const char *text)
{
	return text ? new_text(text, strlen(text)) : new_none();
}

static struct source_line line_of_sample(void)
{
	struct source_line source =
		current->sample ? frame_source_line(current->sample->frame) : (struct source_line){ 0 };
	return source.path ? source : (struct source_line){ 0 };
}

static py_object *sample_line(py_object *self, py_object *arguments)
{
	(void)self, (void)arguments;
	struct source_line source = line_of_sample();
	return py.Py_BuildValue("(NI)", text_or_none(source.path), source.line);
}

static py_object *sample_source(py_object *self, py_object *arguments)
{
	(void)self, (void)arguments;
	struct source_line source = line_of_sample();
	const char *text = NULL;
	if (source.line) {
		const struct frame *frame = current->sample->frame;
		const struct source_file *file =
			find_source_file(&current->sources, frame->object, frame->address, source.path);
		if (!file)
			return py.PyErr_NoMemory();
		text = source.line <= file->lines.count ? file->lines.items[source.line - 1] : NULL;
	}
	return py.Py_BuildValue("(NIN)", text_or_none(source.path), source.line, text_or_none(text));
}

/* Gives 0 if they are taken, 1 if the command line has its own, and -1 if they are wrong or too late. */
static py_object *set_itrace_options(py_object *self, py_object *arguments)
{
	(void)self;
	py_object *handle;
	const char *letters;
	struct sift_error ignored;
	if (!py.PyArg_ParseTuple(arguments, "Os", &handle, &letters))
		return NULL;
	if (!current->itrace || current->itrace->given)
		return new_signed(current->itrace ? 1 : -1);
	struct itrace itrace = *current->itrace;
	if (itrace_parse(letters, &itrace, &ignored) != SIFT_OK)
		return new_signed(-1);
	/* Scripts ask for PEBS records and event trace in case there are any, and we decode neither. */
	itrace.letters &= ~(BIT('o' - 'A') | BIT('I' - 'A'));
	*current->itrace = itrace;
	return new_signed(0);
}

static py_object *get_setting(py_object *self, py_object *arguments)
{
	(void)self;
	const char *key;
	if (!py.PyArg_ParseTuple(arguments, "s", &key))
		return NULL;
	const struct setting *setting = config_find(current->config, key);
	return text_or_none(setting ? setting->value : NULL);
}

static struct py_method methods[] = {
	{ "common_pc", common_pc, PY_VARIABLE_ARGUMENTS, "The tracepoint's preemption count." },
	{ "common_flags", common_flags, PY_VARIABLE_ARGUMENTS, "The tracepoint's interrupt flags." },
	{ "common_lock_depth", common_lock_depth, PY_VARIABLE_ARGUMENTS, "The tracepoint's lock depth." },
	{ "perf_sample_insn", sample_instruction, PY_VARIABLE_ARGUMENTS, "The instruction's bytes, or None." },
	{ "perf_sample_srcline", sample_line, PY_VARIABLE_ARGUMENTS, "The source file and the line's number." },
	{ "perf_sample_srccode", sample_source, PY_VARIABLE_ARGUMENTS, "Those, and the line's text." },
	{ "perf_set_itrace_options", set_itrace_options, PY_VARIABLE_ARGUMENTS, "Gives --itrace a default." },
	{ "perf_config_get", get_setting, PY_VARIABLE_ARGUMENTS, "A value of the configuration, or None." },
};

void add_context_module(struct script_context *context, struct objects *objects)
{
	current = context;
	py_object *module = py.PyImport_AddModule("perf_trace_context");
	py_object *names = module ? py.PyModule_GetDict(module) : NULL;
	for (size_t i = 0; i < COUNT_OF(methods); i++)
		put(objects, names, methods[i].name, py.PyCFunction_NewEx(&methods[i], NULL, NULL));
	context->handle = py.PyCapsule_New(context, NULL, NULL);
	put(objects, names, "perf_script_context", share(context->handle));
}

void script_context_free(struct script_context *context)
{
	instruction_reader_free(&context->instructions);
	source_files_free(&context->sources);
}
