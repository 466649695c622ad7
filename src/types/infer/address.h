/* Finds the type that a symbolic address lies in. */
#pragma once

#include "types/infer/candidate.h"

/* Its last three members say why there is no answer. */
struct query {
	struct function *function;
	uint64_t pc;
	uint32_t scope; /* the innermost there */
	uint32_t block;
	uint32_t expansions;
	bool may_guess;
	bool met_type, met_dispute;
	bool in_constants;
};

static inline struct query query_at(struct function *function, uint32_t instruction)
{
	uint64_t pc = function->code.items[instruction].address;
	return (struct query){ function, pc, range_map_find(&function->innermost, pc),
			       block_of(function, instruction) };
}

struct candidate read_access(struct query *query, const struct sum *address, const struct probe *probe);
/* What a pointer that was loaded or returned is declared to point at; NULL for any other sum. */
const struct data_type *declared_target(const struct function *function, const struct sum *base);
