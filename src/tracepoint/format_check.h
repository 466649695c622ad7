/*
 * libtraceevent's parser follows a null pointer if a print format names a field that the tracepoint lacks, or if an
 * array's size breaks off. This keeps such text from it.
 */
#pragma once

#include "base/util.h"

/* How much of a format the library may see: all, its fields alone, or none. Hold the library's lock. */
size_t safe_format_size(struct span text);

/* It also reads past the ends of lines of constant strings that are cut short. This blanks those. */
void drop_short_strings(char *lines);
