#include "tracepoint/program.h"

#include <ctype.h>

enum { MAX_WIDTH = 256 };

enum conversion { NOTHING, SIGNED, UNSIGNED, HEX, CHARACTER, POINTER, FUNCTION, FUNCTION_OFFSET, PHRASE };

/* Fixed text, then one conversion. */
struct step {
	struct span text;
	enum conversion conversion;
	uint32_t bits;
	uint32_t width;
	bool left, zeros, prefixed;
	const struct expression *value;
	const struct phrase *phrase;
};

struct program {
	size_t count;
	struct step steps[];
};

/* Copies text up to the next conversion, undoing escapes. Gives what follows the percent sign, or the format's end. */
static const char *take_text(const char *at, char **text)
{
	for (; *at && (*at != '%' || at[1] == '%'); at++) {
		char character = *at;
		if (character == '%' || (character == '\\' && at[1])) {
			character = *++at;
			if (at[-1] == '\\' && strchr("ntr", character))
				character = (char)(character == 'n' ? '\n' : character == 't' ? '\t' : '\r');
		}
		*(*text)++ = character;
	}
	return at;
}

static const char *take_modifiers(const char *at, struct step *step)
{
	for (; *at && strchr("-0#", *at); at++) {
		step->left |= *at == '-';
		step->zeros |= *at == '0';
		step->prefixed |= *at == '#';
	}
	for (; isdigit((uint8_t)*at) && step->width <= MAX_WIDTH; at++)
		step->width = step->width * 10 + (uint32_t)(*at - '0');
	for (step->bits = 32; *at && strchr("hlLzZ", *at); at++)
		step->bits = *at == 'h' ? MAX(step->bits / 2, 8) : 64;
	return at;
}

static enum conversion pointer_conversion(const char **at)
{
	if (!isalpha((uint8_t) * *at))
		return POINTER;
	char kind = *(*at)++;
	return kind == 's' || kind == 'f' ? FUNCTION : kind == 'S' || kind == 'F' ? FUNCTION_OFFSET : NOTHING;
}

/* Gives NOTHING for a conversion that is left to the library. */
static enum conversion take_conversion(const char **at, struct step *step)
{
	*at = take_modifiers(*at, step);
	char letter = **at;
	if (!letter || step->width > MAX_WIDTH || (step->prefixed && letter != 'x'))
		return NOTHING;
	++*at;
	switch (letter) {
	case 'd':
	case 'i':
		return SIGNED;
	case 'u':
		return UNSIGNED;
	case 'x':
		return HEX;
	case 'c':
		return step->width ? NOTHING : CHARACTER;
	case 's':
		return step->zeros ? NOTHING : PHRASE;
	case 'p':
		return step->width ? NOTHING : pointer_conversion(at);
	default:
		return NOTHING;
	}
}

static bool compile_argument(struct tep_event *event, struct step *step, const struct tep_print_arg *arg,
			     struct arena *arena)
{
	if (step->conversion == NOTHING)
		return false;
	if (step->conversion != PHRASE)
		return (step->value = expression_compile(arg, arena)) != NULL;
	/* The library pads each name of a list of flags, and no number that stands for a name. */
	if (step->width && arg->type != TEP_PRINT_FIELD && arg->type != TEP_PRINT_STRING)
		return false;
	return (step->phrase = phrase_compile(event, arg, arena)) != NULL;
}

const struct program *program_compile(struct tep_event *event, struct arena *arena)
{
	const char *at = event->print_fmt.format;
	if (!at || event->flags)
		return NULL;
	size_t most_steps = 1;
	for (const struct tep_print_arg *arg = event->print_fmt.args; arg; arg = arg->next)
		most_steps++;
	struct program *program = arena_zeroed(arena, 1, sizeof *program + most_steps * sizeof(struct step));
	char *text = arena_alloc(arena, strlen(at) + 1);
	if (!program || !text)
		return NULL;

	for (const struct tep_print_arg *arg = event->print_fmt.args;; arg = arg->next) {
		struct step *step = &program->steps[program->count++];
		const char *start = text;
		at = take_text(at, &text);
		step->text = (struct span){ (const uint8_t *)start, (size_t)(text - start) };
		if (!*at++)
			return program;
		step->conversion = take_conversion(&at, step);
		if (!arg || !compile_argument(event, step, arg, arena))
			return NULL;
	}
}

/* Pads what was written from `start` on. Zeros go after the first `lead` bytes, which are a sign or "0x". */
static void pad(struct out *out, const struct step *step, size_t start, size_t lead)
{
	size_t length = out->size - start;
	if (LIKELY(length >= step->width))
		return;
	size_t missing = step->width - length;
	out_repeat(out, ' ', (int64_t)missing);
	if (step->left || out->failure)
		return;
	size_t kept = step->zeros ? lead : 0;
	char *gap = out->data + start + kept;
	memmove(gap + missing, gap, length - kept);
	memset(gap, step->zeros ? '0' : ' ', missing);
}

static void print_integer(struct out *out, const struct step *step, uint64_t value)
{
	uint32_t unused = 64 - step->bits;
	size_t start = out->size, lead = 0;
	if (step->conversion == SIGNED) {
		int64_t number = (int64_t)(value << unused) >> unused;
		out_signed(out, number, 0);
		lead = number < 0;
	} else {
		value = value << unused >> unused;
		if (step->prefixed && value) {
			out_text(out, "0x");
			lead = 2;
		}
		(step->conversion == HEX ? out_hex : out_unsigned)(out, value, 0);
	}
	pad(out, step, start, lead);
}

static void print_pointer(struct out *out, const struct step *step, uint64_t address,
			  const struct function_finder *functions)
{
	uint64_t start = 0;
	const char *name = step->conversion == POINTER ? NULL : functions->find(functions->context, address, &start);
	if (name) {
		out_text(out, name);
		if (step->conversion == FUNCTION_OFFSET) {
			out_text(out, "+0x");
			out_hex(out, address - start, 0);
		}
	} else if (address || step->conversion != POINTER) {
		out_text(out, "0x");
		out_hex(out, address, 0);
	} else {
		out_text(out, "(nil)");
	}
}

void program_run(const struct program *program, const struct cursor *payload, const struct function_finder *functions,
		 struct out *out)
{
	for (const struct step *step = program->steps; step < program->steps + program->count; step++) {
		out_bytes(out, step->text.data, step->text.size);
		size_t start = out->size;
		uint64_t value = step->value ? expression_value(step->value, payload) : 0;
		switch (step->conversion) {
		case NOTHING:
			break;
		case PHRASE:
			print_phrase(out, step->phrase, payload);
			pad(out, step, start, 0);
			break;
		case CHARACTER:
			if ((char)value)
				out_char(out, (char)value);
			break;
		case POINTER:
		case FUNCTION:
		case FUNCTION_OFFSET:
			print_pointer(out, step, value, functions);
			break;
		default:
			print_integer(out, step, value);
			break;
		}
	}
}
