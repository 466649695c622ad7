/* Small views that hold the screen until the user is done with them. */
#pragma once

#include "base/util.h"

enum { MENU_LEFT = -1, MENU_QUIT = -2 };

/* `items` is lines. Gives the index of the chosen one, MENU_LEFT for Esc or the left arrow, or MENU_QUIT for q. */
int64_t dialog_menu(const char *title, const char *items, size_t first);
/* Shows lines of text, wrapped. */
void dialog_page(const char *title, const char *text);

enum { ANSWER_SIZE = 1024 };

/* Asks on the last line, over what `draw` draws. False if the user gives up. */
bool dialog_ask(const char *question, char answer[ANSWER_SIZE], void (*draw)(void *context), void *context);
