#include "base/config.h"

#include <ctype.h>
#include <inttypes.h>

enum { END = -1, LONGEST_SECTION = 256 };

struct parser {
	struct span text;
	size_t at;
	uint32_t line;
	struct out section, name, value; /* the section is empty before the first, and after a bad one */
};

static void parser_free(struct parser *parser)
{
	out_free(&parser->section);
	out_free(&parser->name);
	out_free(&parser->value);
}

static int peek(const struct parser *parser)
{
	return parser->at < parser->text.size ? parser->text.data[parser->at] : END;
}

static bool take(struct parser *parser, char wanted)
{
	if (peek(parser) != wanted)
		return false;
	parser->at++;
	parser->line += wanted == '\n';
	return true;
}

static void skip_spaces(struct parser *parser)
{
	while (is_blank(peek(parser)))
		parser->at++;
}

static bool at_line_end(const struct parser *parser)
{
	return peek(parser) == END || peek(parser) == '\n';
}

static bool at_comment(const struct parser *parser)
{
	return peek(parser) == '#' || peek(parser) == ';';
}

static void skip_line(struct parser *parser)
{
	while (!at_line_end(parser))
		parser->at++;
	take(parser, '\n');
}

static bool read_word(struct parser *parser, struct out *word)
{
	word->size = 0;
	skip_spaces(parser);
	for (int next; (next = peek(parser)) > 0 && (isalnum(next) || strchr("-_.", next)); parser->at++)
		out_char(word, (char)next);
	skip_spaces(parser);
	return word->size;
}

/* After the backslash. */
static bool read_escape(struct parser *parser, struct out *out)
{
	static const char letters[] = "ntb\\\"", meanings[] = "\n\t\b\\\"";
	take(parser, '\r');
	if (take(parser, '\n'))
		return true;
	for (size_t i = 0; letters[i]; i++) {
		if (take(parser, letters[i])) {
			out_char(out, meanings[i]);
			return true;
		}
	}
	return false;
}

/* After the opening quote. */
static bool read_quoted(struct parser *parser, struct out *out)
{
	while (!take(parser, '"')) {
		if (at_line_end(parser) || !peek(parser))
			return false;
		if (!take(parser, '\\'))
			out_char(out, (char)parser->text.data[parser->at++]);
		else if (!read_escape(parser, out))
			return false;
	}
	return true;
}

/* These give what is wrong, or NULL. */

static const char *read_section(struct parser *parser)
{
	bool is_sound = read_word(parser, &parser->section);
	if (is_sound && take(parser, '"')) {
		out_char(&parser->section, '.');
		is_sound = read_quoted(parser, &parser->section);
		skip_spaces(parser);
	}
	if (is_sound && take(parser, ']') && parser->section.size <= LONGEST_SECTION)
		return NULL;
	parser->section.size = 0;
	return "a section starts with a line like [report]";
}

static const char *read_value(struct parser *parser)
{
	struct out *value = &parser->value;
	size_t kept = 0;
	for (skip_spaces(parser); !at_line_end(parser) && !at_comment(parser);) {
		int next = parser->text.data[parser->at++];
		if (next == '"' && !read_quoted(parser, value))
			return "a quote is not closed, or holds a bad escape";
		if (!next || (next == '\\' && !read_escape(parser, value)))
			return "the value has a bad escape or character";
		if (next != '"' && next != '\\')
			out_char(value, (char)next);
		kept = is_blank(next) ? kept : value->size;
	}
	value->size = kept;
	return NULL;
}

static const char *read_setting(struct parser *parser)
{
	parser->value.size = 0;
	bool has_name = read_word(parser, &parser->name);
	const char *flaw = NULL;
	if (has_name && take(parser, '='))
		flaw = read_value(parser);
	else if (has_name && (at_line_end(parser) || at_comment(parser)))
		out_text(&parser->value, "true");
	else
		flaw = "a setting has the form name = value";
	return flaw ?: parser->section.size ? NULL : "it is in no [section]";
}

static bool keep_setting(struct config *config, struct parser *parser, const char *path, uint32_t line)
{
	struct setting setting = {
		arena_printf(&config->arena, "%s.%s", out_string(&parser->section), out_string(&parser->name)),
		arena_string(&config->arena, out_string(&parser->value)),
		path,
		line,
	};
	return setting.key && setting.value && vec_append(&config->settings, setting);
}

enum sift_status config_parse(struct config *config, const char *path, struct span text, struct notes *notes,
			      struct sift_error *err)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	AUTO(parser_free)
	struct parser parser = { text, span_starts_with(text, byte_order_mark) ? strlen(byte_order_mark) : 0, 1 };
	TRY_ALLOC(path = arena_string(&config->arena, path), err);
	for (; peek(&parser) != END; skip_line(&parser)) {
		uint32_t line = parser.line;
		skip_spaces(&parser);
		const char *flaw = take(&parser, '[') ? read_section(&parser) : NULL;
		skip_spaces(&parser);
		bool has_setting = !flaw && !at_line_end(&parser) && !at_comment(&parser);
		if (has_setting && !(flaw = read_setting(&parser)))
			TRY_ALLOC(keep_setting(config, &parser, path, line), err);
		TRY_ALLOC(!parser.section.failure && !parser.name.failure && !parser.value.failure, err);
		if (flaw)
			notes_count(notes, NOTE_WARNING, "%s:%" PRIu32 ": ignored this line: %s", path, line, flaw);
	}
	return SIFT_OK;
}

static int plain_form(char character)
{
	return character == '_' ? '-' : tolower((uint8_t)character);
}

static bool same_key(const char *a, const char *b)
{
	while (*a && plain_form(*a) == plain_form(*b))
		a++, b++;
	return !*a && !*b;
}

const struct setting *config_find(const struct config *config, const char *key)
{
	for (size_t i = config->settings.count; i--;)
		if (same_key(config->settings.items[i].key, key))
			return &config->settings.items[i];
	return NULL;
}

void config_free(struct config *config)
{
	vec_free(&config->settings);
	arena_free(&config->arena);
}
