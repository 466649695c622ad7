/* Methods as the JVM names them to an agent: "Lshop/Basket;total(Ljava/lang/String;I)I". */
#include "symbols/names/demangle.h"

static const char *print_class(struct out *out, const char *at)
{
	const char *end = strchr(at, ';');
	for (; end && at < end; at++)
		out_char(out, (char)(*at == '/' ? '.' : *at));
	return end ? end + 1 : NULL;
}

/* Gives what follows the type, or NULL if there is none. */
static const char *print_type(struct out *out, const char *at)
{
	static const char *const primitives[] = {
		['B'] = "byte", ['C'] = "char",	 ['D'] = "double", ['F'] = "float",  ['I'] = "int",
		['J'] = "long", ['S'] = "short", ['V'] = "void",   ['Z'] = "boolean"
	};
	size_t dimensions = strspn(at, "[");
	at += dimensions;
	const char *primitive = NAME_AT(primitives, (uint8_t)*at, NULL);
	out_text(out, primitive ?: "");
	at = primitive ? at + 1 : *at == 'L' ? print_class(out, at + 1) : NULL;
	while (dimensions--)
		out_text(out, "[]");
	return at;
}

bool print_java_name(struct out *out, const char *name)
{
	const char *method = name[0] == 'L' && strchr(name, ';') ? print_class(out, name + 1) : NULL;
	const char *at = method ? strchr(method, '(') : NULL;
	if (!at)
		return false;
	out_char(out, '.');
	out_bytes(out, method, (size_t)(++at - method));
	for (const char *first = at; at && *at != ')';) {
		out_text(out, at == first ? "" : ", ");
		at = print_type(out, at);
	}
	size_t size = out->size;
	at = at ? print_type(out, at + 1) : NULL;
	out->size = size;
	out_char(out, ')');
	return at && !*at;
}
