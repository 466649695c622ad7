/* Failures travel up as a status, with the words for the user in a `struct sift_error` that the caller owns. */
#pragma once

#include <perfsift/perfsift.h>

#include "base/util.h"

void error_set(struct sift_error *err, const char *format, ...) PRINTF_LIKE(2);
void error_set_at(struct sift_error *err, uint64_t offset, const char *format, ...) PRINTF_LIKE(3);
/* Puts "PREFIX: " before the message; the layer that knows a file's name adds it. */
void error_prefix(struct sift_error *err, const char *prefix);

/* Each sets the message and yields the status. `%m` gives the text of errno. */
#define fail(err, status, ...) (error_set(err, __VA_ARGS__), (status))
#define fail_at(err, status, offset, ...) (error_set_at(err, offset, __VA_ARGS__), (status))
#define no_memory(err) fail(err, SIFT_NO_MEMORY, "out of memory")

/* Returns from the calling function unless `call` gives SIFT_OK. */
#define TRY(call)                                                                                                      \
	do {                                                                                                           \
		enum sift_status tried_ = (call);                                                                      \
		if (UNLIKELY(tried_ != SIFT_OK))                                                                       \
			return tried_;                                                                                 \
	} while (0)

/* Returns from the calling function if an allocation gave NULL or false. */
#define TRY_ALLOC(allocation, err)                                                                                     \
	do {                                                                                                           \
		if (UNLIKELY(!(allocation)))                                                                           \
			return no_memory(err);                                                                         \
	} while (0)
