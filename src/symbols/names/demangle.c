#include "symbols/names/demangle.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/out.h"
#include "base/util.h"

enum { LONGEST_RECURSED_NAME = 2048 };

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

/* Gives what follows an escape of Rust's older names, or NULL if there is none at the '$'. */
static const char *print_rust_escape(struct out *out, const char *at)
{
	static const char *const escapes[] = { "@$SP$", "*$BP$", "&$RF$", "<$LT$", ">$GT$", "($LP$", ")$RP$", ",$C$" };
	for (size_t i = 0; i < COUNT_OF(escapes); i++) {
		if (starts_with(at, escapes[i] + 1)) {
			out_char(out, escapes[i][0]);
			return at + strlen(escapes[i] + 1);
		}
	}
	char *end;
	uint64_t point = at[1] == 'u' && isxdigit((uint8_t)at[2]) ? strtoull(at + 2, &end, 16) : 0;
	if (point < ' ' || point > 0x10ffff || *end != '$')
		return NULL;
	uint32_t followers = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
	out_char(out, (char)(followers ? 0xff80 >> followers | point >> 6 * followers : point));
	while (followers--)
		out_char(out, (char)(0x80 | bit_field(point, 6 * followers, 6)));
	return end + 1;
}

/* At the first letter beyond ASCII, libiberty leaves the rest of a part as it is. */
static void finish_rust_escapes(struct out *text)
{
	const char *at = strstr(out_string(text), "$u");
	if (!at)
		return;
	struct out whole = { 0 };
	out_bytes(&whole, text->data, (size_t)(at - text->data));
	for (const char *next; *at; at = next) {
		if (*at == '$' && (next = print_rust_escape(&whole, at)))
			continue;
		next = at + 1 + starts_with(at, "..");
		out_bytes(&whole, next == at + 2 ? "::" : at, (size_t)(next - at));
	}
	out_free(text);
	*text = whole;
}

/* Rust's older names are valid C++ names too, so Rust comes first. */
static bool spell(const char *name, struct spelling *spelling)
{
	if (name[0] != '_')
		return print_java_name(&spelling->text, name);
	if (setjmp(spelling->too_long))
		return false;
	if (rust_demangle_callback(name, DMGL_PARAMS, take_piece, spelling)) {
		finish_rust_escapes(&spelling->text);
		return true;
	}
	spelling->text.size = 0;
	/* Its own limit stops at 1,024 bytes, which real names pass. A stack has room for these. */
	int options = DMGL_PARAMS | (strlen(name) <= LONGEST_RECURSED_NAME ? DMGL_NO_RECURSE_LIMIT : 0);
	return cplus_demangle_v3_callback(name, options, take_piece, spelling);
}

bool demangle(const struct demangler *demangler, const char *name, char **readable)
{
	*readable = NULL;
	if (is_ocaml(name))
		return (*readable = demangle_ocaml(name));
	if (name[0] != '_' && name[0] != 'L')
		return true;
	struct spelling spelling;
	spelling.text = (struct out){ 0 };
	bool spelt = spell(name, &spelling);
	if (spelt)
		*readable = strdup(out_string(&spelling.text));
	/* The vector variants of C functions start like C++ names. */
	else if (demangler->read_newer && stayed_mangled(name) && !starts_with(name, "_ZGV") &&
		 spelling.text.size <= MAX_DEMANGLED_SIZE)
		*readable = demangler->read_newer(demangler->context, name);
	bool failed = spelling.text.failure || (spelt && !*readable);
	out_free(&spelling.text);
	return !failed;
}
