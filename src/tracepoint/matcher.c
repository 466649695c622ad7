#include "tracepoint/matcher.h"

static enum sift_status find_fields(const struct trace_matcher *matcher, const struct trace_fields *fields,
				    struct trace_match *match, struct sift_error *err)
{
	const char *const *names = matcher->wanted[match->wanted].fields;
	for (size_t i = 0; i < MOST_WANTED_FIELDS && names[i]; i++) {
		bool optional = names[i][0] == '?';
		match->fields[i] = trace_field_named(fields, names[i] + optional);
		if (!match->fields[i] && !optional)
			return fail(err, SIFT_UNSUPPORTED, "%s: the tracepoint %s:%s has no field %s",
				    tracepoints_recording(matcher->tracepoints)->path, fields->system, fields->name,
				    names[i]);
	}
	return SIFT_OK;
}

static enum sift_status settle(const struct trace_matcher *matcher, const struct event *event,
			       struct trace_match *match, struct sift_error *err)
{
	match->wanted = NOT_WANTED;
	if (event->attr.type == EVENT_TRACEPOINT)
		TRY(tracepoints_find(matcher->tracepoints, event, &match->tracepoint, err));
	const struct trace_fields *fields = match->tracepoint ? tracepoint_fields(match->tracepoint) : NULL;
	for (int32_t i = 0; fields && matcher->wanted[i].name && match->wanted == NOT_WANTED; i++)
		if (same_text(fields->system, matcher->wanted[i].system) &&
		    same_text(fields->name, matcher->wanted[i].name))
			match->wanted = i;
	if (match->wanted != NOT_WANTED)
		TRY(find_fields(matcher, fields, match, err));
	match->settled = true;
	return SIFT_OK;
}

enum sift_status trace_match_anew(struct trace_matcher *matcher, const struct event *event,
				  const struct trace_match **match, struct sift_error *err)
{
	if (event->index >= matcher->by_event.count)
		TRY_ALLOC(vec_extend_to(&matcher->by_event, event->index + 1), err);
	struct trace_match *found = &matcher->by_event.items[event->index];
	*match = found;
	return settle(matcher, event, found, err);
}

void trace_matcher_free(struct trace_matcher *matcher)
{
	vec_free(&matcher->by_event);
}
