/* The types that sampled instructions read and wrote, member by member. It knows nothing of how it is shown. */
#pragma once

#include "analysis/annotate/hits.h"
#include "symbols/names/nearest.h"
#include "types/data_type.h"

struct type_field {
	const struct data_type *type;
	const char *name;	    /* "" for the whole, an anonymous member or a base class */
	uint64_t offset, size;	    /* in the outermost type */
	uint32_t bit_count;	    /* 0 unless it is a bit-field */
	uint32_t depth;		    /* 0 for the whole */
	uint32_t part_count;	    /* the fields after this one that lie inside it, at any depth */
	struct event_total *counts; /* one for each column, its parts included */
	uint64_t reads, writes;	    /* samples in all columns; an update is both */
};

/* The fields directly inside one. */
#define each_member(member, field)                                                                                     \
	for (__auto_type member = (field) + 1; (member) <= (field) + (field)->part_count;                              \
	     (member) += (member)->part_count + 1)

struct sampled_type {
	const struct object *object;
	VEC(struct type_field)
	fields; /* the whole, then each member followed by its own; only a flexible array is opened */
	VEC(const char *) aliases; /* the typedefs that it was reached through */
};

/* Zeroed, it is empty. */
struct type_profile {
	struct event_columns columns;
	VEC(struct sampled_type) types; /* the hottest first */
	struct arena arena;
};

/*
 * The access of each of the hits, in their order, found on up to `jobs` threads. The array is from malloc(); NULL when
 * memory runs out.
 */
const struct data_access **find_accesses(const struct hits *hits, struct type_finder *finder, uint32_t jobs);

/* It points into the finder. False when memory runs out. */
MUST_CHECK bool type_profile_build(struct type_profile *profile, const struct hits *hits,
				   const struct data_access *const *accesses, struct event_columns columns);
/* Drops all but the types that a typed name fits best. If it fits none, `nearest` has others. */
void type_profile_keep(struct type_profile *profile, struct nearest *nearest, struct notes *notes);
void type_profile_free(struct type_profile *profile);

typedef void field_visitor(void *context, struct type_field *field);
/* Visits the fields that an access to the type counts for, from the whole inwards. */
void each_touched_field(const struct sampled_type *sampled, const struct data_access *access, field_visitor *visit,
			void *context);
