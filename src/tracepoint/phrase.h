/* The arguments of a tracepoint's %s: strings in the payload, names for flags and values, and choices among these. */
#pragma once

#include "base/out.h"
#include "tracepoint/expression.h"

struct phrase;

/* NULL if it is of a kind that we do not print, or when memory runs out. */
const struct phrase *phrase_compile(struct tep_event *event, const struct tep_print_arg *arg, struct arena *arena);
/* The text is not escaped. */
void print_phrase(struct out *out, const struct phrase *phrase, const struct cursor *payload);
