/* Which member of a type does an access fit? */
#pragma once

#include "types/catalog.h"

enum { MAX_STRIDES = 6, MAX_PATH = 24, NO_BIT = -1 };

/* What is known of an access, apart from its offset. */
struct probe {
	uint32_t width;
	bool is_float, is_signed, is_read;
	bool is_pointer; /* the loaded value serves as an address */
	int32_t bit;	 /* one that the code picks out or changes, in the target's order from the first byte */
	/* Unknown multiples of these are added to the offset, so each needs an array to step through. */
	uint64_t strides[MAX_STRIDES];
	uint32_t stride_count;
};

enum fit_quality {
	FIT_NONE,
	FIT_LOOSE, /* part of a member, or several from its start on */
	FIT_EXACT,
};

struct fit {
	enum fit_quality quality;
	uint32_t affinity;	      /* tells apart members of equal width */
	bool past_first;	      /* the offset lies beyond the first element of an array that is stepped through */
	uint64_t offset;	      /* with those elements taken out */
	const struct data_type *leaf; /* NULL if union members of different types fit equally well */
	const struct data_member *path[MAX_PATH];
	uint32_t depth;
};

void probe_add_stride(struct probe *probe, uint64_t stride);
/* Drops the strides that step through elements of this size. False if there were none. */
bool probe_step_through(struct probe *probe, uint64_t element_size);

struct fit fit_member(const struct data_type *type, uint64_t offset, const struct probe *probe);
/* The pointer that starts at an offset of a type, or NULL. */
const struct data_type *pointer_at(const struct data_type *type, uint64_t offset);
/* Whether a part on the way to the member has this type. */
bool passes_through(const struct fit *fit, const struct data_type *type);
bool same_path(const struct fit *a, const struct fit *b);
/* "box.max.x". NULL when memory runs out. */
const char *path_text(struct arena *arena, const struct fit *fit);
