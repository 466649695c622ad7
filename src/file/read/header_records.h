/* Takes in the header's feature sections, and the records through which a pipe sends the header. */
#pragma once

#include "file/recording.h"

/* Takes what the reader itself needs from a feature that has just arrived. Damage is noted and is no failure. */
MUST_CHECK enum sift_status feature_adopt(struct recording *recording, uint32_t feature, struct sift_error *err);

/* Whether a record of this type changes the events, the features or the build ids. */
bool is_header_record(uint32_t type);
/* No other thread may use the recording meanwhile. */
MUST_CHECK enum sift_status header_record_adopt(struct recording *recording, const struct record *record,
						struct sift_error *err);
