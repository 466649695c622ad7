#include "tracepoint/format_check.h"

#include <event-parse.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static bool names_only_own_fields(char *print, struct tep_event *format)
{
	for (char *at = print; (at = strstr(at, "REC"));) {
		at += strlen("REC");
		at += strspn(at, " \t\n)");
		if (!starts_with(at, "->"))
			continue;
		char *name = at + strlen("->");
		name += strspn(name, " \t\n");
		at = name + strspn(name, NAME_CHARACTERS);
		char after = TAKE(*at);
		bool known = tep_find_any_field(format, name);
		*at = after;
		if (!known)
			return false;
	}
	return true;
}

/* Lines of printable text, each of which closes its brackets. */
static bool are_plain_lines(const uint8_t *text, size_t size)
{
	bool in_brackets = false;
	for (const uint8_t *at = text; at < text + size; at++) {
		bool is_gap = *at == '\n' || *at == '\t';
		if (in_brackets && (is_gap || *at == '"' || *at == '\''))
			return false;
		if (!is_gap && (*at < ' ' || *at > '~'))
			return false;
		in_brackets = *at == '[' || (in_brackets && *at != ']');
	}
	return !in_brackets;
}

size_t safe_format_size(struct span text)
{
	static const char label[] = "\nprint fmt:";
	const uint8_t *start = memmem(text.data, text.size, label, strlen(label));
	size_t fields_size = start ? (size_t)(start - text.data) + strlen(label) : text.size;
	if (!are_plain_lines(text.data, fields_size))
		return 0;
	AUTO_FREE char *print = strndup((const char *)text.data + fields_size, text.size - fields_size);
	/* Only the library can tell which fields it finds. */
	struct tep_handle *trial = tep_alloc();
	struct tep_event *format = NULL;
	if (trial)
		tep_parse_format(trial, &format, (const char *)text.data, fields_size, "trial");
	bool safe = print && format && names_only_own_fields(print, format);
	tep_free(trial);
	return safe ? text.size : fields_size;
}

void drop_short_strings(char *lines)
{
	static const char least[] = ": \"ab\"";
	for (char *line = lines, *end; *line; line = end + (*end != '\0')) {
		end = strchrnul(line, '\n');
		const char *colon = memchr(line, ':', (size_t)(end - line));
		if (!colon || colon == line || (size_t)(end - colon) < strlen(least))
			memset(line, '\n', (size_t)(end - line));
	}
}
