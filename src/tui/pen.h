/*
 * Draws text on one line of the screen, counting in columns, not bytes. What the terminal cannot show comes out as
 * \xNN. The colour codes of the text reports become inks; no name can hold one, as out_name() escapes it.
 */
#pragma once

#include "base/out.h"
#include "tui/screen.h"

struct pen {
	int y;
	int64_t x; /* negative while left of the screen */
	enum ink ink;
};

/* Fills the line with the ink. What is drawn then starts `shift` columns left of the screen. */
struct pen pen_on_line(int y, enum ink ink, int64_t shift);
/* An ellipsis marks where the screen ends before the text does. */
void pen_write(struct pen *pen, const char *text);
/* The same in another ink, except on the cursor's line. */
void pen_write_in(struct pen *pen, enum ink ink, const char *text);
/* Takes exactly `width` columns. */
void pen_write_cell(struct pen *pen, const char *text, int64_t width);

/* Shortens the name that starts at this byte of the text until all fits in `width` columns, if it can. */
void fit_name(struct out *text, size_t start, int64_t width);

/* `fancy` is UTF-8; `plain` is for terminals that are not. */
const char *drawable(const char *fancy, const char *plain);
int64_t text_columns(const char *text);
/* How many bytes of the text fit in so many columns. */
size_t text_fitting(const char *text, int64_t width);

/* A whole line, with `right` at its right end if there is room. */
void draw_bar(int y, enum ink ink, const char *left, const char *right);
