#include "tracepoint/phrase.h"

#include <ctype.h>

enum { MAX_DEPTH = 64 };

enum phrase_kind { FIXED_TEXT, ARRAY_TEXT, DYNAMIC_TEXT, CHOICE, FLAG_NAMES, VALUE_NAME };

struct named_value {
	uint64_t value;
	const char *name;
};

struct phrase {
	enum phrase_kind kind;
	const char *text; /* the fixed text, or what goes between flags */
	const struct tep_format_field *field;
	const struct expression *value;
	const struct phrase *if_true, *if_false;
	struct named_value *names;
	size_t name_count;
};

static const struct phrase *keep(struct phrase phrase, struct arena *arena)
{
	return arena_copy(arena, &phrase, sizeof phrase);
}

static const struct phrase *compile_names(struct phrase phrase, const struct tep_print_arg *value,
					  const struct tep_print_flag_sym *list, struct arena *arena)
{
	for (const struct tep_print_flag_sym *item = list; item; item = item->next) {
		/* Old kernels leave some enumerators as words, a few of which the library knows. */
		if (!item->value || !item->str || !(isdigit((uint8_t)item->value[0]) || item->value[0] == '-'))
			return NULL;
		phrase.name_count++;
	}
	phrase.value = expression_compile(value, arena);
	phrase.names = arena_array(arena, struct named_value, phrase.name_count + 1);
	if (!phrase.value || !phrase.names)
		return NULL;
	for (size_t i = 0; list; list = list->next, i++) {
		/* The library takes every negative number for -1. */
		uint64_t number = list->value[0] == '-' ? UINT64_MAX : strtoull(list->value, NULL, 0);
		phrase.names[i] = (struct named_value){ number, list->str };
	}
	return keep(phrase, arena);
}

static const struct phrase *compile(struct tep_event *event, const struct tep_print_arg *arg, uint32_t depth,
				    struct arena *arena);

static const struct phrase *compile_choice(struct tep_event *event, const struct tep_print_arg_op *op, uint32_t depth,
					   struct arena *arena)
{
	if (!same_text(op->op, "?") || !op->right || op->right->type != TEP_PRINT_OP)
		return NULL;
	struct phrase phrase = {
		CHOICE,
		.value = expression_compile(op->left, arena),
		.if_true = compile(event, op->right->op.left, depth, arena),
		.if_false = compile(event, op->right->op.right, depth, arena),
	};
	return phrase.value && phrase.if_true && phrase.if_false ? keep(phrase, arena) : NULL;
}

static const struct phrase *compile(struct tep_event *event, const struct tep_print_arg *arg, uint32_t depth,
				    struct arena *arena)
{
	if (!arg || ++depth > MAX_DEPTH)
		return NULL;
	const struct tep_format_field *field;
	switch (arg->type) {
	case TEP_PRINT_ATOM:
		return keep((struct phrase){ FIXED_TEXT, arg->atom.atom }, arena);
	case TEP_PRINT_FIELD:
		/* Anything but an array is the address of a string in the kernel. */
		if (!arg->field.field || !(arg->field.field->flags & TEP_FIELD_IS_ARRAY))
			return NULL;
		return keep((struct phrase){ ARRAY_TEXT, .field = arg->field.field }, arena);
	case TEP_PRINT_STRING:
		field = tep_find_any_field(event, arg->string.string);
		return field ? keep((struct phrase){ DYNAMIC_TEXT, .field = field }, arena) : NULL;
	case TEP_PRINT_FLAGS:
		return compile_names((struct phrase){ FLAG_NAMES, arg->flags.delim ? arg->flags.delim : "" },
				     arg->flags.field, arg->flags.flags, arena);
	case TEP_PRINT_SYMBOL:
		return compile_names((struct phrase){ VALUE_NAME }, arg->symbol.field, arg->symbol.symbols, arena);
	case TEP_PRINT_OP:
		return compile_choice(event, &arg->op, depth, arena);
	default:
		return NULL;
	}
}

const struct phrase *phrase_compile(struct tep_event *event, const struct tep_print_arg *arg, struct arena *arena)
{
	return compile(event, arg, 0, arena);
}

/* Up to the NUL, the limit or the payload's end. */
static void print_payload_text(struct out *out, const struct cursor *payload, uint64_t offset, size_t limit)
{
	struct cursor in = *payload;
	cursor_seek(&in, offset);
	struct span bytes = cursor_bytes(&in, MIN(limit, cursor_left(&in)));
	out_bytes(out, bytes.data, strnlen((const char *)bytes.data, bytes.size));
}

/* The field holds the text's offset in its low half and its size in its high half. */
static void print_dynamic_text(struct out *out, const struct tep_format_field *field, const struct cursor *payload)
{
	uint64_t place = payload_number(payload, (uint32_t)field->offset, (uint32_t)field->size);
	uint64_t base = field->flags & TEP_FIELD_IS_RELATIVE ? (uint64_t)field->offset + (uint64_t)field->size : 0;
	if (place >> 16)
		print_payload_text(out, payload, base + (place & UINT16_MAX), SIZE_MAX);
}

static void print_unnamed(struct out *out, uint64_t value)
{
	out_text(out, "0x");
	out_hex(out, value, 0);
}

static void print_flag_names(struct out *out, const struct phrase *phrase, uint64_t bits)
{
	const char *separator = "";
	for (size_t i = 0; i < phrase->name_count; i++) {
		struct named_value flag = phrase->names[i];
		if (!bits && (int64_t)flag.value < 0) {
			out_text(out, flag.name);
			return;
		}
		if ((int64_t)flag.value > 0 && (bits & flag.value) == flag.value) {
			out_text(out, separator);
			out_text(out, flag.name);
			separator = phrase->text;
			bits &= ~flag.value;
		}
	}
	if (bits) {
		out_text(out, separator);
		print_unnamed(out, bits);
	}
}

static void print_value_name(struct out *out, const struct phrase *phrase, uint64_t value)
{
	for (size_t i = 0; i < phrase->name_count; i++) {
		if (phrase->names[i].value == value) {
			out_text(out, phrase->names[i].name);
			return;
		}
	}
	print_unnamed(out, value);
}

void print_phrase(struct out *out, const struct phrase *phrase, const struct cursor *payload)
{
	while (phrase->kind == CHOICE)
		phrase = expression_value(phrase->value, payload) ? phrase->if_true : phrase->if_false;
	const struct tep_format_field *field = phrase->field;
	switch (phrase->kind) {
	case ARRAY_TEXT:
		print_payload_text(out, payload, (uint32_t)field->offset,
				   field->size ? (uint32_t)field->size : SIZE_MAX);
		break;
	case DYNAMIC_TEXT:
		print_dynamic_text(out, field, payload);
		break;
	case FLAG_NAMES:
		print_flag_names(out, phrase, expression_value(phrase->value, payload));
		break;
	case VALUE_NAME:
		print_value_name(out, phrase, expression_value(phrase->value, payload));
		break;
	default:
		out_text(out, phrase->text);
		break;
	}
}
