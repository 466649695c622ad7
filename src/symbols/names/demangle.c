#include "symbols/demangle.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/out.h"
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

struct spelling {
	struct out text;
	jmp_buf too_long;
};

/* Parts of a name may refer to earlier ones, so a short name can stand for terabytes. Only a jump stops libiberty. */
static void take_piece(const char *piece, size_t size, void *context)
{
	struct spelling *spelling = context;
	out_bytes(&spelling->text, piece, size);
	if (spelling->text.size > MAX_DEMANGLED_SIZE || spelling->text.failure)
		longjmp(spelling->too_long, 1);
}

/* Rust's older names are valid C++ names too, so Rust comes first. */
static bool spell(const char *name, struct spelling *spelling)
{
	if (setjmp(spelling->too_long))
		return false;
	if (rust_demangle_callback(name, DMGL_PARAMS, take_piece, spelling))
		return true;
	spelling->text.size = 0;
	return cplus_demangle_v3_callback(name, DMGL_PARAMS, take_piece, spelling);
}

bool demangle(const char *name, char **readable)
{
	*readable = NULL;
	if (is_ocaml(name))
		return (*readable = demangle_ocaml(name));
	if (name[0] != '_')
		return true;
	struct spelling spelling;
	spelling.text = (struct out){ 0 };
	bool spelt = spell(name, &spelling);
	if (spelt)
		*readable = strdup(out_string(&spelling.text));
	bool failed = spelling.text.failure || (spelt && !*readable);
	out_free(&spelling.text);
	return !failed;
}
