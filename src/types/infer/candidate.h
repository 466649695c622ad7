/* One reading of an access: "the address lies at this offset of this type", and how much speaks for it. */
#pragma once

#include "types/flow/function.h"

/* From the weakest to the strongest. */
enum placement {
	PLACED_NOWHERE,
	PLACED_BY_GUESS,  /* outside of the type: in a neighbouring element, or in the one struct that can enclose it */
	PLACED_BY_STRIDE, /* outside of it, but the code steps through an array of the type */
	PLACED_INSIDE,
};

/* Likewise. A variable in scope has RANK_VISIBLE, plus 1 while it lives, plus 2 for each level of inlining. */
enum { RANK_USE, RANK_OUT_OF_SCOPE, RANK_NEARBY, RANK_DECLARED, RANK_VISIBLE };

struct candidate {
	enum placement placement;
	uint32_t rank;
	const struct data_type *type;
	struct fit fit;
	struct holder holder;
};

/* For a pointer to a type, which may be one of an array. The offset may be negative. */
struct candidate place_in_target(struct function *function, const struct data_type *type, uint64_t offset,
				 const struct probe *probe, bool may_guess);
/* For a variable, which ends where its type does. */
struct candidate place_in_variable(const struct data_type *type, uint64_t offset, const struct probe *probe);

/* Positive if `a` is the better one. */
int compare_candidates(const struct candidate *a, const struct candidate *b);
bool same_answer(const struct candidate *a, const struct candidate *b);
