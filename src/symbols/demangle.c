#include "symbols/demangle.h"

#include <ctype.h>
#include <libiberty/demangle.h>

#include "base/util.h"

static bool is_ocaml(const char *name)
{
	return starts_with(name, "caml") && isupper((unsigned char)name[strlen("caml")]);
}

/* "__" joins modules, and "$xx" stands for any other character. */
static char *demangle_ocaml(const char *name)
{
	char *readable = malloc(strlen(name)), *to = readable;
	if (!readable)
		return NULL;
	for (const char *from = name + strlen("caml"); *from;) {
		if (starts_with(from, "__")) {
			*to++ = '.';
			from += 2;
		} else if (*from == '$' && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2])) {
			*to++ = (char)strtoul((char[]){ from[1], from[2], '\0' }, NULL, 16);
			from += 3;
		} else {
			*to++ = *from++;
		}
	}
	*to = '\0';
	return readable;
}

char *demangle(const char *name)
{
	if (is_ocaml(name))
		return demangle_ocaml(name);
	return name[0] == '_' ? cplus_demangle(name, DMGL_AUTO | DMGL_PARAMS) : NULL;
}
