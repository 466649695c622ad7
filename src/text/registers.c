#include "text/registers.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#include "file/simd.h"

static const struct {
	const char *name;
	uint32_t bits;
} lane_types[] = {
	[LANES_F32] = { "f32", 32 }, [LANES_F64] = { "f64", 64 }, [LANES_I8] = { "i8", 8 },
	[LANES_I16] = { "i16", 16 }, [LANES_I32] = { "i32", 32 }, [LANES_I64] = { "i64", 64 },
};

/* What differs between the list of `report -D` and the single line of `script`. */
struct form {
	const char *before, *between, *after; /* around a register's name and its value */
	const char *lane_separator;
	int32_t scalar_width, vector_width; /* of names */
	uint32_t digits;
	bool word_indexes;
};

static const struct form inline_form = { "", ":", " ", ",", 5, 5, 1, true };
static const struct form listed_form = { ".... ", " ", "\n", ", ", -5, 3, 16, true };
static const struct form early_listed_form = { ".... ", " ", "\n", ", ", -5, -5, 16, false };

enum sift_status parse_lanes(void *target, const char *name, struct sift_error *err)
{
	for (enum lanes lanes = LANES_F32; lanes < COUNT_OF(lane_types); lanes++) {
		if (same_text(name, lane_types[lanes].name)) {
			*(enum lanes *)target = lanes;
			return SIFT_OK;
		}
	}
	return fail(err, SIFT_INVALID, "'%s' is not a lane type; there are f32, f64, i8, i16, i32 and i64", name);
}

/* With the fewest digits, from those that the type always keeps, that read back as the same number. */
static void print_real(struct out *out, double value, bool single)
{
	enum { PLAIN_INTEGER_LIMIT = 1000000 };
	if (fabs(value) < PLAIN_INTEGER_LIMIT && value == trunc(value)) {
		out_text(out, signbit(value) ? "-" : "");
		out_unsigned(out, (uint64_t)fabs(value), 0);
		return;
	}
	char text[40];
	for (int digits = single ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
		snprintf(text, sizeof text, "%.*g", digits, value);
		if (!isfinite(value) || (single ? strtof(text, NULL) : strtod(text, NULL)) == value)
			break;
	}
	out_text(out, text);
}

static void print_lane(struct out *out, enum lanes lanes, uint64_t bits)
{
	union {
		uint32_t bits;
		float value;
	} single = { (uint32_t)bits };
	union {
		uint64_t bits;
		double value;
	} wide = { bits };
	uint32_t unused_bits = 64 - lane_types[lanes].bits;

	if (lanes == LANES_F32)
		print_real(out, single.value, true);
	else if (lanes == LANES_F64)
		print_real(out, wide.value, false);
	else
		out_signed(out, (int64_t)(bits << unused_bits) >> unused_bits, 0);
}

static void finish_with_lanes(struct out *out, const struct form *form, enum lanes lanes, struct words vector)
{
	uint32_t bits = lane_types[lanes].bits;
	out_text(out, form->between);
	for (uint32_t lane = 0; lane < vector.count * 64 / bits; lane++) {
		out_text(out, lane ? form->lane_separator : "{");
		print_lane(out, lanes, simd_lane(vector, bits, lane));
	}
	out_char(out, '}');
	out_text(out, form->after);
}

static void finish_with_word(struct out *out, const struct form *form, uint64_t word)
{
	out_text(out, form->between);
	out_text(out, "0x");
	out_hex_zeros(out, word, form->digits);
	out_text(out, form->after);
}

static void print_scalars(struct out *out, const struct form *form, struct register_style style,
			  const struct registers *registers)
{
	bool may_be_xmm = style.lanes && !(registers->abi & REGS_ABI_SIMD);
	uint32_t index = 0;
	for (uint64_t left = registers->mask; left; left &= left - 1, index++) {
		uint32_t number = (uint32_t)__builtin_ctzll(left);
		struct words xmm = { 0 };
		if (may_be_xmm && number >= X86_FIRST_XMM_HALF)
			xmm = simd_vector(registers, style.arch, (number - X86_FIRST_XMM_HALF) / 2);
		/* The upper half went with the lower. */
		if (xmm.count && number % 2)
			continue;
		out_text(out, form->before);
		out_padded(out, register_name(style.arch, registers->abi, number), form->scalar_width);
		if (xmm.count)
			finish_with_lanes(out, form, style.lanes, xmm);
		else
			finish_with_word(out, form, words_at(registers->values, index));
	}
}

static void print_index(struct out *out, uint32_t index)
{
	out_char(out, '[');
	out_unsigned(out, index, 0);
	out_char(out, ']');
}

/* Registers of one class, each `width` words wide. */
static void print_class(struct out *out, const struct form *form, const char *name, struct words values, uint32_t width,
			enum lanes lanes)
{
	for (uint32_t at = 0; at < values.count; at += lanes ? width : 1) {
		out_text(out, form->before);
		out_padded(out, name, form->vector_width);
		print_index(out, at / width);
		if (lanes) {
			finish_with_lanes(out, form, lanes, words_slice(values, at, width));
			continue;
		}
		if (width > 1 && form->word_indexes)
			print_index(out, at % width);
		finish_with_word(out, form, words_at(values, at));
	}
}

static void print_simd(struct out *out, const struct form *form, struct register_style style,
		       const struct registers *registers)
{
	print_class(out, form, vector_register_name(style.arch, registers->vector_words), registers->vectors,
		    registers->vector_words, style.lanes);
	print_class(out, form, predicate_register_name(style.arch, registers->predicate_words), registers->predicates,
		    registers->predicate_words, LANES_NONE);
}

void print_registers_inline(struct out *out, struct register_style style, const struct registers *registers)
{
	if (!registers->abi)
		return;
	out_text(out, " ABI:");
	out_unsigned(out, registers->abi, 0);
	out_char(out, ' ');
	print_register_values(out, style, registers);
}

void print_register_values(struct out *out, struct register_style style, const struct registers *registers)
{
	if (!registers->abi)
		return;
	print_scalars(out, &inline_form, style, registers);
	print_simd(out, &inline_form, style, registers);
}

static const char *abi_name(const struct registers *registers)
{
	static const char *const names[] = {
		[REGS_ABI_32] = "32-bit",
		[REGS_ABI_64] = "64-bit",
		[REGS_ABI_32 | REGS_ABI_SIMD] = "32-bit SIMD",
		[REGS_ABI_64 | REGS_ABI_SIMD] = "64-bit SIMD",
	};
	return NAME_AT(names, registers->abi ^ (registers->early_layout ? REGS_ABI_SIMD : 0), "unknown");
}

static void print_counts(struct out *out, const struct registers *registers)
{
	out_text(out, "... SIMD ABI nr_vectors ");
	out_unsigned(out, registers->vector_count, 0);
	out_text(out, " vector_qwords ");
	out_unsigned(out, registers->vector_words, 0);
	out_text(out, " nr_pred ");
	out_unsigned(out, registers->predicate_count, 0);
	out_text(out, registers->early_layout ? " pred_qwords " : "  pred_qwords ");
	out_unsigned(out, registers->predicate_words, 0);
	out_char(out, '\n');
}

void print_registers_listed(struct out *out, struct register_style style, const char *kind,
			    const struct registers *registers)
{
	if (!registers->abi)
		return;
	const struct form *form = registers->early_layout ? &early_listed_form : &listed_form;
	out_text(out, "... ");
	out_text(out, kind);
	out_text(out, " regs: mask 0x");
	out_hex(out, registers->mask, 0);
	out_text(out, " ABI ");
	out_text(out, abi_name(registers));
	out_char(out, '\n');
	print_scalars(out, form, style, registers);
	if (registers->early_layout || registers->vector_count || registers->predicate_count)
		print_counts(out, registers);
	print_simd(out, form, style, registers);
}
