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
