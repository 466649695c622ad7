#include "file/simd.h"

#include "file/format.h"

enum { XMM_WORDS = 2 };

/* Without vectors C starts with a zero count, while B's word holds the width of a predicate, which is never zero. */
static bool has_narrow_counts(struct cursor in, const struct attr *attr)
{
	return attr->early_simd_layout || (!attr->simd_vec_reg_qwords && cursor_u64(&in) != 0);
}

static uint64_t take_count(struct cursor *in, bool narrow)
{
	return narrow ? cursor_u16(in) : cursor_u64(in);
}

static struct words take_registers(struct cursor *in, uint64_t count, uint64_t words, uint64_t asked_mask,
				   uint64_t asked_words)
{
	if (count > count_bits(asked_mask) || (count && words > asked_words))
		cursor_abandon(in);
	return cursor_words(in, cursor_overran(in) ? 0 : count * words);
}

void simd_parse(struct cursor *in, const struct attr *attr, enum register_block block, struct registers *registers)
{
	bool narrow = has_narrow_counts(*in, attr);
	uint64_t vectors = take_count(in, narrow), vector_words = take_count(in, narrow);
	uint64_t predicates = take_count(in, narrow), predicate_words = take_count(in, narrow);
	if (attr->size < LAYOUT_A_SIZE)
		cursor_abandon(in);

	registers->early_layout = narrow;
	registers->vector_mask = block == USER_REGISTERS ? attr->simd_vec_reg_user : attr->simd_vec_reg_intr;
	registers->predicate_mask = block == USER_REGISTERS ? attr->simd_pred_reg_user : attr->simd_pred_reg_intr;
	registers->vectors =
		take_registers(in, vectors, vector_words, registers->vector_mask, attr->simd_vec_reg_qwords);
	registers->predicates =
		take_registers(in, predicates, predicate_words, registers->predicate_mask, attr->simd_pred_reg_qwords);
	registers->vector_count = (uint16_t)vectors;
	registers->vector_words = (uint16_t)vector_words;
	registers->predicate_count = (uint16_t)predicates;
	registers->predicate_words = (uint16_t)predicate_words;
}

bool simd_requested(const struct attr *attr, enum arch arch, enum register_block block)
{
	bool user = block == USER_REGISTERS;
	if (!(attr->sample_type & (user ? SAMPLE_REGS_USER : SAMPLE_REGS_INTR)))
		return false;
	if (!attr->simd_regs_enabled)
		return arch == ARCH_X86 &&
		       (user ? attr->sample_regs_user : attr->sample_regs_intr) >> X86_FIRST_XMM_HALF;
	return user ? attr->simd_vec_reg_user || attr->simd_pred_reg_user
		    : attr->simd_vec_reg_intr || attr->simd_pred_reg_intr;
}

/* Of values that are `width` words for each bit of `mask`, those of the `count` bits from `first` on. */
static struct words select_words(struct words values, uint64_t mask, uint32_t width, uint32_t first, uint32_t count)
{
	if (first + count > 64 || bit_field(mask, first, count) != BIT(count) - 1)
		return (struct words){ 0 };
	return words_slice(values, count_bits(mask & (BIT(first) - 1)) * width, count * width);
}

struct words simd_vector(const struct registers *registers, enum arch arch, uint32_t number)
{
	if (registers->abi & REGS_ABI_SIMD || arch != ARCH_X86)
		return select_words(registers->vectors, registers->vector_mask, registers->vector_words, number, 1);
	return select_words(registers->values, registers->mask, 1, X86_FIRST_XMM_HALF + XMM_WORDS * number, XMM_WORDS);
}

struct words simd_predicate(const struct registers *registers, uint32_t number)
{
	return select_words(registers->predicates, registers->predicate_mask, registers->predicate_words, number, 1);
}
