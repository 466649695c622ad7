/* What the keys and the menu of the browser do. */
#pragma once

#include "tui/browser_rows.h"

/* Gives what dialog_menu() does. */
int64_t browser_choose_event(struct browser *browser);
void browser_take_key(struct browser *browser, int key);
