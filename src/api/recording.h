/* The handle behind the public calls. Its session is made for its one reading, which brings options of its own. */
#pragma once

#include <stdatomic.h>

#include "api/description.h"
#include "engine/session.h"
#include "symbols/index/place.h"

struct sift_recording {
	atomic_uint users; /* the caller, and a stream */
	atomic_bool cancelled;
	struct notes notes;
	struct arena texts;
	struct recording *recording;
	struct description description;

	uint32_t flags;			/* of sift_options */
	struct session_options options; /* those that come from sift_options */
	struct index_place index_place;
	struct session *session;
};

/*
 * Copies a struct that starts with its size, or zeroes `copy` for NULL. A program built against a later header may pass
 * more, as long as it leaves the rest zero.
 */
MUST_CHECK enum sift_status take_sized(const char *name, const void *given, size_t least_size, void *copy, size_t size,
				       struct sift_error *err);
/* Replaces a text by a copy that lasts as long as the handle. NULL stays. False when memory runs out. */
MUST_CHECK bool keep_text(struct sift_recording *handle, const char **text);
/* Fails if the recording has been read. */
MUST_CHECK enum sift_status check_unread(const struct sift_recording *handle, struct sift_error *err);

static inline bool is_cancelled(const struct sift_recording *handle)
{
	return atomic_load_explicit(&handle->cancelled, memory_order_relaxed);
}
