#include "symbols/names/brief.h"

#include <ctype.h>

#define ANONYMOUS "(anonymous namespace)"

static bool is_word_byte(char byte)
{
	return isalnum((uint8_t)byte) || byte == '_' || byte & 0x80;
}

/* A scope shows it, or else a plain start and a bracket that the name ends with. */
static bool has_types(const char *name)
{
	const char *at = name;
	while (is_word_byte(*at) || (*at && strchr(" *&.$", *at)))
		at++;
	bool opens = at > name && (*at == '(' || *at == '<' || starts_with(at, "[abi:"));
	bool closes = ends_with(at, ")") || ends_with(at, ">") || strstr(at, ") [clone ") || strstr(at, ") requires ");
	return name[0] != '<' && (strstr(name, "::") || (opens && closes));
}

/* Brackets within a token are not brackets. */
static size_t token_size(const char *at)
{
	if (starts_with(at, ANONYMOUS))
		return strlen(ANONYMOUS);
	if (starts_with(at, "->"))
		return 2;
	size_t size = 0;
	while (is_word_byte(at[size]))
		size++;
	if (size == strlen("operator") && starts_with(at, "operator")) {
		size += starts_with(at + size, "()") || starts_with(at + size, "[]") ? 2 : strspn(at + size, "<>=-");
		size += at[size] == ' ';
	}
	return size ?: 1;
}

/* False if the brackets do not match. */
static bool print_without_types(struct out *out, const char *name, const char *ellipsis)
{
	size_t start = out->size, last_word = start, depth = 0, parentheses = 0;
	bool after_arguments = false;
	for (size_t size; *name && (depth || !starts_with(name, " requires ")); name += size) {
		size = token_size(name);
		parentheses += size == 1 && *name == '(';
		parentheses -= parentheses && *name == ')';
		/* In an expression, such as decltype's, these compare. */
		if (parentheses && (*name == '<' || *name == '>'))
			continue;
		if (!ellipsis && starts_with(name, ANONYMOUS "::")) {
			size += strlen("::");
		} else if (!ellipsis && starts_with(name, "::<")) {
			size = strlen("::");
		} else if (*name == ' ' && starts_with(name, " const") && !is_word_byte(name[strlen(" const")])) {
			size = strlen(" const");
		} else if (size == 1 && (*name == '<' || *name == '(' || (*name == '[' && !ellipsis))) {
			/* Only the name of a template function has a return type before it. */
			if (!depth && *name == '(' && after_arguments && !out->failure && last_word > start) {
				memmove(out->data + start, out->data + last_word, out->size - last_word);
				out->size -= last_word - start;
				last_word = start;
			}
			after_arguments |= !depth && *name == '<';
			if (!depth++ && *name == '<' && ellipsis)
				out_printf(out, "<%s>", ellipsis);
		} else if (size == 1 && (*name == '>' || *name == ')' || (*name == ']' && !ellipsis))) {
			if (!depth--)
				return false;
		} else if (!depth) {
			out_bytes(out, name, size);
			last_word = *name == ' ' ? out->size : last_word;
			after_arguments = false;
		}
	}
	return !depth;
}

void print_brief_name(struct out *out, const char *name, const char *ellipsis)
{
	size_t start = out->size;
	if (has_types(name) && print_without_types(out, name, ellipsis))
		return;
	out->size = start;
	out_text(out, name);
}

/* Rust's "<a::B<T> as c::Trait>::f" is "a::B::f". */
static bool print_bare_method(struct out *out, const char *name)
{
	const char *end = name + 1, *trait = NULL;
	for (size_t depth = 1; *end && (*end != '>' || --depth); end += token_size(end)) {
		depth += *end == '<';
		trait = !trait && depth == 1 && starts_with(end, " as ") ? end : trait;
	}
	AUTO(out_free) struct out plain = { 0 };
	out_bytes(&plain, name + 1, (size_t)((trait ?: end) - name - 1));
	out_text(&plain, end + !!*end);
	return starts_with(end, ">::") && print_without_types(out, out_string(&plain), NULL);
}

/* Go's "main.(*T[int]).Sum" is "main.(*T).Sum". */
static bool print_bare_generic(struct out *out, const char *name)
{
	if (!strstr(name, "[go.shape.") && !strstr(name, "[...]"))
		return false;
	for (size_t depth = 0; *name; depth -= depth && *name == ']', name++)
		if (!(depth += *name == '['))
			out_char(out, *name);
	return true;
}

void print_bare_name(struct out *out, const char *name)
{
	size_t start = out->size;
	if (*name == '<' ? print_bare_method(out, name) : print_bare_generic(out, name))
		return;
	out->size = start;
	print_brief_name(out, name, NULL);
	while (out->size > start &&
	       (out->data[out->size - 1] == ' ' || (out->data[out->size - 1] == '&' && strchr(name, ')'))))
		out->size--;
}

const char *last_part(const char *bare_name)
{
	const char *part = bare_name;
	for (const char *at = bare_name; *at; at++)
		if (strchr(":. ", *at) && at[1])
			part = at + 1;
	return part;
}

enum name_match match_name(const char *name, const char *typed)
{
	if (same_text(name, typed))
		return NAME_EQUAL;
	AUTO(out_free) struct out whole = { 0 }, wanted = { 0 };
	print_bare_name(&wanted, typed);
	/* Arguments that were typed must be the name's. */
	if (wanted.size != strlen(typed) && !strstr(typed, "<…>") && !strstr(name, typed))
		return NAME_DIFFERS;
	print_bare_name(&whole, name);
	if (!wanted.size || !ends_with(out_string(&whole), out_string(&wanted)) || whole.failure || wanted.failure)
		return NAME_DIFFERS;
	if (whole.size == wanted.size)
		return NAME_SHORTENED;
	return strchr(":. ", whole.data[whole.size - wanted.size - 1]) ? NAME_ENDS_SO : NAME_DIFFERS;
}
