/* The few names that someone who typed an unknown one most likely meant. */
#pragma once

#include "base/out.h"

enum { MOST_NEAREST = 3 };

/* Zeroed but for `typed`, it is empty. */
struct nearest {
	const char *typed;
	struct near_name {
		const char *name;
		size_t distance;
	} names[MOST_NEAREST];
	uint32_t count;
};

/* The name must outlive the search. The result does not depend on their order. */
void nearest_consider(struct nearest *nearest, const char *name);
/* "; did you mean 'a', 'b'?", or nothing. */
void print_nearest(struct out *out, const struct nearest *nearest);

/* The letters to add, drop or change, in any letter case. */
size_t edit_distance(const char *typed, const char *name);
