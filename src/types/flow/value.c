#include "types/flow/value.h"

/* A mask that keeps this many low bits is taken to widen an index, not to change it. */
enum { INDEX_BITS = 24 };

value_id value_of_sum(struct values *values, const struct sum *sum)
{
	uint32_t id = intern(&values->sums, sum, sum_size(sum));
	values->out_of_memory |= id == INTERN_FAILED;
	return id == INTERN_FAILED ? NO_VALUE : id + 1;
}

value_id value_of_constant(struct values *values, uint64_t constant)
{
	return value_of_sum(values, &(struct sum){ constant });
}

static value_id keyed_atom(struct values *values, struct atom atom, uint8_t variant)
{
	union table_value *known = table_put(
		&values->atom_values, (uint64_t)atom.site << 16 | (uint64_t)variant << 8 | atom.kind, atom.detail);
	if (known && known->number)
		return (value_id)known->number;
	if (!known || !vec_append(&values->atoms, atom)) {
		values->out_of_memory = true;
		return NO_VALUE;
	}
	known->number = value_of_sum(values, &(struct sum){ 0, 1, { { values->atoms.count - 1, 1 } } });
	return (value_id)known->number;
}

value_id value_of_atom(struct values *values, enum atom_kind kind, uint32_t site, uint64_t detail)
{
	return keyed_atom(values, (struct atom){ kind, site, detail }, 0);
}

bool sum_add(struct sum *sum, const struct sum *b, uint64_t factor)
{
	struct sum total = { sum->constant + b->constant * factor };
	for (size_t i = 0, j = 0; i < sum->count || j < b->count;) {
		uint64_t left = i < sum->count ? sum->terms[i].atom : UINT64_MAX;
		uint64_t right = j < b->count ? b->terms[j].atom : UINT64_MAX;
		struct term term = { MIN(left, right) };
		if (left == term.atom)
			term.factor += sum->terms[i++].factor;
		if (right == term.atom)
			term.factor += b->terms[j++].factor * factor;
		if (term.factor && total.count == MAX_TERMS)
			return false;
		if (term.factor)
			total.terms[total.count++] = term;
	}
	*sum = total;
	return true;
}

uint64_t sum_divisor(const struct sum *sum)
{
	uint64_t divisor = magnitude(sum->constant);
	for (size_t i = 0; i < sum->count; i++)
		divisor = common_divisor(divisor, magnitude(sum->terms[i].factor));
	return divisor;
}

value_id value_add(struct values *values, value_id a, value_id b, uint64_t factor)
{
	if (!a || !b)
		return NO_VALUE;
	struct sum sum = sum_copy(sum_of(values, a));
	return sum_add(&sum, sum_of(values, b), factor) ? value_of_sum(values, &sum) : NO_VALUE;
}

value_id value_plus(struct values *values, value_id a, uint64_t constant)
{
	if (!a || !constant)
		return a;
	struct sum sum = sum_copy(sum_of(values, a));
	sum.constant += constant;
	return value_of_sum(values, &sum);
}

static value_id scaled(struct values *values, value_id a, uint64_t factor)
{
	struct sum sum = { 0 };
	return a && sum_add(&sum, sum_of(values, a), factor) ? value_of_sum(values, &sum) : NO_VALUE;
}

value_id value_multiply(struct values *values, value_id a, value_id b)
{
	if (!a || !b)
		return NO_VALUE;
	const struct sum *left = sum_of(values, a), *right = sum_of(values, b);
	if (!left->count || !right->count)
		return left->count ? scaled(values, a, right->constant) : scaled(values, b, left->constant);
	return scaled(values, value_of_atom(values, ATOM_PRODUCT, a, b), sum_divisor(left) * sum_divisor(right));
}

value_id value_bits(struct values *values, value_id a, int32_t shift, uint64_t mask, bool extends)
{
	if (shift <= -64 || shift >= 64 || (shift > 0 && !(mask &= UINT64_MAX << shift)) || !mask)
		return value_of_constant(values, 0);
	if (!a)
		return NO_VALUE;
	const struct sum *sum = sum_of(values, a);
	if (!sum->count) {
		uint64_t bits = (shift < 0 ? sum->constant >> -shift : sum->constant << shift) & mask;
		int spare = extends ? __builtin_clzll(mask) : 0;
		return value_of_constant(values, (uint64_t)((int64_t)(bits << spare) >> spare));
	}
	/* The same field shifted by two amounts must be the same atom, as that is how compilers multiply. */
	int32_t zeros = __builtin_ctzll(mask), dropped = zeros - shift;
	uint64_t field = mask >> zeros;
	bool widens = !dropped && !(field & (field + 1)) && field >> (INDEX_BITS - 1);
	if (widens && (!sum->constant || mask >> 63))
		return scaled(values, a, BIT(zeros));
	/* A constant inside a narrow index belongs to the index, not to the offset of a member. */
	value_id atom =
		keyed_atom(values, (struct atom){ ATOM_FIELD, a, widens ? UINT32_MAX : field }, (uint8_t)dropped);
	return scaled(values, atom, (widens ? sum_divisor(sum) : 1) << zeros);
}

void values_free(struct values *values)
{
	interner_free(&values->sums);
	vec_free(&values->atoms);
	table_free(&values->atom_values);
}
