#include "cli/commands.h"
#include "file/event_name.h"
#include "text/attr_listing.h"
#include "text/event_group.h"

struct evlist_options {
	bool frequency, groups, verbose;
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
	if (has_tracepoint)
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
		{ 0 },
	};
	const struct syntax syntax = {
		.usage = "evlist [FLAGS]",
		.examples = "perfsift evlist -v -i perf.data\n",
		.flags = flags,
	};
	TRY(parse_flags(&syntax, argc, argv, &run->out, err));
	if (options.groups && (options.verbose || options.frequency))
		return fail(err, SIFT_INVALID, "--group cannot be combined with --verbose or --freq");
	TRY(run_open(run, err));
	print_events(&run->out, run->recording, &options);
	return SIFT_OK;
}
