#include "cli/commands.h"
#include "file/event_name.h"
#include "file/tracing_data.h"
#include "text/attr_listing.h"
#include "text/event_group.h"

struct evlist_options {
	bool frequency, groups, verbose, trace_fields;
	const struct tracing_data *formats;
};

/* perf lists a pipe's events before their names arrive. We follow it where the attr alone says what the event is. */
static void print_name(struct out *out, const struct recording *recording, const struct event *event)
{
	bool generic = event->attr.type == EVENT_HARDWARE || event->attr.type == EVENT_SOFTWARE ||
		       event->attr.type == EVENT_HW_CACHE;
	if (recording->piped && generic)
		print_default_event_name(out, &event->attr);
	else
		out_name(out, event->name, 0);
}

/* A field is declared as in C: "field:char name[16];". Those that all tracepoints have are left out. */
static void print_trace_fields(struct out *out, const struct trace_format *format)
{
	static const char label[] = "\tfield:";
	const char *separator = " trace_fields: ";
	const char *at = format ? (const char *)format->text.data : "", *end = at + (format ? format->text.size : 0);
	while ((at = memmem(at, (size_t)(end - at), label, strlen(label)))) {
		const char *name_end = memchr(at, ';', (size_t)(end - at));
		if (!name_end)
			break;
		if (name_end[-1] == ']')
			name_end = memrchr(at, '[', (size_t)(name_end - at)) ?: name_end;
		for (at = name_end; !strchr(" *:", at[-1]);)
			at--;
		if (!starts_with(at, "common_")) {
			out_text(out, separator);
			out_name_bytes(out, at, (size_t)(name_end - at));
			separator = ",";
		}
	}
	if (*separator != ',')
		out_text(out, " (no trace field)");
}

static void print_event(struct out *out, const struct recording *recording, const struct event *event,
			const struct evlist_options *options)
{
	if (options->groups && event->leader != event)
		return;
	if (options->groups && event->group_size > 1)
		print_event_group(out, &recording->events, event);
	else
		print_name(out, recording, event);

	if (options->verbose) {
		print_attr(out, &event->attr, event->name, ATTR_STYLE_EVLIST);
	} else if (options->frequency) {
		out_text(out, attr_has(&event->attr, ATTR_FREQ) ? ": sample_freq=" : ": sample_period=");
		out_unsigned(out, event->attr.sample_period, 0);
	}
	if (options->trace_fields) {
		out_char(out, options->verbose || options->frequency ? ',' : ':');
		if (event->attr.type == EVENT_TRACEPOINT)
			print_trace_fields(out, tracing_data_find(options->formats, event->attr.config));
		else
			out_text(out, " (not a tracepoint)");
	}
	out_char(out, '\n');
}

static void print_events(struct out *out, const struct recording *recording, const struct evlist_options *options)
{
	bool has_tracepoint = false, has_group = false;
	vec_each(event, &recording->events.list) {
		print_event(out, recording, *event, options);
		has_tracepoint |= (*event)->attr.type == EVENT_TRACEPOINT;
		has_group |= (*event)->leader != *event;
	}
	if (has_tracepoint && !options->trace_fields)
		out_text(out, "# Tip: use 'perf evlist --trace-fields' to show fields for tracepoint events\n");
	if (has_group && !options->groups)
		out_text(out, "# Tip: use 'perf evlist -g' to show group information\n");
}

enum sift_status command_evlist(struct run *run, int argc, char **argv, struct sift_error *err)
{
	struct evlist_options options = { 0 };
	const struct flag flags[] = {
		{ FLAG_GROUP, .target = run->input_flags },
		{ FLAG_SWITCH, 'F', "freq", &options.frequency, NULL, "show each event's frequency or period" },
		{ FLAG_SWITCH, 'g', "group", &options.groups, NULL, "show the events of a group together" },
		{ FLAG_SWITCH, 'v', "verbose", &options.verbose, NULL, "show every field of the attr that is set" },
		{ FLAG_SWITCH, 0, "trace-fields", &options.trace_fields, NULL, "show the fields of each tracepoint" },
		{ 0 },
	};
	const struct syntax syntax = {
		.usage = "evlist [FLAGS]",
		.examples = "  perfsift evlist -v -i perf.data\n",
		.flags = flags,
	};
	TRY(parse_flags(&syntax, argc, argv, &run->out, err));
	if (options.groups && (options.verbose || options.frequency || options.trace_fields))
		return fail(err, SIFT_INVALID, "--group cannot be combined with other flags");
	TRY(run_open(run, err));
	AUTO(tracing_data_free) struct tracing_data formats = { 0 };
	if (options.trace_fields)
		TRY(tracing_data_read(run->recording, &formats, err));
	options.formats = &formats;
	print_events(&run->out, run->recording, &options);
	return SIFT_OK;
}
