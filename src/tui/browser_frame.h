/* Draws the browser: its table, between a title and a line of hints. */
#pragma once

#include "tui/browser_rows.h"

/* Rows that moved under an open call chain could not be read. */
bool browser_is_held(const struct browser *browser);
/* `context` is the browser. */
void browser_draw(void *context);
