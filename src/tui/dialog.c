#include "tui/dialog.h"

#include <limits.h>
#include <wchar.h>

#include "base/vec.h"
#include "tui/list.h"
#include "tui/pen.h"

enum { BARS = 2, ERASE_LINE_KEY = 'U' & 0x1f };

struct lines {
	struct span *items;
	size_t count, capacity;
};

/* Without memory the last lines are missing. */
static void split_lines(struct lines *lines, const char *text, int64_t width)
{
	lines->count = 0;
	while (*text) {
		size_t whole = strcspn(text, "\n"),
		       size = width ? MIN(whole, MAX(text_fitting(text, width), 1)) : whole;
		const char *blank = size < whole ? memrchr(text, ' ', size) : NULL;
		if (blank && (size_t)(blank - text) > size / 2)
			size = (size_t)(blank - text) + 1;
		if (!vec_append(lines, (struct span){ (const uint8_t *)text, size }))
			return;
		text += size + (text[size] == '\n');
	}
}

static void draw_lines(const struct lines *lines, size_t top, size_t cursor, int64_t indent)
{
	AUTO(out_free) struct out text = { 0 };
	for (size_t at = top; at < lines->count && (int)(at - top) < LINES - BARS; at++) {
		struct pen pen = pen_on_line((int)(at - top) + 1, at == cursor ? INK_CURSOR : INK_PLAIN, -indent);
		text.size = 0;
		out_bytes(&text, lines->items[at].data, lines->items[at].size);
		pen_write(&pen, out_string(&text));
	}
}

int64_t dialog_menu(const char *title, const char *items, size_t first)
{
	AUTO_VEC struct lines lines = { 0 };
	split_lines(&lines, items, 0);
	struct list list = { lines.count, first };
	for (;;) {
		list_reveal(&list, LINES - BARS);
		erase();
		draw_bar(0, INK_BAR, title, "");
		draw_lines(&lines, list.top, list.cursor, 2);
		draw_bar(LINES - 1, INK_BAR, "Enter choose   Esc back", "");
		int key = screen_key();
		if (key == '\n' || key == SPECIAL(KEY_RIGHT))
			return (int64_t)list.cursor;
		if (key == ESCAPE || key == SPECIAL(KEY_LEFT))
			return MENU_LEFT;
		if (key == 'q' || key == SHUT_DOWN)
			return MENU_QUIT;
		list_move(&list, key, LINES - BARS);
	}
}

void dialog_page(const char *title, const char *text)
{
	AUTO_VEC struct lines lines = { 0 };
	/* The list's cursor is the top line. */
	struct list tops = { 0 };
	for (int key = REDRAW; key == REDRAW || list_move(&tops, key, LINES - BARS); key = screen_key()) {
		if (key == REDRAW)
			split_lines(&lines, text, COLS);
		tops.count = (size_t)MAX((int64_t)lines.count - (LINES - BARS), 0) + 1;
		tops.cursor = MIN(tops.cursor, tops.count - 1);
		erase();
		draw_bar(0, INK_BAR, title, "");
		draw_lines(&lines, tops.cursor, SIZE_MAX, 0);
		draw_bar(LINES - 1, INK_BAR,
			 tops.count > 1 ? "Arrows scroll; any other key goes back" : "Any key goes back",
			 tops.cursor + 1 < tops.count ? "more below" : "");
	}
}

static void edit(char answer[ANSWER_SIZE], int key)
{
	size_t size = strlen(answer);
	if (key == ERASE_LINE_KEY) {
		size = 0;
	} else if (key == '\b') {
		size = text_fitting(answer, text_columns(answer) - 1);
	} else if (key < SPECIAL(0) && wcwidth((wchar_t)key) >= 0 && size + MB_LEN_MAX < ANSWER_SIZE) {
		size_t added = wcrtomb(answer + size, (wchar_t)key, &(mbstate_t){ 0 });
		size += added <= MB_LEN_MAX ? added : 0;
	}
	answer[size] = '\0';
}

bool dialog_ask(const char *question, char answer[ANSWER_SIZE], void (*draw)(void *context), void *context)
{
	int key = REDRAW;
	*answer = '\0';
	for (; key != '\n' && key != ESCAPE && key != SHUT_DOWN; key = screen_key()) {
		edit(answer, key);
		draw(context);
		int64_t excess = text_columns(question) + text_columns(answer) + 1 - COLS;
		struct pen pen = pen_on_line(LINES - 1, INK_PLAIN, MAX(excess, 0));
		pen_write_in(&pen, INK_HEADING, question);
		pen_write(&pen, answer);
		pen_write_in(&pen, INK_CURSOR, " ");
	}
	return key == '\n';
}
