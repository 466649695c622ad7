#include "file/attr.h"

#include "file/format.h"

_Static_assert(offsetof(struct attr, early_simd_layout) == ATTR_KNOWN_SIZE, "struct attr mirrors the kernel's");

/* file/simd.h describes the layouts. */
enum { LAYOUT_A_FIELDS = 136 };

/* Layout A's flag is the width of a predicate, and lies where config4 came to be. Padding follows it. */
static bool adopt_layout_a(struct attr *attr, struct cursor in)
{
	cursor_seek(&in, LAYOUT_A_FIELDS);
	uint16_t enabled = cursor_u16(&in), padding = cursor_u16(&in);
	if (!enabled || padding)
		return false;
	attr->config4 = 0;
	attr->simd_regs_enabled = attr->simd_pred_reg_qwords = enabled;
	attr->simd_pred_reg_intr = cursor_u32(&in);
	attr->simd_pred_reg_user = cursor_u32(&in);
	attr->simd_vec_reg_qwords = cursor_u16(&in);
	attr->reserved_4 = cursor_u16(&in);
	attr->simd_vec_reg_intr = cursor_u64(&in);
	attr->simd_vec_reg_user = cursor_u64(&in);
	return true;
}

/* Read as C, B asks for registers of no width. If it asks for none, the two are the same bytes. */
static bool adopt_layout_b(struct attr *attr)
{
	bool vectors = attr->simd_vec_reg_intr || attr->simd_vec_reg_user;
	bool predicates = attr->simd_pred_reg_intr || attr->simd_pred_reg_user;
	if (attr->simd_vec_reg_qwords || !(vectors || (predicates && !attr->simd_pred_reg_qwords)))
		return false;
	attr->simd_vec_reg_qwords = attr->simd_pred_reg_qwords;
	attr->simd_pred_reg_qwords = attr->simd_regs_enabled;
	return true;
}

static void adopt_early_simd_layout(struct attr *attr, struct cursor stored)
{
	if (attr->size >= LAYOUT_A_SIZE && attr->sample_type & (SAMPLE_REGS_USER | SAMPLE_REGS_INTR))
		attr->early_simd_layout = adopt_layout_a(attr, stored) || adopt_layout_b(attr);
}

/* The width of each field, in order. */
static const uint8_t field_sizes[] = { 4, 4, 8, 8, 8, 8, 8, 4, 4, 8, 8, 8, 8, 4, 4, 8,
				       4, 2, 2, 4, 4, 8, 8, 8, 2, 2, 2, 2, 4, 4, 8, 8 };

static void swap_fields(uint8_t *field)
{
	for (size_t i = 0; i < COUNT_OF(field_sizes); field += field_sizes[i++]) {
		for (uint8_t *low = field, *high = field + field_sizes[i] - 1; low < high; low++, high--) {
			uint8_t byte = *low;
			*low = *high;
			*high = byte;
		}
	}
}

/* Turns the low `width` bits around: a big-endian compiler packs bit fields from the top. */
static uint64_t mirror(uint64_t bits, uint32_t width)
{
	uint64_t mirrored = 0;
	for (uint32_t bit = 0; bit < width; bit++)
		mirrored |= (bits >> bit & 1) << (width - 1 - bit);
	return mirrored;
}

/* precise_ip is a number, so its two bits keep their order. */
static uint64_t exchange_precise_bits(uint64_t flags)
{
	uint64_t precise = bit_field(flags, ATTR_PRECISE_IP, 2);
	return flags ^ (precise ^ mirror(precise, 2)) << ATTR_PRECISE_IP;
}

void attr_read(struct cursor *in, struct attr *attr)
{
	struct cursor ahead = *in;
	cursor_skip(&ahead, sizeof attr->type);
	uint32_t size = cursor_u32(&ahead);
	if (size == 0)
		size = ATTR_FIRST_SIZE;
	if (size < ATTR_FIRST_SIZE)
		cursor_abandon(in);

	struct cursor stored = cursor_slice(in, size);
	uint8_t bytes[ATTR_KNOWN_SIZE] = { 0 };
	memcpy(bytes, stored.at, MIN(cursor_left(&stored), sizeof bytes));
	if (in->swapped)
		swap_fields(bytes);
	*attr = (struct attr){ 0 };
	memcpy(attr, bytes, sizeof bytes);
	if (in->swapped != HOST_BIG_ENDIAN) {
		attr->flags = exchange_precise_bits(mirror(attr->flags, 64));
		attr->aux_action = (uint32_t)mirror(attr->aux_action, 32);
	}
	adopt_early_simd_layout(attr, stored);
}

void attr_encode(const struct attr *attr, bool big_endian, uint8_t bytes[ATTR_KNOWN_SIZE])
{
	struct attr stored = *attr;
	if (big_endian) {
		stored.flags = mirror(exchange_precise_bits(attr->flags), 64);
		stored.aux_action = (uint32_t)mirror(attr->aux_action, 32);
	}
	memcpy(bytes, &stored, ATTR_KNOWN_SIZE);
	if (big_endian != HOST_BIG_ENDIAN)
		swap_fields(bytes);
}
