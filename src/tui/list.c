#include "tui/list.h"

int32_t motion_of_key(int key, int page)
{
	switch (key) {
	case SPECIAL(KEY_UP):
		return -1;
	case SPECIAL(KEY_DOWN):
		return 1;
	case SPECIAL(KEY_PPAGE):
		return -MAX(page, 1);
	case SPECIAL(KEY_NPAGE):
	case ' ':
		return MAX(page, 1);
	case SPECIAL(KEY_HOME):
		return TO_FIRST;
	case SPECIAL(KEY_END):
		return TO_LAST;
	default:
		return 0;
	}
}

bool sideways_move(struct sideways *sideways, int key)
{
	int64_t step = MAX(COLS / 2, 1), before = sideways->shift;
	if (key == SPECIAL(KEY_LEFT))
		sideways->shift = MAX(before - step, 0);
	else if (key == SPECIAL(KEY_RIGHT))
		sideways->shift = MAX(before, MIN(before + step, sideways->widest - COLS));
	return sideways->shift != before;
}

static size_t moved(size_t index, int32_t motion, size_t count)
{
	return (size_t)MAX(MIN((int64_t)index + motion, (int64_t)count - 1), 0);
}

bool list_move(struct list *list, int key, int height)
{
	int32_t motion = motion_of_key(key, height);
	list->cursor = moved(list->cursor, motion, list->count);
	if (motion < -1 || motion > 1)
		list->top = moved(list->top, motion, list->count);
	return motion != 0;
}

void list_reveal(struct list *list, int height)
{
	int32_t above = MAX(height, 1) - 1;
	size_t last_top = moved(moved(0, TO_LAST, list->count), -above, list->count);
	list->top = MIN(MIN(list->top, list->cursor), last_top);
	list->top = MAX(list->top, moved(list->cursor, -above, list->count));
}
