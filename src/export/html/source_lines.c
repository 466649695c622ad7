#include "export/html/source_lines.h"

#include "export/html/spots.h"

enum { LONGEST_TEXT = 240, UTF8_KIND_BITS = 0xc0, UTF8_CONTINUATION = 0x80 };

struct kept_line {
	uint32_t file, number;
	const char *text;
};

/* Without its indentation, as lines are shown in the order of their code. */
static const char *text_of(struct line_finder *finder, struct object *object, uint64_t address,
			   struct source_line source)
{
	struct page_texts *texts = finder->input->texts;
	const struct source_file *file = find_source_file(&finder->files, object, address, source.path);
	texts->failed |= !file;
	if (file && !file->text.data)
		notes_count(finder->input->recording->notes, NOTE_WARNING, "the page lacks the source in %s",
			    file->path);
	const char *text = file && source.line - 1 < file->lines.count ? file->lines.items[source.line - 1] : "";
	text += strspn(text, " \t");
	size_t length = strnlen(text, LONGEST_TEXT);
	while (length && (text[length] & UTF8_KIND_BITS) == UTF8_CONTINUATION)
		length--;
	for (size_t i = 0; i < length; i++)
		out_bytes(&texts->draft, text[i] == '\t' ? " " : &text[i], 1);
	out_text(&texts->draft, text[length] ? "…" : "");
	return page_keep_draft(texts);
}

static uint32_t keep_line(struct line_finder *finder, struct object *object, uint64_t address,
			  struct source_line source)
{
	const struct page_input *input = finder->input;
	const char *path = page_keep(input->texts, source.path);
	struct kept_line line = { intern(&finder->lines->files, path, strlen(path)), source.line,
				  input->options->with_source ? text_of(finder, object, address, source) : NULL };
	return line.file == INTERN_FAILED ? INTERN_FAILED : intern(&finder->lines->lines, &line, sizeof line);
}

int32_t source_line_at(struct line_finder *finder, struct object *object, uint64_t address)
{
	struct source_line source = object ? object_source_line(object, address, 0) : (struct source_line){ 0 };
	if (!source.path)
		return NO_NUMBER;
	union table_value *known = table_put(&finder->known, (uintptr_t)source.path, source.line);
	if (known && !known->number)
		known->number = (uint32_t)(keep_line(finder, object, address, source) + 1);
	finder->input->texts->failed |= !known || !known->number;
	return known ? (int32_t)known->number - 1 : NO_NUMBER;
}

void line_finder_free(struct line_finder *finder)
{
	source_files_free(&finder->files);
	table_free(&finder->known);
}

static const struct kept_line *line_at(const struct source_lines *lines, size_t id)
{
	return (const struct kept_line *)lines->lines.entries.items[id].data;
}

void source_lines_write(struct json *json, const struct source_lines *lines)
{
	size_t count = lines->lines.entries.count;
	JSON_COLUMN(json, "files", lines->files.entries.count,
		    json_text(json, NULL, (const char *)lines->files.entries.items[i].data));
	json_open_object(json, "lines");
	JSON_COLUMN(json, "file", count, json_unsigned(json, NULL, line_at(lines, i)->file));
	JSON_COLUMN(json, "number", count, json_unsigned(json, NULL, line_at(lines, i)->number));
	JSON_COLUMN(json, "text", count && line_at(lines, 0)->text ? count : 0,
		    json_text(json, NULL, line_at(lines, i)->text));
	json_close_object(json);
}

void source_lines_free(struct source_lines *lines)
{
	interner_free(&lines->files);
	interner_free(&lines->lines);
}
