/*
 * What a register holds, in symbols: a constant plus multiples of a few atoms. An atom is something that the analysis
 * cannot take apart, such as an argument or the result of a load. Equal values have equal ids.
 */
#pragma once

#include "base/interner.h"
#include "base/table.h"

typedef uint32_t value_id;
enum { NO_VALUE, MAX_TERMS = 4 };

enum atom_kind {
	ATOM_OPAQUE,
	ATOM_IMAGE,  /* the binary's load address */
	ATOM_THREAD, /* the thread pointer */
	ATOM_CPU,    /* what a kernel adds to the address of a per-CPU variable, for any CPU */
	ATOM_FRAME,  /* the stack pointer on entry, or after it moved by an unknown amount */
	ATOM_LOAD,   /* eight bytes that `site`, an instruction, read at `detail` from its operand */
	ATOM_RESULT, /* of the call at `site` */
	ATOM_JOIN,   /* whatever the ways into `site`, a block, leave in the location `detail` */
	ATOM_CHOICE, /* one of `choices`, picked at `site` */
	ATOM_FIELD,  /* some bits of the value `site` */
	ATOM_PRODUCT,
};

struct atom {
	enum atom_kind kind;
	uint32_t site;
	uint64_t detail;
	value_id choices[2];
	uint32_t news; /* when something was last learnt of it */
};

/* Arithmetic wraps around, as the machine's does. Terms are in the order of their atoms. */
struct sum {
	uint64_t constant, count;
	struct term {
		uint64_t atom, factor;
	} terms[MAX_TERMS];
};

/* A zeroed one is empty. Where memory runs out or a sum gets too long, the functions give NO_VALUE. */
struct values {
	struct interner sums;
	VEC(struct atom) atoms;
	struct table atom_values;
	bool out_of_memory;
};

value_id value_of_sum(struct values *values, const struct sum *sum);
value_id value_of_constant(struct values *values, uint64_t constant);
value_id value_of_atom(struct values *values, enum atom_kind kind, uint32_t site, uint64_t detail);
/* a + b * factor */
value_id value_add(struct values *values, value_id a, value_id b, uint64_t factor);
value_id value_plus(struct values *values, value_id a, uint64_t constant);
value_id value_multiply(struct values *values, value_id a, value_id b);
/* (a << shift) & mask, where a negative shift goes right; with `extends` the mask's top bit is copied upwards. */
value_id value_bits(struct values *values, value_id a, int32_t shift, uint64_t mask, bool extends);
void values_free(struct values *values);

/* Adds a multiple of `b`. False if the result has too many terms. */
bool sum_add(struct sum *sum, const struct sum *b, uint64_t factor);
/* The greatest number that divides the sum whatever its atoms are; 0 for zero. */
uint64_t sum_divisor(const struct sum *sum);

/* Not for NO_VALUE. Only its first `count` terms exist, so copy it with sum_copy(). */
static inline const struct sum *sum_of(const struct values *values, value_id value)
{
	return (const struct sum *)values->sums.entries.items[value - 1].data;
}

static inline size_t sum_size(const struct sum *sum)
{
	return offsetof(struct sum, terms) + (size_t)sum->count * sizeof *sum->terms;
}

static inline struct sum sum_copy(const struct sum *sum)
{
	struct sum copy = { 0 };
	memcpy(&copy, sum, sum_size(sum));
	return copy;
}

static inline struct atom *atom_of(const struct values *values, const struct term *term)
{
	return &values->atoms.items[term->atom];
}

/* The atom of a sum that is one atom plus a constant, if it is of this kind; else NULL. */
static inline const struct atom *sole_atom(const struct values *values, const struct sum *sum, enum atom_kind kind)
{
	bool sole = sum->count == 1 && sum->terms[0].factor == 1 && atom_of(values, sum->terms)->kind == kind;
	return sole ? atom_of(values, sum->terms) : NULL;
}

static inline uint64_t magnitude(uint64_t number)
{
	return number >> 63 ? -number : number;
}

static inline uint64_t common_divisor(uint64_t a, uint64_t b)
{
	return b ? common_divisor(b, a % b) : a;
}
