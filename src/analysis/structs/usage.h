/*
 * How a program uses a struct. Only the first access to a cache line is slow, so samples alone miss the members that
 * follow it. A use is therefore all that the sampled blocks of a function do to the instance of a sampled access.
 */
#pragma once

#include "analysis/structs/samples.h"

struct touch {
	uint32_t member;
	uint32_t width;
	uint64_t within; /* the member */
};

struct use {
	const struct touch *touches; /* by member */
	uint32_t count;
	bool walks; /* from one instance to the next in an array */
	uint64_t cost;
};

/* One thread writes a member, and so takes the line from another that wants a different one. */
struct false_sharing {
	uint32_t written, wanted;
	bool across_instances;
	uint64_t samples, contended; /* of the wanted member */
};

/* Zeroed, it is empty. */
struct struct_usage {
	const struct struct_samples *samples;
	const struct sampled_type *sampled;
	const struct data_type *type;
	uint64_t cost;

	VEC(struct use) uses; /* by id, until they are ranked: then the costliest first */
	struct interner use_keys;
	VEC(struct false_sharing) sharings; /* the most sampled first */
	bool has_addresses;
};

/* For a struct with members. False when memory runs out. */
MUST_CHECK bool struct_usage_find(struct struct_usage *usage, const struct struct_samples *samples,
				  const struct sampled_type *sampled);
void struct_usage_free(struct struct_usage *usage);

/* The index of the outermost member that an access touches. */
uint32_t touched_member(const struct data_access *access);
/* NULL when memory runs out. It is valid until the next call. */
struct use *use_of(struct struct_usage *usage, const struct data_access *access);
bool use_touches(const struct use *use, uint32_t member);

/* sharing.c */
MUST_CHECK bool find_false_sharing(struct struct_usage *usage);
