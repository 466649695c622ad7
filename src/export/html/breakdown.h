/* A section of the page that can be narrowed: samples summed by an item of its own, beside stack and time. */
#pragma once

#include "analysis/stacks/collapsed.h"

#define NO_ITEM UINT32_MAX

struct breakdown_pair {
	uint32_t stack, item;
};

/* Zeroed, it is empty. */
struct breakdown {
	VEC(struct breakdown_pair) pairs;
	struct time_slots slots; /* their `stack` is an index of `pairs` */
};
