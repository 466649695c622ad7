/* The screen of one annotated function. */
#pragma once

#include "analysis/annotate/annotation.h"
#include "text/annotate/style.h"

/*
 * Starts at the hottest instruction and runs until the user goes back, which gives NULL, or follows a call, which
 * gives the callee. `cursor` starts as SIZE_MAX and keeps the place for the return from a callee.
 */
const struct symbol *view_code(const struct annotation *annotation, struct annotate_style *style, size_t *cursor);
