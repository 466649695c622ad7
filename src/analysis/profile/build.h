/* Makes a profile of one recording or several. */
#pragma once

#include "analysis/profile/row_counter.h"
#include "engine/session.h"

/*
 * A profile is started, given one session or several, and finished. It points into the sessions, their recordings and
 * the options' texts, so it must not outlive them. Call profile_free() after a failure too.
 */
MUST_CHECK enum sift_status profile_start(const struct profile_options *options, struct profile **started,
					  struct sift_error *err);
/* Runs the session. Its events join those of the same name. `keys` are the settings for its recording. */
MUST_CHECK enum sift_status profile_add(struct profile *profile, struct session *session,
					const struct key_settings *keys, struct sift_error *err);
MUST_CHECK enum sift_status profile_finish(struct profile *profile, struct sift_error *err);
/*
 * For `watch`. If `shown`, the histograms are made anew from what has been counted, and the earlier ones and their rows
 * are gone. Then each sample is forgotten but for the chance `kept`.
 */
MUST_CHECK enum sift_status profile_refresh(struct profile *profile, bool shown, double kept, struct sift_error *err);
/* Since the last call. */
struct intake profile_take_intake(struct profile *profile);
void profile_free(struct profile *profile);
