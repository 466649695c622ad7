#include "analysis/stacks/collapsed.h"

static bool outranks(const struct collapsed *collapsed, const struct collapsed_event *event,
		     const struct collapsed_event *earlier)
{
	if (collapsed->options.waits_beside && (event->wall_clock || earlier->wall_clock))
		return !event->wall_clock;
	return event->wall_clock == EVENT_OF_STRETCHES ||
	       (earlier->traced && event->traced && event->period >= earlier->period);
}

const struct collapsed_event *collapsed_main_event(const struct collapsed *collapsed)
{
	const struct collapsed_event *chosen = NULL;
	vec_each(event, &collapsed->events)
		if (event->samples && (!chosen || outranks(collapsed, event, chosen)))
			chosen = event;
	return chosen;
}

void collapsed_free(struct collapsed *collapsed)
{
	vec_free(&collapsed->inputs);
	vec_free(&collapsed->events);
	interner_free(&collapsed->event_names);
	interner_free(&collapsed->threads);
	interner_free(&collapsed->binaries);
	interner_free(&collapsed->functions);
	interner_free(&collapsed->locations);
	interner_free(&collapsed->stacks);
	vec_free(&collapsed->counts);

	time_slots_free(&collapsed->slots);
	interner_free(&collapsed->texts);
	out_free(&collapsed->scratch);
}

void print_collapsed_function(struct out *out, const struct collapsed *collapsed, uint32_t function)
{
	const struct collapsed_function *named = collapsed_function_at(collapsed, function);
	const char *name = named->name ? named->name : collapsed_binary_at(collapsed, named->binary)->short_name;
	bool bracket = !named->name && name[0] != '[';
	out_text(out, bracket ? "[" : "");
	out_text(out, name);
	out_text(out, bracket ? "]" : "");
}
