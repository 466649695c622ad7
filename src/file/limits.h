/* Limits on what a file can make the reader do. docs/reference/damage.md lists them for users. */
#pragma once

#include "base/util.h"

enum {
	MAX_EVENTS = 65536,
	MAX_EVENT_IDS = 1 << 22,
	MAX_PARTS = 4096,	    /* files of one directory */
	MAX_SECTION_SIZE = 1 << 30, /* a feature section, or the data after one record */
};
