/* A frame's place in the source, in perf's words. These may be slow, so keep the text by frame. */
#pragma once

#include "base/out.h"
#include "resolve/visit.h"
#include "symbols/dwarf/source.h"

/* Its path is NULL if it is unknown. */
struct source_line frame_source_line(const struct frame *frame);

/* What stands in for a line that is unknown. */
enum line_fallback {
	FALLBACK_OBJECT, /* "libc.so.6[8ad4]" */
	FALLBACK_SYMBOL, /* "malloc+20", if there is a symbol */
	FALLBACK_OFFSET, /* "+20", to follow the symbol's name */
};

/* "malloc.c:3300"; "??:0" if nothing is mapped there. */
void print_source_line(struct out *out, const struct frame *frame, enum line_fallback fallback);
/* " (inlined)", if the frame is. */
void print_inlined_mark(struct out *out, const struct frame *frame);
