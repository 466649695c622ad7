#include "tui/pen.h"

#include <langinfo.h>
#include <wchar.h>

#include "symbols/names/brief.h"

enum { ESCAPED_BYTE_WIDTH = 4 };

/* A character, a byte that is none, or a colour code. */
struct glyph {
	enum { GLYPH_CHARACTER, GLYPH_BYTE, GLYPH_COLOUR } kind;
	wchar_t character;
	size_t size;
	int width;
};

static struct glyph glyph_at(const char *text)
{
	if (starts_with(text, "\033[")) {
		size_t size = 2 + strspn(text + 2, "0123456789;");
		if (text[size] == 'm')
			return (struct glyph){ GLYPH_COLOUR, .size = size + 1 };
	}
	if (*text == '\t')
		return (struct glyph){ GLYPH_CHARACTER, L' ', 1, 1 };
	struct glyph glyph = { GLYPH_CHARACTER };
	size_t available = strnlen(text, MB_CUR_MAX);
	glyph.size = mbrtowc(&glyph.character, text, available, &(mbstate_t){ 0 });
	glyph.width = glyph.size <= available ? wcwidth(glyph.character) : -1;
	return glyph.width < 0 ? (struct glyph){ GLYPH_BYTE, .size = 1, .width = ESCAPED_BYTE_WIDTH } : glyph;
}

const char *drawable(const char *fancy, const char *plain)
{
	return same_text(nl_langinfo(CODESET), "UTF-8") ? fancy : plain;
}

int64_t text_columns(const char *text)
{
	int64_t width = 0;
	for (struct glyph glyph; *text; text += glyph.size) {
		glyph = glyph_at(text);
		width += glyph.width;
	}
	return width;
}

size_t text_fitting(const char *text, int64_t width)
{
	size_t size = 0;
	for (struct glyph glyph; text[size]; size += glyph.size) {
		glyph = glyph_at(text + size);
		width -= glyph.width;
		if (width < 0)
			break;
	}
	return size;
}

void fit_name(struct out *text, size_t start, int64_t width)
{
	static const char mark[] = " (inlined)";
	if (text_columns(out_string(text)) <= width || text->failure || start >= text->size)
		return;
	bool inlined = ends_with(text->data, mark);
	const char *ellipsis = drawable("…", "~");
	AUTO(out_free) struct out brief = { 0 };
	text->size -= inlined ? MIN(strlen(mark), text->size - start) : 0;
	print_brief_name(&brief, out_string(text) + start, ellipsis);
	out_text(&brief, inlined ? mark : "");
	text->size = start;
	width -= text_columns(out_string(text));
	const char *tail = out_string(&brief);
	for (const char *scope; text_columns(tail) + (tail != brief.data) > width && (scope = strstr(tail + 1, "::"));)
		tail = scope;
	out_text(text, tail == out_string(&brief) ? "" : ellipsis);
	out_text(text, tail);
}

struct pen pen_on_line(int y, enum ink ink, int64_t shift)
{
	mvhline(y, 0, ' ' | screen_ink(ink), COLS);
	return (struct pen){ y, -shift, ink };
}

static void put(struct pen *pen, wchar_t character, int width)
{
	/* A combining mark joins the character before it, where curses has left the cursor. */
	if (width == 0 && pen->x > 0 && pen->x < COLS)
		addnwstr(&character, 1);
	else if (width && pen->x >= 0 && pen->x + width <= COLS)
		mvaddnwstr(pen->y, (int)pen->x, &character, 1);
	pen->x += width;
}

static void use_ink(enum ink ink)
{
	attrset((int)screen_ink(ink));
}

static enum ink ink_of_code(const struct pen *pen, const char *code)
{
	if (pen->ink == INK_CURSOR)
		return INK_CURSOR;
	return starts_with(code, "\033[31m") ? INK_HOT : starts_with(code, "\033[32m") ? INK_WARM : pen->ink;
}

static void put_glyphs(struct pen *pen, const char *text, size_t size)
{
	use_ink(pen->ink);
	for (struct glyph glyph; size; text += glyph.size, size -= glyph.size) {
		glyph = glyph_at(text);
		if (glyph.kind == GLYPH_COLOUR) {
			use_ink(ink_of_code(pen, text));
		} else if (glyph.kind == GLYPH_CHARACTER) {
			put(pen, glyph.character, glyph.width);
		} else {
			char escaped[ESCAPED_BYTE_WIDTH + 1];
			snprintf(escaped, sizeof escaped, "\\x%02x", (uint8_t)*text);
			for (const char *at = escaped; *at; at++)
				put(pen, *at, 1);
		}
	}
}

static void put_within(struct pen *pen, const char *text, int64_t room)
{
	size_t size = text_fitting(text, room);
	put_glyphs(pen, text, text[size] ? text_fitting(text, room - 1) : size);
	const char *ellipsis = text[size] && room > 0 ? drawable("…", "~") : "";
	put_glyphs(pen, ellipsis, strlen(ellipsis));
	use_ink(INK_PLAIN);
}

void pen_write(struct pen *pen, const char *text)
{
	int64_t end = pen->x + text_columns(text);
	put_within(pen, text, COLS - pen->x);
	pen->x = end;
}

void pen_write_in(struct pen *pen, enum ink ink, const char *text)
{
	enum ink usual = pen->ink;
	pen->ink = usual == INK_CURSOR ? usual : ink;
	pen_write(pen, text);
	pen->ink = usual;
}

void pen_write_cell(struct pen *pen, const char *text, int64_t width)
{
	int64_t end = pen->x + width;
	put_within(pen, text, MIN(width, COLS - pen->x));
	pen->x = end;
}

void draw_bar(int y, enum ink ink, const char *left, const char *right)
{
	enum { GAP = 2, LEAST_LEFT = 20 };
	struct pen pen = pen_on_line(y, ink, 0);
	int64_t start = COLS - text_columns(right);
	if (!*right || start < LEAST_LEFT) {
		pen_write(&pen, left);
		return;
	}
	pen_write_cell(&pen, left, start - GAP);
	pen.x = start;
	pen_write(&pen, right);
}
