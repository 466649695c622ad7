/*
 * The instructions that the samples of one recording name, and how much each matters. What is worth a look-up, a
 * listing or a place on the page is chosen by that heat, so the worst branch and the slowest load rank with the
 * hottest loop.
 */
#pragma once

#include "base/table.h"
#include "resolve/visit.h"

enum { NO_NUMBER = -1 };

struct spot {
	const struct frame *frame;
	bool has_skid;
	bool sampled;	  /* it is not only in a branch stack */
	uint64_t measure; /* weights of one measure can be added */
	uint64_t weight;

	/* Once they are ranked. */
	double heat;   /* the sum of its shares of all measures */
	int32_t touch; /* of structs.h, or NO_NUMBER */
	int32_t site;  /* of sites.h, or NO_NUMBER */
};

/* The spots of one function, or of all the code of a binary that has no symbol. */
struct spot_run {
	struct spot *first;
	size_t count;
	double heat;
};

/* Zeroed, it is empty. */
struct spots {
	VEC(struct spot) list;	   /* once ranked: by object, function and address */
	VEC(struct spot_run) runs; /* the hottest first */
	struct table by_frame;
};

/* Joins the spots of each instruction. The result does not depend on their order. False when memory runs out. */
MUST_CHECK bool spots_rank(struct spots *spots);
/* It must be among them. */
struct spot *spot_of(const struct spots *spots, const struct frame *frame, bool has_skid);
void spots_free(struct spots *spots);
