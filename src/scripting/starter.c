#include "scripting/starter.h"

#include <ctype.h>

#include "tracepoint/tracepoints.h"

static const char opening[] =
	"# A first script, from `perfsift script -g python`. Run it with `perfsift script -s perf-script.py`.\n"
	"# perf_trace_context tells more about the current sample: try help(perf_trace_context).\n"
	"import perf_trace_context\n"
	"\n\n"
	"def trace_begin():\n"
	"    print(\"in trace_begin\")\n"
	"\n\n"
	"def trace_end():\n"
	"    print(\"in trace_end\")\n"
	"\n\n"
	"def show(name, sample, fields):\n"
	"    numbers = sample[\"sample\"]\n"
	"    seconds, nanoseconds = divmod(numbers[\"time\"], 10**9)\n"
	"    print(f\"{name:20} {seconds:5}.{nanoseconds:09} {numbers['tid']:8} {sample['comm']:20}\",\n"
	"          \", \".join(f\"{key}={value}\" for key, value in fields.items()))\n"
	"    for frame in sample[\"callchain\"]:\n"
	"        function = frame[\"sym\"][\"name\"] if \"sym\" in frame else \"[unknown]\"\n"
	"        print(f\"\\t[{frame['ip']:x}] {function} ({frame.get('dso', '[unknown]')})\")\n"
	"\n\n"
	"# Every sample but those of tracepoints.\n"
	"def process_event(sample):\n"
	"    show(sample[\"ev_name\"], sample, {\"period\": sample[\"sample\"][\"period\"], \"symbol\": "
	"sample.get(\"symbol\")})\n"
	"\n\n"
	"# The tracepoints that have no function below.\n"
	"def trace_unhandled(event_name, context, fields, perf_sample_dict):\n"
	"    show(event_name, perf_sample_dict, {key: fields[key] for key in fields if not "
	"key.startswith(\"common_\")})\n";

/* Python's keywords, and the names that a handler uses itself. */
static const char taken_names[] =
	" False None True and as assert async await break class continue def del elif else except finally for from"
	" global if import in is lambda nonlocal not or pass raise return try while with yield __debug__ show"
	" event_name context common_cpu common_secs common_nsecs common_pid common_comm common_callchain"
	" perf_sample_dict ";

/* Nothing else from a recording may become code. */
static bool is_identifier(const char *name)
{
	for (const char *at = name; *at; at++)
		if (!isalnum((uint8_t)*at) && *at != '_')
			return false;
	return *name && !isdigit((uint8_t)*name);
}

static bool is_taken(const struct trace_fields *fields, size_t index)
{
	const char *name = fields->list[index].name;
	for (const char *at = taken_names; (at = strstr(at + 1, name));)
		if (at[-1] == ' ' && at[strlen(name)] == ' ')
			return true;
	return trace_field_named(fields, name) != &fields->list[index];
}

static void print_argument(struct out *out, const struct trace_fields *fields, size_t index)
{
	out_text(out, fields->list[index].name);
	if (is_taken(fields, index))
		out_printf(out, "_%zu", index);
}

static void print_handler(struct out *out, const struct trace_fields *fields)
{
	bool can_be_named = is_identifier(fields->system) && is_identifier(fields->name);
	for (size_t i = 0; i < fields->count; i++)
		can_be_named &= is_identifier(fields->list[i].name);
	if (!can_be_named)
		return;
	out_printf(out,
		   "\n\ndef %s__%s(\n        event_name, context, common_cpu, common_secs, common_nsecs, common_pid, "
		   "common_comm, common_callchain,\n        ",
		   fields->system, fields->name);
	for (size_t i = 0; i < fields->count; i++) {
		print_argument(out, fields, i);
		out_text(out, ", ");
	}
	out_text(out, "perf_sample_dict):\n    show(event_name, perf_sample_dict, {\n");
	for (size_t i = 0; i < fields->count; i++) {
		out_printf(out, "        \"%s\": ", fields->list[i].name);
		print_argument(out, fields, i);
		out_text(out, ",\n");
	}
	out_text(out, "    })\n");
}

enum sift_status print_starter_script(struct out *out, const struct recording *recording, struct sift_error *err)
{
	struct tracepoints *tracepoints = tracepoints_new(recording);
	TRY_ALLOC(tracepoints, err);
	out_text(out, opening);
	enum sift_status status = SIFT_OK;
	vec_each(event, &recording->events.list) {
		const struct tracepoint *tracepoint = NULL;
		if (status == SIFT_OK && (*event)->attr.type == EVENT_TRACEPOINT)
			status = tracepoints_find(tracepoints, *event, &tracepoint, err);
		if (status == SIFT_OK && tracepoint)
			print_handler(out, tracepoint_fields(tracepoint));
	}
	tracepoints_free(tracepoints);
	return status;
}
