/*
 * Zydis gives an operand the size of its register even where only some lanes are used, and sometimes an integer type
 * where it holds floats. The mnemonics are regular, so they settle both.
 */
#include "arch/x86_vector.h"

#include <Zydis/Zydis.h>

struct decoded {
	ZydisDecodedInstruction zydis;
	const char *mnemonic;					  /* without the "v" */
	const ZydisDecodedOperand *data[ZYDIS_MAX_OPERAND_COUNT]; /* destination first; no mask and no immediate */
	uint32_t count;
};

static bool is_class(const ZydisDecodedOperand *operand, ZydisRegisterClass class)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && ZydisRegisterGetClass(operand->reg.value) == class;
}

static bool is_vector(const ZydisDecodedOperand *operand)
{
	return is_class(operand, ZYDIS_REGCLASS_XMM) || is_class(operand, ZYDIS_REGCLASS_YMM) ||
	       is_class(operand, ZYDIS_REGCLASS_ZMM);
}

/* The two letters that name the source's format: "ps" in addps, and also in cvtps2pd. */
static const char *source_format(const char *mnemonic)
{
	const char *end = starts_with(mnemonic, "cvt") ? strrchr(mnemonic, '2') : NULL;
	return (end ? end : mnemonic + MAX(strlen(mnemonic), 2)) - 2;
}

static uint8_t float_bits(const char *format)
{
	if (format[0] != 'p' && format[0] != 's')
		return 0;
	return format[1] == 'h' ? 16 : format[1] == 's' ? 32 : format[1] == 'd' ? 64 : 0;
}

/* pminsd and broadcastss only look like it. */
static bool is_scalar(const char *mnemonic)
{
	const char *format = source_format(mnemonic);
	return format[0] == 's' && float_bits(format) && mnemonic[0] != 'p' && !starts_with(mnemonic, "broadcast");
}

/* Instructions that widen or narrow have as many lanes as their widest elements allow. */
static uint32_t widest_element(const struct decoded *decoded)
{
	uint32_t bits = strstr(decoded->mnemonic, "gatherq") || strstr(decoded->mnemonic, "scatterq") ? 64 : 8;
	for (uint32_t i = 0; i < decoded->count; i++)
		bits = MAX(bits, decoded->data[i]->element_size);
	return bits;
}

static uint32_t count_lanes(const struct decoded *decoded)
{
	const ZydisDecodedOperand *first = decoded->data[0], *last = decoded->data[decoded->count - 1];
	uint32_t length = decoded->zydis.avx.vector_length;
	ZydisInstructionCategory category = decoded->zydis.meta.category;

	if (is_scalar(decoded->mnemonic))
		return 1;
	if (!length)
		return last->element_count;
	if (is_class(first, ZYDIS_REGCLASS_MASK))
		return length / MAX(last->element_size, 8U);
	if ((category == ZYDIS_CATEGORY_CONVERT && decoded->count == 2) || category == ZYDIS_CATEGORY_DATAXFER ||
	    category == ZYDIS_CATEGORY_GATHER || category == ZYDIS_CATEGORY_SCATTER)
		return length / widest_element(decoded);
	return first->element_count;
}

/* The manuals put those that can raise floating-point exceptions in classes of their own. */
static bool is_arithmetic(const ZydisDecodedInstruction *zydis)
{
	switch (zydis->meta.exception_class) {
	case ZYDIS_EXCEPTION_CLASS_SSE2:
	case ZYDIS_EXCEPTION_CLASS_SSE3:
	case ZYDIS_EXCEPTION_CLASS_AVX2:
	case ZYDIS_EXCEPTION_CLASS_AVX3:
	case ZYDIS_EXCEPTION_CLASS_AVX11:
	case ZYDIS_EXCEPTION_CLASS_E2:
	case ZYDIS_EXCEPTION_CLASS_E3:
	case ZYDIS_EXCEPTION_CLASS_E3NF:
	case ZYDIS_EXCEPTION_CLASS_E11:
	case ZYDIS_EXCEPTION_CLASS_E11NF:
		return true;
	default:
		return zydis->meta.category == ZYDIS_CATEGORY_FMA4;
	}
}

/* The scalar forms of these have a second source, which only supplies the result's upper lanes. */
static bool is_unary(const char *mnemonic)
{
	static const char *const stems[] = { "sqrt", "cvt", "round", "rndscale", "getexp", "getmant", "reduce" };
	for (size_t i = 0; i < COUNT_OF(stems); i++)
		if (starts_with(mnemonic, stems[i]))
			return true;
	return false;
}

static bool is_float_source(const struct decoded *decoded, uint32_t index)
{
	const ZydisDecodedOperand *operand = decoded->data[index];
	bool last = index == decoded->count - 1;
	if (!(is_vector(operand) || operand->type == ZYDIS_OPERAND_TYPE_MEMORY) ||
	    !(operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ))
		return false;
	if (is_unary(decoded->mnemonic))
		return last;
	if (starts_with(decoded->mnemonic, "fixupimm"))
		return index == 1;
	/* Merging reads the destination only to keep it, unless it is also the accumulator of a fused operation. */
	return index || decoded->zydis.avx.mask.mode != ZYDIS_MASK_MODE_MERGING || decoded->mnemonic[0] == 'f';
}

static void find_floats(const struct decoded *decoded, bool finished, struct vector_use *use)
{
	const ZydisDecodedOperand *result = decoded->data[0];
	bool overwrites = finished && is_vector(result) && result->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
	bool changes_type = starts_with(decoded->mnemonic, "cvt") || starts_with(decoded->mnemonic, "cmp");
	use->float_bits = float_bits(source_format(decoded->mnemonic));
	for (uint32_t i = 0; use->float_bits && i < decoded->count && use->float_count < MAX_FLOAT_OPERANDS; i++) {
		const ZydisDecodedOperand *source = decoded->data[i];
		if (!is_float_source(decoded, i))
			continue;
		bool overwritten = overwrites && is_vector(source) &&
				   ZydisRegisterGetId(source->reg.value) == ZydisRegisterGetId(result->reg.value);
		use->hidden_float |= overwritten || !is_vector(source);
		if (is_vector(source) && !(overwritten && changes_type))
			use->floats[use->float_count++] = (uint8_t)ZydisRegisterGetId(source->reg.value);
	}
}

static bool destroys_its_mask(const struct decoded *decoded, const struct vector_use *use)
{
	const ZydisDecodedOperand *result = decoded->data[0];
	if (strstr(decoded->mnemonic, "gather") || strstr(decoded->mnemonic, "scatter"))
		return true;
	return is_class(result, ZYDIS_REGCLASS_MASK) && use->mask && result->reg.value == decoded->zydis.avx.mask.reg;
}

static ZydisDecoder decoder_for(bool wide)
{
	ZydisDecoder decoder;
	ZydisDecoderInit(&decoder, wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			 wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	return decoder;
}

static struct vector_use decode_use(struct span code, bool wide, bool finished)
{
	struct vector_use use = { 0 };
	struct decoded decoded = { .count = 0 };
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecoder decoder = decoder_for(wide);
	if (!code.size ||
	    !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data, code.size, &decoded.zydis, operands)))
		return use;

	for (uint32_t i = 0; i < decoded.zydis.operand_count_visible; i++)
		if (operands[i].type != ZYDIS_OPERAND_TYPE_IMMEDIATE &&
		    operands[i].encoding != ZYDIS_OPERAND_ENCODING_MASK)
			decoded.data[decoded.count++] = &operands[i];
	bool masked = decoded.zydis.avx.mask.reg > ZYDIS_REGISTER_K0;
	if (!decoded.count || !(masked || is_arithmetic(&decoded.zydis)))
		return use;

	decoded.mnemonic = ZydisMnemonicGetString(decoded.zydis.mnemonic);
	decoded.mnemonic += decoded.mnemonic[0] == 'v';
	use.lanes = (uint8_t)MIN(MAX(count_lanes(&decoded), 1U), 64U);
	use.mask = masked ? (uint8_t)ZydisRegisterGetId(decoded.zydis.avx.mask.reg) : 0;
	if (is_arithmetic(&decoded.zydis))
		find_floats(&decoded, finished, &use);
	return finished && destroys_its_mask(&decoded, &use) ? (struct vector_use){ 0 } : use;
}

struct vector_use x86_vector_use(struct span code, bool wide)
{
	return decode_use(code, wide, false);
}

struct vector_use x86_finished_vector_use(struct span code, bool wide)
{
	ZydisDecoder decoder = decoder_for(wide);
	for (ZydisDecodedInstruction next; code.size;) {
		ZyanStatus status = ZydisDecoderDecodeInstruction(&decoder, NULL, code.data, code.size, &next);
		if (status == ZYDIS_STATUS_NO_MORE_DATA)
			break;
		size_t length = ZYAN_SUCCESS(status) ? next.length : 1;
		if (length == code.size)
			return decode_use(code, wide, true);
		code = (struct span){ code.data + length, code.size - length };
	}
	return (struct vector_use){ 0 };
}
