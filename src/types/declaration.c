/* Writes types as C declares them: the name in the middle, with the pointers before it and the brackets after. */
#include <inttypes.h>

#include "types/catalog.h"

/* Damaged entries may lead in circles. */
enum { MAX_STEPS_PER_MEMBER = 4096 };

struct writer {
	struct catalog *catalog;
	uint32_t steps_left;
};

PRINTF_LIKE(2) static const char *text(const struct writer *writer, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	const char *result = arena_vprintf(&writer->catalog->arena, format, arguments);
	va_end(arguments);
	return allocated(writer->catalog, result) ? result : "";
}

static struct description describe(struct writer *writer, union type_ref ref)
{
	if (!ref.id || !writer->steps_left)
		return (struct description){ FORM_VOID, "void" };
	writer->steps_left--;
	return writer->catalog->reader->describe(writer->catalog, ref);
}

static struct parts parts_of(const struct writer *writer, union type_ref ref)
{
	struct parts parts = { 0 };
	allocated(writer->catalog, writer->catalog->reader->list_parts(writer->catalog, ref, &parts));
	return parts;
}

static const char *declare(struct writer *writer, union type_ref ref, const char *declarator);

static const char *declare_member(struct writer *writer, const struct part *member)
{
	const char *declaration = declare(writer, member->type, member->name ?: "");
	if (member->bit_count)
		return text(writer, "%s : %" PRIu32, declaration, member->bit_count);
	if (member->alignment > catalog_type(writer->catalog, member->type)->alignment)
		return text(writer, "%s __attribute__((aligned(%" PRIu32 ")))", declaration, member->alignment);
	return declaration;
}

static const char *with_brackets(struct writer *writer, union type_ref ref, enum type_form form, const char *declarator)
{
	AUTO_VEC struct parts parts = parts_of(writer, ref);
	const char *parameters = NULL;
	if (*declarator == '*' || *declarator == '&')
		declarator = text(writer, "(%s)", declarator);
	vec_each(part, &parts) {
		if (form == FORM_ARRAY) {
			declarator = part->length ? text(writer, "%s[%" PRIu64 "]", declarator, part->length)
						  : text(writer, "%s[]", declarator);
			continue;
		}
		const char *next = part->role == PART_ELLIPSIS ? "..." : declare(writer, part->type, "");
		parameters = parameters ? text(writer, "%s, %s", parameters, next) : next;
	}
	if (form == FORM_ARRAY)
		return declarator;
	return text(writer, "%s(%s)", declarator,
		    !parameters			   ? "void"
		    : same_text(parameters, "...") ? ""
						   : parameters);
}

/* A type without a name can only be written out. */
static const char *specifier(struct writer *writer, union type_ref ref, const struct description *it)
{
	const char *keyword = it->form == FORM_UNION ? "union" : it->form == FORM_ENUM ? "enum" : "struct";
	if (it->form != FORM_STRUCT && it->form != FORM_UNION && it->form != FORM_ENUM)
		return it->name ?: "void";
	if (it->name)
		return text(writer, "%s %s", keyword, it->name);
	if (it->form == FORM_ENUM)
		return it->size == 1 ? "unsigned char" : it->size == 2 ? "short" : it->size == 4 ? "int" : "long";
	AUTO_VEC struct parts members = parts_of(writer, ref);
	const char *body = "";
	vec_each(member, &members)
		if (writer->steps_left)
			body = text(writer, "%s %s;", body, declare_member(writer, member));
	return text(writer, "%s%s {%s }", keyword,
		    catalog_type(writer->catalog, ref)->is_packed ? " __attribute__((packed))" : "", body);
}

static const char *declare(struct writer *writer, union type_ref ref, const char *declarator)
{
	struct description it = describe(writer, ref);
	const char *gap = *declarator ? " " : "";
	switch (it.form) {
	case FORM_POINTER:
	case FORM_REFERENCE:
		return declare(writer, it.target,
			       text(writer, "%c%s", it.form == FORM_POINTER ? '*' : '&', declarator));
	case FORM_ARRAY:
	case FORM_FUNCTION:
		return declare(writer, it.target, with_brackets(writer, ref, it.form, declarator));
	case FORM_QUALIFIER: {
		struct description inner = describe(writer, it.target);
		while (inner.form == FORM_QUALIFIER)
			inner = describe(writer, inner.target);
		if (inner.form == FORM_POINTER)
			return declare(writer, it.target, text(writer, "%s%s%s", it.name, gap, declarator));
		/* An array's qualifier is its element's, and compilers state it on both. */
		const char *rest = declare(writer, it.target, declarator);
		return inner.form == FORM_ARRAY && strstr(rest, it.name) ? rest : text(writer, "%s %s", it.name, rest);
	}
	default:
		return text(writer, "%s%s%s", specifier(writer, ref, &it), gap, declarator);
	}
}

const char *const *declare_members(const struct data_type *type)
{
	struct writer writer = { catalog_of(type) };
	AUTO_VEC struct parts members = parts_of(&writer, ref_of(type));
	const char **declarations = arena_array(&writer.catalog->arena, const char *, members.count + 1);
	for (size_t i = 0; declarations && i < members.count; i++) {
		writer.steps_left = MAX_STEPS_PER_MEMBER;
		declarations[i] = declare_member(&writer, &members.items[i]);
	}
	return writer.catalog->out_of_memory ? NULL : declarations;
}
