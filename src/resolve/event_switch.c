#include "resolve/event_switch.h"

static enum sift_status check_event(const struct recording *recording, const char *name, struct sift_error *err)
{
	if (name && !events_named(&recording->events, name))
		return fail(err, SIFT_INVALID, "the recording has no event '%s' to switch by", name);
	return SIFT_OK;
}

enum sift_status switch_check(const struct switch_options *options, const struct recording *recording,
			      struct sift_error *err)
{
	TRY(check_event(recording, options->on, err));
	return check_event(recording, options->off, err);
}
