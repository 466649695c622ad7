/* Moving through lines that do not all fit on the screen. */
#pragma once

#include "tui/screen.h"

enum { TO_FIRST = INT32_MIN, TO_LAST = INT32_MAX };

/* How many lines down a key moves; 0 if it is no such key. */
int32_t motion_of_key(int key, int page);

/* How far lines are scrolled sideways. */
struct sideways {
	int64_t shift;
	int64_t widest; /* of the lines that were last drawn */
};

/* Takes the left and right arrows. False for other keys, and at the ends. */
bool sideways_move(struct sideways *sideways, int key);

struct list {
	size_t count, cursor, top;
};

/* False if the key is no motion. */
bool list_move(struct list *list, int key, int height);
/* Scrolls as little as will show the cursor. */
void list_reveal(struct list *list, int height);
