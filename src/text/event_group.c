#include "text/event_group.h"

void print_event_group(struct out *out, const struct events *events, const struct event *leader)
{
	if (leader->group_name)
		out_name(out, leader->group_name, 0);
	for (uint32_t member = 0; member < leader->group_size; member++) {
		out_char(out, member ? ',' : '{');
		out_name(out, events->list.items[leader->index + member]->name, 0);
	}
	out_char(out, '}');
}

void print_event_among(struct out *out, const struct event *event, size_t place, size_t count, bool as_recorded)
{
	bool braces = as_recorded && event->leader->group_size > 1;
	if (braces && !place) {
		out_name(out, event->leader->group_name ? event->leader->group_name : "anon group", 0);
		out_text(out, " { ");
	}
	out_text(out, place ? ", " : "");
	out_name(out, event->name, 0);
	out_text(out, braces && place + 1 == count ? " }" : "");
}
