/* --switch-on and --switch-off: the samples of two events open and close a window. It needs the samples in order. */
#pragma once

#include "file/recording.h"

struct switch_options {
	const char *on, *off; /* the events' names, or NULL */
	bool shows_both;      /* the samples that switch count too */
};

struct event_switch {
	const struct switch_options *options;
	bool is_off;
};

static inline bool has_switch(const struct switch_options *options)
{
	return options->on || options->off;
}

static inline struct event_switch event_switch_of(const struct switch_options *options)
{
	return (struct event_switch){ options, options->on != NULL };
}

/* Whether the next sample, which is of this event, counts. */
static inline bool event_switch_passes(struct event_switch *state, const struct event *event)
{
	const char *awaited = state->is_off ? state->options->on : state->options->off;
	if (LIKELY(!awaited) || !same_text(event->name, awaited))
		return !state->is_off;
	state->is_off = !state->is_off;
	return state->options->shows_both;
}

/* Fails if the recording lacks one of the events. */
MUST_CHECK enum sift_status switch_check(const struct switch_options *options, const struct recording *recording,
					 struct sift_error *err);
