/* A better layout for a struct, judged by the cache lines that its uses touch. */
#pragma once

#include "analysis/structs/usage.h"

enum remedy {
	REMEDY_NONE,	 /* no other layout gains enough */
	REMEDY_FIXED,	 /* a union, or a packed struct, whose layout is most likely a format */
	REMEDY_REORDER,	 /* members that are used together become neighbours */
	REMEDY_SPLIT,	 /* the cold members move behind a pointer */
	REMEDY_SEPARATE, /* falsely shared members, or instances, get lines of their own */
};

struct place_of_member {
	uint32_t member;
	bool starts_line;
};

struct arrangement {
	struct place_of_member *order;
	uint32_t hot_count; /* the others are in the cold part */
	uint64_t *offsets;  /* by member, in its part */
	uint64_t size, alignment;
	double lines; /* per use, weighted by cost */
};

struct proposal {
	enum remedy remedy;
	struct arrangement now, best; /* `best` is given even if it is not worth proposing */
};

enum { LEAST_GAIN_PERCENT = 20 };

/* It lives in `arena`. False when memory runs out. */
MUST_CHECK bool propose_layout(const struct struct_usage *usage, struct arena *arena, struct proposal *proposal);
/* The mean over the addresses at which an instance may start. */
double lines_of_use(const struct struct_usage *usage, const struct arrangement *arrangement, const struct use *use);

/* What an attribute asks for beyond the members' needs, or 1. */
uint32_t stated_alignment(const struct data_type *type);
